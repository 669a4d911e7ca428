"""However an #if reaches a type, its data is not taken for padding; and a type that it does not reach is known."""

from pathlib import Path

import numpy as np
import pytest

from launches import capture
from support import clcap, rows

KERNEL = "kernel void k(global T *a) {}\n"
HEADERS = {"wide.h": "#define VECTOR float4\n", "outer.h": '#include "wide.h"\n', "tight.h": "#pragma pack(1)\n"}
DEFAULT = "#ifndef VECTOR\n#define VECTOR float3\n#endif\ntypedef VECTOR T;\n"
RECORD = "typedef struct { float x, y, z; double d; } T;\n"


def either(yes, no=""):
    return f"#ifdef SWITCH\n{yes}\n#else\n{no}\n#endif\n"


EITHER_VECTOR = either("#define VECTOR float4", "#define VECTOR float3")

# With SWITCH defined, the fourth float of a T is data; without it, padding.
STEERED = {
    "header": either('#include "wide.h"') + DEFAULT,
    "header_of_a_header": either('#include "outer.h"') + DEFAULT,
    "computed_header": either('#define NAME "wide.h"', '#define NAME "stub.h"') + "#include NAME\n" + DEFAULT,
    "packing_header": either('#include "tight.h"') + RECORD,
    "pragma_macro": either('#define TIGHT _Pragma("pack(1)")', "#define TIGHT") + "TIGHT\n" + RECORD,
    "pragma_use": '#define P(x) _Pragma(#x)\n#define TIGHT P(pack(1))\n' + either("TIGHT") + RECORD,
    "pragma_value": either("#define N 4", "#define N 8") + '_Pragma("pack(N)")\n' + RECORD,
    "vector_size": either("enum { N = 4 };", "enum { N = 3 };") +
    "typedef float T __attribute__((ext_vector_type(N)));\n",
    "alignment": either("enum { N = 4 };", "enum { N = 16 };") +
    "typedef struct { float x, y, z; float w __attribute__((aligned(N))); } T;\n",
    "pasting": either("#define VECTOR_OF_float float4", "#define VECTOR_OF_float float3") +
    "#define VECTOR(t) VECTOR_OF_##t\ntypedef VECTOR(float) T;\n",
    "long_macro": EITHER_VECTOR +
    "#define FIELDS" + (" " * 99 + "\\\n") * 30 + "VECTOR v;\ntypedef struct { FIELDS } T;\n",
    "empty_macro": either("#define TIGHT __attribute__((packed))", "#define TIGHT") +
    "struct s { float x, y, z; double d; } TIGHT;\ntypedef struct s T;\n",
    "included_fields": 'typedef struct {\nfloat x, y, z;\n#include "SWITCH.h"\nfloat4 v; } T;\n',
    "wrapped": EITHER_VECTOR + "#define SHARED(...) __VA_ARGS__\n"
                               "SHARED(typedef int I; /* 1) */ typedef struct { VECTOR v; I i; } T;)\n",
    "wrapped_parameter": EITHER_VECTOR + "#define BUFFER(n, t) t *n\nkernel void k(global BUFFER(a, VECTOR)) {}\n",
    "two_kernels": "typedef float3 T;\n#ifdef SWITCH\nkernel void k(global float4 *a) {}\n#endif\n"
                   f"#ifndef SWITCH\n{KERNEL}#endif\n",
}


def compare(source, status):
    """Of two runs that differ in the fourth float."""
    fields = {f"{macro}.h": f"#ifdef {macro}\nfloat w;\n#endif\n" for macro in ("SWITCH", "__AVX2__", "cl_amd_fp64")}
    for name, text in (HEADERS | fields | {"stub.h": "", "not_wide.h": ""}).items():
        Path(name).write_text(text)
    source += "" if "kernel" in source else KERNEL
    paths = [capture(source, ("k", 1, 1, np.float32([1, 2, 3, fourth] + [0] * 20)), options="-I.", to=f"{fourth}.clcap")
             for fourth in (4, 5)]
    clcap("diff", *paths, status=status)
    return rows("show", paths[0], 1)[0]["arguments"][0]


@pytest.mark.parametrize("macro, origin", [("__AVX2__", "unknown"), ("cl_amd_fp64", "source")])
@pytest.mark.parametrize("way", STEERED)
def test_each_way_to_steer_a_type(way, macro, origin):
    assert compare(STEERED[way].replace("SWITCH", macro), status=1)["type_from"] == origin


@pytest.mark.parametrize("way", STEERED)
def test_a_switch_of_the_program_leaves_padding_alone(way):
    assert compare(STEERED[way], status=0)["type_from"] == "source"


@pytest.mark.sanitize
@pytest.mark.parametrize("source", [
    either("#ifdef __AVX2__\ntypedef float4 T;\n#else\ntypedef float3 T;\n#endif", "typedef float3 T;"),
    "#ifdef __AVX2__\ntypedef float4 U;\n#else\ntypedef float3 U;\n#endif\n" +
    either("typedef U T;", "typedef float3 T;"),
    either("#ifndef __SSE2__\n#error\n#endif\ntypedef float4 T;", "typedef float3 T;"),
    either("typedef __m128 T;", "typedef int T;"),
    "typedef struct { float v[__OPENCL_C_VERSION__ >= 200 ? 4 : 3]; double d; } T;\n",
    "#if defined(__OPENCL_VERSION__) && defined(SWITCH)\ntypedef float4 T;\n#else\ntypedef float3 T;\n#endif\n",
    "#if 0 || defined(SWITCH)\ntypedef float4 T;\n#else\ntypedef float3 T;\n#endif\n",
    "#if 0\n#elif defined(__CUDACC__) || defined(SWITCH)\ntypedef float4 T;\n#else\ntypedef float3 T;\n#endif\n",
], ids=["nested", "through_a_typedef", "error", "builtin_type", "no_if", "and", "or", "elif"])
def test_what_only_another_compiler_would_reach(source):
    assert compare(source.replace("SWITCH", "__x86_64__"), status=1)["type_from"] == "unknown"


@pytest.mark.sanitize
@pytest.mark.parametrize("source", [
    "#if __clang_major__ > 9\n#define UNROLL 8\n#endif\ntypedef struct { float3 sum; /* of UNROLL terms */ } T;\n",
    "#ifndef __TYPES_H__\n#pragma once\n#define __TYPES_H__\ntypedef float3 T;\n#endif\n",
    f"/* k needs doubles */\n#ifdef cl_khr_fp64\ntypedef float3 T;\n{KERNEL}#endif\n",
    '#ifdef cl_amd_fp64\n#include "wide.h"\n#endif\ntypedef float3 T;\n',
    "#ifdef __AVX2__\n#define FAST _Pragma(\"unroll\")\n#endif\nint pack(int);\ntypedef float3 T;\n",
    "#ifdef __x86_64__\n#ifdef __AVX2__\ntypedef float3 T;\n#else\ntypedef float3 T;\n#endif\n#else\n"
    "typedef float3 T;\n#endif\n",
    '#ifdef cl_amd_fp64\n#include "not_wide.h"\n#endif\n#include "wide.h"\n'
    "typedef struct { float3 p; VECTOR v; } T;\n",
    "#if defined(__OPENCL_VERSION__) || defined(DEVICE)\ntypedef float3 T;\n#elif __STDC_VERSION__ > 199901L\n#endif\n",
    "#ifndef __OPENCL_C_VERSION__\n#if __GNUC__ > 4\n#define T host\n#endif\n#else\ntypedef float3 T;\n#endif\n",
    "#if defined __NVCC__ || defined __cplusplus\n#if __GNUC__ > 4\n#define T host\n#endif\n#endif\n"
    "typedef float3 T;\n",
], ids=["comment", "guard", "only_kernel", "other_header", "other_pragma", "same_everywhere", "similar_name",
        "later_branch", "host_branch", "other_language"])
def test_what_does_not_reach_a_type(source):
    assert compare(source, status=0)["type_from"] == "source"


@pytest.mark.parametrize("branch", [
    "#ifdef __METAL_MACOS__\nusing namespace metal;\n#define float3 packed_float3",
    '#ifdef __APPLE__\n#include <OpenCL/opencl.h>\n#define APPLE',
    "#ifdef __APPLE__\n#error not supported\n#define APPLE",
], ids=["other_language", "absent_header", "error"])
def test_a_branch_that_does_not_parse_hides_no_type_that_it_leaves_alone(branch):
    source = f'{branch}\n#endif\n#include "wide.h"\n#ifndef APPLE\n#define OWN\n#else\n#define OWN\n#endif\n'
    assert compare(source + "typedef OWN VECTOR T;\n", status=1)["type"] == "float4"
