"""A client's copy of a replicated column of Python objects."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import EntityKey, PerRow
from ...ecs.snapshots import Unavailable
from ...gfx import JointAttachment
from .._bytes import ProtocolError, Reader
from ._copies import Copies
from ._field_types import field_types, fits, wrong_field
from ._layout import Layout, Slots, grown
from ._replicas import Replica

_ABSENT: Any = object()
_ROW_COST = 200  # what unpacking a small object is reckoned at, in bytes


class ObjectReplica(Replica):
    """A value's bytes are kept, to be unpacked again when an entity that it names comes or goes."""

    def __init__(self, layout: Layout, copies: Copies) -> None:
        super().__init__(layout, copies)
        self._data: NDArray[Any] = np.empty(0, object)
        self._values: NDArray[Any] = np.empty(0, object)  # between `usable` and `batch`
        self._sizes = np.zeros(0)  # each slot's share of its bytes
        self._named: dict[int, set[int]] = {}  # by slot, the server's entities in its value

    def grow(self, length: int) -> None:
        super().grow(length)
        self._data = grown(self._data, length, None)
        self._values = grown(self._values, length, None)
        self._sizes = grown(self._sizes, length)

    def clear(self, slots: Slots) -> None:
        super().clear(slots)
        self._data[slots] = self._values[slots] = None
        self._copies.hold(-self._sizes[slots].sum())
        self._sizes[slots] = 0
        for slot in self._named.keys() & slots.tolist() if self._named else ():
            del self._named[slot]

    def read(self, reader: Reader, slots: Slots, tick: int, time: float) -> None:
        blobs = [reader.blob() for _ in range(reader.varint(len(slots)))]
        which = reader.array("<u4", len(slots))
        if which.max() >= len(blobs):
            raise ProtocolError("an update names a value that it does not hold")
        costs = np.array([len(data) + _ROW_COST for data in blobs])
        if self.layout.info.frozen:
            costs = costs / np.maximum(np.bincount(which, minlength=len(blobs)), 1)
        sizes = costs[which]
        self._copies.hold(sizes.sum() - self._sizes[slots].sum())
        self._sizes[slots] = sizes
        self._data[slots] = np.fromiter(blobs, object, len(blobs))[which]
        self.present[slots] = True

    def usable(self, slots: Slots) -> Slots:
        shared: dict[bytes, tuple[Any, set[int]]] = {}
        usable = np.zeros(len(slots), bool)
        for row, (slot, data) in enumerate(zip(slots.tolist(), self._data[slots], strict=True)):
            value, named = shared.get(data) or self._unpack(data)
            if self.layout.info.frozen or type(value) is str or value is _ABSENT:
                shared[data] = value, named
            self._named.pop(slot, None)
            if named:
                self._named[slot] = named
            usable[row] = value is not _ABSENT
            self._values[slot] = value
        return slots[usable]

    def batch(self, slots: Slots) -> Any:
        values = self._values[slots]
        self._values[slots] = None
        return PerRow(self.cls, values)

    def write(self, slots: Slots) -> None:
        if not self.layout.info.indexed:
            super().write(slots)
            return
        slots = self._writable(slots)
        self.remove(slots)
        for slot in self.usable(slots).tolist():
            value, self._values[slot] = self._values[slot], None
            entity = int(self._copies.local[slot])
            if self.cls is EntityKey:
                self._take_key(entity, value)
            else:
                for edge in value:
                    self._world.set(entity, edge)
            self.shown[slot] = True

    def referring_to(self, remote: Slots) -> Slots:
        if not self._named:
            return remote[:0]
        ids = set(remote.tolist())
        return np.array([slot for slot, named in self._named.items() if named & ids], np.int64)

    def _take_key(self, entity: int, key: str) -> None:
        """The server's entity has the better claim, as when both sides ran the same set-up."""
        holder = self._world.by_key(key)
        if holder is not None and holder != entity:
            if not self._copies.remote_ids(np.array([holder]))[0]:
                self._copies.warn("key", f"{key!r:.60}", "is taken from this game's own entity")
            self._world.remove(holder, EntityKey)
        self._world.set(entity, EntityKey(key))

    def _unpack(self, data: bytes) -> tuple[Any, set[int]]:
        copies, info = self._copies, self.layout.info
        if not data:
            return _ABSENT, set()
        try:
            value = copies.packer.unpack(data, info, copies.fresh_mappings(), copies.asset)
        except Unavailable as lack:
            copies.warn(info.name, lack)
            return _ABSENT, set()
        self._check_types(value)
        if info.relation:
            target, edges = info.field_names[0], value if info.many else [value]
            pairs = [(edge, self._local(getattr(edge, target))) for edge in edges]
            value = [dataclasses.replace(edge, **{target: id_}) for edge, id_ in pairs if id_]
        elif self.cls is JointAttachment and not isinstance(value.node, str):
            node = self._local(value.node)
            value = JointAttachment(node, value.joint) if node else _ABSENT
        return value, copies.asked_for - {0}

    def _check_types(self, value: Any) -> None:
        info, seen = self.layout.info, set[int]()
        if not (types := field_types(self.cls)):
            return
        for each in value if info.many else [value]:
            if isinstance(each, self.cls):
                wrong = wrong_field(each, seen)
            else:  # a scalar's bare value
                wrong = next((name for name in types if not fits(each, types[name], seen)), None)
            if wrong is not None:
                raise ProtocolError(f"{self.cls.__name__}.{wrong} is not of its annotated type")

    def _local(self, remote: object) -> int:
        if not isinstance(remote, int | np.integer) or not 0 <= remote < 2**63:
            raise ProtocolError("an entity's id is out of range")
        local = int(self._copies.local_noting(np.array([remote], np.int64))[0])
        return local if self._world.is_alive(local) else 0
