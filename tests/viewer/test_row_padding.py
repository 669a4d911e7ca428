"""Images made from a buffer whose rows are longer than their pixels. Of the drivers here, only Intel's has them."""

import numpy as np
import pytest

from launches import capture, pitched
from support import clcap, drivers, rows

CL_R, CL_FLOAT = 0x10B0, 0x10DE
SOURCE = """kernel void k(read_only image2d_t in, write_only image2d_t out, float by) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, at) / by);
}"""


def divide(pixels, pitch, padding, by, to="run.clcap"):
    height, width = pixels.shape
    source = np.full((height, pitch), padding, "f4")
    source[:, :width] = pixels
    images = [pitched(CL_R, CL_FLOAT, data, width) for data in (source, np.zeros_like(source))]
    return capture(SOURCE, ("k", f"{width}x{height}", None, *images, np.float32(by)), on="intel", to=to)


def test_show_has_only_the_pixels():
    path = divide(np.float32([[2, 4], [6, 8], [10, 12]]), 64, np.nan, 2)
    shown = clcap("show", path, 1).stdout
    for part in ["2, 4, 6, 8, 10, 12  (from 2 to 12)", "1, 2, 3, 4, 5, 6  (from 1 to 6)", "changed 6 of 6 pixels"]:
        assert part in shown


def test_a_nan_in_the_padding_is_no_ancestor():
    path = divide(np.float32([[0, 1]] * 2), 64, np.nan, 0)
    (row,) = rows("list", path, "--nan", status=1)
    assert "already_in" not in row
    (row,) = rows("list", divide(np.float32([[0, np.nan]] * 2), 64, 0, 0, "heir.clcap"), "--nan", status=1)
    assert row["already_in"] == "in"


@pytest.mark.parametrize("pitch", [1024, 1088])
def test_large_images_are_compared_apart_from_their_padding(pitch):
    """Every row holds the same bytes, so the chunks repeat. With one pitch, their edges fall inside rows."""
    pixels = np.full((1500, 1001), 6, "f4")
    a, b = divide(pixels, pitch, 6, 2, "a.clcap"), divide(pixels * 2, pitch, 12, 2, "b.clcap")
    (row,) = rows("diff", a, b, status=1)
    found = {difference["arg"]: difference for difference in row["differences"]}
    assert (found["in"]["differing"], found["in"]["elements"]) == (pixels.size, pixels.size)
    padding = found["the row padding of in"]  # 6 and 12 differ in two of their four bytes
    assert (padding["differing"], padding["first"]["index"]) == (2 * 1500 * (pitch - 1001), 4 * 1001 + 2)
    assert padding["elements"] == 4 * 1500 * (pitch - 1001)


def test_padding_alone_is_no_match():
    pixels = np.ones((3, 2), "f4")
    a, b = divide(pixels, 64, 0, 2, "a.clcap"), divide(pixels, 64, 1, 2, "b.clcap")
    (row,) = rows("diff", a, b, status=1)
    assert [difference["arg"] for difference in row["differences"]] == ["the row padding of in"]


@pytest.mark.parametrize("other", ["image", "buffer"])
def test_padding_that_another_argument_covers_has_its_type(other):
    memory = np.ones((3, 64), "f4")
    declared, store, wide = {
        "image": ("write_only image2d_t", "write_imagef(wide, (int2)(10, 1), VALUE)",
                  pitched(CL_R, CL_FLOAT, memory, 32)),
        "buffer": ("global float *", "wide[74] = VALUE", memory)}[other]
    source = f"kernel void k(read_only image2d_t narrow, {declared} wide, float by) {{ {store}; }}"
    path = capture(source, *[("k", 1, None, pitched(CL_R, CL_FLOAT, memory, 2), wide, np.float32(by)) for by in (3, 0)],
                   options="-DVALUE=by/by*by", on="intel")
    assert [row["call"] for row in rows("list", path, "--nan", status=1)] == [2]
    nudged = ("replay", path, 1, "--arg", "by=3.0000002")
    (row,) = rows(*nudged, status=1, env=drivers("intel"))
    assert row["rounding"] and [difference["arg"] for difference in row["differences"]] == ["wide"]
    clcap(*nudged, "--ulp", 4, env=drivers("intel"))


def test_an_edit_counts_pixels_as_dump_does():
    path = divide(np.float32([[2, 4], [6, 8], [10, 12]]), 64, np.nan, 2)
    clcap("dump", path, 1, "in", "--before", "-o", "in.npy")
    clcap("replay", path, "--arg", "in=@in.npy", env=drivers("intel"))
    (row,) = rows("replay", path, "--arg", "in[2]=1", status=1, env=drivers("intel"))
    (difference,) = row["differences"]
    assert (difference["arg"], difference["first"]["pixel"], difference["first"]["actual"]) == ("out", "(0, 1)", 0.5)
