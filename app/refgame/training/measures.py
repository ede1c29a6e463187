"""What a finished run reports. docs/agents.md defines each measure.

A plain name is the straightforward measure: noiseless messages, cut where they end, and each
game scored on its own. `published_…` is the same name's measure in Kobrock (2026).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from refgame.agents.gru import Array, Weights
from refgame.agents.networks import cut_rows, message_lengths
from refgame.agents.rsa import RsaSpeaker
from refgame.training import metrics
from refgame.training.play import Played, hear, play
from refgame.training.settings import Settings
from refgame.training.worlds import FREE, Games, Splits

TOPSIM_GAMES = 1000
MESSAGE_COLUMNS = ["split", "concept", "level", "context", "games", "message", "share"]
# How the published tables were evaluated.
PRAGMATICS_BATCH = 256
PRAGMATICS_TEST_GAMES = {(3, 16): 100, (4, 8): 100, (5, 4): 100}
CONTEXT_TOPSIM_GAMES = 5000


class Measurement:
    """The final agents' play on every split, and the measures of it."""

    def __init__(
        self, settings: Settings, splits: Splits, weights: Weights, noisy_rows: Array
    ) -> None:
        self._settings, self._weights, self._noisy_rows = settings, weights, noisy_rows
        self._games: dict[str, Games] = splits._asdict()
        self._played = {
            split: play(weights, games, settings.max_length) for split, games in self._games.items()
        }
        self._messages = {split: cut_rows(played.rows) for split, played in self._played.items()}
        self._pragmatics = settings.preset == "pragmatics"
        self._published_rows = cut_rows(noisy_rows) if self._pragmatics else noisy_rows
        self.lexicon = np.unique(self._messages["train"], axis=0)

    def summary(self) -> dict[str, Any]:
        settings, played, test = self._settings, self._played, self._games["test"]
        concepts = self._games["train"].concepts
        world = settings.attributes, settings.values
        tested = slice(PRAGMATICS_TEST_GAMES.get(world) if self._pragmatics else None)
        published_test = hear(self._weights, test[tested], played["test"].rows[tested])
        found = {
            "train_accuracy": played["train"].accuracy,
            "validation_accuracy": played["validation"].accuracy,
            "published_validation_accuracy": (
                played["validation"].batch_mixed(settings.batch_size, drop_short=True)[0]
            ),
            **metrics.entropy_scores(concepts, self._messages["train"])._asdict(),
            **_named(
                "published_", metrics.entropy_scores(concepts, self._published_rows)._asdict()
            ),
            "train_message_length": float(message_lengths(played["train"].rows).mean()),
            "test_concepts": metrics.count_distinct(test.concepts),
            **self._on_test("", played["test"], published_test),
            **self._topsim("train", "topsim", self._noisy_rows),
            **self._topsim("test", "test_topsim", played["test"].rows),
            **self._reuse(),
        }
        found["message_concept_ratio"] = found["lexicon_size"] / found["test_concepts"]
        if settings.rsa:
            said = np.unique(self._noisy_rows, axis=0)
            plain = self._rsa(test, self.lexicon, read_past_end=False)
            found |= self._on_test("rsa_", plain, self._rsa(test[tested], said, read_past_end=True))
        return found | {"breakdown": list(self._breakdown())}

    def messages(self) -> Iterator[dict[str, Any]]:
        """The commonest message for each concept in each context, and its share of the games."""
        for split in ("train", "test"):
            games = self._games[split]
            said: dict[tuple[tuple[int, ...], int], Counter[bytes]] = defaultdict(Counter)
            concepts, texts = map(tuple, games.concepts.tolist()), _texts(self._messages[split])
            for concept, context, text in zip(
                concepts, games.contexts.tolist(), texts, strict=True
            ):
                said[concept, context][text] += 1
            for (concept, context), counts in sorted(said.items()):
                message, uses = counts.most_common(1)[0]
                yield {
                    "split": split,
                    "concept": " ".join("_" if value == FREE else str(value) for value in concept),
                    "level": len(concept) - concept.count(FREE),
                    "context": context,
                    "games": counts.total(),
                    # In brackets, or a spreadsheet would read "3 1 12" as a date.
                    "message": f"[{' '.join(map(str, message))}]",
                    "share": round(uses / counts.total(), 3),
                }

    def _rsa(self, games: Games, candidates: Array, read_past_end: bool) -> Played:
        cost = self._settings.rsa_cost
        speaker = RsaSpeaker(self._weights, candidates, cost, read_past_end=read_past_end)
        return hear(self._weights, games, speaker.rows(games.targets, games.distractors))

    def _on_test(self, speaker: str, plain: Played, published: Played) -> dict[str, Any]:
        targets, messages = self._games["test"].targets, cut_rows(plain.rows)
        batch = PRAGMATICS_BATCH if self._pragmatics else self._settings.batch_size
        ours = {
            "test_accuracy": plain.accuracy,
            "message_length": float(message_lengths(messages).mean()),
            "lexicon_size": metrics.count_distinct(messages),
            "informativeness": metrics.informativeness(targets, messages),
            "zipf": metrics.zipf_curve(messages),
        }
        theirs = {
            "test_accuracy": published.batch_mixed(batch)[0],
            "lexicon_size": metrics.count_distinct(published.rows),
            "informativeness": metrics.informativeness(
                targets[: len(published.rows)], published.rows
            ),
        }
        return _named(speaker, ours) | _named(f"published_{speaker}", theirs)

    def _topsim(self, split: str, name: str, published_rows: Array) -> dict[str, float | None]:
        targets = self._games[split].targets
        many = self._settings.preset == "context" and split == "train"
        ours, theirs = slice(TOPSIM_GAMES), slice(CONTEXT_TOPSIM_GAMES if many else TOPSIM_GAMES)
        uncut = [row.tobytes() for row in published_rows[theirs]]
        return {
            name: metrics.topographic_similarity(
                targets[ours], _texts(self._messages[split][ours])
            ),
            f"published_{name}": metrics.topographic_similarity(
                targets[theirs], uncut, directed=True
            ),
        }

    def _reuse(self) -> dict[str, float]:
        messages, played = self._messages, self._played
        if self._pragmatics:
            published = self._published_rows, messages["test"]
        else:
            published = (
                np.vstack([self._noisy_rows, played["validation"].rows]),
                played["test"].rows,
            )
        earlier = np.vstack([messages["train"], messages["validation"]])
        return {
            "message_reuse": metrics.message_reuse(earlier, messages["test"]),
            "published_message_reuse": metrics.message_reuse(*published),
        }

    def _breakdown(self) -> Iterator[dict[str, Any]]:
        """Each split by level, by context and by both. None stands for all."""
        steps = range(self._settings.attributes)
        groups = [(level, c) for level in [None, *(s + 1 for s in steps)] for c in [None, *steps]]
        for split, games in self._games.items():
            played, messages, levels = self._played[split], self._messages[split], games.levels
            per_game = {
                "accuracy": played.at_end(played.accuracies),
                "missed_targets": played.at_end(played.missed),
                "accepted_distractors": played.at_end(played.accepted),
                "message_length": message_lengths(messages),
            }
            for level, context in groups[1:]:
                inside = ((level is None) | (levels == level)) & (
                    (context is None) | (games.contexts == context)
                )
                if not inside.any():
                    continue
                concepts = games.concepts[inside]
                row = {"split": split, "level": level, "context": context, "games": len(concepts)}
                row |= {name: float(values[inside].mean()) for name, values in per_game.items()}
                row |= metrics.entropy_scores(concepts, messages[inside])._asdict()
                if split == "train":
                    scores = metrics.entropy_scores(concepts, self._published_rows[inside])
                    row |= _named("published_", scores._asdict())
                yield row


def pick_examples(messages: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first concept of each level, in all its contexts."""
    first = {row["level"]: row["concept"] for row in reversed(messages)}
    shown = [row for row in messages if row["concept"] == first[row["level"]]]
    return sorted(shown, key=lambda row: row["level"])


def _named(prefix: str, measures: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in measures.items()}


def _texts(cut: Array) -> list[bytes]:
    return [row.tobytes().rstrip(b"\0") for row in cut]
