"""`netproof report`: its input as people save it, and its refusals."""

import json
import re

import pytest

from support import saved

RED_FLAG = saved.fixture_path("red-flag")


@pytest.mark.parametrize("args", [[], ["-"]])
def test_reads_standard_input(netproof, args):
    done = netproof.run("report", *args, input=RED_FLAG.read_text())
    assert (done.returncode, done.stdout) == (0, netproof.run("report", RED_FLAG).stdout)
    assert "RED FLAG" in done.stdout


def test_a_byte_order_mark_and_crlf_are_harmless(netproof, tmp_path):
    path = tmp_path / "windows.json"
    path.write_text(json.dumps(saved.load("red-flag"), indent=2), "utf-8-sig", newline="\r\n")
    assert netproof.run("report", path).stdout == netproof.run("report", RED_FLAG).stdout


@pytest.mark.parametrize("content, cause", [
    (RED_FLAG.read_text().encode("utf-16"), "UTF-16"),
    (b"", "empty"),
    (RED_FLAG.read_bytes()[:500], "not valid JSON"),
    (b'{"start": {}, "intervals": []}', "netproof check"),
    (b'{"schema": 2, "kind": "test"}', "schema 2"),
    (b'{"schema": 1, "kind": "test", "summary": {"trials": -1}}', "trials"),
], ids=["utf-16", "empty", "cut", "iperf3", "later", "negative"])
def test_a_bad_file_is_named_with_the_cause(netproof, tmp_path, content, cause):
    path = tmp_path / "bad.json"
    path.write_bytes(content)
    done = netproof.run("report", RED_FLAG, path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "bad.json" in done.stderr and cause in done.stderr


@pytest.mark.parametrize("args, named", [
    (["--units", "furlongs"], "MiB/s"),
    (["--format", "pdf"], "markdown"),
    ([RED_FLAG, "--json"], "one result"),
])
def test_usage_errors(netproof, args, named):
    done = netproof.run("report", RED_FLAG, *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr


def test_a_failed_result_is_still_a_failure(netproof):
    done = netproof.run("report", saved.fixture_path("failed"))
    assert done.returncode == 1
    assert "FAILED" in done.stdout and saved.load("failed")["error"] in done.stderr


def test_writes_files_beside_standard_output(netproof, tmp_path):
    page, copy = tmp_path / "page.html", tmp_path / "copy.json"
    done = netproof.run("report", RED_FLAG, "--redact", "--html", page, "--save", copy)
    assert done.returncode == 0
    for text in done.stdout, page.read_text(), copy.read_text():
        assert "host-1" in text and "web1" not in text


@pytest.mark.parametrize("command", [["test"], ["sweep", "--vary", "streams=1,2"]], ids=" ".join)
def test_redaction_reaches_the_error_of_a_live_run(netproof, host, command):
    done = host.run(netproof, *command, "localhost", "--redact")
    assert done.returncode == 1 and "host-" in done.stdout and "address-1" in done.stderr
    assert not re.search(r"localhost|127\.0|::1", done.stdout + done.stderr)
