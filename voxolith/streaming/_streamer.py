"""Keeps the chunks around a focus loaded, spending a bounded part of each frame on it."""

import math
from collections.abc import Iterable
from numbers import Integral
from operator import index
from time import perf_counter
from typing import TYPE_CHECKING, Protocol

from tecs import Phase, Time, Transform3D, World

from ..formats.world_file import OVERRIDES, GeneratorInfo, Overrides, laid_over
from ..world import (
    CHUNK,
    LIMIT,
    Box,
    BrickWorld,
    ChunkKey,
    ChunkRecord,
    Point,
    as_point,
    check_box,
    chunks_in,
    count_touched,
)
from ._reach import Reach, Surrounded, reach_of
from ._source import Generator, Order, Source

if TYPE_CHECKING:
    from ..render import Chunks

Focus = int | Iterable[float] | None

_BATCH, _AHEAD = 8, 128  # chunks to a task, and chunks ordered at a time
_LARGEST_EDIT = 2**15  # chunks
_EDGE = LIMIT // CHUNK
_SYSTEM, _SHUTDOWN = "voxolith.streaming", "voxolith.streaming.close"


class Host(Protocol):
    """What streaming and saving need of `voxolith.App`, which is built on them."""

    world: World
    _settling: bool
    _chunks: "Chunks"

    @property
    def voxels(self) -> BrickWorld: ...
    @property
    def camera(self) -> int: ...


def stream(
    app: Host,
    generator: Generator,
    *,
    radius: float = 128,
    focus: Focus = None,
    name: str | None = None,
    seed: int | None = None,
    keep_edits: bool = True,
    budget: float = 0.002,
) -> "Streamer":
    """Fill `app.voxels` from `generator(box) -> [x, y, z] array` around a focus, endlessly.

    All within `radius` cells of `focus` (an entity, a point, or None for the camera) is loaded and
    drawn. `name` and `seed` identify the generator in saves, and default to its attributes of
    those names, or else its `__name__` and 0. Without `keep_edits`, unloading forgets a chunk's
    edits. `budget` is the seconds that a frame may spend on taking chunks in and out.

    Cells that the world already holds stay, on top of the generated ones. An earlier streamer is
    closed. Raises ValueError if the world has edits, or was loaded, under another name or seed.
    """
    if not callable(generator):
        raise TypeError(f"a generator is a function from a Box to an array, not {generator!r:.80}")
    if name is None:
        name = getattr(generator, "name", None) or getattr(generator, "__name__", None)
        name = name or type(generator).__name__
    if not isinstance(name, str):
        raise TypeError(f"a generator's name is a string, not {name!r}")
    seed = getattr(generator, "seed", 0) if seed is None else seed
    if not isinstance(seed, (int, Integral)):
        raise TypeError(f"a generator's seed is an integer, not {seed!r}")
    if not 0 <= budget < math.inf:
        raise ValueError(f"budget is a finite number of seconds, zero or more, not {budget}")
    info, reach, focus = GeneratorInfo(name, index(seed)), reach_of(radius), _as_focus(app, focus)
    voxels, known = app.voxels, OVERRIDES.get(app.voxels)
    if known and known.generator != info and (known.from_file or known.packed or known.edited):
        raise ValueError(
            f"This world was made by {described(known.generator)}, not {described(info)}. "
            "Assign a new BrickWorld to app.voxels to start another."
        )
    if earlier := app.world.resources.get(Streamer):
        earlier.close()
    if known:  # what was only generated is made again, in case the generator has been tuned
        for key in known.loaded - known.packed.keys() - known.edited:
            voxels._drop_chunk(key)
            known.loaded.remove(key)
    overrides = known or Overrides(voxels, info)
    streamer = Streamer(app, generator, overrides, reach, focus, keep_edits, budget)
    overrides.generator, overrides.held_values = info, len(voxels.palette)
    OVERRIDES[voxels] = overrides
    return streamer


def described(generator: GeneratorInfo | None) -> str:
    return (
        f"generator {generator.name!r} with seed {generator.seed}" if generator else "no generator"
    )


def _as_focus(app: Host, focus: Focus) -> int | Point | None:
    if not isinstance(focus, (int, Integral)):
        return None if focus is None else as_point(focus, "focus")
    if not app.world.has(int(focus), Transform3D) and not app.world._deferring:
        raise ValueError(f"focus {focus} is not an entity with a Transform3D")
    return int(focus)


class Streamer:
    """Made by `app.stream`, and a resource of the app's world until it is closed."""

    def __init__(
        self,
        app: Host,
        generator: Generator,
        overrides: Overrides,
        reach: Reach,
        focus: int | Point | None,
        keep_edits: bool,
        budget: float,
    ) -> None:
        self.budget = budget
        self._app, self._voxels, self._overrides = app, app.voxels, overrides
        self._reach, self._focus, self._keep_edits = reach, focus, keep_edits
        self._loaded, self._surrounded = overrides.loaded, Surrounded()
        self._centre: ChunkKey | None = None
        self._next = 0  # in the reach: all that are nearer are loaded or ordered
        self._suspects: list[ChunkKey] = []  # loaded chunks that may be out of reach
        self._review = False  # whether to suspect them all again
        self._frame, self._closed = -1, False
        self._source = Source(generator)
        try:
            self._keep_what_is_built()
        except BaseException:
            self._source.close()
            raise
        for key in self._loaded:
            self._surrounded.add(key)
        self._mesher = app._chunks.mesher
        self._mesher.restrict(self._surrounded.keys())
        self._games_hook, self._voxels._before_edit = self._voxels._before_edit, self._load_for_edit
        world = app.world
        world.resources.add(self)
        world.add_system(
            self._update, phase=Phase.RENDER, name=_SYSTEM, before="tecs.sync", derived=True
        )
        world.add_system(lambda dt: self._stop(), phase=Phase.SHUTDOWN, name=_SHUTDOWN, late=True)

    @property
    def focus(self) -> int | Point | None:
        """An entity, a point, or None for the camera, which also stands in for a dead entity."""
        return self._focus

    @focus.setter
    def focus(self, focus: Focus) -> None:
        self._focus = _as_focus(self._app, focus)

    @property
    def radius(self) -> float:
        """How far from the focus, in cells, everything is loaded and drawn. It can be changed."""
        return self._reach.radius

    @radius.setter
    def radius(self, radius: float) -> None:
        self._reach, self._centre = reach_of(radius), None

    @property
    def busy(self) -> bool:
        """Whether chunks were still to be loaded or meshed after the last update."""
        waiting = self._next < len(self._reach.nearest_first) or self._source.ordered
        return not self._closed and bool(waiting or self._mesher.pending)

    def is_loaded(self, box: Box) -> bool:
        """Return whether all of a box is loaded. Cells that are not read as air."""
        check_box(box)
        if not box.volume:
            return True
        loaded = self._loaded
        return count_touched(box, CHUNK) <= len(loaded) and loaded.issuperset(chunks_in(box))

    def is_chunk_loaded(self, key: ChunkKey) -> bool:
        """Like `is_loaded` for the chunk of cells from `32 * key`, at the cost of one lookup."""
        return key in self._loaded

    def load(self, box: Box) -> None:
        """Load a box now, to read it. If it is out of reach, later updates unload it again."""
        check_box(box)
        self._check_open()
        if (count := count_touched(box, CHUNK)) > _LARGEST_EDIT and box.volume:
            raise ValueError(
                f"{box} touches {count:,} chunks, and a streamed world loads at most "
                f"{_LARGEST_EDIT:,} at once"
            )
        for key in chunks_in(box) if box.volume else ():
            if key not in self._loaded:
                self._take_in(key, self._source.make(key, self._overrides.packed.get(key)))
                self._review = True

    def settle(self) -> None:
        """Block until the chunks in reach of the focus are loaded, and no others."""
        self._check_open()
        self._follow()
        for key in [key for key in self._loaded if self._offset(key) not in self._reach.wanted]:
            self._unload(key)
        while self._source.ordered or self._next < len(self._reach.nearest_first):
            self._order(math.inf)
            self._receive(wait=True)

    def close(self) -> None:
        """End streaming and its thread. Loaded cells stay, and a save still has every edit."""
        if not self._closed:
            self._stop()
            self._app.world.remove_system(_SHUTDOWN)

    def _stop(self) -> None:
        self._closed = True
        self._source.close()
        self._mesher.restrict(None)
        self._voxels._before_edit = self._games_hook
        self._app.world.remove_system(_SYSTEM)
        del self._app.world.resources[Streamer]

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("This Streamer is closed")

    def _keep_what_is_built(self) -> None:
        voxels, overrides = self._voxels, self._overrides
        merged = {
            key: laid_over(built, self._source.make(key, overrides.packed.get(key)))
            for key in voxels.chunk_keys()
            if key not in self._loaded and (built := voxels._export_chunk(key))
        }
        for key, record in merged.items():
            voxels._import_chunk(key, record)
        self._loaded.update(merged)
        overrides.edited.intersection_update(self._loaded)
        overrides.edited.update(merged)

    def _load_for_edit(self, box: Box) -> None:
        if self._games_hook:
            self._games_hook(box)
        self.load(box)

    def _update(self, dt: float) -> None:
        app = self._app
        if app.voxels is not self._voxels or app._chunks.mesher is not self._mesher:
            self.close()
        elif app._settling:
            self.settle()
        elif (frame := app.world.resources[Time].frame) != self._frame:  # a pick also gets here
            self._frame, start = frame, perf_counter()
            self._follow()
            self._unload_far(start + self.budget / 3)
            while self._receive(wait=False) and perf_counter() < start + self.budget * 2 / 3:
                pass
            self._order(max(start + self.budget, perf_counter() + self.budget / 3))

    def _follow(self) -> None:
        app, point = self._app, self._focus
        if not isinstance(point, tuple):
            at = app.world.get(point, Transform3D) if point else None
            at = at or app.world.get(app.camera, Transform3D) or Transform3D()
            point = as_point(at.position.tolist(), "the focus")
        centre = int(point[0] // CHUNK), int(point[1] // CHUNK), int(point[2] // CHUNK)
        if centre != self._centre:
            self._centre, self._next, self._review = centre, 0, True
            self._source.cancel()

    def _offset(self, key: ChunkKey) -> ChunkKey:
        x, y, z = self._centre or key
        return key[0] - x, key[1] - y, key[2] - z

    def _unload_far(self, deadline: float) -> None:
        if self._review and not self._suspects:
            self._suspects, self._review = list(self._loaded), False
        while self._suspects:
            key = self._suspects.pop()
            if far := self._offset(key) not in self._reach.kept and key in self._loaded:
                self._unload(key)
            if (far or not len(self._suspects) % 64) and perf_counter() > deadline:
                return

    def _order(self, deadline: float) -> None:
        offsets, source, (x, y, z) = (
            self._reach.nearest_first,
            self._source,
            self._centre or (0, 0, 0),
        )
        batch: list[Order] = []
        while self._next < len(offsets) and (batch or len(source.ordered) + _BATCH <= _AHEAD):
            i, j, k = offsets[self._next]
            self._next += 1
            key = x + i, y + j, z + k
            missing = key not in self._loaded and key not in source.ordered
            if missing and min(key) >= -_EDGE and max(key) < _EDGE:
                batch.append((key, self._overrides.packed.get(key)))
            if len(batch) == _BATCH:
                source.order(batch)
                batch = []
            if not self._next % 64 and perf_counter() > deadline:
                break
        if batch:
            source.order(batch)

    def _receive(self, *, wait: bool) -> bool:
        """Deal with one finished chunk. Return False if there is none."""
        try:
            made = self._source.take(wait=wait)
        except BaseException:
            self._next = 0  # so that its batch is tried again
            raise
        if made is None:
            return False
        if made.key not in self._loaded and self._offset(made.key) in self._reach.wanted:
            if made.packed is self._overrides.packed.get(made.key):
                self._take_in(made.key, made.record)
            else:  # an edit or a saved game came after the order
                self._next = 0
        return True

    def _take_in(self, key: ChunkKey, record: ChunkRecord | None) -> None:
        if record is not None:
            self._voxels._import_chunk(key, record)
        self._loaded.add(key)
        if completed := self._surrounded.add(key):
            self._mesher.allow(completed)

    def _unload(self, key: ChunkKey) -> None:
        if self._keep_edits:
            self._overrides.put_away(self._voxels, key)
        else:
            self._overrides.edited.discard(key)
            self._overrides.packed.pop(key, None)
        if self._voxels._has_chunk(key):
            self._voxels._drop_chunk(key)
        self._loaded.remove(key)
        self._mesher.forbid(self._surrounded.remove(key))

    def _differences(self, packed: dict[ChunkKey, bytes]) -> dict[ChunkKey, ChunkRecord | None]:
        """Return what loaded chunks would become under other edits. It changes nothing."""
        old, edited = self._overrides.packed, self._overrides.edited
        keys = [key for key in self._loaded if key in edited or old.get(key) != packed.get(key)]
        return {key: self._source.make(key, packed.get(key)) for key in keys}
