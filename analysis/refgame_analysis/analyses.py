"""The study's analyses: each pairs a model with the exclusions that led to its rows."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from refgame.study.analysis_plan import AnalysisPlan
from refgame_analysis.cells import LEVELS
from refgame_analysis.model import Family, Model, Priors, encode, make_groups
from refgame_analysis.selection import (
    Selection,
    keep_coded,
    keep_correct,
    keep_people,
    select_games,
    select_times,
)
from refgame_analysis.trials import Trials, UnavailableError

Role: TypeAlias = Literal["director", "matcher"]
Choice: TypeAlias = Literal["expected", "ordinal", "success"]

ONSETS = {"director": "director_onset_ms", "matcher": "matcher_first_click_ms"}
LEAST_PAIRS = 3
LEAST_TRIALS_PER_CONDITION = 3
MOST_CONDITIONS = 8


@dataclass(frozen=True, eq=False)
class Analysis:
    title: str
    model: Model
    selection: Selection


def time_analysis(
    trials: Trials,
    role: Role = "director",
    *,
    onset: bool = False,
    length: bool = False,
    trim: bool = True,
    partner: str | None = None,
) -> Analysis:
    """A role's response time or, with `onset`, its time to the first key or click.

    `length` adds the utterance's characters as a predictor; `trim=False` keeps the slow trials.
    """
    column = ONSETS[role] if onset else f"{role}_rt_ms"
    selection = select_games(trials, partner)
    _require_person(selection, role)
    selection = select_times(selection, column, trim=trim)
    if length:
        trials.require("utterance")
        selection = selection.drop_any(trials.frame["utterance"].isna(), "No utterance recorded")
    _require_enough(selection)
    frame = selection.frame
    model = time_model(frame, column, list(selection.conditions), trials.plan)
    if length:
        model = replace(model, covariates={"length": frame["utterance"].str.len().to_numpy(float)})
    if frame.groupby("condition")[column].nunique().max() == 1:
        raise UnavailableError(
            f"{trials.source}: {column} never varies. Check that it holds the times."
        )
    return Analysis(time_title(role, onset=onset, length=length, trim=trim), model, selection)


def time_title(role: Role, *, onset: bool = False, length: bool = False, trim: bool = True) -> str:
    start = "typing onset" if role == "director" else "first click"
    title = f"{role.title()} {start if onset else 'time'}"
    return title + ", length-adjusted" * length + ", untrimmed" * (not trim)


def time_model(
    frame: pd.DataFrame, column: str, conditions: list[str], plan: AnalysisPlan
) -> Model:
    if column.startswith("matcher"):
        intercept = plan.matcher_intercept_mean, plan.matcher_intercept_sd
    elif column == ONSETS["director"]:
        intercept = plan.onset_intercept_mean, plan.onset_intercept_sd
    else:
        intercept = plan.director_intercept_mean, plan.director_intercept_sd
    priors = Priors(
        *intercept, plan.time_slope_sd, plan.time_group_sd, plan.time_sigma_sd, plan.correlation_lkj
    )
    return _model(frame, column, "lognormal", conditions, priors, plan.time_rope)


CHOICE_TITLES: dict[Choice, str] = {
    "expected": "Use of the expected level",
    "ordinal": "Level chosen (ordinal)",
    "success": "Success by level used",
}


def level_analysis(
    trials: Trials, model: Choice = "expected", *, partner: str | None = None
) -> Analysis:
    """Whether the level was the expected one, which level it was, or what it did for success."""
    trials.require("level")
    plan, selection = trials.plan, select_games(trials, partner)
    if model != "success":
        _require_person(selection, "director")
        selection = keep_people(selection, "director")
    selection = keep_coded(selection)
    _require_enough(selection)
    if model != "ordinal" and (reason := selection.why_no_expected_level):
        raise UnavailableError(f"{trials.source}: {reason}. Add one for each condition.")
    widths = plan.choice_intercept_sd, plan.choice_slope_sd, plan.choice_group_sd
    priors = Priors(0, *widths, lkj=plan.correlation_lkj)
    build = {"expected": _expected, "ordinal": _ordinal, "success": _success}[model]
    return Analysis(CHOICE_TITLES[model], *build(selection, priors, plan))


def _expected(selection: Selection, priors: Priors, plan: AnalysisPlan) -> tuple[Model, Selection]:
    selection = keep_correct(selection)
    _require_enough(selection)
    frame, conditions = selection.frame.assign(expected=selection.expected), selection.conditions
    model = _model(frame, "expected", "bernoulli", list(conditions), priors, plan.choice_rope)
    return model, selection


def _ordinal(selection: Selection, priors: Priors, plan: AnalysisPlan) -> tuple[Model, Selection]:
    selection = keep_correct(selection)
    selection = selection.drop(selection.frame["level"] == "other", "No category noun")
    _require_enough(selection)
    used = [level for level in LEVELS if level in set(selection.frame["level"])]
    if len(used) < 2:
        raise UnavailableError(
            f"{selection.trials.source}: every utterance is {used[0]}, so there is no choice of "
            "level to model. Check the level column."
        )
    frame = selection.frame.assign(level=encode(selection.frame["level"], used))
    priors = replace(priors, intercept_sd=plan.ordinal_sd, slope_sd=plan.ordinal_sd)
    model = _model(frame, "level", "ordinal", list(selection.conditions), priors, plan.choice_rope)
    return replace(model, categories=tuple(used)), selection


def _success(selection: Selection, priors: Priors, plan: AnalysisPlan) -> tuple[Model, Selection]:
    selection.trials.require("correct")
    selection = selection.drop_any(selection.frame["correct"].isna(), "Success not recorded")
    _require_enough(selection)
    uses = ["unexpected", "expected"]
    frame = selection.frame.assign(condition=np.where(selection.expected, uses[1], uses[0]))
    for use in uses:
        if (count := (frame["condition"] == use).sum()) < LEAST_TRIALS_PER_CONDITION:
            raise UnavailableError(
                f"{selection.trials.source}: too few utterances ({count}) are at an {use} level "
                "to compare success. Collect more trials."
            )
    model = _model(frame, "correct", "bernoulli", uses, priors, plan.choice_rope)
    return replace(model, predictor="level"), selection


def _model(
    frame: pd.DataFrame,
    outcome: str,
    family: Family,
    conditions: list[str],
    priors: Priors,
    rope: float,
) -> Model:
    condition = encode(frame["condition"], conditions)
    groups = make_groups(frame, ["pair", "item"], condition)
    observed = frame[outcome].to_numpy(np.float64, copy=True)
    return Model(outcome, family, observed, conditions, condition, groups, priors, rope)


def _require_person(selection: Selection, role: Role) -> None:
    if len(selection.frame) and keep_people(selection, role).frame.empty:
        raise UnavailableError(
            f"{selection.trials.source}: a machine was the {role} in all of these games, and only "
            "participants' times and words are modelled. Choose another role or partner."
        )


def _require_enough(selection: Selection) -> None:
    source, frame, conditions = selection.trials.source, selection.frame, selection.conditions
    losses = "; ".join(f"{s.name.lower()}: {s.dropped}" for s in selection.steps if s.dropped)
    after = f" after exclusions ({losses})" if losses else ""
    if (pairs := frame["pair"].nunique()) < LEAST_PAIRS:
        raise UnavailableError(
            f"{source}: too few pairs. It has {pairs}{after}, and a fit needs at least "
            f"{LEAST_PAIRS}. Collect more games."
        )
    if not 2 <= len(conditions) <= MOST_CONDITIONS:
        raise UnavailableError(
            f"{source}: a fit compares 2 to {MOST_CONDITIONS} conditions, and the condition column "
            f"has {len(conditions)} ({', '.join(conditions[:10])}). Check that column."
        )
    if selection.trials.reference not in (None, *conditions):
        raise UnavailableError(
            f"{source}: {selection.players} never met the reference condition. "
            f"Choose from {', '.join(conditions)}."
        )
    thin = [
        f"{source}: the condition “{name}” has {count or 'no'} trial{'s' * (count != 1)}"
        f"{after}, and a fit needs at least {LEAST_TRIALS_PER_CONDITION}. "
        "Check its spelling, or remove its rows."
        for name in conditions
        if (count := int((frame["condition"] == name).sum())) < LEAST_TRIALS_PER_CONDITION
    ]
    if thin:
        raise UnavailableError(*thin)
