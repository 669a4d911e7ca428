"""What the benchmarks of recording and of the commands share."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    output: bytes


def timed(command: Sequence[object], variables: Mapping[str, object] | None = None, keep: bool = True) -> Run:
    """Runs a command to its end. A status above 1 stops the benchmark."""
    environment = os.environ | {name: str(value) for name, value in (variables or {}).items()}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.monotonic()
        process = subprocess.Popen([str(word) for word in command], env=environment, stdin=subprocess.DEVNULL,
                                   stdout=output if keep else subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{command} ended with {process.returncode}: {errors.read()[-400:]!r}")
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / 1000, output.read())


def median_seconds(command: Sequence[object], runs: int, variables: Mapping[str, object] | None = None) -> float:
    return statistics.median(timed(command, variables, keep=False).seconds for _ in range(runs))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
