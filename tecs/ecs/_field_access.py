"""One field of one entity as plain numbers, for systems that visit a single entity every frame."""

from typing import Any

from ._builtin import Transform3D
from ._component import info_of
from ._entities import INDEX_MASK
from ._world import World


class FieldAccess:
    """It makes no array and no component value, and so is several times quicker than `get`."""

    def __init__(self, component: type, name: str) -> None:
        self._info = info_of(component)
        self._component, self._number = self._info.cls, self._info.field_names.index(name)
        self._field = field = self._info.fields[self._number]
        self._stride, self._unpack = field.stride, field.format.unpack_from

    def read(self, world: World, entity: int) -> tuple[Any, ...] | None:
        """Return the field's numbers, or None where `get` would."""
        table, index = world._table, entity & INDEX_MASK
        if index >= table.used or table.id_at[index] != entity:
            return None
        column = world._archetypes[table.archetype_at[index]]._columns.get(self._component)
        if column is None:
            return None
        return self._unpack(column.raw[self._number], table.row_at[index] * self._stride)

    def write(self, world: World, entity: int, numbers: tuple[Any, ...]) -> None:
        """Write it as through `get_mut`. Raises KeyError if the entity lacks the component."""
        archetype, row = world._locate(entity)
        column, field = archetype._column(self._component), self._field
        self._info.check_writable()
        if self._info in world._pending.values:
            value = numbers if field.shape else numbers[0]
            setattr(world.get_mut(entity, self._component), field.name, value)
            return
        field.format.pack_into(column.raw[self._number], row * self._stride, *numbers)
        column.writes += 1


POSITION, ROTATION = FieldAccess(Transform3D, "position"), FieldAccess(Transform3D, "rotation")
