"""What the captures of tests/programs/counter.c must hold."""

import array

from support import contents, rows


def numbers(capture):
    return [row["call"] for row in rows("list", capture)]


def sum_to(call):
    return call * (call + 1) // 2 % 2**32


def holds_sum(capture, call, moment="--after"):
    words = array.array("I", contents(capture, call, 0, moment))
    return set(words) == {sum_to(call if moment == "--after" else call - 1)}
