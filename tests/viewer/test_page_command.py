"""`clcap view` as a command: its files, its browser and its refusals."""

import stat
from pathlib import Path

import pytest

from support import clcap, record, wait_for


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record("pictures", "small", to=tmp_path_factory.mktemp("small") / "small.clcap")


def fake_browser(name, last_line=""):
    """Writes its arguments to the file `opened`."""
    path = Path(name).resolve()
    path.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > draft && /bin/mv draft opened\n{last_line}\n')
    path.chmod(0o700)
    return path


def opened():
    assert wait_for(Path("opened").exists)
    return Path("opened").read_text().splitlines()


@pytest.mark.sanitize
@pytest.mark.parametrize("setting, words", [
    (None, []), ("xdg-open --new", ["--new"]), ("absent:xdg-open -a '%s' -b", ["-a", "-b"])])
def test_without_an_output_a_private_page_is_opened(capture, tmp_path, setting, words):
    folder = tmp_path / "a $(b) 'c"
    folder.mkdir()
    fake_browser("xdg-open")
    result = clcap("view", capture, env={"BROWSER": setting, "PATH": tmp_path, "TMPDIR": folder})
    [page] = folder.iterdir()
    assert (result.stdout, result.stderr) == (f"{page}\n", "")
    assert sorted(opened()) == sorted([*words, str(page)])
    assert page.suffix == ".html" and stat.S_IMODE(page.stat().st_mode) == 0o600
    assert page.read_text() == clcap("view", capture, "-o", "-").stdout


def test_a_browser_that_stays_does_not_hold_the_command(capture, tmp_path):
    browser = fake_browser("browser", "for _ in $(seq 600); do [ -e closed ] || sleep 0.1; done")
    result = clcap("view", capture, env={"BROWSER": browser, "TMPDIR": tmp_path}, timeout=30)
    Path("closed").touch()
    assert opened() == result.stdout.splitlines()


def test_with_no_browser_the_page_is_still_there(capture, tmp_path):
    result = clcap("view", capture, env={"BROWSER": None, "PATH": tmp_path, "TMPDIR": tmp_path})
    assert "no browser" in result.stderr and Path(result.stdout.strip()).read_text().endswith("</html>\n")


@pytest.mark.sanitize
@pytest.mark.parametrize("words, message", [
    (["9", "-o", "page.html"], "9"),
    (["--budget", "1k", "-o", "page.html"], "500 kB"),
    (["--budget", "much", "-o", "page.html"], "much"),
    (["-o", "absent/page.html"], "absent"),
    (["-o", "/dev/full"], "No space"),
    ([], "absent"),
])
def test_bad_requests_get_one_line(capture, tmp_path, words, message):
    result = clcap("view", capture, *words, status=2, env={"BROWSER": "true", "TMPDIR": "absent"})
    [line] = result.stderr.splitlines()
    assert message in line and not result.stdout and not list(tmp_path.iterdir())


def test_a_capture_is_not_overwritten(capture):
    before = capture.read_bytes()
    Path("link.html").symlink_to(capture)
    assert "--force" in clcap("view", capture, "-o", capture, status=2).stderr
    assert "is a capture" in clcap("view", capture, "-o", "link.html", status=2).stderr
    assert capture.read_bytes() == before


@pytest.mark.sanitize
@pytest.mark.parametrize("command", ["view", "diff"])
def test_only_a_page_is_replaced_without_force(capture, command):
    words = ["view", capture, "-o"] if command == "view" else ["diff", capture, capture, "--html"]
    for name, text in (("kernel.cl", "mine"), ("old.HTML", "old"), ("empty", "")):
        Path(name).write_text(text)
    assert "--force" in clcap(*words, "kernel.cl", status=2).stderr and Path("kernel.cl").read_text() == "mine"
    assert "looks like an option" in clcap(*words, "--force", status=2).stderr
    for more in (["old.HTML"], ["empty"], ["kernel.cl", "--force"]):
        clcap(*words, *more)
        assert Path(more[0]).read_text().endswith("</html>\n")


@pytest.mark.sanitize
def test_pages_keep_to_their_budget():
    capture = record("pictures", "large")
    for budget in (500000, 3000000):
        clcap("view", capture, "3", "--budget", budget, "-o", "page.html")
        assert budget / 3 < Path("page.html").stat().st_size <= budget


@pytest.mark.parametrize("words", [["replay"], ["diff", "run.clcap"], ["why", "--budget", 2]])
def test_pages_of_results_keep_to_their_budget(words):
    clcap(*words, record("pictures", "large"), "3", "--html", "page.html", "--html-budget", "1MB", status=None)
    assert 1000000 / 3 < Path("page.html").stat().st_size <= 1000000


@pytest.mark.sanitize
def test_results_of_two_captures_add_to_the_page(capture):
    other = record("pictures", "small", env={"PLANT": 5})
    clcap("diff", capture, other, "--html", "page.html", status=1)
    assert Path("page.html").stat().st_size > len(clcap("view", capture, "-o", "-").stdout)
