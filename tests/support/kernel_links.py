"""Links made of the kernel's own parts and no relay: veth, a switch or router, tc and nftables."""

from collections.abc import Iterator
from contextlib import contextmanager

from lab import Link, Pair
from lab.host import INTERFACE
from lab.topology import (CLIENT, CLIENT_GATEWAY, FAR_SERVER, SERVER, SERVER_GATEWAY, Site,
                          add_bridge, add_veth, finish, seat_card, seat_pair, settle_bridge)
from lab.wire import Port

PORTS = ["near", "far"]  # of the box in the middle; data that goes forward leaves by "far"


@contextmanager
def through_box(routed: bool, link: Link = Link()) -> Iterator[Pair]:
    """The box is the pair's `router`. No card has a speed, and frames cross one at a time."""
    with Site({"client": CLIENT, "server": FAR_SERVER if routed else SERVER}) as site:
        client, server, box = site.host("client"), site.host("server"), site.host("box")
        for host, port in zip((client, server), PORTS):
            add_veth(Port(host, INTERFACE), Port(box, port), link)
            host.ip(f"link set {INTERFACE} gso_max_segs 1")
            host.configure("ethtool", "-K", INTERFACE, "tx-udp-segmentation", "off")
        if routed:
            box.sysctl({"net.ipv4.ip_forward": 1})
            for host, seat, port, gateway in ((client, CLIENT, "near", CLIENT_GATEWAY),
                                              (server, FAR_SERVER, "far", SERVER_GATEWAY)):
                seat_card(Port(box, port), gateway, [seat], link)
                seat_card(Port(host, INTERFACE), seat, [gateway], link, gateway)
        else:
            seat_pair(client, server, link)
            add_bridge(box, PORTS)
            settle_bridge(box, PORTS)
        for host in (client, server):
            host.ip(f"link show dev {INTERFACE}")
        yield finish(Pair(client, server, server.address, server.address6, False, None, box), link)


def shape(net: Pair, mbps: float, port: str = "far", queue_ms: float = 20) -> None:
    assert net.router
    net.router.configure("tc", "qdisc", "add", "dev", port, "root", "tbf", "rate", f"{mbps}mbit",
                         "burst", max(round(mbps * 500), 3200), "latency", f"{queue_ms}ms")


def drop_forwarded(net: Pair, match: str) -> None:
    """On a routed box, drops what an nftables expression matches on its way to the server."""
    assert net.router
    net.router.nft("table inet faults { chain forward { type filter hook forward priority 0; "
                   f'oifname "far" {match} drop; }}; }}')
