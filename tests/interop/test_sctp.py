"""netperf over SCTP, in a stock kernel that has it. Debian's netperf has only omni's -T sctp."""

import socket

import pytest

import lab
from lab import paths, uml
from support import wire
from support.programs import missing

OURS, STOCK = 12001, 12002
OMNI = "-t omni -- -T sctp -o PROTOCOL,THROUGHPUT"
# The client, the server's port and the command line.
RUNS = {
    "stream": ("ours", OURS, "-t SCTP_STREAM -l -100000 -v 2 -- -m 1000 -D"),
    "messages": ("ours", OURS, "-t SCTP_STREAM -v 2 -- -m 1000 -N 7"),
    "requests": ("ours", OURS, "-t SCTP_RR -l -20 -- -r 100,70000"),
    "too large": ("ours", OURS, "-t SCTP_STREAM -l -1 -- -m 10M"),
    "unknown to stock": ("ours", STOCK, "-t SCTP_RR"),
    "ours sends": ("ours", STOCK, f"-l -100000 {OMNI} -m 1000"),
    "ours asks": ("ours", STOCK, f"-l 1 {OMNI} -d rr"),
    "stock sends": ("stock", OURS, f"-l -100000 {OMNI} -m 1000"),
    "stock receives": ("stock", OURS, f"-l -100000 {OMNI} -m ,1000"),
    "stock asks": ("stock", OURS, f"-l -20 {OMNI} -d rr"),
}

# Stock netperf resolves with AI_ADDRCONFIG, which does not count 127.0.0.1.
START = f"""ip address add 10.77.1.1/32 dev lo
$ours/netserver -4 -L 127.0.0.1 -p {OURS} >/dev/null
$stock/netserver -4 -L 127.0.0.1 -p {STOCK} >/dev/null 2>&1
"""


@pytest.fixture
def outcomes(build, stock):
    """Each run's exit status and output, all from one boot."""
    script = f"ours='{build}/compat' stock='{stock.netperf.parent}'\n{START}"
    for client, port, line in RUNS.values():
        script += f'${client}/netperf -H 127.0.0.1 -p {port} {line} 2>&1; echo "@$?@"\n'
    try:
        parts = uml.run("sh", "-c", script, modules=["sctp"], timeout_s=120).stdout.split("@")
    except lab.LabUnavailable as reason:
        missing(str(reason))
    return dict(zip(RUNS, zip(map(int, parts[1::2]), parts[::2])))


def rows_of(outcome):
    status, output = outcome
    assert status == 0, output
    return [line.split() for line in output.splitlines() if line.strip()[:1].isdigit()]


@pytest.mark.plain_build  # user-mode-linux has too little address space for ASan's shadow memory
def test_sctp_in_every_pairing(outcomes):
    """One test, since each worker that ran a part would boot a kernel of its own."""
    assert outcomes["stream"][1].startswith("SCTP STREAM TEST from")
    for name, sends in (("stream", 100), ("messages", 7)):
        table, details, (mss,) = rows_of(outcomes[name])
        assert float(table[-1]) > 0 and int(mss) > 1000
        assert (int(details[6]), int(details[8])) == (sends, sends), "SCTP keeps messages apart"
    requests = rows_of(outcomes["requests"])[0]
    assert requests[2:4] == ["100", "70000"] and float(requests[-1]) > 0
    for name, words in (("too large", "must fit the send buffer"),
                        ("unknown to stock", "no SCTP test: the server does not know")):
        assert outcomes[name][0] == 1 and words in outcomes[name][1]
    for name in ("ours sends", "ours asks", "stock sends", "stock receives", "stock asks"):
        status, output = outcomes[name]
        assert status == 0, f"{name}: {output}"
        protocol, throughput = output.splitlines()[-1].split(",")
        assert protocol == "SCTP" and float(throughput) > 0


def test_a_kernel_without_sctp_is_named_at_either_end(host, compat):
    try:
        socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_SCTP).close()
        pytest.skip("this kernel has SCTP")
    except OSError:
        compat.serve(host)
    done = compat.run(host, "-t", "SCTP_STREAM")
    assert done.returncode == 1 and "SCTP is not available on this host" in done.stderr
    request = (paths.ROOT / "tests/fuzz/seeds/netperf_wire/sctp-rr-request").read_bytes()
    line = wire.dial(host, "127.0.0.1", request.ljust(wire.OPENING_BYTES, b"\0"))
    assert b"SCTP is not available" in line.read(wire.OPENING_BYTES)
