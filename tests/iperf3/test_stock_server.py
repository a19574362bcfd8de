"""netproof's own commands against a stock iperf3 server."""

import signal
import subprocess

import pytest

import lab
from support.processes import signal_all
from support.rates import assert_rate
from support.waiting import await_traffic, wait_until

BRIEF = ["--trials", 2, "--time", 0.4, "--no-probe"]


def assert_content(server):
    """The server has finished each test that it began, and complained of none."""
    wait_until(lambda: server.log().count("Server listening") > server.log().count("Accepted"))
    assert "iperf3:" not in server.log() and "warning" not in server.log()


@pytest.mark.parametrize(("flags", "ways", "least_mbps"), [
    ([], 1, 10), (["--reverse"], 1, 10), (["--bidir", "--streams", 3], 2, 8),
    (["--streams", 20], 1, 10),
    (["--udp", "--rate", "8M", "--streams", 2], 1, 6),
    (["--udp", "--rate", "8M", "--reverse"], 1, 6),
    (["--udp", "--rate", "8M", "--bidir"], 2, 6),
])
def test_each_workload_is_measured(net, netproof, stock_iperf3, flags, ways, least_mbps):
    server = stock_iperf3.serve(net.server)
    result = netproof.test(net.client, f"{net.target}:5201", *flags, *BRIEF)
    assert (result.json["protocol"], result.json["stock_server"]) == ("iperf3", True)
    assert_rate(result.mbps / ways, above=least_mbps, wire=20)
    assert result.summary["bits_per_second"]["low"] is not None
    assert result.stderr == ""
    assert_content(server)
    assert server.log().count("Accepted") == 2


def test_the_usual_port_is_tried_and_named(net, netproof, stock_iperf3):
    stock_iperf3.serve(net.server)
    result = netproof.test(net.client, net.target6, *BRIEF)
    assert "no connection on port 12865, so port 5201 is used" in result.stderr
    assert result.json["protocol"] == "iperf3"
    named = netproof.test(net.client, net.target, "--port", 12865, status=1)
    assert "refused" in named.json["error"] and "5201" not in named.json["error"]


def test_finding_out_the_protocol_costs_the_server_no_test(net, netproof, stock_iperf3):
    server = stock_iperf3.serve(net.server, "-1", port=7000)
    assert netproof.test(net.client, f"{net.target}:7000", "--trials", 1, "--time", 0.3,
                         "--no-probe").mbps > 0
    assert server.process.wait(10) == 0 and "iperf3:" not in server.log()


def test_the_server_tells_its_loss_cpu_and_retransmissions(network, netproof, stock_iperf3):
    net = network(lab.pair(lab.ethernet(20 * lab.MBIT).loss(0.05, "both").congestion("cubic")))
    stock_iperf3.serve(net.server)
    once = ["--trials", 1, "--time", 1, "--no-probe"]
    ends = netproof.test(net.client, net.target, "--udp", "--rate", "10M",
                         *once).json["trials"][0]["ends"]
    arrived = ends["server"]["totals"]["received_datagrams"]
    assert 0.8 < arrived / ends["client"]["totals"]["sent_datagrams"] < 0.985
    assert ends["server"]["datagrams"]["jitter_ns"] > 0
    server = netproof.test(net.client, net.target, "--reverse",
                           *once).json["trials"][0]["ends"]["server"]
    assert server["tcp"]["retransmitted_segments"] > 0 and server["cpu"]["process_ns"] > 0


def test_a_server_that_jams_a_half_duplex_link_is_still_stopped(network, netproof, stock_iperf3):
    """BBR keeps the wire so busy that the request to stop collides each time that it is sent."""
    link = lab.ethernet(100 * lab.MBIT, rtt_ms=0.5).duplex_mismatch(None).congestion("bbr")
    net = network(lab.pair(link))
    stock_iperf3.serve(net.server)
    result = netproof.test(net.client, net.target, "--reverse", *BRIEF)
    assert_rate(result.mbps, above=0, wire=100)
    assert [trial["status"] for trial in result.json["trials"]] == ["complete"] * 2


def test_udp_that_jams_a_half_duplex_link_is_given_up_on(network, netproof, stock_iperf3):
    """Nothing can stop it, and the server would only give up by itself after 40 s."""
    net = network(lab.pair(lab.ethernet(10 * lab.MBIT, rtt_ms=1).duplex_mismatch(None)))
    stock_iperf3.serve(net.server)
    result = netproof.test(net.client, net.target, "--udp", "--rate", "20M", "--reverse", *BRIEF,
                           status=1)
    assert "the request to stop did not reach it" in result.json["error"]


def test_a_small_window_at_the_server_is_diagnosed(network, netproof, stock_iperf3):
    link = lab.ethernet(50 * lab.MBIT, rtt_ms=40).receive_buffer(48 * lab.KIB).congestion("cubic")
    net = network(lab.pair(link), needs_cards=True)
    server = stock_iperf3.serve(net.server)
    result = netproof.test(net.client, net.target, "--trials", 2, "--time", 0.5)
    assert result.summary["ceiling"]["link_bits_per_second"] == 50e6
    assert (result.limit["cause"], result.limit["end"]) == ("receive-window", "server")
    assert result.limit["confidence"] == "confirmed"
    assert_content(server)


def test_a_busy_server_is_waited_for(net, netproof, stock_iperf3):
    stock_iperf3.serve(net.server)
    other = stock_iperf3.start(net.client, "-c", net.target, "-t", 60, "-b", "8M")
    await_traffic(net.client)
    client = net.client.start(netproof, "test", f"{net.target}:5201", *BRIEF,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert "busy with another test; waiting" in client.stderr.readline()
    other.terminate()
    assert client.wait(30) == 0 and "Mbit/s" in client.stdout.read()


def test_an_interrupt_ends_the_wait_of_a_udp_trial(net, netproof, stock_iperf3):
    stock_iperf3.serve(net.server)
    stock_iperf3.start(net.client, "-c", net.target, "-t", 60, "-b", "8M")
    await_traffic(net.client)
    client = net.client.start(netproof, "test", f"{net.target}:5201", "--udp", "--rate", "1M",
                              *BRIEF, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert "busy with another test; waiting" in client.stderr.readline()
    client.send_signal(signal.SIGINT)
    assert client.wait(15) == 130


def test_compare_and_sweep_take_turns_at_one_server(net, netproof, stock_iperf3):
    server = stock_iperf3.serve(net.server)
    brief = ["--trials", 2, "--time", 0.2, "--no-probe"]
    compared = netproof.json(net.client, "compare", net.target, net.target6, *brief)
    assert compared.json["ratio"]["mean"] > 0 and "busy" not in compared.stderr
    swept = netproof.json(net.client, "sweep", net.target, "--vary", "streams=1,2", *brief)
    assert swept.json["error"] is None
    assert_content(server)


def test_what_iperf3_cannot_do_is_named(net, netproof, stock_iperf3):
    server = stock_iperf3.serve(net.server)
    refused = netproof.test(net.client, net.target, "--mode", "rr", status=1)
    assert "an iperf3 server cannot answer requests" in refused.json["error"]
    assert_content(server)


def test_a_firewall_against_udp_is_named(net, netproof, stock_iperf3):
    stock_iperf3.serve(net.server)
    net.server.drop_incoming("udp dport 5201")
    blocked = netproof.test(net.client, net.target, "--udp", "--rate", "1M", status=1)
    assert "UDP does not get through" in blocked.json["error"]
    assert netproof.test(net.client, net.target, *BRIEF).mbps > 0


@pytest.mark.parametrize(("number", "flags", "message"), [
    (signal.SIGKILL, [], "went away"), (signal.SIGTERM, ["--udp", "--rate", "8M"], "was stopped"),
    (signal.SIGSTOP, ["--reverse"], "stalled"),
])
def test_a_server_that_ends_or_stalls_is_reported(net, netproof, stock_iperf3, number, flags,
                                                  message):
    stock_iperf3.serve(net.server)
    client = net.client.start(netproof, "test", net.target, "--time", 3600, *flags,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    await_traffic(net.client)
    signal_all(net.server, number)
    _, stderr = client.communicate(timeout=15)
    assert client.returncode == 1 and message in stderr
