"""Compares what netproof said with what was done to each link."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from .cases import FAULTS, TCP_EFFICIENCY, Case

HEALTHY_SHARE = 0.9
NO_LIMIT = "none"
BLOATED_QUEUE_MS = 22

REQUIRED_RIGHT = 0.95
REQUIRED_SECONDS = 30
REQUIRED_CAPACITY_ERROR = 0.05


@dataclass
class Outcome:
    case: Case
    document: dict[str, Any]

    def findings(self, role: str) -> list[dict[str, Any]]:
        return [found for found in self.document.get("findings", []) if found["role"] == role]

    @property
    def summary(self) -> dict[str, Any]:
        return dict(self.document.get("summary", {}))

    @property
    def bps(self) -> float:
        return float(self.summary.get("bits_per_second", {}).get("mean") or 0)

    @property
    def said(self) -> str:
        limits = self.findings("limit")
        if limits:
            return str(limits[0]["cause"])
        return "error" if self.document["error"] else NO_LIMIT

    @property
    def bites(self) -> bool:
        """Whether the link has a fault that cost throughput. TCP rides some out."""
        unharmed_bps = HEALTHY_SHARE * TCP_EFFICIENCY * self.case.rate_bps
        return bool(self.case.faults) and self.bps < unharmed_bps

    @property
    def right(self) -> bool:
        return self.said in self.case.faults if self.bites else self.said == NO_LIMIT

    @property
    def confirmed(self) -> list[str]:
        return [found["cause"] for found in self.findings("limit")
                if found["confidence"] == "confirmed"]

    @property
    def wrongly_confirmed(self) -> bool:
        return any(cause not in self.case.faults for cause in self.confirmed)

    @property
    def false_warnings(self) -> list[str]:
        """On a healthy link. A deep queue is real, and so are trials that disagree."""
        queue_bytes = self.case.link.queue_bytes(self.case.link.forward)
        queue_ms = queue_bytes * 8000 / self.case.rate_bps
        deep = queue_ms > max(BLOATED_QUEUE_MS, 2 * self.case.rtt_ms)
        true = {"unstable", "bufferbloat"} if deep else {"unstable"}
        warned = [found["cause"] for found in self.findings("warning")]
        return [] if self.case.faults else [cause for cause in warned if cause not in true]

    @property
    def false_alarm(self) -> bool:
        return not self.case.faults and (not self.right or bool(self.false_warnings))

    @property
    def capacity_error(self) -> float | None:
        estimate = self.summary.get("capacity_bits_per_second")
        return estimate / self.case.capacity_bps - 1 if estimate else None

    @property
    def seconds(self) -> float:
        return float(self.document["wall_seconds"])

    @property
    def faultless(self) -> bool:
        return (self.right and not self.wrongly_confirmed and not self.false_alarm
                and abs(self.capacity_error or 0) <= REQUIRED_CAPACITY_ERROR
                and self.seconds <= REQUIRED_SECONDS)

    def __str__(self) -> str:
        said = ", ".join(f"{found['cause']} ({found['confidence']})"
                         for found in self.findings("limit")) or self.document["error"] or NO_LIMIT
        warned = "".join(f", warns {found['cause']}" for found in self.findings("warning"))
        error = self.capacity_error
        return (f"{self.case.name} [{self.case}]: {self.bps / 1e6:.1f} Mbit/s, {said}{warned}"
                f"{'' if error is None else f', capacity {error:+.1%}'}, {self.seconds:.0f} s")


def row_of(outcome: Outcome) -> str:
    faults = outcome.case.faults
    if not outcome.bites:
        return "fault without effect" if faults else "healthy"
    return "two faults" if len(faults) > 1 else faults[0]


def confusion_table(outcomes: list[Outcome]) -> list[str]:
    """In Markdown. A row for each truth, with the wrong answers spelt out beside the right ones."""
    lines = ["| Link | Runs | Right | Of those, confirmed | Taken for |", "|---|--:|--:|--:|---|"]
    for row in [*FAULTS, "two faults", "fault without effect", "healthy"]:
        runs = [outcome for outcome in outcomes if row_of(outcome) == row]
        right = [outcome for outcome in runs if outcome.right]
        wrong = Counter(outcome.said for outcome in runs if not outcome.right)
        if runs:
            confirmed = sum(outcome.said in outcome.confirmed for outcome in right)
            taken_for = ", ".join(f"{said} ({count})" for said, count in wrong.most_common())
            lines.append(f"| {row} | {len(runs)} | {len(right)} | {confirmed} | {taken_for} |")
    return lines


def measures(outcomes: list[Outcome]) -> list[tuple[str, bool]]:
    """Each measure as a sentence, and whether it meets its target."""
    faulty = [outcome for outcome in outcomes if outcome.bites]
    healthy = [outcome for outcome in outcomes if not outcome.case.faults]
    right = sum(outcome.right for outcome in faulty)
    wrong = sum(outcome.wrongly_confirmed for outcome in outcomes)
    alarms = sum(outcome.false_alarm for outcome in healthy)
    errors = [abs(error) for outcome in outcomes if (error := outcome.capacity_error) is not None]
    close = sum(error <= REQUIRED_CAPACITY_ERROR for error in errors)
    slowest_s = max(outcome.seconds for outcome in outcomes)
    return [
        (f"First finding right on {right} of {len(faulty)} faulty links "
         f"({right / max(len(faulty), 1):.1%})", right >= REQUIRED_RIGHT * len(faulty)),
        (f"Wrongly confirmed: {wrong}", wrong == 0),
        (f"False alarms on {len(healthy)} healthy links: {alarms}", alarms == 0),
        (f"Capacity within {REQUIRED_CAPACITY_ERROR:.0%} in {close} of {len(errors)} estimates; "
         f"the worst is {max(errors, default=0):.1%} off", close == len(errors)),
        (f"Slowest diagnosis: {slowest_s:.1f} s", slowest_s <= REQUIRED_SECONDS),
    ]
