"""A study with everything drawn and resolved, as the server stores and runs it."""

import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict

from refgame.concepts.coding import Coder, Decision
from refgame.concepts.lexicon import Entry
from refgame.concepts.manifest import Manifest, Stimulus
from refgame.study.displays import Display
from refgame.study.pictures import Asset
from refgame.study.settings import CheckQuestion, Question, Settings


class FrozenStudy(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    fingerprint: str = ""
    settings: Settings
    texts: dict[str, str]
    check: tuple[CheckQuestion, ...]
    questionnaire: tuple[Question, ...]
    stimuli: tuple[Stimulus, ...]
    lexicon: tuple[Entry, ...]
    pictures: dict[str, Asset]
    """By image name, for the pictures that some list shows."""
    checkpoints: dict[str, Asset]
    """By partner name."""
    syllables: dict[str, tuple[tuple[str, ...], int]] = {}
    """By partner name: its language's syllables, and the most in one message."""
    lists: tuple[tuple[Display, ...], ...]

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest(self.stimuli)

    @cached_property
    def images(self) -> tuple[str, ...]:
        """A game refers to pictures by their place here."""
        return tuple(sorted(self.pictures))

    @cached_property
    def image_numbers(self) -> dict[str, int]:
        return {image: number for number, image in enumerate(self.images)}

    @cached_property
    def addresses(self) -> tuple[str, ...]:
        return tuple(self.pictures[image].address for image in self.images)

    @cached_property
    def consent_version(self) -> str:
        return digest(self.texts["consent"])[:12]

    def coder(self, decisions: Mapping[str, Decision] | None = None) -> Coder:
        language = self.settings.language
        return Coder(self.manifest, self.lexicon, language=language, decisions=decisions or {})

    def sealed(self) -> "FrozenStudy":
        """With its fingerprint: a hash of all that decides the data and their analysis."""
        settings = self.settings
        facts = {
            "form": settings.form,
            "design": settings.design.model_dump(exclude={"trial_list"}),
            "analysis": settings.analysis.model_dump(),
            "partners": [one.model_dump(exclude={"checkpoint"}) for one in settings.partners],
            "checkpoints": {name: one.source_sha256 for name, one in self.checkpoints.items()},
            "pictures": {image: one.source_sha256 for image, one in self.pictures.items()},
            "terms": sorted(
                (one.image, one.subordinate, one.basic, one.superordinate) for one in self.stimuli
            ),
            "lists": [
                [(one.block, one.condition, one.targets, one.distractors) for one in displays]
                for displays in self.lists
            ],
        }
        return self.model_copy(update={"fingerprint": digest(json.dumps(facts, sort_keys=True))})


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
