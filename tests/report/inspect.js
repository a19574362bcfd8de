// Measures the report in each frame, and leaves the findings as JSON in the page.
function luminance(colour) {
  const [r, g, b] = colour.match(/[\d.]+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function contrast(element) {
  const style = (node) => node.ownerDocument.defaultView.getComputedStyle(node);
  let behind = element;
  while (style(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  const shades = [style(element).color, style(behind).backgroundColor].map(luminance);
  return (Math.max(...shades) + 0.05) / (Math.min(...shades) + 0.05);
}

function inspect(frame) {
  const page = frame.contentDocument;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const top = (selector) => Math.min(1e6, ...all(selector).map((element) => box(element).top));
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    paper: luminance(frame.contentWindow.getComputedStyle(page.body).backgroundColor),
    contrast: Math.min(...all("p, td, th, .badge, .legend").map(contrast)),
    smallestLabel: Math.min(99, ...all("svg text").map((text) => box(text).height || 99)),
    verdictFirst: top(".notice") < top("figure, table"),
    charts: all("figcaption b").map((title) => title.firstChild.textContent.trim()),
    lineWidths: all("path.line").map((line) => box(line).width / box(line.closest(".plot")).width),
    cells: all(".heat rect title").length,
    foreign: all("script, img, a, link, iframe, [onerror]").length,
    text: page.body.textContent,
  };
}

addEventListener("load", () => {
  const frames = [...document.querySelectorAll("iframe")];
  const found = Object.fromEntries(frames.map((frame) => [frame.name, inspect(frame)]));
  document.body.textContent = JSON.stringify(found);
});
