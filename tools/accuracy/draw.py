"""Draws cases from a seed. A case depends only on the seed, the emulator and its name."""

import itertools
import random
from collections.abc import Iterator, Sequence

from . import arithmetic
from .case import Case
from .faults import FAULTS, NEED_RELAY, PAIRS
from .sound import HEALTHY, Change, sound_path
from .untidy import add_untidiness, is_valid

TWO_FAULTS = "two-faults"
FAULTY_RTT_MS = (0.3, 90)
BLOATED_MS = 20


def ways_of(kind: str, emulator: str) -> list[Change]:
    return [way for way in FAULTS[kind] if emulator == "relay" or way not in NEED_RELAY]


def kinds(emulator: str) -> list[str]:
    return [*(kind for kind in FAULTS if ways_of(kind, emulator)), TWO_FAULTS, *HEALTHY]


def complete(case: Case) -> Case:
    """Adds what follows from the finished link."""
    truth = case.truth
    if case.reverse:
        case.options.append("--reverse")
    if not case.lane.aqm and arithmetic.queue_ms(case) + arithmetic.jitter_ms(case) > BLOATED_MS:
        truth.also_true.append("bufferbloat")
    truth.also_true = sorted(set(truth.also_true) - set(truth.causes))
    udp = "--udp" in case.options
    efficiency = arithmetic.BEST_EFFICIENCY if udp else 1460 / arithmetic.FRAME_BYTES
    truth.wire_bps = case.lane.rate_bps * efficiency
    truth.allowed_s = truth.allowed_s or (25 if case.link.rtt_ms <= 100 else 45)
    truth.allowed_s += case.link.client.pause_s
    if len(truth.causes) > 1:
        case.notes.append(f"right: {' or '.join(truth.causes)}")
    return case


def draw_case(name: str, seed: int, emulator: str, firewall: bool = False) -> Case:
    kind = name.rpartition("-")[0]
    dice = random.Random(f"{seed}/{emulator}/{name}")
    rtt_ms: tuple[float, float] = FAULTY_RTT_MS
    causes: Sequence[str] = ()
    if kind in HEALTHY:
        changes, rtt_ms = [HEALTHY[kind][0]], HEALTHY[kind][1]
    elif kind == TWO_FAULTS:
        causes = dice.choice(PAIRS)
        changes = [FAULTS[cause][0] for cause in causes]
    else:
        causes, changes = [kind], [dice.choice(ways_of(kind, emulator))]
    while True:
        case = sound_path(name, kind, emulator, dice, rtt_ms)
        case.truth.causes = list(causes)
        notes = [change(case, dice) for change in changes]
        if all(notes) and is_valid(case):
            case.notes += filter(None, notes)
            if kind == TWO_FAULTS:
                case.truth.harmless_above_bps = None  # the first fault remains
            return complete(add_untidiness(case, dice, firewall))


def names(seed: int, chosen: Sequence[str]) -> Iterator[str]:
    """Round after round of one case of each kind, shuffled so that a part of a round is fair."""
    for turn in itertools.count():
        for kind in random.Random(f"{seed}/{turn}").sample(chosen, len(chosen)):
            yield f"{kind}-{turn}"


def draw(seed: int, emulator: str, count: int, chosen: Sequence[str],
         firewall: bool = False) -> list[Case]:
    return [draw_case(name, seed, emulator, firewall)
            for name in itertools.islice(names(seed, chosen), count)]
