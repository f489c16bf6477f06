"""Meshing blocks: against a slow reference, and in cases that are worked out by hand."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.voxolith.meshing.block_reference import Reference, block_world, jumble
from voxolith import Box, BrickWorld, Entity, EntityModel, Role, RoleMaterial
from voxolith.meshing import ChunkMesher, mesh_chunk, mesh_model, mesh_voxels
from voxolith.meshing._windows import OUTPUT
from voxolith.meshing._workspace import workspace
from voxolith.world import CHUNK

ORIGIN = (0, 0, 0)
WORLD, KINDS = block_world()
BLOCKS, PALETTE = WORLD.blocks, WORLD.palette
STONE, SLAB, WATER, FENCE = (BLOCKS[name] for name in ("stone", "slab", "water", "fence"))


def mesh_of(cells):
    array = np.zeros(np.max(list(cells), axis=0) + 1, np.uint16)
    for cell, value in cells.items():
        array[cell] = value
    return mesh_voxels(array, palette=PALETTE)


def normals_at(mesh, cell):
    faces = mesh.unpack_faces()
    return sorted(map(tuple, faces.normals[(faces.cell == cell).all(axis=1)].tolist()))


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_chunks_around_the_origin_equal_the_reference(seed):
    world, _ = block_world()
    cells, origin = jumble(seed, (7, 6, 7), KINDS), (-3 - seed % 2, -3, -4)
    world.write(origin, cells)
    with ChunkMesher(world) as mesher:
        meshes = [(mesh, np.multiply(key, CHUNK)) for key, mesh in mesher.update(ORIGIN, wait=True)]
    Reference(cells, PALETTE.block_tables, PALETTE.media, origin).check(meshes)


@pytest.mark.parametrize("shape", [(64, 2, 3), (67, 3, 2), (2, 66, 3), (3, 2, 66), (1, 1, 1)])
def test_arrays_equal_the_reference_whatever_was_in_memory(shape):
    tables = workspace()._quads.obj.base[: 8 * OUTPUT]
    tables[:] = np.random.default_rng(0).integers(0, 256, len(tables))
    cells = jumble(sum(shape), shape, KINDS)
    mesh = mesh_voxels(cells, palette=PALETTE)
    Reference(cells, PALETTE.block_tables, PALETTE.media).check([(mesh, ORIGIN)])


@pytest.mark.parametrize("sparse", [False, True])
def test_models_equal_the_reference(sparse):
    cells = jumble(3 + sparse, (70, 3, 2), KINDS)
    model = EntityModel.from_array(cells, PALETTE.roles)
    mesh = mesh_model(model.to_sparse() if sparse else model)
    Reference(cells, mesh.tables, PALETTE.media).check([(mesh, ORIGIN)])


def test_each_bone_keeps_the_faces_of_its_shapes():
    cells = np.full((2, 1, 1), SLAB)
    model = EntityModel.from_array(cells, PALETTE.roles, bones=np.array([0, 3]).reshape(2, 1, 1))
    assert mesh_model(model).unpack_faces().value.tolist() == [SLAB] * 6 + [SLAB | 3 << 8] * 6


def test_a_slab_hides_no_more_than_it_covers():
    mesh = mesh_of({(0, 0, 0): STONE, (0, 1, 0): SLAB, (1, 1, 0): STONE, (0, 2, 0): STONE})
    quads = mesh.unpack()
    shown = set(zip(map(tuple, quads.cell.tolist()), quads.face.tolist(), strict=True))
    assert ((0, 0, 0), 2) not in shown
    assert {((1, 1, 0), 1), ((0, 2, 0), 3)} <= shown
    assert normals_at(mesh, (0, 1, 0)) == [(-1, 0, 0), (0, 0, -1), (0, 0, 1), (0, 1, 0)]
    assert len(mesh_of({(0, 0, 0): SLAB, (1, 0, 0): SLAB})) == 10
    assert len(mesh_of({(0, 0, 0): SLAB, (1, 0, 0): SLAB(half="top")})) == 12


def test_a_wall_shades_the_near_edge_of_a_slab():
    wall = {(0, 0, z): STONE for z in range(3)}
    faces = mesh_of(wall | {(1, 0, 1): SLAB}).unpack_faces()
    (top,) = np.flatnonzero(faces.normals[:, 1] == 1)
    assert_array_equal(faces.occlusion[top], np.where(faces.corners[top, :, 0] == 1, 2, 0))


def test_shapes_have_no_occlusion_unless_asked():
    mesh = mesh_voxels(jumble(9, (6, 6, 6), KINDS), palette=PALETTE, ambient_occlusion=False)
    assert len(mesh.shapes)
    assert not mesh.unpack_faces().occlusion.any()
    assert not mesh.unpack().occlusion.any()


def test_a_fence_follows_its_neighbor_in_the_next_chunk():
    world, _ = block_world()
    world.set(-1, 0, 5, FENCE)
    with ChunkMesher(world) as mesher:

        def reach():
            return dict(mesher.update(ORIGIN))[-1, 0, 0].unpack_faces().corners[..., 0].max()

        assert reach() == CHUNK - 6 / 16
        world.set(0, 0, 5, FENCE)
        assert reach() == CHUNK
        world.set(0, 0, 5, 0)
        assert reach() == CHUNK - 6 / 16


def test_a_lake_is_one_level_face():
    cells = np.full((40, 9, 30), STONE, np.uint16)
    cells[1:-1, 1:, 1:-1] = WATER
    faces = mesh_voxels(cells, palette=PALETTE).unpack_faces()
    assert faces.normals.tolist() == [[0, 1, 0]]
    assert_allclose(faces.corners[0].min(axis=0), (1, 8.875, 1), atol=0.002)
    assert_allclose(faces.corners[0].max(axis=0), (39, 8.875, 29), atol=0.002)


def test_a_stream_slopes_without_a_step():
    faces = mesh_of({(x, 0, 0): WATER(level=x) for x in range(8)}).unpack_faces()
    tops = faces.corners[faces.normals[:, 1] > 0.5].reshape(-1, 3)
    heights = [np.unique(tops[tops[:, 0] == x, 1]) for x in range(9)]
    assert_allclose(
        np.concatenate(heights) / 0.875 * 8, [8, 8, 6.5, 5.5, 4.5, 3.5, 2.5, 1.5, 1], atol=0.05
    )


def test_the_water_in_a_slab_starts_at_its_top():
    faces = mesh_of({ORIGIN: SLAB(flooded=True)}).unpack_faces()
    assert faces.value[faces.blended].tolist() == [WATER] * 5
    assert_allclose(np.unique(faces.corners[faces.blended, :, 1]), [0.5, 0.875], atol=0.003)


def test_a_slope_that_dips_under_a_top_slab_keeps_its_whole_side():
    stream = {(x, 0, 0): WATER(level=level) for x, level in enumerate((1, 3, 6))}
    faces = mesh_of(stream | {(1, 0, 1): SLAB(half="top")}).unpack_faces()
    middle = (faces.cell == (1, 0, 0)).all(axis=1)
    front, back = (faces.corners[middle & (faces.normals[:, 2] == way), :, 1] for way in (1, -1))
    assert_array_equal(np.unique(front), np.unique(back))
    assert np.unique(front)[1] < 0.5 < front.max()


def test_faces_look_outwards():
    faces = mesh_of({ORIGIN: WATER(level=2), (2, 0, 0): SLAB}).unpack_faces()
    a, b, c = faces.corners.reshape(-1, 3)[faces.triangles().T]
    assert np.sum(a * np.cross(b, c)) / 6 == pytest.approx(0.875 * 6 / 8 + 0.5, abs=0.003)


def test_see_through_voxels_of_a_shape_are_blended():
    roles = [Role("base", "#444444"), Role("bulb", "#ffff00", material=RoleMaterial(opacity=0.5))]
    model = EntityModel.from_array(np.array([1, 2]).reshape(1, 2, 1), roles)
    world = BrickWorld()
    world.set(0, 0, 0, world.blocks.add("lamp", shape=Entity("lamp", "model", model)))
    mesh = mesh_chunk(world, ORIGIN)
    assert (len(mesh.shapes), len(mesh.blended_shapes)) == (6, 5)


@pytest.mark.parametrize(
    ("name", "faces"),
    [
        ("slab", 2 * CHUNK**3),
        ("wheat", 4 * CHUNK**3),
        ("leaves", 6 * CHUNK),
        ("water", 0),
        ("stone", 0),
    ],
)
def test_the_middle_of_a_mass_of_one_block(name, faces):
    world, _ = block_world()
    world.fill(Box((-8, -8, -8), (40, 40, 40)), BLOCKS[name])
    assert len(mesh_chunk(world, ORIGIN) or ()) == faces


def test_meshes_stay_right_when_blocks_are_added():
    world = BrickWorld()
    world.set(0, 0, 0, world.blocks.add("stairs", color="#888888", shape="stairs"))
    world.set(40, 0, 0, len(world.palette) + 1)
    with ChunkMesher(world) as mesher:
        first = dict(mesher.update(ORIGIN))
        world.blocks.add("slab", color="#888888", shape="slab")
        later = dict(mesher.update(ORIGIN))
    assert (len(first[1, 0, 0].opaque), len(later[1, 0, 0].shapes)) == (6, 6)
    stairs = first[ORIGIN].unpack_faces()
    assert_array_equal(world.palette.block_tables.faces.corners[stairs.row], stairs.corners)


def test_a_palette_is_checked():
    with pytest.raises(TypeError, match="not BrickWorld"):
        mesh_voxels([[[1]]], palette=WORLD)
    with pytest.raises(ValueError, match="not both"):
        mesh_voxels([[[1]]], palette=PALETTE, media=PALETTE.media)


def test_plain_cubes_load_nothing_for_blocks():
    code = """
import sys, voxolith as vx
vx.mesh_voxels([[[1]]])
assert "voxolith.blocks._tables" not in sys.modules
world = vx.BrickWorld()
vx.mesh_voxels([[[world.blocks.add("stone", color="#888888")]]], palette=world.palette)
assert "voxolith.meshing._block_kernel" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
