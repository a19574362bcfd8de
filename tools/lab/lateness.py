"""Tells a run that a busy machine spoilt from one that gave a wrong answer."""

import threading
import time
from typing import NamedTuple

SPOILING_SHARE = 0.03
SPOILING_STALL_S = 0.1  # half of TCP's least timeout
SLEEP_S = 0.025
LATE_S = 0.005


class Lateness(NamedTuple):
    total_s: float = 0
    worst_s: float = 0

    def spoils(self, elapsed_s: float) -> bool:
        return self.total_s > SPOILING_SHARE * max(elapsed_s, 1) or self.worst_s > SPOILING_STALL_S

    def __str__(self) -> str:
        return f"late by {self.total_s * 1000:.0f} ms in all, {self.worst_s * 1000:.0f} ms at once"


class Sleeper:
    """While entered, notes how late an ordinary thread wakes, as the hosts' programs would."""

    def __init__(self) -> None:
        self.lateness = Lateness()
        self._start_s = time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sleep)

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._start_s

    def _sleep(self) -> None:
        due_s = time.monotonic() + SLEEP_S
        while not self._done.wait(SLEEP_S):
            late_s = time.monotonic() - due_s
            due_s += late_s + SLEEP_S
            if late_s > LATE_S:
                total_s, worst_s = self.lateness
                self.lateness = Lateness(total_s + late_s, max(worst_s, late_s))

    def __enter__(self) -> "Sleeper":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
