"""Whatever fails around clcap, the program's result stands, the file is valid, and nothing in it is false."""

import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from counting import holds_sum, numbers, sum_to
from support import LAYERS, LIBRARY, PROGRAMS, clcap, record, rows, run, states, verdicts, wait_for

COUNTER = PROGRAMS / "counter"


def record_bare(*steps, preload="", variables=None, **options):
    Path("run.clcap").unlink(missing_ok=True)
    return run(COUNTER, *steps, timeout=120, **options,
               env={"LD_PRELOAD": f"{preload} {LIBRARY}", "CLCAP_OUTPUT": "run.clcap"} | (variables or {}))


def check_what_there_is():
    """Returns the states. Complete calls must be true."""
    if not Path("run.clcap").exists():
        return []
    clcap("verify", "run.clcap")
    found = rows("list", "run.clcap", status=None)
    complete = [row["call"] for row in found if row["state"] == "complete"]
    assert all(holds_sum("run.clcap", call, moment) for call in complete[-2:] for moment in ("--before", "--after"))
    return [row["state"] for row in found]


@pytest.mark.parametrize("last", [None, 3])
@pytest.mark.parametrize("moments", [8, pytest.param(200, marks=pytest.mark.slow)])
def test_kill_at_random_moments(moments, last):
    chance = random.Random(moments)
    for moment in range(moments):
        Path("run.clcap").unlink(missing_ok=True)
        variables = {"LD_PRELOAD": str(LIBRARY), "CLCAP_OUTPUT": "run.clcap", "CLCAP_LAST": str(last or ""),
                     "CLCAP_ROUTE": ["best", "eager", "gated"][moment % 3]}
        with subprocess.Popen([COUNTER, "words=100000", *["3", "tell"] * 20000], stdout=subprocess.PIPE,
                              env=os.environ | variables) as process:
            told = process.stdout.readline()
            time.sleep(chance.uniform(0, 0.15))
            process.kill()
            ended = int((told + process.stdout.read()).split()[-1])
        found = dict(zip(numbers("run.clcap"), check_what_there_is()))
        assert set(range(max(1, max(found) - last + 1) if last else 1, ended + 1)) <= set(found)
        assert all(state == "complete" for call, state in found.items() if call <= ended)
        assert all(holds_sum("run.clcap", call, "--before") for call, state in found.items() if state == "unfinished")


@pytest.mark.parametrize("room", [0, 20, 500, 3000, 9000, 30000])
def test_a_full_disk(room):
    result = record_bare(400, preload=LAYERS / "scarcity.so", variables={"SCARCE": "disk", "SCARCE_AFTER": room})
    assert (result.returncode, result.stdout) == (0, f"{sum_to(400)}\n")
    assert result.stderr.count("\n") == 1 and "No space left" in result.stderr
    assert len(check_what_there_is()) < 400


def test_a_file_size_limit():
    run(COUNTER, "words=4096", 2)
    limit = 3_000_000  # the driver writes files too
    result = record_bare("words=4096", "noise", 400,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert result.returncode == 0 and result.stderr.count("\n") == 1 and "ulimit -f" in result.stderr
    assert "complete" in states("run.clcap")
    clcap("verify", "run.clcap")


@pytest.mark.parametrize("limit, cause", [(0, "File too large"), (1000, "File too large"), (30000, "ulimit -f")])
def test_a_file_size_limit_that_the_program_lowers(limit, cause):
    result = clcap("record", "-o", "run.clcap", COUNTER, 2, "tell", f"limit={limit}", 400)
    assert result.stdout == f"2\n{sum_to(402)}\n" and result.stderr.count("goes on") == 1 and cause in result.stderr
    found = check_what_there_is()
    assert found[:2] == ["complete"] * 2 and set(found) <= {"complete", "partial"}


def test_no_room_at_all_is_said():
    result = clcap("record", "true", status=125, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert "ulimit -f" in result.stderr


def test_a_message_to_a_closed_pipe_does_not_end_the_program():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([COUNTER, "2"], stdout=subprocess.PIPE, stderr=writing,
                            env=os.environ | {"LD_PRELOAD": str(LIBRARY), "CLCAP_OUTPUT": "missing/run.clcap"})
    os.close(writing)
    assert (result.returncode, result.stdout) == (0, b"3\n")


@pytest.mark.parametrize("route", ["best", "eager", "gated"])
@pytest.mark.parametrize("stride", [17, pytest.param(1, marks=pytest.mark.slow)])
def test_failed_allocations(route, stride):
    for allowed in range(0, 400, stride):
        variables = {"SCARCE": "memory", "SCARCE_AFTER": allowed, "CLCAP_ROUTE": route}
        result = record_bare("words=40000", 4, preload=LAYERS / "scarcity.so", variables=variables)
        assert (result.returncode, result.stdout) == (0, "10\n"), allowed
        if check_what_there_is() == ["complete"] * 4 and not result.stderr:
            return
        assert result.stderr.count("\n") == 1 and "memory" in result.stderr, allowed
    pytest.fail("the recording never succeeded")


@pytest.mark.parametrize("route, call", [
    ("best", "clEnqueueNativeKernel"), ("best", "clSetEventCallback"),
    *[(route, call) for route in ("eager", "gated")
      for call in ("clCreateCommandQueue", "clCreateBuffer", "clEnqueueMarkerWithWaitList", "clEnqueueReadBuffer")],
    ("gated", "clCreateUserEvent"), ("gated", "clSetEventCallback")])
def test_driver_errors_in_clcaps_own_calls(route, call):
    for after in 0, 1, 2, 3:
        variables = {"OPENCL_LAYERS": LAYERS / "failing.so", "FAIL_CALL": call, "FAIL_AFTER": after}
        result = clcap("record", "-fo", "run.clcap", "--route", route, COUNTER, 5, env=variables, timeout=60)
        assert result.stdout == "15\n"
        found = check_what_there_is()
        assert len(found) == 5 and set(found) <= {"complete", "partial"}
        assert result.stderr.count("partial") == ("partial" in found)


@pytest.mark.parametrize("fault", ["none", "fingerprints"])
def test_changes_are_found_on_the_device_or_else_on_the_host(fault):
    variables = {"OPENCL_LAYERS": LAYERS / "failing.so", "FAIL_CALL": fault}
    result = clcap("record", "-o", "run.clcap", "--route", "eager", PROGRAMS / "workloads", "sparse", 0.1, 0.2,
                   env=variables)
    assert ("miscompiled" in result.stderr) == (fault == "fingerprints")
    record("workloads", "sparse", 0.1, 0.2, to="plain.clcap")
    assert [row["verdict"] for row in rows("diff", "plain.clcap", "run.clcap")] == ["match"] * 12


def test_a_host_that_closes_descriptors():
    assert numbers(record("counter", 2, "close", 2)) == [1, 2, 3, 4]
    assert Path("own.txt").read_bytes() == b""
    capture = record("counter", 2, "close-all", 2, to="all.clcap")
    assert numbers(capture) == [1, 2, 3, 4] and holds_sum(capture, 4)


@pytest.mark.parametrize("route", ["best", "gated"])
def test_launches_from_an_exit_handler(route):
    assert states(record("counter", 2, "atexit", flags=["--route", route])) == ["complete"] * 3


@pytest.mark.sanitize
@pytest.mark.parametrize("route", ["best", "eager", "gated"])
def test_many_threads(route):
    capture = record("counter", "words=70000", "threads=8", flags=["--route", route])
    assert verdicts(capture) == ["match"] * 400


def test_sync_waits_for_the_disk_before_each_kernel():
    result = run("strace", "-f", "-e", "trace=fdatasync", "-E", f"LD_PRELOAD={LIBRARY}", "-E", "CLCAP_SYNC=1",
                 COUNTER, 5)
    assert result.stderr.count("fdatasync(") >= 10


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_replay_leaves_nothing_behind(number, tmp_path):
    with subprocess.Popen([LIBRARY.parent.parent / "bin/clcap", "record", "-o", "run.clcap", PROGRAMS / "bugs",
                           "hang"], stderr=subprocess.DEVNULL) as recording:
        while "unfinished" not in [row["state"] for row in rows("list", "run.clcap", "3", status=None)]:
            time.sleep(0.05)
        recording.terminate()
    (tmp_path / "scratch").mkdir()
    with subprocess.Popen([recording.args[0], "replay", "run.clcap"], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          env=os.environ | {"TMPDIR": str(tmp_path / "scratch")}) as replay:
        assert b"replaying on" in replay.stderr.readline()
        children = Path(f"/proc/{replay.pid}/task/{replay.pid}/children").read_text().split()
        assert children and os.listdir("scratch")
        replay.send_signal(number)

    def alive(child):
        try:
            return "(zombie)" not in Path(f"/proc/{child}/status").read_text()
        except OSError:
            return False

    assert wait_for(lambda: not any(map(alive, children)) and not os.listdir("scratch"))
