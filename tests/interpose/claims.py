"""Records a case of a program made with programs/cases.h, and checks what it says its capture must hold."""

import os
import zlib

import pytest

from support import CLCAP, PROGRAMS, clcap, contents, drivers, rows, run

LACKING = 77
LIMIT = int(os.environ.get("CLCAP_TEST_LIMIT", 60))
CAPTURE = "run.clcap"


def cases(program):
    listed = run(PROGRAMS / program, "--list").stdout.split()
    return [case for case in listed if not case.startswith("bug_")]


def setting(name):
    """The variables and the command prefix for DRIVER or DRIVER-ROUTE. `system` is what the machine offers."""
    driver, _, route = name.partition("-")
    variables = {"OCL_ICD_VENDORS": None} if driver == "system" else drivers(driver)
    return variables | {"CLCAP_ROUTE": route or None}, ["oclgrind"] if driver == "oclgrind" else []


def record_case(program, case, variables, wrapper=()):
    """What the case printed. Skips if the driver lacks a feature, or fails the case without clcap too."""
    command = [*wrapper, PROGRAMS / program, case]
    recorded = run(CLCAP, "record", "-o", CAPTURE, "--", *command, env=variables, timeout=LIMIT)
    if recorded.returncode == LACKING:
        pytest.skip(f"the device lacks what {case} needs")
    if recorded.returncode and run(*command, env=variables, timeout=LIMIT).returncode not in (0, LACKING):
        pytest.skip(f"the driver fails {case} without clcap too: {recorded.stderr[:80]!r}")
    assert recorded.returncode == 0, recorded.stderr
    return recorded.stdout


def check_claims(printed, variables):
    lines = [line.split() for line in printed.splitlines()]
    expected = [words[2:] for words in lines if words[0] == "call"]
    listed = rows("list", CAPTURE)
    assert [row["state"] for row in listed] == [state for state, *_ in expected], listed
    for row, (_, _, *reason) in zip(listed, expected):
        assert " ".join(reason) in row.get("reason", "")
    for _, call, argument, moment, checksum in (words for words in lines if words[0] == "holds"):
        assert zlib.crc32(contents(CAPTURE, call, argument, f"--{moment}")) == int(checksum), (call, argument, moment)
    whole = all(verdict == "match" for _, verdict, *_ in expected)
    replayed = rows("replay", CAPTURE, env=variables, status=None)
    assert len(replayed) == len(expected)
    for row, (_, verdict, *_) in zip(replayed, expected):
        assert row["verdict"] in (("unsupported", "error") if verdict == "any" else (verdict,)), row
    if not whole:
        clcap("replay", CAPTURE, env=variables, status=2)
    clcap("verify", CAPTURE)
