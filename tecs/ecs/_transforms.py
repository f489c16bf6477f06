"""Derives `Transform3D` from parents, and `DrawnTransform3D` from the last two fixed steps.

Both passes compare write counts first, so a frame in which nothing moved costs no NumPy call.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..support import lazy_module
from ._archetype import Archetype
from ._builtin import (
    Carried,
    ChildOf,
    DrawnTransform3D,
    Interpolated,
    LastStep,
    RelativeTransform3D,
    Transform3D,
    drawn_type,
)
from ._component import info_of
from ._entities import INDEX_MASK
from ._interpolation import Interpolation, Pose
from ._rows import fill

if TYPE_CHECKING:
    from . import _kernels
    from ._world import World
else:
    _kernels = lazy_module(f"{__package__}._kernels")

_WORLD = info_of(Transform3D)


def _pose(archetype: Archetype, component: type) -> Pose:
    return [array[: archetype._length] for array in archetype._columns[component].arrays]


def _identity(count: int) -> Pose:
    return [
        np.tile(np.frombuffer(packed, field.dtype), (count, 1))
        for field, packed in zip(_WORLD.fields, _WORLD.pack(Transform3D()), strict=True)
    ]


def _store(archetype: Archetype, component: type, pose: Pose) -> None:
    """Write a column, and mark it only if that changed it."""
    for array, values in zip(_pose(archetype, component), pose, strict=True):
        if not np.array_equal(array, values):
            array[:] = values
            archetype._columns[component].writes += 1


class Forest:
    """All children, then their topmost parents, numbered as the rows of one flat pose."""

    def __init__(self, world: "World", archetypes: list[Archetype]) -> None:
        ends = np.cumsum([len(a) for a in archetypes]).tolist()
        self.spans = [
            (a, slice(end - len(a), end)) for a, end in zip(archetypes, ends, strict=True)
        ]
        self.entities = np.concatenate([a.entities for a in archetypes])
        parents = np.concatenate([_pose(a, ChildOf)[0] for a in archetypes])
        count = self.count = len(parents)
        slots = np.full(world._table.used, -1, np.int64)
        slots[self.entities & INDEX_MASK] = np.arange(count)
        self.parents = slots[parents & INDEX_MASK]
        tops = self.parents < 0
        self.roots, which = np.unique(parents[tops], return_inverse=True)
        self.parents[tops] = count + which
        self.order = np.empty(count, np.int64)
        _kernels.parents_first(self.parents, self.order, np.zeros(count, bool))
        self.local, self.pose = _identity(count), _identity(count + len(self.roots))
        self.find_roots(world)

    def find_roots(self, world: "World") -> None:
        self.homes = world._groups(self.roots)
        self.root_structure = sum(a._moves for a, _, _ in self.homes)

    def compose(self, drawn: bool, overrides: dict[Archetype, Pose]) -> None:
        tops = [array[self.count :] for array in self.pose]
        for archetype, rows, places in self.homes:
            if archetype.has(Transform3D):
                source = _pose(archetype, drawn_type(archetype) if drawn else Transform3D)
                for top, array in zip(tops, source, strict=True):
                    fill(top, places, array.take(rows, 0))
            else:
                for top, array in zip(tops, _identity(1), strict=True):
                    top[places] = array
        for archetype, span in self.spans:
            source = overrides.get(archetype) or _pose(archetype, RelativeTransform3D)
            for local, array in zip(self.local, source, strict=True):
                local[span] = array
        _kernels.compose(self.order, self.parents, *self.local, *self.pose)

    def below_interpolated(self) -> NDArray[np.bool_]:
        """Return which children are `Interpolated` or have such an ancestor."""
        marks = np.zeros(len(self.pose[0]), bool)
        for archetype, _, places in self.homes:
            marks[self.count :][places] = archetype.has(Interpolated)
        for archetype, span in self.spans:
            marks[span] = archetype.has(Interpolated)
        _kernels.inherit(self.order, self.parents, marks)
        return marks[: self.count]


class Transforms:
    """The two systems, and the counts that they last saw."""

    def __init__(self, world: "World") -> None:
        def query(*include: type, exclude: tuple[type, ...] = ()) -> Any:
            return world.new_query(*include, exclude=exclude, include_disabled=True)

        self._world = world
        self._children = query(ChildOf, RelativeTransform3D, Transform3D)
        self._smooth = query(Interpolated, Transform3D, LastStep, DrawnTransform3D)
        self._unprepared = [query(Interpolated, exclude=(c,)) for c in (LastStep, DrawnTransform3D)]
        self._retired = query(LastStep, exclude=(Interpolated,))
        self._carried = query(Carried)
        self._forest: Forest | None = None
        self._structure = self._composed = 0
        self._layout = self._marked = 0  # counts changes to the forest or its roots' archetypes
        self._drawn: tuple[int, int] | None = None
        self.steps = Interpolation(self._smooth, self._children)
        needy = self._children, self._smooth, self._retired, *self._unprepared
        self.wakers = [query.archetypes for query in needy]

    def leave_alone(self, component: type) -> None:
        """Treat entities with this component as roots, because another system places them."""
        self._children._exclude |= {info_of(component)}
        self._children._matching[:] = [a for a in self._children._matching if not a.has(component)]
        self._structure = -1
        self.steps.forget_layout()

    def hierarchy(self, dt: float) -> None:
        forest = self._current_forest()
        if forest is None or self._writes(forest) == self._composed:
            return
        forest.compose(False, {})
        for archetype, span in forest.spans:
            _store(archetype, Transform3D, [array[span] for array in forest.pose])
        self._composed = self._writes(forest)

    def between_steps(self, dt: float) -> None:
        """Do the part of both passes that a fixed step can see."""
        self.hierarchy(dt)
        if self._any_interpolated():
            self._prepare()

    def _any_interpolated(self) -> bool:
        return bool(
            self._unprepared[0]._matching or self._smooth._matching or self._retired._matching
        )

    def interpolation(self, dt: float) -> None:
        if not self._any_interpolated():
            return
        self._prepare()
        changed, forest = self.steps.blend(self._world._clock.time.fraction), self._forest
        if forest is None or not (self._carried.count() or self.steps.child_poses):
            return
        if changed or self._drawn != (self._layout, self._writes(forest)):
            forest.compose(True, self.steps.child_poses)
            for archetype, span in forest.spans:
                if archetype.has(DrawnTransform3D):
                    _store(archetype, DrawnTransform3D, [array[span] for array in forest.pose])
            self._drawn = self._layout, self._writes(forest)

    def _current_forest(self) -> Forest | None:
        structure = 0
        for archetype in self._children._matching:
            structure += archetype._moves + archetype._columns[ChildOf].writes
        forest = self._forest
        if structure != self._structure:
            filled = [archetype for archetype in self._children._matching if archetype._length]
            self._forest = Forest(self._world, filled) if filled else None
        elif forest and forest.root_structure != sum(a._moves for a, _, _ in forest.homes):
            forest.find_roots(self._world)
        else:
            return forest
        self._structure, self._composed = structure, -1
        self._layout += 1
        return self._forest

    def _writes(self, forest: Forest) -> int:
        total = 0
        for archetype, _ in forest.spans:
            columns = archetype._columns
            total += columns[RelativeTransform3D].writes + columns[Transform3D].writes
        for archetype, _, _ in forest.homes:
            if column := archetype._columns.get(Transform3D):
                total += column.writes
        return total

    def _prepare(self) -> None:
        """Give `DrawnTransform3D` to the entities that need it, and take it from the others."""
        world = self._world
        for query in self._unprepared:
            if query.count():
                world.batch_set(query.entities(), LastStep, DrawnTransform3D)
        if self._retired.count():
            entities = self._retired.entities()
            world.batch_remove(entities, LastStep)
            world.batch_remove(entities, DrawnTransform3D)
        forest = self._current_forest()
        if self._marked == self._layout:
            return
        wanted = forest.entities[forest.below_interpolated()] if forest else np.empty(0, np.int64)
        carried = self._carried.entities()
        stale = np.setdiff1d(carried, wanted, assume_unique=True)
        world.batch_remove(stale, Carried)
        for archetype, _, places in world._groups(stale):
            if not archetype.has(Interpolated):
                world.batch_remove(stale[places], DrawnTransform3D)
        world.batch_set(np.setdiff1d(wanted, carried, assume_unique=True), Carried)
        self._current_forest()
        self._marked = -1 if world._deferring else self._layout
