"""At dusk, a meadow of instanced plants with levels of detail grows among voxels and lamps."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Fog, Mesh, MeshInstances, MeshNode, PointLight3D, models

ASSETS = Path(__file__).parent.parent / "assets"
LAMPS = [(-10, -6), (10, -34), (-12, -58)]


def plant(name: str, blades: int, width: float, tip: tuple[float, ...]) -> Mesh:
    """Return a tuft of one-triangle blades. Their normals point up, so it is lit like the lawn."""
    rng = np.random.default_rng(1)
    angle = np.arange(blades) * 2.4
    out = np.column_stack([np.cos(angle), np.zeros(blades), np.sin(angle)])
    side, top = np.cross(out, (0, width, 0)), rng.uniform(1.1, 2.3, (blades, 1)) * (0, 1, 0)
    vertices = np.zeros((blades, 3, 12))
    vertices[..., :3] = np.stack([out * 0.3 - side, out * 0.3 + side, out * 0.9 + top], axis=1)
    vertices[..., 4] = 1
    colors = np.tile([(0.04, 0.13, 0.02, 1), (0.04, 0.13, 0.02, 1), tip], (blades, 1))
    corners = np.arange(blades * 3).reshape(-1, 3)
    both_sides = np.concatenate([corners, corners[:, ::-1]]).ravel()
    return models.new_mesh(
        name=name, vertices=vertices.reshape(-1, 12), indices=both_sides, colors=colors
    )[0]


def sow(app: vx.App, name: str, count: int, tip: tuple[float, ...], size: float) -> None:
    rng = np.random.default_rng(count)
    x, z = rng.uniform((-90, -120), (90, 24), (count, 2)).T
    off_the_path = (np.abs(x) > 5) & ((np.abs(x) > 15) | (z > -72))
    x, z = x[off_the_path], z[off_the_path]
    material = models.new_material(name="plant", model=models.MATERIAL_LAMBERT)
    node = MeshNode(app.world, plant(name, 9, 0.11, tip), material)
    node.levels_of_detail.add(plant(f"{name} middle", 4, 0.22, tip), 35)
    node.levels_of_detail.add(plant(f"{name} far", 2, 0.42, tip), 70)
    node.max_draw_distance, node.casts_shadow = 150, False
    node.instances = copies = MeshInstances(len(x))
    copies.position[:, 0], copies.position[:, 2] = x, z
    copies.rotation[:, 1::2] = rng.normal(size=(len(x), 2))  # any turn about y
    copies.scale[:] = rng.uniform(0.7, 1.3, (len(x), 1)) * size
    copies.tint[:, :3] = rng.uniform(0.7, 1.2, (len(x), 1))


def build(app: vx.App) -> None:
    voxels = app.voxels
    voxels.fill(vx.Box((-200, -1, -220), (200, 0, 40)), voxels.palette.add("#456f2c"))
    voxels.fill(vx.Box((-4, -1, -75), (4, 0, 40)), voxels.palette.add("#b39c74"))
    voxels.stamp(vx.entity_from_vox(ASSETS / "house.vox"), (0, 0, -86))
    trees = [vx.entity_from_vox(ASSETS / name) for name in ("tree.vox", "conifer.vox")]
    for i, (x, z) in enumerate(
        [(36, -44), (-34, -74), (-58, -52), (30, -100), (70, -90), (-66, -110)]
    ):
        voxels.stamp(trees[i % 2], (x, 0, z), i)
    lamp = vx.entity_from_vox(ASSETS / "lamp.vox")
    for x, z in LAMPS:
        voxels.stamp(lamp, (x, 0, z))
        glow = PointLight3D(color=(1, 0.6, 0.25), intensity=110, range=32)
        app.world.spawn(glow, Transform3D((x, lamp.model.size[1] - 2, z)))
    sow(app, "grass", 30_000, (0.42, 0.62, 0.12, 1), 1.0)
    sow(app, "lupin", 1_200, (0.9, 0.3, 1.2, 1), 1.5)
    app.lighting.time_of_day = 17.7
    app.lighting.sun_direction, app.lighting.exposure = (-0.62, 0.11, -0.78), 1.35
    app.lighting.fog = Fog(105, 240)
    app.world.set(app.camera, Transform3D.looking_at((7, 8, 22), (-3, 7, -40)))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
