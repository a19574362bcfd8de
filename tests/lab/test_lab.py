"""The lab does what its descriptions say, as seen by plain sockets and stock netperf."""

import json
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lab
from lab import MBIT, paths

FAST = lab.ethernet(100 * MBIT)


def udp_ends(net, family=socket.AF_INET):
    sender = net.client.open_socket(family, socket.SOCK_DGRAM)
    receiver = net.server.open_socket(family, socket.SOCK_DGRAM)
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
    receiver.bind(("", 7000))
    sender.connect((net.target if family == socket.AF_INET else net.target6, 7000))
    return sender, receiver


def delivered(net, sizes):
    """Sends numbered datagrams of those sizes, and returns the numbers as they arrived."""
    sender, receiver = udp_ends(net)
    with sender, receiver:
        for number, size in enumerate(sizes):
            sender.send(number.to_bytes(2, "big").ljust(size))
        numbers = []
        while select.select([receiver], [], [], 0.2)[0]:
            numbers.append(int.from_bytes(receiver.recv(2), "big"))
    return numbers


@pytest.mark.alone
def test_stock_netperf_gets_ethernets_goodput(network, stock):
    net = network(lab.switched(FAST.congestion("cubic")))
    stock.serve(net.server)
    done = stock.run(net.client, "-H", net.target, "-l", 2, "-P", 0, "--", "-o",
                     "THROUGHPUT,LOCAL_CONG_CONTROL")
    mbps, congestion = done.stdout.strip().split(",")
    assert 85 < float(mbps) < 94.3
    assert congestion == "cubic"


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_INET6])
def test_split_bundles_carry_tcp_intact_through_a_forwarded_port(network, family):
    net = network(lab.routed(FAST.loss(0.02).reordering(0.02), nat=True, forwarded_port=7000))
    payload = bytes(range(251)) * 1000
    with net.server.open_socket(family) as listener, net.client.open_socket(family) as sender:
        listener.bind(("", 7000))
        listener.listen()
        sender.settimeout(20)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, len(payload))
        sender.connect((net.target if family == socket.AF_INET else net.target6, 7000))
        receiver, (source, *_) = listener.accept()
        with receiver, receiver.makefile("rb") as stream:
            receiver.settimeout(20)
            sender.sendall(payload)
            assert stream.read(len(payload)) == payload
    assert source not in (net.client.address, net.client.address6)
    assert net.wire.frames()[0].lost > 0


def test_delay_is_never_shorter_than_asked(network):
    sender, receiver = udp_ends(network(lab.pair(lab.ethernet(100 * MBIT, rtt_ms=80))))
    with sender, receiver:
        receiver.settimeout(5)
        start = time.monotonic()
        sender.send(b"x")
        receiver.recv(1)
    assert time.monotonic() - start >= 0.04


def test_lane_faults_can_change_while_the_link_is_up(network):
    net = network(lab.pair(FAST))
    net.wire.reshape(FAST.black_hole(1400))
    assert delivered(net, [1372, 1373, 100]) == [0, 2]
    net.wire.reshape(FAST.loss(0.5))
    assert 60 < len(delivered(net, [10] * 200)) < 140
    net.wire.reshape(FAST.policer(1000, burst_bytes=5 * 1538 + 1000))
    assert delivered(net, [1472] * 20) == list(range(5))
    net.wire.reshape(FAST.reordering(0.3, late_ms=50))
    numbers = delivered(net, [10] * 50)
    assert numbers != sorted(numbers) == list(range(50))
    net.wire.cut()
    assert delivered(net, [10]) == []


def test_cards_show_their_speed_duplex_and_modes(network):
    link = lab.ethernet(lab.GBIT).negotiated(100 * MBIT).duplex_mismatch("server")
    net = network(lab.pair(link), needs_cards=True)
    shown = net.server.run("ethtool", "eth0").stdout
    assert all(text in shown for text in ("Speed: 100Mb/s", "Duplex: Half", "1000baseT/Full"))
    assert net.client.run("cat", "/sys/class/net/eth0/duplex").stdout == "full\n"


def test_fleet_hosts_reach_each_other_by_name(network):
    first, _, last = network(lab.fleet([FAST] * 3)).hosts
    with last.open_socket() as listener:
        listener.bind(("", 7000))
        listener.listen()
        assert first.run("bash", "-c", ": </dev/tcp/h3/7000").returncode == 0
        assert listener.accept()[1][0] == first.address


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


OWNER = """
import lab, time
with lab.pair(lab.Link()) as net:
    net.server.run("setsid", "--fork", "sleep", 60, stdout=-3, stderr=-3)
    print([net.server.pid, net.wire.process.pid, *net.server.processes()], flush=True)
    time.sleep(60)
"""


@pytest.mark.usefixtures("host")
def test_nothing_outlives_a_killed_owner():
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=paths.LAB.parent,
                          stdout=subprocess.PIPE) as owner:
        pids = json.loads(owner.stdout.readline())
        assert len(pids) == 3 and all(map(is_running, pids))
        owner.kill()
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
