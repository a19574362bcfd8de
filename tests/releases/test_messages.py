"""Today's program still sends every key that a release sends. A peer takes a missing key for zero
and goes on, so measuring together would not show that one was renamed."""

import contextlib
import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import wire
from support.fleet import write_script

LIGHT = ["--trials", 1, "--time", 0.1, "--no-probe", "--rate", "10M"]
EVERY_OPTION = ["--streams", 2, "--buffer", "64K", "--congestion", "reno", "--no-delay", "--tos", 8,
                "--portable", "--trials", 1, "--no-probe"]
CONNECT = ["--mode", "connect", "--rate", 100, "--request-size", 2, "--time", 0.2]
# Zero is not sent, so what these hold varies. They are saved too, and test_results.py checks that.
MEASURED = {"observation", "host", "result"}
BY_CHANCE = {"other_clients", "overlapping_tests", "arrived"}


def messages(stream):
    while stream:
        end = 4 + struct.unpack(">I", stream[:4])[0]
        yield json.loads(stream[4:end])
        stream = stream[end:]


def paths(value, above=()):
    """Each key with those that lead to it. A message's type counts as its first key."""
    if not isinstance(value, dict) or MEASURED.intersection(above):
        return set()
    if not above and "type" in value:
        above = (value["type"],)
    return {path for key, item in value.items()
            for path in {(*above, key)} | paths(item, (*above, key))}


def keys_in(stream):
    return {".".join(path) for message in messages(stream) for path in paths(message)
            if not BY_CHANCE.intersection(path)}


def forward(source, sink):
    passed = bytearray()
    with contextlib.suppress(OSError):
        while more := source.recv(65536):
            passed += more
            sink.sendall(more)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
    return bytes(passed)


def control_keys(host, version, key, flags):
    """The keys that each end sends, as seen by a proxy that passes every connection on."""
    server = version.netproof.serve(host, "--key-file", key, port=wire.PORT + 1)
    spare, copies = host.open_sockets(16), []
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(2 * len(spare)) as pool:
        listener = stack.enter_context(wire.listen(host))
        listener.settimeout(0.05)
        for connection in spare:
            stack.enter_context(connection)
        client = pool.submit(version.netproof.test, host, "127.0.0.1", "--key-file", key, *flags)
        while not client.done():
            with contextlib.suppress(TimeoutError):
                near, far = stack.enter_context(listener.accept()[0]), spare.pop()
                far.connect(("127.0.0.1", server.port))
                copies += [pool.submit(forward, near, far), pool.submit(forward, far, near)]
        server.stop()
    client.result()
    return [keys_in(copy.result()[wire.OPENING_BYTES:]) for copy in copies[:2]]


def keys_then_and_now(host, old, new, folder, flags):
    (folder / "key").write_bytes(bytes(32))
    return [control_keys(host, version, folder / "key", EVERY_OPTION + flags)
            for version in (old, new)]


@pytest.mark.parametrize("flags", [
    ["--bidir", "--rate", "1M", "--message-size", 1000, "--time", 2.5],
    [*CONNECT, "--response-size", "64K"],
], ids=["stream", "connect"])
def test_the_control_connection_keeps_its_keys(host, old, new, tmp_path, flags):
    released, today = keys_then_and_now(host, old, new, tmp_path, flags)
    assert "request.spec.streams" in released[0] and "report.observation" in released[1]
    assert [was - now for was, now in zip(released, today)] == [set(), set()]


def test_small_transactions_state_their_warm_up_in_the_request(host, old, new, tmp_path):
    """A server that is given the length of the warm-up waits for no `steady` message."""
    released, today = keys_then_and_now(host, old, new, tmp_path, [*CONNECT, "--response-size", 3])
    assert "request.spec.warm_up_ns" in today[0]
    assert [was - now for was, now in zip(released, today)] == [{"steady.type"}, set()]


def pipe_keys(host, version, folder):
    """The keys that go into the launchers of a mesh, and those that come out."""
    folder.mkdir()
    launch = write_script(folder / "launch", f"""cd "{folder}"; name=$1; shift
        tee $name.in | "$@" | tee $name.out""")
    version.netproof.json(host, "mesh", "a=127.0.0.1", "b=127.0.0.1", *LIGHT, "-4", "--link", "1G",
                          "--data-ports", "30000-30009", "--launcher", f"{launch} {{host}}",
                          "--remote-path", version.netproof)
    greeting, _, answers = (folder / "a.out").read_bytes().lstrip().partition(b"\n")
    return [keys_in((folder / "a.in").read_bytes()), keys_in(answers), {greeting}]


def test_the_pipes_keep_their_keys(host, old, new, tmp_path):
    released, today = pipe_keys(host, old, tmp_path / "old"), pipe_keys(host, new, tmp_path / "new")
    assert "test.peer.port" in released[0] and "ready.contact.port" in released[1]
    assert [was - now for was, now in zip(released, today)] == [set(), set(), set()]
