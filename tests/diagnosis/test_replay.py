"""The rules, on evidence saved from emulated links. Each file's `link` says what was wrong."""

import json
import subprocess
from pathlib import Path

import pytest

EVIDENCE = Path(__file__).parent / "evidence"

# File, the diagnosis, its confidence, and the warnings apart from `unstable`.
EXPECTED = [
    ("healthy-shallow-queue", None, None, set()),
    ("healthy-lossy-bbr", None, None, {"loss"}),
    ("healthy-bloated", None, None, {"bufferbloat"}),
    ("healthy-reordering", None, None, {"reordering"}),
    ("healthy-small-mtu", None, None, {"small-mtu"}),
    ("healthy-shaped", None, None, {"rate-limit"}),
    ("healthy-routed", None, None, set()),
    ("fragments", None, None, {"fragmentation", "rate-limit"}),
    # These three hold no experiment against the rivals that look alike, so none is confirmed.
    ("narrow-tbf", "narrow-link", "likely", set()),
    ("policer", "policer", "likely", set()),
    ("heavy-loss-bbr", "loss", "likely", set()),
    ("policer-without-udp", "policer", "likely", None),
    ("buffer-before-narrow-link", "send-buffer", "confirmed", set()),
    ("starved-sender", "sender-cpu", "confirmed", set()),
    ("starved-receiver", "receiver-cpu", "likely", set()),
    ("duplex-generic", "duplex-mismatch", "confirmed", set()),
    # Stalls slow the test and its experiments by different amounts, which proves nothing.
    ("stalls-lower-the-plateau", "narrow-link", "likely", set()),
    ("stalls-before-larger-buffer", "narrow-link", "likely", set()),
    ("stalls-leave-the-hop-idle", "narrow-link", "likely", set()),
    ("stalls-mimic-sharing", "narrow-link", "likely", set()),
    ("stall-in-the-only-echo", "narrow-link", "likely", set()),
    ("too-little-evidence", "undetermined", "possible", set()),
]


def replay(build, path):
    program = build / "tools" / "accuracy" / "replay"
    return json.loads(subprocess.check_output([program, path], timeout=30))


@pytest.mark.parametrize("name, cause, confidence, warnings", EXPECTED)
def test_saved_evidence(build, name, cause, confidence, warnings):
    findings = replay(build, EVIDENCE / f"{name}.json")["findings"]
    limits = [(found["cause"], found["confidence"]) for found in findings
              if found["role"] == "limit"]
    assert limits[:1] == ([(cause, confidence)] if cause else [])
    warned = {found["cause"] for found in findings if found["role"] == "warning"} - {"unstable"}
    assert warnings is None or warned == warnings


@pytest.mark.parametrize("name", [row[0] for row in EXPECTED if row[2] == "confirmed"])
def test_without_its_experiments_the_headline_stays_and_nothing_is_confirmed(build, tmp_path, name):
    path, bare = EVIDENCE / f"{name}.json", tmp_path / "bare.json"
    bare.write_text(json.dumps(json.loads(path.read_text()) | {"experiments": []}))
    without = replay(build, bare)
    headline = replay(build, path)["summary"]["bits_per_second"]
    assert without["summary"]["bits_per_second"] == headline
    assert all(found["confidence"] != "confirmed" for found in without["findings"])


def test_data_that_waited_behind_a_hole_does_not_lift_a_trial_above_the_wire(build):
    summary = replay(build, EVIDENCE / "window-opens-in-repair.json")["summary"]
    assert summary["bits_per_second"]["mean"] == pytest.approx(10e6 * 1448 / 1538, rel=0.002)
    assert summary["verdict"] == "healthy"
