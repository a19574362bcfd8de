"""Times a mesh of lab hosts with one slow port.

Usage: PYTHONPATH=tools:tests python3 tests/fleet/scale.py
"""

import argparse
import contextlib
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import lab
from lab import paths
from support.fleet import launcher

QUEUE_BYTES = 16000


def watch_memory_kib(process: subprocess.Popen[str]) -> int:
    """The peak of the coordinator alone; wait4() would count its launchers too."""
    peak_kib = 0
    while process.poll() is None:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_kib = max([peak_kib, *map(int, re.findall(r"VmHWM:\s+(\d+)", status))])
        time.sleep(0.005)
    return peak_kib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the mesh.")
    parser.add_argument("--count", type=int, default=64, help="hosts (64)")
    parser.add_argument("--mbps", type=int, default=2, help="each port's rate (2)")
    args, options = parser.parse_known_args()
    link = lab.ethernet(args.mbps * lab.MBIT, rtt_ms=1).congestion("cubic").queue(QUEUE_BYTES)
    links = [link] * args.count
    links[args.count // 2] = link.narrow(args.mbps * lab.MBIT // 3, "both").queue(QUEUE_BYTES)
    netproof = (paths.build_folder() / "netproof").resolve()
    with lab.fleet(links) as net, tempfile.TemporaryDirectory() as folder:
        hosts = {host.name: host for host in net.hosts}
        saved = Path(folder) / "mesh.json"
        process = net.hosts[0].start(
            netproof, "mesh", *hosts, "--launcher", launcher(Path(folder), hosts),
            "--remote-path", netproof, "--save", saved, *options)
        peak_kib = watch_memory_kib(process)
        mesh = json.loads(saved.read_text())
        print(f"\nslow port: {net.hosts[args.count // 2].name}; suspects: {mesh['suspects']}; "
              f"{len(mesh['pairs'])} pairs in {mesh['rounds']} rounds and "
              f"{mesh['elapsed_ns'] / 1e9:.0f} s; coordinator's peak {peak_kib / 1024:.1f} MiB")


if __name__ == "__main__":
    main()
