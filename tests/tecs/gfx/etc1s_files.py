"""Writes KTX2 files of ETC1S blocks, with no attempt at compression.

A block is `(color, spread, selectors)`: three 5-bit channels, a row of ETC1's table of offsets,
and for each of its 4x4 texels which of that row's four is added to the colour.
"""

import struct

import numpy as np

OFFSETS = [(2, 8), (5, 17), (9, 29), (13, 42), (18, 60), (24, 80), (33, 106), (47, 183)]
RGB, RRR, GGG, AAA = 0, 3, 4, 15  # what a slice holds
LENGTH_ORDER = [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16]


class Bits:
    def __init__(self):
        self.bits = []

    def number(self, value, width):
        self.bits += [value >> i & 1 for i in range(width)]

    def symbol(self, value, width):
        self.bits += [value >> i & 1 for i in reversed(range(width))]

    def table(self, width):
        """A Huffman table whose codes are all `width` long, so that each symbol is its own."""
        self.number(1 << width, 14)
        self.number(len(LENGTH_ORDER), 5)
        for length in LENGTH_ORDER:
            self.number(length in (0, width), 3)
        self.bits += [1] * (1 << width)

    def packed(self):
        return np.packbits(self.bits, bitorder="little").tobytes()


def texels(blocks):
    """What rows of blocks stand for, as (height, width, 3)."""

    def of_block(color, spread, selectors):
        near, far = OFFSETS[spread]
        base = [channel << 3 | channel >> 2 for channel in color]
        return np.clip(np.array([-far, -near, near, far])[selectors][..., None] + base, 0, 255)

    return np.vstack([np.hstack([of_block(*block) for block in row]) for row in blocks])


def _codebooks(blocks):
    """Each block gets an endpoint and a selector of its own."""
    endpoints, selectors, tables = Bits(), Bits(), Bits()
    for width in (5, 5, 5, 3):
        endpoints.table(width)
    endpoints.number(0, 1)  # not grey
    selectors.number(0b100, 3)  # stored as they are
    last_color, last_spread = (16, 16, 16), 0
    for color, spread, choices in blocks:
        endpoints.symbol((spread - last_spread) % 8, 3)
        for channel, last in zip(color, last_color, strict=True):
            endpoints.symbol((channel - last) % 32, 5)
        last_color, last_spread = color, spread
        for choice in np.ravel(choices).tolist():
            selectors.number(choice, 2)
    for width in (8, 8, 8, 6):  # predictions, endpoint steps, selectors, runs
        tables.table(width)
    tables.number(64, 13)  # the length of the selectors' history, which is not used
    return endpoints.packed(), selectors.packed(), tables.packed()


def _slice(down, across, first):
    bits = Bits()
    for i, (y, x) in enumerate(np.ndindex(down, across)):
        if y % 2 == x % 2 == 0:
            bits.symbol(255, 8)  # none of these four blocks is predicted
        bits.symbol(1 if i else first, 8)
        bits.symbol(first + i, 8)
    return bits.packed()


def etc1s(width, height, slices):
    """`slices` maps one or two kinds, such as RGB and AAA, to their rows of blocks."""
    down, across = -(-height // 4), -(-width // 4)
    blocks = [block for rows in slices.values() for row in rows for block in row]
    coded = [_slice(down, across, i * down * across) for i in range(len(slices))]
    second = (len(coded[0]), len(coded[1])) if len(coded) > 1 else (0, 0)
    parts = _codebooks(blocks)
    books = struct.pack("<2H4I", len(blocks), len(blocks), *map(len, parts), 0)
    books += struct.pack("<5I", 0, 0, len(coded[0]), *second) + b"".join(parts)
    size = 28 + 16 * len(slices)
    descriptor = (
        struct.pack("<IIHH", size, 0, 2, size - 4) + bytes([163, 1, 2, 0, 3, 3]) + bytes(10)
    )
    for i, kind in enumerate(slices):
        descriptor += struct.pack("<HBB8xI", 64 * i, 63, kind, 0xFFFFFFFF)
    level, books_at = b"".join(coded), 168
    start = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, width, height, 0, 0, 1, 1, 1)
    start += struct.pack("<4I2Q", 104, size, 0, 0, books_at, len(books))
    start += struct.pack("<3Q", books_at + len(books), len(level), 0)
    return (start + descriptor).ljust(books_at, b"\0") + books + level
