"""The second emulator does what its links say, as seen by ping and stock netperf. A boot and a
network are slow there, so each network carries several things, and all share one boot."""

import json
import re
import sys

import pytest

from lab import paths, uml
from support.rates import assert_rate

pytestmark = pytest.mark.alone

SCRIPT = """
import json, sys
from lab import KIB, MBIT, ethernet
from lab.netem import add_qdiscs, changing, netem

netperf, netserver = sys.argv[1:]
SOUND = ethernet(20 * MBIT, rtt_ms=10).congestion("cubic")
LINKS = {
    "netem": SOUND,
    "cake": SOUND.narrow(10 * MBIT).aqm("cake"),
    "fq_codel": SOUND.narrow(10 * MBIT).aqm("fq_codel"),
    "policer": SOUND.policer(5 * MBIT, 32 * KIB),
    "untidy": SOUND.jitter(10).loss(0.3, burst_frames=2).wandering(10 * MBIT).outages(100, 500),
}
seen = {}
with netem(SOUND.bond().vlan().cpu_quota(0.5, "server")) as net:
    server = net.server.start(netserver, "-D", "-4", stdout=-3)
    net.server.wait_listening(12865, server, timeout_s=60)
    seen["cards"] = net.client.configure("ip", "-d", "link")
    seen["quota"] = open("/sys/fs/cgroup" + open(f"/proc/{server.pid}/cgroup").read()[3:-1]
                         + "/cpu.max").read()
    for name, link in LINKS.items():
        net.router.configure("sh", "-c", "ip link del queue0; ip link del queue1; "
                             "tc qdisc del dev near ingress; tc qdisc del dev far ingress")
        add_qdiscs(net.router, link)
        with changing(net.router, link):
            seen[name] = net.client.run(*(
                ["ping", "-c", 60, "-i", 0.02, "-W", 0.2, net.target] if name == "untidy" else
                [netperf, "-H", net.target, "-l", 1, "-P", 0, "--", "-o", "THROUGHPUT"])).stdout
print(json.dumps(seen))
"""


def test_the_kernels_qdiscs_make_the_link(host, stock):
    done = uml.run(sys.executable, "-c", SCRIPT, paths.peer("netperf"), paths.peer("netserver"),
                   timeout_s=180)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert "xmit_hash_policy layer3+4" in seen["cards"] and "802.1Q id 77" in seen["cards"]
    assert seen["quota"] == "50000 100000\n"
    assert_rate(float(seen["netem"]), above=10, wire=20 * 1448 / 1538)
    assert_rate(float(seen["cake"]), above=5, wire=10 * 1448 / 1538)
    assert_rate(float(seen["fq_codel"]), above=5, wire=10 * 1448 / 1538)
    assert_rate(float(seen["policer"]), above=0.5, wire=5)  # its bucket is full at the start
    times_ms = sorted(map(float, re.findall(r"time=([\d.]+)", seen["untidy"])))
    assert 8 < len(times_ms) < 54
    assert 10 <= times_ms[0] < times_ms[-1] - 5
