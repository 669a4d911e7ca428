"""`clcap replay --oclgrind`."""

from pathlib import Path

import numpy as np
import pytest

from launches import capture, image, read_only
from support import clcap, drivers, record, rows

CORRECT = ["plain", "alias", "sub_buffers", "mapped", "user_event", "out_of_order", "threads", "no_host_access",
           "reused_handles", "odd_arguments", "offset_3d", "cast_away_const", "vanishing_headers", "compile_and_link",
           "cached_binary", "image"]
FAULTS = """typedef struct { int id; float mass; } body;
kernel void under(global int *a, global int *b) { b[get_global_id(0)] = a[(int)get_global_id(0) - 2]; }
kernel void field(global body *b) { b[get_global_id(0)].mass = 1; }
kernel void forbidden(global int *a) { a[get_global_id(0)] = 1; }
kernel void diverge(global int *a) { if (get_local_id(0) < 3) barrier(CLK_LOCAL_MEM_FENCE); }
kernel void unset(global int *a) { int x; a[get_global_id(0)] = x; }
kernel void race(global int *a) { a[0] = get_global_id(0); }
kernel void tile(global int *a, local int *t) { t[get_local_id(0)] = 1;
    a[get_global_id(0)] = t[0]; }
kernel void blur(global float *a, read_only image2d_t in) { float4 sum;
    a[get_global_id(0)] = (sum + read_imagef(in, (int2)(get_image_width(in) - 1, 0))).x; }
"""
LARGE = """kernel void k(global uchar *a, int slip) {
    size_t x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_global_id(1);
    a[y * get_global_size(0) + x + (get_group_id(1) + 1 == get_num_groups(1)) * slip] += 1;
}"""
PICTURE = image(0x10B5, 0x10DE, np.ones((2, 2, 4), "f4"))


def ints(count=8):
    return np.arange(count, dtype="i4")


def check(path, *words, status=1, **options):
    return rows("replay", path, "--oclgrind", *words, status=status, **options)


@pytest.mark.parametrize("case", CORRECT + [pytest.param(case, marks=pytest.mark.slow)
                                            for case in ("dependent_queue", "wait_then_exit")])
def test_a_correct_program_has_no_finding(case):
    found = check(record("hazards", case), status=0)
    assert found and not any(row["findings"] for row in found)


@pytest.mark.sanitize
def test_an_overrun_in_the_authors_terms():
    shown = clcap("replay", record("bugs", "overflow"), "--oclgrind", status=1).stdout
    assert "totals[250] written at line 3 by work-item 250; the buffer holds 250 ints" in shown
    assert "3 | if (i <= count) totals[i] = i;" in shown and "no local size; checked with 64" in shown


@pytest.mark.sanitize
def test_each_kind_of_fault():
    path = capture(FAULTS, ("under", 8, 4, ints(), ints()), ("field", 64, 4, ints()),
                   ("forbidden", 8, 4, read_only(ints())), ("diverge", 8, 4, ints()), ("unset", 8, 4, ints()),
                   ("race", 8, 1, ints()), ("tile", 8, None, ints(), "local:256"), ("blur", 8, 4, ints(), PICTURE))
    expected = [("invalid-read", 2, "a[-2] read at line 2 by work-item 0"),
                ("invalid-write", 3, "b[4].mass written at line 3 by work-item 4; the buffer holds 4 of body"),
                ("invalid-write", 4, "a, a buffer made CL_MEM_READ_ONLY, written"),
                ("barrier-divergence", 5, "only 3 out of 4"), ("uninitialized", 6, "a[0] given an uninitialised value"),
                ("data-race", 7, "a[0] written"), ("data-race", 9, "local memory read at line 9"),
                ("uninitialized", 11, "a[0] given")]
    found = [row["findings"] for row in check(path)]
    for (finding,), (kind, line, words) in zip(found, expected, strict=True):
        assert (finding["kind"], finding["line"]) == (kind, line) and words in finding["message"]
    assert (found[0][0]["offset"], found[1][0]["count"]) == (-8, 60)


@pytest.mark.parametrize("start, ending", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_the_line_is_quoted_from_a_header_however_it_was_saved(start, ending):
    Path("put.h").write_bytes(f"{start}// é{ending}void put(global int *a) {{{ending}  a[8] = 1;{ending}}}".encode())
    source = start + ending.join(['#include "put.h"', "#line 40", "kernel void k(global int *a) {",
                                  "put(a); a[9] = 2; }"])
    path = capture(source, ("k", 1, 1, ints()), options=f"-I {Path.cwd()}")
    Path("put.h").unlink()
    header, own = check(path)[0]["findings"]
    assert (header["file"], header["line"], header["source"]) == (f"{Path.cwd()}/put.h", 3, "a[8] = 1;")
    assert (own["line"], own["source"]) == (41, "put(a); a[9] = 2; }")


def test_findings_alone_decide_the_status():
    (row,) = check(record("bugs", "stores_address"), status=0)
    assert (row["verdict"], row["findings"]) == ("differs", [])


def test_the_users_variables_cannot_hide_a_finding():
    env = {"OCLGRIND_LOG": "log", "OCLGRIND_QUICK": 1, "OCLGRIND_MAX_ERRORS": 0, "OCLGRIND_INTERACTIVE": 1}
    path = capture("kernel void k(global int *a) { if (get_global_id(0) == 4) a[8] = 1; }", ("k", 8, 1, ints()))
    assert check(path, env=env)[0]["findings"][0]["offset"] == 32


@pytest.mark.parametrize("body, on, words", [
    ("float c; a[0] = sincos(a[0], &c) + c;", "oclgrind", "uninitialised values not checked"),
    ("a[0] = __builtin_bitreverse32(a[0]);", "pocl", "not checked: Oclgrind cannot simulate"),
])
def test_a_failure_of_the_simulator_is_no_pass_and_no_finding(body, on, words):
    source = f"kernel void k(global float *a) {{ {body} }}"
    (row,) = check(capture(source, ("k", 1, 1, np.ones(1, "f4")), on=on), status=2)
    assert words in row["reason"] and not row["findings"]


def test_inline_functions_run_unoptimised():
    source = """typedef struct { int v[4]; } four;
    inline int twice(int x) { return 2 * x; }
    inline __attribute__((always_inline)) four spread(int x) { return (four){{x, x, x, x}}; }
    kernel void k(global int *a) { a[0] = spread(twice(a[1])).v[2]; }"""
    assert check(capture(source, ("k", 1, 1, ints())), status=0)[0]["verdict"] == "match"


def test_a_kernel_that_outlasts_the_budget_is_not_checked():
    source = "kernel void k(volatile global int *a) { for (int i = 0; i < 3000000; i++) a[get_global_id(0)]++; }"
    (row,) = check(capture(source, ("k", 2, 1, ints()), on="pocl"), "--budget", 0.5, status=2)
    assert "--budget" in row["reason"]


def test_what_one_call_leaves_is_not_blamed_on_the_next():
    source = ("kernel void set(global int *a, int at) { a[at]++; }\n"
              "kernel void unset(global int *a) { int x; a[0] += x * 0; }")
    data = ints(100000)
    path = capture(source, ("unset", 1, 1, data), *(("set", 1, 1, data, np.int32(at)) for at in (0, 99999, 5, 0)))
    assert [len(row["findings"]) for row in check(path, "1-3,5")] == [1, 0, 0, 0]


@pytest.mark.sanitize
def test_a_large_launch_is_sampled_or_narrowed():
    data = np.zeros(1024 * 1024, "u1")
    path = capture(LARGE, *(("k", "1024x1024", "8x8", data, np.int32(slip)) for slip in (0, 1)), on="pocl")
    right, wrong = check(path, "--budget", 5)
    assert right["verdict"] == "ran" and not right["findings"] and "of 16384 work-groups" in right["coverage"]
    assert "a[1048576] read at line 3 by work-item (1023, 1023)" in wrong["findings"][0]["message"]
    assert check(path, 2, "--group", "127,126", status=0)[0]["coverage"] == "checked 1 of 16384 work-groups"
    assert check(path, 2, "--group", "0,0", "--group", "127,127")[0]["findings"]
    assert "128 x 128 x 1" in check(path, 2, "--group", 128, status=2)[0]["reason"]


def test_a_sample_shows_a_race_between_neighbouring_groups():
    source = "kernel void k(global uchar *a) { a[get_global_id(0)] = a[get_global_id(0) + 64] + 1; }"
    (row,) = check(capture(source, ("k", 2**21, 64, np.zeros(2**21 + 64, "u1")), on="pocl"), "--budget", 5)
    assert row["coverage"] and [finding["kind"] for finding in row["findings"]] == ["data-race"]


def test_groups_and_images_in_opencl_c_1_1():
    source = "kernel void k(global int *a, read_only image2d_t in) { a[get_group_id(0)] = get_image_dim(in).x; }"
    path = capture(source, ("k", 9, 1, ints(), PICTURE), options="-cl-std=CL1.1")
    assert not check(path, "--group", 7, status=0)[0]["findings"]
    assert check(path, "--group", 8)[0]["findings"][0]["offset"] == 32


def test_an_unset_value_counts_when_it_leaves_local_memory():
    source = "kernel void k(global int *a, int at) { local int t[2]; int x; t[0] = x; t[1] = 1;\n *a = t[at]; }"
    found = check(capture(source, *(("k", 1, 1, ints(), np.int32(at)) for at in (1, 0))))
    assert [[finding["line"] for finding in row["findings"]] for row in found] == [[], [2]]


def test_an_unset_field_of_a_copied_struct_counts_and_its_padding_does_not():
    source = """typedef struct { char kind; float mass; } body; typedef union { float f; int i; } unrelated;
    kernel void k(global body *a, int whole) { body b; b.kind = 1; if (whole) b.mass = 2;
        *a = b; }"""
    whole, unset = check(capture(source, *(("k", 1, 1, ints(), np.int32(whole)) for whole in (1, 0))))
    (finding,) = unset["findings"]
    assert not whole["findings"] and finding["line"] == 3 and "uninitialised field" in finding["message"]


@pytest.mark.parametrize("member, setting", [
    ("float3 m", "b.m = (float3)(n, 0, 0)"),
    ("union { char c; int i; } m", "b.m.c = n"),
    ("struct { char c; int i; } m[1]", "b.m[0].c = b.m[0].i = n"),
])
def test_padding_inside_a_member_is_no_finding_and_no_pass(member, setting):
    source = f"typedef struct {{ {member}; }} S; kernel void k(global S *a, int n) {{ S b; {setting};\n*a = b; }}"
    (row,) = check(capture(source, ("k", 1, 1, ints(), np.int32(1))), status=2)
    assert not row["findings"] and "not checked: the struct copied at line 2" in row["reason"]


def test_an_asynchronous_copy_of_threes_is_no_finding_and_no_pass():
    source = """kernel void k(global float3 *a) { local float3 s; s = 1; barrier(CLK_LOCAL_MEM_FENCE);
        event_t copied = async_work_group_copy(a, &s, 1, 0); wait_group_events(1, &copied); }"""
    (row,) = check(capture(source, ("k", 1, 1, ints())), status=2)
    assert not row["findings"] and "not checked: the memory copied at line 2" in row["reason"]


@pytest.mark.parametrize("last, lines", [("w.z = 3", []), ("", [7])])
def test_a_vector_of_three_is_unset_only_in_its_own_components(last, lines):
    source = f"""typedef struct {{ float3 at; }} spot;
    kernel void k(global float3 *a, global spot *s, global char3 *c) {{
        local double3 shared;
        a[0] = 0; s->at = 1; *c = (char3)(2); shared = 3;
        a[1] = cross(convert_float3(shared), s->at) + vload3(0, (global float *)a);
        float3 w; w.x = 1; w.y = 2; {last};
        a[2] = w;
    }}"""
    (row,) = check(capture(source, ("k", 1, 1, np.zeros(12, "f4"), ints(), ints())), status=len(lines))
    assert [finding["line"] for finding in row["findings"]] == lines


@pytest.mark.parametrize("condition, macro", [("__OPENCL_VERSION__ >= 200", "__OPENCL_VERSION__"),
                                              ("defined(__x86_64__)", "__x86_64__"),
                                              ("defined(__OPENCL_VERSION__)", None),
                                              ("defined(cl_khr_fp64)", None)])
def test_a_branch_that_oclgrind_may_not_take_is_named(condition, macro):
    source = f"kernel void k(global int *a) {{\n#if {condition}\n*a = 7;\n#endif\n}}"
    path = capture(source, ("k", 1, 1, ints()), on="pocl")
    (row,) = check(path, status=0)
    assert f"the source tests {macro}," in row["note"] if macro else "note" not in row


def test_a_buffer_larger_than_one_upload_is_initialised():
    path = capture("kernel void k(global int *a) { a[0] += a[4999999]; }", ("k", 1, 1, ints(5000000)))
    assert not check(path, status=0)[0]["findings"]


def test_the_debugger_opens_and_claims_no_check():
    path = record("hazards", "plain", env=drivers("oclgrind"))
    Path("commands").write_text("break 3\ncontinue\nprint k\ndelete 1\ncontinue\n")
    with open("commands") as commands:
        shown = clcap("replay", path, 1, "--debug", stdin=commands).stdout
    assert "Breakpoint 1 hit at line 3" in shown and "k = 3" in shown and "no findings" not in shown
