"""Commands that copy items, with all that lies within them and their hand edits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tecs.gfx import Floats

from ...model import Role
from ...scene.arranging import Draft, point
from ...scene.editing import Entry
from ._groups import reparent, unused_name
from ._history import History
from ._items import Items


class _Copied(NamedTuple):
    entries: Mapping[int, Entry]  # the outermost have no parents, and so stand in the world
    base: Floats  # the middle of their box's floor
    states: tuple[Role, ...]  # all of each block in their edits, so that they turn in any scene


class Copies:
    def __init__(self, history: History, items: Items) -> None:
        self._history, self._items = history, items
        self._copied: _Copied | None = None  # it outlasts the scene

    @property
    def copied_items(self) -> int:
        """How many items `paste` would add."""
        return len(self._copied.entries) if self._copied else 0

    def _add(self, draft: Draft, entries: Mapping[int, Entry]) -> dict[int, int]:
        """Add copies of items in the same order, and return the number of each one's copy."""
        numbers, names = {}, {}
        for id in sorted(entries, key=lambda id: entries[id].order):
            entry, numbers[id] = entries[id], self._items.next_order()
            if name := entry["name"]:
                names[name] = unused_name(draft, name)
                entry = entry.changed(name=names[name])
            draft.update({numbers[id]: replace(entry, order=numbers[id])})
        for id, entry in entries.items():
            if entry["parent"] in names:
                copy = draft[numbers[id]].changed(parent=names[entry["parent"]])
                draft.update({numbers[id]: copy})
        return numbers

    def duplicate(self, *ids: int, offset: ArrayLike = (0, 0, 0)) -> list[int]:
        """Copy items within their parents, and return the copies. "door" becomes "door 2"."""
        scene, draft, offset = self._history.scene, self._items.draft(), np.asarray(offset, float)
        entries = {id: scene.entries[id] for id in scene.tree.with_descendants(ids)}
        for id in scene.tree.topmost(ids):
            entries[id] = scene.placed(id, scene.transform(id).position + offset)
        numbers = self._add(draft, entries)
        self._items.put("Duplicate", draft.changes, check=False)
        return [numbers[id] for id in dict.fromkeys(ids)]

    def _copy(self, ids: tuple[int, ...]) -> _Copied:
        if (bounds := self._items.bounds(*ids)) is None:
            raise ValueError("Select the items to copy first")
        draft = self._items.draft()
        reparent(draft, draft.topmost(ids), None)
        entries = {id: draft[id] for id in draft.with_descendants(ids)}
        paints = (paint for e in entries.values() if e.patch for paint in e.patch.paints)
        states = self._history.scene.layers.colors.states_of(paint.role for paint in paints)
        base = np.array([bounds.center[0], bounds.lo[1], bounds.center[2]])
        return _Copied(entries, base, tuple(states))

    def copy(self, *ids: int) -> None:
        """Keep items as they are now, for `paste` in this scene or another."""
        self._copied = self._copy(ids)

    def cut(self, *ids: int) -> None:
        copied = self._copy(ids)
        with self._history.step("Cut"):
            self._items.delete(*ids)
        self._copied = copied

    def paste(self, position: ArrayLike | None = None) -> list[int]:
        """Add the copied items, and return the outermost.

        They stand on `position` with their middle, or else where they were.
        """
        if (copied := self._copied) is None:
            raise ValueError("Copy some items first")
        draft = self._items.draft()
        numbers = self._add(draft, copied.entries)
        outermost = draft.topmost(numbers[id] for id in copied.entries)
        if position is not None:
            offset = point(position) - copied.base
            if any(entry.kind == "stamp" for entry in copied.entries.values()):
                offset = np.floor(offset.round(6) + 0.5)
            draft.place({id: draft.located(id).pose().moved(offset) for id in outermost})
        with self._history.step("Paste"):
            for role in copied.states:
                self._history.scene.layers.colors.value_of(role)
            self._items.put("Paste", draft.changes, check=False)
        return outermost
