"""Simple trees of a game's own blocks. They are built from integers, so every machine agrees."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..model import EntityModel, Role
from ._canvas import Mask
from ._checks import choose, whole
from ._values import Value, as_value

Axis = NDArray[np.int64]

_PARTS = (Role("trunk", (0, 0, 0)), Role("leaves", (0, 0, 0)))
_TALLEST = 64
_VARIANTS = 6


def _round(x: Axis, y: Axis, z: Axis, height: int) -> Mask:
    radius = 2 + height // 8
    rise = y - (height - radius - 1)
    lean = x * 2 - height % 2  # so that the eight orientations differ
    ball = lean * lean + 4 * z * z + 4 * rise * rise <= (2 * radius + 1) ** 2 + 4
    return np.asarray(ball & (rise >= 1 - radius) & (y > 1))


def _cone(x: Axis, y: Axis, z: Axis, height: int) -> Mask:
    below_tip = height - 1 - y
    across = below_tip * 2 // 3 + 2 * (below_tip % 2) + (below_tip > 0)
    return np.asarray((4 * (x * x + z * z) <= across * across) & (y > height // 6))


def _flat(x: Axis, y: Axis, z: Axis, height: int) -> Mask:
    radius = 1 + height // 4 + (height - 1 - y)
    return np.asarray((y >= height - 2) & (x * (x - 1) + z * z <= radius * radius))


def _palm(x: Axis, y: Axis, z: Axis, height: int) -> Mask:
    out = np.abs(x) + np.abs(z)
    frond = ((x == 0) | (z == 0) | (np.abs(x * z) == 1)) & (out <= 2 + height // 4)
    below_top = height - 1 - y
    return np.asarray(frond & (below_top <= out // 2) & (below_top >= (out - 1) // 2))


_CROWNS: dict[str, Callable[[Axis, Axis, Axis, int], Mask]] = {
    "round": _round,
    "cone": _cone,
    "flat": _flat,
    "palm": _palm,
}


@dataclass(frozen=True)
class Tree:
    """A kind of tree for a `Scatter`, made of blocks, values of the palette or roles.

    `height` is in cells, up to 64: one number, or the least and the most. With no `leaves` it is a
    bare trunk, such as a cactus.
    """

    trunk: Value
    leaves: Value | None = None
    _: KW_ONLY
    shape: Literal["round", "cone", "flat", "palm"] = "round"
    height: int | tuple[int, int] = (6, 9)

    def __post_init__(self) -> None:
        as_value("trunk", self.trunk)
        if self.leaves is not None:
            as_value("leaves", self.leaves)
        choose("shape", self.shape, _CROWNS)
        vars(self)["height"] = self._heights()

    def _heights(self) -> tuple[int, int]:
        given = self.height if isinstance(self.height, tuple | list) else (self.height,) * 2
        least = 1 if self.leaves is None else 4
        limits = [whole("height", height, least, _TALLEST) for height in given]
        if len(limits) != 2 or limits[0] > limits[1]:
            raise ValueError(f"height is a number or (least, most), not {self.height!r}")
        return limits[0], limits[1]


def parts_of(tree: Tree) -> tuple[Value, ...]:
    """Return what the values 1 and 2 of its models stand for."""
    return (tree.trunk,) if tree.leaves is None else (tree.trunk, tree.leaves)


def models_of(tree: Tree) -> list[EntityModel]:
    least, most = tree._heights()
    heights = {least + (most - least) * step // (_VARIANTS - 1) for step in range(_VARIANTS)}
    return [_model(tree, height) for height in sorted(heights)]


def _model(tree: Tree, height: int) -> EntityModel:
    reach = height // 2 + 3
    x, y, z = np.ogrid[-reach : reach + 1, :height, -reach : reach + 1]
    cells = np.zeros((x.size, height, z.size), np.uint8)
    if tree.leaves is None:
        cells[reach, :, reach] = 1
    else:
        cells[_CROWNS[tree.shape](x, y, z, height)] = 2
        cells[reach, : height - (1 if tree.shape in ("flat", "palm") else 2), reach] = 1
    filled = np.argwhere(cells)
    (left, _, back), (right, _, front) = filled.min(axis=0), filled.max(axis=0)
    anchor = (reach - left + 0.5, 0, reach - back + 0.5)
    return EntityModel.from_array(cells[left : right + 1, :, back : front + 1], _PARTS, anchor)
