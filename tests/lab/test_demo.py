"""The demo says so when it cannot emulate a link, and still measures something."""

import os
import sys

from lab import paths


def test_demo_falls_back_to_loopback_without_namespaces(host, build, tmp_path):
    refusing = tmp_path / "unshare"
    refusing.write_text("#!/bin/sh\necho 'Operation not permitted' >&2\nexit 1\n")
    refusing.chmod(0o755)
    done = host.run("env", f"PATH={tmp_path}:{os.environ['PATH']}", f"NETPROOF_BUILD={build}",
                    sys.executable, "-m", "lab.demo", cwd=paths.LAB.parent)
    assert done.returncode == 0, done.stderr
    notice, _, report = " ".join(done.stdout.split()).partition("$ netproof test")
    assert "No link can be emulated" in notice and "Operation not permitted" in notice
    assert "bit/s" in report
