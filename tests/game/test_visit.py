import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from refgame.game import commands as c
from refgame.game.visit import after_game, arrive, ask_if_ready, step_visit
from tests.support.games import demo_study

PAY = {"reward": 3, "per_hour": 36, "per_correct": 0.1}  # A cent a second.
TO_LOBBY = [
    c.Consent("a", True),
    c.Proceed("b"),
    c.Check("c", 0, (2, 1)),
    c.Loaded("d", c.Device()),
]


def walk(commands, start=None, now=0, **settings):
    """Ten seconds pass before each command; a deadline comes when it is due."""
    study = demo_study(pay=PAY, **settings)
    visit = start or arrive(study, "human", 0)
    for command in commands:
        now = visit.deadline if command == "deadline" else now + 10
        visit = step_visit(study, visit, c.Deadline(now) if command == "deadline" else command, now)
    return visit


@pytest.mark.parametrize(
    ("commands", "reason", "cents"),
    [
        ([c.Consent("a", False)], "no_consent", 0),
        ([TO_LOBBY[0], "deadline"], "abandoned", 0),
        ([*TO_LOBBY[:2], *(c.Check(f"x{n}", n, (1, 1)) for n in range(3))], "failed_check", 50),
        ([*TO_LOBBY, "deadline"], "no_partner", 940),
        ([*TO_LOBBY, c.Leave(0), "deadline"], "unresponsive", 50),
        ([c.Stop("stopped")], "stopped", 0),
        ([TO_LOBBY[0], c.Leave(0), c.Stop("overtaken")], "overtaken", 10),
        ([*TO_LOBBY, c.Quit("q")], "withdrew", 50),
        ([*TO_LOBBY, c.Stop("overtaken")], "overtaken", 50),
    ],
)
def test_each_exit_has_its_reason_and_amount(commands, reason, cents):
    end = walk(commands).exit
    assert (end.reason, end.owed_cents, end.reward_cents) == (reason, cents, 0)


@pytest.mark.parametrize(
    ("reason", "cents"),
    [("completed", 300 + 120 + 70), ("partner_left", 500 + 70), ("idle", 300 + 70)],
)
def test_a_player_is_paid_for_waiting_too(reason, cents):
    visit = replace(walk(TO_LOBBY), stage="game", seated_at=160, active_at=300, score=7)
    visit = after_game(demo_study(pay=PAY), visit, reason, 500)
    end = visit.exit or walk(["deadline"], visit).exit
    assert (end.reason, end.owed_cents) == (reason, cents)


def test_waiting_is_paid_up_to_a_missed_ready_check():
    asked = ask_if_ready(demo_study(pay=PAY), walk(TO_LOBBY), 840)
    end = walk(["deadline", "deadline"], asked).exit
    assert (end.reason, end.owed_cents) == ("unresponsive", 840)


def test_dawdling_does_not_pay():
    reading = walk(TO_LOBBY[:1])
    assert walk([c.Stop("stopped")], reading, now=1100).exit.owed_cents == 5 * 60
    playing = replace(walk(TO_LOBBY), stage="game", seated_at=50)
    assert after_game(demo_study(pay=PAY), playing, "withdrew", 5000).exit.owed_cents == 300 + 10


def test_a_night_with_the_server_off_is_paid_as_one_longest_wait():
    playing = replace(walk(TO_LOBBY), stage="game", seated_at=40)
    morning = walk([c.Outage(40_000)], playing, now=40_090)
    end = after_game(demo_study(pay=PAY), morning, "partner_left", 40_160).exit
    assert end.owed_cents == 100 + 15 * 60 + 60


def test_a_repeated_answer_costs_no_attempt():
    wrong = c.Check("x", 0, (1, 1))
    visit = walk([*TO_LOBBY[:2], wrong, wrong])
    assert visit.check_attempts == 1
    with pytest.raises(c.Refused, match="stale"):
        walk([replace(wrong, id="y")], visit)


def test_answering_the_ready_check_keeps_the_place_and_missing_it_does_not():
    asked = ask_if_ready(demo_study(pay=PAY), walk(TO_LOBBY), 100)
    assert walk([c.Ready("r")], asked, now=100).place == 40
    assert walk(["deadline"], asked).stage == "away"
    assert walk(["deadline", c.Ready("r")], asked).place == 140


def test_a_fallback_partner_is_offered_not_imposed():
    partners = [{"name": "stand-in", "kind": "bot", "use": "fallback"}]
    offered = walk([*TO_LOBBY, "deadline"], partners=partners)
    assert (offered.stage, offered.partner) == ("offer", "")
    assert walk([c.Ready("r")], offered, partners=partners).partner == "stand-in"
    assert walk([c.Quit("q")], offered, partners=partners).exit.reason == "no_partner"


@pytest.mark.parametrize(
    "answers", [{"age": "old"}, {"partner_belief": "A cat"}, {"comments": "\0"}]
)
def test_an_answer_must_fit_its_question(answers):
    with pytest.raises(c.Refused, match="bad_answer"):
        walk([c.Survey("s", answers)], replace(walk(TO_LOBBY), stage="questionnaire"))


@given(
    st.integers(0, 4),
    st.lists(st.sampled_from([*TO_LOBBY, c.Ready("r"), c.Quit("q"), c.Leave(0), c.Outage(50)])),
)
def test_every_visit_ends_once_whatever_it_is_sent(steps, commands):
    visit = walk(TO_LOBBY[:steps])
    for command in commands:
        with contextlib.suppress(c.Refused):
            before, visit = visit, walk([command], visit, now=visit.active_at)
            assert before.exit in (None, visit.exit)
    assert (visit.exit or walk(["deadline"], visit).exit).owed_cents >= 0
