"""`clcap show`."""

import os
import re
import shutil

import numpy as np
import pytest

from launches import capture
from support import PROGRAMS, clcap, drivers, record, rows

SOURCE = ("#warning mind the gap\n"
          "kernel void divide(global float *out, global const float *by, float top) {\n"
          "    out[get_global_id(0)] = top * by[3 - get_global_id(0)] / by[get_global_id(0)];\n}\n")


@pytest.mark.sanitize
def test_a_call_in_full():
    path = capture(SOURCE, ("divide", 4, 2, np.float32([1, 1, 1, 1, 7]), np.float32([2, 0, 0, 0]), np.float32(0.1)),
                   options="-DUNUSED=1")
    shown = clcap("show", path, "divide").stdout
    for part in ["kernel void divide(global float *out, const global float *by, float top)", "top = 0.1",
                 "out = buffer of 5 float", "0, nan, nan, inf, 7  (2 NaN, 1 Inf, the rest from 0 to 7)",
                 "changed 4 of 5 elements; first out[0]: 1 to 0", "unchanged", "global 4, local 2", "-DUNUSED=1",
                 "mind the gap", "launcher+0x"]:
        assert part in shown
    (row,) = rows("show", path, 1)
    assert row["arguments"][0]["after"] == {"min": 0, "max": 7, "nans": 2, "infinities": 1}
    assert [argument.get("changed") for argument in row["arguments"]] == [4, 0, None]
    assert "mind the gap" in row["log"]
    assert clcap("show", path, 1, "--source").stdout == SOURCE
    assert "only call 1" in clcap("show", path, 2, status=2).stderr


def test_odd_arguments():
    shown = clcap("show", record("hazards", "odd_arguments", env=drivers("oclgrind")), 1).stdout
    for part in ["none = NULL", "local memory of 32 int", "{tag = 7, gain = 2, bias = [1, 2, 3]}", "v = (1, 2, 4)"]:
        assert part in shown


def test_lines_of_the_call_site_come_only_when_asked_and_never_from_a_newer_program():
    program = shutil.copy2(PROGRAMS / "hazards", os.path.abspath("hazards"))
    path = record(program, "plain", env=drivers("oclgrind"))
    assert "harness.h" not in clcap("show", path, 1).stdout
    assert re.search(r"launch at \S*harness\.h:\d+\n", clcap("show", path, 1, "--lines").stdout)
    os.utime(program)
    rebuilt = clcap("show", path, 1, "--lines")
    assert "harness.h" not in rebuilt.stdout and "rebuilt" in rebuilt.stderr


def test_a_capture_cannot_steer_the_terminal():
    source = "#warning \x1b[2J\nkernel void k(global int *a) { a[9] = 1; /* \x1b]0;x\x07 \x9b2J */ }\n"
    path = capture(source, ("k", 1, 1, np.zeros(4, "i4")), options="-DX=\x1b[31m")
    for words in [("show", path, 1), ("show", path, 1, "--source"), ("show", path, 1, "--json"),
                  ("list", path, "--builds"), ("replay", path, "--oclgrind"), ("replay", path, "--oclgrind", "--json")]:
        result = clcap(*words, status=None)
        assert not re.search("[\x07\x1b\x9b]", result.stdout + result.stderr)
        assert re.search(r"\\x1b|\\u001b", result.stdout), words
