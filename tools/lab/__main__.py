"""Brings a link up, runs a command or a shell on it, and takes it down."""

import argparse
import math
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from . import catalogue, paths, uml
from .entry import exit_after
from .host import LabError, is_inside_uml
from .lateness import Sleeper
from .link import MBIT, Link, ethernet
from .netem import netem
from .topology import Pair, pair, routed, switched, veth

PORT = 12865
TOPOLOGIES: dict[str, Callable[[Link], AbstractContextManager[Pair]]] = {
    "pair": pair,
    "switched": switched,
    "routed": routed,
    "nat": lambda link: routed(link, nat=True),
    "forwarded": lambda link: routed(link, forwarded_port=PORT),
    "veth": veth,
    "netem": netem,
}


def number_between(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"'{text}' is not a number from {low:g} to {high:g}")
        return value
    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/lab", description=__doc__, epilog=catalogue.describe(),
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mbps", type=number_between(1, 9999), default=100,
                        help="the link's rate in Mbit/s (100)")
    parser.add_argument("--rtt", type=number_between(0, 5000), default=0.2, metavar="MS",
                        help="the idle round trip (0.2)")
    parser.add_argument("--fault", action="append", default=[], metavar="NAME[:KEY=VALUE,...]",
                        help="may be repeated; see below")
    parser.add_argument("--congestion", metavar="NAME", help="such as cubic or bbr")
    parser.add_argument("--seed", type=int, default=1, help="for everything random (1)")
    parser.add_argument("--topology", choices=TOPOLOGIES, default="pair",
                        help="netem is a router on the stock kernel; the rest use the relay (pair)")
    parser.add_argument("--timeout", type=number_between(1, 86400), default=120, metavar="SECONDS",
                        help="for the stock kernel (120)")
    parser.add_argument("--serve", default="netproof serve", metavar="COMMAND",
                        help="what the server runs (netproof serve); '' for nothing")
    parser.add_argument("--on", choices=["client", "server"], default="client",
                        help="where COMMAND runs (client)")
    parser.add_argument("command", nargs="*", metavar="-- COMMAND", help="default: a shell")
    return parser.parse_args()


def describe_link(options: argparse.Namespace) -> Link:
    rate_bps = options.mbps * MBIT
    link = Link() if options.topology == "veth" else ethernet(rate_bps, options.rtt)
    for fault in options.fault:
        link = catalogue.apply(fault, link, rate_bps)
    return link.seeded(options.seed).congestion(options.congestion)


def use(net: Pair, options: argparse.Namespace) -> int:
    if options.serve:
        server = net.server.start(*shlex.split(options.serve), stdout=subprocess.DEVNULL,
                                  preexec_fn=os.setpgrp)
        net.server.wait_listening(None, server)
    host, other = (net.client, net.server) if options.on == "client" else (net.server, net.client)
    if not options.command:
        print(f"This shell is on {host.name}. The server is at {net.target} and {net.target6}.\n"
              f"A shell on {other.name}, from another terminal:\n"
              f"  {shlex.join(other.command('bash'))}\n"
              "Leave this shell to take the link down.", file=sys.stderr)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command
    status = subprocess.call(host.command(*(options.command or [os.environ.get("SHELL", "sh")])))
    return status if status >= 0 else 128 - status


def main() -> int:
    options = parse_arguments()
    os.environ["PATH"] = f"{paths.build_folder()}:{paths.PEERS}:{os.environ['PATH']}"
    link = describe_link(options)
    if options.topology == "netem" and not is_inside_uml():
        if not options.command:
            raise LabError("the stock kernel has no terminal: give a command after --")
        return uml.show([sys.executable, "-m", "lab", *sys.argv[1:]], [], [], options.timeout)
    with TOPOLOGIES[options.topology](link) as net, Sleeper() as sleeper:
        status = use(net, options)
        late = net.relay.lateness() if net.relay else sleeper.lateness
        if late.spoils(sleeper.elapsed_s):
            print(f"lab: the machine was too busy to trust this run: {late}", file=sys.stderr)
        return status


if __name__ == "__main__":
    exit_after("lab", main)
