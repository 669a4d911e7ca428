"""Random valid sequences of calls: the capture agrees with a model of the memory, and each call replays."""

import struct
from pathlib import Path

import pytest

from support import contents, drivers, record, verdicts

# Intel's driver needs a newer C++ library than the one that the sanitizers load.
QUICK = [(4, "intel", "best"), *(pytest.param(seed, "pocl", route, marks=pytest.mark.sanitize)
                                 for seed, route in enumerate(["best", "eager", "gated"], 1))]
LONG = [pytest.param(seed, ["pocl", "intel"][seed % 2], ["best", "eager", "gated"][seed % 3], marks=pytest.mark.slow)
        for seed in range(10, 70)]


def pieces(data):
    while data:
        size, = struct.unpack_from("<Q", data)
        yield bytes(data[8:8 + size])
        data = data[8 + size:]


@pytest.mark.parametrize("seed, driver, route", QUICK + LONG)
def test_the_capture_agrees_with_the_model(seed, driver, route):
    steps = 60 if seed < 10 else 300
    capture = record("sequence", seed, steps, "model", flags=["--route", route], env=drivers(driver))
    expected = list(pieces(memoryview(Path("model").read_bytes())))
    assert verdicts(capture, env=drivers(driver)) == ["match"] * (len(expected) // 4)
    for place, piece in enumerate(expected):
        moment = "--after" if place & 2 else "--before"
        assert contents(capture, place // 4 + 1, place % 2, moment) == piece, (place // 4 + 1, place % 2, moment)
