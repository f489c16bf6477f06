"""Colliders for the brick world: merged boxes, in small regions, only where there are bodies."""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ...world import CHUNK, BrickWorld, Cell
from .._block_boxes import boxes_of, is_shaped, world_values
from .._components import Floats, Ints
from .._model_boxes import joined_boxes, merged_boxes
from ._kernels import REGION
from ._shapes import Shapes, box_shapes, new_node
from ._sites import Site
from ._space import Group, Part

_PER_CHUNK = CHUNK // REGION
_WITHIN_CHUNK = np.array(list(product(range(_PER_CHUNK), repeat=3)))
_PAIRS_AT_ONCE = 1 << 18


class _Content(NamedTuple):
    """What is solid in a region, from its corner."""

    cubes: NDArray[np.bool_]  # [z, y, x]
    boxes: Floats  # (n, 6), of shaped blocks

    def difference(self, other: "_Content") -> Ints | None:
        """Return a box of cells around all that differs, or None."""
        differ = self.cubes != other.cubes
        cells = np.argwhere(differ)[:, ::-1] if differ.any() else np.empty((0, 3), np.int64)
        if not np.array_equal(self.boxes, other.boxes):
            boxes = set(map(tuple, self.boxes.tolist())) ^ set(map(tuple, other.boxes.tolist()))
            corners = np.array(list(boxes)).reshape(-1, 6)[:, :3]
            cells = np.concatenate([cells, corners.astype(np.int64)])
        return np.concatenate([cells.min(axis=0), cells.max(axis=0) + 1]) if len(cells) else None


_NOTHING = _Content(np.zeros((REGION,) * 3, bool), np.empty((0, 6)))


def _covered(keys: Ints, boxes: Ints, side: int = 1) -> NDArray[np.bool_]:
    """Return which cubes, `side` regions wide from each key, meet any of the boxes of regions."""
    covered, step = np.zeros(len(keys), bool), max(_PAIRS_AT_ONCE // max(len(boxes), 1), 1)
    for start in range(0, len(keys), step):
        some = keys[start : start + step, :, None]
        inside = np.ones((len(some), len(boxes)), bool)
        for axis in range(3):
            inside &= (some[:, axis] + side > boxes[:, axis]) & (some[:, axis] < boxes[:, axis + 3])
        covered[start : start + step] = np.any(inside, axis=1)
    return covered


class _Region:
    """The solid cells of one region, their boxes, and a node in each site that needs them."""

    def __init__(self, key: Cell, content: _Content) -> None:
        self.corner = key[0] * REGION, key[1] * REGION, key[2] * REGION
        self._shapes: Shapes = []
        self.nodes: dict[Site, Any] = {}
        cubes = merged_boxes(content.cubes, content.cubes.size // 2)
        assert cubes is not None  # a checkerboard takes the most
        boxes = np.concatenate([cubes.astype(float), joined_boxes(content.boxes)])
        if len(boxes):
            lo, hi = boxes[:, :3], boxes[:, 3:]
            self._shapes = box_shapes((lo + hi) / 2, (hi - lo) / 2, sharp=True)
        self.boxes = boxes + np.tile(self.corner, 2)
        self.bounds = np.tile(self.corner, 2) + np.repeat([0.0, REGION], 3)
        self.content = content if self._shapes else _NOTHING

    def attach(self, site: Site) -> None:
        if self._shapes and site not in self.nodes:
            node = self.nodes[site] = new_node("", self._shapes)
            corner = p3d.LVecBase3f(*(self.corner - site.origin))
            node.set_transform(p3d.TransformState.make_pos(corner))
            node.friction = node.restitution = 1  # Bullet multiplies the two sides' values
            site.space.attach(node, Group(site.number, Part.TERRAIN))

    def detach(self, site: Site) -> None:
        if site in self.nodes:
            site.space.remove(self.nodes.pop(site))


def _block_revision(voxels: BrickWorld) -> int | None:
    return voxels.palette.block_revision if voxels.palette.has_blocks else None


class Terrain:
    """Holds the regions that lie in some body's box of regions."""

    def __init__(self, voxels: BrickWorld) -> None:
        self.voxels = voxels
        self._watcher = voxels.watch(margin=int(voxels.palette.has_blocks))
        self._revision = voxels.palette.revision
        self._solid = voxels.palette.solid.tobytes()
        self._block_revision = _block_revision(voxels)
        self.regions: dict[Cell, _Region] = {}
        self.revision = 0  # grows when regions come or go

    def cover(self, site: Site, boxes: Ints) -> None:
        """Give a site what it lacks in these boxes of regions."""
        regions, stored = self.regions, self.voxels.stored_chunks()
        for x0, y0, z0, x1, y1, z1 in set(map(tuple, boxes.tolist())):
            keys: Any = product(range(x0, x1), range(y0, y1), range(z0, z1))
            if (x1 - x0) * (y1 - y0) * (z1 - z0) > len(_WITHIN_CHUNK) * len(stored) + 64:
                keys = self._within(list(stored), np.array([[x0, y0, z0, x1, y1, z1]]))
            for key in keys:
                if key not in regions:
                    x, y, z = key
                    if (x // _PER_CHUNK, y // _PER_CHUNK, z // _PER_CHUNK) not in stored:
                        continue
                    regions[key] = _Region(key, self._read(key))
                    self.revision += 1
                regions[key].attach(site)

    def follow_edits(self, boxes: Ints, homes: NDArray[Any]) -> list[Ints]:
        """Rebuild the regions that changed, and return a box of cells around each change.

        `boxes` and `homes` are each body's regions and site.
        """
        chunks, palette = list(self._watcher.take()), self.voxels.palette
        if palette.revision != self._revision:
            self._revision = palette.revision
            solid, blocks = palette.solid.tobytes(), _block_revision(self.voxels)
            if (blocks is None) != (self._block_revision is None):
                # A fence changes shape with its neighbors, which may lie in another chunk.
                self._watcher = self.voxels.watch(margin=int(palette.has_blocks))
            if solid != self._solid or blocks != self._block_revision:
                self._solid, self._block_revision = solid, blocks
                chunks += self.voxels.chunk_keys()
        if not chunks:
            return []
        wanted, changes = set(self._within(chunks, boxes)), []
        for key in wanted:
            old, new = self.regions.get(key), self._read(key)
            if (change := new.difference(old.content if old else _NOTHING)) is not None:
                self._drop(key)
                region = self.regions[key] = _Region(key, new)
                self.revision += 1
                needing = ((boxes[:, :3] <= key) & (boxes[:, 3:] > key)).all(axis=1)
                for site in dict.fromkeys(homes[needing]):
                    region.attach(site)
                changes.append(change + np.tile(key, 2) * REGION)
        changed = set(chunks)
        for key in self.regions.keys() - wanted:
            if (key[0] // _PER_CHUNK, key[1] // _PER_CHUNK, key[2] // _PER_CHUNK) in changed:
                self._drop(key)
        return changes

    def keep_only(self, boxes: Ints) -> None:
        keys = np.array(list(self.regions), np.int64).reshape(-1, 3)
        for x, y, z in keys[~_covered(keys, boxes)].tolist():
            self._drop((x, y, z))

    def _within(self, chunks: list[Cell], boxes: Ints) -> list[Cell]:
        corners = np.array(chunks, np.int64).reshape(-1, 3) * _PER_CHUNK
        keys = (corners[_covered(corners, boxes, _PER_CHUNK), None] + _WITHIN_CHUNK).reshape(-1, 3)
        return list(map(tuple, keys[_covered(keys, boxes)].tolist()))

    def leave(self, site: Site) -> None:
        for region in self.regions.values():
            region.detach(site)

    def _read(self, key: Cell) -> _Content:
        corner = key[0] * REGION, key[1] * REGION, key[2] * REGION
        cells = self.voxels.read_cells(corner, (REGION, REGION, REGION), stampers=True)
        solid, tables = self.voxels.palette.solid.take(cells.T), self.voxels.palette.block_tables
        if tables is None or not (shaped := solid & is_shaped(tables.shapes, cells.T)).any():
            return _Content(solid, _NOTHING.boxes)
        places, lookup = np.argwhere(shaped)[:, ::-1], partial(world_values, self.voxels)
        boxes, owners = boxes_of(tables.shapes, places + corner, cells.T[shaped], lookup)
        return _Content(solid & ~shaped, boxes + np.tile(places[owners], 2))

    def _drop(self, key: Cell) -> None:
        if (region := self.regions.pop(key, None)) is not None:
            self.revision += 1
            for site in list(region.nodes):
                region.detach(site)
