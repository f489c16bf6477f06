"""The shapes of colliders as convex parts, each shape with a tree over its parts."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._collider import Collider
from .._components import Floats, Ints
from .._model_boxes import model_boxes
from ._rows import BOX, CAPSULE, CHARACTER, COUNT, FIRST, ITEM, PARTS, SIZE, SPHERE
from ._tree import Tree

KIND, ROOT, HULL, NODES = range(4)  # a row of `shapes`
_KINDS = {"box": BOX, "sphere": SPHERE, "capsule": CAPSULE}
_MOST_BOXES = 1 << 18  # a model that needs more is met at a coarser grain
_SPARE = 1024  # shapes and nodes that are kept without asking whether they are in use


class _Parts(NamedTuple):
    nodes: Floats
    links: Ints
    points: Floats
    hull: int  # the root to use where a mesh counts as its hull


_KNOWN: WeakKeyDictionary[Collider, _Parts] = WeakKeyDictionary()


def _tree_of(boxes: Floats, corners: int) -> tuple[Floats, Ints]:
    """Return the nodes and links for parts that have `corners` points each, or are boxes."""
    tree = Tree()
    tree.fit(np.ascontiguousarray(boxes, np.float64))
    links = np.empty((len(tree.links), 3), np.int64)
    links[:, SIZE] = tree.links[:, SIZE]
    links[:, FIRST] = tree.links[:, ITEM] * corners
    links[:, COUNT] = np.where(links[:, SIZE] == 1, corners, 0)
    return tree.nodes, links


def _split(collider: Collider) -> _Parts:
    if collider.entity is not None:
        model = collider.entity.model
        boxes = model_boxes(model, _MOST_BOXES) - np.tile(model.anchor, 2)
        return _Parts(*_tree_of(boxes, 0), np.empty((0, 3)), 0)
    assert collider.points is not None
    points = np.unique(collider.points, axis=0)
    nodes, links = _tree_of(np.hstack([points.min(axis=0), points.max(axis=0)])[None], len(points))
    if collider.kind == "convex":
        return _Parts(nodes, links, points, 0)
    corners = collider.points[collider.triangles]
    exact_nodes, exact_links = _tree_of(np.hstack([corners.min(axis=1), corners.max(axis=1)]), 3)
    links[:, FIRST] = 3 * len(corners)
    return _Parts(
        np.vstack([exact_nodes, nodes]),
        np.vstack([exact_links, links]),
        np.vstack([corners.reshape(-1, 3), points]),
        len(exact_nodes),
    )


class _Growing:
    """Rows in an array that doubles when it is full."""

    def __init__(self, width: int, dtype: type) -> None:
        self.array: NDArray[Any] = np.empty((0, width), dtype)
        self.count = 0

    def extend(self, rows: Any) -> int:
        """Returns the number of the first."""
        first, self.count = self.count, self.count + len(rows)
        if self.count > len(self.array):
            old = self.array
            self.array = np.empty((max(self.count, 2 * first), old.shape[1]), old.dtype)
            self.array[:first] = old[:first]
        self.array[first : self.count] = rows
        return first


class Geometry(dict[Collider | None, int]):
    """Gives each collider that is looked up a row of `shapes`. None is a character's own box."""

    def __init__(self) -> None:
        self.shapes = _Growing(4, np.int64)
        self.sizes = _Growing(3, float)
        self.nodes = _Growing(6, float)
        self.links = _Growing(3, np.int64)
        self.points = _Growing(3, float)

    def __missing__(self, collider: Collider | None) -> int:
        if collider is None:
            shape = CHARACTER, -1, -1, 0
        elif collider.kind in _KINDS:
            shape = _KINDS[collider.kind], -1, -1, 0
        else:
            if (parts := _KNOWN.get(collider)) is None:
                parts = _KNOWN[collider] = _split(collider)
            root = self.nodes.extend(parts.nodes)
            self.links.extend(parts.links)
            self.links.array[root : self.links.count, FIRST] += self.points.extend(parts.points)
            shape = PARTS, root, root + parts.hull, len(parts.nodes)
        self.sizes.extend([collider.size if collider else (0, 0, 0)])
        self[collider] = number = self.shapes.extend([shape])
        return number

    def numbers(self, colliders: NDArray[Any]) -> Ints:
        return np.fromiter(map(self.__getitem__, colliders.tolist()), np.int64, len(colliders))

    def is_wasteful(self, numbers: Ints) -> bool:
        """Return whether most of it is for other shapes than these."""
        if (held := len(self) + self.nodes.count) <= _SPARE:
            return False
        used = np.flatnonzero(np.bincount(numbers))
        return bool(held > _SPARE + 2 * (len(used) + self.shapes.array[used, NODES].sum()))
