"""Particles, name tags and health bars: a campfire, a fountain, and a block that keeps breaking."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Time, Transform3D
from tecs.gfx import HealthBar, Label3D, ModelNode, ParticleEmitter, PointLight3D, models

FLAMES = ParticleEmitter(
    burst=30,
    rate=160,
    life=(0.4, 0.9),
    radius=0.3,
    speed=(0.5, 1.5),
    gravity=(0, 2.5, 0),
    size=(0.5, 0.8),
    size_curve=(0.6, 1, 0.3),
    color_curve=((1, 0.5, 0.1, 0.5), (1, 0.2, 0.02, 0.5), (0.5, 0.02, 0, 0)),
    blend="additive",
)
SMOKE = ParticleEmitter(
    rate=14,
    life=(2, 3.5),
    speed=1.5,
    gravity=(0.5, 0.6, 0),
    drag=0.6,
    size=1.8,
    size_curve=(0.3, 1),
    color_curve=("#5550", "#555a", "#7776", "#9990"),
)
FOUNTAIN = ParticleEmitter(
    burst=60,
    rate=200,
    life=2,
    spread=0.22,
    speed=(5, 7),
    gravity=(0, -12, 0),
    spin=(-6, 6),
    bounce=0.35,
    shape="cube",
    size=(0.06, 0.12),
    size_curve=(1, 1, 1, 0),
    color="#58b0ff",
    brightness=(0.6, 1),
    casts_shadow=True,
)


def build(app: vx.App) -> None:
    world, voxels = app.world, app.voxels
    voxels.fill(vx.Box((-12, -1, -12), (12, 0, 12)), voxels.palette.add("#5d8a45"))
    voxels.fill(vx.Box((3, 0, -2), (4, 3, 1)), voxels.palette.add("#8d8a84"))
    bricks = np.random.default_rng(1).integers(120, 200, (8, 8, 1)) * (10, 5, 4) // 10
    bricks[::4] = bricks[:4, 0] = bricks[4:, 4] = 205
    brick = voxels.palette.add(vx.Role("brick", "#fff", texture=bricks))

    world.spawn(FLAMES, PointLight3D((1, 0.45, 0.15), 2, 8), Transform3D((-3, 0.3, 0)))
    world.spawn(SMOKE, Transform3D((-3, 1.2, 0)))
    world.spawn(FOUNTAIN, Transform3D((0, 0.1, -3)))

    hero = models.load(Path(__file__).parent.parent / "assets" / "hero.glb")
    for name, place, health in (("Zoë", (-1, 0, 1), 0.8), ("Behind the wall", (3.9, 0, -3), 0.3)):
        tags = Label3D(name, offset=(0, 2.2, 0)), HealthBar(health, offset=(0, 2.2, 0))
        world.spawn(ModelNode(hero, "Idle"), Transform3D(place, scale=(0.2, 0.2, 0.2)), *tags)

    def mine(dt: float) -> None:
        beat = world.resources[Time].tick % 120
        if beat == 1:
            vx.emit_chips(app, (1, 0, 2), brick)
        voxels.set(1, 0, 2, brick if beat > 80 else 0)

    world.add_system(mine, phase=Phase.FIXED_UPDATE)
    app.lighting.time_of_day = 17.2
    world.set(app.camera, Transform3D.looking_at((0, 3, 7.5), (0, 1.3, 0)))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
