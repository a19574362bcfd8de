"""The relay's untidy links, as plain sockets and ping see them. The links are slow and the bounds
wide, and a time is bounded only on the side that a busy machine cannot reach."""

import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import pairwise

import pytest

import lab
from lab import KIB, MBIT, MIB, catalogue, paths

FAST = lab.ethernet(100 * MBIT)
SLOW = lab.ethernet(1_230_400).queue(MIB)  # a full frame takes 10 ms
FULL = 1472
SO_TIMESTAMP = 29
PORT = 7000


def send(net, count, size=FULL, flows=1, gap_s=0, quiet_s=0.3):
    """Sends numbered datagrams over the flows in turn. Returns {number: seconds since the start}
    in order of arrival, by the kernel's clock."""
    with ExitStack() as stack:
        receiver, *senders = map(stack.enter_context, [
            net.server.open_socket(kind=socket.SOCK_DGRAM),
            *net.client.open_sockets(flows, kind=socket.SOCK_DGRAM)])
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, MIB)
        receiver.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        receiver.bind(("", PORT))
        for index, sender in enumerate(senders):
            sender.bind(("", 20000 + index))
        arrived, start_s = {}, time.time()

        def collect(wait_s):
            while select.select([receiver], [], [], wait_s)[0]:
                data, [(_, _, stamp)], *_ = receiver.recvmsg(2, 64)
                seconds, microseconds = struct.unpack("ll", stamp)
                arrived[int.from_bytes(data, "big")] = seconds + microseconds / 1e6 - start_s

        for number in range(count):
            senders[number % flows].sendto(number.to_bytes(2, "big").ljust(size),
                                           (net.target, PORT))
            collect(0)
            if gap_s:
                time.sleep(gap_s)
        collect(quiet_s)
    return arrived


def runs_of_losses(arrived):
    return [after - before - 1 for before, after in pairwise(arrived) if after > before + 1]


@pytest.mark.parametrize("period_ms", [0, 50])
def test_jitter_varies_the_delay_and_keeps_the_order(network, period_ms):
    net = network(lab.pair(FAST.jitter(20, "forward", period_ms)))
    pinged = net.client.run("ping", "-c", 20, "-i", 0.03, net.target).stdout
    times_ms = sorted(map(float, re.findall(r"time=([\d.]+)", pinged)))
    assert times_ms[-3] - times_ms[2] > 4 and times_ms[10] < 21
    assert list(send(net, 50, 10, gap_s=0.001)) == list(range(50))


def test_a_long_path_with_unequal_rates(network):
    net = network(lab.pair(lab.ethernet(100 * MBIT, 600).narrow(123_040, "reverse")))
    pinged = net.client.run("ping", "-c", 1, "-s", FULL, net.target).stdout
    assert 700 <= float(re.search(r"time=([\d.]+)", pinged)[1]) < 790


def test_a_wandering_rate_stays_in_its_range(network):
    link = lab.ethernet(12_304_000).queue(MIB).wandering(1_230_400, period_ms=50)
    times_s = list(send(network(lab.pair(link)), 400).values())
    rates = sorted(20 / (after - before) for before, after in pairwise(times_s[::20]))
    assert len(times_s) == 400 and 0.4 < times_s[-1] < 4
    assert rates[-3] > 1.4 * rates[2]


def test_bursty_loss_comes_in_runs_and_keeps_its_share(network):
    arrived = send(network(lab.pair(FAST.loss(0.2, burst_frames=8))), 4000, 10)
    runs = runs_of_losses(arrived)
    assert 500 < sum(runs) < 1100 and 5 < sum(runs) / len(runs) < 12


def test_outages_recur_and_last_as_long_as_asked(network):
    arrived = send(network(lab.pair(SLOW.outages(100, 400))), 130)
    assert 2 <= sum(run in (10, 11) for run in runs_of_losses(arrived)) <= 4
    assert len(arrived) >= 130 - 44


def test_codel_drops_only_from_a_queue_that_stands(network):
    net = network(lab.pair(SLOW.aqm()))
    assert len(send(net, 8)) == 8
    arrived = send(net, 60)
    assert list(arrived)[:10] == list(range(10)) and 45 < len(arrived) < 57


def test_a_shallow_queue_passes_smooth_traffic_and_no_burst(network):
    link = lab.ethernet(123_040).queue(4 * KIB)
    net = network(lab.pair(link))
    assert list(send(net, 8))[:4] == [0, 1, 2]
    net.wire.reshape(link.access(123_040))
    assert len(send(net, 8)) == 8


def test_a_packet_rate_holds_small_packets_back_or_drops_them(network):
    net = network(lab.pair(FAST.packet_rate(100)))
    assert 0.3 <= send(net, 30, 10)[29] < 1
    net.wire.reshape(FAST.packet_rate(2, queued=False))
    # The hosts' own frames, such as neighbour discovery, draw on the bucket of 64 too.
    assert 56 <= len(send(net, 100, 10)) < 70


def test_burst_credit_runs_out_for_every_flow(network):
    net = network(lab.pair(FAST.burst_credit(40 * 1538, 123_040)))
    arrived = send(net, 46, flows=46)
    assert arrived[39] < 0.45 < arrived[45]


def test_each_flow_has_its_own_policer(network):
    net = network(lab.pair(FAST.flow_policer(1000, 5 * 1538 + 1000)))
    assert list(send(net, 30, flows=3)) == list(range(15))


def test_a_bad_path_follows_the_port(network):
    net = network(lab.pair(FAST.bad_path(0.5, loss=1)))
    good = set(send(net, 40, 10, flows=40))
    assert 10 < len(good) < 30 and 0 < len(good & {*range(6)}) < 6
    for link in (FAST.bad_path(0.5, delay_ms=500), FAST.bad_path(0.5, rate_bps=24_608)):
        net.wire.reshape(link)
        arrived = send(net, 6, flows=6, quiet_s=0.7)
        assert len(arrived) == 6
        assert {number for number, time_s in arrived.items() if time_s < 0.5} == good & {*range(6)}


def test_other_peoples_traffic_queues_where_no_host_counts_it(network):
    net = network(lab.pair(SLOW.queue(30 * 1538).others(4 * 1_230_400)))
    arrived = send(net, 40, 10, gap_s=0.005, quiet_s=0.5)
    assert 0 < len(arrived) < 40 and min(arrived.values()) > 0.25
    assert net.server.counters()["rx_bytes"] < 10 * KIB


def test_udp_is_limited_or_filtered_and_ping_is_not(network):
    net = network(lab.pair(FAST.udp_limit(1000)))
    assert len(send(net, 60)) == 64 * KIB // 1538
    net.wire.reshape(FAST.udp_limit(0))
    assert send(net, 3) == {}
    assert net.client.run("ping", "-c", 1, net.target).returncode == 0


def connect_many(net, stack, count):
    """Returns the sockets that connect before a lost SYN would be sent again."""
    listener = stack.enter_context(net.server.open_socket())
    listener.bind(("", PORT))
    listener.listen(100)
    clients = list(map(stack.enter_context, net.client.open_sockets(count)))
    for client in clients:
        client.setblocking(False)
        client.connect_ex((net.target, PORT))
        select.select([], [client], [], 0.02)
    time.sleep(0.1)
    return select.select([], clients, [], 0)[1]


@pytest.mark.parametrize("link, least, most", [
    (FAST, 20, 20), (FAST.syn_limit(1), 10, 12), (FAST.accept_queue(2), 3, 10)])
def test_connections_are_refused_in_silence(network, link, least, most):
    with ExitStack() as stack:
        assert least <= len(connect_many(network(lab.pair(link)), stack, 20)) <= most


@pytest.mark.parametrize("link, agreed", [
    (FAST, 0b111),
    (FAST.strip_options("window_scaling"), 0b011),
    (FAST.strip_options("sack", "timestamps"), 0b100),
    (FAST.disable_options("sack"), 0b101),
])
def test_tcp_options_go_missing(network, link, agreed):
    with ExitStack() as stack:
        [client] = connect_many(network(lab.pair(link)), stack, 1)
        assert client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 8)[5] & 0b111 == agreed


BUFFERS = """
import socket
s = socket.socket(type=socket.SOCK_DGRAM)
print(open("/proc/sys/net/core/rmem_max").read(), s.getsockopt(1, socket.SO_RCVBUF))
for option in socket.SO_RCVBUF, socket.SO_SNDBUF:
    s.setsockopt(1, option, 1 << 22)
    print(s.getsockopt(1, option))
"""


def test_buffer_limits_bind_one_host_and_not_the_machine(network):
    def sizes(run):
        return list(map(int, run(sys.executable, "-c", BUFFERS).stdout.split()))

    def on_machine(*argv):
        return subprocess.run(argv, capture_output=True)

    before = sizes(on_machine)
    net = network(lab.pair(FAST.buffer_limit(side="client").buffer_limit(16384, "server")))
    assert sizes(net.client.run) == [212992, before[1], 425984, 425984]
    assert sizes(net.server.run) == [16384, 16384, 32768, 32768]
    assert sizes(on_machine) == before


def test_a_paused_program_stops_and_goes_on(network):
    program = network(lab.pair(FAST.pause(0.1, 1))).client.start("sleep", 30)
    assert os.waitid(os.P_PID, program.pid, os.WSTOPPED | os.WEXITED).si_code == os.CLD_STOPPED
    assert os.waitid(os.P_PID, program.pid, os.WCONTINUED | os.WEXITED).si_code == os.CLD_CONTINUED


def test_a_relay_that_is_held_up_says_so(network):
    net = network(lab.pair(lab.ethernet(100 * MBIT, rtt_ms=1000)))
    with net.client.open_socket(kind=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"x", (net.target, PORT))
    assert net.wire.frames()[0].passed
    net.wire.process.send_signal(signal.SIGSTOP)
    time.sleep(0.8)
    net.wire.process.send_signal(signal.SIGCONT)
    late = net.wire.lateness()
    assert late.worst_s > 0.25 and late.spoils(elapsed_s=60)


@pytest.mark.parametrize("name", catalogue.FAULTS)
def test_every_named_fault_changes_the_link(name):
    assert catalogue.apply(name, FAST, 100 * MBIT) != FAST


@pytest.mark.parametrize("rate", ["30", "30M", "30%", "0.03g", "30000 k"])
def test_a_rate_may_be_written_in_several_ways(rate):
    link = catalogue.apply(f"policer:rate={rate},size=8K,way=both", FAST, 100 * MBIT)
    assert link == FAST.policer(30 * MBIT, 8 * KIB, "both")


@pytest.mark.parametrize("fault, complaint", [
    ("jiter", "no fault 'jiter'"), ("jitter:s=1", "takes ms, period_ms, way"),
    ("loss:chance=2", "such as 0.01 or 1%"), ("loss:way=up", "one of forward"),
    ("policer:rate=-1", "needs a number")])
def test_a_mistyped_fault_is_explained(fault, complaint):
    with pytest.raises(lab.LabError, match=complaint):
        catalogue.apply(fault, FAST, 100 * MBIT)


@pytest.mark.usefixtures("host")
def test_the_command_line_brings_the_faults_up():
    shown = subprocess.check_output(
        [sys.executable, "-m", "lab", "--rtt", "40", "--fault", "silent-cards", "--fault",
         "narrow-link:rate=12304k,way=forward", "--serve", "", "--",
         "sh", "-c", "ping -c 1 -s 1400 server; ethtool eth0"], cwd=paths.LAB.parent, text=True)
    assert float(re.search(r"time=([\d.]+)", shown)[1]) >= 41 and "100Mb/s" not in shown
