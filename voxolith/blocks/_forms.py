"""A form is a shape as it stands in the world: turned for its state, and joined to neighbors."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import BlockShape, BlockState, State
from ._built_in import JOINING, STATES, built_in_boxes, cross_faces, hang_door
from ._geometry import (
    Faces,
    Floats,
    box_faces,
    covers,
    footprints,
    sides_of,
    turn_boxes,
    turn_of,
    turn_points,
)
from ._own_shapes import own_geometry

VARIANTS = 16  # of a shape that joins: a bit for each of +x, -x, +z, -z


class FormKey(NamedTuple):
    shape: str | BlockShape
    state: State  # only what changes the shape before it is turned
    turn: int


class Form(NamedTuple):
    boxes: Floats
    faces: Faces
    sides: NDArray[np.int8]
    footprints: NDArray[np.uint64]
    cover: NDArray[np.uint64]


CUBE_KEY = FormKey("cube", (), 0)


def key_of(block: BlockState) -> FormKey:
    if block.shape in JOINING:
        return FormKey(block.shape, (), 0)
    own = STATES.get(block.shape, {}) if isinstance(block.shape, str) else {}
    state = tuple(pair for pair in block.state if pair[0] in own and pair[0] != "facing")
    return FormKey(block.shape, state, turn_of(block))


@lru_cache(maxsize=4096)
def forms_of(key: FormKey) -> tuple[Form, ...]:
    """Return one form, or `VARIANTS` of them for a shape that joins."""
    return tuple(_form(key, joined) for joined in range(VARIANTS if key.shape in JOINING else 1))


_own_geometry = lru_cache(maxsize=16)(own_geometry)  # its turns follow one another


def _form(key: FormKey, joined: int) -> Form:
    shape, state = key.shape, dict(key.state)
    if isinstance(shape, BlockShape):
        boxes, faces = _own_geometry(shape)
    else:
        boxes = built_in_boxes(shape, state, joined)
        faces = cross_faces() if shape == "cross" else box_faces(boxes)
        if shape == "door":
            faces = hang_door(faces, state)
    boxes = turn_boxes(boxes, key.turn)
    if shape in ("slab", "stairs"):  # their images line up with those of the cubes beside them
        faces = box_faces(boxes)
    else:
        faces = faces._replace(corners=turn_points(faces.corners, key.turn))
    sides = sides_of(faces.corners)
    return Form(boxes, faces, sides, footprints(faces.corners, sides), covers(faces, sides))
