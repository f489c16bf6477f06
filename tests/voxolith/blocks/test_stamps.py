"""Entities that hold blocks: taking them from a world, and putting them into another."""

import numpy as np
import pytest

import voxolith as vx
from voxolith.generators import Scatter, Terrain

SHAPES = ("stairs", "door", "ladder", "fence", "slab")


def world(order=1):
    voxels = vx.BrickWorld()
    for shape in SHAPES[::order]:
        voxels.blocks.add(shape, shape=shape)
    voxels.blocks.add(
        "log", shape=[((0.25, 0, 0.25), (0.75, 1, 0.75))], states={"axis": list("yxz")}
    )
    return voxels


@pytest.fixture(scope="module")
def built():
    voxels, rng = world(), np.random.default_rng(0)
    voxels.palette.add("#a52")
    cells = rng.permutation(np.arange(9 * 2 * 4) % (len(voxels.palette) + 1)).reshape(9, 2, 4)
    voxels.write((0, 0, 0), cells)
    return voxels, vx.entity_from_region(voxels)


def sixteenths(voxels, box):
    grid = np.zeros(np.multiply(box.size, 16), bool)
    for cell in np.ndindex(box.size):
        for lo, hi in (voxels.blocks.boxes_at(*np.add(cell, box.lo)) + cell) * 16:
            grid[tuple(map(slice, lo.astype(int), hi.astype(int)))] = True
    return grid


@pytest.mark.parametrize("orientation", range(8))
def test_a_stamp_is_the_turned_geometry(built, orientation):
    source, entity = built
    target = world(order=-1)
    box = target.stamp(entity, (-32, -1, 0), orientation)
    made = sixteenths(source, source.bounds())
    expected = np.rot90(made[::-1] if orientation & 4 else made, orientation & 3, axes=(0, 2))
    assert np.array_equal(sixteenths(target, box), expected)
    stamped = target.read(box)
    target.fill(box, 0)
    dense = vx.EntityModel.from_array(entity.model.to_array(), entity.model.roles)
    with vx.Stamper(target) as stamper:
        stamper.place(dense, (-32, -1, 0), orientation)
        assert np.array_equal(target.read(box), stamped)
    assert target.bounds() is None


def test_oriented_turns_values():
    blocks = world().blocks
    door, log = blocks["door"], blocks["log"]
    values = [0, door(facing="+x", open=True), log(axis="x"), 60000]
    turned = [0, door(facing="-z", open=True, hinge="right"), log(axis="z"), 60000]
    assert blocks.oriented(values, 5).tolist() == turned


def test_a_missing_block_or_state_changes_nothing(built):
    voxels = vx.BrickWorld()
    with pytest.raises(ValueError, match="no block 'stairs'"):
        voxels.stamp(built[1], (0, 0, 0))
    assert not len(voxels.palette) and voxels.bounds() is None
    voxels.set(0, 0, 0, voxels.blocks.add("sign", states={"facing": ["+z", "-z"]}))
    with pytest.raises(ValueError, match="'sign' has no facing '-x'"):
        voxels.stamp(vx.entity_from_region(voxels), (5, 0, 0), 1)


def test_runs_and_blits_refuse_blocks(built):
    model, voxels = built[1].model, world()
    for call in (
        lambda: voxels.palette.allocate_for(model),
        lambda: vx.blit_model_to_bricks(voxels, model, (0, 0, 0), 1),
        lambda: vx.blit_model(np.zeros((9, 9, 9), np.uint16), model, (4, 0, 4), 1),
    ):
        with pytest.raises(ValueError, match="holds blocks"):
            call()


def test_colors_are_merged_to_fit_and_states_never(tmp_path):
    voxels = vx.BrickWorld()
    dial = voxels.blocks.add("dial", color="#f00", states={"n": range(300)})
    colors = [voxels.palette.add((n / 300, 0, 1)) for n in range(300)]
    voxels.write((0, 0, 0), np.array([[dial.values, colors]]))
    with pytest.raises(ValueError, match="300 states"):
        vx.entity_from_region(voxels)
    model = vx.entity_from_region(voxels, vx.Box((0, 0, 0), (1, 2, 200))).model
    cells = model.to_array()
    assert [model.roles[v - 1].block.get("n") for v in cells[0, 0]] == list(range(200))
    assert len(model.roles) <= 255 and not any(model.roles[v - 1].block for v in cells[0, 1])
    vx.export_region(tmp_path / "dials.vox", voxels)
    model = vx.entity_from_vox(tmp_path / "dials.vox").model
    assert model.roles[model.to_array()[0, 0, 0] - 1].color == (1, 0, 0)


def test_scatter_turns_states():
    voxels = world()
    stairs, slab = voxels.blocks["stairs"], voxels.blocks["slab"]
    voxels.write((0, 0, 0), [[[stairs(facing="+x")]], [[slab]]])
    layer = Scatter(vx.entity_from_region(voxels), spacing=6, chance=1, altitude=(-99, 99))
    cells = Terrain(voxels.palette, relief=0, scatter=[layer])(vx.Box((0, -4, 0), (64, 12, 64)))
    for facing, step in {"+x": (1, 0), "-x": (-1, 0), "+z": (0, 1), "-z": (0, -1)}.items():
        found = np.argwhere(cells[1:-1, :, 1:-1] == stairs(facing=facing)) + (1, 0, 1)
        ahead = cells[tuple((found + (step[0], 0, step[1])).T)]
        assert len(found) and (ahead == slab).any() and not stairs.mask(ahead).any()


def test_terrain_takes_the_games_blocks():
    plain, voxels = vx.BrickWorld(), vx.BrickWorld()
    water, turf, moss, leaves = (voxels.blocks.add(n) for n in ("water", "turf", "moss", "leaves"))
    given = {"water": water, "grass": turf, "grass.2": moss, "leaf": leaves}
    box = vx.Box((-160, -8, -160), (160, 24, 160))
    before = Terrain(plain.palette, seed=7)(box)
    land = Terrain(voxels.palette, seed=7, blocks=given)
    after = land(box)
    assert land.values["water"] == water and (after == water).any() and (after == leaves).any()
    for pair in np.unique(before.astype(np.uint32) << 16 | after)[1:].tolist():
        role = plain.palette[pair >> 16]
        block = given.get(role.id, given.get(role.id.split(".")[0]))
        assert (pair & 65535 == block) if block else voxels.palette[pair & 65535] == role
    with pytest.raises(ValueError, match="Did you mean 'water'"):
        Terrain(voxels.palette, blocks={"watr": water})
    with pytest.raises(ValueError, match="another world"):
        Terrain(plain.palette, blocks={"water": water})
