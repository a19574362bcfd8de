"""A running relay (see relay/main.c) between two hosts."""

import subprocess
from dataclasses import asdict
from typing import NamedTuple

from . import paths
from .host import Host, LabError
from .lateness import Lateness
from .link import Lane, Link

CARD_QUEUE_FRAMES = 4096
CODEL_TARGET_NS = 5_000_000
OPTION_KINDS = {"window_scaling": 3, "sack": 4, "timestamps": 8}
CHANCES = ("loss", "collision", "reorder", "bad_share", "bad_loss")


class Port(NamedTuple):
    host: Host
    interface: str


class FrameCounts(NamedTuple):
    passed: int
    overflowed: int  # found the queue full
    lost: int  # to any other fault


def can_make_tap(host: Host) -> bool:
    return host.run("sh", "-c", ": <>/dev/net/tun").returncode == 0


def relay_settings(link: Link, lane: Lane) -> str:
    """The relay's settings have Lane's names, in nanoseconds and parts per million."""
    if lane.aqm not in (None, "codel"):
        raise LabError(f"the relay has no {lane.aqm}: use the netem topology")
    numbers = asdict(lane) | {
        "queue_bytes": link.queue_bytes(lane),
        "stripped_options": sum({1 << OPTION_KINDS[name] for name in lane.stripped_options}),
    }
    numbers["codel_target_ns"] = CODEL_TARGET_NS if numbers.pop("aqm") else 0
    for name in list(numbers):
        if name.endswith("_ms"):
            numbers[name.removesuffix("_ms") + "_ns"] = numbers.pop(name) * 1e6
        elif name in CHANCES:
            numbers[name + "_ppm"] = numbers.pop(name) * 1e6
    return " ".join(f"{name}={round(number)}" for name, number in numbers.items())


class Wire:
    """Gives each of two hosts a card, and carries frames between them as `link` describes."""

    def __init__(self, closet: Host, tap: bool, link: Link, ports: tuple[Port, Port]) -> None:
        """The relay runs in `closet`, out of sight of both hosts."""
        relay = paths.build_folder() / "lab" / "lab-relay"
        if not relay.exists():
            raise LabError(f"{relay} is missing: run scripts/build, or set NETPROOF_BUILD")
        self.link = link
        cards = ["card0", "card1"]
        devices = cards if tap else [self._add_veth(closet, card, port)
                                     for card, port in zip(cards, ports)]
        self.process = closet.start_fixture(
            relay, "tap" if tap else "packet", *devices, link.seed,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.reshape(link)
        closet.ip(*(f"link set {card} netns {port.host.pid} name {port.interface} "
                    f"mtu {link.mtu_bytes} txqueuelen {CARD_QUEUE_FRAMES}"
                    for card, port in zip(cards, ports)))
        for host, interface in ports:
            if not tap:
                host.configure("ethtool", "-K", interface, "tx-udp-segmentation", "off")
            if not link.offload:
                host.configure("ethtool", "-K", interface, "tso", "off")

    def _add_veth(self, closet: Host, card: str, port: Port) -> str:
        inner = f"{port.host.pid}{port.interface}"
        closet.ip(f"link add name {inner} mtu {self.link.mtu_bytes} type veth peer name {card}",
                  f"link set {inner} addrgenmode none", f"link set {inner} up")
        return inner

    def _ask(self, command: str) -> list[int]:
        assert self.process.stdin and self.process.stdout
        try:
            print(command, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
        except BrokenPipeError:
            answer = ""
        if not answer:
            raise LabError(f"the relay ended with status {self.process.wait()} on '{command}'")
        return list(map(int, answer.split()))

    def _apply(self, link: Link) -> None:
        for index, lane in enumerate((link.forward, link.reverse)):
            self._ask(f"{index} {relay_settings(link, lane)}")

    def reshape(self, link: Link) -> None:
        """Changes both lanes while traffic flows. The hosts stay as they are."""
        self.link = link
        self._apply(link)

    def cut(self) -> None:
        """Loses every frame from now on, with no sign at either end."""
        self._apply(self.link.loss(1, "both"))

    def mend(self) -> None:
        self._apply(self.link)

    def frames(self) -> tuple[FrameCounts, FrameCounts]:
        """What became of the frames so far, forward and in reverse."""
        return FrameCounts(*self._ask("0")), FrameCounts(*self._ask("1"))

    def lateness(self) -> Lateness:
        """How far the relay has fallen behind real time so far."""
        return Lateness(*(time_ns / 1e9 for time_ns in self._ask("late")))
