"""A crowd of rigged voxel creatures: its draw calls, and posing it against NumPy."""

from collections.abc import Iterator

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.ecs._rows import PerRow
from voxolith.animation import VoxelAnimation
from voxolith.model import bone_matrices

from ._harness import Row, race, show

COUNT = 1000
DT = 1 / 60


def rows() -> Iterator[Row]:
    sheep = vx.generators.animal()
    assert sheep.rig is not None
    instance, starts = vx.VoxelInstance(sheep), np.arange(COUNT) * 0.013
    places = np.zeros((COUNT, 3))
    places[:, 0], places[:, 2] = np.divmod(np.arange(COUNT), 32)
    places *= 24
    walks = [VoxelAnimation("Walk", time=start) for start in starts]
    with vx.App((320, 180), offscreen=True) as app:
        calls = []
        for chosen in (slice(1), slice(1, None)):
            own = PerRow(VoxelAnimation, walks[chosen])
            app.world.batch_spawn(len(walks[chosen]), instance, own, Transform3D(places[chosen]))
            app.frame_all()
            app.step(0)
            calls.append(app.stats.draw_calls)
        result = f"{calls[1]}, and {calls[0]} for one creature"
        yield Row(f"Draw calls for {COUNT:,} rigged voxel creatures", result, calls[0] == calls[1])

        app.world.update(DT)
        expected = bone_matrices(sheep, "Walk", starts + DT)[..., :3, :3]
        posed = [[walk.bone_matrix(b.name)[:3, :3] for b in sheep.rig.bones] for walk in walks]
        np.testing.assert_allclose(posed, expected, atol=1e-4)
        ours, theirs = race(
            lambda: app.world.update(DT), lambda: bone_matrices(sheep, "Walk", starts), calls=3
        )
        result = f"{show(ours)}; the poses alone take {show(theirs)} in vectorised NumPy"
        yield Row("Posing, bounding and culling them in world.update", result)
