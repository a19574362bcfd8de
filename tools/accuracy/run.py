"""Runs netproof on cases, several at a time, and keeps each result."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import lab
from lab import paths

from .cases import Case

PORT = 12865
TIMEOUT_S = 90
PROGRAMS = ("native", "generic", "stock")


def cpu_cost(case: Case) -> float:
    """The part of a two-core machine that a case needs to itself, its UDP experiments included."""
    return 0.9 if case.needs_cpu else 0.09 + 0.6 * case.rate_bps / lab.GBIT


def diagnose(case: Case, programs: str) -> dict[str, Any]:
    client = paths.build_folder() / ("netproof-generic" if programs == "generic" else "netproof")
    serve = [paths.peer("netserver"), "-D"] if programs == "stock" else [client, "serve"]
    # The generic layer cannot ask a card for its speed.
    unstated = programs == "generic" and "--link" not in case.options
    options = [*case.options, *(["--link", f"{case.rate_bps:.0f}"] if unstated else [])]
    with lab.pair(case.link) as net:
        if not net.cards_report_speed:
            raise lab.LabUnavailable("the cards need /dev/net/tun: run this as root")
        if case.idle_side:
            getattr(net, case.idle_side).launcher += ["chrt", "--idle", "0"]
        server = net.server.start(*map(str, serve), stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL)
        net.server.wait_listening(PORT, server)
        start_s = time.monotonic()
        try:
            done = net.client.run(client, "test", "--json", *options, net.target,
                                  timeout_s=TIMEOUT_S)
            document: dict[str, Any] = json.loads(done.stdout)
        except (subprocess.TimeoutExpired, json.JSONDecodeError) as error:
            document = {"schema": 1, "kind": "test", "error": str(error)}
        return document | {"wall_seconds": time.monotonic() - start_s}


def result_path(folder: Path, case: Case) -> Path:
    return folder / f"{case.name}.json"


def run_missing(cases: list[Case], folder: Path, programs: str, load: float) -> None:
    """Starts the costliest case that fits beside those that run, until none is left."""
    waiting = sorted((case for case in cases if not result_path(folder, case).exists()),
                     key=cpu_cost, reverse=True)
    running: list[Case] = []
    changed = threading.Condition()

    def run(case: Case) -> None:
        try:
            result_path(folder, case).write_text(json.dumps(diagnose(case, programs)))
            print(f"{case.name}: {case} ({len(waiting)} waiting)", file=sys.stderr)
        finally:
            with changed:
                running.remove(case)
                changed.notify()

    def next_that_fits() -> Case | None:
        room = load - sum(map(cpu_cost, running))
        return next((case for case in waiting if not running or cpu_cost(case) <= room), None)

    with ThreadPoolExecutor(max(len(waiting), 1)) as pool:
        started = []
        while waiting:
            with changed:
                case = changed.wait_for(next_that_fits)
                assert case
                waiting.remove(case)
                running.append(case)
            started.append(pool.submit(run, case))
            for future in started:
                if future.done():
                    future.result()
        for future in started:
            future.result()


def load_result(folder: Path, case: Case, replay: bool) -> dict[str, Any]:
    """The saved result, or what today's rules make of its evidence."""
    path = result_path(folder, case)
    document: dict[str, Any] = json.loads(path.read_text())
    if replay:
        judge = paths.build_folder() / "tools" / "accuracy" / "replay"
        document |= json.loads(subprocess.check_output([judge, path]))
    return document
