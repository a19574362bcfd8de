"""Signalling the processes of a lab host, and giving them a terminal."""

import contextlib
import os
import pty
import signal

from lab import Host


def signal_all(host: Host, number: int) -> None:
    """SIGKILL stops them all first, so that none sees another die and ends in good order."""
    if number == signal.SIGKILL:
        signal_all(host, signal.SIGSTOP)
    for pid in host.processes():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Terminal:
    """A pseudo-terminal that can be given to a program as its output."""

    def __init__(self) -> None:
        self._screen, self._device = pty.openpty()

    def fileno(self) -> int:
        return self._device

    def read_all(self) -> str:
        """Returns when every program that writes here has ended, and closes the terminal."""
        os.close(self._device)
        shown = b""
        with contextlib.suppress(OSError):  # Linux marks the end with EIO
            while more := os.read(self._screen, 4096):
                shown += more
        os.close(self._screen)
        return shown.decode()
