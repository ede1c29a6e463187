"""The loss and the compiled training step."""

import functools
import os
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
import platformdirs

from refgame.agents.gru import Array, Weights, affine
from refgame.agents.networks import END, embed_objects, speaker_state, symbol_table
from refgame.training.recurrence import Cell, Output, listen, speak


class Batch(NamedTuple):
    speaker: Array
    """(B, 2g, n): targets, then distractors."""
    listener: Array
    share: Array
    """(B): each game's weight in a batch mean; 0 for the padding of a short batch."""
    noise: Array
    """(M, B, V), standard Gumbel."""


class Rates(NamedTuple):
    """Settings that can change without compiling again."""

    temperature: float
    length_cost: float
    learning_rate: float


class Outcome(NamedTuple):
    loss: Array
    accuracy: Array
    """Batch-mixed, like the loss."""
    length: Array
    """Expected, and counting the end symbol."""
    rows: Array
    """(B, M + 1): the largest entry of each noisy symbol."""


class Learner(NamedTuple):
    weights: Weights
    adam: optax.ScaleByAdamState


@functools.cache
def configure_jax() -> None:
    """Call before JAX's first computation. The user's own environment variables win."""
    # Products this small lose more to handing work between threads than they gain.
    os.environ.setdefault("PJRT_NPROC", "1")
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = platformdirs.user_cache_path("refgame") / "jax"
        jax.config.update("jax_compilation_cache_dir", str(cache))


def batch_loss(weights: Weights, batch: Batch, rates: Rates) -> tuple[Array, Outcome]:
    """The published loss: a game that stops at t is charged the whole batch's loss at t."""
    size = batch.speaker.shape[1] // 2
    symbols = speak(
        _cell(weights, "speaker"),
        Output(weights["speaker.output.weight"], weights["speaker.output.bias"]),
        affine(weights, "speaker.gru.input", weights["speaker.start"]),
        speaker_state(weights, batch.speaker[:, :size], batch.speaker[:, size:]),
        batch.noise,
        rates.temperature,
    )
    symbols = jnp.concat([symbols, jnp.zeros_like(symbols[:1]).at[..., END].set(1)])
    states = listen(_cell(weights, "listener"), symbols)
    logits = jnp.einsum("tbh,boh->bto", states, embed_objects(weights, batch.listener))
    is_target = jnp.arange(2 * size) < size
    losses = batch.share @ jax.nn.softplus(jnp.where(is_target, -logits, logits)).mean(-1)
    accuracies = batch.share @ ((logits > 0) == is_target).mean(-1)

    ends = symbols[..., END]
    unfinished = jnp.concat([jnp.ones_like(ends[:1]), jnp.cumprod(1 - ends[:-1], axis=0)])
    stops = (ends * unfinished) @ batch.share
    length = stops @ jnp.arange(1.0, len(stops) + 1)
    loss = stops @ losses + rates.length_cost * length
    return loss, Outcome(loss, stops @ accuracies, length, symbols.argmax(-1).T.astype(jnp.uint8))


@jax.jit
def train_batches(
    learner: Learner, batches: Batch, count: int, rates: Rates
) -> tuple[Learner, Outcome]:
    """One Adam step on each of the first `count` stacked batches, and their stacked outcomes."""

    def step(index: Array, carried: tuple[Learner, Outcome]) -> tuple[Learner, Outcome]:
        (weights, adam), outcomes = carried
        batch = jax.tree.map(lambda stacked: stacked[index], batches)
        gradients, outcome = jax.grad(batch_loss, has_aux=True)(weights, batch, rates)
        directions, adam = optax.scale_by_adam().update(gradients, adam)
        weights = optax.tree.add_scale(weights, -rates.learning_rate, directions)
        outcomes = jax.tree.map(lambda kept, new: kept.at[index].set(new), outcomes, outcome)
        return Learner(weights, adam), outcomes

    stack, positions, games, _ = batches.noise.shape
    blank = jnp.zeros(stack)
    outcomes = Outcome(blank, blank, blank, jnp.zeros((stack, games, positions + 1), jnp.uint8))
    trained: tuple[Learner, Outcome] = jax.lax.fori_loop(0, count, step, (learner, outcomes))
    return trained


def _cell(weights: Weights, agent: str) -> Cell:
    name = f"{agent}.gru.state"
    return Cell(symbol_table(weights, agent), weights[f"{name}.weight"], weights[f"{name}.bias"])
