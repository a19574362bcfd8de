"""Faults by name, for the command line: NAME or NAME:KEY=VALUE,..."""

import inspect
import math
import re
import textwrap
from collections.abc import Callable
from typing import cast, get_args

from .host import LabError
from .link import KIB, MBIT, MIB, Aqm, Link, Side, TcpOption, Way

WORDS = {"way": get_args(Way), "side": get_args(Side), "kind": get_args(Aqm),
         "option": get_args(TcpOption)}
UNITS = {"": 1, "%": 0.01, "k": KIB, "m": MIB}
RATE_UNITS = {"": MBIT, "k": 1000, "m": MBIT, "g": 1000 * MBIT}
CHANCES = ("chance", "share", "loss")
LARGEST = 1e12

# Each takes a link, then its parameters with their defaults as they would be typed.
FAULTS: dict[str, Callable[..., object]] = {
    "narrow-link": lambda link, rate="10%", way="both": link.narrow(rate, way),
    "link-speed": lambda link, rate="10%", side="both": link.negotiated(rate, side),
    "reverse-path": lambda link, rate="0.3%": link.narrow(rate, "reverse"),
    "asymmetric": lambda link, rate="5%", way="forward": link.narrow(rate, way),
    "varying-capacity": lambda link, low_rate="15%", period_ms="500", way="both":
        link.wandering(low_rate, period_ms, way),
    "burst-credit": lambda link, size="30M", rate="15%", way="forward":
        link.burst_credit(size, rate, way),
    "packet-rate": lambda link, per_s="2000", way="forward": link.packet_rate(per_s, way),
    "packet-policer": lambda link, per_s="2000", way="forward": link.packet_rate(per_s, way, False),
    "policer": lambda link, rate="30%", size="64K", way="forward": link.policer(rate, size, way),
    "per-flow-limit": lambda link, rate="10%", size="256K", way="forward":
        link.flow_policer(rate, size, way),
    "shallow-queue": lambda link, size="12K", way="both": link.queue(size, way),
    "bufferbloat": lambda link, size="4M", way="both": link.queue(size, way),
    "aqm": lambda link, kind="codel", way="both": link.aqm(kind, way),
    "access": lambda link, rate="100%": link.access(rate),
    "jitter": lambda link, ms="5", period_ms="0", way="both": link.jitter(ms, way, period_ms),
    "loss": lambda link, chance="1%", way="forward": link.loss(chance, way),
    "bursty-loss": lambda link, chance="1%", frames="8", way="forward":
        link.loss(chance, way, frames),
    "outages": lambda link, ms="350", period_ms="1700", way="both":
        link.outages(ms, period_ms, way),
    "reordering": lambda link, chance="2%", ms="1", way="forward": link.reordering(chance, ms, way),
    "bad-path": lambda link, share="50%", loss="1.5%", ms="0", rate="0", way="forward":
        link.bad_path(share, loss, ms, rate, way),
    "duplex-mismatch": lambda link, side="server": link.duplex_mismatch(side),
    "mtu-black-hole": lambda link, size="1400": link.black_hole(size),
    "small-mtu": lambda link, size="576": link.mtu(size),
    "cross-traffic": lambda link, rate="60%", side="client": link.cross_traffic(rate, side),
    "others": lambda link, rate="40%", period_ms="0", way="forward":
        link.others(rate, way, period_ms),
    "blocked-udp": lambda link: link.block_udp(),
    "filtered-udp": lambda link: link.udp_limit(0),
    "limited-udp": lambda link, rate="5%": link.udp_limit(rate),
    "one-port": lambda link: link.block("meta l4proto { tcp, udp } th dport != 12865"),
    "syn-limit": lambda link, per_s="150": link.syn_limit(per_s),
    "accept-queue": lambda link, connections="1": link.accept_queue(connections),
    "stripped-option": lambda link, option="window_scaling":
        link.strip_options(*link.forward.stripped_options, option),
    "disabled-option": lambda link, option="window_scaling", side="server":
        link.disable_options(option, side=side),
    "send-buffer": lambda link, size="32K", side="client":
        link.send_buffer(size, side).bursts(8, side),
    "receive-window": lambda link, size="64K", side="server": link.receive_buffer(size, side),
    "stock-buffers": lambda link, side="both": link.buffer_limit(side=side),
    "receive-buffer": lambda link, size="16K", side="server": link.buffer_limit(size, side),
    "shaper": lambda link, rate="40%", side="client": link.shaper(rate, side),
    "silent-cards": lambda link, side="both": link.cards(None, side),
    "bond": lambda link, members="2", side="both": link.bond(members, side),
    "vlan": lambda link, side="both": link.vlan(side),
    "sender-cpu": lambda link: link.starve("client"),
    "receiver-cpu": lambda link: link.starve("server"),
    "cpu-quota": lambda link, share="5%", side="client": link.cpu_quota(share, side),
    "paused": lambda link, after_s="1.5", length_s="2.5", side="client":
        link.pause(after_s, length_s, side),
}


def defaults(name: str) -> dict[str, str]:
    parameters = list(inspect.signature(FAULTS[name]).parameters.values())
    return {parameter.name: parameter.default for parameter in parameters[1:]}


def describe() -> str:
    notes = ("Faults, with their defaults. A rate is in Mbit/s, or ends in k, M or G, or is a "
             "percentage of --mbps. A size is in bytes, or ends in K or M. "
             + " ".join(f"`{key}` is {'|'.join(words)}." for key, words in WORDS.items()))
    rows = (f"  {name}:{','.join(map('='.join, defaults(name).items()))}".rstrip(":")
            for name in FAULTS)
    return "\n".join([textwrap.fill(notes, 80), *rows])


def parse_value(key: str, text: str, rate_bps: float) -> str | float:
    if key in WORDS:
        if text not in WORDS[key]:
            raise LabError(f"{key} is one of {', '.join(WORDS[key])}, not '{text}'")
        return text
    units = {**RATE_UNITS, "%": rate_bps / 100} if key.endswith("rate") else UNITS
    parts = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(\D?)", text.lower())
    value = float(parts[1]) * units[parts[2]] if parts and parts[2] in units else math.nan
    if not value <= (1 if key in CHANCES else LARGEST):
        example = "a share such as 0.01 or 1%" if key in CHANCES else "a number"
        raise LabError(f"{key} needs {example}, not '{text}'")
    return round(value) if key in ("size", "frames", "connections", "members") else value


def apply(fault: str, link: Link, rate_bps: float) -> Link:
    """`rate_bps` is what a rate that is given as a percentage refers to."""
    name, _, assignments = fault.partition(":")
    if name not in FAULTS:
        raise LabError(f"there is no fault '{name}': --help lists them")
    texts = defaults(name)
    for assignment in filter(None, assignments.split(",")):
        key, _, text = map(str.strip, assignment.partition("="))
        if key not in texts:
            raise LabError(f"{name} takes {', '.join(texts) or 'no parameter'}, not '{key}'")
        texts[key] = text
    values = {key: parse_value(key, text, rate_bps) for key, text in texts.items()}
    return cast(Link, FAULTS[name](link, **values))
