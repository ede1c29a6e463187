import itertools
import random
from collections import Counter, defaultdict

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from refgame import resources
from refgame.concepts.manifest import EXPECTED_LEVEL, LEVELS, Manifest, Stimulus, read_manifest
from refgame.errors import InputError
from refgame.study.displays import Taxonomy
from refgame.study.schedule import draw_lists, shuffle_list
from refgame.study.settings import Design
from tests.support.games import demo_study, plan_for

DEMO = read_manifest(resources.DEMO_MANIFEST)
SEEDS = st.integers(0, 10**6)


@st.composite
def manifests(draw):
    """Ragged taxonomies: a basic category with no kinds has one picture with no subordinate."""
    kinds = st.lists(st.integers(1, 3), max_size=4)
    shape = draw(st.lists(st.lists(kinds, min_size=1, max_size=4), min_size=2, max_size=4))
    stimuli = []
    for top, basics in enumerate(shape):
        for middle, counts in enumerate(basics):
            names = [f"k{top}{middle}{kind}" for kind, n in enumerate(counts) for _ in range(n)]
            for name in names or [""]:
                stimuli.append(Stimulus(f"{len(stimuli)}.png", name, f"b{top}{middle}", f"s{top}"))
    return Manifest(tuple(stimuli))


def shared(pictures, level):
    terms = {picture.term(level) for picture in pictures}
    return terms.pop() if len(terms) == 1 else ""


@given(
    manifests() | st.just(DEMO),
    SEEDS,
    st.integers(2, 3),
    st.sampled_from(["skip", "mirror"]),
    st.sampled_from(["spread", "latin-square"]),
)
def test_every_display_calls_for_its_own_level(manifest, seed, groups, single, items):
    design = Design(seed=seed, groups=groups, single_picture=single, items=items)
    possible = [one for one in EXPECTED_LEVEL if Taxonomy(manifest, design).fillers(one)]
    assume(possible)
    try:
        lists = draw_lists(manifest, design.model_copy(update={"conditions": possible}), "")
    except InputError:
        assume(items == "spread")
        raise
    for display in itertools.chain(*lists):
        pictures = [manifest.by_image[image] for image in display.targets + display.distractors]
        targets, others = pictures[:2], pictures[2:]
        depth = LEVELS.index(EXPECTED_LEVEL[display.condition])
        assert len(others) == 2 * (groups - 1)
        assert display.item == targets[0].basic
        for start in range(0, len(pictures), 2):
            group = pictures[start : start + 2]
            term = shared(group, LEVELS[depth])
            assert term and sum(one.term(LEVELS[depth]) == term for one in pictures) == 2
            assert not any(shared(group, lower) for lower in LEVELS[:depth])
        assert display.term == shared(targets, LEVELS[depth])
        assert depth == 2 or shared(pictures, LEVELS[depth + 1])
        assert single == "mirror" or len(set(pictures)) == len(pictures)


@given(SEEDS)
def test_the_default_schedule(seed):
    first, second = draw_lists(DEMO, Design(seed=seed), "")
    assert [one.practice for one in first] == [True] * 3 + [False] * 36
    assert Counter(one.condition for one in first[3:]) == {"fine": 12, "basic": 12, "coarse": 12}
    for one, other in zip(first, second, strict=True):
        assert (one.targets, one.distractors) == (other.distractors, other.targets)
        styles = [
            [DEMO.by_image[image].extra["style"] for image in d.targets] for d in (one, other)
        ]
        assert styles[0] == styles[1]
    for condition in EXPECTED_LEVEL:
        shown = first[3:] if condition == "fine" else first[3:] + second[3:]
        counts = Counter(one.item for one in shown if one.condition == condition)
        assert max(counts.values()) - min(counts[item] for item in DEMO.terms("basic")) <= 1

    order = shuffle_list(first, random.Random(seed))
    assert Counter(order) == Counter(first) and all(one.practice for one in order[:3])
    assert max(len(list(run)) for _, run in itertools.groupby(one.condition for one in order)) <= 3
    for one, following in itertools.pairwise(order):
        assert set(one.concepts).isdisjoint(following.concepts)
    # The same order for the other framing: the order cannot betray it.
    assert [one.concepts for one in shuffle_list(second, random.Random(seed))] == [
        one.concepts for one in order
    ]


def test_a_matcher_who_ignores_the_message_is_at_chance_even_with_a_perfect_memory():
    """Each strategy ranks the two groups from what was seen so far, feedback included."""
    strategies = {
        "framed least before": lambda group, seen: -seen["framed", group.term],
        "item framed least": lambda group, seen: -seen["item", group.item],
        "was a distractor": lambda group, seen: seen["rival", group.term],
        "pictures framed before": lambda group, seen: sum(seen[one] for one in group.targets),
        "larger category": lambda group, _: len(taxonomy.pictures[group.term]),
        "first by name": lambda group, _: group.targets,
    }
    taxonomy, rng = Taxonomy(DEMO, Design()), random.Random(0)
    hits, trials = Counter(), 0
    for seed in range(150):
        first, second = draw_lists(DEMO, Design(seed=seed, blocks=2), "")
        rival_of, seen = {id(a): b for a, b in zip(first, second, strict=True)}, Counter()
        for display in shuffle_list(first, rng):
            rival = rival_of[id(display)]
            for name, score in strategies.items():
                hits[name] += (score(display, seen), rng.random()) > (
                    score(rival, seen),
                    rng.random(),
                )
            seen.update([("framed", display.term), ("item", display.item), ("rival", rival.term)])
            seen.update(display.targets)
            trials += 1
    for name, count in hits.items():
        assert abs(count / trials - 0.5) < 4 * 0.5 / trials**0.5, name


def test_the_two_arrangements_are_independent_and_even():
    study, joint = demo_study(), Counter()
    for seed in range(200):
        for trial in plan_for(study, seed).trials:
            joint[trial.director_slots.index(0), trial.matcher_slots.index(0)] += 1
    expected = joint.total() / 16
    assert sum((joint[cell] - expected) ** 2 / expected for cell in joint) < 38  # χ²(15), p = .001
    assert len(joint) == 16


def test_a_latin_square_rotates_each_item_through_the_conditions():
    conditions = defaultdict(list)
    for displays in draw_lists(DEMO, Design(items="latin-square"), ""):
        scored = [one for one in displays if not one.practice]
        assert sorted(one.item for one in scored) == DEMO.terms("basic")
        for one in scored:
            conditions[one.item].append(one.condition)
    assert {tuple(sorted(three)) for three in conditions.values()} == {("basic", "coarse", "fine")}


def test_the_manifests_order_does_not_change_the_design():
    assert draw_lists(Manifest(DEMO.stimuli[::-1]), Design(), "") == draw_lists(DEMO, Design(), "")


def test_one_picture_per_kind_fills_fine_only_when_asked():
    single = Manifest(DEMO.stimuli[::3])
    with pytest.raises(InputError, match=r'fine condition.*single_picture = "mirror"'):
        draw_lists(single, Design(), "")
    fine = draw_lists(single, Design(single_picture="mirror", conditions=["fine"]), "")[0][0]
    assert fine.targets[0] == fine.targets[1]
