"""Firefox and WebKit play each other from consent to the end, once in each seat.

Needs firefox, geckodriver and WebKitWebDriver (Debian: webkit2gtk-driver) on PATH, and a screen:
xvfb-run uv run --with selenium python benchmarks/other_browsers.py
"""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving.setting import report, served
from tests.support.wire import exported

DESIGN = {"displays_per_condition": 2, "practice_trials": 0, "feedback_seconds": 0.5}
WORDS = ["dog", "<b>birds</b>", "=1+1", "Vögel", "two  spaces", "animals"]
THINK_SECONDS = 0.3


def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


def find(browser, selector):
    return WebDriverWait(browser, 30, 0.05).until(
        lambda _: browser.find_elements(By.CSS_SELECTOR, selector), selector
    )


def photograph(browser, state):
    if folder := os.environ.get("REFGAME_SCREENSHOTS"):
        browser.save_screenshot(f"{folder}/{browser.name}-{state}.png")


def enter(browser, url):
    browser.get(url)
    for step in ("consent", "instructions"):
        (button,) = find(browser, f"[data-step={step}] button.primary")
        photograph(browser, step)
        button.click()
    for question, answer in enumerate([1, 0]):
        find(browser, f"input[name=q{question}]")[answer].click()
    find(browser, "form button.primary")[0].click()
    browser.execute_script("setInterval(() => document.querySelector('.focused')?.click(), 200)")


def play(director, matcher):
    """Gives, for each turn, a time that the response cannot have exceeded."""
    bounds, last = [], time.perf_counter()
    for trial, text in enumerate(WORDS):
        turn = f".game[data-state=turn][data-trial='{trial}']"
        targets = [one.get_attribute("src") for one in find(director, f"{turn} .target img")]
        photograph(director, "director")
        time.sleep(THINK_SECONDS)
        sent = time.perf_counter()
        director.switch_to.active_element.send_keys(text + Keys.ENTER)
        cells = find(matcher, f"{turn} .cell")
        speaking = time.perf_counter() - last
        photograph(matcher, "matcher")
        time.sleep(THINK_SECONDS)
        for cell in [
            cell
            for cell in cells
            if cell.find_element(By.TAG_NAME, "img").get_attribute("src") in targets
        ]:
            last = time.perf_counter()
            cell.click()
        bounds.append((speaking, time.perf_counter() - sent))
    return bounds


def one_game(folder, browsers):
    database = str(folder / "game.db")
    with served(database, design=DESIGN, recruitment={"pairs": 1}) as server:
        for browser in browsers:
            enter(browser, f"{server.url}/s/test")
        roles = {
            find(browser, ".game[data-role]")[0].get_attribute("data-role"): browser
            for browser in browsers
        }
        bounds = play(roles["director"], roles["matcher"])
        for browser in browsers:
            find(browser, "[data-step=questionnaire] button.primary")[0].click()
            find(browser, "[data-step=done]")
            photograph(browser, "done")
        trials = asyncio.run(exported(database, folder / "out"))
    assert [(row["utterance"], row["correct"]) for row in trials] == [(w, "true") for w in WORDS]
    for row, longest in zip(trials, bounds, strict=True):
        for role, seconds in zip(("director", "matcher"), longest, strict=True):
            assert THINK_SECONDS < float(row[f"{role}_rt_ms"]) / 1000 < seconds, (role, row)
            assert row[f"{role}_interrupted"] == "false", (role, row)
    return {role: f"{one.name} {one.capabilities['browserVersion']}" for role, one in roles.items()}


if __name__ == "__main__":
    seatings = []
    with firefox() as first, webkit() as second:
        for arrivals in ([first, second], [second, first]):
            with tempfile.TemporaryDirectory() as scratch:
                seatings.append(one_game(Path(scratch), arrivals))
    report({"played_to_the_end": seatings})
