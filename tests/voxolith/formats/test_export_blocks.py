"""Blocks and textures in exported .glb files, read back with the glTF loader."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tecs.gfx import models
from tests.voxolith.meshing.block_reference import block_world, jumble
from voxolith import (
    Box,
    BrickWorld,
    Entity,
    EntityModel,
    Role,
    RoleMaterial,
    RoleTexture,
    entity_from_region,
    entity_from_vox,
    export_model,
    export_region,
    mesh_voxels,
)


def picture(seed, height=4):
    return np.random.default_rng(seed).integers(0, 256, (height, 4, 4), np.uint8)


@pytest.fixture
def exported(tmp_path):
    def export(source):
        (export_model if isinstance(source, Entity) else export_region)(tmp_path / "a.glb", source)
        return models.load(tmp_path / "a.glb").new_instance()

    return export


def moments(triangles):
    """Return sums that do not depend on how a surface is cut up: areas, and where they lie."""
    a, b, c = np.moveaxis(triangles.astype(float), 1, 0)
    areas = np.cross(b - a, c - a) / 2
    return np.vstack([abs(areas).sum(axis=0), (a + b + c).T / 3 @ abs(areas), areas.sum(axis=0)])


def texel_at(instance, point, normal):
    """Return the texel that a point of the surface shows."""
    triangles = iter(instance.posed_triangles())
    for part in instance.primitives:
        for indices in part.mesh.indices.reshape(-1, 3):
            corners = next(triangles)
            if part.mesh.normals[indices[0]] @ normal < 0.99:
                continue
            matrix = np.column_stack([*(corners[1:] - corners[0]), normal])
            s, t, off = np.linalg.solve(matrix, point - corners[0])
            if min(s, t, 1 - s - t) >= 0 and abs(off) < 1e-5:
                u, v = np.array([1 - s - t, s, t]) @ part.mesh.uv0[indices] % 1
                pixels = part.material.base_map.image.pixels
                return pixels[int(v * len(pixels)), int(u * pixels.shape[1])]
    raise AssertionError(f"no face at {point}")


@pytest.mark.parametrize("seed", range(4))
def test_shapes_and_liquids_cross_the_seams_of_tiles(exported, seed):
    world, kinds = block_world()
    cells, origin = jumble(seed, (6, 6, 6), kinds), (-3, -3, -3)
    cells[:, 5] = kinds["water"][0]
    world.write(origin, cells)
    mesh = mesh_voxels(cells, palette=world.palette)
    parts = [
        it.corners.reshape(-1, 3)[it.triangles()] for it in (mesh.unpack(), mesh.unpack_faces())
    ]
    expected = moments(np.concatenate(parts) + origin)
    assert_allclose(moments(exported(world).posed_triangles()), expected, atol=1e-3)


@pytest.mark.parametrize("as_block", [False, True])
def test_textures_stand_upright_and_repeat_each_cell(exported, as_block):
    side, top, world = picture(1), picture(2), BrickWorld()
    texture = RoleTexture(side, top=top)
    if as_block:
        value = world.blocks.add("grass", texture=texture)
    else:
        value = world.palette.add(Role("grass", "#ffffff", texture=texture))
    world.fill(Box((-2, 0, 0), (3, 2, 2)), value)
    instance = exported(world)
    assert_array_equal(texel_at(instance, (-0.9, 1.6, 2), (0, 0, 1)), side[1, 0])
    assert_array_equal(texel_at(instance, (2.1, 0.9, 0), (0, 0, -1)), side[0, 3])
    assert_array_equal(texel_at(instance, (3, 0.1, 1.6), (1, 0, 0)), side[3, 1])
    assert_array_equal(texel_at(instance, (1.6, 2, 1.1), (0, 1, 0)), top[0, 2])
    assert {part.material.base_map.magnify for part in instance.primitives} == {"nearest"}


def test_a_turned_cube_shows_what_a_turned_box_does(exported):
    world, texture = BrickWorld(), RoleTexture(picture(1), top=picture(2), bottom=picture(3))
    look = {"texture": texture, "states": {"axis": ("y", "x", "z")}}
    log = world.blocks.add("log", **look)
    box = world.blocks.add("box", shape=[((0, 0, 0), (1, 1, 1))], **look)
    world.fill(Box((0, 0, 0), (2, 2, 2)), log(axis="x"))
    world.fill(Box((4, 0, 0), (6, 2, 2)), box(axis="x"))
    instance = exported(world)
    for normal in np.vstack([np.eye(3), -np.eye(3)]):
        point = np.where(normal, 1 + normal, (1.1, 0.35, 1.6))
        expected = texel_at(instance, np.add(point, (4, 0, 0)), normal)
        assert_array_equal(texel_at(instance, point, normal), expected)
    end = texel_at(instance, (2, 0.35, 1.6), (1, 0, 0))
    assert (texture.top == end).all(axis=2).any()


def test_a_models_cut_outs_are_masked_and_show_their_first_frame(exported):
    world, strip = BrickWorld(), picture(4, height=8)
    fire = world.blocks.add(
        "fire", texture=RoleTexture(strip, frames=2), shape="cross", cutout=True
    )
    model = EntityModel.from_array([[[1]]], [world.palette[fire]])
    (part,) = exported(Entity("fire", "model", model)).primitives
    assert (part.material.alpha_mode, len(part.mesh.indices)) == ("mask", 4 * 6)
    assert_array_equal(part.material.base_map.image.pixels, strip[:4])


def test_a_voxel_shape_keeps_its_colors_and_its_glow(exported):
    roles = [Role("stick", "#0000ff"), Role("flame", "#ff0000", material=RoleMaterial(emission=3))]
    torch = Entity("torch", "model", EntityModel.from_array([[[1], [2]]], roles))
    world = BrickWorld()
    world.set(0, 0, 0, world.blocks.add("torch", shape=torch))
    stick, flame = exported(world).primitives
    assert_allclose(stick.mesh.colors, np.tile([0, 0, 1, 1], (20, 1)), atol=1e-6)
    assert_allclose(
        [stick.material.emissive, flame.material.emissive], [(0, 0, 0), (3, 0, 0)], atol=1e-6
    )


@pytest.mark.parametrize("as_entity", [False, True])
def test_a_vox_file_has_the_mean_color_of_a_block(tmp_path, as_entity, caplog):
    voxels, path = BrickWorld(), tmp_path / "a.vox"
    texture = np.full((4, 4, 3), (200, 100, 0))
    voxels.set(0, 0, 0, voxels.blocks.add("brick", texture=texture, shape="stairs"))
    if as_entity:
        export_model(path, entity_from_region(voxels))
    else:
        export_region(path, voxels)
    (role,) = entity_from_vox(path).model.roles
    assert np.multiply(role.color, 255) == pytest.approx((200, 100, 0), abs=2)
    assert len(caplog.messages) == 1
