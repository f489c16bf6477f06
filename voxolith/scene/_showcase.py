"""The scene that opens when no file is given: an island in the sky."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tecs import Name, Transform3D
from tecs.cameras import OrbitController
from tecs.gfx import Camera3D, DrawOptions, MeshInstances, ModelNode, models

from .. import generators
from ..animation import VoxelAnimation
from ..app import App
from ..components import VoxelInstance
from ..model import Entity, EntityModel, Role, RoleMaterial
from ..world import Box, BrickWorld

_REACH, _DEPTH, _HEIGHT = 62, 40, 14
_WATER = RoleMaterial(roughness=0.15, opacity=0.72, liquid=True)


def _waves(x: np.ndarray, z: np.ndarray, length: float, phase: float) -> np.ndarray:
    """Return smooth bumps from -1 to 1, about `length` cells apart."""
    u, v = x * math.tau / length, z * math.tau / length
    return (
        np.sin(u + phase + 1.7 * np.sin(0.6 * v)) + np.sin(0.9 * v - phase + 1.3 * np.sin(0.7 * u))
    ) / 2


def _island(voxels: BrickWorld) -> tuple[np.ndarray, np.ndarray]:
    """Write the ground. Returns each column's height, and how well flowers grow on it."""
    add = voxels.palette.add
    grass = np.array([add(color) for color in ("#5f9a3e", "#6aa646", "#78b04e")])
    stone = np.array([add(color) for color in ("#7d746f", "#93877c", "#a5988a", "#897e77")])
    paving = np.array([add(color) for color in ("#c9b48c", "#bba57e")])
    water = np.array(
        [
            add(Role("water", color, material=_WATER))
            for color in ((0.1, 0.55, 0.76), (0.72, 0.9, 0.98))
        ]
    )
    dirt, sand = add("#86603f"), add("#dcc892")

    x, y, z = np.ogrid[-_REACH:_REACH, -_DEPTH:_HEIGHT, -_REACH:_REACH]
    inward = 1 - np.hypot(x / 57, z / 48) + 0.06 * _waves(x, z, 43, 1)
    hill = 11 * np.exp(-(((x + 34) / 20) ** 2) - ((z + 22) / 17) ** 2)
    pond = np.hypot((x + 21) / 15, (z - 17) / 10.5) + 0.1 * _waves(x, z, 17, 2)
    brook = np.where(z > 17, np.abs(x + 15 - 3 * np.sin(z / 6)) / 9 + 0.65, 9)
    wet = np.minimum(pond, brook)
    top = np.rint(hill - 5.5 * np.clip(1.15 - wet, 0, 0.8)).astype(int)
    bottom = -5 - (_DEPTH - 13) * np.clip(inward * 1.5, 0, 1) ** 0.7 * (
        1 + 0.22 * _waves(x, z, 15, 3)
    )
    path = (np.abs(x - 8 - 7 * np.sin((z - 2) / 15) ** 2) < 3.4 + 0.6 * _waves(x, z, 7, 0)) & (
        z > -2
    )

    patches = np.digitize(_waves(x, z, 29, 4) + 0.3 * _waves(x, z, 9, 5), (-0.35, 0.4))
    surface = np.select(
        [wet < 1.17, path], [sand, paving[(_waves(x, z, 6, 1) > 0.25) * 1]], grass[patches]
    )
    strata = stone[np.rint((y + 2.5 * _waves(x, z, 31, 6)) / 3).astype(int) % len(stone)]
    cells = np.select([y == top - 1, y >= top - 4 + _waves(x, z, 11, 7)], [surface, dirt], strata)
    cells = np.where((y < top) & (y >= bottom) & (inward > 0), cells, 0)
    cells = np.where((wet < 1.1) & (y >= top) & (y < -1) & (inward > 0), water[0], cells)
    fall = (
        (brook < 0.9)
        & (inward <= 0)
        & (inward > -0.035)
        & (y < -1)
        & (y > 5 * np.sin(x * 2.1) - 33)
    )
    cells = np.where(fall, water[(np.sin(y / 2.5 + x * 2.4) > 0.45) * 1], cells)
    voxels.write((-_REACH, -_DEPTH, -_REACH), cells)
    indoors = (np.abs(x - 8) < 15) & (np.abs(z + 12) < 12)
    lush = _waves(x, z, 37, 2).clip(0.08) * ((inward > 0.05) & (wet > 1.3) & ~path & ~indoors)
    return top[:, 0], lush[:, 0]


def _flowers(app: App, heights: np.ndarray, lush: np.ndarray) -> None:
    cells = np.zeros((3, 4, 3), np.uint8)
    cells[1, :, 1], cells[:, 3, 1], cells[1, 3, :], cells[1, 3, 1] = 1, 2, 2, 3
    rng = np.random.default_rng(3)
    kinds = {
        "daisies": (0.96, 0.95, 0.9),
        "buttercups": (0.98, 0.8, 0.25),
        "clover": (0.93, 0.4, 0.55),
    }
    for name, petals in kinds.items():
        roles = [
            Role("stem", (0.3, 0.55, 0.2)),
            Role("petal", petals),
            Role("heart", (0.95, 0.65, 0.15)),
        ]
        x, z = np.nonzero(rng.random(lush.shape) < 0.035 * lush)
        copies = MeshInstances(len(x))
        copies.position = np.column_stack([x - _REACH + 0.5, heights[x, z], z - _REACH + 0.5])
        copies.scale = (0.42, 0.42, 0.42)
        flower = Entity("flower", "flower", EntityModel.from_array(cells, roles))
        app.world.spawn(VoxelInstance(flower), copies, Name(name))


def _clouds(app: App) -> None:
    x, y, z = np.ogrid[-16:16, 0:9, -9:9]
    puffs = [(-8, 0, 5.5), (0, 1, 8), (8, -1, 6), (12, 2, 3.6), (-12, 1, 3.4)]
    cells = np.any(
        [(x - a) ** 2 + (y - 1) ** 2 * 1.3 + (z - b) ** 2 < r * r for a, b, r in puffs], 0
    )
    white = Role("cloud", (0.72, 0.74, 0.78), material=RoleMaterial(emission=0.75))
    cloud = VoxelInstance(Entity("cloud", "cloud", EntityModel.from_array(cells, [white])))
    for *place, size in [
        (-98, 6, -30, 1.3),
        (76, 4, -72, -1.4),
        (-62, -26, 30, -0.9),
        (72, -24, 14, 1),
    ]:
        at = Transform3D(place, scale=(size, abs(size), abs(size)))
        app.world.spawn(cloud, at, DrawOptions(casts_shadow=False), Name("cloud"))


def _fence(voxels: BrickWorld) -> None:
    wood = voxels.palette.add("#b98d5a")
    for x in range(22, 43, 5):
        voxels.fill(Box((x, 0, 9), (x + 1, 4, 10)), wood)
    voxels.fill(Box((21, 2, 9), (44, 3, 10)), wood)


def build_showcase(
    app: App, stamp: Callable[[Entity, tuple[int, int, int]], object] | None = None
) -> None:
    """Fill `app` with the showcase and aim its camera. `stamp` takes the house, trees and rocks."""
    heights, lush = _island(app.voxels)
    _flowers(app, heights, lush)
    _fence(app.voxels)
    _clouds(app)

    def ground(x: int, z: int) -> tuple[int, int, int]:
        return x, int(heights[x + _REACH, z + _REACH]), z

    stamps = [
        (generators.house(6, width=27), 8, -12),
        (generators.broadleaf_tree(1, height=34), 41, -14),
        (generators.broadleaf_tree(4, height=23, foliage="autumn"), -44, 5),
        (generators.conifer_tree(1, height=31), -32, -21),
        (generators.conifer_tree(2, height=27), -17, -33),
        (generators.conifer_tree(3, height=21), -44, -14),
        (generators.bush(1, width=10), -12, -1),
        (generators.bush(2, width=8), 27, 1),
        (generators.rock(1, width=9), -38, 25),
        (generators.rock(2, width=5), -3, 27),
        (generators.rock(3, width=7), 49, 4),
    ]
    for entity, x, z in stamps:
        (stamp or app.voxels.stamp)(entity, ground(x, z))

    def facing(x: int, z: int, degrees: float, scale: float) -> Transform3D:
        half = math.radians(degrees) / 2
        return Transform3D(ground(x, z), (0, math.sin(half), 0, math.cos(half)), (scale,) * 3)

    hero = models.load(Path(__file__).with_name("hero.glb"))
    app.world.spawn(ModelNode(hero, "Walk", time=0.2), facing(14, 27, -8, 1.45), Name("hero"))
    for seed, (x, z, degrees) in enumerate([(40, 21, -60), (29, 18, 75), (29, 33, 120)]):
        sheep = VoxelInstance(generators.animal(seed))
        grazing = VoxelAnimation("Idle", time=seed * 0.9)
        app.world.spawn(sheep, grazing, facing(x, z, degrees, 0.36), Name("sheep"))

    lighting = app.lighting
    lighting.sun_direction, lighting.sun_color = (-0.58, 0.6, 0.55), (1.2, 1.06, 0.84)
    lighting.ground_color, lighting.horizon_color = (0.3, 0.27, 0.27), (0.5, 0.7, 0.92)
    lighting.shadow_distance, lighting.bloom = 400, 0.25
    eye, target = (46, 48, 152), (-2, 1, 0)
    app.world.set(app.camera, Transform3D.looking_at(eye, target), Camera3D(math.radians(32), 0.5))
    if orbit := app.world.get_mut(app.camera, OrbitController):
        orbit.target = target
