"""Orders a file's nodes so that parents come first, and reads where each one stands."""

from typing import Any

import numpy as np

from ....support import quaternion
from ...animation import IDENTITY, Skeleton
from ._accessors import Array
from ._document import Document, Json, Malformed, extension, name_of, numbers, reading

_NO_MATRIX = tuple(np.eye(4).ravel())


class Nodes:
    """A growing skeleton. `places[n]` is where the file's node n lies in it.

    `visibility` has the skeleton's nodes that the file hides.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._names: list[str] = []
        self._parents: list[int] = []
        self._rest: list[Any] = []
        self.visibility: dict[int, bool] = {}
        records = [document.item("nodes", i) for i in range(len(document.all("nodes")))]
        self._parent_of = [-1] * len(records)
        for index, record in enumerate(records):
            with reading(f"node {index}"):
                for child in record.get("children", ()):
                    document.item("nodes", child)
                    if self._parent_of[child] >= 0:
                        raise Malformed(
                            f"its child, node {child}, has two parents or is in a cycle"
                        )
                    self._parent_of[child] = index
        self.places = [-1] * len(records)
        self._roots = [i for i, parent in enumerate(self._parent_of) if parent < 0]
        for index in self._walk(self._roots):
            parent = self._parent_of[index]
            with reading(f"node {index}"):
                self.places[index] = self._read(
                    records[index], self.places[parent] if parent >= 0 else -1
                )
        if -1 in self.places:
            raise Malformed(f"node {self.places.index(-1)} is in a cycle of nodes, or below one")

    def shown(self) -> list[int]:
        """Return the file's numbers for the nodes of the default scene, depth first."""
        scenes = self._document.all("scenes")
        if not scenes:
            return self._walk(self._roots)
        if len(scenes) > 1:
            self._document.leave_out("all scenes but the default one")
        with reading("the scene"):
            roots = self._document.item("scenes", self._document.json.get("scene", 0)).get("nodes")
            for root in roots or ():
                self._document.item("nodes", root)
            return self._walk(roots or [])

    def add(self, parent: int, rows: Any, name: str = "") -> range:
        """Add children with these rows of position, rotation and scale."""
        start = len(self._names)
        self._names += [name] * len(rows)
        self._parents += [parent] * len(rows)
        self._rest.append(np.asarray(rows, np.float64))
        return range(start, len(self._names))

    def skeleton(self) -> Skeleton:
        rest = np.concatenate([np.empty((0, len(IDENTITY))), *self._rest])
        return Skeleton(self._names, self._parents, rest)

    def _walk(self, roots: list[int]) -> list[int]:
        records, stack = self._document.all("nodes"), roots[::-1]
        seen: dict[int, None] = {}
        while stack:
            index = stack.pop()
            if index not in seen:
                seen[index] = None
                stack += reversed(records[index].get("children", ()))
        return list(seen)

    def _read(self, record: Json, parent: int) -> int:
        matrix = numbers(record, "matrix", _NO_MATRIX)
        if matrix == _NO_MATRIX:
            row = numbers(record, "translation", IDENTITY[:3])
            row += numbers(record, "rotation", IDENTITY[3:7])
            row += numbers(record, "scale", IDENTITY[7:])
        else:
            *outer, row = _factor(np.array(matrix).reshape(4, 4).T)
            if outer:
                parent = self.add(parent, outer)[0]
        node = self.add(parent, [row], name_of(record))[0]
        visible = (extension(record, "KHR_node_visibility") or {}).get("visible", True)
        if visible not in (True, False):
            raise Malformed(f"visible must be true or false, not {visible!r:.40}")
        if not visible:
            self.visibility[node] = False
        return node


def _factor(matrix: Array) -> list[tuple[float, ...]]:
    """Return a matrix as one placement, or as two nested ones if it shears or flattens."""
    linear, position = matrix[:3, :3], matrix[:3, 3]
    scale = np.linalg.norm(linear, axis=0)
    if scale.all():
        scale[0] *= -1 if np.linalg.det(linear) < 0 else 1
        axes = linear / scale
        if np.abs(axes.T @ axes - np.eye(3)).max() < 1e-5:
            return [(*position, *quaternion.from_matrix(axes), *scale)]
    after, scale, before = np.linalg.svd(linear)
    for turn in (after.T, before):
        if np.linalg.det(turn) < 0:
            turn[0] *= -1
            scale[0] *= -1
    return [
        (*position, *quaternion.from_matrix(after), *scale),
        (0, 0, 0, *quaternion.from_matrix(before), 1, 1, 1),
    ]
