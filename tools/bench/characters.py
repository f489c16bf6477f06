"""A fixed step of walking characters: against `sweep_box` from Python, and among colliders."""

from collections.abc import Callable, Iterator

import numpy as np

import tecs
import voxolith as vx
from tecs import Transform3D
from tecs.gfx import shapes
from tecs.support import quaternion
from tools.bench._harness import Row, at_most, race, show

CROWD = 1000
_TAGS: list[type] = [tecs.component(type(f"BenchStatus{bit}", (), {})) for bit in range(8)]


def measure(count: int, *, on_slabs: bool = False) -> Row:
    with vx.App((16, 16), offscreen=True, quality="low") as app:
        world, voxels, rng = app.world, app.voxels, np.random.default_rng(0)
        floor = voxels.blocks.add("slab", shape="slab")(half="top") if on_slabs else 1
        voxels.fill(vx.Box((-200, -1, -200), (200, 0, 200)), floor)
        feet, walk = rng.uniform(-1, 1, (2, count, 3)) * [[(100, 0, 100)], [(4, 0, 4)]]
        crowd = world.batch_spawn(count, vx.Character(walk=walk, velocity=walk), Transform3D(feet))
        corners = feet - (0.3, 0, 0.3), feet + np.array((0.3, 1.8, 0.3))
        boxes = np.stack([*corners, walk / 60 - (0, 0.01, 0)], axis=1).tolist()

        def sweep_each() -> list[tuple[float, float, float]]:
            return [voxels.sweep_box(*box) for box in boxes]

        world.update(1 / 60)
        assert np.allclose(world.gather(crowd, Transform3D).position, feet + sweep_each())
        ours, theirs = race(lambda: world.update(1 / 60), sweep_each)
    name = f"update with {count:,} walking{' on slabs' if on_slabs else ''}"
    return Row(name, f"{show(ours)}; sweep_box each {show(theirs)}")


class Walk:
    """A crowd that walks on a floor whose top is y = 0, in a game that has no picture."""

    def __init__(self, prepare: Callable[["Walk"], object] | None = None) -> None:
        self.app = vx.App(headless=True)
        self.world, rng = self.app.world, np.random.default_rng(0)
        self.floor = vx.Box((-200, -1, -200), (200, 0, 200))
        self.app.voxels.fill(self.floor, self.app.voxels.palette.add("#888"))
        feet, walk = rng.uniform(-1, 1, (2, CROWD, 3)) * [[(100, 0, 100)], [(4, 0, 4)]]
        self.crowd = self.world.batch_spawn(CROWD, vx.Character(walk=walk), Transform3D(feet))
        if prepare:
            prepare(self)
        for _ in range(10):
            self.step()

    def step(self) -> None:
        self.world.update(1 / 60)

    def feet(self) -> np.ndarray:
        return self.world.gather(self.crowd, Transform3D).position

    def add_distant_colliders(self) -> None:
        places = np.argwhere(np.ones((40, 1, CROWD // 40))) * 2 + (120, 0.5, 120)
        self.world.batch_spawn(CROWD, vx.Collider.box(), Transform3D(places))

    def stand_on(self, collider: vx.Collider, yaw: float = 0.0) -> None:
        """Swap the voxels for one collider, which is given as a cube of one cell."""
        self.app.voxels.fill(self.floor, 0)
        turn = quaternion.from_axis_angle((0, 1, 0), yaw)
        self.world.spawn(collider, Transform3D((0, -0.5, 0), turn, (400, 1, 400)))

    def spread_over_archetypes(self) -> None:
        for bit, tag in enumerate(_TAGS):
            self.world.batch_set(self.crowd[np.arange(CROWD) >> bit & 1 == 1], tag)

    def give_hitboxes(self) -> None:
        self.world.batch_set(self.crowd, vx.Collider.capsule(0.3, 1.8))


# What changes, and how many times as long as on voxels alone the step may then take.
VARIANTS: list[tuple[str, Callable[[Walk], object], float]] = [
    (f"with {CROWD:,} distant colliders", Walk.add_distant_colliders, 1.5),
    ("on one collider", lambda walk: walk.stand_on(vx.Collider.box()), 5),
    ("on one turned collider", lambda walk: walk.stand_on(vx.Collider.box(), 0.5), 5),
    ("on one mesh collider", lambda walk: walk.stand_on(vx.Collider.mesh(shapes.box())), 5),
    (f"in {2 ** len(_TAGS)} archetypes", Walk.spread_over_archetypes, 3),
    ("with hitboxes", Walk.give_hitboxes, 2),
]


def compare(name: str, prepare: Callable[[Walk], object], limit: float) -> Row:
    changed, plain = Walk(prepare), Walk()
    with changed.app, plain.app:
        assert np.allclose(changed.feet(), plain.feet(), atol=1e-6)
        ours, theirs = race(changed.step, plain.step, calls=5)
    return at_most(f"{CROWD:,} characters {name}", ours, "voxels alone", theirs, limit)


def rows() -> Iterator[Row]:
    yield from map(measure, (1, 10_000))
    yield measure(10_000, on_slabs=True)
    for variant in VARIANTS:
        yield compare(*variant)
