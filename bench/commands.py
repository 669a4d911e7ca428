#!/usr/bin/env python3
"""The time of each command on small and large captures. TEST_PLATFORM picks the platform to record on."""

import argparse
import tempfile
from pathlib import Path

from measuring import median_seconds, print_heading, print_row, timed


def report_workloads(build: Path, folder: Path, names: list[str], runs: int) -> None:
    clcap = build / "bin/clcap"
    first, second = folder / "a.clcap", folder / "b.clcap"
    commands: dict[str, list[object]] = {
        "replay": ["replay", first], "replay one": ["replay", first, 9], "list": ["list", first],
        "show": ["show", first, 9], "dump": ["dump", first, 9, 1, "--format", "raw"], "verify": ["verify", first],
        "diff": ["diff", first, second], "view": ["view", first, "-fo", folder / "page.html"],
        "export": ["export", first, 9, "--to", "clcap", "-fo", folder / "one.clcap"]}
    print_heading("Seconds", "recorded run", *commands)
    for name in names:
        program: list[object] = [build / "tests/programs/workloads", name]
        timed([clcap, "record", "-fo", second, *program])
        recorded = []
        for _ in range(runs):
            first.unlink(missing_ok=True)
            recorded.append(timed([clcap, "record", "-o", first, *program]).seconds)
        commands["dump"][3] = 1 if name in ("tiny", "stencil") else 0
        print_row(name, f"{sorted(recorded)[runs // 2]:.2f}",
                  *(f"{median_seconds([clcap, *words], runs):.3f}" for words in commands.values()))


def report_million(build: Path, folder: Path, runs: int) -> None:
    clcap, capture = build / "bin/clcap", folder / "million.clcap"
    recorded = timed([clcap, "record", "-o", capture, build / "tests/programs/counter", "words=16", 1000000])
    print(f"\nA million calls: recorded in {recorded.seconds:.1f} s, {capture.stat().st_size / 1e6:.0f} MB")
    print_heading("Command", "Seconds", "Peak memory, MB")
    commands: dict[str, list[object]] = {
        "list, to its first line": ["sh", "-c", '"$0" list "$1" | head -1', clcap, capture],
        "show, of a late call": [clcap, "show", capture, 987654],
        "list": [clcap, "list", capture], "verify": [clcap, "verify", capture]}
    for name, command in commands.items():
        results = [timed(command, keep=False) for _ in range(runs)]
        middle = sorted(results, key=lambda each: each.seconds)[runs // 2]
        print_row(name, f"{middle.seconds:.3f}", f"{middle.peak_megabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="a build folder with the tests")
    parser.add_argument("--only", nargs="*", default="tiny stencil inference sparse noise images buffers".split())
    parser.add_argument("--million", action="store_true", help="also a capture of a million calls")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report_workloads(options.build, Path(folder), options.only, options.runs)
        if options.million:
            report_million(options.build, Path(folder), options.runs)


if __name__ == "__main__":
    main()
