"""Runs one case and prints its record. Each case gets a process, or a kernel, of its own."""

import json
import subprocess
import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import lab
from lab import paths
from lab.entry import exit_after
from lab.host import Argument
from lab.lateness import Sleeper
from lab.netem import netem

from .case import Case
from .draw import draw_case
from .record import Record

PORT = 12865
REFERENCE_PORT = 12866
REFERENCE_S = 30
TIMEOUT_S = 90
LEAST_IDLE_CORES = 0.1


class Setup(NamedTuple):
    emulator: str
    server: str
    seed: int
    tested: str  # the build folder
    reference: bool
    firewall: bool

    @property
    def program(self) -> Path:
        return Path(self.tested) / ("netproof-generic" if self.server == "generic" else "netproof")


def topology(case: Case) -> AbstractContextManager[lab.Pair]:
    if not case.on_relay:
        return netem(case.link)
    return lab.routed(case.link) if case.routed else lab.pair(case.link)


def serve(net: lab.Pair, case: Case, port: int, *argv: Argument) -> None:
    server = net.server.start(*argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    net.server.wait_listening(port, server, timeout_s=TIMEOUT_S, ipv6=case.ipv6)


def serve_stock(net: lab.Pair, case: Case, port: int) -> None:
    serve(net, case, port, paths.peer("netserver"), "-D", "-p", port, "-6" if case.ipv6 else "-4")


def run_netproof(net: lab.Pair, case: Case, setup: Setup, target: str) -> dict[str, Any]:
    options = list(case.options)
    if setup.server == "generic" and case.ceiling_is_known and "--link" not in options:
        options += ["--link", f"{case.link.client.card_bps:.0f}"]  # that layer cannot ask a card
    try:
        done = net.client.run(setup.program, "test", "--json", *options, target,
                              timeout_s=TIMEOUT_S)
        return dict(json.loads(done.stdout))
    except subprocess.TimeoutExpired:
        return {"error": f"no result after {TIMEOUT_S} s"}
    except json.JSONDecodeError:
        return {"error": f"no result, and status {done.returncode}: {done.stderr.strip()[-200:]}"}


def reference_bps(net: lab.Pair, case: Case, target: str) -> float | None:
    """It comes second, so that burst credit is spent and it measures the lasting rate."""
    serve_stock(net, case, REFERENCE_PORT)
    test = "TCP_MAERTS" if case.reverse else "TCP_STREAM"
    try:
        done = net.client.run(paths.peer("netperf"), "-H", target, "-p", REFERENCE_PORT, "-P", 0,
                              "-l", REFERENCE_S, "-t", test, "-f", "k", "--", "-o", "THROUGHPUT",
                              timeout_s=TIMEOUT_S)
        return float(done.stdout) * 1000 or None
    except (subprocess.TimeoutExpired, ValueError):
        return None


def idle_s() -> float:
    return float(Path("/proc/uptime").read_text().split()[1])


def needs_free_cpu(case: Case) -> bool:
    """A thread that mostly sleeps wakes on time even when one with work to do cannot keep up."""
    return case.on_relay and not case.alone and (
        "--udp" in case.options or case.capacity_bps > 400 * lab.MBIT)


def measure(net: lab.Pair, case: Case, setup: Setup) -> Record:
    if case.on_relay and not net.cards_report_speed:
        raise lab.LabUnavailable("the cards need /dev/net/tun: run this as root")
    if case.idle_side:
        getattr(net, case.idle_side).launcher += ["chrt", "--idle", "0"]
    if setup.server == "stock":
        serve_stock(net, case, PORT)
    elif setup.server == "iperf3":
        serve(net, case, PORT, paths.peer("iperf3"), "-s", "-p", PORT)
    else:
        serve(net, case, PORT, setup.program, "serve")
    target = net.target6 if case.ipv6 else net.target
    idle_before_s = idle_s()
    with Sleeper() as sleeper:
        start_s = time.monotonic()
        result = run_netproof(net, case, setup, target)
        record = Record(case.name, setup.emulator, setup.server, setup.seed, str(case), case.truth,
                        result, time.monotonic() - start_s)
        if setup.reference and case.comparable:
            record.reference_bps = reference_bps(net, case, target)
    # A case that exhausts a CPU makes the sleeper late by design.
    witnesses = [*([net.relay.lateness()] if net.relay else []),
                 *([] if case.alone else [sleeper.lateness])]
    record.spoilt = next((str(late) for late in witnesses if late.spoils(sleeper.elapsed_s)), "")
    idle_cores = (idle_s() - idle_before_s) / sleeper.elapsed_s
    if needs_free_cpu(case) and idle_cores < LEAST_IDLE_CORES:
        record.spoilt = record.spoilt or "no CPU was free"
    return record


def main() -> None:
    setup = Setup(*json.loads(sys.argv[1]))
    case = draw_case(sys.argv[2], setup.seed, setup.emulator, setup.firewall)
    with topology(case) as net:
        print(measure(net, case, setup).to_json(), flush=True)


if __name__ == "__main__":
    exit_after("accuracy", main)
