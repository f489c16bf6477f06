"""A fixed step of walking characters, against one `sweep_box` call for each from Python."""

from collections.abc import Iterator

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tools.bench._harness import Row, race, show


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


def rows() -> Iterator[Row]:
    yield from map(measure, (1, 10_000))
    yield measure(10_000, on_slabs=True)
