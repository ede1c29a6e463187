"""The files of a run's folder, and whether they belong to the run that is being asked for."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from refgame.agents.checkpoints import CHECKPOINT_NAME, write_whole
from refgame.concepts.tables import read_file
from refgame.errors import InputError
from refgame.training.settings import Settings

PROGRESS_NAME = "training.safetensors"
METRICS_NAME = "metrics.json"
HISTORY_NAME = "history.csv"
MESSAGES_NAME = "messages.csv"
METRICS_VERSION = 1


def finished_metrics(settings: Settings, folder: Path) -> dict[str, Any] | None:
    """The run's measures if it is finished. A folder that holds another run is refused."""
    file = folder / METRICS_NAME
    if not file.exists():
        if (folder / CHECKPOINT_NAME).exists() and not (folder / PROGRESS_NAME).exists():
            raise InputError(f"{folder}: already holds an agent. Choose another --out.")
        return None
    try:
        metrics: dict[str, Any] = json.loads(read_file(file))
        if metrics["format_version"] != METRICS_VERSION:
            raise ValueError
        check_same_run(settings, metrics["settings"], metrics["epochs"], folder)
        complete = metrics["settings"]["epochs"] == settings.epochs
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"{file}: is damaged, or is not from this version of refgame train. "
            "Delete it to measure the run again, or choose another --out."
        ) from None
    return metrics if complete and (folder / CHECKPOINT_NAME).exists() else None


def check_same_run(
    settings: Settings, saved: Mapping[str, Any], epochs_done: int, folder: Path
) -> None:
    """Only the number of epochs may differ, so that a run can be made longer."""
    differences = [
        f"{name} is {saved.get(name)} there and {value} here"
        for name, value in settings.model_dump(exclude={"epochs"}).items()
        if saved.get(name) != value
    ]
    if epochs_done > settings.epochs:
        differences.append(f"it has had {epochs_done} epochs, more than {settings.epochs}")
    if differences:
        raise InputError(
            f"{folder}: holds a different run ({'; '.join(differences[:4])}). "
            "Choose another --out, or give the same settings to carry on."
        )


def write_metrics(settings: Settings, folder: Path, measures: Mapping[str, Any]) -> dict[str, Any]:
    """Written last, because this file marks the run as finished."""
    metrics = {"format_version": METRICS_VERSION, "settings": settings.model_dump(), **measures}
    write_whole(folder / METRICS_NAME, json.dumps(metrics, indent=1, allow_nan=False).encode())
    return metrics
