"""Running one netperf command line in several pairings of client and server at once."""

import shlex
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from lab import Host
from support.programs import Netperf

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def together(job: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Runs the job on every item at the same time."""
    listed = list(items)
    with ThreadPoolExecutor(len(listed)) as pool:
        return list(pool.map(job, listed))


def keys(output: str) -> dict[str, str]:
    """The lines that -k prints."""
    return dict(line.split("=", 1) for line in output.splitlines() if "=" in line)


@dataclass
class Pairing:
    """A client, on a host from which a server can be reached."""

    name: str
    client: Netperf
    host: Host

    def attempt(self, line: str, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.client.run(self.host, *shlex.split(line), **options)

    def run(self, line: str, **options: Any) -> str:
        """Standard output of a run that must succeed."""
        done = self.attempt(line, **options)
        assert done.returncode == 0, f"{self.name}: {line}: {done.stderr}{done.stdout}"
        return done.stdout
