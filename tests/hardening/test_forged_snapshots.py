"""Snapshots whose checksums are right, and whose values would fail later in a kernel or a draw."""

import numpy as np
import pytest

import voxolith as vx
from tecs import AssetError, World
from tecs.ecs._container import seal, unseal
from tecs.gfx import MeshMaterial, MeshMorph, MeshSkin
from tecs.gfx._material import Image, TextureMap

IMAGE = Image(np.zeros((2, 3, 4), np.uint8))


def saved(value):
    world = World()
    world.spawn(value)
    return world.save_snapshot()


@pytest.mark.parametrize("value", [MeshSkin([np.eye(4)]), MeshMorph([1]), MeshMaterial()])
def test_fields_cannot_stand_in_for_a_codec_of_the_engine(value):
    manifest, arrays = unseal(memoryview(saved(value)), 10**6)
    entry = manifest["objects"][-1]
    del entry["data"]
    entry["fields"] = {"pool_offset": 10**9, "_count": 1}
    with pytest.raises(AssetError, match="never saved by its fields"):
        World().load_snapshot(seal(manifest, arrays))


@pytest.mark.parametrize(
    "fields",
    [
        {"base_map": TextureMap(IMAGE, wrap_u="around")},
        {"base_map": TextureMap(IMAGE, mipmaps="many")},
        {"base_map": TextureMap(None)},
        {"normal_map": np.zeros(3)},
        {"base_color": (1, 1, 1)},
        {"metallic": "shiny"},
        {"model": 7},
    ],
)
def test_a_material_that_cannot_be_drawn_is_refused(fields):
    with pytest.raises(AssetError, match="material 'odd' is damaged"):
        World().load_snapshot(saved(MeshMaterial(name="odd", **fields)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: vx.Track("root", "translation", [0, 1e300], np.zeros((2, 3))),
        lambda: vx.Track("root", "translation", [0], [(0, -1e300, 0)]),
        lambda: vx.Bone("root", (1e300, 0, 0)),
        lambda: vx.EntityModel((0, 0, 0), (), (0, 1e300, 0), []),
    ],
)
def test_numbers_that_a_clip_cannot_play_are_refused_by_their_constructors(make):
    with pytest.raises(ValueError, match=r"float32|up to 1e\+30"):
        make()
