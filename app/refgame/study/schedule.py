"""Counterbalancing lists, and the order in which one pair plays its list."""

import itertools
import random
from collections.abc import Iterator, Sequence

from refgame.concepts.manifest import Manifest
from refgame.errors import raise_problems
from refgame.study.displays import Dealer, Display, Draw, Taxonomy, frame
from refgame.study.settings import Design

LONGEST_RUN = 3
MOST_TRIALS = 1000
_ORDER_ATTEMPTS = 100


def draw_lists(manifest: Manifest, design: Design, name: str) -> list[list[Display]]:
    taxonomy = Taxonomy(manifest, design)
    raise_problems(f"{name}: {problem}" for problem in _shortfalls(taxonomy, design))
    rng = random.Random(design.seed)
    dealer, practice_dealer = Dealer(taxonomy, rng), Dealer(taxonomy, rng)
    lists = []
    for _ in range(design.display_sets):
        conditions = itertools.islice(itertools.cycle(design.conditions), design.practice_trials)
        practice = [practice_dealer.draw(condition) for condition in conditions]
        if design.items == "latin-square":
            lists += _latin_lists(taxonomy, dealer, design, practice, rng)
        else:
            count = design.displays_per_condition
            draws = [dealer.draw(one) for one in design.conditions for _ in range(count)]
            lists += _complementary_lists([practice, *[draws] * design.blocks], design.groups, rng)
    return lists


def _complementary_lists(
    blocks: Sequence[Sequence[Draw]], groups: int, rng: random.Random
) -> list[list[Display]]:
    # A fresh toss every time: a balanced or repeated framing could be counted or remembered.
    tosses = [
        (draw, rng.randrange(groups), block) for block, draws in enumerate(blocks) for draw in draws
    ]
    return [
        [frame(draw, (toss + shift) % groups, block) for draw, toss, block in tosses]
        for shift in range(groups)
    ]


def _latin_items(taxonomy: Taxonomy, design: Design) -> list[str]:
    return [
        item
        for item in taxonomy.items
        if not any(taxonomy.obstacle(item, condition) for condition in design.conditions)
    ]


def _latin_lists(
    taxonomy: Taxonomy, dealer: Dealer, design: Design, practice: list[Draw], rng: random.Random
) -> list[list[Display]]:
    items, conditions = _latin_items(taxonomy, design), design.conditions
    rng.shuffle(items)
    opening = _complementary_lists([practice], design.groups, rng)[0]
    lists = []
    for shift in range(len(conditions)):
        draws = [
            dealer.draw(conditions[(place + shift) % len(conditions)], item)
            for place, item in enumerate(items)
        ]
        blocks = range(1, design.blocks + 1)
        lists.append(opening + [frame(draw, 0, block) for block in blocks for draw in draws])
    return lists


def _shortfalls(taxonomy: Taxonomy, design: Design) -> Iterator[str]:
    for condition in design.conditions:
        if not taxonomy.fillers(condition):
            reasons = {taxonomy.obstacle(item, condition): item for item in taxonomy.items}
            why = "; ".join(f"“{item}” {reason}" for reason, item in list(reasons.items())[:3])
            mirror = ', set design.single_picture = "mirror"' if "two pictures" in why else ""
            yield (
                f"no item can fill the {condition} condition ({why}). "
                f"Add pictures{mirror} or take it out of design.conditions."
            )
    per_block = design.displays_per_condition * len(design.conditions)
    if design.items == "latin-square":
        per_block = len(_latin_items(taxonomy, design))
        if per_block < len(design.conditions):
            yield (
                f"a Latin square needs {len(design.conditions)} items that fill every condition, "
                f'and there are {per_block}. Add pictures or set design.items = "spread".'
            )
    if per_block * design.blocks > MOST_TRIALS:
        yield f"a game would have over {MOST_TRIALS} trials. Ask for fewer displays or blocks."


def shuffle_list(displays: Sequence[Display], rng: random.Random) -> list[Display]:
    """One pair's order. It looks at what is shown and never at what is framed."""
    order: list[Display] = []
    for _, members in itertools.groupby(displays, key=lambda display: display.block):
        block = list(members)
        best: tuple[int, list[Display]] | None = None
        for _ in range(_ORDER_ATTEMPTS):
            attempt = _attempt_order(block, order[-LONGEST_RUN:], rng)
            if best is None or attempt[0] < best[0]:
                best = attempt
            if best[0] == 0:
                break
        order += best[1] if best else []
    return order


def _attempt_order(
    block: list[Display], before: list[Display], rng: random.Random
) -> tuple[int, list[Display]]:
    """An order, and how badly it breaks the constraints."""
    waiting = rng.sample(block, len(block))
    several = len({display.condition for display in block}) > 1
    order = list(before)
    faults = 0
    while waiting:
        recent = {display.condition for display in order[-LONGEST_RUN:]}
        tired = recent if several and len(order) >= LONGEST_RUN and len(recent) == 1 else set()
        shown = set(order[-1].concepts) if order else set()
        cost, place = len(block) * 3, 0
        for candidate, display in enumerate(waiting):
            fault = len(block) * (display.condition in tired)
            fault += not shown.isdisjoint(display.concepts)
            if fault < cost:
                cost, place = fault, candidate
            if not fault:
                break
        faults += cost
        order.append(waiting.pop(place))
    return faults, order[len(before) :]
