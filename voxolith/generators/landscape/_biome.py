"""What covers the ground, and where."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise

import numpy as np

from .._checks import Range, number, number_range, whole
from .._scatter import Scatter
from .._values import Value, as_value
from ._layout import DEEPEST_SOIL

_MOST_BIOMES = 128
_MOST_SHADES = 8
_SOIL_DEPTH = 3


@dataclass(frozen=True)
class Biome:
    """A kind of land. A column takes the first biome whose three ranges hold it, ends included.

    `temperature` and `moisture` run from 0 to 1, and `altitude` is the ground's height above the
    sea. Each material is a block, a value of the palette or a `Role`.

    - `surface`: the top cell, or several to lie in patches
    - `soil`: the three cells beneath it, or (material, thickness) pairs from the top down
    - `bed`: the top cell under water; by default the first soil, or else the surface
    - `cliff`: bare ground where the slope is over `steep`; by default the landscape's rock
    - `hills`: how many cells its hills rise and fall. Neighbors blend, so borders have no step.
    - `scatter`: layers of trees and other entities
    - `plants`: the share of dry columns that each stands on
    """

    name: str
    surface: Value | Sequence[Value]
    _: KW_ONLY
    soil: Value | Sequence[tuple[Value, int]] = ()
    bed: Value | None = None
    cliff: Value | None = None
    steep: float = 1.2
    temperature: Range = (0, 1)
    moisture: Range = (0, 1)
    altitude: Range = (-math.inf, math.inf)
    hills: float = 12
    scatter: Scatter | Sequence[Scatter] = ()
    plants: Mapping[Value, float] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise TypeError(f"a biome's name is a string that is not empty, not {self.name!r}")
        try:
            vars(self).update(
                surface=shades_of(self),
                soil=soil_of(self),
                steep=number("steep", self.steep, 0, math.inf),
                temperature=number_range("temperature", self.temperature, 0, 1),
                moisture=number_range("moisture", self.moisture, 0, 1),
                altitude=number_range("altitude", self.altitude, -math.inf, math.inf),
                hills=number("hills", self.hills, 0, 256),
                scatter=layers_of(self),
                plants=_checked_plants(self.plants),
            )
            for what, value in materials_of(self):
                as_value(what, value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Biome {self.name!r}: {error}") from None


def shades_of(biome: Biome) -> tuple[Value, ...]:
    given = biome.surface
    shades = (
        tuple(given) if isinstance(given, Sequence) and not isinstance(given, str) else (given,)
    )
    if not 1 <= len(shades) <= _MOST_SHADES:
        raise ValueError(f"surface has from 1 to {_MOST_SHADES} materials, not {len(shades)}")
    return tuple(as_value("surface", shade) for shade in shades)


def soil_of(biome: Biome) -> tuple[tuple[Value, int], ...]:
    given = biome.soil
    if not isinstance(given, Sequence) or isinstance(given, str):
        return ((as_value("soil", given), _SOIL_DEPTH),)
    if not all(isinstance(layer, Sequence) and len(layer) == 2 for layer in given):
        raise TypeError(f"soil is a material or a list of (material, thickness), not {given!r}")
    layers = tuple((value, whole("a soil's thickness", cells, 1)) for value, cells in given)
    if (total := sum(cells for _, cells in layers)) > DEEPEST_SOIL:
        raise ValueError(f"soil is at most {DEEPEST_SOIL} cells deep in all, not {total}")
    return layers


def layers_of(biome: Biome) -> tuple[Scatter, ...]:
    layers = tuple(biome.scatter) if isinstance(biome.scatter, Sequence) else (biome.scatter,)
    if not all(isinstance(layer, Scatter) for layer in layers):
        raise TypeError(f"scatter is a Scatter or a list of them, not {biome.scatter!r}")
    return layers


def materials_of(biome: Biome) -> Iterator[tuple[str, Value]]:
    """Return each with the name of its argument. Those of the scatter are left out."""
    yield from (("surface", shade) for shade in shades_of(biome))
    yield from (("soil", value) for value, _ in soil_of(biome))
    yield from (("a plant", plant) for plant in biome.plants)
    for what, value in (("bed", biome.bed), ("cliff", biome.cliff)):
        if value is not None:
            yield what, value


def _checked_plants(plants: Mapping[Value, float]) -> dict[Value, float]:
    if not isinstance(plants, Mapping):
        raise TypeError(f"plants is a dictionary such as {{poppy: 0.02}}, not {plants!r}")
    shares = {plant: number("a plant's share", share, 0, 1) for plant, share in plants.items()}
    if (total := math.fsum(shares.values())) > 1 + 1e-9:
        raise ValueError(f"the shares of plants add up to {total:g}, and the most is 1")
    return shares


def check_biomes(biomes: Sequence[Biome]) -> None:
    """Raise unless every place has a biome, and every biome a place."""
    if not all(isinstance(biome, Biome) for biome in biomes):
        raise TypeError(f"biomes is a list of Biome objects, not {biomes!r:.200}")
    if not 1 <= len(biomes) <= _MOST_BIOMES:
        raise ValueError(f"there are from 1 to {_MOST_BIOMES} biomes, not {len(biomes)}")
    names = [biome.name for biome in biomes]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"two biomes are named {twice!r}")
    ranges = np.array([(b.temperature, b.moisture, b.altitude) for b in biomes])
    ends = np.floor(ranges[:, 2][np.isfinite(ranges[:, 2])])
    altitudes = np.unique([0, *(ends - 1), *ends, *(ends + 1)])
    axes = (_between(ranges[:, 0]), _between(ranges[:, 1]), altitudes)
    free = np.ones([len(axis) for axis in axes], np.bool_)
    for biome, own in zip(biomes, ranges, strict=True):
        inside = [(low <= at) & (at <= high) for at, (low, high) in zip(axes, own, strict=True)]
        if not free[np.ix_(*inside)].any():
            raise ValueError(
                f"Biome {biome.name!r} would never appear: its ranges are empty, or those before "
                "it take all of them. The first that fits wins, so put the narrower one first."
            )
        free[np.ix_(*inside)] = False
    if free.any():
        i, j, k = np.argwhere(free)[0]
        raise ValueError(
            f"No biome takes a temperature of {axes[0][i]:g} with a moisture of {axes[1][j]:g} at "
            f"an altitude of {axes[2][k]:g}. End the list with one that has no ranges."
        )


def _between(ranges: np.ndarray) -> np.ndarray:
    """Return a point in each stretch that the ends of the ranges cut 0 to 1 into."""
    return np.array([(a + b) / 2 for a, b in pairwise(np.unique([0, 1, *ranges.ravel()]))])
