"""`clcap reduce` makes a small capture that fails as the original did."""

import shutil
import signal
import subprocess
import os
import time
from pathlib import Path

import pytest

from support import CLCAP, LAYERS, clcap, contents, drivers, record, rows, verdicts

SMALL = Path("small.clcap")
MISCOMPILING = {"OPENCL_LAYERS": str(LAYERS / "miscompile.so"), "MISCOMPILE_PLATFORM": "Portable",
                "MISCOMPILE_WHEN": "optimised"}
needs_cvise = pytest.mark.skipif(not shutil.which("cvise"), reason="C-Vise is not installed")


def reduce(case, *words, env=None):
    drivers("oclgrind")
    return clcap("reduce", record("faults", case, status=None, env=env), "1", "-o", SMALL, *words, env=env).stdout


def source():
    return clcap("show", SMALL, "1", "--source").stdout


def first_finding(check):
    (row,) = rows("replay", SMALL, check, status=1)
    return row["findings"][0]


def test_a_large_overrun():
    assert "from 67.1 MB" in reduce("large_overrun", "--no-cvise")
    assert SMALL.stat().st_size < 64 << 10 and len(contents(SMALL, 1, "in", "--before")) <= 4096
    finding = first_finding("--guard")
    assert (finding["kind"], finding["arg"], finding["count"]) == ("invalid-write", "out", 1)


@pytest.mark.slow
def test_a_fault_tied_to_one_group():
    reduce("large_pinned", "--no-cvise")
    assert SMALL.stat().st_size < 64 << 10 and rows("list", SMALL)[0]["global"] == [64]
    assert first_finding("--guard")["kind"] == "invalid-write"


@pytest.mark.slow
def test_a_large_miscompilation():
    reduce("large_miscompile", "--no-cvise", env=MISCOMPILING)
    assert SMALL.stat().st_size < 64 << 10
    assert verdicts(SMALL, env=MISCOMPILING, status=1) == ["differs"]
    assert verdicts(SMALL) == ["match"]


@pytest.mark.sanitize
def test_a_race():
    reduce("missing_barrier", "--no-cvise")
    assert first_finding("--oclgrind")["kind"] == "data-race"
    assert source().count("kernel void") == 1 and not any(contents(SMALL, 1, "in", "--before"))


def test_zeros_do_not_swap_one_overrun_for_another():
    reduce("bad_index", "--no-cvise")
    finding = first_finding("--guard")
    assert (finding["offset"], finding["count"]) == (258 * 4, 1)


def test_zeros_make_no_nans_of_their_own():
    reduce("one_nan", "--no-cvise")
    assert clcap("dump", SMALL, "1", "out", "--after", "--format", "csv").stdout.count("nan") == 1


@pytest.mark.slow
def test_a_report_against_a_driver_does_not_divide_by_zero():
    assert "the inputs are kept" in reduce("sound_division", "--no-cvise", env=MISCOMPILING)
    assert rows("why", SMALL, env=MISCOMPILING, status=1)[0]["cause"] == "driver"


def test_only_the_guilty_option_stays():
    reduce("finite_math", "--no-cvise")
    shown = clcap("show", SMALL, "1").stdout
    assert "-cl-finite-math-only" in shown and "-cl-mad-enable" not in shown
    assert rows("why", SMALL, status=1)[0]["cause"] == "options"


def test_a_crash():
    reduce("near_index", "--no-cvise", env=MISCOMPILING)
    assert verdicts(SMALL, env=MISCOMPILING, status=1) == ["crashed"]


@needs_cvise
@pytest.mark.slow
def test_cvise_keeps_the_kernel_defined():
    reduce("addition", "--budget", "90", env=MISCOMPILING)
    assert "NEAR" not in source()
    assert rows("why", SMALL, env=MISCOMPILING, status=1)[0]["cause"] == "driver"


@needs_cvise
def test_an_interrupt_keeps_the_best_so_far():
    drivers("oclgrind")
    capture = record("faults", "missing_barrier")
    Path("scratch").mkdir()
    with subprocess.Popen([CLCAP, "reduce", capture, "1", "-o", SMALL], stdout=subprocess.PIPE, text=True,
                          env=os.environ | {"TMPDIR": str(Path("scratch").resolve())}) as process:
        while process.poll() is None and not any("questions" in files for _, _, files in os.walk("scratch")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[0] and process.returncode == 2
    assert rows("list", SMALL)[0]["global"] == [64]
    assert first_finding("--oclgrind")["kind"] == "data-race"


@needs_cvise
@pytest.mark.slow
def test_cvise_starts_under_a_long_temporary_folder():
    scratch = Path("long" * 30).resolve()
    scratch.mkdir()
    reduce("missing_barrier", "--no-cvise")
    without = source()
    said = clcap("reduce", "run.clcap", 1, "-o", SMALL, "--force", "--budget", 20, env={"TMPDIR": scratch}).stdout
    assert "C-Vise could not" not in said and len(source()) < len(without)


def test_the_suggested_commands_keep_the_types():
    lines = reduce("write_past_end", "--no-cvise", "--type", "out=uint2").splitlines()
    for line, status in zip(lines[-2:], (1, 0)):
        assert line.endswith("=uint2")
        clcap(*line.split("clcap ", 1)[1].split(), status=status)


def test_refusals_lose_nothing():
    capture = record("faults", "addition")
    assert "nothing to reduce" in clcap("reduce", capture, "1", "-o", SMALL, status=2).stderr
    assert not SMALL.exists()
    SMALL.write_text("mine")
    assert "--force" in clcap("reduce", capture, "1", "-o", SMALL, status=2).stderr
    assert SMALL.read_text() == "mine"
    assert "-o PATH" in clcap("reduce", capture, "1", status=2).stderr
