"""A symbolic world for people: its objects as shapes, its displays and its syllables."""

import itertools
import random
from collections.abc import Sequence

from refgame.study.displays import Display
from refgame.study.settings import Design, World

AGENT_GAME_SIZE = 10
VALUE_NAMES = (
    ("circle", "square", "triangle", "cross"),
    ("black", "red", "blue", "yellow"),
    ("huge", "large", "small", "tiny"),
    ("solid", "striped", "dotted", "hollow"),
)
SYLLABLES = tuple(
    consonant + vowel
    for shift in range(5)
    for consonant, vowel in zip("bkmtlnsdfgpvz", itertools.cycle("aioueaiou"[shift : shift + 5]))
)
"""Symbol 1 is the first syllable; symbol 0 ends a message."""

# From Okabe and Ito's palette. They also differ in lightness, so no hue has to be seen.
_COLOURS = ("#1a1a1a", "#d55e00", "#56b4e9", "#f0e442")
_RADII = (45, 33, 23, 15)


def object_name(values: Sequence[int | None]) -> str:
    return "-".join(
        "any" if value is None else names[value]
        for names, value in zip(VALUE_NAMES, values, strict=False)
    )


def object_values(name: str) -> tuple[int, ...]:
    parts = zip(VALUE_NAMES, name.split("-"), strict=False)
    return tuple(names.index(part) for names, part in parts)


def _outline(form: int, r: int) -> str:
    if form == 0:
        return f"M{r} 0A{r} {r} 0 0 0 -{r} 0A{r} {r} 0 0 0 {r} 0Z"
    arm = r * 0.42
    corners = (
        [(x * r * 0.88, y * r * 0.88) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))],
        [(0, -r), (r, r * 0.85), (-r, r * 0.85)],
        [
            corner
            for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))
            for corner in (
                (x * r + y * arm, y * r - x * arm),
                (x * r - y * arm, y * r + x * arm),
                ((x - y) * arm, (x + y) * arm),
            )
        ],
    )[form - 1]
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in corners) + "Z"


def draw_object(name: str) -> bytes:
    form, colour, size, pattern = (*object_values(name), 0, 0)[:4]
    ink, outline = _COLOURS[colour], _outline(form, _RADII[size])
    marks = (
        "",
        '<path d="M0 0h10v5H0z" fill="#fff"/>',
        '<circle cx="5" cy="5" r="2.6" fill="#fff"/>',
        '<path d="M-1-1h12v12H-1z" fill="#fff"/>',
    )[pattern]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="512" height="512" '
        'viewBox="-50 -50 100 100">'
        f'<pattern id="p" width="10" height="10" patternUnits="userSpaceOnUse">{marks}</pattern>'
        '<path d="M-50-50h100v100H-50z" fill="#fff"/><g stroke-linejoin="round">'
        f'<path d="{outline}" fill="{ink}"/>'
        f'<path d="{outline}" fill="url(#p)" stroke="#1a1a1a" stroke-width="5"/>'
        f'<path d="{outline}" fill="none" stroke="{ink}" stroke-width="4"/></g></svg>'
    ).encode()


def draw_world_lists(world: World, design: Design) -> list[list[Display]]:
    """Two complementary lists per set, with rounds spread over the concept levels."""
    rng = random.Random(design.seed)
    sizes = [design.practice_trials, *[world.rounds] * design.blocks]
    lists: list[list[Display]] = []
    for _ in range(design.display_sets):
        rounds = [
            _rival_displays(world, 1 + index % world.attributes, block, rng)
            for block, size in enumerate(sizes)
            for index in range(size)
        ]
        lists += [[both[side] for both in rounds] for side in range(2)]
    return lists


def _rival_displays(world: World, level: int, block: int, rng: random.Random) -> list[Display]:
    """One round framed both ways, in random order.

    People's distractors form a rival concept. The network's whole distractor pool would give
    the targets away as the more alike group.
    """
    fixed = rng.sample(range(world.attributes), level)
    shared = fixed[: rng.randrange(level)]
    concepts: list[list[int | None]] = [[None] * world.attributes for _ in range(2)]
    for attribute in fixed:
        one, other = rng.sample(range(world.values), 2)
        concepts[0][attribute] = one
        concepts[1][attribute] = one if attribute in shared else other

    def objects(
        concept: list[int | None], count: int, avoid: Sequence[int] = ()
    ) -> tuple[str, ...]:
        allowed = [
            [v for v in range(world.values) if value is None or (v == value) != (at in avoid)]
            for at, value in enumerate(concept)
        ]
        pool = list(itertools.product(*allowed))
        drawn = rng.sample(pool, count) if len(pool) >= count else rng.choices(pool, k=count)
        return tuple(map(object_name, drawn))

    groups = [objects(concept, world.shown) for concept in concepts]
    context = "coarse" if not shared else "fine" if len(shared) == level - 1 else "medium"
    return [
        Display(
            context,
            object_name(concept),
            object_name(concept),
            groups[side],
            groups[1 - side],
            tuple(sorted(map(object_name, concepts))),
            block,
            objects(concept, AGENT_GAME_SIZE)
            + objects(concept, AGENT_GAME_SIZE, avoid=fixed[len(shared) :]),
        )
        for side, concept in enumerate(concepts)
    ]
