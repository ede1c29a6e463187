"""How well a taught agent plays: with itself, and as the matcher in recorded trials."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from refgame.agents.words import WordAgent
from refgame.concepts.coding import Coder
from refgame.concepts.manifest import EXPECTED_LEVEL, Manifest, Stimulus
from refgame.concepts.trials import Trial
from refgame.study.displays import Dealer, Display, Taxonomy, frame
from refgame.study.settings import Design

REPLAY_COLUMNS = ("agent_selection", "agent_correct")


@dataclass(frozen=True)
class SelfPlay:
    displays: int
    expected_level: float
    """The share of utterances that are one true name at the condition's level."""
    success: float


def draw_displays(manifest: Manifest, per_condition: int, rng: random.Random) -> list[Display]:
    """From the generator that studies use, in each condition that the set can fill."""
    taxonomy = Taxonomy(manifest, Design(single_picture="repeat"))
    dealer = Dealer(taxonomy, rng)
    return [
        frame(dealer.draw(condition), rng.randrange(taxonomy.groups), block=1)
        for condition in EXPECTED_LEVEL
        if taxonomy.fillers(condition)
        for _ in range(per_condition)
    ]


def self_play(
    agent: WordAgent, manifest: Manifest, coder: Coder, per_condition: int, seed: int = 0
) -> SelfPlay | None:
    """None if the set can fill no display."""
    rng = random.Random(seed)
    displays = draw_displays(manifest, per_condition, rng)
    expected = successes = 0
    for display in displays:
        targets = [manifest.by_image[image] for image in display.targets]
        distractors = [manifest.by_image[image] for image in display.distractors]
        utterance = agent.speak(targets, distractors, rng)
        coding = coder.code(utterance, targets)
        expected += (
            coding.level == EXPECTED_LEVEL[display.condition]
            and coding.true_of_targets
            and not coding.conjunction
        )
        chosen = agent.choose(utterance, [*targets, *distractors], len(targets), rng)
        successes += _images(chosen) == _images(targets)
    count = len(displays)
    return SelfPlay(count, expected / count, successes / count) if count else None


def replay(agent: WordAgent, trials: Iterable[Trial], seed: int = 0) -> Iterator[dict[str, object]]:
    """`REPLAY_COLUMNS` for each trial; empty cells where it was not played in words."""
    rng = random.Random(seed)
    for trial in trials:
        if not trial.played:
            yield dict.fromkeys(REPLAY_COLUMNS, "")
            continue
        pictures = [*trial.targets, *trial.distractors]
        chosen = _images(agent.choose(trial.utterance, pictures, len(trial.targets), rng))
        yield {
            "agent_selection": ";".join(chosen),
            "agent_correct": chosen == _images(trial.targets),
        }


def _images(pictures: Iterable[Stimulus]) -> list[str]:
    return sorted(picture.image for picture in pictures)
