#!/usr/bin/env python3
"""The time that recording adds, and the size of the capture, beside Intel's OpenCL Intercept Layer.

Added time is the median of recorded runs less the median of plain ones. TEST_PLATFORM picks the platform."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import Run, median_seconds, print_heading, print_row, timed

WORKLOADS = "tiny stencil inference sparse noise doubles halves bytes zeros images buffers threads programs".split()
REAL = Path(__file__).resolve().parent.parent / "tests/real"
PROGRAMS: dict[str, list[object]] = {
    "clblast": ["clblast_test_xaxpy"],
    "clpeak": [*"clpeak -p 0 -d 0 --kernel-latency".split()],
    "pyopencl": ["/usr/bin/python3", REAL / "pyopencl_algorithms.py", "bitonic", "prefix_sum", "total", "radix"],
    "opencv": ["env", "OPENCV_OPENCL_DEVICE=:CPU:", "/usr/bin/python3", REAL / "opencv_filters.py"],
    "ffmpeg": [*"ffmpeg -nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi "
               "-i testsrc2=s=640x480 -frames:v 20 -vf "
               "format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,hwdownload,format=yuv420p -f null -".split()],
    "hashcat": [*"hashcat -b -m 0 -D 1 --force -n 1 -u 1 -T 1 --quiet".split()],
}


def measure(way: str, command: list[object], options: argparse.Namespace) -> tuple[Run, int]:
    """One run, and the bytes that it stored."""
    clcap, library = options.build / "bin/clcap", options.build / "lib/libclcap.so"
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "run.clcap")
        ways: dict[str, tuple[list[object], dict[str, object]]] = {
            "alone": ([], {}),
            "launcher": ([clcap, "record", "-o", capture, "--"], {}),
            "preload": ([], {"LD_PRELOAD": library, "CLCAP_OUTPUT": capture}),
            "layer": ([], {"OPENCL_LAYERS": library, "CLCAP_OUTPUT": capture}),
            "peer": ([options.peer, "-q"], {"CLI_CaptureReplay": 1, "CLI_DumpDir": folder}),
        }
        run = timed(ways[way][0] + command, ways[way][1])
        if way not in ("alone", "peer"):
            listed = timed([clcap, "list", capture, "--json"]).output.splitlines()
            states = {json.loads(line)["state"] for line in listed}
            if states != {"complete"}:
                sys.exit(f"{command}: the capture holds calls that are {states}")
        return run, sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def report(name: str, ways: list[str], options: argparse.Namespace) -> None:
    command = PROGRAMS.get(name, [options.build / "tests/programs/workloads", name, options.size, options.launches])
    timed(command)
    rounds = [{way: measure(way, command, options) for way in ["alone", *ways]} for _ in range(options.runs)]
    if name not in PROGRAMS and len({run.output for each in rounds for run, _ in each.values()}) != 1:
        sys.exit(f"{name}: the result differs between runs")
    seconds = {way: statistics.median(each[way][0].seconds for each in rounds) for way in rounds[0]}
    added = {way: max(seconds[way] - seconds["alone"], 0.001) for way in ways}
    memory = rounds[0][ways[0]][0].peak_megabytes - rounds[0]["alone"][0].peak_megabytes
    beside = [f"{rounds[0]['peer'][1] / 1e6:.0f}", f"{added['peer'] / added[ways[0]]:.1f}"] if options.peer else []
    print_row(name, f"{seconds['alone']:.2f}", *(f"{added[way]:.3f}" for way in ways), f"{memory:.0f}",
              f"{rounds[0][ways[0]][1] / 1e6:.1f}", *beside)


def report_idle_costs(options: argparse.Namespace) -> None:
    library: dict[str, object] = {"LD_PRELOAD": options.build / "lib/libclcap.so"}
    start = median_seconds(["true"], 200, library) - median_seconds(["true"], 200)
    print(f"\nA process that never calls OpenCL: {start * 1e3:.2f} ms more")
    with tempfile.TemporaryDirectory() as folder:
        filtered = library | {"CLCAP_CALLS": "1", "CLCAP_OUTPUT": Path(folder, "run.clcap")}
        command = [options.build / "tests/programs/enqueues"]
        costs = [min(float(timed(command, each).output) for _ in range(7)) for each in (None, filtered)]
    print(f"A launch that a filter leaves out, with three arguments set: {costs[1] - costs[0]:.2f} us more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="a build folder with the tests")
    parser.add_argument("--peer", help="the path of the Intercept Layer's cliloader")
    parser.add_argument("--only", nargs="+", choices=[*WORKLOADS, *PROGRAMS], default=WORKLOADS)
    parser.add_argument("--ways", nargs="+", choices=["launcher", "preload", "layer"], default=["launcher"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--size", type=float, default=1, help="a factor on the sizes of buffers")
    parser.add_argument("--launches", type=float, default=1, help="a factor on the number of launches")
    parser.add_argument("--idle", action="store_true", help="also measure what is not recorded")
    options = parser.parse_args()
    os.environ.setdefault("PYOPENCL_CTX", "0")
    ways = options.ways + ["peer"] * bool(options.peer)
    print_heading("Workload", "Alone, s", *(f"{way} adds, s" for way in ways), "Added peak memory, MB", "Capture, MB",
                  *["Peer, MB", "Times less added time"] * bool(options.peer))
    for name in options.only:
        report(name, ways, options)
    if options.idle:
        report_idle_costs(options)


if __name__ == "__main__":
    main()
