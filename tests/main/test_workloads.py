"""UDP streams, request/response and connections in the native command."""

import pytest

import lab
from support.rates import assert_rate

BRIEF = ["--trials", 2, "--time", 0.4, "--no-probe"]


def served(network, netproof, link):
    net = network(lab.pair(link))
    netproof.serve(net.server)
    return net


@pytest.mark.parametrize("flags", [[], ["--reverse"]])
def test_udp_finds_the_rate_of_a_hidden_hop_without_flooding_it(network, netproof, flags):
    net = served(network, netproof, lab.ethernet(1000 * lab.MBIT).narrow(10 * lab.MBIT))
    result = netproof.test(net.client, net.target, "--udp", *flags, *BRIEF)
    assert_rate(result.mbps, above=5, wire=10)
    assert result.summary["datagrams"]["loss_share"] < 0.2
    assert max(step["spec"]["rate_bits_per_second"] for step in result.json["experiments"]) < 60e6


@pytest.mark.threads
def test_udp_loss_and_reordering_are_counted(network, netproof):
    net = served(network, netproof, lab.ethernet(100 * lab.MBIT).loss(0.05).reordering(0.05, 5))
    result = netproof.test(net.client, net.target, "--udp", "--rate", "20M", "--streams", 2, *BRIEF)
    datagrams = result.summary["datagrams"]
    assert 0.02 < datagrams["loss_share"] < 0.15
    assert datagrams["reordered"] > 0 and datagrams["duplicated"] == 0
    assert datagrams["jitter_ns"] > 0


@pytest.mark.threads
@pytest.mark.parametrize("flags, round_trips", [
    (["--mode", "rr"], 1), (["--mode", "rr", "--udp"], 1), (["--mode", "connect"], 2)])
def test_latency_is_the_links_round_trip(network, netproof, flags, round_trips):
    net = served(network, netproof, lab.ethernet(100 * lab.MBIT, rtt_ms=20))
    summary = netproof.test(net.client, net.target, *flags, *BRIEF).summary
    latency = summary["latency"]
    assert 20e6 * round_trips <= latency["min_ns"] < 20e6 * (round_trips + 0.9)
    assert latency["min_ns"] <= latency["p50_ns"] <= latency["p99_99_ns"] <= latency["max_ns"]
    assert_rate(summary["transactions_per_second"]["mean"] * round_trips, above=20, wire=50)


def test_paced_latency_runs_from_the_scheduled_time(network, netproof):
    net = served(network, netproof, lab.ethernet(100 * lab.MBIT, rtt_ms=20))
    summary = netproof.test(net.client, net.target, "--mode", "rr", "--rate", 500, *BRIEF).summary
    assert summary["latency"]["p50_ns"] > 100e6


def test_hundreds_of_flows_all_arrive(veth, netproof):
    netproof.serve(veth.server)
    for flags in [[], ["--udp"]]:
        result = netproof.test(veth.client, veth.target, "--streams", 200, "--rate", "100M", *flags,
                               "--trials", 1, "--no-probe")
        assert result.json["trials"][0]["ends"]["server"]["slowest_flow_bytes"] > 0
