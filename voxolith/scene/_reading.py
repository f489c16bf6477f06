"""From a scene file's tables to its items and settings, noting every mistake on the way."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from . import _text
from ._checks import absolute, whole
from ._entry import Entry
from ._problems import Mistake, Problem, suggestion
from ._schema import IN_LIGHTING, ITEM_KINDS, SETTINGS, TABLES, VERSION, Values, checked_leniently
from ._tree import parent_mistakes

Finder = Callable[[str], Path | str]


def syntax_problem(name: str, error: Exception, text: str) -> Problem:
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
        rf"^\[({'|'.join(ITEM_KINDS)})\]": "an item's header has double brackets",
    }
    fix = next((f"; {fix}" for pattern, fix in fixes.items() if re.search(pattern, row)), "")
    message = f"it is not valid TOML: {error}" + (f" in `{row:.80}`{fix}" if row else "")
    return Problem(name, int(found[1]) if found else None, "", None, "", message)


def problem_at(name: str, text: str, table: str, number: int, error: Exception) -> Problem:
    """Return an error with its place. `number` counts the tables of a name from 0."""
    key, inner = (error.key, error.inner) if isinstance(error, Mistake) else ("", "")
    line = _text.line_of(text, table, number, key, inner)
    return Problem(name, line, table, number + 1 if table in ITEM_KINDS else None, key, str(error))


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


def path_finder(folder: Path) -> Finder:
    return cache(lambda typed: _find(folder, typed) if typed and "\0" not in typed else typed)


def with_paths(given: Values, find: Finder) -> dict[str, Any]:
    """Return a table with the files that it names in place of their names."""
    values = dict(given)
    if isinstance(source := values.get("source"), str):
        values["source"] = find(source.strip())
    if isinstance(faces := values.get("environment"), list):
        values["environment"] = [find(f) if isinstance(f, str) else f for f in faces]
    return values


class Contents:
    """What a file's tables hold. What is at fault is left out, and listed in `problems`."""

    def __init__(self, name: str, text: str, folder: Path, tables: Values) -> None:
        self.entries: dict[int, Entry] = {}
        self.settings: dict[str, Values] = {}
        self.places: dict[int, tuple[str, int]] = {}
        self.problems: list[Problem] = []
        self._name, self._text, self._find = name, text, path_finder(folder)
        self._names: dict[str, int] = {}
        if not self._knows_version(tables.get("version", 1)):
            return
        for table, content in tables.items():
            if table in ITEM_KINDS:
                self._read_items(table, content)
            elif table in SETTINGS:
                self._read_setting(table, content)
            elif table != "version":
                self._refuse(table, content)
        if "terrain" in tables and "world" in tables:
            cause = "the ground is [terrain] or [world], not both: remove one"
            self._note("world", 0, ValueError(cause))
        for id, mistake in parent_mistakes(self.entries, self._names).items():
            self._note(*self.places[id], mistake)
            self.entries[id] = self.entries[id].changed(parent=None)

    def _note(self, table: str, number: int, error: Exception) -> None:
        self.problems.append(problem_at(self._name, self._text, table, number, error))

    def _knows_version(self, given: object) -> bool:
        """Return False for a later version, whose keys would all look like mistakes."""
        try:
            version = whole(1)(given)
        except ValueError as error:
            self._note("", 0, Mistake("version", error))
            return True
        if version > VERSION:
            cause = f"{version} is newer than {VERSION}; upgrade Voxolith to open it"
            self._note("", 0, Mistake("version", cause))
        return bool(version <= VERSION)

    def _values(self, table: str, number: int, given: Values) -> tuple[dict[str, Any], bool]:
        """Return the values of a table that pass, and whether all do."""
        try:
            values, mistakes = checked_leniently(table, with_paths(given, self._find))
        except RecursionError as error:
            self._note(table, number, error)
            return {}, False
        for mistake in mistakes:
            self._note(table, number, mistake)
        return values, not mistakes

    def _read_items(self, kind: str, content: object) -> None:
        if not isinstance(content, list) or not all(type(each) is dict for each in content):
            self._note(kind, 0, ValueError(f"start each one with [[{kind}]], in double brackets"))
            return
        for number, given in enumerate(content):
            id, values = len(self.entries) + 1, self._values(kind, number, given)[0]
            if (name := values.get("name")) in self._names:
                first, among = self.places[self._names[values.pop("name")]]
                cause = f"[[{first}]] {among + 1} is also {name!r}; rename one"
                self._note(kind, number, Mistake("name", cause))
            elif name:
                self._names[name] = id
            entry = Entry(kind, values, id)
            if "source" in TABLES[kind] and "source" not in values:  # the rest can be checked
                kept = {key: values[key] for key in values.keys() & TABLES["group"].keys()}
                entry = replace(entry, kind="group", values=kept)
            self.entries[id], self.places[id] = entry, (kind, number)

    def _read_setting(self, table: str, content: object) -> None:
        if not isinstance(content, dict):
            cause = f"there is one at most: write [{table}], in single brackets"
            self._note(table, 0, ValueError(cause))
            return
        values, is_whole = self._values(table, 0, content)
        if is_whole or table == "lighting" or "source" in values:  # their files can be checked
            self.settings[table] = values

    def _refuse(self, name: str, content: object) -> None:
        fix = suggestion(name, ("version", *ITEM_KINDS, *SETTINGS))
        if name in IN_LIGHTING or name in TABLES["lighting"]:
            fix = f"did you mean lighting.{IN_LIGHTING.get(name, name)}, under [lighting]?"
        table, key = (name, "") if isinstance(content, dict | list) else ("", name)
        line = _text.line_of(self._text, table, 0, key)
        message = f"a scene has no {name!r}; {fix}"
        self.problems.append(Problem(self._name, line, table, None, key, message))
