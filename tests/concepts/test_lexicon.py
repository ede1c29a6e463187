import pytest

from refgame.concepts.coding import Coder
from refgame.concepts.lexicon import SAME_THING, Entry, bundled_lexicon, parse_lexicon
from refgame.concepts.manifest import LEVELS, read_manifest
from refgame.concepts.vocabulary import Vocabulary
from refgame.errors import InputError
from refgame.resources import STIMULI


def test_each_word_in_a_cell_becomes_an_entry():
    data = b'Term;Synonyms;Near names;Remarks\ndog;"hound,  old  boy; hound";wolf;see p. 3\n'
    assert parse_lexicon(data, "mine.csv") == (
        Entry("dog", "synonyms", "hound"),
        Entry("dog", "synonyms", "old boy"),
        Entry("dog", "near_names", "wolf"),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("term,synonyms\ndog,hound\n,kitty\n", "row 3: “kitty” has no term"),
        ("term,synonyms\n(article),le\n", r"row 2: “\(article\)” is no word class"),
        (f"term,synonyms\ndog,{'x' * 81}\n", "row 2: .* over 80 characters"),
        ("term,synonyms\ndog,a\0b\n", "row 2: contains a NUL"),
        ("term,synonym\ndog,hound\n", "Rename it to synonyms"),
        ("term,words\ndog,hound\n", "has no words"),
    ],
)
def test_a_bad_lexicon_is_refused_with_the_place(text, message):
    with pytest.raises(InputError, match=f"mine.csv.*{message}"):
        parse_lexicon(text.encode(), "mine.csv")


def test_a_bundled_lexicon_is_found_by_language_alone():
    assert bundled_lexicon("de-AT") == bundled_lexicon("DE") != ()
    assert bundled_lexicon("tlh") == bundled_lexicon("../demo/stimuli") == ()


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("folder", ["demo", "boss"])
def test_every_bundled_term_is_covered_and_its_names_code_at_its_level(language, folder):
    manifest = read_manifest(STIMULI / folder / "stimuli.csv")
    entries = bundled_lexicon(language)
    coder, spoken = (
        Coder(manifest, entries, language),
        Vocabulary(manifest, entries, language).spoken,
    )
    listed = {entry.term for entry in entries}
    terms = {term for level in LEVELS for term in manifest.terms(level)}
    assert terms <= listed
    for stimulus in manifest.stimuli:
        for level in LEVELS:
            term = stimulus.term(level)
            assert coder.code(spoken[term], [stimulus]).level == level
            for entry in entries:
                if entry.term == term and entry.relation in SAME_THING and entry.word not in terms:
                    assert coder.code(entry.word, [stimulus]).true_of_targets, entry
