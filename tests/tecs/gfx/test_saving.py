import dataclasses
import gc
from pathlib import Path

import numpy as np
import pytest

from tecs import AssetError, World
from tecs.gfx import (
    Lighting,
    Mesh,
    MeshMaterial,
    MeshMorph,
    MeshSkin,
    ModelNode,
    PickTag,
    models,
    shapes,
)
from tecs.gfx._authoring import _MATERIALS, _MESHES
from tecs.gfx._environment import ENVIRONMENTS
from tecs.gfx._material import DEFAULT_MATERIAL, Image, TextureMap
from tecs.gfx.animation._model import on_one_joint
from tecs.support import _asset_paths
from tests.drawing import square

KNIGHT = Path(__file__).parents[3] / "assets" / "knight.glb"


def again(*values):
    world, other = World(), World()
    ids = [world.spawn(value) for value in values]
    other.load_snapshot(world.save_snapshot())
    return [other.get(i, type(value)) for i, value in zip(ids, values, strict=True)]


def test_shapes_names_and_files_give_the_very_same_assets():
    knight = models.load(KNIGHT)
    assets = [shapes.box(), DEFAULT_MATERIAL, square(), models.new_material(name="kept")]
    assets += [*knight.meshes, *knight.materials, on_one_joint(shapes.plane())]
    assert again(*assets) == assets


def test_a_retuned_material_keeps_its_changes_through_two_saves():
    tuned = models.load(KNIGHT, material=lambda m: setattr(m, "roughness", 0.125)).materials[-1]
    gc.collect()
    [twice] = again(*again(tuned))
    plain = models.load(KNIGHT).materials[-1]
    assert twice.roughness == 0.125 != plain.roughness and twice.base_color == plain.base_color


@pytest.mark.parametrize("registry", [_MESHES, _MATERIALS, ENVIRONMENTS])
def test_a_name_that_is_not_registered_is_refused(registry, monkeypatch):
    world = World()
    entity = world.spawn(square(), models.new_material(name="square"))
    monkeypatch.setitem(ENVIRONMENTS, "square", object())
    world.resources.add(Lighting(environment="square"))
    data = world.save_snapshot()
    monkeypatch.delitem(registry, "square")
    with pytest.raises(AssetError, match="'square'"):
        world.load_snapshot(data)
    assert world.has(entity, Mesh)


def test_an_asset_that_lost_its_name_or_never_had_one_is_saved_by_value():
    old, paint = square(colors=np.full((4, 4), 0.25)), models.new_material(name="p", metallic=0.5)
    new, _ = square(), models.new_material(name="p")
    image = Image(np.arange(24, dtype=np.uint8).reshape(2, 3, 4))
    mesh, material, mapped = again(old, paint, MeshMaterial(base_map=TextureMap(image, 1)))
    assert np.array_equal(mesh.colors, old.colors) and _MESHES["square"] is new
    assert material.metallic == 0.5 and mapped.base_map.uv_set == 1
    assert np.array_equal(mapped.base_map.image.pixels, image.pixels)


@pytest.mark.parametrize(
    "damage",
    [
        {"indices": np.array([0, 1, 4], np.uint32)},
        {"normals": np.zeros((3, 3), np.float32)},
        {"joints": np.zeros((4, 4), np.uint16)},
        {"morph_targets": np.zeros((1, 5, 3), np.float32)},
    ],
)
def test_a_damaged_mesh_is_refused(damage):
    with pytest.raises(AssetError, match="damaged"):
        again(dataclasses.replace(square(), **damage))


def test_poses_are_saved_by_value_and_stay_shared():
    matrices = np.tile(np.eye(4), (2, 1, 1))
    matrices[:, :3, 3] = (1e7, 2, 3), (1e7 + 0.25, 5, 6)
    skin = MeshSkin(matrices)
    a, b, morph, rigid, tag = again(skin, skin, MeshMorph([1, -2]), MeshSkin(), PickTag({"a": 1}))
    assert a is b and a.pool_offset != skin.pool_offset and np.array_equal(a.matrices, matrices)
    assert (morph.weights.tolist(), len(rigid), tag) == ([1, -2], 0, {"a": 1})


def test_a_save_looks_for_a_file_once_however_many_use_it(monkeypatch):
    looked, paths_to = [], _asset_paths._paths_to
    monkeypatch.setattr(_asset_paths, "_paths_to", lambda it: looked.append(it) or paths_to(it))
    knight, world = models.load(KNIGHT), World()
    for _ in range(5):
        world.spawn(ModelNode(knight))
    for saves in (1, 2):
        world.save_snapshot()
        assert len(looked) == saves
