"""Drives a page of clcap's in headless Chromium."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1360,1000"]

SETTLED = """const main = document.getElementById("main");
return main.ariaBusy === "false" && (main.dataset.shown === location.hash || arguments[0]);"""
TWO_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(arguments[0])));"
PIXELS = """const [canvas, wanted] = arguments;
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
const found = [];
for (let i = 0; i < data.length; i += 4)
  if (wanted.every((channel, k) => data[i + k] === channel))
    found.push([(i / 4) % canvas.width, Math.floor(i / 4 / canvas.width)]);
return found;"""


def installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser:
    def __init__(self, *flags):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*FLAGS, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, path, place=""):
        self.driver.get("about:blank")
        self.driver.get(Path(path).resolve().as_uri() + place)
        self.settle()

    def go(self, place):
        self.driver.execute_script("location.hash = arguments[0]", place)
        self.settle(anywhere=False)

    def settle(self, anywhere=True):
        """Waits until the view that was asked for is there and drawn."""
        self.driver.execute_async_script(TWO_FRAMES)
        WebDriverWait(self.driver, 60, 0.02).until(lambda driver: driver.execute_script(SETTLED, anywhere))
        self.driver.execute_async_script(TWO_FRAMES)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector="main"):
        return self.texts(selector)[0]

    def cells(self, selector):
        script = """return [...document.querySelectorAll(arguments[0] + " tbody tr")]
                    .map((row) => [...row.cells].map((cell) => cell.textContent.trim()))"""
        return self.driver.execute_script(script, selector)

    def place(self):
        return self.driver.execute_script("return location.hash")

    def click(self, selector, text=""):
        self.all(selector)[[text in own for own in self.texts(selector)].index(True)].click()
        self.settle()

    def choose(self, selector, text):
        Select(self.one(selector)).select_by_visible_text(text)
        self.settle()

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def point(self, canvas, x, y, click=False):
        """At a pixel from the canvas's top left corner."""
        script = "arguments[0].scrollIntoView({block: 'nearest'}); return arguments[0].getBoundingClientRect()"
        box = self.driver.execute_script(script, canvas)
        at = {"x": box["left"] + x, "y": box["top"] + y}
        for kind in ["mouseMoved", *(["mousePressed", "mouseReleased"] if click else [])]:
            button = {} if kind == "mouseMoved" else {"button": "left", "clickCount": 1}
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind} | at | button)
        self.settle()

    def pixels(self, canvas, color):
        """Where a canvas has a colour."""
        return self.driver.execute_script(PIXELS, canvas, color)

    def complaints(self):
        """What the browser has logged since the last time: errors, and whatever the page's policy blocked."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
