"""Bodies on a level floor behave as they do on one box, wherever its seams are."""

import numpy as np
import pytest

from tecs import Transform3D
from tests.physics import Sandbox
from tests.voxolith.physics.shapes_twin import CORNERS
from voxolith import Collider, EntityModel, RigidBody, Role

ON_ITS_SIDE = (0.5**0.5, 0, 0, 0.5**0.5)


def floor(kind, at=(0, 0, 0)):
    """An app with a floor from -24 to 24 whose top is y = 0."""
    app, rng = Sandbox(0), np.random.default_rng(0)
    columns = np.indices((48, 1, 12)).reshape(3, -1).T + at - (24, 0, 6)
    if kind == "tiles":
        app.world.batch_spawn(len(columns), Collider.box(), Transform3D(columns + (0.5, -0.5, 0.5)))
        return app
    values = [app.stone]
    if kind == "shaped":
        blocks = app.voxels.blocks
        stairs = blocks.add("stairs", shape="stairs")(half="top")
        values += [blocks.add("slab", shape="slab")(half="top"), stairs]
    app.voxels.set_many(columns - (0, 1, 0), rng.choice(values, len(columns)))
    if kind == "ragged":  # what is beneath cuts the top into many boxes
        app.voxels.set_many(columns[rng.random(len(columns)) < 0.4] - (0, 2, 0), app.stone)
    return app


def tracks(app, ids, steps):
    places = []
    for _ in range(steps):
        app.world.update(1 / 60)
        places.append(app.world.gather(ids, Transform3D).position)
    return np.array(places)


FLOORS = ["regions", "ragged", "shaped", "tiles"]


@pytest.mark.parametrize(
    ("kind", "at"), [*((kind, (0, 0, 0)) for kind in FLOORS), ("ragged", (2**30, 0, 4096))]
)
def test_a_ball_stays_where_it_falls(kind, at):
    app = floor(kind, at)
    for offset in (0, 2e-6, -2e-5, 3e-4, 1e-3, -0.01, 0.03, -0.1, 0.3):
        starts = (
            np.array([(-16, 3, 0), (0, 5, offset), (16, 2, 3.5), (7, 9, -offset)])
            + at
            + (offset, 0, 0)
        )
        ids = app.world.batch_spawn(4, Collider.sphere(), RigidBody(), Transform3D(starts))
        end = tracks(app, ids, 100)[-1]
        assert np.abs(end - starts)[:, ::2].max() < 0.05, offset
        assert np.abs(end[:, 1] - 0.5).max() < 0.01
        app.world.batch_despawn(ids)


SLED = EntityModel.from_array(np.array([[[1], [1]], [[1], [0]], [[1], [1]]]), [Role("a", "#777")])
RUNNERS = {
    "ball": (Collider.sphere(), 0.5, 0.7),
    "marble": (Collider.sphere(0.15), 0.15, 0.7),
    "log": (Collider.capsule(0.5, 2), 0.5, 0.7),
    "crate": (Collider.box(), 0.5, 0.02),
    "hull": (Collider.convex(CORNERS * (0.6, 0.3, 0.6)), 0.31, 0.02),
    "piece": (Collider.voxels(SLED), -0.01, 0.02),
}


@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize("runner", RUNNERS)
def test_what_rolls_or_slides_neither_hops_nor_swerves(kind, runner):
    app, (collider, height, friction) = floor(kind), RUNNERS[runner]
    plain = Sandbox(0)
    plain.world.spawn(Collider.box((60, 1, 60)), Transform3D((0, -0.5, 0)))
    for speed, start in ((2, -1.3), (9, -6.1), (20, -18.2), (37, -20)):
        found = []
        for game in (app, plain):
            spin = (0, 0, -speed / height if friction > 0.1 else 0)
            body = RigidBody(
                velocity=(speed, 0, 0), angular_velocity=spin, friction=friction, angular_damping=0
            )
            at = Transform3D((start, height, 0.1), ON_ITS_SIDE if runner == "log" else (0, 0, 0, 1))
            ids = game.world.batch_spawn(1, collider, body, at)
            found.append(tracks(game, ids, 60)[:, 0])
            game.world.batch_despawn(ids)
        errors = np.abs(found[0] - found[1]).max(axis=0)
        # Even on one box a log wanders at random, by up to 4% of its way, so that is no yardstick.
        if runner == "log":
            errors[2] = np.abs(found[0][:, 2] - 0.1).max()
        # On any floor, a sliding hull dips and comes up again.
        most = (
            0.01 * speed + 0.03,
            0.15 if runner == "hull" else 0.02,
            {"log": 0.05 * speed, "hull": 0.03 * speed}.get(runner, 0.05),
        )
        assert (errors < most).all() and found[0][:, 1].max() < height + 0.02, (speed, errors)


def test_a_ball_slides_down_a_wall_and_real_edges_still_turn_it():
    app = Sandbox(8)
    app.fill((0, 0, -4), (4, 70, 4))
    app.physics.gravity = (10, -28, 0)
    ball = app.world.batch_spawn(
        1, Collider.sphere(), RigidBody(friction=0), Transform3D((-0.5, 69, 0))
    )
    assert np.abs(tracks(app, ball, 120)[:, 0, ::2] - (-0.5, 0)).max() < 0.02
    app.physics.gravity = (0, -28, 0)
    ball = app.world.batch_spawn(1, Collider.sphere(), RigidBody(), Transform3D((-0.2, 72, 0)))
    assert tracks(app, ball, 60)[-1, 0, 0] < -1


@pytest.mark.parametrize("runner", ["ball", "crate", "hull"])
def test_a_wall_or_a_step_on_a_seam_still_stops_a_body(runner):
    collider, height, _ = RUNNERS[runner]
    for top in (1, 5):
        app = floor("ragged")
        app.fill((0, 0, -6), (1, top, 6))
        starts = [(-4, height, z) for z in (0, 2.5, -5.7, 5.7)]
        body = RigidBody(velocity=(8, 0, 0), friction=0)
        places = tracks(app, app.world.batch_spawn(4, collider, body, Transform3D(starts)), 50)
        assert places[..., 0].max() < -0.3 and np.abs(places[-1, :, 1] - height).max() < 0.05


def test_nothing_sinks_through_a_seam():
    app = floor("ragged")
    rng, count = np.random.default_rng(1), 20
    shapes = (
        Collider.box((0.1, 1, 1)),
        Collider.capsule(0.1, 1),
        Collider.sphere(0.1),
        RUNNERS["hull"][0],
    )
    ids = []
    for i in range(count):
        body = RigidBody(velocity=(0, -rng.uniform(0, 60), 0))
        ids.append(app.world.spawn(shapes[i % 4], body, Transform3D((2 * i - 20, 2, i % 3))))
    assert tracks(app, np.array(ids), 90)[..., 1].min() > -0.01
