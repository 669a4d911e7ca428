"""Writes captures that no recorder would, from docs/format.md and format/capture.proto alone."""

import struct
from pathlib import Path

import xxhash

CHUNK = 128 << 10
DEVICE, BUILD, BUILD_RESULT, KERNEL, CALL, INPUTS, OUTPUTS = range(17, 24)
SOURCE = b"kernel void k(global uint *a) {}\n"


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    """A number, or bytes for a text, a message or a packed list."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def blob_field(number, offset):
    return varint(number << 3 | 1) + struct.pack("<Q", offset)


def digest(data):
    return xxhash.xxh3_128_intdigest(data).to_bytes(16, "little")


def region(size, allocation=1):
    return field(15, field(2, allocation) + field(3, size) + field(5, size))


def buffer_argument(size, index=0):
    return field(14, field(1, 4) + field(3, size) + field(4, index))


class Forgery:
    """Starts with a device, and has no index."""

    def __init__(self):
        start = b"\x89CLCAP\r\n" + struct.pack("<IIQ", 1, 0, 1)
        self.data = bytearray(start + struct.pack("<Q", xxhash.xxh3_64_intdigest(start)))
        self.block(DEVICE, 1, field(1, b"forged") + field(3, b"OpenCL 1.2") + field(12, 64))

    def block(self, kind, number, payload):
        offset = len(self.data)
        covered = payload[:26] if kind == 1 and payload[24] == 0 else payload
        header = struct.pack("<Q8sI", number << 8 | kind, digest(covered)[:8], len(payload))
        self.data += header + struct.pack("<I", xxhash.xxh3_64_intdigest(header, seed=offset) % 2**32) + payload
        return offset

    def plain(self, data):
        """A blob of one chunk."""
        return self.block(1, 0, digest(data) + struct.pack("<QBB", len(data), 0, 0) + data)

    def repeated(self, pattern, size):
        """A blob of several whole chunks, each all of one byte of the pattern in turn."""
        keys = {byte: digest(bytes([byte]) * CHUNK) for byte in set(pattern)}
        chunks = {byte: self.block(1, 0, key + struct.pack("<QBBIB", CHUNK, 1, 0, 1, byte))
                  for byte, key in keys.items()}
        times = size // CHUNK // len(pattern)
        return self.block(2, 0, digest(b"".join(map(keys.get, pattern)) * times) + struct.pack("<QQ", size, 0)
                          + struct.pack(f"<{len(pattern)}Q", *map(chunks.get, pattern)) * times)

    def build(self, number=1, more=b"", code=None):
        self.block(BUILD, number, field(3, 1) + blob_field(6, code or self.plain(SOURCE)) + more)
        self.block(BUILD_RESULT, number, b"")

    def link(self, number, inputs):
        self.block(BUILD, number, field(1, 2) + field(2, 3) + field(3, 1) + field(8, b"".join(map(varint, inputs))))
        self.block(BUILD_RESULT, number, b"")

    def kernel(self, build=1, name=b"k"):
        self.block(KERNEL, 1, field(1, name) + field(2, build))

    def call(self, number, more, before, after):
        """`more` has its arguments and regions; `before` and `after` are lists of blobs."""
        self.block(CALL, number, field(1, 1) + field(2, 1) + field(10, 1) + field(11, 1) + more)
        self.block(INPUTS, number, field(3, struct.pack(f"<{len(before)}Q", *before)))
        self.block(OUTPUTS, number, field(4, struct.pack(f"<{len(after)}Q", *after)))

    def small_call(self, number=1, more=b""):
        """One that a replay does not match."""
        self.call(number, buffer_argument(4) + region(4) + more, [self.plain(bytes(4))], [self.plain(b"1234")])

    def save(self, path):
        Path(path).write_bytes(self.data)
        return path
