"""Requests and connections on emulated links, for what made-up results cannot show."""

import pytest

import lab
from lab import MBIT, ethernet

LAN = ethernet(20 * MBIT, rtt_ms=2)


def measure(network, netproof, link, *options, serving=()):
    net = network(lab.pair(link))
    netproof.serve(net.server, *serving)
    return netproof.test(net.client, net.target, *options)


@pytest.mark.parametrize("rtt_ms", [2, 8], ids=["in the warm-up", "in the first window"])
def test_a_limit_on_syns_gives_a_rate_and_its_cause(network, netproof, rtt_ms):
    link = ethernet(20 * MBIT, rtt_ms=rtt_ms).syn_limit(5)
    outcome = measure(network, netproof, link, "--mode", "connect", "--trials", 1, "--no-probe")
    assert 0 < outcome.summary["transactions_per_second"]["mean"] < 30
    assert (outcome.verdict, outcome.limit["cause"]) == ("red-flag", "syn-drops")


def test_loss_is_confirmed_on_the_way_that_has_it(network, netproof):
    outcome = measure(network, netproof, LAN.loss(0.1, "reverse"), "--mode", "rr", "--trials", 1,
                      "--time", 2)
    assert (outcome.limit["cause"], outcome.limit["confidence"]) == ("loss", "confirmed")
    assert "to server lost 0%" in outcome.limit["evidence"]


def test_one_request_a_second_gives_a_result(network, netproof):
    outcome = measure(network, netproof, LAN, "--mode", "rr", "--rate", 1, "--trials", 1)
    assert 0.8 < outcome.summary["transactions_per_second"]["mean"] < 1.2
    assert outcome.summary["share"] is None


def test_a_server_that_limits_trials_gets_short_ones(network, netproof):
    outcome = measure(network, netproof, LAN.loss(0.05), "--mode", "rr", "--udp", "--trials", 2,
                      "--no-probe", serving=["--max-time", 2])
    assert [trial["status"] for trial in outcome.json["trials"]] == ["complete"] * 2
