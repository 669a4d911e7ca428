"""`clcap diff A B`. The kernels copy what they are given, so each test chooses the very bytes that are compared."""

import numpy as np
import pytest

from launches import capture, image
from support import clcap, rows

ADD = ("kernel void add(global int *a, int k) { a[get_global_id(0)] += k + BIAS * (k == 2); }\n"
       "kernel void other(global int *a) {}\n")


def pair(declaration, first, second, revised=None):
    """Two captures with the same inputs, whose outputs are these arrays. The second may declare T anew."""
    for name, data, kind in ("a", first, declaration), ("b", second, revised or declaration):
        source = (f"{kind};\nconstant uchar bytes[] = {{{','.join(map(str, data.tobytes()))}}};\n"
                  "kernel void k(global T *out) { ((global uchar *)out)[get_global_id(0)] = bytes[get_global_id(0)]; }")
        capture(source, ("k", data.nbytes, None, np.zeros(data.nbytes, "u1")), to=f"{name}.clcap")


def diff(*words, status=1):
    return rows("diff", "a.clcap", "b.clcap", *words, status=status)


def text(*words, status=1):
    return clcap("diff", "a.clcap", "b.clcap", *words, status=status).stdout


@pytest.mark.sanitize
def test_first_and_worst_and_the_tolerances():
    first = np.arange(1, 601, dtype="f4")
    second = first.copy()
    second[[7, 399]] = np.nextafter(first[7], np.float32(9)), 400.5
    pair("typedef float4 T", first, second)
    (row,) = diff()
    (difference,) = row["differences"]
    assert not row["inputs_differ"] and not row["rounding"]
    assert (difference["differing"], difference["elements"]) == (2, 150)
    assert {"index": 1, "field": ".w", "expected": 8, "ulp": 1}.items() <= difference["first"].items()
    assert difference["worst"] == {"index": 99, "field": ".w", "expected": 400, "actual": 400.5, "abs": 0.5,
                                   "rel": 0.00125, "ulp": 16384}
    assert "same inputs, different outputs" in text()
    for option, enough, short in ("--ulp", 16384, 16383), ("--abs", 0.5, 0.49), ("--rel", "0.13%", 0.00124):
        assert diff(option, enough, status=0)[0]["tolerated"] == 2
        assert diff(option, short)[0]["differences"][0]["differing"] == 1
        assert "such as" in clcap("diff", "a.clcap", "b.clcap", option, "-1", status=2).stderr


def test_no_tolerance_excuses_an_integer_or_a_new_nan():
    kind = np.dtype([("count", "i4"), ("mean", "f4")])
    pair("typedef struct { int count; float mean; } T", np.array([(1, 1), (2, 2)], kind),
         np.array([(2, 1), (2, np.nan)], kind))
    (difference,) = diff("--abs", "1e30", "--ulp", 2**40, "--rel", "1e9")[0]["differences"]
    assert (difference["differing"], difference["new_nans"], difference["first"]["field"]) == (2, 1, ".count")


def test_a_distance_that_overflows_is_within_no_relative_tolerance():
    largest = np.finfo("f8").max
    pair("typedef double T", np.float64([largest]), np.float64([-largest]))
    assert diff("--rel", 1.5)[0]["verdict"] == "differs"


@pytest.mark.parametrize("revised, verdict", [
    ("typedef struct { long id; int count; } T", "match"),
    ("typedef struct { long x; int n, flags; } T", "differs"),
    ("typedef struct { long x, n; } T", "differs"),
    ("typedef void T", "differs"),
])
def test_padding_must_be_padding_in_both_runs(revised, verdict):
    pair("typedef struct { long x; int n; } T", np.int32([1, 0, 2, 0]), np.int32([1, 0, 2, 99]), revised)
    (row,) = diff(status=int(verdict == "differs"))
    assert (row["verdict"], row.get("padding_differs", False)) == (verdict, verdict == "match")
    assert diff("--type", "out=T", status=int(verdict == "differs"))[0]["verdict"] == verdict


def test_a_kernel_that_was_vectorised_is_still_compared_as_floats():
    pair("typedef float T", np.float32([1, 2]), np.float32([1.0000001, 2]), "typedef float2 T")
    assert diff("--ulp", 1, status=0)[0]["tolerated"] == 1


@pytest.mark.parametrize("condition, verdict", [
    ("#ifdef cl_amd_fp64", "differs"),
    ("#if __OPENCL_VERSION__ > 900", "differs"),
    ("#ifndef __OPENCL_VERSION__", "match"),
    ("#ifdef TRACING", "match"),
])
def test_padding_may_be_a_field_on_another_device(condition, verdict):
    pair(f"{condition}\n#define MORE int more;\n#else\n#define MORE\n#endif\n"
         "struct inner { long x; int n; MORE }; typedef struct { struct inner in; } T",
         np.int32([1, 0, 2, 0]), np.int32([1, 0, 2, 99]))
    assert ("its layout depends on an #if" in text(status=int(verdict == "differs"))) == (verdict == "differs")


def test_nan_payloads_and_signs_of_zero_are_named():
    pair("typedef float T", np.uint32([0x7FC00000, 0]), np.uint32([0x7FC00001, 0x80000000]))
    assert "1 only in a NaN's payload; 1 only in the sign of zero" in text()
    assert diff("--ulp", 0, status=0)[0]["verdict"] == "match"


def test_a_large_field_does_not_make_rounding_of_a_small_ones_error():
    first = np.float32([[1e30, 1]] * 20)
    second = np.float32([[1.0000001e30, 1]] * 19 + [[1e30, 5]])
    pair("typedef struct { float mass, x; } T", first, second)
    assert not diff()[0]["rounding"]


@pytest.mark.parametrize("declaration, size, place, verdict", [
    ("typedef float3 T", 32, 12, "match"),
    ("typedef struct { char c; int i; } T", 16, 9, "match"),
    ("typedef struct { char c; int i; } T", 20, 9, "differs"),
    ("typedef struct { char c; int i; } T", 20, 19, "differs"),
    ("typedef union { char c; int i; } T", 8, 3, "differs"),
    ("typedef struct { long n; char kind; char rest[0]; } T", 32, 10, "differs"),
])
def test_padding_is_no_difference_where_it_is_surely_padding(declaration, size, place, verdict):
    second = np.zeros(size, "u1")
    second[place] = 1
    pair(declaration, np.zeros(size, "u1"), second)
    assert diff(status=int(verdict != "match"))[0]["verdict"] == verdict


def test_pixels_are_named_by_place_and_channel():
    for name, green in ("a", 0), ("b", 9):
        pixels = np.zeros((4, 8, 4), "u1")
        pixels[2, 5, 1] = green
        capture("kernel void k(read_only image2d_t in) {}", ("k", 1, 1, image(0x10B5, 0x10DA, pixels)),
                to=f"{name}.clcap")
    assert "at in(5, 2).g: a.clcap 0, b.clcap 9" in text()


@pytest.mark.sanitize
def test_extra_calls_and_where_the_runs_part():
    data = np.arange(4, dtype="i4")
    one, two, three = (("add", 4, None, data, np.int32(k)) for k in (1, 2, 3))
    capture(ADD, one, two, three, options="-DBIAS=0", to="a.clcap")
    capture(ADD, one, ("other", 4, None, data), two, three, three, options="-DBIAS=1", to="b.clcap")
    found = diff()
    assert [(row["call"], row["other_call"], row["verdict"], row.get("inputs_differ")) for row in found] == [
        (1, 1, "match", None), (None, 2, "differs", None), (2, 3, "differs", False), (3, 4, "differs", True),
        (None, 5, "differs", None)]
    assert "the build options differ" in found[2]["note"]
    assert [row["other_call"] for row in diff("add")] == [1, 3, 4, 5]
    assert sorted(row["other_call"] for part in (1, 2) for row in diff("--shard", f"{part}/2")) == [1, 2, 3, 4, 5]


def test_an_input_that_the_call_then_clears_still_differed():
    source = "kernel void k(global int *sum, global int *out, int n) { *out = *sum * n; *sum = 0; }"
    for name, start in ("a", 1), ("b", 2):
        capture(source, ("k", 1, 1, np.int32([start]), np.int32([0]), np.int32(3)), to=f"{name}.clcap")
    (row,) = diff()
    assert row["inputs_differ"] and row["differences"][0]["arg"] == "sum"


def test_leftovers_in_a_new_buffer_are_no_input():
    for name, fill in ("a", 1), ("b", 2):
        capture(f"kernel void k(global int *out) {{ out[get_global_id(0)] = {fill}; }}", ("k", 4, 1, "blank:4096:out"),
                to=f"{name}.clcap", on="pocl", env={"MALLOC_PERTURB_": fill})
    (row,) = diff()
    assert not row["inputs_differ"] and "nothing had written out" in row["note"]


def test_other_values_and_sizes_are_said():
    capture(ADD, ("add", 4, None, np.zeros(4, "i4"), np.int32(1)), options="-DBIAS=0", to="a.clcap")
    capture(ADD, ("add", 4, None, np.zeros(4, "i4"), np.int32(5)), options="-DBIAS=0", to="b.clcap")
    capture(ADD, ("add", 4, None, np.zeros(8, "i4"), np.int32(1)), options="-DBIAS=0", to="c.clcap")
    assert "the inputs already differed; k is 1 against 5" in text()
    assert "16 bytes against 32" in clcap("diff", "a.clcap", "c.clcap", status=1).stdout
