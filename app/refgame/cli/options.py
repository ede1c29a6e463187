"""Arguments that several commands share, and where a study keeps its data."""

import os
from pathlib import Path
from typing import Annotated

import typer

DATA_FOLDER = "refgame-data"

StudyArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[STUDY]", help="A study.toml; left out, the demo.", show_default=False),
]
DatabaseOption = Annotated[
    str,
    typer.Option(
        "--database",
        help=f"A SQLite file or a PostgreSQL URL. Default: DATABASE_URL, or else {DATA_FOLDER}/ "
        "beside the study file.",
        show_default=False,
    ),
]
NameOption = Annotated[
    str,
    typer.Option("--name", help="The short name of a study that has no file.", show_default=False),
]


def data_folder(study: Path | None) -> Path:
    home = Path() if study is None else study if study.is_dir() else study.parent
    return home / DATA_FOLDER


def database_url(study: Path | None, given: str) -> str:
    return given or os.environ.get("DATABASE_URL") or str(data_folder(study) / "refgame.db")


def stored_name(study: Path | None, given: str) -> str:
    """Data can be had even if the study file has since gone wrong elsewhere."""
    from refgame.study.source import read_study_file, study_path
    from refgame.study.validation import read_settings

    return given or read_settings(read_study_file(study_path(study)), "")[0].name
