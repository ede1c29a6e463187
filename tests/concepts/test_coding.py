import pytest
from hypothesis import given
from hypothesis import strategies as st

from refgame.concepts.coding import Coder, Coding, Decision, utterance_key
from refgame.concepts.lexicon import bundled_lexicon, parse_lexicon
from refgame.concepts.manifest import LEVELS, parse_manifest, read_manifest
from refgame.concepts.trials import read_trials
from refgame.resources import DEMO_MANIFEST

DEMO = read_manifest(DEMO_MANIFEST)
ENGLISH = Coder(DEMO, bundled_lexicon("en"))
GERMAN = Coder(DEMO, bundled_lexicon("de"), "de")
HEADER = "image,subordinate,basic,superordinate,basic_synonyms\n"
stimuli = st.sampled_from(DEMO.stimuli)


def pictures(kinds, manifest=DEMO):
    by_kind = {one.subordinate or one.basic: one for one in manifest.stimuli}
    return [by_kind[kind] for kind in kinds.split("+")]


def coded(summary):
    level, *marks = summary.split()
    assert set(marks) <= {"modified", "conjunction", "untrue", "review"}
    true = level != "other" and "untrue" not in marks
    return Coding(level, "modified" in marks, "conjunction" in marks, true, "review" in marks)


@pytest.mark.parametrize(
    ("kinds", "utterance", "summary"),
    [
        ("poodle+poodle", "Click on the two POODLES!", "subordinate"),
        ("poodle+poodle", "poodle dog", "subordinate"),
        ("poodle+poodle", "dog, poodle", "subordinate"),
        ("poodle+guide dog", "spotted dogs", "basic modified"),
        ("poodle+guide dog", "black and white dogs", "basic modified"),
        ("poodle+guide dog", "puppies", "basic"),
        ("poodle+guide dog", "poodles", "subordinate untrue review"),
        ("poodle+guide dog", "dalmatians", "subordinate untrue review"),
        ("parrot+poodle", "both animals", "superordinate"),
        ("parrot+poodle", "aminals", "superordinate review"),
        ("parrot+poodle", "cats", "basic untrue review"),
        ("parrot+poodle", "living things", "superordinate review"),
        ("parrot+poodle", "dog and parrot", "subordinate conjunction"),
        ("parrot+poodle", "a bird & a dog", "basic conjunction"),
        ("parrot+poodle", "parrot/poodle", "subordinate conjunction"),
        ("parrot+poodle", "parrot poodle", "subordinate conjunction review"),
        ("parrot+poodle", "dog and owl", "subordinate conjunction untrue review"),
        ("parrot+poodle", "dog and squawker", "basic modified untrue review"),
        ("parrot+owl", "birds, not the dogs", "basic modified review"),
        ("parrot+owl", "not dogs", "other review"),
        ("parrot+owl", "seabirds", "basic modified review"),
        ("ice skate+roller skate", "ice and roller skates", "subordinate conjunction review"),
        ("chili pepper+bell pepper", "veggies", "superordinate review"),
        ("tulip+tulip", "roses", "subordinate untrue review"),
        ("tulip+tulip", "crocus flowers", "basic modified review"),
        ("tulip+tulip", "the yellow ones", "other"),
        ("tulip+tulip", "", "other"),
        ("tulip+tulip", "🌷", "other review"),
        ("sunflower+sunflower", "sun flowers", "subordinate"),
        ("sunflower+sunflower", "sunflwoer", "subordinate"),
        ("butterfly+butterfly", "butterflies", "subordinate"),
        ("sun hat+top hat", "hats with a rose", "basic modified review"),
        ("t-shirt+t-shirt", "a shirt", "basic"),
        ("t-shirt+t-shirt", "tshirts", "subordinate"),
        ("t-shirt+t-shirt", "short", "other"),
        ("baseball+baseball", "base ball", "subordinate"),
        ("taxi+taxi", "cabs", "subordinate"),
        ("taxi+taxi", "mall", "other review"),
    ],
)
def test_english(kinds, utterance, summary):
    assert ENGLISH.code(utterance, pictures(kinds)) == coded(summary)


@pytest.mark.parametrize(
    ("kinds", "utterance", "summary"),
    [
        ("parrot+poodle", "die beiden Tiere", "superordinate"),
        ("parrot+poodle", "ein Hund und ein Vogel", "basic conjunction"),
        ("parrot+parrot", "Papageien", "subordinate"),
        ("parrot+owl", "Vögel", "basic"),
        ("parrot+owl", "bunte Voegel", "basic modified"),
        ("parrot+owl", "Singvögel", "basic modified review"),
        ("sun hat+top hat", "Hüte", "basic"),
        ("tulip+rose", "hat Blätter", "other"),
        ("soccer ball+soccer ball", "Fussbälle", "subordinate"),
        ("ice skate+roller skate", "Schlitt- und Rollschuhe", "subordinate conjunction review"),
    ],
)
def test_german_with_the_english_demo_terms(kinds, utterance, summary):
    assert GERMAN.code(utterance, pictures(kinds)) == coded(summary)


@pytest.mark.parametrize(
    ("utterance", "summary"),
    [
        ("die Hunde", "basic"),
        ("Köter", "basic"),
        ("Fellnasen", "basic"),
        ("Möpse", "subordinate"),
        ("Dackel", "subordinate untrue review"),
        ("kleine Hündchen", "basic modified"),
        ("zwei Tiere", "superordinate"),
    ],
)
def test_german_with_a_german_manifest(utterance, summary):
    manifest = parse_manifest(f"{HEADER}a.png,Mops,Hund,Tier,Fellnase\n".encode(), "m")
    coder = Coder(manifest, bundled_lexicon("de"), "de")
    assert coder.code(utterance, manifest.stimuli) == coded(summary)


def test_a_lexicon_can_supply_another_language_s_small_words():
    rows = "a.png,caniche,chien,animal,\nb.png,hibou,oiseau,animal,oiseaux\n"
    manifest = parse_manifest((HEADER + rows).encode(), "m")
    lexicon = parse_lexicon(b'term,synonyms\n(and),et\n(filler),"le, les, un"\nchien,toutou\n', "l")
    coder = Coder(manifest, lexicon, "fr")
    assert coder.code("les toutous et les oiseaux", manifest.stimuli) == coded("basic conjunction")


def test_the_manifest_outranks_the_lexicon():
    rows = "a.png,taxi,car,vehicle,\nb.png,cab,car,vehicle,\nc.png,,fire truck,vehicle,\n"
    manifest = parse_manifest((HEADER + rows).encode(), "m")
    coder = Coder(manifest, bundled_lexicon("en"))
    assert not coder.code("cab", pictures("taxi", manifest)).true_of_targets
    assert coder.code("fire engine", pictures("fire truck", manifest)) == coded("basic")


@pytest.mark.parametrize("term", ["orange", "window", "button", "can"])
def test_a_term_may_also_be_an_everyday_word(term):
    rows = f"a.png,,{term},object,\nb.png,taxi,car,vehicle,\n"
    manifest = parse_manifest((HEADER + rows).encode(), "m")
    for utterance in (term, f"two {term}s"):
        coding = Coder(manifest, bundled_lexicon("en")).code(utterance, manifest.stimuli[:1])
        assert (coding.level, coding.true_of_targets) == ("basic", True)


def test_a_lexicon_whose_kinds_form_a_circle_is_harmless():
    lexicon = parse_lexicon(b"term,kinds\nfoo,bar\nbar,foo\ndog,dog\n", "l")
    assert Coder(DEMO, lexicon).code("dog", pictures("poodle")) == coded("basic")


def test_a_decision_wins_for_every_spelling_with_the_same_key():
    decisions = {utterance_key("Birbs"): Decision("subordinate", True, False)}
    coder = Coder(DEMO, bundled_lexicon("en"), decisions=decisions)
    assert coder.code("  BIRBS! ", pictures("parrot+owl")) == coded("subordinate modified")
    assert coder.code("birds", pictures("parrot+owl")) == coded("basic")


@given(stimuli, st.sampled_from(LEVELS), st.data())
def test_case_articles_plurals_and_spacing_do_not_matter(stimulus, level, data):
    def choose(*options):
        return data.draw(st.sampled_from(options))

    name = stimulus.term(level).replace(" ", choose(" ", "", "-", "  ")) + choose("", "s")
    text = choose("", "the ", "two ", "it's a ") + name + choose("", ".", " ?", " please")
    assert ENGLISH.code(choose(str.upper, str.title, str)(text), [stimulus]) == coded(level)


@given(stimuli.filter(lambda stimulus: len(stimulus.subordinate) >= 8), st.data())
def test_two_swapped_letters_in_a_long_name_do_not_matter(stimulus, data):
    name = stimulus.subordinate.replace(" ", "")
    at = data.draw(st.integers(0, len(name) - 2))
    coding = ENGLISH.code(name[:at] + name[at + 1] + name[at] + name[at + 2 :], [stimulus])
    assert (coding.level, coding.true_of_targets) == ("subordinate", True)


@given(st.text(max_size=200), stimuli)
def test_any_text_is_coded_as_its_key_is(text, stimulus):
    key = utterance_key(text)
    assert utterance_key(key) == key
    assert ENGLISH.code(text, [stimulus]) == ENGLISH.code(key, [stimulus])
    assert ENGLISH.fit(text, stimulus) >= 0


def test_fit_ranks_the_named_then_the_near_then_sisters_then_nothing():
    rose, tulip, hibiscus, taxi = (
        ENGLISH.fit("roses", one) for one in pictures("rose+tulip+hibiscus+taxi")
    )
    assert rose > tulip > hibiscus > taxi == 0


@pytest.mark.parametrize(
    ("utterance", "better", "worse"),
    [
        ("poodle dog", "poodle", "guide dog"),
        ("parrot and dog", "poodle", "owl"),
        ("the yellow flowers", "sunflower", "rose"),
        ("they bark", "poodle", "owl"),
        ("birds, not dogs", "owl", "poodle"),
    ],
)
def test_fit_prefers_the_picture_that_was_meant(utterance, better, worse):
    meant, other = (ENGLISH.fit(utterance, one) for one in pictures(f"{better}+{worse}"))
    assert meant > other


def test_levels_agree_with_the_published_ones_on_held_out_pairs(reference_data):
    manifest = read_manifest(reference_data / "graf2016" / "stimuli.csv")
    _, trials = read_trials(reference_data / "graf2016" / "utterances.csv", manifest)
    held_out = sorted({trial.row.cells["pair"] for trial in trials})[2::3]
    coder = Coder(manifest, bundled_lexicon("en"))
    agrees = [
        coder.code(trial.utterance, trial.targets).level == trial.row.cells["published_level"]
        for trial in trials
        if trial.row.cells["pair"] in held_out
    ]
    assert sum(agrees) / len(agrees) >= 0.95
