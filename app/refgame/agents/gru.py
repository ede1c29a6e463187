"""Affine maps and the GRU cell, written once for NumPy (inference) and JAX (training).

Each function takes its array library from its arguments, so this module never imports JAX.
Weights are a flat dictionary with names like "speaker.gru.state.weight", as in a checkpoint.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy or a JAX array."""
Weights: TypeAlias = Mapping[str, Array]


def init_affine(
    rng: np.random.Generator, name: str, inputs: int, outputs: int, bound: float | None = None
) -> dict[str, Array]:
    """Weight (inputs, outputs) and bias, uniform on ±1/√inputs unless `bound` is given."""
    bound = inputs**-0.5 if bound is None else bound
    return {
        f"{name}.weight": rng.uniform(-bound, bound, (inputs, outputs)).astype(np.float32),
        f"{name}.bias": rng.uniform(-bound, bound, outputs).astype(np.float32),
    }


def init_gru(rng: np.random.Generator, name: str, inputs: int, hidden: int) -> dict[str, Array]:
    """The affine maps `name.input` and `name.state`, each to the reset, update and new gates."""
    return {
        **init_affine(rng, f"{name}.input", inputs, 3 * hidden, hidden**-0.5),
        **init_affine(rng, f"{name}.state", hidden, 3 * hidden, hidden**-0.5),
    }


def affine(weights: Weights, name: str, inputs: Array) -> Array:
    return inputs @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def sigmoid(values: Array) -> Array:
    # Through tanh, which cannot overflow.
    return 0.5 * values.__array_namespace__().tanh(0.5 * values) + 0.5


def gru_gates(from_input: Array, from_state: Array) -> tuple[Array, Array, Array]:
    """Reset gate, update gate and candidate state, (..., H), from two (..., 3H) affine maps."""
    hidden = from_state.shape[-1] // 3
    reset = sigmoid(from_input[..., :hidden] + from_state[..., :hidden])
    update = sigmoid(from_input[..., hidden:-hidden] + from_state[..., hidden:-hidden])
    candidate = from_input[..., -hidden:] + reset * from_state[..., -hidden:]
    return reset, update, candidate.__array_namespace__().tanh(candidate)


def gru_update(from_input: Array, from_state: Array, state: Array) -> Array:
    """The next state, for callers that work out the two affine maps ahead of the recurrence."""
    _, update, candidate = gru_gates(from_input, from_state)
    return candidate + update * (state - candidate)


def gru_cell(weights: Weights, name: str, inputs: Array, state: Array) -> Array:
    """One step: inputs (..., I) and state (..., H) give the next state (..., H)."""
    from_input = affine(weights, f"{name}.input", inputs)
    return gru_update(from_input, affine(weights, f"{name}.state", state), state)
