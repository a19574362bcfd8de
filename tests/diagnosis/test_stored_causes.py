"""Causes that look alike, on results that were stored from the scoring runs."""

import pytest

from accuracy.__main__ import STORE
from accuracy.record import SUFFIX, load


def test_no_hop_is_named_that_the_test_itself_outran(build):
    """An outage left one step of UDP with 4.9 Mbit/s, and TCP got 69."""
    result = load(STORE / f"relay-iperf3-124/outages-0{SUFFIX}").replayed(build).result
    assert [found["cause"] for found in result["findings"] if found["role"] == "limit"] in (
        ["undetermined"], ["outages"])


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


@pytest.mark.parametrize("case, end, confidence", [
    ("receiver-cpu-2", "server", "likely"),
    ("sender-cpu-1", "server", "possible"),
])
def test_late_samples_show_a_starved_host_whose_system_tells_nothing(build, case, end, confidence):
    result = load(STORE / f"relay-generic-142/{case}{SUFFIX}").replayed(build).result
    found = result["findings"][0]
    assert (found["cause"], found["end"], found["confidence"]) == (case[:-2], end, confidence)
    assert "woke late" in found["evidence"]
    assert "Free a core" in found["advice"]


def test_a_fall_to_what_the_send_buffer_allows_is_no_spent_credit(build):
    """Linux overshot a buffer of 16 KiB for the first 0.6 s of the lasting flow."""
    result = load(STORE / f"relay-netproof-141/send-buffer-0{SUFFIX}").replayed(build).result
    causes = [found["cause"] for found in result["findings"]]
    assert "send-buffer" in causes
    assert "burst-credit" not in causes


@pytest.mark.parametrize("case", [
    "relay-stock-132/reverse-path-1", "relay-stock-143/reverse-path-2",
    "relay-iperf3-144/reverse-path-0",
])
def test_a_full_queue_that_loses_no_data_is_on_the_way_back(build, case):
    findings = load(STORE / f"{case}{SUFFIX}").replayed(build).result["findings"]
    assert findings[0]["cause"] == "reverse-path"
    assert "drops acknowledgements" in findings[0]["evidence"]
    assert "varying-capacity" not in [found["cause"] for found in findings]


def test_a_hop_is_in_doubt_where_more_flows_get_far_less(build):
    """One flow got 221 Mbit/s and four got 50, because their acknowledgements had no room."""
    record = load(STORE / f"relay-iperf3-144/reverse-path-1{SUFFIX}")
    found = record.replayed(build).result["findings"][0]
    assert found["confidence"] == "possible"
    assert "a narrow way back" in found["evidence"]


def test_hosts_that_cannot_keep_up_with_small_packets_show_no_limit_on_the_path(build):
    """The receiver dropped a fifth of what reached it, which was only 7% of what was sent."""
    result = load(STORE / f"netem-netproof-145/healthy-clean-lan-1{SUFFIX}").replayed(build).result
    assert result["summary"]["verdict"] == "healthy"
    assert "packet-rate" not in [found["cause"] for found in result["findings"]]


def test_rare_loss_is_not_what_holds_a_steady_flow_whose_losses_nobody_counts(build):
    """UDP lost 0.05%, and a window of 64 KiB held TCP at one rate."""
    result = load(STORE / f"relay-generic-151/tcp-options-1{SUFFIX}").replayed(build).result
    assert [found["role"] for found in result["findings"] if found["cause"] == "loss"] == [
        "warning"]


def test_the_end_of_a_write_that_nagle_keeps_back_is_no_backlog(build):
    """The sender waited for a core 99% of the time, with less than a segment left to send."""
    result = load(STORE / f"relay-netproof-146/sender-cpu-0{SUFFIX}").replayed(build).result
    assert result["findings"][0]["cause"] == "sender-cpu"


def test_a_slow_start_under_loss_proves_no_buffer_of_unknown_size(build):
    """A brief connection got three times the test's mean, as the test itself did at first."""
    result = load(STORE / f"relay-stock-155/two-faults-0{SUFFIX}").replayed(build).result
    assert [found["cause"] for found in result["findings"] if found["role"] == "limit"] == ["loss"]


def test_a_sender_that_reports_nothing_can_still_show_a_long_path_to_be_full(build):
    """BBR held 25 Mbit/s, and nearly twice as much in flight had only doubled its round trip."""
    result = load(STORE / f"relay-stock-155/healthy-long-0{SUFFIX}").replayed(build).result
    assert result["summary"]["verdict"] == "healthy"
    assert result["summary"]["capacity_bits_per_second"] == pytest.approx(27e6, rel=0.03)


def test_what_udp_wins_from_other_senders_is_no_room_on_the_way_out(build):
    result = load(STORE / f"relay-iperf3-156/cross-traffic-1{SUFFIX}").replayed(build).result
    assert [found["cause"] for found in result["findings"]] == ["cross-traffic"]


def test_a_step_whose_end_iperf3_heard_late_shows_no_plateau(build):
    """Two steps were timed for a second after their last datagram, and agreed on 267 of 377."""
    result = load(STORE / f"relay-iperf3-156/paused-client-1{SUFFIX}").replayed(build).result
    assert result["summary"]["capacity_bits_per_second"] == pytest.approx(377e6, rel=0.05)
    assert [found["cause"] for found in result["findings"]] == ["stall"]


def test_spaced_tcp_shows_that_a_policer_holds_only_udp(build):
    """UDP was held to 30 Mbit/s. TCP lost its bursts at 22, and nothing at 44 when spaced."""
    result = load(STORE / f"relay-netproof-157/shallow-queue-0{SUFFIX}").replayed(build).result
    assert [found["cause"] for found in result["findings"] if found["role"] == "limit"] == [
        "shallow-queue"]


def test_a_policer_with_a_large_bucket_is_found_without_udp(build):
    """One flow lost only 0.05%, four got no more than one, and lighter ones lost nothing."""
    result = load(STORE / f"relay-netproof-157/policer-11{SUFFIX}").replayed(build).result
    assert result["findings"][0]["cause"] == "policer"


def test_a_changing_rate_on_slow_ethernet_names_a_duplex_mismatch_as_its_rival(build):
    record = load(STORE / f"relay-netproof-154/duplex-mismatch-3{SUFFIX}")
    found = record.replayed(build).result["findings"][0]
    assert "a duplex mismatch can look the same" in found["evidence"]
    assert "check the duplex" in found["advice"]


def test_bursts_that_left_slowly_do_not_pass_for_a_bucket(build):
    """The sender managed a third of the planned rate, so a queue of 7 frames passed half."""
    result = load(STORE / f"relay-generic-160/shallow-queue-0{SUFFIX}").replayed(build).result
    assert result["findings"][0]["cause"] == "shallow-queue"


def test_loss_is_not_confirmed_by_udp_that_a_short_queue_may_have_dropped(build):
    """A queue of 5 frames dropped 0.1% of paced UDP near the hop's rate, and none of slower UDP."""
    result = load(STORE / f"relay-netproof-161/shallow-queue-1{SUFFIX}").replayed(build).result
    found = result["findings"][0]
    assert (found["cause"], found["confidence"]) == ("loss", "likely")
    assert "that queue may be what drops them" in found["evidence"]
    assert found["advice"].startswith("First check the buffer")
