"""Times writing the page of a capture, and using it in headless Chromium.

Usage: view.py BUILD_FOLDER. The build needs its tests, for the program that is recorded.
"""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/viewer"))
page_browser = importlib.import_module("page_browser")

REPEATS = 5
# The arguments of tests/programs/workloads.
CASES = {"10,000 calls": ["tiny"], "100,000 calls": ["tiny", "0.06", "10"], "60 calls of 32 MiB": ["stencil"]}

# From the start of the navigation to the frame after the first view.
WATCH = """new MutationObserver(() => {
  if (document.getElementById("main")?.ariaBusy === "false")
    requestAnimationFrame(() => setTimeout(() => (window.usable ??= performance.now())));
}).observe(document, { subtree: true, attributes: true });"""

# Milliseconds to open a buffer, to search, and for the slowest frame while the list scrolls from end to end.
USE = """const done = arguments[0];
const frame = () => new Promise(requestAnimationFrame);
const timed = async (act) => {
  const start = performance.now();
  await act();
  await frame();
  return performance.now() - start;
};
const [search, list] = ["search", "calls"].map((id) => document.getElementById(id));
const find = (text) => Object.assign(search, { value: text }).dispatchEvent(new Event("input"));
(async () => {
  const opened = await timed(async () => {
    location.hash = "#call=10&arg=1";
    while (!document.querySelector(".pictures[data-scale]")) await frame();
  });
  const searched = await timed(() => find("a"));
  let slowest = 0;
  for (let step = 0; step <= 60; step++)
    slowest = Math.max(slowest, await timed(() => (list.scrollTop = (list.scrollHeight * step) / 60)));
  done([window.usable, opened, searched, slowest]);
})();"""


def seconds_for(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - start


def use(browser: Any, page: Path) -> list[float]:
    browser.open(page)
    return [float(value) for value in browser.driver.execute_async_script(USE)]


def measure(build: Path, browser: Any, arguments: list[str]) -> str:
    clcap = str(build / "bin/clcap")
    with tempfile.TemporaryDirectory() as folder:
        capture, page = f"{folder}/run.clcap", Path(folder, "page.html")
        seconds_for([clcap, "record", "-o", capture, "--", str(build / "tests/programs/workloads"), *arguments])
        written = statistics.median(seconds_for([clcap, "view", capture, "-o", str(page)]) for _ in range(REPEATS))
        timings = [statistics.median(each) for each in zip(*(use(browser, page) for _ in range(REPEATS)))]
        cells = [f"{page.stat().st_size / 1e6:.1f} MB", f"{written:.2f} s", *(f"{each:.0f} ms" for each in timings)]
    return " | ".join(cells)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    browser = page_browser.Browser()
    try:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        print("| Capture | Page | Written in | Usable after | Opening a buffer | A search | Slowest scrolled frame |")
        print("|---|---|---|---|---|---|---|")
        for name, arguments in CASES.items():
            print(f"| {name} | {measure(Path(sys.argv[1]).resolve(), browser, arguments)} |", flush=True)
    finally:
        browser.driver.quit()
    print(f"\nMedians of {REPEATS}, on {os.cpu_count()} cores with a load of {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
