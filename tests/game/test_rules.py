import msgspec
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from msgspec.structs import replace

from refgame.game import commands as c
from refgame.game.rules import step
from refgame.game.state import Event, opening_state
from refgame.game.views import view
from tests.support.games import demo_study, plan_for

TIMING = c.Timing(100, 200)
SHORT = {"displays_per_condition": 1, "practice_trials": 1, "feedback_seconds": 0}


class Table:
    def __init__(self, **design):
        self.study = demo_study(design=SHORT | design)
        self.plan = plan_for(self.study)
        self.state = opening_state(self.plan, (1, 1), 0)
        self.events = []

    def do(self, seat, command, now=1):
        self.state, events = step(self.plan, self.state, seat, command, now)
        self.events += events

    def see(self, seat):
        return view(self.plan, self.state, seat, self.study.addresses, 1)

    def say(self):
        trial = self.state.trial
        self.do(self.plan.trials[trial].director, c.Say(f"s{trial}", trial, "bird", TIMING))

    def pick(self):
        trial = self.plan.trials[self.state.trial]
        positions = tuple(trial.matcher_slots.index(slot) for slot in (0, 1))
        self.do(
            1 - trial.director, c.Pick(f"p{self.state.trial}", self.state.trial, positions, TIMING)
        )


@pytest.mark.parametrize(
    ("said", "seat", "command", "reason"),
    [
        (False, 1, c.Pick("a", 0, (0, 1), TIMING), "out_of_turn"),
        (False, 1, c.Say("a", 0, "bird", TIMING), "out_of_turn"),
        (False, 0, c.Pick("a", 0, (0, 1), TIMING), "out_of_turn"),
        (False, 0, c.Say("a", 1, "bird", TIMING), "stale"),
        (False, 0, c.Say("a", 0, " \t", TIMING), "bad_text"),
        (False, 0, c.Say("a", 0, "a\0b", TIMING), "bad_text"),
        (False, 0, c.Say("a", 0, "a" * 101, TIMING), "too_long"),
        (False, 0, c.Say("a", 0, "bird"), "bad_timing"),
        (False, 0, c.Say("a", 0, "bird", c.Timing(9, 1)), "bad_timing"),
        (True, 0, c.Say("a", 0, "again", TIMING), "out_of_turn"),
        *[
            (True, 1, c.Pick("a", 0, bad, TIMING), "bad_choice")
            for bad in [(), (1, 1), (0, 4), (-1, 0), (0, 1, 2)]
        ],
    ],
)
def test_a_wrong_move_is_refused(said, seat, command, reason):
    table = Table()
    if said:
        table.say()
    with pytest.raises(c.Refused, match=reason):
        table.do(seat, command)


@pytest.mark.parametrize("preview", [False, True])
def test_the_matchers_view_is_the_same_whichever_group_is_framed(preview):
    table = Table(matcher_preview=preview)
    trial = table.plan.trials[0]
    reframed = replace(
        trial,
        pictures=trial.pictures[2:] + trial.pictures[:2],
        matcher_slots=tuple((slot + 2) % 4 for slot in trial.matcher_slots),
        director_slots=(3, 1, 0, 2),
    )
    other = replace(table.plan, trials=(reframed, *table.plan.trials[:0:-1]))
    for said in (False, True):
        if said:
            table.say()
        assert (table.see(1).pictures is not None) == (said or preview)
        assert table.see(1) == view(other, table.state, 1, table.study.addresses, 1)


@pytest.mark.parametrize(
    ("feedback", "shown", "score"),
    [("always", [1, 1, 1, 1], 3), ("practice", [1, 0, 0, 0], None), ("never", [0] * 4, None)],
)
def test_feedback_and_score_follow_the_setting(feedback, shown, score):
    table = Table(feedback=feedback)
    for count in shown:
        table.say()
        table.pick()
        for seat in (0, 1):
            assert len(table.see(seat).earlier) == count
            assert all(sorted(one.selection) == one.targets for one in table.see(seat).earlier)
    assert (table.see(0).score, table.state.exits) == (score, ("completed", "completed"))


def test_roles_swap_after_each_block():
    assert [trial.director for trial in Table(blocks=3, roles="swap").plan.trials] == [0] * 4 + [
        1
    ] * 3 + [0] * 3


def test_only_a_drop_during_ones_own_turn_interrupts():
    table = Table()
    table.do(0, c.Join(2))
    table.do(1, c.Leave(1))
    table.say()
    table.do(1, c.Join(2))  # The message arrived while they were away, so they see it only now.
    table.do(1, c.Leave(1))  # Late news of the old socket.
    table.pick()
    (result,) = table.state.results
    assert (result.message.timing.interrupted, result.timing.interrupted) == (True, False)
    assert table.state.away_until == (None, None)


def test_idling_brings_a_warning_and_then_the_end():
    table = Table()
    table.do(None, c.Deadline(89), 89)
    assert not table.events
    table.do(None, c.Deadline(90), 90)
    assert [table.see(seat).notice.kind for seat in (0, 1)] == ["idle_you", "idle_partner"]
    table.do(None, c.Deadline(150), 150)
    assert table.state.exits == ("idle", "partner_left")


def test_a_partners_drop_does_not_disturb_a_timed_turn():
    table = Table()
    table.do(1, c.Leave(1))
    assert table.see(0).notice is None
    table.say()
    assert table.see(0).notice.kind == "partner_away"


def test_our_own_outage_times_nobody_out():
    table = Table()
    table.do(1, c.Leave(1), 10)
    table.do(None, c.Outage(3600), 3620)
    table.do(None, c.Deadline(3621), 3621)
    assert (table.state.exits, table.state.deadline) == (None, 3680)
    table.do(None, c.Deadline(3680), 3680)
    assert table.state.exits == ("partner_left", "vanished")


class AnyCommands(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.table, self.now = Table(blocks=2, roles="swap"), 0

    def attempt(self, seat, command):
        before = self.table.state
        try:
            self.table.do(seat, command, self.now)
        except c.Refused:
            return
        after = self.table.state
        assert after.trial - before.trial in (0, 1) and (not before.exits or after is before)
        if isinstance(command, c.Sent):
            assert step(self.table.plan, after, seat, command, self.now) == (after, ())

    @rule()
    def play_on(self):
        if not self.table.state.exits:
            (self.table.pick if self.table.state.message else self.table.say)()

    @rule(
        seat=st.integers(0, 1),
        key=st.sampled_from("abc"),
        offset=st.integers(-1, 1),
        content=st.text(max_size=5) | st.lists(st.integers(-1, 4), max_size=3).map(tuple),
    )
    def move(self, seat, key, offset, content):
        kind = c.Say if isinstance(content, str) else c.Pick
        self.attempt(seat, kind(key, max(0, self.table.state.trial + offset), content, TIMING))

    @rule(seat=st.integers(0, 1), kind=st.sampled_from([c.Join, c.Leave]), number=st.integers(1, 5))
    def connect(self, seat, kind, number):
        self.attempt(seat, kind(number))

    @rule(seconds=st.integers(0, 40), outage=st.booleans())
    def wait(self, seconds, outage):
        self.now += seconds
        self.attempt(None, c.Outage(float(seconds)) if outage else c.Deadline(float(self.now)))

    @invariant()
    def the_stored_events_rebuild_the_state(self):
        replay = Table(blocks=2, roles="swap")
        for event in msgspec.json.decode(msgspec.json.encode(self.table.events), type=list[Event]):
            replay.do(event.seat, event.command, event.at)
        assert replay.state == self.table.state
        assert replay.state.sequence == len(self.table.events)

    @invariant()
    def an_unfinished_game_has_a_deadline_and_a_matcher_no_targets(self):
        assert (self.table.state.deadline is None) == bool(self.table.state.exits)
        views = [self.table.see(seat) for seat in (0, 1)]
        assert all(seen.targets is None for seen in views if seen.role != "director")


TestAnyCommands = AnyCommands.TestCase
TestAnyCommands.settings = settings(max_examples=30, stateful_step_count=40)
