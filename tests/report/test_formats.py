"""Markdown, CSV and metrics, each read back by a parser that is not ours."""

import csv
import html
import io
import json
import re
import subprocess

import pytest

from support import saved
from support.programs import tool

HOSTILE = [
    '<img src=x> [a](http://b.example) *c* _d_ | @e f@g.example www.h.example ~~i~~ &lt; \\ "j"',
    "=1+1;@SUM(A1), -2", "# one", "1. one", "---", "- one", "> one", "``` `` `", "     one",
]


def everything():
    return [saved.load(name) for name in saved.NAMES]


def poisoned(text):
    return saved.map_text(everything(), lambda _: text)


def rendered(markdown):
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    return subprocess.run([tool("cmark-gfm"), "--unsafe", *extensions], input=markdown, text=True,
                          capture_output=True, check=True).stdout


def tags(page):
    return sorted(tag for tag in re.findall(r"<(\w+)", page) if tag != "code")


def promtool(*args, **options):
    done = subprocess.run([tool("promtool"), *args], text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def samples(metrics):
    return [line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#")]


def test_markdown_has_tables_and_commands(draw):
    page = rendered(draw(saved.load("red-flag"), "--format", "markdown"))
    assert "<strong>RED FLAG:</strong>" in page and "<code>sysctl " in page
    assert page.count("<table>") == 3


def test_text_stays_text_in_markdown(draw):
    harmless = tags(rendered(draw(poisoned("word"), "--format", "markdown")))
    for text in HOSTILE:
        assert tags(rendered(draw(poisoned(text), "--format", "markdown"))) == harmless, text
    page = rendered(draw(poisoned(HOSTILE[0]), "--format", "markdown"))
    assert HOSTILE[0] in html.unescape(page.replace("<!---->", ""))


def test_csv_has_a_row_for_each_measurement(draw):
    names = ["red-flag", "failed", "compare", "sweep", "mesh"]
    test, _, compare, sweep, mesh = documents = [saved.load(name) for name in names]
    rows = list(csv.DictReader(io.StringIO(draw(documents, "--format", "csv"))))
    assert len(rows) == 4 + len(sweep["points"]) + len(mesh["pairs"])
    assert all(None not in row and None not in row.values() for row in rows)
    assert float(rows[0]["bits_per_second"]) == pytest.approx(
        test["summary"]["bits_per_second"]["mean"])
    assert (rows[0]["verdict"], rows[0]["cause"]) == ("red-flag", "send-buffer")
    assert rows[0]["latency_p50_ns"] == rows[1]["bits_per_second"] == "" and rows[1]["error"]
    assert float(rows[3]["ratio"]) == pytest.approx(compare["ratio"]["mean"])


@pytest.mark.parametrize("delimiter", ",;")
def test_no_csv_cell_is_a_formula(draw, delimiter):
    table = draw(poisoned("=1+1;@SUM(A1); +2"), "--format", "csv")
    cells = [cell for row in csv.reader(io.StringIO(table), delimiter=delimiter) for cell in row]
    assert any("=1+1" in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "@"))] == []


def test_metrics_are_in_base_units_and_leave_out_the_unknown(draw):
    document = saved.load("red-flag")
    metrics = draw(document, "--format", "prometheus")
    labels = 'kind="test",client="web1",server="db2",transport="tcp",mode="stream",' \
             'direction="forward"'
    values = {series: float(value) for series, value in samples(metrics)}
    summary = document["summary"]
    assert values[f"netproof_goodput_bytes_per_second{{{labels}}}"] == pytest.approx(
        summary["bits_per_second"]["mean"] / 8)
    assert values[f'netproof_round_trip_seconds{{{labels},load="idle"}}'] == pytest.approx(
        summary["idle_rtt_ns"] / 1e9)
    assert values[f"netproof_success{{{labels}}}"] == 1
    assert "latency" not in metrics and "jitter" not in metrics


def test_a_failure_is_a_metric(draw):
    [(series, value)] = samples(draw(saved.load("failed"), "--format", "prometheus"))
    assert series.startswith("netproof_success{") and value == "0"


@pytest.mark.parametrize("documents", [everything() * 2, poisoned(HOSTILE[0])],
                         ids=["repeated", "hostile"])
def test_metrics_pass_promtool_with_no_series_twice(draw, documents):
    metrics = draw(documents, "--format", "prometheus")
    promtool("check", "metrics", input=metrics)
    series = [name for name, _ in samples(metrics)]
    assert len(series) == len(set(series))


def test_the_example_alerts_fire_on_our_metrics(draw, tmp_path):
    rules = saved.ROOT / "examples/netproof-alerts.yml"
    promtool("check", "rules", rules)
    documents = [saved.load(name) for name in ("red-flag", "failed", "udp", "mesh")]
    documents[1]["hosts"]["server"]["name"] = "db3"
    metrics = draw(documents, "--format", "prometheus")
    assert set(re.findall(r"netproof_\w+", rules.read_text())) <= set(re.findall(r"\w+", metrics))
    expected = [{"labels": f'{{alertname="Netproof{name}"}}', "value": 1}
                for name in ("RedFlag", "TestFailing", "SuspectHost")]
    scenario = {"rule_files": [str(rules)], "evaluation_interval": "5m", "tests": [{
        "interval": "5m",
        "input_series": [{"series": series, "values": f"{value}+0x24"}
                         for series, value in samples(metrics)],
        "promql_expr_test": [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                              "eval_time": "100m", "exp_samples": expected}]}]}
    (tmp_path / "scenario.yml").write_text(json.dumps(scenario))
    promtool("test", "rules", tmp_path / "scenario.yml")
