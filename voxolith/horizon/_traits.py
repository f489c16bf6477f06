"""What far terrain needs to know of each palette value to shrink and mesh it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import PLAIN, Role
from ..world import VALUES, Palette
from . import _layout as at

_PLANT_WEIGHT = 1  # a meadow's tufts must not raise it by a cube
_GLOW_WEIGHT = 4 * at.CELL_WEIGHT  # a lamp is seen from further than its size says


class Traits(NamedTuple):
    """Arrays with every value, which never change, so threads share them."""

    styles: NDArray[np.uint8]  # EMPTY and its kin
    weights: NDArray[np.uint8]  # how much a built cell counts towards showing
    hides: NDArray[np.bool_]  # whether a near chunk draws it as a whole opaque cube
    revision: int  # the palette's
    end: int  # one past its last value

    def changes_meshes(self, before: "Traits") -> bool:
        """Say whether a value that a tile may already hold is now shrunk or meshed otherwise."""
        held = slice(before.end)
        same_styles = np.array_equal(self.styles[held], before.styles[held])
        return not (same_styles and np.array_equal(self.weights[held], before.weights[held]))


def _traits_of_role(role: Role) -> tuple[int, int, bool]:
    material, block = role.material or PLAIN, role.block
    style, weight, hides = at.OPAQUE, at.CELL_WEIGHT, True
    if material.opacity < 1:
        dims = block is not None and min(block.light_filter) > 0
        style, hides = at.DIMMING if dims else at.CLEAR, False
    if block is not None and (block.shape != "cube" or block.cutout or block.liquid):
        hides = False
        if not block.solid and block.liquid is None:
            weight = _PLANT_WEIGHT
    if material.emission or (block is not None and any(block.light)):
        weight = _GLOW_WEIGHT
    return style, weight, hides


def traits_of(palette: Palette, known: Traits | None = None) -> Traits:
    """Return a palette's traits. Given its earlier ones, it looks only at what has changed."""
    revision = palette.revision
    values = None if known is None else palette.changed_since(known.revision)
    roles = palette.roles
    if known is None or values is None:
        styles = np.full(VALUES, at.OPAQUE, np.uint8)
        weights, hides = np.full(VALUES, at.CELL_WEIGHT, np.uint8), np.ones(VALUES, np.bool_)
        styles[0], hides[0] = at.EMPTY, False
        values = [value for value, role in enumerate(roles, 1) if role.material or role.block]
    else:
        styles, weights, hides = known.styles.copy(), known.weights.copy(), known.hides.copy()
    for value in values:
        styles[value], weights[value], hides[value] = _traits_of_role(roles[value - 1])
    return Traits(styles, weights, hides, revision, len(roles) + 1)
