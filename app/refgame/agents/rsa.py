"""The RSA speaker: of the messages it knows, the one that best guides its listener, at a cost."""

import numpy as np

from refgame.agents.gru import Array, Weights
from refgame.agents.networks import embed_objects, listener_states, message_lengths

_AT_ONCE = 256


class RsaSpeaker:
    """Utility = mean logit of the targets − mean logit of the distractors − cost × length."""

    def __init__(
        self, weights: Weights, candidates: Array, cost: float, *, read_past_end: bool = False
    ) -> None:
        """`candidates` are rows (C, M + 1).

        The imagined listener answers when the message ends, as the real one does. With
        `read_past_end` it hears the whole row first, as in the published runs.
        """
        self._weights, self._candidates = weights, candidates
        self._costs = (cost * message_lengths(candidates)).astype(np.float32)
        states = []
        for start in range(0, len(candidates), _AT_ONCE):
            rows = candidates[start : start + _AT_ONCE]
            ends = np.full(len(rows), rows.shape[1] - 1) if read_past_end else message_lengths(rows)
            states.append(listener_states(weights, rows)[np.arange(len(rows)), ends])
        self._states = np.concatenate(states)

    def rows(self, targets: Array, distractors: Array) -> Array:
        """The best candidate (B, M + 1) for each game's objects (B, objects, n)."""
        best = []
        for start in range(0, len(targets), _AT_ONCE):
            wanted, unwanted = (
                embed_objects(self._weights, objects[start : start + _AT_ONCE]).mean(1)
                for objects in (targets, distractors)
            )
            # Logits are linear in the embeddings, so one product scores every candidate.
            best.append(((wanted - unwanted) @ self._states.T - self._costs).argmax(1))
        return self._candidates[np.concatenate(best)]
