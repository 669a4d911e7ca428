"""Each way in sees each call once."""

import os
import re
import shutil
from pathlib import Path

import pytest

from counting import holds_sum, numbers
from support import LAYERS, LIBRARY, PROGRAMS, clcap, drivers, record, rows, run, states, verdicts

LOADER = next(Path("/usr/lib").glob("*/libOpenCL.so.1"))
WAYS = {"preload": {"LD_PRELOAD": LIBRARY}, "layer": {"OPENCL_LAYERS": LIBRARY},
        "both": {"LD_PRELOAD": LIBRARY, "OPENCL_LAYERS": LIBRARY}}


def layerless_loader():
    """A loader that ignores layers, as CUDA's does: the system's, looking for another variable."""
    Path("loader").mkdir()
    Path("loader/libOpenCL.so.1").write_bytes(LOADER.read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_LAYERZ"))
    Path("loader/libOpenCL.so").symlink_to("libOpenCL.so.1")
    return Path("loader").resolve()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("command", [["counter", 2], ["opener", "libOpenCL.so"], ["opener", "libOpenCL.so.1"],
                                     ["opener", LOADER]])
def test_without_the_launcher(way, command):
    result = run(PROGRAMS / command[0], command[1], env=WAYS[way] | {"CLCAP_OUTPUT": "run.clcap"})
    assert (result.returncode, result.stderr) == (0, "")
    assert numbers("run.clcap") == [1, 2] and os.listdir() == ["run.clcap"]


@pytest.mark.parametrize("command", [["counter", 2], ["opener", "libOpenCL.so"], ["opener", "libOpenCL.so.1"]])
def test_under_a_loader_that_ignores_layers(command):
    folder = layerless_loader()
    result = clcap("record", "-o", "run.clcap", PROGRAMS / command[0], command[1],
                   env={"LD_LIBRARY_PATH": folder, "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "log"})
    assert numbers("run.clcap") == [1, 2], result.stderr
    assert not any(f"calling init: {LOADER.parent}/libOpenCL" in log.read_text().replace("init: /lib", "init: /usr/lib")
                   for log in Path().glob("log.*")), "the program's own loader is the one in use"


def test_a_bare_preload_sees_dlopen_under_such_a_loader():
    run(PROGRAMS / "opener", "libOpenCL.so",
        env={"LD_LIBRARY_PATH": layerless_loader(), "LD_PRELOAD": LIBRARY, "CLCAP_OUTPUT": "run.clcap"})
    assert numbers("run.clcap") == [1, 2]


def test_a_bare_preload_overwrites_nothing():
    variables = WAYS["preload"] | {"CLCAP_OUTPUT": "run.clcap"}
    run(PROGRAMS / "counter", 1, env=variables)
    other = re.search(r"recording to (.*)", run(PROGRAMS / "counter", 2, env=variables).stderr)[1]
    assert (numbers("run.clcap"), numbers(other)) == ([1], [1, 2])


def test_a_bad_variable_leaves_the_program_alone():
    result = run(PROGRAMS / "counter", 3, env=WAYS["preload"] | {"CLCAP_LAST": "many"})
    assert (result.returncode, result.stdout) == (0, "6\n")
    assert result.stderr.count("CLCAP_LAST") == 1 and not os.listdir()


def test_a_layer_bears_arguments_that_the_program_took_out():
    result = run(PROGRAMS / "counter", 2, "exit=0", "spare", env=WAYS["layer"] | {
        "LD_PRELOAD": LAYERS / "unruly.so", "UNRULY": "arguments", "CLCAP_OUTPUT": "run.clcap"})
    assert result.returncode == 0 and numbers("run.clcap") == [1, 2]


def test_exit_from_a_signal_handler_does_not_hang():
    result = run(PROGRAMS / "counter", 9, timeout=20,
                 env={"LD_PRELOAD": f"{LIBRARY}:{LAYERS}/unruly.so", "UNRULY": "exit", "CLCAP_OUTPUT": "run.clcap"})
    assert result.returncode == 5
    clcap("verify", "run.clcap")


def test_the_library_exports_only_opencl_and_needs_only_libc():
    def exported(library):
        lines = run("nm", "-D", "--defined-only", library).stdout.splitlines()
        return {line.split()[-1] for line in lines if " A " not in line}

    extra = {name.split("@")[0] for name in exported(LIBRARY) - exported(LOADER)}
    assert extra == {"clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"}
    assert exported(LOADER) <= exported(LIBRARY)
    needed = re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", LIBRARY).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


@pytest.mark.parametrize("command", [["oclgrind"], ["sh", "-c", 'oclgrind "$@"', "sh"]])
def test_under_the_oclgrind_wrapper(command):
    clcap("record", "-o", "run.clcap", "--", *command, PROGRAMS / "counter", 3)
    assert rows("show", "run.clcap", 3)[0]["platform"] == "Oclgrind"
    assert holds_sum("run.clcap", 3) and verdicts("run.clcap") == ["match"] * 3


def test_a_wrapper_script_gives_each_process_a_file():
    record("/bin/sh", "-c", f"{PROGRAMS}/counter 1; {PROGRAMS}/counter 2 & {PROGRAMS}/counter 3; wait",
           flags=["--force"])
    assert sorted(len(numbers(name)) for name in os.listdir()) == [1, 2, 3]


def test_a_process_that_launches_nothing_leaves_no_file():
    record("/bin/sh", "-c", f"cd /; CLCAP_CALLS=9 {PROGRAMS}/counter 1; {PROGRAMS}/counter 2")
    assert os.listdir() == ["run.clcap"] and numbers("run.clcap") == [1, 2]


@pytest.mark.parametrize("steps, driver, expected", [
    (["fork", 2], "pocl", [[1, 2], [1, 2]]),
    ([1, "exec", 3], "pocl", [[1], [1, 2, 3]]),
    ([2, "fork", 1], "oclgrind", [[1, 2, 3], [3]]),
])
def test_fork_and_exec(steps, driver, expected):
    record("counter", *steps, env=drivers(driver))
    assert sorted(numbers(name) for name in os.listdir()) == expected
    for name in os.listdir():
        clcap("verify", name)
        assert set(verdicts(name, env=drivers(driver))) == {"match"}


@pytest.mark.skipif(not shutil.which("mpirun"), reason="mpirun is not installed")
@pytest.mark.parametrize("outside", [True, False])
def test_mpi_ranks_name_their_files(outside):
    mpirun = ["mpirun", "--oversubscribe", "-n", 2]
    launcher = [LIBRARY.parent.parent / "bin/clcap", "record", "-o", "run.clcap", "--"]
    result = run(*(launcher + mpirun if outside else mpirun + launcher), PROGRAMS / "counter", 2,
                 env={"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1, "OMPI_MCA_plm_rsh_agent": "sh",
                      "OMPI_MCA_oob_tcp_if_include": "lo"})
    assert result.returncode == 0, result.stderr
    assert {name: numbers(name) for name in os.listdir()} == {"run.rank0.clcap": [1, 2], "run.rank1.clcap": [1, 2]}


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_a_preloaded_shell_leads_the_run_and_removes_its_cache(shell):
    script = 'mkdir sub; cd sub; "$0" 1; "$0" 2; mkdir "${XDG_CACHE_HOME:?}/made"; exec printenv XDG_CACHE_HOME'
    variables = {"LD_PRELOAD": LIBRARY, "CLCAP_OUTPUT": "run.clcap", "CLCAP_FORCE": 1, "CLCAP_FRESH_BUILDS": 1,
                 "XDG_CACHE_HOME": None}
    result = run(shell, "-c", script, PROGRAMS / "counter", env=variables)
    folder = result.stdout.split()[-1]
    assert result.returncode == 0 and "clcap" in folder and not Path(folder).exists()
    assert sorted(len(states(path)) for path in Path().glob("*.clcap")) == [1, 2]
