"""Runs the sessions that the manual shows. In a `console` block, each line after a command is part of its output."""

import os
import re
from pathlib import Path

import pytest

from support import BUILD, CLCAP, SOURCE, clcap, run

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


def sessions(page):
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL):
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *output = step.splitlines()
            yield command, output


def squeeze(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", [page for page in PAGES if any(sessions(page))], ids=lambda page: page.name)
def test_sessions_give_what_they_show(page):
    Path("build").symlink_to(BUILD)
    Path("examples").symlink_to(SOURCE / "examples")
    for command, output in sessions(page):
        result = run("bash", "-c", f"exec 2>&1; {command}", env={"PATH": f"{CLCAP.parent}:{os.environ['PATH']}"})
        assert result.returncode not in (2, 124, 125, 126, 127), f"{command}\n{result.stdout}"
        for line in output:
            assert all(squeeze(part) in squeeze(result.stdout) for part in line.split("...")), result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for command, rest in re.findall(r"(?m)(?:^|[$`] ?)clcap ([a-z]+) ([^`\n|;#]*)", text):
        options = re.findall(r"(?<!\S)--[a-z-]+", rest.split(" -- ")[0].split("'")[0])
        known = clcap(command, "--help").stdout if options else ""
        assert all(option in known for option in options), f"clcap {command} {rest}"
