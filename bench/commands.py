#!/usr/bin/env python3
"""The time of each command on small and large captures. TEST_PLATFORM picks the platform to record on."""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from measuring import median_seconds, print_heading, print_row, timed


def decompression(build: Path, capture: Path, runs: int) -> tuple[float, int]:
    """The seconds that it takes, with no reading, and the bytes that it gives."""
    results = [timed([build / "bench/decode_rate", capture]).output.split() for _ in range(runs)]
    return statistics.median(float(seconds) for seconds, _ in results), int(results[0][1])


def report_workloads(build: Path, folder: Path, names: list[str], runs: int) -> None:
    clcap = build / "bin/clcap"
    first, second = folder / "a.clcap", folder / "b.clcap"
    commands: dict[str, list[object]] = {
        "replay": ["replay", first], "replay one": ["replay", first, 9], "list": ["list", first],
        "show": ["show", first, 9], "dump": ["dump", first, 9, 1, "--format", "raw"], "verify": ["verify", first],
        "diff": ["diff", first, second], "view": ["view", first, "-fo", folder / "page.html"],
        "export": ["export", first, 9, "--to", "clcap", "-fo", folder / "one.clcap"]}
    print_heading("Seconds", "recorded run", *commands, "plain decompression")
    for name in names:
        program: list[object] = [build / "tests/programs/workloads", name]
        timed([clcap, "record", "-fo", second, *program])
        recorded = []
        for _ in range(runs):
            first.unlink(missing_ok=True)
            recorded.append(timed([clcap, "record", "-o", first, *program]).seconds)
        commands["dump"][3] = 1 if name in ("tiny", "stencil") else 0
        seconds, size = decompression(build, first, runs)
        print_row(name, f"{statistics.median(recorded):.2f}",
                  *(f"{median_seconds([clcap, *words], runs):.3f}" for words in commands.values()),
                  f"{seconds:.3f} ({size / seconds / 1e9:.1f} GB/s)")


def report_many(build: Path, folder: Path, calls: int, runs: int) -> None:
    clcap, program = build / "bin/clcap", build / "tests/programs/counter"
    capture, other, torn = (folder / f"{name}.clcap" for name in ("many", "other", "torn"))
    recorded = timed([clcap, "record", "-fo", capture, program, "words=16", calls])
    timed([clcap, "record", "-fo", other, program, "words=16", "noise", calls])
    os.truncate(shutil.copy(capture, torn), capture.stat().st_size - 1)
    print(f"\n{calls:,} calls: recorded in {recorded.seconds:.1f} s, {capture.stat().st_size / 1e6:.0f} MB; "
          f"plain decompression takes {decompression(build, capture, runs)[0]:.3f} s")
    print_heading("Command", "Seconds", "Peak memory, MB")
    first_line: list[object] = ["sh", "-c", '"$0" list "$1" | head -1', clcap]
    commands: dict[str, list[object]] = {
        "list, to its first line": [*first_line, capture], "list, after a crash": [*first_line, torn],
        "show, of a late call": [clcap, "show", capture, calls - 9],
        "show, after a crash": [clcap, "show", torn, calls - 9],
        "list": [clcap, "list", capture], "verify": [clcap, "verify", capture],
        "diff A B, all the same": [clcap, "diff", capture, torn],
        "diff A B, all different": [clcap, "diff", capture, other]}
    for name, command in commands.items():
        results = [timed(command, keep=False) for _ in range(runs)]
        middle = sorted(results, key=lambda each: each.seconds)[runs // 2]
        print_row(name, f"{middle.seconds:.3f}", f"{middle.peak_megabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="a build folder with the tests")
    parser.add_argument("--only", nargs="*", default="tiny stencil inference sparse noise images buffers".split())
    parser.add_argument("--million", action="store_true", help="also captures of 100,000 and a million calls")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report_workloads(options.build, Path(folder), options.only, options.runs)
        for calls in (100000, 1000000) if options.million else ():
            report_many(options.build, Path(folder), calls, options.runs)


if __name__ == "__main__":
    main()
