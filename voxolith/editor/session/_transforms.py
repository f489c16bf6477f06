"""Commands that move, turn, mirror and size items, in the world's space."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...scene.arranging import Pose, number, point
from ._history import History
from ._items import Ids, Items, listed

_MIRRORS = {"x": (-1.0, 1.0, 1.0), "z": (1.0, 1.0, -1.0)}


class Transforms:
    def __init__(self, history: History, items: Items) -> None:
        self._history, self._items = history, items

    def set_transform(
        self,
        id: int,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> None:
        """Place an item. A stamp, or what holds one, snaps to cells and the eight orientations."""
        label = "Move" if position is not None else "Scale" if rotation is None else "Rotate"
        self._items.put(label, {id: self._history.scene.placed(id, position, rotation, scale)})

    def move(self, ids: Ids, offset: ArrayLike) -> None:
        """Move items by so many cells along the world's axes. Stamps snap to whole ones."""
        scene, offset = self._history.scene, np.asarray(offset, float)
        moved = {
            id: scene.placed(id, scene.transform(id).position + offset)
            for id in scene.tree.topmost(listed(ids))
        }
        self._items.put("Move", moved)

    def turn(self, ids: Ids, degrees: float = 90, about: ArrayLike | None = None) -> None:
        """Turn items as one about an upright line: through `about`, or else their middle.

        As with `yaw_degrees`, 90 turns +Z to +X. Stamps turn only by quarters.
        """
        half = math.radians(number()(degrees)) / 2
        self._carry("Turn", ids, Pose(rotation=(0, math.sin(half), 0, math.cos(half))), about)

    def mirror(self, ids: Ids, axis: str = "x", about: ArrayLike | None = None) -> None:
        """Reverse items as one along "x" or "z": about a point, or else their middle."""
        if axis not in _MIRRORS:
            raise ValueError(f'Items are mirrored along "x" or "z", not {axis!r}')
        self._carry("Mirror", ids, Pose(scale=_MIRRORS[axis]), about)

    def _carry(self, label: str, ids: Ids, change: Pose, about: ArrayLike | None) -> None:
        draft = self._items.draft()
        if not (poses := draft.poses(chosen := draft.topmost(listed(ids)))):
            return
        stamps = [id for id in poses if draft[id].kind == "stamp"]
        if stamps and not change.is_on_grid():
            raise ValueError("A stamp turns by quarters: make it an instance to turn it freely")
        axes = change.axes()
        if about is not None:
            shift = point(about) - axes @ point(about)
        elif bounds := self._items.bounds(*stamps):
            # Halved towards zero, so that the next turn takes back this one's half cell.
            lo, hi = np.rint(bounds)
            size, corner = np.abs(np.rint(axes)) @ (hi - lo), np.minimum(axes @ lo, axes @ hi)
            shift = lo + np.trunc((hi - lo - size) / 2) - corner
        else:
            middle = np.mean([poses[id].position for id in chosen], axis=0)
            shift = middle - axes @ middle
        change = change.moved(np.rint(shift) if stamps else shift)
        draft.place({id: change.then(pose) for id, pose in poses.items()})
        self._items.put(label, draft.changes)

    def fit_height(self, ids: Ids, height: float) -> None:
        """Scale instances so that each model is this many cells tall, whatever its file's units.

        The scene keeps it as `height`, so it holds when the file changes.
        """
        scene, fitted = self._history.scene, {}
        try:
            height = number(1e-6, 1e6)(height)
        except ValueError as error:
            raise ValueError(f"height: {error}") from None
        for id in listed(ids):
            entry, above = scene.entries[id], scene.place(id).above
            if entry.kind != "instance":
                fix = ": switch it to an instance" if entry.kind == "stamp" else ""
                raise ValueError(f"A {entry.kind.replace('_', ' ')} has no height to fit{fix}")
            outer = abs(above.pose.scale[1]) if above else 1.0
            scale = np.divide(entry["scale"], abs(entry["scale"][1]))
            fitted[id] = entry.changed(height=height / outer, scale=scale.round(6))
        self._items.put("Fit to height", fitted)
