"""Writing a study file with every option explained."""

import re
import shutil
import textwrap
from pathlib import Path

import tomlkit
from pydantic import BaseModel

from refgame import resources
from refgame.errors import InputError
from refgame.study.settings import Settings
from refgame.study.texts import built_in_texts, check_questions, questionnaire
from refgame.study.validation import choices, section_model

_EDITABLE_TEXTS = ("consent", "instructions", "debrief")
_PARTNER_EXAMPLE = """\
# [[partners]]
# name = "aware"
# checkpoint = "bundled:words"
# use = "fallback"
"""


def study_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:40] or "study"


def create_folder(folder: Path, language: str, boss_photos: Path | None, seed: int) -> Path:
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty. Name a new folder.")
    if boss_photos and not boss_photos.is_dir():
        raise InputError(f"{boss_photos}: is not a folder. Name the folder of your BOSS photos.")
    settings = Settings.model_validate(
        {
            "name": study_name(folder.resolve().name),
            "title": {"de": "Ein Bilderspiel"}.get(language, Settings().title),
            "language": language,
            "pictures": str(boss_photos.resolve()) if boss_photos else "",
            "design": {"seed": seed},
            "texts": {key: f"texts/{key}.md" for key in _EDITABLE_TEXTS},
        }
    )
    questions = {"check": check_questions(settings), "questionnaire": questionnaire(settings)}
    source = resources.STIMULI / ("boss" if boss_photos else "demo")
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.toml"), dirs_exist_ok=True)
    (folder / "texts").mkdir()
    wording = built_in_texts(language, "pictures")
    for key, name in settings.texts.items():
        (folder / name).write_text(wording[key], encoding="utf-8")
    file = folder / "study.toml"
    file.write_text(commented_toml(settings.model_copy(update=questions)), encoding="utf-8")
    return file


def commented_toml(settings: Settings) -> str:
    parts = ["# A refgame study. After a change, run: refgame check study.toml\n", _table(settings)]
    for key, field in Settings.model_fields.items():
        value, heading = getattr(settings, key), _comment(f"{field.title}. {field.description}")
        if isinstance(value, BaseModel):
            parts.append(f"\n{heading}[{key}]\n{_table(value)}")
        elif isinstance(value, dict):
            parts.append(f"\n{heading}[{key}]\n{tomlkit.dumps(value)}")
        elif section_model(field.annotation):
            entries = [f"[[{key}]]\n{tomlkit.dumps(one.model_dump(mode='json'))}" for one in value]
            parts.append(
                f"\n{heading}" + ("\n".join(entries) or _PARTNER_EXAMPLE * (key == "partners"))
            )
    return "".join(parts)


def _table(section: BaseModel) -> str:
    lines = []
    for key, value in section.model_dump(mode="json").items():
        field = type(section).model_fields[key]
        if not section_model(field.annotation) and not isinstance(value, dict):
            allowed = choices(field.annotation)
            hint = f" Choose from: {', '.join(allowed)}." if len(allowed) > 1 else ""
            title = f"{field.title}. " if field.title != key else ""
            lines.append(
                f"\n{_comment(f'{title}{field.description}{hint}')}{tomlkit.dumps({key: value})}"
            )
    return "".join(lines)


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 96))
