"""Exports calls, and builds, runs and breaks what comes out as someone without clcap would."""

import re
import shutil
import sys
from pathlib import Path

from support import clcap, run

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
NO_CLCAP = {"PATH": "/usr/bin:/bin"}


def export(capture, calls, form, *flags):
    """Exports in one place and moves the result to another, so that no path can lead back."""
    name = {"c": "repro", "python": "repro.py"}[form]
    clcap("export", capture, calls, "--to", form, "-o", f"made-{name}", *flags)
    place = Path(f"elsewhere {len(list(Path().glob('elsewhere*')))}")
    place.mkdir()
    return Path(shutil.move(f"made-{name}", place / name)).resolve()


def execute(reproducer, *words, status=0, env=None):
    if reproducer.is_dir() and not (reproducer / "repro").exists():
        built = run("cc", *STRICT, "repro.c", "-lOpenCL", "-o", "repro", cwd=reproducer)
        assert (built.returncode, built.stderr) == (0, "")
    command = [reproducer / "repro"] if reproducer.is_dir() else [sys.executable, reproducer]
    result = run(*command, *words, cwd="/", env=NO_CLCAP | (env or {}))
    assert result.returncode == status, result.stdout + result.stderr
    return result


def sabotage(reproducer, kernel, statement="return;"):
    """Starts the kernel with the statement. False if its definition is not in plain sight."""
    opening = re.compile(rb"(void\s+(?:__attribute__\s*\(\(.*?\)\)\s*)?%s\s*\([^{};]*\)(?:\s|\\\\?)*\{)"
                         % kernel.encode())
    found = 0
    for path in [*reproducer.rglob("*.cl"), *reproducer.rglob("*.h")] if reproducer.is_dir() else [reproducer]:
        text, count = opening.subn(rb"\1 " + statement.encode(), path.read_bytes())
        path.write_bytes(text)
        found += count
    return found > 0


def record_script(text, to="run.clcap", env=None):
    """Records lines of PyOpenCL that have `context`, `queue`, `ramp(count, dtype)` and `build(source)`."""
    Path("program.py").write_text("""
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
def ramp(count, dtype=np.int32):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(count).astype(dtype))
def build(source, *options):
    return cl.Program(context, source).build(list(options))
""" + text + "\nqueue.finish()\n")
    # Python's own leaks are not the sanitizer build's concern.
    clcap("record", "-o", to, "--", sys.executable, "program.py",
          env={"PYOPENCL_NO_CACHE": "1", "LSAN_OPTIONS": "detect_leaks=0"} | (env or {}))
    return Path(to).resolve()
