"""A result with its truth, kept as one compressed JSON file."""

import json
import lzma
import subprocess
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lab import LabError

from .case import Truth

SUFFIX = ".json.xz"


@dataclass
class Record:
    name: str
    emulator: str
    server: str
    seed: int
    path: str  # in one line
    truth: Truth
    result: dict[str, Any]  # what netproof printed
    seconds: float
    build: str = ""  # a digest of the program
    spoilt: str = ""  # how late the machine ran, if that was too late
    reference_bps: float | None = None
    faults_when_stored: list[str] | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        fields = json.loads(text)
        return cls(**fields | {"truth": Truth(**fields["truth"])})

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = folder / f"{self.name}.part"
        unfinished.write_bytes(lzma.compress(self.to_json().encode()))
        unfinished.replace(folder / f"{self.name}{SUFFIX}")

    def replayed(self, build: Path) -> "Record":
        """With what that build's rules make of the same evidence."""
        if "spec" not in self.result:  # netproof printed no result
            return self
        done = subprocess.run([build / "tools" / "accuracy" / "replay", "/dev/stdin"], timeout=60,
                              input=json.dumps(self.result), capture_output=True, text=True)
        if done.returncode != 0:
            raise LabError(f"{self.name}: {done.stderr.strip() or 'replay crashed'}")
        return replace(self, result=json.loads(done.stdout))


def load(path: Path) -> Record:
    try:
        return Record.from_json(lzma.decompress(path.read_bytes()))
    except (lzma.LZMAError, ValueError, TypeError, KeyError) as error:
        raise LabError(f"{path} is not a kept result ({error})") from None


def load_all(folder: Path) -> list[Record]:
    return [load(path) for path in sorted(folder.rglob(f"*{SUFFIX}"))]
