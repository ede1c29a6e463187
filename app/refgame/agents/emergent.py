"""An agent from `refgame train` as a partner: it speaks and understands its own language."""

from collections.abc import Sequence

import numpy as np
from pydantic import TypeAdapter

from refgame.agents.checkpoints import Checkpoint, damaged
from refgame.agents.gru import Array
from refgame.agents.networks import (
    END,
    Architecture,
    embed_objects,
    greedy_rows,
    listener_states,
    message_lengths,
)
from refgame.agents.rsa import RsaSpeaker

KIND = "emergent"
LEXICON = "lexicon"
"""The checkpoint's array of the distinct messages that the speaker uses in its training games."""

Objects = Sequence[Sequence[int]] | Array


class EmergentAgent:
    """NumPy only, and without state, so one instance serves any number of games and threads.

    With `rsa`, it picks from its lexicon the message that would best guide its own listener.
    """

    def __init__(self, checkpoint: Checkpoint, rsa: bool = False) -> None:
        checkpoint.require(KIND, {})
        try:
            architecture = TypeAdapter(Architecture).validate_python(checkpoint.settings)
            self.shared_context = bool(checkpoint.settings["shared_context"])
            cost = float(checkpoint.settings["rsa_cost"])
            lexicon = checkpoint.arrays[LEXICON]
        except (KeyError, TypeError, ValueError):
            raise damaged(checkpoint.name, "its settings are incomplete") from None
        self.attributes: int = architecture.attributes
        self.values: int = architecture.values
        self.vocabulary: int = architecture.vocabulary
        self.max_length: int = architecture.max_length
        self.game_size: int = architecture.game_size
        self.aware: bool = architecture.aware

        shapes = architecture.shapes()
        checkpoint.require(KIND, shapes | {LEXICON: (*lexicon.shape[:1], self.max_length + 1)})
        if lexicon.dtype != np.uint8 or not lexicon.size or lexicon.max() >= self.vocabulary:
            raise damaged(checkpoint.name, "its lexicon does not fit its settings")
        self._weights = {name: checkpoint.arrays[name] for name in shapes}
        self._rsa = RsaSpeaker(self._weights, lexicon, cost) if rsa else None

    def speak(self, targets: Objects, distractors: Objects) -> list[int]:
        """The symbols before the end of the message, for `game_size` objects of each kind."""
        wanted, unwanted = self._objects(targets)[None], self._objects(distractors)[None]
        if not wanted.shape[1] == unwanted.shape[1] == self.game_size:
            raise ValueError(f"The speaker needs {self.game_size} targets and as many distractors.")
        if self._rsa:
            row = self._rsa.rows(wanted, unwanted)[0]
        else:
            row = greedy_rows(self._weights, wanted, unwanted, self.max_length)[0]
        return [int(symbol) for symbol in row[: message_lengths(row)]]

    def scores(self, symbols: Sequence[int], objects: Objects) -> Array:
        """A logit for each object: above 0, the listener takes it for a target."""
        if len(symbols) > self.max_length or not all(END < s < self.vocabulary for s in symbols):
            raise ValueError(
                f"A message has at most {self.max_length} symbols from 1 to {self.vocabulary - 1}."
            )
        if len(objects) == 0:
            return np.zeros(0, np.float32)
        state = listener_states(self._weights, np.array([[*symbols, END]]))[0, -1]
        return embed_objects(self._weights, self._objects(objects)) @ state

    def _objects(self, objects: Objects) -> Array:
        array = np.asarray(objects)
        if array.shape[1:] != (self.attributes,) or not np.isin(array, range(self.values)).all():
            raise ValueError(f"An object is {self.attributes} values from 0 to {self.values - 1}.")
        return array.astype(np.uint8)
