"""The little that coding needs to know about a language: endings and everyday words."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

AND, NOT, FILLER, MODIFIER = WORD_CLASSES = ("(and)", "(not)", "(filler)", "(modifier)")
PAUSE = ","
"""The token, and the word class, of any punctuation that separates the items of a list."""

_TOKEN = re.compile(r"[^\W_]+|[&+]|[,;/]")
_APOSTROPHES = dict.fromkeys(map(ord, "'’‘`´"))


@dataclass(frozen=True)
class Grammar:
    words: Mapping[str, str] = field(default_factory=dict)
    """Everyday words by word class, separated by spaces."""
    endings: tuple[tuple[str, str], ...] = (("s", ""), ("es", ""))
    """A noun's inflected ending, and the ending of its base form."""
    modifier_endings: tuple[str, ...] = ()
    spellings: tuple[tuple[str, str], ...] = ()
    ampersand: str = "&"

    def tokens(self, text: str) -> list[str]:
        plain = fold(text)
        for written, read in self.spellings:
            plain = plain.replace(written, read)
        marks = {"&": self.ampersand, "+": self.ampersand, ";": PAUSE, "/": PAUSE}
        return [marks.get(token, token) for token in _TOKEN.findall(plain)]

    def form(self, name: str) -> str:
        """A name without case, accents or spacing."""
        return "".join(self.tokens(name))

    def bases(self, form: str) -> Iterator[str]:
        """The form itself, then whatever it could be the plural of."""
        yield form
        for ending, base in self.endings:
            if form.endswith(ending) and len(form) - len(ending) + len(base) > 1:
                yield form.removesuffix(ending) + base

    def word_classes(self) -> dict[str, str]:
        classes = {PAUSE: PAUSE, self.ampersand: AND}
        for word_class, words in self.words.items():
            endings = ("", *self.modifier_endings) if word_class == MODIFIER else ("",)
            for word in self.tokens(words):
                for ending in endings:
                    classes.setdefault(self.form(word + ending), word_class)
        return classes


def fold(text: str) -> str:
    """Lower case, without accents or apostrophes."""
    plain = text.translate(_APOSTROPHES).casefold()
    if plain.isascii():
        return plain
    letters = unicodedata.normalize("NFKD", plain).casefold()
    return "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))


def language_code(language: str) -> str:
    return re.split(r"[-_]", language.strip().lower())[0]


def grammar_of(language: str) -> Grammar:
    return {"en": _ENGLISH, "de": _GERMAN}.get(language_code(language), Grammar())


_ENGLISH = Grammar(
    ampersand="and",
    endings=(("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("z", "")),
    modifier_endings=("s", "r", "st", "er", "est", "ish", "ed", "d", "ing", "y"),
    words={
        AND: "and or plus",
        NOT: "not no non without except isnt arent",
        FILLER: """a an the two 2 both all some pair couple of one ones it its is are be they theyre
            them these those this that thats there here i im you your my we me please pls click
            pick choose select find see on for target targets round picture pictures pic pics image
            images type types kind kinds sort sorts item items piece pieces thing things stuff ok
            okay hi hello yes yeah yep lol haha thanks sorry so just again think do""",
        MODIFIER: """red orange yellow green blue purple violet pink brown black white grey gray
            silver gold golden tan beige navy teal dark light bright pale color colour colorful
            colourful multi big bigger biggest small little tiny large huge tall short long wide
            thin thick fat low high medium round square flat point sharp soft hard old new young
            cute ugly pretty nice fancy plain simple scary fast slow hot cold warm wet dry wild
            sweet wood wooden metal glass plastic leather stripe spot spotted dot dotted pattern
            fur furry hair fluffy left right top bottom middle front back side center centre up down
            in out at to from by with has have had can could would will like look face stand sit
            sitting walk run running fly flies swim swimming eat wear ride drive play grow live
            go goes use make made put get hold open close more most less very same different other
            only but than as if what which who where when how does doesnt dont three four five six
            many real good bad best rare leg arm head tail wing ear eye nose mouth foot feet hand
            wheel door seat roof leaf leaves stem sleeve button collar water land sea air home
            house wall call fall part park mean man men woman women people kid boy girl
            free tell well take bake lake late date rate care card cart far bar war dear near
            year hear read dead beat wish dish hose lose rise hit hut fog log dig""",
    },
)

_GERMAN = Grammar(
    ampersand="und",
    # Umlauts are folded away, so "Vögel" and "Voegel" both read as "Vogel".
    spellings=(("ae", "a"), ("oe", "o"), ("ue", "u")),
    endings=tuple(
        (ending, "") for ending in ("n", "e", "s", "en", "er", "es", "se", "ern", "nen", "chen")
    ),
    modifier_endings=("e", "en", "er", "es", "em", "n", "r", "s", "ere", "eren", "ste", "sten"),
    words={
        AND: "und oder sowie plus u",
        NOT: "nicht kein keine keinen keiner ohne außer",
        FILLER: """der die das den dem des ein eine einen einem einer eines zwei 2 2x beide beiden
            beides alle paar es ist sind sie diese dieser dieses da hier ich du wir bitte klick
            klicke wähle nimm auf bild bilder art arten sorte sorten von ding dinge sachen ok okay
            hallo ja danke also mal wieder hat""",
        MODIFIER: """rot orange gelb grün blau lila violett rosa pink braun schwarz weiß grau
            silbern golden beige dunkel hell bunt farbig groß klein winzig riesig lang kurz hoch
            hohe breit schmal dünn dick rund eckig flach spitz weich hart alt neu jung süß hübsch
            schön hässlich schnell langsam heiß kalt warm scharf wild gestreift gepunktet gefleckt
            link links recht rechts oben unten mitte vorne hinten mit im in am an zum zur aus für
            bei haben kann können man wie was wo sehr mehr gleich ander verschieden nur aber als
            drei vier viel fliegen fliegt schwimmen schwimmt fahren fährt essen tragen trägt spielen
            wachsen leben stehen sitzen bein kopf flügel ohr auge fuß hand rad räder blatt blätter
            wasser land luft haus holz gut mund raum kaum fall""",
    },
)
