"""How light lies in memory, for the kernels and for the Python that calls them.

Light is a function of the cells, and two things about it are cached. A *column* of chunks has, for
each x and z, its *top*: the lowest cell that the sky reaches straight down. A *known* brick has all
other light, packed into four bits a channel. So open land stores no light at all.

Kernels do their work on copies of bricks, a byte a channel, which they *open* in a workspace.
"""

from typing import Any

MAX_LEVEL = 15
OPEN_SKY = MAX_LEVEL  # packed: sky, red, green and blue, from the lowest bits up
BRICK = 8
REACH = 2 * BRICK  # no cell's light depends on a cell this far away, but through the tops
BOTTOMLESS = -(2**40)  # the top where nothing stops the sky
BLOCK_BYTES = 1024  # of the pool: a brick of packed light, or a chunk's 64 int64 brick entries

# An entry of a hash table is a key of three words and three more words. A chunk has a bit for each
# brick that is known and for each that has changed, and the address of its brick entries or 0. As
# in the world, an entry under 65,536 fills its brick, and any other is an address.
EMPTY = -(2**62)  # as the first word of a key
HELD, ENTRY = 3, 6
KNOWN, CHANGED, BRICKS = 3, 4, 5

# A column is the address of its list of chunks, that of the generator's int32 heights or 0, and
# the tops with x fastest. The list is a count, then each chunk's y and source from the top down.
# Stored cells lie over the source, which is one of these two or the address of a record.
# A chunk that is not listed is a stand-in too.
CHUNK_LIST, HEIGHTS, TOPS = range(3)
STAND_IN, LOADED = range(2)
DROPPED = 1  # in place of the address of a column that is gone, if known bricks depend on it

# A value's row of optics is eight uint32 with a byte a channel. The first six are one more than
# light loses on entering the cell in each direction, and the next is that for direct sky light.
# The last has the emission, and the closed sides in place of the sky's byte.
FROM_SKY, SOURCE, OPTICS_BYTES = 6, 7, 32
DOWN = 3  # of the directions +x, -x, +y, -y, +z, -z
ALL_SIDES = 63
STOPPED = 32  # a loss that nothing survives

# The state of one world's light. LOWEST and HIGHEST bound the y of its known chunks.
(
    ROWS, HEADS, HEAD_COUNT, RECYCLED_AT, GENERATED,
    OPTICS, LAST_VALUE, ROCK, FIRST_LAMP, LAST_LAMP,
    COLUMNS, COLUMN_MASK, CHUNKS, CHUNK_MASK, CHUNK_COUNT, LOWEST, HIGHEST, HAS_NEWS,
    FREE_BLOCK, FREE_COUNT,
    STATE,
) = range(21)  # fmt: skip

# A workspace. A cell of it is 512 times its brick's slot, plus its place in the brick. Slot 0 is
# solid rock, and stands for every brick that does not matter, and unless EVEN_ROCK is set for those
# that are solid too. TARGET is a box of bricks.
(
    LIGHT, CELLS, SLOTS, SLOT_COUNT, MOST_SLOTS, OPENED, OPENED_MASK, PLACES, PLACE_COUNT,
    INCREASES, INCREASE_COUNT, DECREASES, DECREASE_COUNT, QUEUE_SIZE,
    SPARE, PATCHING, EVEN_ROCK, STATUS, AT_BOX, TARGET,
) = range(20)  # fmt: skip
WORKSPACE = TARGET + 6
SPARE_CELLS, SPARE_LIGHT, SPARE_ROW, SPARE_TOPS, SPARE_SEEDS = 0, 1024, 2048, 2112, 2624
SPARE_BYTES = SPARE_SEEDS + 2 * 2 * 512  # a cell may be a seed for two reasons

# A slot has the first cell of the brick on each side, a bit for each side that is not linked yet,
# its brick, the level that light must exceed there to matter, and its chunk's entry if patching.
UNLINKED, WHERE, FAINT, HOME, SLOT = 6, 7, 10, 11, 12

DONE, NEEDS_WORKSPACE, NEEDS_BLOCKS, NOT_KNOWN = range(4)

PROBE, REPORT, FORGET = range(3)  # what may be done about known bricks

# A change is a box of cells (lo, hi) within one column, and what was done about it.
OUTCOME, CHANGE = 6, 7
UNSEEN, PATCHED, FORGOTTEN, OUTGREW = range(4)  # OUTGREW: a patch met bricks that are not known


def bucket(x: Any, y: Any, z: Any, mask: int) -> Any:
    mixed = x * 0x1E3779B1 + y * 0x15EBCA77 + z * 0x12B2AE3D
    return (mixed ^ (mixed >> 15)) & mask
