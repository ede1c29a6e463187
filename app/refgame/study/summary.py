"""What `refgame check` and the experimenter pages say about a sound study."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from refgame.concepts.manifest import LEVELS
from refgame.study.displays import Taxonomy
from refgame.study.frozen import FrozenStudy
from refgame.study.source import minutes_needed

PROLIFIC_MINIMUM = {"GBP": 6, "USD": 8}


@dataclass(frozen=True)
class Summary:
    design: dict[str, str]
    terms: dict[str, tuple[list[str], float]]
    """By level: its terms and their mean length in letters."""
    items: dict[str, dict[str, str | None]]
    """By item and condition: why the item cannot fill it, or None."""
    notes: list[str]


def summarise(study: FrozenStudy) -> Summary:
    settings, first = study.settings, study.lists[0]
    design, manifest = settings.design, study.manifest
    conditions = list(dict.fromkeys(display.condition for display in first))
    scored = [display.condition for display in first if not display.practice]
    counts = ", ".join(f"{scored.count(condition)} {condition}" for condition in conditions)
    taxonomy = Taxonomy(manifest, design)
    return Summary(
        {
            "Trials": f"{len(first) - len(scored)} practice, then {counts}",
            "Lists": str(len(study.lists)),
            "Pictures": f"{len(study.pictures)} shown"
            + f", of {len(manifest.stimuli)} in the manifest" * bool(manifest.stimuli),
            "Pairs wanted": str(settings.recruitment.pairs),
            "Computer partners": ", ".join(one.name for one in settings.partners) or "none",
            "Duration": f"about {minutes_needed(len(first))} minutes",
            "Fingerprint": study.fingerprint,
        },
        {
            level: (terms, fmean(sum(map(str.isalpha, term)) for term in terms))
            for level in LEVELS
            if (terms := manifest.terms(level))
        },
        {
            item: {condition: taxonomy.obstacle(item, condition) for condition in design.conditions}
            for item in taxonomy.items
        },
        list(_notes(study)),
    )


def _notes(study: FrozenStudy) -> Iterator[str]:
    settings = study.settings
    pay, recruitment = settings.pay, settings.recruitment
    if settings.steps.consent and not settings.contact:
        yield "The consent text names no contact. Set contact before you recruit."
    if not settings.steps.consent:
        yield "Nobody is asked for consent. For a real study, turn steps.consent on."
    if recruitment.repeat_visits:
        yield "Anyone can play again and again. For a real study, turn repeat_visits off."
    if recruitment.entry == "prolific":
        hourly = min(pay.per_hour, pay.reward * 60 / minutes_needed(len(study.lists[0])))
        if hourly < (least := PROLIFIC_MINIMUM.get(pay.currency.upper(), 0)):
            yield f"Pay is {hourly:.2f} {pay.currency} an hour; Prolific's minimum is {least}."
    if recruitment.pairs % len(study.lists) and not recruitment.repeat_visits:
        yield f"{recruitment.pairs} pairs cannot be spread evenly over {len(study.lists)} lists."
    if settings.design.items == "latin-square" and not settings.design.trial_list:
        yield (
            "In a Latin square each item is the target once, so a matcher who remembers earlier "
            "targets can rule out some rivals. The default schedule leaves no such clue."
        )
