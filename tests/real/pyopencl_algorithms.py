"""Drives PyOpenCL's own kernels, and prints a digest of each result."""

import hashlib
import sys

import numpy
import pyopencl
import pyopencl.array
from pyopencl import algorithm, bitonic_sort, clmath, clrandom, reduction, scan, tools

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
numbers = numpy.random.default_rng(1).integers(0, 1000, 4096, numpy.int32)


def on_device(array=numbers):
    return pyopencl.array.to_device(queue, array)


def bitonic():
    return bitonic_sort.BitonicSort(context)(on_device(numbers[:16]))[0]


def prefix_sum():
    return scan.InclusiveScanKernel(context, numpy.int32, "a+b", neutral="0")(on_device())


def total():
    return pyopencl.array.sum(on_device())


def radix():
    return algorithm.RadixSort(context, "int *a", key_expr="a[i]", sort_arg_names=["a"])(on_device(), key_bits=10)[0][0]


def struct_reduction():
    pair, declaration = tools.match_dtype_to_c_struct(
        context.devices[0], "extremes", numpy.dtype([("low", numpy.int32), ("high", numpy.int32)]))
    preamble = declaration + "extremes both(int l, int h) { extremes e = {l, h}; return e; }"
    return reduction.ReductionKernel(
        context, tools.get_or_register_dtype("extremes", pair), neutral="both(1 << 30, 0)", map_expr="both(x[i], x[i])",
        reduce_expr="both(min(a.low, b.low), max(a.high, b.high))", arguments="int *x",
        preamble=preamble)(on_device())


def random_sines():
    return clmath.sin(clrandom.PhiloxGenerator(context, seed=3).uniform(queue, 1000, numpy.float32))


def complex_product():
    values = on_device((numbers + 1j * numbers[::-1]).astype(numpy.complex64))
    return values * values.conj()


for name in sys.argv[1:]:
    print(name, hashlib.sha1(globals()[name]().get().tobytes()).hexdigest())
