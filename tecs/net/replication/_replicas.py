"""A client's copy of each replicated column of numbers, and how it is written to the world."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...gfx.animation import NodeSystem
from .._bytes import Reader
from ._copies import Copies
from ._frames import Block
from ._layout import Lanes, Layout, Rows, Slots, grown
from ._smoothing import PlaybackClock, Smoother

Fields = dict[str, NDArray[Any]]

_FASTEST = 1e30  # an animation's rates, as its controls bound them


class Replica:
    """Which slots have a component: all that there is to a tag.

    `shown` marks those whose copy has been given it, and `predicted` those that are left alone.
    """

    def __init__(self, layout: Layout, copies: Copies) -> None:
        self.layout = layout
        self.cls: Any = layout.info.cls
        self.comes_with_spawn = not layout.info.indexed
        self.present = np.zeros(0, bool)
        self.shown = np.zeros(0, bool)
        self.predicted = np.zeros(0, bool)
        self._copies = copies
        self._world = copies.world

    def grow(self, length: int) -> None:
        self.present = grown(self.present, length)
        self.shown = grown(self.shown, length)
        self.predicted = grown(self.predicted, length)

    def clear(self, slots: Slots) -> None:
        """These slots no longer have the component, or no longer have an entity."""
        self.present[slots] = self.shown[slots] = False

    def read(self, reader: Reader, slots: Slots, tick: int, time: float) -> None:
        """Take these slots' values from an update."""
        self.present[slots] = True

    def usable(self, slots: Slots) -> Slots:
        """Return those whose values can be given to an entity. Call it before `batch`."""
        return slots

    def batch(self, slots: Slots) -> Any:
        """Return these slots' values, as `batch_spawn` and `batch_set` take them."""
        return self.cls

    def write(self, slots: Slots) -> None:
        slots = self._writable(slots)
        usable = self.usable(slots)
        self.remove(np.setdiff1d(slots, usable) if len(usable) < len(slots) else slots[:0])
        if len(usable):
            self._world.batch_set(self._copies.local[usable], self.batch(usable))
            self.shown[usable] = True

    def remove(self, slots: Slots) -> None:
        if len(slots := slots[self.shown[slots]]):
            self._world.batch_remove(self._copies.local[slots], self.cls)
            self.shown[slots] = False

    def resume(self, slots: Slots) -> None:
        """Go back to the server's values, after a prediction."""
        self.write(slots)

    def referring_to(self, remote: Slots) -> Slots:
        """Return the slots whose values name any of these entities of the server's."""
        return remote[:0]

    def _writable(self, slots: Slots) -> Slots:
        return self._copies.living(slots[~(self.predicted[slots] & self.shown[slots])])


class NumericReplica(Replica):
    """A value is the last exact one, under the lanes of any later frame."""

    def __init__(self, layout: Layout, copies: Copies) -> None:
        super().__init__(layout, copies)
        self._exact: Rows = np.zeros(0, layout.dtype)
        self._exact_at: Slots = np.zeros(0, np.int64)
        self._lanes: Lanes = np.zeros((0, layout.lanes), np.int64)
        self._lanes_at: Slots = np.zeros(0, np.int64)
        sent = set(layout.steps)
        self._references = copies.entity_refs.marked_fields(self.cls) & sent
        self._target = layout.info.field_names[0] if layout.info.relation else None
        if self._target is not None:
            self._references.add(self._target)

    def grow(self, length: int) -> None:
        super().grow(length)
        for name in ("_exact", "_exact_at", "_lanes", "_lanes_at"):
            setattr(self, name, grown(getattr(self, name), length))

    def read(self, reader: Reader, slots: Slots, tick: int, time: float) -> None:
        rows = reader.array(self.layout.dtype, len(slots))
        for field in self.layout.fields:
            if field.dtype.kind == "b":
                rows[field.name] = rows[field.name].view(np.uint8) != 0
        self._lanes_at[slots[~self.present[slots]]] = 0
        self._exact[slots] = rows
        self._exact_at[slots] = tick
        self.present[slots] = True

    def move(self, block: Block, tick: int, time: float) -> None:
        self.write(self._take(block, tick))

    def usable(self, slots: Slots) -> Slots:
        if self._target is not None:
            targets = self._copies.local_ids(self._exact[self._target][slots])
            slots = slots[self._world.are_alive(targets)]
        if not len(slots) or not hasattr(self.cls, "__post_init__"):
            return slots
        fields = self._fields(slots)
        if self._fault({name: array.copy() for name, array in fields.items()}) is None:
            return slots
        # One row is at fault, or the check was written for one value at a time.
        faults = [self._fault({k: v[i] for k, v in fields.items()}) for i in range(len(slots))]
        for slot, fault in zip(slots, faults, strict=True):
            if fault is not None and self._exact_at[slot] >= self._lanes_at[slot]:
                self._copies.warn(self.layout.info.name, fault)
        return slots[[fault is None for fault in faults]]

    def batch(self, slots: Slots) -> Any:
        fields, defaults = self._fields(slots), self.cls.__field_defaults__
        info = self.layout.info
        held = [
            fields[f.name] if f.name in fields else f.held(defaults[f.name]) for f in info.fields
        ]
        return info.from_held(held)

    def write(self, slots: Slots) -> None:
        if self.layout.info.indexed:
            super().write(slots)
        elif len(slots := self.usable(self._writable(slots))):
            if len(lacking := self._overwrite(slots, self._fields(slots))):
                self._world.batch_set(self._copies.local[lacking], self.batch(lacking))
            self.shown[slots] = True

    def referring_to(self, remote: Slots) -> Slots:
        if not self._references or not len(slots := np.flatnonzero(self.present)):
            return remote[:0]
        hits = [np.isin(self._exact[name][slots], remote) for name in self._references]
        return slots[np.any([hit.reshape(len(slots), -1).any(axis=1) for hit in hits], axis=0)]

    def _take(self, block: Block, tick: int) -> Slots:
        """Keep a frame's rows, but for entities that are not here yet or have newer values."""
        slots = block.slots[: np.searchsorted(block.slots, len(self.present))]
        same = self._copies.generations[slots] == block.lanes[: len(slots), 0]
        rows = np.flatnonzero(same & self.present[slots] & (self._exact_at[slots] < tick))
        slots = slots[rows]
        self._lanes[slots] = block.lanes.take(rows, 0)[:, 1:]
        self._lanes_at[slots] = tick
        return slots

    def _rows(self, slots: Slots) -> Rows:
        rows = self._exact.take(slots)
        moved = self._lanes_at[slots] > self._exact_at[slots]
        if moved.all():
            self.layout.overlay(rows, self._lanes.take(slots, 0))
        elif moved.any():
            part = rows[moved]
            self.layout.overlay(part, self._lanes.take(slots[moved], 0))
            rows[moved] = part
        return rows

    def _fields(self, slots: Slots) -> Fields:
        rows = self._rows(slots)
        fields = {f.name: np.ascontiguousarray(rows[f.name], f.dtype) for f in self.layout.fields}
        if self.layout.exact_fields:
            for mapping in self._copies.fresh_mappings():
                fields = mapping.fields(self.cls, fields)
        if self._target is not None:
            fields[self._target] = self._copies.local_ids(rows[self._target])
        return fields

    def _fault(self, fields: Fields) -> Exception | None:
        try:
            with np.errstate(all="ignore"):
                self.cls(**fields)
        except Exception as error:  # the check may be the game's code, and raise anything
            return error
        return None

    def _overwrite(self, slots: Slots, fields: Fields) -> Slots:
        """Write the fields that are sent, and no other. Returns the slots that lack the column."""
        lacking = np.ones(len(slots), bool)
        for archetype, rows, places in self._world.locate(self._copies.local[slots]):
            if archetype.has(self.cls):
                arrays = archetype.arrays(self.cls)
                for field, column in zip(self.layout.fields, self.layout.columns, strict=True):
                    with np.errstate(all="ignore"):
                        arrays[column][rows] = fields[field.name][places]
                archetype.mark_dirty(self.cls)
                lacking[places] = False
        return slots[lacking]


class SmoothReplica(NumericReplica):
    """A transform. Only its first value is written as it arrives."""

    def __init__(self, layout: Layout, copies: Copies, clock: PlaybackClock) -> None:
        super().__init__(layout, copies)
        self._smoother = Smoother(clock)

    def grow(self, length: int) -> None:
        super().grow(length)
        self._smoother.grow(length)

    def read(self, reader: Reader, slots: Slots, tick: int, time: float) -> None:
        had = self.present[slots]
        super().read(reader, slots, tick, time)
        self._smoother.place(slots[~had], self._exact[slots[~had]], time)
        if had.any():
            known = slots[had]
            for archetype, rows, places in self._world.locate(self._copies.local[known]):
                if archetype.has(self.cls):
                    shown = np.hstack([array[rows] for array in archetype.arrays(self.cls)])
                    self._smoother.start_from(known[places], shown)
            self._smoother.add(known, self._exact[known], time, True)

    def move(self, block: Block, tick: int, time: float) -> None:
        if len(slots := self._take(block, tick)):
            self._smoother.add(slots, self._rows(slots), time, False)

    def write(self, slots: Slots) -> None:
        super().write(slots[~self.shown[slots]])

    def resume(self, slots: Slots) -> None:
        super().write(slots)

    def advance(self) -> None:
        if (moved := self._smoother.advance()) is not None:
            slots, fields = moved
            ours = self.shown[slots] & ~self.predicted[slots]
            if not ours.all():
                slots, fields = slots[ours], {name: array[ours] for name, array in fields.items()}
            self._overwrite(slots, fields)


class RatesReplica(NumericReplica):
    """The speeds and blend values of animations, which go to their instances and to no column."""

    def __init__(self, layout: Layout, copies: Copies) -> None:
        super().__init__(layout, copies)
        self.comes_with_spawn = False

    def write(self, slots: Slots) -> None:
        nodes = self._world.resources.get(NodeSystem)
        if nodes is None or not len(slots := self._copies.living(slots[~self.predicted[slots]])):
            return
        rows = self._rows(slots)
        rates = np.column_stack([rows["speed"], rows["blend"]])
        sound = (np.abs(rates) <= _FASTEST).all(axis=1) & (rates[:, 0] >= 0)
        entities = self._copies.local[slots[sound]]
        self._world.after_changes(lambda: nodes.set_rates(entities, rates[sound]))
