"""How often the automatic code agrees with Graf et al.'s published levels, and how fast it is.

Run: python benchmarks/coding_agreement.py

Every third pair, in the text order of their ids, is held out: the lexicon and the rules were
written without sight of those pairs. The data may not be redistributed, so agreement is
measured only where REFGAME_REFERENCE_DATA names a folder that holds graf2016/.
"""

import json
import os
import random
import time
from collections.abc import Sequence
from pathlib import Path

from refgame.concepts.coding import Coder
from refgame.concepts.lexicon import bundled_lexicon
from refgame.concepts.manifest import LEVELS, read_manifest
from refgame.concepts.trials import Trial, read_trials, truth
from refgame.resources import DEMO_MANIFEST

UTTERANCES = 23_000


def agreement(folder: Path) -> dict[str, dict[str, float]]:
    manifest = read_manifest(folder / "stimuli.csv")
    table, trials = read_trials(folder / "utterances.csv", manifest)
    coder = Coder(manifest, bundled_lexicon("en"))
    held_out = sorted({trial.row.cells["pair"] for trial in trials})[2::3]

    def measure(part: Sequence[Trial]) -> dict[str, float]:
        coded = [(trial.row, coder.code(trial.utterance, trial.targets)) for trial in part]
        level = [coding.level == row.cells["published_level"] for row, coding in coded]
        return {
            "trials": len(part),
            "level": share(level),
            "modified": share(
                [
                    coding.modified == truth(table, row, "published_modified")
                    for row, coding in coded
                ]
            ),
            "needs_review": share([coding.needs_review for _, coding in coded]),
            "level_where_sure": share(
                [same for same, (_, one) in zip(level, coded, strict=True) if not one.needs_review]
            ),
        }

    return {
        "tuned": measure([one for one in trials if one.row.cells["pair"] not in held_out]),
        "held_out": measure([one for one in trials if one.row.cells["pair"] in held_out]),
    }


def share(marks: Sequence[bool]) -> float:
    return round(sum(marks) / len(marks), 4)


def cpu_seconds_to_code() -> float:
    """A large study's utterances on the demo set, one in ten with a typing error."""
    manifest, rng = read_manifest(DEMO_MANIFEST), random.Random(0)
    trials = []
    for first in rng.choices(manifest.stimuli, k=UTTERANCES):
        level = rng.choice(LEVELS)
        name = first.term(level)
        second = rng.choice([one for one in manifest.stimuli if one.term(level) == name])
        if rng.random() < 0.1:
            at = rng.randrange(len(name))
            name = name[:at] + rng.choice("aeiourstn") + name[at + 1 :]
        text = rng.choice(["", "", "the ", "two ", "small "]) + name + rng.choice(["", "s"])
        trials.append((text, [first, second]))
    start = time.process_time()
    coder = Coder(manifest, bundled_lexicon("en"))
    for text, targets in trials:
        coder.code(text, targets)
    return round(time.process_time() - start, 3)


def main() -> None:
    result: dict[str, object] = {"utterances": UTTERANCES, "cpu_s": cpu_seconds_to_code()}
    if reference := os.environ.get("REFGAME_REFERENCE_DATA"):
        result |= agreement(Path(reference) / "graf2016")
    else:
        print("Agreement skipped: REFGAME_REFERENCE_DATA is unset.")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
