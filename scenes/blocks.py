"""Roles with textures make a block game's world, and a ghost previews the next thing to build."""

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Camera3D, Fog, Tint

Y, X = np.indices((16, 16))
REACH = 64


def roles(rng: np.random.Generator) -> dict[str, vx.Role]:
    def speckled(color: tuple[int, ...], shade: np.ndarray | float = 1, grain: float = 0.07):
        light = shade * (1 + grain * rng.integers(-1, 2, X.shape))
        return (light[..., None] * color).clip(0, 255).astype(np.uint8)

    def over(mask: np.ndarray, front, back: np.ndarray) -> np.ndarray:
        return np.where(mask[..., None], front, back)

    dirt, turf = speckled((134, 96, 64), grain=0.12), speckled((104, 164, 66))
    rings = np.maximum(abs(X - 7.5), abs(Y - 7.5)).astype(int)
    bark = speckled((104, 78, 48), rng.uniform(0.72, 1.15, 16)[X])
    mortar = (Y % 4 == 3) | ((X + Y // 4 * 4) % 8 == 7)
    joints = (Y % 4 == 3) | ((X + Y // 4 * 6) % 16 == 15)
    glint = (abs(X + Y - 10) < 1) & (rings < 6)
    edge = over(rng.integers(2, 6, 16)[X] > Y, turf, dirt)
    sawn = over(rings < 7, speckled((186, 148, 92), 1 - rings % 2 / 6), bark)
    textures = {
        "grass": vx.RoleTexture(edge, top=turf, bottom=dirt),
        "dirt": dirt,
        "sand": speckled((222, 204, 148), grain=0.04),
        "stone": speckled((134, 134, 138), rng.uniform(0.8, 1.1, (8, 4))[Y // 2, X // 4], 0.04),
        "log": vx.RoleTexture(bark, top=sawn, bottom=sawn),
        "planks": speckled((190, 150, 94), 1 - 0.3 * joints, 0.04),
        "brick": over(mortar, speckled((190, 180, 168)), speckled((168, 76, 56))),
        "leaves": speckled((62, 128, 52), grain=0.25),
        "glass": over((rings == 7) | glint, (236, 246, 250, 255), np.full(4, (190, 224, 240, 50))),
        "water": speckled((30, 136, 190), 1 + 0.07 * np.sin((X + 4 * Y) * np.pi / 8), 0.02),
        "lamp": over(rings == 7, (70, 50, 30), speckled((255, 206, 120), 1.1 - rings / 20)),
    }
    materials = {
        "glass": vx.RoleMaterial(opacity=0.95, roughness=0.1),
        "water": vx.RoleMaterial(opacity=0.8, roughness=0.15, liquid=True),
        "lamp": vx.RoleMaterial(emission=2),
    }
    return {
        name: vx.Role(name, "#fff", material=materials.get(name), texture=texture)
        for name, texture in textures.items()
    }


def tree(blocks: dict[str, vx.Role]) -> vx.Entity:
    x, y, z = np.ogrid[-2:3, 0:7, -2:3]
    crown = (y >= 3) & (abs(x) + abs(z) <= np.array([0, 0, 0, 3, 3, 2, 1])[y])
    cells = np.select([(x == 0) & (z == 0) & (y < 5), crown], [1, 2])
    model = vx.EntityModel.from_array(cells, [blocks["log"], blocks["leaves"]], (2.5, 0, 2.5))
    return vx.Entity("oak", "tree", model)


def build(app: vx.App) -> None:
    rng, voxels = np.random.default_rng(4), app.voxels
    blocks = roles(rng)
    value = {name: voxels.palette.add(role) for name, role in blocks.items()}

    x, y, z = np.ogrid[-REACH:REACH, -5:14, -REACH:REACH]
    hills = (np.hypot(x, z) - 11).clip(0, 22) * (0.2 + 0.14 * np.sin(x / 6) * np.cos(z / 7))
    pond = 3.4 * np.exp(-(((x + 3) / 6) ** 2) - ((z - 7) / 3.2) ** 2)
    top = np.rint(hills * (z < 8 - x / 3) - pond).astype(int)
    layers = [(y >= top) & (y < -1), y >= top, pond > 0.5, y == top - 1, y > top - 4]
    fills = [value["water"], 0, value["sand"], value["grass"], value["dirt"]]
    voxels.write((-REACH, -5, -REACH), np.select(layers, fills, value["stone"]))

    def fill(lo: tuple[int, ...], hi: tuple[int, ...], name: str | None) -> None:
        voxels.fill(vx.Box(lo, hi), value.get(name, 0))

    fill((-3, 0, -5), (4, 1, 0), "stone")
    fill((-3, 1, -5), (4, 4, 0), "planks")
    fill((-2, 0, -4), (3, 4, -1), None)
    for corner_x, corner_z in ((-3, -5), (3, -5), (-3, -1), (3, -1)):
        fill((corner_x, 0, corner_z), (corner_x + 1, 4, corner_z + 1), "log")
    for step in range(4):
        fill((-4, 4 + step, -6 + step), (5, 5 + step, 1 - step), "brick")
    fill((2, 5, -4), (3, 9, -3), "stone")
    fill((-1, 0, -1), (0, 2, 0), None)
    fill((1, 1, -1), (3, 3, 0), "glass")
    fill((3, 1, -4), (4, 3, -1), "glass")
    fill((-5, 0, 1), (-4, 2, 2), "log")
    fill((-5, 2, 1), (-4, 3, 2), "lamp")

    oak = tree(blocks)
    for spot in np.mgrid[-54:55:9, -54:10:9].reshape(2, -1).T:
        tx, tz = (spot + rng.integers(-2, 3, 2)).tolist()
        if np.hypot(tx, tz - 4) > 13 and tz < 4 and rng.random() < 0.55:
            voxels.stamp(oak, (tx, int(top[tx + REACH, 0, tz + REACH]), tz))
    preview = vx.instance_transform(oak, (9, 0, -1))
    app.world.spawn(vx.VoxelInstance(oak, ghost=True), preview, Tint((1.6, 1.8, 2.6, 0.55)))

    app.lighting.fog = Fog(38, 78)
    camera = Transform3D.looking_at((7, 7.5, 19), (0.5, 2.5, 0))
    app.world.set(app.camera, camera, Camera3D(np.radians(48)))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
