"""The C and Python reproducers build, pass, and fail when they should."""

import shutil
import sys
from pathlib import Path

import pytest

from export.reproducers import execute, export, record_script, sabotage
from support import clcap, drivers, record, rows, run

QUICK = ["sub_buffers", "odd_arguments", "vanishing_headers", "compile_and_link", "image", "svm_pointers"]
OTHERS = ["plain", "alias", "mapped", "user_event", "out_of_order", "threads", "no_host_access", "reused_handles",
          "offset_3d", "cast_away_const", "cached_binary", "dependent_queue", "wait_then_exit"]
BUGS = ["overflow", "missing_barrier"]
FORMS = ["c", "python"]


@pytest.mark.parametrize("case", QUICK + [pytest.param(case, marks=pytest.mark.slow) for case in OTHERS + BUGS])
def test_a_hazard_passes_and_fails_when_broken(case):
    capture = record("bugs" if case in BUGS else "hazards", case)
    calls = rows("list", capture)
    for form in FORMS:
        reproducer = export(capture, "1-", form)
        assert execute(reproducer).stdout.count(": match") == len(calls)
        assert sabotage(reproducer, calls[0]["kernel"])
        assert "DIFFERS" in execute(reproducer, status=1).stdout


@pytest.mark.sanitize
def test_arguments_appear_by_name_and_type():
    capture = record("hazards", "odd_arguments")
    text = (export(capture, 1, "c") / "repro.c").read_text()
    for piece in ["cl_float3 v = {{1.0f, 2.0f, 4.0f}};", ".gain = 2.0f,", ".bias = {1, 2, 3},", "cl_ulong id = ",
                  "set_local(kernel, 2, 128);", "set_memory(kernel, 1, NULL);"]:
        assert piece in text
    text = export(capture, 1, "python").read_text()
    for piece in ["v = np.float32([1.0, 2.0, 4.0, 0])", '"<b3xf3h2x"', "2.0,  # gain"]:
        assert piece in text


def test_cmake_builds_it_and_the_device_is_chosen():
    folder = export(record("hazards", "vanishing_headers"), 1, "c")
    assert run("cmake", "-S", folder, "-B", "made").returncode == run("cmake", "--build", "made").returncode == 0
    both = drivers("oclgrind", "pocl")
    assert "pthread" in run(Path("made/repro").resolve(), cwd="/", env=both).stdout
    for reproducer in [folder, export("run.clcap", 1, "python")]:
        assert "on Oclgrind" in execute(reproducer, "OCLgrind:0", env=drivers("oclgrind")).stdout
        assert "Portable Computing Language" in execute(reproducer, "nvidia", status=2).stderr
        assert execute(reproducer, "--list").stdout.startswith("0:0  Portable")


def test_awkward_values_names_and_ranges_survive():
    capture = record_script(r'''
open('odd "name\\ é.h', "w").write("// ''" + "' \"\"\" \\ é\r\n")
program = build("""// \'\'\' */ ??/ é
#include <odd "name\\ é.h>
typedef struct __attribute__((packed)) { char tag; float gain; } tight;
kernel void k(global ulong *lambda, long errno, ulong EOF, float launch, float np, double linux, tight buffer,
              char program, float2 x) {
    lambda[0] = errno, lambda[1] = EOF, lambda[2] = as_uint(launch), lambda[3] = as_uint(np);
    lambda[4] = as_ulong(linux), lambda[5] = as_uint(buffer.gain), lambda[6] = program + sizeof(TEXT);
    lambda[7] = as_ulong(x);
}""", "-I", ".", "-DTEXT=1/*);exit(7);(*/")
values = [ramp(8, np.uint64), np.int64(-2**63), np.uint64(2**64 - 1), np.uint32(0x7fa00001).view(np.float32),
          np.float32(-np.inf), np.float64(5e-324), np.uint8([1, 2, 3, 4, 5]), np.int8(-128), np.float32([-0.0, 1e20])]
kernel = program.k
kernel.set_args(*values)
cl.enqueue_nd_range_kernel(queue, kernel, (1,), None, (5,))
cl.enqueue_nd_range_kernel(queue, kernel, (0,), None)
''')
    for form in FORMS:
        assert execute(export(capture, "1-", form)).stdout.count(": match") == 2


@pytest.mark.slow
def test_a_piped_script_imports_no_header():
    Path("planted.py").write_text("#define A 3\n")
    capture = record_script(r"""
build('#include "planted.py"\nkernel void k(global int *a) { *a = A; }', "-I.").k(queue, (1,), None, ramp(1))""")
    script = export(capture, 1, "python")
    # It stands for any module that PyOpenCL imports late.
    late = "    return program.build("
    script.write_text(script.read_text().replace(late, f"    import planted\n{late}"))
    Path("planted.py").unlink()
    with script.open() as text:
        assert "No module named 'planted'" in run(sys.executable, stdin=text).stderr


def test_padding_is_ignored_and_a_tolerance_is_only_for_floats():
    capture = record_script('''
build("""typedef struct { char tag; float gain; } pair;
kernel void k(global pair *p) { p[get_global_id(0)].gain = 1.0f; }""").k(queue, (4,), None, ramp(8))
''')
    for form, change, flags, status in [
            ("c", "1.0f; ((global char *)p)[1] = 9", [], 0), ("python", "1.0f; ((global char *)p)[1] = 9", [], 0),
            ("c", "1.0000002f", ["--ulp", 2], 0), ("python", "1.0000002f", ["--ulp", 2], 0),
            ("c", "1.0000002f", ["--ulp", 1], 1), ("python", "1.0000002f", ["--ulp", 1], 1),
            ("c", "1.0f; p->tag = 1", ["--abs", 5], 1), ("python", "1.0f; p->tag = 1", ["--abs", 5], 1)]:
        reproducer = export(capture, 1, form, *flags)
        source = reproducer / "kernel.cl" if form == "c" else reproducer
        source.write_text(source.read_text().replace("gain = 1.0f", f"gain = {change}"))
        execute(reproducer, status=status)


@pytest.mark.parametrize("form", FORMS)
def test_a_distance_that_overflows_is_within_no_relative_tolerance(form):
    capture = record_script('build("kernel void k(global double *p) { *p = DBL_MAX; }").k(queue, (1,), None, ramp(2))')
    reproducer = export(capture, 1, form, "--rel", 1.5)
    source = reproducer / "kernel.cl" if form == "c" else reproducer
    source.write_text(source.read_text().replace("= DBL_MAX", "= -DBL_MAX"))
    assert not execute(reproducer, status=1).stderr


@pytest.mark.parametrize("form", FORMS)
def test_data_after_a_header_is_not_taken_for_padding(form):
    capture = record_script('''
build("""typedef struct { char tag; int size; } header;
kernel void k(global header *h) { ((global char *)(h + 1))[1] = 7; }""").k(queue, (1,), None, ramp(5))
''')
    reproducer = export(capture, 1, form)
    execute(reproducer)
    assert sabotage(reproducer, "k")
    execute(reproducer, status=1)


def test_a_program_with_variables_brings_its_earlier_calls():
    capture = record_script('''
program = build("global int total = 1; kernel void k(global int *a) { *a = total *= 3; }", "-cl-std=CL2.0")
for _ in range(3):
    program.k(queue, (1,), None, ramp(1))
''')
    # PoCL 3.1 does not tell whether there are any, so the note leaves the choice to the user.
    assert "variables of its own" in clcap("export", capture, 3, "-o", "alone.py").stderr
    assert "variables of its own" in clcap("export", capture, "1,3", "-o", "some.clcap").stderr
    assert "variables of its own" not in clcap("export", capture, "1-2", "-o", "first.clcap").stderr
    assert "variables of its own" in clcap("replay", capture, 3, "--save", "saved.clcap").stderr
    assert execute(export(capture, "1-3", "c")).stdout.count(": match") == 3


def test_a_crash_and_a_build_alone_are_reproduced():
    capture = record("bugs", "crash", status=None)
    execute(export(capture, "last", "c"), status=-11)
    for form in FORMS:
        reproducer = export(capture, "build:1", form)
        assert "build 1: built" in execute(reproducer).stdout
    reproducer.write_text(reproducer.read_text().replace("+= round", "+= oops"))
    assert "oops" in execute(reproducer, status=2).stderr


def test_a_refused_launch_is_refused_again():
    capture = record_script("""
try:
    build("kernel void k(global int *a) { *a = 1; }").k(queue, (10,), (3,), ramp(10))
except cl.Error:
    pass""")
    assert "error -54" in execute(export(capture, 1, "c"), status=2).stderr
    assert "INVALID_WORK_GROUP_SIZE" in execute(export(capture, 1, "python"), status=2).stderr


@pytest.mark.slow
def test_a_binary_can_stay_one():
    capture = record("hazards", "cached_binary")
    assert (export(capture, 1, "c") / "kernel.cl").exists()
    for form in FORMS:
        reproducer = export(capture, 1, form, "--binary")
        assert form == "python" or (reproducer / "kernel.bin").exists()
        execute(reproducer)


@pytest.mark.slow
def test_every_kind_of_image():
    capture = record_script('''
program = build("""
kernel void volume(read_only image3d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, (int4)(at, 1, 0)) * 2);
}
kernel void line(read_only image1d_t a, read_only image1d_buffer_t b, global float *out) {
    int i = get_global_id(0);
    out[i] = read_imagef(a, i).y + read_imagef(b, i).z;
}""")
form, flags = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT), cl.mem_flags
pixels = np.arange(8 * 4 * 2 * 4, dtype=np.float32)
def image(shape):
    return cl.Image(context, flags.COPY_HOST_PTR, form, shape, hostbuf=pixels)
program.volume(queue, (8, 4), None, image((8, 4, 2)), image((8, 4)))
base = ramp(64, np.float32)
over_base = cl.Image(context, flags.READ_ONLY, form, (16,), buffer=base)  # PoCL 3's launch does not keep it alive
program.line(queue, (16,), None, image((16,)), over_base, ramp(16))
''')
    for form in FORMS:
        assert execute(export(capture, "1-", form)).stdout.count(": match") == 2


@pytest.mark.slow
def test_spirv(monkeypatch):
    if not shutil.which("llvm-spirv-15"):
        pytest.skip("llvm-spirv-15 is not installed")
    monkeypatch.setenv("OCL_ICD_VENDORS", drivers("pocl7")["OCL_ICD_VENDORS"])
    Path("k.cl").write_text("kernel void k(global int *a, int n) { a[get_global_id(0)] *= n; }")
    assert run("clang-15", "-c", "-target", "spir64", "-emit-llvm", "k.cl").returncode == 0
    assert run("llvm-spirv-15", "k.bc").returncode == 0
    capture = record_script('build(open("k.spv", "rb").read()).k(queue, (8,), None, ramp(8), np.int32(3))')
    for form in FORMS:
        assert ": match" in execute(export(capture, 1, form)).stdout
