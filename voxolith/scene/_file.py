"""A scene as plain data, read from TOML and written back with its author's comments and order."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from tecs import AssetError

from ..formats import Unreadable, read_source, reading
from . import _text
from ._paints import Patch
from ._schema import (
    BY_COLOR,
    DEFAULTS,
    IN_LIGHTING,
    ITEM_KINDS,
    SETTINGS,
    TABLES,
    VERSION,
    Values,
    absolute,
    checked,
    suggestion,
    whole,
)
from ._versions import version_for

_LARGEST = 256 * 2**20


@dataclass(frozen=True, slots=True)
class Entry:
    """One stamp, instance or light. `entry[key]` fills in defaults; `values` has only those given.

    Of overlapping stamps, the one with the higher `order` is seen. `patch` holds the hand edits
    that were made to a .vox model.
    """

    kind: str
    values: Values
    order: int = 0
    patch: Patch | None = None

    def __getitem__(self, key: str) -> Any:
        return self.values[key] if key in self.values else DEFAULTS[self.kind][key]

    def get(self, key: str) -> Any:
        """Like `entry[key]`, with None for a key that this kind does not have."""
        return self[key] if key in DEFAULTS[self.kind] else None

    @property
    def all_values(self) -> dict[str, Any]:
        return {**DEFAULTS[self.kind], **self.values}

    def changed(self, **values: Any) -> "Entry":
        """Return a copy with some keys set; None resets one. Raises ValueError."""
        merged, defaults = checked(self.kind, {**self.values, **values}), DEFAULTS[self.kind]
        for key in values:
            if key in merged and merged[key] == defaults[key] != self.values.get(key):
                del merged[key]
        return replace(self, values=merged)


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

        def check(head: bytes, length: int) -> None:
            if length > _LARGEST:
                raise Unreadable("it is too large to be a scene file")

        with reading(path):
            data = read_source(path, check)
        return cls.parse(data, os.fspath(path), Path(os.path.realpath(path)).parent)

    @classmethod
    def parse(cls, data: bytes, name: str, folder: Path) -> "SceneFile":
        """Check a file's content, whose paths start from `folder`. Raises AssetError."""
        text = ""
        try:
            text, newline, spellings = _text.decode(data, name)
            tables = tomllib.loads(text)
        except UnicodeError:
            raise AssetError(f"{name}: it is not text; a scene file is TOML") from None
        except (ValueError, RecursionError) as error:
            raise AssetError(f"{name}: {_syntax(error, text)}") from None
        scene = cls({}, {}, name, folder, text, newline)
        contents = _contents(scene, tables)
        return cls(*contents, name, folder, text, newline, _places(tables), spellings)

    def where(self, table: str, number: int = 0, key: str = "") -> str:
        """Return the start of a message about a place in the file."""
        line = _text.line_of(self.text, table, number, key)
        label = f"[[{table}]] {number + 1}" if table in ITEM_KINDS else f"[{table}]"
        return self.name + (f", line {line}" if line else "") + (f", {label}" if table else "")

    def rewritten(
        self, entries: Mapping[int, Entry], settings: Mapping[str, Values], folder: Path
    ) -> str:
        """Return the text with these items and settings, for a file in `folder`."""
        text = _Writer(self, folder).text(entries, settings)
        return _text.respelled(text, self.spellings).replace("\n", self.newline)


def _syntax(error: Exception, text: str) -> str:
    found = re.search(r"at line (\d+)", str(error))
    row = text.split("\n")[int(found[1]) - 1].strip() if found else ""
    fixes = {
        "[“”‘’]": "use straight quotes",  # noqa: RUF001
        r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
        r"=\s*\(": "write lists in square brackets",
        r"[=\[,]\s*-?\.\d": "write 0.5, not .5",
        r"=\s*-?\d+,\s*-?\d": "use a point for decimals, and square brackets for a list",
        r"=\s*[A-Za-z#./]": "put text in quotes",
        r"^\w+\s*:": "write key = value",
        r"^\[(stamp|instance|light)\]": "an item's header has double brackets",
    }
    fix = next((f"; {fix}" for pattern, fix in fixes.items() if re.search(pattern, row)), "")
    return f"it is not valid TOML: {error}" + (f" in `{row:.80}`{fix}" if row else "")


def _find(folder: Path, typed: str) -> Path:
    """Return the file that a path names, in any case if only one matches, as on Windows."""
    path = folder / typed.replace("\\", "/")
    if not os.path.exists(path):
        found = Path(path.anchor)
        for part in path.parts[1:]:
            if not os.path.exists(found / part) and os.access(found, os.R_OK) and found.is_dir():
                like = [name for name in os.listdir(found) if name.casefold() == part.casefold()]
                part = like[0] if len(like) == 1 else part
            found /= part
        path = found if os.path.exists(found) else path
    return absolute(path)


def _reader(folder: Path) -> Callable[[str, Values], dict[str, Any]]:
    find = cache(lambda typed: _find(folder, typed) if typed and "\0" not in typed else typed)

    def read(table: str, given: Values) -> dict[str, Any]:
        values = dict(given)
        if isinstance(source := values.get("source"), str):
            values["source"] = find(source.strip())
        if isinstance(faces := values.get("environment"), list):
            values["environment"] = [find(f) if isinstance(f, str) else f for f in faces]
        return checked(table, values)

    return read


def _places(tables: Values) -> dict[int, tuple[str, int]]:
    kinds = [kind for kind in tables if kind in ITEM_KINDS]
    return dict(enumerate(((kind, n) for kind in kinds for n in range(len(tables[kind]))), 1))


def _contents(scene: SceneFile, tables: Values) -> tuple[dict[int, Entry], dict[str, Values]]:
    assert scene.folder is not None
    read = _reader(scene.folder)
    entries, settings, names = dict[int, Entry](), dict[str, Values](), dict[str, str]()
    table, number, key = "", 0, "version"
    try:
        _check_version(tables.get("version", 1))
        for name, content in tables.items():
            table, number, key = name, 0, ""
            if name in ITEM_KINDS:
                if not isinstance(content, list) or not all(type(c) is dict for c in content):
                    raise ValueError(f"start each one with [[{name}]], in double brackets")
                for number, given in enumerate(content):
                    entry = Entry(name, read(name, given), len(entries) + 1)
                    entries[entry.order] = entry
                    if (label := entry["name"]) in names:
                        key = "name"
                        raise ValueError(f"name: {names[label]} is also {label!r}; rename one")
                    if label:
                        names[label] = f"[[{name}]] {number + 1}"
            elif name in SETTINGS:
                if not isinstance(content, dict):
                    raise ValueError(f"there is one at most: write [{name}], in single brackets")
                settings[name] = read(name, content)
            elif name != "version":
                table, key = (name, "") if isinstance(content, dict | list) else ("", name)
                known = ("version", *ITEM_KINDS, *SETTINGS)
                fix = suggestion(name, known)
                if name in IN_LIGHTING or name in TABLES["lighting"]:
                    fix = f"did you mean lighting.{IN_LIGHTING.get(name, name)}, under [lighting]?"
                raise ValueError(f"a scene has no {name!r}; {fix}")
        if "terrain" in settings and "world" in settings:
            table, number = "world", 0
            raise ValueError("the ground is [terrain] or [world], not both: remove one")
    except (ValueError, RecursionError) as error:
        where = scene.where(table, number, getattr(error, "key", key))
        raise AssetError(f"{where}: {error}") from None
    return entries, settings


def _check_version(given: Any) -> None:
    try:
        version = whole(1)(given)
    except ValueError as error:
        raise ValueError(f"version: {error}") from None
    if version > VERSION:
        raise ValueError(f"version: {version} is newer than {VERSION}; upgrade Voxolith to open it")


def _at_least(version: int, head: str) -> str:
    """Return the text above a file's first table, with its version raised if need be."""
    given = tomllib.loads(head).get("version")
    if version <= (given or 1):
        return head
    if given is None:
        return f"version = {version}\n{head}"
    return _text.changed_block(head, "", {"version": version})


class _Writer:
    def __init__(self, old: SceneFile, folder: Path) -> None:
        self._old, self._folder = old, folder
        self._read, self._relative = _reader(folder), cache(self._relative_to_folder)

    def _relative_to_folder(self, path: Path) -> str:
        try:
            return Path(os.path.relpath(path, self._folder)).as_posix()
        except ValueError:  # on another drive
            return path.as_posix()

    def _plain(self, key: str, value: Any) -> Any:
        if isinstance(value, Path):
            return self._relative(value)
        if key == "scale" and len(set(value)) == 1:
            value = value[0]
        if isinstance(value, tuple):
            return [self._plain("", part) for part in value]
        whole_number = isinstance(value, float) and value.is_integer()
        return int(value) if whole_number else value

    def _table(self, table: str, text: str | None, was: Values | None, now: Values) -> str:
        if text is None:
            keys = [key for key in TABLES.get(table, now) if key in now]
            values = {key: self._plain(key, now[key]) for key in keys}
            return _text.new_block(table, values, listed=table in ITEM_KINDS)
        if was == now and self._folder == self._old.folder:
            return text
        typed = _text.values_in(text, table)
        if table in BY_COLOR:  # its keys have several spellings
            same = {key for key in typed if self._read(table, {key: typed[key]}).keys() <= {*now}}
            changes = dict.fromkeys(typed.keys() - same)
            spelling = {next(iter(self._read(table, {key: typed[key]}))): key for key in same}
            assert was is not None
            changes |= {spelling.get(key, key): now[key] for key in now if now[key] != was.get(key)}
        else:
            changes = dict.fromkeys(typed.keys() - now.keys())
            held = self._read(table, {k: v for k, v in typed.items() if k in TABLES[table]})
            changes |= {k: self._plain(k, v) for k, v in now.items() if held.get(k) != v}
        return _text.changed_block(text, table, changes) if changes else text

    def text(self, entries: Mapping[int, Entry], settings: Mapping[str, Values]) -> str:
        old, (top, *blocks) = self._old, _text.blocks_of(self._old.text)
        texts: dict[tuple[str, int], str] = {}
        for block in blocks:  # a table's subtables join it
            place = block.table, block.number
            texts[place] = texts.get(place, "") + block.text
        # Tables written inline or with dots, above the first header, get headers of their own.
        inline = tomllib.loads(top.text).keys() - {"version"}
        head = _text.changed_block(top.text, "", dict.fromkeys(inline)) if inline else top.text
        items = ((entry.kind, entry.values) for entry in entries.values())
        head = _at_least(version_for([*settings.items(), *items]), head)
        done, added = {}, []
        for table in SETTINGS:
            if table in settings:
                text = None if table in inline else texts.get((table, 0))
                new = self._table(table, text, old.settings.get(table), settings[table])
                if text is None:
                    added.append(new)
                else:
                    done[table, 0] = new
        for id, entry in sorted(entries.items(), key=lambda pair: pair[1].order):
            place = old.places.get(id, ("", -1))
            if (text := texts.get(place)) is None:
                added.append(self._table(entry.kind, None, None, entry.values))
            elif entry.order == id:
                done[place] = self._table(entry.kind, text, old.entries[id].values, entry.values)
            else:  # it changed kind, and so lies on top
                header = rf"""(?m)^([ \t]*\[+\s*["']?){place[0]}\b"""
                if entry.kind == "stamp" and "components" in old.entries[id].values:
                    text = _text.changed_block(text, place[0], {"components": None})
                text = re.sub(header, rf"\g<1>{entry.kind}", text)
                added.append(self._table(entry.kind, text, None, entry.values).rstrip() + "\n")
        kept = [head, *(done[place] for place in texts if place in done)]
        whole_text = "".join(t if t.endswith("\n") else t + "\n" for t in kept[:-1] if t) + kept[-1]
        return "\n".join([whole_text.rstrip("\n") + "\n", *added]) if added else whole_text
