"""Emulated networks for the tests, the demo and the benchmark. See docs/lab.md.

    with lab.pair(lab.ethernet(100 * lab.MBIT, rtt_ms=10).loss(0.01)) as net:
        net.server.start("netproof", "serve")
        net.server.wait_listening(12865)
        print(net.client.run("netproof", "test", net.target).stdout)
"""

from .host import Host, LabError, LabUnavailable
from .link import GBIT, KIB, MBIT, MIB, Link, ethernet
from .topology import Fleet, Isolated, Pair, fleet, isolated, pair, routed, switched, veth

__all__ = [
    "GBIT", "KIB", "MBIT", "MIB",
    "Fleet", "Host", "Isolated", "LabError", "LabUnavailable", "Link", "Pair",
    "ethernet", "fleet", "isolated", "pair", "routed", "switched", "veth",
]
