"""Long commands show progress on a terminal, and leave none of it behind."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from launches import capture
from support import BUILD, CLCAP, clcap, record

ERASE = b"\r\x1b[K"
PROGRESS = re.compile(re.escape(ERASE) + rb"[A-Za-z :;]+(\d+%|\.\.\.)")


def on_terminal(*command, when_shown=lambda process: None):
    """All that a command writes to its terminal."""
    terminal, device = pty.openpty()
    written = b""
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=device, stderr=device,
                          env=os.environ | {"TERM": "xterm", "NO_COLOR": "1"}) as process:
        os.close(device)
        try:
            while select.select([terminal], [], [], 40)[0]:
                shown = PROGRESS.search(written)
                written += os.read(terminal, 1 << 16)
                if not shown and PROGRESS.search(written):
                    when_shown(process)
        except OSError:  # the command has ended
            pass
        process.kill()
    os.close(terminal)
    return written


def left_on_screen(written):
    return [line.split(ERASE)[-1].decode() for line in written.split(b"\r\n")]


@pytest.fixture(scope="module")
def slow_clcap(tmp_path_factory):
    """A copy of clcap whose parser waits for the file `go`, which holds up any command that needs types."""
    prefix = tmp_path_factory.mktemp("prefix")
    (prefix / "lib/clcap").mkdir(parents=True)
    (prefix / "bin").mkdir()
    for part in (BUILD / "lib/clcap").iterdir():
        if part.name != "clcap-parser":
            (prefix / "lib/clcap" / part.name).symlink_to(part)
    parser = prefix / "lib/clcap/clcap-parser"
    parser.write_text(f'#!/bin/sh\nuntil [ -e go ]; do sleep 0.02; done\nexec "{BUILD}/lib/clcap/clcap-parser" "$@"\n')
    parser.chmod(0o700)
    return shutil.copy(CLCAP, prefix / "bin")


@pytest.mark.parametrize("words", [
    "list run.clcap --nan", "list run.clcap --nan --json", "view run.clcap -o page.html", "export run.clcap 1 -o a.py",
    "replay run.clcap --arg k=3", "diff run.clcap other.clcap", "why run.clcap", "why run.clcap 1",
    "reduce run.clcap 1 -o small.clcap --no-cvise"])
def test_one_slow_step_shows_progress_and_leaves_the_same_text(slow_clcap, words):
    for name, k in ("run.clcap", -1), ("other.clcap", 4):
        capture("kernel void root(global float *a, float k) { *a = sqrt(k); }",
                ("root", 1, 1, np.float32([0]), np.float32(k)), to=name, on="pocl")
    written = on_terminal(slow_clcap, *words.split(), when_shown=lambda _: Path("go").touch())
    assert PROGRESS.search(written), written
    plain = clcap(*words.split(), *["--force"] * ("-o" in words), status=None)
    assert sorted(filter(None, left_on_screen(written))) == sorted(
        filter(None, (plain.stdout + plain.stderr).splitlines()))


def test_an_export_shows_a_percentage(slow_clcap):
    written = on_terminal(slow_clcap, "export", record("counter", 2), "1-2", "-o", "a.py",
                          when_shown=lambda _: Path("go").touch())
    assert ERASE + b"exporting: 0%" in written


def test_a_wrapper_has_the_terminal_to_itself():
    written = on_terminal(CLCAP, "replay", record("counter", 2), "--wrap", "sleep 1; env")
    assert b"2 match" in written and ERASE not in written
