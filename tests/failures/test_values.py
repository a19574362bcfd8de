"""Unreasonable requests and mistyped values."""

import signal

import pytest

from support.waiting import await_traffic, wait_until


@pytest.fixture
def ask(face, serving):
    """Runs whichever of the two lines of options is this face's."""
    net = serving()

    def run(native, netperf):
        base = face.argv(net.target)
        return net.client.run(*base, *(native if face.native else netperf).split(), timeout_s=11)

    return run


def assert_refused(face, done, part, *parts):
    assert done.returncode == 2 if face.native else done.returncode > 0
    assert face.figure(done.stdout) is None
    assert all(text in done.stderr for text in (part, *parts)), done.stderr


def test_huge_buffers_are_refused_by_the_servers_limit(face, serving):
    net = serving(None, "--max-test-memory", "64M")
    flags = "--reverse --portable --message-size 200M" if face.native else "-- -M 200M"
    done = net.client.run(*face.argv(net.target), *flags.split())
    assert done.returncode > 0 and face.figure(done.stdout) is None
    assert "limit of 64 MiB (--max-test-memory)" in done.stderr


def test_a_huge_length_is_refused(face, ask):
    assert_refused(face, ask("--time 2000000000", "-l 2000000000"), "2000000000")
    done = ask("--time 30d", "-l 2592000")
    assert done.returncode > 0 and "(--max-time)" in done.stderr


def test_a_length_that_is_no_number_is_refused(face, ask):
    assert_refused(face, ask("--time abc", "-l abc"), "abc")


def test_a_length_of_zero_is_refused_or_ends_at_the_servers_limit(face, serving):
    net = serving(None, "--max-time", 2)
    done = face.run(net.client, net.target, seconds=0)
    if face.native:
        assert_refused(face, done, "'0'")
    else:
        wait_until(lambda: "--max-time" in net.daemon.log())


def test_netperf_runs_until_a_signal(compat, serving):
    net = serving()
    client = net.client.start(compat.netperf, "-H", net.target, "-l", 0)
    await_traffic(net.client, 1_000_000)
    client.send_signal(signal.SIGINT)
    assert client.wait(10) == 0


def test_a_message_size_of_zero_is_refused_or_means_the_buffers(face, ask):
    done = ask("--message-size 0", "-- -m 0 -k LOCAL_SEND_SIZE,LSS_SIZE")
    if face.native:
        assert_refused(face, done, "1 byte to")
    else:
        assert len({line.split("=")[1] for line in done.stdout.split()}) == 1


def test_a_negative_message_size_is_refused(face, ask):
    assert_refused(face, ask("--message-size -1", "-- -m -1"), "-1", " to ")


def test_a_fractional_size_is_kept_or_its_rounding_is_said(face, ask):
    done = ask("--message-size 1.5K --json", "-- -m 1.5K -k LOCAL_SEND_SIZE")
    if face.native:
        assert '"send_bytes": 1536' in done.stdout
    else:
        assert "LOCAL_SEND_SIZE=1024" in done.stdout and "1.5K" in done.stderr


def test_an_overflowing_size_is_refused(face, ask):
    assert_refused(face, ask("--message-size 99999999999", "-- -m 99999999999"), "99999999999")


def test_empty_requests_are_refused(face, ask):
    done = ask("--mode rr --request-size 0 --response-size 0", "-t TCP_RR -- -r 0,0")
    assert_refused(face, done, "request size of 0" if face.native else "at least 1 byte")


def test_a_misspelt_test_is_refused_with_the_right_name(face, ask):
    done = ask("--mode strem", "-t TCP_STREM")
    assert_refused(face, done, "strem" if face.native else "TCP_STREM")
    assert "stream" in (done.stdout + done.stderr).lower()


def test_an_unknown_output_is_refused(face, ask):
    assert_refused(face, ask("--units zz", "-- -o THROUGHPUT,ZZ"), "zz" if face.native else "ZZ")


def test_a_typographic_dash_is_read_as_hyphens(face, ask):
    done = ask("\u2013reverse \u2014json", "-t TCP_RR \u2013 -r 1000,1000 -k REQUEST_SIZE")
    assert ('"direction": "reverse"' if face.native else "REQUEST_SIZE=1000") in done.stdout
