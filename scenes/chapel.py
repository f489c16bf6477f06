"""A chapel whose stained glass colors the sunlight on its floor."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Camera3D

TEXTURES = Path(__file__).parent.parent / "assets/blocks"
# Each kind of glass: its color, and the levels that it takes from red, green and blue light.
GLASS = {
    "r": ("#f0382c", (0, 5, 6)),
    "g": ("#3cc060", (4, 0, 3)),
    "b": ("#3a6cf5", (5, 3, 0)),
    "y": ("#ffd040", (0, 1, 5)),
}
LANCET = (".y.", "ryr", "brb", "bgb", "ryr", "brb")
ROSE = ("..bbb..", ".brgrb.", "brryrrb", "bgyyygb", "brryrrb", ".brgrb.", "..bbb..")


def candles() -> vx.Entity:
    flame = vx.Role("flame", "#ffc866", material=vx.RoleMaterial(emission=5))
    cells = np.zeros((16, 16, 16), int)
    for x, z, height in ((4, 5, 6), (9, 4, 9), (8, 10, 4)):
        cells[x : x + 2, :height, z : z + 2] = 1
        cells[x : x + 2, height : height + 2, z : z + 2] = 2
    model = vx.EntityModel.from_array(cells, [vx.Role("wax", "#f1e6c8"), flame])
    return vx.Entity("candles", "prop", model)


def define_blocks(blocks: vx.Blocks) -> None:
    for name in ("ashlar", "plaster", "planks", "grass_top", "log_side"):
        blocks.add(name, texture=TEXTURES / f"{name}.png")
    for name in ("ashlar", "planks"):
        blocks.add(f"{name} stairs", texture=TEXTURES / f"{name}.png", shape="stairs")
    pew = [((0, 0.3, 0.2), (1, 0.42, 0.8)), ((0, 0, 0.1), (1, 0.85, 0.2))]
    blocks.add("pew", texture=TEXTURES / "planks.png", shape=pew, states={"facing": ("-z",)})
    blocks.add("post", texture=TEXTURES / "log_side.png", shape="fence")
    rug = [((0, 0, 0), (1, 1 / 16, 1))]
    blocks.add("rug", texture=TEXTURES / "wool.png", color="#d04038", shape=rug)
    blocks.add("candles", shape=candles(), solid=False, light=(14, 12, 9))
    leaded = TEXTURES / "leaded_glass.png"
    for name, (color, taken) in GLASS.items():
        blocks.add(name, color=color, texture=leaded, opacity=0.98, unlit=True, light_filter=taken)


def fill(app: vx.App, lo: tuple, hi: tuple, name: str | None, **state: object) -> None:
    """Fill from `lo` to `hi`, both included."""
    value = app.voxels.blocks[name](**state) if name else 0
    app.voxels.fill(vx.Box(lo, np.add(hi, 1)), value)


def glaze(app: vx.App, pattern: tuple, top_left: tuple, along: tuple) -> None:
    for down, row in enumerate(pattern):
        for across, name in enumerate(row):
            if name != ".":
                cell = np.add(top_left, np.multiply(along, across)) - (0, down, 0)
                app.voxels.set(*cell, app.voxels.blocks[name])


def raise_walls(app: vx.App) -> None:
    fill(app, (-30, -2, -40), (30, -1, 30), "grass_top")
    fill(app, (-7, -1, -17), (7, 9, 9), "ashlar")
    fill(app, (-6, 0, -16), (6, 9, 8), None)
    fill(app, (-6, -1, -12), (6, -1, 8), "plaster")
    fill(app, (-1, 0, 9), (1, 3, 9), None)
    for step in range(7):
        half, y = 6 - step, 9 + step
        fill(app, (-half - 1, y, -17), (half + 1, y + 1, 9), "planks")
        fill(app, (-half, y, -17), (half, y, 9), "ashlar")
        fill(app, (-half, y, -16), (half, y, 8), None)
    for z in range(-13, 8, 5):
        for side, outwards in ((-1, "-x"), (1, "+x")):
            fill(app, (6 * side, 0, z), (6 * side, 8, z), "ashlar")
            for step in range(6):
                cell = ((6 - step) * side, 9 + step, z)
                fill(app, cell, cell, "ashlar")
                cell = ((5 - step) * side, 9 + step, z)
                fill(app, cell, cell, "ashlar stairs", facing=outwards, half="top")
            if z < 7:
                glaze(app, LANCET, (7 * side, 7, z + 2), (0, 0, 1))
    glaze(app, ROSE, (-3, 10, -17), (1, 0, 0))


def furnish(app: vx.App) -> None:
    fill(app, (-6, 0, -16), (6, 0, -14), "ashlar")
    fill(app, (-5, 0, -13), (5, 0, -13), "ashlar stairs", facing="-z")
    fill(app, (-1, 1, -15), (1, 1, -15), "plaster")
    fill(app, (0, 0, -12), (0, 0, 8), "rug")
    for z in (-3, -1, 3, 5):
        fill(app, (-5, 0, z), (-2, 0, z), "pew")
        fill(app, (2, 0, z), (5, 0, z), "pew")
    for x in (-4, 4):
        fill(app, (x, 1, -15), (x, 2, -15), "post")
    for cell in ((-1, 2, -15), (1, 2, -15), (-4, 3, -15), (4, 3, -15)):
        fill(app, cell, cell, "candles")


def build(app: vx.App) -> None:
    app.voxels.enable_light()
    define_blocks(app.voxels.blocks)
    raise_walls(app)
    furnish(app)
    app.lighting.sun_direction, app.lighting.sun_intensity = (-0.8, 0.62, -0.12), 2.4
    app.lighting.ambient_color, app.lighting.ground_color = (0.62, 0.6, 0.66), (0.7, 0.56, 0.44)
    camera = Transform3D.looking_at((2.6, 4.4, 7.5), (-1.2, 4, -12))
    app.world.set(app.camera, camera, Camera3D(1.0))


if __name__ == "__main__":
    with vx.App(title="Chapel") as app:
        build(app)
        player = app.world.spawn(vx.Player, Transform3D((0.5, 0.1, 6)))
        app.world.set(app.camera, FirstPersonController(player))
        app.warm_up()
        app.run()
