"""A blast against the size of the world, and our share of a step with 500 awake bodies."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from tecs import Transform3D
from tools.bench._harness import Row, at_most, race
from voxolith import App, VoxelInstance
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
    ours, bullet = [], []
    for _ in range(110):
        inside.clear()
        game.world.update(1 / 60)
        assert simulation.bodies.awake.sum() == 500
        bullet.append(sum(inside))
        ours.append(game.world.system_times()["voxolith.physics"] - bullet[-1])
    return statistics.mean(ours), statistics.mean(bullet)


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
        ours, bullet = step_times(collider, height)
        yield at_most(f"our part of a step, 500 awake {name}", ours, "Bullet's", bullet, 1)
