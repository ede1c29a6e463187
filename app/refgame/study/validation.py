"""From a study file's text to settings, with every problem named in plain words."""

import difflib
import re
import tomllib
import typing
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from refgame.concepts.tables import column_name, decode_text
from refgame.errors import InputError
from refgame.study.settings import Settings

MOST_STUDY_BYTES = 2**20
_PATTERN_HELP = {
    "name": "may hold only lower-case letters, digits and hyphens (underscores in a question's)",
    "return_url": "must be a web address that starts with https://",
}


def parse_toml(data: bytes, name: str) -> dict[str, Any]:
    text = re.sub(r"\r\n?", "\n", decode_text(data))
    if not text.strip():
        raise InputError(f"{name}: is empty. `refgame init` writes a study file to start from.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{name}: its brackets are nested too deeply. Remove them.") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip()[:80] if number else ""
        if "\xa0" in line:
            raise InputError(f"{name}: {error}: it has a no-break space. Type it again.") from None
        raise InputError(
            f"{name}: {error}{f' in: {line}' if line else ''}. Give each setting once, put text "
            'in straight "quotes", and write true, false, 2.5 and folder/file just so.'
        ) from None


def read_settings(raw: dict[str, Any], name: str) -> tuple[Settings, list[str]]:
    """The settings and their problems. Wrong values fall back, so that checking can go on."""
    problems: list[str] = []
    raw = _tidy(raw, Settings, name, problems)
    while True:
        try:
            settings = Settings.model_validate(raw)
        except ValidationError as error:
            # Dropping a list entry would renumber the rest, so whole lists are dropped.
            for details in error.errors():
                problems.append(f"{name}: {_describe(details)}")
                top, *rest = details["loc"]
                section = raw.get(str(top))
                if rest and isinstance(section, dict):
                    section.pop(rest[0], None)
                else:
                    raw.pop(str(top), None)
        else:
            return settings, problems + [f"{name}: {found}" for found in _conflicts(settings)]


def section_model(annotation: object) -> type[BaseModel] | None:
    """The model of a table, or of each entry in a list of tables."""
    for candidate in (annotation, *typing.get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return None


def choices(annotation: object) -> tuple[Any, ...]:
    """The values allowed for a field that takes one, or several, of a fixed set."""
    if typing.get_origin(annotation) is tuple:
        annotation = typing.get_args(annotation)[0]
    return typing.get_args(annotation) if typing.get_origin(annotation) is typing.Literal else ()


def _tidy(raw: dict[str, Any], model: type[BaseModel], name: str, problems: list[str]) -> Any:
    """Forgive letter case and hyphens in keys, and letter case in fixed choices."""
    tidy: dict[str, Any] = {}
    for key, value in raw.items():
        if (key := column_name(key)) in tidy:
            problems.append(f"{name}: {key} is given twice. Remove one.")
        annotation = model.model_fields[key].annotation if key in model.model_fields else None
        inner = section_model(annotation)
        parts = []
        for part in value if isinstance(value, list | tuple) else [value]:
            if inner and isinstance(part, dict):
                part = _tidy(part, inner, name, problems)
            elif isinstance(part, dict):
                part = {column_name(text): content for text, content in part.items()}
            elif isinstance(part, str) and choices(annotation):
                part = part.strip().lower()
            parts.append(part)
        tidy[key] = parts if isinstance(value, list | tuple) else parts[0]
    return tidy


def _describe(details: ErrorDetails) -> str:
    keys = [str(part + 1) if isinstance(part, int) else part for part in details["loc"]]
    place = ".".join(keys)
    if details["type"] == "extra_forbidden":
        known = {key: key for key in Settings.model_fields}
        for section, field in Settings.model_fields.items():
            if model := section_model(field.annotation):
                known |= {
                    key: f"{key} under [{section}]"
                    for key in model.model_fields
                    if key not in known or section == keys[0]
                }
        near = difflib.get_close_matches(keys[-1], known, n=1)
        fix = f"Did you mean {known[near[0]]}?" if near else "Remove it."
        return f"{place} is not a setting. {fix}"
    if details["type"] == "missing":
        return f"{place} is missing. Add it."
    if place == "format":
        current = Settings.model_fields["format"].default
        if isinstance(details["input"], int) and details["input"] > current:
            return "it was written for a newer refgame. Upgrade refgame."
        return f"format is {details['input']!r:.40}. Write format = {current}, without quotes."
    if details["type"] == "value_error":
        return f"{place}: {details['msg'].removeprefix('Value error, ')}."
    rule = re.sub(r"^(Input|String|Tuple) ", "", details["msg"]).replace("tuple", "list in [ ]")
    if details["type"] == "string_pattern_mismatch":
        rule = _PATTERN_HELP.get(keys[-1], "may hold only letters, digits and hyphens")
    return f"{place} is {repr(details['input'])[:60]}, but {rule}."


def _conflicts(settings: Settings) -> Iterator[str]:
    recruitment = settings.recruitment
    if recruitment.entry == "sona" and "survey_code=" not in recruitment.return_url:
        yield "recruitment.return_url must be SONA's completion URL, which ends in survey_code=."
    if recruitment.repeat_visits and recruitment.entry != "link":
        yield 'recruitment.repeat_visits works only with entry = "link". Set it to false.'
    design = settings.design
    if design.roles == "swap" and design.blocks == 1 and not design.trial_list:
        yield "design.roles swaps after each block, but there is one block. Raise design.blocks."
    for section, names in {
        "questionnaire": [question.name for question in settings.questionnaire],
        "partners": [partner.name for partner in settings.partners],
        "codes": list(settings.chosen_codes.values()),
    }.items():
        for repeated in (name for name, count in Counter(names).items() if count > 1):
            yield f"{section} has “{repeated}” twice. Change one."
    uses = Counter(partner.use for partner in settings.partners)
    if uses["fallback"] > 1:
        yield 'partners has several with use = "fallback". Keep one.'
    if not (recruitment.pairs or uses["assigned"] or uses["chosen"]):
        yield "recruitment.pairs is 0 and no partner is assigned, so nobody could play. Raise it."
    if settings.form == "emergent" and recruitment.pairs:
        yield "an emergent language is played with agents alone. Set recruitment.pairs = 0."
    for partner in settings.partners:
        if partner.kind == "bot" and settings.form == "emergent":
            yield f"partner {partner.name}: the bot knows no emergent language. Choose an agent."
        if partner.kind != "bot" and not partner.checkpoint:
            yield f"partner {partner.name} has no checkpoint. Name a trained agent's folder."
