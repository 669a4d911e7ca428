"""The launcher: statuses, files, filters and what it says."""

import os
import pty
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from counting import holds_sum, numbers
from support import BUILD, CLCAP, PROGRAMS, SOURCE, clcap, record, rows, run, verdicts

COUNTER = PROGRAMS / "counter"


@pytest.mark.sanitize
def test_summary_names_the_calls_and_the_next_command():
    result = clcap("record", "-o", "my run é.clcap", "--", COUNTER, 3)
    assert result.stdout == "6\n"
    assert "recorded 3 calls in my run é.clcap (" in result.stderr
    assert "clcap replay 'my run é.clcap'" in result.stderr
    assert stat.S_IMODE(os.stat("my run é.clcap").st_mode) == 0o600
    assert verdicts("my run é.clcap") == ["match"] * 3


def test_default_names_are_fresh():
    for _ in range(2):
        clcap("record", COUNTER, 1)
    assert sorted(os.listdir()) == ["counter-2.clcap", "counter.clcap"]


def test_a_capture_is_replaced_only_by_force():
    before = record("counter", 1).read_bytes()
    assert clcap("record", "-o", "run.clcap", COUNTER, 2, status=125).stderr.count("\n") == 1
    clcap("record", "-fo", "run.clcap", "./missing", status=127)
    assert "earlier run" in clcap("record", "-fo", "run.clcap", "true").stderr
    assert Path("run.clcap").read_bytes() == before
    assert numbers(record("counter", 2, flags=["--force"])) == [1, 2]


def test_an_old_capture_cannot_pass_for_a_run_that_the_filters_left_out():
    record("counter", 1)
    assert "left out every one" in clcap("record", "-fo", "run.clcap", "--calls", "typo", COUNTER, 2).stderr
    assert "has no calls" in clcap("replay", "run.clcap", status=2).stderr


@pytest.mark.parametrize("words, status, cause", [
    (["./missing"], 127, "No such file"),
    (["/etc/passwd"], 126, "Permission denied"),
    ([], 125, "PROGRAM"),
    (["--bogus", "true"], 125, "--bogus"),
    (["-o", "no/folder.clcap", "true"], 125, "no/folder.clcap: No such file"),
    (["-o", "/proc/a.clcap", "true"], 125, "/proc/a.clcap"),
    (["-fo", "/dev/null", "true"], 125, "regular file"),
    (["-o", "-", "true"], 125, "standard output"),
    (["-o", ".", "true"], 125, "regular file"),
    (["--calls", "9-3", "true"], 125, "backwards"),
    (["--calls", "0", "true"], 125, "from 1"),
    (["--calls", "last", "true"], 125, "--last"),
    (["--per-kernel", "-1", "true"], 125, "whole number"),
    (["--max-size", "5 parsecs", "true"], 125, "not a size"),
    (["--on-signal", "KILL", "true"], 125, "USR1"),
])
def test_bad_input_gets_one_line(words, status, cause):
    result = clcap("record", *words, status=status)
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert not os.listdir()


@pytest.mark.parametrize("step, status", [("exit=7", 7), ("abort", -signal.SIGABRT), ("kill", -signal.SIGKILL),
                                          ("_exit", 0)])
def test_it_ends_as_the_program_did_and_loses_nothing(step, status):
    assert holds_sum(record("counter", 4, step, status=status), 4)
    clcap("verify", "run.clcap")


def test_it_names_the_call_in_flight():
    result = clcap("record", "-o", "run.clcap", PROGRAMS / "bugs", "crash", status=-signal.SIGSEGV)
    assert "call 3 (k) was in flight" in result.stderr and "clcap replay run.clcap 3" in result.stderr


def test_a_signal_to_the_launcher_reaches_the_program():
    with subprocess.Popen([CLCAP, "record", "-o", "run.clcap", COUNTER, "2", "wait"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"waiting\n"
        assert numbers("run.clcap") == [1, 2], "a capture can be read while it is written"
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


def test_an_unusual_signal_reaches_the_program_too():
    script = f"trap 'exit 9' {signal.SIGRTMIN + 1}; echo up; while :; do sleep 0.02; done"
    with subprocess.Popen([CLCAP, "record", "sh", "-c", script], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"up\n"
        process.send_signal(signal.SIGRTMIN + 1)
        assert process.wait(60) == 9


def test_closing_the_terminal_ends_the_program():
    terminal, device = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", CLCAP, "record", "sh", "-c", "echo up; exec sleep 20"], stdin=device,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"up\n"
        os.close(terminal)
        assert process.wait(60) == -signal.SIGHUP
    os.close(device)


def test_a_forked_child_does_not_make_its_dead_parent_seem_alive():
    with open("log", "w") as log, subprocess.Popen(
            [CLCAP, "record", "-o", "run.clcap", COUNTER, "2", "fork", "wait", "_exit"], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=log) as launcher:
        assert launcher.stdout.readline() == b"waiting\n"
        os.kill(int(Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text()), signal.SIGKILL)
        launcher.wait(60)
    summary = Path("log").read_text()
    assert "recorded 2 calls" in summary and "still running" not in summary


def test_it_says_when_the_capture_has_been_removed():
    summary = clcap("record", "-o", "run.clcap", "sh", "-c", f"{COUNTER} 1; rm run.clcap").stderr
    assert "run.clcap, which cannot be read now: No such file" in summary and summary.count("\n") == 1


def test_it_says_why_nothing_was_recorded():
    assert "saw no OpenCL call" in clcap("record", "true").stderr
    assert not os.listdir()
    assert "launched no kernel" in clcap("record", COUNTER, 1, env={"TEST_PLATFORM": "none"}, status=3).stderr
    assert "filters left out" in clcap("record", "--calls", "50", COUNTER, 2).stderr


@pytest.mark.parametrize("flags, expected", [
    (["--calls", "2,5-6,9-"], [2, 5, 6, 9, 10]),
    (["--calls", "ev*"], [2, 4, 6, 8, 10]),
    (["--calls", "1, even", "--per-kernel", "2"], [1, 2, 4]),
    (["--per-kernel", "2"], [1, 2, 3, 4]),
])
def test_filters_keep_numbers_and_true_inputs(flags, expected):
    capture = record("counter", 10, flags=flags)
    assert numbers(capture) == expected
    assert all(holds_sum(capture, call, "--before") and holds_sum(capture, call) for call in expected)


def test_only_driver_variables_are_recorded():
    variables = {"POCL_MAX_PTHREAD_COUNT": "2", "POCL_REMOTE_TOKEN": "hunter2", "HOME_SECRET": "hunter2"}
    capture = record("counter", 1, env=variables)
    assert "POCL_MAX_PTHREAD_COUNT=2" in rows("show", capture, 1)[0]["driver_variables"]
    assert b"hunter2" not in capture.read_bytes()


@pytest.mark.parametrize("words, cause", [
    (["list", "missing.clcap"], "No such file"),
    (["list", "/etc/passwd"], "not a capture"),
    (["verify", "."], "directory"),
    (["replay", "run.clcap", "9"], "calls 1 to 2"),
    (["replay", "run.clcap", "add"], "odd even"),
    (["replay", "run.clcap", "--device", "abacus"], "pocl"),
    (["replay", "run.clcap", "--timeout", "soon"], "soon"),
    (["list", "run.clcap", "--bogus"], "--bogus"),
    (["dump", "run.clcap", "1", "0", "-o", "no/folder"], "no/folder"),
    (["dump", "run.clcap", "1", "0", "-o", "run.clcap"], "--force"),
    (["frobnicate"], "record"),
])
def test_other_commands_refuse_bad_input(words, cause):
    record("counter", 2)
    result = clcap(*words, status=2)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


@pytest.mark.parametrize("words", ["record -o", "dump run.clcap 1 0 -o", "view run.clcap -o", "reduce run.clcap 1 -o",
                                   "replay run.clcap --junit", "replay run.clcap --save", "why run.clcap --html",
                                   "export run.clcap 1 --to c -o", "export run.clcap 1 --to python -o"])
def test_a_forgotten_file_name_makes_no_file(words):
    record("counter", 1)
    failure = 125 if words.startswith("record") else 2
    assert "looks like an option" in clcap(*words.split(), "--force", status=failure).stderr
    if words.startswith(("dump", "view")):
        assert clcap(*words.split(), "-").stdout
    else:
        assert "standard output" in clcap(*words.split(), "-", status=failure).stderr
    assert os.listdir() == ["run.clcap"]


def test_the_example_loses_a_reading_and_the_bug_is_found():
    example = [BUILD / "examples/histogram", SOURCE / "examples/histogram/histogram.cl"]
    assert "1023 of 1024" in run(*example).stdout
    findings = rows("replay", record(*example), "histogram", "--oclgrind", status=1)[0]["findings"]
    assert any((each["kind"], each["arg"], each["offset"]) == ("invalid-write", "counts", 40) for each in findings)
