import asyncio
import json
import re

from bs4 import BeautifulSoup

from refgame.agents.scripted import Habits, ScriptedBot
from refgame.rehearsal.visitor import Visitor
from refgame.store.backup import restore_backup
from refgame.study.source import load_study
from tests.support.studies import NO_STEPS, dataset_table, picture_bytes
from tests.support.wire import Tab, experimenter, exported, play, seated_pair, unzip


def settings_form(client, name="test"):
    """What a browser would send if nothing were touched."""
    form, fields = BeautifulSoup(client.get(f"/studies/{name}/settings").text, "html.parser"), {}
    for control in form.select("main [name]"):
        if control.get("type") != "checkbox" or control.has_attr("checked"):
            chosen = control.select_one("[selected]") or control
            value = control.get("value", "on") if control.name == "input" else chosen.text
            fields.setdefault(control["name"], []).append(value)
    return fields


async def test_a_change_is_a_new_version_and_leaves_running_games_alone(
    serve, database_url, tmp_path
):
    server = serve(database_url, steps=NO_STEPS)
    client = experimenter(server)
    before = await seated_pair(server.socket_url)
    assert client.post("/studies/test/settings", data=settings_form(client)).status_code == 303
    assert "Publish as version" not in client.get("/studies/test/open").text

    changes = {"design.seed": "9", "design.practice_trials": "0", "texts.send": "Go"}
    client.post("/studies/test/settings", data=settings_form(client) | changes)
    assert (await Tab(server.socket_url).open()).latest["study"]["texts"]["send"] == "Send"
    client.post("/studies/test/publish")
    server.stop()
    server.start()  # With the old, unchanged study file.
    after = await seated_pair(server.socket_url)
    assert after[0].latest["study"]["texts"]["send"] == "Go"
    await play(*[await (await tab.open()).to_game() for tab in before], range(4))
    await play(*after, range(3))

    out = unzip(client.post("/studies/test/export"), tmp_path / "out")
    assert [row["study_version"] for row in dataset_table(out, "trials")] == ["1"] * 4 + ["2"] * 3
    frozen = [json.loads(path.read_text()) for path in out.glob("materials/**/study.json")]
    assert len({one["fingerprint"] for one in frozen}) == 2


def test_each_kind_of_new_study_opens_and_reaches_every_server(serve, postgres):
    url = postgres.new_database()
    first, second = (experimenter(serve(url, arguments=["--no-demo"])) for _ in range(2))
    for name, start in (("a", "demo"), ("b", "emergent"), ("c", "copy:a")):
        first.post("/studies", data={"name": name, "start": start})
        assert (
            first.post(f"/studies/{name}/settings", data=settings_form(first, name)).status_code
            == 303
        )
        assert first.post(f"/studies/{name}/publish").status_code == 303
        for page in ("", "/open", "/data", "/files", "/report", "/study.toml"):
            assert second.get(f"/studies/{name}{page}").status_code == 200
        address = re.search(r"/pictures/[\w.]+", second.get(f"/studies/{name}/preview").text)[0]
        assert second.get(second.base_url.join(address)).headers["content-type"].startswith("image")
    assert "already a study" in first.post("/studies", data={"name": "A", "start": "own"}).text

    first.post("/studies", data={"name": "d", "start": "boss"})
    first.post("/studies/d/upload", files={"file": ("boss/parrot01.png", picture_bytes(1))})
    assert "57 problems" in second.get("/studies/d/open").text
    assert second.post("/studies/d/publish").status_code == 422


async def test_a_restored_backup_gives_the_same_dataset(serve, database_url, postgres, tmp_path):
    server = serve(database_url, steps=NO_STEPS)
    for trials in (4, 2):
        tabs = await seated_pair(server.socket_url)
        await play(*tabs, range(trials), text="=Vögel")
    (tmp_path / "backup.db").write_bytes(experimenter(server).post("/backup").content)
    await exported(database_url, tmp_path / "live")
    for number, target in enumerate([str(tmp_path / "restored.db"), postgres.new_database()]):
        assert await restore_backup(tmp_path / "backup.db", target) == ["test"]
        await exported(target, tmp_path / str(number))
        for table in ("trials", "pairs", "participants", "events"):
            assert dataset_table(tmp_path / str(number), table) == dataset_table(
                tmp_path / "live", table
            )
    moved = serve(target, arguments=["--no-demo"])
    for tab in tabs:
        tab.url = moved.socket_url
    await play(*[await (await tab.open()).to_game() for tab in tabs], [2, 3])


async def test_erasing_leaves_nothing_of_a_participant_but_pays_their_partner(
    serve, database_url, tmp_path
):
    server = serve(
        database_url, steps=NO_STEPS, recruitment={"entry": "prolific"}, pay={"per_hour": 900}
    )
    ids = ["5eraseme0000000000000000", "5keepme00000000000000000"]
    tabs = await seated_pair(server.socket_url, hellos=[{"recruitment_id": one} for one in ids])
    await play(*tabs, [0, 1], text="my secret words")
    client = experimenter(server)
    client.post("/studies/test/review", data={"utterance": "my secret words", "level.0": "other"})
    assert "Nobody" in client.post("/studies/test/erase", data={"who": "typo"}).text
    assert client.post("/studies/test/erase", data={"who": ids[0]}).status_code == 303
    reasons = {tab.hello["recruitment_id"]: (await tab.exit())["reason"] for tab in tabs}
    assert reasons == {ids[0]: "withdrew", ids[1]: "partner_left"}

    stored = client.post("/backup").content + b"".join(
        path.read_bytes() for path in tmp_path.glob("test.db*")
    )
    assert ids[1].encode() in stored
    assert ids[0].encode() not in stored and b"my secret words" not in stored
    assert await exported(database_url, tmp_path / "out") == []
    assert "Excluded" in client.get("/studies/test/pairs/1").text
    client.post("/studies/test/bonuses")
    assert re.fullmatch(rf"{ids[1]},\d+\.\d\d\n", client.get("/studies/test/bonuses/1").text)
    client.post("/studies/test/bonuses")
    assert client.get("/studies/test/bonuses/2").text == ""


async def test_the_dashboard_sums_and_flags(serve, database_url):
    server = serve(database_url, steps=NO_STEPS, design={"displays_per_condition": 2})
    director, matcher = await seated_pair(server.socket_url)
    for trial in range(7):
        await director.send("say", trial=trial, text="<i>", timing={"first_ms": 1, "rt_ms": 4000})
        await matcher.send(
            "pick", trial=trial, positions=[0, 1], timing={"first_ms": 1, "rt_ms": 99}
        )
    await matcher.exit()
    page = BeautifulSoup(
        experimenter(server).get("/studies/test?shown=flagged").text, "html.parser"
    )
    bars = [tuple(bar.stripped_strings) for bar in page.select(".bar")]
    assert {("Arrived", "2"), ("Completed", "2"), ("basic", "4.0 s"), ("fine", "0.1 s")} <= set(
        bars
    )
    assert page.select_one("td.said").text.strip().startswith("<i>")
    assert "hasty matcher" in page.text


async def test_the_report_button(serve, tmp_path):
    design = {"displays_per_condition": 6}
    server = serve(environment={"REFGAME_REHEARSAL": "1"}, design=design)
    client = experimenter(server)

    async def make_report():
        client.post("/studies/test/report")
        while "Fitting since" in (text := client.get("/studies/test/report").text):
            await asyncio.sleep(0.5)
        return BeautifulSoup(text, "html.parser")

    assert "trial" in (await make_report()).select_one(".problem").text
    study = load_study(tmp_path / "study")
    bot = ScriptedBot(study, Habits())
    await asyncio.gather(*(Visitor(server.socket_url, study, bot, seed=1).run() for _ in range(16)))
    assert (await make_report()).select_one(".done")
    assert "simulated" in client.get("/studies/test/report/page").text.lower()
    assert list(
        unzip(client.get("/studies/test/report/bundle"), tmp_path / "report").rglob("*.pdf")
    )
