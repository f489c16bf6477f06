"""Knights chase a hero through a yard of walls, stairs and water. Press P to see their paths."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Transform3D
from tecs.gfx import Camera3D, Crowd, ModelNode, models

ASSETS = Path(__file__).parent.parent / "assets"
SCALE = 0.22  # of the models, to the height of a character
GAIT = {"Idle": 0, "Walk": 3.6 * SCALE, "Run": 11.2 * SCALE}
CORNERS = [(11.5, 3, -8.5), (11.5, 0, 8.5), (-11.5, 0, 8.5), (-11.5, 0, -8.5)]


def yard(app: vx.App) -> None:
    blocks, voxels = app.blocks, app.voxels
    grass, stone = blocks.add("grass", color="#6a9f4b"), blocks.add("stone", color="#9a968e")
    stairs = blocks.add("stairs", color="#b9905a", shape="stairs")
    water = blocks.add("water", color="#3070c0", opacity=0.6, liquid=vx.Liquid())
    voxels.fill(vx.Box((-15, -3, -11), (15, 0, 11)), grass)
    voxels.fill(vx.Box((0, -2, 3), (6, 0, 10)), water)
    for lo, hi in (((-5, 0, -11), (-4, 3, -4)), ((-5, 0, -2), (-4, 3, 6))):
        voxels.fill(vx.Box(lo, hi), stone)
    voxels.fill(vx.Box((7, 0, -11), (15, 3, -4)), stone)
    for step in range(3):
        voxels.fill(vx.Box((4 + step, 0, -9), (5 + step, step, -6)), stone)
        voxels.fill(vx.Box((4 + step, step, -9), (5 + step, step + 1, -6)), stairs(facing="+x"))


def build(app: vx.App) -> None:
    world, rng = app.world, np.random.default_rng(0)
    yard(app)
    hero = world.spawn(
        vx.NavAgent(goal=CORNERS[0], speed=4.5, avoids=False),
        ModelNode(models.load(ASSETS / "hero.glb"), GAIT),
        Transform3D((1.5, 0, -3.5), scale=(SCALE,) * 3),
    )
    world.batch_spawn(
        16,
        vx.NavAgent(target=hero, speed=rng.uniform(2.2, 3, 16)),
        ModelNode(models.load(ASSETS / "knight.glb"), GAIT),
        Transform3D(rng.uniform((-14, 0, -9), (-6, 0, 9), (16, 3)), scale=(SCALE,) * 3),
    )
    everyone = Crowd(world, world.new_query(vx.NavAgent))
    everyone.set_time(rng.random(17))
    shown = True

    def flee(dt: float) -> None:
        if (agent := world.get(hero, vx.NavAgent)).arrived:
            corner = CORNERS.index(tuple(agent.goal))
            world.get_mut(hero, vx.NavAgent).goal = CORNERS[(corner + 1) % len(CORNERS)]

    def show(dt: float) -> None:
        nonlocal shown
        velocity = world.gather(everyone.entities, vx.Character).velocity
        everyone.set_blend(np.hypot(velocity[:, 0], velocity[:, 2]))
        if app.input.pressed("p"):
            shown = not shown
            vx.show_paths(app, shown)

    world.add_system(flee, phase=Phase.FIXED_UPDATE)
    world.add_system(show)
    vx.show_paths(app)
    world.set(app.camera, Transform3D.looking_at((-2, 22, 25), (0, -1, 0)), Camera3D(fov=0.62))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
