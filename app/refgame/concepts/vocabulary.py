"""A lexicon applied to one manifest: what each name means among these pictures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from refgame.concepts.grammar import MODIFIER, WORD_CLASSES, Grammar, grammar_of
from refgame.concepts.lexicon import SAME_THING, Entry
from refgame.concepts.manifest import LEVELS, Level, Manifest, Stimulus

_ABOVE: dict[Level, Level] = dict(zip(LEVELS, (*LEVELS[1:], LEVELS[-1]), strict=True))
_BELOW: dict[Level, Level] = dict(zip(LEVELS, (LEVELS[0], *LEVELS[:-1]), strict=True))


@dataclass(frozen=True)
class Sense:
    """One meaning of a name. Every set holds terms of the manifest."""

    level: Level
    covers: frozenset[str] = frozenset()
    """The name is true of these."""
    resembles: frozenset[str] = frozenset()
    """It is an understandable mistake for these."""
    within: tuple[str, ...] = ()
    """The categories above it, nearest first."""
    in_manifest: bool = False
    """Whether the manifest fixes its level, rather than the lexicon's own hierarchy."""

    def true_of(self, stimulus: Stimulus) -> bool:
        return not self.covers.isdisjoint(lineage(stimulus))

    def near(self, stimulus: Stimulus) -> bool:
        return not self.resembles.isdisjoint(lineage(stimulus))

    def sister_of(self, stimulus: Stimulus) -> bool:
        return bool(self.within) and self.within[0] == stimulus.term(_ABOVE[self.level])

    def related_to(self, stimulus: Stimulus) -> bool:
        return self.true_of(stimulus) or self.near(stimulus) or self.sister_of(stimulus)


def lineage(stimulus: Stimulus) -> tuple[str, str, str]:
    return stimulus.subordinate, stimulus.basic, stimulus.superordinate


class Vocabulary:
    def __init__(self, manifest: Manifest, entries: Iterable[Entry], language: str = "en") -> None:
        self.grammar = grammar = grammar_of(language)
        self.word_classes = grammar.word_classes()
        about_terms = []
        for entry in entries:
            if entry.term.lower() in WORD_CLASSES:
                self.word_classes |= dict.fromkeys(grammar.tokens(entry.word), entry.term.lower())
            else:
                about_terms.append(entry)
        linker = _Linker(manifest, about_terms, grammar)
        self.names: list[tuple[str, Sense]] = [*dict.fromkeys(linker.names())]
        """Names as they are spelled, the manifest's own first."""
        self.clues: list[tuple[str, frozenset[str]]] = [*linker.clues()]
        """Words that describe terms without naming them."""

        self.spoken = {term: term for term in linker.terms} | dict(linker.translations())
        """What a speaker of the language calls each term."""

        self.senses: dict[str, list[Sense]] = {}
        for name, sense in self.names:
            self.senses.setdefault(grammar.form(name), []).append(sense)
        self.senses.pop("", None)
        self._singulars: dict[str, list[Sense]] = {}
        for form, senses in self.senses.items():
            for base in grammar.bases(form):
                self._singulars.setdefault(base, []).extend(senses)
        self.clue_terms: dict[str, frozenset[str]] = defaultdict(frozenset)
        for clue, terms in self.clues:
            self.clue_terms[grammar.form(clue)] |= terms
            for token in grammar.tokens(clue):
                self.word_classes.setdefault(token, MODIFIER)

    def look_up(self, form: str) -> list[Sense]:
        """What a form names, in the singular or the plural."""
        found = [sense for base in self.grammar.bases(form) for sense in self.senses.get(base, [])]
        if form not in self.word_classes:
            return found or self._singulars.get(form, [])
        # An everyday word is a plural name only where the set has such things: "oranges".
        return self.senses.get(form) or [sense for sense in found if sense.in_manifest]


class _Linker:
    """Ties the lexicon's rows to the manifest's terms, by any of their synonyms."""

    def __init__(self, manifest: Manifest, entries: Sequence[Entry], grammar: Grammar) -> None:
        self.manifest, self.entries, self.grammar = manifest, entries, grammar
        self.terms = {
            term: Sense(level, frozenset([term]), frozenset(), lineage(stimulus)[at + 1 :], True)
            for stimulus in manifest.stimuli
            for at, (level, term) in enumerate(zip(LEVELS, lineage(stimulus), strict=True))
            if term
        }
        self.by_form = {base: term for term in self.terms for base in self._bases(term)}
        self.by_form |= {grammar.form(term): term for term in self.terms}
        self.synonyms: dict[str, list[str]] = defaultdict(list)
        self.kinds: dict[str, list[str]] = defaultdict(list)
        self.parents: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            row, word = grammar.form(entry.term), grammar.form(entry.word)
            if entry.relation in SAME_THING:
                self.synonyms[row].append(entry.word)
            elif entry.relation == "kinds":
                self.kinds[row].append(word)
                self.parents[word].append(row)
        self._anchors: dict[str, str | None] = {}

    def names(self) -> Iterator[tuple[str, Sense]]:
        resembles: dict[str, frozenset[str]] = defaultdict(frozenset)
        for entry in self.entries:
            if entry.relation == "near_names" and (term := self._row_term(entry)):
                resembles[self._identity(entry.word)] |= {term}
        for name, sense in self._plain_names():
            yield name, replace(sense, resembles=resembles[self._identity(name)])

    def clues(self) -> Iterator[tuple[str, frozenset[str]]]:
        for entry in self.entries:
            sense = (
                self._sense(self.grammar.form(entry.term)) if entry.relation == "clues" else None
            )
            if sense and sense.covers:
                yield entry.word, sense.covers

    def translations(self) -> Iterator[tuple[str, str]]:
        # In reverse, so that the first one listed wins.
        for entry in reversed(self.entries):
            if entry.relation == "translation" and (term := self._term(entry.term)):
                yield term, entry.word

    def _plain_names(self) -> Iterator[tuple[str, Sense]]:
        yield from self.terms.items()
        for term, names in self.manifest.synonyms.items():
            yield from ((name, self.terms[term]) for name in names)
        for entry in self.entries:
            row, word = self.grammar.form(entry.term), self.grammar.form(entry.word)
            anchor = self._anchor(row) if entry.relation == "short_forms" else None
            if anchor and self._term(entry.word) not in self.terms[anchor].within:
                yield entry.word, self.terms[anchor]
            named = [(entry.term, row)]
            if entry.relation in (*SAME_THING, "kinds"):
                named.append((entry.word, row if entry.relation in SAME_THING else word))
            for name, form in named:
                # Where the manifest tells two things apart, no lexicon makes them the same.
                if not self._term(name) and (sense := self._sense(form)):
                    yield name, sense
        for entry in self.entries:
            anchor = self._row_term(entry) if entry.relation == "near_names" else None
            if anchor and not self._term(entry.word):
                yield entry.word, replace(self.terms[anchor], covers=frozenset(), in_manifest=False)

    def _bases(self, name: str) -> Iterator[str]:
        return self.grammar.bases(self.grammar.form(name))

    def _term(self, name: str) -> str | None:
        return next(filter(None, map(self.by_form.get, self._bases(name))), None)

    def _identity(self, name: str) -> str:
        return self._term(name) or self.grammar.form(name)

    def _row_term(self, entry: Entry) -> str | None:
        return self._anchor(self.grammar.form(entry.term))

    def _anchor(self, row: str) -> str | None:
        if row not in self._anchors:
            names = [row, *self.synonyms.get(row, [])]
            self._anchors[row] = next(filter(None, map(self._term, names)), None)
        return self._anchors[row]

    def _sense(self, row: str) -> Sense | None:
        if anchor := self._anchor(row):
            return self.terms[anchor]
        members = [self.terms[term] for term in self._nearest(row, self.kinds)[0]]
        if members:
            widest = max(members, key=lambda sense: LEVELS.index(sense.level))
            covers = frozenset().union(*(sense.covers for sense in members))
            return Sense(_ABOVE[widest.level], covers, within=widest.within[1:])
        ancestors, steps = self._nearest(row, self.parents, stop_at_first=True)
        if ancestors and (parent := self.terms[ancestors[0]]).level == "subordinate":
            return parent
        if ancestors:
            level = _BELOW[parent.level] if steps == 1 else "subordinate"
            return Sense(level, within=(ancestors[0], *parent.within))
        if row in self.kinds or row in self.parents:
            return Sense(LEVELS[max(0, 2 - steps)])
        return None

    def _nearest(
        self, row: str, links: dict[str, list[str]], stop_at_first: bool = False
    ) -> tuple[list[str], int]:
        """The manifest terms that the links lead to, and how many links were followed."""
        found: list[str] = []
        seen, frontier, steps = {row}, [row], 0
        while not (found and stop_at_first):
            reached = dict.fromkeys(to for at in frontier for to in links.get(at, []))
            if not (new := [to for to in reached if to not in seen]):
                break
            seen.update(new)
            found += filter(None, map(self._anchor, new))
            frontier, steps = [to for to in new if not self._anchor(to)], steps + 1
        return found, steps
