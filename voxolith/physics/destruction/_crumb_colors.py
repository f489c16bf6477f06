"""The one color that stands for a role in its crumbs."""

from functools import lru_cache

import numpy as np

from ...model import Role
from .._components import Floats


def crumb_color(role: Role) -> Floats:
    """Return sRGB. A block's own color is often white, under its texture or its shape's colors."""
    return np.array(role.color) if role.block is None else _mean_color(role)


@lru_cache(maxsize=1024)
def _mean_color(role: Role) -> Floats:
    from ...blocks import tables_of

    tables, color = tables_of([role], 2), np.array(role.color)
    assert tables is not None
    faces, form = tables.faces, tables.shapes.form[1]
    rows = slice(faces.start[form], faces.start[form + 1])
    a, b, c, d = faces.corners[rows].swapaxes(0, 1)
    if (areas := np.linalg.norm(np.cross(c - a, d - b), axis=1)).any():
        color *= np.average(faces.colors[rows, :3], axis=0, weights=areas)
    if role.texture is not None and (pixels := role.texture.side.reshape(-1, 4) / 255)[:, 3].any():
        color *= np.average(pixels[:, :3], axis=0, weights=pixels[:, 3])
    return color
