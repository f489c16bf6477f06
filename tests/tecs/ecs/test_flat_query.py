"""`FlatQuery`, against a loop over the same query's archetypes."""

from typing import Annotated, Any

import numpy as np
import pytest

import tecs
from tecs import ChildOf, FlatQuery, Interpolated, Name, Phase, Transform3D, World
from tecs.ecs import DrawnTransform3D

TAGS = [tecs.component(type(f"FlatTag{i}", (), {})) for i in range(3)]


@tecs.component
class Cargo:
    sealed: bool = True
    count: np.int16 = 7
    grid: Annotated[Any, tecs.Numeric(np.uint8, (3, 3))] = ((1, 2, 3),) * 3


@tecs.component(scalar=True)
class Fuel:
    value: float = 2.0


def scattered(count, kinds=8):
    world = World()
    for i in range(count):
        tags = [tag for bit, tag in enumerate(TAGS) if i % kinds >> bit & 1]
        world.spawn(Transform3D((i, 0, 0)), Cargo(i % 3 == 0, i, np.full((3, 3), i % 200)), *tags)
    return world, FlatQuery(world.new_query(Transform3D))


def test_it_equals_the_archetypes_end_to_end_while_entities_come_and_go():
    (world, flat), rng = scattered(0), np.random.default_rng(1)
    ids = []
    for step in range(200):
        match rng.integers(4):
            case 0:
                cargo = Cargo(bool(step % 2), step, rng.integers(0, 255, (3, 3)))
                ids += world.batch_spawn(int(rng.integers(1, 20)), Transform3D, cargo).tolist()
            case 1 if ids:
                world.set(rng.choice(ids), TAGS[rng.integers(3)])
            case 2 if ids:
                world.despawn(ids.pop(rng.integers(len(ids))))
            case 3:
                expected = flat.get(Cargo).count + 1
                with flat.edit(Cargo, "grid", "count") as cargo:
                    cargo.count += 1
                assert np.array_equal(flat.get(Cargo, "count").count, expected)
        assert flat.entities.tolist() == flat.query.entities().tolist() and len(flat) == len(ids)
        assert flat.get(Cargo) == world.gather(flat.entities, Cargo)
        assert all((flat.entities[rows] == a.entities).all() for a, rows in flat.spans)


@pytest.mark.parametrize("kinds", [1, 8])
def test_only_archetypes_that_change_are_marked(kinds):
    world, flat = scattered(40, kinds)

    def counts():
        return np.array([archetype.write_count(Transform3D) for archetype in flat.query])

    before, total = counts(), flat.write_count(Transform3D)
    position = flat.get(Transform3D).position.copy()
    flat.set(Transform3D, position=position)
    assert (counts() == before).all() and flat.write_count(Transform3D) == total
    position[-1, 2] = 5
    flat.set(Transform3D, position=position, scale=(1, 1, 1))
    assert (counts() > before).tolist() == [False] * (kinds - 1) + [True]
    assert world.get(flat.entities[-1], Transform3D).position[2] == 5
    assert flat.write_count(Transform3D) > total
    with flat.edit(Transform3D, "scale") as at:
        at.scale[0] = 3
    assert counts()[0] > before[0] and world.get(flat.entities[0], Transform3D).scale[0] == 3


@pytest.mark.parametrize("kinds", [1, 8])
def test_an_edit_is_a_scope_and_outlasts_an_error(kinds):
    world, flat = scattered(16, kinds)
    with pytest.raises(ZeroDivisionError), flat.edit(Cargo) as cargo:
        world.despawn(flat.entities[0])
        world.batch_spawn(100, Transform3D, Cargo(count=-1))
        cargo.count = -1
        raise ZeroDivisionError
    assert flat.get(Cargo).count.tolist() == [-1] * 115


def test_rows_that_lack_a_component_read_as_its_defaults():
    world, flat = scattered(3)
    world.set(last := int(flat.entities[1]), Fuel(9), Name("tanker"))
    has = flat.entities == last
    assert (flat.has(Fuel) == has).all() and (flat.get(Fuel) == np.where(has, 9, 2)).all()
    assert (flat.objects(Name) == np.where(has, "tanker", None)).all()
    with pytest.raises(KeyError, match="has no Fuel"):
        flat.set(Fuel, value=1)


@pytest.mark.parametrize("kinds", [1, 8])
def test_mistakes_are_named(kinds):
    world, flat = scattered(8, kinds)
    with pytest.raises(ValueError, match="read-only"):
        flat.get(Cargo).count[0] = 1
    with pytest.raises(ValueError, match=r"Cargo\.grid is not among"):
        _ = flat.get(Cargo, "count").grid
    with pytest.raises(ValueError, match="no field 'weight'"):
        flat.get(Cargo, "weight")
    with pytest.raises(ValueError, match="3 rows for 8"):
        flat.set(Cargo, count=[1, 2, 3])
    with pytest.raises(TypeError, match="not a numeric"):
        flat.get(Name)
    with pytest.raises(TypeError, match=r"world\.set"):
        flat.set(ChildOf, parent=1)
    with pytest.raises(TypeError, match="query"):
        FlatQuery(world)


def test_interpolation_follows_entities_among_many_archetypes():
    (world, flat), rng = scattered(40), np.random.default_rng(0)
    world.batch_set(flat.entities, Interpolated)

    def move(dt):
        with flat.edit(Transform3D, "position") as at:
            at.position[flat.has(TAGS[0]), 1] += 1

    world.add_system(move, phase=Phase.FIXED_UPDATE)
    world.update(1.25 / 60)
    for _ in range(20):
        entity, tag = rng.choice(flat.entities), TAGS[rng.integers(3)]
        (world.remove if world.has(entity, tag) else world.set)(entity, tag)
        world.update(1 / 60)
        behind = flat.get(Transform3D).position - flat.get(DrawnTransform3D).position
        assert behind == pytest.approx(np.outer(flat.has(TAGS[0]), (0, 0.75, 0)))
