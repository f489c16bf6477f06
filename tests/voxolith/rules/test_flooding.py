"""Which blocks a liquid floods, and how deep it stands in them."""

from itertools import product

import numpy as np
import pytest

import tecs
import voxolith as vx

SIDES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1)]


def is_flooded(game, *cell):
    return game.blocks.state(game.voxels.get(*cell))["flooded"]


def is_sealed(game, cell, side):
    """Say whether a cell's boxes fill one of its sides, from a grid of points just inside it."""
    boxes = game.blocks.boxes_at(*cell)
    along = [np.arange(0.03, 1, 0.06) if step == 0 else [0.5 + 0.499 * step] for step in side]
    points = np.array(list(product(*along)))[:, None]
    return ((boxes[:, 0] < points) & (points < boxes[:, 1])).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("shape", ["slab", "stairs", "ladder", "pane"])
def test_liquid_enters_by_any_side_that_the_shape_leaves_open(game, shape):
    water = game.water()
    block = game.blocks.add(shape, shape=shape, floods=water)
    dry = [value for value in block.values if not game.blocks.state(value)["flooded"]]
    cases = list(enumerate(product(dry, SIDES)))
    game.voxels.fill(vx.Box((-40, -2, -2), (4 * len(cases), 3, 3)), game.stone)
    for i, (value, side) in cases:
        game.voxels.set_many([(4 * i - 32, 0, 0), np.add((4 * i - 32, 0, 0), side)], [value, water])
    game.rest()
    sealed = [is_sealed(game, (4 * i - 32, 0, 0), side) for i, (_, side) in cases]
    assert [not is_flooded(game, 4 * i - 32, 0, 0) for i, _ in cases] == sealed
    assert any(sealed) == (shape != "pane")


def test_a_door_keeps_water_out_while_it_is_shut(game):
    water = game.water()
    door = game.blocks.add("door", shape="door", floods=water)
    game.voxels.fill(vx.Box((-2, -1, -2), (3, 3, 3)), game.stone)
    game.voxels.set_many([(0, 0, 0), (0, 1, 0), (1, 0, 0)], [door(facing="+x"), 0, water])
    for is_open in (False, True, False):
        game.voxels.set(0, 0, 0, game.blocks.with_state(game.voxels.get(0, 0, 0), open=is_open))
        game.rest()
        assert is_flooded(game, 0, 0, 0) == is_open


def test_it_passes_down_between_blocks_that_are_open_to_each_other(game):
    water = game.water(reach=0)
    post = game.blocks.add("post", shape="fence", floods=water)
    slab = game.blocks.add("slab", shape="slab", floods=water)
    game.voxels.set_many([(0, 3, 0), (0, 2, 0)], [water, post])
    game.rest()
    game.voxels.set_many([(0, 1, 0), (0, 0, 0)], [slab, post])
    game.rest()
    assert [is_flooded(game, 0, y, 0) for y in (2, 1, 0)] == [True, True, False]
    game.voxels.set(0, 1, 0, slab(half="top", flooded=True))
    game.rest()
    assert [is_flooded(game, 0, y, 0) for y in (2, 1, 0)] == [True, False, False]


@pytest.fixture
def reed(game):
    """Reeds in a shallow flow from the origin."""
    water = game.water()
    reed = game.blocks.add("reed", shape="cross", floods=water)
    game.floor()
    game.voxels.set(0, 0, 0, water)
    return reed


def test_a_flooded_block_is_as_deep_as_the_flow_around_it(game, reed):
    game.voxels.set(3, 0, 2, reed)
    game.rest()
    wader = game.world.spawn(vx.Character(), tecs.Transform3D((3.5, 0, 2.5)))
    hit = game.voxels.raycast((3.02, 2, 2.02), (0, -1, 0))
    assert hit.value == reed(flooded=True) and 2 - hit.distance == pytest.approx(0.875 * 3 / 8)
    game.step(2)
    assert not game.world.get(wader, vx.Character).in_liquid


def test_a_flooded_block_does_not_turn_the_current(game, reed):
    game.voxels.set(3, 0, 1, reed)
    game.rest()
    inside = game.world.spawn(vx.Character(), tecs.Transform3D((3.5, 0, 1.5)))
    beside = game.world.spawn(vx.Character(), tecs.Transform3D((2.5, 0, 1.5)))
    game.step(6)
    for entity, start in ((inside, (3.5, 0, 1.5)), (beside, (2.5, 0, 1.5))):
        x, _, z = game.world.get(entity, tecs.Transform3D).position - start
        assert x >= 0 and z > 0


@pytest.mark.parametrize(
    "cells", [[(4, 1)], [(3, 1), (3, 2), (4, 1), (4, 2)], [(4, z) for z in range(-5, 6)]]
)
def test_flooded_blocks_are_drawn_level_with_a_shallow_flow(game, reed, cells):
    game.voxels.set_many([(x, 0, z) for x, z in cells], reed)
    game.rest()
    values = game.voxels.read(vx.Box((-9, 0, -9), (9, 1, 9)))
    faces = vx.mesh_voxels(values, palette=game.voxels.palette).unpack_faces()
    tops = faces.corners[(faces.row < 0) & (faces.normals[:, 1] > 0.5)].reshape(-1, 3) - (9, 0, 9)
    assert tops[tops[:, 0] >= 4, 1].max() < 0.875 * 5 / 8 + 0.01  # level 3, just upstream
    if len(cells) != 4:  # the middle of a square is seen by no liquid that all four share
        assert len(np.unique(tops, axis=0)) == len(np.unique(tops[:, ::2], axis=0))
