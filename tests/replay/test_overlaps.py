"""Overlapping sub-buffers, on a driver that keeps them apart until a command names their parent, as NVIDIA's does."""

import numpy as np
import pytest

from export.reproducers import execute, export, record_script
from support import LAYERS, PROGRAMS, clcap, contents, drivers, record, rows, run, verdicts

APART = {"OPENCL_LAYERS": LAYERS / "apart.so"}
REMARK = "a and b are different objects on the same memory"
SCRIPT = """
kernel = build("kernel void k(global int *a, global int *b) { int i = get_global_id(0); a[i] += 7; b[i] *= 3; }").k
parent = ramp(4096)
a, b, inner = (parent.get_sub_region(4096, size) for size in (8192, 8192, 4096))
"""


@pytest.mark.parametrize("route", ["gated", "blocking"])
def test_recording_leaves_them_apart(route):
    command = [PROGRAMS / "hazards", "sub_buffers"]
    alone = run(*command, env=APART).stdout
    assert alone != run(*command).stdout
    assert clcap("record", "--route", route, "-o", "run.clcap", "--", *command, env=APART).stdout == alone
    assert verdicts("run.clcap", env=APART) == verdicts("run.clcap", "--guard", env=APART) == ["match"]
    (row,) = rows("diff", record("hazards", "sub_buffers", to="joined.clcap"), "run.clcap", status=1)
    assert not row["inputs_differ"] and REMARK in row["note"]


@pytest.mark.sanitize
def test_a_replay_locates_the_difference():
    path = record("hazards", "sub_buffers")
    (row,) = rows("replay", path, env=APART, status=1)
    first = row["differences"][0]["first"]
    assert (first["index"], first["expected"], first["actual"]) == (1024, (2049 + 7) * 3, 2049 * 3)
    assert REMARK in row["note"]
    assert "note" not in rows("replay", path)[0]
    assert REMARK in clcap("why", path, 1).stdout


@pytest.mark.parametrize("form", ["c", "python"])
def test_only_what_the_program_left_apart_is_apart(form):
    path = record_script(SCRIPT + """
for pair in (a, b), (a, inner), (a, a):
    kernel(queue, (1024,), None, *pair)
cl.enqueue_copy(queue, np.empty(1, np.int32), parent)
kernel(queue, (1024,), None, a, inner)
""")
    assert verdicts(path, env=APART, status=1) == ["differs", "differs", "match", "match"]
    reproducer = export(path, "1-4", form)
    execute(reproducer)
    lines = execute(reproducer, env=APART, status=1).stdout.splitlines()
    assert [line.split()[-1] for line in lines if line.startswith("call")] == ["DIFFERS", "DIFFERS", "match", "match"]


@pytest.mark.parametrize("form", ["c", "python"])
def test_a_reproducer_keeps_them_apart_beside_shared_memory(form):
    path = record_script(SCRIPT + """
kernel = build("kernel void k(global int *a, global int *b, global int *s) { *a += 7; *b *= 3; *s = 1; }").k
shared = cl.csvm_empty(context, 4, np.int32)
kernel(queue, (1,), None, a, inner, cl.SVM(shared))
""")
    reproducer = export(path, 1, form)
    execute(reproducer)
    assert "DIFFERS" in execute(reproducer, env=APART, status=1).stdout


def test_an_image_on_the_parent_counts_once_it_is_used():
    path = record_script(SCRIPT + """
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
image = cl.Image(context, cl.mem_flags.READ_ONLY, form, (4096,), buffer=parent)
kernel(queue, (1024,), None, a, inner)
build("kernel void k(global int *a, global int *b, read_only image1d_buffer_t p) { *a += 7; *b *= 3; }").k(
    queue, (1,), None, a, inner, image)
""")
    assert verdicts(path) == ["match", "match"]
    assert verdicts(path, env=APART, status=1) == ["differs", "match"]


@pytest.mark.parametrize("route", ["best", "gated", "blocking"])
def test_an_image_on_a_sub_buffer_does_not_name_the_parent(route):
    """PoCL makes no such image."""
    variables = APART | drivers("intel")
    path = record_script(SCRIPT + """
form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
under = parent.get_sub_region(4096, 8192)
image = cl.Image(context, cl.mem_flags.READ_ONLY, form, (1024,), buffer=under)
assert under.reference_count <= 2
under.release()
build("kernel void k(read_only image1d_buffer_t p, global int *o) { *o = read_imagei(p, 5).x; }").k(
    queue, (1,), None, image, ramp(4))
kernel(queue, (1024,), None, a, inner)
""", env=variables | {"CLCAP_ROUTE": route})
    assert np.array_equal(np.frombuffer(contents(path, 1, 0, "--before"), np.int32), np.arange(1024, 2048))
    assert verdicts(path, env=variables) == ["match", "match"]
    assert verdicts(path, env=drivers("intel"), status=1) == ["match", "differs"]
