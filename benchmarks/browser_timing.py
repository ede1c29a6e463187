"""The browser's timing error over 200 trials: stored times against delays set in the page."""

import asyncio
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.async_api import async_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving.setting import report, served
from tests.support.browser import AUTOPILOT, FLAGS, find_chromium, press, seat, timing_errors
from tests.support.studies import NO_STEPS
from tests.support.wire import exported

DESIGN = {"displays_per_condition": 66, "practice_trials": 2, "feedback_seconds": 0.05}
# A second witness, which takes the display's onset from Chromium's own record of the paint.
PAINTS = """() => {
  window.paintLags = [];
  let shown = 0;
  new MutationObserver(() => {
    const game = document.querySelector(".game[data-state=turn]");
    if (!game) return;
    shown = performance.now();
    game.querySelector(".cell img").setAttribute("elementtiming", "picture");
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries()) paintLags.push(entry.renderTime - shown);
  }).observe({ type: "element" });
}"""


def describe(values):
    return {
        "n": len(values),
        "mean_ms": round(statistics.fmean(values), 2),
        "sd_ms": round(statistics.stdev(values), 2),
        "worst_ms": round(max(map(abs, values)), 2),
    }


async def main(folder):
    database = str(folder / "timing.db")
    with served(database, steps=NO_STEPS, design=DESIGN) as server:
        async with async_playwright() as playwright:
            chromium = await playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
            pages = [await chromium.new_page() for _ in range(2)]
            for page in pages:
                await page.goto(f"{server.url}/s/test")
                await page.evaluate(AUTOPILOT, [100, 200])
                await page.evaluate(PAINTS)
                await press(page, "Start")
            pages = await seat(*pages)
            await pages[1].wait_for_selector("[data-step=done]", timeout=600_000)
            trials = await exported(database, folder / "out")
            errors = await timing_errors(pages, trials)
            lags = [lag for page in pages for lag in await page.evaluate("paintLags")]
    report({"trials": len(trials), "error": describe(errors), "clock_to_paint": describe(lags)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
