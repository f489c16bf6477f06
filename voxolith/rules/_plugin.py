"""The rules' settings, and their ties to the world. Nothing runs until a block needs it."""

import math
from numbers import Real
from operator import index
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs import Phase, SnapshotLoaded, World, world_of
from tecs.ecs import HasWorld
from tecs.support import AssetFolder, lazy_module, uninterrupted

from .. import components
from ..saving import GameLoaded, GameSaving
from ..streaming import ChunksLoaded, ChunksUnloaded, Streamer
from ..world import BrickWorld, as_cells, as_keys
from ._components import PLUGIN, BlockEntity, FallingBlock
from ._saved import SavedRules

if TYPE_CHECKING:
    from . import _simulation, _warm_up
else:
    _simulation = lazy_module(f"{__package__}._simulation")
    _warm_up = lazy_module(f"{__package__}._warm_up")

_SYSTEM = "voxolith.rules"


def plugin(app: World | HasWorld) -> None:
    """Run the rules of the world's blocks. Call it again if you replace the `BrickWorld`."""
    world = world_of(app)
    components.plugin(app)
    world.add_plugin(_install, name=PLUGIN)
    world.resources[_Runner].follow()


def rewind(world: World) -> None:
    """Turn the rules off, with the work that they had when they were last turned on."""
    runner = world.resources[_Runner]
    earlier = runner.put_aside
    world.resources[BlockRules].enabled = False
    runner.put_aside = earlier


def follow_mirror(world: World) -> None:
    """Stop the rules if the world has become a `Mirror`, and start them if it is one no longer."""
    if (runner := world.resources.get(_Runner)) is not None:
        runner.follow_mirror()


def _install(world: World) -> None:
    settings = world.resources.add(BlockRules())
    settings._runner = world.resources.add(_Runner(world, settings))

    def warm_up() -> None:
        if world.resources[BrickWorld].palette.has_blocks:
            _warm_up.warm_up()

    world.add_warm_up(warm_up)


class BlockRules:
    """The settings of block rules, a resource. They are not saved.

    - `budget`: the cells that each kind of rule and each liquid may deal with in a fixed step
    - `seed`: for random ticks and `event.rng`; a streamed generator's seed is added to it
    - `max_fall`: how many cells a liquid or a block falls before it stops or is lost
    - `gravity`: of falling blocks, in cells a second squared
    - `enabled`: while it is off, all work and timers wait, and edits go unnoticed
    """

    __plugin__ = PLUGIN

    def __init__(self) -> None:
        self._runner: _Runner | None = None
        self.budget = 32768
        self.seed = 0
        self.max_fall = 256
        self.gravity = 30.0
        self.enabled = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("budget", "seed", "max_fall"):
            if not isinstance(value, int | np.integer):
                raise TypeError(f"{name} is an integer, not {value!r}")
            value = index(value)
            if name != "seed" and not 1 <= value < 2**31:
                raise ValueError(f"{name} is at least 1 and under 2**31, not {value}")
        elif name == "gravity":
            if not isinstance(value, (float, Real)):
                raise TypeError(f"gravity is a number, not {value!r}")
            value = float(value)
            if not 0 < value < math.inf:
                raise ValueError(f"gravity is finite and above 0, not {value}")
        elif name == "enabled" and value not in (True, False):
            raise TypeError(f"enabled is True or False, not {value!r}")
        elif name not in ("enabled", "_runner"):
            raise AttributeError(f"BlockRules has no setting {name!r}")
        super().__setattr__(name, value)
        if name == "enabled" and self._runner is not None:
            self._runner.set_enabled(bool(value))

    @property
    def busy(self) -> bool:
        """Whether a liquid or a block is moving, or a rule has yet to hear of a change.

        Timers, random ticks and what waits for a chunk to be loaded do not count.
        """
        simulation = self._runner.simulation if self._runner else None
        return simulation is not None and simulation.busy


class _Runner:
    """Starts a simulation when one is needed, and is the registry's `runner`."""

    def __init__(self, world: World, settings: BlockRules) -> None:
        self.simulation: _simulation.Simulation | None = None
        self.put_aside: SavedRules | None = None  # the work when the rules were last turned off
        self._world, self._settings, self._enabled = world, settings, settings.enabled
        self._voxels: BrickWorld | None = None
        self._is_installed = False
        self._saved: SavedRules | None = None  # the resource, unless a load has brought another
        self._block_entities = world.new_query(BlockEntity)
        world.observe(GameSaving, self._save)
        world.observe(GameLoaded, self._load)
        world.new_query(FallingBlock, on_added=self._wake)

    def follow(self) -> None:
        """Take charge of the world's present voxels."""
        voxels = self._world.resources[BrickWorld]
        if voxels is self._voxels:
            return
        if self._voxels is not None:
            self._release()
            self._despawn_all()
        self._voxels = voxels
        voxels.palette.on_registry = self._bind
        if voxels.palette.has_registry or voxels.palette.has_blocks:
            self._bind()

    @uninterrupted
    def set_enabled(self, enabled: bool) -> None:
        if enabled == self._enabled:
            return
        self._enabled = enabled
        if enabled:
            self._resume()
            return
        self.put_aside = None
        if self.simulation is not None:
            self.simulation.journal.shelve()
            self.put_aside = self.simulation.saved()
        self._stop()

    def follow_mirror(self) -> None:
        self._stop()
        self.put_aside = None
        if components.Mirror in self._world.resources:  # the server's take their place
            self._despawn_all()
        self._resume()

    def _despawn_all(self) -> None:
        for kind in (BlockEntity, FallingBlock):
            self._world.batch_despawn(self._world.new_query(kind, include_disabled=True))

    def _resume(self) -> None:
        if self.put_aside is not None and (simulation := self._start()):
            simulation.restore(self.put_aside)
        elif self._is_needed() or self._world.new_query(FallingBlock).count():
            self._start()

    def notice_definitions(self) -> None:
        if self.simulation is not None:
            self.simulation.forget_definitions()
        elif self._enabled and self._is_needed():
            self._start()

    def schedule(self, cells: ArrayLike, seconds: ArrayLike) -> None:
        places = as_cells([cells] if np.shape(cells) == (3,) else cells)  # type: ignore[arg-type]
        waits = _as_seconds(seconds, len(places))
        if len(places) and (simulation := self._start()):
            simulation.schedule(places, waits)

    def entity_at(self, x: int, y: int, z: int) -> int | None:
        as_cells([(x, y, z)])  # only to refuse a cell beyond the world
        if components.Mirror in self._world.resources:
            return self._mirrored_entity_at(x, y, z)
        return None if self.simulation is None else self.simulation.entity_at((x, y, z))

    def _mirrored_entity_at(self, x: int, y: int, z: int) -> int | None:
        for archetype in self._block_entities.archetypes:
            marks = archetype.get(BlockEntity)
            here = (marks.cell == (x, y, z)).all(axis=1) & np.logical_not(marks.removed)
            if here.any():
                return int(archetype.entities[here][0])
        return None

    def _bind(self) -> None:
        assert self._voxels is not None
        blocks = self._voxels.blocks
        if isinstance(blocks.runner, _Runner) and blocks.runner._world.is_shut_down:
            blocks.runner._stop()
        blocks.runner = self
        if (assets := self._world.resources.get(AssetFolder)) is not None:
            blocks.locate = assets.locate
        self.notice_definitions()

    def _release(self) -> None:
        assert self._voxels is not None
        self._stop()
        self.put_aside = None
        palette = self._voxels.palette
        if palette.on_registry == self._bind:
            palette.on_registry = None
        if palette.has_registry and palette.blocks.runner is self:
            palette.blocks.runner = None

    def _is_needed(self) -> bool:
        if self._voxels is None or not (palette := self._voxels.palette).has_blocks:
            return False
        states = (role.block for role in palette.block_roles().values() if role.block)
        return (
            bool(palette.blocks.rules)
            or any(block.components is not None for block in palette.blocks)
            or any(state.liquid or state.falls or state.shape == "door" for state in states)
        )

    @uninterrupted
    def _start(self) -> "_simulation.Simulation | None":
        if self.simulation is not None or not self._enabled or self._voxels is None:
            return self.simulation
        world = self._world
        if components.Mirror in world.resources:
            return None
        self.simulation = _simulation.Simulation(world, self._voxels, self._settings)
        if not self._is_installed:
            self._is_installed = True
            world.add_system(self._step, phase=Phase.FIXED_UPDATE, name=_SYSTEM, late=True)
            world.observe(SnapshotLoaded, self._reindex)
            world.observe(ChunksLoaded, self._page)
            world.observe(ChunksUnloaded, self._page)
        return self.simulation

    def _stop(self) -> None:
        if self.simulation is not None:
            self.simulation.journal.close()
            self.simulation = None
        self._drop_saved()

    def _step(self, dt: float) -> None:
        if self._world.resources[BrickWorld] is not self._voxels:
            self.follow()
        if (simulation := self.simulation) is not None:
            simulation.now += dt
            if simulation.now >= simulation.wake_at or simulation.journal.has_news():
                simulation.step(dt)

    def _wake(self, entities: NDArray[np.int64]) -> None:
        if not self._world.is_loading and (simulation := self._start()):
            simulation.wake_at = -math.inf

    def _page(self, event: ChunksLoaded | ChunksUnloaded) -> None:
        if self.simulation is not None:
            streamer = self._world.resources.get(Streamer)
            lost = (
                isinstance(event, ChunksUnloaded) and streamer and not streamer.residency.keep_edits
            )
            self.simulation.note_paging(as_keys(event.keys), forgotten=bool(lost))

    def _reindex(self, event: SnapshotLoaded) -> None:
        if self.simulation is not None:
            self.simulation.entities.reindex()
            self.simulation.rescan()

    def _save(self, event: GameSaving) -> None:
        if self.simulation is not None or (self.put_aside and not self._enabled):
            work = self.simulation.saved() if self.simulation else self.put_aside
            self._saved = self._world.resources.add(work)
            self._world.after_frame(self._drop_saved)

    def _load(self, event: GameLoaded) -> None:
        self.follow()
        saved = self._world.resources.get(SavedRules)
        self.put_aside = None if saved is self._saved else saved
        self._stop()
        self._resume()

    def _drop_saved(self) -> None:
        if SavedRules in self._world.resources:
            del self._world.resources[SavedRules]
        self._saved = None


def _as_seconds(given: ArrayLike, count: int) -> NDArray[np.float64]:
    seconds = np.asarray(given)
    if seconds.dtype.kind not in "iuf":
        raise TypeError(f"seconds is a number, or one for each cell, not {given!r:.80}")
    if seconds.shape not in ((), (count,)):
        raise ValueError(f"{count} cells take one time or {count}, not shape {seconds.shape}")
    if not (np.isfinite(seconds) & (seconds >= 0)).all():
        raise ValueError(f"seconds is finite and 0 or more, not {given!r:.80}")
    return np.broadcast_to(seconds, count).astype(np.float64)
