"""Measures of a language. Concepts and messages are arrays with one row per game."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from refgame.agents.gru import Array
from refgame.agents.networks import cut_rows, message_lengths

ZIPF_RANKS = 30


class EntropyScores(NamedTuple):
    """Mutual information over an entropy. None where that entropy is zero."""

    nmi: float | None
    effectiveness: float | None
    """1 when each message stands for one concept."""
    consistency: float | None
    """1 when each concept has one message."""


def label_rows(rows: Array) -> Array:
    """The numbers 0, 1, 2, ... for the distinct rows."""
    flat = np.ascontiguousarray(rows).reshape(len(rows), -1)
    return np.unique(flat.view(f"V{flat[0].nbytes}").ravel(), return_inverse=True)[1]


def count_distinct(rows: Array) -> int:
    return int(label_rows(rows).max()) + 1


def entropy_scores(concepts: Array, messages: Array) -> EntropyScores:
    concepts, messages = label_rows(concepts), label_rows(messages)
    of_concepts, of_messages = _entropy(concepts), _entropy(messages)
    shared = of_concepts + of_messages - _entropy(concepts * len(messages) + messages)
    wholes = (of_concepts + of_messages) / 2, of_concepts, of_messages
    return EntropyScores(*(min(max(shared / whole, 0), 1) if whole else None for whole in wholes))


def informativeness(targets: Array, messages: Array) -> float | None:
    """100 over the spread of a message's target sets (N, g, n), averaged over the messages.

    The spread is the mean L1 distance between one-hot target sets, over the pairs that differ.
    """
    labels, slots = label_rows(messages), targets.reshape(len(targets), -1)
    pairs = _pairs_alike(labels, np.zeros_like(labels))
    differing = pairs - _pairs_alike(labels, label_rows(slots))
    distance = 2 * np.sum([pairs - _pairs_alike(labels, slot) for slot in slots.T], axis=0)
    used = differing > 0
    return float((100 * differing[used] / distance[used]).mean()) if used.any() else None


def topographic_similarity(
    targets: Array, messages: list[bytes], *, directed: bool = False
) -> float | None:
    """Spearman's correlation, over pairs of games, of Hausdorff distance with edit distance.

    `directed` measures only from the earlier game's targets to the later one's.
    """
    count, size, attributes = targets.shape
    objects, which = np.unique(targets.reshape(-1, attributes), axis=0, return_inverse=True)
    # Counts of differing attributes have the same ranks as Euclidean distances between one-hots.
    to_nearest = np.full((len(objects), count), attributes, np.uint8)
    for slot in range(size):
        differing = np.zeros_like(to_nearest)
        for ours, theirs in zip(objects.T, targets[:, slot].T.copy(), strict=True):
            differing += ours[:, None] != theirs
        np.minimum(to_nearest, differing, out=to_nearest)
    meanings = np.zeros((count, count), np.uint8)
    for slot_objects in which.reshape(count, size).T:
        np.maximum(meanings, to_nearest[slot_objects], out=meanings)
    if not directed:
        meanings = np.maximum(meanings, meanings.T)

    distinct = {message: label for label, message in enumerate(dict.fromkeys(messages))}
    labels = np.array([distinct[message] for message in messages])
    edits = cdist(list(distinct), list(distinct), scorer=Levenshtein.distance, dtype=np.uint8)
    shape = attributes + 1, int(edits.max()) + 1
    table = np.zeros(shape[0] * shape[1])
    for game in range(count - 1):
        forms = edits[labels[game], labels[game + 1 :]]
        cells = meanings[game, game + 1 :].astype(np.intp) * shape[1] + forms
        table += np.bincount(cells, minlength=len(table))
    return _spearman(table.reshape(shape))


def message_reuse(earlier: Array, later: Array) -> float:
    """The share of the distinct later messages that were used earlier."""
    known, used = ({row.tobytes() for row in rows} for rows in (earlier, later))
    return len(used & known) / len(used)


def zipf_curve(rows: Array) -> dict[str, list[float]]:
    """The commonest messages' shares of all messages, and their lengths."""
    distinct, first, counts = np.unique(
        cut_rows(rows), axis=0, return_index=True, return_counts=True
    )
    # Ties go by first use: sorted order would put short messages first, and so fake Zipf's law.
    top = np.lexsort((first, -counts))[:ZIPF_RANKS]
    return {
        "frequency": (counts[top] / len(rows)).tolist(),
        "length": message_lengths(distinct[top]).tolist(),
    }


def _entropy(labels: Array) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log2(shares)).sum())


def _pairs_alike(groups: Array, values: Array) -> Array:
    """In each group, the number of pairs of members with the same value."""
    width = int(values.max()) + 1
    cells, counts = np.unique(groups * width + values, return_counts=True)
    return np.bincount(cells // width, counts * (counts - 1) / 2)


def _spearman(table: Array) -> float | None:
    """From a table of counts over two ordered variables; ties share their mean rank."""
    margins = table.sum(1), table.sum(0)
    if any(np.count_nonzero(margin) < 2 for margin in margins):
        return None
    down, across = (margin.cumsum() - (margin + table.sum()) / 2 for margin in margins)
    return float(down @ table @ across / np.sqrt((margins[0] @ down**2) * (margins[1] @ across**2)))
