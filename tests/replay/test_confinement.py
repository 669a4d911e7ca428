"""The header names and build options of a capture lead no compiler to a file outside clcap's own folder."""

import re
from pathlib import Path

import pytest

from support import CLCAP, drivers, record, rows, run

KERNEL = "kernel void k(global int *a) { *a = 1; }\n"


@pytest.fixture
def outside():
    Path("outside").mkdir()
    for name in "far.h", "plugin.so", "words":
        Path("outside", name).write_text("\n")
    return Path("outside").resolve()


def record_build(source, options):
    """The build is in the capture even if the driver refuses it."""
    Path("k.cl").write_text(source)
    return record("launcher", "k.cl", options, status=None)


def touched(outside, *words, env=None):
    """What clcap, its helpers and the drivers open in the folder, or try to by its absolute name."""
    run("strace", "-f", "-y", "--seccomp-bpf", "-e", "trace=open,openat,creat", "-o", "trace", CLCAP, *words, env=env)
    trace = Path("trace").read_text()
    assert "run.clcap" in trace
    return re.findall(f'["<]{re.escape(str(outside))}.*', trace)


@pytest.mark.parametrize("driver", ["oclgrind", "pocl", pytest.param("rusticl", marks=pytest.mark.slow)])
@pytest.mark.parametrize("source, options", [
    ('#include "{0}/far.h"\n', ""),
    ('#include "far.h"\n', "-I {0}"),
    ('#include "far.h"\n', "-I " + "../" * 30 + "{0}"),
    ('#include "../outside/far.h"\n', "-I outside"),
    ("#include FAR\n", "-DFAR=<{0}/far.h>"),
    ("", "-include {0}/far.h"),
], ids=["absolute", "folder", "climbing folder", "parent", "macro", "forced"])
def test_headers_come_from_the_capture(outside, source, options, driver):
    capture = record_build(source.format(outside) + KERNEL, options.format(outside))
    assert not touched(outside, "replay", capture, "build:1", "--device", driver, env=drivers(driver))


@pytest.mark.parametrize("option", [
    "-Xclang -load -Xclang {0}/plugin.so", "-load {0}/plugin.so", "-fplugin={0}/plugin.so",
    "-fpass-plugin={0}/plugin.so", "-mllvm -load={0}/plugin.so", "@{0}/words", "-imacros {0}/far.h",
    "-include-pch {0}/far.h", "-ivfsoverlay {0}/words", "-dependency-file {0}/made -MT k",
    '-DA="1 -fpass-plugin={0}/plugin.so"'])
def test_an_option_that_names_a_file_is_left_out(outside, option):
    option = option.format(outside)
    capture = record_build(KERNEL, f"-DB=2 {option}")
    (row,) = rows("replay", capture, "build:1", "--device", "oclgrind", env=drivers("oclgrind"), status=None)
    assert f"built without '{option}'" in row["note"]
    assert not touched(outside, "replay", capture, "build:1", "--device", "oclgrind")


@pytest.mark.parametrize("option", ['-DA="1 -load {0}/plugin.so"', "-DA=1\\ --sysroot={0}",
                                    '-I "a\t-dependency-file\t{0}/made"', '-include "a -load b.so"'])
def test_an_option_inside_a_value_is_left_out(outside, option):
    """Some drivers split options at each space or tab, whatever the quotes."""
    capture = record_build(KERNEL, option.format(outside))
    (row,) = rows("replay", capture, "build:1", status=None)
    assert "does not pass from a capture" in row["note"]
