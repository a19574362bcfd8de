"""Descriptions of links and their faults. Each method returns a changed copy, so they chain."""

from dataclasses import dataclass, replace
from typing import Any, Literal

MBIT = 1_000_000
GBIT = 1_000_000_000
KIB = 1024
MIB = 1024 * 1024

DEFAULT_QUEUE_MS = 10
MIN_QUEUE_BYTES = 48 * KIB
STOCK_BUFFER_LIMIT_BYTES = 212_992

Way = Literal["forward", "reverse", "both"]  # forward is from client to server
Side = Literal["client", "server", "both"]
Aqm = Literal["codel", "fq_codel", "cake"]
TcpOption = Literal["window_scaling", "sack", "timestamps"]


@dataclass(frozen=True)
class Lane:
    """One direction of the wire. Zero turns a setting off; chances run from 0 to 1."""

    rate_bps: float = 0
    delay_ms: float = 0
    queue_bytes: int | None = None  # None: one round trip, and at least DEFAULT_QUEUE_MS
    loss: float = 0
    collision: float = 0
    reorder: float = 0
    reorder_ms: float = 0
    police_bps: float = 0
    police_burst_bytes: int = 0
    max_packet_bytes: int = 0
    access_bps: float = 0
    loss_burst_frames: int = 0
    jitter_ms: float = 0
    jitter_period_ms: float = 0
    wander_low_bps: float = 0
    wander_period_ms: float = 0
    outage_ms: float = 0
    outage_period_ms: float = 0
    aqm: Aqm | None = None
    packets_per_s: float = 0
    police_packets_per_s: float = 0
    credit_bytes: int = 0
    credit_base_bps: float = 0
    others_bps: float = 0
    others_period_ms: float = 0
    flow_police_bps: float = 0
    flow_police_burst_bytes: int = 0
    udp_police_bps: float = 0
    udp_filtered: bool = False
    syns_per_s: float = 0
    stripped_options: tuple[TcpOption, ...] = ()
    bad_share: float = 0
    bad_loss: float = 0
    bad_delay_ms: float = 0
    bad_rate_bps: float = 0


@dataclass(frozen=True)
class End:
    """The host at one end. None leaves the system's default."""

    card_bps: float | None = None
    supported_bps: float | None = None
    half_duplex: bool = False
    burst_frames: int | None = None
    send_buffer_bytes: int | None = None
    receive_buffer_bytes: int | None = None
    congestion: str | None = None
    shaper_bps: float | None = None
    shaper_queue_ms: float = 0
    blocked: tuple[str, ...] = ()
    starved_nice: int | None = None
    cross_traffic_bps: float | None = None
    cross_traffic_udp: bool = True
    buffer_limit_bytes: int | None = None
    disabled_options: tuple[TcpOption, ...] = ()
    accept_queue: int | None = None
    pause_after_s: float = 0
    pause_s: float = 0
    cpu_quota: float | None = None
    bond_members: int = 0
    vlan: bool = False


@dataclass(frozen=True)
class Link:
    """A wire and the hosts at its ends. Link() alone is a wire without limits."""

    forward: Lane = Lane()
    reverse: Lane = Lane()
    client: End = End()
    server: End = End()
    mtu_bytes: int = 1500
    offload: bool = True
    seed: int = 1

    @property
    def rtt_ms(self) -> float:
        return self.forward.delay_ms + self.reverse.delay_ms

    def queue_bytes(self, lane: Lane) -> int:
        if lane.queue_bytes is not None:
            return lane.queue_bytes
        queue_s = max(self.rtt_ms, DEFAULT_QUEUE_MS) / 1000
        return max(round(lane.rate_bps / 8 * queue_s), MIN_QUEUE_BYTES)

    def lanes(self, way: Way, **changes: Any) -> "Link":
        """Sets any field of Lane."""
        return replace(
            self,
            forward=self.forward if way == "reverse" else replace(self.forward, **changes),
            reverse=self.reverse if way == "forward" else replace(self.reverse, **changes))

    def ends(self, side: Side, **changes: Any) -> "Link":
        """Sets any field of End."""
        return replace(
            self,
            client=self.client if side == "server" else replace(self.client, **changes),
            server=self.server if side == "client" else replace(self.server, **changes))

    def narrow(self, rate_bps: float, way: Way = "both") -> "Link":
        """A slower hop that the cards do not show. One way only, it is a slow reverse path."""
        return self.lanes(way, rate_bps=rate_bps)

    def queue(self, size_bytes: int, way: Way = "both") -> "Link":
        """The bottleneck's queue. A very large one is bufferbloat."""
        return self.lanes(way, queue_bytes=size_bytes)

    def access(self, rate_bps: float, way: Way = "both") -> "Link":
        """The sender's own cable, which spreads a burst out before it reaches a slower hop."""
        return self.lanes(way, access_bps=rate_bps)

    def aqm(self, kind: Aqm = "codel", way: Way = "both") -> "Link":
        """The queue drops early, to keep its delay near 5 ms. The relay has only codel."""
        return self.lanes(way, aqm=kind)

    def loss(self, chance: float, way: Way = "forward", burst_frames: int = 0) -> "Link":
        """With `burst_frames`, the same share is lost in runs of that mean length."""
        return self.lanes(way, loss=chance, loss_burst_frames=burst_frames)

    def jitter(self, max_ms: float, way: Way = "both", period_ms: float = 0) -> "Link":
        """More delay, drawn for each frame or drifting to a new value each period. Order is kept,
        so frames arrive in bunches."""
        return self.lanes(way, jitter_ms=max_ms, jitter_period_ms=period_ms)

    def wandering(self, low_bps: float, period_ms: float = 500, way: Way = "both") -> "Link":
        """Each period the rate drifts to a new value, between `low_bps` and the full rate."""
        return self.lanes(way, wander_low_bps=low_bps, wander_period_ms=period_ms)

    def outages(self, length_ms: float, period_ms: float, way: Way = "both") -> "Link":
        """Once in each period, at an irregular time, every frame is lost for a while."""
        return self.lanes(way, outage_ms=length_ms, outage_period_ms=period_ms)

    def packet_rate(self, per_s: float, way: Way = "forward", queued: bool = True) -> "Link":
        """Packets above that rate wait in the queue, or else are dropped at once."""
        return self.lanes(way, **{"packets_per_s" if queued else "police_packets_per_s": per_s})

    def burst_credit(self, size_bytes: int, base_bps: float, way: Way = "forward") -> "Link":
        """The full rate while the credit lasts, then the base rate, at which it is also earned."""
        return self.lanes(way, credit_bytes=size_bytes, credit_base_bps=base_bps)

    def others(self, rate_bps: float, way: Way = "forward", period_ms: float = 0) -> "Link":
        """Traffic in the queue that neither host sees, and that does not slow down. With a period,
        it is on in a random half of them."""
        return self.lanes(way, others_bps=rate_bps, others_period_ms=period_ms)

    def flow_policer(self, rate_bps: float, burst_bytes: int = 256 * KIB,
                     way: Way = "forward") -> "Link":
        """Each TCP or UDP flow has a bucket of its own."""
        return self.lanes(way, flow_police_bps=rate_bps, flow_police_burst_bytes=burst_bytes)

    def bad_path(self, share: float, loss: float = 0, delay_ms: float = 0, rate_bps: float = 0,
                 way: Way = "forward") -> "Link":
        """That share of flows, by a hash of their ports, also meets this loss, delay or hop."""
        return self.lanes(way, bad_share=share, bad_loss=loss, bad_delay_ms=delay_ms,
                          bad_rate_bps=rate_bps)

    def udp_limit(self, rate_bps: float, way: Way = "both") -> "Link":
        """A firewall on the path polices UDP. At a rate of 0 it lets none through."""
        return self.lanes(way, udp_police_bps=rate_bps, udp_filtered=rate_bps == 0)

    def syn_limit(self, per_s: float) -> "Link":
        """A firewall on the path drops the client's SYNs above that rate, after a burst of 10."""
        return self.lanes("forward", syns_per_s=per_s)

    def strip_options(self, *options: TcpOption) -> "Link":
        """A box on the path removes them from each handshake."""
        return self.lanes("both", stripped_options=options)

    def policer(self, rate_bps: float, burst_bytes: int = 64 * KIB, way: Way = "forward") -> "Link":
        return self.lanes(way, police_bps=rate_bps, police_burst_bytes=burst_bytes)

    def reordering(self, chance: float, late_ms: float = 1, way: Way = "forward") -> "Link":
        return self.lanes(way, reorder=chance, reorder_ms=late_ms)

    def black_hole(self, max_packet_bytes: int, way: Way = "both") -> "Link":
        """Larger IP packets vanish, with no ICMP."""
        return self.lanes(way, max_packet_bytes=max_packet_bytes)

    def duplex_mismatch(self, half: Side | None = "server", chance: float = 1) -> "Link":
        """A frame sent while the other way is busy is lost. `half` is the card that shows it."""
        collided = self.lanes("both", collision=chance)
        return collided.ends(half, half_duplex=True) if half else collided

    def mtu(self, size_bytes: int) -> "Link":
        return replace(self, mtu_bytes=size_bytes)

    def seeded(self, seed: int) -> "Link":
        return replace(self, seed=seed)

    def without_offload(self) -> "Link":
        """Cards that move and count one frame at a time, at several times the cost in CPU."""
        return replace(self, offload=False)

    def cards(self, rate_bps: float | None, side: Side = "both") -> "Link":
        """The speed that the cards report, whatever the wire does. None: a virtual device's."""
        return self.ends(side, card_bps=rate_bps)

    def negotiated(self, rate_bps: float, side: Side = "both") -> "Link":
        """Cards that support their present speed, but came up at this lower one."""
        capable = replace(self, client=replace(self.client, supported_bps=self.client.card_bps),
                          server=replace(self.server, supported_bps=self.server.card_bps))
        return capable.narrow(rate_bps).cards(rate_bps, side)

    def bursts(self, max_frames: int, side: Side = "client") -> "Link":
        """Caps segmentation offload. The larger a burst, the more a send buffer is overshot."""
        return self.ends(side, burst_frames=max_frames)

    def send_buffer(self, max_bytes: int, side: Side = "client") -> "Link":
        """Caps tcp_wmem. SO_SNDBUF can still go higher."""
        return self.ends(side, send_buffer_bytes=max_bytes)

    def receive_buffer(self, max_bytes: int, side: Side = "server") -> "Link":
        """Caps tcp_rmem. SO_RCVBUF can still go higher."""
        return self.ends(side, receive_buffer_bytes=max_bytes)

    def buffer_limit(self, max_bytes: int = STOCK_BUFFER_LIMIT_BYTES,
                     side: Side = "both") -> "Link":
        """rmem_max and wmem_max. Below the stock value, a UDP socket's default buffer too."""
        return self.ends(side, buffer_limit_bytes=max_bytes)

    def disable_options(self, *options: TcpOption, side: Side = "server") -> "Link":
        return self.ends(side, disabled_options=options)

    def accept_queue(self, connections: int, side: Side = "server") -> "Link":
        """Caps every listener's backlog, through somaxconn."""
        return self.ends(side, accept_queue=connections)

    def pause(self, after_s: float, length_s: float, side: Side = "client") -> "Link":
        """Each program at that end is stopped once, as in a paused virtual machine."""
        return self.ends(side, pause_after_s=after_s, pause_s=length_s)

    def cpu_quota(self, cores: float, side: Side) -> "Link":
        """A control group's limit, as a container has. Only on the stock kernel."""
        return self.ends(side, cpu_quota=cores)

    def bond(self, members: int = 2, side: Side = "both") -> "Link":
        """The card is a bond that hashes on ports. Only in netem()."""
        return self.ends(side, bond_members=members)

    def vlan(self, side: Side = "both") -> "Link":
        """The card is a VLAN on another. Only in netem()."""
        return self.ends(side, vlan=True)

    def congestion(self, name: str | None, side: Side = "both") -> "Link":
        return self.ends(side, congestion=name)

    def shaper(self, rate_bps: float, side: Side = "client", queue_ms: float = 20) -> "Link":
        """A tbf queue on the host's own card."""
        return self.ends(side, shaper_bps=rate_bps, shaper_queue_ms=queue_ms)

    def block(self, match: str, side: Literal["client", "server"] = "server") -> "Link":
        """Drops incoming packets by an nftables expression, such as 'tcp dport != 12865'."""
        end = self.client if side == "client" else self.server
        return self.ends(side, blocked=(*end.blocked, match))

    def block_udp(self) -> "Link":
        return self.block("meta l4proto udp", "client").block("meta l4proto udp", "server")

    def starve(self, side: Side, nice: int = 19) -> "Link":
        """That end's programs run at low priority on a core that something else keeps busy."""
        return self.ends(side, starved_nice=nice)

    def cross_traffic(self, rate_bps: float, side: Side = "client", udp: bool = True) -> "Link":
        """A second flow from that host to the other. For TCP, a rate of 0 is unlimited."""
        return self.ends(side, cross_traffic_bps=rate_bps, cross_traffic_udp=udp)


def ethernet(rate_bps: float, rtt_ms: float = 0.2) -> Link:
    """A healthy full-duplex link whose cards report its speed."""
    return Link().lanes("both", rate_bps=rate_bps, delay_ms=rtt_ms / 2).cards(rate_bps)
