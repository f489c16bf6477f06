"""The built-in shapes, in sixteenths of a cell and facing +z, and the states that they bring."""

import numpy as np

from ..model import StateValue
from ._geometry import SIDE_IMAGE, WHITE, Faces, Floats

LEVEL_FACINGS = ("+x", "-x", "+z", "-z")
_HALVES = ("bottom", "top")

STATES: dict[str, dict[str, tuple[StateValue, ...]]] = {
    "slab": {"half": _HALVES},
    "stairs": {"facing": LEVEL_FACINGS, "half": _HALVES},
    "door": {
        "facing": LEVEL_FACINGS,
        "open": (False, True),
        "hinge": ("left", "right"),
        "half": _HALVES,
    },
    "ladder": {"facing": LEVEL_FACINGS},
}
JOINING = ("fence", "pane")

_Box = tuple[tuple[float, float, float], tuple[float, float, float]]


def built_in_boxes(shape: str, state: dict[str, StateValue], joined: int) -> Floats:
    """`joined` has a bit for each arm of a fence or pane: +x, -x, +z, -z."""
    return np.array(_boxes(shape, state, joined), float) / 16


def _boxes(shape: str, state: dict[str, StateValue], joined: int) -> list[_Box]:
    top = state.get("half") == "top"
    slab = ((0, 8, 0), (16, 16, 16)) if top else ((0, 0, 0), (16, 8, 16))
    match shape:
        case "slab":
            return [slab]
        case "stairs":
            return [slab, ((0, 0, 8), (16, 8, 16)) if top else ((0, 8, 8), (16, 16, 16))]
        case "cross":
            return [((2, 0, 2), (14, 16, 14))]
        case "fence":
            rails = _arms(joined, 6, 6, 9) + _arms(joined, 6, 12, 15)
            return [((6, 0, 6), (10, 16, 10)), *rails]
        case "pane":
            return [((7, 0, 7), (9, 16, 9)), *_arms(joined, 7, 0, 16)]
        case "door" if not state.get("open"):
            return [((0, 0, 13), (16, 16, 16))]
        case "door":
            x = 13 if state.get("hinge") == "right" else 0
            return [((x, 0, 0), (x + 3, 16, 16))]
        case "ladder":
            return [((0, 0, 0), (16, 16, 1))]
    return [((0, 0, 0), (16, 16, 16))]


def _arms(joined: int, length: int, low: int, high: int) -> list[_Box]:
    arms: list[_Box] = [
        ((16 - length, low, 7), (16, high, 9)),
        ((0, low, 7), (length, high, 9)),
        ((7, low, 16 - length), (9, high, 16)),
        ((7, low, 0), (9, high, length)),
    ]
    return [arm for bit, arm in enumerate(arms) if joined >> bit & 1]


def cross_faces() -> Faces:
    """Two upright diagonals, each with a front and a back."""
    a, b = 2 / 16, 14 / 16
    feet = [((a, a), (b, b)), ((b, b), (a, a)), ((a, b), (b, a)), ((b, a), (a, b))]
    corners = [[(x, 0, z), (xx, 0, zz), (xx, 1, zz), (x, 1, z)] for (x, z), (xx, zz) in feet]
    front, back = [(0, 1), (1, 1), (1, 0), (0, 0)], [(1, 1), (0, 1), (0, 0), (1, 0)]
    uvs = np.array([front, back, front, back], float)
    return Faces(np.array(corners, float), uvs, np.full(4, SIDE_IMAGE), np.array([WHITE] * 4))


def hang_door(faces: Faces, state: dict[str, StateValue]) -> Faces:
    """Keep the left edge of the image at the hinge, on both faces, open or shut."""
    x, _, z = np.moveaxis(faces.corners, -1, 0)
    from_hinge = 1 - z if state.get("open") else 1 - x if state.get("hinge") == "right" else x
    broad = (np.ptp(from_hinge, axis=1) == 1) & (faces.image == SIDE_IMAGE)
    uvs = faces.uvs.copy()
    uvs[broad, :, 0] = from_hinge[broad]
    # The edges show the stile, which has no window in it.
    uvs[~broad, :, 0] = np.where(faces.uvs[~broad, :, 0] > 0.5, 1.5 / 16, 0.5 / 16)
    return faces._replace(uvs=uvs)
