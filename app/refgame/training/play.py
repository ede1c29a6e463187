"""Trained agents play without noise, and each game is scored after every symbol."""

from dataclasses import dataclass

import numpy as np

from refgame.agents.gru import Array, Weights
from refgame.agents.networks import embed_objects, greedy_rows, listener_states, message_lengths
from refgame.training.worlds import Games

GAMES_AT_ONCE = 128


@dataclass(frozen=True)
class Played:
    """Each array is (games, M + 1), with a column for each position of the message."""

    rows: Array
    missed: Array
    """The share of the targets that the listener would reject if the message ended here."""
    accepted: Array
    """The share of the distractors that it would accept."""
    losses: Array

    def at_end(self, table: Array) -> Array:
        """Each game's entry at the end of its own message."""
        return table[np.arange(len(table)), message_lengths(self.rows)]

    @property
    def accuracies(self) -> Array:
        return 1 - (self.missed + self.accepted) / 2

    @property
    def accuracy(self) -> float:
        return float(self.at_end(self.accuracies).mean())

    def batch_mixed(
        self, batch_size: int, length_cost: float = 0.0, drop_short: bool = False
    ) -> tuple[float, float]:
        """The published accuracy and loss: a game gets its batch's mean where it stops."""
        count = len(self.rows)
        if drop_short and count >= batch_size:
            count -= count % batch_size
        ends = message_lengths(self.rows)
        accuracies, accuracy, losses = self.accuracies, 0.0, []
        for start in range(0, count, batch_size):
            batch = slice(start, start + batch_size)
            accuracy += accuracies[batch].mean(0)[ends[batch]].sum() / count
            charged = self.losses[batch].mean(0)[ends[batch]] + length_cost * (ends[batch] + 1)
            losses.append(charged.mean())
        return float(accuracy), float(np.mean(losses))


def play(weights: Weights, games: Games, max_length: int) -> Played:
    rows = [
        greedy_rows(weights, games.targets[part], games.distractors[part], max_length)
        for part in _parts(games)
    ]
    return hear(weights, games, np.concatenate(rows))


def hear(weights: Weights, games: Games, rows: Array) -> Played:
    """The listener's side, for messages from any speaker."""
    size = games.listener.shape[1] // 2
    signs = np.repeat(np.array([-1, 1], np.float32), size)
    missed, accepted, losses = np.empty((3, *rows.shape))
    for part in _parts(games):
        objects = embed_objects(weights, games.listener[part])
        logits = listener_states(weights, rows[part]) @ objects.mT
        missed[part] = (logits[..., :size] <= 0).mean(-1)
        accepted[part] = (logits[..., size:] > 0).mean(-1)
        losses[part] = np.logaddexp(0, signs * logits).mean(-1)
    return Played(rows, missed, accepted, losses)


def _parts(games: Games) -> list[slice]:
    return [slice(start, start + GAMES_AT_ONCE) for start in range(0, len(games), GAMES_AT_ONCE)]
