"""A trained agent as one self-describing safetensors file. Reading one never runs code."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError

from refgame.concepts.tables import read_file
from refgame.errors import InputError

CHECKPOINT_NAME = "agent.safetensors"
FORMAT_VERSION = 1
# The description travels as an array, because safetensors reads metadata only from a path.
_DESCRIPTION = "refgame.json"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """What to call the file in messages."""
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    sha256: str

    def require(self, kind: str, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """Refuse a checkpoint of another kind, or one whose arrays don't fit its settings."""
        if self.kind != kind:
            raise InputError(
                f"{self.name}: holds an agent of the kind “{self.kind}”, but the kind “{kind}” "
                "is needed here. Choose another checkpoint."
            )
        for key, shape in shapes.items():
            if key not in self.arrays or self.arrays[key].shape != shape:
                raise damaged(self.name, f"its array {key} does not fit its settings")


def damaged(name: str, reason: str) -> InputError:
    return InputError(
        f"{name}: is damaged or is not a refgame checkpoint ({reason}). "
        "Copy the file again, or train the agent again."
    )


def save_checkpoint(
    path: Path, kind: str, settings: Mapping[str, Any], arrays: Mapping[str, ArrayLike]
) -> Path:
    """Write to a folder or a .safetensors file. An interruption leaves the old file whole."""
    file = path if path.suffix == ".safetensors" else path / CHECKPOINT_NAME
    stored = {key: np.array(array, order="C") for key, array in arrays.items()}
    description = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "settings": dict(settings),
        "digest": _digest(stored),
    }
    stored[_DESCRIPTION] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    write_whole(file, safetensors.numpy.save(stored))
    return file


def write_whole(file: Path, data: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{file.name}.partial")
    partial.write_bytes(data)
    partial.replace(file)


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint file, or the one in a run's folder."""
    file = path / CHECKPOINT_NAME if path.is_dir() else path
    return parse_checkpoint(read_file(file), str(file))


def parse_checkpoint(data: bytes, name: str) -> Checkpoint:
    try:
        arrays = safetensors.numpy.load(data)
        description = json.loads(arrays.pop(_DESCRIPTION).tobytes())
        if (version := description["format_version"]) != FORMAT_VERSION:
            raise InputError(
                f"{name}: has format version {version}, and this refgame reads version "
                f"{FORMAT_VERSION}. Update refgame, or train the agent again."
            )
        kind, settings = str(description["kind"]), dict(description["settings"])
        intact = description["digest"] == _digest(arrays)
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise damaged(name, "its contents cannot be read") from None
    if not intact:
        raise damaged(name, "its arrays changed after it was saved")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise damaged(name, "some of its weights are not numbers")
    return Checkpoint(name, kind, settings, arrays, hashlib.sha256(data).hexdigest())


def _digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for key, array in sorted(arrays.items()):
        digest.update(f"{key}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
