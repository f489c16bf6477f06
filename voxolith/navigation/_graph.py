"""The graph of the land for one kind of character: a cache that keeps up with the world."""

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs import Time, World
from tecs.support import lazy_module, uninterrupted

from ..world import CHUNK, BrickWorld, ChunkKey
from . import _layout as at
from ._frontier import Frontier, grown
from ._layout import Land
from ._profile import Profile
from ._settings import Settings
from ._traits import describe_values, opened_doors

if TYPE_CHECKING:
    from . import _repair_kernels
else:
    _repair_kernels = lazy_module(f"{__package__}._repair_kernels")

T = TypeVar("T")
_REMEMBERED_CHANGES = 1024  # boxes
_FIRST_NODES = 4096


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
    if not np.isfinite(array).all():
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
        arrays = self._nodes.nbytes + self._tiles.nbytes + self._boxes.nbytes + self.trail.nbytes
        return arrays + at.RULES.itemsize + sum(each.nbytes for each in self._spare_frontiers)

    @property
    def capacity(self) -> int:
        """The length of an array with an entry for each node."""
        return len(self._nodes)

    @property
    def opened(self) -> NDArray[np.uint16]:
        """The open value of each value that is a closed door, and 0 for the others."""
        self.sync()
        return self._opened

    @uninterrupted
    def clear(self) -> None:
        """Forget the land and give its memory back."""
        self._basis: tuple[object, ...] | None = None
        self._watcher = None
        self.rules: Any = None
        self._nodes = np.zeros(1, at.NODE)
        self._tiles = np.zeros(64, at.TILE_RECORD)
        self._tile_heads = np.zeros(256, np.int32)
        self._boxes = np.zeros(256, at.BOX)
        self.trail = np.zeros(1024, at.STEP)
        self._spare_frontiers: list[Frontier] = []
        self._is_loaded: dict[ChunkKey, bool] = {}  # as the kernels have been told
        self._index_chunks()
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
        self.rules = rules = np.zeros(1, at.RULES)[0]
        rules["used_nodes"], rules["used_tiles"], rules["streamed"] = 1, 1, is_streamed
        self.profile.describe(rules, time.fixed_step)
        self._opened = opened_doors(palette)
        costs = self.settings.costs
        self._forms = describe_values(rules, palette, self.profile, costs, self._opened)
        self._nodes = np.zeros(_FIRST_NODES, at.NODE)
        self._watcher = voxels.watch(boxes=True)
        self._basis = basis
        self.settings.has_grown = True

    @uninterrupted
    def follow_edits(self) -> None:
        if self._watcher is None:
            return
        boxes = [(*box.lo, *box.hi) for box in self._watcher.take_boxes()]
        if known := self._is_loaded:
            is_loaded = self._resources[BrickWorld].is_chunk_loaded
            # Asked one by one, since no watcher hears of a chunk that is all air.
            if keys := [key for key, was in known.items() if is_loaded(key) != was]:
                for x, y, z in keys:
                    del known[x, y, z]
                    lo = x * CHUNK, y * CHUNK, z * CHUNK
                    boxes.append((*lo, *(side + CHUNK for side in lo)))
                self._index_chunks()
        if boxes:
            self._repair(np.array(boxes, np.int64))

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
        _repair_kernels.find_changed(self._changes, revisions, starts, ends, changed)
        return changed

    def run(self, call: Callable[[Land], T]) -> T:
        """Call a kernel until it has all that it needs from the graph. Sync first."""
        voxels = self._resources[BrickWorld]
        bricks, rules = voxels.bricks(), self.rules
        while True:
            rules["need"] = 0
            graph = rules, self._nodes, self._tiles, self._tile_heads
            cells = bricks.rows, bricks.heads, *self._forms, self._chunks
            result = call(Land(*graph, *cells, self._boxes))
            if rules["need"] in (0, at.NEEDS_POINTS):
                return result
            self._provide(rules["need"], voxels)

    def borrow_frontier(self) -> Frontier:
        return self._spare_frontiers.pop() if self._spare_frontiers else Frontier()

    def give_back(self, frontier: Frontier) -> None:
        if len(self._spare_frontiers) < 2:
            self._spare_frontiers.append(frontier)

    @uninterrupted
    def _provide(self, need: int, voxels: BrickWorld) -> None:
        if need == at.NEEDS_CHUNK:
            x, y, z = self.rules["wanted_chunk"].tolist()
            self._is_loaded[x, y, z] = voxels.is_chunk_loaded((x, y, z))
            if 2 * len(self._is_loaded) > len(self._chunks):
                self._index_chunks()
            else:
                self._index_chunk((x, y, z))
            return
        self.settings.has_grown = True
        if need == at.NEEDS_NODES:
            self._nodes = grown(self._nodes, self.capacity * (4 if self.capacity < 2**16 else 2))
        elif need == at.NEEDS_BOXES:
            self._boxes = np.zeros(4 * len(self._boxes), at.BOX)
        elif need == at.NEEDS_TRAIL:
            self.trail = np.zeros(4 * len(self.trail), at.STEP)
        else:
            self._tiles = grown(self._tiles, 2 * len(self._tiles))
            self._tile_heads = np.zeros(4 * len(self._tiles), np.int32)
            _repair_kernels.rehash(self.rules, self._tiles, self._tile_heads)

    def _index_chunks(self) -> None:
        self._chunks = np.zeros((64 << (len(self._is_loaded) // 16).bit_length(), 4), np.int64)
        for key in self._is_loaded:
            self._index_chunk(key)

    def _index_chunk(self, key: ChunkKey) -> None:
        slots = len(self._chunks)
        slot = at.slot_of(*key, slots)
        while self._chunks[slot, 3]:
            slot = (slot + 1) % slots
        self._chunks[slot] = (*key, at.LOADED if self._is_loaded[key] else at.MISSING)

    def _repair(self, boxes: NDArray[np.int64]) -> None:
        touched, fates = (
            np.zeros(len(boxes), np.bool_),
            np.zeros(self.rules["used_nodes"], np.uint8),
        )
        graph = self.rules, self._nodes, self._tiles, self._tile_heads
        _repair_kernels.repair(*graph, boxes, touched, fates)
        if not touched.any():
            return
        self.revision += 1
        margin = self.profile.width / 2 + 1
        areas = boxes[touched][:, [0, 2, 3, 5]] + (-margin, -margin, margin, margin)
        changes = np.vstack([self._changes, np.insert(areas, 0, self.revision, axis=1)])
        if len(changes) > _REMEMBERED_CHANGES:
            self._known_since = int(changes[-_REMEMBERED_CHANGES - 1, 0])
        self._changes = changes[-_REMEMBERED_CHANGES:]
        if self.searches:
            nodes = np.flatnonzero(fates != 0)
            is_freed = fates[nodes] == at.FREED
            for search in self.searches:
                search.follow_repair(nodes[is_freed], nodes[~is_freed])
