"""What the findings tell the user, on results that were stored from the scoring runs."""

import re

import pytest

from accuracy.__main__ import STORE
from accuracy.record import SUFFIX, load


def finding(build, case, cause):
    result = load(STORE / f"{case}{SUFFIX}").replayed(build).result
    return next(found for found in result["findings"] if found["cause"] == cause)


@pytest.mark.parametrize("case, cause, wanted, unwanted", [
    # The hosts cannot see their own rmem_max, as in a container.
    ("netem-netproof-122/receive-buffer-0", "receive-buffer", "rmem_max=1048576", "ample"),
    # The test itself ran with --reverse.
    ("netem-netproof-108/reverse-path-1", "reverse-path", "without `--reverse`", "with `"),
    ("netem-netproof-108/reverse-path-0", "reverse-path", "with `--reverse`", "without"),
    # The hop carries 12 Mbit/s.
    ("netem-netproof-122/healthy-routed-0", "bufferbloat", "tbf rate 10890000bit", "did not find"),
    # A shaper at the test's rate would hold the host far below the hop's.
    ("netem-netproof-122/cross-traffic-2", "bufferbloat", "did not find", "tbf"),
    ("relay-netproof-111/varying-capacity-0", "bufferbloat", "did not find", "tbf"),
    # netperf's server does not say whether it offers the option.
    ("relay-stock-107/two-faults-0", "tcp-options", "If it is on already", "sysctl"),
])
def test_advice_fits_the_evidence(build, case, cause, wanted, unwanted):
    advice = finding(build, case, cause)["advice"]
    assert wanted in advice
    assert unwanted not in advice


def test_outages_are_timed_from_one_to_the_next(build):
    """They come every 1.001 s, and some fall between the trials."""
    found = finding(build, "relay-netproof-120/outages-0", "outages")
    period_ms = int(re.search(r"about every (\d+) ms", found["headline"])[1])
    assert period_ms == pytest.approx(1001, rel=0.03)
