"""Click to blast a small town: whatever loses its footing falls, and breaks where it lands."""

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.cameras import OrbitController

TOWER = (-30, 0, -14)


def tower(height: int = 58) -> vx.Entity:
    """A hollow, striped lighthouse."""
    x, y, z = np.indices((17, height + 14, 17)) - np.reshape((8, 0, 8), (3, 1, 1, 1))
    r, top = np.hypot(x, z), y - height
    outer = 6.4 - 2 * y / height
    cells = np.where((r < outer) & (r > outer - 2.2) & (top < 0), 1 + y // 9 % 2, 0)
    cells[(cells > 0) & (y % 18 > 11) & (y % 18 < 15) & (x * z == 0)] = 4
    cells[(top == 0) & (r < 6.6) | (top == 1) & (r < 6.6) & (r > 5.2)] = 3
    cells[(top > 0) & (top < 6) & (r < 2.9)] = 5
    cells[(top >= 6) & (r < 10.6 - top)] = 2
    roles = [
        vx.Role("white", "#efe8da"),
        vx.Role("red", "#c8433a"),
        vx.Role("iron", "#3b4048", material=vx.RoleMaterial(hardness=1.5)),
        vx.Role("window", "#27405c"),
        vx.Role("lamp", "#ffd98a", material=vx.RoleMaterial(emission=3)),
    ]
    return vx.Entity(
        "lighthouse", "building", vx.EntityModel.from_array(cells, roles, (8.5, 0, 8.5))
    )


def water_tower(voxels: vx.BrickWorld, x: int, z: int) -> None:
    wood, tank, band = map(voxels.palette.add, ("#7a5634", "#4f8fa8", "#35657a"))
    for dx in (-5, 3):
        for dz in (-5, 3):
            voxels.fill(vx.Box((x + dx, 0, z + dz), (x + dx + 2, 22, z + dz + 2)), wood)
    voxels.fill(vx.Box((x - 6, 22, z - 6), (x + 6, 23, z + 6)), wood)
    voxels.fill_sphere((x, 28, z), 6.5, tank)
    voxels.fill(vx.Box((x - 6, 28, z - 6), (x + 6, 29, z + 6)), band)


def town(voxels: vx.BrickWorld) -> None:
    tough = vx.RoleMaterial(hardness=2)
    grass, road, soil = (
        voxels.palette.add(vx.Role(name, color, material=tough))
        for name, color in (("grass", "#6a9f4b"), ("road", "#b5a688"), ("soil", "#6b4f35"))
    )
    rock = voxels.palette.add(vx.Role("rock", "#55565c", material=vx.RoleMaterial(hardness=np.inf)))
    for bottom, top, value in ((-5, -4, rock), (-4, -1, soil), (-1, 0, grass)):
        voxels.fill(vx.Box((-72, bottom, -56), (72, top, 52)), value)
    voxels.fill(vx.Box((-72, -1, 4), (72, 0, 13)), road)
    voxels.fill(vx.Box((-4, -1, -56), (3, 0, 4)), road)
    voxels.stamp(tower(), TOWER)
    water_tower(voxels, 52, -34)
    for seed, (x, z, turn) in enumerate([(20, -12, 0), (48, -9, 0), (20, -40, 1), (-52, 28, 2)]):
        voxels.stamp(vx.generators.house(seed, width=17), (x, 0, z), turn)
    for seed, (x, z) in enumerate([(-58, -38), (-20, -44), (-60, -12), (60, 22)]):
        grow = vx.generators.conifer_tree if seed % 2 else vx.generators.broadleaf_tree
        voxels.stamp(grow(seed), (x, 0, z))


def build(app: vx.App) -> None:
    world, keys = app.world, app.input
    town(app.voxels)
    world.set(app.camera, Transform3D.looking_at((14, 56, 104), (-2, 22, 0)))
    if orbit := world.get_mut(app.camera, OrbitController):
        orbit.target = (-2, 22, 0)
    app.lighting.shadow_distance = 260
    app.hud.text(
        "help", "Click to blast, shift-click for a big one. Drag to orbit.", anchor="bottom_left"
    )

    dragged = 0.0

    def shoot(dt: float) -> None:
        nonlocal dragged
        dragged = 0 if keys.pressed("mouse1") else dragged + sum(map(abs, keys.pointer_delta))
        clicked = keys.released("mouse1") and dragged < 6
        if clicked and keys.pointer and (hit := app.pick(*keys.pointer)):
            vx.blast(app, hit.position, 11 if keys.down("shift") else 6, push=16)

    impacts: list[np.ndarray] = []

    def strike(contact: vx.Contact) -> None:
        piece = world.get(contact.a, vx.Debris)
        if piece is not None and piece.voxels > 300 and contact.impulse > 6 * piece.voxels:
            impacts.append(contact.position)

    def shatter(dt: float) -> None:
        while impacts:
            vx.blast(app, impacts.pop(), 7, push=10)

    fuse = 0.8

    def fell(dt: float) -> None:
        """Open the show. A charge off the tower's axis cuts deeper on the side that it falls to."""
        nonlocal fuse
        if (fuse := fuse - dt) <= 0:
            vx.blast(app, np.add(TOWER, (3.5, 10, 2.5)), 10.8, push=14)
            world.remove_system(fell)

    world.observe(vx.Contact, strike)
    world.add_system(shoot)
    world.add_system(shatter)
    world.add_system(fell)


if __name__ == "__main__":
    with vx.App(title="Demolition") as app:
        build(app)
        app.run()
