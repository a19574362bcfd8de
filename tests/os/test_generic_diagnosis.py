"""Diagnosis on a system that tells nothing, where experiments must carry it."""

import pytest

import lab

LINK = lab.ethernet(100 * lab.MBIT, rtt_ms=20).congestion("cubic")


@pytest.mark.parametrize("cause, link", [
    ("send-buffer", LINK.send_buffer(32 * 1024).bursts(2)),
    ("receive-window", LINK.receive_buffer(64 * 1024)),
    ("loss", LINK.loss(0.01)),
    ("narrow-link", LINK.narrow(20 * lab.MBIT)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_cause_is_still_named(network, generic, cause, link):
    net = network(lab.pair(link))
    generic.serve(net.server)
    outcome = generic.test(net.client, net.target, "--link", "100M", "--time", 1, "--trials", 1)
    assert outcome.verdict == "red-flag"
    assert outcome.limit["cause"] == cause
