"""What stays and what falls when the floor is not simply the world's lowest layer."""

import numpy as np
import pytest

from tests.physics import Sandbox, flood_fill, piece_cells, world_cells
from voxolith.generators import Terrain
from voxolith.physics import blast

SLAB, SMALL = ((-16, -1, -16), (16, 0, 16)), ((-4, -1, -4), (4, 0, 4))
PILLAR, ROOF = ((-1, 0, -1), (1, 12, 1)), ((-12, 12, -12), (12, 13, 12))
STRAY, KEEL = ((0, -30, 0), (1, -29, 1)), ((-1, -10, -1), (1, -1, 1))
ISLAND = ((-8, 20, -8), (8, 23, 8))
CASES = {
    "stray voxel below": ([SLAB, PILLAR, STRAY], (0, 4, 0), 2, [24]),
    "keel cut off": ([SLAB, KEEL], (0, -5, 0), 2, []),
    "sunken rock": ([SLAB, ((-2, -3, -2), (2, 0, 2))], (0, 0, 0), 3, []),
    "footing destroyed": ([SLAB, ((0, -2, 0), (1, -1, 1))], (0, -1, 0), 2, []),
    "upper platform": ([SLAB, ((40, -9, 0), (50, -8, 10))], (0, 0, 0), 2, []),
    "platform cut in two": ([((-40, -1, -2), (30, 0, 2)), STRAY], (0, 0, 0), 4, []),
    "platform beside ground": ([SLAB, ((17, -2, -30), (99, 0, 30))], (16, 0, 0), 3, []),
    "island chipped": ([SLAB, ISLAND], (8, 23, 8), 1.5, []),
    "island chipped below": ([SLAB, ISLAND, ((0, 19, 0), (1, 20, 1))], (0.5, 19.5, 0.5), 0, []),
    "roof on a small slab": ([SMALL, PILLAR, ROOF], (0, 4, 0), 2, [600]),
    "roof on a small platform": ([SMALL, PILLAR, ROOF, STRAY], (0, 4, 0), 2, [600]),
    "no slab": ([PILLAR], (0, 4, 0), 2, [24]),
    "whole base gone": ([PILLAR], (0, 0, 0), 2, [40]),
    "whole base gone, up high": ([PILLAR, STRAY], (0, 0, 0), 2, [40]),
}


@pytest.mark.parametrize("case", CASES)
def test_only_what_was_cut_from_the_base_falls(case):
    boxes, centre, radius, sizes = CASES[case]
    app = Sandbox(0)
    for box in boxes:
        app.fill(*box)
    assert [len(piece_cells(app.world, p)) for p in blast(app, centre, radius)] == sizes


@pytest.mark.parametrize("seed", range(8))
def test_pieces_equal_a_flood_fill_from_a_slab_with_something_below(seed):
    app, rng = Sandbox(14), np.random.default_rng(seed)
    app.physics.smallest_piece = 1
    app.voxels.write((-9, 0, -8), (rng.random((19, 15, 17)) < 0.36) * app.stone)
    for group in flood_fill(world_cells(app.voxels)):
        for cell in () if (13, -1, 13) in group else group:
            app.voxels.set(*cell, 0)
    centre = rng.uniform((-3, 2, -3), (3, 6, 3))
    left = [c for c in world_cells(app.voxels) if np.linalg.norm(np.add(c, 0.5) - centre) > 6]
    app.fill(*STRAY)
    found = [sorted(piece_cells(app.world, piece)) for piece in blast(app, centre, 6)]
    assert found and sorted(found) == sorted(
        sorted(group) for group in flood_fill(left) if (13, -1, 13) not in group
    )


def test_the_sea_is_not_blasted_and_holds_nothing_up():
    app = Sandbox(16)
    water = Terrain(app.voxels.palette).values["water"]
    app.fill((-9, 0, -9), (9, 9, 9), water)
    app.fill(*PILLAR)
    assert [len(piece_cells(app.world, p)) for p in blast(app, (0, 4, 0), 2)] == [24]
    assert list(world_cells(app.voxels).values()).count(water) == (18 * 18 - 4) * 9
