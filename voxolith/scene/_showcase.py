"""The scene that opens when no file is given: an island in the sky."""

import math
from pathlib import Path

import numpy as np

from tecs import Name, Transform3D
from tecs.cameras import OrbitController
from tecs.gfx import Camera3D, ModelNode, models

from .. import generators
from ..app import App
from ..components import VoxelInstance
from ..model import Role, RoleMaterial
from ..world import BrickWorld

_REACH, _DEPTH, _HEIGHT = 62, 44, 14
_WATER = RoleMaterial(roughness=0.12, opacity=0.62, liquid=True)


def _waves(x: np.ndarray, z: np.ndarray, length: float, phase: float) -> np.ndarray:
    """Return smooth bumps from -1 to 1, about `length` cells apart."""
    u, v = x * math.tau / length, z * math.tau / length
    return (
        np.sin(u + phase + 1.7 * np.sin(0.6 * v)) + np.sin(0.9 * v - phase + 1.3 * np.sin(0.7 * u))
    ) / 2


def _island(voxels: BrickWorld) -> np.ndarray:
    """Write the ground, and return the height of each column's surface."""
    add = voxels.palette.add
    grass = np.array([add(color) for color in ("#5f9a3e", "#6aa646", "#78b04e")])
    stone = np.array([add(color) for color in ("#6f6a6b", "#837c79", "#978d84", "#7b7472")])
    paving = np.array([add(color) for color in ("#c9b48c", "#bba57e")])
    flowers = np.array([add(color) for color in ("#f4f1e6", "#f2c744", "#e8738f")])
    dirt, sand = add("#7d5a3c"), add("#dcc892")
    water = add(Role("water", (0.16, 0.56, 0.74), material=_WATER))

    x, y, z = np.ogrid[-_REACH:_REACH, -_DEPTH:_HEIGHT, -_REACH:_REACH]
    inward = 1 - np.hypot(x / 57, z / 48) + 0.06 * _waves(x, z, 43, 1)
    hill = 11 * np.exp(-(((x + 34) / 20) ** 2) - ((z + 22) / 17) ** 2)
    pond = np.hypot((x + 20) / 15, (z - 21) / 10.5) + 0.1 * _waves(x, z, 17, 2)
    top = np.rint(hill - 5.5 * np.clip(1.1 - pond, 0, 0.8) - 1.6 * (inward < 0.035)).astype(int)
    bottom = -4 - (_DEPTH - 12) * np.clip(inward * 1.5, 0, 1) ** 0.7 * (
        1 + 0.22 * _waves(x, z, 15, 3)
    )
    path = (np.abs(x - 8 - 7 * np.sin((z - 2) / 15) ** 2) < 3.4 + 0.6 * _waves(x, z, 7, 0)) & (
        z > -2
    )

    patches = np.digitize(_waves(x, z, 29, 4) + 0.3 * _waves(x, z, 9, 5), (-0.35, 0.4))
    surface = np.select(
        [pond < 1.2, path], [sand, paving[(_waves(x, z, 6, 1) > 0.25) * 1]], grass[patches]
    )
    strata = stone[np.rint((y + 2.5 * _waves(x, z, 31, 6)) / 3).astype(int) % len(stone)]
    cells = np.select([y == top - 1, y >= top - 4 + _waves(x, z, 11, 7)], [surface, dirt], strata)
    cells = np.where((y < top) & (y >= bottom) & (inward > 0), cells, 0)
    cells = np.where((pond < 1.1) & (y >= top) & (y < -1), water, cells)
    chance = np.random.default_rng(3).random(top.shape)
    blooms = (chance < 0.03 * _waves(x, z, 37, 2)) & (inward > 0.06) & (pond > 1.3) & ~path
    cells = np.where(blooms & (y == top), flowers[(chance * 1e4).astype(int) % len(flowers)], cells)
    voxels.write((-_REACH, -_DEPTH, -_REACH), cells)
    return top[:, 0]


def build(app: App) -> None:
    """Fill `app` with the showcase and aim its camera."""
    heights = _island(app.voxels)

    def ground(x: int, z: int) -> tuple[int, int, int]:
        return x, int(heights[x + _REACH, z + _REACH]), z

    stamps = [
        (generators.house(0, width=27), 8, -12),
        (generators.broadleaf_tree(1, height=36), 39, -13),
        (generators.broadleaf_tree(4, height=23, foliage="autumn"), -42, 6),
        (generators.conifer_tree(1, height=33), -32, -21),
        (generators.conifer_tree(2, height=27), -17, -33),
        (generators.conifer_tree(3, height=21), -44, -14),
        (generators.bush(1, width=10), -12, 1),
        (generators.bush(2, width=8), 27, 3),
        (generators.bush(5, width=7), 43, 17),
        (generators.rock(1, width=9), -37, 24),
        (generators.rock(2, width=5), -4, 30),
        (generators.rock(3, width=7), 47, 5),
    ]
    for entity, x, z in stamps:
        app.voxels.stamp(entity, ground(x, z))

    def facing(x: int, z: int, degrees: float, scale: float) -> Transform3D:
        half = math.radians(degrees) / 2
        return Transform3D(ground(x, z), (0, math.sin(half), 0, math.cos(half)), (scale,) * 3)

    hero = models.load(Path(__file__).with_name("hero.glb"))
    app.world.spawn(ModelNode(hero, "Walk", time=0.2), facing(13, 24, 12, 1.3), Name("hero"))
    for seed, (x, z, degrees) in enumerate([(29, 27, -50), (34, 16, 70), (24, 36, 110)]):
        sheep = VoxelInstance(generators.animal(seed))
        app.world.spawn(sheep, facing(x, z, degrees, 0.36), Name("sheep"))

    app.lighting.time_of_day = 15.1
    app.lighting.sun_direction, app.lighting.sun_intensity = (-0.55, 0.6, 0.58), 1.15
    app.lighting.shadow_distance = 400
    eye, target = (52, 46, 134), (0, 3, 0)
    app.world.set(app.camera, Transform3D.looking_at(eye, target), Camera3D(math.radians(33), 0.5))
    if orbit := app.world.get_mut(app.camera, OrbitController):
        orbit.target = target
