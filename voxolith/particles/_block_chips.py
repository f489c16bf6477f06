"""What the chips of a block look like, and the part of its cell that they come from."""

import numpy as np
from numpy.typing import NDArray

from tecs.gfx import Floats

from .. import blocks
from ..model import Role

Pixels = NDArray[np.uint8]

_SIDE = 16  # of an image that is made from a shape's colors


def block_chips(role: Role, image: Pixels | None) -> tuple[Pixels | None, Floats, Floats]:
    """Return the image to cut chips from, and the corners of the box round the shape."""
    tables = blocks.tables_of([role], 2)
    assert tables is not None
    form, shapes, faces = tables.shapes.form[1], tables.shapes, tables.faces
    boxes = shapes.boxes[shapes.box_start[form] : shapes.box_start[form + 1]]
    rows = slice(faces.start[form], faces.start[form + 1])
    if image is None and (faces.colors[rows, :3] < 1).any():
        image = _patchwork(faces.corners[rows], faces.colors[rows])
    elif image is not None and tables.cutout[1]:
        image = _without_holes(image)
    if not len(boxes):  # a liquid
        return image, np.zeros(3), np.ones(3)
    return image, boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)


def _without_holes(image: Pixels) -> Pixels:
    """Stretch the visible pixels over the whole image, or most chips of a plant would be empty."""
    visible = image[image[..., 3] > 127]
    if not len(visible):
        return image
    count = image.shape[0] * image.shape[1]
    filled = visible[np.arange(count) * len(visible) // count].reshape(image.shape)
    filled[..., 3] = 255
    return filled


def _patchwork(corners: NDArray[np.float32], colors: NDArray[np.float32]) -> Pixels:
    """Return an image in which each face's color has a share as large as its area."""
    spans = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    ends = np.linalg.norm(spans, axis=1).cumsum()
    picked = np.searchsorted(ends, (np.arange(_SIDE**2) + 0.5) / _SIDE**2 * ends[-1])
    return np.rint(colors[picked, :3] * 255).astype(np.uint8).reshape(_SIDE, _SIDE, 3)
