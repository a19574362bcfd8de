"""Figures, intervals and ceilings, on results that were stored from the scoring runs."""

import pytest

from accuracy.__main__ import STORE
from accuracy.record import SUFFIX, load


def test_no_ceiling_is_taken_from_flows_that_outages_held_back(build):
    """They got 4.2 Mbit/s of a link of 10, and an experiment between two outages got 9.1."""
    result = load(STORE / f"relay-iperf3-126/outages-0{SUFFIX}").replayed(build).result
    assert result["summary"]["ceiling"]["source"] == "unknown"
    assert result["summary"]["verdict"] != "healthy"


def test_a_figure_above_an_estimate_refutes_the_estimate_and_not_the_figure(build):
    result = load(STORE / f"relay-stock-132/reverse-path-1{SUFFIX}").replayed(build).result
    assert result["summary"]["verdict"] == "unknown"


def test_the_fastest_trial_is_not_lifted_above_the_wire_by_a_repair(build):
    """The reader of one brief trial counted 51.1 Mbit/s, where the hop carries 45."""
    record = load(STORE / f"netem-netproof-135/narrow-link-1{SUFFIX}").replayed(build)
    assert record.result["summary"]["bits_per_second"]["max"] <= 1.005 * record.truth.wire_bps


def test_a_half_duplex_card_widens_the_interval(build):
    record = load(STORE / f"relay-netproof-120/duplex-mismatch-1{SUFFIX}")
    figure = record.replayed(build).result["summary"]["bits_per_second"]
    assert figure["low"] == pytest.approx(figure["mean"] / 3)


def test_a_long_repair_that_only_the_receiver_counted_does_not_lift_the_figure(build):
    record = load(STORE / f"relay-stock-147/healthy-long-0{SUFFIX}").replayed(build)
    figure = record.result["summary"]["bits_per_second"]
    assert figure["mean"] == pytest.approx(11e6 * 1448 / 1538, rel=0.01)
    assert figure["high"] <= record.truth.wire_bps


def test_the_interval_of_udp_ends_at_the_narrow_hop_that_it_filled(build):
    record = load(STORE / f"relay-iperf3-148/narrow-link-0{SUFFIX}").replayed(build)
    figure = record.result["summary"]["bits_per_second"]
    assert figure["max"] <= figure["high"] <= 1.005 * record.truth.wire_bps
