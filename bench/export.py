#!/usr/bin/env python3
"""Times exporting one call from a small capture and from one of 1 GB: the call's data should set the time.

Usage: bench/export.py BUILD_FOLDER. The build needs -DCLCAP_TESTS=ON, and $TMPDIR 1.5 GB of room.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MIB = 1 << 20
# The "noise" workload fills a buffer of 32 MiB with new random words in each of 40 launches.
WORKLOAD_MIB, WORKLOAD_CALLS = 32, 40
FORMS = ["c", "python", "clcap"]
RUNS = 3


def run(*words: object) -> None:
    subprocess.run([str(word) for word in words], check=True, capture_output=True)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_export(build: Path, capture: Path, call: int, form: str) -> tuple[float, float]:
    """The least elapsed time and the least processor time of a few runs."""
    elapsed, used = [], []
    for _ in range(RUNS):
        start, start_used = time.perf_counter(), processor_seconds()
        run(build / "bin/clcap", "export", capture, call, "--to", form, "-o", capture.with_name(form), "--force")
        elapsed.append(time.perf_counter() - start)
        used.append(processor_seconds() - start_used)
    return min(elapsed), min(used)


def measure(build: Path, buffer_mib: int, calls: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "noise.clcap")
        run(build / "bin/clcap", "record", "-o", capture, "--", build / "tests/programs/workloads", "noise",
            buffer_mib / WORKLOAD_MIB, (calls + 0.5) / WORKLOAD_CALLS)
        times = [time_export(build, capture, calls // 2 + 1, form) for form in FORMS]
        cells = " | ".join(f"{1000 * elapsed:.0f} ({1000 * used:.0f})" for elapsed, used in times)
        print(f"| {buffer_mib} MiB | {capture.stat().st_size / 1e6:,.0f} MB | {cells} |", flush=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("Milliseconds elapsed (and of processor time)\n")
    print(f"| Buffer | Capture | {' | '.join(FORMS)} |\n|---|---|{'---|' * len(FORMS)}")
    for buffer_mib in [1, 16]:
        for calls in [2, 10**9 // (buffer_mib * MIB)]:
            measure(Path(sys.argv[1]).resolve(), buffer_mib, calls)


if __name__ == "__main__":
    main()
