"""Blasts, our share of a step, what one fast body costs the rest, and rays and overlaps."""

import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np
from panda3d import bullet, core

from tecs import Transform3D
from tools.bench._harness import Row, at_most, faster, race
from voxolith import App, Character, VoxelInstance
from voxolith.model import Entity, EntityModel, Role, voxel_count
from voxolith.physics import Collider, RigidBody, blast
from voxolith.world import Box


class Game(App):
    """A headless app with deep ground."""

    def __init__(self, half: int) -> None:
        super().__init__(headless=True)
        self.physics.max_crumbs = 500
        self.stone = self.voxels.palette.add("#888")
        self.voxels.fill(Box((-half, -35, -half), (half, 0, half)), self.stone)

    def knock_down(self) -> list[int]:
        """Build a tower, blast its foot, and return the sizes of the pieces."""
        self.voxels.fill(Box((-4, 0, -4), (4, 60, 4)), self.stone)
        pieces = blast(self, (0, 6, 0), 8)
        sizes = [voxel_count(self.world.get(p, VoxelInstance).entity.model) for p in pieces]
        self.world.batch_despawn(pieces)
        return sizes


def step_times(collider: Collider, height: float) -> tuple[float, float]:
    """Return the mean seconds a step of our code and of Bullet, for 500 spinning bodies."""
    game, rng = Game(128), np.random.default_rng(0)
    places = np.indices((10, 5, 10)).reshape(3, -1).T * 3.2 + rng.uniform(0, 0.4, (500, 3))
    spinning = RigidBody(angular_velocity=rng.normal(size=(500, 3)))
    game.world.batch_spawn(
        500, collider, spinning, Transform3D(places + np.array([-15, height, -15]))
    )
    game.world.update(1 / 60)
    simulation, inside = game.physics._bodies.simulation, []
    advance = simulation.advance

    def timed(space: object, dt: float) -> None:
        start = time.perf_counter()
        advance(space, dt)
        inside.append(time.perf_counter() - start)

    simulation.advance = timed
    ours, theirs = [], []
    for _ in range(110):
        inside.clear()
        game.world.update(1 / 60)
        assert simulation.bodies.awake.sum() == 500
        theirs.append(sum(inside))
        ours.append(game.world.system_times()["voxolith.physics"] - theirs[-1])
    return statistics.mean(ours), statistics.mean(theirs)


def crates(bullet_height: float | None) -> tuple[Game, np.ndarray]:
    """Return a game with 1,000 crates that are settling, and perhaps a bullet 120 cells away."""
    game = Game(256)
    places = np.indices((20, 5, 10)).reshape(3, -1).T * 1.05 + (-10, 0.55, -5)
    ids = game.world.batch_spawn(1000, Collider.box(), RigidBody(), Transform3D(places))
    for _ in range(9):
        game.world.update(1 / 60)
    if bullet_height is not None:
        body = RigidBody(velocity=(400, 0, 0), gravity_scale=bullet_height < 1, friction=0)
        game.world.spawn(Collider.sphere(0.2), body, Transform3D((-240, bullet_height, 120)))
    return game, ids


def crate_rows() -> Iterator[Row]:
    games = [crates(height) for height in (None, 1, 0.2)]
    steps = [lambda game=game: game.world.update(1 / 60) for game, _ in games]
    alone, *times = race(*steps, rounds=40)
    places = [game.world.gather(ids, Transform3D).position for game, ids in games]
    assert np.allclose(places[1:], places[0], atol=0.05)
    for way, seconds in zip(("in the air", "along the ground"), times, strict=True):
        yield at_most(f"1,000 crates and a distant bullet {way}", seconds, "none", alone, 1.5)


def hitbox_row() -> Row:
    games = Game(128), Game(128)
    places = np.indices((40, 1, 25)).reshape(3, -1).T * 2.0 - (40, 0, 25)
    for game, more in zip(games, ([Collider.capsule(0.3, 1.8)], []), strict=True):
        game.world.batch_spawn(1000, Character(walk=(1, 0, 0)), Transform3D(places), *more)
        arrow = RigidBody(velocity=(60, 0, 0), gravity_scale=0)
        game.world.spawn(Collider.sphere(0.05), arrow, Transform3D((-40, 1, 0)))
    times = race(*(lambda game=game: game.world.update(1 / 60) for game in games), rounds=60)
    return at_most("1,000 walking hitboxes, an arrow among them", times[0], "none", times[1], 1.5)


def query_rows() -> Iterator[Row]:
    """10,000 turned boxes for the rays, and as many balls, which NumPy can test, for overlaps."""
    rng, count = np.random.default_rng(0), 10_000
    places, turns = rng.uniform(-100, 100, (count, 3)), rng.normal(size=(count, 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    boxes, balls, peer = App(headless=True), App(headless=True), bullet.BulletWorld()
    box_ids = boxes.world.batch_spawn(count, Collider.box((2, 2, 2)), Transform3D(places, turns))
    ball_ids = balls.world.batch_spawn(count, Collider.sphere(1), Transform3D(places))
    shape = bullet.BulletBoxShape(core.LVector3f(1))
    shape.margin = 0
    for entity, place, (x, y, z, w) in zip(box_ids, places.tolist(), turns.tolist(), strict=True):
        node = bullet.BulletRigidBodyNode(str(entity))
        node.add_shape(shape)
        turn = core.LQuaternionf(w, x, y, z)
        node.set_transform(core.TransformState.make_pos_quat_scale(tuple(place), turn, 1))
        peer.attach(node)
    peer.do_physics(1 / 60, 0)
    starts, ways = rng.uniform(-100, 100, (1000, 3)), rng.normal(size=(1000, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    ends = [
        (core.LPoint3f(*a), core.LPoint3f(*b))
        for a, b in zip(starts, starts + 100 * ways, strict=True)
    ]

    def bullets_rays() -> list[float]:
        return [peer.ray_test_closest(*pair).hit_fraction for pair in ends]

    def our_rays() -> np.ndarray:
        return boxes.physics.raycast_many(starts, ways, 100).distance

    outside = our_rays() > 0  # Bullet does not see what a ray starts in
    gaps = np.abs(np.minimum(our_rays(), 100) - np.multiply(bullets_rays(), 100))[outside]
    assert np.quantile(gaps, 0.99) < 0.1  # it finds a face only roughly, and may graze a corner
    ours, theirs = race(our_rays, bullets_rays)
    yield faster("1,000 rays among 10,000 boxes", ours, "Bullet's ray test", theirs, 1)

    def scan(center: np.ndarray) -> np.ndarray:
        offsets = places - center
        return ball_ids[np.einsum("ij,ij->i", offsets, offsets) < 81]

    def each(ask: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        return [ask(center) for center in starts]

    works = (
        lambda: [balls.physics.overlap_sphere_many(starts, 8).entity],
        lambda: each(lambda center: balls.physics.overlap_sphere(center, 8)),
        lambda: each(scan),
    )
    assert len({np.concatenate(work()).tobytes() for work in works}) == 1
    batched, single, scanned = race(*works, rounds=5)
    for way, seconds, factor in ("in a batch", batched, 10), ("one by one", single, 1):
        yield faster(
            f"1,000 overlaps among 10,000 balls, {way}", seconds, "a NumPy scan", scanned, factor
        )


def rows() -> Iterator[Row]:
    small, large = Game(256), Game(810)
    assert small.knock_down() == large.knock_down() != []
    times = race(large.knock_down, small.knock_down, rounds=25)
    yield at_most("a blast in a world ten times the size", times[0], "the small one", times[1], 1.5)

    cells = np.ones((2, 2, 2), int)
    cells[1, 1] = 0
    step = Entity(
        "step", "debris", EntityModel.from_array(cells, [Role("stone", "#888")], "centre")
    )
    box, piece = Collider.box((2, 2, 2)), Collider.voxels(step)
    cases = ("boxes in a heap", box, 2), ("pieces in a heap", piece, 2), ("in the air", piece, 200)
    for name, collider, height in cases:
        ours, theirs = step_times(collider, height)
        yield at_most(f"our part of a step, 500 awake {name}", ours, "Bullet's", theirs, 1)
    yield from crate_rows()
    yield hitbox_row()
    yield from query_rows()
