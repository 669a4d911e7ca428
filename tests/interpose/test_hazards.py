"""The small programs of programs/hazards.c and bugs.c behave as they do without clcap, and replay."""

import array
import signal

import pytest

from interpose.claims import LACKING, cases, setting
from support import CLCAP, PROGRAMS, TIMED_OUT, contents, record, run, states, verdicts

HAZARDS = PROGRAMS / "hazards"
LAUNCHES = {"plain": 3, "mapped": 3, "user_event": 2, "out_of_order": 6, "threads": 100, "reused_handles": 4}
# The argument of the last call whose checksum the program prints.
PRINTED = (dict.fromkeys(["plain", "mapped", "user_event", "out_of_order", "threads", "no_host_access",
                          "reused_handles"], 1) |
           dict.fromkeys(["alias", "odd_arguments", "offset_3d", "cast_away_const", "vanishing_headers",
                          "compile_and_link", "cached_binary"], 0) | {"image": 2})
SETTINGS = ["pocl", *(pytest.param(name, marks=pytest.mark.slow) for name in ("pocl-gated", "intel", "pocl7"))]


def checksum(data):
    total = 0
    for word in array.array("I", data):
        total = (total * 31 + word) % 2**32
    return f"{total:08x}"


@pytest.mark.parametrize("case", cases("hazards"))
@pytest.mark.parametrize("name", SETTINGS)
def test_round_trip(name, case):
    variables, _ = setting(name)
    alone = run(HAZARDS, case, env=variables, timeout=60)
    if alone.returncode:
        pytest.skip(f"the device lacks what {case} needs" if alone.returncode == LACKING else alone.stderr)
    recorded = run(CLCAP, "record", "-o", "run.clcap", "--", HAZARDS, case, env=variables, timeout=60)
    assert (recorded.returncode, recorded.stdout) == (0, alone.stdout), recorded.stderr
    if case in PRINTED:
        assert checksum(contents("run.clcap", "last", PRINTED[case])) in alone.stdout.split()
    if case == "released_by_host":
        assert states("run.clcap") in (["complete"], ["partial"])
    else:
        assert verdicts("run.clcap", env=variables) == ["match"] * LAUNCHES.get(case, 1)


@pytest.mark.parametrize("name", ["pocl", "pocl-gated"])
def test_a_kernel_that_crashes_has_its_inputs(name):
    capture = record("bugs", "crash", status=-signal.SIGSEGV, env=setting(name)[0])
    assert states(capture) == ["complete", "complete", "unfinished"]
    assert verdicts(capture, status=1) == ["match", "match", "crashed"]


def test_a_kernel_that_hangs_has_its_inputs():
    # The first try may be spent on compiling.
    for limit in (2, 20):
        capture = record("bugs", "hang", flags=["--force"], status=TIMED_OUT, timeout=limit)
        if len(found := states(capture)) == 3 and found[2] != "queued":
            break
    assert found == ["complete", "complete", "unfinished"]
    assert verdicts(capture, "1-2") == ["match", "match"]
    assert verdicts(capture, 3, "--timeout", 1, status=1) == ["timeout"]


def test_a_kernel_that_stores_its_address_differs():
    assert verdicts(record("bugs", "stores_address"), status=1) == ["differs"]
