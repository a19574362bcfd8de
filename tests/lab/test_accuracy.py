"""The examiner: how cases are drawn and scored, and the rules on the results stored for CI."""

from collections import Counter

import pytest

from accuracy import arithmetic, score
from accuracy.__main__ import STORE
from accuracy.case import Truth
from accuracy.draw import draw, draw_case, kinds
from accuracy.outcome import Outcome
from accuracy.record import SUFFIX, Record, load
from lab import MBIT, netem, wire


@pytest.mark.parametrize("emulator", ["relay", "netem"])
def test_cases_are_balanced_repeatable_and_can_be_emulated(emulator):
    known = kinds(emulator)
    cases = draw(7, emulator, 5 * len(known), known)
    assert Counter(case.truth.kind for case in cases) == dict.fromkeys(known, 5)
    for case in cases:
        assert draw_case(case.name, 7, emulator) == case != draw_case(case.name, 8, emulator)
        assert bool(case.truth.causes) != case.name.startswith("healthy")
        assert arithmetic.untidiness_is_harmless(case)
        if emulator == "relay":
            assert "=-" not in wire.relay_settings(case.link, case.lane)
        else:
            assert netem.unsupported(case.link) == []


def test_a_firewall_can_be_put_on_every_path_whose_test_needs_no_udp():
    cases = draw(7, "relay", 40, ["policer", "healthy-long", "healthy-udp"], firewall=True)
    for case in cases:
        limited = case.lane.udp_filtered or case.lane.udp_police_bps > 0
        assert limited == ("--udp" not in case.options)


@pytest.mark.parametrize("rtt_s, loss, frames", [(0.1, 1e-2, 12), (0.1, 1e-4, 187),
                                                 (0.1, 1e-6, 5926), (0.01, 1e-4, 120)])
def test_cubics_window_matches_the_tables_of_rfc_9438(rtt_s, loss, frames):
    assert arithmetic.cubic_bps(rtt_s, loss) * rtt_s / 8 / 1538 == pytest.approx(frames, rel=0.02)


def outcome(truth, *findings, mbps=(50, 49, 51), seconds=10, reference=None, verdict="healthy"):
    figure = dict(zip(("mean", "low", "high"), (value * MBIT for value in mbps)))
    result = {"summary": {"bits_per_second": figure, "verdict": verdict},
              "findings": [dict(zip(("role", "cause", "confidence"), found.split()))
                           for found in findings]}
    truth = Truth("kind", **{"wire_bps": 95 * MBIT, "allowed_s": 25} | truth)
    return Outcome(Record("name", "relay", "netproof", 1, "", truth, result, seconds,
                          reference_bps=reference and reference * MBIT))


OUTAGES = {"causes": ["outages"], "also_true": ["loss"]}
OPEN_COST = {"causes": ["reverse-path"], "harmless_above_bps": 80 * MBIT}


@pytest.mark.parametrize("judged, faults", [
    (outcome(OUTAGES, "limit outages confirmed", "limit loss confirmed"), []),
    (outcome(OUTAGES, mbps=(94, 93, 95)), ["wrong"]),
    (outcome(OUTAGES, "limit loss likely", "limit outages likely"), ["wrong"]),
    (outcome(OUTAGES, "limit loss confirmed"), ["wrong", "wrongly-confirmed"]),
    (outcome(OUTAGES, "limit outages likely", "limit policer confirmed"), ["wrongly-confirmed"]),
    (outcome(OPEN_COST, mbps=(90, 89, 91)), []),
    (outcome(OPEN_COST, mbps=(90, 89, 91), reference=40), ["wrong", "figure"]),
    (outcome({}, "warning unstable likely"), []),
    (outcome({}, "warning loss likely"), ["false-alarm"]),
    (outcome({}, "limit undetermined possible"), ["false-alarm"]),
    (outcome({}, verdict="degraded"), ["false-alarm"]),
    (outcome({}, mbps=(80, 47, 113)), ["impossible"]),
    (outcome({}, mbps=(5, -1, 11)), ["impossible"]),
    (outcome({}, seconds=26), ["slow"]),
    (outcome({}, reference=52), []),
    (outcome({}, mbps=(50, 40, 60), reference=59), []),
    (outcome({}, reference=59), ["figure"]),
])
def test_an_answer_is_judged(judged, faults):
    assert judged.faults == faults


@pytest.mark.parametrize("right, met", [(19, True), (18, False)])
def test_the_target_is_nineteen_in_twenty_and_harmless_faults_earn_nothing(right, met):
    outcomes = [*[outcome(OUTAGES, "limit outages likely")] * right,
                *[outcome(OUTAGES)] * (20 - right), *[outcome(OPEN_COST, mbps=(90, 89, 91))] * 50]
    first = score.scores(outcomes)[0]
    assert (first.found, first.total, first.met) == (right, 20, met)


STORED = sorted(str(path.relative_to(STORE)) for path in STORE.rglob(f"*{SUFFIX}"))


def test_both_emulators_have_stored_results():
    assert {load(STORE / name).emulator for name in STORED} == {"relay", "netem"}


@pytest.mark.parametrize("name", STORED)
def test_the_rules_do_no_worse_on_a_stored_result(build, name):
    record = load(STORE / name)
    now = Outcome(record.replayed(build))
    assert set(now.faults) <= set(record.faults_when_stored), str(now)
