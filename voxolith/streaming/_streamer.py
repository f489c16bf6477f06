"""Keeps the chunks around a focus and around every viewer loaded."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral
from operator import index

from tecs import Phase, Time, Transform3D, World, world_of
from tecs.cameras import Eye, view_distance_of
from tecs.ecs import POSITION, HasWorld
from tecs.support import log, uninterrupted

from .. import components
from ..world import Box, BrickWorld, ChunkKey, Generated, GeneratorInfo, Point, as_point
from ._areas import Areas, Place, chunk_of
from ._lighter import Lighter
from ._paging import BudgetedPaging, RepeatablePaging
from ._reach import checked_horizon, checked_radius
from ._residency import Residency
from ._source import Generator, Source
from ._surrounded import warm_up

Focus = int | Iterable[float] | None

_SYSTEM, _SHUTDOWN = "voxolith.streaming", "voxolith.streaming.close"
_START_OF_FRAME, _END_OF_FRAME = "voxolith.streaming.begin_frame", "voxolith.streaming.end_frame"


def plugin(app: World | HasWorld) -> None:
    """Let `ChunkViewer`s be in a world. It adds no system until `stream` is called."""
    components.plugin(app)
    world_of(app).add_warm_up(warm_up)
    view_distance_of(world_of(app))  # a settings screen offers it before anything is streamed
    world_of(app).add_plugin(components.plugin, name="voxolith.streaming.plugin")


@uninterrupted
def stream(
    app: World | HasWorld,
    generator: Generator,
    *,
    radius: float = 128,
    focus: Focus = None,
    name: str | None = None,
    seed: int | None = None,
    keep_edits: bool = True,
    budget: float = 0.002,
    repeatable: bool = False,
    horizon: float | None = None,
) -> "Streamer":
    """Fill `app.voxels` from `generator(box) -> [x, y, z] array` around a focus, endlessly.

    All within `radius` cells of `focus` (an entity, a point, or None for the camera) is loaded and
    drawn, and each `ChunkViewer` loads its own surroundings. `name` and `seed` identify the
    generator in saves, and default to its attributes of those names, or else its `__name__` and 0.
    Without `keep_edits`, unloading forgets a chunk's edits. `budget` is the seconds that a frame
    may spend on taking chunks in and out. With `repeatable` there is no budget: each fixed step
    waits for its chunks, so that the same inputs give the same game. With a `horizon`, of at most
    8,192 cells, coarser terrain from `generator.sample(box, stride)` is drawn out to there.

    Cells that the world already holds stay, on top of the generated ones. An earlier streamer is
    closed. Raises ValueError if the world has edits, or was loaded, under another name or seed.
    """
    if not callable(generator):
        raise TypeError(f"a generator is a function from a Box to an array, not {generator!r:.80}")
    if isinstance(generator, type) and "__call__" in dir(generator):
        raise TypeError(f"stream takes a generator, not its class: make a {generator.__name__}")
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
    world, info = world_of(app), GeneratorInfo(name, index(seed))
    radius, focus = checked_radius(radius), _as_focus(world, focus)
    horizon = _as_horizon(horizon, radius, callable(getattr(generator, "sample", None)))
    plugin(app)
    voxels = world.resources[BrickWorld]
    known, earlier = voxels.generated, world.resources.get(Streamer)
    with voxels.turns.take():
        has_history = known and bool(known.from_file or known.packed or known.edited)
    if known and known.generator != info and has_history:
        raise ValueError(
            f"This world was made by {known.generator.described()}, not {info.described()}. "
            "Assign a new BrickWorld to app.voxels to start another."
        )
    if isinstance(voxels.pager, Residency) and not (earlier and earlier.residency is voxels.pager):
        raise ValueError("Another app is streaming these voxels: close its streamer first")
    _check_palette(generator, voxels)
    if earlier is not None:
        earlier.close()
    generated = known or Generated(info, voxels.watch(edits_only=True))
    residency = Residency(world, voxels, generated, Source(generator, voxels.turns), keep_edits)
    with voxels.turns.take():
        residency.take_over()
    generated.generator, generated.held_values = info, len(voxels.palette)
    generated.heights = residency.source.heights if residency.source.has_height else None
    generated.make = residency.source.make
    voxels.generated = generated
    return Streamer(world, residency, radius, focus, budget, repeatable, horizon)


def _check_palette(generator: Generator, voxels: BrickWorld) -> None:
    needed, size = getattr(generator, "palette_size", 0), len(voxels.palette)
    if isinstance(needed, int) and needed > size:
        log.warning(
            "%r was made for a palette of %d roles, and this world's has %d, so its cells will "
            "have the wrong looks. Make it again with app.voxels.palette.",
            generator,
            needed,
            size,
        )


def _as_horizon(horizon: float | None, radius: float, has_sample: bool) -> float | None:
    if horizon is None:
        return None
    horizon = checked_horizon(horizon, radius)
    if not has_sample:
        raise ValueError("horizon= needs a generator with a method sample(box, stride)")
    return horizon


def _as_focus(world: World, focus: Focus) -> int | Point | None:
    if not isinstance(focus, (int, Integral)):
        return None if focus is None else as_point(focus, "focus")
    if not world.has(int(focus), Transform3D) and not world.is_deferring:
        raise ValueError(f"focus {focus} is not an entity with a Transform3D")
    return int(focus)


class Streamer:
    """Made by `app.stream`, and a resource of the app's world until it is closed."""

    __plugin__ = "voxolith.streaming.stream"

    def __init__(
        self,
        world: World,
        residency: Residency,
        radius: float,
        focus: int | Point | None,
        budget: float,
        repeatable: bool,
        horizon: float | None = None,
    ) -> None:
        self.budget, self._horizon = budget, horizon
        self.residency, self.areas = residency, Areas(world)
        self.backlog: Callable[[], object] = lambda: False  # a renderer's, of chunks to mesh
        self._world, self._voxels = world, residency.voxels
        self._radius, self._focus, self._repeatable = radius, focus, repeatable
        self._paging = (RepeatablePaging if repeatable else BudgetedPaging)(residency, self.areas)
        self._frame, self._closed = -1, False
        self.lighter: Lighter | None = None  # while the world has light
        self._voxels.pager = residency
        world.resources.add(self)
        view_distance_of(world).attach(self)
        add = world.add_system
        add(self._update, phase=Phase.POST_UPDATE, name=_SYSTEM, derived=True)
        if repeatable:
            add(self._catch_up, phase=Phase.FIXED_UPDATE, name=f"{_SYSTEM}.fixed", derived=True)
        else:
            add(self._begin_frame, phase=Phase.FIRST, name=_START_OF_FRAME, real_time=True)
        add(self._end_frame, phase=Phase.LAST, name=_END_OF_FRAME, late=True, real_time=True)
        add(lambda dt: self._stop(), phase=Phase.SHUTDOWN, name=_SHUTDOWN, late=True)

    @property
    def focus(self) -> int | Point | None:
        """An entity, a point, or None for the camera, which also stands in for a dead entity."""
        return self._focus

    @focus.setter
    def focus(self, focus: Focus) -> None:
        self._focus = _as_focus(self._world, focus)

    @property
    def radius(self) -> float:
        """How far from the focus, in cells, everything is loaded and drawn. It can be changed."""
        return self._radius

    @radius.setter
    def radius(self, radius: float) -> None:
        self._radius = checked_radius(radius)

    @property
    def horizon(self) -> float | None:
        """How far coarser terrain is drawn, in cells, or None for none. It can be changed."""
        return self._horizon

    @horizon.setter
    def horizon(self, horizon: float | None) -> None:
        self._horizon = _as_horizon(horizon, self._radius, self.residency.source.has_sample)

    @property
    def busy(self) -> bool:
        """Whether chunks were still to be loaded or meshed after the last update."""
        return not self._closed and bool(self._paging.busy or self.backlog())

    def is_loaded(self, box: Box) -> bool:
        """Return whether all of a box is loaded. Cells that are not read as air."""
        return self.residency.generated.holds(box)

    def is_chunk_loaded(self, key: ChunkKey) -> bool:
        """Like `is_loaded` for the chunk of cells from `32 * key`, at the cost of one lookup."""
        return key in self.residency.loaded

    def load(self, box: Box) -> None:
        """Load a box now, to read it. If it is out of reach, later updates unload it again."""
        self._check_open()
        self._voxels.ensure_loaded(box)

    def settle(self) -> None:
        """Block until the chunks in reach of the focus and the viewers are loaded, and no others.

        A repeatable streamer keeps the others that its last steps did.
        """
        self._check_open()
        self._voxels.turns.frame.release()
        self._paging.finish(self.place())
        self._keep_lit()
        self.residency.announce()

    def close(self) -> None:
        """End streaming and its thread. Loaded cells stay, and a save still has every edit."""
        if not self._closed:
            self._world.remove_system(_SHUTDOWN)
            self._stop()

    def place(self) -> Place | None:
        """Return the focus's chunk and the radius, or None with no focus and no camera."""
        world, focus = self._world, self._focus
        if isinstance(focus, tuple):
            return chunk_of(focus), self._radius
        place = POSITION.read(world, focus) if focus else None
        if place is None:
            if (eye := world.resources.get(Eye)) is None:
                return None
            # A following camera moves with the frames, and its target with the steps.
            entity = eye.subject() if self._repeatable else eye.find()
            place = POSITION.read(world, entity) or (0, 0, 0)
        return chunk_of(as_point(place, "the focus")), self._radius

    def _stop(self) -> None:
        self._closed = True
        self._voxels.turns.frame.release()
        view_distance_of(self._world).attach(None)
        if self.lighter is not None:
            self.lighter.close()
        self._paging.close()
        self._voxels.pager = None
        self._world.remove_system(_SYSTEM)
        if not self._repeatable:
            self._world.remove_system(_START_OF_FRAME)
        self._world.remove_system(_END_OF_FRAME)
        try:
            self.residency.announce()
        finally:
            del self._world.resources[Streamer]

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("This Streamer is closed")

    def _catch_up(self, dt: float) -> None:
        if self._world.resources[BrickWorld] is self._voxels:
            self.settle()
        else:
            self.close()

    def _update(self, dt: float) -> None:
        world = self._world
        if world.is_finishing or world.resources[BrickWorld] is not self._voxels:
            self._catch_up(dt)
            return
        if (frame := world.resources[Time].frame) != self._frame:  # a pick also gets here
            self._frame = frame
            if not self._repeatable:  # which may wait for its worker
                self._voxels.turns.frame.claim()  # again, as the fixed steps may have outlasted it
            self._paging.update(self.place(), self.budget)
            self._keep_lit()
        self.residency.announce()

    def _begin_frame(self, dt: float) -> None:
        self._voxels.turns.frame.claim()

    def _end_frame(self, dt: float) -> None:
        self._voxels.turns.frame.release()

    def _keep_lit(self) -> None:
        light = self._voxels.light
        if self.lighter is not None and self.lighter.light is not light:
            self.lighter.close()
            self.lighter = None
        if light is not None:
            self.lighter = self.lighter or Lighter(self.residency, light)
            # A renderer lights what it meshes, and with no viewers that is all that has a surface.
            self.lighter.update(hold=bool(self.backlog()) and not self.areas.has_viewers)
