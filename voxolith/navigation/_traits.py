"""What each value of a palette means to a character, and what it costs."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..blocks import CUBE_FORM, Block
from ..world import VALUES, Palette
from . import _layout as at
from ._profile import Profile

_LEAST_COST, _LIQUID_COST = 0.1, 2
_UPSTREAM = 0.5  # cells a second by which a swimmer must outdo a waterfall


class Costs:
    """Those of whole blocks go by name, so they hold in any world that has the block."""

    def __init__(self) -> None:
        self.revision = 0
        self._costs: dict[str | int, float] = {}

    def set(self, palette: Palette, block: Block | str | int, cost: float | None) -> None:
        key = _key_of(palette, block)
        if cost is not None:
            if not isinstance(cost, Real):
                raise TypeError(f"A cost is a number or None, not {cost!r:.80}")
            most = at.MOST_COST // at.UNIT
            if not (_LEAST_COST <= cost <= most or cost == math.inf):
                raise ValueError(f"A cost is from {_LEAST_COST} to {most}, or inf, not {cost}")
        if cost != self._costs.get(key):
            self.revision += 1
            if cost is None:
                del self._costs[key]
            else:
                self._costs[key] = float(cost)

    def fill(self, palette: Palette, table: NDArray[np.uint16]) -> int:
        """Write the costs that are set into a table, and return the lowest that anything has."""
        least = at.UNIT
        # One state's cost goes last, to win over its block's.
        for key, cost in sorted(self._costs.items(), key=lambda it: isinstance(it[0], int)):
            units = at.NEVER if cost == math.inf else round(cost * at.UNIT)
            if isinstance(key, int):
                table[key] = units
            elif palette.has_blocks and key in palette.blocks:
                table[list(palette.blocks[key].values)] = units
            else:
                continue
            least = min(least, units)
        return least


def _key_of(palette: Palette, block: Block | str | int) -> str | int:
    if isinstance(block, Block | str):
        return palette.blocks[block if isinstance(block, str) else block.name].name
    if not isinstance(block, Integral) or isinstance(block, bool):
        raise TypeError(f"set_cost takes a block, its name or a cell's value, not {block!r:.80}")
    if not 0 < block < VALUES:
        raise ValueError(f"Only values from 1 to {VALUES - 1} have a cost, not {block}")
    return int(block)


def opened_doors(palette: Palette) -> NDArray[np.uint16]:
    """Return the open value of each value that is a closed door, and 0 for the others."""
    opened = np.zeros(VALUES, np.uint16)
    for value, role in palette.block_roles().items():
        is_closed = role.block and role.block.shape == "door" and not role.block.get("open")
        if is_closed and True in palette.blocks[value].states.get("open", ()):
            opened[value] = palette.blocks.with_state(value, open=True)
    return opened


def describe_values(
    land: Any, palette: Palette, profile: Profile, costs: Costs, opened: NDArray[np.uint16]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Fill in the land's tables, and return the starts and the boxes of the blocks' forms.

    Values that have no role are solid cubes, which is what zeros say.
    """
    used, tables = slice(len(palette) + 1), palette.block_tables
    traits, cost, liquid = land["traits"][used], land["cost"][used], land["liquid"][used]
    land["least_cost"] = costs.fill(palette, land["cost"])
    solid, has_cost = palette.solid[used], cost != 0
    is_cube, is_plain_liquid = solid, ~solid
    forms = np.zeros(1, np.int32), np.zeros((1, 6))
    if tables is not None:
        shapes = tables.shapes
        forms = shapes.box_start, shapes.boxes
        land["attaches"][:] = shapes.attaches
        land["form"][used], land["joins"][used] = shapes.form[used], shapes.joins[used]
        land["level"][used], liquid[:] = tables.liquids.height[used], tables.liquids.liquid[used]
        is_plain_liquid = ~solid & (tables.block[used] == 0)
        is_ladder = shapes.climbable[used] & (profile.climb_speed > 0)
        is_cube = solid & (shapes.form[used] == CUBE_FORM) & ~is_ladder & (liquid == 0)
        traits[is_ladder] |= at.LADDER
        traits[shapes.joins[used] != 0] |= at.RAILING
    if profile.opens_doors:
        closed = np.flatnonzero(opened[used])
        land["form"][closed] = land["form"][opened[closed]]
        traits[closed] |= at.SLICK
        traits[opened[closed]] |= at.SLICK

    plain_liquids = np.flatnonzero(is_plain_liquid)[1:]  # but for air
    liquid[plain_liquids], land["level"][plain_liquids] = plain_liquids, 1
    wet = np.flatnonzero(liquid)
    is_flooded = solid[wet] if tables is None else tables.liquids.flooded[wet]
    of_liquid = np.where(cost[liquid[wet]], cost[liquid[wet]], _LIQUID_COST * at.UNIT)
    cost[wet] = np.where(is_flooded | ~has_cost[wet], np.maximum(cost[wet], of_liquid), cost[wet])
    if tables is not None and profile.swim_speed < profile.drift_speed + _UPSTREAM:
        cost[tables.liquids.falling[used]] = at.NEVER
    traits[wet] |= at.LIQUID
    traits[has_cost & ((liquid == 0) | solid)] |= at.COSTLY
    traits[solid] |= at.SOLID
    traits |= at.SHAPED
    traits[is_cube] = 0
    return forms
