"""Captures of format version 1, which every later clcap must open whole and replay. Never make them again.

expected.json has, for each call, its state and the CRC-32 of each argument's memory before and after it."""

import json
import zlib
from pathlib import Path

import pytest

from support import clcap, rows, verdicts

FOLDER = Path(__file__).parent / "version1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
VERDICTS = {"complete": "match", "unfinished": "crashed", "partial": "error"}


def digest(capture):
    def checksums(call):
        for index, argument in enumerate(rows("show", capture, call)[0]["arguments"]):
            for moment in "before", "after":
                if moment in argument:
                    dumped = clcap("dump", capture, call, index, f"--{moment}", "--format", "raw", binary=True,
                                   status=None)
                    yield zlib.crc32(dumped.stdout)

    return [[row["state"], *checksums(row["call"])] for row in rows("list", capture)]


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole_and_replays(name):
    capture = FOLDER / name
    clcap("verify", capture)
    assert digest(capture) == EXPECTED[name]
    for (state, *_), verdict in zip(EXPECTED[name], verdicts(capture, status=None), strict=True):
        assert verdict == VERDICTS[state] if state in VERDICTS else verdict in ("unsupported", "error")
