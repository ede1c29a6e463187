"""The ways in which online pair studies have failed, as things that must hold."""

import asyncio
from collections import Counter

from tests.support.proxy import Proxy
from tests.support.studies import NO_STEPS, dataset_table
from tests.support.wire import Tab, experimenter, exported, play, seated_pair

SONA = "https://school.example/webstudy_credit.aspx?experiment_id=1&credit_token=T&survey_code=XXXX"


async def waiting(url, **hello):
    return await (await Tab(url, **hello).open()).to_lobby()


async def test_a_rush_over_two_processes_seats_everyone_once(serve, postgres, tmp_path):
    url = postgres.new_database()
    servers = [serve(url, steps=NO_STEPS, recruitment={"pairs": 100}) for _ in range(2)]

    async def arrive(number):
        return await (await waiting(servers[number % 2].socket_url)).to_game()

    tabs = await asyncio.gather(*map(arrive, range(120)))
    seats = {(tab.latest["game"]["pair"], tab.latest["game"]["role"]) for tab in tabs}
    assert seats == {(pair, role) for pair in range(1, 61) for role in ("director", "matcher")}
    pairs = await exported(url, tmp_path / "out", "pairs")
    assert Counter(row["list"] for row in pairs) == {"1": 30, "2": 30}


async def test_only_live_and_attentive_people_are_paired(serve, database_url):
    url = serve(database_url, steps=NO_STEPS, time_limits={"ready_seconds": 2}).socket_url
    reader = await Tab(url).open()
    await (await waiting(url)).socket.close()
    unattended = await waiting(url)
    await asyncio.sleep(5.2)
    present = await waiting(url)
    await unattended.until("visit", stage="away")
    assert "game" not in present.latest
    await asyncio.gather(present.to_game(), (await waiting(url)).to_game())
    assert reader.latest["visit"]["stage"] == "instructions"
    assert await unattended.send("ready") is None
    assert unattended.latest["visit"]["stage"] == "lobby"


async def test_paired_or_sent_home_never_both(serve, database_url, tmp_path):
    url = serve(database_url, steps=NO_STEPS, time_limits={"lobby_minutes": 0.002}).socket_url

    async def arrive(delay):
        await asyncio.sleep(delay)
        tab = await waiting(url)
        while tab.latest["visit"]["stage"] == "lobby":
            await tab.receive()
        return tab

    tabs = await asyncio.gather(*(arrive(number**2 / 50) for number in range(15)))
    await exported(database_url, tmp_path / "out")
    rows = dataset_table(tmp_path / "out", "participants")
    assert {(bool(row["pair"]), row["exit_reason"]) for row in rows} == {
        (True, ""),
        (False, "no_partner"),
    }
    assert set(Counter(row["pair"] for row in rows if row["pair"]).values()) == {2}
    assert sum(tab.latest["visit"]["stage"] == "game" for tab in tabs) == sum(
        bool(row["pair"]) for row in rows
    )


async def test_the_quota_counts_usable_pairs(serve, database_url, tmp_path):
    server = serve(
        database_url,
        steps={"questionnaire": False},
        recruitment={"pairs": 1},
        pay={"per_hour": 900},
    )
    url = server.socket_url
    undecided, reading = await Tab(url).open(), await Tab(url).open()
    await reading.send("consent", agree=True)
    quitters = await seated_pair(url)
    late = await Tab(url).open()
    assert (await late.exit())["reason"] == "full"

    await quitters[0].send("quit")
    assert [(await tab.exit())["reason"] for tab in quitters] == ["withdrew", "partner_left"]
    assert (await late.open()).latest["visit"]["stage"] == "consent"
    await play(*await seated_pair(url), range(4))
    overtaken = await reading.exit()
    assert overtaken["reason"] == "overtaken" and overtaken["amount"]
    assert (await undecided.exit())["reason"] == "full"
    assert overtaken["code"] != (await undecided.exit())["code"]

    experimenter(server).post("/studies/test/pairs/2/exclude", data={"reason": "talked"})
    await seated_pair(url)
    pairs = await exported(database_url, tmp_path / "out", "pairs")
    assert [(row["list"], row["exclusion_reason"]) for row in pairs] == [
        ("1", ""),
        ("1", "talked"),
        ("1", ""),
    ]


async def test_a_prolific_id_resumes_or_sees_its_exit(serve, database_url):
    url = serve(database_url, recruitment={"entry": "prolific"}).socket_url
    for bad in ("", "{{%PROLIFIC_PID%}}", "=cmd|x"):
        assert (await Tab(url, recruitment_id=bad).open()).latest["closed"]["reason"] == "bad_link"
    first = await waiting(url, recruitment_id="abc123")
    second = await Tab(url, recruitment_id="ABC123").open()
    assert second.latest["visit"]["participant"] == first.latest["visit"]["participant"]
    assert (await first.until("closed"))["reason"] == "other_tab"
    await second.send("quit")
    assert await (await Tab(url, recruitment_id="abc123").open()).exit() == await second.exit()


async def test_a_sona_code_alone_resumes_nothing(serve):
    url = serve(recruitment={"entry": "sona", "return_url": SONA}).socket_url
    owner = await waiting(url, recruitment_id="4711")
    assert (await Tab(url, recruitment_id="4711").open()).latest["closed"][
        "reason"
    ] == "already_used"
    await (await owner.open()).send("quit")
    assert (await owner.exit())["link"] == SONA.replace("XXXX", "{id}")
    decliner = await Tab(url, recruitment_id="12").open()
    await decliner.send("consent", agree=False)
    assert (await decliner.exit())["link"] == ""


async def test_a_silent_tab_outlasts_a_proxy_that_closes_quiet_sockets(serve):
    server = serve(steps=NO_STEPS)
    async with Proxy([server.port]) as proxy:
        silent = await waiting(proxy.socket_url)
        await asyncio.sleep(19)
        assert proxy.close_idle(18) == 0
        await asyncio.gather(silent.to_game(), (await waiting(server.socket_url)).to_game())


async def test_pausing_keeps_those_inside_and_closing_pays_them(serve):
    server = serve(steps=NO_STEPS, pay={"per_hour": 900})
    client, url = experimenter(server), server.socket_url
    players, inside = await seated_pair(url), await Tab(url).open()
    client.post("/studies/test/status", data={"status": "paused"})
    assert (await Tab(url).open()).latest["closed"]["reason"] == "not_open"
    await inside.to_lobby()
    client.post("/studies/test/status", data={"status": "closed"})
    assert (await inside.exit())["reason"] == "stopped" and (await inside.exit())["amount"]
    await play(*players, [0])
    client.post("/studies/test/pairs/1/stop")
    assert [(await tab.exit())["reason"] for tab in players] == ["stopped"] * 2


async def test_agent_games_never_count_toward_the_pairs(serve, tmp_path):
    partner = {"name": "stand-in", "kind": "bot", "use": "fallback", "delay_seconds": 0}
    server = serve(
        partners=[partner], recruitment={"pairs": 1}, time_limits={"lobby_minutes": 0.02}
    )
    alone = await waiting(server.socket_url)
    await alone.until("visit", stage="offer")
    await alone.send("ready")
    assert (await alone.to_game()).latest["visit"]["computer_partner"]
    assert (await Tab(server.socket_url, partner="stand-in").open()).latest["closed"][
        "reason"
    ] == "bad_link"
    await seated_pair(server.socket_url)
    assert [
        row["partner"] for row in await exported(server.database, tmp_path / "out", "pairs")
    ] == ["stand-in", ""]
