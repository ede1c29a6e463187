import csv
import io
import shutil

from playwright.async_api import expect

from refgame import resources
from tests.support.browser import at_step, on_turn, photograph, pick, press, say, seat
from tests.support.studies import dataset_table

KINDS = ("parrot", "owl", "poodle", "guide dog", "taxi", "race car", "canoe", "sailboat")
PROLIFIC_IDS = ("5f3a9c0b1d2e4f6a7b8c9d01", "5f3a9c0b1d2e4f6a7b8c9d02")


def photo_folder(folder):
    folder.mkdir()
    lines = ["Image;Subordinate;Basic;Superordinate"]
    for row in csv.DictReader(resources.DEMO_MANIFEST.read_text("utf-8").splitlines()):
        if row["subordinate"] in KINDS:
            copy = shutil.copy(resources.DEMO_MANIFEST.parent / row["image"], folder)
            name = copy.rpartition("/")[2]
            lines.append(";".join([name, row["subordinate"], row["basic"], row["superordinate"]]))
    (folder.parent / "my manifest.csv").write_text("\n".join(lines))
    (folder / "broken.jpg").write_text("not a picture")
    return folder


async def downloaded(page, action):
    async with page.expect_download(timeout=120_000) as download:
        await action
    return await (await download.value).path()


async def go(page, tab):
    await page.get_by_role("navigation").get_by_role("link", name=tab).click()


async def build_study(page, tmp_path):
    await page.get_by_label("Short name").fill("Naming 1")
    await photograph(page, "walk-1-new-study")
    await press(page, "Create study")
    await go(page, "Check and open")
    await expect(page.get_by_role("alert")).to_contain_text("stimuli.csv is missing")

    await go(page, "Pictures")
    await page.locator("#folder").set_input_files(photo_folder(tmp_path / "photos"))
    await expect(page.locator("#stored h2")).to_have_text("24 pictures, 0 other files")
    await expect(page.locator("#upload-problems")).to_contain_text("broken.jpg is damaged")
    await page.locator("#files").set_input_files(tmp_path / "my manifest.csv")
    await expect(page.locator("#stored .badge")).to_have_text("manifest")
    await photograph(page, "walk-2-pictures")

    await go(page, "Settings")
    await page.locator("[name=title]").fill("Naming <things>")
    await page.get_by_label("Contact").first.fill("the language lab")
    await page.get_by_label("Entry").first.select_option("prolific")
    await page.get_by_label("Pairs wanted").fill("2")
    await page.locator("[name='pay.per_correct']").fill("0.05")
    await page.locator("#design summary").click()
    await page.get_by_label("Displays per condition").fill("0")
    await press(page, "Save settings")
    await expect(page.get_by_role("alert")).to_contain_text("displays_per_condition")
    await page.get_by_label("Displays per condition").fill("1")
    await page.get_by_label("Practice trials").fill("0")
    await page.get_by_label("Feedback time").fill("0.1")
    await press(page, "Save settings")
    await expect(page.get_by_role("status")).to_contain_text("Saved")
    await photograph(page, "walk-3-settings")

    await go(page, "Check and open")
    await photograph(page, "walk-4-check")
    await page.get_by_role("link", name="Preview every display").click()
    await expect(page.locator(".thumbs img")).to_have_count(3 * 2 * 4)
    await photograph(page, "walk-5-preview")
    await go(page, "Check and open")


async def enter(page, first):
    await at_step(page, "consent")
    await expect(page.locator("h1")).to_have_text("Naming <things>")
    await photograph(page, "consent")
    await press(page, "I agree")
    await press(page, "Continue")
    for answer in ["A name for each"] * first + ["One expression that"]:
        await page.get_by_label(answer).check()
        await page.get_by_label("in other places").check()
        await press(page, "Start")
        if answer.startswith("A name"):
            await expect(page.get_by_role("alert")).to_contain_text("Attempts left: 2")
            await photograph(page, "check")


async def test_from_an_empty_server_to_completion_codes(serve, browser, tmp_path):
    server = serve(arguments=["--no-demo"])
    page = await browser(f"{server.url}/experimenter")
    await page.get_by_label("Password").fill(server.password)
    await photograph(page, "sign-in")
    await press(page, "Sign in")
    await build_study(page, tmp_path)

    async with page.context.expect_page() as opened:
        await press(page, "Try it")
    trial_run = await opened.value
    await enter(trial_run, first=False)
    await say(trial_run, 0, "thing")
    await on_turn(trial_run, 1)
    await trial_run.close()

    await press(page, "Open the study")
    link = await page.locator("#link").input_value()
    code = await page.locator("tr", has_text="Played the whole game").locator("code").text_content()
    await photograph(page, "walk-6-open")
    await go(page, "Dashboard")

    people = []
    for pid in PROLIFIC_IDS:
        people.append(await browser(link.replace("{{%PROLIFIC_PID%}}", pid)))
        await enter(people[-1], first=pid == PROLIFIC_IDS[0])
        if len(people) == 1:
            await at_step(people[0], "lobby")
            await people[0].wait_for_timeout(5500)  # Long enough to need a ready check.
    await at_step(people[0], "ready_check")
    await expect(people[0]).to_have_title("● Partner found! – Naming <things>")
    await photograph(people[0], "ready-check")
    director, matcher = await seat(*people)
    for trial, text in enumerate(["<b>birds</b>", "the flappy ones", "animal"]):
        await pick(matcher, trial, await say(director, trial, text))
        await expect(page.locator("td.said")).to_have_text(text)
    for person, pid in zip(people, PROLIFIC_IDS, strict=True):
        await person.get_by_label("How old").fill("31")
        await person.get_by_label("anything").fill(f"=my id is {pid}")
        await photograph(person, "questionnaire")
        await press(person, "Finish")
        await expect(person.locator(".code strong")).to_have_text(code)
        back = await person.get_by_role("link", name="Return").get_attribute("href")
        assert back == f"https://app.prolific.com/submissions/complete?cc={code}"
        await photograph(person, "completed")
    await expect(page.locator(".tiles b").first).to_have_text("1 of 2")
    await page.get_by_role("link", name="Pair 1").click()
    await photograph(page, "pair")

    await go(page, "Review")
    await (
        page.locator("tr", has_text="the flappy ones").get_by_label("Level").select_option("basic")
    )
    await photograph(page, "review")
    await press(page, "Save decisions")

    await go(page, "Data and pay")
    await press(page, "Make a list of 2 new bonuses")
    await photograph(page, "walk-8-pay")
    bonuses = await downloaded(page, page.get_by_role("link", name="List 1").click())
    owed = dict(csv.reader(io.StringIO(bonuses.read_text())))
    assert set(owed) == set(PROLIFIC_IDS)
    assert 0.15 <= float(owed[PROLIFIC_IDS[1]]) < float(owed[PROLIFIC_IDS[0]]) < 0.5
    await expect(page.locator("#payments")).to_contain_text("No new bonus is due")

    shutil.unpack_archive(
        await downloaded(page, press(page, "Download the dataset")), tmp_path / "out", "zip"
    )
    trials = dataset_table(tmp_path / "out", "trials")
    assert [(row["level"], row["reviewed"]) for row in trials[1:]] == [
        ("basic", "true"),
        ("superordinate", "false"),
    ]
    visitors = dataset_table(tmp_path / "out", "participants")
    assert [(row["exit_reason"], row["check_attempts"]) for row in visitors] == [
        ("completed", "2"),
        ("completed", "1"),
    ]
    assert all(float(row["timer_resolution_ms"]) <= 0.1 for row in visitors)
    everything = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))
    for private in (*PROLIFIC_IDS, code, "127.0.0.1"):
        assert private.encode() not in everything
        assert private not in server.log.read_text()
