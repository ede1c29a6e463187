"""Writing the dataset's files."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from refgame import __version__
from refgame.concepts.tables import format_table
from refgame.errors import InputError
from refgame.store.database import Database
from refgame.store.dataset import rows
from refgame.store.dataset.codebook import FORMULA_NOTE, TABLES, codebook, variables
from refgame.store.dataset.snapshot import Snapshot, take_snapshot
from refgame.store.records import Version

FORMAT = 1
_OWN_FOLDERS = ("data", "materials", "spreadsheets")


def file_prefix(name: str, simulated: bool) -> str:
    return f"study-{re.sub(r'[^a-z0-9]', '', name)}{'_source-rehearsal' * simulated}_task-"


def check_destination(out: Path, prefix: str) -> None:
    """An export replaces only an earlier export of the same study."""
    present = [path.name for path in (out / "data").glob("*")]
    ours = (out / "materials" / "study.json").is_file() and all(
        name.startswith((prefix, ".")) for name in present
    )
    if out.is_file() or (not ours and any((out / name).exists() for name in _OWN_FOLDERS)):
        raise InputError(f"{out}: already holds other data. Choose a new folder with --out.")


async def export_study(database: Database, name: str, out: Path) -> Snapshot:
    snapshot = await database.read(take_snapshot, name)
    write_dataset(snapshot, out)
    return snapshot


def write_dataset(snapshot: Snapshot, out: Path) -> None:
    simulated = any(record.visit.kind == "bot" for record in snapshot.visits)
    prefix = file_prefix(snapshot.latest.name, simulated)
    check_destination(out, prefix)
    out.mkdir(parents=True, exist_ok=True)
    # Written aside first, so that a failure leaves an earlier export as it was.
    with tempfile.TemporaryDirectory(dir=out, prefix=".export") as aside:
        names = []
        for name, text in _files(snapshot, prefix, simulated):
            (Path(aside) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(aside) / name).write_text(text, encoding="utf-8", newline="")
            names.append(name)
        for name in names:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(Path(aside) / name, out / name)


def _files(snapshot: Snapshot, prefix: str, simulated: bool) -> Iterator[tuple[str, str]]:
    latest, now = snapshot.latest, time.time()
    for table, content in {
        "trials": rows.trial_rows(snapshot),
        "pairs": rows.pair_rows(snapshot),
        "participants": rows.participant_rows(snapshot, now),
        "questionnaire": rows.questionnaire_rows(snapshot),
        "events": rows.event_rows(snapshot),
    }.items():
        text = format_table(list(TABLES[table]), content)
        yield f"data/{prefix}{table}_data.csv", text
        if table in ("trials", "questionnaire"):
            # Excel needs the mark to read accents and emoji; other readers trip over it.
            yield f"spreadsheets/{table}.csv", "\ufeff" + text
    yield from _materials(latest, "materials")
    for version in list(snapshot.versions.values())[:-1]:
        yield from _materials(version, f"materials/version-{version.number}")
    title = latest.study.settings.title + " (simulated: played by bots)" * simulated
    yield "codebook.md", codebook(title)
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": title,
        "description": f"A reference game, run with refgame {__version__}. {FORMULA_NOTE}",
        "identifier": latest.study.fingerprint,
        "dateCreated": rows.utc(now),
        "variableMeasured": variables(),
    }
    yield "dataset_description.json", json.dumps(description, indent=2, ensure_ascii=False)


def _materials(version: Version, folder: str) -> Iterator[tuple[str, str]]:
    study = version.study
    # Whoever knew the codes or SONA's link could claim pay without playing.
    private = {"codes": True, "recruitment": {"return_url"}, "texts": True, "pictures": True}
    content = study.model_dump(
        mode="json",
        exclude={"settings": private, "stimuli": True, "lexicon": True},  # type: ignore[arg-type]
    )
    content |= {"format": FORMAT, "name": version.name, "version": version.number}
    content |= {"title": study.settings.title, "consent_version": study.consent_version}
    yield f"{folder}/study.json", json.dumps(content, indent=1, ensure_ascii=False)
    if stimuli := study.manifest.rows():
        yield f"{folder}/stimuli.csv", format_table(list(stimuli[0]), stimuli)
