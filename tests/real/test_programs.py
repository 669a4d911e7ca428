"""Real programs, unmodified: each gives its usual output when recorded, and each call replays to a match."""

import importlib.util
import json
import re
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from support import CLCAP, clcap, rows, run, states

HERE = Path(__file__).parent
PYOPENCL = [sys.executable, HERE / "pyopencl_algorithms.py"]
OPENCV = [sys.executable, HERE / "opencv_filters.py"]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o",
          "-f", "lavfi", "-i", "testsrc2=s=128x96", "-frames:v", "2", "-vf",
          "format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,sobel_opencl,transpose_opencl,"
          "nlmeans_opencl=r=3:p=3,hwdownload,format=yuv420p", "-f", "framemd5", "-"]
HASHCAT = "hashcat -b -m 0 -D 1 --force -n 1 -u 1 -T 1 --quiet".split()
MODULES = {PYOPENCL[1]: "pyopencl", OPENCV[1]: "cv2"}
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_caches(monkeypatch, tmp_path):
    """The programs' binary caches start cold."""
    for name in "XDG_CACHE_HOME", "XDG_DATA_HOME", "HOME":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("OPENCV_OPENCL_DEVICE", ":CPU:")
    monkeypatch.setenv("PYOPENCL_CTX", "0")


def require(command):
    module = MODULES.get(command[1]) if len(command) > 1 else None
    if not shutil.which(command[0]) or (module and not importlib.util.find_spec(module)):
        pytest.skip(f"{module or command[0]} is not installed")


def without_timings(text):
    return re.sub(r"(?m)^(Speed.*?:|\s*Kernel launch latency).*$", r"\1", text)


def kinds(capture):
    return {row["kind"] for row in rows("list", capture, "--builds")}


def without_headers(capture):
    """The words that run a command with the capture's header folders hidden, where the system allows that."""
    folders = {str(Path(path).parent) for row in rows("list", capture, "--builds") for path in row["headers"]}
    if not folders or run("unshare", "-rm", "true").returncode:
        return []
    hide = [f"mount -t tmpfs none {shlex.quote(folder)}" for folder in sorted(folders, reverse=True)]
    return ["unshare", "-rm", "sh", "-c", " && ".join([*hide, 'exec "$@"']), "sh"]


@pytest.mark.parametrize("command, calls", [
    (["clblast_test_xaxpy"], 144),
    pytest.param("clpeak -p 0 -d 0 --kernel-latency".split(), 20002, marks=slow),
    (PYOPENCL + ["bitonic", "prefix_sum", "total"], None),
    (OPENCV + ["gray", "resize"], None),
    pytest.param(PYOPENCL + ["radix", "struct_reduction", "random_sines", "complex_product"], None, marks=slow),
    pytest.param(OPENCV, None, marks=slow),
    pytest.param(FFMPEG, 72, marks=slow),
    pytest.param(HASHCAT, None, marks=slow),
], ids=["clblast", "clpeak", "pyopencl", "opencv", "pyopencl-more", "opencv-all", "ffmpeg", "hashcat"])
def test_cold_and_warm(command, calls):
    require(command)
    cold, warm = (clcap("record", "-o", name, "--", *command, timeout=3000) for name in ("cold.clcap", "warm.clcap"))
    alone = run(*command, timeout=3000)
    assert without_timings(cold.stdout) == without_timings(warm.stdout) == without_timings(alone.stdout)
    assert "--fresh-builds" not in cold.stderr, "each kernel has its source"
    for capture in "cold.clcap", "warm.clcap":
        output = run(*without_headers(capture), CLCAP, "replay", capture, "--json", timeout=3000).stdout
        found = Counter(json.loads(line)["verdict"] for line in output.splitlines())
        assert set(found) == {"match"} and calls in (None, found["match"]), found


def test_opencv_is_seen_without_layers_and_its_cache_can_be_bypassed():
    require(OPENCV)
    command = ["env", "-u", "OPENCL_LAYERS", *OPENCV, "gray"]
    run(*command)
    assert "--fresh-builds" in clcap("record", "-o", "warm.clcap", "--", *command).stderr
    assert states("warm.clcap") == ["complete"] and kinds("warm.clcap") == {"binary"}
    cached = {path: path.stat().st_mtime_ns for path in Path("opencv").rglob("*")}
    assert "--fresh-builds" not in clcap("record", "-o", "fresh.clcap", "--fresh-builds", "--", *command).stderr
    assert kinds("fresh.clcap") == {"source"}
    assert cached and cached == {path: path.stat().st_mtime_ns for path in Path("opencv").rglob("*")}
