"""What real paths have besides their fault. None of it may be a limit itself."""

import copy
import random

from lab import netem

from . import arithmetic
from .case import Case, mbps, spread
from .sound import Change


def jitter(case: Case, dice: random.Random) -> str | None:
    if case.lane.jitter_ms:
        return None
    max_ms = min(case.link.rtt_ms * spread(dice, 0.05, 0.5), 12)
    period_ms = dice.choice([0, 0, 30, 200]) if case.on_relay else 0
    case.link = case.link.jitter(max_ms, period_ms=period_ms)
    return f"jitter {max_ms:.2f} ms"


def stray_loss(case: Case, dice: random.Random) -> str | None:
    chance, burst_frames = spread(dice, 0.00001, 0.003), dice.choice([0, 3, 6])
    case.link = case.link.loss(chance, case.way, burst_frames)
    case.truth.also_true.append("loss")
    return f"stray loss {chance:.3%}{' in bursts' if burst_frames else ''}"


def wander(case: Case, dice: random.Random) -> str | None:
    share = dice.uniform(0.92, 0.98)
    case.link = case.link.wandering(case.lane.rate_bps * share, spread(dice, 200, 2000), case.way)
    case.truth.also_true.append("varying-capacity")
    return f"rate dips {1 - share:.0%}"


def others(case: Case, dice: random.Random) -> str | None:
    share = dice.uniform(0.01, 0.04)
    case.link = case.link.others(case.lane.rate_bps * share, case.way, dice.choice([0, 400]))
    case.truth.also_true += ["cross-traffic", "varying-capacity"]
    return f"others use {share:.0%}"


def aqm(case: Case, dice: random.Random) -> str | None:
    case.link = case.link.aqm("codel" if case.on_relay else dice.choice(["fq_codel", "cake"]),
                              case.way)
    return case.lane.aqm


def deep_queue(case: Case, dice: random.Random) -> str | None:
    depth_ms = spread(dice, 100, 400)
    if case.lane.aqm or depth_ms < arithmetic.queue_ms(case):
        return None
    case.link = case.link.queue(round(case.capacity_bps / 8000 * depth_ms), case.way)
    return f"queue of {depth_ms:.0f} ms"


def firewall(case: Case, dice: random.Random) -> str | None:
    rate_bps = dice.choice([0, case.capacity_bps * spread(dice, 0.03, 0.3)])
    case.link = case.link.udp_limit(rate_bps)
    return f"UDP held to {mbps(rate_bps)}" if rate_bps else "no UDP"


def slower_way_back(case: Case, dice: random.Random) -> str | None:
    if not case.routed:
        return None
    rate_bps = case.lane.rate_bps * spread(dice, 0.06, 0.4)
    case.link = case.link.narrow(rate_bps, case.way_back)
    return f"{mbps(rate_bps)} back"


def longer_route(case: Case, dice: random.Random) -> str | None:
    if not case.routed:
        return None
    delay_ms = case.link.rtt_ms * dice.uniform(0.02, 0.1)
    case.link = case.link.bad_path(0.5, delay_ms=delay_ms, way=case.way)
    return f"half the flows {delay_ms:.2f} ms longer"


def virtual_cards(case: Case, _: random.Random) -> str | None:
    if not case.on_relay:
        return None
    case.link = case.link.cards(None)
    return "virtual cards"


def stock_buffers(case: Case, _: random.Random) -> str | None:
    if case.link.client.buffer_limit_bytes or case.link.server.buffer_limit_bytes:
        return None
    case.link = case.link.buffer_limit()
    case.truth.also_true.append("buffer-clamped")
    return "stock rmem_max"


def no_timestamps(case: Case, _: random.Random) -> str | None:
    case.link = case.link.disable_options("timestamps", side="client")
    case.truth.also_true.append("tcp-options")
    return "no timestamps"


def stacked_cards(case: Case, dice: random.Random) -> str | None:
    if case.on_relay:
        return None
    bonded = dice.random() < 0.5
    case.link = case.link.bond() if bonded else case.link.vlan()
    return "bonds" if bonded else "VLANs"


def ipv6(case: Case, _: random.Random) -> str | None:
    case.ipv6 = True
    return "IPv6"


# Its chance, and the word by which a fault can rule it out.
UNTIDINESS: list[tuple[Change, float, str]] = [
    (jitter, 0.7, "jitter"), (stray_loss, 0.4, "loss"), (wander, 0.2, "share"),
    (others, 0.2, "share"), (aqm, 0.4, "queue"), (deep_queue, 0.1, "queue"),
    (firewall, 0.2, "udp"), (slower_way_back, 0.3, "way-back"), (longer_route, 0.1, "hashing"),
    (virtual_cards, 0.3, "cards"), (no_timestamps, 0.05, "options"),
    (stacked_cards, 0.3, "stacking"), (ipv6, 0.15, "ipv6"),
]


def is_valid(case: Case) -> bool:
    emulated = case.on_relay or not netem.unsupported(case.link)
    return emulated and arithmetic.untidiness_is_harmless(case)


def add_untidiness(case: Case, dice: random.Random, always_firewall: bool) -> Case:
    """Tries each kind at its chance, and keeps it where the arithmetic allows."""
    chosen = [change for change, chance, word in UNTIDINESS
              if (dice.random() < chance or (always_firewall and change is firewall))
              and not case.ruled_out & {word, "everything"}]
    if dice.random() < 0.7 or not case.on_relay:
        chosen.append(stock_buffers)
    for change in chosen:
        changed = copy.deepcopy(case)
        if (note := change(changed, dice)) and is_valid(changed):
            changed.notes.append(note)
            case = changed
    return case
