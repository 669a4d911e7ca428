#!/usr/bin/env python3
"""How soon `why` answers on a warm driver, what --guard adds to a replay, and how far `reduce` gets."""

import argparse
import json
import tempfile
from pathlib import Path

from measuring import median_seconds, print_heading, print_row, timed


def report_why(build: Path, capture: Path, runs: int) -> None:
    clcap = build / "bin/clcap"
    print_heading("Case", "Cause", "Seconds")
    for case in "addition last_bits finite_math write_past_end missing_barrier zero_times_garbage".split():
        timed([clcap, "record", "-fo", capture, build / "tests/programs/faults", case])
        answer = json.loads(timed([clcap, "why", capture, 1, "--json"]).output)
        print_row(case, answer["cause"], f"{median_seconds([clcap, 'why', capture, 1], runs):.2f}")


def report_guard(build: Path, capture: Path, runs: int) -> None:
    clcap = build / "bin/clcap"
    print_heading("Workload", "Replay, s", "With --guard, s", "Added")
    for name in "tiny stencil inference sparse noise buffers".split():
        timed([clcap, "record", "-fo", capture, build / "tests/programs/workloads", name])
        # The two take turns, and the least time counts, so that other load falls on both alike.
        commands: list[list[object]] = [[clcap, "replay", capture], [clcap, "replay", capture, "--guard"]]
        turns = [[timed(command, keep=False).seconds for command in commands] for _ in range(runs)]
        plain, guarded = (min(turn[side] for turn in turns) for side in (0, 1))
        print_row(name, f"{plain:.3f}", f"{guarded:.3f}", f"{guarded / plain - 1:+.0%}")


def report_reduce(build: Path, capture: Path, _runs: int) -> None:
    clcap, small = build / "bin/clcap", capture.with_name("small.clcap")
    print_heading("64 MiB, a million items", "Capture, bytes", "Reduced, bytes", "Seconds")
    for case in ("large_overrun", "large_pinned"):
        timed([clcap, "record", "-fo", capture, build / "tests/programs/faults", case])
        seconds = timed([clcap, "reduce", capture, 1, "-fo", small, "--no-cvise"]).seconds
        print_row(case, f"{capture.stat().st_size:,}", f"{small.stat().st_size:,}", f"{seconds:.1f}")


def main() -> None:
    reports = {"why": report_why, "guard": report_guard, "reduce": report_reduce}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the tests")
    parser.add_argument("--only", nargs="+", choices=reports, default=list(reports))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            reports[name](options.build.resolve(), Path(folder) / "run.clcap", options.runs)


if __name__ == "__main__":
    main()
