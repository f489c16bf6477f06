"""A server's copy of each replicated column, by slot, and what has changed in it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...ecs import Archetype
from ._assets import Packed
from ._components import SMOOTHED
from ._frames import Block
from ._layout import Layout, Rows, Slots, grown
from ._roster import Roster

Mask = NDArray[np.bool_]

_LONG_AGO = -(2**40)


class Source(NamedTuple):
    """Some rows of an archetype, and their slots."""

    archetype: Archetype
    rows: slice | Slots
    slots: Slots


class Table:
    """Which slots have a component: all that there is to a tag.

    A slot's stamp is the last tick at which it changed in a way that an update has to tell.
    """

    def __init__(self, layout: Layout, roster: Roster) -> None:
        self.layout = layout
        self.present: Mask = np.zeros(0, bool)
        self.stamps: Slots = np.zeros(0, np.int64)
        self.stamped_at = 0
        self.is_used = False  # by any entity now
        self.block: Block | None = None  # what is moving
        self.sources: list[Source] = []
        self._roster = roster
        self._fresh: Mask | None = None  # slots that have only now gained the component
        self._writes: list[int] = []

    def restructure(self, tick: int) -> None:
        """Follow the roster, which has changed."""
        roster = self._roster
        self.sources = list(self._find_sources())
        if len(self.present) < len(roster.entities):
            self._grow(len(roster.entities))
        if not self.sources and not self.is_used:
            return
        present = np.zeros(len(self.present), bool)
        for source in self.sources:
            present[source.slots] = True
        self.present[roster.born] = False
        self.stamp(np.flatnonzero(present != self.present), tick)
        self._fresh = present & ~self.present
        self.present = present
        self.is_used = bool(self.sources)
        self._writes = []
        self._forget(~present | self._fresh)

    def update(self, tick: int) -> None:
        """Look for changed values. It is called only while the table is used."""

    def stamp(self, slots: Slots, tick: int) -> None:
        if len(slots):
            self.stamps[slots] = self.stamped_at = tick

    def values(self, slots: Slots, needs: set[Packed]) -> bytes:
        """Return these slots' part of an update. The shared objects in it are added to `needs`."""
        return b""

    def _wants(self, archetype: Archetype) -> bool:
        return archetype.has(self.layout.info.cls)

    def _find_sources(self) -> Iterator[Source]:
        for archetype, slots in self._roster.homes:
            if not self._wants(archetype):
                continue
            if slots.min() >= 0:
                yield Source(archetype, slice(len(slots)), slots)
            else:  # there are more entities than the limit
                yield Source(archetype, np.flatnonzero(slots >= 0), slots[slots >= 0])

    def _written(self) -> list[Source]:
        """Return the sources whose column may have changed since the last call."""
        cls = self.layout.info.cls
        before, self._writes = self._writes, [s.archetype.write_count(cls) for s in self.sources]
        if not before:
            return self.sources
        counts = zip(self.sources, before, self._writes, strict=True)
        return [source for source, old, new in counts if old != new]

    def _grow(self, length: int) -> None:
        self.present = grown(self.present, length)
        self.stamps = grown(self.stamps, length)

    def _forget(self, slots: Mask) -> None:
        """Drop what is known of the values of these slots."""


def _whole_rows(rows: Rows) -> NDArray[np.void]:
    """View rows as plain bytes, which NumPy moves and compares far faster, NaN included."""
    return rows.view(f"V{rows.dtype.itemsize}")


class NumericTable(Table):
    """A value that changes once goes in an update. One that keeps changing is *moving*.

    It is in every frame until it has rested for `rest` ticks, and then an update has it exactly.
    `derived` marks slots whose values a client works out for itself.
    """

    def __init__(self, layout: Layout, roster: Roster, rest: int) -> None:
        super().__init__(layout, roster)
        self.rows: Rows = np.zeros(0, layout.dtype)
        self._rest = rest
        self._derived: Mask | None = None
        self._moving: Mask = np.zeros(0, bool)
        self._changed_at: Slots = np.zeros(0, np.int64)

    def set_derived(self, derived: Mask, tick: int) -> None:
        if self._derived is not None:
            self.stamp(np.flatnonzero(grown(self._derived, len(derived)) & ~derived), tick)
        self._derived = derived if derived.any() else None
        self._moving &= ~derived

    def update(self, tick: int) -> None:
        if (rows := self._gather()) is not None:
            before, self.rows = self.rows, rows
            changed = _whole_rows(before) != _whole_rows(rows)
            for ignored in (self._fresh, self._derived):
                if ignored is not None:
                    changed &= ~ignored
            self._fresh = None
            self._note(np.flatnonzero(changed), before, tick)
        elif self.block is None:
            return
        resting = np.flatnonzero(self._moving & (self._changed_at <= tick - self._rest))
        self._stop(resting, tick)
        self._quantize(tick)

    def values(self, slots: Slots, needs: set[Packed]) -> bytes:
        return _whole_rows(self.rows)[slots].tobytes()

    def _gather(self) -> Rows | None:
        if not (written := self._written()):
            return None
        rows = _whole_rows(self.rows).copy()
        for archetype, chosen, slots in written:
            arrays = archetype.arrays(self.layout.info.cls)
            part = np.empty(len(slots), self.layout.dtype)
            for field, column in zip(self.layout.fields, self.layout.columns, strict=True):
                part[field.name] = arrays[column][chosen]
            rows[slots] = _whole_rows(part)
        return rows.view(self.layout.dtype)

    def _note(self, slots: Slots, before: Rows, tick: int) -> None:
        if not self.layout.lanes or not len(slots):
            self.stamp(slots, tick)
            return
        for name in self.layout.exact_fields:
            differs = (before[name][slots] != self.rows[name][slots]).reshape(len(slots), -1)
            self.stamp(slots[differs.any(axis=1)], tick)
        if self.layout.info.cls in SMOOTHED:
            self._moving[slots] = True
        else:
            again = self._changed_at[slots] >= tick - self._rest
            self._moving[slots[again]] = True
            self.stamp(slots[~again], tick)
        self._changed_at[slots] = tick

    def _stop(self, slots: Slots, tick: int) -> None:
        self._moving[slots] = False
        self.stamp(slots, tick)

    def _quantize(self, tick: int) -> None:
        slots = np.flatnonzero(self._moving)
        self.block = None
        if not len(slots):
            return
        lanes = np.empty((len(slots), 1 + self.layout.lanes), np.int64)
        lanes[:, 0] = self._roster.generations[slots]
        rows = _whole_rows(self.rows).take(slots).view(self.layout.dtype)
        sound = self.layout.quantize(rows, lanes[:, 1:])
        if sound is not None:
            self._stop(slots[~sound], tick)
            slots, lanes = slots[sound], lanes[sound]
        if len(slots):
            self.block = Block(slots, lanes)

    def _grow(self, length: int) -> None:
        super()._grow(length)
        self.rows = grown(self.rows, length)
        self._moving = grown(self._moving, length)
        self._changed_at = grown(self._changed_at, length, _LONG_AGO)

    def _forget(self, slots: Mask) -> None:
        self._moving[slots] = False
        self._changed_at[slots] = _LONG_AGO
        if not self.is_used:
            self.block = None
