"""Tiny emergent-language runs. They share one shape, so JAX compiles once for all of them."""

from refgame.training.settings import make_settings

TINY = {
    "hidden": 32,
    "embedding": 8,
    "game_size": 3,
    "vocabulary": 6,
    "max_length": 2,
    "batch_size": 16,
    "learning_rate": 0.01,
    "epochs": 4,
}
TINY_OPTIONS = ["--world", "2,3"] + [
    part for name, value in TINY.items() for part in ("--set", f"{name}={value}")
]


def tiny_settings(preset="pragmatics", condition=None, seed=0, **changes):
    return make_settings(preset, (2, 3), condition, seed, TINY | changes)
