"""Figures on emulated links, whose rate is known."""

import gzip
import json
import os
import statistics

import pytest

import lab
from interop.pairings import keys, together
from support.processes import Terminal
from support.programs import tool
from support.rates import assert_rate

TCP_GOODPUT = 1448 / 1538


def in_each_pairing(network, link, stock, compat, line, count=4):
    """Standard output of stock to stock, ours to stock, stock to ours and ours to ours."""
    sides = [(stock, stock), (compat, stock), (stock, compat), (compat, compat)][-count:]
    nets = [network(lab.pair(link)) for _ in sides]

    def run(index):
        (client, server), net = sides[index], nets[index]
        server.serve(net.server)
        done = client.run(net.client, "-H", net.target, *line.split())
        assert done.returncode == 0, done.stderr
        return done.stdout

    return together(run, range(len(sides)))


@pytest.mark.alone
def test_the_founding_command_in_every_pairing(network, stock, compat):
    link = lab.ethernet(100 * lab.MBIT).congestion("cubic")
    line = "-fM -l3 -tTCP_STREAM -- -m1472"
    for output in in_each_pairing(network, link, stock, compat, line, count=3):
        print(output)
        assert "MBytes/sec" in output
        *_, size, _, rate = output.split()
        assert size == "1472"
        assert 11.0 <= float(rate) <= 11.25


@pytest.mark.alone
@pytest.mark.parametrize("test, wire", [
    ("TCP_MAERTS --", 20), ("TCP_RR -- -r 10000", 50), ("UDP_RR -- -r 1000", 50),
    ("UDP_STREAM -b 3 -w 1 -- -m 1472", 20)])
def test_figures_are_within_three_percent_of_stocks(network, stock, compat, test, wire):
    link = lab.ethernet(20 * lab.MBIT, rtt_ms=20).congestion("cubic").shaper(20 * lab.MBIT)
    outputs = in_each_pairing(network, link, stock, compat, f"-l 2 -t {test} -k THROUGHPUT")
    expected, *others = (float(keys(output)["THROUGHPUT"]) for output in outputs)
    print(expected, others)
    assert others == pytest.approx([expected] * 3, rel=0.03)
    assert_rate(max(others), above=0, wire=wire)


@pytest.mark.alone
def test_flent_gets_the_links_rate(network, compat, tmp_path):
    def run(job):
        test, net = job
        folder = tmp_path / test
        folder.mkdir()
        compat.serve(net.server)
        path = f"{compat.netperf.parent}:{os.environ['PATH']}"
        done = net.client.run(tool("flent"), test, "-H", net.target, "-l", 4, "-d", 0, "-D", folder,
                              env=os.environ | {"PATH": path, "HOME": str(folder)})
        assert done.returncode == 0 and "WARNING" not in done.stderr, done.stderr
        return json.loads(gzip.decompress(next(folder.glob("*.gz")).read_bytes()))

    link = lab.ethernet(20 * lab.MBIT, rtt_ms=10).congestion("cubic")
    jobs = [(test, network(lab.pair(link))) for test in ("tcp_upload", "rrul")]
    upload, rrul = together(run, jobs)

    def total(data, way):
        return sum(series["MEAN_VALUE"] for name, series in data["metadata"]["SERIES_META"].items()
                   if name.startswith(f"TCP {way}") and "ELAPSED_TIME" in series)

    print(total(upload, "upload"), total(rrul, "upload"), total(rrul, "download"))
    assert_rate(total(upload, "upload"), above=0.9 * 20 * TCP_GOODPUT, wire=20)
    for way in ("upload", "download"):
        assert_rate(total(rrul, way), above=0.85 * 20 * TCP_GOODPUT, wire=20)
    # flent waits 2 s for a lost request, so one of its three UDP series may well be empty.
    pings = [ms for name, series in rrul["results"].items() if name.startswith("Ping (ms) UDP")
             for ms in series if ms]
    assert 10 <= statistics.median(pings) < 1000


@pytest.mark.parametrize("options, low, high", [
    ([], 11, 20), (["--reverse"], 11, 20), (["--streams", 4], 11, 20),
    (["--bidir"], 21, 40), (["--udp", "--rate", "10M"], 6, 11),
])
def test_a_native_stream_against_a_stock_server(network, netproof, stock, options, low, high):
    net = network(lab.pair(lab.ethernet(20 * lab.MBIT, rtt_ms=2).congestion("cubic")))
    stock.serve(net.server)
    outcome = netproof.test(net.client, net.target, "--time", 1, "--trials", 1, "--no-probe",
                            *options)
    assert outcome.json["stock_server"]
    assert_rate(outcome.mbps, above=low, wire=high)
    if "--bidir" in options:
        for way in ("forward", "reverse"):
            assert_rate(outcome.summary[f"{way}_bits_per_second"]["mean"] / 1e6, above=0, wire=20)


@pytest.mark.parametrize("options, round_trips", [
    (["--mode", "rr"], 1), (["--mode", "rr", "--udp"], 1), (["--mode", "connect"], 2)])
def test_native_transactions_against_a_stock_server(network, netproof, stock, options, round_trips):
    net = network(lab.pair(lab.ethernet(100 * lab.MBIT, rtt_ms=20)))
    stock.serve(net.server)
    outcome = netproof.test(net.client, net.target, "--time", 0.5, "--trials", 1, *options)
    assert 20e6 * round_trips <= outcome.summary["latency"]["min_ns"] < 30e6 * round_trips


def test_the_generic_layer_takes_stocks_count(network, generic, stock):
    net = network(lab.pair(lab.ethernet(20 * lab.MBIT).congestion("cubic")))
    stock.serve(net.server)
    outcome = generic.test(net.client, net.target, "--time", 1, "--trials", 1, "--no-probe")
    assert 16 <= outcome.mbps <= 19


def test_what_stock_cannot_do_is_named(host, netproof, stock):
    stock.serve(host)
    outcome = netproof.test(host, "127.0.0.1", "--udp", "--reverse", "--rate", "1M", status=1)
    assert "stock netserver cannot pace UDP" in outcome.json["error"]


def test_a_terminal_gets_the_red_flag_and_a_pipe_does_not(network, compat):
    link = lab.ethernet(1000 * lab.MBIT, rtt_ms=20)
    net = network(lab.pair(link), needs_cards=True)
    compat.serve(net.server)
    line = ["-H", net.target, "-l", "-500K", "--", "-s", "16K"]
    assert compat.run(net.client, *line).stderr == ""
    terminal = Terminal()
    assert compat.run(net.client, *line, stderr=terminal).returncode == 0
    flag = terminal.read_all()
    assert "RED FLAG" in flag and "% of the 941.5 Mbit/s" in flag
