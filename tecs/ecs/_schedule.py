"""Systems, the phases that hold them and the order in which they run."""

import enum
import graphlib
import heapq
import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from time import perf_counter

from ..support import is_engine_module, log
from ._clock import Clock
from ._scopes import Scopes

Run = Callable[[float], object]
Systems = str | Run | Iterable[str | Run]


class Phase(enum.Enum):
    """When a system runs. `STARTUP` and `SHUTDOWN` run once; the rest in this order each frame."""

    STARTUP = enum.auto()
    FIRST = enum.auto()
    PRE_UPDATE = enum.auto()
    FIXED_UPDATE = enum.auto()
    UPDATE = enum.auto()
    POST_UPDATE = enum.auto()
    RENDER = enum.auto()
    LAST = enum.auto()
    SHUTDOWN = enum.auto()

    __hash__ = object.__hash__  # Enum's own is written in Python


_BEFORE_FIXED = (Phase.FIRST, Phase.PRE_UPDATE)
_AFTER_FIXED = (Phase.UPDATE, Phase.POST_UPDATE, Phase.RENDER, Phase.LAST)


@dataclass(eq=False, slots=True)
class System:
    run: Run
    name: str
    phase: Phase
    before: tuple[str | Run, ...]
    after: tuple[str | Run, ...]
    run_if: tuple[Callable[[], object], ...]
    late: bool
    derived: bool
    real_time: bool
    wakers: Sequence[object]  # it is passed over while none of them is true
    removed: bool = False
    seconds: float = 0.0
    timed_frame: int = -1

    def is_called(self, reference: str | Run) -> bool:
        return reference in (self.name, self.run)


def references(given: Systems) -> tuple[str | Run, ...]:
    found = (given,) if isinstance(given, str) or callable(given) else tuple(given)
    for reference in found:
        if not (isinstance(reference, str) or callable(reference)):
            raise TypeError(f"A system is given by its name or function, not by {reference!r}")
    return found


def _ordered(systems: list[System]) -> list[System]:
    """Obey `before` and `after`; beyond that, late systems go last and older ones first."""
    graph: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for i, system in enumerate(systems):
        graph.add(i)
        for j, other in enumerate(systems if system.before or system.after else ()):
            if any(map(other.is_called, system.after)):
                graph.add(i, j)
            if any(map(other.is_called, system.before)):
                graph.add(j, i)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        names = " -> ".join(systems[i].name for i in error.args[1])
        raise ValueError(f"The system order has a cycle: {names}") from None
    order: list[System] = []
    ready: list[tuple[bool, int]] = []
    while graph.is_active():
        for i in graph.get_ready():
            heapq.heappush(ready, (systems[i].late, i))
        i = heapq.heappop(ready)[1]
        order.append(systems[i])
        graph.done(i)
    return order


class Schedule:
    def __init__(self, scopes: Scopes, clock: Clock, around_last_step: Callable[[bool], None]):
        self._clock = clock
        self.time = clock.time
        self.finishing = False
        self.running = False
        self.shut_down = False
        self.lock = threading.RLock()  # held through a frame, a save or a load
        self.after_frame: deque[Callable[[], object]] = deque()
        self.error_handlers: dict[object, Callable[[Exception], bool]] = {}
        self._scopes = scopes
        self._around_last_step = around_last_step
        self._systems: list[System] = []
        self._order: dict[Phase, list[System]] = {phase: [] for phase in Phase}
        self._in_steps: list[System] = []
        self._between_steps: list[System] = []
        self._unchecked: list[System] = []
        self._refreshing = False

    def add(self, system: System) -> None:
        peers = [other for other in self._systems if other.phase is system.phase]
        self._reorder(system.phase, [*peers, system])
        self._systems.append(system)
        if not system.late:  # the engine's may name systems of plugins that are not in use
            self._unchecked.append(system)

    def find(self, reference: str | Run) -> list[System]:
        return [system for system in self._systems if system.is_called(reference)]

    def remove(self, system: System) -> None:
        system.removed = True
        self._systems.remove(system)
        self._reorder(system.phase, [s for s in self._systems if s.phase is system.phase])

    def _reorder(self, phase: Phase, systems: list[System]) -> None:
        order = self._order[phase] = _ordered(systems)
        if phase is Phase.FIXED_UPDATE:
            self._in_steps = [system for system in order if not system.derived]
            self._between_steps = [system for system in order if system.derived]

    def times(self) -> dict[str, float]:
        seconds: dict[str, float] = {}
        for system in self._systems:
            spent = system.seconds if system.timed_frame == self.time.frame else 0.0
            seconds[system.name] = seconds.get(system.name, 0.0) + spent
        return seconds

    def update(self, dt: float) -> None:
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a finite number of seconds, zero or more, not {dt}")
        if self.running or self._scopes.callbacks:
            raise RuntimeError("update cannot be called from a system or a callback")
        real_dt = float(dt)
        dt = self._clock.begin_frame(real_dt)
        self.running, self.shut_down = True, False
        try:
            if self._order[Phase.STARTUP]:
                self.run_once(Phase.STARTUP)
            if self._unchecked:
                self._check_references()
            for phase in _BEFORE_FIXED:
                self._run(self._order[phase], dt, real_dt)
            self._run_fixed(dt)
            for phase in _AFTER_FIXED:
                self._run(self._order[phase], dt, real_dt)
            if self.after_frame:
                self._end_frame()
        finally:
            self.running = False

    def shutdown(self) -> None:
        """Run every `SHUTDOWN` system, even if one raises, since a later one may save the game."""
        try:
            self._end_frame()
        finally:
            self._run_shutdown_systems()

    def _run_shutdown_systems(self) -> None:
        try:
            self.run_once(Phase.SHUTDOWN)
        finally:
            if self._order[Phase.SHUTDOWN]:
                self._run_shutdown_systems()
            else:
                self._end_frame()
                self.shut_down = True

    def _end_frame(self) -> None:
        if self.running and (self._scopes.callbacks or self._scopes.applying):
            return  # a callback is closing the app, and its frame will still end
        errors: list[BaseException] = []
        for _ in range(len(self.after_frame)):  # what these ask for waits for the next frame
            try:
                if self.after_frame:  # one may have closed the app
                    self.after_frame.popleft()()
            except BaseException as error:  # the next may be a save, so it still runs
                errors.append(error)
        if errors:
            raise next((error for error in errors if not isinstance(error, Exception)), errors[0])

    def has_custom_derived(self) -> bool:
        systems = self._order[Phase.POST_UPDATE] + self._order[Phase.RENDER]
        return any(
            s.derived and not is_engine_module(getattr(s.run, "__module__", "")) for s in systems
        )

    def refresh(self, finish: bool) -> None:
        if self._refreshing:
            return
        self._refreshing = True
        self.finishing = finish
        try:
            for system in self._order[Phase.POST_UPDATE] + self._order[Phase.RENDER]:
                if system.derived:
                    self._call(system, 0.0, self._scopes.last_token)
        finally:
            self._refreshing = self.finishing = False

    def run_once(self, phase: Phase) -> None:
        while self._order[phase]:
            system = self._order[phase][0]
            try:
                self._call(system, 0.0)
            finally:
                if not system.removed:
                    self.remove(system)

    def _run_fixed(self, dt: float) -> None:
        """Between any two steps the derived systems run twice, as they do across two frames."""
        steps = self._clock.steps(dt)
        try:
            for is_last in steps:
                self._run(self._between_steps, 0.0, 0.0)
                if is_last:
                    self._around_last_step(False)
                for system in self._in_steps:
                    if any(system.wakers):
                        self._call(system, self.time.fixed_step)
                self._clock.end_step()
                if is_last:
                    self._around_last_step(True)
                else:
                    self._run(self._between_steps, 0.0, 0.0)
        finally:
            steps.close()

    def _run(self, systems: list[System], dt: float, real_dt: float) -> None:
        for system in systems:
            if any(system.wakers):
                self._call(system, real_dt if system.real_time else dt)

    def _check_references(self) -> None:
        for system in self._unchecked:
            for reference in () if system.removed else system.before + system.after:
                if not self.find(reference):
                    log.warning("System %r is ordered against unknown %r", system.name, reference)
        self._unchecked.clear()

    def _call(self, system: System, dt: float, callers_scope: int = 0) -> None:
        if system.removed:
            return
        scopes, frame, start = self._scopes, self.time.frame, perf_counter()
        try:
            try:
                for condition in system.run_if:
                    if not condition():
                        return
                system.run(dt)
            finally:
                if scopes.open_tokens:
                    scopes.close_after(callers_scope)
                if scopes.staged or scopes.queue or scopes.unreported:
                    scopes.flush()
        except Exception as error:
            error.add_note(f"In system {system.name!r}")
            for handler in list(self.error_handlers.values()):
                if handler(error):
                    return
            raise
        if system.timed_frame == frame:
            start -= system.seconds
        system.timed_frame, system.seconds = frame, perf_counter() - start
