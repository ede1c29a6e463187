"""A taught agent that speaks and understands the stimuli's own words. Needs NumPy only."""

import random
from collections.abc import Sequence
from dataclasses import fields
from typing import Literal

import numpy as np

from refgame.agents.checkpoints import Checkpoint, damaged
from refgame.agents.gru import affine, gru_update
from refgame.agents.word_networks import (
    KIND,
    LONGEST_NAME,
    NAME_EACH,
    STOP,
    Layout,
    Task,
    picture_scores,
    speaker_plan,
)
from refgame.concepts.grammar import language_code
from refgame.concepts.manifest import Manifest, Stimulus
from refgame.concepts.vocabulary import lineage

SpeakerKind = Literal["aware", "unaware", "rsa"]

RSA_COST_PER_CHARACTER = 0.01
"""In nats of the listener's probability for a target."""
_MOST_KINDS_NAMED = 5


class WordAgent:
    def __init__(self, checkpoint: Checkpoint, speaker: SpeakerKind = "aware") -> None:
        checkpoint.require(KIND, {})
        try:
            settings = {field.name: checkpoint.settings[field.name] for field in fields(Layout)}
            settings["kinds"] = tuple((low, basic, high) for low, basic, high in settings["kinds"])
            self.layout = Layout(**settings)
            shapes = self.layout.shapes()
        except (AttributeError, KeyError, TypeError, ValueError):
            raise damaged(checkpoint.name, "its settings are incomplete") from None
        checkpoint.require(KIND, shapes)
        self.speaker = speaker
        self._name = checkpoint.name
        self._weights = checkpoint.arrays

    def misfits(self, manifest: Manifest, language: str | None = None) -> list[str]:
        """Why it cannot play with these stimuli, or in this language. A part of its set is fine."""
        taught = {tuple(map(str.casefold, kind)) for kind in self.layout.kinds}
        untaught = [
            " › ".join(filter(None, reversed(kind)))
            for kind in dict.fromkeys(map(lineage, manifest.stimuli))
            if tuple(map(str.casefold, kind)) not in taught
        ]
        problems = []
        if untaught:
            more = len(untaught) - _MOST_KINDS_NAMED
            problems.append(
                f"{self._name}: was not taught {'; '.join(untaught[:_MOST_KINDS_NAMED])}"
                f"{f' and {more} more' if more > 0 else ''}. "
                "Teach an agent for these stimuli: refgame teach --stimuli MANIFEST --out DIR"
            )
        if language and language_code(language) != self.layout.language:
            problems.append(
                f"{self._name}: was taught in the language “{self.layout.language}”, not "
                f"“{language}”. Teach one with: refgame teach --language {language} --out DIR"
            )
        return problems

    def scores(self, utterance: str, pictures: Sequence[Stimulus]) -> Sequence[float]:
        """Higher is likelier. Their softmax is the listener's probability for each picture."""
        weights = self._weights
        state = np.zeros((1, self.layout.listener_width), np.float32)
        strongest = state - 1
        for from_symbol in weights["listener.gru.symbols"][self.layout.heard(utterance), None]:
            state = gru_update(from_symbol, affine(weights, "listener.gru.state", state), state)
            strongest = np.maximum(strongest, state)
        numbers = self.layout.numbers([*map(lineage, pictures)])
        return [*map(float, picture_scores(weights, strongest, numbers)[0])]

    def choose(
        self, utterance: str, pictures: Sequence[Stimulus], count: int, rng: random.Random
    ) -> list[Stimulus]:
        """The likeliest pictures. Ties fall by chance, never by the order given."""
        scored = [*zip(self.scores(utterance, pictures), pictures, strict=True)]
        rng.shuffle(scored)
        return [picture for _, picture in sorted(scored, key=lambda pair: -pair[0])[:count]]

    def speak(
        self, targets: Sequence[Stimulus], distractors: Sequence[Stimulus], rng: random.Random
    ) -> str:
        task = Task.UNAWARE if self.speaker == "unaware" else Task.AWARE
        said = self._describe(task, targets, distractors, rng)
        if self.speaker != "rsa":
            return said
        by_level = (Task.SUBORDINATE, Task.BASIC, Task.SUPERORDINATE)
        candidates = dict.fromkeys([said, *(self._spell(task, targets, ()) for task in by_level)])
        return max(
            filter(None, candidates), key=lambda text: self._utility(text, targets, distractors)
        )

    def _utility(
        self, text: str, targets: Sequence[Stimulus], distractors: Sequence[Stimulus]
    ) -> float:
        scores = np.array(self.scores(text, [*targets, *distractors]))
        # Against the distractors only: a name is no worse for suiting one target more.
        rivals = np.logaddexp.reduce(scores[len(targets) :], initial=-np.inf)
        informativeness = -np.logaddexp(0, rivals - scores[: len(targets)]).mean()
        return float(informativeness) - RSA_COST_PER_CHARACTER * len(text)

    def _describe(
        self,
        task: Task,
        targets: Sequence[Stimulus],
        distractors: Sequence[Stimulus],
        rng: random.Random,
    ) -> str:
        seen = distractors if task == Task.AWARE else ()
        if said := self._spell(task, targets, seen):
            return said
        names = [*dict.fromkeys(self._spell(task, [one], seen, insist=True) for one in targets)]
        rng.shuffle(names)
        return f" {self.layout.grammar.ampersand} ".join(names)

    def _spell(
        self,
        task: Task,
        targets: Sequence[Stimulus],
        distractors: Sequence[Stimulus],
        insist: bool = False,
    ) -> str:
        """One name, character by character. Empty if none will do, unless we `insist`."""
        weights, layout = self._weights, self.layout
        scene = layout.scene([*map(lineage, targets)], [*map(lineage, distractors)])
        state = speaker_plan(weights, np.array([scene]), np.array([task]))
        from_plan = affine(weights, "speaker.gru.plan", state)
        symbols = [STOP]
        while len(symbols) <= LONGEST_NAME:
            from_input = weights["speaker.gru.symbols"][symbols[-1]] + from_plan
            state = gru_update(from_input, affine(weights, "speaker.gru.state", state), state)
            logits = affine(weights, "speaker.symbols", state)[0]
            if insist and len(symbols) == 1:
                logits[[STOP, NAME_EACH, *layout.spoken(" ")]] = -np.inf
            symbols.append(int(logits.argmax()))
            if symbols[-1] in (STOP, NAME_EACH):
                break
        return layout.spelling(symbols).strip()
