"""The committed assets are what `tools/make_assets.py` writes, and are fit for use.

Files are compared by content, as PNG compression and the last bits of a sine vary by platform.
"""

import numpy as np
import pytest

from tecs.gfx import models
from tecs.support._images import decode_image
from tools.assets.skeleton import JOINTS
from tools.make_assets import ROOT, SURVIVAL, build
from voxolith.formats import entity_from_vox

CHARACTERS = [ROOT / "assets/hero.glb", ROOT / "assets/knight.glb"]


def contents(path):
    """Yield pairs of an array and its tolerance."""
    if path.suffix == ".png":
        yield decode_image(path.read_bytes(), path.name), 1
    elif path.suffix == ".wav":
        yield np.frombuffer(path.read_bytes(), "<i2"), 1
    elif path.suffix == ".vox":
        model = entity_from_vox(path).model
        yield model.to_array(), 0
        for role in model.roles:
            yield [*role.color, *(vars(role.material).values() if role.material else ())], 0
    else:
        model = models.load(path)
        model = model if model.meshes else models.load(CHARACTERS[0]).with_clips(model)
        (mesh,), (material,) = model.meshes, model.materials
        for stream in (mesh.indices, mesh.normals, mesh.uv0, mesh.morph_targets):
            yield stream, 1e-4
        for texture in (material.base_map, material.metallic_roughness_map):
            yield texture.image.pixels, 0
        instance = model.new_instance()
        for clip in model.animations:
            for time in (0.1, 0.5):
                instance.sample(clip.name, time)
                yield instance.posed_triangles(), 1e-3


def test_files_are_what_the_script_writes(tmp_path):
    files = build()
    committed = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("assets/**/[!.]*.*")}
    assert committed == {name for name in files if name.startswith("assets/")}
    art = {path.relative_to(ROOT).as_posix() for path in (ROOT / SURVIVAL).iterdir()}
    assert art == {name for name in files if name.startswith(SURVIVAL)}
    for name, data in files.items():
        fresh = tmp_path / name.replace("/", "-")
        fresh.write_bytes(data)
        for (new, slack), (old, _) in zip(contents(fresh), contents(ROOT / name), strict=True):
            np.testing.assert_allclose(np.float64(old), new, atol=slack, err_msg=name)


def test_characters_share_joint_names_in_different_orders():
    hero, knight = (models.load(path).joint_names("Body") for path in CHARACTERS)
    assert hero != knight and set(hero) == set(knight) == set(JOINTS)


@pytest.mark.parametrize("path", CHARACTERS)
def test_characters_stand_on_the_ground_and_their_clips_loop(path):
    model = models.load(path)
    instance = model.new_instance()
    heights = instance.posed_triangles()[..., 1]
    assert heights.min() == pytest.approx(0, abs=1e-5) and 7.9 < heights.max() < 8.3
    assert [clip.name for clip in model.animations] == ["Idle", "Walk", "Run"]
    for clip in model.animations:
        poses = []
        for time in np.linspace(0, clip.duration, 17):
            instance.sample(clip.name, time)
            poses.append(instance.posed_triangles().copy())
        np.testing.assert_allclose(poses[0], poses[-1], atol=1e-4)
        assert np.ptp(poses, axis=0).max() > 0.3
        lowest = np.array(poses)[..., 1].min(axis=(1, 2))
        assert lowest.min() > -0.03
        assert (lowest.max() > 0.2) if clip.name == "Run" else (lowest.max() < 0.06)


def test_the_sky_loads_and_the_house_keeps_its_glass_and_lamp():
    faces = [ROOT / f"assets/sky/{side}.png" for side in ("px", "nx", "py", "ny", "pz", "nz")]
    assert models.load_environment("assets/sky", faces) == "assets/sky"
    materials = [role.material for role in entity_from_vox(ROOT / "assets/house.vox").model.roles]
    assert any(m and m.opacity < 1 for m in materials) and any(m and m.emission for m in materials)
