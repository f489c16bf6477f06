"""A run of table slots that mirrors one archetype's rows, or one `MeshInstances`.

A slot belongs to a row, not to an entity. Every column is compared with what the row last held and
only the differences are written, so spawning, despawning and editing all take the same path.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import differing_rows, identities
from ...gfx import (
    Bounds3D,
    BoundSkin,
    DrawOptions,
    Floats,
    MeshMorph,
    MeshSkin,
    PartOf,
    ShaderValue,
    Tint,
    UvTransform,
)
from ...support import lazy_module, log, repeating
from ._kinds import Kinds
from ._layout import (
    BOUND,
    CASTS,
    CULL,
    LINEAR,
    MORPH,
    MORPH_COUNT,
    MOVES_SKIN,
    PAGE,
    PICKABLE,
    SKIN,
    TINT,
    UPLOAD,
    UV_PLACE,
)
from ._shape import Source
from ._table import Table

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

Array = NDArray[Any]
Placements = tuple[Array, Array, Array]  # position, rotation and scale
LOOKS = (
    Tint,
    UvTransform,
    ShaderValue,
    DrawOptions,
    PartOf,
    Bounds3D,
    MeshSkin,
    MeshMorph,
    BoundSkin,
)
NO_PARENT = np.empty((0, 4), np.float32)
_PLAIN_LOOK = np.array([1, 1, 1, 1, 0, 0, 1, 1, 0], np.float32)  # from TINT to UV_ROTATION


class Run:
    def __init__(self, table: Table, kinds: Kinds, source: Source, *, is_set: bool = False) -> None:
        self._table, self._kinds, self._source, self._is_set = table, kinds, source, is_set
        self._kernels = repeating(_kernels)
        self._pages: NDArray[np.int32] = np.empty(0, np.int32)
        self.slots: NDArray[np.intp] = np.empty(0, np.intp)
        self._last: dict[Any, Array] = {}
        self._transforms: Placements = np.empty(0, "f8"), np.empty(0, "f4"), np.empty(0, "f4")
        self._given = self._flat = self._transforms  # what `place` last had, and flat views of it

    def resize(self, length: int) -> None:
        old, table = len(self.slots), self._table
        if length == old:
            return
        count = -(-length // PAGE)
        if length < old:
            table.give_back(self.slots[length:], self._pages[count:].tolist())
            self._pages, self.slots = self._pages[:count], self.slots[:length]
            self._last = {key: values[:length] for key, values in self._last.items()}
            for key, values in self._last.items():
                if values.dtype == object:
                    self._last[key] = values.copy()  # or the dropped rows would stay alive
            return
        taken = np.array(table.take_pages(count - len(self._pages)), np.int32)
        self._pages, rows = np.concatenate([self._pages, taken]), np.arange(old, length)
        added = self._pages[rows // PAGE] * PAGE + rows % PAGE
        self.slots = np.concatenate([self.slots, added])
        table.floats[added, TINT:SKIN] = _PLAIN_LOOK
        table.words[added, SKIN:LINEAR] = (-1, -1, 0)
        table.flags[added] = CASTS | PICKABLE
        position, rotation, scale = self._transforms
        if len(position) < 3 * length:
            room = length + length // 4
            grown = np.resize(position, 3 * room), np.resize(rotation, 4 * room)
            self._transforms = (*grown, np.resize(scale, 3 * room))

    def _changed(self, key: Any, values: Array) -> Array:
        """Return the rows of `values` that differ from last time, new rows included."""
        last = self._last.get(key, values[:0])
        differing = differing_rows(last, values)
        if len(last) < len(values) or len(differing) > len(values) // 4:
            self._last[key] = values.copy()
            if len(differing) > len(values) // 4 and values.dtype != object:
                return np.arange(len(values))
            return np.concatenate([differing, np.arange(len(last), len(values))])
        last[differing] = values[differing]
        return differing

    def _mirror(
        self, key: Any, values: Array, needs: int, write: Callable[[Array, Array], None]
    ) -> None:
        """Pass `write` the slots whose value changed, and their values. One row may serve all."""
        rows = self._changed(key, values)
        if len(rows):
            slots = self.slots if len(values) < len(self.slots) else self.slots[rows]
            write(slots, values[rows])
            self._table.touch(slots, needs)

    def write_tints(self, tints: Array) -> None:
        self._write_floats(Tint, tints, TINT)

    def write_values(self, values: Array) -> None:
        self._mirror(ShaderValue, values, 0, self._table.write_values)

    def _write_floats(self, key: Any, values: Array, first: int) -> None:
        def write(slots: Array, changed: Array) -> None:
            self._table.floats[slots, first : first + changed.shape[1]] = changed

        self._mirror(key, values, UPLOAD, write)

    def write_looks(self, entities: Array, columns: Mapping[type, Any]) -> None:
        """Bring all but the transforms up to date. `columns` holds the components that exist."""
        table = self._table

        def write_options(slots: Array, options: Array) -> None:
            casts, pickable, distance = options.T
            chosen = (casts * CASTS + pickable * PICKABLE).astype(np.uint8)
            table.flags[slots] = table.flags[slots] & ~np.uint8(CASTS | PICKABLE) | chosen
            table.reach[slots] = np.where(distance < 1e19, distance * np.abs(distance), np.inf)

        reported = columns[PartOf].owner if PartOf in columns else entities
        self._mirror(PartOf, reported, 0, table.entities.__setitem__)
        if self._is_set:
            table.sets[self.slots] = entities[0]
        elif Tint in columns:
            self.write_tints(columns[Tint].color)
        if ShaderValue in columns and not self._is_set:
            self.write_values(columns[ShaderValue].value)
        if uv := columns.get(UvTransform):
            self._write_floats(
                UvTransform, np.column_stack([uv.offset, uv.scale, uv.rotation]), UV_PLACE
            )
        if draw := columns.get(DrawOptions):
            options = [draw.casts_shadow, draw.is_pickable, draw.max_draw_distance]
            self._mirror(
                DrawOptions, np.column_stack(options).astype(float), CULL | BOUND, write_options
            )
        regrouped = self._write_kinds(columns)
        self._write_bounds(columns.get(Bounds3D), regrouped)
        self._write_poses(columns, regrouped)

    def _slots_of(self, rows: Array) -> Array:
        return self.slots if self._is_set else self.slots[rows]

    def _write_kinds(self, columns: Mapping[type, Any]) -> Array:
        values = [columns.get(key) for key in self._source.keys]
        objects = {i: column for i, column in enumerate(values) if isinstance(column, np.ndarray)}
        rows = np.unique(np.concatenate([self._changed(i, c) for i, c in objects.items()]))
        if not len(rows):
            return rows
        groups = np.zeros(len(rows), np.intp)
        for column in objects.values():
            addresses = identities(column[rows])
            if (addresses != addresses[0]).any():
                groups = groups * len(rows) + np.unique(addresses, return_inverse=True)[1]
                groups = np.unique(groups, return_inverse=True)[1]
        examples = np.empty(groups.max() + 1, np.intp)
        examples[groups] = rows
        kinds, spheres = np.zeros(len(examples), np.int32), np.full((len(examples), 4), np.nan)
        margins = np.zeros(len(examples), np.float32)
        try:
            for group, row in enumerate(examples):
                keys = (objects[i][row] if i in objects else v for i, v in enumerate(values))
                kinds[group] = kind = self._kinds.index_of(self._source.levels(*keys))
                if shape := self._kinds.full_shape(kind):
                    spheres[group] = shape.sphere
                    margins[group] = shape.vertex_reach
        except BaseException:
            self._last.clear()  # so that the rows are looked at again once the fault is mended
            raise
        slots, table = self._slots_of(rows), self._table
        table.kinds[slots] = kinds[groups]
        table.local[slots] = spheres[groups]
        table.regrouped = True
        table.margins[slots] = margins[groups]
        self._place_again(rows)
        return rows

    def _write_bounds(self, bounds: Any, regrouped: Array) -> None:
        if bounds is None:
            return
        spheres = np.column_stack([bounds.center, bounds.radius])
        rows = np.concatenate([self._changed(Bounds3D, spheres), regrouped])
        if len(rows):
            slots, given = self._slots_of(rows), spheres[0] if self._is_set else spheres[rows]
            self._table.local[slots] = np.where(self._table.kinds[slots, None] > 0, given, np.nan)
            self._place_again(rows)

    def _write_poses(self, columns: Mapping[type, Any], regrouped: Array) -> None:
        holder = BoundSkin if BoundSkin in columns else MeshSkin
        present = [key for key in (holder, MeshMorph) if key in columns]
        if not present:
            return
        rows = np.unique(
            np.concatenate([regrouped, *(self._changed(k, columns[k]) for k in present)])
        )
        if not len(rows):
            return
        table, slots = self._table, self._slots_of(rows)

        def blocks(key: type) -> Array:
            found: Any = columns[key][rows] if key in columns else [None] * len(rows)
            found = [bound.skin for bound in found] if key is BoundSkin else found
            return np.array(
                [(block.pool_offset, len(block)) if block else (-1, 0) for block in found]
            ).T

        (skin, joints), (morph, weights) = blocks(holder), blocks(MeshMorph)
        self._kinds.refresh()
        needed = self._kinds.joint_counts[table.kinds[slots]]
        if ((joints > 0) & (joints < needed)).any():
            log.warning("A mesh uses more joints than its MeshSkin has, so it is drawn unskinned")
        table.words[slots, SKIN] = skin = np.where((needed > 0) & (joints >= needed), skin, -1)
        table.words[slots, MORPH] = morph
        table.words[slots, MORPH_COUNT] = weights + (MOVES_SKIN if self._is_set else 0)
        table.posed[slots] = (skin >= 0) | (morph >= 0)
        table.regrouped = True
        self._place_again(rows)

    def _place_again(self, rows: Array) -> None:
        """Make `place` see these rows as rescaled."""
        scales = self._transforms[2][: len(self.slots) * 3].reshape(-1, 3)
        scales[slice(None) if self._is_set else rows] = np.nan

    @property
    def is_skinned(self) -> bool:
        return bool(len(self.slots) and self._table.words[self.slots[0], SKIN] >= 0)

    def place(
        self, at: Placements, origin: Floats, *, parent: Array = NO_PARENT, force: bool = False
    ) -> None:
        """Write the matrices that changed. `at` is contiguous, and may have spare rows."""
        table, count = self._table, len(self.slots)
        position, rotation, scale = at
        if len(position) < count or len(rotation) < count or len(scale) < count:
            raise IndexError(f"{count} copies need as many transforms, not {list(map(len, at))}")
        given = self._given
        if position is not given[0] or rotation is not given[1] or scale is not given[2]:
            self._given = position, rotation, scale
            self._flat = position.ravel(), rotation.ravel(), scale.ravel()
        now, last = self._flat, self._transforms
        if self._kernels.place(self._pages, count, now, last, force, origin, parent, table.slots):
            table.changed = True
