"""Herds of rigged voxel animals, each in a pose of its own, take one draw for each species."""

import numpy as np

import voxolith as vx
from tecs import Transform3D, component
from tecs.gfx import Fog
from voxolith import generators

REACH, SCALE, PACE = 190, 0.4, 2.6


@component
class Roaming:
    """Walks in a circle, turning by this many radians a second."""

    turn: float = 0.0


def pasture(voxels: vx.BrickWorld, rng: np.random.Generator) -> None:
    greens = np.array([voxels.palette.add(c) for c in ("#5f9a3e", "#69a545", "#75ae4d")])
    x, z = np.ogrid[-REACH:REACH, -REACH:REACH]
    patches = np.sin(x / 9 + 2 * np.sin(z / 13)) + np.sin(z / 7 + 2 * np.sin(x / 17))
    voxels.write((-REACH, -1, -REACH), greens[np.digitize(patches, (-0.6, 0.7))][:, None])
    trees = [generators.broadleaf_tree(1, height=26), generators.conifer_tree(2, height=32)]
    for index, angle in enumerate(np.linspace(0, 2 * np.pi, 56, endpoint=False)):
        far = rng.uniform(118, 150)
        spot = (int(far * np.cos(angle)), 0, int(far * np.sin(angle)))
        voxels.stamp(trees[index % 2], spot, orientation=index % 8)


def build(app: vx.App) -> None:
    rng, world = np.random.default_rng(2), app.world
    pasture(app.voxels, rng)
    kinds = [vx.VoxelInstance(generators.animal(1, species=s)) for s in ("sheep", "pig", "cow")]
    for spot in np.mgrid[-96:97:12, -96:61:12].reshape(2, -1).T:
        if np.hypot(*spot) > 100:
            continue
        (x, z), half = spot + rng.uniform(-2, 2, 2), rng.uniform(0, np.pi)
        walks = rng.random() < 0.5
        animal = world.spawn(
            kinds[rng.integers(3)],
            vx.VoxelAnimation("Walk" if walks else "Idle", time=rng.uniform(0, 4)),
            Transform3D((x, 0, z), (0, np.sin(half), 0, np.cos(half)), (SCALE,) * 3),
        )
        if walks:
            world.set(animal, Roaming(rng.choice((-1, 1)) * rng.uniform(0.7, 1)))
    walkers = world.new_query(Transform3D, Roaming)

    def roam(dt: float) -> None:
        for rows in walkers:
            at = rows.get_mut(Transform3D)
            at.turn(rows.get(Roaming).turn * dt)
            at.position += at.front * PACE * dt

    world.add_system(roam)
    app.lighting.fog = Fog(150, 270)
    world.set(app.camera, Transform3D.looking_at((6, 20, 84), (0, 2, 30)))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
