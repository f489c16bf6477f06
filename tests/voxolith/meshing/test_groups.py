"""The rooms and groups that culling rests on, against a flood of single cells."""

import itertools

import numpy as np
import pytest

from voxolith.meshing import ChunkMesher, Quads, VoxelMesh, mesh_chunk
from voxolith.meshing import group_layout as at
from voxolith.model import Role, RoleMaterial
from voxolith.world import CHUNK, Box, BrickWorld

NORMALS = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])


def rock_with_holes(seed, holes, *, blocks):
    """Return a world, and whether each cell of chunk (0, 0, 0) and its rim is open."""
    world, rng = BrickWorld(), np.random.default_rng(seed)
    rock = world.palette.add("#808080")
    fills = [0, 0, world.palette.add(Role("glass", "#fff", material=RoleMaterial(opacity=0.5)))]
    if blocks:
        fills += [world.blocks.add("leaves", cutout=True), world.blocks.add("slab", shape="slab")]
    cells = np.full((CHUNK + 2,) * 3, rock)
    for corner, size in zip(
        rng.integers(-3, 33, (holes, 3)), rng.integers(4, 12, (holes, 3)), strict=True
    ):
        cells[tuple(map(slice, corner.clip(0), corner + size))] = rng.choice(fills)
    world.write((-1, -1, -1), cells)
    return world, cells != rock


def connected(is_open):
    """Label cells by spreading the greatest number to each neighbor until nothing changes."""
    labels = np.pad(np.arange(1, is_open.size + 1).reshape(is_open.shape) * is_open, 1)
    while True:
        around = [np.roll(labels, step, axis) for axis in range(3) for step in (-1, 1)]
        spread = np.max([labels, *around], axis=0) * (labels > 0)
        if np.array_equal(spread, labels):
            return labels[1:-1, 1:-1, 1:-1]
        labels = spread


def grouped(world):
    with ChunkMesher(world, threads=1) as mesher:
        mesher.restrict([(0, 0, 0)])
        return dict(mesher.update((0, 0, 0), wait=True))[0, 0, 0]


def unpacked(quads):
    return VoxelMesh(
        quads, Quads(quads.words[:0], quads.tile_origins[:0], quads.tile_ends[:0])
    ).unpack()


@pytest.mark.parametrize(("seed", "holes"), list(enumerate([2, 4, 6, 9, 12, 16, 24, 60])))
def test_groups_hold_their_quads_and_no_room_is_split(seed, holes):
    world, is_open = rock_with_holes(seed, holes, blocks=seed % 2)
    mesh, plain, labels = grouped(world), mesh_chunk(world, (0, 0, 0)), connected(is_open)
    rooms, room_of = mesh.grouping.rooms, {}
    for stream in ("opaque", "cutout"):
        quads, groups = getattr(mesh, stream), getattr(mesh.grouping, stream)
        assert sorted(quads.words.tolist()) == sorted(getattr(plain, stream).words.tolist())
        assert groups[:, at.GROUP_COUNT].sum() == len(quads)
        arrays, start = unpacked(quads), 0
        for count, face, room, *box in groups.tolist():
            own, start = slice(start, start + count), start + count
            corners = arrays.corners[own].reshape(-1, 3)
            assert (arrays.face[own] == face).all() and room < rooms[at.ROOM_COUNT]
            assert box == [*corners.min(axis=0), *corners.max(axis=0)]
            for label in labels[tuple((arrays.cell[own] + NORMALS[face] + 1).T)].tolist():
                assert label and room_of.setdefault(label, room) == room
    assert room_of

    for side in range(6):
        axis, (own, beyond) = side // 2, (1, 0) if side % 2 else (CHUNK, CHUNK + 1)
        inner, outer = (is_open.take(layer, axis)[1:-1, 1:-1] for layer in (own, beyond))
        assert rooms[at.OPEN_SIDES] >> side & 1 == inner.any()
        assert rooms[at.ROCK_BEYOND] >> side & 1 == (not outer.all())
        for (label, room), layer in itertools.product(room_of.items(), (own, beyond)):
            first, second = (np.argwhere(labels.take(layer, axis) == label) // 4).clip(0, 7).T
            patches = 8 * first + second if axis == 0 else 8 * second + first
            mask = int(rooms[at.FIRST_ROOM + at.ROOM_WORDS * room + side])
            assert all(mask >> patch & 1 for patch in patches.tolist())


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("wall", [14, 15])
def test_a_wall_three_cells_thick_parts_two_rooms(axis, wall):
    world, low, high = BrickWorld(), [-8] * 3, [40] * 3
    low[axis], high[axis] = wall, wall + 3
    world.fill(Box(low, high), 1)
    assert len(set(grouped(world).grouping.opaque[:, at.GROUP_ROOM].tolist())) == 2
    world.fill(
        Box([9 if i != axis else 0 for i in range(3)], [10 if i != axis else 32 for i in range(3)]),
        0,
    )
    assert grouped(world).grouping.rooms[at.ROOM_COUNT] == 1


def test_solid_blocks_are_those_with_no_open_cell():
    cells = np.random.default_rng(0).random((34, 34, 34)) > 0.01
    world = BrickWorld()
    world.write((-1, -1, -1), cells * np.uint16(world.palette.add("#888")))
    words = grouped(world).grouping.rooms[at.SOLID_BLOCKS : at.FIRST_ROOM]
    found = np.unpackbits(words.astype("<i8").view(np.uint8), bitorder="little").reshape(8, 8, 8)
    solid = cells[1:-1, 1:-1, 1:-1].reshape(8, 4, 8, 4, 8, 4).all(axis=(1, 3, 5))
    assert 0.3 < solid.mean() < 0.7 and np.array_equal(found.transpose(1, 2, 0), solid)
