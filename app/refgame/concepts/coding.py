"""Coding an utterance: its level, and what else the analysis needs to know about it."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Literal

from refgame.concepts.grammar import AND, FILLER, MODIFIER, PAUSE
from refgame.concepts.lexicon import Entry
from refgame.concepts.manifest import LEVELS, Level, Manifest, Stimulus
from refgame.concepts.mentions import CACHE_SIZE, Match, Mention, Reader, Reading
from refgame.concepts.vocabulary import Sense, Vocabulary, lineage

CodedLevel = Level | Literal["other"]

_TRUE_FIT: dict[Level, float] = {"subordinate": 1.0, "basic": 0.8, "superordinate": 0.6}
_SISTER_FIT: dict[Level, float] = {"subordinate": 0.2, "basic": 0.1, "superordinate": 0.0}
_NEAR_FIT = 0.4
_CLUE_FIT = 0.05
_GUESS_DISCOUNT = 0.7

_Name = tuple[Mention, Sense]


@dataclass(frozen=True)
class Coding:
    level: CodedLevel
    modified: bool
    conjunction: bool
    true_of_targets: bool
    """False for a wrong name, and where no name was recognised."""
    needs_review: bool

    def overridden(self, decision: "Decision") -> "Coding":
        true = self.true_of_targets and decision.level != "other"
        return Coding(decision.level, decision.modified, decision.conjunction, true, False)


@dataclass(frozen=True)
class Decision:
    """The experimenter's own code for an utterance."""

    level: CodedLevel
    modified: bool
    conjunction: bool


def utterance_key(text: str) -> str:
    """What utterances share if they differ only in case, spacing or closing punctuation."""
    lower = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    spaced = " ".join(lower.split())
    return spaced.rstrip(" .!?") or spaced


class Coder:
    def __init__(
        self,
        manifest: Manifest,
        entries: Iterable[Entry],
        language: str = "en",
        decisions: Mapping[str, Decision] | None = None,
    ) -> None:
        self._reader = Reader(Vocabulary(manifest, entries, language))
        self._decisions = dict(decisions or {})
        self._coded = lru_cache(CACHE_SIZE)(self._code)

    def code(self, utterance: str, targets: Sequence[Stimulus]) -> Coding:
        key = utterance_key(utterance)
        coding = self._coded(key, frozenset(map(lineage, targets)))
        return coding.overridden(self._decisions[key]) if key in self._decisions else coding

    def fit(self, utterance: str, stimulus: Stimulus) -> float:
        """How well the words describe one picture: higher is better, and 0 is not at all."""
        reading = self._reader.read(utterance_key(utterance))
        fits = [
            _fit(sense, stimulus) * (1 if mention.match is Match.EXACT else _GUESS_DISCOUNT)
            for mention, sense in _names(reading, [stimulus])
            if not mention.negated
        ]
        clues = sum(not terms.isdisjoint(lineage(stimulus)) for terms in reading.clues)
        return max(fits, default=0.0) + _CLUE_FIT * min(clues, 3)

    def _code(self, key: str, kinds: frozenset[tuple[str, str, str]]) -> Coding:
        targets = [Stimulus("", *kind) for kind in kinds]
        reading = self._reader.read(key)
        found = _names(reading, targets)
        names = _referring(reading, found, targets)
        named = {at for mention, _ in names for at in range(mention.start, mention.end)}
        rest = [kind for at, kind in enumerate(reading.word_classes) if at not in named]
        if not names:
            unread = None in rest or bool(found) or (bool(key) and not rest)
            return Coding("other", False, False, False, unread)

        level = min((sense.level for _, sense in names), key=LEVELS.index)
        joined = _joined(reading, names)
        conjunction = joined or any(_distinct(a, b) for (_, a), (_, b) in combinations(names, 2))
        truth = [[sense.true_of(target) for target in targets] for _, sense in names]
        if conjunction:
            true = all(map(any, truth)) and all(map(any, zip(*truth, strict=True)))
        else:
            true = all(map(all, truth))
        modified = any(kind not in (FILLER, AND, PAUSE) for kind in rest) or any(
            mention.match is Match.HEAD for mention, _ in names
        )
        doubtful = (
            not true
            or len(names) < len(found)
            or conjunction != joined
            or any(mention.match not in (Match.EXACT, Match.TYPO) for mention, _ in names)
            or not all(sense.in_manifest for _, sense in names)
            or any(_ambiguous(mention, targets) for mention, _ in names)
            # An unknown word could be a more specific name, or a second one.
            or (None in rest and (level != "subordinate" or AND in rest))
        )
        return Coding(level, modified, conjunction, true, doubtful)


def _fit(sense: Sense, stimulus: Stimulus) -> float:
    if sense.true_of(stimulus):
        return _TRUE_FIT[sense.level]
    if sense.near(stimulus):
        return _NEAR_FIT
    return _SISTER_FIT[sense.level] if sense.sister_of(stimulus) else 0.0


def _names(reading: Reading, targets: Sequence[Stimulus]) -> list[_Name]:
    """The names in order, each in the sense that suits the targets best.

    An inexact match counts only if it makes sense of a target: that is what keeps "wall" from
    becoming "ball" everywhere.
    """

    def suitability(sense: Sense) -> tuple[int, bool, bool]:
        return (
            sum(map(sense.true_of, targets)),
            any(map(sense.near, targets)),
            any(map(sense.sister_of, targets)),
        )

    names: list[_Name] = []
    taken: set[int] = set()
    for mention in reading.mentions:
        span = range(mention.start, mention.end)
        if not taken.isdisjoint(span):
            continue
        sense = max(mention.senses, key=suitability)
        if mention.match is Match.FRAGMENT:
            # Beside a full name a fragment is a modifier, except in "ice and roller skates".
            elliptical = any(
                other.start == mention.end + 1
                and reading.word_classes[mention.end] == AND
                and _distinct(sense, other_sense)
                for other, other_sense in names
            )
            alone = not names and reading.word_classes[mention.start] != MODIFIER
            counts = any(map(sense.true_of, targets)) and (elliptical or alone)
        else:
            counts = mention.match is Match.EXACT or any(map(sense.related_to, targets))
        if counts:
            names.append((mention, sense))
            taken.update(span)
    return sorted(names, key=lambda name: name[0].start)


def _referring(reading: Reading, found: list[_Name], targets: Sequence[Stimulus]) -> list[_Name]:
    """Leave out names that only describe: "not the owl", or the rose in "hat with a rose"."""
    names = [name for name in found if not name[0].negated]
    if len(names) < 2 or _joined(reading, names):
        return names
    domains = {target.superordinate for target in targets}
    relevant = [
        (mention, sense)
        for mention, sense in names
        if domains.intersection(sense.within) or any(map(sense.related_to, targets))
    ]
    return relevant or names


def _ambiguous(mention: Mention, targets: Sequence[Stimulus]) -> bool:
    return len({sense.level for sense in mention.senses if all(map(sense.true_of, targets))}) > 1


def _joined(reading: Reading, names: list[_Name]) -> bool:
    """Whether two names stand either side of "and". "Dog, a poodle" names one thing twice."""
    for (first, one), (second, other) in pairwise(names):
        between = reading.word_classes[first.end : second.start]
        if AND in between or (PAUSE in between and _distinct(one, other)):
            return True
    return False


def _distinct(one: Sense, other: Sense) -> bool:
    """False where one name includes the other, as in "dalmatian dog"."""
    return one != other and (
        one.covers.isdisjoint((*other.covers, *other.within))
        and other.covers.isdisjoint(one.within)
    )
