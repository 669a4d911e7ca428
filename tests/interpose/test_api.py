"""Each way of using OpenCL is recorded with its true contents, and replays.

CLCAP_TEST_SETTING=system runs the cases on the machine's own drivers alone; TEST_PLATFORM picks one.
"""

import os

import pytest

from interpose.claims import cases, check_claims, record_case, setting

FAMILIES = ["api_buffers", "api_images", "api_pointers", "api_programs", "api_launches", "api_ordering"]
SETTINGS = ["pocl", "pocl-gated", "pocl-blocking", "intel", "intel-gated", "pocl7", "pocl7-gated", "rusticl",
            "oclgrind"]
# Run by default beside all of `pocl`: the route that GPUs get, and what PoCL 3 lacks.
USUAL = {
    "pocl-gated": {"api_buffers", "api_launches", "api_ordering", "svm_coarse"},
    "intel": {"usm_host", "usm_device", "usm_shared", "system_svm", "command_buffer", "pipe_argument", "device_queue",
              "plane_from_buffer", "barriers"},
    "pocl7": {"sub_buffers", "usm_device", "command_buffer"},
    "oclgrind": {"transfers", "written_and_changed", "inputs_come_late"},
}
SANITIZED = {"transfers", "sub_buffers", "overlapping_parts", "written_and_changed", "svm_coarse", "library",
             "command_buffer", "refused"}
# These have tests of their own, which supply what they need.
ELSEWHERE = {"spirv", "given_options"}
KNOWN_LIMITS = {("oclgrind", "refused"): "a refused launch leaves its wait list in Oclgrind's queue"}


def each_run():
    chosen = os.environ.get("CLCAP_TEST_SETTING")
    for family in FAMILIES:
        for case in sorted(set(cases(family)) - ELSEWHERE):
            for name in chosen.split() if chosen else SETTINGS:
                usual = chosen or name == "pocl" or USUAL.get(name, set()) & {family, case}
                marks = [] if usual else [pytest.mark.slow]
                if case in SANITIZED and name in ("pocl", "pocl-gated"):
                    marks.append(pytest.mark.sanitize)
                if limit := KNOWN_LIMITS.get((name, case)):
                    marks.append(pytest.mark.xfail(reason=limit, run=False))
                yield pytest.param(name, family, case, marks=marks, id=f"{name}-{case}")


@pytest.mark.parametrize("name, family, case", each_run())
def test_case(name, family, case):
    variables, wrapper = setting(name)
    if case == "two_devices":
        variables["POCL_DEVICES"] = "pthread pthread"
    check_claims(record_case(family, case, variables, wrapper), variables)
