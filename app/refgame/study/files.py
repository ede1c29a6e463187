"""The files that a study names, whether they lie in a folder or were uploaded."""

import posixpath
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import Protocol

from refgame import resources
from refgame.concepts.tables import read_file
from refgame.errors import InputError
from refgame.study.pictures import (
    MOST_PICTURE_BYTES,
    PICTURE_SUFFIXES,
    Asset,
    asset_for,
    render_picture,
)

CHECKPOINT_FILE = "agent.safetensors"
BUNDLED_AGENT = "bundled:"


class Files(Protocol):
    def label(self, name: str) -> str:
        """How messages refer to the file."""

    def read(self, name: str) -> bytes: ...

    def picture(self, name: str) -> Asset: ...


class Folder:
    """Files on disk. It remembers what was read, so that a server can store exactly that."""

    def __init__(self, root: Path, stored: Collection[str] = ()) -> None:
        self._root = root
        self._stored = stored
        self._indexes: dict[Path, NameIndex] = {}
        self.used: dict[str, Asset] = {}
        self.content: dict[str, bytes] = {}

    def label(self, name: str) -> str:
        return str(self._path(name))

    def read(self, name: str) -> bytes:
        path = self._path(name)
        data = read_file(path / CHECKPOINT_FILE if path.is_dir() else path, MOST_PICTURE_BYTES)
        self.used[name] = asset = asset_for(data)
        self.content[asset.address] = data
        return data

    def picture(self, name: str) -> Asset:
        path = self._path(name)
        if not path.is_file():
            if path.parent not in self._indexes:
                self._indexes[path.parent] = NameIndex(one.name for one in path.parent.glob("*"))
            path = path.parent / self._indexes[path.parent].find(path.name, str(path))
        data = read_file(path, MOST_PICTURE_BYTES)
        self.used[name] = asset = asset_for(data, ".jpg")
        if asset.address not in self._stored:
            self.content[asset.address] = render_picture(data, str(path))
        return asset

    def _path(self, name: str) -> Path:
        return self._root / Path(name.replace("\\", "/")).expanduser()


class Uploads:
    """Files kept by the server under a study. No name here ever reaches the disk."""

    def __init__(self, assets: dict[str, Asset], content: dict[str, bytes]) -> None:
        self._assets = assets
        self._content = content
        self._index = NameIndex(assets)

    def label(self, name: str) -> str:
        return name

    def read(self, name: str) -> bytes:
        address = self._assets[self._index.find(name, name)].address
        if address not in self._content:
            raise InputError(f"{name} is a picture. Name a table, a text or an agent here.")
        return self._content[address]

    def picture(self, name: str) -> Asset:
        asset = self._assets[self._index.find(name, name)]
        if not asset.address.endswith(".jpg"):
            raise InputError(f"{name} is no JPEG, PNG or WebP picture. Upload it as one.")
        return asset


class NameIndex:
    """Finds a file despite letter case, a missing extension, or folders lost in an upload."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = {}
        for name in names:
            self._by_stem.setdefault(self._parts(name)[-1], []).append(name)

    def find(self, name: str, label: str) -> str:
        wanted = self._parts(name)
        found = []
        for candidate in self._by_stem.get(wanted[-1], []):
            parts = self._parts(candidate)
            depth = min(len(parts), len(wanted))
            if parts[-depth:] == wanted[-depth:]:
                found.append(candidate)
        base = posixpath.basename(name).casefold()
        found = (
            [one for one in found if one == name]
            or [one for one in found if posixpath.basename(one).casefold() == base]
            or found
        )
        if not found:
            raise InputError(f"{label} is missing. Add the file, or correct its name.")
        if len(found) > 1:
            raise InputError(f"{label} could be {' or '.join(sorted(found))}. Give its full name.")
        return found[0]

    @staticmethod
    def _parts(name: str) -> tuple[str, ...]:
        # macOS spells an accent in a file's name as a character of its own.
        path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
        return (path.with_suffix("") if path.suffix in PICTURE_SUFFIXES else path).parts or ("",)


def read_checkpoint_bytes(files: Files, name: str) -> bytes:
    if not name.startswith(BUNDLED_AGENT):
        return files.read(name)
    bundled = {
        BUNDLED_AGENT + path.parent.name: path
        for path in resources.AGENTS.glob(f"*/{CHECKPOINT_FILE}")
    }
    if name not in bundled:
        raise InputError(f"{name} is no bundled agent. Choose from {', '.join(sorted(bundled))}.")
    return bundled[name].read_bytes()
