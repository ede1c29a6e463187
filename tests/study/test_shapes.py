import itertools

from hypothesis import given
from hypothesis import strategies as st

from refgame.study import shapes
from refgame.study.settings import Design, World


def test_every_object_has_its_own_name_and_drawing():
    names = [shapes.object_name(values) for values in itertools.product(range(4), repeat=4)]
    assert [shapes.object_name(shapes.object_values(name)) for name in names] == names
    assert len(set(map(shapes.draw_object, names))) == 256
    assert len(set(shapes.SYLLABLES)) == len(shapes.SYLLABLES) >= 51


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 4))
def test_people_and_networks_get_the_same_concept_and_context(seed, attributes, values):
    world = World(attributes=attributes, values=values, rounds=8)
    first, second = shapes.draw_world_lists(world, Design(seed=seed))
    for display, other in zip(first, second, strict=True):
        fixed = set(display.item.split("-")) - {"any"}
        assert (display.targets, len(display.targets)) == (other.distractors, 3)
        assert all(
            fixed <= set(one.split("-")) for one in display.targets + display.agent_draw[:10]
        )
        (shared,) = {
            frozenset(fixed & set(one.split("-")))
            for one in display.distractors + display.agent_draw[10:]
        }
        assert len(display.agent_draw) == 20 and shared < fixed
        assert (display.condition == "coarse") == (not shared)
