"""What lies in the rock: ores and caves."""

import math
import random
from dataclasses import KW_ONLY, dataclass

from .._checks import Range, flag, number, number_range, whole
from .._values import Value, as_value
from ._layout import MOST_LEVELS

_STEPS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
_LEAST_SPACING = 12


@dataclass(frozen=True)
class Ore:
    """Veins of `size` joined cells of a material, one in every `rarity` cells on average.

    A vein replaces only its `host`, which is the landscape's rock by default, and only within
    `depth`: cells beneath the surface, where the top one is at 0. Ores are laid in order, so one
    may be a later one's host.
    """

    material: Value
    _: KW_ONLY
    host: Value | None = None
    depth: Range = (4, 96)
    size: int = 8
    rarity: int = 4000

    def __post_init__(self) -> None:
        as_value("an ore's material", self.material)
        if self.host is not None:
            as_value("an ore's host", self.host)
        vars(self).update(
            depth=number_range("an ore's depth", self.depth, 0, math.inf),
            size=whole("an ore's size", self.size, 1, 1024),
            rarity=whole("an ore's rarity", self.rarity, 1, 1 << 40),
        )
        if self.rarity < self.size:
            raise ValueError(
                f"an ore's rarity is the number of cells that hold one vein, such as 4000, so it "
                f"is at least the vein's size of {self.size}, not {self.rarity}"
            )


@dataclass(frozen=True, kw_only=True)
class Caves:
    """`levels` of winding tunnels about `width` cells wide, down to `depth` beneath the surface.

    Ramps join the levels. With `entrances` the highest comes up to dry land, and with `caverns`
    the others widen into halls. No cave touches water.
    """

    depth: int = 90
    levels: int = 3
    width: float = 5
    entrances: bool = True
    caverns: bool = True

    def __post_init__(self) -> None:
        vars(self).update(
            depth=whole("the caves' depth", self.depth, _LEAST_SPACING, 1024),
            levels=whole("the caves' levels", self.levels, 1, MOST_LEVELS),
            width=number("the caves' width", self.width, 3, 16),
            entrances=flag("entrances", self.entrances),
            caverns=flag("caverns", self.caverns),
        )
        if self.depth < (least := self.levels * max(_LEAST_SPACING, math.ceil(2 * self.width))):
            raise ValueError(
                f"{self.levels} levels of caves {self.width:g} wide need a depth of at least "
                f"{least}, not {self.depth}"
            )


def vein(size: int, variant: int) -> list[tuple[int, int, int]]:
    """Grow a lump of cells that are joined by faces, from (0, 0, 0)."""
    chance = random.Random(variant).random  # the one method that Python keeps the same for ever
    cells = [(0, 0, 0)]
    taken = set(cells)
    while len(cells) < size:
        x, y, z = cells[int(chance() * len(cells))]
        dx, dy, dz = _STEPS[int(chance() * len(_STEPS))]
        if (cell := (x + dx, y + dy, z + dz)) not in taken:
            taken.add(cell)
            cells.append(cell)
    return cells
