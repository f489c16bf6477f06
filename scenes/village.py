"""A village at night. The day goes by, and nothing is lit anew."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Transform3D
from tecs.gfx import Camera3D, Fog, ModelNode, Moon, Stars, models

ASSETS = Path(__file__).parent.parent / "assets"
REACH = 56
HOUSES = ((-13, -4), (-5, -15), (7, -13), (15, -3), (-18, -19), (18, -22))


def art(side: str, top: str = "", **animation: int) -> vx.RoleTexture:
    side, top = (ASSETS / f"blocks/{name}.png" for name in (side, top or side))
    return vx.RoleTexture(side, top=top, bottom=top, **animation)


def lantern() -> vx.Entity:
    flame = vx.Role("flame", "#ffc060", material=vx.RoleMaterial(emission=5))
    cells = np.zeros((16, 16, 16), int)
    cells[4:12, (0, 8), 4:12] = cells[6:10, 9, 6:10] = cells[4:12:7, :8, 4:12:7] = 1
    cells[5:11, 1:8, 5:11] = 2
    model = vx.EntityModel.from_array(cells, [vx.Role("iron", "#33353d"), flame])
    return vx.Entity("lantern", "prop", model)


def define_blocks(blocks: vx.Blocks) -> None:
    for name in ("cobbles", "planks", "plaster", "path"):
        blocks.add(name, texture=art(name))
    blocks.add("grass", texture=art("grass_side", "grass_top"))
    blocks.add("log", texture=art("log_side", "log_end"))
    blocks.add("leaves", texture=art("leaves"), cutout=True, sway=0.04)
    blocks.add("tall_grass", texture=art("tall_grass"), shape="cross", sway=0.08)
    blocks.add("roof", texture=art("roof"), shape="stairs")
    blocks.add("ridge", texture=art("roof"), shape="slab")
    blocks.add("fence", texture=art("planks"), shape="fence")
    blocks.add("lantern", shape=lantern(), light=(14, 12, 9))
    blocks.add("window", texture=art("lit_window"), emission=1.2, light=(11, 9, 6))
    flames = art("fire", frames=16, fps=14)
    blocks.add("fire", texture=flames, shape="cross", unlit=True, emission=2, light=(15, 12, 8))


def fill(app: vx.App, lo: tuple, hi: tuple | None, name: str | None, **state: object) -> None:
    """Fill from `lo` to `hi`, both included, or else the one cell `lo`."""
    value = app.voxels.blocks[name](**state) if name else 0
    app.voxels.fill(vx.Box(lo, np.add(hi or lo, 1)), value)


def lay_land(app: vx.App, rng: np.random.Generator) -> None:
    blocks = app.voxels.blocks
    x, y, z = np.ogrid[-REACH:REACH, -1:18, -REACH:REACH]
    top = np.rint((np.hypot(x, z + 6) - 29).clip(0, 22) * (0.24 + 0.12 * np.sin(x / 7 + z / 9)))
    is_path = (np.hypot(x, z) < 4.6) | ((abs(x - 2 * np.sin(z / 6)) < 1.4) & (abs(z) < 24))
    is_path |= (abs(z - 2) < 1.2) & (abs(x - 1) < 16)
    cells = np.where(y < top, np.where(is_path, blocks["path"], blocks["grass"]), 0)
    cells[(y == top) & ~is_path & (rng.random(top.shape) < 0.12)] = blocks["tall_grass"]
    for tx, tz in rng.integers(-48, 48, (130, 2)).tolist():
        if (np.hypot(tx, tz + 6) > 27 and tz < 6) or (abs(tx) > 19 and 6 < tz < 12):
            height = top[tx + REACH, 0, tz + REACH] + rng.integers(4, 7)
            crown = (x - tx) ** 2 + 1.6 * (y - height) ** 2 + (z - tz) ** 2 < rng.uniform(6, 11)
            cells[crown] = blocks["leaves"]
            cells[(x == tx) & (z == tz) & (y >= top) & (y <= height)] = blocks["log"]
    app.voxels.write((-REACH, -1, -REACH), cells)


def raise_house(app: vx.App, x: int, z: int) -> None:
    fill(app, (x - 3, -1, z - 3), (x + 3, 0, z + 3), "cobbles")
    fill(app, (x - 3, 1, z - 3), (x + 3, 3, z + 3), "plaster")
    fill(app, (x - 2, 0, z - 2), (x + 2, 3, z + 2), None)
    for i, k in ((-3, -3), (3, -3), (-3, 3), (3, 3)):
        fill(app, (x + i, 0, z + k), (x + i, 3, z + k), "log")
    for step in range(4):
        half, y = 4 - step, 3 + step
        if step:
            fill(app, (x - half + 1, y, z - 3), (x + half - 1, y, z + 3), "planks")
        fill(app, (x - half, y, z - 4), (x - half, y, z + 4), "roof", facing="+x")
        fill(app, (x + half, y, z - 4), (x + half, y, z + 4), "roof", facing="-x")
    fill(app, (x, 6, z - 4), (x, 6, z + 4), "planks")
    fill(app, (x, 7, z - 4), (x, 7, z + 4), "ridge")
    fill(app, (x - 1, 0, z + 3), (x - 1, 1, z + 4), None)
    fill(app, (x + 1, 1, z + 3), None, "window")
    for side in (-3, 3):
        fill(app, (x + side, 1, z), None, "window")
    fill(app, (x - 2, 0, z + 1), None, "fire")


def build(app: vx.App) -> None:
    app.voxels.enable_light()
    define_blocks(app.voxels.blocks)
    lay_land(app, np.random.default_rng(4))
    for x, z in HOUSES:
        raise_house(app, x, z)
    for x, z in ((-8, 5), (11, 4), (1, -24)):
        fill(app, (x, 0, z), (x, 1, z), "fence")
        fill(app, (x, 2, z), None, "lantern")
    fill(app, (-1, -1, -2), (1, -1, 0), "cobbles")
    fill(app, (0, 0, -1), None, "fire")
    hero = ModelNode(models.load(ASSETS / "hero.glb"), "Idle")
    app.world.spawn(hero, Transform3D((-1.6, 0, -1.4), scale=(0.2, 0.2, 0.2)))
    lighting = app.lighting
    lighting.stars, lighting.moon, lighting.fog = Stars(), Moon(), Fog(48, 85)
    lighting.time_of_day = 22
    lighting.sun_intensity, lighting.ambient_intensity = 0.55, 0.8
    app.world.set(app.camera, Transform3D.looking_at((4, 7, 20), (0, 3.5, -8)), Camera3D(0.85))


if __name__ == "__main__":
    with vx.App(title="Village") as app:
        build(app)

        def pass_time(dt: float) -> None:
            app.lighting.time_of_day += dt / 5

        app.world.add_system(pass_time, phase=Phase.UPDATE)
        app.warm_up()
        app.run()
