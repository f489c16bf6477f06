"""Characters with colliders, as bodies meet them."""

import numpy as np
import pytest

from tecs import Disabled, Transform3D
from tests.physics import Sandbox
from tests.voxolith.physics.shapes_twin import CORNERS
from voxolith import (
    Character,
    Collider,
    CollisionLayers,
    Contact,
    ContactEnded,
    EntityModel,
    RigidBody,
    Role,
    blast,
)

UPRIGHT = CORNERS * (0.3, 0.9, 0.3) + (0, 0.9, 0)
HITBOXES = {
    "capsule": Collider.capsule(0.3, 1.8),
    "box": Collider.box((0.6, 1.8, 0.6)),
    "sphere": Collider.sphere(0.5),
    "convex": Collider.convex(UPRIGHT),
    "mesh": Collider.mesh([(0, 0, -1), (0, 0, 1), (0, 3, 0)]),
    "voxels": Collider.voxels(EntityModel.from_array(np.ones((1, 2, 1), int), [Role("a", "#777")])),
}


def shoot(app, start, velocity, *more, collider=None):
    body = RigidBody(velocity=velocity, gravity_scale=0)
    return app.world.spawn(collider or Collider.sphere(0.05), body, Transform3D(start), *more)


def between(contacts, *pair):
    return [contact for contact in contacts if {contact.a, contact.b} == set(pair)]


@pytest.mark.parametrize("kind", HITBOXES)
def test_a_hitbox_stops_an_arrow_and_leaves_its_character_alone(kind):
    app, plain = Sandbox(), Sandbox()
    mob = app.world.spawn(Character, HITBOXES[kind])
    contacts, arrow = app.events(Contact), shoot(app, (-20, 0.9, 0), (300, 0, 0))
    app.world.observe(Contact, lambda contact: app.world.despawn(arrow))
    app.play(0.2)
    [hit] = between(contacts, mob, arrow)
    side = {"sphere": -0.5, "voxels": -0.5, "mesh": 0}.get(kind, -0.3)
    assert np.allclose(hit.position, (side, 0.9, 0), atol=0.08) and hit.impulse > 0
    assert hit.normal[0] == pytest.approx(-1 if hit.a == arrow else 1, abs=0.05)
    twin = plain.world.spawn(Character)
    for game, entity in ((app, mob), (plain, twin)):
        game.world.spawn(Collider.box(), RigidBody(), Transform3D((0, 0.5, 9)))
        game.play(0.1)
        game.world.set(entity, Character(walk=(3, 0, 1), jump=True, on_ground=True))
        game.play(1)
    assert app.position(mob).tolist() == plain.position(twin).tolist()


@pytest.mark.parametrize("place", [(0, 0, 0), (2**30, 0, -5000)])
def test_no_arrow_passes_through_a_mob_however_both_move(place):
    app, rng = Sandbox(0), np.random.default_rng(0)
    contacts, world = app.events(Contact), app.world
    shapes = Collider.sphere(0.05), Collider.box((0.1, 0.1, 0.7)), Collider.capsule(0.04, 0.6)
    for trial in range(24):
        way, heading = rng.normal(size=(2, 3))
        run = way / np.linalg.norm(way) * (0, 5, 30, 75)[trial % 4]
        flight = heading / np.linalg.norm(heading) * rng.choice([40, 150, 600, 1400])
        time = rng.uniform(0.1, 0.2)
        runner = Character(velocity=run, walk=run, gravity=0, air_acceleration=0)
        mob = world.spawn(runner, HITBOXES["capsule"], Transform3D(place - run * time))
        start = place - flight * time + (0, 0.9, 0)
        arrow = shoot(app, start, flight, collider=shapes[trial % 3])
        app.play(time + 0.04)
        assert between(contacts, mob, arrow), (trial, run, flight)
        world.batch_despawn([mob, arrow])


def test_an_arrow_that_misses_flies_on_and_a_bare_character_stops_none():
    app = Sandbox()
    app.world.spawn(Character, HITBOXES["capsule"])
    app.world.spawn(Character, Transform3D((5, 0, 0.45)))
    contacts, arrow = app.events(Contact), shoot(app, (-20, 0.9, 0.45), (200, 0, 0))
    app.play(0.25)
    assert not contacts and app.position(arrow) == pytest.approx((30, 0.9, 0.45), abs=1e-3)


def test_layers_let_an_arrow_out_of_its_archer_and_hit_the_next():
    app = Sandbox()
    app.world.spawn(Character, HITBOXES["capsule"], CollisionLayers(2))
    mob = app.world.spawn(Character, HITBOXES["capsule"], Transform3D((9, 0, 0)))
    contacts = app.events(Contact)
    arrow = shoot(app, (0, 1, 0), (60, 0, 0), CollisionLayers(mask=1))
    app.play(0.3)
    assert [{contact.a, contact.b} for contact in contacts] == [{arrow, mob}]


def test_a_crowd_has_nodes_only_where_a_body_is():
    app = Sandbox()
    places = np.indices((20, 1, 20)).reshape(3, -1).T * 3.0 - (30, 0, 30)
    app.world.batch_spawn(400, Character(walk=(1, 0, 0)), HITBOXES["box"], Transform3D(places))
    shoot(app, (-30, 1, 0.9), (6, 0, 0))
    counts = []
    for _ in range(60):
        app.play(1 / 60)
        counts.append(len(app.physics._bodies.simulation._hitboxes.entities))
    assert max(counts) == 1 and min(counts) == 0


@pytest.mark.parametrize("leave", ["despawn", "move", "disable", "remove", "layers"])
def test_what_sleeps_on_a_hitbox_falls_when_that_goes(leave):
    app = Sandbox()
    world, ended = app.world, app.events(ContactEnded)
    mob = world.spawn(Character, Collider.box((1, 2.2, 1)))
    crate = world.spawn(Collider.box(), RigidBody(), Transform3D((0, 2.6, 0)))
    shoot(app, (20, 9, 0), (0.5, 0, 0))  # so that the simulation goes on
    app.play(4.5)
    assert app.physics.is_asleep(crate) and not ended
    assert app.position(crate)[1] == pytest.approx(2.5, abs=0.02)
    {
        "despawn": lambda: world.despawn(mob),
        "move": lambda: world.set(mob, Transform3D((9, 0, 0))),
        "disable": lambda: world.set(mob, Disabled()),
        "remove": lambda: world.remove(mob, Collider),
        "layers": lambda: world.set(mob, CollisionLayers(mask=0)),
    }[leave]()
    app.play(0.2)
    assert app.position(crate)[1] < 2.2 and ContactEnded(mob, crate) in ended


def test_a_hitbox_gives_its_character_no_more_strength():
    app = Sandbox()
    boulder = app.world.spawn(Collider.box((2, 2, 2)), RigidBody(mass=1e4), Transform3D((4, 1, 0)))
    mob = app.world.spawn(Character(walk=(6, 0, 0)), HITBOXES["capsule"])
    app.play(2)
    assert app.position(boulder) == pytest.approx((4, 1, 0), abs=0.02)
    assert app.position(mob)[0] == pytest.approx(2.7, abs=0.05)


def test_a_hitbox_sinks_with_a_crouch_and_is_neither_pushed_nor_carved():
    app = Sandbox()
    mob = app.world.spawn(Character(crouch=True), Collider.sphere(0.3))
    app.play(0.1)
    top = app.world.get(mob, Character).box_height / 2 + 0.3
    assert (
        app.physics.raycast((0, 9, 0), (0, -1, 0)).position[1] == pytest.approx(top) and top < 1.2
    )
    golem = app.world.spawn(Character, HITBOXES["voxels"], RigidBody(), Transform3D((9, 0, 0)))
    blast(app, (9, 2, 0), 1)
    assert app.world.get(golem, Collider) is HITBOXES["voxels"]
    with pytest.raises(ValueError, match="set its velocity"):
        app.physics.apply_impulse(golem, (1, 0, 0))
