"""How the world lies in memory, for the kernels and for the Python that calls them.

A chunk is one row of an int64 table: 64 brick entries (x fastest), then the columns below. An
entry under `VALUES` is the one value that fills its brick. Any other entry is the address of the
brick's 512 uint16 cells in a pool page, so the pool grows without moving or copying anything.
Row 0 is all air and stands for every chunk that is not stored. Rows are found through a chained
hash table.
"""

from typing import Any

CHUNK = 32
LIMIT = 2**31  # cells run from -LIMIT to LIMIT - 1 on each axis
VALUES = 65536
MIXED = -1  # in place of the value that fills a brick or a chunk
BRICK_BYTES = 1024
RECORD_HEADER = 256  # bytes: an int32 code for each brick

# Columns of a row. OCCUPIED is a bit per layer on each axis, or 0 until somebody asks.
KEY, NEXT, LIVE, OCCUPIED, ROW = 64, 67, 68, 69, 72

# Counters. RECYCLED grows before a brick or row can be reused, which tells a reader on another
# thread to start again. REACH is a box of chunks (lo, hi) around all that are stored.
FREE_ROW, FREE_BRICK, FRESH, FRESH_END, BRICKS, RECYCLED, REACH, COUNTERS = 0, 1, 2, 3, 4, 5, 6, 12

# An edit is a list of pieces: a box (lo, hi), the address of its data and a second address.
SOURCE, EXPECTED, PIECE = 6, 7, 8
# The job says what to do with them and how far the kernel got. STRIDE is in bytes, and WRITTEN
# is the box (lo, hi) around a model's cells. For a model, VALUE is added to each of its values, or
# from `VALUES` up is the address of a table of 256 uint16 that maps them.
MODE, VALUE, STRIDE, AT_PIECE, AT_CHUNK, REPORTED, WRITTEN, JOB = 0, 1, 2, 5, 6, 7, 8, 14
FILL, SPHERE, ARRAY, MODEL, RECORD, SWAP = range(6)
DONE, NEEDS_ROWS, NEEDS_BRICKS, REPORT_FULL = range(4)

# A change is reported with a bit for each chunk of the 3x3x3 around it that can see it.
ITSELF = 1 << 13
# A line of the report: the chunk's key, its row, those bits, a box of cells (lo, hi) around the
# change, and a bit for each brick that `set_cells` has written.
LINE_ROW, LINE_SEEN_BY, LINE_BOX, LINE_BRICKS, LINE = 3, 4, 5, 11, 12


def bucket(x: Any, y: Any, z: Any, buckets: int) -> Any:
    """Hash a chunk key, or arrays of them. `buckets` is a power of two."""
    mixed = x * 0x9E3779B1 + y * 0x85EBCA77 + z * 0xC2B2AE3D
    return (mixed ^ (mixed >> 16)) & (buckets - 1)


def rim_bits(x0: int, y0: int, z0: int, x1: int, y1: int, z1: int) -> int:
    """Return the chunks that see a change to this box, given in cells within one chunk."""
    line = 2 | (x0 == 0) | (x1 == CHUNK) << 2
    plane = line * (8 | (y0 == 0) | (y1 == CHUNK) << 6)
    return plane * (512 | (z0 == 0) | (z1 == CHUNK) << 18)
