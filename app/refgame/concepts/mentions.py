"""Finding the names in an utterance, however they were typed."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from refgame.concepts.grammar import AND, FILLER, MODIFIER, NOT
from refgame.concepts.vocabulary import Sense, Vocabulary

MOST_WORDS_IN_A_NAME = 5
MOST_WORDS_READ = 100
SHORTEST_PART = 3
CACHE_SIZE = 50_000


class Match(Enum):
    EXACT = auto()
    TYPO = auto()
    """One slip in a long name."""
    GUESS = auto()
    """Within reach of a name, but it could be another word."""
    HEAD = auto()
    """The end of a compound: "Raubvogel", "seabird"."""
    FRAGMENT = auto()
    """The start of a name, or a name that is also a filler word."""


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    senses: tuple[Sense, ...]
    match: Match
    negated: bool


@dataclass(frozen=True, slots=True)
class Reading:
    word_classes: tuple[str | None, ...]
    """Per token; None where it is no everyday word."""
    mentions: tuple[Mention, ...]
    """Every candidate, the longest and surest first. They may overlap."""
    clues: tuple[frozenset[str], ...]


class Reader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._forms = sorted(vocabulary.senses)
        self._forms_near = cache(
            lambda length, reach: [form for form in self._forms if abs(len(form) - length) <= reach]
        )
        self.read = lru_cache(CACHE_SIZE)(self._read)
        self._look_up = lru_cache(CACHE_SIZE)(vocabulary.look_up)
        self._guesses = lru_cache(CACHE_SIZE)(lambda *key: tuple(self._guess(*key)))

    def _read(self, text: str) -> Reading:
        tokens = self.vocabulary.grammar.tokens(text)[:MOST_WORDS_READ]
        classes = tuple(map(self.vocabulary.word_classes.get, tokens))
        unknown = [
            not (kind or self._look_up(token)) for token, kind in zip(tokens, classes, strict=True)
        ]
        ranked, clues, negated = [], [], False
        for start in range(len(tokens)):
            for end in range(start + 1, min(start + MOST_WORDS_IN_A_NAME, len(tokens)) + 1):
                form, alone = "".join(tokens[start:end]), end == start + 1
                if form in self.vocabulary.clue_terms and not negated:
                    clues.append(self.vocabulary.clue_terms[form])
                found: tuple[tuple[Match, tuple[Sense, ...]], ...] = ()
                if senses := self._look_up(form):
                    is_filler = alone and classes[start] in (FILLER, AND, NOT)
                    found = ((Match.FRAGMENT if is_filler else Match.EXACT, tuple(senses)),)
                elif (
                    end - start <= 3
                    and any(unknown[start:end])
                    and {None, MODIFIER}.issuperset(classes[start:end])
                ):
                    found = self._guesses(form, alone)
                elif alone and classes[start : end + 1] == (MODIFIER, AND):
                    found = tuple(self._fragments(form))
                for match, meant in found:
                    rank = (match is Match.FRAGMENT, start - end, match.value, -len(form))
                    ranked.append((rank, Mention(start, end, meant, match, negated)))
            # "not" reaches across "not the big dog", but no further.
            carries = classes[start] in (FILLER, MODIFIER) and not self._look_up(tokens[start])
            negated = classes[start] == NOT or (negated and carries)
        ranked.sort(key=lambda candidate: candidate[0])
        return Reading(classes, tuple(mention for _, mention in ranked), tuple(clues))

    def _guess(self, form: str, alone: bool) -> Iterator[tuple[Match, tuple[Sense, ...]]]:
        if len(form) < SHORTEST_PART:
            return
        senses = self.vocabulary.senses
        for base in self.vocabulary.grammar.bases(form):
            reach = 2 if len(base) >= 6 else 1
            forms = self._forms_near(len(base), reach)
            for name, slips, _ in process.extract(
                base, forms, scorer=OSA.distance, score_cutoff=reach, limit=8
            ):
                # A short word is close to too many others to stand for a wrong name as well.
                meant = tuple(sense for sense in senses[name] if sense.covers or len(base) >= 5)
                shuffled = sorted(base) == sorted(name)
                close = slips == 1 or shuffled or min(len(base), len(name)) >= 8
                if meant and close and len(name) >= SHORTEST_PART:
                    yield Match.TYPO if slips == 1 and len(name) >= 7 else Match.GUESS, meant
        if not alone:
            return
        for cut in range(2, len(form) - SHORTEST_PART + 1):
            if head := self._look_up(form[cut:]):
                yield Match.HEAD, tuple(head)
                break
        yield from self._fragments(form)

    def _fragments(self, form: str) -> Iterator[tuple[Match, tuple[Sense, ...]]]:
        first, last = (bisect_left(self._forms, edge) for edge in (form, form + chr(0x10FFFF)))
        senses = [
            sense for name in self._forms[first:last] for sense in self.vocabulary.senses[name]
        ]
        if senses:
            yield Match.FRAGMENT, tuple(senses)
