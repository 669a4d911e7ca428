"""`clcap diff` between devices, with JUnit and shards."""

from xml.etree import ElementTree

import numpy as np
import pytest

from launches import capture
from support import clcap, drivers, record, rows

# Oclgrind alone has this macro, and so stands in for a faulty driver.
SOURCE = """#ifdef __SPIR64__
#define FAULT 1
#else
#define FAULT 0
#endif
kernel void count(global float *a, int round) {
    size_t i = get_global_id(0);
    a[i] = as_float(as_int(a[i] + 1) + (FAULT && round == 2 && i > 5)) + (FAULT && round == 3 && i == 4);
}"""
FILTERS = ("format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,sobel_opencl,transpose_opencl,"
           "nlmeans_opencl=r=3:p=3,hwdownload,format=yuv420p")


@pytest.fixture
def path():
    data = np.arange(8, dtype="f4")
    return capture(SOURCE, *(("count", 8, 8, data, np.int32(n)) for n in (1, 2, 3, 4)), on="pocl")


@pytest.mark.sanitize
def test_errors_do_not_pile_up_and_the_summary_passes_over_rounding(path):
    found = rows("diff", path, "--device", "oclgrind", status=1)
    assert [(row["verdict"], row.get("rounding")) for row in found] == [
        ("match", None), ("differs", True), ("differs", False), ("match", None)]
    shown = clcap("diff", path, "--device", "oclgrind", status=1).stdout
    assert "at a[4]: recorded 7, oclgrind 8 (abs 1, rel 0.143, 2,097,152 ULP)" in shown
    assert "First to differ by more than rounding: call 3 (count) on oclgrind" in shown
    clcap("diff", path, "1-2", "--device", "oclgrind", "--ulp", 1)


def test_drivers_that_clash_run_together_and_the_odd_one_is_named():
    source = SOURCE.replace("__SPIR64__", "ODD")
    path = capture(source, ("count", 8, 8, np.arange(8, dtype="f4"), np.int32(3)))
    env = drivers("pocl", "intel", "rusticl") | {"POCL_EXTRA_BUILD_FLAGS": "-DODD"}
    found = rows("diff", path, "--device", "all", env=env, status=1)
    assert {row["device"]: (row["verdict"], row.get("odd_one_out")) for row in found} == {
        "pocl": ("differs", True), "intel": ("match", None), "rusticl": ("match", None), "oclgrind": ("match", None)}


@pytest.mark.sanitize
def test_junit(path):
    clcap("diff", path.rename("<a&b>.clcap"), "--device", "oclgrind", "--junit", "out.xml", status=1)
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert suite.attrib == {"name": "<a&b>.clcap", "tests": "4", "failures": "2", "errors": "0"}
    assert [case.find("failure") is not None for case in suite] == [False, True, True, False]
    assert suite[2].attrib == {"classname": "oclgrind", "name": "call 3 count"} and "a[4]" in suite[2][0].text


def test_shards_cover_each_call_once(path):
    for count in 3, 6:
        parts = [rows("diff", path, "-d", "oclgrind", "--shard", f"{i + 1}/{count}", status=None) for i in range(count)]
        assert [row["call"] for part in parts for row in part] == [1, 2, 3, 4]
    assert "numbered from 1" in clcap("diff", path, "-d", "oclgrind", "--shard", "0/3", status=2).stderr


def test_a_fault_in_an_upload_shows_between_two_recordings():
    """Oclgrind ignores the row pitch of an image's host memory. A replay uploads what was recorded, and matches."""
    record("hazards", "image", to="pocl.clcap")
    record("hazards", "image", to="oclgrind.clcap", env=drivers("oclgrind"))
    (row,) = rows("diff", "pocl.clcap", "oclgrind.clcap", status=1)
    assert row["inputs_differ"] and row["differences"][0]["first"]["pixel"] == "(0, 1)"


@pytest.mark.slow
def test_ffmpeg():
    path = record("/usr/bin/ffmpeg", *"-nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i "
                  "testsrc2=s=128x96 -frames:v 1 -vf".split(), FILTERS, "-f", "null", "-")
    found = rows("diff", path, "2,16,18", "-d", "intel", "-d", "oclgrind", env=drivers("intel"), status=1)
    worst = {(row["kernel"], row["device"]): row["differences"][0] for row in found if row["verdict"] == "differs"}
    assert worst["avgblur_vert", "oclgrind"]["differing"] == 2
    assert worst["horiz_sum", "oclgrind"]["arg"] == "integral_img"
    assert worst["weight_accum", "intel"]["worst"]["abs"] > 100 * worst["weight_accum", "oclgrind"]["worst"]["abs"]
    assert [row["findings"] for row in rows("replay", path, "2,7,13,18", "--oclgrind")] == [[]] * 4


def test_a_field_that_only_the_other_device_has_is_no_padding():
    source = """typedef struct { long x; int n;
#if __OPENCL_VERSION__ >= 200
    int more;
#define SET(t) t->more = 99
#else
#define SET(t)
#endif
} T;
kernel void k(global T *t) { t->n = 2; SET(t); }"""
    path = capture(source, ("k", 1, 1, np.zeros(4, "i4")), to="field.clcap")
    (row,) = rows("diff", path, "--device", "pocl", status=1)
    assert row["differences"][0]["first"]["index"] == 12
