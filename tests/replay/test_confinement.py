"""The header names and build options of a capture lead no compiler to a file outside clcap's own folder."""

import re
import shutil
from pathlib import Path

import pytest

from export.reproducers import execute, export, record_script
from format.forging import SOURCE, Forgery, blob_field, field
from support import BUILD, CLCAP, clcap, drivers, record, rows, run, verdicts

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


# Ways to name outside/far.h. {far} is its absolute path, and {up} climbs past the root from any folder.
OUTWARD = {
    "absolute": '#include "{far}"\n',
    "climbing": '#include "{up}{far}"\n',
    "to the root": '#include "{root}{far}"\n',
    "brackets": "#include <{up}{far}>\n",
    "in a header": '#include "near.h"\n',
    "computed": '#define FAR "{far}"\n#include FAR\n',
    "computed climbing": '#define FAR "{up}{far}"\n#include FAR // why\n',
    "spliced": '#inc\\\nlude /* why */ "{up}\\\n{far}"\n',
}
# The recorder need not know these.
ODD = {
    "digraph": '%:include "{far}"\n',
    "trigraphs": '??=inc??/\nlude "{far}"\n',
    "carriage returns": '// why\r#include "{far}"\r',
    "spliced comment": '/* why *\\\n/ #include "{far}"\n',
    "stringified": "#define TEXT(path) #path\n#define FAR(path) TEXT(path)\n#include FAR({up}{far})\n",
}
TYPED = "kernel void k(global far_type *a) { *a = FAR_VALUE; }\n"
SAVED = "typedef short far_type;\n#define FAR_VALUE 7\n"
PRIVATE = "#error private words\n"


def spell(text, outside):
    return text.format(far=outside / "far.h", up="../" * 30 + "..", root="/".join([".."] * len(Path.cwd().parents)))


def said(*words, **options):
    result = clcap(*words, **options)
    return result.stdout + result.stderr


def record_outward(text, outside):
    Path("near.h").write_text(spell(OUTWARD["climbing"], outside))
    Path("k.cl").write_text(spell(text, outside) + TYPED)
    return record("launcher", "k.cl", "-I .", "k", 1, 1, "blank:2:a")


def forge_outward(text, outside, options=""):
    """A call whose source names a file that the capture does not hold."""
    forgery = Forgery()
    near = field(1, bytes(Path.cwd() / "near.h")) + blob_field(
        2, forgery.plain(spell(OUTWARD["climbing"], outside).encode()))
    forgery.build(more=field(4, options.encode()) + field(9, near) + field(13, bytes(Path.cwd())),
                  code=forgery.plain(spell(text, outside).encode() + SOURCE))
    forgery.kernel()
    forgery.small_call()
    return forgery.save("run.clcap")


@pytest.mark.parametrize("text", OUTWARD.values(), ids=OUTWARD)
def test_an_outward_include_is_served_from_the_capture(outside, text):
    (outside / "far.h").write_text(SAVED)
    capture = record_outward(text, outside)
    (outside / "far.h").write_text(PRIVATE)
    assert clcap("dump", capture, 1, "a", "--format", "csv").stdout.split()[-1].endswith("7")
    assert "short" in clcap("show", capture, 1).stdout
    assert verdicts(capture) == ["match"]
    (outside / "far.h").unlink()
    assert verdicts(capture, "--device", "oclgrind", env=drivers("oclgrind")) == ["match"]


@pytest.mark.parametrize("text", (OUTWARD | ODD).values(), ids=OUTWARD | ODD)
def test_a_file_that_was_not_saved_is_not_read(outside, text):
    (outside / "far.h").write_text(PRIVATE)
    capture = forge_outward(text, outside)
    assert not touched(outside, "show", capture, 1)
    assert "file not found" in said("show", capture, 1)
    replayed = said("replay", capture, "--device", "oclgrind", env=drivers("oclgrind"), status=2)
    assert f"not-in-the-capture{outside}/far.h' file not found" in replayed


@pytest.mark.parametrize("driver", ["oclgrind", "pocl"])
@pytest.mark.parametrize("text, options", [("", "-I / -include {far}"), ("#include FAR\n", "-DFAR=<{up}{far}>")])
def test_an_option_names_no_file_that_was_not_saved(outside, text, options, driver):
    capture = forge_outward(text, outside, spell(options, outside))
    assert not touched(outside, "replay", capture, "--device", driver, env=drivers(driver))


def test_the_parser_reads_no_file_whatever_the_folders_are_called(outside):
    forgery = Forgery()
    headers = b"".join(field(9, field(1, b"/" + name) + blob_field(2, forgery.plain(b"\n")))
                       for name in (b'a"b/c.h', b"a\\", b"a\nb", b"\xff\xfe/c.h", b"a: {b, 'c' #", b"clang-headers"))
    forgery.build(more=headers, code=forgery.plain(spell(OUTWARD["climbing"], outside).encode() + SOURCE))
    forgery.kernel()
    forgery.small_call()
    assert not touched(outside, "show", forgery.save("run.clcap"), 1)
    assert "far.h' file not found" in said("show", "run.clcap", 1)


@pytest.mark.parametrize("name", ["climbing", "computed"])
def test_a_reproducer_reads_no_file_that_was_not_saved(outside, name):
    (outside / "far.h").write_text(PRIVATE)
    clcap("export", forge_outward(OUTWARD[name], outside), 1, "--to", "c", "-o", "made")
    assert f"#include <not-in-the-capture{outside}/far.h>\n" in Path("made/kernel.cl").read_text()


@pytest.mark.parametrize("form", ["c", "python"])
def test_a_reproducer_holds_an_outward_include(outside, form):
    (outside / "far.h").write_text(SAVED)
    capture = record_outward(OUTWARD["computed climbing"], outside)
    (outside / "far.h").write_text(PRIVATE)
    reproducer = export(capture, 1, form)
    assert ": match" in execute(reproducer).stdout
    assert form != "c" or verdicts(capture, "--source", reproducer) == ["match"]


@pytest.mark.parametrize("name", ["climbing", "computed climbing"])
def test_a_scrubbed_capture_keeps_an_outward_include(outside, name):
    (outside / "far.h").write_text(SAVED)
    clcap("export", record_outward(OUTWARD[name], outside), 1, "--scrub", "-o", "scrubbed.clcap")
    (outside / "far.h").write_text(PRIVATE)
    assert verdicts("scrubbed.clcap") == ["match"]


def test_an_embedded_header_may_climb_to_another():
    capture = record_script(f"""
headers = [(name, cl.Program(context, text))
           for name, text in [("sub/near.h", '#include "../far.h"'), ("far.h", {SAVED!r})]]
part = cl.Program(context, {'#include "sub/near.h"' + chr(10) + TYPED!r}).compile(headers=headers)
cl.link_program(context, [part]).k(queue, (1,), None, ramp(1))
""")
    assert verdicts(capture) == ["match"]


def test_an_edit_brings_its_own_absolute_include(outside):
    capture = record_outward(SAVED, outside)
    (outside / "far.h").write_text(SAVED.replace("7", "8"))
    Path("edited.cl").write_text(spell(OUTWARD["absolute"], outside) + TYPED)
    assert verdicts(capture, "--source", "edited.cl", status=1) == ["differs"]


@pytest.mark.parametrize("there", [True, False])
def test_has_include_answers_as_it_did(outside, there):
    far = outside / "far.h"
    if not there:
        far.unlink()
    capture = record_outward('#if __has_include("{far}")\ntypedef short far_type;\n#define FAR_VALUE 7\n'
                             "#else\ntypedef ushort far_type;\n#define FAR_VALUE 8\n#endif\n", outside)
    if there:
        far.unlink()
    else:
        far.touch()
    assert ("ushort" in clcap("show", capture, 1).stdout) != there
    assert verdicts(capture) == ["match"]


def test_without_the_parser_a_computed_include_is_noted(outside):
    for folder in "bin", "lib":
        shutil.copytree(BUILD / folder, f"prefix/{folder}", ignore=shutil.ignore_patterns("clcap-parser", "*.a"))
    (outside / "far.h").write_text(SAVED)
    capture = record_outward('#define FAR "outside/far.h"\n#include FAR\n', outside)
    replayed = run("prefix/bin/clcap", "replay", capture)
    assert replayed.returncode == 0 and "may find a file outside the capture" in replayed.stdout + replayed.stderr


def test_an_include_that_computes_several_names_is_refused_if_one_leads_out(outside):
    forgery = Forgery()
    twice = field(1, b"/twice.h") + blob_field(2, forgery.plain(b"#include NAME\n"))
    source = "".join(f'#undef NAME\n#define NAME "{outside}/{name}"\n#include "twice.h"\n'
                     for name in ("far.h", "words"))
    forgery.build(more=field(9, twice), code=forgery.plain(source.encode()))
    (row,) = rows("replay", forgery.save("run.clcap"), "build:1", status=2)
    assert "'#include NAME' names several files" in row["reason"]
