"""Small studies and pictures for tests."""

import io

import tomlkit
from PIL import Image

from refgame import resources
from refgame.concepts.tables import read_table
from refgame.store.dataset.codebook import TABLES

NO_STEPS = {"consent": False, "check": False, "questionnaire": False}


def study_file(folder, **settings):
    """Four trials on the demo pictures, unless the settings say otherwise."""
    raw = {"name": "test", "stimuli": str(resources.DEMO_MANIFEST)} | settings
    short = {"displays_per_condition": 1, "practice_trials": 1, "feedback_seconds": 0.05}
    raw["design"] = short | settings.get("design", {})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(tomlkit.dumps(raw))
    return folder / "study.toml"


def picture_bytes(number, size=(40, 30), kind="PNG", **options):
    out = io.BytesIO()
    colour = (number * 37 % 256, number * 91 % 256, number // 7 % 256)
    Image.new("RGB", size, colour).save(out, kind, **options)
    return out.getvalue()


def own_pictures(folder, branching=2, copies=2):
    """A complete taxonomy of plain pictures, and the lines of its manifest."""
    (folder / "photos").mkdir(parents=True)
    lines = ["image,subordinate,basic,superordinate"]
    for kind in range(branching**3):
        for _ in range(copies):
            image = f"photos/p{len(lines)}.png"
            (folder / image).write_bytes(picture_bytes(len(lines)))
            lines.append(
                f"{image},kind {kind},group {kind // branching},realm {kind // branching**2}"
            )
    (folder / "stimuli.csv").write_text("\n".join(lines))
    return lines


def dataset_table(folder, table):
    (path,) = (folder / "data").glob(f"*task-{table}_data.csv")
    return [row.cells for row in read_table(path, list(TABLES[table])).rows]
