import json
import os
import subprocess
from itertools import product

import numpy as np
import pytest

from tecs.gfx import Mesh, MeshMaterial, models
from tecs.gfx._material import Image, TextureMap
from tecs.support._color import linear_to_srgb
from tests.corpus import ROOT
from tests.scenes import colors, lump
from voxolith import Box, BrickWorld, Entity, EntityModel, Role, RoleMaterial, entity_from_vox
from voxolith.formats import entity_from_region, export_model, export_region, voxelize
from voxolith.formats._export import entity_to_glb, rig_to_glb
from voxolith.formats.glb import GlbWriter
from voxolith.generators import animal

LOOKS = [
    Role("lamp", "#ff8000", material=RoleMaterial(emission=4)),
    Role("steel", "#808080", material=RoleMaterial(metallic=1, roughness=0.25)),
    Role("pane", "#00ffff", material=RoleMaterial(opacity=0.5)),
    Role("sign", "#ffffff", material=RoleMaterial(unlit=True)),
]
SAMPLER = Entity("looks", "model", EntityModel.from_array([[[1, 2, 3, 4]]], LOOKS))


def faces_of_file(path):
    """Return (cell, outward direction) -> 0xRRGGBB for each unit face of a .glb's quads."""
    instance, faces = models.load(path).new_instance(), {}
    tints = np.concatenate([p.mesh.colors[p.mesh.indices[::6], :3] for p in instance.primitives])
    for quad, tint in zip(instance.posed_triangles().reshape(-1, 6, 3), tints, strict=True):
        normal = np.sign(np.cross(quad[1] - quad[0], quad[2] - quad[0])).astype(int)
        lo, hi = quad.min(axis=0) - (normal > 0), quad.max(axis=0) + (normal < 0)
        for cell in product(*map(range, lo.astype(int), hi.astype(int))):
            key = cell, tuple(normal)
            assert key not in faces
            faces[key] = np.rint(linear_to_srgb(tint) * 255) @ (65536, 256, 1)
    return faces


def faces_of_world(voxels, box):
    cells = {tuple(np.add(c, box.lo)): v for c, v in np.ndenumerate(colors(voxels, box)) if v >= 0}
    ways = [tuple(way) for way in np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])]
    return {(c, w): v for c, v in cells.items() for w in ways if tuple(np.add(c, w)) not in cells}


def stamped(entity):
    voxels = BrickWorld()
    return voxels, voxels.stamp(entity, (0, 0, 0))


def test_a_glb_has_each_open_face_once_upright_and_not_mirrored(tmp_path):
    voxels, box = stamped(entity := lump(1, (6, 5, 4)))
    export_model(tmp_path / "a.glb", entity)
    assert faces_of_file(tmp_path / "a.glb") == faces_of_world(voxels, box)
    voxels.fill(Box((-9, -3, -2), (9, 1, 1)), 1)
    box = Box((-7, -2, -1), (2, 4, 9))  # across the seams of the tiles
    export_region(tmp_path / "b.GLB", voxels, box)
    assert faces_of_file(tmp_path / "b.GLB") == faces_of_world(voxels, box)


@pytest.mark.parametrize("seed", range(8))
def test_a_region_is_its_cells_cropped(seed):
    rng, voxels = np.random.default_rng(seed), BrickWorld()
    for _ in range(6):
        voxels.stamp(lump(seed, (9, 5, 7)), rng.integers(-40, 40, 3))
    box = Box(rng.integers(-60, -20, 3), rng.integers(20, 60, 3))
    cells = colors(voxels, box)
    tight = tuple(slice(axis.min(), axis.max() + 1) for axis in np.nonzero(cells >= 0))
    assert np.array_equal(colors(*stamped(entity_from_region(voxels, box))), cells[tight])


def test_materials(tmp_path):
    export_model(tmp_path / "a.glb", SAMPLER)
    found = {material.name: material for material in models.load(tmp_path / "a.glb").materials}
    assert found["emissive"].emissive == pytest.approx((4, 0.863, 0), abs=1e-3)
    assert (found["metal"].metallic, found["metal"].roughness) == (1, 0.25)
    assert (found["glass"].alpha_mode, found["glass"].base_color[3]) == ("blend", 0.5)
    assert found["unlit"].model == models.MATERIAL_UNLIT
    back = voxelize(models.load(tmp_path / "a.glb"), resolution=4).model
    lamp, steel, pane, sign = (back.roles[value - 1].material for value in back.data)
    assert (lamp.emission, steel.metallic, pane.opacity, sign.unlit) == (4, 1, 0.5, True)


def test_a_region_with_too_many_colours_merges_the_nearest(caplog):
    voxels = BrickWorld()
    for x in range(400):
        voxels.set(x - 77, x % 3, 5, voxels.palette.add((x % 20 / 19, x // 20 / 19, 0)))
    model = entity_from_region(voxels).model
    cells = model.to_array()[np.arange(400), np.arange(400) % 3, 0]
    got = np.array([model.roles[value - 1].color for value in cells])
    assert model.size == (400, 3, 1) and len(model.roles) == 255 and "400" in caplog.text
    assert abs(got - [role.color for role in voxels.palette]).max() < 0.11
    with pytest.raises(ValueError, match="no voxels to export in that box"):
        entity_from_region(voxels, Box((0, 9, 0), (9, 19, 9)))


def test_voxelising_an_exported_model_gives_it_back(tmp_path):
    entity = lump(2, (7, 2, 5))  # so thin that every voxel shows
    export_model(tmp_path / "a.glb", entity)
    back = voxelize(models.load(tmp_path / "a.glb"), resolution=7)
    assert np.array_equal(colors(*stamped(back)), colors(*stamped(entity)))


def model_of(path, corners, material=None, uv=None):
    positions = np.array(corners, np.float32).reshape(-1, 3)
    mesh, writer = Mesh("m", positions, np.arange(len(positions), dtype="u4"), uv0=uv), GlbWriter()
    writer.add_node(mesh=writer.add_mesh("m", [(mesh, material)]))
    path.write_bytes(writer.to_bytes())
    return models.load(path)


@pytest.mark.parametrize("seed", range(4))
def test_a_tetrahedron_is_watertight_and_tight(tmp_path, seed):
    rng = np.random.default_rng(seed)
    points = np.array([(0, 0, 0), (1, 1, 0), (1, 0, 1), (0, 1, 1)]) + rng.random((4, 3)) * 0.5
    faces = [(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)]
    model = model_of(tmp_path / "t.glb", points[np.array(faces)])
    shell, solid = (voxelize(model, resolution=24, filled=f).model.to_array() > 0 for f in (0, 1))
    points = (points - points.min(axis=0)) * 24 / np.ptp(points, axis=0).max()
    samples = np.concatenate([rng.dirichlet([0.5] * 3, 60000) @ points[list(f)] for f in faces])
    sampled = np.zeros_like(shell)
    sampled[tuple(np.minimum(samples.astype(int), np.subtract(shell.shape, 1)).T)] = True
    assert (sampled & ~shell).sum() <= 2 and (shell & ~sampled).sum() < 0.08 * shell.sum()
    middles = np.indices(shell.shape).reshape(3, -1).T + 0.5
    weights = np.linalg.solve(np.c_[points, np.ones(4)].T, np.c_[middles, np.ones(len(middles))].T)
    assert np.array_equal(solid, shell | (weights > 0).all(axis=0).reshape(shell.shape))


def test_textures_colour_and_cut_voxels(tmp_path):
    pixels = np.array(
        [[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (9, 9, 9, 0)]], "u1"
    )
    material = MeshMaterial(base_map=TextureMap(Image(pixels)), alpha_mode="mask")
    uv = np.array([(0, 1), (1, 1), (1, 0), (0, 1), (1, 0), (0, 0)], np.float32)
    model = model_of(tmp_path / "q.glb", [(u, 1 - v, 0) for u, v in uv], material, uv)
    voxels, _ = stamped(voxelize(model, resolution=2))
    seen = colors(voxels, Box((-1, 0, 0), (1, 2, 1)))[..., 0]
    assert seen.tolist() == [[0x0000FF, 0xFF0000], [-1, 0x00FF00]]


VALIDATE = """
const validator = require("gltf-validator"), fs = require("fs");
const check = file => validator.validateBytes(new Uint8Array(fs.readFileSync(file)));
Promise.all(process.argv.slice(1).map(check))
  .then(reports => console.log(JSON.stringify(reports.map(r => r.issues.messages))));
"""


@pytest.mark.skipif("GLTF_VALIDATOR" not in os.environ, reason="GLTF_VALIDATOR is not set")
def test_exports_pass_the_khronos_validator(tmp_path):
    empty = Entity("empty", "model", EntityModel((0, 0, 0)))
    for entity in (SAMPLER, empty, *map(entity_from_vox, ROOT.glob("assets/*.vox"))):
        export_model(tmp_path / f"{entity.id}.glb", entity)
    export_region(tmp_path / "region.glb", stamped(SAMPLER)[0])
    files, env = list(tmp_path.iterdir()), {**os.environ, "NODE_PATH": os.environ["GLTF_VALIDATOR"]}
    reports = json.loads(subprocess.check_output(["node", "-e", VALIDATE, *files], env=env))
    assert len(reports) == len(files) > 3
    assert [message for report in reports for message in report if message["severity"] < 2] == []


def test_a_rig_becomes_nodes_that_stand_as_the_model_does(tmp_path):
    sheep, ends = animal(1), []
    for write in (entity_to_glb, rig_to_glb):
        (path := tmp_path / f"{write.__name__}.glb").write_bytes(write(sheep))
        model = models.load(path)
        corners = model.new_instance().posed_triangles().reshape(-1, 3)
        ends.append([corners.min(axis=0), corners.max(axis=0)])
    assert np.allclose(*ends, atol=1e-4)
    assert [clip.name for clip in model.animations] == [clip.name for clip in sheep.clips]
