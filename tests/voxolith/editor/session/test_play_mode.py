"""Walking through a scene, and coming back."""

import numpy as np
import pytest

from tecs import Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import PointLight3D
from tests.sample_level import exact
from tests.scenes import lump
from voxolith import (
    Box,
    Role,
    RoleMaterial,
    entity_to_vox,
)
from voxolith.physics.characters import Character, Player

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")


@pytest.fixture
def s(level):
    return level


def test_play_restores_everything(s):
    app, world = s.app, s.app.world
    before, picture, camera = exact(s), app.capture().color, app.camera
    count = world.new_query(Transform3D).count()
    s.play()
    start = world.get(s.player, Transform3D).position
    for _ in range(30):
        world.update(1 / 60)
    assert np.allclose(world.get(s.player, Transform3D).position, start, atol=0.01)
    with pytest.raises(ValueError, match="play mode"):
        s.delete(s.ids[0])
    app.voxels.fill_sphere((0, 2, 0), 6, app.voxels.palette.add("#abcdef"))
    app.voxels.palette.set_color(1, "#000000")
    app.lighting.exposure = 3
    world.despawn(s.item(s.ids[-1]).entity)
    world.spawn(PointLight3D)
    s.stop()
    assert exact(s) == before and app.camera == camera and not s.dirty
    assert np.array_equal(app.capture().color, picture)
    assert world.new_query(Transform3D).count() == count


def test_what_would_move_an_item_waits_for_play(s, folder):
    def height_later():
        for _ in range(20):
            s.app.world.update(1 / 60)
        return s.app.world.get(s.item(id).entity, Transform3D).position[1]

    id = s.add_instance(folder / "a.vox", (0, 30, 0))
    s.add_component(id, "Character")
    s.set_field(id, "Character", "gravity", 9)
    assert "Character" in s.components(id) and ("gravity", 9, True) in s.fields(id, "Character")
    assert height_later() == 30
    s.play()
    assert height_later() == pytest.approx(29.5, abs=0.1)
    s.stop()
    assert height_later() == 30


@pytest.mark.parametrize("house", ["hollow", "solid", "instance", "pond"])
@pytest.mark.parametrize("height", [1.8, 8])
def test_play_starts_on_open_ground(s, folder, house, height):
    s.new()
    world, stone = s.app.world, s.add_color("#808080")
    s.fill_box(Box((-30, -2, -30), (30, 1, 34)), stone)
    if house == "instance":
        (folder / "house.vox").write_bytes(entity_to_vox(lump(1, (24, 9, 24))))
        s.add_instance(folder / "house.vox", (0, 1, 0))
    elif house == "pond":
        water = Role("water", "#0000ff", material=RoleMaterial(opacity=0.5, liquid=True))
        s.fill_box(Box((-12, -1, -12), (12, 1, 12)), s.app.voxels.palette.add(water))
    else:
        s.fill_box(Box((-12, 1, -12), (12, 15, 12)), stone)
        if house == "hollow":
            s.fill_box(Box((-11, 1, -11), (11, 14, 11)), 0)
    world.set(s.app.camera, Transform3D.looking_at((0, 90, 9), (0, 0, 0)))
    s.player_height = height
    s.play()
    x, y, z = world.get(s.player, Transform3D).position
    assert y == 1 and abs(x) < 3 and 12 + height / 6 < z < 19


def test_the_player_is_as_tall_as_the_first_skinned_model(s):
    hero, world = s.ids[-1], s.app.world
    s.set(hero, scale=9 / np.ptp(s.bounds(hero), axis=0)[1])
    s.play()
    body, eyes = world.get(s.player, Character), world.get(s.app.camera, FirstPersonController)
    found = body.height, body.step_height, world.get(s.player, Player).speed, eyes.eye_height
    assert found == pytest.approx((9, 5, 22.5, 8.1), 1e-4)
    s.stop(), s.delete(hero)
    assert s.player_height == 1.8
    with pytest.raises(ValueError, match="cells tall"):
        s.player_height = 0
