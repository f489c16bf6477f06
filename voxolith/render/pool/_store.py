"""Keeps chunks' records on the GPU, and the table that says where they are.

Panda3D uploads a buffer whole. So the chunks of a region share a buffer, its *bank*, and records
that have just changed wait in a small one that all draws can read. They move to their bank once
sending them again has cost as much as sending the bank. Which draw a chunk is in depends only on
where it is, so the order in which chunks arrive changes no pixel.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from tecs.panda.plugins import Buffer, Uploads
from tecs.support import GraphicsError

from ...meshing import group_layout
from ...world import CHUNK
from . import _layout as at
from ._parts import MAX_GROUPS, Part, Style

Key = tuple[int, int, int]
_SPAN = 4  # a region is this many chunks wide, and twice as many tall


class Bank:
    def __init__(self, number: int, name: Hashable, style: Style, buffer: Buffer) -> None:
        self.number, self.name, self.style, self.buffer = number, name, style, buffer
        self.width = buffer.array.shape[1]
        self.middle = (0.0, 0.0, 0.0)  # of its region, in cells
        self.records: dict[int, memoryview] = {}  # by slot
        self.recent: set[int] = set()
        self.bytes = self.recent_bytes = 0
        self.spent = 0  # bytes, on sending its recent records


def _bytes_of(buffer: Buffer) -> memoryview:
    return buffer.array.data.cast("B")


class Store:
    """Each part has a slot: a row of `parts`, and one of `groups`."""

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self.parts = np.zeros((0, at.PART_WORDS), np.int64)
        self.groups = np.zeros((0, MAX_GROUPS, group_layout.GROUP_WORDS), np.int32)
        self.quads = self.group_count = 0
        self.is_compact = False
        self.banks: dict[int, Bank] = {}
        self.recent: dict[int, Buffer] = {}  # by the width of a record
        self._named: dict[Hashable, Bank] = {}
        self._bank_of: dict[int, Bank] = {}
        self._free: list[int] = []
        self._changed: set[Bank] = set()
        self._grown: set[int] = set()  # the widths that have new recent records

    def check(self, parts: Sequence[Part]) -> None:
        quads = self.quads
        for _, records, groups in parts:
            if records.dtype != np.int32 or records.shape[1:] not in ((2,), (4,)):
                found = f"{records.dtype} of shape {records.shape}"
                raise ValueError(f"Records are rows of two or four int32, not {found}")
            if len(groups) > MAX_GROUPS:
                raise ValueError(f"A part has at most {MAX_GROUPS} groups, not {len(groups)}")
            quads += len(records)
        if quads >= at.MAX_QUADS:
            raise GraphicsError(f"The world has over {at.MAX_QUADS:,} quads. Draw less of it.")

    def add(self, key: Key, part: Part, sight: int) -> int:
        """Return the slot of a part, which is checked and not empty. `upload` sends it."""
        style, records, groups = part
        bank = self._bank(key, style, records.shape[1])
        if not self._free:
            self._grow()
        slot, margin = self._free.pop(), math.ceil(style.margin * at.MARGIN_STEPS)
        corner = key[0] * CHUNK, key[1] * CHUNK, key[2] * CHUNK
        counts = len(records), len(groups)
        self.parts[slot] = *corner, bank.number, *counts, style.blended, margin, sight, 0, 1
        self.groups[slot, : len(groups)] = groups
        self.quads += len(records)
        self.group_count += len(groups)
        self._enter(bank, slot, np.ascontiguousarray(records).data.cast("B"))
        return slot

    def regroup(self, *, is_compact: bool) -> None:
        """Put each part in its bank anew. If it `is_compact`, the whole world is one region."""
        self.is_compact = is_compact
        for slot, old in list(self._bank_of.items()):
            x, y, z = (self.parts[slot, at.CORNER : at.CORNER + 3] // CHUNK).tolist()
            if (bank := self._bank((x, y, z), old.style, old.width)) is not old:
                self._enter(bank, slot, self._leave(slot))
                self.parts[slot, at.BANK], self.parts[slot, at.RECENT] = bank.number, 1

    def _enter(self, bank: Bank, slot: int, records: memoryview) -> None:
        self._bank_of[slot] = bank
        bank.records[slot] = records
        bank.recent.add(slot)
        bank.bytes += len(records)
        bank.recent_bytes += len(records)
        self._changed.add(bank)
        self._grown.add(bank.width)

    def _leave(self, slot: int) -> memoryview:
        bank = self._bank_of.pop(slot)
        records = bank.records.pop(slot)
        bank.bytes -= len(records)
        if slot in bank.recent:
            bank.recent.remove(slot)
            bank.recent_bytes -= len(records)
        self._changed.add(bank)
        return records

    def holds(self, slot: int, part: Part) -> bool:
        bank = self._bank_of[slot]
        records = bank.records[slot]
        if bank.style != part.style or len(records) != part.records.nbytes:
            return False
        groups = self.groups[slot, : self.parts[slot, at.GROUPS]]
        same_groups = groups.tobytes() == part.groups.tobytes()
        return same_groups and records.tobytes() == part.records.tobytes()

    def style_of(self, slot: int) -> Style:
        return self._bank_of[slot].style

    def remove(self, slot: int) -> None:
        self._leave(slot)
        self.quads -= self.parts.item(slot, at.LENGTH)
        self.group_count -= self.parts.item(slot, at.GROUPS)
        self.parts[slot, at.GROUPS] = 0
        self._free.append(slot)

    def upload(self) -> list[Bank]:
        """Send what has changed. Return the banks that are empty, and so are gone."""
        emptied = [bank for bank in self._changed if not bank.records]
        for bank in emptied:
            del self.banks[bank.number], self._named[bank.name]
        for bank in self._changed:
            if 0 < 3 * bank.bytes < bank.buffer.array.nbytes:
                self._rewrite(bank)
        self._changed.clear()
        for width in self._grown:
            waiting = [bank for bank in self.banks.values() if bank.recent and bank.width == width]
            for bank in waiting:
                bank.spent += bank.recent_bytes
                if bank.spent >= bank.bytes:
                    self._rewrite(bank)
            self._send_recent(self.recent[width], waiting)
        self._grown.clear()
        return emptied

    def _bank(self, key: Key, style: Style, width: int) -> Bank:
        """Blended parts share a bank wherever they are, so that one draw has them in order."""
        # The ground is mostly near a height of 0, so no region ends there.
        region = key[0] // _SPAN, (key[1] + _SPAN) // (2 * _SPAN), key[2] // _SPAN
        name = (style, width) if style.blended or self.is_compact else (style, width, region)
        if (bank := self._named.get(name)) is None:
            number = next(i for i in range(len(self.banks) + 1) if i not in self.banks)
            bank = Bank(number, name, style, Buffer(self._uploads, np.int32, width))
            self.banks[number] = self._named[name] = bank
            (x, y, z), side = (0, 0, 0) if self.is_compact else region, _SPAN * CHUNK
            spare = (x * 2**0.5 + y * 3**0.5 + z * 5**0.5 + style.margin) % 1  # so that no two tie
            bank.middle = (
                (x + 0.5) * side + spare,
                2 * y * side + spare / 3,
                (z + 0.5) * side + spare / 7,
            )
            if width not in self.recent:
                self.recent[width] = Buffer(self._uploads, np.int32, width, rotating=True)
        return bank

    def _grow(self) -> None:
        before = len(self.parts)
        after = before + before // 2 + 64
        parts = np.zeros((after, *self.parts.shape[1:]), np.int64)
        groups = np.zeros((after, *self.groups.shape[1:]), np.int32)
        parts[:before], groups[:before] = self.parts, self.groups
        self.parts, self.groups = parts, groups
        self._free += range(after - 1, before - 1, -1)

    def _rewrite(self, bank: Bank) -> None:
        """Pack all of a bank's records into new memory, which is then their only copy here.

        NumPy's own copy would drop the GIL for each, and then queue to get it back.
        """
        record_bytes = 4 * bank.width
        bank.buffer.resize(bank.bytes // record_bytes)
        memory, start, parts = _bytes_of(bank.buffer), 0, self.parts
        for slot, records in bank.records.items():
            moved = bank.records[slot] = memory[start : start + len(records)]
            moved[:] = records
            parts[slot, at.START] = start // record_bytes
            start += len(records)
        for slot in bank.recent:
            parts[slot, at.RECENT] = 0
        bank.recent.clear()
        bank.recent_bytes = bank.spent = 0
        bank.buffer.upload()

    def _send_recent(self, buffer: Buffer, banks: list[Bank]) -> None:
        if not (total := sum(bank.recent_bytes for bank in banks)):
            return
        record_bytes = buffer.array.strides[0]
        buffer.fit(total // record_bytes)
        memory, start = _bytes_of(buffer), 0
        for bank in banks:
            for slot in bank.recent:
                records = bank.records[slot]
                memory[start : start + len(records)] = records
                self.parts[slot, at.START] = start // record_bytes
                start += len(records)
        buffer.upload()
