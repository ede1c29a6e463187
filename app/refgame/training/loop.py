"""Training, an epoch at a time. An epoch's randomness depends only on the seed and its number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import jax
import numpy as np
import optax

from refgame.agents.gru import Array
from refgame.agents.networks import init_weights
from refgame.errors import InputError
from refgame.training.play import play
from refgame.training.settings import Settings
from refgame.training.step import Batch, Learner, Outcome, Rates, configure_jax, train_batches
from refgame.training.worlds import Games, Splits

# A fixed stack of batches per call, so that one compiled program serves any number of games.
BATCHES_PER_CALL = 64
HISTORY_COLUMNS = [
    "epoch",
    "temperature",
    "train_loss",
    "published_train_accuracy",
    "published_train_length",
    "validation_loss",
    "validation_accuracy",
    "published_validation_accuracy",
]


@dataclass(frozen=True)
class Progress:
    """All that is needed to carry on training, or to measure the result."""

    learner: Learner
    history: list[dict[str, float]]
    """One row per finished epoch."""
    noisy_rows: Array
    """What the speaker said in each training game of the last epoch."""


def begin(settings: Settings) -> Progress:
    weights = init_weights(settings.architecture, np.random.default_rng([settings.seed, 1]))
    zeros = (jax.tree.map(np.zeros_like, weights) for _ in range(2))
    adam = optax.ScaleByAdamState(np.zeros((), np.int32), *zeros)
    return Progress(Learner(weights, adam), [], np.zeros((0, settings.max_length + 1), np.uint8))


def train_epochs(settings: Settings, splits: Splits, progress: Progress) -> Iterator[Progress]:
    """The progress after each remaining epoch."""
    while not is_finished(settings, progress.history):
        progress = train_epoch(settings, splits.train, progress)
        row = progress.history[-1]
        if row["epoch"] % settings.validate_every == 0:
            played = play(progress.learner.weights, splits.validation, settings.max_length)
            row["validation_accuracy"] = played.accuracy
            row["published_validation_accuracy"], row["validation_loss"] = played.batch_mixed(
                settings.batch_size, settings.length_cost, drop_short=True
            )
        yield progress


def train_epoch(settings: Settings, games: Games, progress: Progress) -> Progress:
    configure_jax()
    epoch = len(progress.history) + 1
    rng = np.random.default_rng([settings.seed, 2, epoch])
    rates = Rates(settings.temperature_in(epoch), settings.length_cost, settings.learning_rate)
    order, size = rng.permutation(len(games)), settings.batch_size
    learner, outcomes = progress.learner, []
    for start in range(0, len(games), BATCHES_PER_CALL * size):
        chosen = order[start : start + BATCHES_PER_CALL * size]
        batches = stack_batches(settings, games, chosen, rng)
        learner, stacked = train_batches(learner, batches, -(-len(chosen) // size), rates)
        outcomes.append(jax.device_get(stacked))

    sizes = np.bincount(np.arange(len(games)) // size)
    outcome = Outcome(*(np.concatenate(part)[: len(sizes)] for part in zip(*outcomes, strict=True)))
    if not np.isfinite(outcome.loss).all():
        raise InputError(
            f"{settings.name}: the loss stopped being a number in epoch {epoch}. "
            "Lower learning_rate or length_cost, or raise min_temperature."
        )
    rows = outcome.rows.reshape(-1, settings.max_length + 1)[order.argsort()]
    row = {
        "epoch": epoch,
        "temperature": rates.temperature,
        "train_loss": float(outcome.loss.mean()),
        "published_train_accuracy": float(np.average(outcome.accuracy, weights=sizes)),
        "published_train_length": float(np.average(outcome.length, weights=sizes)),
    }
    return Progress(jax.device_get(learner), [*progress.history, row], rows)


def is_finished(settings: Settings, history: Sequence[Mapping[str, float]]) -> bool:
    """Early stopping waits for `stop_accuracy`, then for `patience` validations without a gain."""
    best, stale = None, 0
    for row in history:
        if (loss := row.get("validation_loss")) is None:
            continue
        if best is None:
            best = loss if row["published_validation_accuracy"] >= settings.stop_accuracy else None
        elif loss < best - settings.min_improvement:
            best, stale = loss, 0
        else:
            stale += 1
    return len(history) >= settings.epochs or 0 < settings.patience <= stale


def stack_batches(
    settings: Settings, games: Games, chosen: Array, rng: np.random.Generator
) -> Batch:
    shape = BATCHES_PER_CALL, settings.batch_size
    present = np.arange(np.prod(shape)).reshape(shape) < len(chosen)
    share = (present / present.sum(1, keepdims=True).clip(1)).astype(np.float32)
    padded = np.resize(chosen, shape)
    waits = rng.standard_exponential(
        (BATCHES_PER_CALL, settings.max_length, settings.batch_size, settings.vocabulary),
        np.float32,
    )
    # Minus the log of an exponential variable is Gumbel. In float32 the variable can be 0.
    noise = -np.log(np.maximum(waits, np.finfo(np.float32).tiny))
    return Batch(games.speaker[padded], games.listener[padded], share, noise)
