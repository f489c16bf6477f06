"""A thousand animated characters, each in a pose of its own, take one draw for each model."""

from pathlib import Path

import numpy as np

import tecs
from tecs import Transform3D
from tecs.gfx import DrawOptions, Fog, ModelNode, Renderable3D, Tint, models, shapes

ASSETS = Path(__file__).parent.parent / "assets"
COLUMNS, ROWS, SPACING = 40, 25, 8


def build(app: tecs.App) -> None:
    rng = np.random.default_rng(0)
    cast = [models.load(ASSETS / name) for name in ("hero.glb", "knight.glb")]
    for row, column in np.ndindex(ROWS, COLUMNS):
        clip, time = str(rng.choice(["Idle", "Walk", "Run"])), rng.uniform(0, 3)
        x, z = np.array([column - COLUMNS / 2, -row]) * SPACING + rng.uniform(-1.5, 1.5, 2)
        half_turn = rng.normal(0, 0.2)
        facing = (0, np.sin(half_turn), 0, np.cos(half_turn))
        app.world.spawn(
            ModelNode(cast[rng.integers(2)], clip, time=time), Transform3D((x, 0, z), facing)
        )
    ground = Transform3D(scale=(1500, 1, 1500))
    sand = Tint((0.5, 0.42, 0.27, 1))
    app.world.spawn(shapes.plane(), Renderable3D, ground, sand, DrawOptions(casts_shadow=False))
    app.lighting.fog = Fog(90, 420)
    app.world.set(app.camera, Transform3D.looking_at((6, 22, 24), (0, 0, -26)))


if __name__ == "__main__":
    with tecs.App() as app:
        build(app)
        app.run()
