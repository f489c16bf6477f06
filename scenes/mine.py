"""A mine lit by torches, lava, crystals and one shaft of daylight."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Camera3D, ModelNode, PointLight3D, models

ASSETS = Path(__file__).parent.parent / "assets"
CORNER = (-24, -4, -44)


def art(side: str, end: str = "", **animation: int) -> vx.RoleTexture:
    side, end = (ASSETS / f"blocks/{name}.png" for name in (side, end or side))
    return vx.RoleTexture(side, top=end, bottom=end, **animation)


def model(*parts: tuple) -> vx.Entity:
    """Build a voxel model that fills one cell, from (color, emission, lo, hi) in sixteenths."""
    cells, roles = np.zeros((16, 16, 16), int), []
    for color, emission, lo, hi in parts:
        roles.append(vx.Role(str(len(roles)), color, material=vx.RoleMaterial(emission=emission)))
        cells[tuple(map(slice, lo, hi))] = len(roles)
    return vx.Entity("prop", "prop", vx.EntityModel.from_array(cells, roles))


def define_blocks(blocks: vx.Blocks) -> None:
    for name in ("stone", "ore", "cobbles", "planks"):
        blocks.add(name, texture=art(name))
    blocks.add("log", texture=art("log_side", "log_end"), states={"axis": ("y", "x", "z")})
    blocks.add("ladder", texture=art("ladder"), shape="ladder")
    lava = art("lava", frames=16, fps=5)
    blocks.add("lava", texture=lava, unlit=True, emission=0.6, light=(15, 11, 6))
    torch = model(("#6b4a2a", 0, (7, 2, 0), (9, 10, 3)), ("#ffb84a", 5, (6, 10, 0), (10, 14, 4)))
    facing = {"facing": ("+z", "-z", "+x", "-x")}
    blocks.add("torch", shape=torch, solid=False, states=facing, light=(15, 13, 10))
    spikes = ((6, 6, 4, 15), (2, 8, 3, 8), (11, 4, 3, 10), (8, 11, 3, 6), (4, 3, 2, 5))
    crystal = model(*[("#3c96ff", 0.7, (x, 0, z), (x + w, h, z + w)) for x, z, w, h in spikes])
    blocks.add("crystal", shape=crystal, solid=False, light=(6, 10, 13))
    sleepers = [("#6b4a2a", 0, (0, 0, z), (16, 1, z + 3)) for z in (2, 10)]
    rails = [("#a9adb5", 0, (x, 1, 0), (x + 1, 2, 16)) for x in (3, 12)]
    blocks.add("rails", shape=model(*sleepers, *rails), solid=False)


def dig_cavern(app: vx.App) -> None:
    blocks, rng = app.voxels.blocks, np.random.default_rng(5)
    x, y, z = np.ogrid[-24:24, -4:16, -44:16]
    rough = 0.13 * (np.sin(x / 1.7 + z / 3) + np.sin(z / 1.9 + y / 2) + np.sin(y / 1.3 + x / 2.3))
    cavern = (x / 13) ** 2 + ((y - 1) / 8) ** 2 + ((z + 2) / 13) ** 2 < 1 + rough
    gallery = (abs(x) <= 2) & (y < 4) & (z < 0) & (z > -42)
    shaft = np.hypot(x + 6.5, z + 7) < 1.5 + y / 14
    ledge = np.floor((-x - 5.5 + 4 * rough).clip(0) / 2.2)
    is_open = (cavern | gallery | shaft) & (y >= ledge)
    pool = ((x - 7) / 3.5) ** 2 + ((z + 5) / 6.5) ** 2 < 1 + 2 * rough
    cells = np.where(rng.random(is_open.shape) < 0.05, blocks["ore"], blocks["stone"])
    cells[(y == -1) & (abs(x) <= 2 + 5 * rough) & (z < 16)] = blocks["cobbles"]
    cells[is_open | (pool & (y == -1))] = 0
    cells[pool & (y == -2)] = blocks["lava"]
    on_floor = is_open & ~np.roll(is_open, 1, axis=1)
    sown = rng.random(is_open.shape) < 0.2
    cells[on_floor & sown & (x < -5) & (abs(z + 6) > 2)] = blocks["crystal"]
    app.voxels.write(CORNER, cells)


def shore_up(app: vx.App) -> None:
    voxels, blocks = app.voxels, app.voxels.blocks
    voxels.fill(vx.Box((0, 0, -41), (1, 1, 10)), blocks["rails"])
    for z in range(-9, -41, -6):
        for x in (-2, 2):
            voxels.fill(vx.Box((x, 0, z), (x + 1, 3, z + 1)), blocks["log"])
        voxels.fill(vx.Box((-3, 3, z), (4, 4, z + 1)), blocks["log"](axis="x"))
    for cell, facing in (((-2, 2, -8), "+z"), ((2, 2, -8), "+z"), ((1, 2, -27), "-x")):
        voxels.set(*cell, blocks["torch"](facing=facing))


def build(app: vx.App) -> None:
    app.voxels.enable_light()
    define_blocks(app.voxels.blocks)
    dig_cavern(app)
    shore_up(app)
    miner = Transform3D((-1.2, 0, -1.5), scale=(0.2, 0.2, 0.2))
    app.world.spawn(ModelNode(models.load(ASSETS / "hero.glb"), "Idle"), miner)
    lantern = model(("#ffc060", 4, (0, 1, 0), (4, 6, 4)), ("#33353d", 0, (0, 6, 0), (4, 7, 4)))
    in_hand = Transform3D((-0.46, 0.14, -1.15), scale=(1 / 20,) * 3)
    app.world.spawn(vx.VoxelInstance(lantern), in_hand)
    glow = PointLight3D("#ffc888", intensity=0.4, range=14, occluded=True)
    app.world.spawn(glow, Transform3D((-0.55, 0.5, -1.15)))
    app.lighting.sun_direction = (-0.16, 1, -0.1)
    app.lighting.sun_intensity, app.lighting.ambient_intensity = 1.8, 0.7
    app.world.set(app.camera, Transform3D.looking_at((1.8, 2.6, 5), (-0.5, 1.8, -8)), Camera3D(1.0))


if __name__ == "__main__":
    with vx.App(title="Mine") as app:
        build(app)
        player = app.world.spawn(vx.Player, Transform3D((1.5, 0, 7)))
        app.world.set(app.camera, FirstPersonController(player))
        app.warm_up()
        app.run()
