"""What the listener practises on: made-up messages, and people's recorded ones."""

import random
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from refgame.agents.gru import Array
from refgame.agents.word_networks import Layout, Lineage
from refgame.concepts.grammar import AND, FILLER, MODIFIER, NOT
from refgame.concepts.manifest import Stimulus
from refgame.concepts.trials import Trial
from refgame.concepts.vocabulary import Sense, Vocabulary, lineage

BATCH_SHAPES = ((12, 96), (24, 64), (56, 32))
"""(characters, messages). Each shape is compiled once, and little of a batch is padding."""
RECORDED_SHARE = 0.3
MIXED_SHARE = 0.5
TRIALS_FOR_FULL_SHARE = 500
TYPO_CHANCE = 0.25

# How likely a name is to be used of a picture, by how the two are related.
_TRUE, _NEAR, _SISTER, _SAME_DOMAIN, _UNRELATED = 1.0, 0.3, 0.02, 0.003, 0.0001
_WITHOUT_THE_CLUE = 0.05

Phrase = tuple[str, Array]
"""Some words, and how well they suit each kind of picture."""


class ListeningLessons:
    def __init__(
        self, layout: Layout, vocabulary: Vocabulary, trials: Sequence[Trial], rng: random.Random
    ) -> None:
        self._layout, self._rng = layout, rng
        self._has: dict[str, Array] = defaultdict(lambda: np.zeros(len(layout.kinds), bool))
        for at, kind in enumerate(layout.kinds):
            for term in filter(None, kind):
                self._has[term][at] = True

        names: dict[str, Array] = {}
        for name, sense in vocabulary.names:
            if sense.covers or sense.resembles or sense.within:
                text = self._plain(name)
                names[text] = np.maximum(names.get(text, 0), self._suitability(sense))
        names.pop("", None)
        self._names = [*names.items()]
        own = dict.fromkeys(map(self._plain, vocabulary.spoken.values()))
        self._terms = [(text, names[text]) for text in own if text] or [("", self._covering([]))]
        self._names = self._names or self._terms

        clues: dict[str, Array] = {}
        for clue, terms in vocabulary.clues:
            text = self._plain(clue)
            clues[text] = np.maximum(clues.get(text, _WITHOUT_THE_CLUE), self._covering(terms))
        self._clues = clues
        self._clue_words = [*clues]
        self._clues_of = [
            [text for text, suits in clues.items() if suits[at] == 1]
            for at in range(len(layout.kinds))
        ]
        self._words = {
            kind: [word for word in layout.grammar.tokens(words) if word not in names]
            for kind, words in layout.grammar.words.items()
        }
        self._recorded = [(self._plain(trial.utterance), trial.targets) for trial in trials]
        self._meant = {targets: self._as_meant(targets) for _, targets in self._recorded}
        self._words_for: dict[tuple[Stimulus, ...], list[str]] = defaultdict(list)
        for text, targets in self._recorded:
            self._words_for[targets] += text.split() or [""]
        self._recorded_share = RECORDED_SHARE * min(1, len(trials) / TRIALS_FOR_FULL_SHARE)

    def batches(self) -> Iterator[tuple[Array, Array]]:
        """Endless symbols (characters, batch), with each kind's probability (batch, kinds)."""
        waiting: dict[tuple[int, int], list[tuple[list[int], Array]]] = defaultdict(list)
        while True:
            text, suits = self._message()
            symbols = self._layout.heard(text)[: BATCH_SHAPES[-1][0]]
            shape = next(shape for shape in BATCH_SHAPES if shape[0] >= len(symbols))
            waiting[shape].append((symbols + [0] * (shape[0] - len(symbols)), suits))
            if len(waiting[shape]) == shape[1]:
                texts, rows = zip(*waiting.pop(shape), strict=True)
                weights = np.array(rows, np.float32) + 1e-12
                yield np.array(texts, np.int32).T, weights / weights.sum(1, keepdims=True)

    # Messages

    def _message(self) -> Phrase:
        rng = self._rng
        if rng.random() < self._recorded_share:
            return self._padded(self._recollection(), 0.2)
        chance = rng.random()
        if chance < 0.2 and self._clues:
            return self._padded(self._description(), 0.5)
        if chance > 0.98:
            return self._padded((self._nonsense(), np.ones(len(self._layout.kinds))), 0.5)
        text, suits = self._noun_phrase()
        if chance > 0.88:
            other, also = self._noun_phrase()
            joiner = rng.choice([self._layout.grammar.ampersand, ",", self._word(AND)])
            text, suits = f"{text} {joiner} {other}", np.maximum(suits, also)
        elif chance > 0.86 and NOT in self._words:
            other, excluded = self._noun_phrase()
            text, suits = f"{text} {self._word(NOT)} {other}", suits * (1.01 - excluded)
        return self._padded((text, suits), 0.35)

    def _recollection(self) -> Phrase:
        """A recorded utterance or, as often, a few words that people used of the same targets.

        Mixing teaches what each word is worth, where whole sentences would be learnt by heart.
        """
        rng = self._rng
        text, targets = rng.choice(self._recorded)
        if rng.random() < MIXED_SHARE:
            text = " ".join(rng.choices(self._words_for[targets], k=rng.choice([1, 1, 2, 3])))
        return self._mistyped(text), self._meant[targets]

    def _noun_phrase(self) -> Phrase:
        rng = self._rng
        text, suits = rng.choice(self._terms if rng.random() < 0.5 else self._names)
        if rng.random() < 0.4:
            text = self._inflected(text)
        text = self._mistyped(text)
        if rng.random() < 0.2:
            likely = np.flatnonzero(suits == suits.max())
            kind = likely[rng.randrange(len(likely))]
            if rng.random() < 0.25 and suits.max() == _TRUE:
                # As in "dalmatian dog".
                basic = self._plain(self._layout.kinds[kind][1])
                return f"{text} {basic}", suits * np.maximum(
                    self._has[self._layout.kinds[kind][1]], _SISTER
                )
            if clues := self._clues_of[kind]:
                clue = rng.choice(clues)
                text = f"{clue} {text}" if rng.random() < 0.7 else f"{text} {clue}"
                return text, suits * self._clues[clue]
        return text, suits

    def _description(self) -> Phrase:
        rng = self._rng
        first = rng.choice(self._clue_words)
        kinds = np.flatnonzero(self._clues[first] == 1)
        others = self._clues_of[kinds[rng.randrange(len(kinds))]]
        words = dict.fromkeys([first, *rng.choices(others, k=rng.choice([0, 0, 1, 2]))])
        return self._mistyped(" ".join(words)), np.prod([self._clues[word] for word in words], 0)

    def _padded(self, phrase: Phrase, chance: float) -> Phrase:
        """Among articles, modifiers and unknown words."""
        text, suits = phrase
        rng = self._rng
        while rng.random() < chance:
            word = self._word(rng.choice([FILLER, FILLER, MODIFIER, ""]))
            text = f"{word} {text}" if rng.random() < 0.65 else f"{text} {word}"
            if word in self._clues:
                suits = suits * np.maximum(self._clues[word], 0.3)
            chance = 0.6
        return text, suits

    def _word(self, word_class: str) -> str:
        if not (words := self._words.get(word_class)):
            return self._nonsense()
        # The commonest words are listed first.
        reach = len(words) if word_class == MODIFIER else self._rng.randint(1, len(words))
        return words[self._rng.randrange(reach)]

    def _nonsense(self) -> str:
        letters = string.ascii_lowercase + "aeiou" * 3 + "¤"
        return "".join(self._rng.choices(letters, k=self._rng.randint(2, 8)))

    def _inflected(self, text: str) -> str:
        endings = [pair for pair in self._layout.grammar.endings if text.endswith(pair[1])]
        bases = [*self._layout.grammar.bases(text)]
        if len(bases) > 1 and self._rng.random() < 0.3:
            return bases[1]
        ending, base = endings[self._rng.randrange(self._rng.randint(1, len(endings)))]
        return text.removesuffix(base) + ending

    def _mistyped(self, text: str) -> str:
        rng = self._rng
        if " " in text and rng.random() < 0.1:
            text = text.replace(" ", "", 1)
        while len(text) > 3 and rng.random() < TYPO_CHANCE:
            at = rng.randrange(len(text))
            before, here, after = text[:at], text[at], text[at + 1 :]
            slip = rng.choice(string.ascii_lowercase + "aeiou  ")
            text = rng.choice(
                [
                    before + after,
                    before + slip + after,
                    before + rng.choice([slip, here]) + here + after,
                    before + after[:1] + here + after[1:],
                    text[: max(at, 4)],
                ]
            )
        return text

    # What they mean

    def _plain(self, text: str) -> str:
        return " ".join(self._layout.grammar.tokens(text))

    def _covering(self, terms: Sequence[str] | frozenset[str]) -> Array:
        covered = np.zeros(len(self._layout.kinds), np.float32)
        for term in terms:
            covered[self._has[term]] = 1
        return covered

    def _suitability(self, sense: Sense) -> Array:
        layers = (
            _TRUE * self._covering(sense.covers),
            _NEAR * self._covering(sense.resembles),
            _SISTER * self._covering(sense.within[:1]),
            _SAME_DOMAIN * self._covering(sense.within[1:]),
        )
        return np.maximum(np.max(layers, 0), _UNRELATED)

    def _as_meant(self, targets: Sequence[Stimulus]) -> Array:
        kinds: list[Lineage] = [*map(lineage, targets)]
        exact = np.array([kind in kinds for kind in self._layout.kinds], np.float32)
        return np.maximum(exact, _SISTER * self._covering([kind[1] for kind in kinds]))
