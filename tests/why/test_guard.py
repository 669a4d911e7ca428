"""`replay --guard` finds overruns without Oclgrind, and leaves correct calls alone."""

import pytest

from support import drivers, record, rows, verdicts


@pytest.mark.parametrize("case, kind, argument, offset, message", [
    pytest.param("write_past_end", "invalid-write", "out", 1024, "out[256] written; the buffer holds 256 ints",
                 marks=pytest.mark.sanitize),
    ("write_before_start", "invalid-write", "out", -4, "out[-1] written; the buffer holds 256 ints"),
    pytest.param("read_past_end", "invalid-read", "in", 1024, "in[256] read, and the results depend on it",
                 marks=pytest.mark.sanitize),
    ("read_before_start", "invalid-read", "in", -4, "in[-1] read, and the results depend on it"),
])
@pytest.mark.parametrize("driver", ["pocl", "rusticl"])
def test_overruns(driver, case, kind, argument, offset, message):
    (row,) = rows("replay", record("faults", case), "--guard", env=drivers(driver), status=1)
    (finding,) = row["findings"]
    assert (finding["kind"], finding["arg"], finding["offset"]) == (kind, argument, offset)
    assert finding["message"].startswith(message)


def test_a_breach_is_not_charged_to_the_next_call():
    first, second = rows("replay", record("faults", "overrun_once"), "--guard", status=1)
    assert first["findings"] and not second["findings"]


def test_other_differences_are_not_taken_for_reads():
    (row,) = rows("replay", record("faults", "stores_address"), "--guard", status=1)
    assert row["verdict"] == "differs" and not row["findings"]


@pytest.mark.parametrize("case", ["plain", "alias", "image", "svm_pointers", "sub_buffers"])
def test_correct_calls_still_match(case):
    assert set(verdicts(record("hazards", case), "--guard")) == {"match"}
