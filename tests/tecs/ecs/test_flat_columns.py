"""`FlatColumns` and `FieldAccess`, against `gather`, `get` and `get_mut`."""

import numpy as np
import pytest

import tecs
from tecs import FlatQuery, Transform3D, World
from tecs.ecs import FieldAccess, FlatColumns

TAGS = [tecs.component(type(f"ColumnTag{i}", (), {})) for i in range(3)]
POSITION = FieldAccess(Transform3D, "position")


@tecs.component
class Engine:
    power: float = 2.0
    fuel: np.int16 = 100


def columns_of(world):
    flat, binds = FlatQuery(world.new_query(Engine, Transform3D)), []

    def bind(engine, transform):
        binds.append(1)
        return engine | transform

    read, written = {Engine: ["power"], Transform3D: []}, {Engine: ["fuel"]}
    written[Transform3D] = ["position"]
    return flat, FlatColumns(flat, bind, read=read, written=written), binds


def test_steps_give_what_writing_each_entity_does_while_they_come_and_go():
    world, rng, truth = World(), np.random.default_rng(3), {}
    flat, columns, binds = columns_of(world)
    spans = set()
    for _ in range(150):
        match rng.integers(6):
            case 0:
                power = float(rng.integers(9))
                truth[world.spawn(Engine(power), Transform3D)] = [power, 100, 0.0]
            case 1 if truth:
                world.set(rng.choice(list(truth)), TAGS[rng.integers(3)])
            case 2 if len(truth) > 3:
                world.despawn(gone := int(rng.choice(list(truth))))
                del truth[gone]
        arrays = columns.load()
        arrays["position"][:, 1] += arrays["power"]
        arrays["fuel"] -= 1
        columns.store()
        spans.add(len(flat.spans))
        for entity, (power, fuel, height) in truth.items():
            truth[entity] = [power, fuel - 1, height + power]
            assert world.get(entity, Engine) == Engine(power, fuel - 1)
            assert world.get(entity, Transform3D).position[1] == height + power
    assert {1, 2, 3} <= spans and len(binds) < 80


@pytest.mark.parametrize("archetypes", [1, 3])
def test_only_a_component_that_has_changed_is_marked(archetypes):
    world = World()
    for tag in TAGS[:archetypes]:
        world.spawn(Engine, Transform3D, tag)
    flat, columns, _ = columns_of(world)
    engines, places = flat.write_count(Engine), flat.write_count(Transform3D)
    columns.load()["fuel"][-1] = 5
    columns.store(unchanged=Transform3D)
    assert flat.write_count(Engine) == engines + 1 and flat.write_count(Transform3D) == places


def test_rows_that_move_between_a_load_and_a_store_are_an_error():
    world = World()
    world.spawn(Engine, Transform3D)
    _, columns, _ = columns_of(world)
    columns.load()
    world.spawn(Engine, Transform3D, TAGS[0])
    with pytest.raises(RuntimeError, match="Rows moved"):
        columns.store()


def test_one_field_is_read_and_written_as_through_get_and_get_mut():
    world = World()
    gone, bare, _, own = (world.spawn(kind) for kind in (Transform3D, Engine, *[Transform3D] * 2))
    world.despawn(gone)
    flat = FlatQuery(world.new_query(Transform3D))
    before = flat.write_count(Transform3D)
    POSITION.write(world, own, (1.5, 2, 2**40 + 0.25))
    assert flat.write_count(Transform3D) == before + 1
    assert POSITION.read(world, own) == (1.5, 2, 2**40 + 0.25)
    assert world.get(own, Transform3D) == Transform3D((1.5, 2, 2**40 + 0.25))
    assert [POSITION.read(world, e) for e in (gone, bare, 0, 10**6)] == [None] * 4
    with pytest.raises(KeyError, match="no Transform3D"):
        POSITION.write(world, bare, (0, 0, 0))


def test_a_write_wins_over_an_earlier_value_that_is_staged():
    world = World()
    entity = world.spawn(Transform3D)
    with world.defer():
        world.remove(entity, Transform3D)
        world.set(entity, Transform3D((1, 1, 1)))
        POSITION.write(world, entity, (7, 8, 9))
    assert POSITION.read(world, entity) == (7, 8, 9)
