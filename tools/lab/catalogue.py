"""Named links for use by hand: one for each fault."""

from collections.abc import Callable

from .link import KIB, MIB, Link

# Each takes a healthy link and its rate. They can be applied one after another.
FAULTS: dict[str, Callable[[Link, float], Link]] = {
    "narrow-link": lambda link, rate_bps: link.narrow(rate_bps / 10),
    "link-speed": lambda link, rate_bps: link.negotiated(rate_bps / 10),
    "send-buffer": lambda link, _: link.send_buffer(32 * KIB).bursts(8),
    "receive-window": lambda link, _: link.receive_buffer(64 * KIB),
    "loss": lambda link, _: link.loss(0.01),
    "policer": lambda link, rate_bps: link.policer(0.3 * rate_bps),
    "duplex-mismatch": lambda link, _: link.duplex_mismatch(),
    "reverse-path": lambda link, rate_bps: link.narrow(0.003 * rate_bps, "reverse"),
    "mtu-black-hole": lambda link, _: link.black_hole(1400),
    "small-mtu": lambda link, _: link.mtu(576),
    "bufferbloat": lambda link, _: link.queue(4 * MIB),
    "reordering": lambda link, _: link.reordering(0.02),
    "cross-traffic": lambda link, rate_bps: link.cross_traffic(0.6 * rate_bps),
    "sender-cpu": lambda link, _: link.starve("client"),
    "receiver-cpu": lambda link, _: link.starve("server"),
    "shaper": lambda link, rate_bps: link.shaper(0.4 * rate_bps),
    "blocked-udp": lambda link, _: link.block_udp(),
    "one-port": lambda link, _: link.block("meta l4proto { tcp, udp } th dport != 12865"),
    "silent-cards": lambda link, _: link.cards(None),
}
