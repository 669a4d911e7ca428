"""The recorder's API cases, exported: the reproducers agree with a replay."""

from pathlib import Path

import pytest

from export.reproducers import execute, export, sabotage
from interpose.claims import CAPTURE, record_case
from interpose.test_programs import SPECIALIZED, tool
from support import REGISTRATIONS, clcap, drivers, rows, run

pytestmark = pytest.mark.slow
FORMS = ["c", "python"]


def offering(driver):
    """Intel's driver comes with a C++ library that may be newer than the one PyOpenCL would load first."""
    variables = drivers(driver)
    own = Path(Path(REGISTRATIONS[driver]).read_text().strip()).parent.parent / "libstdc++.so.6"
    return variables | ({"LD_PRELOAD": own} if driver == "intel" and own.exists() else {})


@pytest.mark.parametrize("driver, family, case", [
    ("intel", "api_pointers", "usm_host"), ("intel", "api_pointers", "usm_device"),
    ("intel", "api_pointers", "usm_shared"), ("intel", "api_images", "plane_from_buffer"),
    ("pocl", "api_pointers", "as_arguments"), ("pocl", "api_buffers", "sub_buffers"),
    ("pocl", "api_buffers", "part_then_whole"), ("pocl", "api_images", "samplers"),
    ("pocl", "api_images", "types_copied"), ("pocl", "api_launches", "task"), ("pocl", "api_launches", "empty_range"),
    ("pocl", "api_programs", "headers"), ("pocl", "api_programs", "library"), ("pocl", "api_programs", "rebuilt")])
def test_complete_calls_pass(driver, family, case):
    variables = offering(driver)
    record_case(family, case, variables)
    calls = [str(row["call"]) for row in rows("list", CAPTURE) if row["state"] == "complete"]
    for form in FORMS:
        assert execute(export(CAPTURE, ",".join(calls), form), env=variables).stdout.count(": match") == len(calls)


@pytest.mark.parametrize("case", ["variables", "variables_linked", "variables_in_a_binary"])
def test_earlier_calls_come_with_a_program_that_has_variables(case):
    variables = offering("intel")
    record_case("api_programs", case, variables)
    for form in FORMS:
        reproducer = export(CAPTURE, 3, form, "--scrub")
        assert execute(reproducer, env=variables).stdout.count(": match") == 3
        assert sabotage(reproducer, "count", "total++;")
        execute(reproducer, env=variables, status=1)
    clcap("export", CAPTURE, 3, "-o", "small.clcap")
    clcap("replay", "small.clcap", 3, env=variables)


def test_specialization_constants_are_set():
    variables = offering("intel") | {"TEST_SPIRV": "blend.spv"}
    Path("blend.cl").write_text(SPECIALIZED)
    assert run(tool("clang"), "-c", "-target", "spir64", "-O0", "-emit-llvm", "blend.cl").returncode == 0
    assert run(tool("llvm-spirv"), "blend.bc").returncode == 0
    record_case("api_programs", "spirv", variables)
    for form in FORMS:
        assert ": match" in execute(export(CAPTURE, 1, form), env=variables).stdout
