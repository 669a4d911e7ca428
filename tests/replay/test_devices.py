"""`clcap devices`, selectors, and calls that a device cannot run."""

import numpy as np
import pytest

from launches import capture, image
from support import clcap, drivers, rows

EMPTY = "kernel void k(global int *a) {}"


@pytest.mark.sanitize
def test_oclgrind_is_offered_without_being_registered():
    found = rows("devices")
    assert [(row["selector"], row["index"]) for row in found] == [("pocl", "0:0"), ("oclgrind", "1:0")]
    assert "fp64" in found[0]["traits"] and found[1]["max_work_group"] == 1024
    assert "work-groups to 1024, 32.8 kB local" in clcap("devices").stdout


def test_a_broken_driver_is_named_and_the_others_go_on(tmp_path):
    (tmp_path / "broken.icd").write_text("/nowhere/libbroken.so\n")
    result = clcap("devices", env={"OCL_ICD_VENDORS": tmp_path})
    assert "oclgrind" in result.stdout and "libbroken.so is left out" in result.stderr


def test_selectors():
    path = capture(EMPTY, ("k", 1, 1, np.zeros(1, "i4")))
    for selector in "1", "1:0", "OclGrind", "grind:sim":
        assert rows("diff", path, "--device", selector)[0]["device"] == "oclgrind"
    assert "there are: pocl" in clcap("replay", path, "--device", "nvidia", status=2).stderr
    assert "matches several" in clcap("replay", path, "--device", "o", status=2).stderr


def test_what_a_device_lacks_is_given_with_the_need_and_the_limit():
    source = "kernel void k(local int *a) {}"
    path = capture(source, ("k", 2048, 2048, "local:4"), ("k", 1, 1, "local:50000"),
                   env={"OCLGRIND_MAX_WGSIZE": 4096, "OCLGRIND_LOCAL_MEM_SIZE": 65536})
    group, memory = rows("diff", path, "--device", "oclgrind", status=2)
    assert group["verdict"] == memory["verdict"] == "unsupported"
    assert "2048" in group["reason"] and "1024" in group["reason"]
    assert "50000" in memory["reason"] and "32768" in memory["reason"]
    assert [row["verdict"] for row in rows("replay", path, "--oclgrind")] == ["match", "match"]


@pytest.mark.parametrize("source, argument, need", [
    ("kernel void k(global double *a) { *a += 1; }", np.zeros(1), "fp64"),
    ("kernel void k(read_only image2d_t a) {}", image(0x10B3, 0x10DE, np.zeros((2, 2, 2), "f4")), "CL_RA"),
])
def test_a_missing_feature_is_unsupported(source, argument, need):
    path = capture(source, ("k", 1, 1, argument))
    (row,) = rows("diff", path, "--device", "rusticl", env=drivers("rusticl"), status=2)
    assert row["verdict"] == "unsupported" and need in row["reason"]


def test_a_driver_registered_twice_is_one_device():
    found = rows("devices", env={"OCL_ICD_FILENAMES": "libpocl.so.2"})
    assert [row["selector"] for row in found].count("pocl") == 1
