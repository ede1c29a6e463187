"""Made-up exports, for testing the analysis without a server."""

import json

import numpy as np

from refgame.concepts.tables import write_table
from refgame_analysis.simulation import Truth, simulate_times

LEVELS = {"fine": "subordinate", "basic": "basic", "coarse": "superordinate"}
WORDS = {"subordinate": "spotted {}let", "basic": "{}", "superordinate": "living thing"}
ITEMS = ["bird", "dog", "fish", "flower", "insect", "tree"]


def games(pairs, seed=1, *, kinds=("human", "human"), partner="", emergent=False, effect=-0.22):
    """Rows of a trial table: the first trial is practice, and directors have the `effect`."""
    rng = np.random.default_rng(seed)
    design = [("dog", "fine")] + [(item, name) for item in ITEMS for name in LEVELS]
    directors = simulate_times([design], pairs, Truth(effect, 0.3, slope_sd=0.03, lost=0), rng)
    matchers = simulate_times([design], pairs, Truth(0, 0.3, lost=0), rng, log_mean=8.15)
    rows = []
    for at, trial in enumerate(directors.itertuples()):
        number = at % len(design) + 1
        level = LEVELS[trial.condition] if rng.random() < 0.8 else str(rng.choice(list(WORDS)))
        chance = (
            0.2 + 0.04 * number if emergent else 0.95 - 0.4 * (level != LEVELS[trial.condition])
        )
        director_ms, matcher_ms = trial.director_rt_ms, matchers["director_rt_ms"].iloc[at]
        times = {
            "director_rt_ms": director_ms,
            "director_onset_ms": director_ms * rng.uniform(0.3, 0.6),
            "matcher_rt_ms": matcher_ms,
            "matcher_first_click_ms": matcher_ms * rng.uniform(0.6, 0.9),
        }
        seats = dict(zip(["director", "matcher"], kinds, strict=True))
        rows.append(
            {
                "pair": f"{trial.pair} {partner} {'-'.join(kinds)}",
                "trial": number,
                "practice": number == 1,
                "finished": True,
                "display": f"d{number}",
                "item": trial.item,
                "condition": trial.condition,
                "utterance": "ka mi" if emergent else WORDS[level].format(trial.item),
                "correct": bool(rng.random() < chance),
                "level": "" if emergent else level,
                "conjunction": "" if emergent else False,
                **{
                    name: "" if seats[name.split("_")[0]] == "agent" else round(float(ms), 1)
                    for name, ms in times.items()
                },
                **{f"{role}_kind": kind for role, kind in seats.items()},
                **{f"{role}_interrupted": False for role in seats},
                "partner": partner,
                "pair_completed": True,
                "pair_excluded": False,
            }
        )
    return rows


def write_trials(path, rows):
    write_table(path, list(rows[0]), rows)
    return path


def write_export(folder, rows, title="Made-up study", **plan):
    write_trials(folder / "data" / "study-test_task-trials_data.csv", rows)
    seats = {(row["pair"], at, row[at]) for row in rows for at in ("director_kind", "matcher_kind")}
    people = [{"kind": kind, "exit_reason": "completed"} for *_, kind in seats if kind != "agent"]
    write_trials(folder / "data" / "study-test_task-participants_data.csv", people)
    (folder / "materials").mkdir(exist_ok=True)
    study = {"format": 1, "title": title, "settings": {"name": "test", "analysis": plan}}
    (folder / "materials" / "study.json").write_text(json.dumps(study))
    return folder
