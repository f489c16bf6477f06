"""Frames: the values that are moving, as differences from frames that the client has confirmed.

A frame needs nothing from the stream, so a late spawn holds up no motion. The server's half is a
kernel, as it may run for every client. The client's is NumPy, so that no index goes unchecked.
"""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support import lazy_module
from .._bytes import ProtocolError, Reader, blob, varint
from .._protocol import MOTION
from ._layout import LARGEST_LANE, Lanes, Slots

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

PREDICTED = 64  # in a lane's mode: its differences are from where its last pace would take it
RATIO_BITS = 8
MAX_NUMBERS = 2**18  # in a frame
MAX_PIECES = 255
MAX_SECTIONS = 64
HISTORY = 64  # frames that a client keeps
TIME = struct.Struct("<d")
TICK = struct.Struct("<I")
_PIECE = struct.Struct("<IBB")  # a frame's tick, which piece this is, and of how many
_PIECE_SIZE = 1170
_MAX_RATIO = 2**14
_WIDEST = 52  # bits in a code
_UNFINISHED = 4  # frames whose pieces are kept


class Block(NamedTuple):
    """One table's moving rows. The first lane is the generation of the slot."""

    slots: Slots
    lanes: Lanes


@dataclass(eq=False)
class Frame:
    tick: int
    time: float
    blocks: dict[int, Block]  # by table
    sections: int = 1  # an entity is in one frame in so many


def _block_of(frame: Frame | None, table: int, width: int) -> Block:
    found = None if frame is None else frame.blocks.get(table)
    return found or Block(np.empty(0, np.int64), np.empty((0, width), np.int64))


class FrameWriter:
    """Keeps the kernel's scratch space."""

    def __init__(self) -> None:
        self._residues = np.empty((2, 0), np.int64)
        self._strings = np.zeros((2, 0), np.uint8)
        self._ends = np.zeros(2, np.int64)

    def write(self, frame: Frame, base: Frame | None, older: Frame | None, resumed: bool) -> bytes:
        """`resumed` says that nothing was moving before, so the gap is no sign of a bad path."""
        ratio = 0
        if base is not None and older is not None:
            ratio = round((frame.time - base.time) / (base.time - older.time) * 2**RATIO_BITS)
        if not 0 < ratio <= _MAX_RATIO:
            older, ratio = None, 0
        ages = [0 if other is None else frame.tick - other.tick for other in (base, older)]
        parts = [TIME.pack(frame.time), *map(varint, (*ages, ratio, resumed, frame.sections))]
        for table, block in frame.blocks.items():
            width = block.lanes.shape[1]
            earlier = _block_of(base, table, width), _block_of(older, table, width)
            parts += [varint(table), self._pack(block, *earlier, ratio)]
        return b"".join(parts)

    def _pack(self, block: Block, base: Block, older: Block, ratio: int) -> bytes:
        count, width = block.lanes.shape
        room = 8 * (block.lanes.size + count + len(base.slots) + 1)
        if room > self._strings.shape[1]:
            self._strings = np.zeros((2, 2 * room), np.uint8)
            self._residues = np.empty((2, 2 * room // 8), np.int64)
        prefixes, suffixes = self._strings
        places, totals = np.empty((2, count), np.int64), np.empty((3, width), np.int64)
        modes = np.empty((2, width), np.uint8)
        scratch = places, totals, self._residues, modes, prefixes, suffixes, self._ends
        toggles, new = _kernels.pack_table(
            block.slots,
            block.lanes,
            base.slots,
            base.lanes,
            older.slots,
            older.lanes,
            ratio,
            *scratch,
        )
        parts = [varint(toggles)]
        for string, bits in zip((prefixes, suffixes), self._ends.tolist(), strict=True):
            used = string[: (bits + 7) // 8]
            parts.append(blob(used.tobytes()))
            used[:] = 0
        known_modes, new_modes = modes
        if new < count:
            parts.append(known_modes.tobytes())
        if new:
            parts.append(new_modes.tobytes())
        return b"".join(parts)


def warm_up() -> None:
    block = Block(np.zeros(1, np.int64), np.zeros((1, 2), np.int64))
    FrameWriter().write(Frame(1, 0.0, {0: block}), None, None, False)


def pieces_of(tick: int, data: bytes) -> list[bytes] | None:
    """Cut a frame into datagrams, or return None if it would take too many."""
    starts = range(0, len(data), _PIECE_SIZE)
    if len(starts) > MAX_PIECES:
        return None
    return [
        bytes([MOTION]) + _PIECE.pack(tick, index, len(starts)) + data[start : start + _PIECE_SIZE]
        for index, start in enumerate(starts)
    ]


class Pieces:
    """Puts frames together again. One that a newer one has overtaken is of no use."""

    def __init__(self) -> None:
        self._newest = 0
        self._unfinished: dict[int, list[bytes | None]] = {}

    def add(self, datagram: bytes) -> tuple[int, bytes] | None:
        reader = Reader(datagram)
        tick, index, count = reader.unpack(_PIECE)
        if tick <= self._newest:
            return None
        pieces = self._unfinished.setdefault(tick, [None] * count)
        if not index < count == len(pieces):
            raise ProtocolError("a frame's pieces do not fit together")
        pieces[index] = reader.rest()
        if None in pieces:
            if len(self._unfinished) > _UNFINISHED:
                del self._unfinished[min(self._unfinished)]
            return None
        self._newest = tick
        self._unfinished = {at: kept for at, kept in self._unfinished.items() if at > tick}
        return tick, b"".join(piece or b"" for piece in pieces)


class _Codes:
    """Reads Exp-Golomb codes, many at a time."""

    def __init__(self, prefixes: bytes, suffixes: bytes) -> None:
        ones = np.flatnonzero(np.unpackbits(np.frombuffer(prefixes, np.uint8), bitorder="little"))
        self._excess = np.diff(ones, prepend=-1) - 1
        self._bits = 8 * len(suffixes)
        self._words = np.ndarray(len(suffixes) + 1, "<i8", suffixes + bytes(8), strides=(1,))
        self._read = self._bit = 0

    def take(self, orders: NDArray[np.int64]) -> NDArray[np.int64]:
        excess = self._excess[self._read : self._read + len(orders)]
        if len(excess) != len(orders):
            raise ProtocolError("a frame ends too soon")
        if not len(orders):
            return orders
        widths = excess + orders
        ends = np.cumsum(widths) + self._bit
        if widths.max() > _WIDEST or ends[-1] > self._bits:
            raise ProtocolError("a frame has a number that is too long")
        self._read += len(orders)
        self._bit = int(ends[-1])
        starts, top = ends - widths, 1 << widths
        return ((self._words[starts >> 3] >> (starts & 7)) & (top - 1)) + top - (1 << orders)

    def differences(self, modes: NDArray[np.uint8], count: int) -> Lanes:
        orders = (modes.astype(np.int64) & ~PREDICTED) - 1
        if (orders > _WIDEST).any():
            raise ProtocolError("a frame has a number that is too long")
        live = np.flatnonzero(orders >= 0)
        folded = self.take(np.repeat(orders[live], count)).reshape(len(live), count)
        lanes = np.zeros((count, len(modes)), np.int64)
        lanes[:, live] = ((folded >> 1) ^ -(folded & 1)).T
        return lanes


def _rows_in(block: Block, slots: Slots) -> tuple[NDArray[np.bool_], Lanes]:
    """Return which of the slots a block has, and its lanes for those."""
    if np.array_equal(block.slots, slots):
        return np.ones(len(slots), bool), block.lanes
    has = np.isin(slots, block.slots, assume_unique=True)
    return has, block.lanes[np.searchsorted(block.slots, slots[has])]


def _read_block(reader: Reader, base: Block, older: Block, ratio: int, limit: int) -> Block:
    width = base.lanes.shape[1]
    toggles = reader.varint(limit)
    codes = _Codes(reader.blob(), reader.blob())
    slots = base.slots
    if toggles:
        toggled = np.cumsum(np.minimum(codes.take(np.zeros(toggles, np.int64)), limit) + 1) - 1
        if toggled[-1] >= limit:
            raise ProtocolError("an entity's slot is out of range")
        slots = np.setxor1d(slots, toggled, assume_unique=True)
    if not 0 < len(slots) * width <= MAX_NUMBERS:
        raise ProtocolError("a frame is empty or too large")
    lanes = np.empty((len(slots), width), np.int64)
    known, then = _rows_in(base, slots)
    if len(then):
        modes = reader.array(np.uint8, width)
        values = then + codes.differences(modes, len(then))
        if len(foreseen := np.flatnonzero(modes & PREDICTED)):
            has, before = _rows_in(older, slots[known])
            pace = np.zeros((len(then), len(foreseen)), np.int64)
            pace[has] = then[:, foreseen][has] - before[:, foreseen]
            values[:, foreseen] += (pace * ratio + (1 << RATIO_BITS - 1)) >> RATIO_BITS
        lanes[known] = values
    if new := len(slots) - len(then):
        lanes[~known] = np.cumsum(codes.differences(reader.array(np.uint8, width), new), axis=0)
    if lanes.max() > LARGEST_LANE or lanes.min() < -LARGEST_LANE:
        raise ProtocolError("a frame has a number that is too large")
    return Block(slots, lanes)


def read_time(reader: Reader) -> float:
    [time] = reader.unpack(TIME)
    if not 0 <= time < 1e12:
        raise ProtocolError("a time is out of range")
    return time


def read_frame(
    tick: int, data: bytes, history: Mapping[int, Frame], widths: Sequence[int], limit: int
) -> tuple[Frame, bool] | None:
    """Return it and its `resumed`, or None if it builds on a frame that is gone.

    `widths` has each table's lanes.
    """
    reader = Reader(data)
    time = read_time(reader)
    ages = reader.varint(tick), reader.varint(tick)
    ratio, resumed = reader.varint(_MAX_RATIO), bool(reader.varint(1))
    sections = max(reader.varint(MAX_SECTIONS), 1)
    if any(age and tick - age not in history for age in ages):
        return None
    base, older = (history[tick - age] if age else None for age in ages)
    blocks: dict[int, Block] = {}
    numbers = 0
    while reader.remaining:
        table = reader.varint()
        if table >= len(widths) or not widths[table] or table in blocks:
            raise ProtocolError("a frame names a component that cannot move")
        width = widths[table] + 1  # with the generation
        earlier = _block_of(base, table, width), _block_of(older, table, width)
        blocks[table] = _read_block(reader, *earlier, ratio, limit)
        numbers += blocks[table].lanes.size
        if numbers > MAX_NUMBERS:
            raise ProtocolError("a frame is too large")
    return Frame(tick, time, blocks, sections), resumed
