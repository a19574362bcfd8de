"""The stock kernel runs a command, hands back what it did, and leaves nothing behind."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lab import paths, uml

pytestmark = [pytest.mark.usefixtures("host"), pytest.mark.cpu_heavy]


def test_output_status_input_modules_and_files_come_through(tmp_path):
    script = ('cat; grep -c "^sctp " /proc/modules; cat /proc/sys/net/core/rmem_max; '
              'ls /sys/class/net; echo "$1" >&2; echo kept >"$2/file"; test -w . || exit 3')
    done = uml.run("sh", "-c", script, "sh", "it's $HOME", tmp_path, modules=["sctp"],
                   writable=[tmp_path], input_text="in\n")
    assert (done.returncode, done.stderr) == (3, "it's $HOME\n")
    assert done.stdout.split() == ["in", "1", "212992", "lo"]
    assert (tmp_path / "file").read_text() == "kept\n"


def test_a_command_that_does_not_end_is_stopped():
    with pytest.raises(subprocess.TimeoutExpired):
        uml.run("sleep", 60, timeout_s=1)


def marked_processes(mark):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            if mark.encode() in environment.read_bytes():
                found.append(environment.parent.name)
        except OSError:
            pass
    return found


def test_nothing_outlives_a_killed_owner(tmp_path):
    mark = f"MARK={tmp_path}"
    command = [sys.executable, "-m", "lab.uml", "--", "sh", "-c", "echo up; sleep 60"]
    with subprocess.Popen(command, cwd=paths.LAB.parent, stdout=subprocess.PIPE,
                          env=os.environ | {"MARK": str(tmp_path)}) as owner:
        assert owner.stdout.readline() == b"up\n"
        assert len(marked_processes(mark)) > 2
        owner.kill()
    deadline = time.monotonic() + 10
    while marked_processes(mark):
        assert time.monotonic() < deadline
        time.sleep(0.05)
