"""Draws faulty and healthy links from a seed, diagnoses each, and prints a confusion table.

Results are kept, so an interrupted run goes on where it stopped. Exits 1 if a target is missed.
"""

import argparse
import re
import sys
from pathlib import Path

import lab
from lab import paths

from .cases import draw
from .run import PROGRAMS, load_result, result_path, run_missing
from .score import Outcome, confusion_table, measures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/accuracy", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faulty", type=int, default=120, metavar="N")
    parser.add_argument("--healthy", type=int, default=32, metavar="N")
    parser.add_argument("--only", default="", metavar="PATTERN",
                        help="only the cases whose names match")
    parser.add_argument("--programs", choices=PROGRAMS, default="native",
                        help="generic: the POSIX layer at both ends; stock: a stock netserver")
    parser.add_argument("--load", type=float, default=1,
                        help="how much to run at once; 1 suits two idle cores, 0 is one at a time")
    parser.add_argument("--folder", type=Path, help="where to keep the results")
    parser.add_argument("--replay", action="store_true",
                        help="send nothing, and judge the kept results with today's rules")
    parser.add_argument("--verbose", action="store_true", help="list every case, not only misses")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.folder or (
        paths.build_folder() / "accuracy" / f"{arguments.programs}-{arguments.seed}")
    cases = [case for case in draw(arguments.seed, arguments.faulty, arguments.healthy)
             if re.search(arguments.only, case.name)]
    if not arguments.replay:
        folder.mkdir(parents=True, exist_ok=True)
        run_missing(cases, folder, arguments.programs, arguments.load)
    outcomes = [Outcome(case, load_result(folder, case, arguments.replay))
                for case in cases if result_path(folder, case).exists()]
    if not outcomes:
        sys.exit(f"accuracy: no such results in {folder}")
    print(*confusion_table(outcomes), sep="\n", end="\n\n")
    for text, met in measures(outcomes):
        print(f"- {text}{'' if met else ' (target missed)'}")
    for outcome in outcomes:
        if arguments.verbose or not outcome.faultless:
            print(f"{'ok  ' if outcome.faultless else 'MISS'} {outcome}")
    return 0 if all(met for _, met in measures(outcomes)) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except lab.LabError as error:
        sys.exit(f"accuracy: {error}")
