"""The networks that read and write words, for NumPy (inference) and JAX (training) alike.

They get each picture's place in the taxonomy, never its pixels. Text is (positions, batch).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from refgame.agents.gru import Array, Weights, affine
from refgame.concepts.grammar import Grammar, grammar_of

KIND = "words"
LONGEST_NAME = 40
MOST_CHARACTERS_READ = 300

Lineage = tuple[str, str, str]
"""A kind of picture: its subordinate (perhaps empty), basic and superordinate terms."""

PADDING, UNKNOWN = 0, 1
"""The listener's symbols before its alphabet."""
STOP, NAME_EACH = 0, 1
"""The speaker's. NAME_EACH says that no one name will do, so each target gets its own."""
_SPECIAL = 2
_STANDINGS = 4


class Task(IntEnum):
    """What the speaker is asked for. Only AWARE is shown the distractors."""

    SUBORDINATE = 0
    BASIC = 1
    SUPERORDINATE = 2
    UNAWARE = 3
    AWARE = 4


@dataclass(frozen=True)
class Layout:
    """Everything about an agent but its weights. A checkpoint stores these fields."""

    language: str
    kinds: tuple[Lineage, ...]
    heard_alphabet: str
    spoken_alphabet: str
    listener_width: int = 128
    speaker_width: int = 96

    @cached_property
    def grammar(self) -> Grammar:
        return grammar_of(self.language)

    @cached_property
    def term_numbers(self) -> dict[str, int]:
        """Number 0 stands for no term."""
        terms = sorted({"", *(term.casefold() for kind in self.kinds for term in kind)})
        return {term: number for number, term in enumerate(terms)}

    @cached_property
    def _heard_symbols(self) -> dict[str, int]:
        return {letter: at for at, letter in enumerate(self.heard_alphabet, _SPECIAL)}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        terms, spoken = len(self.term_numbers), len(self.spoken_alphabet) + _SPECIAL
        ear, voice = self.listener_width, self.speaker_width
        maps = {
            "listener.gru.state": (ear, 3 * ear),
            "listener.meaning": (ear, 2 * ear),
            "listener.terms": (2 * ear, terms),
            "speaker.plan": (2 * voice, voice),
            "speaker.gru.plan": (voice, 3 * voice),
            "speaker.gru.state": (voice, 3 * voice),
            "speaker.symbols": (voice, spoken),
        }
        return {
            "listener.gru.symbols": (len(self.heard_alphabet) + _SPECIAL, 3 * ear),
            "speaker.gru.symbols": (spoken, 3 * voice),
            "speaker.terms": (terms * _STANDINGS, 2 * voice),
            "speaker.levels": (3 * _STANDINGS, 2 * voice),
            "speaker.tasks": (len(Task), 2 * voice),
            **{f"{name}.weight": shape for name, shape in maps.items()},
            **{f"{name}.bias": shape[1:] for name, shape in maps.items()},
        }

    def numbers(self, kinds: Sequence[Lineage]) -> Array:
        """(kinds, 3) term numbers."""
        numbers = [self.term_numbers.get(term.casefold(), 0) for kind in kinds for term in kind]
        return np.array(numbers, np.int32).reshape(-1, 3)

    def heard(self, text: str) -> list[int]:
        spaced = f" {' '.join(self.grammar.tokens(text))} "[:MOST_CHARACTERS_READ]
        return [self._heard_symbols.get(letter, UNKNOWN) for letter in spaced]

    def spoken(self, text: str) -> list[int]:
        return [self.spoken_alphabet.index(letter) + _SPECIAL for letter in text]

    def spelling(self, symbols: Sequence[int]) -> str:
        return "".join(self.spoken_alphabet[at - _SPECIAL] for at in symbols if at >= _SPECIAL)

    def scene(self, targets: Sequence[Lineage], distractors: Sequence[Lineage]) -> list[int]:
        """The speaker's input: each target's terms, and who else on the display has them."""
        elsewhere = {term for kind in distractors for term in kind}
        return [
            self.term_numbers.get(term.casefold(), 0) * _STANDINGS
            + 2 * all(term == other[level] for other in targets)
            + (term in elsewhere)
            if term
            else 0
            for kind in targets
            for level, term in enumerate(kind)
        ]


def picture_scores(weights: Weights, strongest_states: Array, numbers: Array) -> Array:
    """(batch, pictures), from each GRU unit's highest value over a text."""
    meaning = _relu(affine(weights, "listener.meaning", strongest_states))
    evidence = affine(weights, "listener.terms", meaning)
    return sum(evidence[:, numbers[:, level]] for level in range(3))


def speaker_plan(weights: Weights, scenes: Array, tasks: Array) -> Array:
    """The speaker's first state, (batch, width), from scenes (batch, 3 × targets)."""
    slots = scenes.shape[1]
    standings = np.arange(slots) % 3 * _STANDINGS + scenes % _STANDINGS
    seen = weights["speaker.terms"][scenes] + weights["speaker.levels"][standings]
    mixed = _relu(seen.sum(1) * 3 / slots + weights["speaker.tasks"][tasks])
    plan = affine(weights, "speaker.plan", mixed)
    return plan.__array_namespace__().tanh(plan)


def _relu(values: Array) -> Array:
    return values * (values > 0)
