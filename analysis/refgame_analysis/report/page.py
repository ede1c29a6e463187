"""Turning blocks of text, figures and tables into files."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from refgame_analysis import plotting
from refgame_analysis.report.findings import Findings
from refgame_analysis.report.prose import direction, number
from refgame_analysis.report.tables import ALL_LEVELS
from refgame_analysis.results import SIMULATED, format_frame, versions

INDEX = "files.json"
INDEX_FORMAT = 1
HEADINGS = {
    **dict.fromkeys(["lower", "lower_ms", "share_lower"], "2.5%"),
    **dict.fromkeys(["upper", "upper_ms", "share_upper"], "97.5%"),
    **{"sd": "SD", "pd": "pd", "in_rope": "In ROPE", "ln_bf": "ln BF", "share": "Probability"},
    **{"rhat": "R-hat", "max_rhat": "Largest R-hat", "ess_bulk": "Bulk ESS"},
    **{"min_ess_bulk": "Least bulk ESS", "mean_ms": "Mean (ms)", "median_ms": "Median (ms)"},
}
SHARES = {
    *("in_rope", "share", "share_lower", "share_upper", "accuracy", "first_third", "last_third"),
    *("difference", *ALL_LEVELS),
}
MEDIA_TYPES = {"png": "image/png", "pdf": "application/pdf", "csv": "text/csv;charset=utf-8"}


@dataclass(frozen=True, eq=False)
class Plot:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    caption: str
    frame: pd.DataFrame
    folded: bool = False


Block: TypeAlias = str | Plot | Table


def save_page(findings: Findings, sections: dict[str, list[Block]], folder: Path) -> Path:
    files: dict[str, bytes] = {}
    shown = {
        title: [_prepare(block, findings.simulated, files) for block in blocks]
        for title, blocks in sections.items()
    }
    for key, result in findings.attempts.items():
        files[f"fits/{key}.json"] = result.summary_json().encode()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = environment.get_template("report.html").render(
        title=findings.trials.title,
        warning=SIMULATED if findings.simulated else "",
        sections=shown,
        seed=findings.seed,
        versions=versions(),
    )
    _remove_stale(folder, set(files))
    files[INDEX] = json.dumps({"format": INDEX_FORMAT, "files": sorted(files)}, indent=2).encode()
    for name, content in (files | {"report.html": page.encode()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "report.html"


def _prepare(block: Block, simulated: bool, files: dict[str, bytes]) -> dict[str, Any]:
    """Figures and tables travel without the page, so each says for itself that it is simulated."""
    if isinstance(block, str):
        return {"kind": "text", "text": block}
    if isinstance(block, Plot):
        if simulated:
            block.figure.suptitle("Simulated data", x=0.995, ha="right", color="#8A4B00", size=8)
        folder, made = "figures", plotting.render(block.figure)
        shown: dict[str, Any] = {"kind": "plot"}
    else:
        saved = block.frame.round(6).assign(**{"simulated": True} if simulated else {})
        folder, made = "tables", {"csv": format_frame(saved).encode()}
        shown = {"kind": "table", "folded": block.folded, **_cells(block.frame)}
    files |= {f"{folder}/{block.name}.{suffix}": content for suffix, content in made.items()}
    links = {
        suffix: f"data:{MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"
        for suffix, content in made.items()
    }
    return shown | {"name": block.name, "caption": block.caption, "links": links}


def _cells(frame: pd.DataFrame) -> dict[str, Any]:
    columns = [
        ["" if pd.isna(value) else _formatter(name, frame[name])(value) for value in frame[name]]
        for name in frame
    ]
    # A name that repeats down the first column is shown once.
    starts = frame.iloc[:, 0].ne(frame.iloc[:, 0].shift()).fillna(True).tolist()
    return {
        "headings": [HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in frame],
        "numeric": [pd.api.types.is_numeric_dtype(frame[n]) or n == "bayes_factor" for n in frame],
        "rows": list(zip(starts, zip(*columns, strict=True), strict=True)),
    }


def _formatter(name: str, column: "pd.Series[Any]") -> Callable[[Any], str]:
    if not pd.api.types.is_numeric_dtype(column):
        return str
    if name == "pd":
        return direction
    if name in SHARES:
        return lambda share: f"{number(100 * share, 1)}%"
    whole = pd.api.types.is_integer_dtype(column) or name.endswith(("_ms", "ess_bulk"))
    return partial(number, digits=0 if whole else 2 if name in ("ln_bf", "error") else 3)


def _remove_stale(folder: Path, current: set[str]) -> None:
    """What an earlier report left here would pass for this one's. Other files are not ours."""
    try:
        earlier = set(json.loads((folder / INDEX).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return
    for part in ("figures", "tables", "fits"):
        for path in folder.glob(f"{part}/*"):
            if f"{part}/{path.name}" in earlier - current:
                path.unlink()
