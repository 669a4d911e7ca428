"""Arguments get their types from the source, and a type that is not certain is not shown as one."""

import numpy as np
import pytest

from launches import capture, image, value
from support import clcap, drivers, record, rows

SCALARS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8",
           "ulong": "u8", "float": "f4", "double": "f8"}
ONE = "kernel void k(global real *a) {}\n"


def arguments(path, *words):
    return rows("show", path, 1, *words)[0]["arguments"]


def only_type(source, **options):
    (argument,) = arguments(capture(source, ("k", 1, 1, np.zeros(16, "u1")), **options))
    return argument.get("type"), argument["type_from"]


@pytest.mark.sanitize
def test_every_scalar_and_vector():
    names = [(scalar, width) for scalar in SCALARS for width in (1, 2, 3, 4, 8, 16)]
    source = "".join(f"typedef {scalar}{width if width > 1 else ''} t{i};\n" for i, (scalar, width) in enumerate(names))
    source += f"kernel void k({', '.join(f'global t{i} *a{i}' for i in range(len(names)))}, global half *h) {{}}"
    data = [np.arange(2 * (4 if width == 3 else width), dtype=SCALARS[scalar]) for scalar, width in names]
    *found, half = arguments(capture(source, ("k", 1, 1, *data, np.float16([-0.5, 65504]))))
    for argument, (scalar, width) in zip(found, names, strict=True):
        assert (argument["type"], argument["elements"]) == (f"{scalar}{width if width > 1 else ''}", 2)
        assert argument["before"]["max"] == (6 if width == 3 else 2 * width - 1)
    assert (half["type"], half["before"]["min"], half["before"]["max"]) == ("half", -0.5, 65504)


def test_macros_of_the_options_and_of_the_device():
    assert only_type("typedef T real;\n" + ONE, options="-D T=short2") == ("short2", "source")
    by_device = "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n" + ONE
    assert only_type(by_device, to="with.clcap") == ("double", "source")
    assert only_type(by_device, to="without.clcap", on="rusticl") == ("float", "source")


def test_macros_from_a_driver_variable():
    source = "#ifndef T\n#define T float\n#endif\ntypedef T real;\n" + ONE
    assert only_type(source, env={"OCLGRIND_BUILD_OPTIONS": "-DT=int"}) == ("int", "source")


@pytest.mark.parametrize("condition, macro", [
    ("#ifdef __SPIR__", "__SPIR__"),
    ("#if 0\n#elif defined __FMA__", "__FMA__"),
    ("#ifdef __opencl_c_images", "__opencl_c_images"),
    ("#define NEW (__clang_major__ >= 99)\n#if NEW", "__clang_major__"),
    ("#if __has_builtin(__builtin_prefetch)", "__has_builtin"),
    ("#if defined(__x86_64__) && defined(__AVX2__)", "__x86_64__ or __AVX2__"),
    ("#if defined(__x86_64__) && !defined(__clang__)", "__x86_64__ or __clang__"),
    ("#if __clang_major__ == 12", "__clang_major__"),
    ("#ifdef _M_X64\n#define __x86_64__\n#endif\n#ifdef __x86_64__", "__x86_64__"),
    ("#ifndef __AVX2__\n#define __AVX2__ 0\n#endif\n#if __AVX2__", "__AVX2__"),
    ("#ifdef cl_khr_depth_images", "cl_khr_depth_images"),
    ("#if CLANG_MAJOR > 9", "CLANG_MAJOR"),
    ("#ifdef __linux__\n#define UNIX\n#endif\n#ifdef UNIX", "__linux__"),
])
def test_a_type_that_hangs_on_a_compiler_macro_is_unknown(condition, macro):
    source = (f"{condition}\ntypedef int real;\n#else\ntypedef float real;\n#endif\n"
              "typedef uint sure;\nkernel void k(global real *a, global sure *b) {}")
    data = np.zeros(4, "u4")
    path = capture(source, ("k", 1, 1, data, data))
    doubtful, sure = arguments(path)
    assert "type" not in doubtful and macro in doubtful["type_missing"]
    assert sure["type"] == "uint"
    assert f"a is shown as bytes, since its type depends on {macro}" in clcap("show", path, 1).stdout


def test_macros_that_the_program_or_the_specification_settles_leave_no_doubt():
    source = ("#ifndef __REAL_H__\n#define DEEP 3\n#define __REAL_H__ 1\n#if !defined( __INNER )\n#define __INNER\n"
              "#if __OPENCL_VERSION__ >= 110 && __WIDE < DEEP && __CUDA_ARCH__ < 350\ntypedef long real;\n"
              "#else\ntypedef int real;\n#endif\n#endif\n#endif\n" + ONE)
    assert only_type(source, options="-D __WIDE=2") == ("long", "source")


def test_an_extension_that_the_device_lacks_is_undefined():
    source = "#ifdef cl_ext_float_atomics\ntypedef int real;\n#else\ntypedef float real;\n#endif\n" + ONE
    assert only_type(source, options="-cl-std=CL3.0", on="pocl") == ("float", "source")


def test_a_failed_parse_leaves_what_the_driver_told():
    source = "#ifndef SECRET\nmystery x;\n#endif\ntypedef float real;\nkernel void k(global real *a, global int *b) {}"
    with open("secret.h", "w") as header:
        header.write("#define SECRET\n")
    data = np.zeros(4, "u4")
    path = capture(source, ("k", 1, 1, data, data), env={"OCLGRIND_BUILD_OPTIONS": "-include secret.h"})
    assert [(each["name"], each.get("type"), each["type_from"]) for each in arguments(path)] == [
        ("a", None, "unknown"), ("b", "int", "driver")]
    assert "only as the driver told, since the source does not parse" in clcap("show", path, 1).stdout
    assert "a is taken as bytes" in clcap("dump", path, 1, "a").stderr


@pytest.mark.parametrize("case", ["vanishing_headers", "compile_and_link", "cached_binary"])
def test_the_source_is_found_behind_headers_links_and_binaries(case):
    (argument,) = arguments(record("hazards", case, env=drivers("oclgrind")))
    assert (argument["name"], argument["type"], argument["type_from"]) == ("a", "int", "source")


def test_a_struct_by_value_and_image_channels():
    source = ("typedef struct { char tag; struct { float2 at; } spots[2]; short bias[2]; } params;\n"
              "kernel void k(params p, read_only image2d_t in) {}")
    params = np.zeros((), np.dtype({"names": ["tag", "spots", "bias"], "formats": ["i1", "4f4", "2i2"],
                                    "offsets": [0, 8, 24], "itemsize": 32}))
    params[()] = (-7, (1, 2, 3, 4.5), (8, 9))
    path = capture(source, ("k", 1, 1, value(params), image(0x10B6, 0x10D2, np.uint8([[[1, 2, 3, 4]]]))))
    assert arguments(path)[0]["value"] == "{tag = -7, spots[0].at = (1, 2), spots[1].at = (3, 4.5), bias = [8, 9]}"
    assert clcap("dump", path, 1, "in", "--format", "csv").stdout == "index,in.b,in.g,in.r,in.a\n0,1,2,3,4\n"


@pytest.mark.sanitize
def test_overrides_and_their_mistakes():
    path = capture("typedef struct { int a, b; } pair;\nkernel void k(global void *data) {}",
                   ("k", 1, 1, np.int32([1, 2, 3, 4])))
    assert arguments(path)[0]["type_from"] == "unknown"
    assert clcap("dump", path, 1, 0, "--type", "data=pair").stdout == "[0] {a = 1, b = 2}\n[1] {a = 3, b = 4}\n"
    assert arguments(path, "--type", "0=unsigned int")[0]["type_from"] == "user"
    assert "it has 0 (data)" in clcap("show", path, 1, "--type", "date=int", status=2).stderr
    complaint = clcap("show", path, 1, "--type", "data=real", status=2).stderr
    assert "ushort" in complaint and "the program's own: pair" in complaint
    assert "ARG=TYPE" in clcap("show", path, 1, "--type", "int", status=2).stderr


def test_a_misspelt_type_is_named_although_a_later_kernel_lacks_the_argument():
    data = np.zeros(4, "u4")
    path = capture("kernel void k(global int *b) {}\nkernel void later(global int *c) {}",
                   ("k", 1, 1, data), ("later", 1, 1, data))
    assert "there is no type 'flaot'" in clcap("diff", path, path, "--type", "b=flaot", status=2).stderr
