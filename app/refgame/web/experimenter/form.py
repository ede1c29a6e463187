"""The settings form, made from the same declarations as the study file."""

import re
import typing
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from starlette.datastructures import FormData

from refgame.study import texts
from refgame.study.settings import Settings
from refgame.study.validation import choices, section_model

_NOT_EDITED = ("format", "name", "texts")


@dataclass(frozen=True)
class Control:
    name: str
    title: str
    help: str
    kind: str
    value: Any
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Group:
    key: str
    title: str
    help: str
    entries: list[list[Control]]
    repeats: bool = False
    """Its last entry is a blank one to fill in."""


def shown_values(settings: Settings) -> dict[str, Any]:
    """With the built-in questions and texts written out, so that they can be edited."""
    values = settings.model_dump(mode="json")
    built_in = _built_in(settings)
    values |= {key: values[key] or built_in[key] for key in ("check", "questionnaire")}
    return values | {"texts": built_in["texts"] | settings.texts}


def groups(values: dict[str, Any]) -> list[Group]:
    found = [Group("general", "General", "", [_controls(Settings, values, "")])]
    for key, field in Settings.model_fields.items():
        if model := section_model(field.annotation):
            repeats = model is not field.annotation
            rows: list[dict[str, Any]] = [*values[key], {}] if repeats else []
            entries = (
                [_controls(model, one, f"{key}.{at}.") for at, one in enumerate(rows)]
                if repeats
                else [_controls(model, values[key], f"{key}.")]
            )
            found.append(Group(key, str(field.title), str(field.description), entries, repeats))
    pages = texts.page_keys()
    wording = [
        Control(f"texts.{key}", key, "", "page" if key in pages else "text", text)
        for key, text in values["texts"].items()
    ]
    about = "Markdown. Words in {braces} are filled in."
    return [*found, Group("texts", "Texts", about, [wording])]


def read_form(form: FormData) -> dict[str, Any]:
    values = _read(Settings, form, "")
    for key, field in Settings.model_fields.items():
        if (model := section_model(field.annotation)) is None:
            continue
        if typing.get_origin(field.annotation) is not tuple:
            values[key] = _read(model, form, f"{key}.")
            continue
        places = sorted(
            {int(m[1]) for name in form if (m := re.match(rf"{key}\.(\d{{1,3}})\.", name))}
        )
        entries = [_read(model, form, f"{key}.{at}.") for at in places]
        first = next(iter(model.model_fields))
        values[key] = [entry for entry in entries if entry.get(first)]
    known = texts.built_in_texts("en", "pictures")
    return values | {"texts": {key: _text(form, f"texts.{key}") for key in known}}


def own_values(settings: Settings, before: Settings) -> dict[str, Any]:
    """Without what was left as built in, so that it follows a change of language or game."""
    values, built_in = settings.model_dump(mode="json"), _built_in(before)
    values |= {key: [] for key in ("check", "questionnaire") if values[key] == built_in[key]}
    own = {key: text for key, text in settings.texts.items() if text != built_in["texts"][key]}
    return values | {"texts": {key: text for key, text in own.items() if text}}


def _built_in(settings: Settings) -> dict[str, Any]:
    plain = Settings(language=settings.language, form=settings.form)
    wording = texts.built_in_texts(settings.language, settings.form)
    return {
        "check": [one.model_dump(mode="json") for one in texts.check_questions(plain)],
        "questionnaire": [one.model_dump(mode="json") for one in texts.questionnaire(plain)],
        "texts": {key: text.strip() for key, text in wording.items()},
    }


def _plain_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    hidden = _NOT_EDITED if model is Settings else ()
    fields = model.model_fields.items()
    return {key: f for key, f in fields if key not in hidden and not section_model(f.annotation)}


def _kind(field: FieldInfo) -> str:
    several = typing.get_origin(field.annotation) is tuple
    if choices(field.annotation):
        return "several" if several else "one"
    kinds: dict[object, str] = {bool: "switch", int: "number", float: "number"}
    return "lines" if several else kinds.get(field.annotation, "text")


def _controls(model: type[BaseModel], values: dict[str, Any], prefix: str) -> list[Control]:
    return [
        Control(
            prefix + key,
            str(field.title),
            str(field.description),
            _kind(field),
            values.get(key, "" if field.is_required() else field.default),
            choices(field.annotation),
        )
        for key, field in _plain_fields(model).items()
    ]


def _text(form: FormData, name: str) -> str:
    return str(form.get(name, "")).replace("\r\n", "\n").replace("\0", "").strip()


def _read(model: type[BaseModel], form: FormData, prefix: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, field in _plain_fields(model).items():
        name, kind = prefix + key, _kind(field)
        if kind == "switch":
            values[key] = name in form
        elif kind == "several":
            values[key] = [str(choice) for choice in form.getlist(name)]
        elif kind == "lines":
            values[key] = [line.strip() for line in _text(form, name).split("\n") if line.strip()]
        else:
            values[key] = _text(form, name)
    return values
