"""One run in one folder: trained, saved as it goes, resumed, and measured."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import filelock
import optax
from threadpoolctl import threadpool_limits

from refgame.agents import emergent
from refgame.agents.checkpoints import CHECKPOINT_NAME, damaged, read_checkpoint, save_checkpoint
from refgame.concepts.tables import write_table
from refgame.errors import InputError
from refgame.training import folders
from refgame.training.loop import HISTORY_COLUMNS, Progress, begin, train_epochs
from refgame.training.measures import MESSAGE_COLUMNS, Measurement, pick_examples
from refgame.training.settings import Settings
from refgame.training.step import Learner
from refgame.training.worlds import Splits, build_splits

PROGRESS_KIND = "training progress"
SAVE_EVERY_S = 5.0
# A worker that is being replaced may hold its folder for a moment longer.
LOCK_WAIT_S = 5.0
_COPIES = ("", "mean.", "variance.")

OnEpoch = Callable[[Mapping[str, float]], None]


def run(settings: Settings, folder: Path, on_epoch: OnEpoch | None = None) -> dict[str, Any]:
    """Bring the folder's run to its end from wherever it stands, and return its measures."""
    if metrics := folders.finished_metrics(settings, folder):
        return metrics
    splits = build_splits(settings)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / ".lock", LOCK_WAIT_S), threadpool_limits(1):
            return _finish(settings, folder, splits, _train(settings, folder, splits, on_epoch))
    except filelock.Timeout:
        raise InputError(
            f"{folder}: another process is training here. Wait for it, or choose another --out."
        ) from None


def _train(settings: Settings, folder: Path, splits: Splits, on_epoch: OnEpoch | None) -> Progress:
    started = (folder / folders.PROGRESS_NAME).exists()
    if not started and (folder / folders.METRICS_NAME).exists():
        raise InputError(
            f"{folder}: cannot carry on without {folders.PROGRESS_NAME}. Choose another --out."
        )
    progress = saved = _load(settings, folder, len(splits.train)) if started else begin(settings)
    (folder / folders.METRICS_NAME).unlink(missing_ok=True)
    saved_at = time.monotonic()
    try:
        for progress in train_epochs(settings, splits, saved):
            if time.monotonic() - saved_at > SAVE_EVERY_S:
                _save(settings, folder, progress)
                saved, saved_at = progress, time.monotonic()
            if on_epoch:
                on_epoch(progress.history[-1])
    finally:
        if progress is not saved:
            _save(settings, folder, progress)
    return progress


def _finish(settings: Settings, folder: Path, splits: Splits, progress: Progress) -> dict[str, Any]:
    weights, last = progress.learner.weights, progress.history[-1]
    measurement = Measurement(settings, splits, weights, progress.noisy_rows)
    arrays = {**weights, emergent.LEXICON: measurement.lexicon}
    save_checkpoint(folder / CHECKPOINT_NAME, emergent.KIND, settings.model_dump(), arrays)
    write_table(folder / folders.HISTORY_NAME, HISTORY_COLUMNS, progress.history)
    messages = list(measurement.messages())
    write_table(folder / folders.MESSAGES_NAME, MESSAGE_COLUMNS, messages)
    validated = [row for row in progress.history if "validation_accuracy" in row]
    measures = {
        "epochs": len(progress.history),
        "steps": int(progress.learner.adam.count),
        "published_train_accuracy": last["published_train_accuracy"],
        "published_train_length": last["published_train_length"],
        **measurement.summary(),
        "learning_curve": {
            "epoch": [row["epoch"] for row in validated],
            "accuracy": [row["validation_accuracy"] for row in validated],
        },
        "examples": pick_examples(messages),
    }
    return folders.write_metrics(settings, folder, measures)


def _save(settings: Settings, folder: Path, progress: Progress) -> None:
    weights, adam = progress.learner
    arrays = {"steps": adam.count, "noisy_rows": progress.noisy_rows}
    copies: tuple[Any, ...] = weights, adam.mu, adam.nu
    for prefix, copy in zip(_COPIES, copies, strict=True):
        arrays |= {prefix + name: array for name, array in copy.items()}
    description = {"settings": settings.model_dump(), "history": progress.history}
    save_checkpoint(folder / folders.PROGRESS_NAME, PROGRESS_KIND, description, arrays)


def _load(settings: Settings, folder: Path, games: int) -> Progress:
    saved = read_checkpoint(folder / folders.PROGRESS_NAME)
    saved.require(PROGRESS_KIND, {"steps": ()})
    try:
        history = saved.settings["history"]
        folders.check_same_run(settings, saved.settings["settings"], len(history), folder)
    except (KeyError, TypeError, AttributeError):
        raise damaged(saved.name, "its settings are incomplete") from None
    shapes = settings.architecture.shapes()
    expected = {prefix + name: shape for prefix in _COPIES for name, shape in shapes.items()}
    saved.require(PROGRESS_KIND, expected | {"noisy_rows": (games, settings.max_length + 1)})
    weights, mean, variance = ({n: saved.arrays[prefix + n] for n in shapes} for prefix in _COPIES)
    adam = optax.ScaleByAdamState(saved.arrays["steps"], mean, variance)
    return Progress(Learner(weights, adam), history, saved.arrays["noisy_rows"])
