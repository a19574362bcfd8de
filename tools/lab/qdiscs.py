"""Translates a Lane into tc commands for a router, so that the kernel does the emulating.

Frames meet the policers where they come in, the queue on an ifb device, and delay and loss where
they go out. Kept apart like that, netem's limit counts the queue alone and not what is in flight.
"""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

from .link import KIB, Lane, Link

FRAMING_BYTES = 38
HEADER_BYTES = 14  # the part of the framing that a qdisc counts by itself
OVERHEAD_BYTES = FRAMING_BYTES - HEADER_BYTES
UNLIMITED = "limit 200000"
IN_ORDER = "rate 100gbit"  # given any rate, netem's jitter does not reorder
WANDER_STEP_S = 0.1
RELAY_ONLY = ("collision", "reorder", "access_bps", "jitter_period_ms", "packets_per_s",
              "others_bps", "stripped_options")


class Route(NamedTuple):
    """The router's devices for one direction."""

    entry: str
    queue: str
    exit: str


def unsupported(lane: Lane) -> list[str]:
    names = [field.name for field in fields(lane)
             if field.name in RELAY_ONLY and getattr(lane, field.name)]
    if lane.credit_base_bps and (lane.aqm or lane.wander_period_ms):
        names.append("burst credit with AQM or a wandering rate")
    if lane.flow_police_bps and lane.aqm:
        names.append("a per-flow limit with AQM")
    return names


def bits(rate_bps: float) -> str:
    return f"{round(rate_bps)}bit"


def police_bytes(rate_bps: float, burst_bytes: int) -> str:
    return f"police rate {bits(rate_bps)} burst {burst_bytes} mtu 10k overhead {FRAMING_BYTES}"


def police_packets(per_s: float, burst: float) -> str:
    return f"police pkts_rate {round(per_s)} pkts_burst {round(burst)}"


def entry_commands(lane: Lane, route: Route) -> list[str]:
    everything = "protocol all matchall"
    policers = []
    if lane.max_packet_bytes:
        largest = lane.max_packet_bytes + HEADER_BYTES
        policers.append((everything, f"police rate 30gbit burst 10m mtu {largest}"))
    if lane.police_bps:
        policers.append((everything, police_bytes(lane.police_bps, lane.police_burst_bytes)))
    if per_s := lane.police_packets_per_s:
        policers.append((everything, police_packets(per_s, max(64, per_s / 50))))
    for family in ("ip", "ipv6"):
        match = f"protocol {family} flower ip_proto"
        if lane.udp_filtered:
            policers.append((f"{match} udp", ""))
        if lane.udp_police_bps:
            policers.append((f"{match} udp", police_bytes(lane.udp_police_bps, 64 * KIB)))
        if lane.syns_per_s:
            policers.append((f"{match} tcp tcp_flags 0x2/0x12",
                             police_packets(lane.syns_per_s, 10)))
    rules = [f"{match} action {f'{policer} conform-exceed drop/continue' if policer else 'drop'}"
             for match, policer in policers]
    rules.append(f"{everything} action mirred egress redirect dev {route.queue}")
    return [f"qdisc add dev {route.entry} ingress",
            *(f"filter add dev {route.entry} ingress pref {number} {rule}"
              for number, rule in enumerate(rules, 1))]


def shaper_command(link: Link, lane: Lane, route: Route, rate_bps: float) -> str:
    queue_bytes = link.queue_bytes(lane)
    frame_bytes = link.mtu_bytes + FRAMING_BYTES
    burst_bytes = max(round(rate_bps / 8 / 1000), 2 * frame_bytes)
    tbf = f"tbf limit {queue_bytes} overhead {OVERHEAD_BYTES} mpu 84"
    if not rate_bps:
        qdisc = f"netem {UNLIMITED}"
    elif lane.aqm == "cake":
        qdisc = f"cake bandwidth {bits(rate_bps)} besteffort overhead {FRAMING_BYTES} mpu 84"
    elif lane.credit_base_bps:
        qdisc = (f"{tbf} rate {bits(lane.credit_base_bps)} burst {lane.credit_bytes} "
                 f"peakrate {bits(rate_bps)} mtu {burst_bytes}")
    elif lane.aqm or lane.flow_police_bps:
        qdisc = f"{tbf} rate {bits(rate_bps)} burst {burst_bytes}"
    else:
        qdisc = (f"netem rate {bits(rate_bps)} {OVERHEAD_BYTES} "
                 f"limit {math.ceil(queue_bytes / frame_bytes)}")
    return f"qdisc replace dev {route.queue} root handle 1: {qdisc}"


def queue_commands(link: Link, lane: Lane, route: Route) -> list[str]:
    commands = [shaper_command(link, lane, route, lane.rate_bps)]
    below = f"qdisc add dev {route.queue} parent 1:1"
    if lane.aqm in ("codel", "fq_codel"):
        commands.append(f"{below} {lane.aqm} noecn")
    elif lane.flow_police_bps:  # fq makes a flow wait, where the relay drops
        counted = (link.mtu_bytes + HEADER_BYTES) / (link.mtu_bytes + FRAMING_BYTES)
        frames = math.ceil(lane.flow_police_burst_bytes / link.mtu_bytes)
        commands.append(f"{below} fq maxrate {bits(lane.flow_police_bps * counted)} "
                        f"flow_limit {frames}")
    return commands


def exit_command(lane: Lane, route: Route, dead: bool = False) -> str:
    half_jitter_us = round(lane.jitter_ms * 500)
    delay = f"delay {round(lane.delay_ms * 1000) + half_jitter_us}us {half_jitter_us}us"
    loss = f"loss {100 if dead else lane.loss * 100:f}%"
    if not dead and lane.loss_burst_frames > 1 and lane.loss < 1:
        ending = 100 / lane.loss_burst_frames
        loss = f"loss gemodel {ending * lane.loss / (1 - lane.loss):f}% {ending:f}%"
    return f"qdisc replace dev {route.exit} root netem {UNLIMITED} {delay} {IN_ORDER} {loss}"


def bad_member_command(link: Link, lane: Lane, device: str) -> str:
    limit = UNLIMITED
    if lane.bad_rate_bps:
        held_bytes = link.queue_bytes(lane) + lane.bad_rate_bps / 8 * lane.bad_delay_ms / 1000
        limit = (f"rate {bits(lane.bad_rate_bps)} {OVERHEAD_BYTES} "
                 f"limit {math.ceil(held_bytes / link.mtu_bytes)}")
    return (f"qdisc add dev {device} root netem {limit} delay {round(lane.bad_delay_ms * 1000)}us "
            f"loss {lane.bad_loss * 100:f}%")


def wander_changes(link: Link, lane: Lane, route: Route) -> Iterator[tuple[float, str]]:
    """Endless pairs of a time in seconds and a command. Both lanes move together."""
    dice = random.Random(f"wander/{link.seed}")
    period_s = lane.wander_period_ms / 1000
    steps = max(round(period_s / WANDER_STEP_S), 1)
    rates = (dice.uniform(lane.wander_low_bps, lane.rate_bps) for _ in itertools.count())
    for period, (from_bps, to_bps) in enumerate(itertools.pairwise(rates)):
        for step in range(steps):
            rate_bps = from_bps + (to_bps - from_bps) * step / steps
            yield (period + step / steps) * period_s, shaper_command(link, lane, route, rate_bps)


def outage_changes(link: Link, lane: Lane, route: Route) -> Iterator[tuple[float, str]]:
    dice = random.Random(f"outage/{link.seed}")
    period_s, length_s = lane.outage_period_ms / 1000, lane.outage_ms / 1000
    for period in itertools.count():
        start_s = period * period_s + dice.uniform(0, (period_s - length_s) / 2)
        yield start_s, exit_command(lane, route, dead=True)
        yield start_s + length_s, exit_command(lane, route)
