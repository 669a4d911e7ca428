"""An installed clcap works away from its build, and says what to install when a part is missing."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support import BUILD, CLCAP, PROGRAMS, SOURCE, clcap, record, run


@pytest.fixture
def place():
    """A folder with an awkward name that any user can enter."""
    with tempfile.TemporaryDirectory(prefix="clcap à l'essai ") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def works_as_an_ordinary_user(prefix, place):
    shutil.copy(PROGRAMS / "counter", place)
    (place / "vendors").mkdir()
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", place / "vendors")
    options = {"cwd": place,
               "env": {"HOME": place, "POCL_CACHE_DIR": tempfile.mkdtemp(), "OCL_ICD_VENDORS": "vendors/"}}
    os.chmod(options["env"]["POCL_CACHE_DIR"], 0o777)
    if os.geteuid() == 0:
        options |= {"user": 65534, "group": 65534}
    installed = prefix / "bin/clcap"
    assert "recorded 2 calls" in run(installed, "record", "-o", "é 1.clcap", "./counter", 2, **options).stderr
    assert "2 match" in run(installed, "replay", "é 1.clcap", **options).stdout
    assert "global uint *w" in run(installed, "show", "é 1.clcap", 1, **options).stdout
    shutil.rmtree(options["env"]["POCL_CACHE_DIR"])
    for program in installed, prefix / "lib/libclcap.so", *(prefix / "lib/clcap").glob("clcap-*"):
        assert str(BUILD) not in run("objdump", "-p", program).stdout


def test_an_installation_can_be_moved(place):
    assert run("cmake", "--install", BUILD, "--prefix", "first").returncode == 0
    shutil.move("first", place / "prefix")
    works_as_an_ordinary_user(place / "prefix", place)
    page = run("man", "-l", place / "prefix/share/man/man1/clcap-record.1").stdout
    assert "--per-kernel" in page.replace("‐", "-") and "clcap-record" in page


def test_nothing_built_seeks_libraries_in_the_working_directory():
    programs = [BUILD / "bin/clcap", BUILD / "lib/libclcap.so", *(BUILD / "lib/clcap").glob("clcap-*")]
    paths = re.findall(r"R(?:UN)?PATH +(.*)", run("objdump", "-p", *programs).stdout)
    assert paths and all(folder.startswith(("/", "$ORIGIN")) for path in paths for folder in path.split(":"))


def test_an_old_compiler_is_refused_by_name():
    if not shutil.which("clang-15"):
        pytest.skip("this needs clang-15")
    result = run("cmake", "-S", SOURCE, "-B", "old", "-DCMAKE_C_COMPILER=clang-15")
    assert result.returncode == 1 and re.search("needs GCC 16 .* is Clang 15", " ".join(result.stderr.split()))


@pytest.mark.slow
def test_a_clone_builds_with_clang_and_outlives_its_tree(place):
    """Unlike gcc, clang can also stop at arithmetic on a null pointer, as it does when fuzzing."""
    if not shutil.which("clang-22") or not (SOURCE / ".git").exists():
        pytest.skip("this needs clang-22 and a git checkout")
    Path("unchecked").write_text("src:*/interpose/*\nsrc:*/format/vector.c\n")
    flags = f"-fsanitize=pointer-overflow -fsanitize-trap=all -fsanitize-ignorelist={Path.cwd()}/unchecked"
    for step in (["git", "clone", SOURCE.as_uri(), "clone"],
                 ["cmake", "-S", "clone", "-B", "clone/build", "-G", "Ninja", "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
                  "-DCMAKE_C_COMPILER=clang-22", f"-DCMAKE_C_FLAGS={flags}"],
                 ["cmake", "--build", "clone/build"], ["cmake", "--install", "clone/build", "--prefix", place / "usr"]):
        result = run(*step, timeout=1200)
        assert result.returncode == 0, result.stdout + result.stderr
    shutil.rmtree("clone")
    works_as_an_ordinary_user(place / "usr", place)
    assert "complete" in run(place / "usr/bin/clcap", "list", place / "é 1.clcap").stdout


def test_manual_pages_have_sections_and_name_one_another():
    pages = {page.stem: page.read_text() for page in (BUILD / "man1").iterdir()}
    assert set(re.findall(r"\.BR (\S+) \(1\)", pages["clcap"])) == set(pages) - {"clcap"}
    assert '.SS "Timing:"' in pages["clcap-replay"] and ".BR clcap (1)" in pages["clcap-replay"]


def test_the_package_names_its_dependencies(place):
    assert run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd()).returncode == 0
    package, = Path().glob("clcap_*.deb")
    depends = run("dpkg-deb", "-f", package, "Depends").stdout
    for name in "libc6", "libjson-c", "libpng", "libclang1", "libclang-common", "libopencl1":
        assert name in depends
    run("dpkg-deb", "-x", package, place / "root")
    works_as_an_ordinary_user(place / "root/usr", place)


def test_missing_parts_are_named_and_the_rest_works(tmp_path):
    capture = record("counter", 1)
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    Path("prefix/lib/clcap/clcap-parser").unlink()
    assert "libclang-dev" in run("prefix/bin/clcap", "show", capture, 1).stdout
    for name in "bin", "vendors":
        Path(name).mkdir()
    shutil.copy("/bin/true", "bin/oclgrind")  # with no library beside it
    bare = {"OCL_ICD_VENDORS": tmp_path / "vendors", "PATH": tmp_path / "bin"}
    assert "apt install pocl-opencl-icd" in clcap("replay", capture, env=bare, status=2).stderr
    assert "apt install oclgrind" in clcap("replay", capture, "--oclgrind", env=bare, status=2).stderr
    assert "complete" in clcap("list", capture, env=bare).stdout


@pytest.mark.parametrize("line, expected", [("rep", ["replay"]), ("record --per", ["--per-kernel"]),
                                            ("diff x --device po", ["pocl"]), ("diff x --device = po", ["pocl"])])
def test_bash_completion(line, expected):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _clcap "$1"; echo "${COMPREPLY[@]}"'
    offered = run("bash", "-c", script, SOURCE / "packaging/completion.bash", CLCAP, *line.split()).stdout
    assert offered.split() == expected


@pytest.mark.parametrize("line, expected", [("", "replay:Rerun"), ("record --", "--per-kernel")])
def test_zsh_completion(line, expected):
    script = ('_describe() { print -l $choices }; compadd() { print -l -- $@ }; words=("$@"); CURRENT=$#; '
              'PREFIX=$words[-1]; [[ $PREFIX == -- ]] && words[-1]=--p; f() { source $1 }; f $0')
    assert expected in run("zsh", "-c", script, SOURCE / "packaging/completion.zsh", CLCAP, *line.split(" ")).stdout


def test_the_version_is_the_changelogs():
    assert clcap("--version").stdout.split()[1] == re.search(r"## (\S+)", (SOURCE / "CHANGELOG.md").read_text())[1]
