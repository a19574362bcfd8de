"""The command lines of programs that drive netperf, each read by that program's own rule.

Only the lengths are shortened. Every line runs with our client against stock's server and with
stock's client against ours.
"""

import csv
import re
import signal
import subprocess
import time

import pytest

from interop.pairings import keys, together

FLENT_KEYS = ("THROUGHPUT,LOCAL_CONG_CONTROL,REMOTE_CONG_CONTROL,TRANSPORT_MSS,"
              "LOCAL_TRANSPORT_RETRANS,REMOTE_TRANSPORT_RETRANS,LOCAL_SOCKET_TOS,REMOTE_SOCKET_TOS,"
              "DIRECTION,ELAPSED_TIME,PROTOCOL,LOCAL_SEND_SIZE,LOCAL_RECV_SIZE,REMOTE_SEND_SIZE,"
              "REMOTE_RECV_SIZE,LOCAL_BYTES_SENT,LOCAL_BYTES_RECVD,REMOTE_BYTES_SENT,"
              "REMOTE_BYTES_RECVD")
PERFKIT_KEYS = ("THROUGHPUT,THROUGHPUT_UNITS,P50_LATENCY,P90_LATENCY,P99_LATENCY,STDDEV_LATENCY,"
                "MIN_LATENCY,MAX_LATENCY,CONFIDENCE_ITERATION,THROUGHPUT_CONFID,"
                "LOCAL_TRANSPORT_RETRANS,REMOTE_TRANSPORT_RETRANS,TRANSPORT_MSS")
CILIUM_KEYS = ("MIN_LATENCY,MEAN_LATENCY,MAX_LATENCY,P50_LATENCY,P90_LATENCY,P99_LATENCY,"
               "TRANSACTION_RATE,THROUGHPUT,THROUGHPUT_UNITS")
FIVE_TESTS = ["TCP_STREAM", "TCP_RR", "TCP_CRR", "UDP_STREAM", "UDP_RR"]


@pytest.fixture
def outputs(pairings):
    def run(line, **options):
        return together(lambda pairing: pairing.run(line, **options), pairings[1:3])

    return run


def length(test):
    return "-l -20000" if "STREAM" in test or test in ("TCP_MAERTS", "TCP_SENDFILE") else "-l -20"


def test_flent_finds_us_usable(compat, host):
    done = compat.run(host, *"-l 1 -D -0.2 -- -e 1".split())
    assert "Demo Mode not configured" not in done.stdout
    assert "invalid option" not in done.stderr
    assert done.returncode == 255


@pytest.mark.parametrize("test, tail", [
    ("TCP_STREAM -f m -L 127.0.0.1,4", "-m 1000 -M 1000 -L 127.0.0.1,4 -K reno"),
    ("TCP_MAERTS -f m", ""),
    ("UDP_RR", "-e 2"),
])
def test_flent(pairings, test, tail):
    line = (f"-P 0 -v 0 -D -0.20 -4 -Y CS1,CS1 -H 127.0.0.1 -p 12865 -t {test} -l 1 "
            f"-F /dev/urandom -- {tail} -H 127.0.0.1 -k {FLENT_KEYS}")
    start = time.time()
    for done in together(lambda pairing: pairing.attempt(line, env={"DUMP_TCP_INFO": "1",
                                                                    "PATH": "/usr/bin"}),
                         pairings[1:3]):
        values = keys(done.stdout)
        assert start < float(values["NETPERF_ENDING[1]"]) < time.time()
        assert float(values["NETPERF_INTERVAL[0]"]) >= 0.2
        assert float(values["NETPERF_INTERIM_RESULT[0]"]) > 0 < float(values["THROUGHPUT"])
        assert values["PROTOCOL"] == test[:3]
        assert int(values["LOCAL_SOCKET_TOS"], 0) == int(values["REMOTE_SOCKET_TOS"], 0) == 0x20
        assert all(re.fullmatch(r"-?\d+", value) for name, value in values.items()
                   if re.search("MSS|SIZE|BYTES|RETRANS", name))
        if test.startswith("TCP"):
            words = " ".join(re.findall("^tcpi.*", done.stderr, re.M)).split()
            assert int(dict(zip(words[::2], words[1::2]))["tpci_snd_cwnd"]) > 0


@pytest.mark.parametrize("head, tail, unit", [
    ("-l -20 -I 99,5 -i 3,3", "-T TCP -d RR -G 1460b", "Trans/s"),
    ("-l -20000", "-T TCP -d STREAM", "10^6bits/s"),
    ("-l -20000", "-T TCP -d CRR", "10^6bits/s"),
    ("-l -20000", "-T UDP -d STREAM -R 1 -m 1000 -M 1000", "10^6bits/s"),
])
def test_perfkit(outputs, head, tail, unit):
    for output in outputs(f"-p 12865 -j -t OMNI -H 127.0.0.1 -L 127.0.0.1 {head} "
                          f"-- {tail} -P ,20001 -o {PERFKIT_KEYS}"):
        assert output.startswith("OMNI")
        row = next(csv.DictReader(output.splitlines()[1:3]))
        assert row["Throughput Units"] == unit
        assert float(row["Throughput"]) > 0
        assert float(row["99th Percentile Latency Microseconds"]) >= 0


def test_perfkit_gets_its_histogram(pairings):
    output = pairings[1].run(f"-j -v2 -t OMNI -l -200 -- -T TCP -d RR -o {PERFKIT_KEYS}")
    rows = re.search("UNIT_USEC.*(?=>100_SECS)", output, re.S)[0].splitlines()
    cells = [[int(cell) for cell in row.split(":")[1:]] for row in rows]
    assert [len(row) for row in cells] == [10] * 8
    assert sum(map(sum, cells)) == 200
    assert output.endswith("HIST_TOTAL:      200\n")


@pytest.mark.parametrize("test", FIVE_TESTS)
def test_cilium(outputs, test):
    span = "-l 1s" if test == "TCP_RR" else length(test)
    for output in outputs(f"-H 127.0.0.1 {span} -t {test} -- -R 1 -o {CILIUM_KEYS} -m 1024"):
        [row] = [line.split(",") for line in output.splitlines() if line[0].isdigit()]
        assert len(row) == 9
        assert float(row[0]) <= float(row[1]) + 1 <= float(row[2]) + 2
        assert row[8] == ("10^6bits/s" if "STREAM" in test else "Trans/s")


@pytest.mark.parametrize("test, tail", [("TCP_STREAM", "-m 1000"), ("UDP_STREAM", "-m 1000 -R 1"),
                                        ("TCP_RR", "-r 64,64 -b 4")])
def test_k8s_netperf(outputs, test, tail):
    for output in outputs(f"-s 1 -H 127.0.0.1 {length(test)} -t {test} -- -k rt_latency,"
                          "p99_latency,throughput,throughput_units,remote_recv_calls,"
                          f"local_send_calls,local_transport_retrans {tail} -P 42424,42425"):
        values = keys(output)
        assert (values["RT_LATENCY"] == "-1.000") == ("STREAM" in test)
        assert re.fullmatch(r"\d+\.\d\d", values["THROUGHPUT"])
        assert (int(values["LOCAL_TRANSPORT_RETRANS"]) < 0) == ("UDP" in test)
        if "UDP" in test:
            assert values["REMOTE_RECV_CALLS"] == values["LOCAL_SEND_CALLS"] == "20"


@pytest.mark.parametrize("test", ["TCP_STREAM", "TCP_RR", "UDP_STREAM", "UDP_RR"])
def test_lnst(outputs, test):
    for output in outputs(f"-H 127.0.0.1 -f k -P 0 -L 127.0.0.1 -p 12865 {length(test)} -t {test} "
                          '-I 99,5 -i 5,5 -c -C -d -- -k "THROUGHPUT, LOCAL_CPU_UTIL, '
                          'REMOTE_CPU_UTIL, CONFIDENCE_LEVEL, THROUGHPUT_CONFID"'):
        for name in ("THROUGHPUT", "LOCAL_CPU_UTIL", "REMOTE_CPU_UTIL", "THROUGHPUT_CONFID"):
            assert re.search(rf"^{name}=\d+\.\d+$", output, re.M)
        assert "CONFIDENCE_LEVEL=99\n" in output


@pytest.mark.parametrize("test, tail, widths", [
    ("UDP_STREAM -f m", "-s 851968 -S 851968 -m 1024 -M 1024", [6, 4]),
    ("TCP_STREAM -f m", "-m 1024 -M 1024", [5]),
    ("TCP_RR -f k", "", [6, 2]),
    ("UDP_RR -f k", "", [6, 2]),
])
def test_mmtests(outputs, test, tail, widths):
    for output in outputs(f"-4 -i 3,3 -I 95,5 {length(test)} -D 1 -t {test} -H 127.0.0.1 -- {tail}",
                          stderr=subprocess.STDOUT):
        rows = [line.split() for line in output.splitlines() if line and not re.search("[a-zA-Z]",
                                                                                       line)]
        assert [len(row) for row in rows] == widths
        assert float(rows[0][-1]) > 0


@pytest.mark.parametrize("test", [*FIVE_TESTS, "TCP_MAERTS", "TCP_SENDFILE"])
def test_lkp(outputs, test, tmp_path):
    for output in outputs(f"-4 -H 127.0.0.1 -t {test} -c -C {length(test)} -- -m 10K -s 256K "
                          "-S 256K", cwd=tmp_path):
        lines = output.splitlines()
        word = "Rate" if "RR" in test else "Throughput"
        column = next(line for line in lines[1:] if word in line).split().index(word)
        units = next(line for line in lines if line.startswith("bytes"))
        assert ("per sec" if "RR" in test else "10^6bits") in units
        assert float(lines[lines.index(units) + 2].split()[column]) > 0


@pytest.mark.parametrize("test", ["TCP_STREAM", "TCP_MAERTS", "TCP_RR", "UDP_RR", "TCP_SENDFILE",
                                  "UDP_STREAM -b 10G"])
def test_phoronix_and_betterspeedtest(outputs, test, tmp_path):
    for output in outputs(f"-4 -P 0 -v 0 -H 127.0.0.1 -t {test} {length(test)}",
                          stderr=subprocess.STDOUT, cwd=tmp_path):
        [figure] = [line for line in output.splitlines() if "is" not in line]
        assert float(figure) > 0


def test_kernel_selftests_find_a_daemon_listening_on_both_families(compat, host):
    assert compat.run(host, "-V").returncode == 0
    started = host.run(compat.netserver)
    assert (started.returncode, started.stdout) == (
        0, "Starting netserver with host 'IN(6)ADDR_ANY' port '12865' and family AF_UNSPEC\n")
    for family, address in (("-4", "127.0.0.1"), ("-6", "::1")):
        done = compat.run(host, family, "-l", "-1M", "-H", address, "--", "-m", 262144, "-k",
                          "LOCAL_BYTES_PER_SEND")
        assert keys(done.stdout) == {"LOCAL_BYTES_PER_SEND": "262144.00"}
    assert host.run("cat", f"/proc/{min(host.processes())}/comm").stdout == "netserver\n"
    again = host.run(compat.netserver)
    assert again.returncode == 1
    assert again.stderr.startswith("Unable to start netserver with")


def test_kernel_selftests_choose_both_control_ports(compat, host):
    assert host.run(compat.netserver, "-4", "-p", "2000,2001", "-L", "127.0.0.1").returncode == 0
    line = "-4 -H 127.0.0.1 -p 2000,2001 -L 127.0.0.1 -l -9 -t UDP_STREAM"
    done = compat.run(host, *line.split())
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("tail, field_count", [
    ("-D 0.1 -c -C -f x -P 0 -t omni -l 7200 -v 2 -- -r 1 -b 2 -e 1 -T udp -u ID -o all", 173),
    ("-D 0.1 -c -C -P 0 -t omni -l 7200 -v 2 -- -m 64K -o all", 173),
    ("-D 0.1 -c -C -P 0 -t omni -l 7200 -v 2 -- -m ,64K -o all", 173),
    ("-D 0.1 -P 0 -t omni -l 7200 -- -r 64K -s 1M -S 1M -b 12 -o all", 173),
    ("-D 0.1 -P 0 -l 0 -f m -j -t TCP_RR -- -r 1M,1 -K reno,reno -o P50_lATENCY,"
     "LOCAL_SEND_THROUGHPUT", 2),
    ("-D 0.1 -P 0 -l 7200 -t TCP_CRR -- -o throughput", 1),
])
def test_scripts_that_stop_a_test_with_sigalrm(pairings, tail, field_count):
    def stopped(pairing):
        client = pairing.host.start(pairing.client.netperf, *tail.split(), stdout=subprocess.PIPE)
        assert len(client.stdout.readline().split(",")) == 4
        client.send_signal(signal.SIGALRM)
        last = client.stdout.read().splitlines()[-1]
        return client.wait(10), len(next(csv.reader([last], skipinitialspace=True)))

    assert together(stopped, pairings[1::2]) == [(0, field_count)] * 2
