"""`clcap dump`, read back with NumPy, Pillow and the csv module."""

import csv
import io

import numpy as np
import pytest
from PIL import Image

from launches import capture, image
from support import clcap

SOURCE = """typedef struct { short id; float3 at; } spot;
typedef struct { char tag; spot spots[2][3]; struct { double gain; } inner; ushort bias[3], bias2;
                 union { int whole; float real; }; } body;
kernel void k(global float *grid, global body *bodies, global float3 *points, global float16 *wide,
              read_only image2d_t picture, int scale, local int *scratch) {
    grid[get_global_id(1) * 4 + get_global_id(0)] *= scale;
}"""
SPOT = np.dtype({"names": ["id", "at"], "formats": ["i2", "3f4"], "offsets": [0, 16], "itemsize": 32})
BODY = np.dtype({"names": ["tag", "spots", "inner", "bias", "bias2", "whole_or_real"],
                 "formats": ["i1", (SPOT, (2, 3)), [("gain", "f8")], "3u2", "u2", "4u1"],
                 "offsets": [0, 16, 208, 216, 222, 224], "itemsize": 240})
GRID = np.float32([0, 0.1, 0.2, 0.3, 1, 2, 3, 4, np.nan, np.inf, -1, 0.5])
BYTES = np.random.default_rng(1).integers(1, 100, 2 * BODY.itemsize, "u1")
PIXELS = np.random.default_rng(2).integers(0, 256, (3, 5, 4), "u1")


@pytest.fixture
def dump():
    path = capture(SOURCE, ("k", "4x3", None, GRID, BYTES, np.arange(9, dtype="f4"), np.arange(16, dtype="f4"),
                            image(0x10B6, 0x10D2, PIXELS), np.int32(2), "local:16"))
    return lambda *words, **options: clcap("dump", path, 1, *words, **options)


def load(dump, *words):
    return np.load(io.BytesIO(dump(*words, "--format", "npy", binary=True).stdout))


@pytest.mark.sanitize
def test_npy(dump):
    np.testing.assert_array_equal(load(dump, "grid", "--before"), GRID, strict=True)
    np.testing.assert_array_equal(load(dump, "grid", "--shape", "4x-1"), 2 * GRID.reshape(3, 4), strict=True)
    assert load(dump, "grid", "--range", "2:8", "--shape", "(2, 3)").tolist() == (2 * GRID[2:8]).reshape(2, 3).tolist()
    assert load(dump, "points").tolist() == [[0, 1, 2], [4, 5, 6]]
    assert (load(dump, "picture") == PIXELS).all()
    bodies, expected = load(dump, "bodies"), BYTES.view(BODY)
    assert bodies.dtype.names == BODY.names and (bodies == expected).all()
    assert bodies["spots"]["at"].shape == (2, 2, 3, 3)


def test_text_and_raw(dump):
    assert dump("grid", "--range", "1-2").stdout == "[1] 0.2\n[2] 0.4\n"
    assert dump("grid", "--before", "--shape", "3,4").stdout.splitlines()[2] == "[2, 0] nan inf -1 0.5"
    assert dump("scale").stdout == "[0] 2\n"
    points = dump("points")
    assert points.stdout == "[0] (0, 1, 2)\n[1] (4, 5, 6)\n" and "the last 4 bytes" in points.stderr
    assert dump("points", "--format", "raw", binary=True).stdout == np.arange(9, dtype="f4").tobytes()
    assert dump(1, "--format", "raw", "--range", "1:", binary=True).stdout == BYTES[BODY.itemsize:].tobytes()


def test_csv(dump):
    dump("bodies", "-o", "BODIES.CSV")
    with open("BODIES.CSV") as file:
        table = list(csv.DictReader(file))
    assert [np.float32(row["bodies.spots[1][2].at.z"]) for row in table] == list(
        BYTES.view(BODY)["spots"]["at"][:, 1, 2, 2])
    assert dump("wide", "--format", "csv").stdout.split("\n")[0].split(",")[10:12] == ["wide.s9", "wide.sA"]


def test_a_name_cannot_become_a_formula():
    path = capture("kernel void k(global int *$a) {}", ("k", 1, 1, np.int32([-1])))
    assert clcap("dump", path, 1, 0, "--format", "csv").stdout == 'index,"arg $a"\n0,-1\n'


@pytest.mark.sanitize
def test_png(dump):
    dump("picture", "-o", "picture.png")
    assert (np.asarray(Image.open("picture.png")) == PIXELS[..., [2, 1, 0, 3]]).all()
    assert "from -2 (black) to 8 (white)" in dump("grid", "-o", "grid.png").stderr
    grid = np.asarray(Image.open("grid.png"))[..., :3].tolist()
    assert grid[1][3] == [255, 255, 255] and grid[2][:3] == [[255, 0, 255], [0, 255, 255], [0, 0, 0]]


@pytest.mark.sanitize
def test_mistakes_are_named_and_leave_no_file(dump, tmp_path):
    for words, part in [(["gird"], "it has 0 (grid), 1 (bodies)"), (["scratch"], "local memory"),
                        (["grid", "--format", "xls"], "text, csv, npy, raw and png"),
                        (["grid", "--range", "5:13"], "has 12 elements"), (["grid", "--range", "5:5"], "no element"),
                        (["grid", "--range", "1-18446744073709551615"], "not a range"),
                        (["grid", "--shape", "5x-1"], "does not fit"), (["grid", "--shape", "(3,4)5"], "not a shape"),
                        (["grid", "--shape", "-1,-1"], "not a shape"), (["grid", "--before", "--after"], "only one"),
                        (["bodies", "--format", "png", "--shape", "2x1"], "one to four numbers")]:
        assert part in dump(*words, "-o", "out", status=2).stderr
    assert not list(tmp_path.glob("out*"))
    dump("grid", "-o", "run.clcap", status=2)
    clcap("verify", "run.clcap")
