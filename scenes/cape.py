"""A hand-built cape is bound to the hero's skeleton, and stays on when the model is swapped."""

import itertools
from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import EntityKey, Transform3D
from tecs.gfx import Camera3D, Mesh, ModelNode, Renderable3D, SkinBinding, models

ASSETS = Path(__file__).parent.parent / "assets"
SIDE = 13  # vertices
SWAP_SECONDS = 2.5


def cloth(joint_names: tuple[str, ...]) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """Return a cape in the hero's bind space, with four joints and weights for each vertex."""
    down, across = np.mgrid[0 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    folds = 0.13 * down * np.cos(across * 9)
    over_the_pack = 0.45 + 1.15 * np.tanh(down * 7)
    back = folds - 0.3 - 0.7 * down - over_the_pack * (1 - 0.8 * across**4)
    points = np.stack([across * (0.85 + 0.9 * down**0.5), 5.15 - 3.7 * down**1.3, back], axis=-1)
    normals = np.cross(*np.gradient(points, axis=(0, 1)))
    vertices = np.zeros((SIDE, SIDE, 12))
    vertices[..., :3] = points
    vertices[..., 3:6] = normals / np.linalg.norm(normals, axis=-1)[..., None]
    corners = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1, None]
    indices = (corners + np.array([0, SIDE, 1, 1, SIDE, SIDE + 1])).ravel()
    mesh, _ = models.new_mesh(name="cape", vertices=vertices.reshape(-1, 12), indices=indices)
    # The collar follows the chest, and the hem the hips and a little of each leg.
    legs = 0.15 * down**2
    weights = np.stack([1 - down, down - 2 * legs, legs * (1 + across), legs * (1 - across)], -1)
    joints = [joint_names.index(name) for name in ("Chest", "Hips", "Thigh.L", "Thigh.R")]
    return mesh, np.tile(joints, (SIDE * SIDE, 1)), weights.reshape(-1, 4)


def build(app: vx.App) -> None:
    app.voxels.fill(vx.Box((-6, -1, -6), (6, 0, 6)), app.voxels.palette.add("#6a9f4b"))
    first, second = (models.load(ASSETS / name) for name in ("hero.glb", "knight.glb"))
    hero = app.world.spawn(ModelNode(first, "Run"), EntityKey("hero"))
    mesh, joints, weights = cloth(first.joint_names("Body"))
    app.world.spawn(
        mesh,
        models.new_material(name="velvet", base_color=(0.5, 0.02, 0.04, 1), double_sided=True),
        Renderable3D,
        SkinBinding(node="hero", skeleton_of="Body", joints=joints, weights=weights),
    )
    wardrobe, waited = itertools.cycle([second, first]), 0.0

    def swap(dt: float) -> None:
        nonlocal waited
        swaps, waited = divmod(waited + dt, SWAP_SECONDS)
        if swaps:
            app.world.set(hero, ModelNode(next(wardrobe), "Run"))

    app.world.add_system(swap)
    app.lighting.sun_direction = (-0.6, 0.7, -0.3)
    app.world.set(app.camera, Transform3D.looking_at((-18, 8, -7), (0, 3.7, 0)), Camera3D(fov=0.6))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
