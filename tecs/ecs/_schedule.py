"""Systems, the phases that hold them and the order in which they run."""

import enum
import math
from collections.abc import Callable
from dataclasses import dataclass

from ._scopes import Scopes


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


FIXED_STEP = 1 / 60
MAX_FIXED_STEPS = 10


@dataclass(eq=False)
class System:
    run: Callable[[float], object]
    name: str


class Schedule:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._systems: dict[Phase, list[System]] = {phase: [] for phase in Phase}
        self._lag = 0.0

    def add(self, phase: Phase, system: System) -> None:
        self._systems[phase].append(system)

    def update(self, dt: float) -> None:
        if not (math.isfinite(dt) and dt >= 0):
            raise ValueError(f"dt must be a finite number of seconds, zero or more, not {dt}")
        self.run_once(Phase.STARTUP)
        self.run(Phase.FIRST, dt)
        self.run(Phase.PRE_UPDATE, dt)
        self._lag += dt
        steps = int(self._lag / FIXED_STEP + 1e-6)
        self._lag = max(self._lag - steps * FIXED_STEP, 0.0)
        for _ in range(min(steps, MAX_FIXED_STEPS)):
            self.run(Phase.FIXED_UPDATE, FIXED_STEP)
        for phase in (Phase.UPDATE, Phase.POST_UPDATE, Phase.RENDER, Phase.LAST):
            self.run(phase, dt)

    def run_once(self, phase: Phase) -> None:
        waiting = self._systems[phase]
        while waiting:
            self.call(waiting.pop(0), 0.0)

    def run(self, phase: Phase, dt: float) -> None:
        for system in self._systems[phase]:
            self.call(system, dt)

    def call(self, system: System, dt: float) -> None:
        try:
            try:
                system.run(dt)
            finally:
                self._scopes.close_all()
        except Exception as error:
            error.add_note(f"In system {system.name!r}")
            raise
