"""Compares what netproof said of one path with what is true of it."""

from dataclasses import dataclass
from typing import Any

from .case import NO_LIMIT, Truth, mbps
from .faults import FAULTS
from .record import Record

CLOSE_SHARE = 0.05
WIRE_TOLERANCE = 0.01  # for where a measurement's edges fall
BAD_VERDICTS = ("degraded", "red-flag", "implausible")
# Findings that claim something about the path or a host. The rest describe the measurement.
CLAIMS = {*FAULTS, "nagle-delay", "latency-floor", "bufferbloat", "reordering", "small-mtu",
          "link-errors", "fragmentation", "wireless", "loopback", "overlapping-test", "stall",
          "buffer-clamped", "above-link", "inconsistent"}


@dataclass
class Outcome:
    record: Record

    @property
    def truth(self) -> Truth:
        return self.record.truth

    def findings(self, role: str) -> list[dict[str, Any]]:
        return [found for found in self.record.result.get("findings") or []
                if found["role"] == role]

    def summary(self, *keys: str) -> Any:
        value: Any = self.record.result
        for key in ("summary", *keys):
            value = (value or {}).get(key)
        return value

    @property
    def bps(self) -> float:
        return float(self.summary("bits_per_second", "mean") or 0)

    @property
    def interval(self) -> tuple[float, float] | None:
        low, high = (self.summary("bits_per_second", end) for end in ("low", "high"))
        return None if low is None or high is None else (low, high)

    @property
    def said(self) -> str:
        if limits := self.findings("limit"):
            return str(limits[0]["cause"])
        return "error" if self.record.result.get("error") else NO_LIMIT

    @property
    def healthy(self) -> bool:
        return not self.truth.causes

    @property
    def without_effect(self) -> bool:
        """A fault of open cost that turned out to have none. The outside figure decides, if any."""
        truth, loss = self.truth, self.summary("datagrams", "loss_share")
        if truth.harmless_below_loss is not None:
            return loss is not None and loss < truth.harmless_below_loss
        bps = self.record.reference_bps or self.bps
        return truth.harmless_above_bps is not None and bps > truth.harmless_above_bps

    @property
    def right(self) -> bool:
        if self.said != NO_LIMIT or NO_LIMIT in self.truth.causes:
            return self.said in self.truth.causes
        warned = any(found["cause"] in self.truth.causes for found in self.findings("warning"))
        return self.healthy or self.without_effect or (self.truth.warning_suffices and warned)

    def untrue(self, role: str) -> list[dict[str, Any]]:
        false = CLAIMS.difference(self.truth.causes, self.truth.also_true)
        return [found for found in self.findings(role) if found["cause"] in false]

    @property
    def confirmed(self) -> bool:
        return any(found["confidence"] == "confirmed" for found in self.findings("limit")[:1])

    @property
    def wrongly_confirmed(self) -> bool:
        """Something untrue is confirmed, or something true is confirmed as the limit and is not."""
        return (self.confirmed and not self.right) or any(
            found["confidence"] == "confirmed"
            for found in self.untrue("limit") + self.untrue("warning"))

    @property
    def false_alarm(self) -> bool:
        return self.healthy and (not self.right or bool(self.untrue("warning"))
                                 or self.summary("verdict") in BAD_VERDICTS)

    @property
    def impossible(self) -> bool:
        figures = (self.bps, *(self.interval or ()))
        return not all(0 <= bps <= self.truth.wire_bps * (1 + WIRE_TOLERANCE) for bps in figures)

    @property
    def covered(self) -> bool:
        reference = self.record.reference_bps
        return bool(reference and self.interval
                    and self.interval[0] <= reference <= self.interval[1])

    @property
    def figure_is_right(self) -> bool:
        reference = self.record.reference_bps
        return not reference or self.covered or abs(self.bps / reference - 1) <= CLOSE_SHARE

    @property
    def slow(self) -> bool:
        return self.record.seconds > self.truth.allowed_s

    @property
    def faults(self) -> list[str]:
        checks = {"wrong": not self.right and not self.healthy, "false-alarm": self.false_alarm,
                  "wrongly-confirmed": self.wrongly_confirmed, "impossible": self.impossible,
                  "figure": not self.figure_is_right, "slow": self.slow}
        return [name for name, failed in checks.items() if failed]

    def __str__(self) -> str:
        record = self.record
        limits = ", ".join(f"{found['cause']} ({found['confidence']})"
                           for found in self.findings("limit"))
        warned = ", ".join(found["cause"] for found in self.findings("warning"))
        figure = mbps(self.bps) if self.bps else ""
        if self.bps and self.interval:
            figure += f" ({self.interval[0] / 1e6:.1f} to {self.interval[1] / 1e6:.1f})"
        if per_s := self.summary("transactions_per_second", "mean"):
            figure = f"{per_s:.0f} a second"
        parts = [limits or record.result.get("error") or NO_LIMIT, warned and f"warns {warned}",
                 self.summary("verdict"), figure,
                 record.reference_bps and f"netperf {record.reference_bps / 1e6:.1f}",
                 f"{record.seconds:.1f} s", self.without_effect and "fault without effect",
                 record.spoilt and f"SPOILT: {record.spoilt}"]
        mark = f"MISS({','.join(self.faults)})" if self.faults else "ok"
        return f"{mark} {record.name}: {'; '.join(filter(None, parts))} [{record.path}]"
