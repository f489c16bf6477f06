"""The ECS against bare NumPy, esper and xecs, on entities with two Vec3 components."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any

import esper
import numpy as np

import tecs
from tools.bench._harness import Row, at_most, faster, race, run_peer, show

COUNT = 100_000
DT = 1 / 64
REPEATS = 2_000  # of a single-entity call in one timing


@tecs.component
class Position:
    value: tecs.Vec3 = (0, 0, 0)


@tecs.component
class Velocity:
    value: tecs.Vec3 = (0, 0, 0)


@tecs.component
class Tag:
    pass


@dataclass
class PlainPosition:
    x: float
    y: float
    z: float


@dataclass
class PlainVelocity:
    x: float
    y: float
    z: float


class PlainTag:
    pass


class PoseBatch:
    def __init__(self, position: Any, velocity: Any) -> None:
        self.world = tecs.World()
        self.ids = self.world.batch_spawn(len(position), Position(position), Velocity(velocity))
        self.movers = self.world.new_query(Position, Velocity)

    def move(self) -> None:
        for archetype in self.movers:
            archetype.get_mut(Position).value += archetype.get(Velocity).value * DT


def _values(count: int) -> Any:
    return np.random.default_rng(0).random((2, count, 3), np.float32)


def _esper_spawn(position: list[Any], velocity: list[Any]) -> list[int]:
    return [
        esper.create_entity(PlainPosition(*p), PlainVelocity(*v))
        for p, v in zip(position, velocity, strict=True)
    ]


def _esper_move() -> None:
    for _, (p, v) in esper.get_components(PlainPosition, PlainVelocity):
        p.x += v.x * DT
        p.y += v.y * DT
        p.z += v.z * DT


def _iteration(crowd: PoseBatch, theirs: list[int]) -> Iterator[Row]:
    position, velocity = (array.copy() for array in _values(COUNT))

    def bare() -> None:
        nonlocal position
        position += velocity * DT

    for work in (crowd.move, bare, _esper_move):
        work()
    plain = [esper.component_for_entity(entity, PlainPosition) for entity in theirs]
    assert np.array_equal(crowd.world.gather(crowd.ids, Position).value, position)
    assert np.allclose([(p.x, p.y, p.z) for p in plain], position)
    work = f"move {COUNT:,} entities"
    ours, numpy = race(crowd.move, bare, calls=20)
    yield at_most(work, ours, "bare NumPy", numpy, 1.3)
    yield faster(work, ours, "esper", race(_esper_move, rounds=5)[0], 100)
    xecs = run_peer("xecs_move.py", str(COUNT), str(DT))
    yield Row(work, f"{show(ours)}; xecs takes {show(xecs)}, {xecs / ours:.2f}x the time")


def _single(crowd: PoseBatch, theirs: list[int]) -> Iterator[Row]:
    world, chosen = crowd.world, slice(None, None, COUNT // REPEATS)
    ours, theirs = crowd.ids[chosen].tolist(), theirs[chosen]

    def get() -> None:
        for entity in ours:
            _ = world.get(entity, Velocity).value

    def esper_get() -> None:
        for entity in theirs:
            _ = esper.component_for_entity(entity, PlainVelocity).x

    def get_same(entity: int = ours[0]) -> None:
        for _ in ours:
            _ = world.get(entity, Velocity).value

    def esper_get_same(entity: int = theirs[0]) -> None:
        for _ in theirs:
            _ = esper.component_for_entity(entity, PlainVelocity).x

    def tag() -> None:
        for entity in ours:
            world.set(entity, Tag)
            world.remove(entity, Tag)

    def esper_tag() -> None:
        for entity in theirs:
            esper.add_component(entity, PlainTag())
            esper.remove_component(entity, PlainTag)

    def spawn() -> None:
        for _ in range(REPEATS):
            world.spawn(Position((1.0, 2.0, 3.0)), Velocity((4.0, 5.0, 6.0)))

    def esper_spawn() -> None:
        for _ in range(REPEATS):
            esper.create_entity(PlainPosition(1.0, 2.0, 3.0), PlainVelocity(4.0, 5.0, 6.0))

    last = esper.component_for_entity(theirs[-1], PlainVelocity)
    assert world.get(ours[-1], Velocity).value.tolist() == [last.x, last.y, last.z]
    for work, pair, limit in (
        ("one get and field read", (get, esper_get), 12),
        ("the same, of one entity over and over", (get_same, esper_get_same), 12),
        ("add and remove one tag", (tag, esper_tag), 20),
        ("one spawn", (spawn, esper_spawn), 3),
    ):
        a, b = race(*pair)
        yield at_most(work, a / REPEATS, "esper", b / REPEATS, limit)
    assert crowd.movers.count() == len(esper.get_components(PlainPosition, PlainVelocity))


def _batches() -> Iterator[Row]:
    values, large = _values(COUNT), _values(COUNT * 10)
    lists, times = values.tolist(), []
    for _ in range(5):  # each into an empty world, and emptying it is not timed
        esper.clear_database()
        start = perf_counter()
        _esper_spawn(*lists)
        times.append(perf_counter() - start)
    esper.clear_database()
    spawn = [race(lambda v=v: PoseBatch(*v))[0] for v in (values, large)]
    yield faster(f"batch_spawn {COUNT:,}, new world included", spawn[0], "esper", median(times), 50)
    move = [race(PoseBatch(*v).move, calls=5)[0] for v in (values, large)]
    bare = [
        race(lambda v=v: np.add(v[0], v[1] * DT, out=v[0]), calls=5)[0] for v in (values, large)
    ]
    # Ten times the rows no longer fit the processor's caches, which slows bare NumPy too.
    limit = 1.3 * max(10, bare[1] / bare[0])
    for work, (small, big) in (("batch_spawn", spawn), ("move", move)):
        result = (
            f"{show(big)}, {big / small:.1f}x the time of {COUNT:,}; NumPy {bare[1] / bare[0]:.1f}x"
        )
        yield Row(f"{work} {COUNT * 10:,} entities", result, big / small <= limit)


def rows() -> Iterator[Row]:
    values = _values(COUNT)
    crowd, theirs = PoseBatch(*values), _esper_spawn(*values.tolist())
    yield from _iteration(crowd, theirs)
    yield from _single(crowd, theirs)
    yield from _batches()
    world = PoseBatch(*values).world
    data = world.save_snapshot()
    save, load = race(world.save_snapshot, lambda: world.load_snapshot(data), rounds=5)
    yield Row(
        f"snapshot of {COUNT:,}", f"save {show(save)}, load {show(load)}, {len(data):,} bytes"
    )
    idle = race(lambda: world.update(1 / 60), calls=1000)[0]
    yield Row("world.update with no system of the game's", show(idle))
