import dataclasses
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs import AssetError, Transform3D
from tecs.ecs._container import unseal
from tecs.gfx import Fog, MeshInstances, MeshNode, ModelNode, Renderable3D, models, shapes
from tests.drawing import look, square

ROOT = Path(__file__).parents[2]
ASSETS = ROOT / "assets"

LOADER = """
import sys, numpy as np, voxolith as vx
from tecs.gfx import models
models.new_material(name="saved.red", base_color=(1, 0.1, 0))
with vx.App((160, 90), offscreen=True) as app:
    app.world.batch_spawn(5, vx.VoxelInstance(vx.generators.rock(seed=1)))
    app.step()
    app.world.load_snapshot(open(sys.argv[1], "rb").read())
    frame = app.capture()
    np.savez(sys.argv[2], **vars(frame), camera=app.camera, hour=app.lighting.time_of_day)
"""


def test_a_saved_scene_draws_the_same_picture_in_a_new_process(tmp_path):
    with vx.App((160, 90), offscreen=True) as app:
        world = app.world
        app.camera = world.spawn(tecs.gfx.Camera3D)
        look(app, (1, 5, 11), (0, 1, 0))
        app.lighting.time_of_day, app.lighting.fog = 16, Fog(8, 40)
        app.lighting.sun_color = (1, 0.8, 0.9)
        floor = world.spawn(shapes.plane(), Renderable3D, Transform3D(scale=(16, 1, 9)))
        red = models.new_material(name="saved.red", base_color=(1, 0.1, 0))
        row = MeshNode(world, shapes.sphere(), red)
        row.instances = MeshInstances(3)
        row.instances.position = [(-5, 0.5, 3), (-3, 0.5, 3), (5, 0.5, -3)]
        row.levels_of_detail.add(shapes.box(), 13)
        sign = MeshNode(world, square(morph_targets=np.tile((0, 1.0, 0), (1, 4, 1))))
        sign.morph_weights = [3.5]
        sign.transform = Transform3D((6, 0, -2))
        square()  # takes the name away from the sign's mesh
        hero = ModelNode(models.load(ASSETS / "hero.glb"), "Walk", time=0.3)
        walker = world.spawn(hero, Transform3D((1, 0, 5), scale=(0.3,) * 3))
        knight = models.load(ASSETS / "knight.glb", material=lambda m: setattr(m, "model", 1))
        posed = knight.new_instance()
        posed.sample(0, 0.4)
        for p in posed.primitives:
            world.spawn(p.transform, p.mesh, p.bounds, p.material, p.skin, p.morph, Renderable3D)
        voxel = [
            world.spawn(vx.VoxelInstance(entity), Transform3D((x, 0, 0), scale=(0.12,) * 3))
            for x, entity in [
                (-4, vx.entity_from_vox(ASSETS / "house.vox")),
                (4, vx.generators.rock(seed=3)),
            ]
        ]
        before, camera = app.capture(), app.camera
        (tmp_path / "scene").write_bytes(world.save_snapshot())
    assert {floor, row.entity, sign.entity, walker, *voxel} < set(before.entity.flat)
    command = [sys.executable, "-c", LOADER, tmp_path / "scene", tmp_path / "after.npz"]
    subprocess.run(command, check=True, cwd=ROOT)
    after = np.load(tmp_path / "after.npz")
    assert (after["camera"], after["hour"]) == (camera, 16)
    assert np.array_equal(after["entity"], before.entity)
    assert np.allclose(after["depth"], before.depth, rtol=1e-5)
    assert np.abs(after["color"].astype(int) - before.color).max() <= 1


def saved(*entities):
    world = tecs.World()
    return [world.spawn(vx.VoxelInstance(e)) for e in entities], world.save_snapshot()


def loaded(ids, data):
    world = tecs.World()
    world.load_snapshot(data)
    return [world.get(i, vx.VoxelInstance).entity for i in ids]


def by_path(data):
    return "voxolith.VoxImport" in [name for name, _ in unseal(memoryview(data), 2**30)[0]["types"]]


def assert_same(a, b):
    assert (a.id, a.kind, a.meta, a.rig) == (b.id, b.kind, b.meta, b.rig)
    a, b = a.model, b.model
    assert (a.anchor, a.roles, a.sparse is None) == (b.anchor, b.roles, b.sparse is None)
    assert np.array_equal(a.to_array(), b.to_array())
    assert np.array_equal(a.bone_array(), b.bone_array())


@pytest.mark.parametrize("anchor", ["base", "centre", "scene", (1, 2.5, 3)])
def test_an_import_is_saved_by_path_with_its_options(anchor):
    house = vx.entity_from_vox(ASSETS / "house.vox", id="a", anchor=anchor, role_prefix="x.y")
    ids, data = saved(house, house, dataclasses.replace(house, id="b"))
    one, two, other = loaded(ids, data)
    assert by_path(data) and one is two and other.model is one.model and other.id == "b"
    assert_same(house, one)


def test_what_the_file_would_not_give_is_embedded(tmp_path):
    path = shutil.copy(ASSETS / "house.vox", tmp_path)
    house = vx.entity_from_vox(path)
    mirrored = vx.EntityModel.from_array(house.model.to_array()[::-1, ::-1], house.model.roles)
    others = [
        vx.entities_from_vox(path)[0].entity,
        dataclasses.replace(house, model=mirrored),
        dataclasses.replace(house, model=house.model.to_sparse()),
        vx.entity_from_vox(Path(path).read_bytes()),
    ]
    assert not by_path(saved(*others)[1])
    on_file = saved(house)
    shutil.copy(ASSETS / "tree.vox", path)
    ids, data = saved(house, *others)
    Path(path).unlink()
    for pair in zip([house, *others], loaded(ids, data), strict=True):
        assert_same(*pair)
    with pytest.raises(AssetError, match=r"house\.vox"):
        loaded(*on_file)


def test_a_moved_game_finds_its_files(tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    house = vx.entity_from_vox(shutil.copy(ASSETS / "house.vox", "house.vox"))
    ids, data = saved(house)
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir((tmp_path / "old").rename(tmp_path / "new"))
    assert_same(house, loaded(ids, data)[0])


def test_a_rig_and_its_clips_are_embedded():
    animal = vx.generators.animal(seed=2)
    [again] = loaded(*saved(animal))
    assert_same(animal, again)
    for a, b in zip(animal.clips, again.clips, strict=True):
        assert (a.name, a.duration, a.loop) == (b.name, b.duration, b.loop)
        for x, y in zip(a.tracks, b.tracks, strict=True):
            assert (x.bone, x.path, x.interpolation) == (y.bone, y.path, y.interpolation)
            assert np.array_equal(x.times, y.times) and np.allclose(x.values, y.values)


def test_a_role_keeps_its_material_and_texture():
    pixels = np.arange(18).reshape(2, 3, 3)
    role = vx.Role("a", "#123", "A", vx.RoleMaterial(hardness=np.inf), texture=pixels)
    block = vx.Entity("block", "model", vx.EntityModel.from_array([[[1]]], [role]))
    assert loaded(*saved(block))[0].model.roles == (role,)
