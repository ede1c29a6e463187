"""Games over real sockets, on both databases."""

import asyncio
import json
import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select
from websockets.exceptions import ConnectionClosed

from refgame.game.commands import GameCommand
from refgame.game.rules import step
from refgame.game.state import opening_state
from refgame.store import tables
from refgame.store.database import open_database
from refgame.store.moves import load_games
from refgame.store.records import Catalogue
from refgame.study.source import load_study
from refgame.web.protocol import MOST_MESSAGE_BYTES
from tests.support.studies import NO_STEPS, dataset_table
from tests.support.wire import TIMING, Tab, exported, play, seated_pair

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
KINDS = ["say", "pick", "hello", "consent", "survey", "loaded", "join", "leave", "stop", "deadline"]
FIELDS = ["trial", "text", "positions", "timing", "answers", "connection", "reason", "seat", "game"]
NONSENSE = st.text() | st.builds(
    lambda kind, key, rest: json.dumps({"type": kind, "id": key} | rest),
    st.sampled_from(KINDS),
    st.just("x") | JSON,
    st.dictionaries(st.sampled_from(FIELDS), JSON, max_size=4),
)


def replayed(connection):
    ((setup, stored),) = load_games(connection, Catalogue(), ["test:1"])
    started_at = connection.scalar(select(tables.games.c.started_at))
    state = opening_state(setup.plan, (1, 1), started_at)
    for event in connection.execute(select(tables.events).order_by(tables.events.c.sequence)):
        command = msgspec.json.decode(event.command, type=GameCommand)
        state = step(setup.plan, state, event.seat, command, event.at)[0]
    return state, stored


async def test_a_game_survives_kill_9_in_mid_trial(serve, database_url, tmp_path):
    server = serve(database_url, steps=NO_STEPS)
    director, matcher = await seated_pair(server.socket_url)
    await play(director, matcher, [0])
    said = {"id": "once", "trial": 1, "text": "=1+1 🦜 <b>", "timing": TIMING}
    await director.socket.send(json.dumps({"type": "say"} | said))
    shown = await matcher.until("game", trial=1, your_turn=True)
    server.kill()
    server.start()
    for tab in (director, matcher):
        await (await tab.open()).to_game()
    assert matcher.latest["game"] == shown
    assert await director.send("say", **said) is None
    await play(director, matcher, [1, 2, 3])
    assert (await matcher.exit())["reason"] == "completed"

    trials = await exported(database_url, tmp_path / "out")
    assert [row["utterance"] for row in trials] == ["thing", said["text"], "thing", "thing"]
    assert [row["matcher_interrupted"] for row in trials] == ["false", "true", "false", "false"]
    assert {(row["director_interrupted"], row["correct"]) for row in trials} == {("false", "true")}
    events = [row["event"] for row in dataset_table(tmp_path / "out", "events")]
    assert (events.count("say"), events.count("pick")) == (4, 4)
    async with open_database(database_url) as database:
        rebuilt, stored = await database.read(replayed)
    assert rebuilt == stored


async def test_bad_messages_are_refused_and_harm_no_game(serve, database_url, tmp_path):
    server = serve(database_url, steps=NO_STEPS)
    director, matcher = await seated_pair(server.socket_url)
    samples = ["[" * 100_000, '{"type":"say","id":"x","trial":0,"text":"\\ud800"}']
    given(NONSENSE)(lambda text: samples.append(text))()
    for number, text in enumerate(samples):
        if number % 40 == 39:  # A new socket, to stay under the rate limit.
            await (await matcher.open()).to_game()
        await matcher.socket.send(text)
        while (await matcher.receive())["type"] != "refused":
            pass
    assert await matcher.send("pick", trial=0, positions=[0, 1], timing=TIMING) == "out_of_turn"
    assert await director.send("say", trial=0, text="\0", timing=TIMING) == "bad_text"
    assert await director.send("say", trial=0, text="a", timing=TIMING, seat=1) == "malformed"
    await play(director, matcher, [0])
    assert await director.send("say", trial=0, text="late", timing=TIMING) == "stale"

    with pytest.raises(ConnectionClosed):
        await director.send("say", trial=1, text="a" * MOST_MESSAGE_BYTES, timing=TIMING)
    await (await director.open()).to_game()
    for _ in range(100):
        await director.socket.send('{"type":"ping"}')
    assert (await director.until("closed"))["reason"] == "too_fast"
    await (await director.open()).to_game()
    await play(director, matcher, [1, 2, 3])
    assert [row["utterance"] for row in await exported(database_url, tmp_path / "out")] == [
        "thing"
    ] * 4


async def test_nothing_that_the_matcher_gets_names_a_picture_or_another_game(serve, tmp_path):
    server = serve(design={"feedback": "never"})
    director, matcher = await seated_pair(server.socket_url)
    neighbours = await seated_pair(server.socket_url)
    await play(*neighbours, [0], text="next door")
    await play(director, matcher, range(4))
    await matcher.until("visit", stage="questionnaire")
    heard = " ".join(matcher.heard).lower()
    study = load_study(tmp_path / "study")
    for word in (
        *study.manifest.terms("subordinate"),
        *study.manifest.terms("basic"),
        "noto",
        "next door",
    ):
        assert not re.search(rf"\b{word}\b", heard)
    assert not re.search(r'"(targets|condition|answer)"|"correct":(true|false)', heard)
    assert matcher.latest["study"]["pictures"] == sorted(matcher.latest["study"]["pictures"])


async def test_a_vanished_partner_gets_a_grace_time_but_an_outage_counts_against_nobody(
    serve, database_url
):
    server = serve(database_url, steps=NO_STEPS, time_limits={"grace_seconds": 3})
    director, matcher = await seated_pair(server.socket_url)
    server.stop()
    await asyncio.sleep(4)
    server.start()
    for tab in (director, matcher):
        await (await tab.open()).to_game()
    await play(director, matcher, [0])
    await director.send("say", trial=1, text="anyone?", timing=TIMING)
    await matcher.socket.close()
    assert (await director.exit())["reason"] == "partner_left"
    assert director.latest["game"].get("role") is None
    assert any("partner_away" in text for text in director.heard[-4:])
    assert (await (await matcher.open()).exit())["reason"] == "vanished"


async def test_partners_on_two_servers_play_through_a_rolling_restart(serve, postgres):
    url = postgres.new_database()
    servers = [serve(url, steps=NO_STEPS) for _ in range(2)]
    tabs = await seated_pair(*(server.socket_url for server in servers))
    for trial, server in enumerate(servers):
        await play(*tabs, [trial])
        server.stop()
        server.start()
        await (await next(tab for tab in tabs if tab.url == server.socket_url).open()).to_game()
    await play(*tabs, [2, 3])
    assert [(await tab.exit())["reason"] for tab in tabs] == ["completed"] * 2


async def test_an_agent_resumes_after_a_restart(serve):
    partner = {"name": "a", "checkpoint": "bundled:words", "seat": "director", "delay_seconds": 1.5}
    server = serve(partners=[partner | {"disclose": False}], recruitment={"pairs": 0})
    tab = await (await (await Tab(server.socket_url).open()).to_lobby()).to_game()
    assert "computer_partner" not in tab.latest["visit"]
    server.kill()
    server.start()
    assert (await (await tab.open()).until("game", your_turn=True))["message"]


async def test_an_agent_failure_ends_that_one_game_with_pay(serve):
    serve.tolerates_errors = True
    partner = {"name": "a", "checkpoint": "bundled:words", "use": "chosen", "delay_seconds": 0}
    server = serve(partners=[partner], steps=NO_STEPS, pay={"per_hour": 9000})
    async with open_database(server.database) as database:
        damage = tables.assets.update().values(content=b"damaged")
        await database.write(lambda connection: connection.execute(damage))
    people = await seated_pair(server.socket_url)
    end = await (
        await (await Tab(server.socket_url, partner="a", role="matcher").open()).to_lobby()
    ).exit()
    assert end["reason"] == "agent_failed" and end["amount"] and end["code"]
    await play(*people, range(4))
