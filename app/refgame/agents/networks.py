"""The speaker and listener of the emergent-language game (Kobrock 2026, chapters 6 to 8).

Shapes use B games, n attributes with k values, H hidden units, V symbols and M free positions.
Objects are integer arrays (..., n). Symbol 0 ends a message, and a row of symbols has M + 1
positions, the last of which is always 0. The encoders serve NumPy and JAX alike; the loops here
are NumPy inference, and their differentiable forms are in `refgame.training.recurrence`.
"""

from dataclasses import dataclass

import numpy as np

from refgame.agents.gru import Array, Weights, affine, gru_update, init_affine, init_gru

END = 0


@dataclass(frozen=True)
class Architecture:
    attributes: int
    values: int
    vocabulary: int
    """Symbols, counting the one that ends a message."""
    max_length: int
    aware: bool
    """Whether the speaker sees the distractors."""
    game_size: int = 10
    hidden: int = 128
    embedding: int = 64

    def affine_maps(self) -> dict[str, tuple[int, int]]:
        """Inputs and outputs of every affine map outside the two GRUs."""
        features, hidden = self.attributes * self.values, self.hidden
        maps = {
            "speaker.targets": (self.game_size * features, hidden),
            "speaker.output": (hidden, self.vocabulary),
            "speaker.symbols": (self.vocabulary, self.embedding),
            "listener.symbols": (self.vocabulary, self.embedding),
            "listener.objects": (features, hidden),
        }
        if self.aware:
            maps["speaker.distractors"] = maps["speaker.targets"]
            maps["speaker.both"] = (2 * hidden, hidden)
        return maps

    def shapes(self) -> dict[str, tuple[int, ...]]:
        maps = self.affine_maps()
        for agent in ("speaker", "listener"):
            maps[f"{agent}.gru.input"] = (self.embedding, 3 * self.hidden)
            maps[f"{agent}.gru.state"] = (self.hidden, 3 * self.hidden)
        return {
            "speaker.start": (self.embedding,),
            **{f"{name}.weight": shape for name, shape in maps.items()},
            **{f"{name}.bias": shape[1:] for name, shape in maps.items()},
        }


def init_weights(architecture: Architecture, rng: np.random.Generator) -> dict[str, Array]:
    weights = {"speaker.start": rng.normal(0, 0.01, architecture.embedding).astype(np.float32)}
    for name, (inputs, outputs) in architecture.affine_maps().items():
        weights |= init_affine(rng, name, inputs, outputs)
    for name in ("speaker.gru", "listener.gru"):
        weights |= init_gru(rng, name, architecture.embedding, architecture.hidden)
    return weights


def speaker_state(weights: Weights, targets: Array, distractors: Array) -> Array:
    """The speaker's first state (B, H) from its targets and distractors, each (B, objects, n)."""
    xp = targets.__array_namespace__()

    def encode(name: str, objects: Array) -> Array:
        return xp.maximum(_from_values(weights, name, objects.reshape(len(objects), -1)), 0)

    state = encode("speaker.targets", targets)
    if "speaker.both.weight" not in weights:
        return state
    both = xp.concat([state, encode("speaker.distractors", distractors)], axis=-1)
    return xp.tanh(affine(weights, "speaker.both", both))


def embed_objects(weights: Weights, objects: Array) -> Array:
    """The listener's view (..., H) of objects (..., n)."""
    rows = _from_values(weights, "listener.objects", objects.reshape(-1, objects.shape[-1]))
    return rows.__array_namespace__().tanh(rows).reshape(*objects.shape[:-1], -1)


def symbol_table(weights: Weights, agent: str) -> Array:
    """Each symbol's input to the GRU's gates, (V, 3H).

    A soft symbol sums to 1, so the embedding and the GRU's input map collapse into this table.
    """
    embedded = weights[f"{agent}.symbols.weight"] + weights[f"{agent}.symbols.bias"]
    return affine(weights, f"{agent}.gru.input", embedded)


def greedy_rows(weights: Weights, targets: Array, distractors: Array, max_length: int) -> Array:
    """The speaker's likeliest symbols, (B, M + 1). It carries on after ending its message."""
    table = symbol_table(weights, "speaker")
    state = speaker_state(weights, targets, distractors)
    from_input = affine(weights, "speaker.gru.input", weights["speaker.start"])
    rows = np.full((len(state), max_length + 1), END, np.uint8)
    for position in range(max_length):
        state = gru_update(from_input, affine(weights, "speaker.gru.state", state), state)
        rows[:, position] = affine(weights, "speaker.output", state).argmax(-1)
        from_input = table[rows[:, position]]
    return rows


def listener_states(weights: Weights, rows: Array) -> Array:
    """The listener's state (B, T, H) after each symbol of the rows (B, T).

    A state's dot product with an embedded object is the logit that the object is a target.
    """
    table = symbol_table(weights, "listener")
    states = np.empty((*rows.shape, table.shape[1] // 3), np.float32)
    state = np.zeros_like(states[:, 0])
    for position, symbols in enumerate(rows.T):
        state = gru_update(table[symbols], affine(weights, "listener.gru.state", state), state)
        states[:, position] = state
    return states


def message_lengths(rows: Array) -> Array:
    """How many symbols come before the end of each message."""
    return (rows == END).argmax(-1)


def cut_rows(rows: Array) -> Array:
    """The same rows with everything after the end of the message blanked."""
    return rows * (np.arange(rows.shape[-1]) < message_lengths(rows)[..., None])


def _from_values(weights: Weights, name: str, values: Array) -> Array:
    """The affine map of rows of values (B, slots), each slot encoded one-hot."""
    xp = values.__array_namespace__()
    weight, slots = weights[f"{name}.weight"], values.shape[1]
    one_hot = values[..., None] == xp.arange(len(weight) // slots, dtype=values.dtype)
    return affine(weights, name, one_hot.reshape(len(values), -1).astype(weight.dtype))
