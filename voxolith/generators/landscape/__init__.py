"""Endless land from declarations: biomes, ores, rivers and caves of a game's own blocks."""

from ._biome import Biome
from ._defaults import default_biomes, default_ores
from ._landscape import Landscape
from ._underground import Caves, Ore

__all__ = ["Biome", "Caves", "Landscape", "Ore", "default_biomes", "default_ores"]
