"""A capture holds what happened, and a replay that strays from it by one byte fails."""

import pytest

from interpose.claims import CAPTURE, check_claims, record_case
from support import LAYERS, clcap, drivers, record, rows

BYTES = 1024


@pytest.mark.parametrize("route", ["best", "gated"])
@pytest.mark.parametrize("case, index", [("one_byte", 0), ("large_and_odd", 9 << 20)])
def test_one_changed_byte_differs(case, index, route):
    capture = record("api_buffers", case, env={"OPENCL_LAYERS": LAYERS / "adds_two.so", "CLCAP_ROUTE": route})
    [row] = rows("replay", capture, status=1)
    [difference] = row["differences"]
    assert (row["verdict"], difference["differing"], difference["first"]["index"]) == ("differs", 1, index)


def history(case):
    listed = rows("list", record(*case), "--history")
    return listed, [(row["command"], *((each["allocation"], each["offset"], each["size"], each["writes"])
                                       for each in row["memory"]))
                    for row in listed if row["command"] != "launch"]


def test_history_has_each_transfer():
    assert history(["api_buffers", "transfers"])[1] == [
        *(("create", (number, 0, BYTES, True)) for number in (1, 2, 3)),
        ("write", (1, BYTES - 4, 4, True)),
        ("fill", (2, 16, 8, True)),
        ("copy", (3, 0, 4, False), (1, 40, 4, True)),
        ("write", (2, 72, 68, True)),
        ("copy", (3, 0, 8, False), (1, 72, 68, True)),
        ("read", (2, 0, BYTES, False)),
        ("finish",),
    ]


def test_history_has_maps():
    assert history(["api_buffers", "maps"])[1][4:6] == [("map", (1, 128, 4, False)), ("unmap", (1, 128, 4, True))]


def test_history_has_waits():
    listed, _ = history(["api_ordering", "events_keep_their_meaning"])
    first = {row["command"]: row for row in reversed(listed)}
    assert first["launch"]["waits"] == first["set-user-event"]["waits"] == [first["user-event"]["sequence"]]
    assert first["wait"]["waits"] == [first["launch"]["sequence"]]


def test_a_call_names_its_site_in_the_program():
    shown = clcap("show", record("api_buffers", "one_byte"), 1).stdout
    assert "api_buffers" in shown.partition("From")[2]


def test_two_platforms_at_once():
    variables = drivers("pocl", "rusticl")
    check_claims(record_case("api_ordering", "contexts_and_platforms", variables), variables)
    assert len({row["device"] for row in rows("list", CAPTURE)}) == 2
