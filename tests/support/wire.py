"""The native protocol, written out again by hand, for mock clients and servers."""

import json
import socket
import struct
from typing import Any

from lab import Host
from support.programs import PORT

OPENING_BYTES = 656


def opening(second_word: int, magic: bytes, rest: bytes = b"") -> bytes:
    head = b"NPEX" + struct.pack(">I", second_word) + magic + struct.pack(">I", 1)
    return (head + rest).ljust(OPENING_BYTES, b"\0")


def hello(nonce: bytes = b"") -> bytes:
    return opening(0xFFFFFFFF, b"netproof, hello.", nonce)


def welcome(refusal: int = 0, wants_key: bool = False, reason: bytes = b"") -> bytes:
    return opening(refusal, b"netproof welcome", struct.pack(">I36x", wants_key) + reason)


class Line:
    """One end of a TCP connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        connection.settimeout(15)

    def read(self, count: int) -> bytes:
        """Returns less only at the end of input."""
        data = b""
        try:
            while len(data) < count and (more := self.socket.recv(count - len(data))):
                data += more
        except ConnectionResetError:
            pass
        return data

    def is_hung_up(self) -> bool:
        """Reads to the end; a peer that stays makes that time out."""
        return len(self.read(1 << 20)) < 1 << 20

    def send(self, kind: str, **fields: Any) -> None:
        body = json.dumps({"type": kind, **fields}).encode()
        self.socket.sendall(struct.pack(">I", len(body)) + body)

    def receive(self) -> dict[str, Any]:
        return dict(json.loads(self.read(struct.unpack(">I", self.read(4))[0])))

    def ask(self, kind: str, **fields: Any) -> dict[str, Any]:
        self.send(kind, **fields)
        return self.receive()


def connect(connection: socket.socket, target: str, first: bytes = b"", source: str = "") -> Line:
    line = Line(connection)
    connection.bind((source, 0))
    connection.connect((target, PORT))
    connection.sendall(first)
    return line


def dial(host: Host, target: str, first: bytes = b"") -> Line:
    return connect(host.open_socket(), target, first)


def greeted(host: Host, target: str) -> Line:
    line = dial(host, target, hello())
    assert line.read(OPENING_BYTES)[4:24] == b"\0\0\0\0netproof welcome"
    assert line.ask("greeting")["type"] == "greeting"
    return line


def listen(host: Host) -> socket.socket:
    listener = host.open_socket()
    listener.bind(("", PORT))
    listener.listen()
    listener.settimeout(15)
    return listener


def crowd(host: Host, target: str, count: int) -> list[Line]:
    """Connections that say nothing."""
    lines = [Line(connection) for connection in host.open_sockets(count)]
    for line in lines:
        line.socket.connect((target, PORT))
    return lines
