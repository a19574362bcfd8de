"""Draws links and their faults from a seed."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import lab
from lab import GBIT, KIB, MBIT, MIB
from lab.link import Side, Way

SEGMENT_BITS = 1448 * 8
TCP_EFFICIENCY = 1448 / 1538


@dataclass
class Case:
    name: str
    rate_bps: float
    rtt_ms: float
    congestion: str
    reverse: bool
    link: lab.Link
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    capacity_bps: float = 0  # of the narrowest hop on the data's way
    needs_cpu: bool = False
    idle_side: Side | None = None  # runs in the idle scheduling class

    @property
    def sender(self) -> Side:
        return "server" if self.reverse else "client"

    @property
    def receiver(self) -> Side:
        return "client" if self.reverse else "server"

    @property
    def way(self) -> Way:
        return "reverse" if self.reverse else "forward"

    @property
    def way_back(self) -> Way:
        return "forward" if self.reverse else "reverse"

    @property
    def pipe_bytes(self) -> float:
        return self.capacity_bps / 8 * self.rtt_ms / 1000

    def __str__(self) -> str:
        return ", ".join([f"{self.rate_bps / MBIT:.0f} Mbit/s", f"{self.rtt_ms:.1f} ms",
                          self.congestion, self.way, *self.notes])


def spread(dice: random.Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return math.exp(dice.uniform(math.log(low), math.log(high)))


# Each of these adds its fault to the case. It returns None, and changes nothing, where the link
# leaves no room for the fault to cost anything.
Fault = Callable[[Case, random.Random], str | None]


def narrow_link(case: Case, dice: random.Random) -> str | None:
    hop_bps = case.rate_bps * spread(dice, 0.08, 0.7)
    if hop_bps < 5 * MBIT:
        return None
    case.capacity_bps = hop_bps
    case.link = case.link.narrow(hop_bps)
    set_queue(case, dice)
    return f"hop of {hop_bps / MBIT:.1f} Mbit/s"


def link_speed(case: Case, dice: random.Random) -> str | None:
    if case.rate_bps not in (100 * MBIT, GBIT):
        return None
    case.capacity_bps = case.rate_bps / 10
    case.link = case.link.negotiated(case.capacity_bps, dice.choice([case.sender, case.receiver]))
    case.options += ["--link", f"{case.rate_bps:.0f}"]
    set_queue(case, dice)
    return "a card at a tenth of its speed"


def send_buffer(case: Case, dice: random.Random) -> str | None:
    size_bytes = round(case.pipe_bytes * spread(dice, 0.03, 0.5))
    # Linux overshoots a send buffer by up to one 64 KiB burst.
    if size_bytes < 16 * KIB or size_bytes + 64 * KIB > 0.7 * case.pipe_bytes:
        return None
    case.link = case.link.send_buffer(size_bytes, case.sender)
    return f"tcp_wmem {size_bytes // KIB} KiB"


def receive_window(case: Case, dice: random.Random) -> str | None:
    size_bytes = round(case.pipe_bytes * spread(dice, 0.03, 0.7))
    if size_bytes < 12 * KIB:
        return None
    case.link = case.link.receive_buffer(size_bytes, case.receiver)
    return f"tcp_rmem {size_bytes // KIB} KiB"


def loss(case: Case, dice: random.Random) -> str | None:
    chance = dice.uniform(0.1, 0.16) if case.congestion == "bbr" else spread(dice, 0.001, 0.05)
    mathis_bps = 1.22 * SEGMENT_BITS / (case.rtt_ms / 1000) / math.sqrt(chance)
    if case.congestion != "bbr" and mathis_bps > 0.4 * case.capacity_bps:
        return None
    case.link = case.link.loss(chance, case.way)
    return f"loss {chance:.2%}"


def policer(case: Case, dice: random.Random) -> str | None:
    rate_bps = case.capacity_bps * spread(dice, 0.1, 0.6)
    if rate_bps < 3 * MBIT:
        return None
    burst_bytes = round(max(rate_bps / 8 * spread(dice, 0.003, 0.05), 16 * KIB))
    case.capacity_bps = rate_bps
    case.link = case.link.policer(rate_bps, burst_bytes, case.way)
    return f"policer {rate_bps / MBIT:.1f} Mbit/s with {burst_bytes // KIB} KiB"


def duplex_mismatch(case: Case, dice: random.Random) -> str | None:
    if case.rate_bps > 100 * MBIT:
        return None  # faster Ethernet has no half duplex
    half = dice.choice([None, case.sender, case.receiver])
    case.link = case.link.duplex_mismatch(half)
    return f"half duplex at {half or 'a switch'}"


def reverse_path(case: Case, dice: random.Random) -> str | None:
    # The cards coalesce segments, so a fast link has no more acknowledgements than a slow one.
    back_bps = min(case.rate_bps, 150 * MBIT) * spread(dice, 0.002, 0.008)
    if back_bps < 150_000:
        return None
    queue_bytes = round(back_bps / 8 * spread(dice, 0.1, 0.5))
    case.link = case.link.narrow(back_bps, case.way_back).queue(queue_bytes, case.way_back)
    return f"{back_bps / 1000:.0f} kbit/s back"


def black_hole(case: Case, dice: random.Random) -> str | None:
    size_bytes = dice.randint(1000, 1496)
    case.link = case.link.black_hole(size_bytes)
    return f"nothing over {size_bytes} bytes"


def cross_traffic(case: Case, dice: random.Random) -> str | None:
    if case.rate_bps > 300 * MBIT:
        return None  # more than the lab's sender can make
    rate_bps, udp = case.capacity_bps * dice.uniform(0.3, 0.7), dice.random() < 0.6
    case.link = case.link.cross_traffic(rate_bps, case.sender, udp)
    return f"{rate_bps / MBIT:.1f} Mbit/s of other {'UDP' if udp else 'TCP'}"


def starved(case: Case, side: Side) -> str | None:
    if case.rate_bps < 500 * MBIT or case.rtt_ms > 2:
        return None
    # The tuned path fills a gigabit on what low priority leaves it. So the sender has to copy, and
    # the receiver gets the lowest priority that there is.
    case.link = case.link.starve(side)
    if side == case.sender:
        case.options += ["--message-size", "16K"]
    else:
        case.idle_side = side
    case.needs_cpu = True
    return f"{side} starved"


def small_writes(case: Case, dice: random.Random) -> str | None:
    if case.rate_bps < 300 * MBIT:
        return None
    size_bytes = round(spread(dice, 1, case.rate_bps / (40 * MBIT)))
    case.options += ["--message-size", str(size_bytes)]
    case.needs_cpu = True
    return f"{size_bytes}-byte messages"


def rate_limit(case: Case, dice: random.Random) -> str | None:
    rate_bps = round(case.capacity_bps * dice.uniform(0.1, 0.7), -4)
    if dice.random() < 0.5:
        case.options += ["--rate", f"{rate_bps:.0f}"]
        return f"--rate {rate_bps / MBIT:.1f}M"
    case.link = case.link.shaper(rate_bps, case.sender, max(20, case.rtt_ms))
    case.options += ["--link", f"{case.rate_bps:.0f}"]
    case.capacity_bps = rate_bps
    return f"local shaper at {rate_bps / MBIT:.1f} Mbit/s"


FAULTS: dict[str, Fault] = {
    "narrow-link": narrow_link,
    "link-speed": link_speed,
    "send-buffer": send_buffer,
    "receive-window": receive_window,
    "loss": loss,
    "policer": policer,
    "duplex-mismatch": duplex_mismatch,
    "reverse-path": reverse_path,
    "mtu-black-hole": black_hole,
    "cross-traffic": cross_traffic,
    "sender-cpu": lambda case, _: starved(case, case.sender),
    "receiver-cpu": lambda case, _: starved(case, case.receiver),
    "small-writes": small_writes,
    "rate-limit": rate_limit,
}

PAIRS = [
    ("narrow-link", "send-buffer"), ("narrow-link", "loss"), ("send-buffer", "receive-window"),
    ("narrow-link", "receive-window"), ("receive-window", "loss"), ("policer", "send-buffer"),
    ("narrow-link", "cross-traffic"),
]

# One round of faulty links: every fault once, and two links with a pair of them.
PAIRS_PER_ROUND = 2


def set_queue(case: Case, dice: random.Random) -> None:
    """From half a round trip to three, as switches and routers have them."""
    queue_s = max(case.rtt_ms * spread(dice, 0.5, 3), spread(dice, 2, 30)) / 1000
    case.link = case.link.queue(max(round(case.capacity_bps / 8 * queue_s), 32 * KIB))


def sound_link(name: str, dice: random.Random) -> Case:
    rate_bps = dice.choice([10 * MBIT, 100 * MBIT, 100 * MBIT, GBIT,
                            *(round(spread(dice, 10, 1000)) * MBIT for _ in range(3))])
    rtt_ms, congestion = spread(dice, 0.2, 80), dice.choice(["cubic", "bbr"])
    link = lab.ethernet(rate_bps, rtt_ms).congestion(congestion).seeded(dice.randrange(1, 1 << 31))
    case = Case(name, rate_bps, rtt_ms, congestion, dice.random() < 0.5, link,
                capacity_bps=rate_bps)
    if case.reverse:
        case.options.append("--reverse")
    # The system's default buffers are themselves a fault on a long, fast path.
    roomy_bytes = max(round(6 * case.pipe_bytes), 6 * MIB)
    case.link = case.link.send_buffer(roomy_bytes, "both").receive_buffer(roomy_bytes, "both")
    set_queue(case, dice)
    return case


def draw_case(name: str, seed: int, faults: tuple[str, ...]) -> Case:
    dice = random.Random(f"{seed}/{name}")
    while True:
        case = sound_link(name, dice)
        notes = [FAULTS[fault](case, dice) for fault in faults]
        if all(notes):
            case.faults, case.notes = list(faults), [note for note in notes if note]
            return case


def draw(seed: int, faulty: int, healthy: int) -> list[Case]:
    """A case depends only on the seed and its name, so a run can be resumed or widened."""
    cases = []
    for index in range(faulty):
        turn, place = divmod(index, len(FAULTS) + PAIRS_PER_ROUND)
        faults: tuple[str, ...] = (
            (list(FAULTS)[place],) if place < len(FAULTS)
            else PAIRS[(turn * PAIRS_PER_ROUND + place) % len(PAIRS)])
        cases.append(draw_case(f"{'+'.join(faults)}-{turn}", seed, faults))
    return cases + [draw_case(f"healthy-{index}", seed, ()) for index in range(healthy)]
