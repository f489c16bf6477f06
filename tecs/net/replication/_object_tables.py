"""A server's columns of Python objects, and its animations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import Archetype, Storage, World, differing_rows, identities
from ...gfx.animation import NodeSystem
from .._bytes import blob, varint
from ._assets import Assets, Packed
from ._layout import Layout, Rows, Slots, grown
from ._roster import Roster
from ._tables import Mask, NumericTable, Table

# What a tick may spend on looking for objects that were changed in place, in bytes packed.
_AFTER_A_WRITE, _UNPROMPTED = 2**15, 2**10
_ROW_COST = 400  # what packing a small object is reckoned at
_CONTROL_TICKS = 3  # between two sendings of an animation that is controlled in every frame


class ObjectTable(Table):
    """Python visits a row as it is first sent or is replaced, and a few mutable ones each tick."""

    def __init__(self, layout: Layout, roster: Roster, assets: Assets) -> None:
        super().__init__(layout, roster)
        info = layout.info
        is_text = info.storage is Storage.SCALAR and str in info.cls.__field_types__.values()
        self._is_mutable = not info.frozen and not is_text
        self._assets = assets
        self._objects: NDArray[Any] = np.empty(0, object)
        self._packed: NDArray[Any] = np.empty(0, object)
        self._is_packed: Mask = np.zeros(0, bool)
        self._suspect: Mask = np.zeros(0, bool)  # its column was written since it was packed
        self._cursor = self._credit = 0

    def update(self, tick: int) -> None:
        replaced = self._gather()
        self.stamp(replaced, tick)
        self._discard_packed(replaced)
        if self._is_mutable:
            self._sweep(tick)

    def values(self, slots: Slots, needs: set[Packed]) -> bytes:
        if len(missing := slots[~self._is_packed[slots]]):
            objects = self._objects[missing]
            _, first, which = np.unique(identities(objects), return_index=True, return_inverse=True)
            made = [self._assets.pack(value, self.layout.info) for value in objects[first]]
            self._packed[missing] = np.fromiter(made, object, len(made))[which]
            self._is_packed[missing] = True
            self._suspect[missing] = False
        packed = self._packed[slots]
        _, first, which = np.unique(identities(packed), return_index=True, return_inverse=True)
        parts = [varint(len(first))]
        for each in packed[first]:
            parts.append(blob(each.data))
            needs.update(each.needs)
        return b"".join(parts) + which.astype("<u4").tobytes()

    def _gather(self) -> Slots:
        """Return the slots that hold another object."""
        replaced = [np.empty(0, np.int64)]
        for archetype, rows, slots in self._written():
            objects = archetype.arrays(self.layout.info.cls)[0][rows]
            differing = differing_rows(self._objects[slots], objects)
            self._objects[slots[differing]] = objects[differing]
            self._suspect[slots] = True
            replaced.append(slots[differing])
        return np.concatenate(replaced)

    def _discard_packed(self, slots: Slots | Mask) -> None:
        self._packed[slots] = None
        self._is_packed[slots] = False

    def _sweep(self, tick: int) -> None:
        """Pack some rows again, in turn, and see whether they differ."""
        slots, allowance = np.flatnonzero(self._is_packed & self._suspect), _AFTER_A_WRITE
        if not len(slots):
            slots, allowance = np.flatnonzero(self._is_packed), _UNPROMPTED
        self._credit = min(self._credit + allowance, allowance)
        slots = np.roll(slots, -np.searchsorted(slots, self._cursor))
        changed = []
        for slot in slots[: allowance // _ROW_COST].tolist():
            if self._credit <= 0:
                break
            now: Packed = self._assets.pack(self._objects[slot], self.layout.info)
            self._credit -= max(len(now.data), _ROW_COST)
            self._cursor = slot + 1
            self._suspect[slot] = False
            if now.data != self._packed[slot].data:
                self._packed[slot] = now
                changed.append(slot)
        self.stamp(np.array(changed, np.int64), tick)

    def _grow(self, length: int) -> None:
        super()._grow(length)
        self._objects = grown(self._objects, length, None)
        self._packed = grown(self._packed, length, None)
        self._is_packed = grown(self._is_packed, length)
        self._suspect = grown(self._suspect, length)

    def _forget(self, slots: Mask) -> None:
        self._objects[slots] = None
        self._discard_packed(slots)


class RatesTable(NumericTable):
    """The speed and blend value of whatever is animated, which may change in every frame."""

    def __init__(self, layout: Layout, roster: Roster, rest: int, world: World) -> None:
        super().__init__(layout, roster, rest)
        self.playables: list[type] = []
        self.revisions: Slots = np.zeros(0, np.int64)
        self._world = world

    def _wants(self, archetype: Archetype) -> bool:
        return any(map(archetype.has, self.playables))

    def _gather(self) -> Rows | None:
        nodes = self._world.resources.get(NodeSystem)
        rows = self.rows.copy()
        slots = np.flatnonzero(self.present)
        if nodes is None:
            rows["speed"][slots] = np.nan
            return rows
        revisions, rates = nodes.revisions_and_rates(self._roster.entities[slots])
        self.revisions[slots] = revisions
        rows["speed"][slots] = np.where(revisions, rates[:, 0], np.nan)  # NaN: it is not playing
        rows["blend"][slots] = rates[:, 1]
        return rows

    def _grow(self, length: int) -> None:
        super()._grow(length)
        self.revisions = grown(self.revisions, length)


class PlayableTable(ObjectTable):
    """An animation is sent, as it is at that moment, when a control is called. Then it plays on."""

    def __init__(self, layout: Layout, roster: Roster, assets: Assets, rates: RatesTable) -> None:
        super().__init__(layout, roster, assets)
        rates.playables.append(layout.info.cls)
        self._rates = rates
        self._told: Slots = np.zeros(0, np.int64)  # each slot's revision at its stamp

    def update(self, tick: int) -> None:
        self.stamp(self._gather(), tick)
        controlled = self.present & (self._told != self._rates.revisions)
        self.stamp(np.flatnonzero(controlled & (self.stamps <= tick - _CONTROL_TICKS)), tick)
        np.copyto(self._told, self._rates.revisions, where=self.stamps == tick)
        self._discard_packed(np.flatnonzero(self._is_packed))

    def _grow(self, length: int) -> None:
        super()._grow(length)
        self._told = grown(self._told, length)
