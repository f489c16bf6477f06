"""What a landscape is made of by default. Saved worlds rest on it: never change it."""

import math

from ...model import Role
from .._canvas import shades
from .._scatter import Scatter
from .._terrain_layout import ROLES, WATER
from .._tree import Tree
from ._biome import Biome
from ._underground import Ore

ROCK = Role("stone", "#7c7d82")
SEA = ROLES[WATER]

_GRASS = shades("grass", "#5a9442 #69a348 #7cb050 #4c8340 #568c48 #a9a855 #b9b161 #7f9366 #8d9c70")
_LEAVES = shades("leaf", "#3f7d33 #58973a #a8923a #2f7a36 #6f8f3a")
_SAND = shades("sand", "#e3d29b #e6c688 #dcb877")
_DIRT, _GRAVEL = Role("dirt", "#7d5a3c"), Role("gravel", "#8f8c86")
_SANDSTONE, _SNOW = Role("sandstone", "#c08a58"), Role("snow", "#f1f5f9")
_BARK, _NEEDLES = Role("bark", "#5b3f2b"), Role("needle", "#275a41")
_CACTUS, _SILT = Role("cactus", "#4f8a4a"), Role("silt", "#7d8a78")


def default_biomes() -> list[Biome]:
    """Return ocean, snow, beach, tundra, taiga, desert, savanna, jungle, forest, plains.

    Change one with `dataclasses.replace`, or put your own in front.
    """
    oaks = [Tree(_BARK, leaves, height=(6, 10)) for leaves in _LEAVES[:2]]
    maple = Tree(_BARK, _LEAVES[2], height=8)
    fir = Tree(_BARK, _NEEDLES, shape="cone", height=(8, 14))
    giant = Tree(_BARK, _LEAVES[3], height=(9, 17))
    palm = Tree(_BARK, _LEAVES[1], shape="palm", height=(8, 11))
    acacia = Tree(_BARK, _LEAVES[4], shape="flat", height=(6, 8))
    return [
        Biome("ocean", _SILT, soil=_GRAVEL, bed=_SILT, altitude=(-math.inf, -8)),
        Biome("snow", _SNOW, soil=[(_SNOW, 1)], bed=_GRAVEL, steep=1.3, temperature=(0, 0.1)),
        Biome("beach", _SAND[0], soil=_SAND[0], altitude=(-math.inf, 0)),
        Biome("tundra", _GRASS[7:], soil=_DIRT, steep=0.7, temperature=(0, 0.22)),
        Biome(
            "taiga",
            _GRASS[3:5],
            soil=_DIRT,
            steep=1.0,
            temperature=(0, 0.4),
            hills=20,
            scatter=Scatter(fir, spacing=8, chance=0.85, clumping=0.55),
        ),
        Biome(
            "desert",
            _SAND[1:],
            soil=[(_SAND[1], 3), (_SANDSTONE, 4)],
            cliff=_SANDSTONE,
            steep=0.8,
            temperature=(0.68, 1),
            moisture=(0, 0.36),
            scatter=Scatter(Tree(_CACTUS, height=(2, 4)), spacing=18, chance=0.4),
        ),
        Biome(
            "savanna",
            _GRASS[5:7],
            soil=_DIRT,
            temperature=(0.62, 1),
            moisture=(0, 0.52),
            hills=8,
            scatter=Scatter(acacia, spacing=22, chance=0.5),
        ),
        Biome(
            "jungle",
            _GRASS[:2],
            soil=_DIRT,
            steep=1.6,
            temperature=(0.68, 1),
            hills=36,
            scatter=Scatter([giant, palm], spacing=8, chance=0.95, clumping=0.15),
        ),
        Biome(
            "forest",
            _GRASS[:2],
            soil=_DIRT,
            moisture=(0.52, 1),
            hills=24,
            scatter=Scatter([*oaks, maple], spacing=8, chance=0.85, clumping=0.45),
        ),
        Biome(
            "plains",
            _GRASS[:3],
            soil=_DIRT,
            scatter=Scatter(oaks, spacing=16, chance=0.4, clumping=0.95),
        ),
    ]


def default_ores() -> list[Ore]:
    """Return gravel, coal, iron and gold, each rarer and deeper than the last, in a new list."""
    return [
        Ore(_GRAVEL, depth=(6, 64), size=40, rarity=12_000),
        Ore(Role("coal", "#2b2b30"), depth=(2, 80), size=12, rarity=2000),
        Ore(Role("iron", "#c29a7c"), depth=(12, 96), size=7, rarity=2500),
        Ore(Role("gold", "#f0c63c"), depth=(48, 96), size=5, rarity=6000),
    ]
