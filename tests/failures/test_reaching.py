"""Servers that are absent, wrong, or behind firewalls and NAT."""

import re

import pytest

import lab
from support import wire
from support.rates import assert_rate

LINK = lab.ethernet(20 * lab.MBIT)


def assert_failed(face, done, part, *parts):
    """netperf's scripts look for some of its errors on standard output."""
    message = done.stderr if face.native else done.stdout + done.stderr
    assert done.returncode == 1 if face.native else done.returncode > 0
    assert not face.native or (done.stderr.count("\n") == 1 and face.figure(done.stdout) is None)
    assert all(text in message for text in (part, *parts)), message


def assert_measured(face, done, above, wire):
    assert done.returncode == 0, done.stderr
    assert_rate(face.figure(done.stdout), above=above, wire=wire)


def test_an_absent_server_is_named_with_its_port(face, veth):
    assert_failed(face, face.run(veth.client, veth.target), veth.target, "12865")


@pytest.mark.parametrize("banner", [b"SSH-2.0-mock\r\n", b"HTTP/1.1 400 No\r\n\r\n" + b"x" * 900])
def test_another_service_that_talks_is_told_apart(face, veth, banner):
    with wire.listen(veth.server) as listener:
        client = face.start(veth.client, veth.target)
        with listener.accept()[0] as connection:
            connection.sendall(banner)
            stdout, stderr = client.communicate(timeout=11)
    assert client.returncode > 0 and face.figure(stdout) is None
    assert ("another protocol" if face.native else "as a netserver") in stderr


def test_another_service_that_stays_silent_is_given_up(face, veth):
    with wire.listen(veth.server):
        assert_failed(face, face.run(veth.client, veth.target),
                      "said nothing" if face.native else "does not answer")


def test_a_name_that_does_not_resolve_is_quoted(face, host):
    assert_failed(face, face.run(host, "no-such-host.invalid"), "no-such-host.invalid")


def test_a_dropped_control_port_is_named(face, serving):
    net = serving(lab.pair(LINK.block("tcp dport 12865")))
    assert_failed(face, face.run(net.client, net.target), "12865")


def test_one_open_port_is_enough_for_the_native_protocol_alone(face, serving):
    net = serving(lab.pair(LINK.block("tcp dport != 12865")))
    done = face.run(net.client, net.target)
    if face.native:
        assert_measured(face, done, above=10, wire=20)
    else:
        assert_failed(face, done, "second port")


def test_connection_tests_name_the_port_that_they_need(netproof, serving):
    link = LINK.block("tcp dport != { 12865, 20001 }")
    flags = ["--mode", "connect", "--trials", 1, "--time", 0.2]
    net = serving(lab.pair(link), "--data-ports", "20000-20000")
    error = netproof.test(net.client, net.target, *flags, status=1).json["error"]
    assert "port 20000" in error and "--data-ports" in error
    net = serving(lab.pair(link), "--data-ports", "20001-20001")
    assert netproof.test(net.client, net.target, *flags).summary["latency"]["p50_ns"] > 0


def test_dropped_udp_is_named(face, serving):
    net = serving(lab.pair(LINK.block_udp()))
    assert_failed(face, face.run(net.client, net.target, "udp"), "UDP")


@pytest.mark.parametrize("work", ["tcp", "tcp-back"])
def test_tcp_works_from_behind_nat(face, serving, work):
    net = serving(lab.routed(LINK, nat=True))
    assert_measured(face, face.run(net.client, net.target, work), above=10, wire=20)


def test_udp_reaches_a_client_behind_nat(face, serving):
    net = serving(lab.routed(LINK, nat=True))
    assert_measured(face, face.run(net.client, net.target, "udp-back"), above=3, wire=20)


def test_udp_from_a_server_behind_one_forwarded_port_is_timed_from_its_start(face, serving):
    """Under netperf's name the server first waits a second for a datagram that cannot reach it."""
    net = serving(lab.routed(LINK, forwarded_port=12865))
    assert_measured(face, face.run(net.client, net.target, "udp-back"), above=3, wire=20)


@pytest.mark.parametrize("work", ["tcp", "udp"])
def test_one_forwarded_port_is_enough_for_the_native_protocol_alone(face, serving, work):
    net = serving(lab.routed(LINK, forwarded_port=12865))
    done = face.run(net.client, net.target, work)
    if face.native:
        assert_measured(face, done, above=3, wire=20)
    else:
        assert_failed(face, done, "second port" if work == "tcp" else "UDP port")


def test_an_mtu_black_hole_is_named(face, serving, netproof):
    net = serving(lab.pair(LINK.black_hole(1400)))
    if face.native:
        result = netproof.test(net.client, net.target, status=1)
        assert "nothing was delivered" in result.json["error"]
        assert result.limit["cause"] == "mtu-black-hole"
    else:
        assert_failed(face, face.run(net.client, net.target), "MTU")


def test_lost_udp_requests_time_out_and_are_reported(face, serving):
    net = serving(lab.pair(LINK.loss(0.01)))
    seconds = 2
    done = face.run(net.client, net.target, "udp-rr", seconds=seconds)
    if face.native:
        assert_measured(face, done, above=100, wire=1000 / LINK.rtt_ms)
        assert "Timeouts" in done.stdout
        return
    # netperf waits half a second for a response, so the fourth loss uses up the test, and chance
    # decides how many requests come before it. What holds is that the time which the waits leave
    # goes to round trips. The last wait may be cut short, and is then not counted.
    timeout_s, slowest_round_trip_s = 0.5, 0.005
    reported = re.search(r"(\d+) requests were lost", done.stderr)
    assert reported, done.stderr
    lost = int(reported[1])
    assert 1 <= lost <= seconds / timeout_s
    working_share = max(1 - (lost + 1) * timeout_s / seconds, 0)
    assert_measured(face, done, above=working_share / slowest_round_trip_s, wire=1000 / LINK.rtt_ms)
    # A loss costs one request. At 1%, fewer than 3 answers for each has odds of 1 in 50,000.
    assert face.figure(done.stdout) * seconds >= 3 * lost


def test_udp_overload_shows_what_was_delivered(face, serving):
    net = serving(lab.pair(lab.ethernet(100 * lab.MBIT).narrow(5 * lab.MBIT)))
    # netperf's figure is all that arrived over the sender's time, so it includes the last queueful.
    # Over 3 s that is less than the headers take.
    done = face.run(net.client, net.target, "udp-flood", seconds=1 if face.native else 3)
    assert_measured(face, done, above=2, wire=5)
    if not face.native:
        done = net.client.run(face.compat.netperf, "-v", 0, *face.argv(net.target, "udp-flood")[1:])
    assert "lost" in (done.stdout if face.native else done.stderr)
