"""A furnished house, a wheat field and a waterfall, all made of blocks. A click opens the door."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Camera3D, Fog, ParticleEmitter, PointLight3D

TEXTURES = Path(__file__).parent.parent / "assets/blocks"
FACING = {"facing": ("+z", "-z", "+x", "-x")}
REACH = 48
WOOD = "#8a6238"


def art(side: str, top: str = "", bottom: str = "", **animation: int) -> vx.RoleTexture:
    side, top, bottom = (
        TEXTURES / f"{name}.png" for name in (side, top or side, bottom or top or side)
    )
    return vx.RoleTexture(side, top=top, bottom=bottom, **animation)


def model(*parts: tuple) -> vx.Entity:
    """Build a voxel model that fills one cell, from (color or role, lo, hi) in sixteenths."""
    cells, roles = np.zeros((16, 16, 16), int), []
    for look, lo, hi in parts:
        roles.append(look if isinstance(look, vx.Role) else vx.Role(str(len(roles)), look))
        cells[tuple(map(slice, lo, hi))] = len(roles)
    return vx.Entity("furniture", "furniture", vx.EntityModel.from_array(cells, roles))


def legs(inset: int, height: int) -> list[tuple]:
    ends = (inset, 14 - inset)
    return [("#6b4a2a", (x, 0, z), (x + 2, height, z + 2)) for x in ends for z in ends]


def define_materials(blocks: vx.Blocks) -> None:
    for name in ("dirt", "stone", "sand", "cobbles", "planks", "plaster", "roof"):
        blocks.add(name, texture=art(name))
    blocks.add("grass", texture=art("grass_side", "grass_top", "dirt"))
    blocks.add("path", texture=art("dirt", "path"))
    blocks.add("farmland", texture=art("dirt", "farmland"))
    blocks.add("log", texture=art("log_side", "log_end"), states={"axis": ("y", "x", "z")})
    blocks.add("hay", texture=art("hay_side", "hay_end"), states={"axis": ("y", "x", "z")})
    blocks.add("leaves", texture=art("leaves"), cutout=True, sway=0.04)
    for name in ("planks", "roof", "cobbles"):
        blocks.add(f"{name} slab", texture=art(name), shape="slab")
        blocks.add(f"{name} stairs", texture=art(name), shape="stairs")
    blocks.add("fence", texture=art("planks"), shape="fence")
    blocks.add("window", texture=art("window"), shape="pane")
    blocks.add("ladder", texture=art("ladder"), shape="ladder")
    blocks.add("door", texture=lambda state: art(f"door_{state['half']}"), shape="door")
    for name in ("tall_grass", "poppy", "daisy"):
        blocks.add(name, texture=art(name), shape="cross", sway=0.08)
    blocks.add(
        "wheat",
        texture=lambda state: art(f"wheat_{state['age']}"),
        shape="cross",
        states={"age": range(4)},
        sway=0.12,
    )
    ripples = art("waterfall", "water", frames=16)
    blocks.add("water", texture=ripples, liquid=vx.Liquid(), opacity=0.7, roughness=0.15)
    flames = art("fire", frames=16, fps=14)
    blocks.add("fire", texture=flames, shape="cross", unlit=True, emission=0.6, light=12)


def define_furniture(blocks: vx.Blocks) -> None:
    flame = vx.Role("flame", "#ffc866", material=vx.RoleMaterial(emission=3))
    blocks.add("bookshelf", texture=art("bookshelf", "planks"))
    blocks.add("rug", texture=art("wool"), color="#3f6f96", shape=[((0, 0, 0), (1, 1 / 16, 1))])
    blocks.add("table", shape=model(*legs(1, 14), ("#a97c48", (0, 14, 0), (16, 16, 16))))
    back = [(WOOD, (x, 9, 3), (x + 2, 16, 5)) for x in (3, 7, 11)]
    seat, rail = (WOOD, (3, 7, 3), (13, 9, 13)), (WOOD, (3, 14, 3), (13, 16, 5))
    cushion = ("#b0402f", (4, 9, 5), (12, 10, 12))
    blocks.add("chair", shape=model(*legs(3, 7), seat, *back, rail, cushion), states=FACING)
    frame, quilt = (WOOD, (0, 2, 0), (16, 5, 16)), "#b0402f"
    head = [("#f1ece0", (1, 5, 0), (15, 9, 16)), ("#ffffff", (3, 9, 3), (13, 11, 9))]
    head += [(quilt, (0, 5, 12), (16, 10, 16)), (WOOD, (0, 0, 0), (16, 15, 2))]
    foot = [(quilt, (0, 5, 0), (16, 10, 14)), ("#e3c04f", (0, 5, 8), (16, 10, 10))]
    foot += [(WOOD, (0, 0, 14), (16, 11, 16))]
    halves = {"head": model(frame, *head), "foot": model(frame, *foot)}
    blocks.add("bed", shape=lambda state: halves[state["end"]], states={"end": halves} | FACING)
    bands = [("#4a4d57", (x, 0, 2), (x + 1, 12, 14)) for x in (3, 12)]
    lid, lock = ("#4d3520", (1, 7, 2), (15, 8, 14)), ("#e9c35a", (7, 5, 14), (9, 9, 15))
    chest = model((WOOD, (1, 0, 2), (15, 12, 14)), lid, *bands, lock)
    blocks.add("chest", shape=chest, states=FACING)
    cage = [("#33353d", (x, 1, z), (x + 1, 7, z + 1)) for x in (5, 10) for z in (5, 10)]
    cage += [("#33353d", (5, y, 5), (11, y + 1, 11)) for y in (0, 7)]
    cage += [("#33353d", (7, 8, 7), (9, 10, 9))]
    blocks.add("lantern", shape=model((flame, (6, 1, 6), (10, 7, 10)), *cage), light=14)


def fill(app: vx.App, lo: tuple, hi: tuple | None, name: str | None, **state: object) -> None:
    """Fill from `lo` to `hi`, both included, or else the one cell `lo`."""
    value = app.voxels.blocks[name](**state) if name else 0
    app.voxels.fill(vx.Box(lo, np.add(hi or lo, 1)), value)


def lay_land(app: vx.App, rng: np.random.Generator) -> np.ndarray:
    """Make a meadow with a pool under a cliff. Return the ground's height by x and z."""
    block = app.voxels.blocks
    x, y, z = np.ogrid[-REACH:REACH, -5:20, -REACH:REACH]
    away = np.maximum(abs(x - 7) - 2, 0)  # from the waterfall
    foot = -9 + 2.2 * np.sin(np.minimum(away, 7) / 2.2) ** 2 - 0.6 * np.maximum(1 - x, 0) ** 0.8
    cliff = np.clip((foot - z) * (10 - np.minimum(2 * away, 7.5)), 0, 10)
    hills = (np.hypot(x, z - 4) - 21).clip(0, 25) * (0.2 + 0.1 * np.sin(x / 5) * np.cos(z / 6))
    pool = 3.4 - 3 * ((x - 7) / 5.2) ** 2 - 3 * ((z + 6) / 5.2) ** 2
    brook = np.where(z > -6, 1.7 - 0.3 * (x - 9 - 2 * np.sin(z / 5)) ** 2, -9)
    bed = np.where(cliff > 0, -9, np.maximum(pool, brook))
    hills = hills * np.clip(-bed / 14 - 0.1, 0, 1)
    top = np.where(bed > 0, -1 - np.ceil(bed), np.rint(cliff + hills)).astype(int)
    layers = {
        "water": (y >= top) & (y < 0),
        None: y >= top,
        "sand": (bed > -0.9) & (y > top - 3),
        "grass": y == top - 1,
        "dirt": (y == top - 2) & (cliff == 0),
    }
    values = [int(block[name]) if name else 0 for name in layers]
    cells = np.select(list(layers.values()), values, int(block["stone"]))
    plants = [int(block[name]) for name in ("tall_grass", "poppy", "daisy")]
    sown = rng.choice([0, *plants], top.shape, p=[0.8, 0.16, 0.02, 0.02])
    app.voxels.write((-REACH, -5, -REACH), np.where((y == top) & (bed < -0.9), sown, cells))
    return top[:, 0]


def pour_waterfall(app: vx.App) -> None:
    fill(app, (6, 10, -15), (8, 11, -10), None)
    for level in range(7):
        fill(app, (6, 9, level - 15), (8, 9, level - 15), "water", level=level)
    fill(app, (6, 0, -9), (8, 8, -9), "water", falling=True)
    spray = ParticleEmitter(
        rate=50, burst=50, box=(3.2, 0, 1.2), size=(0.4, 0.9), speed=(0.6, 1.6), spread=1.1,
        color_curve=((1, 1, 1, 0.6), (1, 1, 1, 0)),
    )  # fmt: skip
    app.world.spawn(spray, Transform3D((7.5, 0.1, -7.9)))
    fill(app, (7, 0, 4), (13, 0, 7), None)
    fill(app, (7, 0, 4), (13, 0, 7), "planks slab")
    for z in (4, 7):
        fill(app, (8, 0, z), (12, 0, z), "planks")
        fill(app, (8, 1, z), (12, 1, z), "fence")


def raise_house(app: vx.App) -> None:
    fill(app, (-11, 0, -6), (-1, 0, 2), None)
    fill(app, (-10, 0, -5), (-2, 0, 1), "cobbles")
    fill(app, (-9, 0, -4), (-3, 0, 0), "planks")
    fill(app, (-10, 1, -5), (-2, 3, 1), "plaster")
    fill(app, (-10, 4, -5), (-2, 4, 1), "log", axis="x")
    fill(app, (-10, 4, -4), (-2, 4, 0), "log", axis="z")
    fill(app, (-9, 1, -4), (-3, 4, 0), None)
    for x, z in ((-10, -5), (-2, -5), (-10, 1), (-2, 1)):
        fill(app, (x, 0, z), (x, 4, z), "log")
    for step in range(5):  # the gable looks towards +z
        left, right, y = -11 + step, -1 - step, 4 + step
        if step:
            fill(app, (left + 1, y, -5), (right - 1, y, 1), "plaster")
            fill(app, (left + 1, y, -4), (right - 1, y, 0), None)
        for x, up, down in ((left, "+x", "-x"), (right, "-x", "+x")):
            fill(app, (x, y, -6), (x, y, 2), "roof stairs", facing=up)
            for z in (-6, 2) if step else ():
                fill(app, (x, y - 1, z), None, "planks stairs", facing=down, half="top")
    fill(app, (-6, 8, -6), (-6, 8, 2), "planks")
    fill(app, (-6, 9, -6), (-6, 9, 2), "roof slab")
    for lo, hi in (((-8, 2, 1), None), ((-4, 2, 1), None), ((-6, 5, 1), (-6, 6, 1))):
        fill(app, lo, hi, "window")
    for x in (-10, -2):
        fill(app, (x, 2, -2), (x, 3, -1), "window")
    fill(app, (-6, 1, 1), None, "door", facing="-z", open=True)
    fill(app, (-6, 2, 1), None, "door", facing="-z", open=True, half="top")
    fill(app, (-6, 0, 2), None, "cobbles stairs", facing="-z")
    for x in (-9, -8, -4, -3):
        fill(app, (x, 0, 2), None, "leaves")


def furnish(app: vx.App) -> None:
    fill(app, (-7, 0, -5), (-5, 2, -4), "cobbles")
    fill(app, (-6, 3, -4), (-6, 10, -4), "cobbles")
    fill(app, (-6, 11, -4), None, "cobbles slab")
    fill(app, (-7, 3, -4), None, "cobbles stairs", facing="+x")
    fill(app, (-5, 3, -4), None, "cobbles stairs", facing="-x")
    fill(app, (-6, 1, -4), None, "fire")
    fill(app, (-4, 1, -4), (-3, 3, -4), "bookshelf")
    fill(app, (-7, 1, -2), (-5, 1, -1), "rug")
    fill(app, (-9, 1, -4), None, "bed", end="head")
    fill(app, (-9, 1, -3), None, "bed", end="foot")
    fill(app, (-8, 1, -4), None, "chest")
    fill(app, (-3, 1, -2), None, "table")
    fill(app, (-3, 1, -3), None, "chair")
    fill(app, (-3, 1, -1), None, "chair", facing="-z")
    fill(app, (-9, 4, -1), (-3, 4, 0), "planks slab", half="top")
    fill(app, (-9, 1, 0), (-9, 4, 0), "ladder", facing="+x")
    fill(app, (-4, 0, 4), None, "fence")
    for cell in ((-3, 2, -2), (-4, 1, 4)):
        fill(app, cell, None, "lantern")
    for place, intensity in (((-5.5, 1.8, -2.4), 1.5), ((-2.8, 2.8, -1.5), 0.9)):
        app.world.spawn(PointLight3D((1, 0.62, 0.3), intensity, 6), Transform3D(place))
    smoke = ParticleEmitter(
        rate=6, life=4, size=0.6, size_curve=(1, 3), speed=0.9, gravity=(0.2, 0, 0),
        color_curve=((0.8, 0.8, 0.8, 0.5), (0.8, 0.8, 0.8, 0)),
    )  # fmt: skip
    app.world.spawn(smoke, Transform3D((-5.5, 11.5, -3.5)))


def sow_field(app: vx.App, rng: np.random.Generator) -> None:
    for lo, hi in (((-6, 3), (-6, 6)), ((-7, 5), (6, 6)), ((14, 5), (17, 6))):
        fill(app, (lo[0], 0, lo[1]), (hi[0], 0, hi[1]), None)
        fill(app, (lo[0], -1, lo[1]), (hi[0], -1, hi[1]), "path")
    fill(app, (-10, 0, 8), (4, 0, 16), "fence")
    fill(app, (-9, -1, 9), (3, -1, 15), "farmland")
    ages = np.clip(np.arange(12, -1, -1)[:, None, None] + rng.integers(0, 2, (13, 1, 7)), 0, 3)
    app.voxels.write((-9, 0, 9), app.voxels.blocks.with_state(app.voxels.blocks["wheat"], age=ages))
    fill(app, (-3, 0, 8), None, None)
    fill(app, (0, 0, 0), (1, 0, 1), "hay", axis="z")
    fill(app, (0, 1, 0), None, "hay")
    fill(app, (2, 0, 2), None, "hay", axis="x")


def plant_trees(app: vx.App, rng: np.random.Generator, ground: np.ndarray) -> None:
    voxels, blocks = app.voxels, app.voxels.blocks
    x, y, z = np.ogrid[-3:4, 0:9, -3:4]
    spots = np.mgrid[-40:41:8, -40:41:8].reshape(2, -1).T + rng.integers(-2, 3, (121, 2))
    for tx, tz in spots.tolist():
        foot = int(ground[tx + REACH, tz + REACH])
        in_the_way = (-16 < tx < 15 and tz > -17) or (tx > 0 and tz > 6)
        if in_the_way or foot < 0 or rng.random() < 0.3:
            continue
        height = rng.integers(4, 7)
        crown = x**2 + 1.7 * (y - height) ** 2 + z**2 < rng.uniform(6, 11, (7, 9, 7))
        trunk = (x == 0) & (z == 0) & (y <= height)
        corner = (tx - 3, foot, tz - 3)
        there = voxels.read(vx.Box(corner, np.add(corner, crown.shape)))
        there[crown & (there == 0)] = blocks["leaves"]
        there[trunk] = blocks["log"]
        voxels.write(corner, there)


def build(app: vx.App) -> None:
    rng = np.random.default_rng(3)
    define_materials(app.voxels.blocks)
    define_furniture(app.voxels.blocks)
    ground = lay_land(app, rng)
    pour_waterfall(app)
    raise_house(app)
    furnish(app)
    sow_field(app, rng)
    plant_trees(app, rng, ground)
    app.lighting.sun_direction = (0.5, 0.62, 0.6)
    app.lighting.fog = Fog(42, 75)
    camera = Transform3D.looking_at((7, 7, 24), (-0.5, 3, 0))
    app.world.set(app.camera, camera, Camera3D(np.radians(50)))


def walk_in(app: vx.App) -> None:
    player = app.world.spawn(vx.Player, Transform3D((3.5, 0, 6)))
    app.world.set(app.camera, FirstPersonController(player), Camera3D(np.radians(65)))
    app.hud.crosshair = True
    blocks = app.voxels.blocks

    def aim(dt: float) -> None:
        eye = app.world.get(app.camera, Transform3D)
        hit = app.voxels.raycast(eye.position, eye.forward, 6, liquids=False)
        vx.outline_block(app, hit)
        if hit and hit.value in blocks["door"] and app.input.pressed("mouse1"):
            is_open = blocks.state(hit.value)["open"]
            app.voxels.set(*hit.cell, blocks.with_state(hit.value, open=not is_open))

    app.world.add_system(aim, phase=Phase.UPDATE)


if __name__ == "__main__":
    with vx.App(title="Farm") as app:
        build(app)
        walk_in(app)
        app.warm_up()
        app.run()
