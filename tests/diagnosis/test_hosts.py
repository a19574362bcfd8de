"""The evidence that only a real kernel can give: its sockets' drops and its handshakes."""

import pytest

import lab
from lab import MBIT, ethernet

BRIEF = ["--trials", "1", "--time", "0.8", "--no-probe"]


def run(network, netproof, link, *options):
    net = network(lab.pair(link), needs_cards=True)
    netproof.serve(net.server)
    return netproof.test(net.client, net.target, *BRIEF, *options)


def test_what_the_socket_drops_is_not_blamed_on_the_path(network, netproof):
    link = ethernet(100 * MBIT, rtt_ms=4).jitter(15).queue(1 << 20).buffer_limit(2048, "server")
    datagrams = run(network, netproof, link, "--udp", "--rate", "30M").summary["datagrams"]
    assert datagrams["lost"] > 20
    assert datagrams["lost_at_receiver"] >= 0.8 * datagrams["lost"]


def test_what_a_shaper_drops_is_the_senders(network, netproof):
    outcome = run(network, netproof, ethernet(20 * MBIT).shaper(2 * MBIT), "--udp", "--rate", "10M")
    datagrams = outcome.summary["datagrams"]
    assert outcome.verdict == "red-flag"
    assert datagrams["lost_at_sender"] >= 0.8 * datagrams["lost"] > 0


@pytest.mark.parametrize("end, link", [
    ("server", ethernet(20 * MBIT).disable_options("sack")),
    ("path", ethernet(20 * MBIT).strip_options("window_scaling")),
], ids=["switched off", "stripped"])
def test_a_missing_option_is_traced(network, netproof, end, link):
    findings = run(network, netproof, link).json["findings"]
    assert [found["end"] for found in findings if found["cause"] == "tcp-options"] == [end]
