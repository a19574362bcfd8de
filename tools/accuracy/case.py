"""A path, a test to run on it, and what is true of it."""

import math
import random
from dataclasses import dataclass, field

import lab
from lab import MBIT
from lab.link import Lane, Side, Way

NO_LIMIT = "none"


@dataclass
class Truth:
    """All that scoring needs, so a kept result does not depend on how cases are drawn later."""

    kind: str  # the row of the table
    causes: list[str] = field(default_factory=list)  # any may come first; none on a healthy path
    also_true: list[str] = field(default_factory=list)  # as a warning, or further down
    # Where the cost of a fault does not follow from arithmetic, a figure above this shows none.
    harmless_above_bps: float | None = None
    harmless_below_loss: float | None = None
    warning_suffices: bool = False  # the measured flow may well have escaped the fault
    wire_bps: float = 0  # the most payload that the path could carry
    allowed_s: float = 0


@dataclass
class Case:
    name: str
    emulator: str
    truth: Truth
    link: lab.Link
    routed: bool
    congestion: str
    reverse: bool
    capacity_bps: float  # the lasting rate of the narrowest place on the data's way
    notes: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    ruled_out: set[str] = field(default_factory=set)  # untidiness that would blur the fault
    ipv6: bool = False
    alone: bool = False  # needs the CPUs to itself
    comparable: bool = True  # a plain netperf flow would meet the same conditions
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
    def lane(self) -> Lane:
        """The one that the data takes."""
        return self.link.reverse if self.reverse else self.link.forward

    @property
    def lane_back(self) -> Lane:
        return self.link.forward if self.reverse else self.link.reverse

    @property
    def on_relay(self) -> bool:
        return self.emulator == "relay"

    @property
    def pipe_bytes(self) -> float:
        return self.capacity_bps / 8 * self.link.rtt_ms / 1000

    @property
    def ceiling_is_known(self) -> bool:
        return "--link" in self.options or not (self.routed or self.link.client.card_bps is None)

    def state_link(self) -> None:
        """For a fault that, with nothing to compare it to, would just be the path's speed."""
        if not self.ceiling_is_known:
            self.options += ["--link", f"{self.lane.rate_bps:.0f}"]

    def __str__(self) -> str:
        return ", ".join([*self.notes, self.congestion, *filter(None, [" ".join(self.options)])])


def spread(dice: random.Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return math.exp(dice.uniform(math.log(low), math.log(high)))


def mbps(rate_bps: float) -> str:
    return f"{rate_bps / MBIT:.{3 if rate_bps < 999 * MBIT else 6}g} Mbit/s"
