"""The tables: faces, boxes and cover describe one solid."""

from unittest.mock import patch

import numpy as np
import pytest

import voxolith as vx
from tecs.gfx import models, shapes
from voxolith.blocks import SIDE_AXES, kernels, tables_of

FACINGS = ["+z", "-z", "+x", "-x", "+y", "-y"]


def filled(boxes):
    grid = np.zeros((16, 16, 16), bool)
    for lo, hi in np.round(np.reshape(boxes, (-1, 2, 3)) * 16).astype(int):
        grid[tuple(map(slice, lo, hi))] = True
    return grid


def bits(words):
    return np.unpackbits(words.view(np.uint8), bitorder="little").reshape(16, 16).T.astype(bool)


def mesh(points, triangles):
    vertices = np.pad(points, ((0, 0), (0, 9)))
    return models.new_mesh(name="block shape", vertices=vertices, indices=triangles)[0]


def boxes_of(voxels, value):
    voxels.set(-1, -1, -1, value)
    return voxels.blocks.boxes_at(-1, -1, -1)


def test_faces_are_the_surface_of_the_boxes():
    voxels = vx.BrickWorld()
    for shape in ("slab", "stairs", "fence", "pane", "door", "ladder"):
        voxels.blocks.add(shape, shape=shape)
    cells = np.random.default_rng(0).integers(0, 3, (4, 3, 2))
    model = vx.EntityModel.from_array(cells, [vx.Role("a", "#f00"), vx.Role("b", "#0f0")])
    voxels.blocks.add("model", shape=model, states={"facing": FACINGS})
    overlapping = [((0, 0, 0), (0.5, 1, 0.75)), ((0.25, 0, 0.5), (1, 0.5, 1))]
    voxels.blocks.add("boxes", shape=overlapping, states={"axis": list("xyz")})
    solids, faces = voxels.palette.block_tables.shapes, voxels.palette.block_tables.faces
    for form in range(1, len(faces.cover)):
        grid = filled(solids.boxes[solids.box_start[form] : solids.box_start[form + 1]])
        rows = np.arange(faces.start[form], faces.start[form + 1])
        for side in range(6):
            axis, sign = side // 2, 1 - 2 * (side % 2)
            padded = np.pad(grid, 1)
            expected = grid & ~np.roll(padded, -sign, axis)[1:-1, 1:-1, 1:-1]
            drawn, touched = np.zeros(grid.shape, int), np.zeros((16, 16), bool)
            for row in rows[faces.normals[rows, axis] == sign]:
                box = np.sort(faces.corners[row], axis=0)[[0, 3]]
                box[side % 2, axis] -= sign / 16
                drawn += filled(box)
                if faces.side[row] == side:
                    touched |= bits(faces.footprint[row])
            assert np.array_equal(drawn, expected)
            rim = grid.transpose(axis, *SIDE_AXES[axis])[15 if sign > 0 else 0]
            assert np.array_equal(bits(faces.cover[form, side]), rim)
            assert np.array_equal(touched, rim)
            assert faces.full_sides[form] >> side & 1 == rim.all()


@pytest.mark.parametrize("facing", FACINGS)
def test_facing_turns_the_front(facing):
    voxels = vx.BrickWorld()
    front = voxels.blocks.add(
        "front", shape=[((0, 0, 0.75), (1, 1, 1))], states={"facing": FACINGS}
    )
    expected = np.full(3, 0.5)
    expected["xyz".index(facing[1])] = 0.875 if facing[0] == "+" else 0.125
    assert np.array_equal(boxes_of(voxels, front(facing=facing))[0].mean(axis=0), expected)


def test_stairs_climb_the_way_that_they_face():
    voxels = vx.BrickWorld()
    stairs = voxels.blocks.add("stairs", shape="stairs")
    grid = filled(boxes_of(voxels, stairs(facing="-x")))
    assert grid[:8].all() and grid[8:, :8].all() and not grid[8:, 8:].any()


def test_fences_join_their_kind_and_full_sides():
    voxels = vx.BrickWorld()
    fence, other = (voxels.blocks.add(name, shape="fence") for name in ("oak", "birch"))
    pane, slab, stairs = (voxels.blocks.add(s, shape=s) for s in ("pane", "slab", "stairs"))
    mist = voxels.blocks.add("mist", solid=False)
    joins = {other: True, 999: True, stairs(facing="-x"): True}
    joins |= dict.fromkeys([stairs(facing="+x"), pane, slab, mist, 0], False)
    for value, joined in joins.items():
        voxels.set(0, -1, -1, value)
        assert (boxes_of(voxels, fence)[..., 0].max() == 1) == joined
        hit = voxels.raycast((-0.1, 1, -0.5), (0, -1, 0))
        assert (hit is not None) == joined


def test_a_model_keeps_its_proportions_colors_and_glow():
    voxels, glow = vx.BrickWorld(), vx.RoleMaterial(emission=4)
    roles = [vx.Role("stick", (0.5, 0.25, 0)), vx.Role("flame", "#ff0", material=glow)]
    model = vx.EntityModel.from_array([[[1], [1], [1], [2]]], roles)
    torch = voxels.blocks.add("torch", shape=vx.Entity("torch", "prop", model))
    assert boxes_of(voxels, torch).tolist() == [[[0.375, 0, 0.375], [0.625, 1, 0.625]]]
    faces = voxels.palette.block_tables.faces
    (top,), (foot,) = (np.flatnonzero(faces.side[6:] == side) + 6 for side in (2, 3))
    assert faces.colors[[top, foot]].tolist() == [[1, 1, 0, 1], [0.5, 0.25, 0, 1]]
    assert faces.materials[[top, foot], 2].tolist() == [4, -1]


def test_a_mesh_gets_boxes_that_follow_it():
    voxels = vx.BrickWorld()
    points = [(0, 0, 0), (1, 0, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)]
    triangles = [0, 1, 3, 0, 3, 2, 2, 3, 5, 2, 5, 4, 0, 4, 5, 0, 5, 1, 0, 2, 4, 1, 5, 3]
    ramp = voxels.blocks.add("ramp", shape=mesh(points, triangles))
    assert filled(boxes_of(voxels, ramp)).sum(axis=1).tolist() == [list(range(1, 17))] * 16
    tables = voxels.palette.block_tables
    form = tables.shapes.form[ramp]
    assert tables.faces.full_sides[form] == 8 | 16
    assert np.array_equal(bits(tables.faces.cover[form, 0]), np.tri(16, k=-1, dtype=bool))
    box = voxels.blocks.add("box", shape=shapes.box())
    assert boxes_of(voxels, box).tolist() == [[[0, 0, 0], [1, 1, 1]]]
    with pytest.raises(ValueError, match="fits one cell"):
        big = mesh(np.multiply(points, 2), triangles)
        voxels.blocks.add("big", shape=big)


def test_tables_only_grow_and_follow_the_palette():
    voxels = vx.BrickWorld()
    palette = voxels.palette
    assert palette.block_tables is None and tables_of([vx.Role("a", "#000")]) is None
    voxels.set(0, 0, 0, voxels.blocks.add("stairs", shape="stairs"))
    old, meshes = palette.block_tables, palette.media_revision
    plain = palette.add("#fff")
    assert palette.block_tables is old
    voxels.blocks.add("fence", shape="fence")
    new = palette.block_tables
    assert np.array_equal(new.faces.corners[: len(old.faces.corners)], old.faces.corners)
    assert palette.media_revision == meshes
    palette.set_role(plain, vx.Role("sea", "#00f", material=vx.RoleMaterial(liquid=True)))
    assert np.array_equal(palette.block_tables.shapes.solid, palette.solid)
    palette.set_role(1, vx.Role("plain", "#fff"))
    assert palette.media_revision > meshes and palette.block_tables.shapes.form[1] == 1


def test_a_current_runs_downhill_and_through_a_flooded_block():
    voxels = vx.BrickWorld()
    water = voxels.blocks.add("water", liquid=vx.Liquid())
    fence = voxels.blocks.add("fence", shape="fence", floods=water)(flooded=True)
    liquids, at = voxels.palette.block_tables.liquids, [water(level=n) for n in range(8)]

    def along(row):
        cells = zip(row, row[1:], row[2:], strict=False)
        return [
            kernels.current.py_func(liquids, own, ahead, behind, 0, 0)
            for behind, own, ahead in cells
        ]

    with patch.multiple(
        kernels, _slope=kernels._slope.py_func, _has_level=kernels._has_level.py_func
    ):
        assert along([at[1], at[2], fence, at[4], at[5], 0]) == [(1, 0, 0)] * 4
        assert along([at[2], at[1], water(falling=True), at[1], at[2]]) == [
            (-1, 0, 0),
            (0, -1, 0),
            (1, 0, 0),
        ]
        assert along([0, at[0], fence, at[0], at[0], water(falling=True)]) == [(0, 0, 0)] * 4
