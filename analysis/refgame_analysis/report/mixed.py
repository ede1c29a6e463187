"""Games with a bot or an agent: how people learn each partner, and how partners name things."""

import itertools
import math

import numpy as np
import pandas as pd

from refgame_analysis.report.tables import ALL_LEVELS, bootstrap_mean, resampled_means
from refgame_analysis.selection import is_simulated, partners, usable_games
from refgame_analysis.trials import Trials, order_conditions

MOST_POINTS_PER_CURVE = 10


def seated(trials: Trials) -> pd.DataFrame:
    """Finished trials, with each one's `partner` and the `seat` of its person (or stand-in bot)."""
    player = "bot" if is_simulated(trials) else "human"
    directs, matches = (kind == player for kind in trials.kinds)
    seat = pd.Series("both", index=directs.index).mask(directs & ~matches, "director")
    frame = trials.frame.assign(
        partner=partners(trials),
        seat=seat.mask(matches & ~directs, "matcher"),
        practice=trials.flag("practice", default=False),
    )
    wanted = (directs | matches | is_simulated(trials)) & trials.flag("finished", default=True)
    return frame[wanted & usable_games(trials)]


def learning_curves(trials: Trials, seed: int) -> pd.DataFrame:
    """Accuracy over the game, practice included, since learning starts there."""
    frame = _scored(trials)
    if frame.empty:
        return frame
    size = math.ceil(frame["trial"].max() / MOST_POINTS_PER_CURVE)
    return pd.DataFrame(
        {
            "seat": seat,
            "partner": partner,
            "first_trial": int(part["trial"].min()),
            "last_trial": int(part["trial"].max()),
            "games": part["pair"].nunique(),
            **_accuracy(part, seed),
        }
        for (seat, partner, _), part in frame.groupby(
            ["seat", "partner", (frame["trial"] - 1) // size]
        )
    )


def accuracy_by_partner(trials: Trials, seed: int) -> pd.DataFrame:
    frame, rows = _scored(trials), []
    for (partner, seat), part in frame.groupby(["partner", "seat"]) if len(frame) else ():
        place = part["trial"] / part["trial"].max()
        checkpoints = sorted({name[:8] for name in part.get("partner_checkpoint", [])} - {""})
        rows.append(
            {
                "partner": partner,
                "seat": seat,
                "checkpoint": ", ".join(checkpoints),
                "games": part["pair"].nunique(),
                **_accuracy(part, seed),
                "first_third": part["correct"][place <= 1 / 3].astype(float).mean(),
                "last_third": part["correct"][place > 2 / 3].astype(float).mean(),
            }
        )
    return pd.DataFrame(rows)


def partner_differences(trials: Trials, seed: int) -> pd.DataFrame:
    """Differences in accuracy between every two partners whom people met in the same seat."""
    frame, rng, rows = _scored(trials), np.random.default_rng(seed), []
    for seat, games in frame.groupby("seat") if len(frame) else ():
        for (one, first), (other, second) in itertools.combinations(games.groupby("partner"), 2):
            a, b = (resampled_means(x["correct"], x["pair"], rng) for x in (first, second))
            gap = float(first["correct"].mean() - second["correct"].mean())
            rows.append((seat, f"{one} − {other}", gap, *np.quantile(a - b, [0.025, 0.975])))
    return pd.DataFrame(
        rows, columns=["seat", "partners", "difference", "share_lower", "share_upper"]
    )


def levels_side_by_side(trials: Trials) -> pd.DataFrame:
    """Each machine director beside people, on displays that both named, each counting once.

    The people are the directors of human pairs or, failing those, people who directed a machine.
    """
    if not (trials.has("level") and trials.has("display")):
        return pd.DataFrame()
    frame = seated(trials)
    frame = frame[~frame["practice"] & frame["level"].notna() & (frame["display"] != "")]
    who = "bots" if is_simulated(trials) else "people"
    people, label = frame[frame["partner"] == ""], f"{who} in pairs"
    if people.empty:
        people, label = frame[frame["seat"] == "director"], f"{who} directing a machine"
    machines = frame[(frame["partner"] != "") & (frame["seat"] == "matcher")]
    rows = []
    for partner, machine in machines.groupby("partner"):
        shared = set(machine["display"]) & set(people["display"])
        for condition in order_conditions(set(machine["condition"])):
            for director, said in ((label, people), (partner, machine)):
                part = said[said["display"].isin(shared) & (said["condition"] == condition)]
                if part.empty:
                    continue
                shares = pd.crosstab(part["display"], part["level"], normalize="index")
                row = {"partner": partner, "condition": condition, "director": director}
                means = shares.mean().reindex(ALL_LEVELS, fill_value=0.0)
                rows.append(row | {"displays": len(shares), "trials": len(part), **means})
    return pd.DataFrame(rows)


def _scored(trials: Trials) -> pd.DataFrame:
    frame = seated(trials)
    if not trials.has("correct") or (frame["partner"] == "").all():
        return pd.DataFrame()
    numbers = pd.to_numeric(frame.get("trial", pd.Series(index=frame.index)), errors="coerce")
    frame = frame.assign(
        trial=numbers if numbers.notna().all() else frame.groupby("pair").cumcount() + 1,
        partner=frame["partner"].replace("", "another bot" if is_simulated(trials) else "a person"),
    )
    return frame.dropna(subset="correct")


def _accuracy(part: pd.DataFrame, seed: int) -> dict[str, float]:
    mean = bootstrap_mean(part["correct"], part["pair"], seed)
    return {"accuracy": mean["mean"], "share_lower": mean["lower"], "share_upper": mean["upper"]}
