"""Fitting the two networks to their lessons. The only part of teaching that needs JAX."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import jax
import jax.numpy as jnp
import numpy as np
import optax

from refgame.agents.gru import Array, Weights, affine, gru_update
from refgame.agents.word_networks import PADDING, STOP, Layout, picture_scores, speaker_plan
from refgame.training.teaching.speaking import IGNORED

LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.03


def first_weights(layout: Layout, network: str, rng: np.random.Generator) -> dict[str, Array]:
    def spread(name: str, shape: tuple[int, ...]) -> float:
        if name.endswith(".weight"):
            return float(shape[0] ** -0.5)
        return 0.0 if name.endswith(".bias") else 0.5

    return {
        name: (spread(name, shape) * rng.standard_normal(shape)).astype(np.float32)
        for name, shape in layout.shapes().items()
        if name.startswith(network)
    }


def listener_loss(numbers: Array, weights: Weights, symbols: Array, meant: Array) -> Array:
    table = weights["listener.gru.symbols"]
    first = jnp.zeros((symbols.shape[1], table.shape[1] // 3))
    states = _run(weights, "listener", _rows(table, symbols), first)
    strongest = jnp.where((symbols == PADDING)[..., None], -1, states).max(0)
    return optax.softmax_cross_entropy(picture_scores(weights, strongest, numbers), meant).mean()


def speaker_loss(weights: Weights, scenes: Array, tasks: Array, said: Array) -> Array:
    plan = speaker_plan(weights, scenes, tasks)
    symbols = jnp.maximum(said, STOP)
    previous = jnp.concat([jnp.full_like(symbols[:1], STOP), symbols[:-1]])
    from_inputs = _rows(weights["speaker.gru.symbols"], previous)
    states = _run(weights, "speaker", from_inputs + affine(weights, "speaker.gru.plan", plan), plan)
    logits = affine(weights, "speaker.symbols", states)
    surprise = optax.softmax_cross_entropy_with_integer_labels(logits, symbols)
    return jnp.where(said == IGNORED, 0, surprise).sum(0).mean()


def fit(
    loss: Callable[..., Array],
    weights: Weights,
    batches: Iterator[tuple[Array, ...]],
    steps: int,
    on_step: Callable[[], None],
) -> dict[str, Array]:
    schedule = optax.linear_onecycle_schedule(max(steps, 20), LEARNING_RATE, 0.05, 0.99, 100, 1000)
    optimiser = optax.chain(
        optax.clip_by_global_norm(1.0), optax.adamw(schedule, b2=0.98, weight_decay=WEIGHT_DECAY)
    )

    @partial(jax.jit, donate_argnums=(0, 1))
    def step(weights: Weights, state: Array, *batch: Array) -> Array:
        updates, state = optimiser.update(jax.grad(loss)(weights, *batch), state, weights)
        return optax.apply_updates(weights, updates), state

    state = jax.jit(optimiser.init)(weights)
    for batch in islice(batches, steps):
        weights, state = step(weights, state, *batch)
        on_step()
    return {name: np.asarray(array) for name, array in weights.items()}


def _rows(table: Array, symbols: Array) -> Array:
    """As a product, whose gradient is far quicker on a CPU than that of indexing."""
    return jax.nn.one_hot(symbols, len(table)) @ table


def _run(weights: Weights, network: str, from_inputs: Array, first: Array) -> Array:
    def step(state: Array, from_input: Array) -> tuple[Array, Array]:
        state = gru_update(from_input, affine(weights, f"{network}.gru.state", state), state)
        return state, state

    return jax.lax.scan(step, first, from_inputs)[1]
