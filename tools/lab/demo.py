"""Replays the founding example on emulated links. Run it through scripts/demo."""

import os
import subprocess
import textwrap
from contextlib import ExitStack

from . import paths
from .entry import exit_after
from .host import LabError
from .link import GBIT, KIB, MBIT, ethernet
from .topology import Pair, pair, switched

PORT = 12865

HEALTHY = ethernet(100 * MBIT)
FAULTY = ethernet(GBIT, rtt_ms=6.4).receive_buffer(48 * KIB)

STORY = """In 2006 a netperf result of 4.86 on gigabit Ethernet was published as proof that an
operating system was slow. A reader got more than 11 from two old machines with 100 Mbit cards.
netperf printed both numbers in the same voice. Here are two such links, emulated."""
HEALTHY_TITLE = "1. Two hosts with 100 Mbit/s cards, through two switches."
FAULTY_TITLE = """2. Two hosts with gigabit cards. Nobody knows what was wrong in 2006, so this link
has one fault that would give such a number. netproof is not told which."""
NO_TAP = """This user may not open /dev/net/tun, so the emulated cards cannot report their speed,
and it is stated with --link."""


def tell(text: str) -> None:
    print("\n" + textwrap.fill(text, 80), flush=True)


def show(argv: list[str], net: Pair | None = None) -> None:
    print("\n$", *argv, flush=True)
    subprocess.run(net.client.command(*argv) if net else argv, check=True, timeout=120)


def replay(title: str, net: Pair, stated_link: str) -> None:
    tell(title)
    server = net.server.start("netproof", "serve", stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL)
    net.server.wait_listening(PORT, server)
    show(["netperf", "-fM", "-H", net.target, "-tTCP_STREAM", "--", "-m1472"], net)
    stated = [] if net.cards_report_speed else ["--link", stated_link]
    show(["netproof", "test", net.target, *stated], net)


def demonstrate() -> None:
    with ExitStack() as stack:
        try:
            healthy = stack.enter_context(switched(HEALTHY))
            faulty = stack.enter_context(pair(FAULTY))
        except LabError as reason:
            tell(f"No link can be emulated: {reason}. Instead, this tests netproof's embedded "
                 "server on loopback, which involves no wire.")
            show(["netproof", "test"])
            return
        tell(STORY)
        if not healthy.cards_report_speed:
            tell(NO_TAP)
        replay(HEALTHY_TITLE, healthy, "100M")
        replay(FAULTY_TITLE, faulty, "1G")


def main() -> None:
    build = paths.build_folder()
    os.environ["PATH"] = f"{build}:{build / 'compat'}:{os.environ['PATH']}"
    demonstrate()


if __name__ == "__main__":
    exit_after("demo", main)
