"""What a person sees in a terminal."""

import re

import pytest

from support import saved


def words(text):
    return " ".join(text.split())


def test_everything_fits_80_columns_but_a_long_command(draw):
    lines = draw([saved.load(name) for name in saved.NAMES]).splitlines()
    assert [line for line in lines if len(line) > 80 and not line.startswith("    ")] == []
    assert [line for line in lines if line != line.rstrip() or "\033" in line] == []


def test_a_figure_is_never_bare(draw):
    document = saved.load("red-flag")
    summary, text = document["summary"], words(draw(document))
    rate = {key: f"{value / 1e6:.1f}" for key, value in summary["bits_per_second"].items()}
    for expected in [
        "web1 (eth0, 1 Gbit/s) -> db2 (eth0, 1 Gbit/s) TCP, cubic, RTT", f"{rate['mean']} Mbit/s ±",
        f"{summary['share']:.1%} of the 941.5 possible", f"{rate['low']} to {rate['high']} Mbit/s",
        f"slowest {rate['min']}, fastest {rate['max']}, {summary['trials']} trials", "RED FLAG",
        "from the interface speed", "ms idle", "ms loaded", "Retransmitted", "Client CPU",
        "Server CPU", "Data path", document["findings"][0]["evidence"],
    ]:
        assert expected in text


@pytest.mark.parametrize("name, patterns", [
    ("two-way", [r"<->", r"web1 -> db2: [\d.]+ Mbit/s", r"db2 -> web1: [\d.]+ Mbit/s"]),
    ("udp", [r"delivered, out of [\d.]+ Mbit/s sent; [\d.]+% lost",
             "reordered", "duplicated", "Jitter"]),
    ("rr", ["transactions/s", "p50 ", "p90 ", "p99 ", r"p99\.9 ", r"p99\.99 ", "max "]),
    ("stock-server", ["stock netserver", r"\(interface and speed unknown\)"]),
    ("check", [r"40\.8 Mbit/s", r"4\.3% of the 941\.5", "RED FLAG"]),
    ("compare", [r"CAUTION.*FASTER.*interval.*What differs"]),
    ("sweep", ["BEST", "buffer", "Of best"]),
    ("mesh", [r"SUSPECT.*Rows send.*Worst pair"]),
])
def test_each_workload_shows_its_own_figures(draw, name, patterns):
    text = words(draw(saved.load(name)))
    assert [pattern for pattern in patterns if not re.search(pattern, text)] == []


@pytest.mark.parametrize("change, expected", [
    ({"partial": True}, "PARTIAL"),
    ({"ending": "time-up"}, "time ran out before ±1%"),
    ({"ending": "precise"}, "reached ±1%"),
])
def test_says_how_the_run_ended(draw, change, expected):
    document = saved.load("red-flag") | {"ending": "counted"}
    assert expected not in draw(document)
    assert expected in draw(document | change)


def test_a_matrix_of_64_hosts_shows_the_slow_row(draw):
    lines = draw(saved.fleet(64, 63)).splitlines()
    rows = {line.split()[0]: line[16:] for line in lines if re.match(r"  node\d+ +\d+ ", line)}
    assert len(rows) == 64 and max(map(len, lines)) <= 80
    assert rows["node7"] == "1" * 6 + " " + "1" * 57
    assert rows["node8"] == "." * 7 + " " + "." * 56


def test_thousands_of_hosts_take_one_screen(draw):
    lines = draw(saved.fleet(2000, 1)).splitlines()
    heading = next(index for index, line in enumerate(lines) if "Sends" in line)
    assert lines[heading + 1].split()[0] == "node7" and len(lines) < 30


def test_redaction_leaves_no_name_or_address(draw):
    documents = [saved.load(name) for name in saved.NAMES]
    identities = r"\b(web1|db2|h[1-4]|example\.net|(?:\d+\.){3}\d+)\b"
    assert re.search(identities, draw(documents))
    for document in documents:
        assert re.findall(identities, draw(document, "--json", "--redact")) == []


def test_redaction_numbers_hosts_across_files(draw):
    first = saved.load("red-flag")
    second = saved.map_text(first, lambda text: text.replace("db2", "db3"))
    titles = re.findall(r"^(\S+) \(.*-> (\S+)", draw([first, second], "--redact"), re.MULTILINE)
    assert titles == [("host-1", "host-2"), ("host-1", "host-3")]
