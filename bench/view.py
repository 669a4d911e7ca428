"""Times writing the page of a capture, and using it in headless Chromium.

Usage: view.py BUILD_FOLDER. The build needs its tests, for the program that is recorded.
"""

import importlib
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from measuring import median_seconds, print_heading, print_row, timed

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/viewer"))
page_browser = importlib.import_module("page_browser")

REPEATS = 3
# The arguments of tests/programs/workloads.
CASES = {"10,000 calls": ["tiny"], "100,000 calls": ["tiny", "0.06", "10"]}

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


def processor_seconds() -> float:
    return os.times().children_user + os.times().children_system


def use(browser: Any, page: Path) -> list[float]:
    browser.open(page)
    return [float(value) for value in browser.driver.execute_async_script(USE)]


def measure(build: Path, browser: Any, arguments: list[str]) -> list[str]:
    clcap = build / "bin/clcap"
    with tempfile.TemporaryDirectory() as folder:
        capture, page = Path(folder, "run.clcap"), Path(folder, "page.html")
        timed([clcap, "record", "-o", capture, "--", build / "tests/programs/workloads", *arguments])
        before = processor_seconds()
        written = median_seconds([clcap, "view", capture, "-o", page], REPEATS)
        spent = (processor_seconds() - before) / REPEATS
        timings = [statistics.median(each) for each in zip(*(use(browser, page) for _ in range(REPEATS)))]
        return [f"{page.stat().st_size / 1e6:.1f} MB", f"{written:.2f} s ({spent:.2f} s of CPU)",
                *(f"{each:.0f} ms" for each in timings)]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    browser = page_browser.Browser()
    try:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        print_heading("Capture", "Page", "Written in", "Usable after", "Opening a buffer", "A search",
                      "Slowest scrolled frame")
        for name, arguments in CASES.items():
            print_row(name, *measure(Path(sys.argv[1]).resolve(), browser, arguments))
    finally:
        browser.driver.quit()
    print(f"\nMedians of {REPEATS}, on {os.cpu_count()} cores with a load of {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
