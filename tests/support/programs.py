"""Running the programs under test on lab hosts."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import pytest

from lab import Host, LabError, paths
from lab.host import Argument, Process

PORT = 12865
IPERF3_PORT = 5201


def missing(what: str) -> NoReturn:
    """Skips the test; in CI, where nothing may be missing, fails it."""
    if os.environ.get("NETPROOF_REQUIRE_TOOLS"):
        pytest.fail(what)
    pytest.skip(what)


def tool(name: str) -> Path:
    """A program that scripts/setup unpacked, or else one on the path."""
    found = shutil.which(paths.peer(name)) or shutil.which(name)
    return Path(found or missing(f"{name} is not here: run scripts/setup"))


def condensed(json_text: str) -> str:
    """The start of it, without layout, unknown values and long fractions: a CI log is short."""
    text = re.sub(r'\n *("\w+": null,?)?', "", json_text)
    return re.sub(r"(\d\.\d{3})\d+", r"\1", text)[:6000]


@dataclass
class Server:
    process: Process
    port: int
    log_path: Path

    def log(self) -> str:
        """Standard output and error so far."""
        return self.log_path.read_text(errors="replace")

    def stop(self, timeout_s: float = 10) -> int:
        """Sends SIGTERM and returns the exit status."""
        self.process.terminate()
        return self.process.wait(timeout_s)


@dataclass
class Outcome:
    """A finished command that was run with --json."""

    returncode: int
    stdout: str = field(repr=False)
    stderr: str
    json: dict[str, Any] = field(repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        return dict(self.json["summary"])

    @property
    def mbps(self) -> float:
        return float(self.summary["bits_per_second"]["mean"]) / 1e6

    @property
    def verdict(self) -> str:
        return str(self.summary["verdict"])

    @property
    def limit(self) -> dict[str, Any] | None:
        """The diagnosis: the first finding whose role is `limit`."""
        return next((found for found in self.json["findings"] if found["role"] == "limit"), None)

    @property
    def warnings(self) -> list[str]:
        return [found["cause"] for found in self.json["findings"] if found["role"] == "warning"]


def start_server(host: Host, *argv: Argument, folder: Path, port: int = PORT) -> Server:
    """Starts any server with its output in a file under `folder`, and waits until it listens."""
    with tempfile.NamedTemporaryFile(dir=folder, prefix="server-", delete=False) as log:
        process = host.start(*argv, stdout=log, stderr=subprocess.STDOUT)
    server = Server(process, port, Path(log.name))
    try:
        host.wait_listening(port, process)
    except LabError as error:
        pytest.fail(f"{error}\n{server.log()}")
    return server


@dataclass
class Netproof:
    """One build of netproof. It can stand in a command line for its own path."""

    path: Path
    log_folder: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def run(self, *args: Argument, timeout_s: float = 60,
            **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs outside the lab: only for commands that send nothing, such as check and report."""
        defaults: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run([self.path, *map(str, args)], text=True, timeout=timeout_s,
                              **(defaults | options))

    def serve(self, host: Host, *args: Argument, port: int = PORT) -> Server:
        chosen = [] if port == PORT else ["--port", str(port)]
        return start_server(host, self.path, "serve", *chosen, *args, folder=self.log_folder,
                            port=port)

    def json(self, host: Host, command: str, *args: Argument, status: int | None = 0,
             timeout_s: float = 60) -> Outcome:
        """Runs `netproof COMMAND --json ARGS` and checks its exit status, unless that is None."""
        done = host.run(self.path, command, "--json", *args, timeout_s=timeout_s)
        print(done.stderr, condensed(done.stdout), sep="\n")  # pytest shows it if the test fails
        assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
        return Outcome(done.returncode, done.stdout, done.stderr, json.loads(done.stdout))

    def test(self, host: Host, *args: Argument, status: int | None = 0,
             timeout_s: float = 60) -> Outcome:
        return self.json(host, "test", *args, status=status, timeout_s=timeout_s)


@dataclass
class Netperf:
    """A netperf and netserver: the stock ones, or ours under those names."""

    netperf: Path
    netserver: Path
    log_folder: Path

    def serve(self, host: Host, *args: Argument, port: int = PORT) -> Server:
        return start_server(host, self.netserver, "-D", "-p", port, *args, folder=self.log_folder,
                            port=port)

    def run(self, host: Host, *args: Argument, **options: Any) -> subprocess.CompletedProcess[str]:
        return host.run(self.netperf, *args, **options)


@dataclass
class Iperf3:
    """The stock iperf3, or netproof under that name."""

    path: Path
    log_folder: Path

    def serve(self, host: Host, *args: Argument, port: int = IPERF3_PORT) -> Server:
        return start_server(host, self.path, "-s", "--forceflush", "-p", port, *args,
                            folder=self.log_folder, port=port)

    def run(self, host: Host, *args: Argument, **options: Any) -> subprocess.CompletedProcess[str]:
        return host.run(self.path, *args, **options)

    def start(self, host: Host, *args: Argument) -> Process:
        return host.start(self.path, *args, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def json(self, host: Host, *args: Argument) -> dict[str, Any]:
        """The document of a run that must succeed."""
        done = self.run(host, "-J", *args)
        document = dict(json.loads(done.stdout))
        assert (done.returncode, document.get("error")) == (0, None), document.get("error")
        return document
