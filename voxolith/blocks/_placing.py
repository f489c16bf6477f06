"""States that follow from directions: of a stamp's orientation, or of a player's aim."""

import math
from collections.abc import Iterable
from typing import Any

from ..model import AXES, FACINGS, BlockState, State, StateValue, as_orientation, as_point
from ._block import Block
from ._geometry import NORMALS

_CLOCKWISE = ("+x", "+z", "-x", "-z")  # seen from above
_MIRRORED: dict[str, dict[StateValue, StateValue]] = {
    "facing": {"+x": "-x", "-x": "+x"},
    "hinge": {"left": "right", "right": "left"},
}


def oriented_state(state: State, orientation: int) -> dict[str, StateValue]:
    """Return a state as it is once its model is mirrored and turned."""
    turned, quarters = dict(state), as_orientation(orientation) & 3
    if orientation & 4:
        for key in _MIRRORED.keys() & turned.keys():
            turned[key] = _MIRRORED[key].get(turned[key], turned[key])
    if turned.get("facing") in _CLOCKWISE:
        turned["facing"] = _CLOCKWISE[(_CLOCKWISE.index(turned["facing"]) + quarters) % 4]
    if quarters & 1 and turned.get("axis") in ("x", "z"):
        turned["axis"] = "z" if turned["axis"] == "x" else "x"
    return turned


def aimed_state(
    block: Block,
    kind: BlockState,
    hit: Any,
    direction: Iterable[float],
    origin: Iterable[float] | None,
) -> dict[str, StateValue]:
    """Return the keys that a hit and a view decide. `kind` is the block's default state."""
    view, normal = as_point(direction, "direction"), as_point(hit.normal, "A hit's normal")
    if not any(view):
        raise ValueError("direction must not be zero")
    point = getattr(hit, "position", None)
    if point is None and origin is not None:
        reach = hit.distance / math.hypot(*view)
        point = [o + reach * d for o, d in zip(as_point(origin, "origin"), view, strict=True)]
    back = (-view[0], -view[1], -view[2])
    state: dict[str, StateValue] = {}
    if choices := block.states.get("facing"):
        if kind.shape == "stairs":
            wanted = view
        elif kind.shape == "ladder" and max(abs(normal[0]), abs(normal[2])) > abs(normal[1]):
            wanted = normal
        else:
            wanted = back
        state["facing"] = max(choices, key=lambda side: NORMALS[FACINGS.index(side)] @ wanted)
    if choices := block.states.get("axis"):
        along = normal if any(normal) else view
        state["axis"] = max(choices, key=lambda axis: abs(along[AXES.index(axis)]))
    if kind.shape == "door":
        state["half"] = "bottom"
    elif abs(normal[1]) > 0.5 or point is None:
        state["half"] = "top" if normal[1] < -0.5 else "bottom"
    else:
        state["half"] = "top" if point[1] % 1 > 0.5 else "bottom"
    if kind.shape == "door" and point is not None and normal[1] > 0.5:
        front = NORMALS[FACINGS.index(state.get("facing", "+z"))]
        rightwards = (point[0] % 1 - 0.5) * front[2] - (point[2] % 1 - 0.5) * front[0]
        state["hinge"] = "right" if rightwards > 0 else "left"
    return {key: value for key, value in state.items() if value in block.states.get(key, ())}
