"""Where the project's programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAB = ROOT / "tools" / "lab"
PEERS = ROOT / ".cache" / "peers" / "bin"


def build_folder() -> Path:
    return Path(os.environ.get("NETPROOF_BUILD", ROOT / "build")).resolve()


def peer(name: str) -> Path:
    """A packaged program that scripts/setup has unpacked, such as stock netperf."""
    return PEERS / name
