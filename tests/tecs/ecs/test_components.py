from __future__ import annotations

import copy
import dataclasses
import textwrap
from typing import ClassVar

import numpy as np
import pytest

import tecs
from tecs import Name, PerRow, Transform3D, World, component


@component
class Body:
    velocity: tecs.Vec3 = (1, 2, 3)
    mass: float = 2.0
    hits: np.uint8 = 0
    awake: bool = True


@component
class Pocket:
    coins: list[int] = dataclasses.field(default_factory=list)


@component
class Health(tecs.Scalar[int]):
    points: int = 10


@component(frozen=True)
class Shared:
    size: int = 1


def test_the_four_kinds_of_storage():
    world, pocket = World(), Pocket([1])
    entity = world.spawn(Body, pocket, Health(3), Name("n"), tecs.Disabled)
    assert world.get(entity, Body) == Body((1, 2, 3), 2, 0, True)
    assert world.get(entity, Pocket) is pocket and world.get(entity, Name) == "n"
    assert type(world.get(entity, Health)) is int and world.get(entity, Health) == 3
    assert isinstance(world.get(entity, tecs.Disabled), tecs.Disabled)
    [archetype] = world.new_query(tecs.Disabled)
    assert archetype.get(Body).velocity.dtype == np.float32
    assert archetype.get(Health).tolist() == [3]


def test_reading_cannot_write_and_writing_marks():
    world = World()
    entity = world.spawn(Body, Pocket)
    [archetype] = world.new_query(Body)
    count, snapshot = archetype.write_count(Body), world.get(entity, Body)
    for body in (snapshot, archetype.get(Body)):
        with pytest.raises(ValueError, match="read-only"):
            body.velocity[...] = 0
        with pytest.raises(AttributeError, match="read-only"):
            body.mass = 0
    with pytest.raises(ValueError, match="read-only"):
        archetype.get(Pocket)[0] = None
    with pytest.raises(AttributeError, match="no field"):
        world.get_mut(entity, Body).mas = 1
    world.get_mut(entity, Body).velocity[1] = 9
    assert archetype.write_count(Body) > count
    assert (snapshot.velocity[1], world.get(entity, Body).velocity[1]) == (2, 9)
    count = archetype.write_count(Pocket)
    world.mark_component_dirty(entity, Pocket)
    assert archetype.write_count(Pocket) > count


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_copies_are_plain_and_independent(clone):
    world, value = World(), Body(mass=5)
    entity = world.spawn(value)
    for original in (value, world.get(entity, Body), world.get_mut(entity, Body)):
        twin = clone(original)
        assert type(twin) is Body and twin == value
        twin.velocity[0] = 50
        assert original.velocity[0] == 1


@pytest.mark.parametrize(
    "bad", [{"velocity": (1, 2)}, {"velocity": "abc"}, {"hits": 256}, {"hits": 1.5}, {"mass": None}]
)
def test_a_wrong_field_is_named(bad):
    with pytest.raises((TypeError, ValueError), match=f"Body.{next(iter(bad))}"):
        Body(**bad)


def test_a_refused_spawn_changes_nothing():
    world = World()
    world.spawn(Name(), Body())  # the second one takes the quick way
    with pytest.raises(ValueError, match=r"Body\.velocity"):
        world.spawn(Name(), Body(np.ones((2, 3))))
    with pytest.raises(ValueError, match=r"Body\.velocity has 2 rows for 3"):
        world.batch_spawn(3, Body(np.ones((2, 3))))
    with pytest.raises(TypeError, match="dict is not a component"):
        world.spawn({})
    assert world.spawn() == 2


def test_repeated_spawns_store_what_the_first_did():
    world = World()
    ids = [world.spawn(Body((i, 0, 1), i), Health(i), Name(str(i)), Shared(i)) for i in range(99)]
    assert world.gather(ids, Body).velocity.tolist() == [[i, 0, 1] for i in range(99)]
    assert world.gather(ids, Health).tolist() == list(range(99))
    assert (world.get(ids[70], Name), world.get(ids[70], Shared)) == ("70", Shared(70))


def test_local_names_in_postponed_annotations():
    from tecs import Vec2 as Pair

    @component
    class Local:
        limit: ClassVar[int] = 3
        at: Pair = (1, 2)

    @component
    class Wider(Local):
        extra: int = 4

    @component
    class Mixed(Wider):
        label: str = "x"

    class Undecorated(Local):
        pass

    world = World()
    entity = world.spawn(Wider(extra=5), Mixed(label="y"))
    assert world.get(entity, Wider).at.dtype == np.float32 and world.get(entity, Wider).extra == 5
    assert dataclasses.astuple(copy.copy(world.get(entity, Mixed))) == ((1, 2), 4, "y")
    assert not world.has(entity, Local)
    with pytest.raises(TypeError, match="Undecorated is not a component"):
        world.spawn(Undecorated())


def test_a_dataclass_can_be_a_numeric_component():
    @component
    @dataclasses.dataclass
    class Plain:
        x: float = 1.0

    world = World()
    assert world.gather(world.batch_spawn(2, Plain([3, 4])), Plain).x.tolist() == [3, 4]


def test_requires_brings_the_closure_in_one_move_and_given_values_win():
    pocket = Pocket()

    @component(requires=[Transform3D, pocket])
    class Inner:
        pass

    @component(requires=[Inner, Body(mass=9)])
    class Outer:
        pass

    world, halfway = World(), []
    world.new_query(Outer, exclude=[Transform3D], on_added=halfway.append)
    entity = world.spawn()
    world.set(entity, Outer, Body(mass=1))
    assert world.has(entity, Transform3D) and world.get(entity, Body).mass == 1 and not halfway
    assert all(p is pocket for p in world.gather([entity, *world.batch_spawn(2, Outer)], Pocket))
    with pytest.raises(ValueError, match="transient"):
        component(transient=True, serialize=str)(type("Bad", (), {}))


def test_object_rows_of_a_batch():
    world, shared = World(), Shared()
    a, b = world.batch_spawn(2, Pocket([1]), shared, PerRow(Name, "xy"), PerRow(Health, [1, 2]))
    assert world.get(a, Pocket) is not world.get(b, Pocket) and world.get(b, Pocket).coins == [1]
    assert world.get(a, Shared) is world.get(b, Shared) is shared
    assert (world.get(b, Name), world.get(b, Health)) == ("y", 2)
    a, b = world.batch_spawn(2, Pocket, Name(["p", "q"]))
    assert world.get(b, Name) == "q"
    assert world.get(a, Pocket).coins is not world.get(b, Pocket).coins
    with pytest.raises(ValueError, match="1 rows for 2"):
        world.batch_set([a, b], PerRow(Name, ["x"]))


def test_columns_pass_into_numba():
    import numba

    @numba.njit
    def add(out, values):
        for i in range(len(out)):
            out[i, 0] += values[i]

    world = World()
    ids = world.batch_spawn(2, Body(mass=[1, 5]))
    for archetype in world.new_query(Body):
        add(archetype.get_mut(Body).velocity, archetype.get(Body).mass)
    assert world.gather(ids, Body).velocity[:, 0].tolist() == [2, 6]


def test_mypy_knows_what_get_returns(tmp_path):
    from mypy import api

    code = """
        from typing import assert_type
        import tecs

        @tecs.component
        class Velocity:
            linear: tecs.Vec3 = (0, 0, 0)

        world = tecs.World()
        e = world.spawn(Velocity(linear=(1, 0, 0)), tecs.Name("a"), tecs.ChildOf(1))
        assert_type(world.get(e, Velocity), Velocity | None)
        assert_type(world.get(e, tecs.Name), str | None)
        assert_type(world.get(e, tecs.EntityKey), str | None)
        assert_type(world.resources[tecs.Time].fraction, float)
        for archetype in world.new_query(Velocity):
            assert_type(archetype.get(Velocity), Velocity)
        Velocity(angular=1)  # type: ignore[call-arg]
    """
    options = ["--config-file=", "--strict", "--follow-imports=silent", "--cache-dir", tmp_path]
    report, errors, status = api.run([*map(str, options), "-c", textwrap.dedent(code)])
    assert status == 0, report + errors


@pytest.mark.parametrize("value", [3, None, b"bytes", ["a", 3], np.arange(2)])
def test_a_name_is_a_string(value):
    with pytest.raises(TypeError, match="A Name is a string"):
        Name(value)


def test_every_kind_of_component_may_require_others():
    needs = {"requires": [tecs.RelativeTransform3D]}
    world = World()
    target = world.spawn()

    def kind(**fields):
        return type("Needy", (), {"__annotations__": fields})

    for value in (
        component(**needs)(kind())(),
        component(**needs)(kind(x=float))(1),
        component(**needs)(kind(x=str))("a"),
        component(**needs, scalar=True)(kind(x=str))("a"),
        tecs.relationship(**needs)(kind(to=int))(target),
        tecs.relationship(**needs, exclusive=True)(kind(to=int))(target),
    ):
        assert world.get(world.spawn(value), Transform3D) == Transform3D()


def test_a_staged_spawn_cannot_be_read_or_written_until_it_is_placed():
    world = World()
    with world.defer():
        entity = world.spawn(Body(mass=5))
        assert world.get(entity, Body) is world.get_mut(entity, Body) is None
    assert world.get_mut(entity, Body).mass == 5
