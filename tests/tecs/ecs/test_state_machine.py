"""Random operations, instant, staged, batched, saved and loaded, against plain dictionaries."""

import contextlib
import copy

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import tecs
from tecs import ChildOf, EntityKey, Name


@tecs.component
class Point:
    at: tecs.Vec3 = (7, 8, 9)


@tecs.component(requires=[Point((5, 6, 7))])
class Bag:
    label: str = "0"


@tecs.component(requires=[Bag])
class Flag:
    pass


@tecs.relationship()
class Likes:
    whom: int


MAKE = {
    Point: lambda n: Point((n, n + 1, n + 2)),
    Bag: lambda n: Bag(str(n)),
    Name: lambda n: Name(str(n)),
    Flag: lambda n: Flag(),
}
READ = {Point: lambda v: v.at[2] - 2, Bag: lambda v: int(v.label), Name: int, Flag: lambda v: 0}
REQUIRES = {Flag: {Bag: 0, Point: 5}, Bag: {Point: 5}}

kinds = st.sampled_from([Point, Point, Bag, Name, Flag])
picks = st.integers(0, 5)
values = st.dictionaries(kinds, st.integers(10, 99), max_size=3)
some = st.one_of(st.lists(picks, max_size=4), kinds)
operations = st.one_of(
    st.tuples(st.just("spawn"), values),
    st.tuples(st.just("batch_spawn"), st.integers(0, 3), values),
    st.tuples(st.just("set"), picks, values),
    st.tuples(st.just("remove"), picks, kinds),
    st.tuples(st.just("despawn"), picks),
    st.tuples(st.just("bump"), picks),
    st.tuples(st.just("batch_set"), some, values),
    st.tuples(st.just("batch_remove"), some, kinds),
    st.tuples(st.just("batch_despawn"), some),
    st.tuples(st.just("adopt"), picks, picks),
    st.tuples(st.just("like"), picks, picks, st.booleans()),
    st.tuples(st.just("key"), picks, st.sampled_from("ab")),
)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world, self.model, self.issued, self.pointed = tecs.World(), {}, set(), set()
        self.queries = {kind: self.world.new_query(kind) for kind in MAKE}
        self.watch = self.world.new_query(
            Point, exclude=[Name], on_added=self.added, on_removed=self.removed
        )
        self.uncertain = False
        self.do_batch_spawn(3, {Point: 1})

    def added(self, entities):
        assert self.pointed.isdisjoint(entities.tolist())
        self.pointed.update(entities.tolist())

    def removed(self, entities):
        self.world.gather(entities, Point)
        assert self.pointed.issuperset(entities.tolist())
        self.pointed.difference_update(entities.tolist())

    def pick(self, n):
        return list(self.model)[n % len(self.model)]

    def choose(self, which):
        if isinstance(which, list):
            ids = list(dict.fromkeys(map(self.pick, which)))
            return ids, ids
        self.uncertain |= bool(self.world._scopes.staged)
        return self.queries[which], [e for e, has in self.model.items() if which in has]

    def give(self, entity, given):
        has = self.model.setdefault(entity, {})
        new = [kind for kind in given if kind not in has]
        has.update({kind: 0 if kind is Flag else n for kind, n in given.items()})
        for kind in new:
            for other, n in REQUIRES.get(kind, {}).items():
                has.setdefault(other, n)

    def kill(self, entity):
        self.model.pop(entity, None)
        for other, has in list(self.model.items()):
            has.get(Likes, {}).pop(entity, None)
            if has.get(ChildOf) == entity:
                self.kill(other)

    def do_spawn(self, given):
        entity = self.world.spawn(*(MAKE[kind](n) for kind, n in given.items()))
        assert entity not in self.issued
        self.issued.add(entity)
        self.give(entity, given)

    def do_batch_spawn(self, count, given):
        for entity in self.world.batch_spawn(count, *(MAKE[k](n) for k, n in given.items())):
            assert entity not in self.issued
            self.issued.add(int(entity))
            self.give(int(entity), given)

    def do_set(self, n, given):
        self.world.set(self.pick(n), *(MAKE[kind](n) for kind, n in given.items()))
        self.give(self.pick(n), given)

    def do_remove(self, n, kind):
        self.world.remove(self.pick(n), kind)
        self.model[self.pick(n)].pop(kind, None)

    def do_despawn(self, n):
        self.world.despawn(self.pick(n))
        self.kill(self.pick(n))

    def do_bump(self, n):
        entity = self.pick(n)
        if not self.uncertain and (point := self.world.get_mut(entity, Point)):
            point.at += 1
            if Point in self.model[entity]:
                self.model[entity][Point] += 1

    def do_batch_set(self, which, given):
        selection, ids = self.choose(which)
        self.world.batch_set(selection, *(MAKE[kind](n) for kind, n in given.items()))
        for entity in ids:
            self.give(entity, given)

    def do_batch_remove(self, which, kind):
        selection, ids = self.choose(which)
        self.world.batch_remove(selection, kind)
        for entity in ids:
            self.model[entity].pop(kind, None)

    def do_batch_despawn(self, which):
        selection, ids = self.choose(which)
        self.world.batch_despawn(selection)
        for entity in ids:
            self.kill(entity)

    def do_adopt(self, a, b):
        child = ancestor = self.pick(a)
        ancestor = parent = self.pick(b)
        while ancestor not in (None, child):
            ancestor = self.model[ancestor].get(ChildOf)
        if ancestor is None:
            self.world.set(child, ChildOf(parent))
            self.model[child][ChildOf] = parent
        elif not self.world._scopes.staged:
            with pytest.raises(ValueError, match="cycle"):
                self.world.set(child, ChildOf(parent))

    def do_like(self, a, b, on):
        entity, target = self.pick(a), self.pick(b)
        likes = self.model[entity].setdefault(Likes, {})
        (self.world.set if on else self.world.remove)(entity, Likes(target))
        likes.setdefault(target) if on else likes.pop(target, None)

    def do_key(self, n, key):
        entity = self.pick(n)
        free = all(has.get(EntityKey) != key or e == entity for e, has in self.model.items())
        if free and self.world.by_key(key) in (None, entity):
            self.world.set(entity, EntityKey(key))
            self.model[entity][EntityKey] = key
        elif not self.world._scopes.staged:
            with pytest.raises(ValueError, match="already in use"):
                self.world.set(entity, EntityKey(key))

    @rule(steps=st.lists(operations, min_size=3, max_size=10), deferred=st.booleans())
    def operate(self, steps, deferred):
        self.uncertain = False
        with self.world.defer() if deferred else contextlib.nullcontext():
            for name, *arguments in steps:
                if not self.model:
                    self.do_batch_spawn(3, {Point: 1})
                getattr(self, f"do_{name}")(*arguments)

    @rule(steps=st.lists(operations, max_size=3))
    def roll_back(self, steps):
        data, kept = self.world.save_snapshot(), copy.deepcopy((self.model, self.issued))
        self.operate(steps, False)
        self.world.load_snapshot(data)
        self.model, self.issued = kept

    @invariant()
    def agrees(self):
        world, model = self.world, self.model
        for entity in self.issued:
            has = model.get(entity, {})
            assert world.is_alive(entity) == (entity in model)
            found = {k: READ[k](world.get(entity, k)) for k in MAKE if world.has(entity, k)}
            assert found == {kind: has[kind] for kind in MAKE if kind in has}
            assert world.get(entity, EntityKey) == has.get(EntityKey)
            assert world.targets(entity, Likes) == tuple(has.get(Likes, ()))
            assert world.has(entity, Likes) == bool(has.get(Likes))
            children = [e for e in sorted(model) if model[e].get(ChildOf) == entity]
            assert world.children(entity).tolist() == children
        for kind, query in self.queries.items():
            assert sorted(query.entities()) == [e for e in sorted(model) if kind in model[e]]
        for key in "ab":
            owners = [e for e, has in model.items() if has.get(EntityKey) == key]
            assert [world.by_key(key)] == (owners or [None])
        assert self.pointed == set(self.watch.entities().tolist())
        ids = [e for e in model if Point in model[e]]
        assert np.array_equal(world.gather(ids, Point).at[:, 0], [model[e][Point] for e in ids])


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=60, stateful_step_count=10)
