"""Recording part of a run, and recording within bounds."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from counting import holds_sum, numbers
from support import CLCAP, LAYERS, LIBRARY, PROGRAMS, clcap, record, rows, run, states, verdicts


@pytest.mark.sanitize
@pytest.mark.parametrize("route", ["best", "gated"])
def test_last_keeps_exactly_those_calls(route):
    capture = record("counter", "words=40000", "noise", 100, flags=["--last", 3, "--route", route])
    assert numbers(capture) == [98, 99, 100] and os.listdir() == ["run.clcap"]
    assert verdicts(capture) == ["match"] * 3
    clcap("verify", capture)


def test_last_is_bounded_and_survives_a_kill():
    capture = record("counter", "words=65536", "noise", 400, "kill", flags=["--last", 4], status=-signal.SIGKILL)
    assert numbers(capture)[-4:] == [397, 398, 399, 400]
    assert capture.stat().st_size < 20 * 65536 * 4
    assert set(verdicts(capture)) == {"match"}


def test_last_keeps_the_unfinished_call():
    capture = record("bugs", "crash", flags=["--last", 1], status=-signal.SIGSEGV)
    assert states(capture)[-2:] == ["complete", "unfinished"]


def test_last_spares_a_file_that_took_the_name():
    with subprocess.Popen([CLCAP, "record", "-o", "run.clcap", "--last", "1", PROGRAMS / "counter", "2", "wait", "2"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"waiting\n"
        os.rename("run.clcap", "moved.clcap")
        Path("run.clcap").write_bytes(b"another")
        process.communicate(b"\n")
    assert Path("run.clcap").read_bytes() == b"another" and numbers("moved.clcap")[-1] == 4


def test_max_size_stops_cleanly():
    alone = run(PROGRAMS / "counter", "words=65536", "noise", 30)
    result = clcap("record", "-o", "run.clcap", "--max-size", "2M", PROGRAMS / "counter", "words=65536", "noise", 30)
    assert result.stdout == alone.stdout and result.stderr.count("later calls are not recorded") == 1
    assert 1_500_000 < os.path.getsize("run.clcap") <= 2_000_000
    found = rows("list", "run.clcap")
    whole = [row["state"] for row in found].index("partial")
    assert whole >= 7 and {row["state"] for row in found[:whole]} == {"complete"}
    assert all("size limit" in row["reason"] for row in found[whole:])
    verified = clcap("verify", "run.clcap").stdout
    assert "no closing index" not in verified and "size limit" in verified


def paused(command, act, **variables):
    with subprocess.Popen([*command, PROGRAMS / "counter", "2", "wait", "2"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env=os.environ | variables) as process:
        assert process.stdout.readline() == b"waiting\n"
        act(process)
        process.communicate(b"\n")
    assert process.returncode == 0
    assert numbers("run.clcap") == [3, 4] and holds_sum("run.clcap", 3, "--before")


def signal_and_wait(process):
    process.send_signal(signal.SIGUSR1)
    status = f"/proc/{process.pid}/status"
    while not re.search(r"State:\s[SZ].*ShdPnd:\s0+\n", open(status).read(), re.DOTALL):
        time.sleep(0.01)


def test_a_signal_to_the_launcher_starts_the_recording_behind_a_shell():
    paused([CLCAP, "record", "-o", "run.clcap", "--on-signal", "USR1", "--", "sh", "-c", '"$@"; true', "sh"],
           signal_and_wait)


def test_under_the_launcher_the_program_keeps_its_handler():
    result = clcap("record", "--on-signal", "URG", "--", "sh", "-c", 'LD_PRELOAD=$LD_PRELOAD:$0 UNRULY=handler "$@"',
                   LAYERS / "unruly.so", PROGRAMS / "counter", 2)
    assert result.stdout == "3\nhandled\n"


def test_a_signal_starts_a_bare_preload():
    paused([], signal_and_wait, LD_PRELOAD=str(LIBRARY), CLCAP_OUTPUT="run.clcap", CLCAP_ON_SIGNAL="SIGUSR1")


def test_a_delay_leaves_out_what_comes_before_it():
    assert "filters left out" in clcap("record", "--delay", "1h", PROGRAMS / "counter", 2).stderr
    assert numbers(record("counter", 2, flags=["--delay", "0.000001"])) == [1, 2]


@pytest.mark.parametrize("route", ["best", "gated"])
@pytest.mark.parametrize("words", [2**26, pytest.param(2**29, marks=pytest.mark.slow)])
def test_memory_does_not_follow_the_size_of_buffers(route, words):
    command = [PROGRAMS / "counter", f"words={words}", "noise", "2", "wait"]
    # With the program's kernel and clcap's own in the driver's cache, the compiler's memory is not counted.
    clcap("record", "--route", route, "-o", "warm.clcap", *command[:-1])
    os.remove("warm.clcap")
    with subprocess.Popen([CLCAP, "record", "--route", route, "-o", "run.clcap", *command],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as launcher:
        assert launcher.stdout.readline() == b"waiting\n"
        child = open(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read().split()[0]
        anonymous = int(re.search(r"RssAnon:\s*(\d+)", open(f"/proc/{child}/status").read())[1]) * 1024
        launcher.communicate(b"\n")
    assert anonymous - words * 4 < 128 * 2**20, "even with all that the driver itself holds"
    assert os.path.getsize("run.clcap") > words * 4


@pytest.mark.parametrize("rounds", [6000, pytest.param(1000000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("route", ["best", "eager"])
def test_create_launch_and_release_leak_nothing(rounds, route):
    run(PROGRAMS / "counter", 1)
    output = clcap("record", "--route", route, PROGRAMS / "counter", "churn=5000", f"churn={rounds}",
                   timeout=3000).stdout
    early, late = map(int, re.findall(r"peak (\d+)", output))
    assert (late - early) * 1024 < 500_000 + 4 * rounds
