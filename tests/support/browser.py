"""Playing in Chromium."""

import os
import shutil
from pathlib import Path

from playwright.async_api import expect

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)

# Answers by itself at a set delay after the frame that shows a turn, on its own reading of the
# page, and notes how long it really took.
AUTOPILOT = """(delays) => {
  window.truth = [];
  let turn = null;
  const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  async function answer(game) {
    const shown = performance.now();
    const cells = game.querySelectorAll(".cell"), input = game.querySelector("input");
    await after(delays[0]);
    const first = performance.now() - shown;
    if (game.dataset.role === "matcher") cells[0].click();
    else {
      input.dispatchEvent(new InputEvent("beforeinput", { inputType: "insertText" }));
      input.value = "thing";
    }
    await after(delays[1] - first);
    truth.push([first, performance.now() - shown]);
    if (game.dataset.role === "matcher") cells[1].click();
    else input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  }
  new MutationObserver(() => {
    const game = document.querySelector(".game[data-state=turn]");
    if (game && game.dataset.trial !== turn) (turn = game.dataset.trial), answer(game);
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
}"""
TIME_COLUMNS = {
    "director": ("director_onset_ms", "director_rt_ms"),
    "matcher": ("matcher_first_click_ms", "matcher_rt_ms"),
}


def find_chromium():
    return next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )


async def photograph(page, name, **options):
    """Set REFGAME_SCREENSHOTS to a folder to get a picture of every state that the tests reach."""
    if folder := os.environ.get("REFGAME_SCREENSHOTS"):
        await page.screenshot(path=Path(folder) / f"{name}.png", **options)


async def press(page, name):
    await page.get_by_role("button", name=name).click()


async def at_step(page, step):
    await expect(page.locator(f"[data-step={step}]")).to_be_visible()


async def on_turn(page, trial):
    await expect(page.locator(f".game[data-state=turn][data-trial='{trial}']")).to_be_visible()


async def seat(*pages):
    """Answer any ready check. Gives the director's page, then the matcher's."""
    for page in pages:
        await page.evaluate("setInterval(() => document.querySelector('.focused')?.click(), 200)")
    roles = [await page.locator(".game[data-role]").get_attribute("data-role") for page in pages]
    return [page for _, page in sorted(zip(roles, pages, strict=True), key=lambda one: one[0])]


async def sources(page, selector=".cell img"):
    return await page.locator(selector).evaluate_all("(images) => images.map((one) => one.src)")


async def say(director, trial, text):
    """Gives the addresses of the targets."""
    await on_turn(director, trial)
    targets = await sources(director, ".cell.target img")
    await director.keyboard.insert_text(text)
    await director.keyboard.press("Enter")
    return targets


async def pick(matcher, trial, targets):
    await on_turn(matcher, trial)
    for at, source in enumerate(await sources(matcher)):
        if source in targets:
            await matcher.keyboard.press(str(at + 1))


async def timing_errors(pages, trials):
    """The stored times less the true ones, for the director's and the matcher's page."""
    errors = []
    for page, columns in zip(pages, TIME_COLUMNS.values(), strict=True):
        for row, truth in zip(trials, await page.evaluate("truth"), strict=True):
            errors += [float(row[column]) - ms for column, ms in zip(columns, truth, strict=True)]
    return errors
