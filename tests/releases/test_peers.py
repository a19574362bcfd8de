"""A release and today's program measure together, whichever of them is the client."""

import json
from pathlib import Path

import pytest

import lab
from interop.pairings import keys
from support.fleet import Ssh, launcher
from support.rates import assert_rate

BRIEF = ["--trials", 1, "--time", 0.3, "--no-probe"]
LINK = lab.ethernet(20 * lab.MBIT, rtt_ms=4).congestion("cubic")


@pytest.fixture
def net(network):
    return network(lab.pair(LINK))


@pytest.mark.parametrize("flags, receivers", [
    ("", {"server"}), ("--reverse", {"client"}), ("--bidir", {"client", "server"}),
    ("--streams 70", {"server"}), ("--udp --rate 15M", {"server"}),
    ("--udp --rate 15M --reverse", {"client"})],
    ids=["forward", "reverse", "both ways", "many flows", "udp", "udp in reverse"])
def test_a_stream_is_measured(versions, net, flags, receivers):
    client, server = versions
    server.netproof.serve(net.server)
    outcome = client.netproof.test(net.client, net.target, *BRIEF, "--time", 1, *flags.split())
    assert_rate(outcome.mbps / len(receivers), above=3, wire=20)
    ends = outcome.json["trials"][0]["ends"]
    assert {name for name, end in ends.items() if end["totals"]["received_bytes"]} == receivers
    assert not outcome.json["stock_server"] and outcome.json["hosts"]["server"]["system"]


@pytest.mark.parametrize("flags, round_trips", [("rr", 1), ("rr --udp", 1), ("connect", 2)])
def test_transactions_are_measured(versions, network, flags, round_trips):
    client, server = versions
    net = network(lab.pair(lab.ethernet(20 * lab.MBIT, rtt_ms=20)))
    server.netproof.serve(net.server)
    summary = client.netproof.test(net.client, net.target, *BRIEF, "--time", 1, "--mode",
                                   *flags.split()).summary
    assert 20e6 * round_trips <= summary["latency"]["min_ns"] < 20e6 * (round_trips + 0.9)
    assert_rate(summary["transactions_per_second"]["mean"] * round_trips, above=10, wire=50)


def test_the_server_sends_as_it_was_asked_to(versions, net):
    client, server = versions
    server.netproof.serve(net.server)
    outcome = client.netproof.test(net.client, net.target, *BRIEF, "--time", 1, "--reverse",
                                   "--rate", "5M", "--congestion", "reno", "--message-size", 1000)
    assert outcome.mbps == pytest.approx(5, rel=0.3)
    totals = outcome.json["trials"][0]["ends"]["server"]["totals"]
    assert 1000 * (totals["send_calls"] - 1) < totals["sent_bytes"] <= 1000 * totals["send_calls"]


def test_a_key_admits_its_holder_and_no_one_else(versions, net, tmp_path):
    client, server = versions
    for name in ("right", "wrong"):
        (tmp_path / name).write_text(name * 8)
    server.netproof.serve(net.server, "--key-file", tmp_path / "right")
    arguments = net.client, net.target, *BRIEF, "--key-file"
    assert_rate(client.netproof.test(*arguments, tmp_path / "right").mbps, above=5, wire=20)
    assert "key" in client.netproof.test(*arguments, tmp_path / "wrong", status=1).json["error"]


def test_a_refusal_keeps_its_reason(versions, net):
    client, server = versions
    server.netproof.serve(net.server, "--max-flows", 1)
    outcome = client.netproof.test(net.client, net.target, *BRIEF, "--streams", 2, status=1)
    assert "--max-flows" in outcome.json["error"]


def test_experiments_confirm_a_diagnosis(versions, network):
    client, server = versions
    link = lab.ethernet(30 * lab.MBIT, rtt_ms=40).receive_buffer(32 * lab.KIB)
    net = network(lab.pair(link))
    server.netproof.serve(net.server)
    outcome = client.netproof.test(net.client, net.target, "--link", "30M", "--trials", 2,
                                   "--time", 0.6)
    assert outcome.json["experiments"]
    assert [outcome.limit[key] for key in ("cause", "end", "confidence")] == [
        "receive-window", "server", "confirmed"]


def test_they_work_together_under_netperfs_names(versions, net):
    client, server = versions
    server.compat.serve(net.server)
    for test, length, received in [("TCP_STREAM", 20000, "REMOTE"), ("TCP_MAERTS", 20000, "LOCAL"),
                                   ("UDP_STREAM", 20000, "REMOTE"), ("TCP_RR", 20, "LOCAL"),
                                   ("UDP_RR", 20, "LOCAL"), ("TCP_CRR", 20, "LOCAL")]:
        sizes = ["-m", "1000,1000"] if length > 20 else []
        done = client.compat.run(net.client, "-H", net.target, "-t", test, "-l", -length, "--",
                                 *sizes, "-k", f"{received}_BYTES_RECVD")
        assert done.returncode == 0, done.stderr
        assert keys(done.stdout) == {f"{received}_BYTES_RECVD": str(length)}, test


def test_a_mesh_of_both_versions_is_run_through_the_pipes(versions, network, tmp_path):
    """Hosts h1 and h2 have the version that the coordinator has not, and h3 has the same."""
    near, far = versions
    hosts = {host.name: host for host in network(lab.fleet([LINK] * 3)).hosts}
    choose = f'[ "$name" = h3 ] && shift && set -- "{near.netproof}" "$@"'
    mesh = near.netproof.json(hosts["h1"], "mesh", *hosts, *BRIEF, "--remote-path", far.netproof,
                              "--launcher", launcher(tmp_path, hosts, choose)).json
    assert [pair["error"] for pair in mesh["pairs"]] == [None] * 6
    for pair in mesh["pairs"]:
        assert_rate(pair["summary"]["bits_per_second"]["mean"], above=5e6, wire=20e6)


def test_ssh_starts_a_server_of_the_other_version(versions, net, tmp_path):
    client, server = versions
    ssh = Ssh(tmp_path, server.netproof.path)
    ssh.serve([net.server])
    done = net.client.run("env", ssh.path_setting, client.netproof, "test", "--ssh", "server",
                          "--json", *BRIEF)
    assert done.returncode == 0, done.stderr
    assert_rate(json.loads(done.stdout)["summary"]["bits_per_second"]["mean"], above=5e6, wire=20e6)


@pytest.mark.skipif(not Path("/proc/sys/net/mptcp").exists(), reason="this kernel has no MPTCP")
def test_mptcp_falls_back_and_says_so_if_the_server_predates_it(old, new, net):
    old.netproof.serve(net.server)
    outcome = new.netproof.test(net.client, net.target, *BRIEF, "--time", 1, "--mptcp")
    assert_rate(outcome.mbps, above=3, wire=20)
    warned = "mptcp-fallback" in [finding["cause"] for finding in outcome.json["findings"]]
    assert warned == (outcome.json["hosts"]["server"]["mptcp"] != "enabled")
