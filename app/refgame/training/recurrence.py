"""The two GRU recurrences of training, with their backward passes written out.

Automatic differentiation adds to the whole weight gradient at every position. Here the backward
loop carries only the state's gradient, and each weight gradient is one product afterwards.
Sequences are (positions, games, features).
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from refgame.agents.gru import Array, gru_gates

_MOST_UNROLLED = 5


class Cell(NamedTuple):
    table: Array
    """(V, 3H): what each symbol adds to the gates."""
    weight: Array
    """(H, 3H): what the state adds."""
    bias: Array


class Output(NamedTuple):
    """The speaker's map from its state to the symbols' logits."""

    weight: Array
    bias: Array


class _Gates(NamedTuple):
    """What the backward pass needs of one step."""

    from_state: Array
    reset: Array
    update: Array
    candidate: Array
    state: Array


@jax.custom_vjp
def speak(
    cell: Cell, output: Output, start: Array, state: Array, noise: Array, temperature: Array
) -> Array:
    """Soft symbols (M, B, V). `start` (3H) feeds the gates before any symbol exists."""
    return _speak_forward(cell, output, start, state, noise, temperature)[0]


@jax.custom_vjp
def listen(cell: Cell, symbols: Array) -> Array:
    """The listener's state (T, B, H) after each soft symbol (T, B, V)."""
    return _listen_forward(cell, symbols)[0]


def _speak_forward(
    cell: Cell, output: Output, start: Array, state: Array, noise: Array, temperature: Array
) -> tuple[Array, Array]:
    def step(carried: Array, noise: Array) -> Array:
        from_input, state = carried
        state, gates = _step(from_input, state @ cell.weight + cell.bias, state)
        symbols = jax.nn.softmax((state @ output.weight + output.bias + noise) / temperature)
        return (symbols @ cell.table, state), (symbols, state, gates)

    start = jnp.broadcast_to(start, (len(state), len(start)))
    _, (symbols, states, gates) = _scan(step, (start, state), noise)
    return symbols, (cell, output, temperature, symbols, states, gates)


def _speak_backward(kept: Array, d_symbols: Array) -> Array:
    cell, output, temperature, symbols, states, gates = kept
    to_state, to_symbols, from_logits = map(_transposed, (cell.weight, cell.table, output.weight))

    def step(carried: Array, now: Array) -> Array:
        d_from_input, d_state = carried
        symbols, gates, d_heard = now
        d_soft = symbols * (d_heard + d_from_input @ to_symbols)
        d_logits = (d_soft - symbols * d_soft.sum(-1, keepdims=True)) / temperature
        d_kept, d_from_input, d_from_state = _step_back(gates, d_state + d_logits @ from_logits)
        d_state = d_kept + d_from_state @ to_state
        return (d_from_input, d_state), (d_logits, d_from_input, d_from_state)

    nothing = jnp.zeros((states.shape[1], len(cell.bias))), jnp.zeros_like(states[0])
    (d_start, d_state), (d_logits, d_from_inputs, d_from_states) = _scan(
        step, nothing, (symbols, gates, d_symbols), reverse=True
    )
    fed_back = jnp.concat([jnp.zeros_like(symbols[:1]), symbols[:-1]])
    d_cell = Cell(
        _weight_gradient(fed_back, d_from_inputs),
        _weight_gradient(gates.state, d_from_states),
        d_from_states.sum((0, 1)),
    )
    d_output = Output(_weight_gradient(states, d_logits), d_logits.sum((0, 1)))
    return d_cell, d_output, d_start.sum(0), d_state, None, None


def _listen_forward(cell: Cell, symbols: Array) -> tuple[Array, Array]:
    def step(state: Array, symbols: Array) -> Array:
        return _step(symbols @ cell.table, state @ cell.weight + cell.bias, state)

    # The first state is zero, so the first step needs no product with it.
    from_state = jnp.broadcast_to(cell.bias, (symbols.shape[1], len(cell.bias)))
    zero = jnp.zeros((symbols.shape[1], len(cell.weight)))
    state, first = _step(symbols[0] @ cell.table, from_state, zero)
    last, later = _scan(step, state, symbols[1:])
    return jnp.concat([later.state, last[None]]), (cell, symbols, first, later)


def _listen_backward(kept: Array, d_states: Array) -> Array:
    cell, symbols, first, later = kept
    to_state, to_symbols = _transposed(cell.weight), _transposed(cell.table)

    def step(d_state: Array, now: Array) -> Array:
        gates, d_read = now
        d_kept, d_from_input, d_from_state = _step_back(gates, d_state)
        return d_kept + d_from_state @ to_state + d_read, (d_from_input, d_from_state)

    d_state, (d_from_inputs, d_from_states) = _scan(
        step, d_states[-1], (later, d_states[:-1]), reverse=True
    )
    _, d_first_input, d_first_state = _step_back(first, d_state)
    d_cell = Cell(
        _weight_gradient(symbols[1:], d_from_inputs) + _weight_gradient(symbols[0], d_first_input),
        _weight_gradient(later.state, d_from_states),
        d_from_states.sum((0, 1)) + d_first_state.sum(0),
    )
    return d_cell, jnp.concat([(d_first_input @ to_symbols)[None], d_from_inputs @ to_symbols])


speak.defvjp(_speak_forward, _speak_backward)
listen.defvjp(_listen_forward, _listen_backward)


def _scan(step: Array, carried: Array, sequences: Array, reverse: bool = False) -> Array:
    """Short messages run faster unrolled, and long ones as a loop."""
    short = len(jax.tree.leaves(sequences)[0]) <= _MOST_UNROLLED
    return jax.lax.scan(step, carried, sequences, reverse=reverse, unroll=short)


def _step(from_input: Array, from_state: Array, state: Array) -> tuple[Array, _Gates]:
    reset, update, candidate = gru_gates(from_input, from_state)
    gates = _Gates(from_state[:, -state.shape[1] :], reset, update, candidate, state)
    return candidate + update * (state - candidate), gates


def _step_back(gates: _Gates, d_next: Array) -> tuple[Array, Array, Array]:
    """Gradients of `_step`'s three arguments: the state first, then the two affine maps."""
    from_state, reset, update, candidate, state = gates
    d_candidate = d_next * (1 - update) * (1 - candidate * candidate)
    d_update = d_next * (state - candidate) * update * (1 - update)
    d_reset = d_candidate * from_state * reset * (1 - reset)
    # Fused into the concatenations, this arithmetic would not be vectorised.
    *d_gates, d_candidate, d_gated = jax.lax.optimization_barrier(
        (d_reset, d_update, d_candidate, d_candidate * reset)
    )
    d_from_input = jnp.concat([*d_gates, d_candidate], axis=-1)
    return d_next * update, d_from_input, jnp.concat([*d_gates, d_gated], axis=-1)


def _weight_gradient(inputs: Array, d_outputs: Array) -> Array:
    rows = inputs.reshape(-1, inputs.shape[-1])
    return _transposed(rows) @ d_outputs.reshape(len(rows), -1)


def _transposed(matrix: Array) -> Array:
    """A real copy: XLA's CPU products are up to three times slower on a transposed view."""
    return jax.lax.optimization_barrier(matrix.T)
