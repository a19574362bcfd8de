"""A second emulator that the project did not write: a router with the kernel's own qdiscs."""

import heapq
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import qdiscs, uml
from .host import INTERFACE, Host, LabError, is_inside_uml
from .link import End, Lane, Link
from .qdiscs import Route
from .topology import (CLIENT, CLIENT_GATEWAY, FAR_SERVER, SERVER_GATEWAY, Pair, Site, add_veth,
                       finish, seat_card)
from .wire import Port

FORWARD, REVERSE = Route("near", "queue0", "far"), Route("far", "queue1", "near")
VLAN_ID = 77
ALLOWED_CONGESTION = Path("/proc/sys/net/ipv4/tcp_allowed_congestion_control")


def unsupported(link: Link) -> list[str]:
    """What the link has and this emulator lacks. Cards are veth, whatever speed the link gives."""
    names = qdiscs.unsupported(link.forward) + qdiscs.unsupported(link.reverse)
    for end in (link.client, link.server):
        if end.blocked:
            names.append("a host's firewall")
        if end.supported_bps or end.half_duplex:
            names.append("a card's modes")
    return sorted(set(names))


def member_count(end: End, incoming: Lane) -> int:
    """A bad path is one member of a bond at the receiving end."""
    return round(1 / incoming.bad_share) if incoming.bad_share else end.bond_members


def add_cable(ports: tuple[Port, Port], link: Link, members: int, vlan: bool) -> None:
    """Gives each port its device: a veth, or a bond or a VLAN, or both, on top of some."""
    def name_of(port: Port, index: int) -> str:
        return f"{port.interface}m{index}" if members or vlan else port.interface

    for index in range(max(members, 1)):
        near, far = (Port(port.host, name_of(port, index)) for port in ports)
        add_veth(near, far, link)
        # The host still hands over bursts, but the router sees frames, as it does behind a cable.
        near.host.configure("ethtool", "-K", near.interface, "tso", "off",
                            "tx-udp-segmentation", "off")
    for port in ports:
        lower, lines = name_of(port, 0), []
        if members:
            lower = f"{port.interface}bond" if vlan else port.interface
            lines += [f"link add name {lower} mtu {link.mtu_bytes} type bond mode balance-xor "
                      "xmit_hash_policy layer3+4",
                      *(f"link set dev {name_of(port, index)} master {lower}"
                        for index in range(members))]
        if vlan:
            lines += [f"link set dev {lower} up",
                      f"link add link {lower} name {port.interface} type vlan id {VLAN_ID}"]
        if lines:
            port.host.ip(*lines)


def add_qdiscs(router: Host, link: Link) -> None:
    router.ip(*(f"link add name {route.queue} up txqueuelen 4096 type ifb"
                for route in (FORWARD, REVERSE)))
    commands = []
    for lane, route in ((link.forward, FORWARD), (link.reverse, REVERSE)):
        commands += [*qdiscs.queue_commands(link, lane, route), qdiscs.exit_command(lane, route),
                     *qdiscs.entry_commands(lane, route)]
        if lane.bad_share:
            commands.append(qdiscs.bad_member_command(link, lane, f"{route.exit}m0"))
    router.configure("tc", "-batch", "-", script="\n".join(commands) + "\n")


@contextmanager
def changing(router: Host, link: Link) -> Iterator[None]:
    """While entered, moves the rates and makes the outages."""
    schedules = []
    for lane, route in ((link.forward, FORWARD), (link.reverse, REVERSE)):
        if lane.wander_period_ms:
            schedules.append(qdiscs.wander_changes(link, lane, route))
        if lane.outage_period_ms:
            schedules.append(qdiscs.outage_changes(link, lane, route))
    if not schedules:
        yield
        return
    tc = router.start_fixture("tc", "-batch", "-", stdin=subprocess.PIPE)
    done, start_s = threading.Event(), time.monotonic()

    def follow() -> None:
        for due_s, command in heapq.merge(*schedules):
            if done.wait(max(start_s + due_s - time.monotonic(), 0)) or tc.poll() is not None:
                return
            print(command, file=tc.stdin, flush=True)

    thread = threading.Thread(target=follow)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if tc.poll() is not None:
        raise LabError("tc refused a change to the link")


@contextmanager
def netem(link: Link) -> Iterator[Pair]:
    """Two hosts with virtual cards, and a router that is the link. Only on the stock kernel."""
    if not is_inside_uml():
        raise LabError("netem() runs only on the stock kernel: see lab.uml")
    if lacking := unsupported(link):
        raise LabError(f"netem cannot emulate this: {', '.join(lacking)}")
    if "bbr" not in ALLOWED_CONGESTION.read_text():
        subprocess.run([uml.MODPROBE, "tcp_bbr"], check=True)
        ALLOWED_CONGESTION.write_text("reno cubic bbr")
    with Site({"client": CLIENT, "server": FAR_SERVER, "router": CLIENT_GATEWAY}) as site:
        client, server, router = site.host("client"), site.host("server"), site.host("router")
        router.sysctl({"net.ipv4.ip_forward": 1, "net.ipv6.conf.all.forwarding": 1})
        for host, end, incoming, seat, side, gateway in (
                (client, link.client, link.reverse, CLIENT, "near", CLIENT_GATEWAY),
                (server, link.server, link.forward, FAR_SERVER, "far", SERVER_GATEWAY)):
            ports = Port(host, INTERFACE), Port(router, side)
            add_cable(ports, link, member_count(end, incoming), end.vlan)
            seat_card(ports[1], gateway, [seat], link)
            seat_card(ports[0], seat, [gateway], link, gateway)
        add_qdiscs(router, link)
        net = finish(Pair(client, server, server.address, server.address6, False, None, router),
                     link)
        with changing(router, link):
            yield net
