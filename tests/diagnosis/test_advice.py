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


def test_no_hop_is_named_that_the_test_itself_outran(build):
    """An outage left one step of UDP with 4.9 Mbit/s, and TCP got 69."""
    result = load(STORE / f"relay-iperf3-124/outages-0{SUFFIX}").replayed(build).result
    assert [found["cause"] for found in result["findings"] if found["role"] == "limit"] in (
        ["undetermined"], ["outages"])


def test_no_ceiling_is_taken_from_flows_that_outages_held_back(build):
    """They got 4.2 Mbit/s of a link of 10, and an experiment between two outages got 9.1."""
    result = load(STORE / f"relay-iperf3-126/outages-0{SUFFIX}").replayed(build).result
    assert result["summary"]["ceiling"]["source"] == "unknown"
    assert result["summary"]["verdict"] != "healthy"


@pytest.mark.parametrize("end, keys, confidence, wanted", [
    ("client", [], "confirmed", "Check the speed of each switch port"),
    ("client", ["queue"], "likely", "A shaper on client would look the same"),
    ("server", ["kind", "bits_per_second"], "likely", "Check the card in server too"),
])
def test_a_hop_is_confirmed_only_if_the_hosts_report_what_looks_the_same(
        build, end, keys, confidence, wanted):
    record = load(STORE / f"netem-netproof-122/narrow-link-1{SUFFIX}")
    record.result["hosts"][end]["link"].update(dict.fromkeys(keys))
    found = record.replayed(build).result["findings"][0]
    assert (found["cause"], found["confidence"]) == ("narrow-link", confidence)
    assert wanted in found["advice"]


def test_a_figure_above_an_estimate_refutes_the_estimate_and_not_the_figure(build):
    result = load(STORE / f"relay-stock-132/reverse-path-1{SUFFIX}").replayed(build).result
    assert result["summary"]["verdict"] == "unknown"


def test_loss_is_not_confirmed_where_a_hypervisor_could_be_the_cause(build):
    record = load(STORE / f"netem-netproof-122/loss-0{SUFFIX}")
    assert record.replayed(build).result["findings"][0]["confidence"] == "confirmed"
    for trial in record.result["trials"]:
        trial["ends"]["server"]["cpu"]["steal_share"] = 0.5
    found = record.replayed(build).result["findings"][0]
    assert (found["cause"], found["confidence"]) == ("loss", "likely")
    assert "The hypervisor took 50%" in found["evidence"]


def test_lost_acknowledgements_are_no_changing_capacity(build):
    """A duplex mismatch lengthened TCP's round trip, and the heartbeats met no queue."""
    result = load(STORE / f"relay-netproof-128/duplex-mismatch-3{SUFFIX}").replayed(build).result
    assert "varying-capacity" not in [found["cause"] for found in result["findings"]]


def test_the_fastest_trial_is_not_lifted_above_the_wire_by_a_repair(build):
    """The reader of one brief trial counted 51.1 Mbit/s, where the hop carries 45."""
    record = load(STORE / f"netem-netproof-135/narrow-link-1{SUFFIX}").replayed(build)
    assert record.result["summary"]["bits_per_second"]["max"] <= 1.005 * record.truth.wire_bps


def test_a_half_duplex_card_widens_the_interval(build):
    record = load(STORE / f"relay-netproof-120/duplex-mismatch-1{SUFFIX}")
    figure = record.replayed(build).result["summary"]["bits_per_second"]
    assert figure["low"] == pytest.approx(figure["mean"] / 3)
