"""A sample of the calls of real programs, exported to C and to Python."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from export.reproducers import execute, export, sabotage
from support import clcap, rows

PYOPENCL = """
import numpy as np, pyopencl as cl, pyopencl.array as array, pyopencl.clmath, pyopencl.clrandom
from pyopencl.algorithm import RadixSort
from pyopencl.bitonic_sort import BitonicSort
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
values = cl.clrandom.rand(queue, 1024, np.float32)
cl.clmath.sin(values).get(), array.sum(values).get(), array.cumsum(values).get()
(values.astype(np.complex64) * 1j).get()
BitonicSort(context)(values.copy())[0].get()
keys = cl.clrandom.rand(queue, 1024, np.int32, a=0, b=256)
RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])(keys, key_bits=8)[0][0].get()
"""
OPENCV = """
import cv2, numpy as np
picture = cv2.UMat(np.random.default_rng(1).integers(0, 256, (96, 128, 3), np.uint8))
grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
for made in [cv2.GaussianBlur(grey, (5, 5), 1), cv2.resize(grey, (50, 40)), cv2.equalizeHist(grey), cv2.integral(grey),
             cv2.warpAffine(grey, np.float32([[1, 0.1, 0], [0, 1, 2]]), (128, 96))]:
    made.get()
"""
FILTERS = ("format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,sobel_opencl,transpose_opencl,"
           "nlmeans_opencl=r=3:p=3,hwdownload,format=yuv420p")
COMMANDS = {
    "pyopencl": [sys.executable, "-c", PYOPENCL],
    "opencv": [sys.executable, "-c", OPENCV],
    "clblast": ["clblast_test_xaxpy"],
    "clpeak": "clpeak -p 0 -d 0 --kernel-latency".split(),
    "ffmpeg": ("ffmpeg -nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi "
               f"-i testsrc2=s=128x96 -frames:v 2 -vf {FILTERS} -f framemd5 -").split(),
    "hashcat": "hashcat -b -m 0 -D 1 --force -n 1 -u 1 -T 1 --quiet".split(),
}


def changes_memory(call):
    """The same bytes are written once, so only a call that changes some has a file of outputs."""
    return any(export("run.clcap", call, "c").glob("data/*.out"))


@pytest.mark.slow
@pytest.mark.parametrize("program", COMMANDS)
def test_a_call_of_each_kernel_passes_and_fails_when_broken(program):
    if not shutil.which(COMMANDS[program][0]):
        pytest.skip(f"{program} is not installed")
    clcap("record", "-o", "run.clcap", "--per-kernel", 2, "--", *COMMANDS[program], timeout=1200,
          env={"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_OPENCL_CACHE_ENABLE": 0, "PYOPENCL_NO_CACHE": 1,
               "XDG_CACHE_HOME": Path("cache").resolve()})
    sample = {row["kernel"]: row["call"] for row in rows("list", "run.clcap")}
    calls = ",".join(map(str, sample.values()))
    clcap("replay", "run.clcap", calls, timeout=1200)
    for form in ["c", "python"]:
        reproducer = export("run.clcap", calls, form)
        assert execute(reproducer).stdout.count(": match") == len(sample)
        # clpeak's kernel writes what its buffer already holds, so returning early would be no fault.
        fault = "B[0] = 7; return;" if program == "clpeak" else "return;"
        assert all(sabotage(reproducer, kernel, fault) for kernel in sample)
        failed = set(re.findall(r"\((\w+)\): DIFFERS", execute(reproducer, status=1).stdout))
        assert failed >= {kernel for kernel, call in sample.items() if changes_memory(call)}
