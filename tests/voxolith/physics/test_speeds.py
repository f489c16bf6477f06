"""Bodies that are very fast or very slow, and numbers that are huge."""

import numpy as np
import pytest

from tecs import Transform3D
from tests.physics import Sandbox
from voxolith import BodyLost, Character, Collider, Contact, ContactEnded, RigidBody


def yard(at=(0, 0, 0)):
    """An app with 100 crates that are awake, and a list of how many bodies each substep had."""
    app, loads = Sandbox(90, at), []
    places = np.indices((10, 1, 10)).reshape(3, -1).T * 2.5 + (0, 0.5, 0) + at
    crates = app.world.batch_spawn(100, Collider.box(), RigidBody(), Transform3D(places))
    app.play(1 / 60)
    simulation = app.physics._bodies.simulation
    advance = simulation.advance

    def counted(space, dt):
        loads.append(sum(bool(node.mass) for node in space.bullet.get_rigid_bodies()))
        advance(space, dt)

    simulation.advance = counted
    return app, crates, loads


def shoot(app, start, velocity, **body):
    body = RigidBody(velocity=velocity, **{"gravity_scale": 0, **body})
    return app.world.spawn(Collider.sphere(0.2), body, Transform3D(start))


@pytest.mark.parametrize("at", [(0, 0, 0), (2**28, 0, 0)])
@pytest.mark.parametrize("course", ["flies", "rolls", "bounces"])
def test_a_fast_body_does_not_divide_the_step_of_distant_ones(course, at):
    (app, crates, loads), (calm, same, _) = yard(at), yard(at)
    if course == "bounces":
        app.fill(np.add(at, (-70, 0, -70)), np.add(at, (-69, 9, -50)))
        app.world.spawn(Collider.box((0.1, 9, 20)), Transform3D(np.add(at, (-50, 4, -60))))
    start = np.add(at, (-60, 0.2 if course == "rolls" else 1, -60))
    shot = shoot(app, start, (400, 0, 0), restitution=1, gravity_scale=course == "rolls")
    app.play(1 / 3)
    calm.play(1 / 3)
    assert sum(load > 1 for load in loads) == 20
    assert (len(loads) == 20) == (course == "flies")
    x, y, _ = app.position(shot) - at
    assert y > 0.15 and (-69 < x < -50 if course == "bounces" else x > 20)
    here, there = app.world.gather(crates, Transform3D), calm.world.gather(same, Transform3D)
    assert np.abs(here.position - there.position).max() < 1e-3


@pytest.mark.parametrize("asleep", [False, True])
def test_a_fast_body_comes_back_to_strike_and_passes_its_speed_on(asleep):
    app, crates, _ = yard()
    contacts, ended = app.events(Contact), app.events(ContactEnded)
    app.play(2.5 if asleep else 0.1)
    shot = shoot(app, (-80, 0.2, 5), (300, 0, 0), mass=1, gravity_scale=1, friction=0)
    app.play(0.25)
    assert not ended
    app.play(0.1)
    assert any({contact.a, contact.b} == {shot, crates[2]} for contact in contacts)
    assert app.position(crates[2])[0] > 1 and app.position(crates[12])[0] > 3
    assert app.world.gather(crates, Transform3D).position[:, 1].min() > 0.3


def test_a_volley_among_crates_passes_through_nothing():
    (app, crates, loads), rng = yard(), np.random.default_rng(0)
    app.world.spawn(Collider.box((0.05, 40, 170)), Transform3D((-40, 20, 0)))
    contacts, shots = app.events(Contact), []
    for i in range(30):
        speed = rng.uniform(100, 1400)
        shots.append(shoot(app, (-85, 3, -70 + i), (speed, -speed * rng.uniform(0, 0.1), 0)))
        app.play(1 / 30)
    target = int(crates[90])
    last = shoot(app, app.position(target) + (0, 60, 0), (0, -900, 0))
    app.play(0.1)
    places = app.world.gather([*shots, last], Transform3D).position
    assert (places[:-1, 0] < -40).all() and places[-1, 1] > 0.9
    assert any({contact.a, contact.b} == {last, target} for contact in contacts)
    assert sum(load > 50 for load in loads[: len(loads) // 2]) <= 61


def test_bodies_that_have_slowed_leave_the_fast_space():
    app, _, loads = yard()
    for i in range(40):
        shoot(app, (-80 + 2 * i, 3, -40), (0, -100, 0), gravity_scale=1)
    app.play(0.3)
    shoot(app, (-80, 0.2, -80), (400, 0, 0), gravity_scale=1)
    app.play(1 / 60)
    loads.clear()
    app.play(0.2)
    assert sum(load > 1 for load in loads) == 12 and len(loads) > 150


@pytest.mark.parametrize("how", ["gravity_scale", "gravity", "later", "ice"])
def test_a_slow_drift_goes_on(how):
    app = Sandbox()
    body = RigidBody(
        velocity=(0.05, 0, 0), gravity_scale=how != "gravity_scale", friction=how != "ice"
    )
    entity = app.world.spawn(Collider.box(), body, Transform3D((3, 0.5 if how == "ice" else 5, 3)))
    if how == "later":
        app.play(1 / 60)
        app.world.get_mut(entity, RigidBody).velocity = (0.05, 0, 0)
    if how in ("gravity", "later"):
        app.physics.gravity = (0, 0, 0)
    app.play(5)
    assert app.position(entity)[0] == pytest.approx(3.25, abs=0.005)


def test_a_slow_turn_and_a_slow_fall_go_on_and_what_is_still_sleeps():
    app = Sandbox()
    bodies = [
        RigidBody(angular_velocity=(0, 0.05, 0), angular_damping=0, gravity_scale=0),
        RigidBody(gravity_scale=0.001),
        RigidBody(gravity_scale=0),
        RigidBody(velocity=(1, 0, 0), linear_damping=0.99, gravity_scale=0),
    ]
    ids = [
        app.world.spawn(Collider.box(), body, Transform3D((3 * i, 5, 0)))
        for i, body in enumerate(bodies)
    ]
    ids.append(app.world.spawn(Collider.box(), RigidBody(friction=0), Transform3D((-5, 1, 5))))
    app.play(5)
    assert app.world.get(ids[0], Transform3D).rotation[1] == pytest.approx(np.sin(0.125), abs=1e-3)
    assert app.position(ids[1])[1] == pytest.approx(5 - 0.014 * 25, abs=0.005)
    assert [app.physics.is_asleep(entity) for entity in ids] == [False, False, True, True, True]


HUGE = [
    *(
        (RigidBody, name, (big, -big, big))
        for name in ("velocity", "angular_velocity")
        for big in (1e7, 1e19, 3e38, np.inf, np.nan)
    ),
    *((RigidBody, "mass", value) for value in (1e30, 1e-44)),
    (RigidBody, "gravity_scale", -1e6),
    (RigidBody, "friction", 1e3),
    *((Transform3D, "scale", (big, 1, big)) for big in (0, 1e-40, 9e5, 9e9, 1e15, 3e38)),
    *((Transform3D, "rotation", (big, big, 0, big)) for big in (1e-40, 3e38)),
    *((Transform3D, "position", (big, 0, 0)) for big in (2e9, 1e30, 1e308)),
    *((None, "gravity", (0, -big, big)) for big in (1e12, 1e308)),
]


@pytest.mark.parametrize("kinematic", [False, True])
@pytest.mark.parametrize(("component", "field", "value"), HUGE)
def test_a_huge_number_is_limited_or_loses_the_body(component, field, value, kinematic, capfd):
    app = Sandbox(8)
    world, lost = app.world, app.events(BodyLost)
    ids = [world.spawn(Collider.box(), RigidBody(kinematic=kinematic), Transform3D((0, 0.5, 0)))]
    ids.append(world.spawn(Collider.sphere(), RigidBody(), Transform3D((0, 1.5, 0))))
    world.spawn(Character, Collider.capsule(), Transform3D((1.2, 0, 0)))
    app.play(1 / 60)
    setattr(world.get_mut(ids[0], component) if component else app.physics, field, value)
    app.physics.raycast((0, 9, 0), (0, -1, 0))
    app.play(4 / 60)
    for entity in ids:
        if world.is_alive(entity):
            at, body = world.get(entity, Transform3D), world.get(entity, RigidBody)
            assert np.isfinite(
                [*at.position, *at.rotation, *body.velocity, *body.angular_velocity]
            ).all()
        else:
            assert entity in [event.entity for event in lost]
    errors = capfd.readouterr().err
    assert "Assertion" not in errors and "verflow" not in errors


def test_a_huge_push_is_limited():
    app = Sandbox()
    crate = app.world.spawn(Collider.box(), RigidBody(), Transform3D((0, 9, 0)))
    app.physics.apply_impulse(crate, (0, 1e30, 0), (1, 9, 0))
    app.physics.apply_torque(crate, (1e35, 0, 0))
    app.play(2 / 60)
    assert app.position(crate)[1] == pytest.approx(9 + 2 * 25, abs=0.5)


def test_bodies_with_many_extreme_numbers_at_once_are_at_worst_lost():
    rng, lost = np.random.default_rng(0), []

    def extreme(least, most):
        return 10 ** rng.uniform(least, most) if rng.random() < 0.4 else 1.0

    for _ in range(25):
        app = Sandbox(8)
        app.world.observe(BodyLost, lost.append)
        for collider in (Collider.box(), Collider.sphere(), Collider.capsule()):
            velocity, spin = (rng.normal(size=3) * extreme(0, 37) for _ in range(2))
            at = Transform3D(rng.uniform(0, 2, 3), scale=[extreme(-9, 5) for _ in range(3)])
            app.world.spawn(collider, RigidBody(extreme(-40, 29), velocity, spin), at)
        app.play(3 / 60)
        left = app.world.gather(app.world.new_query(RigidBody).entities(), Transform3D)
        assert np.isfinite(left.position).all() and np.isfinite(left.rotation).all()
    assert 0 < len(lost) < 25
