import pytest
from playwright.async_api import expect

from refgame import resources
from refgame.agents.seats import Eyes
from refgame.study.source import load_study
from tests.support.browser import at_step, on_turn, photograph, press, say, sources
from tests.support.studies import NO_STEPS
from tests.support.wire import exported

OTHER = {"director": "matcher", "matcher": "director"}


def agent(checkpoint):
    return [{"name": "aware", "checkpoint": checkpoint, "use": "chosen", "delay_seconds": 0.05}]


def check_seating(trials, role):
    assert {(row[f"{role}_kind"], row[f"{OTHER[role]}_kind"]) for row in trials} == {
        ("human", "agent")
    }
    assert all(row[f"{role}_rt_ms"] and not row[f"{OTHER[role]}_rt_ms"] for row in trials)
    assert {(row["pair_completed"], len(row["partner_checkpoint"])) for row in trials} == {
        ("true", 64)
    }


async def test_the_demo_offers_a_bot_on_its_first_page(serve, browser):
    page = await browser(serve(arguments=[]).url)
    await page.locator(".partner", has_text="A bot").get_by_role("link", name="I direct").click()
    await press(page, "Start")
    await on_turn(page, 0)
    await expect(page.locator("header .badge")).to_have_text("Computer partner")
    study = load_study(resources.DEMO_STUDY)
    images = [
        Eyes(study).image(one.rpartition("/")[2]) for one in await sources(page, ".target img")
    ]
    await say(page, 0, " and ".join(study.manifest.by_image[one].subordinate for one in images))
    await expect(page.locator(".status")).to_have_text("Correct!")


@pytest.mark.parametrize("role", ["director", "matcher"])
async def test_a_person_plays_an_agent_in_words(serve, browser, tmp_path, role):
    server = serve(steps=NO_STEPS, partners=agent("bundled:words"))
    study = load_study(tmp_path / "study" / "study.toml")
    displays = [display for one in study.lists for display in one]
    page = await browser(f"{server.url}/s/test?partner=aware&role={role}")
    await press(page, "Start")
    for trial in range(4):
        await on_turn(page, trial)
        shown = await sources(page, ".target img" if role == "director" else ".cell img")
        images = [Eyes(study).image(one.rpartition("/")[2]) for one in shown]
        await photograph(page, f"words-{role}")
        if role == "director":
            term = next(one.term for one in displays if set(one.targets) == set(images))
            await say(page, trial, f"the {term}")
            continue
        term = await page.locator(".message").text_content()
        for at, image in enumerate(images):
            if study.coder().code(term, [study.manifest.by_image[image]]).true_of_targets:
                await page.locator(".cell").nth(at).click()
    await at_step(page, "done")
    trials = await exported(server.database, tmp_path / "out")
    check_seating(trials, role)
    assert [row["correct"] for row in trials] == ["true"] * 4


@pytest.mark.parametrize("role", ["director", "matcher"])
async def test_a_person_plays_an_agent_in_its_own_language(serve, browser, tmp_path, role):
    server = serve(
        form="emergent",
        steps=NO_STEPS,
        world={"rounds": 6},
        recruitment={"pairs": 0},
        partners=agent("bundled:emergent-aware"),
    )
    page = await browser(f"{server.url}/s/test?partner=aware&role={role}")
    await at_step(page, "instructions")
    await photograph(page, "emergent-instructions")
    await press(page, "Start")
    for trial in range(7):
        await on_turn(page, trial)
        if trial == 5:
            await page.reload()
            await on_turn(page, trial)
        await expect(page.locator(".history li")).to_have_count(trial)
        await expect(page.locator(".cell img")).to_have_count(6)
        if role == "director":
            await page.locator(".keys button").nth(trial % 4).click()
            await page.keyboard.type("ki")
        if trial == 6:
            await photograph(page, f"emergent-{role}")
            await page.set_viewport_size({"width": 375, "height": 667})
            await photograph(page, f"emergent-{role}-phone")
        if role == "director":
            await page.keyboard.press("Enter")
        else:
            await page.keyboard.type("135")
    await at_step(page, "done")
    trials = await exported(server.database, tmp_path / "out")
    check_seating(trials, role)
    assert len(trials) == 7
    assert {len(row["selection"].split(";")) for row in trials} == {3}
    if role == "director":
        assert [row["utterance"] for row in trials[:2]] == ["ba ki", "ki ki"]
