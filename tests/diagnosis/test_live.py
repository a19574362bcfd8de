"""One emulated link for each cause. Rates are low, so that a busy machine cannot be the limit."""

import pytest

import lab
from lab import GBIT, KIB, MBIT, ethernet
from support.kernel_links import drop_forwarded, shape, through_box

BRIEF = ["--trials", "2", "--time", "0.6"]
WAN = ethernet(30 * MBIT, rtt_ms=40)
LAN = ethernet(20 * MBIT, rtt_ms=1)

NARROW = ethernet(100 * MBIT, rtt_ms=2).narrow(12 * MBIT)
SMALL_SEND_BUFFER = WAN.send_buffer(16 * KIB).bursts(4)
SMALL_WINDOW = WAN.receive_buffer(32 * KIB)
LOSSY = ethernet(20 * MBIT, rtt_ms=20).loss(0.04).congestion("cubic")


def diagnose(network, program, link, *options, server=None, status=0):
    net = network(lab.pair(link), needs_cards=True)
    (server or program).serve(net.server)
    return program.test(net.client, net.target, *BRIEF, *options, status=status)


def limit_of(outcome):
    assert outcome.limit, outcome.json["findings"]
    return outcome.limit["cause"], outcome.limit["end"]


@pytest.mark.parametrize("congestion", ["cubic", "bbr"])
def test_a_healthy_link_gets_no_limit_and_no_survey(network, netproof, congestion):
    outcome = diagnose(network, netproof, LAN.queue(48 * KIB).congestion(congestion),
                       "--time", "1.5")
    assert outcome.verdict == "healthy"
    # CUBIC may back off twice in a row, which is worth a count of losses well below its rate.
    for tried in outcome.json["experiments"]:
        assert tried["change"] == "paced-udp"
        assert tried["spec"]["rate_bits_per_second"] < 0.85e6 * outcome.mbps
    assert outcome.limit is None
    assert set(outcome.warnings) <= {"unstable"}


def test_the_founding_example_is_a_confirmed_send_buffer(network, netproof):
    link = ethernet(GBIT, rtt_ms=6.4).send_buffer(32 * KIB).bursts(8).congestion("cubic")
    outcome = diagnose(network, netproof, link)
    assert (outcome.verdict, limit_of(outcome)) == ("red-flag", ("send-buffer", "client"))
    assert outcome.limit["confidence"] == "confirmed"
    assert "net.ipv4.tcp_wmem" in outcome.limit["advice"]
    assert outcome.mbps < 100  # the experiment's rate stays out of the headline


def test_a_window_in_reverse_is_the_clients(network, netproof):
    outcome = diagnose(network, netproof, WAN.receive_buffer(32 * KIB, "client"), "--reverse")
    assert limit_of(outcome) == ("receive-window", "client")
    assert outcome.limit["confidence"] == "confirmed"


def test_a_narrow_link_is_measured(network, netproof):
    outcome = diagnose(network, netproof, NARROW)
    assert limit_of(outcome) == ("narrow-link", "path")
    assert outcome.summary["capacity_bits_per_second"] == pytest.approx(12 * MBIT, rel=0.1)


@pytest.mark.parametrize("cause, end, link, options", [
    ("link-speed", "server", ethernet(100 * MBIT).negotiated(10 * MBIT, "server"),
     ["--link", "100M"]),
    ("loss", "path", LOSSY, []),
    ("policer", "path", ethernet(50 * MBIT, rtt_ms=2).policer(8 * MBIT), []),
    ("duplex-mismatch", "server",
     ethernet(10 * MBIT, rtt_ms=30).duplex_mismatch().congestion("cubic"), []),
    ("reverse-path", "path",
     ethernet(50 * MBIT, rtt_ms=2).narrow(250_000, "reverse").queue(6 * KIB, "reverse"), []),
    ("cross-traffic", "client", LAN.cross_traffic(12 * MBIT).congestion("cubic"), []),
    ("small-writes", "client", ethernet(200 * MBIT), ["--message-size", "1"]),
    ("rate-limit", "client", LAN, ["--rate", "5M"]),
    ("rate-limit", "client", LAN.shaper(5 * MBIT), ["--link", "20M"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_fault_is_named(network, netproof, cause, end, link, options):
    assert limit_of(diagnose(network, netproof, link, *options)) == (cause, end)


@pytest.mark.alone
def test_a_starved_sender_is_named(network, netproof):
    """On a fast machine, what a starved sender is left can fill a gigabit."""
    outcome = diagnose(network, netproof, ethernet(5 * GBIT).starve("client"), "--no-probe",
                       "--message-size", "16K")
    assert limit_of(outcome) == ("sender-cpu", "client")


@pytest.mark.alone
def test_a_starved_receiver_is_named(network, netproof):
    """A receiver that discards needs very little CPU, so this one copies."""
    outcome = diagnose(network, netproof, ethernet(5 * GBIT).starve("server"), "--portable",
                       "--no-probe")
    assert limit_of(outcome) == ("receiver-cpu", "server")


def test_a_black_hole_fails_and_gives_the_size_that_passes(network, netproof):
    outcome = diagnose(network, netproof, LAN.black_hole(1400), status=1)
    assert limit_of(outcome) == ("mtu-black-hole", "path")
    assert "mtu 1400" in outcome.limit["advice"]


def test_no_probe_runs_no_experiment_and_confirms_nothing(network, netproof):
    outcome = diagnose(network, netproof, SMALL_WINDOW, "--no-probe")
    assert outcome.json["experiments"] == []
    assert limit_of(outcome) == ("receive-window", "server")
    assert outcome.limit["confidence"] == "likely"


@pytest.mark.parametrize("cause, end, link, speed", [
    ("send-buffer", "client", SMALL_SEND_BUFFER, "30M"),
    ("receive-window", "server", SMALL_WINDOW, "30M"),
    ("loss", "path", LOSSY, "20M"),
    ("narrow-link", "path", NARROW, "100M"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_experiments_alone_name_it_on_the_generic_layer(network, generic, cause, end, link, speed):
    outcome = diagnose(network, generic, link, "--link", speed)
    assert outcome.summary["retransmitted_segments"] is None
    assert limit_of(outcome) == (cause, end)


def test_a_stock_server_still_gets_a_diagnosis(network, netproof, stock):
    outcome = diagnose(network, netproof, SMALL_WINDOW, server=stock)
    assert limit_of(outcome) == ("receive-window", "server")


def test_blocked_udp_is_less_evidence_and_no_error(network, netproof):
    outcome = diagnose(network, netproof, LOSSY.block_udp())
    assert limit_of(outcome) == ("loss", "path")
    assert outcome.limit["confidence"] != "confirmed"


def test_blocked_udp_does_not_end_a_test_on_a_path_of_600_ms(network, netproof):
    """The wait for an echo by UDP outlasts the time for which a server keeps an idle client."""
    net = network(lab.pair(ethernet(10 * MBIT, rtt_ms=600).udp_limit(0)), needs_cards=True)
    netproof.serve(net.server)
    outcome = netproof.test(net.client, net.target, "--trials", "1", "--time", "3")
    assert 0 < outcome.mbps < 10


def test_with_no_card_speed_the_estimate_is_the_ceiling(network, netproof):
    net = network(through_box(routed=False))
    shape(net, 15)
    netproof.serve(net.server)
    ceiling = netproof.test(net.client, net.target, *BRIEF).summary["ceiling"]
    assert ceiling["source"] == "estimated"
    assert ceiling["link_bits_per_second"] == pytest.approx(15 * MBIT, rel=0.1)


@pytest.mark.parametrize("rule, cause", [
    ("limit rate over 800/second burst 40 packets", "packet-rate"),
    ("limit rate over 1200 kbytes/second", "policer"),
])
def test_a_firewalls_rate_limit_counts_packets_or_bytes(network, netproof, rule, cause):
    net = network(through_box(routed=True, link=lab.Link().congestion("cubic")))
    drop_forwarded(net, rule)
    netproof.serve(net.server)
    outcome = netproof.test(net.client, net.target, *BRIEF, "--link", "100M")
    assert limit_of(outcome) == (cause, "path")
