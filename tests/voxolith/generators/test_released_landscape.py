"""Streamed saves hold only their edits, so any change to these cells would show as seams."""

import json
import zlib

import numpy as np
import pytest

from tests.corpus import ROOT
from voxolith.generators import Biome, Caves, Landscape, Noise, Ore, Scatter, Tree
from voxolith.model import Role
from voxolith.world import Box, Palette

STORED = ROOT / "tests" / "released" / "landscape.json"
NOISES = {
    "plain": Noise(),
    "octaves": Noise(7, scale=300, octaves=6, lacunarity=2.1, gain=0.45),
    "ridged and warped": Noise(-3, scale=41.5, octaves=3, ridged=True, warp=20),
}


def declared(palette, **options):
    grass, dirt, clay, log, leaf, fern, tin = (
        Role(id, "#888") for id in ("grass", "dirt", "clay", "log", "leaf", "fern", "tin")
    )
    trees = [Tree(log, leaf, shape=s, height=(4, 20)) for s in ("round", "cone", "flat", "palm")]
    wood = Biome(
        "wood",
        [grass, clay],
        soil=[(dirt, 2), (clay, 5)],
        moisture=(0.4, 1),
        hills=40,
        scatter=[Scatter(trees, clumping=0.5), Scatter(Tree(log, height=2), spacing=5)],
        plants={fern: 0.2},
    )
    return Landscape(
        palette,
        biomes=[wood, Biome("heath", dirt, cliff=clay, steep=0.5)],
        ores=[Ore(tin, size=30, rarity=900), Ore(fern, host=tin, size=2, rarity=9)],
        **options,
    )


LANDSCAPES = {
    "default": Landscape,
    "declared": lambda palette: declared(
        palette,
        seed=5,
        sea_level=64,
        relief=150,
        scale=700,
        land=0.8,
        caves=Caves(levels=5, width=7),
    ),
    "own height": lambda palette: declared(
        palette,
        seed=-1,
        height=lambda x, z: 20 + 70 * Noise(2, scale=1500, octaves=4)(x, z),
        caves=Caves(depth=40, levels=1, entrances=False),
    ),
}


def checksum(array, dtype):
    return zlib.crc32(np.asarray(array, dtype).tobytes())


def of_noise(noise):
    box = Box((2**31 - 20, -9, -1000), (2**31, 11, -980))
    values = [noise(0.5, -12.25).hex(), noise(1e9, 3, -7.5).hex()]
    return [*values, checksum(noise.plane(box), "<f8"), checksum(noise.grid(box), "<f8")]


def of_landscape(make):
    palette = Palette()
    land = make(palette)
    ids = np.array([0] + [zlib.crc32(role.id.encode()) for role in palette], np.uint32)
    x, z = np.ogrid[-4000:4000:53, -4000:4000:53]
    names = land.biome_at(x, z)
    # A place in each biome, the river and the summit of the default, and the edge of the world.
    firsts = np.unique(names, return_index=True)[1]
    places = [(x[i // z.size, 0], z[0, i % z.size]) for i in firsts]
    cells = []
    for a, c in [*places, (380, -580), (1380, 280), (2**31 - 48, -(2**31))]:
        y = land.height(a, c)
        cells.append(checksum(ids[land(Box((a, y - 100, c), (a + 48, y + 40, c + 48)))], "<u4"))
    return {
        "name": land.name,
        "heights": checksum(land.height(x, z), "<i8"),
        "biomes": checksum(names, "S"),
        "cells": cells,
    }


@pytest.mark.parametrize("name", NOISES)
def test_noise_keeps_its_bits(name):
    assert of_noise(NOISES[name]) == json.loads(STORED.read_text("utf-8"))["noise"][name]


@pytest.mark.parametrize("name", LANDSCAPES)
def test_a_landscape_keeps_its_cells(name):
    stored = json.loads(STORED.read_text("utf-8"))["landscape"][name]
    assert of_landscape(LANDSCAPES[name]) == stored
