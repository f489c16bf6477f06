"""Turns what is in each sensor, step by step, into `SensorEntered` and `SensorExited`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs import World
from tecs.support import lazy_module

from .._components import LEAP, Floats, Ints, Sensor, SensorEntered, SensorExited
from ..characters import Character
from ._index import SpatialIndex
from ._rows import INSIDE, KINEMATIC, LEFT, POSITION, X
from ._table import Table

if TYPE_CHECKING:
    from . import _sensor_kernels
else:
    _sensor_kernels = lazy_module(f"{__package__}._sensor_kernels")

Pair = tuple[int, int]
_NO_MEETINGS = np.empty((0, 3), np.int64)


class _Trail:
    """Where the rows of a table were when it was last looked at."""

    def __init__(self) -> None:
        self._ids: Ints = np.empty(0, np.int64)
        self._places: Floats = np.empty((0, 3))

    def forgive_jumps(self, table: Table, gliding: NDArray[np.bool_] | bool) -> None:
        """Drop the moves that the game has made, but for short ones of the rows that glide."""
        now = self._follow(table)
        glided = np.logical_and((np.abs(now - self._places) < LEAP).all(axis=1), gliding)
        self._places = np.where(glided[:, None], self._places, now)

    def take(self, table: Table) -> Floats:
        """Return how far each row has come."""
        now = self._follow(table)
        moves, self._places = now - self._places, now
        return moves

    def _follow(self, table: Table) -> Floats:
        arrays = table.arrays
        now = np.where(arrays.layers[:, None] != 0, arrays.frames[:, POSITION:X], 0)
        if table.ids is not self._ids:
            _, new, old = np.intersect1d(table.ids, self._ids, True, return_indices=True)
            places, self._places, self._ids = self._places, now.copy(), table.ids
            self._places[new] = places[old]
        return now


class _Watch:
    """The sensors against one table."""

    def __init__(
        self, index: SpatialIndex, others: Callable[[], Table | None], *, bodies: bool
    ) -> None:
        self._index, self._others, self._bodies = index, others, bodies
        self.inside: set[Pair] = set()
        self._just_left: set[Pair] = set()
        self._sensor_trail = _Trail()
        self._trail = _Trail()
        self._meetings: Ints | None = None
        self._ended: tuple[int, int] | None = None  # the tables' revisions

    def begin(self) -> None:
        sensors = self._index.sensors()
        others = sensors and self._others()
        if not (sensors and others):
            return
        if (sensors.revision, others.revision) != self._ended:
            self._sensor_trail.forgive_jumps(sensors, True)
            self._trail.forgive_jumps(others, self._bodies and others.arrays.motion == KINEMATIC)

    def end(self) -> list[SensorEntered | SensorExited]:
        sensors = self._index.sensors()
        others = sensors and self._others()
        if not (sensors and others):
            self._ended = None
            return self._compare(_NO_MEETINGS) if self.inside else []
        if self._ended == (sensors.revision, others.revision):
            return []
        self._ended = sensors.revision, others.revision
        given = (
            sensors.arrays,
            self._sensor_trail.take(sensors),
            others.arrays,
            self._trail.take(others),
        )
        found = np.empty((64 + 2 * len(self.inside), 3), np.int64)
        if (count := _sensor_kernels.sense(*given, found)) > len(found):
            found = np.empty((count, 3), np.int64)
            _sensor_kernels.sense(*given, found)
        return self._compare(found[:count])

    def _compare(self, meetings: Ints) -> list[SensorEntered | SensorExited]:
        just_left, self._just_left = self._just_left, set()
        if self._meetings is not None and np.array_equal(meetings, self._meetings):
            return []
        is_inside = meetings[:, 2] == INSIDE
        self._meetings = meetings[is_inside]
        before, self.inside = self.inside, _pairs(self._meetings)
        # What has just left may seem to start inside, as all of a step has the turn of its end.
        passed = _pairs(meetings[~is_inside]) - before
        passed -= _pairs(meetings[meetings[:, 2] == LEFT]) & just_left
        self._just_left = (before - self.inside) | passed
        return [
            *(SensorExited(*pair) for pair in sorted(before - self.inside)),
            *(SensorEntered(*pair) for pair in sorted((self.inside - before) | passed)),
            *(SensorExited(*pair) for pair in sorted(passed)),
        ]


def _pairs(meetings: Ints) -> set[Pair]:
    return set(zip(meetings[:, 0].tolist(), meetings[:, 1].tolist(), strict=True))


class Sensors:
    """Bodies are sensed before their contacts are reported, since an observer may despawn them."""

    def __init__(self, world: World, index: SpatialIndex) -> None:
        self._world, self._index = world, index
        self._all = world.new_query(Sensor, include_disabled=True)
        self.reset()

    def reset(self) -> None:
        """Go on from what the components say, as after a load."""
        self._bodies = _Watch(self._index, self._index.solids, bodies=True)
        self._characters = _Watch(self._index, self._index.characters, bodies=False)
        for archetype in self._all.archetypes:
            components = archetype.objects(Sensor)
            for sensor, component in zip(archetype.entities.tolist(), components, strict=True):
                for other in component.inside:
                    watch = self._characters if self._world.has(other, Character) else self._bodies
                    watch.inside.add((sensor, other))

    def begin(self) -> None:
        """Note where all is before the engine moves it."""
        self._bodies.begin()
        self._characters.begin()

    def sense_bodies(self) -> None:
        self._report(self._bodies.end())

    def sense_characters(self) -> None:
        self._report(self._characters.end())

    def _report(self, events: list[SensorEntered | SensorExited]) -> None:
        if not events:
            return
        world = self._world
        changed: dict[int, list[int]] = {event.sensor: [] for event in events}
        for sensor, other in (*self._bodies.inside, *self._characters.inside):
            if sensor in changed:
                changed[sensor].append(other)
        for sensor, others in changed.items():
            if world.has(sensor, Sensor):
                world.set(sensor, Sensor(tuple(sorted(others))))
        for event in events:
            world.emit(event)
