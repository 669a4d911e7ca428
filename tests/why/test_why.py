"""`clcap why` names the right cause for each planted fault, and raises no alarm for correct programs."""

from pathlib import Path

import numpy as np
import pytest

from export.reproducers import record_script
from launches import capture
from support import LAYERS, PROGRAMS, clcap, drivers, record, rows, run

STATUS = {"none": 0, "rounding": 0, "undecided": 2}


def miscompiling(when, *names, platform="Portable"):
    return drivers("pocl", *names) | {"OPENCL_LAYERS": LAYERS / "miscompile.so", "MISCOMPILE_PLATFORM": platform,
                                      "MISCOMPILE_WHEN": when}


def why(case, cause, *words, env=None, program="faults", flags=()):
    drivers("oclgrind")
    path = record(program, case, status=None, env=env, flags=flags)
    (answer,) = rows("why", path, *words, env=env, status=STATUS.get(cause, 1))
    assert answer["cause"] == cause, answer
    return answer


def has_finding(answer, **wanted):
    return any(wanted.items() <= finding.items() for finding in answer["findings"])


@pytest.mark.parametrize("case, finding", [
    pytest.param("write_past_end", dict(kind="invalid-write", arg="out", offset=1024, line=8),
                 marks=pytest.mark.sanitize),
    ("write_before_start", dict(kind="invalid-write", arg="out", offset=-8, line=8, count=2)),
    ("read_past_end", dict(kind="invalid-read", arg="in", offset=1024, line=7)),
    ("read_before_start", dict(kind="invalid-read", arg="in", offset=-4, line=7)),
    ("read_times_zero", dict(kind="invalid-read", arg="in", offset=1024, line=15)),
    ("wild_write", dict(kind="invalid-write", arg="out", line=9)),
    ("local_overrun", dict(kind="invalid-write", line=24)),
    ("missing_barrier", dict(kind="data-race")),
    ("lost_update", dict(kind="data-race", arg="out", line=28)),
    ("divergent_barrier", dict(kind="barrier-divergence", line=33)),
    ("unset_variable", dict(kind="uninitialized", line=39)),
    ("reads_write_only", dict(kind="invalid-read", line=12)),
    ("large_overrun", dict(kind="invalid-write", arg="out", offset=32 * (2**20 - 1))),
])
def test_kernel_faults(case, finding):
    assert has_finding(why(case, "kernel"), **finding)


@pytest.mark.parametrize("case, finding", [
    pytest.param("zero_times_garbage", dict(kind="uninitialized", arg="out", offset=0), marks=pytest.mark.sanitize),
    ("half_filled_input", dict(kind="uninitialized", arg="in", offset=512)),
    pytest.param("read_without_wait", dict(kind="unordered-commands", arg="out"), marks=pytest.mark.sanitize),
    ("launch_without_wait", dict(kind="unordered-commands", arg="out")),
    ("write_without_wait", dict(kind="unordered-commands", arg="in")),
    ("still_mapped", dict(kind="still-mapped", arg="in")),
    ("never_mapped_back", dict(kind="never-read", arg="out")),
])
def test_host_faults(case, finding):
    assert has_finding(why(case, "host"), **finding)


@pytest.mark.parametrize("case, cause, words", [
    ("assumed_group_size", "kernel", "work-group size"),
    ("stores_address", "kernel", "where the buffers lie"),
    ("syntax_error", "kernel", "no compiler takes"),
    ("event_never_set", "host", "user event"),
    ("bad_group_size", "host", "CL_INVALID_WORK_GROUP_SIZE"),
    pytest.param("finite_math", "options", "-cl-finite-math-only changes", marks=pytest.mark.sanitize),
    ("fast_math", "options", "-cl-fast-relaxed-math changes"),
    ("last_bits", "rounding", "rounding"),
    ("reads_write_only", "kernel", "flags forbid"),
    ("writes_read_only", "undecided", "read-only"),
    ("makes_nan", "undecided", "makes a NaN"),
])
def test_other_causes(case, cause, words):
    assert words in why(case, cause)["summary"]


@pytest.mark.parametrize("case, words", [
    pytest.param("divides_by_zero", "by zero", marks=pytest.mark.sanitize),
    ("signed_overflow", "overflows"),
    pytest.param("float_too_large", "cannot hold", marks=pytest.mark.slow),
    pytest.param("type_punning", "different types", marks=pytest.mark.slow),
    pytest.param("false_restrict", "restrict", marks=pytest.mark.slow),
    pytest.param("large_division", "by zero", marks=pytest.mark.slow),
])
def test_undefined_arithmetic_is_the_kernels_fault(case, words):
    assert words in why(case, "kernel", env=drivers("pocl", "rusticl") | {"TEST_PLATFORM": "Portable"})["summary"]


def why_of(statement, env):
    """Of a kernel on 256 rising integers, which also has the sum that the miscompiling layer spoils."""
    drivers("oclgrind")
    source = f"""#ifndef PLUS
    #define PLUS +
    #endif
    kernel void k(global int4 *a, int n) {{ int4 v = a[get_global_id(0)];
        {statement}; a[get_global_id(0)] = v PLUS 1; }}"""
    path = capture(source, ("k", 64, 16, np.arange(256, dtype="i4"), np.int32(50)), on="pocl", env=env)
    return rows("why", path, 1, env=env, status=None)[0]


def test_a_vector_divided_by_zero_is_not_the_drivers_fault():
    answer = why_of("v = 999 / (v - n)", drivers("pocl", "rusticl") | {"TEST_PLATFORM": "Portable"})
    assert answer["cause"] == "undecided" and "divide a vector" in answer["summary"]


@pytest.mark.parametrize("statement, cause, words", [
    ("v = convert_int4_rte(convert_float4(v) * 1e8f)", "kernel", "cannot hold"),
    ("v.x = convert_uchar(v.y * 1.5f)", "kernel", "cannot hold"),
    ("v = mad24(v << 16, (int4)(n, n, n, n), v)", "kernel", "24 bits"),
    ("v = convert_int4(convert_char4(v * n)) / 2 + convert_int(convert_uint(v.x * 1.5f)); // a/b\n"
     "v.x += mul24(-n << 17, n) + mul24((uint)n << 18, 2u); v &= 15", "driver", "when it optimises"),
], ids=["vector conversion", "scalar conversion", "wide factor", "all in range"])
def test_built_in_functions_out_of_range_are_the_kernels_fault(statement, cause, words):
    answer = why_of(statement, miscompiling("optimised"))
    assert answer["cause"] == cause and words in answer["summary"], answer
    assert "could not watch" not in str(answer["not_checked"])


@pytest.mark.parametrize("case, cause", [("later_race", "kernel"), ("later_garbage", "host")])
def test_a_fault_in_a_kernels_second_call_is_found(case, cause):
    assert why(case, cause)["call"] == 2


def test_a_race_is_not_ruled_out_without_oclgrind():
    Path("bin").mkdir()
    Path("bin/oclgrind").touch(0o700)  # its library is looked for beside it
    env = drivers("pocl") | {"PATH": f"{Path('bin').resolve()}:/usr/bin"}
    (answer,) = rows("why", record("faults", "later_race"), "2", env=env, status=2)
    assert "races could not" in answer["summary"] and "install Oclgrind" in answer["next"]


def test_rounding_that_the_kernel_magnifies_is_not_blamed_on_a_driver():
    assert "last bits" in why("chaotic", "rounding", env=drivers("pocl", "rusticl"))["summary"]


def test_an_earlier_overrun_is_found():
    answer = why("earlier_overrun", "kernel", "2")
    assert answer["call"] == 2 and "earlier call, 1 (put)" in answer["summary"]


def test_the_call_in_flight_is_picked():
    answer = why("endless_loop", "kernel", "--budget", "12")
    assert answer["call"] == 2 and "does not end" in answer["summary"]


@pytest.mark.parametrize("case, when, words", [
    pytest.param("addition", "optimised", "wrong results when it optimises", marks=pytest.mark.sanitize),
    ("near_index", "optimised", "crashes on a sound kernel"),
    ("cached_binary", "binary", "from the binary"),
    ("build_crashes", "always", "compiler crashes"),
    pytest.param("large_miscompile", "optimised", "when it optimises", marks=pytest.mark.slow),
])
def test_driver_faults(case, when, words):
    answer = why(case, "driver", env=miscompiling(when))
    assert words in answer["summary"]
    assert ("signed overflow" in str(answer["not_checked"])) == (when == "optimised")


def test_a_hung_build_is_the_drivers_fault():
    answer = why("build_hangs", "driver", "--budget", "6", env=miscompiling("optimised"))
    assert answer["call"] is None and answer["build"] == 1


@pytest.mark.parametrize("platform, name", [("Portable", "pocl"), ("rusticl", "rusticl")])
def test_the_odd_device_out_is_blamed(platform, name):
    env = miscompiling("always", "rusticl", platform=platform) | {"TEST_PLATFORM": "Portable"}
    assert why("addition", "driver", env=env)["summary"] == f"{name} gives wrong results"


@pytest.mark.parametrize("platform", ["Portable", "Oclgrind"])
def test_one_word_against_another_is_undecided(platform):
    assert why("addition", "undecided", env=miscompiling("always", platform=platform))["ruled_out"]


def test_a_faulty_kernel_is_not_blamed_on_a_faulty_driver():
    why("missing_barrier", "kernel", env=miscompiling("optimised"))


@pytest.mark.parametrize("case", [
    "addition", "zeroed_by_kernel", "unread_padding", "ordered_by_event", "ordered_by_barrier", "mapped_back",
    "mapped_for_reading", "timed_only"])
def test_correct_programs(case):
    assert not why(case, "none")["findings"]


def test_the_order_of_atomics_is_nobodys_fault():
    (answer,) = rows("why", record("faults", "atomic_order"), status=None)
    assert answer["cause"] in ("none", "undecided")


@pytest.mark.slow
def test_a_race_between_distant_groups_is_not_the_drivers_fault():
    (answer,) = rows("why", record("faults", "distant_race"), env=drivers("pocl", "rusticl"), status=None)
    assert answer["cause"] != "driver"


QUICK_HAZARDS = ["mapped", "user_event", "out_of_order", "threads", "image"]
OTHER_HAZARDS = ["plain", "alias", "no_host_access", "reused_handles", "odd_arguments", "offset_3d", "cast_away_const",
                 "vanishing_headers", "compile_and_link", "cached_binary", "svm_pointers", "dependent_queue",
                 "wait_then_exit"]


@pytest.mark.parametrize("case", QUICK_HAZARDS + [pytest.param(name, marks=pytest.mark.slow) for name in OTHER_HAZARDS])
def test_no_alarm_for_hazards(case):
    why(case, "none", program="hazards")


@pytest.mark.parametrize("flags", [("--calls", "2"), ("--last", "1")])
def test_missing_history_is_no_evidence(flags):
    answer = why("zeroed_by_kernel", "none", flags=flags)
    assert any("nothing wrote" in line for line in answer["not_checked"])


def test_no_time_is_undecided():
    assert "time ran out" in why("addition", "undecided", "1", "--budget", "1ms")["summary"]


def test_the_next_command_keeps_the_types():
    assert why("write_past_end", "kernel", "--type", "out=uint2")["next"].endswith(" --type out=uint2")


def test_the_next_command_can_be_run():
    path = record("faults", "write_past_end", to="a b.clcap")
    lines = clcap("why", path, "--html", "why.html", status=1).stdout.splitlines()
    assert lines[0] == "call 1 put: kernel: the kernel writes out of bounds"
    command = lines[-1].removeprefix("  next: ")
    assert "invalid-write" in run("sh", "-c", f"{PROGRAMS}/../../bin/{command}").stdout
    assert Path("why.html").read_text().startswith("<!")


def test_bad_requests():
    path = record("faults", "addition")
    assert "9" in clcap("why", path, "9", status=2).stderr
    assert "no device matches" in clcap("why", path, "--device", "abacus", status=2).stderr


@pytest.mark.parametrize("column, cause", [(0, "none"), (8, "host")])
def test_a_rectangle_clashes_only_if_it_can_be_shown_to(column, cause):
    """A stencil's border is read on another queue while its inside is computed."""
    drivers("oclgrind")
    path = record_script(f"""
grid, other = ramp(256), cl.CommandQueue(context)
build("kernel void k(global int *a) {{ a[get_global_id(0) * 16 + 8] = -1; }}").k(queue, (16,), None, grid)
queue.flush()
cl.enqueue_copy(other, np.empty(16, np.int32), grid, buffer_origin=({4 * column}, 0), host_origin=(0, 0),
                region=(4, 16), buffer_pitches=(64,))""")
    (answer,) = rows("why", path, 1, status=None)
    assert answer["cause"] == cause and ("rectangle" in str(answer["not_checked"])) == (cause == "none")
