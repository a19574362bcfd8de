"""Ends that die, stop or vanish during a test, and output that cannot be written."""

import json
import os
import signal
import subprocess

import pytest

import lab
from support.faces import await_traffic, eventually

LONG_S = 3600


def signal_all(host, number):
    for pid in host.processes():
        os.kill(pid, number)


def assert_gives_up(face, client, *parts):
    stdout, stderr = client.communicate(timeout=10)
    assert client.returncode == 1 and face.figure(stdout) is None
    assert stderr and (not face.native or all(part in stderr for part in parts))


@pytest.mark.parametrize("work", ["tcp", "tcp-back"])
def test_11_server_killed(face, serving, work):
    net = serving()
    client = face.start(net.client, net.target, work, LONG_S)
    await_traffic(net.client)
    signal_all(net.server, signal.SIGKILL)
    net.daemon.process.wait()
    assert_gives_up(face, client, "went away", "into the trial")


@pytest.mark.parametrize("work", ["tcp", "udp"])
def test_12_server_stopped(face, serving, work):
    net = serving()
    client = face.start(net.client, net.target, work, LONG_S if face.native else 2)
    await_traffic(net.client)
    signal_all(net.server, signal.SIGSTOP)
    try:
        stdout, stderr = client.communicate(timeout=12)
    finally:
        signal_all(net.server, signal.SIGCONT)
    assert client.returncode == 1 and face.figure(stdout) is None
    assert "fell silent" in stderr if face.native else stderr


@pytest.mark.parametrize("work", ["tcp", "tcp-back"])
def test_13_link_down(face, serving, work):
    net = serving()
    client = face.start(net.client, net.target, work, LONG_S)
    await_traffic(net.client)
    net.wire.cut()
    assert_gives_up(face, client, "link is down")


def test_13_a_slow_and_bloated_link_is_not_a_dead_one(serving, netproof):
    link = lab.ethernet(2 * lab.MBIT).queue(4_000_000).congestion("cubic")
    net = serving(lab.pair(link))
    result = netproof.test(net.client, net.target, "--streams", 100, "--trials", 1, "--time", 2,
                           "--no-probe")
    assert 0.1 < result.mbps < 2.5
    queued_bytes = result.json["trials"][0]["ends"]["client"]["tcp"]["in_flight_bytes"]
    assert queued_bytes * 8 / 2e6 > 4


@pytest.mark.parametrize("work", ["tcp", "udp-back"], ids=["14-tcp", "15-udp-from-the-server"])
def test_client_killed(face, serving, work):
    net = serving()
    client = face.start(net.client, net.target, work, LONG_S)
    await_traffic(net.client)
    client.kill()
    eventually(lambda: len(net.server.processes()) == 1)


@pytest.mark.parametrize("work", ["tcp", "udp-back"])
def test_16_client_vanishes(face, serving, work):
    net = serving()
    face.start(net.client, net.target, work, LONG_S)
    await_traffic(net.client)
    net.client.set_link(False)
    eventually(lambda: len(net.server.processes()) == 1)


def test_16_client_stopped(serving, netproof):
    net = serving()
    client = net.client.start(netproof, "test", net.target, "--time", LONG_S, "--reverse")
    await_traffic(net.client)
    client.send_signal(signal.SIGSTOP)
    eventually(lambda: "client fell silent" in net.daemon.log())


def test_17_ctrl_c(face, serving):
    net = serving()
    client = face.start(net.client, net.target, seconds=LONG_S)
    await_traffic(net.client, 2_000_000)
    client.send_signal(signal.SIGINT)
    stdout, stderr = client.communicate(timeout=10)
    assert face.figure(stdout) > 10
    assert client.returncode == (130 if face.native else 0)
    assert "partial" in stdout.lower() if face.native else "signal" in stderr


def test_17_ctrl_c_leaves_a_document_and_no_embedded_server(host, netproof):
    client = host.start(netproof, "test", "--json", "--rate", "10M", "--time", LONG_S,
                        stdout=subprocess.PIPE)
    eventually(lambda: host.counters("lo")["rx_bytes"] > 1_000_000)
    client.send_signal(signal.SIGINT)
    result = json.loads(client.communicate(timeout=10)[0])
    assert client.returncode == 130 and result["partial"] and host.processes() == []
    assert result["trials"][0]["status"] == "interrupted"


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"], ids=["18-full", "19-closed"])
def test_output_is_lost(face, serving, redirection):
    net = serving()
    done = net.client.run("sh", "-c", f'"$@" {redirection}', "sh", *face.argv(net.target))
    assert done.returncode == 1 and "output" in done.stderr


def test_19_output_has_no_reader(face, serving):
    net = serving()
    reader, writer = os.pipe()
    os.close(reader)
    done = face.run(net.client, net.target, stdout=writer)
    os.close(writer)
    assert done.returncode == 1 and "output" in done.stderr


def test_one_flow_of_several_is_reset(serving, netproof):
    net = serving()
    client = net.client.start(netproof, "test", net.target, "--streams", 8, "--time", LONG_S,
                              stderr=subprocess.PIPE)
    await_traffic(net.client)
    flows = net.client.configure("ss", "-tnH", "state", "established").splitlines()
    fullest = max(map(str.split, flows), key=lambda flow: int(flow[1]))
    net.server.nft("table inet cut { chain input { type filter hook input priority 0; "
                   f"tcp sport {fullest[2].rpartition(':')[2]} reject with tcp reset; }}; }}")
    assert "a data connection was closed" in client.communicate(timeout=20)[1]
    assert client.returncode == 1


def test_a_stopped_stock_server_dilutes_no_transaction_rate(network, netproof, stock):
    net = network(lab.pair(lab.ethernet(20 * lab.MBIT, rtt_ms=5)))
    stock.serve(net.server)
    client = net.client.start(netproof, "test", net.target, "--mode", "rr", "--time", LONG_S,
                              stderr=subprocess.PIPE)
    await_traffic(net.client, 20_000)
    signal_all(net.server, signal.SIGSTOP)
    assert "stalled" in client.communicate(timeout=15)[1] and client.returncode == 1


def test_saving_to_standard_output_keeps_the_log_behind_it(host, netproof, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        host.run(netproof, "test", "--trials", 1, "--time", 0.2, "--rate", "10M", "--no-probe",
                 "--save", "/dev/stdout", stdout=log)
    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier\n") and '"schema": 1' in text
