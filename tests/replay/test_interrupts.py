"""Ctrl-C at a terminal, or a kill, leaves no process and no temporary file behind."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support import CLCAP, drivers, record, run, wait_for


@pytest.fixture
def scratch():
    """Apart from the folder that the test runs in."""
    with TemporaryDirectory() as folder:
        yield Path(folder)


def processes(scratch):
    """The command lines of all that has that temporary folder in its environment, whatever its parent."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"={scratch}".encode() in (process / "environ").read_bytes():
                found.append((process / "cmdline").read_text(errors="replace"))
        except OSError:
            pass
    return found


def interrupt(scratch, words, is_under_way, number):
    with subprocess.Popen([CLCAP, *words], stdout=subprocess.DEVNULL, start_new_session=True,
                          env=os.environ | drivers("pocl", "oclgrind") | {"TMPDIR": str(scratch)}) as tool:
        under_way = wait_for(is_under_way)
        os.killpg(tool.pid, number)
    assert under_way and tool.returncode in (-number, 2)
    assert wait_for(lambda: not processes(scratch)), processes(scratch)
    assert not os.listdir(scratch)


@pytest.mark.parametrize("words", [
    ["replay", "--save", "saved.clcap", "--html", "page.html"], ["replay", "--oclgrind"],
    ["diff", "-d", "pocl", "-d", "oclgrind", "--junit", "out.xml"], ["why"], ["reduce", "-o", "small.clcap"]],
    ids=["replay", "oclgrind", "diff", "why", "reduce"])
def test_in_a_kernel_that_never_ends(scratch, words):
    capture = record("faults", "endless_loop", status=None)
    # A worker lays out each build in a numbered folder of its own.
    interrupt(scratch, [words[0], capture, "2", *words[1:]], lambda: any(scratch.glob("*/*/1")), signal.SIGINT)
    assert os.listdir() == ["run.clcap"]


@pytest.mark.skipif(not shutil.which("cvise"), reason="C-Vise is not installed")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_while_cvise_runs(scratch, number):
    capture = record("faults", "missing_barrier")
    interrupt(scratch, ["reduce", capture, "1", "-o", "small.clcap"],
              lambda: sum("--not-c" in line for line in processes(scratch)) > 2, number)


def test_before_an_export_is_moved_into_place():
    capture = record("hazards", "plain")
    result = run("strace", "-e", "inject=/^rename:error=EINTR:signal=INT", CLCAP, "export", capture, 1, "-o", "bug/")
    assert result.returncode == -signal.SIGINT and ".clcap-export-" in result.stderr
    assert wait_for(lambda: os.listdir() == ["run.clcap"])
