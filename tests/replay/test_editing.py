"""Edit and replay: --source, --options, sizes, --arg, --save, --time, --repeat and --wrap."""

import json
from pathlib import Path

import numpy as np
import pytest

import launches
from export.reproducers import execute, record_script
from support import BUILD, SOURCE, clcap, contents, drivers, record, rows, run, verdicts

EXAMPLE = SOURCE / "examples/histogram/histogram.cl"


def replayed(capture, call, argument, *edits, dtype=np.int32):
    """What an argument holds after an edited replay, by way of --save."""
    clcap("replay", capture, call, *edits, "--save", "saved.clcap", "--force", status=None)
    return np.frombuffer(contents("saved.clcap", call, argument), dtype)


def source_of(capture):
    return clcap("show", capture, 1, "--source").stdout


@pytest.mark.sanitize
@pytest.mark.parametrize("check", ["--oclgrind", "--guard"])
def test_fixing_the_example_ends_its_finding(check):
    drivers("oclgrind")
    capture = record(BUILD / "examples/histogram", EXAMPLE, status=None)
    Path("mine.cl").write_text("// A line of my own.\n" + EXAMPLE.read_text())
    [finding] = rows("replay", capture, "histogram", check, "--source", "mine.cl", status=1)[0]["findings"][-1:]
    assert (finding["kind"], finding["arg"]) == ("invalid-write", "counts")
    if check == "--oclgrind":
        assert (finding["file"], finding["line"], finding["source"]) == ("mine.cl", 7, "atomic_inc(&counts[bin]);")
    Path("mine.cl").write_text(EXAMPLE.read_text().replace("counts[bin]", "counts[min(bin, bins - 1)]"))
    [row] = rows("replay", capture, "histogram", check, "--source", "mine.cl", status=None)
    assert (row["findings"], row["verdict"], row["differences"][0]["differing"]) == ([], "differs", 1)


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("latin-1", "\n")])
def test_source_as_editors_save_it(encoding, newline):
    capture = record("hazards", "plain")
    Path("k.cl").write_text(source_of(capture) + "// é\n", encoding, newline=newline)
    assert verdicts(capture, "--source", "k.cl") == ["match"] * 3


@pytest.mark.parametrize("device", ["pocl", "oclgrind"])
def test_accents_and_spaces_in_paths_and_a_decimal_comma(device):
    home = Path("Zoë Müller").resolve()
    home.mkdir()
    (home / "comma.txt").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    run("localedef", "--force", "-i", home / "comma.txt", home / "comma")
    env = drivers(device) | {"TMPDIR": home, "LOCPATH": home, "LC_ALL": None, "LANG": None, "LC_NUMERIC": "comma"}
    assert run("locale", "decimal_point", env=env).stdout == ",\n"
    source = "kernel void k(global float *a, float x) { a[get_global_id(0)] *= x; }"
    capture = launches.capture(source, ("k", 2, 1, np.ones(2, "f4"), np.float32(1)), to=home / "mé run.clcap")
    (home / "né w.h").write_text("#define HALF 0.5f // ½\n", "utf-8-sig", newline="\r\n")
    (home / "mé k.cl").write_text('#include "né w.h"\n' + source.replace("x;", "x * HALF;"), "utf-8-sig")
    np.save(home / "é a.npy", np.float32([3, 5]))
    (row,) = rows("replay", capture, "--source", home / "mé k.cl", "--arg", f"a=@{home}/é a.npy", "--arg", "x=0.25",
                  "--abs", "0.5", "--save", home / "é s.clcap", env=env, status=1)
    assert row["differences"][0]["differing"] == 1
    assert np.frombuffer(contents(home / "é s.clcap", 1, "a"), "f4").tolist() == [0.375, 0.625]
    clcap("export", home / "é s.clcap", 1, "--to", "c", "-o", home / "é bug", env=env)
    assert "cl_float x = 0.25f;" in (home / "é bug/repro.c").read_text()
    execute(home / "é bug", env=env)


def test_a_failed_build_names_the_file_and_line():
    capture = record("hazards", "plain")
    Path("my kernel.cl").write_text(source_of(capture).replace("* k", "* oops"))
    assert "my kernel.cl:3:" in clcap("replay", capture, 1, "--source", "my kernel.cl", status=2).stdout


@pytest.mark.sanitize
def test_headers_old_and_new():
    capture = record("hazards", "vanishing_headers")
    ramp = np.arange(1, 257)
    Path("mine").mkdir()
    Path("mine/inner.h").write_text('#include "extra.h"\n#define FACTOR EXTRA\n')
    Path("mine/extra.h").write_text("#define EXTRA 12\n")
    for source in ["mine", "mine/inner.h"]:
        assert (replayed(capture, 1, "a", "--source", source) == ramp * 12).all()
    assert verdicts("saved.clcap") == ["match"]
    clcap("export", capture, 1, "--to", "c", "-o", "exported")
    next(Path("exported").rglob("inner.h")).write_text("#define FACTOR 12\n")
    kernel = Path("exported/kernel.cl")
    kernel.write_text(kernel.read_text().replace("*=", "+="))
    assert (replayed(capture, 1, "a", "--source", "exported/") == ramp + 12).all()


def test_source_finds_its_part_of_a_linked_program():
    Path("twist.cl").write_text("int twist(int v) { return v * 6; }\n")
    after = replayed(record("hazards", "compile_and_link"), 1, "a", "--source", "twist.cl")
    assert (after == np.arange(1, 257) * 6).all()


@pytest.mark.sanitize
def test_every_file_of_an_exported_linked_program_is_taken():
    capture = record("hazards", "compile_and_link")
    clcap("export", capture, 1, "-o", "exported/")
    said = clcap("replay", capture, 1, "--source", "exported").stderr
    files = [path for path in Path("exported").rglob("*") if path.suffix in (".cl", ".h")]
    assert len(files) > 2 and all(str(path) in said for path in files)
    for path in files:
        text = path.read_text()
        path.write_text("#error mine\n" + text)
        assert f"{path}:1:" in clcap("replay", capture, 1, "--source", "exported", status=2).stdout
        path.write_text(text)


@pytest.mark.slow
def test_the_page_of_an_edited_replay_says_so():
    page_browser = pytest.importorskip("viewer.page_browser")
    if not page_browser.installed():
        pytest.skip("Chromium is not installed")
    clcap("replay", record("hazards", "plain"), 1, "--arg", "k=4", "--html", "page.html", status=1)
    browser = page_browser.Browser()
    try:
        browser.open("page.html")
        browser.click("#first-bad")
        assert "an edited replay" in browser.text(".result")
    finally:
        browser.driver.quit()


def test_options_reach_the_source_of_a_binary_and_keep_its_macros():
    capture = record("hazards", "cached_binary")
    assert (replayed(capture, 1, "a", "--options", "-D SCALE=14") == np.arange(1, 257) * 14).all()
    assert verdicts(capture, "--options", "-cl-opt-disable") == ["match"]


def test_sizes():
    capture = record("hazards", "plain")
    before, after = (np.frombuffer(contents(capture, 1, "b", moment), np.int32) for moment in ["--before", "--after"])
    assert (replayed(capture, 1, "b", "--global", 128, "--local", 32) == [*after[:128], *before[128:]]).all()
    assert [(row["global"], row["local"]) for row in rows("list", "saved.clcap")] == [([128], [32])]
    assert verdicts(capture, 1, "--global", "256x1", "--local", "(32, 1)") == ["match"]


@pytest.mark.sanitize
def test_values_and_files():
    capture = record("hazards", "plain")
    a, b = np.arange(1, 257, dtype=np.int32), np.arange(5, 261)
    np.save("a.npy", np.asfortranarray((a * 2).reshape(4, 8, 8).astype(">i4")))
    (a * 4).tofile("a.raw")
    for edit, added in [("k=0x10", a * 16), ("2=-1e3", a * -1000), ("a=@a.npy", a * 6), ("a=@a.raw", a * 12),
                        ("a=7", 21), ("a[0]=0", np.where(a == 1, 0, a * 3))]:
        assert (replayed(capture, 1, "b", "--arg", edit) == b + added).all()
    [row] = rows("replay", capture, 1, "--arg", "a=7", status=1)
    assert [difference["arg"] for difference in row["differences"]] == ["b"]


def test_fields_vectors_and_local_memory():
    capture = record("hazards", "odd_arguments")
    recorded = np.frombuffer(contents(capture, 1, "out"), np.int32)
    edits = ["p.bias[2]=13", "p={tag = 107}", "v=(0, 0.5f, 1004)", "scratch=1KiB"]
    assert (replayed(capture, 1, "out", *(f"--arg={edit}" for edit in edits)) == recorded + 1110).all()


@pytest.mark.sanitize
@pytest.mark.parametrize("words, said", [
    (["--arg", "k=0.5"], "whole number"), (["--arg", "k=3000000000"], "-2147483648 to 2147483647"),
    (["--arg", "n=1"], "0 (a), 1 (b), 2 (k)"), (["--arg", "k"], "NAME=VALUE"), (["--arg", "a[256]=1"], "256"),
    (["--arg", "a=@short.npy"], "256 are expected"), (["--arg", "a=@wide.npy"], "int64 where type int needs int32"),
    (["--arg", "a=@none.npy"], "No such file"), (["--local", "48"], "no multiple"), (["--local", "8,8"], "dimension"),
    (["--global", "1,024"], "sizes above 0"), (["--source", "none.cl"], "No such file"), (["--source", "."], "no .cl"),
    (["--options", "-Xclang -load"], "-Xclang"), (["--save", "short.npy"], "--force"), (["--repeat", "0"], "0"),
    (["--time", "--oclgrind"], "real device"), (["--save", "x", "--html", "x"], "two outputs")])
def test_a_mistake_is_told_once_before_anything_runs(words, said):
    np.save("short.npy", np.zeros(255, np.int32))
    np.save("wide.npy", np.zeros(256, np.int64))
    result = clcap("replay", record("hazards", "plain"), *words, status=2)
    assert said in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


@pytest.mark.sanitize
def test_diff_edits_and_saves_each_device():
    capture = record("hazards", "plain")
    both = drivers("pocl", "oclgrind")
    found = rows("diff", capture, "-d", "pocl", "-d", "oclgrind", "--arg", "k=4", "--save", "s.clcap", "--html",
                 "page.html", env=both, status=1)
    assert [row["verdict"] for row in found] == ["differs"] * 6
    assert "<html" in Path("page.html").read_text()
    clcap("verify", "s.oclgrind.clcap")
    clcap("diff", "s.pocl.clcap", "s.oclgrind.clcap")
    clcap("diff", capture, "s.pocl.clcap", status=1)
    assert "on oclgrind" in clcap("replay", "s.oclgrind.clcap", env=both).stdout


@pytest.mark.sanitize
def test_timed_runs_start_from_the_inputs():
    capture = record("hazards", "plain")
    [row] = rows("replay", capture, 2, "--time", "--repeat", 5, "--local", 64)
    assert (row["verdict"], row["distinct_results"]) == ("match", 1)
    for time in [row["time"], row["original_time"]]:
        assert time["runs"] == 5 and 0 < time["min_ns"] <= time["median_ns"] <= time["max_ns"]
    assert row["ratio"] == pytest.approx(row["time"]["median_ns"] / row["original_time"]["median_ns"])
    assert "results differ" in clcap("replay", capture, 2, "--time", "--arg", "k=1", status=1).stdout


def test_results_that_vary_are_no_match():
    capture = record("hazards", "plain")
    # A variable of the program stands in for a race: only every second launch is right.
    Path("k.cl").write_text("global int runs;\n" + source_of(capture).replace(
        "* k;", "* k; if (!i) b[0] += runs++ % 2 == 0;"))
    [row] = rows("replay", capture, 1, "--source", "k.cl", "--options", "-cl-std=CL2.0", "--repeat", 4, status=1)
    assert (row["verdict"], row["runs"], row["matching_runs"], row["distinct_results"]) == ("differs", 4, 2, 2)
    assert "vary" in row["reason"] and row["differences"][0]["first"]["index"] == 0


def test_printed_text_is_shown_and_stays_out_of_json():
    capture = record("hazards", "plain")
    Path("k.cl").write_text(source_of(capture).replace("* k;", '* k; if (i == 7) printf("seven %d\\n", a[i]);'))
    edit = ["replay", capture, 1, "--source", "k.cl"]
    assert clcap(*edit, "--repeat", 3).stdout.count("seven 8") == 1
    assert rows(*edit)[0]["printed"] == "seven 8\n"
    wrapped = clcap(*edit, "--json", "--wrap", "sh -c 'echo \"wrapping $0\"; exec \"$0\" \"$@\"'")
    assert json.loads(wrapped.stdout)["verdict"] == "match"
    assert "clcap-worker" in wrapped.stderr and "seven 8" in wrapped.stderr


def test_a_kernel_that_writes_nothing_cannot_hide_behind_a_filled_output():
    source = "kernel void k(global const int *a, global int *out) { *out = *a + 7; }"
    capture = record_script(f"""
kernel, a, out = build("{source}").k, ramp(2), ramp(1)
for _ in range(2):
    kernel(queue, (1,), None, a, out)""")
    Path("lazy.cl").write_text(source.replace("*out = *a + 7;", ""))
    assert "writes nothing" in rows("replay", capture, 2, "--source", "lazy.cl")[0]["note"]
    assert verdicts(capture, 2, "--source", "lazy.cl", "--arg", "out=0", status=1) == ["differs"]
    assert verdicts(capture, 2, "--arg", "out=0", "--arg", "a[1]=9") == ["match"]
    assert "writes nothing" in clcap("export", capture, 2, "-o", "second.py").stderr
    assert "writes nothing" not in clcap("export", capture, 1, "-o", "first.py").stderr
