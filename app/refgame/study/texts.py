"""Participant-facing text: the built-in wording, a study's own, and its HTML."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from refgame import resources
from refgame.concepts.tables import decode_text
from refgame.errors import InputError
from refgame.study.files import Files
from refgame.study.settings import CheckQuestion, Question, Settings

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _built_in(language: str) -> dict[str, Any]:
    return tomllib.loads((resources.TEMPLATES / "texts" / f"{language}.toml").read_text("utf-8"))


def page_keys() -> list[str]:
    """The texts that fill a page; the rest are single lines."""
    return list(_built_in("en")["pages"])


def built_in_texts(language: str, form: str) -> dict[str, str]:
    built_in = _built_in(language)
    special = built_in["emergent"] if form == "emergent" else {}
    return {**built_in["pages"], **built_in["lines"], **special}


def own_text(key: str, value: str, files: Files, name: str) -> str:
    known = built_in_texts("en", "pictures")
    if key not in known:
        near = difflib.get_close_matches(key, known, n=1)
        fix = f"Did you mean {near[0]}?" if near else "Remove it."
        raise InputError(f"{name}: texts.{key} is no text of the game. {fix}")
    if re.fullmatch(r"[^\n]+\.md", value.strip(), re.IGNORECASE):
        value = decode_text(files.read(value.strip()))
    if not value.strip():
        raise InputError(f"{name}: texts.{key} is empty. Write it, or remove the setting.")
    return value.replace("\r\n", "\n").strip()


def check_questions(settings: Settings) -> tuple[CheckQuestion, ...]:
    built_in = _built_in(settings.language)["check"][settings.form]
    questions = settings.check or tuple(map(CheckQuestion.model_validate, built_in))
    return questions if settings.steps.check else ()


def questionnaire(settings: Settings) -> tuple[Question, ...]:
    built_in = _built_in(settings.language)["questionnaire"]
    questions = settings.questionnaire or tuple(map(Question.model_validate, built_in))
    return questions if settings.steps.questionnaire else ()


def fill(text: str, values: Mapping[str, object]) -> str:
    """Unknown names and stray braces stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), text)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Pages load nothing from other hosts, and markup in a text stays text.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def to_html(text: str, *, inline: bool) -> str:
    html: str = _markdown().renderInline(text) if inline else _markdown().render(text)
    return html
