"""Records launches of kernels that a test writes, with NumPy data, through tests/programs/launcher.c."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from support import drivers, record


class Stored:
    """An argument that the launcher reads from a file."""

    def __init__(self, kind, data):
        self.kind, self.data = kind, data


def value(data):
    """An array or a record that is passed by value. NumPy's scalars need no wrapping."""
    return Stored("value", data)


def read_only(data):
    return Stored("constant", data)


def image(order, channel_type, pixels):
    return Stored(f"image:{order}:{channel_type}:{pixels.shape[1]}:{pixels.shape[0]}", pixels)


def pitched(order, channel_type, rows, width):
    """An image on the buffer that `rows` is. What they hold past `width` pixels is padding."""
    return Stored(f"image:{order}:{channel_type}:{width}:{rows.shape[0]}:buffer", rows)


def capture(source, *launches, options="", to="run.clcap", on="oclgrind", env=None):
    """A launch is (kernel, global size, local size or None, arguments...). An array is a buffer, the same one
    wherever it appears; a string goes to the launcher as it is. Oclgrind is the default since it builds fastest."""
    folder = Path(mkdtemp(dir="."))
    (folder / "kernels.cl").write_bytes(source if isinstance(source, bytes) else source.encode())

    def word(argument):
        if isinstance(argument, str):
            return argument
        on_buffer = isinstance(argument, Stored) and argument.kind.endswith(":buffer")
        path = folder / str(id(argument.data if on_buffer else argument))
        if not isinstance(argument, Stored):
            argument = Stored("value" if isinstance(argument, np.generic) else "buffer", argument)
        path.write_bytes(argument.data.tobytes())
        return f"{argument.kind}:{path}"

    words = []
    for kernel, items, group, *arguments in launches:
        words += [kernel, items, group or "-", *map(word, arguments), "--"]
    return record("launcher", folder / "kernels.cl", options, *words, to=to, env=drivers(on) | (env or {}))
