"""Draws faulty and healthy paths from a seed, runs netproof on each, and scores it.

Results are kept, and a run goes on where it stopped unless the program has changed.
Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

from lab import LabError, paths
from lab.entry import exit_after

from . import score
from .case import Case
from .draw import draw, draw_case, kinds
from .measure import Setup
from .outcome import Outcome
from .record import SUFFIX, Record, load, load_all
from .run import digest, run_all
from .sound import HEALTHY

STORE = paths.ROOT / "tests" / "diagnosis" / "scored"
STORED_MAX_BYTES = 50_000


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/accuracy", description=__doc__,
                                     epilog=f"kinds: {', '.join(kinds('relay'))}")
    add = parser.add_argument
    add("--emulator", choices=["relay", "netem"], default="relay")
    add("--server", choices=score.REQUIRED_RIGHT, default="netproof",
        help="stock: a stock netserver; iperf3: a stock iperf3 server; "
             "generic: the POSIX layer at both ends")
    add("--seed", type=int, default=1)
    add("--cases", type=positive, metavar="N", help="balanced over the kinds (one of each)")
    add("--only", default="", metavar="KIND,...", help="'healthy' stands for all the healthy kinds")
    add("--case", action="append", default=[], metavar="NAME",
        help="run this case again, such as loss-0; may be repeated")
    add("--jobs", type=positive, default=1, metavar="N",
        help="at most this many at once, and fewer if they need the CPU (1)")
    add("--firewall", action="store_true", help="block or limit UDP on every path that allows it")
    add("--reference", action="store_true", help="compare with a 30 s flow of stock netperf")
    add("--redo-spoilt", action="store_true", help="run again what a busy machine spoilt")
    add("--folder", type=Path, help="where the results are kept")
    add("--tested", type=Path, default=paths.build_folder(), metavar="FOLDER",
        help="the build to test (NETPROOF_BUILD)")
    add("--list", action="store_true", help="send nothing, and describe the cases")
    add("--replay", action="store_true",
        help="send nothing, and score the kept results with today's rules")
    add("--show", metavar="NAME", help="print netproof's JSON for that kept case")
    add("--store", action="store_true",
        help=f"like --replay, and copy the results to {STORE.relative_to(paths.ROOT)} for CI")
    options = parser.parse_args()
    options.tested = options.tested.resolve()
    options.folder = options.folder or (paths.build_folder() / "accuracy" /
                                        f"{options.emulator}-{options.server}-{options.seed}")
    return options


def chosen_kinds(only: str, known: list[str]) -> list[str]:
    chosen = []
    for word in filter(None, re.split(r"[,\s]+", only.lower())):
        matches = [kind for kind in known
                   if kind == word or (word == "healthy" and kind in HEALTHY)]
        if not matches:
            raise LabError(f"this emulator has no kind '{word}'. It has {', '.join(known)}")
        chosen += matches
    return [kind for kind in known if kind in chosen or not chosen]


def chosen_cases(options: argparse.Namespace) -> list[Case]:
    known = kinds(options.emulator)
    for name in options.case:
        kind, _, turn = name.rpartition("-")
        if kind not in known or not turn.isdecimal():
            raise LabError(f"'{name}' is not a kind and a number, such as loss-0")
    chosen = chosen_kinds(options.only, known)
    cases = ([draw_case(name, options.seed, options.emulator, options.firewall)
              for name in options.case]
             or draw(options.seed, options.emulator, options.cases or len(chosen), chosen,
                     options.firewall))
    if options.server == "iperf3":  # which runs only streams
        return [case for case in cases if "--mode" not in case.options]
    # A stock netserver cannot pace what it sends, so netproof refuses that test and none is scored.
    return [case for case in cases
            if not (options.server == "stock" and case.reverse and "--rate" in case.options)]


def still_good(case: Case, setup: Setup, options: argparse.Namespace) -> Record | None:
    path = options.folder / f"{case.name}{SUFFIX}"
    if options.case or not path.exists():
        return None
    kept = load(path)
    same = (kept.build, kept.server, kept.path) == (digest(setup), setup.server, str(case))
    lacks_reference = setup.reference and case.comparable and not kept.reference_bps
    return kept if same and not lacks_reference and not (options.redo_spoilt and kept.spoilt) \
        else None


def measured(options: argparse.Namespace) -> tuple[list[Record], int]:
    """The records, and how many cases the lab failed to run."""
    setup = Setup(options.emulator, options.server, options.seed, str(options.tested),
                  options.reference, options.firewall)
    cases = chosen_cases(options)
    kept = [still_good(case, setup, options) for case in cases]
    records = list(filter(None, kept))
    for record in records:
        print(Outcome(record), "(kept)")
    missing = [case for case, record in zip(cases, kept) if not record]
    for case, ending in run_all(missing, setup, options.jobs):
        if isinstance(ending, str):
            print(f"NOT RUN {case.name}: {ending} [{case}]", flush=True)
        else:
            ending.save(options.folder)
            records.append(ending)
            print(Outcome(ending), flush=True)
    return records, len(cases) - len(records)


def replayed(options: argparse.Namespace) -> list[Record]:
    chosen = chosen_kinds(options.only, kinds("relay"))
    records = [record.replayed(options.tested) for record in load_all(options.folder)
               if record.truth.kind in chosen and record.name in (options.case or [record.name])]
    if not records:
        raise LabError(f"no such results are kept in {options.folder}")
    print(*map(Outcome, records), sep="\n")
    return records


def store(record: Record) -> None:
    """Misses are stored too, so that the evidence is not chosen by the answer."""
    if record.spoilt or "spec" not in record.result:
        print(f"not stored: {record.name} was spoilt or has no result")
        return
    folder = STORE / f"{record.emulator}-{record.server}-{record.seed}"
    evidence = {key: value for key, value in record.result.items()
                if key not in ("summary", "findings")}
    replace(record, result=evidence, faults_when_stored=Outcome(record).faults).save(folder)
    path = folder / f"{record.name}{SUFFIX}"
    if path.stat().st_size > STORED_MAX_BYTES:
        path.unlink()
        print(f"not stored: {record.name} takes more than {STORED_MAX_BYTES} bytes")


def report(records: list[Record]) -> bool:
    """Prints the scores of each emulator and server apart. Returns whether all targets are met."""
    def setting(outcome: Outcome) -> tuple[str, str]:
        return outcome.record.emulator, outcome.record.server

    met = True
    for _, group in itertools.groupby(sorted(map(Outcome, records), key=setting), setting):
        outcomes = list(group)
        print(*score.report(outcomes), sep="\n")
        met &= all(one.met for one in score.scores(outcomes))
    return met


def main() -> int:
    options = parse_arguments()
    if options.list:
        print(*(f"{case.name}: {case}" for case in chosen_cases(options)), sep="\n")
        return 0
    if options.show:
        kept = load(options.folder / f"{options.show}{SUFFIX}")
        json.dump((kept.replayed(options.tested) if options.replay else kept).result, sys.stdout)
        return 0
    records, not_run = (replayed(options), 0) if options.replay or options.store \
        else measured(options)
    for record in records if options.store else []:
        store(record)
    met = report(records)
    if not_run:
        print(f"- Not run, because the lab failed: {not_run}")
    return 0 if met and not not_run else 1


if __name__ == "__main__":
    exit_after("accuracy", main)
