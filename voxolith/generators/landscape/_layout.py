"""What the landscape's kernels and their callers agree on. Heights are above the sea."""

from typing import NamedTuple

import numpy as np

DEEPEST_SOIL = 63
MOST_LEVELS = 6
VEIN_VARIANTS = 8
TALLEST = 1 << 20  # no ground is further from the sea's surface

# The land's smooth fields are worked out at every fourth cell, and blended in between.
STEP = 4
HEIGHT, BANK, TEMPERATURE, MOISTURE, PATCH, RAMP, HALL, TUNNEL = range(8)
FIELDS = TUNNEL + MOST_LEVELS + 1

# Rivers join one node in each square. A tile's links are worked out together.
SQUARE = 400
TILE = 16  # squares
TILE_MARGIN = 3  # squares: those in reach of a point, and one for the lattice and a site's base
NARROWEST = 5  # half the width of a river at its spring
VALLEY = 280  # the furthest that a river lowers the land


class Shape(NamedTuple):
    """All that is not a table."""

    seed: int
    relief: float
    scale: float
    land: float  # added to the continents' noise
    own_height: bool  # the game's function gives the ground
    cave_depth: float
    cave_spacing: float  # between levels
    cave_width: float
    entrances: bool
    caverns: bool


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(
        [(name, kind) for kind, names in fields.items() for name in names.split()], True
    )


# `profile` is the first of its rows in the table of profiles: its bed, its cliff, and its shades.
BIOME = _record(
    f8="coldest hottest driest wettest lowest highest hills steep",
    i8="profile shades soil first_plant plants",
)
BED, CLIFF, SHADE = range(3)
PLANT = _record(f8="upto", i8="value")  # shares add up along a biome's plants
ORE = _record(f8="chance shallowest deepest", i8="value host salt side reach start size")
# From a river's node to the next. A half width below zero is that far short of being wet.
LINK = _record(f8="x z dx dz inverse_length2 half_width widening")
POINT = _record(f8="level patch", i4="height biome")  # `level` is the height before rounding
GROUND = _record(i4="height", u2="profile plant")
