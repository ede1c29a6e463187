"""What defines a run: the three presets of Kobrock (2026), and changes to them."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import psutil
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from refgame.agents.networks import Architecture
from refgame.errors import InputError

CONDITIONS = {
    "context": ("unaware", "aware"),
    "pragmatics": ("unaware", "aware"),
    "zero-shot": ("to-specific", "to-generic"),
}
WORLDS = [(3, 4), (3, 8), (3, 16), (4, 4), (4, 8), (5, 4)]
MOST_ATTRIBUTES = 12
MOST_VALUES = 64


class Settings(BaseModel):
    """Everything that decides a run's result. docs/agents.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preset: str
    condition: str
    attributes: int
    values: int
    seed: int = Field(ge=0)

    data_seed: int = Field(ge=0)
    held_out: Literal["random", "specific", "generic"]
    every_context: bool
    shared_context: bool
    repetitions: int = Field(10, ge=1, le=100_000)
    game_size: int = Field(10, ge=1, le=100)

    aware: bool
    vocabulary: int = Field(ge=2, le=256)
    max_length: int = Field(ge=1, le=100)
    hidden: int = Field(128, ge=1, le=4096)
    embedding: int = Field(64, ge=1, le=4096)

    epochs: int = Field(300, ge=1)
    batch_size: int = Field(ge=1, le=65_536)
    learning_rate: float = Field(0.001, gt=0, le=1)
    length_cost: float = Field(ge=0)
    temperature: float = Field(2.0, gt=0)
    temperature_decay: float = Field(0.99, gt=0, le=1)
    min_temperature: float = Field(0.5, gt=0)
    validate_every: int = Field(ge=1)
    patience: int = Field(ge=0)
    stop_accuracy: float = Field(0.9, ge=0, le=1)
    min_improvement: float = Field(0.001, ge=0)

    rsa: bool
    rsa_cost: float = Field(1.0, ge=0)

    @property
    def world(self) -> str:
        return f"D({self.attributes},{self.values})"

    @property
    def name(self) -> str:
        return f"{self.preset}_{self.attributes}x{self.values}_{self.condition}_seed{self.seed}"

    @property
    def architecture(self) -> Architecture:
        return Architecture(**self.model_dump(include=set(Architecture.__dataclass_fields__)))

    def temperature_in(self, epoch: int) -> float:
        """Epochs count from 1."""
        return max(self.min_temperature, self.temperature * self.temperature_decay ** (epoch - 1))


def make_settings(
    preset: str,
    world: tuple[int, int],
    condition: str | None = None,
    seed: int = 0,
    changes: Mapping[str, object] | None = None,
    *,
    check: bool = True,
) -> Settings:
    """A preset's settings with `changes` applied. `check` refuses a run that cannot work here."""
    preset = choose("preset", preset, CONDITIONS)
    default = "aware" if "aware" in CONDITIONS[preset] else CONDITIONS[preset][0]
    condition = choose(f"condition of {preset}", condition or default, CONDITIONS[preset])
    attributes, values = world
    if not (1 <= attributes <= MOST_ATTRIBUTES and 2 <= values <= MOST_VALUES):
        raise InputError(
            f"The world {attributes},{values} is not possible. Give 1 to {MOST_ATTRIBUTES} "
            f"attributes and 2 to {MOST_VALUES} values, such as 3,4."
        )
    identity = {"preset": preset, "condition": condition, "seed": seed}
    identity |= {"attributes": attributes, "values": values}
    changeable = [name for name in Settings.model_fields if name not in identity]
    fields = _preset(preset, condition, attributes, values) | {"data_seed": max(seed, 0)}
    fields |= {choose("setting", key, changeable): new for key, new in (changes or {}).items()}
    try:
        settings = Settings.model_validate(identity | fields)
    except ValidationError as error:
        raise InputError(
            *(
                f"The setting {problem['loc'][0]} cannot be “{problem['input']}”. {problem['msg']}."
                + " Write it with a decimal point, as in 0.5."
                * (problem["type"] == "float_parsing")
                for problem in error.errors()
            )
        ) from None
    if check:
        _check_feasible(settings)
    return settings


def choose(what: str, typed: str, options: Iterable[str]) -> str:
    """The option that was typed, in any case and with any of space, hyphen and underscore."""
    by_spelling = {option.replace("_", "-"): option for option in options}
    if found := by_spelling.get(re.sub(r"[\s_]+", "-", typed.strip().lower())):
        return found
    raise InputError(f"“{typed}” is not a {what}. Choose from: {', '.join(by_spelling.values())}.")


def parse_world(text: str) -> tuple[int, int]:
    """Attributes and values from "3,4", "3x4" or "D(3,4)"."""
    pattern = r"\s*D?\(?\s*(\d{1,9})\s*[,;x× ]\s*(\d{1,9})\s*\)?\s*"
    if found := re.fullmatch(pattern, text, re.IGNORECASE):
        return int(found[1]), int(found[2])
    raise InputError(f"“{text}” is not a world. Give its attributes and values, such as 3,4.")


def parse_changes(assignments: Iterable[str]) -> dict[str, object]:
    changes: dict[str, object] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: needs a value, as in --set batch_size=64.")
        changes[name] = value.strip().lower()
    return changes


def count_games(settings: Settings) -> int:
    """Games in all splits; at most this many when the held-out concepts get one game each."""
    n, k = settings.attributes, settings.values
    kinds: int = n * k * (k + 1) ** (n - 1) if settings.every_context else (k + 1) ** n - 1
    return kinds * settings.repetitions


def memory_needed(settings: Settings) -> int:
    """Bytes, roughly and on the high side."""
    games, positions = count_games(settings), settings.max_length + 1
    objects = 4 * settings.game_size
    # JAX itself, the stored games, one batch's activations, and the weights.
    needed = 2**30 + games * (3 * objects * settings.attributes + 12 * objects + 24 * positions)
    per_position = 160 * settings.hidden + 600 * settings.vocabulary
    needed += settings.batch_size * (positions * per_position + 16 * objects * settings.hidden)
    needed += 48 * sum(math.prod(shape) for shape in settings.architecture.shapes().values())
    return needed


def _preset(preset: str, condition: str, attributes: int, values: int) -> dict[str, Any]:
    pragmatics = preset == "pragmatics"
    return {
        "held_out": condition.removeprefix("to-") if preset == "zero-shot" else "random",
        "every_context": not pragmatics,
        "shared_context": pragmatics,
        "aware": condition != "unaware",
        "vocabulary": values + 1 if pragmatics else 3 * (values + 1) + 1,
        "max_length": 20 if pragmatics else attributes,
        "batch_size": 16 if pragmatics else 32,
        "length_cost": 0.001 if pragmatics else 0.0,
        "patience": 10 if pragmatics else 0,
        # Without early stopping, validation only draws the learning curve.
        "validate_every": 1 if pragmatics else 5,
        "rsa": pragmatics,
    }


def _check_feasible(settings: Settings) -> None:
    if settings.held_out != "random" and settings.attributes < 2:
        raise InputError(
            f"{settings.world} has one level of concepts, so holding out the {settings.held_out} "
            "ones leaves nothing to train on. Give at least 2 attributes."
        )
    if (needed := memory_needed(settings)) > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"{settings.world} has {count_games(settings):,} games, and with these settings needs "
            f"about {needed / 2**30:,.0f} GB of memory; this machine has {memory / 2**30:.0f} GB. "
            "Choose a smaller world, or lower repetitions, batch_size or hidden."
        )
