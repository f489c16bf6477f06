"""Bad values, mismatched colliders, burial and hard landings: the game goes on sensibly."""

import math

import numpy as np
import pytest

from tecs import Transform3D
from tests.physics import Sandbox, piece_cells
from voxolith import Character, Collider, Player, RigidBody, blast
from voxolith.components._instances import VoxelInstance
from voxolith.model import Entity, EntityModel, Role


def post():
    return Entity(
        "post", "prop", EntityModel.from_array(np.ones((2, 12, 2), int), [Role("a", "#c33")])
    )


@pytest.mark.parametrize(
    ("kind", "name", "bad", "good"),
    [
        (Character, "walk", (math.nan, 0, 0), (0, 0, 0)),
        (Character, "height", -1, 1.8),
        (Character, "acceleration", -1, 60),
        (Player, "speed", math.nan, 4.5),
        (Transform3D, "position", (math.inf, 0, 0), (3, 0, 4)),
        (RigidBody, "mass", -1, 7),
        (RigidBody, "friction", math.nan, 0.7),
    ],
)
def test_a_bad_write_raises_once(kind, name, bad, good):
    app = Sandbox()
    parts = {RigidBody: (Collider.box(), RigidBody(mass=7)), Player: (Player(),)}
    entity = app.world.spawn(*parts.get(kind, (Character(),)), Transform3D((3, 0, 4)))
    app.play(0.1)
    setattr(app.world.get_mut(entity, kind), name, bad)
    with pytest.raises(ValueError, match=f"{entity} had {name}"):
        app.play(0.1)
    app.play(0.1)
    assert getattr(app.world.get(entity, kind), name) == pytest.approx(good)


@pytest.mark.voxolith(size=(16, 16), quality="low")
@pytest.mark.parametrize(("kind", "name"), [(Character, "walk"), (Character, "velocity")])
def test_a_bad_value_that_was_saved_raises_once(voxolith_app, tmp_path, kind, name):
    app = voxolith_app
    walker = app.world.spawn(Character(gravity=0), Transform3D())
    app.world.update(1 / 60)
    setattr(app.world.get_mut(walker, kind), name, (math.nan, 0, 0))
    app.save(tmp_path / "game.vxw")
    app.load(tmp_path / "game.vxw")
    with pytest.raises(ValueError, match=name):
        app.world.update(1 / 30)
    app.world.update(1 / 30)
    assert app.world.new_query(Character).count() == 1


def test_a_fixed_body_keeps_its_foot_and_breaks_as_it_is_drawn():
    app = Sandbox()
    parts = VoxelInstance(post()), Collider.voxels(post().model), Transform3D((10, 0, 10))
    fixed = app.world.spawn(*parts)
    [top] = blast(app, (10, 4, 10), 2)
    assert [len(piece_cells(app.world, e)) for e in (fixed, top)] == [8, 24]
    assert not app.world.has(fixed, RigidBody)


@pytest.mark.parametrize("depth", [1, 4])
def test_a_buried_body_comes_out_on_top(depth):
    app = Sandbox()
    body = app.world.spawn(Collider.box(), RigidBody(), Transform3D((0.5, 0.5, 0.5)))
    app.play(2.5)
    app.fill((-2, 0, -2), (2, depth, 2))
    app.play(1)
    assert app.position(body) == pytest.approx((0.5, depth + 0.5, 0.5), abs=0.05)


@pytest.mark.parametrize("speed", [400, 1400])
def test_a_fast_sphere_with_no_restitution_stays_down(speed):
    app, heights = Sandbox(), []
    moving = RigidBody(velocity=(0, -speed, 0))
    ball = app.world.spawn(Collider.sphere(0.3), moving, Transform3D((5, 200, 5)))
    for _ in range(90):
        app.play(1 / 60)
        heights.append(app.position(ball)[1])
    landed = heights[np.argmax(np.less(heights, 1)) :]
    assert min(landed) > 0.1 and max(landed) < 1


def test_a_radius_must_be_a_number():
    with pytest.raises(TypeError, match="radius"):
        blast(Sandbox(1), (0, 0, 0), "3")
