"""Choosing whose trials a fit uses and which of them, counting every step."""

from dataclasses import dataclass, replace

import pandas as pd

from refgame.errors import InputError, raise_problems
from refgame_analysis import cells
from refgame_analysis.trials import KEYS, Trials, UnavailableError


@dataclass(frozen=True)
class Step:
    name: str
    dropped: int | None
    """None where the table gave no way to apply the step."""
    left: int
    pairs_left: int


@dataclass(frozen=True, eq=False)
class Selection:
    trials: Trials
    frame: pd.DataFrame
    steps: tuple[Step, ...]
    players: str = "pairs"
    simulated: bool = False
    conditions: tuple[str, ...] = ()
    """Those that these players met, before any exclusion."""
    cutoff_ms: float | None = None

    def drop(self, unwanted: "pd.Series[bool]", name: str) -> "Selection":
        kept = self.frame[~unwanted.loc[self.frame.index]]
        step = Step(name, len(self.frame) - len(kept), len(kept), kept["pair"].nunique())
        return replace(self, frame=kept, steps=(*self.steps, step))

    def drop_any(self, unwanted: "pd.Series[bool]", name: str) -> "Selection":
        """For steps that are worth a line only if they drop something."""
        return self.drop(unwanted, name) if unwanted.loc[self.frame.index].any() else self

    def drop_flagged(self, column: str, value: bool, name: str) -> "Selection":
        if not self.trials.has(column):
            return self
        return self.drop(self.trials.flag(column, default=not value) == value, name)

    def skip(self, name: str, reason: str) -> "Selection":
        step = replace(self.steps[-1], name=f"{name} (not applied: {reason})", dropped=None)
        return replace(self, steps=(*self.steps, step))

    @property
    def why_no_expected_level(self) -> str | None:
        if "level" not in self.frame or self.frame["level"].isna().all():
            return "no coded levels"
        if unknown := [c for c in self.conditions if c not in self.trials.expected_levels]:
            return f"no --expect {unknown[0]}=LEVEL says which level that condition calls for"
        return None

    @property
    def expected(self) -> "pd.Series[bool]":
        """Whether each utterance has its condition's level and is no conjunction."""
        due = self.frame["condition"].map(self.trials.expected_levels)
        joined = self.trials.flag("conjunction", default=False).loc[self.frame.index]
        return (self.frame["level"] == due) & ~joined


def partners(trials: Trials) -> "pd.Series[str]":
    """Per row, the name of the machine partner; empty for two people, or two rehearsal bots."""
    frame = trials.frame
    director, matcher = trials.kinds
    machine = director.where(director != "human", matcher).mask(matcher == "agent", "agent")
    unnamed = machine.where((director != matcher) | (director == "agent"), "")
    if "partner" not in frame:
        return unnamed
    # Between two people, another platform's column of this name can only hold a person's id.
    people = (director == "human") & (matcher == "human")
    return frame["partner"].mask(people | (frame["partner"] == ""), unnamed)


def is_simulated(trials: Trials) -> bool:
    return not any((kind == "human").any() for kind in trials.kinds)


def usable_games(trials: Trials) -> "pd.Series[bool]":
    completed = trials.flag("pair_completed", default=True) | trials.plan.keep_abandoned_games
    return completed & ~trials.flag("pair_excluded", default=False)


def select_games(trials: Trials, partner: str | None = None) -> Selection:
    """The finished main trials of human pairs, or of the people who played with `partner`.

    Where no person took part at all, bots stand in for them and the selection is `simulated`.
    """
    frame, wanted = trials.frame, cells.label(partner or "")
    director, matcher = trials.kinds
    person, names = (director == "human") | (matcher == "human"), partners(trials)
    simulated = not person.any()
    chosen = (names == wanted) & (person | simulated)
    if not chosen.any():
        mixed = ", ".join(sorted(set(names) - {""}))
        raise UnavailableError(
            f"{trials.source}: has no games {f'with “{partner}”' if wanted else 'of two people'}."
            + (
                " Games with a bot or an agent are never pooled with human pairs. To fit those "
                f"of one partner by themselves, add --partner with one of: {mixed}."
                if mixed
                else ""
            )
        )
    players = f"{'bots' if simulated else 'people'} playing with “{wanted}”"
    if not wanted:
        players = "bot pairs" if simulated else "human pairs"
    start = Step("Trials in the table", 0, len(frame), frame["pair"].nunique())
    selection = Selection(trials, frame, (start,), players, simulated)
    selection = selection.drop_any(~chosen, f"Games other than {players}")
    selection = selection.drop_flagged(
        "pair_excluded", True, "Pairs that the experimenter excluded"
    )
    if trials.has("pair_completed"):
        selection = selection.drop(~usable_games(trials), "Abandoned or still running games")
    selection = selection.drop_flagged("practice", True, "Practice trials")
    met = set(selection.frame["condition"])
    selection = selection.drop_flagged("finished", False, "Unfinished trials")
    raise_problems(
        f"{trials.source}, row {row}: {column} is empty. Fill it in, or remove the row."
        for column in KEYS
        for row in selection.frame.index[selection.frame[column] == ""]
    )
    return replace(selection, conditions=tuple(c for c in trials.conditions if c in met))


def keep_people(selection: Selection, role: str) -> Selection:
    """In a mixed game, only one seat's times and words are a participant's."""
    director, matcher = selection.trials.kinds
    kind = director if role == "director" else matcher
    machine = kind != ("bot" if selection.simulated else "human")
    return selection.drop_any(machine, f"A machine was the {role}")


def keep_correct(selection: Selection) -> Selection:
    name = "The matcher chose wrongly"
    if selection.trials.plan.exclusions == "none":
        return selection
    if not selection.trials.has("correct"):
        return selection.skip(name, "no column named correct")
    selection = selection.drop_any(selection.frame["correct"].isna(), "Success not recorded")
    return selection.drop_flagged("correct", False, name)


def keep_coded(selection: Selection) -> Selection:
    return selection.drop_any(selection.frame["level"].isna(), "Level not coded")


def select_times(selection: Selection, column: str, *, trim: bool = True) -> Selection:
    """Our own exclusions for one column of times, then the paper's three in their order."""
    trials, role = selection.trials, column.split("_")[0]
    trials.require(column)
    selection = keep_people(selection, role)
    selection = selection.drop_flagged(f"{role}_interrupted", True, "Interrupted times")
    selection = selection.drop_any(trials.frame[column].isna(), "Time not recorded")
    if not column.endswith("_rt_ms"):
        selection = selection.drop_any(trials.frame[column] == 0, "Input began with the display")
    _check_times(trials.source, selection.frame[column], column)
    if trials.plan.exclusions == "none":
        return selection
    reason, name = selection.why_no_expected_level, "Not the expected level"
    selection = keep_correct(selection)
    if reason:
        selection = selection.skip(name, reason)
    else:
        selection = keep_coded(selection)
        selection = selection.drop(~selection.expected, name)
    if not trim or len(selection.frame) < 3:
        return selection
    if role == "matcher" and trials.plan.drop_slowest_matcher_time:
        slowest = selection.frame[column].rank(method="first", ascending=False) == 1
        selection = selection.drop(slowest, "The slowest time")
    times = selection.frame[column]
    cutoff = float(times.mean() + trials.plan.trim_sd * times.std())
    name = f"Slower than the mean + {trials.plan.trim_sd:g} SD"
    return replace(selection.drop(times > cutoff, name), cutoff_ms=cutoff)


def _check_times(source: str, times: "pd.Series[float]", column: str) -> None:
    raise_problems(
        f"{source}, row {row}: {column} is {time:g}, and a time must be positive. "
        "Correct it, or leave the cell empty if there is no time."
        for row, time in times[times <= 0].items()
    )
    if times.median() < cells.LEAST_TYPICAL_MS:
        raise InputError(
            f"{source}: the median of {column} is {times.median():g}, which looks like seconds. "
            "Give the times in milliseconds."
        )
