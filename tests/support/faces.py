"""One test, said in either command line, so that a fault can be put to both."""

import re
import subprocess
from dataclasses import dataclass
from typing import Any

from lab import Host
from lab.host import Argument, Process
from support.programs import Netperf, Netproof

# The native options, and netperf's, for each kind of traffic. netperf's pacing does not make up for
# a late wake, so with intervals of 1 ms its rate would be the scheduler's.
WORK: dict[str, tuple[str, str]] = {
    "tcp": ("", ""),
    "tcp-back": ("--reverse", "-t TCP_MAERTS"),
    "udp": ("--udp --rate 10M", "-t UDP_STREAM -b 10 -w 10 -- -m 1250 -R 1"),
    "udp-back": ("--udp --rate 10M --reverse",
                 "-t OMNI -b ,10 -w ,10 -- -T udp -d recv -m ,1250 -R 1 -o THROUGHPUT"),
    "udp-flood": ("--udp --rate 40M", "-t UDP_STREAM -b 20 -w 5 -- -m 1250 -R 1"),
    "udp-rr": ("--udp --mode rr", "-t UDP_RR"),
}
UNITS = {"bit/s": 1e-6, "kbit/s": 1e-3, "Mbit/s": 1, "Gbit/s": 1e3, "transactions/s": 1}


@dataclass
class Face:
    native: bool
    netproof: Netproof
    compat: Netperf

    def argv(self, target: str, work: str = "tcp", seconds: int = 1) -> list[Argument]:
        if self.native:
            return [self.netproof.path, "test", target, "--trials", 1, "--time", seconds,
                    "--no-probe", *WORK[work][0].split()]
        return [self.compat.netperf, "-P", 0, "-H", target, "-l", seconds, *WORK[work][1].split()]

    def run(self, host: Host, target: str, work: str = "tcp", seconds: int = 1,
            **options: Any) -> subprocess.CompletedProcess[str]:
        """Fails unless the client ends within the length of the test and 10 s."""
        return host.run(*self.argv(target, work, seconds), timeout_s=seconds + 10, **options)

    def start(self, host: Host, target: str, work: str = "tcp", seconds: int = 1) -> Process:
        return host.start(*self.argv(target, work, seconds), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE)

    def figure(self, stdout: str) -> float | None:
        """The delivered rate in Mbit/s or transactions a second, if one was printed."""
        if not self.native:
            found = re.findall(r"(?:^| )(\d+\.\d\d) *$", stdout, re.M)
            return float(found[-1]) if found else None
        match = re.search(rf"^  ([\d.,]+) ({'|'.join(UNITS)})", stdout, re.M)
        return float(match[1].replace(",", "")) * UNITS[match[2]] if match else None
