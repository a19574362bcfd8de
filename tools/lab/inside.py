"""Small jobs that must run inside a host: inside.py JOB ARGUMENT..."""

import contextlib
import ctypes
import fcntl
import os
import select
import signal
import socket
import struct
import sys
import time
from collections.abc import Callable

SIOCETHTOOL = 0x8946
ETHTOOL_SSET = 2
SO_MAX_PACING_RATE = 47
MODE_BITS_BY_MBPS = {10: 0x3, 100: 0xC, 1000: 0x30, 2500: 0x8000, 10000: 0x1000}
AUTONEG_AND_TWISTED_PAIR_BITS = 0xC0
DATAGRAM_BYTES = 1200
LIFETIME_S = 3600


def hand_over_sockets(channel_fd: str, count: str, family: str, kind: str) -> None:
    made = [socket.socket(int(family), int(kind)) for _ in range(int(count))]
    socket.send_fds(socket.socket(fileno=int(channel_fd)), [b"."], [one.fileno() for one in made])


def modes_up_to(top_mbps: str) -> int:
    modes = (bits for mbps, bits in MODE_BITS_BY_MBPS.items() if mbps <= int(top_mbps))
    return sum(modes) | AUTONEG_AND_TWISTED_PAIR_BITS


def set_link_modes(name: str, mbps: str, duplex: str, own_mbps: str, partner_mbps: str) -> None:
    """A TAP device reports whatever it is given, but ethtool cannot give it supported modes."""
    settings = ctypes.create_string_buffer(struct.pack(
        "=IIIHB3xBx8xH2xI8x", ETHTOOL_SSET, modes_up_to(own_mbps), modes_up_to(own_mbps),
        int(mbps) & 0xFFFF, duplex == "full", True, int(mbps) >> 16, modes_up_to(partner_mbps)))
    with socket.socket() as handle:
        request = struct.pack("16sP16x", name.encode(), ctypes.addressof(settings))
        fcntl.ioctl(handle, SIOCETHTOOL, request)


def send_udp(address: str, port: str, rate_bps: str) -> None:
    interval_s = DATAGRAM_BYTES * 8 / int(rate_bps)
    payload = bytes(DATAGRAM_BYTES)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        print(flush=True)
        due = time.monotonic()
        end = due + LIFETIME_S
        while (now := time.monotonic()) < end:
            due = max(due, now - 0.02)
            while due < now:
                with contextlib.suppress(OSError):  # the link may be down
                    sender.sendto(payload, (address, int(port)))
                due += interval_s
            time.sleep(0.001)


def send_tcp(address: str, port: str, rate_bps: str) -> None:
    payload = bytes(1 << 17)
    with socket.create_connection((address, int(port))) as sender:
        if int(rate_bps):
            sender.setsockopt(socket.SOL_SOCKET, SO_MAX_PACING_RATE, int(rate_bps) // 8)
        print(flush=True)
        end = time.monotonic() + LIFETIME_S
        while time.monotonic() < end:
            sender.sendall(payload)


def discard_tcp(port: str) -> None:
    room = bytearray(1 << 20)
    with socket.create_server(("", int(port))) as listener, listener.accept()[0] as flow:
        while flow.recv_into(room, len(room), socket.MSG_TRUNC | socket.MSG_WAITALL):
            pass


def run_paused(after_s: str, length_s: str, *argv: str) -> None:
    """Becomes the program, and leaves a child to stop it. A pidfd cannot reach a stranger."""
    program = os.pidfd_open(os.getpid())
    if os.fork():
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
        os.execvp(argv[0], argv)
    os.closerange(0, program)
    os.setsid()
    for wait_s, order in ((after_s, signal.SIGSTOP), (length_s, signal.SIGCONT)):
        if not select.select([program], [], [], float(wait_s))[0]:
            signal.pidfd_send_signal(program, order)


JOBS: dict[str, Callable[..., None]] = {
    "sockets": hand_over_sockets,
    "link-modes": set_link_modes,
    "send-udp": send_udp,
    "send-tcp": send_tcp,
    "discard-tcp": discard_tcp,
    "run-paused": run_paused,
}

if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):  # the other host was closed first
        JOBS[sys.argv[1]](*sys.argv[2:])
