"""The 27 cells around a block: what they hide of it, and how they shade it."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import least, most
from tecs.support.jit import helper

from ..blocks.kernels import joined_form
from ._faces import OCCLUSION_STEP
from ._occlusion import BY_OPAQUE_CELLS
from ._quads import U_AXES, V_AXES
from ._rows import cell_at, int64
from ._windows import ADDRESS, LAYERS, LAYOUT, MIDDLE, NEAR, SIZE, STRIDE_Y, STRIDE_Z

STEP_X, STEP_Y, STEP_Z = 1, 3, 9  # among the 27
SIDE_STEPS = np.array([STEP_X, -STEP_X, STEP_Y, -STEP_Y, STEP_Z, -STEP_Z], np.int64)
_AXIS_STEPS = SIDE_STEPS[::2].copy()
_U, _V = np.array(U_AXES, np.int64), np.array(V_AXES, np.int64)


@helper
def value_at(window: Any, x: int, y: int, z: int) -> int:
    """Return a cell of the window, outside which all is air."""
    if not (0 <= x < window[SIZE] and 0 <= y < window[SIZE + 1] and 0 <= z < window[SIZE + 2]):
        return 0
    row = window[ADDRESS] + y * window[STRIDE_Y] + z * window[STRIDE_Z]
    return cell_at(window[LAYOUT], row, x)


@helper
def read_near(t: Any, window: Any, x: int, y: int, z: int) -> None:
    """Fill NEAR with the cells around one of the window."""
    for at in range(27):
        t[NEAR + at] = 0
    layout, west, east = window[LAYOUT], x > 0, x + 1 < window[SIZE]
    for k in range(most(z - 1, 0), least(z + 2, window[SIZE + 2])):
        for j in range(most(y - 1, 0), least(y + 2, window[SIZE + 1])):
            row = window[ADDRESS] + j * window[STRIDE_Y] + k * window[STRIDE_Z]
            at = MIDDLE + (j - y) * STEP_Y + (k - z) * STEP_Z
            t[at - west] = cell_at(layout, row, x - west)
            t[at + east] = cell_at(layout, row, x + east)
            t[at] = cell_at(layout, row, x)


@helper
def near_form(t: Any, shapes: Any, step: int) -> int:
    """Return the form of the middle cell, or of one of the six that touch it.

    The cell beyond such a neighbor is out of reach, and is taken as air. It changes only the far
    side of that neighbor.
    """
    at = MIDDLE + step
    px = 0 if step == STEP_X else t[at + STEP_X]
    nx = 0 if step == -STEP_X else t[at - STEP_X]
    pz = 0 if step == STEP_Z else t[at + STEP_Z]
    nz = 0 if step == -STEP_Z else t[at - STEP_Z]
    return joined_form(shapes, t[at], px, nx, pz, nz)


@helper
def hiding_form(t: Any, shapes: Any, looks: Any, value: int, side: int) -> int:
    """Return the form on one side of the middle cell if it can hide faces of `value`, or else 0.

    What is opaque hides all. A medium hides itself, and a cut-out shape others of its own value.
    """
    step = SIDE_STEPS[side]
    other = t[MIDDLE + step]
    same_medium = looks.medium[other] != 0 and looks.medium[other] == looks.medium[value]
    if looks.opaque[other] or same_medium or (looks.cutout[other] and other == value):
        return near_form(t, shapes, step)
    return 0


@helper
def shade_layers(t: Any, traits: Any) -> None:
    """Fill LAYERS with the occlusion that each layer would cast on a cube's face behind it."""
    opaque = 0
    for i in range(27):
        if t[NEAR + i] and not traits[t[NEAR + i]]:
            opaque |= 1 << i
    for axis in range(3):
        step_u, step_v = _AXIS_STEPS[_U[axis]], _AXIS_STEPS[_V[axis]]
        for layer in range(3):
            cells = 0
            for v in range(3):
                for u in range(3):
                    bit = layer * _AXIS_STEPS[axis] + u * step_u + v * step_v
                    cells |= (opaque >> bit & 1) << (3 * v + u)
            t[LAYERS + 3 * axis + layer] = BY_OPAQUE_CELLS[cells]


@helper
def face_occlusion(t: Any, faces: Any, row: int) -> int:
    """Return a byte for each corner of a face of the middle cell.

    A face on a side of the cell is shaded as that part of a cube's would be. One within the cell is
    shaded by the cell's own layer, and a slanted one by each axis as far as it looks along it.
    """
    side, packed = int64(faces.side[row]), 0
    for corner in range(4):
        level = 0.0
        for axis in range(3):
            layer = 2 - 2 * (side & 1) if side >> 1 == axis else 1
            levels, normal = t[LAYERS + 3 * axis + layer], faces.normals[row, axis]
            if levels and normal:
                u, v = faces.corners[row, corner, _U[axis]], faces.corners[row, corner, _V[axis]]
                low = (levels & 3) * (1 - u) + (levels >> 2 & 3) * u
                high = (levels >> 4 & 3) * (1 - u) + (levels >> 6) * u
                level += normal * normal * (low * (1 - v) + high * v)
        level = 3.0 if level > 3 else level if level > 0 else 0.0  # a mesh may overhang its cell
        packed |= int64(level * OCCLUSION_STEP + 0.5) << 8 * corner
    return packed
