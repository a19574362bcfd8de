"""The command in a finding's advice, pasted into a shell on the host that it names, is a cure."""

import re

import pytest

import lab
from lab import KIB, MBIT, ethernet

BRIEF = ["--trials", "2", "--time", "0.6"]
WAN = ethernet(30 * MBIT, rtt_ms=40).congestion("cubic")
# These change only their own network namespace.
COMMAND = re.compile(r"On (client|server): `((?:sysctl -w net\.ipv4\.tcp_|ip link set )[^`]*)`")


def paste(net, advice):
    commands = COMMAND.findall(advice)
    assert commands, advice
    for side, command in commands:
        getattr(net, side).configure("sh", "-c", command)


@pytest.mark.parametrize("cause, link", [
    ("send-buffer", WAN.send_buffer(16 * KIB).bursts(4)),
    ("receive-window", WAN.receive_buffer(32 * KIB)),
    ("tcp-options", ethernet(40 * MBIT, rtt_ms=80).disable_options("window_scaling")),
    ("mtu-black-hole", WAN.black_hole(1400)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_command_removes_the_cause(network, netproof, cause, link):
    net = network(lab.pair(link), needs_cards=True)
    netproof.serve(net.server)
    before = netproof.test(net.client, net.target, *BRIEF, status=None)
    assert before.limit["cause"] == cause
    paste(net, before.limit["advice"])
    after = netproof.test(net.client, net.target, *BRIEF, "--no-probe")
    assert cause not in [found["cause"] for found in after.json["findings"]]
    assert max(1.5 * before.mbps, 1) < after.mbps < link.forward.rate_bps / MBIT
