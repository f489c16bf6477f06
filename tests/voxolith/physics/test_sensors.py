"""Sensors, and collision layers."""

import numpy as np
import pytest

from tecs import ChildOf, Disabled, RelativeTransform3D, Transform3D
from tests.physics import Sandbox
from tests.voxolith.physics import shapes_twin as twin
from voxolith import (
    Character,
    Collider,
    CollisionLayers,
    Contact,
    RigidBody,
    Sensor,
    SensorEntered,
    SensorExited,
)


def watch(app):
    seen = app.events(SensorEntered)
    app.world.observe(SensorExited, seen.append)
    return seen


def fly(app, start, velocity, *more, **body):
    body = RigidBody(velocity=velocity, gravity_scale=0, **body)
    return app.world.spawn(Collider.sphere(0.1), body, Transform3D(start), *more)


def in_and_out(sensor, other):
    return [SensorEntered(sensor, other), SensorExited(sensor, other)]


def test_a_character_and_a_body_go_through_a_sensor_unhindered():
    app = Sandbox()
    seen, contacts = watch(app), app.events(Contact)
    zone = app.world.spawn(Sensor, Collider.box((2, 4, 8)), Transform3D((3, 1, 0)))
    app.world.spawn(Collider.box(), Transform3D((3, 1, -3)))  # fixed, so it is not news
    walker = app.world.spawn(Character(walk=(3, 0, 0), velocity=(3, 0, 0)))
    ball = fly(app, (0, 1, 2), (3, 0, 0))
    app.play(1)
    assert seen == [SensorEntered(zone, walker), SensorEntered(zone, ball)]
    assert app.world.get(zone, Sensor).inside == (walker, ball)
    app.play(1)
    assert seen[2:] == [SensorExited(zone, ball), SensorExited(zone, walker)]
    assert [app.position(e)[0] for e in (walker, ball)] == pytest.approx([6, 6], abs=1e-3)
    assert not contacts and app.world.get(zone, Sensor).inside == ()


@pytest.mark.parametrize("origin", [(0, 0, 0), (2**30, 99, -(2**25))])
def test_sensors_of_every_kind_agree_with_the_plain_way(origin):
    app, rng = Sandbox(0), np.random.default_rng(0)
    world, seen, origin = app.world, watch(app), np.array(origin)

    def scatter(*components):
        kinds = twin.KINDS * 2
        at = [twin.random_transform(rng, origin + rng.uniform(-4, 4, 3)) for _ in kinds]
        colliders = [twin.random_collider(rng, kind) for kind in kinds]
        return [world.spawn(*pair, *components) for pair in zip(colliders, at, strict=True)]

    # Any sensor against boxes and balls, and then those as sensors against any body.
    for shapes, plain in (
        ([Sensor], [RigidBody(kinematic=True)]),
        ([RigidBody(kinematic=True)], [Sensor]),
    ):
        wanted, hull = set(), Sensor in shapes
        parts = {e: twin.parts_of(world, e, origin, hull) for e in scatter(*shapes)}
        probes = []
        for i in range(16):
            center, half = rng.uniform(-4, 4, 3), rng.uniform(0.1, 1.5, 3)
            collider = Collider.sphere(half[0]) if i % 2 else Collider.box(2 * half)
            probes.append(probe := world.spawn(collider, Transform3D(origin + center), *plain))
            for entity, own in parts.items():
                if (
                    twin.meets_sphere(own, center, half[0])
                    if i % 2
                    else twin.meets_box(own, center, half)
                ):
                    wanted.add((entity, probe) if hull else (probe, entity))
        app.play(1 / 30)
        assert seen == [SensorEntered(*pair) for pair in sorted(wanted)] and len(wanted) > 8
        seen.clear()
        world.batch_despawn([*parts, *probes])
        app.play(1 / 30)
        assert seen == [SensorExited(*pair) for pair in sorted(wanted)]
        seen.clear()


def test_what_passes_between_two_steps_is_noticed_exactly_if_it_touched():
    app, rng = Sandbox(0), np.random.default_rng(1)
    seen, zone = watch(app), app.world.spawn(Sensor, Collider.sphere(0.4))
    passed = 0
    for _ in range(30):
        heading, side = np.linalg.qr(rng.normal(size=(3, 2)))[0].T
        miss, speed = rng.uniform(0.3, 0.7), rng.uniform(100, 1400)
        shot = fly(app, side * miss - heading * speed * rng.uniform(0.01, 0.03), heading * speed)
        app.play(3 / 60)
        assert seen == (in_and_out(zone, shot) if miss < 0.5 else [])
        passed += bool(seen)
        seen.clear()
        app.world.despawn(shot)
    assert 8 < passed < 22


def test_fast_characters_fast_sensors_and_short_moves_by_hand_are_swept():
    app = Sandbox(0)
    world, seen = app.world, watch(app)
    sheet = world.spawn(Sensor, Collider.box((4, 0.01, 4)))
    diver = world.spawn(Character(height=0.2, velocity=(0, -80, 0)), Transform3D((0, 2, 0)))
    target = world.spawn(Character(gravity=0), Transform3D((50, 0, 0)))
    bolt = fly(app, (20, 1, 0), (700, 0, 0), Sensor)
    app.play(0.1)
    assert seen == in_and_out(sheet, diver) + in_and_out(bolt, target)
    puck = fly(app, (0, 1.5, 0), (0, 0, 0), kinematic=True)
    app.play(1 / 60)
    seen.clear()
    world.get_mut(puck, Transform3D).position = (0, -1.5, 0)
    app.play(1 / 60)
    assert seen == in_and_out(sheet, puck)


def test_a_jump_across_a_sensor_is_not_noticed():
    app = Sandbox()
    seen = watch(app)
    app.world.spawn(Sensor, Transform3D((1.5, 1, 0)))
    things = app.world.spawn(Character), fly(app, (0.6, 1, 0), (0, 0, 0))
    app.play(0.1)
    for entity in things:
        app.world.get_mut(entity, Transform3D).position += (3, 0, 0)
    app.play(0.1)
    assert not seen


def test_an_arrow_is_sensed_in_the_step_in_which_a_contact_despawns_it():
    app = Sandbox()
    app.fill((5, 0, -2), (6, 4, 2))
    seen, zone = watch(app), app.world.spawn(Sensor, Transform3D((3, 1, 0)))
    app.world.observe(Contact, lambda contact: app.world.despawn(contact.a))
    arrow = fly(app, (0, 1, 0), (600, 0, 0))
    app.play(1 / 60)
    assert not app.world.is_alive(arrow) and seen == in_and_out(zone, arrow)


def test_a_tumbling_plank_enters_and_leaves_once():
    app, rng = Sandbox(0), np.random.default_rng(2)
    seen, zone = watch(app), app.world.spawn(Sensor, Collider.box((9, 9, 9)))
    for _ in range(12):
        body = RigidBody(
            velocity=(90, 0, 0), angular_velocity=(0, 0, rng.uniform(20, 40)), gravity_scale=0
        )
        plank = app.world.spawn(
            Collider.box((2, 0.1, 0.1)), body, Transform3D((rng.random(), 0, 0))
        )
        app.play(0.15)
        assert seen == in_and_out(zone, plank)
        seen.clear()
        app.world.despawn(plank)


@pytest.mark.parametrize("which", ["sensor", "other"])
@pytest.mark.parametrize("way", ["despawn", "disable", "layers", "remove"])
@pytest.mark.parametrize("is_body", [False, True])
def test_every_entry_has_its_exit(which, way, is_body):
    app = Sandbox()
    world, seen = app.world, watch(app)
    zone = world.spawn(Sensor, Transform3D((0, 1, 0)))
    other = fly(app, (0, 1, 0), (0, 0, 0)) if is_body else world.spawn(Character)
    app.play(0.1)
    entity = zone if which == "sensor" else other
    own = Collider if which == "sensor" or is_body else Character
    {
        "despawn": lambda: world.despawn(entity),
        "disable": lambda: world.set(entity, Disabled()),
        "layers": lambda: world.set(entity, CollisionLayers(mask=2)),
        "remove": lambda: world.remove(entity, own),
    }[way]()
    app.play(0.1)
    assert seen == in_and_out(zone, other)


def test_a_pickup_lands_stops_nothing_and_can_be_taken_in_its_observer():
    app = Sandbox()
    world, seen = app.world, watch(app)
    world.spawn(Collider.box((2, 1, 2)), Transform3D((0, 0.5, 6)))
    coins = [world.spawn(Sensor, RigidBody(), Transform3D((0, 3, z))) for z in (0, 6)]
    app.play(1)
    assert [app.position(coin)[1] for coin in coins] == pytest.approx([0.5, 1.5], abs=0.02)
    ball = fly(app, (-2, 1.5, 6), (8, 0, 0))
    app.play(0.5)
    assert app.position(ball)[0] == pytest.approx(2, abs=1e-3) and seen == in_and_out(
        coins[1], ball
    )
    world.observe(SensorEntered, lambda event: world.despawn(event.sensor))
    hero = world.spawn(Character(walk=(4, 0, 0)), Transform3D((-2, 0, 0)))
    app.play(1)
    assert seen[2:] == in_and_out(coins[0], hero) and app.position(hero)[0] > 1.5


def test_a_sensor_on_a_character_or_its_child_goes_with_it():
    app = Sandbox()
    world, seen = app.world, watch(app)
    guard = world.spawn(Character(walk=(4, 0, 0)), Sensor, Collider.sphere(2))
    nose = world.spawn(Sensor, ChildOf(guard), RelativeTransform3D((5, 1, 0)))
    thief = world.spawn(Character, Transform3D((8, 0, 0)))
    app.play(3)
    assert seen == in_and_out(nose, thief) + in_and_out(guard, thief)
    assert app.physics.raycast(
        app.position(guard) + (0, 9, 0), (0, -1, 0)
    ).distance == pytest.approx(7.2)
    assert app.physics.overlap_sphere(app.position(guard), 1, solid_only=False).tolist() == [guard]


def test_a_load_repeats_no_entry_and_loses_no_exit(tmp_path):
    app = Sandbox()
    zone = app.world.spawn(Sensor, Collider.box((4, 4, 4)), CollisionLayers(4, 3))
    walker = app.world.spawn(Character(walk=(3, 0, 0)))
    ball = fly(app, (0, 1, 1), (6, 0, 0))
    app.play(0.1)
    late = app.world.spawn(Character, Transform3D((-1, 0, 0)))
    app.save(tmp_path / "game.vxw")
    again = Sandbox()
    seen = watch(again)
    again.load(tmp_path / "game.vxw")
    again.play(1)
    assert seen == [SensorEntered(zone, late), SensorExited(zone, ball), SensorExited(zone, walker)]
    assert again.world.get(zone, CollisionLayers).mask == 3


@pytest.mark.parametrize("bits", [2, 30])
def test_bodies_sensors_and_fixed_colliders_follow_one_rule_of_layers(bits):
    """With many bits there are more groups than Bullet's table holds."""
    app, rng = Sandbox(64), np.random.default_rng(3)
    world, seen, cases = app.world, watch(app), []
    for i in range(40):
        a, b = (
            CollisionLayers(1 << int(rng.integers(bits)), int(rng.integers(1 << bits)))
            for _ in "ab"
        )
        x, under = 3 * i - 60, [RigidBody()] if i % 2 else []
        world.spawn(Collider.box(), a, Transform3D((x, 0.5, 0)), *under)
        zone = world.spawn(Sensor, a, Transform3D((x, 2, 0)))
        crate = world.spawn(Collider.box((0.8, 0.8, 0.8)), RigidBody(), b, Transform3D((x, 2, 0)))
        cases.append((zone, crate, bool(a.layers & b.mask and b.layers & a.mask)))
        app.play(1 / 60)
    app.play(0.7)
    for zone, crate, meet in cases:
        assert app.position(crate)[1] == pytest.approx(1.4 if meet else 0.4, abs=0.03)
        assert (SensorEntered(zone, crate) in seen) == meet
    assert 4 < sum(meet for *_, meet in cases) < 30
    assert app.physics._bodies.simulation.sites.home.space.has_table == (bits == 2)


def test_a_change_of_layers_wakes_what_lay_there_and_frees_its_group():
    app = Sandbox()
    shelf = app.world.spawn(Collider.box(), CollisionLayers(), Transform3D((0, 3, 0)))
    crate = app.world.spawn(Collider.box(), RigidBody(), Transform3D((0, 4, 0)))
    for layers in range(1, 100, 2):
        app.world.get_mut(shelf, CollisionLayers).layers = layers
        app.play(1 / 60)
    app.play(2.5)
    assert app.physics.is_asleep(crate) and app.position(crate)[1] == pytest.approx(4, abs=0.02)
    assert app.physics._bodies.simulation.sites.home.space.has_table
    app.world.get_mut(shelf, CollisionLayers).mask = 2
    app.play(1)
    assert app.position(crate)[1] == pytest.approx(0.5, abs=0.02)
