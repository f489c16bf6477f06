"""With voxel light on, a lake tints the view. Dive with W, A, S, D and the right mouse button."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.cameras import FlyController
from tecs.gfx import Camera3D, Clouds, ParticleEmitter

TEXTURES = Path(__file__).parent.parent / "assets/blocks"
REACH = 48


def dig_lake(app: vx.App) -> np.ndarray:
    """Return the height of the ground by x and z, from -REACH."""
    blocks = app.blocks
    x, y, z = np.ogrid[-REACH:REACH, -10:8, -REACH:REACH]
    bowl = (np.hypot(x, z * 0.8) / 24) ** 3 * 6 - 6.2
    ground = np.rint(bowl + 0.8 * np.sin(x / 3.1) * np.cos(z / 4.3)).clip(-8, 3).astype(int)
    soil = np.where(ground > 1, blocks["grass"], blocks["sand"])
    cells = np.select([y < ground, y < 0], [soil, blocks["water"]], 0)
    app.voxels.write((-REACH, -10, -REACH), cells)
    return ground[:, 0]


def build(app: vx.App) -> None:
    voxels, blocks, rng = app.voxels, app.blocks, np.random.default_rng(5)
    water = blocks.add("water", color="#2a9cc4", opacity=0.55, roughness=0.1, liquid=vx.Liquid())
    for name, image in {"sand": "sand", "grass": "grass_top", "ruin": "cobbles"}.items():
        blocks.add(name, texture=TEXTURES / f"{image}.png")
    planks = blocks.add("planks", texture=TEXTURES / "planks.png")
    post = blocks.add("post", texture=TEXTURES / "log_side.png")
    weed = blocks.add(
        "weed", texture=TEXTURES / "tall_grass.png", shape="cross", sway=0.12, floods=water
    )
    lamp = blocks.add("lamp", color="#ffb060", emission=5, light=(15, 12, 8))
    ground = dig_lake(app)
    voxels.enable_light()

    def fill(lo: tuple[int, ...], hi: tuple[int, ...], value: int) -> None:
        voxels.fill(vx.Box(lo, hi), value)

    x, z = rng.integers(-22, 22, (2, 420))
    y = ground[x + REACH, z + REACH]
    patches = (y < -2) & (np.sin(x / 2.7) + np.cos(z / 3.3) > -0.2)
    voxels.set_many(np.column_stack([x, y, z])[patches], weed(flooded=True))

    fill((-8, -8, -5), (-1, -2, -4), blocks["ruin"])  # a sunken arch, with a lamp behind it
    fill((-6, -6, -5), (-3, -3, -4), water)
    fill((-3, -3, -5), (-1, -2, -4), water)
    fill((-5, -8, -7), (-4, -5, -6), blocks["ruin"])
    voxels.set(-5, -5, -7, lamp)
    for jetty_z in range(-30, 0, 6):
        for jetty_x in (4, 7):
            fill((jetty_x, -8, jetty_z + 4), (jetty_x + 1, 2, jetty_z + 5), post)
    fill((4, 1, -34), (8, 2, -1), planks)

    bubbles = ParticleEmitter(
        rate=9, life=(2.2, 3), radius=0.3, speed=(0.1, 0.4), gravity=(0, 1.1, 0),
        size=(0.06, 0.16), color="#e8faff", emission=0.3,
    )  # fmt: skip
    app.world.spawn(bubbles, Transform3D((0.5, -5.5, 1)))
    app.lighting.time_of_day, app.lighting.clouds = 11, Clouds()
    app.lighting.sun_direction = (-0.15, 0.72, -0.68)
    view = Transform3D.looking_at((0.5, -3.6, 7), (-0.5, -2, -3))
    app.world.set(app.camera, view, Camera3D(np.radians(72)), FlyController(speed=5))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
