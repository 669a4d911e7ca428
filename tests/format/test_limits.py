"""Small files that claim much: each command refuses them, or does little work, under caps on memory and time."""

import resource

import pytest

from format.forging import BUILD, BUILD_RESULT, CHUNK, Forgery, blob_field, buffer_argument, field, region
from support import clcap, record, rows

MIB, GIB = 1 << 20, 1 << 30
COMMANDS = {
    "list": "list bad.clcap", "show": "show bad.clcap last", "dump": "dump bad.clcap last 0 --range 0:1",
    "view": "view bad.clcap -o page.html", "verify": "verify bad.clcap", "diff": "diff bad.clcap bad.clcap",
    "export": "export bad.clcap last --to c -o report", "extract": "export bad.clcap last --to clcap -o one.clcap",
    "replay": "replay bad.clcap last", "why": "why bad.clcap last"}
NEED_NO_PROGRAM = {"list", "dump", "view", "diff"}


def impose_caps():
    for what, most in (resource.RLIMIT_DATA, GIB), (resource.RLIMIT_CPU, 10), (resource.RLIMIT_FSIZE, 256 * MIB):
        resource.setrlimit(what, (most, most))


def capped(words, status=None):
    result = clcap(*words.split(), status=status, preexec_fn=impose_caps, timeout=60)
    said = result.stdout + result.stderr
    assert result.returncode in (0, 1, 2) and "out of memory" not in said, f"{words}: {said[-1000:]}"
    return result.returncode, said


def program(name=b"k", more=b""):
    forgery = Forgery()
    forgery.build(more=more)
    forgery.kernel(name=name)
    return forgery


def with_call(forgery, build=None, more=b""):
    if build:
        forgery.kernel(build)
    forgery.small_call(more=more)
    return forgery


def over_zeros(size, more, regions=1):
    forgery = program()
    blobs = [forgery.repeated(b"\0", size)] * regions
    forgery.call(1, more, blobs, blobs)
    return forgery


def huge_source(size):
    forgery = Forgery()
    forgery.build(code=forgery.repeated(b"\n", size))
    return with_call(forgery, 1)


def huge_headers():
    forgery = Forgery()
    text = forgery.repeated(b"\n", 32 * MIB)
    forgery.build(more=b"".join(field(9, field(1, b"/%d.h" % i) + blob_field(2, text)) for i in range(4000)))
    return with_call(forgery, 1)


def huge_log():
    forgery = Forgery()
    forgery.block(BUILD, 1, blob_field(6, forgery.plain(b"\n")))
    forgery.block(BUILD_RESULT, 1, blob_field(2, forgery.repeated(b"\n", 512 * MIB)))
    return with_call(forgery, 1)


def huge_objects():
    forgery = Forgery()
    text = forgery.repeated(b"\n", 2 * MIB)
    for number in range(1, 41):
        forgery.build(number, code=text)
    forgery.link(41, range(1, 41))
    return with_call(forgery, 41)


def links(count, inputs_of):
    forgery = Forgery()
    forgery.build()
    for number in range(2, count + 1):
        forgery.link(number, inputs_of(number))
    return with_call(forgery, count)


BAD_CALLS = {
    "needs more than 128 MiB": lambda: with_call(program(), more=field(14, b"") * 2_000_000),
    "5001 arguments": lambda: with_call(program(), more=field(14, b"") * 5000),
    "2001 buffers": lambda: with_call(program(), more=buffer_argument(4) * 2000),
    "70001 memory regions": lambda: with_call(program(), more=region(4) * 70000),
    "Kernel.name is longer": lambda: with_call(program(name=b"k" * MIB)),
    "too short to hold a region": lambda: over_zeros(2 * CHUNK, buffer_argument(512 * GIB) + region(512 * GIB)),
    "more than 1024 GiB": lambda: over_zeros(2 * GIB, buffer_argument(2 * GIB) * 1000 + region(2 * GIB)),
    "memory of a call comes to": lambda: over_zeros(GIB, buffer_argument(4) + region(GIB) * 2000, 2000)}
BAD_PROGRAMS = {
    "come to 1073741824 bytes": lambda: huge_source(GIB),
    "come to more than 1 GiB": huge_headers,
    "come to 536870913 bytes": huge_log,
    "come to 83886080 bytes": huge_objects,
    "Build.headers has 20000 items": lambda: with_call(program(more=field(9, b"") * 20000)),
    "Build.options is longer": lambda: with_call(program(more=field(4, b"-w " * MIB))),
    "nested more than 64 deep": lambda: links(1000, lambda number: [number - 1]),
    "more than 64 deep": lambda: links(3, lambda number: [5 - number]),
    "more than 4096 builds": lambda: links(12, lambda number: [number - 1] * 50)}


@pytest.mark.parametrize("cause", BAD_CALLS | BAD_PROGRAMS)
def test_a_capture_past_a_limit_is_refused(cause):
    (BAD_CALLS | BAD_PROGRAMS)[cause]().save("bad.clcap")
    for name, words in COMMANDS.items():
        status, said = capped(words)
        if cause in BAD_CALLS or name not in NEED_NO_PROGRAM:
            assert status == 2 and cause in said, f"{words}: {said[-1000:]}"


def test_a_page_loads_a_text_once_however_many_builds_have_it():
    forgery = program()
    text = forgery.repeated(b"\n", 32 * MIB)
    for number in range(2, 4000):
        forgery.build(number, code=text)
    with_call(forgery).save("bad.clcap")
    capped(COMMANDS["view"], status=0)


def test_a_huge_type_is_taken_as_bytes():
    forgery = Forgery()
    forgery.build(code=forgery.plain(b"typedef struct { int i[1 << 29]; } t; kernel void k(global t *a) {}"))
    forgery.kernel()
    blobs = [forgery.repeated(b"\0", 2 * GIB)]
    forgery.call(1, buffer_argument(2 * GIB) + region(2 * GIB), blobs, blobs)
    forgery.save("bad.clcap")
    assert "unknown type" in capped(COMMANDS["show"], status=0)[1]


def test_a_long_chain_of_dependent_calls_takes_little_time():
    forgery = program()
    blobs = [forgery.plain(bytes(4))]
    for number in range(1, 1001):
        forgery.call(number, buffer_argument(4) + region(4) + field(16, 2) + field(17, number - 1), blobs, blobs)
    forgery.save("bad.clcap")
    for words in COMMANDS.values():
        capped(words, status=0)


def test_repeated_chunks_are_compared_once_and_counted_each_time():
    size = 16 * GIB
    for name, byte in ("a.clcap", b"\0"), ("b.clcap", b"\1"):
        forgery = program()
        forgery.call(1, buffer_argument(size) + region(size), [forgery.repeated(b"\0", size)],
                     [forgery.repeated(byte, size)])
        forgery.save(name)
    capped("verify b.clcap", status=0)
    capped("view b.clcap -o page.html", status=0)
    assert "(all 16843009)" in capped("show b.clcap 1", status=0)[1]
    difference, = rows("diff", "a.clcap", "b.clcap", status=1, preexec_fn=impose_caps)[0]["differences"]
    assert (difference["differing"], difference["first"]["index"]) == (size // 4, 0)


def test_a_run_of_repeated_chunks_ends_where_either_side_changes():
    size = 400 * CHUNK
    for name, pattern in ("a.clcap", b"\0" * 203 + b"\1" * 197), ("b.clcap", b"\1" * 101 + b"\2" * 200 + b"\1" * 99):
        forgery = program()
        forgery.call(1, buffer_argument(size) + region(size), [forgery.repeated(b"\0", size)],
                     [forgery.repeated(pattern, size)])
        forgery.save(name)
    difference, = rows("diff", "a.clcap", "b.clcap", status=1)[0]["differences"]
    assert (difference["differing"], difference["worst"]["index"]) == (301 * CHUNK // 4, 101 * CHUNK // 4)


def test_an_image_of_many_short_rows_takes_little_time():
    size = 128 * CHUNK
    forgery = program()
    blob = forgery.repeated(bytes(range(128)), size)
    # A 2D image of CL_R and CL_UNSIGNED_INT8, one pixel wide, in rows of 3 bytes.
    image = b"".join(map(field, range(1, 9), [0x10F1, 0x10B0, 0x10DA, 1, 1, size // 3, 1, 3]))
    forgery.call(1, field(14, field(1, 5) + field(3, size // 3 * 3) + field(7, image)) + region(size), [blob], [blob])
    dumped = clcap("dump", forgery.save("bad.clcap"), 1, 0, "--format", "raw", binary=True, preexec_fn=impose_caps)
    assert dumped.stdout == b"".join(bytes([byte]) * CHUNK for byte in range(128))[:size // 3 * 3:3]


def test_a_real_buffer_of_zeros_is_no_bomb(tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global uint *a) { a[get_global_id(0)] = 0; }")
    with open("zeros", "wb") as zeros:
        zeros.truncate(256 * MIB)
    capture = record("launcher", "k.cl", "", "k", 64, 64, "buffer:zeros", to="bad.clcap")
    assert capture.stat().st_size < MIB // 8
    for name in COMMANDS.keys() - {"why", "export"}:
        capped(COMMANDS[name], status=0)
