"""A landscape's declarations, packed for the kernels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ...model import Role
from ...world import Palette
from .._scatter import ScatterTables, roles_in
from .._values import Value, check_in_palette, replacements, resolve
from ._biome import Biome, layers_of, materials_of, shades_of, soil_of
from ._layout import BIOME, ORE, PLANT, VEIN_VARIANTS
from ._underground import Ore, vein


class Tables:
    """Making them gives roles their values in the palette, once all else has been checked."""

    def __init__(
        self,
        palette: Palette,
        rock: Value,
        water: Value,
        biomes: Sequence[Biome],
        ores: Sequence[Ore],
        blocks: Mapping[str, int] | None,
    ) -> None:
        ground = [("rock", rock), ("water", water), *_ground_materials(biomes, ores)]
        for what, value in ground:
            check_in_palette(what, value, palette)
        layers = [layer for biome in biomes for layer in layers_of(biome)]
        roles = [value for _, value in ground if isinstance(value, Role)]
        instead = replacements(palette, blocks, [*roles, *roles_in(layers, palette)])
        _check_hosts(rock, biomes, ores, instead, palette)

        self._values = {value: resolve(value, palette, instead) for _, value in ground}
        self.by_id = {role.id: self._values[role] for role in roles}
        self.rock, self.water = self._values[rock], self._values[water]
        self.biomes, self.profiles, self.plants = self._pack_biomes(biomes)
        self.ores, self.veins = self._pack_ores(ores)
        owners = [index for index, biome in enumerate(biomes) for _ in layers_of(biome)]
        self.scatter = ScatterTables(palette, layers, instead, owners)

    def _pack_biomes(
        self, biomes: Sequence[Biome]
    ) -> tuple[NDArray[np.void], NDArray[np.uint16], NDArray[np.void]]:
        values = self._values
        rows = []
        profiles: list[list[int]] = []
        plants: list[tuple[float, int]] = []
        for biome in biomes:
            shades = [values[shade] for shade in shades_of(biome)]
            soil = [values[value] for value, cells in soil_of(biome) for _ in range(cells)]
            bed = (soil or shades)[0] if biome.bed is None else values[biome.bed]
            cliff = self.rock if biome.cliff is None else values[biome.cliff]
            ranges = (*_open(*biome.temperature), *_open(*biome.moisture), *biome.altitude)
            spans = (len(profiles), len(shades), len(soil), len(plants), len(biome.plants))
            rows.append((*ranges, biome.hills, biome.steep, *spans))
            profiles += [[bed, *soil], [cliff] * (len(soil) + 1)]
            profiles += [[shade, *soil] for shade in shades]
            shares = accumulate(biome.plants.values())
            plants += zip(shares, (values[plant] for plant in biome.plants), strict=True)
        length = max(map(len, profiles)) + 1
        padded = [profile + [self.rock] * (length - len(profile)) for profile in profiles]
        return np.array(rows, BIOME), np.array(padded, np.uint16), np.array(plants, PLANT)

    def _pack_ores(self, ores: Sequence[Ore]) -> tuple[NDArray[np.void], NDArray[np.int16]]:
        rows = []
        cells: list[tuple[int, int, int]] = []
        for salt, ore in enumerate(ores):
            own = [cell for variant in range(VEIN_VARIANTS) for cell in vein(ore.size, variant)]
            side = _cube_root(ore.rarity)
            host = self.rock if ore.host is None else self._values[ore.host]
            grid = (salt, side, np.abs(own).max(), len(cells), ore.size)
            rows.append((side**3 / ore.rarity, *ore.depth, self._values[ore.material], host, *grid))
            cells += own
        return np.array(rows, ORE), np.array(cells, np.int16).reshape(-1, 3)


def _open(low: float, high: float) -> tuple[float, float]:
    """A range of climate that reaches 0 or 1 takes all beyond it too."""
    return -math.inf if low == 0 else low, math.inf if high == 1 else high


def _cube_root(number: int) -> int:
    """Round down, whatever the system's `pow` does."""
    root = round(math.cbrt(number))
    return root if root**3 <= number else root - 1


def _ground_materials(biomes: Sequence[Biome], ores: Sequence[Ore]) -> Iterator[tuple[str, Value]]:
    for biome in biomes:
        for what, value in materials_of(biome):
            yield f"Biome {biome.name!r}: {what}", value
    for ore in ores:
        yield "an ore's material", ore.material
        if ore.host is not None:
            yield "an ore's host", ore.host


def _check_hosts(
    rock: Value,
    biomes: Sequence[Biome],
    ores: Sequence[Ore],
    instead: Mapping[str, int],
    palette: Palette,
) -> None:
    def identity(value: Value) -> Role | int:
        value = instead.get(value.id, value) if isinstance(value, Role) else value
        return value if isinstance(value, Role) or not value else palette[value]

    laid = [rock]
    for biome in biomes:
        laid += [value for what, value in materials_of(biome) if what != "a plant"]
    for index, ore in enumerate(ores):
        if ore.host is not None and identity(ore.host) not in map(identity, laid):
            raise ValueError(
                f"ores[{index}] would never appear: its host, {ore.host!r:.80}, is not the rock, "
                "part of a biome's ground or an earlier ore"
            )
        laid.append(ore.material)
