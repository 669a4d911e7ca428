"""`clcap list`, and its search for NaNs."""

import numpy as np
import pytest

from launches import capture
from support import clcap, rows

SOURCE = """typedef struct { int id; float2 at; } spot;
kernel void idle(global float *a) {}
kernel void root(global float *a) { a[get_global_id(0)] = sqrt(a[get_global_id(0)]); }
kernel void spread(global float *a, global spot *s) { s[1].id = -1; s[1].at.y = a[2]; s[1].at.x = 1 / a[1]; }
kernel void opaque(global void *a) { *(global float *)a = NAN; }"""


@pytest.fixture
def path():
    data = np.float32([4, 0, -1, 9])
    return capture(SOURCE, ("idle", 4, None, data), ("root", 4, 2, data), ("idle", "2x2", None, data),
                   ("spread", 1, 1, data, np.zeros(8, "i4")), ("opaque", 1, 1, data))


def test_rows_and_selections(path):
    assert clcap("list", path).stdout.splitlines()[3].split()[:5] == ["3", "idle", "complete", "2x2", "-"]
    assert [row["call"] for row in rows("list", path, "i*,last,2")] == [1, 2, 3, 5]
    assert "the capture has idle root spread opaque" in clcap("list", path, "rot", status=2).stderr
    assert [row["state"] for row in rows("list", path, "--builds")] == ["ok"]
    assert [row["call"] for row in rows("list", path, "--history") if "call" in row] == [1, 2, 3, 4, 5]


@pytest.mark.sanitize
def test_the_call_that_brings_in_a_nan_comes_first(path):
    born, passed_on = rows("list", path, "--nan", status=1)
    assert born["call"] == 2 and "already_in" not in born
    assert born["nonfinite"] == [{"arg": "a", "nans": 1, "infinities": 0, "first": 2}]
    assert (passed_on["call"], passed_on["already_in"]) == (4, "a")
    assert "s: 1 NaN and 1 Inf, first at s[1].at.x" in clcap("list", path, "--nan", status=1).stdout
    assert "no new NaN or Inf" in clcap("list", path, "idle", "--nan").stderr


def test_a_union_is_not_called_clean():
    source = "typedef struct { int n; union { float f; int i; } u; } S; kernel void k(global S *s) { s->u.f = NAN; }"
    path = capture(source, ("k", 1, 1, np.zeros(2, "i4")), to="union.clcap")
    assert "could not be searched" in clcap("list", path, "--nan", status=2).stderr
    assert "could not be searched" in clcap("list", path, "--nan", "--type", "s=S", status=2).stderr
    assert "(apart from bytes of no type, all 0)" in clcap("show", path, 1).stdout


def test_a_buffer_of_unknown_type_is_not_called_clean(path):
    assert "could not be searched" in clcap("list", path, 5, "--nan", status=2).stderr
    assert rows("list", path, 5, "--nan", "--type", "a=float", status=1)[0]["call"] == 5
