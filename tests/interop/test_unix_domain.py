"""netperf's Unix-domain tests. Debian's netperf lacks them, so a stock client is played from the
requests that one built with them sent."""

import re
import socket
import struct
import tempfile
from pathlib import Path

import pytest

import lab
from lab.paths import ROOT
from support import wire
from support.waiting import wait_until

CAPTURED = ROOT / "tests/fuzz/seeds/netperf_wire"
PATH_WORDS = {"unix-stream": 10, "unix-rr": 8, "unix-datagrams": 8, "unix-datagram-rr": 9}
EPERM = 1


def row_of(output):
    return [float(field) for field in re.search(r"^ *\d.*", output, re.MULTILINE)[0].split()]


def ask(host, target, name):
    """Sends a stock client's request, and returns the connection, the error and the path."""
    request = (CAPTURED / f"{name}-request").read_bytes().ljust(wire.OPENING_BYTES, b"\0")
    line = wire.dial(host, target, request)
    words = struct.unpack(">164I", line.read(wire.OPENING_BYTES))
    path = struct.pack("=8I", *words[2 + PATH_WORDS[name]:][:8]).split(b"\0")[0].decode()
    return line, words[1], path


def results_of(line):
    words = struct.unpack(">164I", line.read(wire.OPENING_BYTES))
    return words[1], words[2:]


def unix_socket(kind):
    made = socket.socket(socket.AF_UNIX, kind)
    made.settimeout(10)
    return made


def bound_datagram_socket(path):
    made = unix_socket(socket.SOCK_DGRAM)
    made.bind(str(path))
    path.chmod(0o666)
    return made


@pytest.fixture
def served(host, compat):
    compat.serve(host)
    return host


@pytest.fixture
def folder():
    """One that the server's user can enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.mark.parametrize("line, title, columns", [
    ("STREAM_STREAM -l -1000000 -- -m 1000 -S 50000", "STREAM STREAM", {0: 100000, 2: 1000}),
    ("STREAM_RR -l -200 -- -r 10,20", "STREAM REQUEST/RESPONSE", {2: 10, 3: 20}),
    ("DG_STREAM -l -100000 -- -m 100", "DG UNIDIRECTIONAL SEND", {1: 100, 3: 1000, 4: 0}),
    ("DG_RR -l 1 -- -r 10,20", "DG REQUEST/RESPONSE", {2: 10, 3: 20})])
def test_each_test_prints_its_table(served, compat, line, title, columns):
    done = compat.run(served, "-t", *line.split())
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"{title} TEST\n")
    row = row_of(done.stdout)
    assert {place: row[place] for place in columns} == columns and row[-1] > 0


def test_the_client_removes_its_own_socket(served, compat, folder):
    assert compat.run(served, "-t", "DG_RR", "-l", -5, "--", "-p", folder).returncode == 0
    assert not list(folder.iterdir())
    done = compat.run(served, "-t", "DG_RR", "--", "-p", folder / "absent")
    assert done.returncode == 1 and "cannot make a socket in" in done.stderr


def test_a_stock_stream_is_counted_and_its_socket_file_goes_at_once(served):
    line, error, path = ask(served, "127.0.0.1", "unix-stream")
    assert error == 0 and Path(path).is_socket()
    with unix_socket(socket.SOCK_STREAM) as data:
        data.connect(path)
        wait_until(lambda: not Path(path).exists())
        data.sendall(bytes(30000))
    error, words = results_of(line)
    assert (error, words[0]) == (0, 30000)


@pytest.mark.parametrize("name", ["unix-rr", "unix-datagram-rr"])
def test_a_stock_client_that_marks_no_end_gets_its_results(served, folder, name):
    line, _, path = ask(served, "127.0.0.1", name)
    with (unix_socket(socket.SOCK_STREAM) if name == "unix-rr"
          else bound_datagram_socket(folder / "netpeAbC123")) as data:
        data.connect(path)
        for _ in range(90):
            data.sendall(bytes(100))
            assert len(data.recv(200)) == 200
        error, words = results_of(line)
    assert (error, words[2]) == (0, 90) and not Path(path).exists()


def test_a_client_that_leaves_early_leaves_no_file(served):
    line, _, path = ask(served, "127.0.0.1", "unix-datagrams")
    assert Path(path).is_socket()
    line.socket.close()
    wait_until(lambda: not Path(path).exists())


@pytest.mark.parametrize("replaced", [False, True], ids=["a foreign name", "a replaced file"])
def test_responses_go_to_no_socket_but_a_requesters_own(served, folder, replaced):
    line, _, path = ask(served, "127.0.0.1", "unix-datagram-rr")
    name = folder / ("netpeAbC123" if replaced else "other")
    with bound_datagram_socket(name) as data, bound_datagram_socket(folder / "log") as bystander:
        if replaced:
            name.unlink()
            name.symlink_to(folder / "log")
        data.sendto(bytes(100), path)
        assert results_of(line)[0] == EPERM
        for unheard in (data, bystander):
            unheard.setblocking(False)
            with pytest.raises(BlockingIOError):
                unheard.recv(200)
    assert not Path(path).exists()


def test_another_host_is_refused_at_either_end(veth, compat):
    compat.serve(veth.server)
    assert ask(veth.client, veth.target, "unix-stream")[1:] == (EPERM, "")
    done = compat.run(veth.client, "-H", veth.target, "-t", "STREAM_RR")
    assert done.returncode == 1 and "needs a server on this host" in done.stderr


def test_the_servers_limits_apply(host, netproof, compat):
    netproof.serve(host, "--max-time", 2, "--max-rate", "10M")
    done = compat.run(host, "-t", "DG_RR", "-l", 5)
    assert done.returncode == 1 and "--max-time" in done.stderr
    done = compat.run(host, "-t", "STREAM_STREAM", "-l", 1, "-P", 0, "-v", 0, "--", "-m", 10000)
    assert done.returncode == 1 and "--max-rate" in done.stderr


def test_a_stock_server_without_these_tests_is_named(network, stock, compat):
    host = network(lab.isolated()).host
    stock.serve(host)
    done = compat.run(host, "-t", "STREAM_STREAM")
    assert done.returncode == 1
    assert "no Unix-domain test: the server does not know" in done.stderr
