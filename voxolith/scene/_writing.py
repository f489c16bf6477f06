"""Writes a scene back into the text that it was read from, changing only what has changed."""

import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _text
from ._entry import Entry
from ._reading import path_finder, with_paths
from ._schema import BY_COLOR, ITEM_KINDS, SETTINGS, TABLES, Values, checked
from ._versions import version_for

if TYPE_CHECKING:
    from ._file import SceneFile


def _at_least(version: int, head: str) -> str:
    """Return the text above a file's first table, with its version raised if need be."""
    given = tomllib.loads(head).get("version")
    if version <= (given or 1):
        return head
    if given is None:
        return f"version = {version}\n{head}"
    return _text.changed_block(head, "", {"version": version})


class Writer:
    def __init__(self, old: "SceneFile", folder: Path) -> None:
        self._old, self._folder = old, folder
        self._find, self._relative = path_finder(folder), cache(self._relative_to_folder)

    def _read(self, table: str, given: Values) -> dict[str, Any]:
        return checked(table, with_paths(given, self._find))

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
