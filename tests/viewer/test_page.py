"""The page, clicked through in headless Chromium and checked against what the other commands print."""

import csv
import os
import re
import shlex
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from support import SOURCE, clcap, drivers, record, rows, run
from viewer import page_browser

NAN_COLOR = [255, 224, 0, 255]
INFINITY_COLOR = [240, 70, 20, 255]
HIGHEST_COLOR = [255, 132, 56, 255]
NAN_AT, INFINITY_AT = 777, 2000


@pytest.fixture(scope="module")
def chromium():
    if not page_browser.installed():
        pytest.skip("chromium and chromium-driver are not installed")
    browser = page_browser.Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.complaints() == []
    assert "could not be shown" not in chromium.text()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return record("pictures", "small", to=tmp_path_factory.mktemp("small") / "small.clcap")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return record("pictures", "large", to=tmp_path_factory.mktemp("large") / "large.clcap")


def view(browser, capture, *words, place="", status=0):
    clcap("view", capture, *words, "-o", "page.html", status=status)
    browser.open("page.html", place)


def dumped(capture, call, argument, moment, first, count):
    """The values of some elements, as dump prints them."""
    span = f"{first}:{first + count}"
    text = clcap("dump", capture, call, argument, moment, "--format", "csv", "--range", span).stdout
    header, *lines = csv.reader(text.splitlines())
    return [[value for name, value in zip(header, line) if name != "index"] for line in lines]


def scale(browser):
    return float(browser.one(".pictures").get_attribute("data-scale"))


def test_a_call_shows_what_show_does(browser, small):
    view(browser, small)
    assert browser.texts("#calls .kernel") == ["ramp", "kinds"]
    assert not browser.one("#first-bad").is_displayed()
    browser.click("#calls a", "ramp")
    [shown] = rows("show", small, 1)
    assert browser.text(".signature") == shown["signature"]
    assert [row[3].removesuffix(" changed") for row in browser.cells(".arguments")] == [
        argument["summary"] for argument in shown["arguments"]]
    assert "global 96×40, local 8×4" in browser.text() and "-DUSUAL" in browser.texts(".facts code")
    assert browser.texts(".line code") == clcap("show", small, 1, "--source").stdout.splitlines()
    assert browser.text(".line.focus .keyword") == "kernel" and "ramp" in browser.text(".line.focus")
    assert browser.driver.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_buffers_link_to_their_writers_and_readers(browser, small):
    view(browser, small, place="#call=1")
    assert [row[4:] for row in browser.cells(".arguments")] == [
        ["the host (write)", "nothing"], ["a fill", "call 2 (kinds)"], ["", ""]]
    browser.click(".arguments a", "call 2")
    assert browser.text(".tabs [aria-current]") == "field"
    assert browser.texts(".about a") == ["call 1 (ramp)", "the host (read)", "history"]
    browser.click(".about a", "the host")
    assert [row[1:3] for row in browser.cells(".history")] == [
        ["create", ""], ["fill", "wrote it"], ["call 1 (ramp)", "changed it"],
        ["call 2 (kinds)", "left it unchanged"], ["read", "read it"]]
    browser.driver.back()
    browser.settle()
    assert browser.text(".tabs [aria-current]") == "field"


def test_tables_hold_what_dump_prints(browser, small):
    view(browser, small)
    for first in range(0, 64, 16):
        browser.go(f"#call=2&arg=bodies&at={first}")
        before, after = (dumped(small, 2, "bodies", moment, first, 16) for moment in ("--before", "--after"))
        assert [row[1:] for row in browser.cells(".values")] == [a + b for a, b in zip(before, after)]
    assert browser.texts(".values thead th")[4:12] == [
        ".tag", ".position.x", ".position.y", ".position.z", ".pair[0]", ".pair[1]", ".mass", ".id"]


def test_every_half_is_printed_as_dump_prints_it(browser, small):
    view(browser, small)
    script = """const done = arguments[0];
    import("clcap/scalars.js").then(({ SCALARS }) => done(Array.from({ length: 65536 },
      (_, bits) => SCALARS.half.text(new DataView(Uint16Array.of(bits).buffer), 0))));"""
    assert browser.driver.execute_async_script(script) == [
        value for [value] in dumped(small, 2, "halves", "--after", 0, 65536)]


def test_the_heat_map_has_exact_values_under_the_pointer(browser, small):
    view(browser, small, place="#call=1&arg=1")
    assert browser.texts("figcaption") == ["before", "after", "after − before"]
    assert browser.one("[name=width]").get_attribute("value") == "96"
    assert "1 NaN" in browser.texts(".counts")[1] and "1 Inf" in browser.texts(".counts")[1]
    after, side = browser.all("figure canvas")[1], scale(browser)
    browser.point(after, 70.5 * side, 33.5 * side, click=True)
    [[value]] = dumped(small, 1, "out", "--after", 33 * 96 + 70, 1)
    assert browser.texts(".readout code") == ["out[3238]", "0", value]
    assert "work-group (8, 8)" in browser.text(".readout") and browser.place().endswith("at=3238")
    assert browser.texts(".values .chosen td") == ["0", value]
    browser.press(Keys.ARROW_UP, Keys.ARROW_LEFT, "g")
    assert browser.text(".readout .name") == "out[3141]" and "work-group" not in browser.text(".readout")
    for color, element in ((NAN_COLOR, NAN_AT), (INFINITY_COLOR, INFINITY_AT)):
        assert {int(y / side + 0.1) * 96 + int(x / side + 0.1) for x, y in browser.pixels(after, color)} == {element}
    counts = [bar.get_attribute("title") for bar in browser.all("figure:nth-child(2) .bars span")]
    assert sum(int(re.search(r": (\d+) element", count)[1]) for count in counts) == 96 * 40 - 2
    browser.press("+")
    assert scale(browser) == pytest.approx(2 * side)
    browser.press("0", "g")
    assert scale(browser) == pytest.approx(side)


def test_the_width_and_the_type_can_be_changed(browser, small):
    view(browser, small, place="#call=1&arg=out")
    browser.one("[name=width]").send_keys(Keys.CONTROL + "a" + Keys.NULL, "48", Keys.ENTER, Keys.ESCAPE)
    browser.press("n")
    assert f"x {NAN_AT % 48}, y {NAN_AT // 48}" in browser.text(".readout")
    browser.open("page.html", browser.place())
    assert f"x {NAN_AT % 48}, y {NAN_AT // 48}" in browser.text(".readout")
    browser.choose("[name='Read as']", "uint")
    browser.open("page.html", f"{browser.place()}&at={INFINITY_AT}")
    assert browser.texts(".values .chosen td") == ["0", str(0x7f800000)]


def test_an_image_is_shown_in_its_colours(browser, small):
    view(browser, small, place="#call=2&arg=picture&at=25")
    [canvas] = browser.all("figure canvas")
    middle = 8 * scale(browser)
    assert max(x for x, _ in browser.pixels(canvas, [200, 0, 0, 255])) <= middle
    assert min(x for x, _ in browser.pixels(canvas, [0, 0, 200, 255])) >= middle - 1
    assert browser.texts(".readout code") == ["picture(9, 1)", "200, 0, 0, 255"]


def test_two_captures_are_shown_side_by_side(browser, small):
    other = record("pictures", "small", to="other.clcap", env={"PLANT": 1234})
    clcap("diff", small, other, "--html", "page.html", status=1)
    browser.open("page.html")
    browser.click("#first-bad")
    assert browser.texts("figcaption") == ["before", "after", "other.clcap", "other.clcap − after"]
    assert browser.texts(".counts")[3].startswith("1 of 3,840 differs")
    values = [dumped(capture, 1, "out", "--after", 1234, 1)[0][0] for capture in (small, other)]
    assert browser.texts(".readout code") == ["out[1234]", "0", *values]
    assert browser.texts(".values td.differs") == values[1:]
    browser.press("b")
    assert "the inputs already differed" in browser.text(".result")
    assert browser.texts("figcaption")[-1] == "before, in other.clcap − before"


def test_subtle_differences_are_not_shown_as_equal(browser):
    captures = [record("pictures", "subtle", to=f"{plant}.clcap", env={"PLANT": plant}) for plant in (None, 1)]
    clcap("diff", *captures, "--html", "page.html", status=1)
    browser.open("page.html", "#call=1&arg=keys")
    assert browser.texts(".difference .axis span") == ["0", "3"]
    assert browser.texts(".readout code")[2:] == [str(2 ** 63), str(2 ** 63 + 3)]
    browser.click(".result a", "worst of packet")
    assert browser.texts("figcaption") == ["before = after", "1.clcap", "1.clcap − after"]
    assert browser.texts(".readout code") == ["packet[10]", "0x00", "0x07"]
    browser.choose("[name='Read as']", "header")
    assert browser.texts("figcaption") == ["before = after", "1.clcap"] and "in 1 byte" in browser.text(".notice")
    browser.go("#call=1&arg=records")
    assert browser.texts("figcaption") == ["before = after = 1.clcap"]
    browser.go("#call=1&arg=records&type=uchar&at=1")
    assert browser.texts(".readout code") == ["records[1]", "0", "7"]


def test_only_the_part_of_a_buffer_that_changed_is_marked(browser):
    view(browser, record("pictures", "subtle", env={"PLANT": 1}), place="#call=1")
    assert browser.texts(".tabs a")[1:] == ["keyschanged", "packetchanged", "records", "the bytes at the end of packet"]


def test_an_edited_replay_says_so(browser, small):
    clcap("replay", small, 1, "--arg", "in[5]=2", "--html", "page.html", status=1)
    browser.open("page.html")
    assert "edited" in browser.text(".notice")
    browser.go("#call=1&arg=in&at=5")
    assert browser.texts(".result .badge") == ["differs", "edited"]
    assert browser.texts("figcaption")[:2] == ["before = after", "before, edited = pocl, edited"]
    assert browser.texts(".readout code") == ["in[5]", dumped(small, 1, "in", "--before", 5, 1)[0][0], "2"]


def test_a_device_is_shown_beside_the_recording(browser):
    capture = record("bugs", "stores_address")
    [result, *_] = rows("replay", capture, "--html", "page.html", status=1)
    browser.open("page.html")
    browser.click("#first-bad")
    first = result["differences"][0]["first"]
    assert browser.texts("figcaption")[-2:] == [result["device"], f"{result['device']} − after"]
    assert browser.texts(".readout code")[-2:] == [str(first["expected"]), str(first["actual"])]


def test_findings_are_on_their_lines(browser):
    example = SOURCE / "examples/histogram/histogram"
    assert run("cc", f"{example}.c", "-o", "histogram", "-lOpenCL").returncode == 0
    capture = record(os.path.abspath("histogram"), f"{example}.cl")
    clcap("replay", capture, "--oclgrind", "--html", "page.html", env=drivers("oclgrind"), status=1)
    browser.open("page.html")
    browser.click("#first-bad")
    assert browser.texts(".faulty code") == ["    atomic_inc(&counts[bin]);"]
    assert any(note.startswith("invalid-write counts[10]") for note in browser.texts(".faulty ~ .note"))
    browser.choose("#verdict", "any bad (1)")
    assert browser.texts("#calls a .kernel, #calls a .badge") == ["histogram", "findings"]
    [answer] = rows("why", capture, "--html", "page.html", status=1)
    browser.open("page.html")
    browser.click("#first-bad")
    assert browser.text(".explanation .badge") == answer["cause"] == "kernel"
    assert "counts[10]" in browser.text(".explanation pre")


def test_what_why_finds_under_oclgrind_is_on_its_lines(browser):
    capture = record("bugs", "missing_barrier", status=None)
    [answer] = rows("why", capture, 1, "--html", "page.html", status=1)
    browser.open("page.html", "#call=1")
    race = next(finding for finding in answer["findings"] if finding["kind"] == "data-race")
    assert str(race["line"]) in browser.texts(".faulty .gutter")
    assert any(note.startswith("data-race") for note in browser.texts(".faulty ~ .note"))


def test_an_answer_about_a_build_is_shown(browser):
    [answer] = rows("why", record("pictures", "failed_build"), "--html", "page.html", status=None)
    browser.open("page.html")
    assert browser.text("main h3") == "Build 1" and browser.text(".explanation .badge") == answer["cause"]


def test_a_short_budget_is_no_fault_of_the_call(browser, small):
    rows("why", small, 1, "--html", "page.html", "--budget", "0.001", status=2)
    browser.open("page.html")
    assert browser.texts("#calls .badge") == ["undecided"]


def test_an_overview_hides_no_lone_nan(browser, large):
    view(browser, large, "--budget", "1MB", place="#call=3&arg=out")
    assert os.path.getsize("page.html") <= 1000000
    assert "This is an overview" in browser.text(".notice")
    after = browser.all("figure canvas")[1]
    assert browser.pixels(after, NAN_COLOR) and browser.pixels(after, INFINITY_COLOR)
    browser.point(after, *browser.pixels(after, NAN_COLOR)[0])
    assert browser.texts(".readout code") == [f"out[{NAN_AT}]", "0", "nan"]
    assert "not in this page" in browser.text(".values")
    dump, again = (shlex.split(command)[1:] for command in browser.texts(".command"))
    assert clcap(*dump, "--range", NAN_AT).stdout.split()[-1] == "nan"
    view(browser, *again[1:], place="#call=3&arg=out&at=1048575")
    assert not browser.all(".notice")
    assert browser.texts(".values .chosen td")[1:] == dumped(large, 3, "out", "--after", 1048575, 1)[0]
    after = browser.all("figure canvas")[1]
    assert scale(browser) < 0.5 and browser.pixels(after, NAN_COLOR) and browser.pixels(after, INFINITY_COLOR)


def test_chosen_calls_get_their_data_first(browser, large):
    view(browser, large, "2", "--budget", "13MB")
    assert os.path.getsize("page.html") <= 13000000
    assert "exact memory of 1 call, part or an overview of that of 2" in browser.text(".notice")
    for argument in ("in", "out"):
        browser.go(f"#call=2&arg={argument}")
        assert not browser.all(".notice")


def test_an_overview_hides_no_lone_difference(browser, large):
    planted = 1024 * 1024 - 1
    other = record("pictures", "large", to="other.clcap", env={"PLANT": planted})
    clcap("diff", large, other, "--html", "page.html", status=1)
    assert os.path.getsize("page.html") <= 20000000
    browser.open("page.html")
    for call, overview in ((1, False), (3, True)):
        browser.go(f"#call={call}")
        assert bool(browser.all(".notice")) == overview
        assert browser.pixels(browser.one(".difference canvas"), HIGHEST_COLOR)
        assert browser.texts(".readout code")[2:] == [
            dumped(capture, call, "out", "--after", planted, 1)[0][0] for capture in (large, other)]
    _, dump, _, again = (shlex.split(command)[1:] for command in browser.texts(".command"))
    assert clcap(*dump, "--range", planted).stdout.split()[-1] == browser.texts(".readout code")[3]
    clcap(*again, status=1)
    browser.open("call-3.html", "#call=3")
    assert browser.all(".difference") and not browser.all(".notice")


def test_commands_keep_the_types_and_the_tolerance(browser, large):
    other = record("pictures", "large", to="other.clcap", env={"PLANT": 5})
    options = ["--type", "out=float2", "--abs", "0.25", "--ulp", "2"]
    said = clcap("diff", large, other, *options, "--html", "page.html", "--html-budget", "1MB", status=1).stderr
    assert said.endswith(" 1 --type out=float2\n")
    browser.open("page.html", "#call=3&arg=out")
    *dumps, again, compare = (shlex.split(command)[1:] for command in browser.texts(".command"))
    assert [clcap(*dump, "--range", 2).stdout.count(",") for dump in dumps] == [1, 1]
    assert compare[-6:] == options
    clcap(*compare, status=1)
    browser.open("call-3.html", "#call=3&arg=out")
    assert "float2" in browser.text(".about") and not browser.all(".notice")
    view(browser, *again[1:], place="#call=3&arg=out")
    assert "float2" in browser.text(".about") and not browser.all(".notice")


def test_a_type_may_be_for_a_call_that_is_not_chosen(browser, small):
    view(browser, small, 1, "--type", "halves=ushort", place="#call=2&arg=halves")
    assert "ushort" in browser.text(".about")


def test_markup_in_a_capture_stays_text(browser):
    name = "<img src=x onerror=window.ran=1> $(id) '.clcap"
    record("pictures", "markup", to=name, env={"POCL_KERNEL_CACHE": 0})
    view(browser, name)
    assert browser.text("h1") == name and name in browser.driver.title
    browser.click("#first-bad")
    assert "</script><img src=x onerror=window.ran=1>" in browser.text(".log")
    browser.click("#calls a", "constructor")
    assert browser.texts(".line code")[1] == (
        "/* </script><script>window.ran = 1</script> <!-- <script> \ufffd \\u202e */")
    assert "-I. -DTAG=</script><b>" in browser.texts(".facts code")
    browser.choose("[name=File]", browser.texts("[name=File] option")[1])
    assert browser.texts(".line code") == ["/* --> </style><script>window.ran = 1</script> */"]
    browser.one("[name=File]").send_keys(Keys.ESCAPE)
    browser.press("]")
    assert browser.cells(".values") == [["[0]", "0", "7"]]
    browser.go("#call=<img src=x onerror=window.ran=1>")
    assert browser.driver.execute_script("return [window.ran, document.querySelectorAll('img, b').length]") == [None, 0]
    script = "import('clcap/capture.js').then(({ command }) => arguments[0](command('list')))"
    assert shlex.split(browser.driver.execute_async_script(script)) == ["clcap", "list", name]


def test_the_call_in_flight_at_a_crash_is_marked(browser):
    capture = record("bugs", "crash", status=-signal.SIGSEGV)
    last = rows("list", capture)[-1]
    view(browser, capture)
    browser.click("#first-bad")
    assert browser.texts("#calls [aria-current] span") == [str(last["call"]), last["kernel"], "unfinished", "in flight"]
    browser.press("]")
    assert browser.texts("figcaption") == ["before"]


def test_a_capture_with_no_calls_shows_its_build(browser):
    view(browser, record("pictures", "failed_build"))
    browser.click("#first-bad")
    assert "undeclared" in browser.text(".log") and "broken" in browser.text(".source")


def test_damage_is_shown_where_it_is(browser, large, tmp_path):
    damaged = bytearray(large.read_bytes())
    damaged[1000000] ^= 1
    (tmp_path / "damaged.clcap").write_bytes(damaged)
    view(browser, "damaged.clcap", "--budget", "1MB", place="#call=1&arg=in", status=2)
    assert "could not be read" in browser.text(".notice") and not browser.all("figure")
    browser.go("#call=2&arg=in")
    assert browser.all("figure")


def test_a_long_list_is_searched_and_walked(browser):
    view(browser, record("workloads", "tiny", 0.06, 0.2))
    assert browser.text("#shown") == "2,000 calls" and len(browser.all("#calls a")) < 100
    browser.press("/")
    browser.one("#search").send_keys("7, 1990-, nothing*")
    assert browser.text("#shown") == "12 of 2,000 calls"
    browser.press(Keys.ENTER, "j", Keys.ARROW_DOWN)
    assert browser.text("h1") == "Call 1991 saxpy"
    browser.press("]", "]", Keys.END, "k")
    assert browser.place() == "#call=1999&arg=y"
    assert [row[2:] for row in browser.cells(".values")] == dumped("run.clcap", 1999, "y", "--after", 0, 16)
    browser.one("#search").send_keys(Keys.CONTROL + "a" + Keys.NULL, "SAX", Keys.ESCAPE)
    assert browser.text("#shown") == "2,000 calls"
    browser.point(browser.one("#timeline canvas"), 72, 14, click=True)
    assert browser.text("h1") == "Call 1 saxpy"


def test_the_theme_follows_the_system_and_the_key(browser, small):
    def paper():
        return browser.one("body").value_of_css_property("background-color")

    view(browser, small)
    light = paper()
    browser.press("t")
    dark = paper()
    browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                   {"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    browser.open("page.html")
    assert paper() == dark != light
    browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
