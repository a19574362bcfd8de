import fcntl
import subprocess
from dataclasses import dataclass

import pytest

from lab.paths import ROOT
from support.programs import Netperf, Netproof, missing

LIST = ROOT / "tests/releases/commits.txt"
RELEASES = dict(line.split() for line in LIST.read_text().splitlines()
                if line and not line.startswith("#"))


@dataclass
class Version:
    netproof: Netproof
    compat: Netperf


@pytest.fixture(scope="session", params=RELEASES, ids=lambda commit: commit[:7])
def commit(request):
    if not (ROOT / ".git").exists():
        missing("releases are built from Git's history, and this source tree has none")
    with LIST.open() as lock:  # other workers want the same build
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(ROOT / "scripts/build-releases", capture_output=True, text=True)
    if done.returncode != 0:
        pytest.fail(done.stderr, pytrace=False)
    return request.param


@pytest.fixture
def schema(commit):
    return int(RELEASES[commit])


@pytest.fixture
def old(commit, tmp_path):
    folder = ROOT / "build-releases" / commit
    return Version(Netproof(folder / "netproof", tmp_path),
                   Netperf(folder / "compat/netperf", folder / "compat/netserver", tmp_path))


@pytest.fixture
def new(netproof, compat):
    return Version(netproof, compat)


@pytest.fixture(params=["old client", "old server"])
def versions(request, old, new):
    """The client's version, then the server's."""
    return (old, new) if request.param == "old client" else (new, old)
