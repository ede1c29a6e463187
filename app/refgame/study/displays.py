"""Drawing displays from a taxonomy.

A draw is a set of rival groups with no target yet. Framing is a later, independent toss, so
nothing about the pictures, or about other trials, can say which group it is.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from refgame.concepts.manifest import EXPECTED_LEVEL, Manifest, Stimulus
from refgame.study.settings import Design


@dataclass(frozen=True)
class Group:
    term: str
    item: str
    images: tuple[str, ...]


@dataclass(frozen=True)
class Draw:
    condition: str
    groups: tuple[Group, ...]


@dataclass(frozen=True)
class Display:
    condition: str
    item: str
    term: str
    """The expected term."""
    targets: tuple[str, ...]
    distractors: tuple[str, ...]
    concepts: tuple[str, ...]
    """Every group's term, sorted so that the framed one does not stand out."""
    block: int
    """0 for practice."""
    agent_draw: tuple[str, ...] = ()
    """An emergent speaker's own targets, then as many distractors."""

    @property
    def practice(self) -> bool:
        return self.block == 0


def frame(draw: Draw, which: int, block: int) -> Display:
    target = draw.groups[which]
    rivals = draw.groups[:which] + draw.groups[which + 1 :]
    return Display(
        draw.condition,
        target.item,
        target.term,
        target.images,
        tuple(image for group in rivals for image in group.images),
        tuple(sorted(group.term for group in draw.groups)),
        block,
    )


class Taxonomy:
    """What a picture set can fill under a design."""

    def __init__(self, manifest: Manifest, design: Design) -> None:
        self.groups = design.groups
        self._pictures_needed = 2 if design.single_picture == "skip" else 1
        self.parent: dict[str, str] = {}
        self.children: dict[str, list[str]] = {}
        self.pictures: dict[str, list[Stimulus]] = {}
        # Sorted, so that the order of the manifest's rows does not change the design.
        for stimulus in sorted(manifest.stimuli, key=lambda stimulus: stimulus.image):
            terms = [stimulus.subordinate, stimulus.basic, stimulus.superordinate]
            for term, parent in zip(terms, [*terms[1:], ""], strict=True):
                if term and term not in self.parent:
                    self.parent[term] = parent
                    self.children.setdefault(parent, []).append(term)
                if term:
                    self.pictures.setdefault(term, []).append(stimulus)
        self.items = manifest.terms("basic")
        self._branching = {term for term, below in self.children.items() if len(below) > 1}

    def fine_kinds(self, item: str) -> list[str]:
        kinds = self.children.get(item, [])
        return [kind for kind in kinds if len(self.pictures[kind]) >= self._pictures_needed]

    def rival_concepts(self, term: str) -> list[str]:
        """The concepts beside this one, itself included, that have two branches to show."""
        return [other for other in self.children[self.parent[term]] if other in self._branching]

    def obstacle(self, item: str, condition: str) -> str | None:
        """Why the item cannot be a target in this condition, or None if it can."""
        if condition == "fine":
            if len(self.children.get(item, [])) < self.groups:
                return f"has fewer than {self.groups} subordinate kinds"
            if len(self.fine_kinds(item)) < self.groups:
                return f"has fewer than {self.groups} kinds with two pictures"
        elif condition == "basic":
            if item not in self._branching:
                return "has fewer than 2 subordinate kinds"
            if len(self.rival_concepts(item)) < self.groups:
                return f"has too few rivals with two kinds under “{self.parent[item]}”"
        elif self.parent[item] not in self._branching:
            return f"is the only basic category under “{self.parent[item]}”"
        elif len(self.rival_concepts(self.parent[item])) < self.groups:
            return "has too few rival superordinates with two basic categories"
        return None

    def fillers(self, condition: str) -> list[str]:
        return [item for item in self.items if self.obstacle(item, condition) is None]


class Dealer:
    """Deals draws, favouring whatever has been dealt least."""

    def __init__(self, taxonomy: Taxonomy, rng: random.Random) -> None:
        self._taxonomy = taxonomy
        self._rng = rng
        self._dealt: Counter[tuple[str, str]] = Counter()
        self._fillers = {condition: taxonomy.fillers(condition) for condition in EXPECTED_LEVEL}

    def draw(self, condition: str, item: str | None = None) -> Draw:
        """Rival groups, the first of them led by `item` if one is given."""
        taxonomy = self._taxonomy
        items = self._items(condition, item)
        if condition == "fine":
            kinds = self._least("kind", taxonomy.fine_kinds(items[0]), taxonomy.groups)
            branches = [(kind, items[0], [kind, kind]) for kind in kinds]
        elif condition == "basic":
            branches = [(one, one, self._least("kind", taxonomy.children[one], 2)) for one in items]
        else:
            branches = []
            for one in items:
                parent = taxonomy.parent[one]
                others = [other for other in taxonomy.children[parent] if other != one]
                branches.append((parent, one, [one, *self._least("second", others, 1)]))
        styles: list[str] = []
        return Draw(
            condition,
            tuple(Group(term, one, self._images(below, styles)) for term, one, below in branches),
        )

    def _items(self, condition: str, first: str | None) -> list[str]:
        fillers, parent = self._fillers[condition], self._taxonomy.parent
        # Serving large superordinates first keeps them from being left with no rivals.
        waiting = self._waiting(condition) if condition == "coarse" else Counter()
        chosen: list[str] = []
        while len(chosen) < (1 if condition == "fine" else self._taxonomy.groups):
            taken = {parent[item] for item in chosen}
            options = [
                item
                for item in fillers
                if item not in chosen
                and (not chosen or (parent[item] in taken) == (condition == "basic"))
            ]
            self._rng.shuffle(options)
            options.sort(key=lambda item: (self._dealt[condition, item], -waiting[parent[item]]))
            if condition == "basic" and not chosen:
                options.sort(key=self._rival_load)
            chosen.append(first if first and not chosen else options[0])
            self._dealt[condition, chosen[-1]] += 1
        return chosen

    def _waiting(self, condition: str) -> Counter[str]:
        fillers = self._fillers[condition]
        least = min(self._dealt[condition, item] for item in fillers)
        parent = self._taxonomy.parent
        return Counter(parent[item] for item in fillers if self._dealt[condition, item] == least)

    def _rival_load(self, item: str) -> list[int]:
        loads = sorted(self._dealt["basic", one] for one in self._taxonomy.rival_concepts(item))
        return loads[: self._taxonomy.groups]

    def _least(self, purpose: str, options: Iterable[str], count: int) -> list[str]:
        shuffled = list(options)
        self._rng.shuffle(shuffled)
        chosen = sorted(shuffled, key=lambda one: self._dealt[purpose, one])[:count]
        self._dealt.update((purpose, one) for one in chosen)
        return chosen

    def _images(self, terms: Sequence[str], styles: list[str]) -> tuple[str, ...]:
        """One picture per term. Groups share a mix of styles, so style describes none of them."""
        chosen: list[str] = []
        for slot, term in enumerate(terms):
            pictures = self._taxonomy.pictures[term]
            options = [one for one in pictures if one.image not in chosen] or pictures
            if slot < len(styles):
                fitting = [one for one in options if one.extra.get("style", "") == styles[slot]]
            else:
                fitting = [one for one in options if one.extra.get("style", "") not in styles]
            by_image = {one.image: one for one in fitting or options}
            chosen += self._least("image", by_image, 1)
            if slot == len(styles):
                styles.append(by_image[chosen[-1]].extra.get("style", ""))
        return tuple(chosen)
