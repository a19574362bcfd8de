"""Faults and bad requests in netperf's protocol. The slow ones wait side by side."""

import os
import signal
import socket
import struct
import subprocess
import threading

import pytest

import lab
from interop.pairings import keys, together
from support.processes import signal_all
from support.waiting import wait_until

MESSAGE_BYTES = 656
SENDS, RECEIVES, UDP = 2, 4, 17


def omni(text_at_176=b"", **changes):
    """An omni request for a one-second TCP stream, with some words changed: w14=5."""
    words = {0: -1, 1: -1, 2: 8, 5: -1, 6: -1, 7: -1, 8: 8, 11: -1, 12: 0x20, 14: 1, 21: 4, 22: 1,
             23: 6, 24: RECEIVES, 36: -1, 37: -1} | {int(k[1:]): v for k, v in changes.items()}
    head = struct.pack(">44i", 97, -1, *(words.get(n, 0) for n in range(42)))
    return (head + text_at_176).ljust(MESSAGE_BYTES, b"\0")


def dial(host, address="127.0.0.1", port=12865, source=None):
    connection = host.open_socket()
    connection.settimeout(10)
    if source:
        connection.bind((source, 0))
    connection.connect((address, port))
    return connection


def reply(connection):
    data = b""
    while len(data) < MESSAGE_BYTES and (part := connection.recv(MESSAGE_BYTES - len(data))):
        data += part
    return data


def word(message, index):
    """A word of the body; -1 is the error code."""
    return struct.unpack_from(">i", message, 8 + 4 * index)[0]


def test_the_server_refuses_by_name(host, compat):
    compat.serve(host)
    for request, reason in [
        (omni(b"fill"), b"no file"),
        (omni(w7=2_000_000_000), b"receive size"),
        (omni(w7=200 << 20, w10=1000), b"--max-memory"),
        (omni(w9=-64), b"receive offset"),
        (omni(w14=30_000_000), b"--max-time"),
        (omni(w23=253), b"IP protocol 253 is not served"),  # reserved for experiments
        (omni(w24=1), b"direction"),
    ]:
        with dial(host) as control:
            control.sendall(request)
            answer = reply(control)
            assert word(answer, -1) != 0 and reason in answer


def test_a_refusal_reaches_the_user_of_either_client(host, netproof, stock, compat):
    netproof.serve(host, "--max-time", 2)
    for client in (stock, compat):
        done = client.run(host, "-l", 100)
        assert done.returncode == 255 and "remote error" in done.stdout
    assert "--max-time" in done.stderr


def test_an_open_ended_test_stops_at_the_servers_limit(host, netproof, compat):
    netproof.serve(host, "--max-time", 1)
    done = compat.run(host, *"-l 0 -t TCP_RR -- -k ELAPSED_TIME".split())
    assert 1 <= float(keys(done.stdout)["ELAPSED_TIME"]) < 5
    assert "its limit" in done.stderr


def test_an_unknown_request_gets_998_and_the_connection_lives(host, compat):
    compat.serve(host)
    with dial(host) as control:
        control.sendall(struct.pack(">ii", 9999, -1).ljust(MESSAGE_BYTES, b"\0"))
        assert word(reply(control), -1) == 998
        control.sendall(omni())
        assert word(reply(control), -1) == 0


def test_only_the_control_peer_gets_the_data_connection(host, compat):
    compat.serve(host)
    with dial(host) as control:
        control.sendall(omni(w24=SENDS, w14=-5, w1=5))
        port = word(reply(control), 11)
        with pytest.raises(ConnectionResetError):
            with dial(host, port=port, source="127.0.0.9") as other:
                other.recv(100)
        with dial(host, port=port) as own:
            assert own.recv(100) == b"netpe"


def test_datagrams_go_to_the_control_peer_and_stop_with_it(host, compat):
    server = compat.serve(host)
    own, other = (host.open_socket(kind=socket.SOCK_DGRAM) for _ in range(2))
    with own, other:
        own.bind(("127.0.0.1", 9000))
        other.bind(("127.0.0.9", 9000))
        own.settimeout(10)
        other.setblocking(False)
        with dial(host) as control:
            control.sendall(omni(w22=2, w23=UDP, w24=SENDS, w14=3600, w1=100, w25=9000, w26=1,
                                 w27=1000, w28=0x7f000009))
            assert len(own.recv(200)) == 100
        wait_until(lambda: host.processes() == [server.process.pid], 5)
        with pytest.raises(BlockingIOError):
            other.recv(200)


def test_a_failed_write_of_the_result_is_an_error(pairings):
    with open("/dev/full", "w") as full:
        done = pairings[3].attempt("-l -9", stdout=full)
    assert done.returncode == 1 and "cannot write" in done.stderr
    reader, writer = os.pipe()
    os.close(reader)
    done = pairings[3].attempt("-l 100 -D 0.05 -t TCP_RR", stdout=writer, timeout_s=10)
    os.close(writer)
    assert done.returncode == 1 and "cannot write" in done.stderr


def test_a_servers_words_cannot_steer_the_terminal(host, compat):
    refusal = (struct.pack(">ii", 0, 1).ljust(320, b"\0") + b"netproof tail 1".ljust(32, b"\0")
               + b"\x1b[2Jgone").ljust(MESSAGE_BYTES, b"\0")
    done = against_mock(host, compat, refusal)
    assert "?[2Jgone" in done.stderr and "\x1b" not in done.stderr


def against_mock(host, compat, answer):
    """Runs our client against a service that says `answer` and then nothing."""
    with host.open_socket() as listener:
        listener.bind(("127.0.0.1", 12865))
        listener.listen()
        held = []

        def serve():
            held.append(listener.accept()[0])
            held[0].sendall(answer)

        threading.Thread(target=serve, daemon=True).start()
        done = compat.run(host, "-H", "127.0.0.1", timeout_s=8)
        held[0].close()
    return done


def running_client(net, compat, line):
    client = net.client.start(compat.netperf, "-H", net.target, "-P0", "-D", 0.1, *line.split(),
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert client.stdout.readline().startswith("Interim")
    return client


def test_faults_end_in_a_reason_and_never_in_a_hang_or_a_figure(network, stock, compat):
    link = lab.ethernet(10 * lab.MBIT)

    def failed(done, reason):
        assert done.returncode != 0 and reason in done.stderr, done
        assert "Throughput" not in done.stdout

    def wrong_service(answer, reason):
        return lambda net: failed(against_mock(net.client, compat, answer), reason)

    def blocked(match, line, reason, server=stock):
        def scenario(net):
            net.server.drop_incoming(match)
            server.serve(net.server)
            failed(compat.run(net.client, "-H", net.target, "-l", 1, *line.split(), timeout_s=14),
                   reason)
        return scenario

    def struck(blow, line, reason):
        def scenario(net):
            stock.serve(net.server)
            client = running_client(net, compat, line)
            signal_all(net.server, blow)
            out, err = client.communicate(timeout=14)
            failed(subprocess.CompletedProcess(line, client.returncode, out, err), reason)
        return scenario

    def cut(line):
        def scenario(net):
            server = compat.serve(net.server)
            client = running_client(net, compat, line)
            net.wire.cut()
            assert "the path is down" in client.communicate(timeout=14)[1].replace(" to it", "")
            assert client.returncode == 1
            wait_until(lambda: net.server.processes() == [server.process.pid], 4)
        return scenario

    def stock_client_blocked(net):
        net.server.drop_incoming("tcp dport != 12865")
        compat.serve(net.server)
        done = stock.run(net.client, "-H", net.target, "-l", 1, timeout_s=14)
        assert done.returncode != 0 and "remote error" in done.stdout

    scenarios = [
        wrong_service(b"", "does not answer as a netserver"),
        wrong_service(b"HTTP/1.1 400 Bad Request\r\n" * 40, "not as a netserver"),
        blocked("tcp dport 12865", "", "12865"),
        blocked("tcp dport != 12865", "", "second port"),
        blocked("tcp dport != 12865", "-t TCP_CRR", "firewall"),
        blocked("meta l4proto udp", "-t UDP_STREAM -b 1 -w 10 -- -m 100", "firewall"),
        blocked("meta l4proto udp", "-t UDP_RR", "nothing from", server=compat),
        blocked("meta length > 1400", "", "MTU"),
        struck(signal.SIGKILL, "-l 30", "went away"),
        struck(signal.SIGKILL, "-l 30 -t TCP_MAERTS", "went away"),
        struck(signal.SIGSTOP, "-l 2", "has stopped"),
        struck(signal.SIGSTOP, "-l 0 -t TCP_RR", "has stopped"),
        cut("-l 3600"),
        cut("-l 3600 -t TCP_MAERTS"),
        cut("-l 3600 -t UDP_STREAM -b 1 -w 10 -- -m 100"),
        cut("-l 3600 -t omni -b ,1 -w ,10 -- -T udp -m ,100"),
        stock_client_blocked,
    ]
    together(lambda job: job[0](job[1]), [(run, network(lab.pair(link))) for run in scenarios])
