import math

import numpy as np
import pytest

from tecs import Disabled, Phase, Transform3D
from tecs.gfx import shapes
from tests.physics import Sandbox
from voxolith import BodyLost, Character, Collider, Contact, ContactEnded, RigidBody
from voxolith.components._instances import VoxelInstance
from voxolith.model import Entity, EntityModel, Role, RoleMaterial
from voxolith.physics._model_boxes import merged_boxes
from voxolith.world import BrickWorld


def voxel_entity(cells):
    return Entity("thing", "prop", EntityModel.from_array(cells, [Role("a", "#c33")]))


PLATE = voxel_entity(np.pad(np.ones((3, 1, 2), int), ((0, 2), (0, 0), (1, 0))))


def drop(app, position, collider=None, **body):
    return app.world.spawn(collider or Collider.box(), RigidBody(**body), Transform3D(position))


@pytest.mark.parametrize(
    ("collider", "height", "mass"),
    [
        (Collider.box((2, 1, 3)), 0.5, 6),
        (Collider.sphere(1), 1, 4.19),
        (Collider.capsule(0.5, 2), 0.5, 1.309),
        (Collider.convex(shapes.box().positions + (3, 2, 0)), -1.5, 1),
        (Collider.mesh(shapes.box()), 0.5, 1),
        (Collider.voxels(PLATE), 0, 6),
    ],
)
def test_every_shape_comes_to_rest_on_the_voxels(collider, height, mass):
    app = Sandbox()
    body = drop(app, (5, 3, 5), collider, angular_damping=0.9)
    if collider.kind == "capsule":
        app.world.get_mut(body, Transform3D).rotation = (1, 0, 0, 1)
    app.play(4)
    assert app.position(body) == pytest.approx((5, height, 5), abs=1)
    assert app.position(body)[1] == pytest.approx(height, abs=0.04)
    assert app.physics.is_asleep(body)
    assert app.world.get(body, RigidBody).mass == pytest.approx(mass, rel=0.01)


def test_fixed_meshes_hold_bodies_and_liquids_do_not():
    app = Sandbox()
    water = app.voxels.palette.add(Role("water", "#00f", material=RoleMaterial(liquid=True)))
    app.fill((10, 0, -3), (16, 5, 3), water)
    shelf = app.world.spawn(Collider.mesh(shapes.plane()), Transform3D((0, 4, 0), scale=(6, 1, 6)))
    held, sunk = drop(app, (1, 7, 0)), drop(app, (13, 7, 0))
    app.play(4)
    assert [app.position(e)[1] for e in (held, sunk)] == pytest.approx([4.5, 0.5], abs=0.05)
    app.world.despawn(shelf)
    app.play(1)
    assert app.position(held)[1] == pytest.approx(0.5, abs=0.05)


def test_a_resting_body_wakes_only_when_its_own_ground_is_dug():
    app = Sandbox()
    app.fill((-2, 0, -2), (2, 5, 2))
    body, above = drop(app, (0, 5.5, 0)), drop(app, (0, 6.5, 0))
    app.play(3)
    app.voxels.set(9, -1, 9, 0)
    app.play(0.1)
    assert app.physics.is_asleep(body)
    app.fill((-2, 0, -2), (2, 5, 2), 0)
    app.play(2)
    assert [app.position(e)[1] for e in (body, above)] == pytest.approx([0.5, 1.5], abs=0.08)
    app.play(2)
    app.voxels = BrickWorld()
    app.play(1)
    assert app.position(body)[1] < -5


@pytest.mark.parametrize("speed", [40, 170, 900, 1e5])
@pytest.mark.parametrize("collider", [Collider.sphere(0.1), Collider.voxels(PLATE)])
def test_fast_bodies_do_not_pass_a_thin_floor(speed, collider):
    app = Sandbox()
    body = drop(app, (0.3, 41.3, 0), collider, velocity=(0, -speed, 0))
    app.play(1.5)
    assert app.position(body)[1] > -0.1


def test_sliding_does_not_catch_on_the_seams_between_boxes():
    app = Sandbox(64)
    body = drop(app, (-50, 0.5, -20), friction=0, velocity=(20, 0, 9))
    app.play(4)
    assert app.position(body) == pytest.approx((30, 0.5, 16), abs=0.1)


def test_the_ecs_is_the_truth():
    app = Sandbox()
    body, other = drop(app, (0, 0.5, 0), mass=2), drop(app, (20, 0.5, 0))
    app.play(3)
    app.world.get_mut(body, Transform3D).position = (9, 20, 0)
    app.world.get_mut(body, RigidBody).gravity_scale = 0
    app.world.get_mut(body, RigidBody).velocity = (0, 0, 3)
    app.play(1)
    assert app.position(body) == pytest.approx((9, 20, 3), abs=1e-3)
    assert app.physics.is_asleep(other)
    app.world.set(body, Disabled)
    app.play(1)
    app.world.remove(body, Disabled)
    app.physics.apply_impulse(body, (4, 0, -6))
    app.world.add_system(
        lambda dt: app.physics.apply_force(body, (0, 2, 0)), phase=Phase.FIXED_UPDATE
    )
    app.play(1)
    assert app.position(body) == pytest.approx((11, 20.5, 3), abs=0.02)
    app.world.set(other, Transform3D((20, 5, 0), scale=(4, 4, 4)))
    app.play(1.5)
    assert app.position(other)[1] == pytest.approx(2, abs=0.05)


def test_sleeping_bodies_write_nothing_and_colliders_stay_near_bodies():
    app = Sandbox(256)
    body = drop(app, (8, 1, 8))
    app.play(3)
    [archetype] = app.world.new_query(RigidBody)
    writes = archetype.write_count(Transform3D)
    app.play(0.5)
    assert archetype.write_count(Transform3D) == writes
    app.world.set(body, Transform3D((200, 1, 200)))
    app.play(1.1)
    assert app.physics._bodies.simulation.sites.home.space.bullet.get_num_rigid_bodies() == 2


def test_a_million_cells_out_is_as_exact_and_far_bodies_take_turns():
    far = np.array([1_000_000, 0, -3_000_000])
    app = Sandbox(at=far)
    app.fill((-9, -1, -9), (9, 0, 9))
    bodies = [drop(app, at + (0.3, 4, 0.7), velocity=(2, 0, 0)) for at in (far, far * 0)]
    app.play(7)
    assert app.position(bodies[0]) - far == pytest.approx(app.position(bodies[1]), abs=0.01)
    assert app.position(bodies[1])[1] == pytest.approx(0.5, abs=0.02)


def test_contacts_begin_and_end_and_cost_nothing_unobserved(monkeypatch):
    app = Sandbox()
    with monkeypatch.context() as patch:
        patch.delattr("voxolith.physics.bodies._contacts.Contacts.collect")
        first = drop(app, (9, 0.6, 0))
        app.play(0.5)
    app.world.despawn(first)
    begun, ended = app.events(Contact), app.events(ContactEnded)
    ball = drop(app, (2, 4, 3), Collider.sphere(), mass=3)
    app.play(1.5)
    [hit] = begun
    assert (hit.a, hit.b, hit.began) == (ball, None, True) and not ended
    assert hit.normal == pytest.approx((0, 1, 0), abs=1e-3)
    assert hit.position == pytest.approx((2, 0, 3), abs=0.3)
    assert hit.impulse == pytest.approx(3 * math.sqrt(2 * 28 * 3.5), rel=0.08)
    app.physics.apply_impulse(ball, (0, 40, 0))
    app.play(0.2)
    assert ended == [ContactEnded(ball, None)]


def test_bodies_that_leave_are_removed_and_reported():
    app = Sandbox(4)
    lost, fallen, broken, safe = app.events(BodyLost), *(drop(app, (x, 1, 0)) for x in (9, 0, 2))
    app.play(0.1)
    app.world.get_mut(broken, RigidBody).velocity[0] = math.nan
    app.play(4)
    assert [event.entity for event in lost] == [broken, fallen] and lost[1].position[1] < -128
    assert [app.world.is_alive(e) for e in (fallen, broken, safe)] == [False, False, True]


def test_a_snapshot_goes_on_as_the_original_does():
    app, other = Sandbox(), Sandbox()
    hull = Collider.mesh(shapes.box())
    bodies = [drop(app, (0, 30, 0), hull, velocity=(1, 0, 2), angular_velocity=(1, 2, 0))]
    bodies += [app.world.spawn(VoxelInstance(PLATE), RigidBody, Transform3D((9, 6, 0)))]
    app.play(0.3)
    drop(other, (9, 0.5, 0))
    other.play(0.1)
    other.world.load_snapshot(app.world.save_snapshot())
    for each in (app, other):
        each.play(0.8)
    for body in bodies:
        assert other.position(body) == pytest.approx(app.position(body), abs=0.01)
    assert other.world.get(body, Collider).entity is other.world.get(body, VoxelInstance).entity


def test_merged_boxes_cover_each_cell_once():
    filled = np.random.default_rng(0).random((7, 9, 11)) < 0.8
    cover = np.zeros(filled.shape, int)
    for x0, y0, z0, x1, y1, z1 in merged_boxes(filled, 999):
        cover[z0:z1, y0:y1, x0:x1] += 1
    assert np.array_equal(cover, filled) and merged_boxes(filled, 3) is None
    assert len(merged_boxes(np.ones((7, 9, 11), bool), 9)) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda app: RigidBody(mass=-1),
        lambda app: RigidBody(mass=np.array([1, math.nan])),
        lambda app: RigidBody(velocity=(0, math.inf, 0)),
        lambda app: Collider.box((1, 0, 1)),
        lambda app: Collider.sphere(-1),
        lambda app: Collider.capsule(1, 1),
        lambda app: Collider.convex([]),
        lambda app: Collider.convex([(0, 0, 0), (1, 1, 1), (2, 2, 2)]),
        lambda app: Collider.mesh(np.eye(3), [0, 1, 3]),
        lambda app: Collider.mesh(np.eye(3), []),
        lambda app: Collider.voxels(voxel_entity(np.zeros((2, 2, 2), int))),
        lambda app: drop(app, (0, math.nan, 0)),
        lambda app: app.physics.apply_impulse(app.camera, (1, 0, 0)),
        lambda app: setattr(app.physics, "gravity", (0, math.nan, 0)),
        lambda app: setattr(app.physics, "max_pieces", -1),
    ],
)
def test_bad_input_raises_at_the_call(call):
    app = Sandbox(1)
    with pytest.raises(ValueError):
        call(app)
    assert app.world.new_query(Transform3D).count() == 1


@pytest.mark.parametrize("velocity", [(2, 0, 1), (0, 3, 0), (0, -2, 0)])
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_character_and_a_crate_ride_a_platform(velocity, by_hand):
    app = Sandbox()
    lift = drop(app, (0, 10, 0), Collider.box((8, 1, 8)), kinematic=True)
    hero, crate = app.world.spawn(Character, Transform3D((0, 12, 0))), drop(app, (2, 11, 2))
    app.play(3)

    def carry(dt):
        app.world.get_mut(lift, Transform3D).position += np.multiply(velocity, dt)

    if by_hand:
        app.world.add_system(carry, phase=Phase.FIXED_UPDATE)
    else:
        app.world.get_mut(lift, RigidBody).velocity = velocity
    app.play(2)
    assert app.position(lift) == pytest.approx(np.multiply(velocity, 2) + (0, 10, 0), abs=1e-3)
    assert app.position(hero) - app.position(lift) == pytest.approx((0, 0.5, 0), abs=0.06)
    assert app.position(crate) - app.position(lift) == pytest.approx((2, 1, 2), abs=0.2)
    assert app.world.get(hero, Character).on_ground
    app.world.get_mut(hero, Character).jump = True
    app.play(0.3)
    assert app.position(hero)[1] - app.position(lift)[1] > 1.5


@pytest.mark.parametrize(
    ("height", "mass", "pushed", "passed"), [(1, 2, 1, 0), (2, 5000, 0, 0), (1, 5000, 0, 1)]
)
def test_a_character_pushes_light_bodies_and_climbs_low_ones(height, mass, pushed, passed):
    app = Sandbox()
    crate = drop(app, (3, height / 2, 0), Collider.box((2, height, 2)), mass=mass)
    hero = app.world.spawn(Character(walk=(4, 0, 0)), Transform3D())
    app.play(2.5)
    assert (app.position(crate)[0] > 6) == pushed
    assert (app.position(hero)[0] > app.position(crate)[0] - 1.29) == passed


def test_a_character_stands_on_a_fixed_collider_far_away():
    app = Sandbox(0)
    app.world.spawn(Collider.box((9, 1, 9)), Transform3D((5e6, 0, 0)))
    hero = app.world.spawn(Character, Transform3D((5e6, 3, 0)))
    app.play(1)
    assert app.position(hero) - (5e6, 0, 0) == pytest.approx((0, 0.5, 0), abs=0.02)


def test_a_moving_wall_shoves_a_character():
    app = Sandbox()
    wall = drop(app, (-2, 2, 0), Collider.box((1, 4, 4)), kinematic=True, velocity=(3, 0, 0))
    hero = app.world.spawn(Character, Transform3D())
    app.play(2)
    assert app.position(hero) == pytest.approx((app.position(wall)[0] + 0.8, 0, 0), abs=0.08)
