"""What Debian's netperf lacks, or what needs a set-up of its own."""

import re
import socket
import subprocess
import threading
from collections import Counter
from dataclasses import replace

import pytest

import lab
from interop.pairings import keys, together
from support.programs import tool


@pytest.mark.parametrize("line, counter", [
    ("-t TCP_RR -b 2 -w 100 --", "LOCAL_SEND_CALLS"),
    ("-t UDP_STREAM -b 2 -w 100ms -- -m 100", "REMOTE_RECV_CALLS"),
    ("-t TCP_MAERTS -b ,2 -w ,100000us -- -m ,100", "REMOTE_SEND_CALLS"),
])
def test_pacing_limits_the_calls(pairings, line, counter):
    values = keys(pairings[3].run(f"-l 1 {line} -k {counter},RT_LATENCY"))
    assert 10 <= int(values[counter]) <= 24
    assert float(values["RT_LATENCY"]) < 40000, "the pauses are no part of a round trip"


def test_a_passphrase_admits_only_those_who_know_it(network, stock, compat):
    for client, server in ((compat, stock), (stock, compat)):
        host = network(lab.isolated()).host
        server.serve(host, "-Z", "open sesame")
        assert client.run(host, "-Z", "open sesame", "-l", -9).returncode == 0
        for wrong in (["-Z", "open"], []):
            done = client.run(host, *wrong, "-l", -9)
            assert done.returncode == 1
            assert "recv_response: " in done.stderr


def serve_simply(listener, service):
    """The discard, echo and chargen services of inetd."""
    while True:
        try:
            with listener.accept()[0] as connection:
                while service == "chargen":
                    connection.sendall(b"x" * 1000)
                while data := connection.recv(65536):
                    if service == "echo":
                        connection.sendall(data)
        except ConnectionError:
            continue
        except OSError:
            return


@pytest.mark.parametrize("test, service, port, bytes_moved", [
    ("TCP_STREAM -l -5000 -- -m 1000", "discard", 9, 5000),
    ("TCP_MAERTS -l -1 -- -M ,1", "chargen", 19, 1),
    ("TCP_RR -l -5 -- -r 10,99", "echo", 7, 100),
    ("TCP_CRR -l -5 -- -r 10", "echo", 7, 100),
])
def test_no_control_uses_a_simple_service(host, stock, compat, test, service, port, bytes_moved):
    host.sysctl({"net.ipv4.ip_unprivileged_port_start": 0})
    with host.open_socket() as listener:
        listener.bind(("127.0.0.1", port))
        listener.listen()
        threading.Thread(target=serve_simply, args=(listener, service), daemon=True).start()
        line = f"-N -H 127.0.0.1 -t {test} -k LOCAL_BYTES_XFERD,RSR_SIZE,RSS_SIZE_END," \
               "REMOTE_BYTES_RECVD,REMOTE_RECV_SIZE,REMOTE_TRANSPORT_RETRANS"
        expected, seen = (client.run(host, *line.split()).stdout for client in (stock, compat))
        listener.shutdown(socket.SHUT_RDWR)
    assert int(keys(seen)["LOCAL_BYTES_XFERD"]) == bytes_moved
    assert seen == expected


def test_netserver_serves_the_connection_that_inetd_hands_it(host, compat):
    with host.open_socket() as listener:
        listener.bind(("127.0.0.1", 12865))
        listener.listen()
        listener.settimeout(10)
        client = host.start(compat.netperf, "-H", "127.0.0.1", "-l", -9, stdout=subprocess.PIPE)
        with listener.accept()[0] as connection:
            server = host.start(compat.netserver, stdin=connection, stdout=connection)
    assert (client.wait(10), server.wait(10)) == (0, 0)


def test_the_payload_comes_from_the_named_file(host, compat, tmp_path):
    (tmp_path / "fill").write_bytes(b"abc")
    with host.open_socket(kind=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 9000))
        sink.settimeout(10)
        compat.run(host, *"-N -H 127.0.0.1 -t UDP_STREAM -l -7 -F fill -- -m 7 -P ,9000".split(),
                   cwd=tmp_path)
        assert sink.recv(100) == b"abcabca"


@pytest.mark.parametrize("text", ["throughput,protocol\nDirection\n",
                                  "\ufeffThroughput , PROTOCOL\r\n\r\ndirection"])
def test_selectors_come_from_a_file(pairings, tmp_path, text):
    (tmp_path / "chosen").write_bytes(text.encode())
    output = pairings[3].run(f"-l -9 -- -k {tmp_path}/chosen")
    assert list(keys(output)) == ["THROUGHPUT", "PROTOCOL", "DIRECTION"]


def test_a_connection_test_ends_without_stocks_idle_seconds(pairings):
    for pairing in pairings[2:]:
        assert float(pairing.run("-P 0 -v 0 -t TCP_CRR -l 1", timeout_s=4.5)) > 0


def test_a_lost_request_times_out_and_the_test_goes_on(network, stock, compat):
    net = network(lab.veth())
    net.server.drop_incoming("meta l4proto udp numgen inc mod 100 == 50")
    stock.serve(net.server)
    done = compat.run(net.client, "-H", net.target, *"-t UDP_RR -l -300 -- -k all".split())
    assert done.returncode == 0
    assert 290 <= int(keys(done.stdout)["LOCAL_RECV_CALLS"]) <= 297
    assert "requests were lost" in done.stderr


def test_datagrams_from_the_server_pass_a_nat(network, compat):
    net = network(lab.routed(lab.ethernet(100 * lab.MBIT), nat=True))
    compat.serve(net.server)
    line = "-t omni -l -20000 -- -T udp -d recv -m ,1000 -R 1 -k LOCAL_BYTES_RECVD"
    assert keys(compat.run(net.client, "-H", net.target, *line.split()).stdout) == {
        "LOCAL_BYTES_RECVD": "20000"}
    guarded = compat.run(net.client, "-H", net.target, "-t", "UDP_STREAM", "-l", -9)
    assert guarded.returncode == 1
    assert "Network is unreachable" in guarded.stderr and "-R 1" in guarded.stderr


DATA_CALL = re.compile(r"\b(\w+)\(\d+<(TCP|UDP)"
                       r".*?\]>, (?:\"\"\.*|\d+<.*?>(?:\(deleted\))?, [^,]*), (\d+)")


@pytest.mark.plain_build
@pytest.mark.parametrize("line", [
    "-t TCP_STREAM -l -30000 -- -m 1472", "-t TCP_STREAM -l -100000", "-l -30000 -- -m 1000 -I",
    "-t TCP_SENDFILE -l -30000 -- -m 3000", "-t TCP_RR -l -20 -- -r 100,200",
    "-t UDP_STREAM -l -20000 -- -m 1000", "-t UDP_RR -l -20 -- -r 100,200",
    "-t TCP_CRR -l -20 -- -r 100,200", "-t TCP_MAERTS -l -1000 -- -m ,1000 -M ,50",
])
def test_data_moves_by_stocks_system_calls(pairings, compat, line, tmp_path):
    def calls(pairing):
        log = tmp_path / pairing.name
        pairing.host.run(tool("strace"), "-ff", "-yy", "-s0", "-o", log, pairing.client.netperf,
                         "-H", "127.0.0.1", *line.split(), cwd=tmp_path, check=True)
        text = "".join(part.read_text() for part in tmp_path.glob(pairing.name + ".*"))
        counts = Counter(DATA_CALL.findall(re.sub(".*:12865.*", "", text)))
        return {call: count for call, count in counts.items() if count > 3 and call[2] != "0"}

    expected, seen = together(calls, [pairings[0], replace(pairings[1], client=compat)])
    assert expected and seen == expected


@pytest.mark.parametrize("test", ["TCP_STREAM", "UDP_STREAM"])
def test_a_stream_may_take_another_network_than_its_control(veth, stock, compat, test):
    compat.serve(veth.server)
    line = (f"-H {veth.target6} -t {test} -l -9000 "
            f"-- -4 -m 900 -k REMOTE_BYTES_RECVD -H {veth.target}")
    for client, source in ((compat, []), (stock, ["-L", veth.client.address])):
        done = client.run(veth.client, *line.split(), *source)
        assert keys(done.stdout) == {"REMOTE_BYTES_RECVD": "9000"}
    refused = compat.run(veth.client, *line.replace(test, "TCP_MAERTS").split())
    assert refused.returncode == 255


def test_interim_results_leave_out_the_wait_for_a_lost_request(network, compat):
    net = network(lab.veth())
    net.server.drop_incoming("meta l4proto udp numgen inc mod 1000 == 20")
    compat.serve(net.server)
    line = "-t UDP_RR -l -60 -b 1 -w 10 -D -0.05 -- -e 2 -k THROUGHPUT"
    done = compat.run(net.client, "-H", net.target, *line.split())
    assert "requests were lost" in done.stderr
    assert max(float(value) for name, value in keys(done.stdout).items() if "INTERVAL" in name) < 2
