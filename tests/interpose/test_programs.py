"""Builds replay alone, and programs replay on other drivers than their own."""

import shutil
import signal

import pytest

from interpose.claims import CAPTURE, check_claims, record_case
from support import PROGRAMS, TIMED_OUT, clcap, drivers, record, rows, run, verdicts

# The factor is a specialization constant with a wrong default.
SPECIALIZED = """
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);
kernel void blend(global const uint *a, global uint *b, uint k)
{
    b[get_global_id(0)] = b[get_global_id(0)] * __spirv_SpecConstant(7, 1) + a[get_global_id(0)] * k;
}
"""


def tool(name):
    found = next(filter(None, (shutil.which(f"{name}-{version}") for version in range(20, 13, -1))), None)
    return found or shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.mark.parametrize("driver", ["intel", pytest.param("pocl7", marks=pytest.mark.slow)])
def test_spirv_keeps_its_specialization_constants(driver, tmp_path):
    variables = drivers(driver) | {"TEST_SPIRV": "blend.spv"}
    translator = tool("llvm-spirv")
    (tmp_path / "blend.cl").write_text(SPECIALIZED)
    compiler = shutil.which("clang" + translator.partition("llvm-spirv")[2]) or pytest.skip("clang is not installed")
    assert run(compiler, "-c", "-target", "spir64", "-O0", "-emit-llvm", "blend.cl").returncode == 0
    assert run(translator, "blend.bc").returncode == 0
    printed = record_case("api_programs", "spirv", variables)
    (tmp_path / "blend.spv").unlink()
    check_claims(printed, variables)
    [row] = rows("replay", CAPTURE, status=2)
    assert row["verdict"] == "unsupported" and "SPIR-V" in row["reason"]


def test_a_failed_build_keeps_its_log_and_fails_again():
    capture = record("api_programs", "failed_build")
    assert "no_such_name" in clcap("show", capture, "build:1").stdout
    [row] = rows("replay", capture, "build:1")
    assert row["verdict"] == "match" and "no_such_name" in row["log"]


def test_a_build_that_crashes_replays_alone():
    recorded = clcap("record", "-o", CAPTURE, "--", PROGRAMS / "api_programs", "bug_compiler_crashes", status=None)
    assert -recorded.returncode in (signal.SIGILL, signal.SIGTRAP, signal.SIGSEGV, signal.SIGABRT)
    assert "build" in recorded.stderr
    assert verdicts(CAPTURE, "build:1", status=1) == ["crashed"]


def test_a_build_that_hangs_replays_alone():
    capture = record("api_programs", "bug_compiler_hangs", status=TIMED_OUT, timeout=3)
    assert verdicts(capture, "build:1", "--timeout", 1, status=1) == ["timeout"]


@pytest.mark.parametrize("recorder, options, replayer, dropped", [
    ("pocl", "-g -cl-std=CL3.0", "oclgrind", "-g"),
    ("intel", "-cl-uniform-work-group-size -cl-std=CL2.0", "oclgrind", ""),
    ("intel", '-I"a folder" -I"plain"', "pocl", ""),
])
def test_options_that_another_driver_rejects(recorder, options, replayer, dropped):
    record_case("api_programs", "given_options", drivers(recorder) | {"TEST_OPTIONS": options})
    [row] = rows("replay", CAPTURE, "--device", replayer)
    assert row["verdict"] == "match" and dropped in row.get("note", "")


@pytest.mark.parametrize("driver", ["oclgrind", *(pytest.param(name, marks=pytest.mark.slow)
                                                  for name in ("intel", "pocl7", "rusticl"))])
@pytest.mark.parametrize("family, case", [
    ("api_programs", "headers"), ("api_programs", "own_binary"), ("api_programs", "rebuilt"),
    ("api_pointers", "as_arguments"), ("api_buffers", "sub_buffers"), ("api_images", "types_copied"),
])
def test_calls_match_on_another_driver(family, case, driver):
    capture = record(family, case)
    assert set(verdicts(capture, env=drivers(driver))) == {"match"}


def test_stored_pointers_need_a_device_with_addresses():
    replayed = rows("replay", record("api_pointers", "svm_coarse"), "walk", env=drivers("oclgrind"), status=2)
    assert [row["verdict"] for row in replayed] == ["unsupported"] * 2 and "SVM" in replayed[0]["reason"]


def test_usm_replays_as_svm():
    record_case("api_pointers", "usm_device", drivers("intel"))
    assert verdicts(CAPTURE) == ["match"] * 4


@pytest.mark.parametrize("driver", ["pocl", "intel"])
def test_a_late_call_brings_its_programs_variables(driver):
    record_case("api_programs", "variables", drivers(driver))
    assert verdicts(CAPTURE, 3, env=drivers(driver)) == ["match"]


def test_variables_set_by_a_call_that_was_left_out():
    capture = record("api_programs", "variables", flags=["--calls", "3"])
    assert verdicts(capture, status=2) == ["error"]
