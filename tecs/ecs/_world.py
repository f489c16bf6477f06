"""The world: entities, their components, and the systems that run on them."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from ..support import accepts, collector_paused, log, uninterrupted
from ._batch import BatchCalls
from ._builtin import TTL, ChildOf, Interpolated, RelativeTransform3D, Transform3D
from ._clock import Clock, Time
from ._events import Despawned, Resources, Spawned
from ._flat_query import FlatQuery
from ._query import Callback, Query
from ._schedule import Phase, Run, Schedule, System, Systems, references
from ._transforms import Transforms

E = TypeVar("E")
Condition = Callable[[], object]

_LONGEST_WAIT = 5.0  # seconds, for another thread's frame


class World(BatchCalls):
    """Entities and systems. Structural changes wait while a query or `defer` scope is open."""

    def __init__(self) -> None:
        super().__init__()
        self.resources = Resources()
        self._observers: dict[type, list[Callable[[Any], object]]] = {}
        self._lifetime_queries: dict[type, Query] = {}
        self._plugins: list[Callable[[World], object]] = []
        self._plugin_names: set[str] = set()
        self._warned: set[type] = set()
        self._warm_ups: list[Callable[[], object]] = [_warm_up]
        self._expiring = self.new_query(TTL)
        transforms = self._transforms = Transforms(self)
        self._clock = Clock(self.resources.add(Time()))
        self._schedule = Schedule(self._scopes, self._clock, transforms.steps.record)
        add = functools.partial(self.add_system, phase=Phase.POST_UPDATE)
        add(self._expire, name="tecs.ttl", late=True)
        add = functools.partial(add, derived=True, wakers=transforms.wakers)
        add(transforms.hierarchy, name="tecs.hierarchy")
        add(transforms.interpolation, name="tecs.interpolation", after="tecs.hierarchy")
        add = functools.partial(self.add_system, phase=Phase.FIXED_UPDATE, derived=True)
        add(self._expire, name="tecs.ttl.fixed")
        add(transforms.between_steps, name="tecs.hierarchy.fixed", wakers=transforms.wakers)

    @property
    def is_deferring(self) -> bool:
        """Whether a scope is open, so that structural changes wait."""
        return bool(self._deferring)

    @property
    def has_custom_derived(self) -> bool:
        """Whether `refresh` runs a system that is not the engine's, and so may move anything."""
        return self._schedule.has_custom_derived()

    def total_writes(self) -> int:
        """Return a number that grows whenever any component of any entity may have changed."""
        archetypes = self._by_infos.values()
        return sum(a.write_count(component) for a in archetypes for component in a._columns)

    @property
    def is_loading(self) -> bool:
        """Whether query callbacks are meeting the entities of a snapshot."""
        return self._loading

    @property
    def is_shut_down(self) -> bool:
        """Whether `shutdown` has returned, with no frame since."""
        return self._schedule.shut_down

    @property
    def is_finishing(self) -> bool:
        """Whether this is a `refresh(finish=True)`: derived systems then wait for their threads."""
        return self._schedule.finishing

    def new_query(
        self,
        *include: type,
        exclude: Iterable[type] = (),
        include_any: Iterable[type] = (),
        include_disabled: bool = False,
        on_added: Callback | None = None,
        on_removed: Callback | None = None,
    ) -> Query:
        """Match entities with all of `include`, none of `exclude` and one of `include_any`.

        The callbacks take an array of ids. `on_added` runs once they match, first for those that
        already do; `on_removed` runs just before they stop, while their values can be read.
        """
        query = Query(self._scopes, include, exclude, include_any, include_disabled)
        for callback in (on_added, on_removed):
            if callback is not None and not callable(callback):
                raise TypeError(f"A query callback must be callable, not {callback!r}")
        self._register(query, on_added, on_removed)
        if on_added and query.count():
            self._scopes.notify(on_added, query.entities())
            try:
                self._scopes.flush()
            except Exception:
                query.stop_callbacks()  # the caller never gets the query, so could not
                raise
        return query

    @contextmanager
    def defer(self) -> Iterator[None]:
        """Hold structural changes back until the outermost scope closes."""
        token = self._scopes.new_token()
        try:
            self._deferring.append(token)
            yield
        finally:
            self._scopes.close(token)

    def commit(self) -> None:
        """Outside all scopes, apply what is staged and raise any error that is still unreported."""
        self._scopes.flush()

    def after_changes(self, callback: Callable[[], object]) -> None:
        """Call back once the changes that are now staged have been made; at once if none are."""
        if self._scopes.staged:
            self._scopes.stage(callback)
        else:
            callback()

    def after_frame(self, callback: Callable[[], object]) -> None:
        """Call back once, after this frame's last system or as the world shuts down.

        No scope is open then. Any thread may ask, and the frame's own thread calls.
        """
        if not callable(callback) or not accepts(callback):
            raise TypeError(f"after_frame takes a function of no arguments, not {callback!r}")
        if self.is_shut_down:
            raise RuntimeError("This world has shut down, so no frame will end")
        self._schedule.after_frame.append(callback)

    def catch_errors(self, handler: Callable[[Exception], bool]) -> Callable[[], None]:
        """Offer `handler` each error that a system raises. If it returns true, the frame goes on.

        Returns a function that ends that.
        """
        if not callable(handler) or not accepts(handler, None):
            raise TypeError(f"catch_errors takes a function of an exception, not {handler!r}")
        handlers, token = self._schedule.error_handlers, object()
        handlers[token] = handler

        def stop() -> None:
            handlers.pop(token, None)

        return stop

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Wait for any frame, save or load on another thread to end, and let none begin."""
        lock = self._schedule.lock
        if not lock.acquire(timeout=_LONGEST_WAIT):
            raise RuntimeError(
                "Another thread is in a frame of this world, and a world is used from one thread "
                "at a time. To save from another thread, call app.request_save."
            )
        try:
            yield
        finally:
            lock.release()

    def add_system(
        self,
        run: Run,
        *,
        phase: Phase = Phase.UPDATE,
        name: str | None = None,
        before: Systems = (),
        after: Systems = (),
        run_if: Condition | Iterable[Condition] | None = None,
        late: bool = False,
        derived: bool = False,
        real_time: bool = False,
        wakers: Sequence[object] = (True,),
    ) -> None:
        """Call `run(dt)` in `phase`, whenever every `run_if()` is true.

        `before` and `after` take names or functions of systems in the same phase. Beyond that,
        systems run as they were added, `late` ones last. A `derived` system is late, and `refresh`
        runs it too; in `FIXED_UPDATE` it runs between the steps instead, with a `dt` of 0. With
        `real_time`, `dt` ignores `Time.scale`. Raises ValueError for a `name` in use or a cycle,
        and TypeError for a function that cannot take those arguments.
        """
        conditions = (run_if,) if callable(run_if) else tuple(run_if or ())
        if not all(map(callable, (run, *conditions))):
            raise TypeError(f"A system and its run_if must be callable, not {run!r}, {run_if!r}")
        if not accepts(run, 0.0):
            raise TypeError(f"A system takes one argument, dt, and {run!r} does not")
        if not all(map(accepts, conditions)):
            raise TypeError(f"run_if takes functions of no arguments, not {run_if!r}")
        if not isinstance(phase, Phase):
            raise TypeError(f"phase must be a tecs.Phase, not {phase!r}")
        if derived and phase not in (Phase.FIXED_UPDATE, Phase.POST_UPDATE, Phase.RENDER):
            raise ValueError(
                f"A derived system runs in FIXED_UPDATE, POST_UPDATE or RENDER, not {phase.name}"
            )
        if real_time and phase is Phase.FIXED_UPDATE:
            raise ValueError("A system in FIXED_UPDATE follows the game's time, not real_time")
        if name is not None and self._schedule.find(name):
            raise ValueError(f"There is already a system called {name!r}")
        name = name or getattr(run, "__qualname__", None) or repr(run)
        order = references(before), references(after)
        late = late or derived
        # The engine's own systems give lists of archetypes as `wakers`, and so cost no call until a
        # game uses their components.
        system = System(run, name, phase, *order, conditions, late, derived, real_time, wakers)
        self._schedule.add(system)

    def remove_system(self, system: str | Run) -> None:
        """Remove every system with this name or function. Raises ValueError if there is none."""
        found = self._schedule.find(system)
        if found and isinstance(system, str):  # and its counterpart between the fixed steps
            found += [other for other in self._schedule.find(f"{system}.fixed") if other.derived]
        if not found:
            raise ValueError(f"There is no system {system!r}")
        for each in found:
            self._schedule.remove(each)

    def add_plugin(self, plugin: Callable[["World"], object], *, name: str | None = None) -> None:
        """Call `plugin(world)`, unless this world already has.

        `name` is what the components that need it give as their `plugin`.
        """
        if plugin not in self._plugins:
            self._plugins.append(plugin)
            try:
                plugin(self)
            except BaseException:
                self._plugins.remove(plugin)
                raise
        if name is not None:
            self._plugin_names.add(name)

    def add_warm_up(self, job: Callable[[], object]) -> None:
        """Have `warm_up` call a function that uses a plugin's kernels, on data of its own."""
        if not callable(job) or not accepts(job):
            raise TypeError(f"A warm-up is a function of no arguments, not {job!r}")
        if job not in self._warm_ups:
            self._warm_ups.append(job)

    @property
    def warm_up_jobs(self) -> list[Callable[[], object]]:
        return list(self._warm_ups)

    def warm_up(self, progress: Callable[[float], object] | None = None) -> None:
        """Compile or load the kernels of every plugin now. `progress` gets a fraction up to 1."""
        if progress is not None and not callable(progress):
            raise TypeError(f"progress is a function of one fraction, not {progress!r}")
        jobs = self.warm_up_jobs
        for done, job in enumerate(jobs):
            if progress is not None:
                progress(done / len(jobs))
            with collector_paused():  # as most of what it loads lives on
                job()
        if progress is not None:
            progress(1.0)

    def update_transforms(self) -> None:
        """Bring children and drawn transforms up to date, after moving parents late in a frame."""
        self._transforms.hierarchy(0.0)
        self._transforms.interpolation(0.0)

    def exclude_from_hierarchy(self, component: type) -> None:
        """Leave the `Transform3D` of children with this component to a system of your own."""
        self._transforms.leave_alone(component)

    def system_times(self) -> dict[str, float]:
        """Return the seconds that each system took in the last frame, by name."""
        return self._schedule.times()

    def update(self, dt: float) -> None:
        """Run one frame of `dt` seconds."""
        with self._schedule.lock:
            self._schedule.update(dt)
        if self._newly_used:
            self._report_missing_plugins()

    def refresh(self, *, finish: bool = False) -> None:
        """Run a frame's `derived` systems alone, with a `dt` of 0. No time passes.

        With `finish`, they complete their background work first, as for a picture.
        """
        with self._schedule.lock:
            self._schedule.refresh(finish)

    def shutdown(self) -> None:
        """Run each `SHUTDOWN` system, once, even if an earlier one raises."""
        with self._schedule.lock:
            self._schedule.shutdown()

    def observe(self, kind: type[E], callback: Callable[[E], object]) -> Callable[[], None]:
        """Call back for each event of exactly this type. Returns a function that ends that."""
        if not isinstance(kind, type) or not callable(callback):
            raise TypeError(f"observe takes a class and a function, not {kind!r}, {callback!r}")
        entry = functools.partial(callback)  # distinct, should one function observe twice
        self._observers[kind] = [*self._observers.get(kind, ()), entry]
        if kind in (Spawned, Despawned) and kind not in self._lifetime_queries:
            self._watch_lifetimes(kind)

        def stop() -> None:
            self._observers[kind] = [other for other in self._observers[kind] if other is not entry]
            if not self._observers[kind] and kind in self._lifetime_queries:
                self._lifetime_queries.pop(kind).stop_callbacks()

        return stop

    def has_observers(self, kind: type) -> bool:
        """Say whether anything observes this type, so that an event nobody wants costs nothing."""
        return bool(self._observers.get(kind))

    def emit(self, event: object) -> None:
        """Call the observers of this event's type now, oldest first, inside one scope."""
        if observers := self._observers.get(type(event)):
            with self.defer():
                for observer in observers:
                    self._scopes.notify(observer, event)

    @uninterrupted
    def save_snapshot(self) -> bytes:
        """Return all entities and saved resources. Raises TypeError for a value with no codec."""
        from ._saving import capture

        with self.exclusive():
            draft = capture(self)
        return draft.sealed()

    @uninterrupted
    def load_snapshot(
        self, data: bytes, *, max_bytes: int = 2**30, skip_unknown: bool = False
    ) -> None:
        """Replace all entities with a snapshot's, ids included. Systems and queries stay.

        Raises AssetError, and changes nothing, if it cannot be read or unpacks beyond `max_bytes`.
        With `skip_unknown`, classes and assets that the game no longer has are left out, with one
        warning.
        """
        from ._loading import read, replace

        with self.exclusive():
            contents = read(self, data, max_bytes=max_bytes, skip_unknown=skip_unknown)
            contents.warn("The snapshot")
            replace(self, contents)

    @uninterrupted
    def _register(self, query: Query, added: Callback | None, removed: Callback | None) -> None:
        query._on_added, query._on_removed = added, removed
        for archetype in self._by_infos.values():
            query._consider(archetype)
        if added or removed:
            self._watchers = [q for q in self._watchers if self._keep_watching(q)] + [query]
        else:
            self._queries.add(query)

    def _keep_watching(self, query: Query) -> bool:
        if query._on_added or query._on_removed:
            return True
        self._queries.add(query)
        return False

    def _watch_lifetimes(self, kind: Any) -> None:
        """A query that matches everything gains and loses rows only by spawn and despawn."""

        def tell(entities: Any) -> None:
            self.emit(kind(entities))

        query = self._lifetime_queries[kind] = Query(self._scopes, (), (), (), True)
        self._register(query, *((tell, None) if kind is Spawned else (None, tell)))

    def _report_missing_plugins(self) -> None:
        used, self._newly_used = self._newly_used, []
        for info in sorted(used, key=lambda info: info.name):
            if info.plugin not in self._plugin_names and info.cls not in self._warned:
                self._warned.add(info.cls)
                log.warning(
                    "%s does nothing in this world, which lacks the plugin %s",
                    info.cls.__name__,
                    info.plugin,
                )

    def _expire(self, dt: float) -> None:
        """Lifetimes count down by steps, so that the same step is the last to see an entity."""
        seconds = self._clock.claim_stepped_seconds()
        if seconds and self._expiring.count():
            for archetype in self._expiring:
                remaining: Any = archetype.get_mut(TTL).remaining
                remaining -= seconds
                if (over := remaining <= 1e-9).any():
                    self.batch_despawn(archetype.entities[over])


class HasWorld(Protocol):
    @property
    def world(self) -> World: ...


def world_of(app: World | HasWorld) -> World:
    """Return an app's world, or a world itself, so that one plugin can serve both."""
    world = app if isinstance(app, World) else getattr(app, "world", None)
    if not isinstance(world, World):
        raise TypeError(f"expected an App or a World, not {app!r:.80}")
    return world


def _warm_up() -> None:
    world = World()
    world.spawn(ChildOf(world.spawn(Interpolated)), RelativeTransform3D)
    world.update(1 / 60)
    FlatQuery(world.new_query(Transform3D)).get(Transform3D)
