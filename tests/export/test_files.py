"""The .sim and .clcap forms, scrubbing, and what export refuses."""

import os
import re
import socket
import struct
from pathlib import Path

import pytest

from export.reproducers import execute, export, record_script
from support import clcap, contents, drivers, record, rows, run, verdicts


def simulate(path):
    """Runs a .sim by the command in its heading."""
    drivers("oclgrind")
    command = Path(path).read_text().splitlines()[1].lstrip("# ")
    result = run("sh", "-c", command, cwd=Path(path).parent)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.sanitize
@pytest.mark.parametrize("case, argument", [("plain", "b"), ("odd_arguments", "out"), ("vanishing_headers", "a")])
def test_a_sim_gives_the_recorded_values(case, argument):
    capture = record("hazards", case)
    Path("a folder").mkdir()
    clcap("export", capture, 1, "--to", "sim", "-o", "a folder/my call.sim")
    result = simulate("a folder/my call.sim")
    values = [int(value) for value in re.findall(r"\] = (-?\d+)", result.stdout)]
    assert struct.pack(f"{len(values)}i", *values) == contents(capture, 1, argument)
    assert result.stderr == ""


def test_spaces_in_folders_and_a_byte_order_mark(monkeypatch):
    home = Path("Jo secretname/secretwork").resolve()
    home.mkdir(parents=True)
    (home / "a.h").write_text("#define A 3\n")
    monkeypatch.chdir(home)
    capture = record_script(f"""build('\\ufeff#include "a.h"\\n#include "{home}/a.h"\\n'
        'kernel void k(global int *a) {{ *a = A * B; }}', "-I.", "-DB=5").k(queue, (1,), None, ramp(1))""")
    clcap("export", capture, 1, "-o", "k.sim")
    assert "a[0] = 15" in simulate("k.sim").stdout
    assert "secret" not in export(capture, 1, "python", "--scrub").read_text()


def test_a_sim_shows_the_bug_with_no_options():
    drivers("oclgrind")
    clcap("export", record("bugs", "overflow"), 1, "-o", "bug.sim")
    assert "Invalid write of size 4" in run("oclgrind-kernel", "bug.sim").stderr


@pytest.mark.sanitize
@pytest.mark.parametrize("case, calls, reason", [
    ("alias", 1, "share memory"), ("image", 1, "images"), ("offset_3d", 1, "offset"), ("plain", "1-2", "one call"),
    ("svm_pointers", 1, "shared virtual memory"), ("compile_and_link", 1, "linked")])
def test_what_a_sim_cannot_express_is_refused(case, calls, reason):
    said = clcap("export", record("hazards", case), calls, "--to", "sim", "-o", "x.sim", status=2).stderr
    assert reason in said and "--to c" in said
    assert os.listdir() == ["run.clcap"]


@pytest.mark.sanitize
def test_a_smaller_capture_keeps_numbers_and_data():
    capture = record("hazards", "reused_handles")
    clcap("export", capture, "2,4", "--to", "clcap", "-o", "small.clcap")
    clcap("verify", "small.clcap")
    assert [row["call"] for row in rows("list", "small.clcap")] == [2, 4]
    assert verdicts("small.clcap") == ["match", "match"]
    assert contents("small.clcap", 4, "b") == contents(capture, 4, "b")
    assert Path("small.clcap").stat().st_size < capture.stat().st_size
    assert Path("small.clcap").stat().st_mode & 0o077 == 0


@pytest.mark.sanitize
def test_scrubbing_leaves_no_names_and_a_program_that_builds(monkeypatch):
    for name, text in [("secretinc/near.h", '#include "sub/deep.h"\n'), ("secretinc/sub/deep.h", "#define A 3\n"),
                       ("secretfar/far.h", "#define B 5\n"), ("secretmacro/by.h", "#define C 7\n"),
                       ("secretwork/empty", "")]:
        Path("secrethome", name).parent.mkdir(parents=True, exist_ok=True)
        Path("secrethome", name).write_text(text)
    home = Path("secrethome").resolve()
    monkeypatch.setenv("POCL_REMOTE_NAME", "secrethost")
    monkeypatch.chdir(home / "secretwork")
    capture = record_script(f'''
build("""// from {home}/secretwork/k.cl
/* made by /opt/secrettool/bin/generate.py, see /srv/secretdocs */
#line 3 "/mnt/secret disk/secretproject/k.cl"
#include "near.h"
#include "{home}/secretfar/far.h"
#define TEXT_(x) #x
#define TEXT(x) TEXT_(x)
#include TEXT(ROOT/by.h)
kernel void k(global int *a) {{ int tmp = 2, n = 1; a[get_global_id(0)] += (A * B * C) /tmp /n/1; }} // or /n/2
""", "-I", "../secretinc", "-DROOT={home}/secretmacro", "-DNAME='/var/secretname/x'"
).k(queue, (8,), None, ramp(8))
''')
    clcap("export", capture, 1, "--to", "clcap", "--scrub", "-o", "clean.clcap")
    assert verdicts("clean.clcap") == ["match"]
    folder = export("clean.clcap", 1, "c")
    script = export(capture, 1, "python", "--scrub")
    everything = [Path("clean.clcap").read_bytes(), script.read_bytes()]
    everything += [os.fsencode(path.relative_to(folder)) + (path.read_bytes() if path.is_file() else b"")
                   for path in folder.rglob("*")]
    host = socket.gethostname().encode()
    host_field = b"\x22%c%s" % (len(host), host)
    for secret in [b"secret", b"program.py", b"pytest", host_field]:
        assert not any(secret in text for text in everything)
    assert b"secret" in capture.read_bytes() and host_field in capture.read_bytes()
    execute(script)


@pytest.mark.sanitize
def test_nothing_is_overwritten_without_force():
    capture = record("hazards", "plain")
    for form, path, mine in [("c", "out", "out/kernel.cl"), ("python", "x.py", "x.py"), ("sim", "x.sim", "x.sim.cl"),
                             ("clcap", "x.clcap", "x.clcap")]:
        Path(mine).parent.mkdir(exist_ok=True)
        Path(mine).write_text("mine")
        before = sorted(Path().rglob("*"))
        assert "--force" in clcap("export", capture, 1, "--to", form, "-o", path, status=2).stderr
        assert Path(mine).read_text() == "mine" and sorted(Path().rglob("*")) == before
        clcap("export", capture, 1, "--to", form, "-o", path, "--force")
        assert Path(mine).read_bytes() != b"mine"


def test_force_keeps_other_files_and_follows_no_link():
    capture = record("hazards", "plain")
    Path("out").mkdir()
    Path("outside").mkdir()
    Path("out/notes.txt").write_text("mine")
    Path("out/data").symlink_to("../outside")
    clcap("export", capture, 1, "--to", "c", "-o", "out", "--force")
    assert Path("out/notes.txt").read_text() == "mine" and not os.listdir("outside")
    execute(Path("out").resolve())


def test_header_paths_stay_in_the_folder():
    Path("far.h").write_text("#define A 3\n")
    climb = "../" * 30 + str(Path("far.h").resolve())[1:]
    capture = record_script(f'''build('#include "{climb}"\\nkernel void k(global int *a) {{ *a = A; }}', "-I", ".")\\
    .k(queue, (1,), None, ramp(1))''')
    Path("far.h").unlink()
    Path("deep").mkdir()
    clcap("export", capture, 1, "--to", "c", "-o", "deep/out")
    assert [path.parts[:2] for path in Path().rglob("far.h")] == [("deep", "out")]


@pytest.mark.parametrize("words, said", [
    (["1", "--to", "c"], "-o PATH"), (["1", "-o", "x"], "--to"), (["1", "--to", "rust", "-o", "x"], "no form"),
    (["9", "--to", "c", "-o", "x"], "9"), (["1", "--to", "c", "-o", "run.clcap"], "is a file"),
    (["1", "--to", "python", "-o", "."], "folder"), (["1", "--to", "c", "-o", "no/such/x"], "No such file")])
def test_mistakes_get_one_line(words, said):
    result = clcap("export", record("hazards", "plain"), *words, status=2)
    assert said in result.stderr and result.stderr.count("\n") == 1


def test_a_script_can_go_to_a_pipe():
    result = clcap("export", record("hazards", "plain"), 1, "--to", "python", "-o", "/dev/stdout")
    compile(result.stdout, "repro.py", "exec")
    assert "def call_1(" in result.stdout
