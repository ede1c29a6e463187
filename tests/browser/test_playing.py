import asyncio

import pytest
from playwright.async_api import expect

from refgame_analysis import load_trials
from tests.support.browser import (
    AUTOPILOT,
    at_step,
    on_turn,
    photograph,
    pick,
    press,
    say,
    seat,
    sources,
    timing_errors,
)
from tests.support.proxy import Proxy
from tests.support.studies import NO_STEPS
from tests.support.wire import experimenter, exported

TWO_FRAMES_MS = 1000 / 30
SCREENS = [(1440, 900), (768, 1024), (375, 667), (320, 568), (375, 340), (667, 375)]
BOXES = "(cells) => cells.map((cell) => Object.values(cell.getBoundingClientRect().toJSON()))"
HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


async def start_pair(browser, url):
    pages = [await browser(f"{url}/s/test") for _ in range(2)]
    for page in pages:
        await press(page, "Start")
    return await seat(*pages)


async def test_two_tabs_of_one_browser_play_the_whole_demo_by_keyboard(serve, browser, tmp_path):
    server = serve(arguments=[])
    first = await browser(server.url)
    await photograph(first, "home", full_page=True)
    await first.get_by_role("link", name="Find a partner").click()
    await at_step(first, "instructions")
    await photograph(first, "instructions")
    await press(first, "Start")
    await at_step(first, "lobby")
    await photograph(first, "lobby")
    async with first.context.expect_page() as opened:
        await first.get_by_role("link", name="second tab").click()
    second = await opened.value
    await press(second, "Start")
    director, matcher = await seat(first, second)

    typed = ["<img src=x onerror=alert(1)>", "🦜 Vögel", "=1+1", "  two  spaces ", *["dog"] * 35]
    boxes = await matcher.locator(".cell").evaluate_all(BOXES)
    await photograph(director, "director")
    await photograph(matcher, "matcher-waiting")
    for trial, text in enumerate(typed):
        targets = await say(director, trial, text)
        await on_turn(matcher, trial)
        assert await matcher.locator(".message").text_content() == text
        assert await matcher.locator(".cell").evaluate_all(BOXES) == boxes
        if trial == 4:
            await photograph(matcher, "matcher")
            await photograph(director, "director-waiting")
            targets = [
                targets[0],
                next(one for one in await sources(matcher) if one not in targets),
            ]
        await pick(matcher, trial, targets)
        if trial in (3, 4):
            verdict = "wrong" if trial == 4 else "correct"
            await expect(matcher.locator(f"[data-state={verdict}]")).to_be_visible()
            await photograph(matcher, f"feedback-{verdict}")
    await expect(director.locator(".tally")).to_have_text("Score 35")
    await photograph(director, "demo-done")

    trials = await exported(server.database, tmp_path / "out", name="demo")
    assert [row["utterance"] for row in trials] == typed
    assert [row["correct"] for row in trials].count("false") == 1
    assert {(row["director_kind"], row["matcher_kind"]) for row in trials} == {("human", "human")}
    assert {row["level"] for row in trials[4:]} == {"basic"}
    assert {row["director_interrupted"] for row in trials} == {"false"}
    loaded = load_trials(tmp_path / "out").frame
    assert list(loaded.utterance) == [text.strip() for text in typed]
    assert (loaded.director_rt_ms > 0).all()


@pytest.mark.parametrize("lag_seconds", [0, 0.5])
async def test_stored_times_match_the_delays_in_the_page(serve, browser, tmp_path, lag_seconds):
    server = serve(steps=NO_STEPS, design={"practice_trials": 0})
    async with Proxy([server.port]) as proxy:
        pages = [await browser(f"{proxy.url}/s/test") for _ in range(2)]
        for page in pages:
            await page.evaluate(AUTOPILOT, [200, 450])
            await page.evaluate("Date.now = () => Math.random() * 1e12")  # A mad wall clock.
            await press(page, "Start")
        proxy.lag_seconds = lag_seconds
        pages = await seat(*pages)
        await at_step(pages[1], "done")
    trials = await exported(server.database, tmp_path / "out")
    errors = await timing_errors(pages, trials)
    assert len(errors) == 12
    assert max(map(abs, errors)) < TWO_FRAMES_MS
    assert all(float(row["matcher_rt_ms"]) > 450 - TWO_FRAMES_MS for row in trials)


async def test_interruptions_resume_and_are_flagged_for_their_own_role(serve, browser, tmp_path):
    server = serve(steps=NO_STEPS, design={"displays_per_condition": 2})
    director, matcher = await start_pair(browser, server.url)

    await on_turn(director, 0)
    before = await sources(director)
    for page in (director, matcher):
        await page.reload()
    await on_turn(director, 0)
    assert await sources(director) == before
    await expect(matcher.locator(".game[data-state=wait]")).to_be_visible()
    await pick(matcher, 0, await say(director, 0, "reloaded"))

    targets = await say(director, 1, "hidden")
    await on_turn(matcher, 1)
    for hidden in (True, False):
        await matcher.evaluate(HIDE, hidden)
    await pick(matcher, 1, targets)

    await on_turn(director, 2)
    await expect(matcher.locator(".game[data-trial='2']")).to_be_visible()
    await matcher.evaluate(HIDE, True)
    targets = await say(director, 2, "arrives unseen")
    await expect(matcher).to_have_title("● Your turn – A picture game")
    await asyncio.sleep(0.5)
    await matcher.evaluate(HIDE, False)
    await pick(matcher, 2, targets)

    await on_turn(director, 3)
    await director.keyboard.type("half")
    server.kill()
    await expect(director.locator("#banner")).to_have_text("Reconnecting…")
    await photograph(director, "reconnecting")
    targets = await say(director, 3, " typed")
    await asyncio.to_thread(server.start)
    await pick(matcher, 3, targets)

    await on_turn(director, 4)
    await director.locator("input").evaluate(
        "(box) => box.dispatchEvent(new InputEvent('beforeinput', {inputType: 'insertFromPaste'}))"
    )
    for trial in (4, 5, 6):
        await pick(matcher, trial, await say(director, trial, "plain"))
    await at_step(matcher, "done")

    trials = await exported(server.database, tmp_path / "out")

    def flagged(column):
        return [at for at, row in enumerate(trials) if row[column] == "true"]

    assert trials[3]["utterance"] == "half typed"
    assert flagged("director_interrupted") == [0, 3]
    # The matcher may still have been reconnecting when trial 3's message was stored.
    assert flagged("matcher_interrupted") in ([1], [1, 3])
    assert flagged("director_pasted") == [4]
    assert flagged("correct") == list(range(7))
    assert float(trials[2]["matcher_hidden_wait_ms"]) >= 500


@pytest.mark.parametrize("groups", [2, 3])
async def test_the_display_fits_every_screen(serve, browser, groups):
    server = serve(steps=NO_STEPS, design={"groups": groups, "longest_message": 200})
    director, matcher = await start_pair(browser, server.url)
    await say(director, 0, "a very long message " * 10 if groups == 3 else "birds")
    await on_turn(matcher, 0)
    for width, height in SCREENS:
        for role, page in (("director", director), ("matcher", matcher)):
            await page.set_viewport_size({"width": width, "height": height})
            await photograph(page, f"fit-{groups}-{role}-{width}x{height}")
            cells = await page.locator(".cell").evaluate_all(BOXES)
            assert len(cells) == 2 * groups
            assert len({(round(box[2]), round(box[3])) for box in cells}) == 1
            assert cells[0][2] >= 60
            parts = page.locator(".cell, .status, header > *, footer > :visible")
            for x, y, wide, high, *_ in await parts.evaluate_all(BOXES):
                assert min(x, y) >= 0 and x + wide <= width and y + high <= height + 0.5


async def test_a_slow_director_is_warned_and_the_partner_is_paid(serve, browser):
    limits = {"turn_seconds": 1, "grace_seconds": 5}
    server = serve(steps=NO_STEPS, time_limits=limits, pay={"per_hour": 60})
    director, matcher = await start_pair(browser, server.url)
    await expect(director.locator(".notice")).to_contain_text("Are you still there?")
    await expect(matcher.locator(".notice")).to_contain_text("Your partner is slow")
    await photograph(director, "idle-warning")
    await expect(matcher.locator("h1")).to_have_text("Your partner has left")
    await expect(matcher.locator("main")).to_contain_text("You are owed 0.")
    await photograph(matcher, "partner-left")


async def test_a_browser_that_forbids_storage_can_still_take_part(serve, browser):
    page = await browser("about:blank")
    await page.add_init_script(
        """for (const name of ["localStorage", "sessionStorage"])
          Object.defineProperty(window, name, { get() { throw new DOMException("no"); } });"""
    )
    await page.goto(f"{serve().url}/s/test")
    await press(page, "I agree")
    await at_step(page, "instructions")


async def test_a_browser_cannot_play_twice(serve, browser):
    server = serve(recruitment={"entry": "codes"}, language="de")
    client = experimenter(server)
    client.post("/studies/test/codes", data={"count": 1})
    code = client.get("/studies/test/codes.csv").text.split()[1]
    page = await browser(f"{server.url}/s/test")
    for typed, step in (("AAA-BBB-CCC", "code_wrong"), (code.lower(), "consent")):
        await page.get_by_role("textbox").fill(typed)
        await press(page, "Weiter")
        await at_step(page, step)
        await photograph(page, f"german-{step}")
    second = await page.context.new_page()
    await second.goto(page.url)
    await at_step(page, "other_tab")
    await press(second, "Ich willige nicht ein")
    await at_step(second, "done")
    await press(page, "Hier weitermachen")
    await expect(page.locator("h1")).to_have_text("Sie nehmen nicht teil")
