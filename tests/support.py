"""What the whole-run tests share: the built tools, the drivers, and running commands."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CLCAP_TEST_BUILD", SOURCE / "build"))
CLCAP = BUILD / "bin/clcap"
LIBRARY = BUILD / "lib/libclcap.so"
PROGRAMS = BUILD / "tests/programs"
LAYERS = BUILD / "tests/layers"
CACHE = Path(os.environ.get("CLCAP_TEST_CACHE", Path.home() / ".cache/clcap-tests"))
TIMED_OUT = 124

# Where each driver is registered. scripts/setup installs the last two if micromamba is at hand.
REGISTRATIONS = {
    "pocl": "/etc/OpenCL/vendors/pocl.icd",
    "rusticl": "/etc/OpenCL/vendors/rusticl.icd",
    "oclgrind": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "intel": CACHE / "intel/etc/OpenCL/vendors/intel-ocl-cpu.icd",
    "pocl7": CACHE / "pocl7/etc/OpenCL/vendors/pocl.icd",
}


def drivers(*names):
    """The variables that offer a program just these drivers. Skips the test if one is absent."""
    folder = BUILD / "tests/vendors" / "-".join(names)
    folder.mkdir(parents=True, exist_ok=True)
    for place, name in enumerate(names):
        registration = Path(REGISTRATIONS[name])
        if not registration.exists():
            pytest.skip(f"the {name} driver is not installed")
        draft = folder / f"{os.getpid()}.draft"
        draft.write_text(registration.read_text() if registration.suffix == ".icd" else f"{registration}\n")
        draft.replace(folder / f"{place}-{name}.icd")
    return {"OCL_ICD_VENDORS": f"{folder}/"} | ({"RUSTICL_ENABLE": "llvmpipe"} if "rusticl" in names else {})


def run(*command, env=None, timeout=300, binary=False, **options):
    """Runs a command with more variables (None unsets one). Past the time limit its group is killed."""
    words = [str(word) for word in command]
    variables = {name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None}
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(words, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          errors=None if binary else "replace", start_new_session=True, **options) as process:
        try:
            out, err = process.communicate(timeout=timeout)
            return subprocess.CompletedProcess(words, process.returncode, out, err)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return subprocess.CompletedProcess(words, TIMED_OUT, *process.communicate())


def wait_for(condition):
    """Whether the condition held at some moment within a minute. It need not hold any longer."""
    deadline = time.monotonic() + 60
    while not (held := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return held


def clcap(*words, status=0, **options):
    """Runs clcap and checks its status, unless that is None."""
    result = run(CLCAP, *words, **options)
    assert status is None or result.returncode == status, f"{result.stdout}\n{result.stderr}"
    return result


def rows(*words, **options):
    """The objects that a command prints with --json."""
    return [json.loads(line) for line in clcap(*words, "--json", **options).stdout.splitlines()]


def record(program, *arguments, to="run.clcap", flags=(), **options):
    """Records one of tests/programs, or a program by its path, in the test's folder."""
    clcap("record", "-o", to, *flags, "--", PROGRAMS / program, *arguments, **options)
    return Path(to).resolve()


def states(capture):
    return [row["state"] for row in rows("list", capture)]


def verdicts(capture, *words, **options):
    return [row["verdict"] for row in rows("replay", capture, *words, **options)]


def contents(capture, call, argument, moment="--after"):
    return clcap("dump", capture, call, argument, moment, "--format", "raw", binary=True).stdout
