"""Groups, markers, sensors and player starts in a game, from the stored file of version 3."""

import numpy as np
import pytest
from pytest import approx

import voxolith as vx
from tecs import Disabled, Transform3D
from tecs.gfx import ModelNode, PointLight3D
from tests.corpus import ROOT

RELEASED = ROOT / "tests" / "released"


@pytest.fixture
def app():
    with vx.App(headless=True) as app:
        yield app


@pytest.fixture
def scene(app):
    return vx.load_scene(app, RELEASED / "yard.toml")


def test_a_scene_of_version_3(app, scene):
    world = app.world
    app.step(0)
    # The yard takes (x, y, z) to (10 + z, y, 20 + x).
    assert world.get(scene["well"], Transform3D).position == approx((13, 2, 21), abs=1e-5)
    assert scene.transform("well").position == approx((13, 2, 21))
    assert scene.player_start.position == approx((10, 0, 22))
    assert scene.player_start.forward == approx((-1, 0, 0), abs=1e-6)
    assert scene.tagged("post") == (scene["well"], scene["gate"]) and scene.tagged("blue") == ()
    alone, area = vx.BrickWorld(), vx.Box((-9, -9, -9), (9, 9, 9))
    alone.stamp(vx.entity_from_vox(RELEASED / "bench.vox"), (4, 1, 0), 1)
    cells = app.voxels.read(vx.Box((1, -9, 11), (19, 9, 29)))
    assert cells.any() and np.array_equal(cells, alone.read(area).transpose(2, 1, 0))
    flag, pole = (world.get(scene[name], ModelNode) for name in ("flag", "pole"))
    rest = flag.model.new_instance().posed_triangles()[..., 1]
    assert world.get(scene["flag"], Transform3D).scale[1] == approx(6 / np.ptp(rest))
    assert flag.clip == "Slide" and not len(pole.instance.posed_triangles())
    assert world.has(scene["crate"], Disabled) and world.get(scene["crate"], vx.RigidBody).mass == 3
    assert world.get(scene["lamp"], PointLight3D).color == approx((1, 0.604, 0.246), abs=1e-3)
    assert world.get(scene["bell"], vx.Collider).kind == "sphere"


def test_children_follow_their_parent_and_go_with_it(app, scene):
    world = app.world
    world.get_mut(scene["yard"], Transform3D).position = (0, 5, 0)
    app.step(0)
    assert world.get(scene["lamp"], Transform3D).position == approx((3, 5, 0), abs=1e-5)
    world.despawn(scene["yard"])
    assert [name for name, entity in scene.items() if world.is_alive(entity)] == [
        "pole",
        "gate",
        "bell",
    ]
    world.batch_despawn(scene.entities)
    assert not world.are_alive(scene.entities).any()


def test_a_sensor_tells_the_game(app, scene):
    entered, body = [], vx.Character(flying=True)
    app.world.observe(vx.SensorEntered, lambda event: entered.append(event.sensor))
    for place in [(1.5, 0, 0), (0, 0, 2.9)]:
        app.world.spawn(body, Transform3D(place))
        app.step(0.05)
    assert entered == [scene["gate"]]


def test_the_hierarchy_survives_a_saved_game(app, scene, tmp_path):
    app.save(tmp_path / "game.vxw")
    app.world.despawn(scene["yard"])
    app.load(tmp_path / "game.vxw")
    app.world.get_mut(scene["yard"], Transform3D).position = (0, 0, 0)
    app.step(0)
    assert app.world.get(scene["well"], Transform3D).position == approx((3, 2, 1), abs=1e-5)
