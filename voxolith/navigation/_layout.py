"""How the graph of the land lies in memory, for the kernels and the Python that calls them.

Places lie on a lattice, one for each cell across: at the cells' centers for a character that
covers an odd number of them, and at their corners for an even number. A *node* is a height at such
a place where the character can stand, swim or hold a ladder. A *column* lists the nodes of a place
within one layer of chunks, lowest first, and a *tile* holds 8 by 8 columns. Columns and links are
worked out when a search first needs them. Node 0 and tile 0 stand for none.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ..world import VALUES


class Move(IntEnum):
    """How a character gets from one place of a path to the next."""

    WALK = 0  # with any steps up and down
    JUMP = 1
    DROP = 2
    CLIMB = 3
    SWIM = 4


WALK, JUMP, DROP, CLIMB, SWIM = (int(move) for move in Move)
PENDING, FOUND, UNREACHABLE = 0, 1, 2

EPSILON = 1e-5  # cells; more than rounding, even at the world's edge
CLEARANCE = 0.005  # cells on each side, as nothing can steer into a gap of exactly its width
NUDGE = 3 / 32  # the furthest that a node lies off the lattice, which is the middle of a doorway
FLOAT_DEPTH = 0.04  # how far a node at the surface is beneath where a swimmer's waist leaves it
START_FALL = 64.0  # how far beneath a start the ground may be
GOAL_FALL = 2.0

# Costs are integers, and walking one cell costs UNIT.
UNIT, MOST_COST, NEVER = 24, 1000 * 24, 65535

# The ways out of a node: +x, -x, +z, -z, then the four diagonals, then up and down.
SIDES, UP, DOWN, WAYS = 4, 8, 9, 10
WAY_X = (1, -1, 0, 0, 1, -1, 1, -1, 0, 0)
WAY_Z = (0, 0, 1, -1, 1, 1, -1, -1, 0, 0)
OPPOSITE = (1, 0, 3, 2, 7, 6, 5, 4, 9, 8)

# Bits of a box's kind. A solid box that is SLICK is no ground, and a PARTIAL one does not fill its
# cell from side to side.
SOLID, SLICK, RAILING, PARTIAL, LIQUID, LADDER, COSTLY = 1, 2, 4, 8, 16, 32, 64
SHAPED = 128  # among a value's traits, which are 0 for a solid cube: anything else
INTRICATE = PARTIAL | LIQUID | LADDER | COSTLY  # what a floor and a ceiling cannot describe

# Bits of a node's flags: what it is, and then which of its links are known. A node is HANGING if it
# has no ground, and RAGGED if a body cannot be trusted to pass it in just any direction.
HANGING, WET, ON_LADDER, RAGGED, NUDGED = 1, 2, 4, 8, 16
HAS_SIDES, HAS_DIAGONALS, HAS_SOURCES = 32, 64, 128
LINKS = HAS_SIDES | HAS_DIAGONALS | HAS_SOURCES

# What a kernel has stopped for. It returns STOPPED, and carries on when it is called again.
STOPPED = -1
NEEDS_NODES, NEEDS_TILES, NEEDS_BOXES, NEEDS_CHUNK, NEEDS_TRAIL, NEEDS_POINTS = range(1, 7)

UNLINKED, FREED = 1, 2  # what a repair did to a node

TILE = 8
BUCKETS = 1024  # of a search's queue
CUTS = 16  # closed regions that are remembered


def _record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(
        [(name, *it) if isinstance(it, tuple) else (name, it) for name, it in fields.items()],
        align=True,
    )


NODE = _record(
    link=(np.int32, WAYS),
    link_cost=(np.uint16, WAYS),
    flags=np.uint16,
    cuts=np.uint16,  # a bit for each closed region that it is in
    x=np.int32,
    z=np.int32,
    y=np.float64,
    ceiling=np.float64,
    above=np.int32,  # the next of its column, or the next free node
    cost=np.uint16,
    move=(np.uint8, WAYS),
    nudge_x=np.float32,
    nudge_z=np.float32,
    source=(np.int32, SIDES),  # the first node whose link that way leads here
    sibling=(np.int32, SIDES),  # the next node whose link that way leads where this one's does
)

TILE_RECORD = _record(
    x=np.int64,
    layer=np.int64,
    z=np.int64,
    built=np.int64,  # a bit for each column
    intricate=np.int64,
    next=np.int32,
    first=(np.int32, TILE * TILE),
)

# Across, a box is relative to a place of the lattice. The last three fields are for a crossing.
BOX = _record(
    west=np.float64,
    east=np.float64,
    north=np.float64,
    south=np.float64,
    bottom=np.float64,
    top=np.float64,
    kind=np.int32,
    cost=np.int32,
    enter=np.float64,
    leave=np.float64,
    holds=np.bool_,
)

# The graph's own, and then the world's. `chunks` is a hash table of rows (x, y, z, state).
TABLES = (
    *("nodes", "tiles", "tile_heads", "boxes", "trail", "chunks"),
    *("rows", "heads", "box_start", "form_boxes"),
)
TABLE_PARTS = ("", "_length", "_width")
ROUTINES = (
    *("add_block", "gather", "footing", "build_column", "build_columns", "nodes_around"),
    *("cross_intricate", "link_sides", "link", "locate", "can_reach"),
    *("add_place", "add_link", "end_of_leg"),
)

# The world and its graph, as the kernels take them.
LAND = _record(
    # The addresses of tables and routines. See `_memory`.
    **{name + part: np.int64 for name in TABLES for part in TABLE_PARTS},
    routines=(np.int64, len(ROUTINES)),
    # The character, in cells.
    span=np.int64,  # how many cells it covers across
    center=np.float64,  # of a place within its cell
    half=np.float64,  # half its width
    grip=np.float64,  # how far it must overlap what it stands on
    nudge=np.float64,
    is_snug=np.bool_,  # it is a whole number of cells wide, and just fits into a hole of that size
    height=np.float64,
    waist=np.float64,
    step=np.float64,
    jump=np.float64,
    jump_stride=np.float64,  # times the root of what is left of a jump: its rise in a fixed step
    climb_stride=np.float64,
    swim_stride=np.float64,
    swims=np.bool_,
    max_drop=np.float64,
    splash=np.float64,  # how much further a drop into a liquid or onto a ladder may end
    reach_up=np.float64,  # the most that one link rises
    reach_down=np.float64,
    headroom=np.int64,  # cells above a layer that its columns depend on
    work=np.int64,  # what one node counts as
    least_cost=np.int64,
    # The state of the graph.
    streamed=np.bool_,
    need=np.int64,
    wanted_chunk=(np.int64, 3),
    summit=(np.float64, 2),  # how far along and how high the last crossing went over something
    seen=np.int64,  # the kinds of the boxes that were last gathered
    used_nodes=np.int64,
    free_node=np.int64,
    used_tiles=np.int64,
    free_tile=np.int64,
    closed_cuts=np.int64,  # a bit for each region that no link leaves
    sealed_cuts=np.int64,  # and for each that no link enters
    next_cut=np.int64,
    cursor=np.int64,  # the place whose leg is being found
    # By value. The helpers of `world.block_kernels` read the last three by these names.
    traits=(np.uint8, VALUES),
    cost=(np.uint16, VALUES),  # 0 if it has none of its own
    liquid=(np.uint16, VALUES),
    level=(np.float64, VALUES),  # of a liquid's surface
    form=(np.int32, VALUES),
    joins=(np.uint8, VALUES),
    attaches=(np.uint8, VALUES),
)

# A place along a path before it is smoothed, and how it is reached. Neighbors with the same move
# and `cost` may be joined by a straight line; 0 is for none, and under 0 for up or down.
STEP = _record(
    node=np.int32, move=np.int32, cost=np.int64, x=np.float64, y=np.float64, z=np.float64
)

# What one search knows of a node. It is in the queue while `mark` is the search's, and done with at
# one more. `previous` is under 0 for the first of a bucket.
VISIT = _record(
    cost=np.int64,
    mark=np.int32,
    next=np.int32,
    previous=np.int32,
    origin=np.int32,  # 16 times the node that it was reached from, plus the way
    flood_mark=np.int32,
    flood_next=np.int32,
)

QUEUE = _record(
    mark=np.int64,
    key=np.int64,  # nothing in the queue has a lower one
    count=np.int64,
    spent=np.int64,  # work, by this search
    work=np.int64,  # what is left for this call
    budget=np.int64,  # for one search
    start=np.int64,  # 0 between searches
    goal=np.int64,
    flood_first=np.int64,
    flood_last=np.int64,
    flood_spent=np.int64,
    cursor=np.int64,  # the request or follower that is being served
    enough=np.int64,  # the key at which a sweep is past the followers that it has reached
    disturbed=np.bool_,  # an edit took away nodes that were in the queue
    buckets=(np.int32, BUCKETS),
)

# A node's entry in a flow field. Under 0, `generation` is the first that can know of the node.
# `link_cost` is what its way cost when it was swept.
FLOW = _record(generation=np.int32, way=np.int16, link_cost=np.uint16, cost=np.float32)
ARRIVED = WAYS  # the way of a field's goal


Land = Any  # a record of `LAND`
# An array of one record. Python gives a kernel this, as numba is slow to take a record by itself.
Held = Any
UNASKED, LOADED, MISSING = 0, 1, 2  # the states of a chunk


class Answers(NamedTuple):
    status: Any
    offsets: Any
    points: Any
    moves: Any


class Goal(NamedTuple):
    node: int
    is_exact: bool  # a body can be at `point`, and not only at the node
    point: tuple[float, float, float]
