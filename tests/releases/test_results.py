"""What a release saves opens whole today, and today's JSON has every key that the release's has."""

import csv
import io
import json
import signal
import subprocess

import pytest

import lab
from lab.paths import ROOT
from support import saved
from support.fleet import write_script
from support.waiting import wait_until

BRIEF = "--trials 2 --time 0.1 --no-probe"
PASTES = ROOT / "tests/pastes"
# The command line, and its exit status.
RUNS = {
    "stream": (f"test 127.0.0.1 {BRIEF} --rate 10M", 0),
    "both ways": (f"test 127.0.0.1 {BRIEF} --rate 10M --bidir --streams 3", 0),
    "udp": (f"test 127.0.0.1 {BRIEF} --rate 10M --udp", 0),
    "rr": (f"test 127.0.0.1 {BRIEF} --rate 500 --mode rr", 0),
    "connect": (f"test 127.0.0.1 {BRIEF} --rate 100 --mode connect", 0),
    "missed goal": (f"test 127.0.0.1 {BRIEF} --rate 10M --require 1G", 3),
    "failed": ("test 127.0.0.1:9", 1),
    "interrupted": ("test 127.0.0.1 --rate 10M --time 600", 130),
    "check": ("check iperf3-bidir.txt --link 1G", 0),
    "compare pastes": ("compare iperf3-tcp.txt iperf2-tcp.txt --link 1G", 0),
    "compare hosts": (f"compare 127.0.0.1 127.0.0.2 {BRIEF} --rate 10M", 0),
    "sweep": (f"sweep 127.0.0.1 {BRIEF} --vary rate=5M,10M", 0),
    "mesh": (f"mesh a=127.0.0.1 b=127.0.0.1 {BRIEF} --rate 10M", 0),
}


def save(host, version, kind, path):
    """Runs that kind of command on loopback, both ends being of one version."""
    line, status = RUNS[kind]
    words = [*line.split(), "--save", path]
    if kind == "mesh":
        launch = write_script(path.with_name("launch"), 'shift; exec "$@"')
        words += ["--launcher", f"{launch} {{host}}", "--remote-path", version.netproof]
    server = version.netproof.serve(host)
    before = host.counters("lo")["rx_bytes"]
    client = host.start(version.netproof, *words, cwd=PASTES, stdout=subprocess.DEVNULL)
    if kind == "interrupted":
        wait_until(lambda: host.counters("lo")["rx_bytes"] > before + 1_000_000)
        client.send_signal(signal.SIGINT)
    assert client.wait(60) == status
    server.stop()
    return json.loads(path.read_text())


def types_by_key(value, path="$"):
    """Maps each key, with those above it, to the types that it has. A list's items share a key."""
    found = {path: {float if type(value) is int else type(value)} - {type(None)}}
    children = ([(f"{path}.{key}", item) for key, item in value.items()] if isinstance(value, dict)
                else [(f"{path}[]", item) for item in value] if isinstance(value, list) else [])
    for name, item in children:
        for key, types in types_by_key(item, name).items():
            found[key] = found.get(key, set()) | types
    return found


def assert_has_keys(released, today):
    """Two runs may differ in which lists are empty and which figures are unknown."""
    was, now = types_by_key(released), types_by_key(today)
    for path, types in was.items():
        parent = path.rpartition(".")[0]
        if path in now:
            assert not (types and now[path]) or now[path] <= types, path
        else:
            assert path.endswith("[]") or dict not in now.get(parent, ()), f"{path} is gone"


def shown_text(document):
    """What a reader must not lose, whatever the layout."""
    texts = [document["error"], *(finding["headline"] for finding in document["findings"])]
    return list(filter(None, texts))


def assert_drawn_whole(old, new, path):
    document = json.loads(path.read_text())
    for style in [*saved.FORMATS, "json"]:
        was, now = (version.netproof.run("report", path, "--format", style)
                    for version in (old, new))
        assert now.returncode == was.returncode and now.stdout, (style, now.stderr)
        if style == "json":
            saved.assert_kept(document, json.loads(now.stdout))
        elif style == "csv":
            saved.assert_kept(*(list(csv.DictReader(io.StringIO(done.stdout)))
                                for done in (was, now)))
        elif style == "prometheus":
            samples = {line for line in was.stdout.splitlines() if not line.startswith("#")}
            assert samples - set(now.stdout.splitlines()) == set()
        else:
            before, after = (" ".join(done.stdout.split()) for done in (was, now))
            assert [text for text in shown_text(document)
                    if text in before and text not in after] == [], style


def assert_compared_whole(old, new, path):
    was, now = (version.netproof.run("compare", path, path, "--json") for version in (old, new))
    assert now.returncode in (was.returncode, 0), now.stderr
    if was.returncode == 0:
        released, today = json.loads(was.stdout), json.loads(now.stdout)
        assert_has_keys(released, today)
        for key in ("a", "b", "ratio"):
            saved.assert_kept(released[key], today[key], key)


@pytest.mark.parametrize("kind", RUNS)
def test_a_released_result_opens_whole_and_keeps_its_keys(host, old, new, schema, tmp_path, kind):
    released = save(host, old, kind, tmp_path / "old.json")
    assert released["schema"] == schema
    assert_drawn_whole(old, new, tmp_path / "old.json")
    assert_compared_whole(old, new, tmp_path / "old.json")
    assert_has_keys(released, save(host, new, kind, tmp_path / "new.json"))


def test_a_released_diagnosis_opens_whole_and_keeps_its_keys(network, old, new, tmp_path):
    net = network(lab.pair(lab.ethernet(30 * lab.MBIT, rtt_ms=40).receive_buffer(32 * lab.KIB)))
    documents = []
    for name, version in (("old.json", old), ("new.json", new)):
        server = version.netproof.serve(net.server)
        documents.append(version.netproof.test(net.client, net.target, "--link", "30M", "--trials",
                                               2, "--time", 0.6, "--save", tmp_path / name).json)
        assert documents[-1]["experiments"] and documents[-1]["findings"]
        server.stop()
    assert_drawn_whole(old, new, tmp_path / "old.json")
    assert_compared_whole(old, new, tmp_path / "old.json")
    assert_has_keys(*documents)
