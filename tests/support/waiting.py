"""Waiting for something to happen, in place of sleeping for a guessed time."""

import time
from collections.abc import Callable

from lab import Host


def wait_until(condition: Callable[[], object], within_s: float = 20) -> None:
    """The default only ends a test that hangs. Give `within_s` where the time is a promise."""
    deadline = time.monotonic() + within_s
    while True:
        # Read first, so that a stall of this process alone cannot fail the test.
        is_late = time.monotonic() > deadline
        if condition():
            return
        assert not is_late, f"still not so after {within_s} s"
        time.sleep(0.05)


def await_traffic(host: Host, size_bytes: int = 200_000) -> None:
    """Returns once a test is well under way."""
    def moved() -> int:
        counters = host.counters()
        return counters["rx_bytes"] + counters["tx_bytes"]

    before = moved()
    wait_until(lambda: moved() > before + size_bytes)
