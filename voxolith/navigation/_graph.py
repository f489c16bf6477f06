"""The graph of the land for one kind of character: a cache that keeps up with the world."""

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs import Time, World
from tecs.support import lazy_module, uninterrupted

from ..world import CHUNK, BrickWorld, ChunkKey, Pager, Watcher, as_array
from . import _layout as at
from ._frontier import Frontier, grown
from ._layout import Held, Land
from ._profile import Profile
from ._settings import Settings
from ._traits import describe_values, opened_doors

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

T = TypeVar("T")
_REMEMBERED_CHANGES = 4096  # boxes
_STRAY_CHUNKS = 1024
_NO_LAND = np.zeros(0, at.LAND)
_FIRST_TABLES: dict[str, tuple[Any, Any]] = {
    "nodes": (4096, at.NODE),
    "tiles": (64, at.TILE_RECORD),
    "tile_heads": (128, np.int32),
    "boxes": (256, at.BOX),
    "trail": (1024, at.STEP),
    "chunks": ((64, 4), np.int64),
}
_NEEDED = {
    at.NEEDS_NODES: "nodes",
    at.NEEDS_TILES: "tiles",
    at.NEEDS_BOXES: "boxes",
    at.NEEDS_TRAIL: "trail",
}


class Search(Protocol):
    """Something that holds the numbers of nodes from one step to the next."""

    def follow_repair(self, freed: NDArray[np.int64], unlinked: NDArray[np.int64]) -> None: ...
    def follow_clearing(self) -> None: ...


def as_places(places: ArrayLike, what: str) -> NDArray[np.float64]:
    """Return (n, 3) finite numbers as the kernels take them."""
    array = np.array(places, np.float64, order="C")
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"{what} must have the shape (n, 3), not {array.shape}")
    if np.count_nonzero(np.isfinite(array)) != array.size:
        raise ValueError(f"{what} must be finite, not {array[~np.isfinite(array).all(axis=1)][0]}")
    return array


class NavGraph:
    """Made by `Navigation.graph`. It follows edits, streaming, costs and a replaced world."""

    def __init__(self, world: World, profile: Profile, settings: Settings) -> None:
        self.profile = profile
        self.settings = settings
        self.revision = 0  # grows when something changes that a search may have relied on
        self.last_used = 0
        self.searches: weakref.WeakSet[Search] = weakref.WeakSet()
        self._resources = world.resources
        self.clear()

    @property
    def nbytes(self) -> int:
        if self._basis is None:
            return 0
        own = [self._tables[name] for name in _FIRST_TABLES]
        return sum(each.nbytes for each in (self.land, *own, *self._spare_frontiers))

    @property
    def capacity(self) -> int:
        """The length of an array with an entry for each node."""
        return len(self._tables["nodes"])

    @property
    def nodes(self) -> NDArray[np.void]:
        return self._tables["nodes"]

    @property
    def opened(self) -> NDArray[np.uint16]:
        """The open value of each value that is a closed door, and 0 for the others."""
        self.sync()
        return self._opened

    @uninterrupted
    def clear(self) -> None:
        """Forget the land and give its memory back."""
        self._basis: tuple[object, ...] | None = None
        self._watcher: Watcher | None = None
        self.land: Land = None
        self._held_land: NDArray[Any] = _NO_LAND
        self._tables: dict[str, NDArray[Any]] = {}  # whose addresses `land` holds
        self._spare_frontiers: list[Frontier] = []
        self._loaded: set[ChunkKey] = set()  # as the kernels have been told
        self._missing: set[ChunkKey] = set()
        self._paging: tuple[object, ...] = ()  # as of which both are right
        self.revision += 1
        self._changes = np.zeros((0, 5))
        self._known_since = self.revision
        for search in self.searches:
            search.follow_clearing()

    def sync(self) -> None:
        """Catch up with the world. Every search does this first."""
        self.settings.note_use(self)
        voxels, time = self._resources[BrickWorld], self._resources[Time]
        palette, is_streamed = voxels.palette, voxels.pager is not None
        revisions = palette.block_revision, self.settings.costs.revision
        basis = weakref.ref(voxels), weakref.ref(palette), revisions, is_streamed, time.fixed_step
        if basis == self._basis:
            self.follow_edits()
            return
        if self._basis is not None:
            self.clear()
        self._held_land = np.zeros(1, at.LAND)
        self.land = land = self._held_land[0]
        self._need = self._held_land["need"]
        land["used_nodes"], land["used_tiles"], land["streamed"] = 1, 1, is_streamed
        land["routines"] = _kernels.routine_addresses()
        self.profile.describe(land, time.fixed_step)
        self._opened = opened_doors(palette)
        forms = describe_values(land, palette, self.profile, self.settings.costs, self._opened)
        self._hold("box_start", forms[0])
        self._hold("form_boxes", forms[1])
        for name, (shape, dtype) in _FIRST_TABLES.items():
            self._hold(name, np.zeros(shape, dtype))
        self._index_chunks()
        self._watcher = voxels.watch(boxes=True)
        self._watcher.by_cell = True  # the front of a flood is far less than the box round it
        self._basis = basis
        self.settings.has_grown = True

    @uninterrupted
    def follow_edits(self) -> None:
        if self._basis is None or self._watcher is None:
            return
        if self._basis[0] != weakref.ref(voxels := self._resources[BrickWorld]):
            self.clear()  # which lets go of the old world's cells
            return
        streamed = self._take_streamed(voxels.pager)
        if not (streamed or self._watcher.has_news):
            return
        boxes = self._watcher.take_box_array()
        if streamed:
            corners = CHUNK * as_array(streamed)
            boxes = np.concatenate([boxes, np.hstack([corners, corners + CHUNK])])
        if len(boxes):
            self._repair(boxes)

    def changed_near(
        self, since: ArrayLike, starts: ArrayLike, ends: ArrayLike
    ) -> NDArray[np.bool_]:
        """Return whether the land has changed beside each of some lines, after a `revision`.

        Heights do not count. After very many changes, the answer for an old revision is yes.
        """
        self.sync()
        starts, ends = as_places(starts, "starts"), as_places(ends, "ends")
        if len(starts) != len(ends):
            raise ValueError(f"There are {len(starts)} starts and {len(ends)} ends")
        revisions = np.array(np.broadcast_to(since, len(starts)), np.float64)
        changed = revisions < self._known_since
        _kernels.find_changed(self._changes, revisions, starts, ends, changed)
        return changed

    def run(self, call: Callable[[Held], T]) -> T:
        """Call a kernel until it has all that it needs from the graph. Sync first."""
        voxels = self._resources[BrickWorld]
        bricks = voxels.bricks()
        if bricks.rows is not self._tables.get("rows"):
            self._hold("rows", bricks.rows)
            self._hold("heads", bricks.heads)
        while True:
            result = call(self._held_land)
            if need := self._need.item(0):
                self._need[0] = 0
            if need in (0, at.NEEDS_POINTS):
                return result
            self._provide(need, voxels)

    def borrow_frontier(self) -> Frontier:
        return self._spare_frontiers.pop() if self._spare_frontiers else Frontier()

    def give_back(self, frontier: Frontier) -> None:
        if len(self._spare_frontiers) < 2:
            self._spare_frontiers.append(frontier)

    @uninterrupted
    def _provide(self, need: int, voxels: BrickWorld) -> None:
        if need == at.NEEDS_CHUNK:
            x, y, z = self.land["wanted_chunk"].tolist()
            (self._loaded if voxels.is_chunk_loaded((x, y, z)) else self._missing).add((x, y, z))
            if 2 * (len(self._loaded) + len(self._missing)) > len(self._tables["chunks"]):
                self._index_chunks()
            else:
                self._index_chunk((x, y, z))
            return
        self.settings.has_grown = True
        name = _NEEDED[need]
        length = len(self._tables[name])
        self._hold(name, grown(self._tables[name], length * (4 if length < 2**16 else 2)))
        if need == at.NEEDS_TILES:
            self._hold("tile_heads", np.zeros(2 * len(self._tables[name]), np.int32))
            _kernels.rehash(self._held_land)

    def _hold(self, name: str, table: NDArray[Any]) -> None:
        self.land[name], self.land[f"{name}_length"] = table.ctypes.data, len(table)
        self.land[f"{name}_width"] = table.shape[-1]
        self._tables[name] = table

    def _take_streamed(self, pager: Pager | None) -> set[ChunkKey]:
        """Forget and return the chunks that have come or gone. No watcher hears of empty ones."""
        if pager is None or (paging := (weakref.ref(pager), pager.revision)) == self._paging:
            return set()
        self._paging = paging
        keys = (self._loaded - pager.loaded) | (self._missing & pager.loaded)
        if len(self._missing) > 4 * len(self._loaded) + _STRAY_CHUNKS:
            keys |= self._missing  # most lie beside land that was left long ago
        if keys:
            self._loaded -= keys
            self._missing -= keys
            self._index_chunks()
        return keys

    def _index_chunks(self) -> None:
        slots = 64 << ((len(self._loaded) + len(self._missing)) // 16).bit_length()
        chunks = np.zeros((slots, 4), np.int64)
        for keys, state in (self._loaded, at.LOADED), (self._missing, at.MISSING):
            _kernels.index_chunks(chunks, as_array(keys), state)
        self._hold("chunks", chunks)

    def _index_chunk(self, key: ChunkKey) -> None:
        state = at.LOADED if key in self._loaded else at.MISSING
        _kernels.index_chunks(self._tables["chunks"], np.array([key], np.int64), state)

    def _repair(self, boxes: NDArray[np.int64]) -> None:
        touched = np.zeros(len(boxes), np.bool_)
        fates = np.zeros(self.land["used_nodes"], np.uint8)
        _kernels.repair(self._held_land, boxes, touched, fates)
        if not touched.any():
            return
        self.revision += 1
        margin = self.profile.width / 2 + 1
        areas = np.empty((np.count_nonzero(touched), 5))
        areas[:, 0] = self.revision
        areas[:, 1:3] = boxes[touched, 0:3:2] - margin
        areas[:, 3:] = boxes[touched, 3:6:2] + margin
        changes = np.concatenate([self._changes, areas])
        if len(changes) > _REMEMBERED_CHANGES:
            self._known_since = int(changes[-_REMEMBERED_CHANGES - 1, 0])
        self._changes = changes[-_REMEMBERED_CHANGES:]
        if self.searches:
            nodes = np.flatnonzero(fates != 0)
            is_freed = fates[nodes] == at.FREED
            for search in self.searches:
                search.follow_repair(nodes[is_freed], nodes[~is_freed])
