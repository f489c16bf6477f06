import gc

import numpy as np
import pytest

import tecs
from tecs import ChildOf, Disabled, EntityKey, Name, PerRow, Transform3D, World


@tecs.component
class Tag:
    pass


@tecs.component
class Count:
    n: int = 0


@pytest.fixture
def world():
    return World()


def test_ids_that_are_not_alive(world):
    dead = world.spawn(Count)
    world.despawn(dead)
    alive = world.spawn(Count(4))
    for entity in (dead, 0, -1, -alive, 2**32, 2**70 + 1, np.int8(-1), np.uint64(2**63 + 1)):
        assert world.get(entity, Count) is None and world.get_mut(entity, Count) is None
        assert not world.has(entity, Count) and not world.is_alive(entity)
        world.remove(entity, Count)
        world.despawn(entity)
        with pytest.raises(ValueError, match="not alive"):
            world.set(entity, Tag)
    world.batch_despawn([dead, 0, -1, 2**40])
    world.batch_remove([dead, 0, -1, 2**40], Count)
    assert world.get(alive, Count).n == 4
    with pytest.raises(TypeError):
        world.get(None, Count)
    with pytest.raises(TypeError):
        world.batch_despawn([1.0])


@pytest.mark.parametrize("kind", [np.int8, np.uint32, np.int32, np.int64, np.uint64])
def test_numpy_ids(world, kind):
    entity = kind(world.spawn(Count(1)))
    world.set(entity, Tag)
    assert world.get(entity, Count).n == 1 and world.has(entity, Tag)
    world.despawn(entity)
    assert type(world.spawn()) is int


def test_query_filters(world):
    a, b, c = world.spawn(Count), world.spawn(Count, Tag), world.spawn(Name)
    hidden = world.spawn(Count, Disabled)
    assert world.new_query(Count, exclude=[Tag]).entities().tolist() == [a]
    assert world.new_query(include_any=[Tag, Name]).entities().tolist() == [b, c]
    assert world.new_query(Disabled).entities().tolist() == [hidden]
    assert world.new_query(Count, include_disabled=True).count() == 3


def test_break_and_exceptions_close_the_scope(world):
    world.spawn(Count)
    for _ in world.new_query(Count):
        staged = world.spawn(Count(2))
        world.commit()
        assert world.is_alive(staged) and world.get(staged, Count) is None
        break
    assert world.get(staged, Count).n == 2
    with pytest.raises(ZeroDivisionError):
        for _ in world.new_query(Count):
            world.despawn(staged)
            raise ZeroDivisionError
    assert not world.is_alive(staged)


def test_get_mut_follows_staged_changes(world):
    entity = world.spawn(Count(1))
    with world.defer():
        world.remove(entity, Count)
        world.set(entity, Count(10))
        world.get_mut(entity, Count).n += 1
        world.get_mut(entity, Count).n += 1
    assert world.get(entity, Count).n == 12


def test_a_staged_batch_keeps_the_values_that_it_was_given(world):
    values, old = np.arange(3), world.batch_spawn(3)
    with world.defer():
        new = world.batch_spawn(3, Count(values))
        world.batch_set(old, Count(values))
        values[:] = 9
    assert world.gather([*old, *new], Count).n.tolist() == [0, 1, 2] * 2


def test_gather_and_batch_set_across_archetypes(world):
    rng = np.random.default_rng(1)
    ids = rng.permutation(np.r_[world.batch_spawn(40, Transform3D), world.batch_spawn(30, Tag)])
    position = rng.normal(size=(3, 70)).T
    world.batch_set(ids, Transform3D(position, scale=(1, 2, 3)))
    assert np.array_equal([world.get(e, Transform3D).position for e in ids], position)
    part = world.gather(ids[::-3], Transform3D)
    part.position += 1
    world.batch_set(ids[::-3], part)
    position[::-3] += 1
    assert np.array_equal(world.gather(ids, Transform3D).position, position)
    assert (world.gather(ids, Transform3D).scale == (1, 2, 3)).all()
    with pytest.raises(KeyError, match="has no Tag"):
        world.gather(ids, Tag)
    with pytest.raises(ValueError, match="twice"):
        world.batch_set([1, 2, 1], Count)
    with pytest.raises(ValueError, match="another world"):
        world.batch_despawn(World().new_query())


def test_batch_set_from_a_view_of_the_same_column(world):
    ids = world.batch_spawn(50, Count(np.arange(50)))
    [archetype] = world.new_query(Count)
    world.batch_set(ids[::-1], archetype.get(Count))
    assert world.gather(ids, Count).n.tolist() == list(range(50))[::-1]


def test_callbacks(world):
    first, log = world.spawn(Count(1)), []

    def note(sign):
        return lambda ids: log.extend(sign * world.gather(ids, Count).n)

    world.new_query(Count, exclude=[Tag], on_added=note(1), on_removed=note(-1))
    gc.collect()
    second = world.spawn(Count(2))
    world.set(first, Name("still matches"))
    world.set(first, Tag)
    world.remove(first, Tag)
    world.despawn(second)
    assert log == [1, 2, -1, 1, -2]


def test_a_stopped_query_still_matches(world):
    log = []
    query = world.new_query(Count, on_added=log.append)
    query.stop_callbacks()
    world.new_query(Tag, on_added=log.append)
    world.spawn(Count)
    assert query.count() == 1 and not log


def test_a_callback_may_change_an_entity_that_is_still_staged(world):
    with world.defer():
        world.new_query(Tag, on_added=lambda _: (world.set(b, Count(3)), world.despawn(c)))
        _, b, c = world.spawn(Tag), world.spawn(), world.spawn()
    assert world.get(b, Count).n == 3 and not world.is_alive(c)


def test_an_error_in_a_callback_is_raised_after_the_change(world):
    entity = world.spawn(Count)
    world.new_query(Tag, on_added=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        world.set(entity, Tag)
    assert world.has(entity, Tag)

    def system(dt):
        for _ in world.new_query(Count):
            world.spawn(Tag)
            break

    world.add_system(system)
    with pytest.raises(ZeroDivisionError):
        world.update(0)


def test_events(world):
    log = []
    world.spawn()
    stop = world.observe(tecs.Spawned, lambda event: log.append(event.entities.tolist()))
    world.observe(tecs.Despawned, lambda event: log.extend(world.gather(event.entities, Name)))
    world.observe(str, log.append)
    parent = world.spawn(Name("p"))
    world.batch_spawn(2, ChildOf(parent), Name("c"), Disabled)
    world.set(parent, Tag)
    world.despawn(parent)
    stop()
    world.spawn()
    world.emit("hello")
    assert log[:2] == [[2], [3, 4]] and sorted(log[2:]) == ["c", "c", "hello", "p"]


def test_keys(world):
    a, b = world.batch_spawn(2, PerRow(EntityKey, "ab"))
    world.batch_set([a, b], PerRow(EntityKey, "ba"))
    assert world.by_key("a") == b
    with pytest.raises(ValueError, match="'c'"):
        world.batch_spawn(2, EntityKey("c"))
    with pytest.raises(TypeError, match="in place"):
        next(iter(world.new_query(EntityKey))).get_mut(EntityKey)
    gc.collect()
    world.set(b, ChildOf(a))
    with world.defer():
        world.despawn(a)
        new = world.spawn(EntityKey("a"))
        with pytest.raises(ValueError, match="'a'"):
            world.spawn(EntityKey("a"))
    assert (world.by_key("a"), world.by_key("b"), world.by_key("c")) == (new, None, None)


def test_relationships_with_data(world):
    @tecs.relationship()
    class Owes:
        to: int
        amount: float = 0.0

    a, b = world.batch_spawn(2).tolist()
    debtor = world.spawn(Owes(a, 1), Owes(b, 2))
    world.set(debtor, Owes(a, 3))
    assert world.edges(debtor, Owes) == (Owes(a, 3), Owes(b, 2))
    assert world.has(debtor, Owes(b)) and not world.has(debtor, Owes(debtor))
    world.batch_set([a, debtor], Owes(b, 5))
    assert world.sources(b, Owes).tolist() == [a, debtor]
    world.despawn(a)
    assert world.edges(debtor, Owes) == (Owes(b, 5),)
    with pytest.raises(ValueError, match="not alive"):
        world.set(debtor, Owes(a))


def test_a_long_chain_has_one_archetype_refuses_cycles_and_despawns_whole(world):
    ids = world.batch_spawn(3000)
    world.batch_set(ids[1:], ChildOf(ids[:-1]))
    assert len(list(world.new_query(ChildOf))) == 1
    with pytest.raises(ValueError, match="cycle"):
        world.set(ids[0], ChildOf(ids[-1]))
    with pytest.raises(ValueError, match="cycle"):
        world.batch_set(ids[:2], ChildOf(ids[1::-1]))
    with world.defer():
        world.despawn(ids[0])
        world.spawn(ChildOf(ids[5]))
    assert world.new_query().count() == 0


def test_a_staged_cycle_is_refused_when_the_scope_closes(world):
    a, b = world.batch_spawn(2)
    with pytest.raises(ValueError, match="cycle"), world.defer():
        world.set(a, ChildOf(b))
        world.set(b, ChildOf(a))
    assert not world.has(b, ChildOf)
