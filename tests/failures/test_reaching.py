"""Servers that are absent, wrong, or behind firewalls and NAT."""

import pytest

import lab
from support import wire

LINK = lab.ethernet(20 * lab.MBIT)


def assert_failed(face, done, *parts):
    """netperf's scripts look for some of its errors on standard output."""
    message = done.stderr if face.native else done.stdout + done.stderr
    assert done.returncode == 1 if face.native else done.returncode > 0
    assert not face.native or (done.stderr.count("\n") == 1 and face.figure(done.stdout) is None)
    assert message and all(part in message for part in parts)


def test_01_no_server(face, veth):
    assert_failed(face, face.run(veth.client, veth.target), veth.target, "12865")


@pytest.mark.parametrize("banner", [b"SSH-2.0-mock\r\n", b"HTTP/1.1 400 No\r\n\r\n" + b"x" * 900])
def test_02_wrong_service_that_talks(face, veth, banner):
    with wire.listen(veth.server) as listener:
        client = face.start(veth.client, veth.target)
        with listener.accept()[0] as connection:
            connection.sendall(banner)
            stdout, stderr = client.communicate(timeout=11)
    assert client.returncode > 0 and face.figure(stdout) is None
    assert not face.native or "another protocol" in stderr


def test_03_wrong_service_that_stays_silent(face, veth):
    with wire.listen(veth.server):
        assert_failed(face, face.run(veth.client, veth.target))


def test_04_name_does_not_resolve(face, host):
    assert_failed(face, face.run(host, "no-such-host.invalid"), "no-such-host.invalid")


def test_05_control_port_is_dropped(face, serving):
    net = serving(lab.pair(LINK.block("tcp dport 12865")))
    assert_failed(face, face.run(net.client, net.target), "12865")


def test_06_only_the_control_port_is_open(face, serving):
    net = serving(lab.pair(LINK.block("tcp dport != 12865")))
    done = face.run(net.client, net.target)
    if face.native:
        assert done.returncode == 0 and face.figure(done.stdout) > 10
    else:
        assert_failed(face, done)


def test_06_connection_tests_name_the_port_that_they_need(netproof, serving):
    link = LINK.block("tcp dport != { 12865, 20001 }")
    flags = ["--mode", "connect", "--trials", 1, "--time", 0.2]
    net = serving(lab.pair(link), "--data-ports", "20000-20000")
    error = netproof.test(net.client, net.target, *flags, status=1).json["error"]
    assert "port 20000" in error and "--data-ports" in error
    net = serving(lab.pair(link), "--data-ports", "20001-20001")
    assert netproof.test(net.client, net.target, *flags).summary["latency"]["p50_ns"] > 0


def test_07_udp_is_dropped(face, serving):
    net = serving(lab.pair(LINK.block_udp()))
    assert_failed(face, face.run(net.client, net.target, "udp"), *["UDP"] * face.native)


@pytest.mark.parametrize("work", ["tcp", "tcp-back"])
def test_08_client_behind_nat(face, serving, work):
    net = serving(lab.routed(LINK, nat=True))
    done = face.run(net.client, net.target, work)
    assert done.returncode == 0 and face.figure(done.stdout) > 10


def test_09_udp_to_a_client_behind_nat(face, serving):
    net = serving(lab.routed(LINK, nat=True))
    done = face.run(net.client, net.target, "udp-back")
    assert face.figure(done.stdout) > 3 if done.returncode == 0 else done.stderr
    assert done.returncode == 0 or not face.native


@pytest.mark.parametrize("work", ["tcp", "udp", "udp-back"])
def test_10_server_behind_one_forwarded_port(face, serving, work):
    net = serving(lab.routed(LINK, forwarded_port=12865))
    done = face.run(net.client, net.target, work)
    if face.native:
        assert done.returncode == 0 and face.figure(done.stdout) > 3
    else:
        assert_failed(face, done)


def test_20_mtu_black_hole(face, serving, netproof):
    net = serving(lab.pair(LINK.black_hole(1400)))
    if face.native:
        result = netproof.test(net.client, net.target, status=1)
        assert "nothing was delivered" in result.json["error"]
        assert result.limit["cause"] == "mtu-black-hole"
    else:
        assert_failed(face, face.run(net.client, net.target), "MTU")


def test_21_lost_udp_requests_time_out_and_are_reported(face, serving):
    net = serving(lab.pair(LINK.loss(0.01)))
    done = face.run(net.client, net.target, "udp-rr", seconds=2)
    assert done.returncode == 0 and face.figure(done.stdout) > 100
    assert "Timeouts" in done.stdout if face.native else "lost" in done.stderr


def test_22_udp_overload_shows_what_was_delivered(face, serving):
    net = serving(lab.pair(lab.ethernet(100 * lab.MBIT).narrow(5 * lab.MBIT)))
    done = face.run(net.client, net.target, "udp-flood")
    assert done.returncode == 0 and 2 < face.figure(done.stdout) < 6.5
    if not face.native:
        done = net.client.run(face.compat.netperf, "-v", 0, *face.argv(net.target, "udp-flood")[1:])
    assert "lost" in (done.stdout if face.native else done.stderr)
