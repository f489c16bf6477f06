"""Which block is outlined. It is a part of the view and not of the game, so it is never saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real

from tecs import World, world_of
from tecs.ecs import HasWorld
from tecs.gfx import Hit

from ..model import Cell, as_cell, parse_color
from ..world import LIMIT, RayHit

_WIDEST = 64  # pixels
_parse_text = lru_cache(16)(parse_color)  # as a game outlines a block in every frame


@dataclass(frozen=True)
class BlockOutline:
    cell: Cell | None
    color: tuple[float, float, float]
    width: float


def outline_block(
    app: World | HasWorld,
    target: RayHit | Hit | Iterable[int] | None,
    *,
    color: str | Iterable[float] = "#101010",
    width: float = 2.0,
) -> None:
    """Outline the block at a hit or a cell, in place of the last. None outlines nothing.

    The lines follow the block's shape, also when it changes, and are `width` pixels wide. Air, and
    a hit on something other than the voxels, have no outline. A headless app draws none.
    """
    if not isinstance(width, (float, Real)):
        raise TypeError(f"An outline's width is a number of pixels, not {width!r}")
    if not 0 < width <= _WIDEST:
        raise ValueError(f"An outline is above 0 and at most {_WIDEST} pixels wide, not {width}")
    place = target.cell if isinstance(target, RayHit | Hit) else target
    cell = None if place is None else as_cell(place, "the cell to outline")
    if cell is not None and not all(-LIMIT <= part < LIMIT for part in cell):
        raise ValueError(f"The cell to outline, {cell}, lies outside the world")
    parsed = _parse_text(color) if isinstance(color, str) else parse_color(color)
    world_of(app).resources.add(BlockOutline(cell, parsed, float(width)))
