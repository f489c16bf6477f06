"""Bodies behave alike at any number of places, however far apart."""

import numpy as np
import pytest

from tecs import Transform3D
from tests.physics import Sandbox
from voxolith import Character, Collider, Contact, ContactEnded, RigidBody, blast

FAR = [(50_000, 0, 0), (-8_000, 4_800, 1_600), (2_000_000_000, -1_000_000_000, 16)]


def tumble(app, at):
    app.fill(np.add(at, (-16, -1, -16)), np.add(at, (16, 0, 16)))
    body = RigidBody(velocity=(0.7, 0, 0.3), angular_velocity=(1, 2, 0.5))
    return app.world.spawn(Collider.box(), body, Transform3D(np.add(at, (0.3125, 3, 0.1875))))


def sites_of(app):
    return app.physics._bodies.simulation.sites


@pytest.mark.parametrize(
    ("places", "spread"), [(FAR, 1e-6), ([(1600 * n, 0, 0) for n in range(1, 41)], 0.1)]
)
def test_every_site_is_as_exact_as_the_origin(places, spread):
    """Where sites share a Bullet world, it solves their contacts in another order, and a tumble
    magnifies that. Each still comes to rest at just the same height."""
    app, alone = Sandbox(0), Sandbox(0)
    crates, reference = [tumble(app, at) for at in places], tumble(alone, (0, 0, 0))
    for each in (app, alone):
        each.play(1.5)
    assert alone.position(reference)[1] == pytest.approx(0.5, abs=0.05)
    for crate, at in zip(crates, places, strict=True):
        assert app.position(crate) - at == pytest.approx(alone.position(reference), abs=spread)
        assert app.position(crate)[1] - at[1] == pytest.approx(
            alone.position(reference)[1], abs=2e-3
        )
    assert len(sites_of(app)) == len(places) + 1 and len(sites_of(app).spaces) <= 8


def test_a_slow_drift_is_not_rounded_away():
    app, starts = Sandbox(), (10, 300, 8000, 16_000, 1e9)
    body = RigidBody(velocity=(0.02, 0, 0), gravity_scale=0)
    ids = [app.world.spawn(Collider.box(), body, Transform3D((x, 5, 0))) for x in starts]
    app.play(1)
    moved = [app.position(entity)[0] - x for entity, x in zip(ids, starts, strict=True)]
    assert moved == pytest.approx([0.02] * 5, abs=1e-4)


def test_bodies_of_two_sites_collide():
    app, ball = Sandbox(0), Collider.sphere()
    floating = {"gravity_scale": 0, "restitution": 1}
    left = app.world.spawn(
        ball, RigidBody(velocity=(9, 0, 0), **floating), Transform3D((250, 0, 0))
    )
    right = app.world.spawn(ball, RigidBody(**floating), Transform3D((260, 0, 0)))
    app.play(1 / 60)
    assert len(sites_of(app)) == 2
    app.play(1.5)
    speeds = [app.world.get(entity, RigidBody).velocity[0] for entity in (left, right)]
    assert speeds == pytest.approx([0, 9], abs=0.5)


def test_a_traveller_stays_exact_and_leaves_no_sites_behind():
    app = Sandbox(0)
    app.world.spawn(Collider.box((1, 9, 9)), Transform3D((12_000, 0, 0)))
    shot = app.world.spawn(Collider.sphere(), RigidBody(velocity=(1200, 0.02, 0), gravity_scale=0))
    app.play(9)
    assert app.position(shot) == pytest.approx((10_800, 0.18, 0), abs=0.01)
    assert len(sites_of(app)) <= 9
    app.play(3)
    assert app.position(shot)[0] < 12_000 and len(sites_of(app)) <= 3


def test_one_long_floor_serves_every_site_and_goes_from_all():
    app = Sandbox(0)
    floor = app.world.spawn(Collider.box((8000, 1, 8)), Transform3D((0, -0.5, 0)))
    places = [(x, 1, 0) for x in (0, 1000, -3000)]
    things = [app.world.spawn(Collider.box(), RigidBody, Transform3D(at)) for at in places]
    things.append(app.world.spawn(Character, Transform3D((2000, 1, 0))))
    app.play(3)
    assert [app.position(e)[1] for e in things] == pytest.approx([0.5, 0.5, 0.5, 0], abs=0.02)
    app.world.set(floor, Transform3D((0, -3.5, 0)))
    app.play(2)
    assert [app.position(e)[1] for e in things] == pytest.approx([-2.5, -2.5, -2.5, -3], abs=0.02)


def test_characters_meet_only_the_bodies_of_their_own_place():
    """Sites that share a Bullet world overlap there: half have a crate where others walk."""
    app, walkers = Sandbox(0), []
    for n in range(1, 25):
        at = np.array([1600 * n, 0, 0])
        app.fill(at + (-16, -1, -16), at + (16, 0, 16))
        place = at + (2, 1, 0 if n % 3 else 9)
        app.world.spawn(Collider.box((2, 2, 2)), RigidBody(mass=1e4), Transform3D(place))
        app.world.spawn(Collider.box((9, 4, 1)), Transform3D(at + (0, 2, -0.9)))
        walkers.append(app.world.spawn(Character(walk=(3, 0, 0)), Transform3D(at)))
    app.play(1.2)
    passed = [bool(app.position(e)[0] - 1600 * n > 2) for n, e in enumerate(walkers, 1)]
    assert passed == [n % 3 == 0 for n in range(1, 25)]


def test_contacts_are_placed_in_the_world_and_outlast_a_sleep():
    app = Sandbox()
    began, ended = app.events(Contact), app.events(ContactEnded)
    far = tumble(app, FAR[0])
    app.play(5)
    assert app.physics.is_asleep(far) and {event.a for event in began} == {far}
    assert all(np.abs(event.position - FAR[0]).max() < 4 for event in began)
    ended.clear()
    app.world.spawn(Collider.box(), RigidBody, Transform3D((0, 9, 0)))
    app.play(0.2)
    assert ended == []


def test_a_teleport_and_a_blast_far_away():
    app = Sandbox()
    crate = app.world.spawn(Collider.box(), RigidBody, Transform3D((0, 0.5, 0)))
    at = np.array(FAR[0])
    app.fill(at + (-16, -1, -16), at + (16, 0, 16))
    app.fill(at + (8, 0, 8), at + (10, 9, 10))
    app.play(0.2)
    app.world.set(crate, Transform3D(at + (0, 2, 0)))
    (piece,) = blast(app, at + (9, 3, 9), 2, push=0)
    app.play(2)
    assert app.position(crate) - at == pytest.approx((0, 0.5, 0), abs=0.02)
    assert 0 < app.position(piece)[1] < 4
