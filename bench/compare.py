#!/usr/bin/env python3
"""Measures comparing floats that differ, and finding an overrun in a large launch. Usage: compare.py BUILD

BUILD is a build folder with the tests. A rate counts the bytes of one side, and CPU time."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ITEMS = 1 << 24
KERNELS = """
kernel void fill(global float *a) {
    uint x = get_global_id(0) * 2654435761u;
    x = (x ^ x >> 15) * 2246822519u;
    a[get_global_id(0)] = (x ^ x >> 13) * SCALE;
}
kernel void shift(global const float *a, global float *b) { b[get_global_id(0) + 1] = a[get_global_id(0)]; }
"""


def run(*command: object, status: int = 0) -> tuple[str, float, float]:
    """The output, the seconds and the CPU seconds of a command."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode != status:
        sys.exit(f"{command[0]} ended with status {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout, time.monotonic() - start, sum(after[:2]) - sum(before[:2])


def record(build: Path, capture: Path, scale: str, *launch: object) -> Path:
    source = capture.with_suffix(".cl")
    source.write_text(KERNELS)
    run(build / "bin/clcap", "record", "-o", capture, "--", build / "tests/programs/launcher", source,
        f"-DSCALE={scale}", *launch)
    return capture


def two_captures(build: Path, folder: Path) -> None:
    size = 16 * ITEMS
    captures = [record(build, folder / f"{scale}.clcap", scale, "fill", size // 4, 64, f"blank:{size}:a")
                for scale in ("1.0f", "1.000001f")]
    seconds, cpu = min(run(build / "bin/clcap", "diff", *captures, status=1)[1:] for _ in range(3))
    print(f"clcap diff A B, {size / 1e6:.0f} MB of floats: {size / cpu / 1e9:.2f} GB/s a core, {seconds:.2f} s")


def overrun(build: Path, folder: Path) -> None:
    size = 4 * ITEMS
    capture = record(build, folder / "overrun.clcap", "1.0f", "fill", ITEMS, 256, f"blank:{size}:a", "--",
                     "shift", ITEMS, 256, f"blank:{size}:a", f"blank:{size + 2}:b")
    shown, seconds, cpu = run(build / "bin/clcap", "replay", capture, "shift", "--oclgrind", status=1)
    if f"b[{ITEMS}] written" not in shown:
        sys.exit(f"the overrun was not found:\n{shown}")
    print(f"overrun in the last work-group of {ITEMS:,} items: found in {seconds:.2f} s ({cpu:.2f} s of CPU)")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    print(run(build / "bench/tally_rate")[0], end="")
    with tempfile.TemporaryDirectory() as folder:
        two_captures(build, Path(folder))
        overrun(build, Path(folder))


if __name__ == "__main__":
    main()
