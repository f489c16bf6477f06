"""What the server says about one chunk, in as few bytes as is cheap."""

import struct
import zlib
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs import net

from ..streaming import in_world
from ..world import AIR, CHUNK, MAX_RECORD_BYTES, ChunkKey, ChunkRecord

Places = NDArray[np.intp]  # of cells in a chunk, with x fastest
Values = NDArray[np.uint16]

MOST_PATCHES = 256  # in one record
_MOST_LISTED = 4096  # cells, beyond which the whole chunk is sent
_WORTH_PACKING = 48  # bytes
_PACKED = 0x80
_HEAD = struct.Struct("<B3i")


class Kind(IntEnum):
    WHOLE = 0
    OVER_GENERATED = 1  # these cells differ from the generator's
    CHANGE = 2  # these differ from what the client was last told
    DROP = 3  # the chunk is out of range, and is the generator's or air again


class Patch(NamedTuple):
    kind: Kind
    key: ChunkKey
    places: Places
    values: Values
    record: ChunkRecord | None = None


def cells_of(record: ChunkRecord | None) -> Values:
    """Return a new flat array of a chunk's cells."""
    return (record or AIR).to_array().ravel("F")


def record_of(cells: Values) -> ChunkRecord | None:
    return ChunkRecord.from_array(cells.reshape((CHUNK,) * 3, order="F"))


def encode_drop(key: ChunkKey) -> bytes:
    return _encode(Kind.DROP, key, b"")


def encode_whole(key: ChunkKey, record: ChunkRecord | None) -> bytes:
    return _encode(Kind.WHOLE, key, (record or AIR).data)


def encode_difference(
    kind: Kind, key: ChunkKey, before: ChunkRecord | None, after: ChunkRecord | None
) -> bytes:
    cells = cells_of(after)
    places = np.flatnonzero(cells_of(before) != cells)
    if len(places) > _MOST_LISTED:
        return encode_whole(key, after)
    gaps = np.diff(places, prepend=0)  # so that a row of cells repeats, and packs well
    return _encode(kind, key, np.concatenate([gaps, cells[places]]).astype("<u2").tobytes())


def _encode(kind: Kind, key: ChunkKey, body: bytes) -> bytes:
    if len(body) < _WORTH_PACKING:
        return _HEAD.pack(kind, *key) + net.blob(body)
    return _HEAD.pack(kind | _PACKED, *key) + net.blob(zlib.compress(body, 4))


def decode_patches(data: bytes) -> Iterator[Patch]:
    """Yield the patches of a record, which is a count and then each of them."""
    reader = net.Reader(data)
    if (count := reader.varint()) > MOST_PATCHES:
        raise net.ProtocolError(f"it sent {count} chunks at once")
    for _ in range(count):
        code, x, y, z = reader.unpack(_HEAD)
        body = reader.blob()
        if code & ~_PACKED >= len(Kind) or not in_world((x, y, z)):
            raise net.ProtocolError(f"a patch of kind {code} for chunk {x, y, z}")
        if code & _PACKED:
            body = net.inflate(body, MAX_RECORD_BYTES)
        yield _decode(Kind(code & ~_PACKED), (x, y, z), body)
    reader.end()


def _decode(kind: Kind, key: ChunkKey, body: bytes) -> Patch:
    if kind is Kind.WHOLE:
        try:
            record = ChunkRecord(body)
        except ValueError as error:
            raise net.ProtocolError(f"chunk {key} is damaged: {error}") from None
        return Patch(kind, key, np.empty(0, np.intp), np.empty(0, np.uint16), record)
    if len(body) % 4:
        raise net.ProtocolError(f"the cells of chunk {key} are cut short")
    gaps, values = np.frombuffer(body, "<u2").reshape(2, len(body) // 4)
    places = np.cumsum(gaps, dtype=np.intp)
    if len(places) and (places[-1] >= CHUNK**3 or not gaps[1:].all()):
        raise net.ProtocolError(f"a cell lies outside chunk {key}, or comes twice")
    return Patch(kind, key, places, values.astype(np.uint16))
