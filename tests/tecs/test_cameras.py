"""The fly, first-person and third-person controllers."""

import math

import numpy as np
import pytest

from tecs import ChildOf, Interpolated, Phase, RelativeTransform3D, Transform3D
from tecs.cameras import (
    FirstPersonController,
    FlyController,
    OrbitController,
    ThirdPersonController,
    yaw_and_pitch,
)
from tecs.gfx import MeshNode, shapes
from voxolith import Box

pytestmark = pytest.mark.voxolith(size=(64, 36), quality="low")


def eye(app):
    return app.world.get(app.camera, Transform3D)


def test_flying_goes_the_way_it_looks_and_replaces_orbiting(voxolith_app):
    app, world, input = voxolith_app, voxolith_app.world, voxolith_app.input
    world.set(app.camera, Transform3D.looking_at((0, 0, 0), (3, 4, 0)), OrbitController)
    world.update(0)
    world.set(app.camera, FlyController(speed=10))
    input.press("w")
    input.move_pointer(100, 0)
    world.update(0.5)
    assert eye(app).position == pytest.approx((3, 4, 0), abs=1e-5)
    assert not world.has(app.camera, OrbitController)
    input.press("mouse3")
    input.move_pointer(100, -10_000)
    world.update(0)
    assert yaw_and_pitch(eye(app)) == pytest.approx(
        (-math.pi / 2 - 0.3, math.radians(89)), abs=1e-4
    )


def test_first_person_is_smooth_between_steps_and_carries_its_children(voxolith_app):
    app, world = voxolith_app, voxolith_app.world
    body = world.spawn(Transform3D((1e6, 2, 0)), Interpolated)
    held = world.spawn(ChildOf(app.camera), RelativeTransform3D((0, 0, -1)))
    world.set(app.camera, Transform3D(), FirstPersonController(body, eye_height=1.5))

    def walk(dt):
        world.get_mut(body, Transform3D).position[0] += 6 * dt

    world.add_system(walk, phase=Phase.FIXED_UPDATE)
    places = []
    for _ in range(12):
        world.update(1 / 144)
        places.append(eye(app).position)
        assert world.get(held, Transform3D).position - places[-1] == pytest.approx((0, 0, -1))
    assert np.diff(places[3:], axis=0) == pytest.approx(np.tile((6 / 144, 0, 0), (8, 1)), abs=1e-6)
    assert places[-1][1] == 3.5


def test_escape_frees_the_pointer_and_the_click_that_takes_it_is_not_the_games(voxolith_app):
    app, world, input = voxolith_app, voxolith_app.world, voxolith_app.input
    world.set(app.camera, Transform3D(), FirstPersonController())
    input.move_pointer(100, 40)
    input.tap("escape")
    world.update(0)
    input.move_pointer(500, 0)
    world.update(0)
    assert yaw_and_pitch(eye(app)) == pytest.approx((-0.25, -0.1)) and not input.pointer_captured
    input.press("mouse1")
    world.update(0)
    assert input.pointer_captured and not input.pressed("mouse1") and not input.down("mouse1")
    world.set(app.camera, FlyController)
    world.update(0)
    assert not input.pointer_captured


@pytest.mark.parametrize("wall", ["voxels", "mesh"])
def test_third_person_stops_before_a_wall_but_not_at_its_target(voxolith_app, wall):
    app, world = voxolith_app, voxolith_app.world
    body = MeshNode(world, shapes.box()).entity
    world.set(app.camera, Transform3D(), ThirdPersonController(body, eye_height=0, clearance=0.25))
    app.step()
    app.step()
    assert eye(app).position == pytest.approx((0, 0, 5))
    world.get_mut(app.camera, ThirdPersonController).shoulder = 1
    app.step()
    assert eye(app).position == pytest.approx((1, 0, 5))
    world.get_mut(app.camera, ThirdPersonController).shoulder = 0
    if wall == "voxels":
        app.voxels.fill(Box((-3, -3, 3), (3, 3, 4)), 1)
    else:
        world.set(MeshNode(world, shapes.box()).entity, Transform3D((0, 0, 3.5)))
    app.step()
    app.step()
    assert eye(app).position == pytest.approx((0, 0, 2.75))
    assert app.capture().entity[18, 32] == body
