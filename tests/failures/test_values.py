"""Unreasonable requests and mistyped values."""

import signal

import pytest

from support.faces import await_traffic


@pytest.fixture
def ask(face, serving):
    """Runs whichever of the two lines of options is this face's."""
    net = serving()

    def run(native, netperf):
        base = face.argv(net.target)
        return net.client.run(*base, *(native if face.native else netperf).split(), timeout_s=11)

    run.net = net
    return run


def assert_refused(face, done, *parts):
    assert done.returncode == 2 if face.native else done.returncode > 0
    assert face.figure(done.stdout) is None
    assert all(part in done.stderr for part in parts)


def test_29_huge_buffers(face, serving):
    net = serving(None, "--max-test-memory", "64M")
    flags = "--reverse --portable --message-size 200M" if face.native else "-- -M 200M"
    done = net.client.run(*face.argv(net.target), *flags.split())
    assert done.returncode > 0 and face.figure(done.stdout) is None
    assert "limit of 64 MiB (--max-test-memory)" in done.stderr + net.daemon.log()


def test_30_huge_length(face, ask):
    assert_refused(face, ask("--time 2000000000", "-l 2000000000"))
    done = ask("--time 30d", "-l 2592000")
    assert done.returncode > 0 and "(--max-time)" in done.stderr + ask.net.daemon.log()


def test_31_length_is_not_a_number(face, ask):
    assert_refused(face, ask("--time abc", "-l abc"), "abc")


def test_32_length_of_zero(face, serving):
    net = serving(None, "--max-time", 2)
    done = face.run(net.client, net.target, seconds=0)
    if face.native:
        assert_refused(face, done, "'0'")
    else:
        assert "--max-time" in net.daemon.log()


def test_32_netperf_runs_until_a_signal(compat, serving):
    net = serving()
    client = net.client.start(compat.netperf, "-H", net.target, "-l", 0)
    await_traffic(net.client, 1_000_000)
    client.send_signal(signal.SIGINT)
    assert client.wait(10) == 0


def test_33_message_size_of_zero(face, ask):
    done = ask("--message-size 0", "-- -m 0 -k LOCAL_SEND_SIZE,LSS_SIZE")
    if face.native:
        assert_refused(face, done, "1 byte to")
    else:
        assert len({line.split("=")[1] for line in done.stdout.split()}) == 1


def test_34_negative_message_size(face, ask):
    assert_refused(face, ask("--message-size -1", "-- -m -1"), "-1", " to ")


def test_35_fractional_size(face, ask):
    done = ask("--message-size 1.5K --json", "-- -m 1.5K -k LOCAL_SEND_SIZE")
    if face.native:
        assert '"send_bytes": 1536' in done.stdout
    else:
        assert "LOCAL_SEND_SIZE=1024" in done.stdout and "1.5K" in done.stderr


def test_36_overflowing_size(face, ask):
    assert_refused(face, ask("--message-size 99999999999", "-- -m 99999999999"), "99999999999")


def test_37_empty_requests(face, ask):
    assert_refused(face, ask("--mode rr --request-size 0 --response-size 0", "-t TCP_RR -- -r 0,0"))


def test_38_unknown_test(face, ask):
    done = ask("--mode strem", "-t TCP_STREM")
    assert_refused(face, done)
    assert "stream" in (done.stdout + done.stderr).lower()


def test_39_unknown_output(face, ask):
    assert_refused(face, ask("--units zz", "-- -o THROUGHPUT,ZZ"), "zz" if face.native else "ZZ")


def test_40_typographic_dash(face, ask):
    done = ask("\u2013reverse \u2014json", "-t TCP_RR \u2013 -r 1000,1000 -k REQUEST_SIZE")
    assert ('"direction": "reverse"' if face.native else "REQUEST_SIZE=1000") in done.stdout
