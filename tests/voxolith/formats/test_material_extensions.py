"""Glass and specular-glossiness through the .glb writer and the voxelizer."""

import numpy as np
import pytest

from tecs.gfx import Image, MeshMaterial, TextureMap, models, shapes
from voxolith.formats import voxelize
from voxolith.formats.glb import GlbWriter


def written(folder, **fields):
    writer = GlbWriter()
    writer.add_node(mesh=writer.add_mesh("box", [(shapes.box(), MeshMaterial(**fields))]))
    (folder / "box.glb").write_bytes(writer.to_bytes())
    return models.load(folder / "box.glb")


def test_their_factors_and_maps_are_written(tmp_path):
    factors = {"transmission": 0.5, "ior": 1.25, "thickness": 2, "attenuation_distance": 3}
    factors |= {"attenuation_color": (1, 0.5, 0), "specular": (0.25, 0.5, 1), "roughness": 0.25}
    names = ("base_map", "transmission_map", "thickness_map", "specular_glossiness_map")
    maps = {n: TextureMap(Image(np.full((1, 1, 4), i, np.uint8))) for i, n in enumerate(names)}
    [material] = written(tmp_path, **factors, **maps).materials
    assert {name: getattr(material, name) for name in factors} == factors
    assert [getattr(material, name).image.pixels[0, 0, 0] for name in names] == [0, 1, 2, 3]


def test_glass_becomes_clear_voxels(tmp_path):
    [role] = voxelize(written(tmp_path, transmission=0.5), resolution=2).model.roles
    assert role.material.opacity == 0.5


def test_a_glossy_metal_keeps_its_color(tmp_path):
    gold = written(tmp_path, base_color=(0, 0, 0, 1), specular=(1, 0.216, 0), roughness=0.2)
    [role] = voxelize(gold, resolution=2).model.roles
    assert role.material.metallic == 1 and role.color == pytest.approx((1, 128 / 255, 0))
