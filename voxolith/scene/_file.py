"""A scene as plain data, read from TOML and written back with its author's comments and order."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..formats import Unreadable, read_source, reading
from . import _text
from ._entry import Entry
from ._problems import Mistake, Problem, SceneError
from ._reading import Contents, problem_at, syntax_problem
from ._schema import Values
from ._writing import Writer

_LARGEST = 256 * 2**20


@dataclass(frozen=True)
class SceneFile:
    """What a scene file holds, with absolute paths. Items are numbered from 1."""

    entries: Mapping[int, Entry] = field(default_factory=dict)
    settings: Mapping[str, Values] = field(default_factory=dict)
    name: str = "the scene"
    folder: Path | None = None
    text: str = "version = 1\n"
    newline: str = "\n"
    places: Mapping[int, tuple[str, int]] = field(default_factory=dict)  # of items in the text
    spellings: _text.Spellings = field(default_factory=dict)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "SceneFile":
        """Read and check a file, without its assets. Raises AssetError."""
        return _without_problems(*read_leniently(path))

    @classmethod
    def parse(cls, data: bytes, name: str, folder: Path) -> "SceneFile":
        """Check a file's content, whose paths start from `folder`. Raises AssetError."""
        return _without_problems(*_parsed(data, name, folder))

    def where(self, table: str, number: int = 0, key: str = "") -> str:
        """Return the start of a message about a place in the file."""
        return problem_at(self.name, self.text, table, number, Mistake(key, "")).place

    def rewritten(
        self, entries: Mapping[int, Entry], settings: Mapping[str, Values], folder: Path
    ) -> str:
        """Return the text with these items and settings, for a file in `folder`."""
        text = Writer(self, folder).text(entries, settings)
        return _text.respelled(text, self.spellings).replace("\n", self.newline)


def read_leniently(path: str | os.PathLike[str]) -> tuple[SceneFile, list[Problem]]:
    """Return what is right in a file, and what is not. Raises AssetError if it is not TOML."""

    def check(head: bytes, length: int) -> None:
        if length > _LARGEST:
            raise Unreadable("it is too large to be a scene file")

    with reading(path):
        data = read_source(path, check)
    return _parsed(data, os.fspath(path), Path(os.path.realpath(path)).parent)


def _parsed(data: bytes, name: str, folder: Path) -> tuple[SceneFile, list[Problem]]:
    text = ""
    try:
        text, newline, spellings = _text.decode(data, name)
        tables = tomllib.loads(text)
    except UnicodeError:
        problem = Problem(name, None, "", None, "", "it is not text; a scene file is TOML")
        raise SceneError([problem]) from None
    except (ValueError, RecursionError) as error:
        raise SceneError([syntax_problem(name, error, text)]) from None
    found = Contents(name, text, folder, tables)
    parts = found.entries, found.settings, name, folder, text, newline, found.places, spellings
    return SceneFile(*parts), found.problems


def _without_problems(file: SceneFile, problems: list[Problem]) -> SceneFile:
    if problems:
        raise SceneError(problems)
    return file
