"""Commands on single blocks: placing them, their states, and what their entities hold."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from tecs.ecs import info_of

from ...rules import BlockEntity
from ...scene.cells import CellEdit, build_component, cell_box, data_text, plain_data
from ...scene.editing import component_names, components_on, fields_of
from ...world import Box, Cell, as_cell
from ._cells import CellEditor, array_edit
from ._doors import door_repair, other_half
from ._history import History

Tables = dict[str, dict[str, Any]]  # the fields of components, by name


class BlockCommands:
    def __init__(self, history: History, cells: CellEditor) -> None:
        self._history, self._cells = history, cells

    def _block(self, name_or_value: str | int) -> Any:
        try:
            return self._cells.layers.voxels.blocks[name_or_value]
        except KeyError as error:
            raise ValueError(error.args[0]) from None

    def place_block(self, cell: Iterable[int], block: str | int, /, **state: Any) -> None:
        """Put a block in a cell, by its name or any of its values. A door gets both halves.

        `app.blocks.state_to_place` gives the state that suits a ray's hit.
        """
        layers, at = self._cells.layers, as_cell(cell, "cell")
        found = self._block(block)
        start = int(found if isinstance(block, str) else block)
        value = layers.voxels.blocks.with_state(start, **state)
        if half := other_half(layers.colors.palette, value):
            there = layers.value_at((at[0], at[1] + half.rise, at[2]))
            if layers.colors.palette.solid[there] and there not in found:
                raise ValueError(f"There is no room for the other half of the {found.name}")
        with self._history.step(f"Place {found.name}"):
            for edit in self._cells.images(self._whole(at, value)):
                self._cells.apply("Place", edit)
                if mended := door_repair(layers, edit, building=False):
                    self._cells.apply("Place", mended)

    def _whole(self, cell: Cell, value: int) -> CellEdit:
        """Return the edit that sets a cell, and the other half of a door with it."""
        half = other_half(self._cells.layers.colors.palette, value)
        values, rise = half.column(value) if half else ([value], 0)
        lowest = cell[1] + rise
        box = Box((cell[0], lowest, cell[2]), (cell[0] + 1, lowest + len(values), cell[2] + 1))
        return array_edit(
            box, np.ones(box.size, bool), np.array(values, np.uint16).reshape(box.size)
        )

    def set_block_state(self, cell: Iterable[int], /, **state: Any) -> None:
        """Change some keys of the state of the block in a cell. A door's other half follows."""
        at, layers = as_cell(cell, "cell"), self._cells.layers
        block = self._block(old := layers.value_at(at))
        value = layers.voxels.blocks.with_state(old, **state)
        before = other_half(layers.colors.palette, old)
        after = other_half(layers.colors.palette, value)
        if before and after and before.rise != after.rise:
            raise ValueError(f"The halves of the {block.name} cannot change places")
        self._cells.apply(f"Set {', '.join(state)}", self._whole(at, value))

    def _plain(self, entity: int, name: str, value: Any) -> dict[str, Any]:
        fields = fields_of(self._history.app.world, entity, name, value)
        return {field: plain for field, plain, editable in fields if editable}

    def _settable(self) -> set[str]:
        return set(component_names()) - {info_of(BlockEntity).name}

    def live_components(self, box: Box) -> dict[Cell, str]:
        """Return what the block entities in a box hold, where a game has run and made some."""
        world, layers, found = self._history.app.world, self._cells.layers, {}
        entities = world.new_query(BlockEntity, include_disabled=True).entities()
        if not len(entities):
            return {}
        marks, settable = world.gather(entities, BlockEntity), self._settable()
        inside = ((marks.cell >= box.lo) & (marks.cell < box.hi)).all(axis=1)
        for entity in entities[inside].tolist():
            mark = world.get(entity, BlockEntity)
            assert mark is not None
            cell = tuple(mark.cell.tolist())
            block = layers.voxels.blocks.get(layers.value_at(cell))
            if block is not None and mark.block in block and not mark.removed:
                names = (name for name in components_on(world, entity) if name in settable)
                tables = {name: self._plain(entity, name, None) for name in names}
                found[cell] = data_text(tables)
        return {cell: text for cell, text in found.items() if text}

    def _saved(self, cell: Cell) -> Tables:
        box = cell_box(cell)
        text = self._cells.layers.data_in(box).get(cell) or self.live_components(box).get(cell)
        tables: Tables = json.loads(text or "{}")
        return tables

    def block_components(self, cell: Iterable[int]) -> Tables:
        """Return the fields that a cell's block entity will start with, by component.

        Without the game, only those that were set are known.
        """
        at, tables = as_cell(cell, "cell"), {}
        block = self._cells.layers.voxels.blocks.get(self._cells.layers.value_at(at))
        made = block.components() if block is not None and block.components else ()
        settable = self._settable()
        for part in made if isinstance(made, Iterable) else [made]:
            value = part() if isinstance(part, type) else part
            if (name := info_of(type(value)).name) in settable:
                tables[name] = self._plain(0, name, value)
        return tables | self._saved(at)

    def set_block_field(self, cell: Iterable[int], component: str, field: str, value: Any) -> None:
        """Set a field for the entity of the block in a cell, such as what a chest holds."""
        at = as_cell(cell, "cell")
        held = self._cells.layers.value_at(at)
        block = self._block(held)
        tables = self.block_components(at)
        if component not in tables:
            known = ", ".join(tables) or "none"
            raise ValueError(f"The {block.name} has no component {component!r}; it has {known}")
        fields = {**tables[component], field: plain_data(value)}
        build_component(component, fields)  # which raises for a bad field or value
        data = {at: data_text({**self._saved(at), component: fields})}
        edit = array_edit(cell_box(at), np.ones((1, 1, 1), bool), held, data=data, attach=False)
        self._cells.apply(f"Set {component}.{field}", edit)
