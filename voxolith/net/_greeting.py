"""What a client says of its game as it joins: its blocks, its generator and its actions."""

import hashlib
import struct
from typing import NamedTuple

import numpy as np

from tecs import net

from ..streaming import chunk_of, in_world
from ..world import CHUNK, VALUES, BrickWorld
from ._frames import decode_actions, encode_actions
from ._patches import cells_of
from ._protocol import VERSION

_CHECKSUM = struct.Struct("<I")
_LONGEST_BLOCK = 1024  # bytes of a name
_SAMPLED_COLUMNS = ((0, 0), (-3, 5))


class Greeting(NamedTuple):
    blocks: dict[str, int]
    generator: bytes
    actions: list[str]

    def encode(self) -> bytes:
        parts = [net.varint(VERSION), net.varint(len(self.blocks))]
        for name, checksum in self.blocks.items():
            parts += [net.blob(name.encode()), _CHECKSUM.pack(checksum)]
        return b"".join([*parts, net.blob(self.generator), encode_actions(self.actions)])

    @classmethod
    def decode(cls, data: bytes) -> "Greeting":
        reader = net.Reader(data)
        if reader.varint() != VERSION:
            raise net.Refused("The server runs another version of Voxolith.")
        if (count := reader.varint()) >= VALUES:
            raise net.ProtocolError(f"it has {count} blocks")
        blocks = {reader.text(_LONGEST_BLOCK): reader.unpack(_CHECKSUM)[0] for _ in range(count)}
        greeting = cls(blocks, reader.blob(), decode_actions(reader, 0))
        reader.end()
        return greeting


def generator_signature(voxels: BrickWorld) -> bytes:
    """Return bytes that are equal for worlds that stream the same land; empty if none is streamed.

    A name and a seed leave out a generator's other settings, so some of its chunks count too.
    """
    generated = voxels.generated
    if generated is None or generated.make is None or voxels.pager is None:
        return b""
    digest, palette = hashlib.blake2b(repr(tuple(generated.generator)).encode()), voxels.palette
    for x, z in _SAMPLED_COLUMNS:
        height = int(generated.heights(x, z)[0, 0]) if generated.heights else 0
        for y in (height, height - CHUNK):
            if in_world(key := chunk_of((x * CHUNK, y, z * CHUNK))):
                cells = cells_of(generated.make(key, None))
                values, numbers = np.unique(cells, return_inverse=True)
                names = [
                    palette.first_id(value) if 0 < value <= len(palette) else str(value)
                    for value in values.tolist()
                ]
                known, ranks = np.unique(names, return_inverse=True)
                digest.update(
                    repr(known.tolist()).encode() + ranks[numbers].astype("<u2").tobytes()
                )
    return digest.digest()[:16]
