"""What Python and the kernel agree on: a window of cells, and the kernel's working memory.

A window is up to 64 cells along each axis, with X contiguous, and all is air outside it. Only the
cells of its tile get faces; the others hide and shade them. The kernel takes a window by address,
so one compiled kernel serves every dtype, stride and read-only array.
"""

from ._quads import Z_BIT

SIDE = 64  # a row is one 64-bit mask
TILE = SIDE - 2  # with a neighbour on each side

# (bytes a cell, cells in a row). That many cells must be readable from the start of each row.
# CHUNK_ROWS is for a tile of 32 cells with a rim of one.
ROW_LAYOUTS = ((1, SIDE), (2, 34), (2, SIDE))
BYTES, CHUNK_ROWS, LONG_ROWS = range(len(ROW_LAYOUTS))

# A window's record, in int64. Strides are in bytes. SIZE, LOW and HIGH each start an (x, y, z);
# the tile runs from LOW up to HIGH. KEEP is 0, or where to copy a chunk's OPAQUE rows to; the
# kernel then first reads the chunk at KEY from the world. It fills ENDS: one past the window's last
# opaque, blended and cut-out quad; SOLID, which is 0 if the tile is all air or was passed over; and
# BURIED, for a chunk that was passed over as it lies deep in one value. GROUP_COUNTS is for the
# kernel that finds rooms.
ADDRESS, LAYOUT, STRIDE_Y, STRIDE_Z, SIZE, LOW, HIGH, KEEP = 0, 1, 2, 3, 4, 7, 10, 13
KEY, ENDS, GROUP_COUNTS, SOLID, BURIED, RECORD = 14, 17, 20, 22, 23, 24

# A table has an int64 for each row of a window and its padding. The odd length keeps the same row
# of different tables out of the same cache set.
FULL_PITCH = SIDE + 4  # see `pitch_of`
TABLE = FULL_PITCH**2 + 56
TABLE_COUNT = 32

# Row (y, z) has index `(z + 2) * pitch + y` in every table. The rows between slabs, and two slabs
# at each end, are air.
(
    OPAQUE,
    CLEAR,  # see-through cells
    INSIDE,  # cells of the tile
    SAME_X,  # cells equal to the one before, on each axis
    SAME_Y,
    SAME_Z,
    WALL_X,  # see-through cells that follow one of another medium, on each axis
    WALL_Y,
    WALL_Z,
    SOURCE,  # the address of the row's cells
    PLACE,  # the row's y and z, as they are packed in a quad
    SOLID_GROUPS,  # a count, then the addresses of the groups of LANES rows that hold anything
    FACES,  # from here on, the tables describe one direction
    FLAT_U,  # faces whose occlusion is constant along U
    FLAT_V,
    JOINED,  # faces in one run with the face before along U
    STACKED,  # at a run's last face: the run continues the one before along V
    QUADS,  # each quad's last face
    GROUPS,  # a list: the addresses of the groups that have faces
    ROWS,  # a list: the addresses of the rows that have quads
    CUTOUT,  # from here on, the tables serve blocks
    SHAPED,
    WET,  # liquids and flooded blocks
    LEVEL,  # liquid cells whose tops can merge
    NOTHING,  # all zero
    SCRATCH,
    COVERS,  # one for each side: cells that hide the whole face of the cube on that side
    *_,
) = range(0, TABLE * TABLE_COUNT, TABLE)
OUTPUT = TABLE * TABLE_COUNT  # where the quads start
OVERREAD = 8  # quads past the last that must be readable

# In SCRATCH: how many opaque and blended faces have been written; the values of the 27 cells around
# one, x fastest; and the occlusion of the three layers of those across each axis.
FACE_COUNTS, NEAR, LAYERS = SCRATCH, SCRATCH + 2, SCRATCH + 29
MIDDLE = NEAR + 13

# Bits of a value's traits.
IS_CLEAR, IS_CUTOUT, IS_SHAPED, IS_WET = 1, 2, 4, 8

# Finding a chunk's rooms takes its rows in pairs along Y and Z, and has working memory of its own.
RIMMED = ROW_LAYOUTS[CHUNK_ROWS][1]
CHUNK_PITCH = 36  # see `pitch_of`
KEPT_ROWS = RIMMED * CHUNK_PITCH
PAIRS = RIMMED // 2
BIN = (RIMMED - 2) ** 3 + 8  # holds the quads that face one way
_PAIR_TABLE = PAIRS**2 + 2 * PAIRS  # by pair of rows, from the top down, after some that stay 0
BIN_ENDS = 0  # by room
OPEN, MAIN, STARTS, RUN_BEFORE, SPANS, RUN = range(_PAIR_TABLE, 7 * _PAIR_TABLE, _PAIR_TABLE)
PARENT, ROOM_OF, ROOM_MAP = (RUN + i * PAIRS**3 for i in (1, 2, 3))  # by run, as RUN is
# ROOM_MAP has a byte for each open cell, at its packed place less the low bits of y and z.
BINS = ROOM_MAP + (RIMMED << Z_BIT) // 8
