"""What `refgame teach` costs, and how well and how quickly its agents play.

Run: python benchmarks/word_agents.py

The listener is also taught on two thirds of Graf et al.'s pairs and tested on the held-out
third of coding_agreement.py, where REFGAME_REFERENCE_DATA names a folder that holds graf2016/.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

import numpy as np

from refgame.agents.checkpoints import read_checkpoint
from refgame.agents.words import SpeakerKind, WordAgent
from refgame.concepts.coding import Coder
from refgame.concepts.lexicon import bundled_lexicon
from refgame.concepts.manifest import Manifest, read_manifest
from refgame.concepts.tables import write_table
from refgame.concepts.trials import Trial, read_trials
from refgame.resources import DEMO_MANIFEST
from refgame.training.teaching.assessment import draw_displays, replay, self_play

DISPLAYS_PER_CONDITION = 500
LONGEST_MESSAGE = 200


def teach(out: Path, *options: object) -> float:
    """CPU seconds of the whole command, with nothing compiled beforehand."""
    command = [sys.executable, "-m", "refgame", "teach", "--out", *map(str, (out, *options))]
    before = os.times()
    cold = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    subprocess.run(command, check=True, env=cold)
    after = os.times()
    return round(sum(after[2:4]) - sum(before[2:4]), 1)


def move_times(agent: WordAgent, manifest: Manifest) -> dict[str, float]:
    """The 99th percentile, in CPU milliseconds; the listener gets the longest allowed message."""
    rng = random.Random(1)
    speaking, listening = [], []
    for display in draw_displays(manifest, 100, rng):
        targets = [manifest.by_image[image] for image in display.targets]
        distractors = [manifest.by_image[image] for image in display.distractors]
        message = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=LONGEST_MESSAGE))
        start = time.process_time()
        agent.speak(targets, distractors, rng)
        spoken = time.process_time()
        agent.choose(message, [*targets, *distractors], len(targets), rng)
        speaking.append(spoken - start)
        listening.append(time.process_time() - spoken)
    times = {"speak_p99_ms": speaking, "listen_p99_ms": listening}
    return {name: round(1000 * float(np.percentile(one, 99)), 2) for name, one in times.items()}


def on_demo(scratch: Path) -> dict[str, object]:
    result: dict[str, object] = {"teach_cpu_s": teach(scratch / "demo")}
    manifest, checkpoint = read_manifest(DEMO_MANIFEST), read_checkpoint(scratch / "demo")
    coder = Coder(manifest, bundled_lexicon("en"))
    for speaker in get_args(SpeakerKind):
        agent = WordAgent(checkpoint, speaker)
        played = self_play(agent, manifest, coder, DISPLAYS_PER_CONDITION, seed=1)
        assert played
        result[speaker] = asdict(played) | move_times(agent, manifest)
    return result


def on_graf(folder: Path, scratch: Path) -> dict[str, object]:
    manifest = read_manifest(folder / "stimuli.csv")
    table, trials = read_trials(folder / "listener-trials.csv", manifest, with_distractors=True)
    held_out = sorted({trial.row.cells["pair"] for trial in trials})[2::3]
    seen = [row.cells for row in table.rows if row.cells["pair"] not in held_out]
    unseen = [trial for trial in trials if trial.row.cells["pair"] in held_out]
    write_table(scratch / "seen.csv", table.columns, seen)
    options = ("--stimuli", folder / "stimuli.csv", "--trials", scratch / "seen.csv")
    seconds = teach(scratch / "graf", *options)
    agent = WordAgent(read_checkpoint(scratch / "graf"))

    def accuracy(played: Sequence[Trial]) -> float:
        right = sum(answer["agent_correct"] is True for answer in replay(agent, played))
        return round(right / len(played), 4)

    others = random.Random(0).sample(unseen, len(unseen))
    shuffled = [replace(a, utterance=b.utterance) for a, b in zip(unseen, others, strict=True)]
    return {
        "teach_cpu_s": seconds,
        "unseen_trials": len(unseen),
        "accuracy": accuracy(unseen),
        "shuffled_accuracy": accuracy(shuffled),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        result = {"demo": on_demo(Path(scratch))}
        if reference := os.environ.get("REFGAME_REFERENCE_DATA"):
            result["graf"] = on_graf(Path(reference) / "graf2016", Path(scratch))
        else:
            print("Graf et al.'s trials skipped: REFGAME_REFERENCE_DATA is unset.")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
