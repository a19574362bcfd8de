"""The same command line in every pairing must print what stock prints against stock."""

import re

import pytest

from interop.pairings import keys, together

TESTS = ["TCP_STREAM", "TCP_MAERTS", "TCP_SENDFILE", "TCP_RR", "TCP_CRR", "TCP_CC", "UDP_STREAM",
         "UDP_RR"]
LAYOUTS = ["", "-v 0", "-v 2 -f K", "-v 3", "-c -C -v 2", "-c -v 0", "-C -P 0 -B tag"]
LINES = [f"-t {test} -l -9 {layout}" for test in TESTS for layout in LAYOUTS] + [
    "-t TCP_MSS", "-t TCP_MSS -v 0", "-t TCP_MSS -P 0 -B tag",
    "-t LOC_CPU", "-t REM_CPU", "-t REM_CPU -v 2", "-V",
    "-t TCP_RR -l -9 -f M -c -C", "-t UDP_RR -l -9 -f k", "-t TCP_CRR -l -9 -f m",
    "-l -9 -f g", "-l -9 -f B", "-l -9 -f G -c", "-l -9 -f u", "-l -9 -f x",
    "-6 -l -9", "-H ::1 -t UDP_RR -l -9", "-6 -t TCP_CRR -l -9", "-6 -t TCP_SENDFILE -l -9",
    "-6 -t UDP_STREAM -l -9 -- -m 1000", "-6 -t TCP_MAERTS -l -9", "-6 -t TCP_CC -l -9",
    "-H 127.0.0.1 -L 127.0.0.1 -l -9 -- -P 5001,5002", "-l -9 -- -H 127.0.0.1 -L 127.0.0.1",
    "-l -9 -T 0,0 -- -D -V", "-t TCP_RR -l -90 -- -b 0 -D 1,1", "-l -9 -a 64 -A 32 -o 4 -O 2 -v 2",
    "-l -9 -S -F /dev/urandom -- -C -I -Q", "-t UDP_RR -l -9 -- -n -B -e 1 -R 1",
    "-t TCP_CRR -l -9 -- -a -F -U -p 6000,6100",
    "-t omni -l -9", "-t omni -l -9 -- -d recv", "-t omni -l -9 -c -C -P 0 -- -d rr -T udp",
    "-t omni -l -9 -- -c", "-t omni -l -9 -- -c -r 3,4", "-t omni -l -9 -- -m ,2K -o",
    "-l -9 -- -k", "-t TCP_RR -l -9 -c -C -- -o", "-t TCP_MAERTS -l -9 -- -O",
    "-l -9 -- -O 'throughput,result_brand;output_none,protocol'",
    "-l -9 -P 0 -- -o throughput,result_brand,direction", "-t TCP_SENDFILE -l -9 -- -k",
    "-t TCP_RR -l -90 -i 3,3 -I 99,0.0001", "-t TCP_RR -l -90 -P 0 -i 4 -I 95,0.0001 -r",
    "-t TCP_RR -l -9 -i 3 -- -k confidence_level,confidence_interval,confidence_iteration",
    "-l -9 -D 5", "-t TCP_RR -l -9 -D -5 -- -k throughput", "-t UDP_RR -l -9 -D 5 -- -o",
]
NUMBER = re.compile(r"-?\d+(\.\d+)?")


def masked(text):
    return re.sub(r"\d", "#", text)


def shape(text):
    """What is left when figures may differ in length, and so in the padding next to them."""
    without_figures = NUMBER.sub(lambda number: "#" + masked(number[1] or ""), text)
    return [re.sub(r" +", " ", line).strip() if "#" in line else line
            for line in without_figures.split("\n")]


def assert_same_layout(seen, expected):
    widths = [[len(number[0]) for number in NUMBER.finditer(text)] for text in (seen, expected)]
    if widths[0] == widths[1]:
        assert masked(seen) == masked(expected)
    else:
        assert shape(seen) == shape(expected)


@pytest.mark.parametrize("line", LINES)
def test_output_has_stocks_layout(pairings, line, tmp_path):
    expected, *others = together(lambda pairing: pairing.run(line, cwd=tmp_path), pairings)
    for seen in others:
        assert_same_layout(seen, expected)


@pytest.mark.parametrize("line", ["-- -k ?", "-- -O ?", "-I 90,5", "-l -9 -- -o NO_SUCH_FILE"])
def test_listings_and_refusals_are_stocks(pairings, line):
    expected, seen = together(lambda pairing: pairing.attempt("-P 0 " + line), pairings[:2])
    assert (seen.returncode, seen.stdout.strip()) == (expected.returncode, expected.stdout.strip())


@pytest.mark.parametrize("style, header_lines", [("-o", [1]), ("-O", [1, 2, 3, 4, 7, 13, 14, 16])])
def test_all_selectors_have_stocks_headers(pairings, style, header_lines):
    outputs = together(lambda pairing: pairing.run(f"-l -9 -- {style} all"), pairings[:2])
    expected, seen = ([text.splitlines()[n].split() for n in header_lines] for text in outputs)
    assert seen == expected


TIMING = re.compile("THROUGHPUT$|LATENCY|_RATE|ELAPSED|CPU_(UTIL|PERCENT|PEAK)|_SD$|UUID|COMMAND"
                    "|SIZE_END|_MSS")
# How a TCP stream is cut into reads depends on scheduling.
READS = re.compile("RECV_CALLS|PER_RECV")


@pytest.mark.parametrize("line", [
    "-t TCP_STREAM -l -999000 -- -m 3000 -M 5000 -s 40000 -S 50000,60000",
    "-t TCP_STREAM -l -1M -Y ef,cs1 -y 3,4 -W 5 -B tag -- -K reno -D",
    "-t TCP_MAERTS -l -999000 -- -m ,3000 -M ,5000",
    "-t TCP_RR -l -500 -c -C -- -r 100,2000",
    "-t TCP_CRR -l -50 -- -r 10,20",
    "-t UDP_STREAM -l -20000 -- -m 1000",
    "-t UDP_RR -l -500 -T 0,0 -- -r 10,20 -P 5003,5004",
    "-6 -t omni -l -50 -- -c",
])
def test_counts_sizes_and_settings_are_stocks(pairings, line):
    def settled(pairing):
        values = keys(pairing.run(line + " -k all"))
        assert len(values) >= 172
        cut_by_chance = "TCP_STREAM" in line or "MAERTS" in line
        return {name: value for name, value in values.items()
                if not TIMING.search(name) and "RETRANS" not in name
                and not (cut_by_chance and READS.search(name))}

    expected, *others = together(settled, pairings)
    for seen in others:
        assert seen == expected


@pytest.mark.parametrize("line", ["-t TCP_RR -l -2000", "-l -200M -f K"])
def test_service_demand_follows_from_the_other_figures(pairings, line):
    for output in together(lambda pairing: pairing.run(f"-c -C {line} -- -k all"), pairings):
        values = keys(output)
        for end in ("LOCAL", "REMOTE"):
            busy_cores = float(values[f"{end}_CPU_UTIL"]) / 100 * int(values[f"{end}_CPU_COUNT"])
            assert 0 < busy_cores <= int(values[f"{end}_CPU_COUNT"])
            assert float(values[f"{end}_SD"]) == pytest.approx(
                busy_cores * 1e6 / float(values["THROUGHPUT"]), rel=0.01, abs=0.001)
