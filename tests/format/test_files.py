"""Captures as files: what docs/format.md says of them, and what happens to cut and damaged ones."""

import random
import struct
from pathlib import Path

import numpy
import pytest
import xxhash
import zstandard

from counting import holds_sum
from support import clcap, contents, record, rows


def blocks(data):
    """A second reader, written from the document alone."""
    assert data[:12] == b"\x89CLCAP\r\n\1\0\0\0"
    assert xxhash.xxh3_64_intdigest(data[:24]) == int.from_bytes(data[24:32], "little")
    offset = 32
    while offset < len(data):
        tag, checksum, length, check = struct.unpack_from("<QQII", data, offset)
        assert xxhash.xxh3_64_intdigest(data[offset:offset + 20], seed=offset) % 2**32 == check
        payload = data[offset + 24:offset + 24 + length]
        covered = payload[:26] if tag & 255 == 1 and payload[24] == 0 else payload
        assert xxhash.xxh3_128_intdigest(covered) % 2**64 == checksum
        yield offset, tag & 255, tag >> 8, payload
        offset += 24 + length


def unpack_plane(word, stored, size):
    centre, bias = word >> 20 & 255, word >> 28 & 3
    packed, out = zstandard.decompress(stored) if word >> 30 & 1 else stored, bytearray()
    while len(out) < size:
        width, has_outliers = packed[0] & 127, packed[0] >> 7
        bits = numpy.frombuffer(packed[1:1 + 32 * width], numpy.uint8).reshape(width, 32)
        block = numpy.concatenate([sum((bits[bit] >> row & 1) << bit for bit in range(width))
                                   + numpy.zeros(32, numpy.uint8) for row in range(8)])
        if bias:
            block = ((block >> 1) ^ -(block & 1)) + numpy.uint8(centre)
        if bias == 2:
            block = block >> 1 | block << 7
        packed = packed[1 + 32 * width:]
        if has_outliers:
            pairs, packed = packed[1:1 + 2 * packed[0]], packed[1 + 2 * packed[0]:]
            block[list(pairs[::2])] = list(pairs[1::2])
        out += block.tobytes()
    return out[:size]


def decode_chunk(payload):
    size, width, order = struct.unpack_from("<QBB", payload, 16)
    body, planes = payload[26:], []
    for _ in range(width):
        word = int.from_bytes(body[:4], "little")
        stored, body, plain = body[4:4 + word % 2**20], body[4 + word % 2**20:], size // width
        planes.append(unpack_plane(word, stored, plain) if word >> 31 else stored if word == plain
                      else stored * plain if word == 1 else zstandard.decompress(stored))
    if width:
        words = numpy.array([list(plane) for plane in planes], numpy.uint8).T.copy().view(f"<u{width}").ravel()
        if order:
            words = (words >> 1) ^ -(words & 1)
        for _ in range(order):
            words = numpy.cumsum(words, dtype=words.dtype)
        body = words.tobytes()
    assert xxhash.xxh3_128_intdigest(body) == int.from_bytes(payload[:16], "little")
    return body


def decode_blob(found, offset):
    kind, payload = found[offset]
    if kind == 1:
        return decode_chunk(payload)
    base, *entries = struct.unpack_from(f"<{len(payload) // 8 - 3}Q", payload, 24)
    if base:
        changes = dict(zip(entries[::2], entries[1::2]))
        full = numpy.frombuffer(found[base][1], "<u8", offset=32)
        entries = [changes.get(index, chunk) for index, chunk in enumerate(full)]
    return b"".join(decode_chunk(found[chunk][1]) for chunk in entries)


@pytest.mark.parametrize("workload, size, argument", [("stencil", 0.03, 1), ("sparse", 0.05, 0), ("noise", 0.01, 0)])
def test_the_document_is_enough_to_read_a_capture(workload, size, argument):
    capture = record("workloads", workload, size, 0.1)
    everything = list(blocks(capture.read_bytes()))
    found = {offset: (kind, payload) for offset, kind, _, payload in everything}
    outputs = next(payload for _, kind, number, payload in everything if (kind, number) == (23, 2))
    blob = int.from_bytes(outputs[-8:], "little")  # the last of its packed fixed64 contents
    assert decode_blob(found, blob) == contents(capture, 2, argument)
    assert everything[-1][1] == 4 and int.from_bytes(everything[-1][3][-8:], "little") == everything[-1][0]


def test_the_document_is_enough_to_read_every_form_of_packing():
    data = (Path(__file__).parent / "version1/packing.clcap").read_bytes()
    forms = set()
    for _, kind, _, payload in blocks(data):
        if kind == 1 and decode_chunk(payload):
            body = payload[26:] if payload[24] else b""
            while body:
                word = int.from_bytes(body[:4], "little")
                forms.add(word >> 28)
                body = body[4 + word % 2**20:]
    assert {0b1000, 0b1001, 0b1010, 0b1100} <= forms


def test_a_newer_version_is_named():
    data = bytearray(record("counter", 1).read_bytes())
    data[8] = 9
    Path("newer.clcap").write_bytes(data)
    message = clcap("list", "newer.clcap", status=2).stderr
    assert "version 9" in message and "version 1" in message and message.count("\n") == 1


@pytest.mark.sanitize
def test_a_cut_capture_gives_its_whole_calls():
    data = record("counter", 3, "tell", 3).read_bytes()
    ends = {number: offset + 24 + len(payload) for offset, kind, number, payload in blocks(data) if kind == 23}
    for call in 1, 4, 6:
        for length in ends[call] - 1, ends[call]:
            Path("cut.clcap").write_bytes(data[:length])
            complete = [row["call"] for row in rows("list", "cut.clcap") if row["state"] == "complete"]
            assert complete == list(range(1, call + (length == ends[call])))
            assert ("torn" in clcap("verify", "cut.clcap").stdout) == (length != ends[call])
    assert holds_sum("cut.clcap", 6)


@pytest.mark.sanitize
def test_damage_is_named_and_never_believed():
    data = record("counter", "noise", 3).read_bytes()
    truth = [contents("run.clcap", call, 0) for call in (1, 2, 3)]
    for place in random.Random(1).sample(range(len(data)), 10):
        damaged = bytearray(data)
        damaged[place] ^= 0x10
        Path("damaged.clcap").write_bytes(damaged)
        result = clcap("verify", "damaged.clcap", status=2)
        assert "damaged" in result.stdout + result.stderr or place < 12
        for call in 1, 2, 3:
            dumped = clcap("dump", "damaged.clcap", call, 0, "--after", "--format", "raw", binary=True, status=None)
            assert dumped.returncode in (0, 2) and dumped.stdout in (truth[call - 1], b"")
        assert "differs" not in [row["verdict"] for row in rows("replay", "damaged.clcap", status=None)]
