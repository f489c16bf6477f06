"""`Blocks`: defines blocks and looks them up. The palette's roles are the only record of them."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import index
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import uninterrupted

from ..model import BlockState, Liquid, State, StateValue, as_orientation
from ._block import VALUES, Block, as_values, nearest_state
from ._definition import Definition, roles_of
from ._icon import draw_icon
from ._names import unknown
from ._placing import aimed_state, oriented_state
from ._rule_calls import RuleCalls
from ._seams import Cells, Roles
from ._signatures import check_call
from ._state_arrays import state_arrays


class Blocks(RuleCalls):
    """The blocks of one world: `voxels.blocks`, or `app.blocks`.

    It holds those that the game has added, and any others that came with a loaded file. Iterating
    gives each `Block`, and `in` takes a name or a value.
    """

    def __init__(self, palette: Roles) -> None:
        super().__init__(palette)
        self.locate: Callable[[str | os.PathLike[str]], Path] = Path  # finds a texture's file
        self._voxels: Callable[[], Cells | None] = lambda: None
        self._revision = -1  # the palette's `block_revision` that the look-ups follow
        self._by_name: dict[str, Block] = {}
        self._by_value: dict[int, Block] = {}

    def bound_to(self, voxels: Cells) -> "Blocks":
        """Note whose cells the palette describes."""
        if self._voxels() is not voxels:
            self._voxels = weakref.ref(voxels)
        return self

    def add(
        self,
        name: str,
        *,
        color: Any = None,
        texture: Any = None,
        shape: Any = "cube",
        solid: bool | Callable[[dict[str, Any]], bool] | None = None,
        cutout: bool | None = None,
        states: Mapping[str, Iterable[StateValue]] | None = None,
        light: Any = 0,
        light_filter: int | Iterable[int] | None = None,
        liquid: Liquid | None = None,
        floods: Block | str | None = None,
        falls: bool = False,
        climbable: bool | None = None,
        components: Callable[[], Any] | None = None,
        data: Any = None,
        **material: Any,
    ) -> Block:
        """Define a block, and give each of its states a value of the palette.

        `color`, `texture`, `shape`, `solid` and `light` may each be a function of the state's
        dictionary. `material` takes the fields of `RoleMaterial`. Unless you say otherwise, all
        but liquids and crosses are solid, only ladders are climbable, and a cross, ladder, door or
        pane is cut out if its texture has holes.

        Raises ValueError or TypeError for a bad argument and AssetError for a texture that cannot
        be read, and then adds nothing.
        """
        if not isinstance(name, str):
            raise TypeError(f"A block's name is a string, not {name!r}")
        if not name:
            raise ValueError("A block's name is not empty")
        if name in self._palette.defined_blocks and name in self:
            raise ValueError(f"There is already a block called {name!r}")
        held = self[name]._state_of if name in self else {}  # from a file
        try:
            if components is not None:
                check_call(
                    components, 0, "components is a function that returns them, with no arguments"
                )
            definition = Definition(
                name, color, texture, shape, solid, cutout, states, light, light_filter,
                liquid, self._liquid_name(floods), falls, climbable, material,
            )  # fmt: skip
            room = VALUES - 1 - len(self._palette) + len(held)
            choices, roles = roles_of(definition, room, self.locate)
            places = {role.block.state: i for i, role in enumerate(roles) if role.block}
            taken = {value: places[nearest_state(state, choices)] for value, state in held.items()}
            return self._define(name, roles, taken, components, data)
        except Exception as error:
            if type(error) in (ValueError, TypeError):
                error.args = (f"Block {name!r}: {error}",)
            else:
                error.add_note(f"while adding the block {name!r}")
            raise

    @uninterrupted
    def _define(
        self, name: str, roles: list[Any], held: dict[int, int], components: Any, data: Any
    ) -> Block:
        revision = self._revision + len(roles)
        values = self._palette.define_block(name, roles, held)
        if not held and self._palette.block_revision == revision:  # nothing else has changed
            states = {value: role.block.state for value, role in zip(values, roles, strict=True)}
            self._by_name[name] = new = Block(values[0], name, states)
            self._by_value |= dict.fromkeys(values, new)
            self._revision = revision
        block = self[name]
        block.components, block.data = components, data
        if self.runner is not None:
            self.runner.notice_definitions()
        return block

    def _liquid_name(self, floods: Block | str | None) -> str | None:
        if floods is None:
            return None
        if isinstance(floods, bool) or floods not in self:
            raise ValueError(
                unknown("floods takes a liquid block, and there is no", floods, self._by_name)
            )
        state = self._palette[self[floods]].block
        if state is None or state.liquid is None:
            raise ValueError(f"floods takes a liquid block, and {self[floods].name!r} is none")
        return state.name

    def _refresh(self) -> None:
        """Follow the palette. A `Block` stays the same object for as long as it keeps its value."""
        revision = self._palette.block_revision
        if revision == self._revision:
            return
        found: dict[str, dict[int, State]] = {}
        defaults: dict[str, int] = {}
        for value, role in self._palette.block_roles().items():
            assert role.block is not None
            found.setdefault(role.block.name, {})[value] = role.block.state
            if role.block.default:
                defaults.setdefault(role.block.name, value)
        by_name = {}
        for name, state_of in found.items():
            old, default = self._by_name.get(name), defaults.get(name, min(state_of))
            if old is None or old != default:
                by_name[name] = Block(default, name, state_of)
                if old is not None:
                    by_name[name].data, by_name[name].components = old.data, old.components
            else:
                by_name[name] = old
                if old._state_of != state_of:
                    old._set_states(state_of)
        self._by_value = {value: block for block in by_name.values() for value in block.values}
        self._by_name, self._revision = by_name, revision

    def __len__(self) -> int:
        self._refresh()
        return len(self._by_name)

    def __iter__(self) -> Iterator[Block]:
        self._refresh()
        return iter(list(self._by_name.values()))

    def __contains__(self, name_or_value: object) -> bool:
        self._refresh()
        return name_or_value in self._by_name or name_or_value in self._by_value

    def __repr__(self) -> str:
        return f"<Blocks: {len(self)}>"

    def __getitem__(self, name_or_value: str | int) -> Block:
        """Return the block with this name, or with this value among its states.

        Raises KeyError if there is none, as for air and plain colors.
        """
        if (block := self.get(name_or_value)) is not None:
            return block
        if isinstance(name_or_value, str):
            raise KeyError(unknown("There is no block", name_or_value, self._by_name))
        raise KeyError(f"Value {name_or_value} is {'no block' if name_or_value else 'air'}")

    def get(self, name_or_value: str | int) -> Block | None:
        """Like `blocks[name_or_value]`, but return None if there is no such block."""
        self._refresh()
        if isinstance(name_or_value, str):
            return self._by_name.get(name_or_value)
        if not isinstance(name_or_value, int | np.integer):
            raise TypeError(f"A block goes by its name or a value, not {name_or_value!r}")
        return self._by_value.get(int(name_or_value))

    def state(self, value: int | NDArray[np.integer]) -> dict[str, Any]:
        """Return a value's state as a new dictionary. It is empty for air and plain colors.

        For an array, it has an array for each key that all the values have. Raises ValueError if
        one of those is not a block's.
        """
        if isinstance(value, np.ndarray) and value.ndim:
            return state_arrays(self, self.get, value)
        block = self.get(index(value))
        if block is None:
            return {}
        return dict(block._state_of[index(value)])

    @overload
    def with_state(self, values: int, /, **state: Any) -> int: ...
    @overload
    def with_state(self, values: ArrayLike, /, **state: Any) -> NDArray[np.uint16]: ...
    def with_state(self, values: ArrayLike, /, **state: Any) -> int | NDArray[np.uint16]:
        """Return values with these keys of their states changed, and the other keys kept.

        Each new state is one value, or an array with one for each. Raises ValueError if one of the
        values is not a block's, or its block has no such key or choice.
        """
        if isinstance(values, int) and values in self and all(map(np.isscalar, state.values())):
            return self[values]._changed(values, state)
        given = as_values(values)
        arrays = {key: np.asarray(choice) for key, choice in state.items() if np.ndim(choice)}
        given, *columns = np.broadcast_arrays(given, *arrays.values())
        # Each different mix of a value and its new states is worked out once.
        codes = given.ravel().astype(np.int64)
        for column in columns:
            kinds, numbers = np.unique(column.ravel(), return_inverse=True)
            codes = np.unique(codes, return_inverse=True)[1] * len(kinds) + numbers
        _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        results = np.empty(len(firsts), np.uint16)
        for i, first in enumerate(firsts):
            value = int(given.flat[first])
            if (block := self.get(value)) is None:
                what = "no block" if value else "air"
                raise ValueError(f"Value {value} is {what}, and has no state")
            own = {key: column.flat[first] for key, column in zip(arrays, columns, strict=True)}
            results[i] = block._changed(value, state | own)
        changed = results[places].reshape(given.shape)
        return changed if changed.ndim else int(changed)

    def oriented(self, values: ArrayLike, orientation: int) -> NDArray[np.uint16]:
        """Return values with their states mirrored and turned, as `stamp` does it.

        Raises ValueError if a block lacks the state that it would need.
        """
        given, orientation = as_values(values), as_orientation(orientation)
        table = np.arange(VALUES, dtype=np.uint16)
        for value in np.unique(given).tolist():
            if value in self and (state := self._palette[value].block) is not None:
                table[value] = self.value_for(state, orientation)
        return np.asarray(table[given])

    def value_for(self, state: BlockState, orientation: int = 0) -> int:
        """Return our value for a state from elsewhere. Keys that only one side has are ignored."""
        if (block := self.get(state.name)) is None:
            raise ValueError(unknown("This world has no block", state.name, self._by_name))
        turned = oriented_state(state.state, orientation)
        return block._changed(block, {key: turned[key] for key in turned if key in block.states})

    def state_to_place(
        self,
        block: Block | str,
        hit: Any,
        direction: Iterable[float],
        origin: Iterable[float] | None = None,
    ) -> int:
        """Return the value to put in front of the face that a ray hit, for a view `direction`.

        Stairs climb away from the viewer, a ladder hangs on the wall that was hit, and all else
        faces the viewer. An `axis` follows the face's normal, and `half` is the top under a
        ceiling. A block that floods is flooded if it replaces a source of its liquid.

        Given the ray's `origin`, or a hit with a `position`, the upper half of a wall gives the top
        half too, and a door's hinge is on the side of the floor that was hit.
        """
        found = self._known(block)
        if not hasattr(hit, "normal"):
            raise TypeError(f"hit is what raycast returned when it hit something, not {hit!r}")
        start = int(found if isinstance(block, Block | str) else block)
        kind = self._palette[start].block
        assert kind is not None
        state = aimed_state(found, kind, hit, direction, origin)
        if kind.floods is not None and (cell := getattr(hit, "cell", None)) is not None:
            front = (c + round(n) for c, n in zip(cell, hit.normal, strict=True))
            there = self._cells().get(*front)
            held = self._palette[there].block if there in self else None
            wet = held is not None and held.name == kind.floods
            state["flooded"] = bool(held and wet and not (held.get("level") or held.get("falling")))
        return found._changed(start, state)

    def icon(self, block: int | str, size: int = 64) -> NDArray[np.uint8]:
        """Return (size, size, 4) sRGB pixels of a block, one of its states, or a plain color."""
        value = self[block] if isinstance(block, str) else block
        roles = [self._palette[value]]
        state = roles[0].block
        if (
            state is not None
            and state.shape == "door"
            and len(self[value].states.get("half", ())) > 1
        ):
            roles = [self._palette[self.with_state(value, half=h)] for h in ("bottom", "top")]
        elif state is not None and isinstance(value, Block):
            # The block as a whole is shown from its best side.
            side = "-z" if state.shape == "stairs" else "+z"
            if side in value.states.get("facing", ()):
                roles = [self._palette[self.with_state(value, facing=side)]]
        return draw_icon(roles, size)

    def _known(self, block: Block | str) -> Block:
        try:
            return self[block.name if isinstance(block, Block) else block]
        except KeyError as error:
            raise ValueError(error.args[0]) from None

    def boxes_at(self, x: int, y: int, z: int) -> NDArray[np.float64]:
        """Return the (n, 2, 3) boxes that a ray can hit in a cell, in fractions of that cell.

        They stop characters and bodies too, if the block is solid.
        """
        voxels, tables = self._cells(), self._palette.block_tables
        value = voxels.get(x, y, z)
        if tables is None:
            return _filled_to(1.0) if value else np.empty((0, 2, 3))
        shapes, liquids = tables.shapes, tables.liquids
        form = int(shapes.form[value])
        if not form and (liquid := liquids.liquid[value]):
            under = liquids.liquid[voxels.get(x, y + 1, z)] == liquid
            return _filled_to(1.0 if under else liquids.height[value])
        if shapes.joins[value]:
            from .kernels import joined_form

            around = [voxels.get(x + i, y, z + k) for i, k in ((1, 0), (-1, 0), (0, 1), (0, -1))]
            form = getattr(joined_form, "py_func", joined_form)(shapes, value, *around)
        boxes = shapes.boxes[shapes.box_start[form] : shapes.box_start[form + 1]]
        return boxes.reshape(-1, 2, 3).copy()

    def _cells(self) -> Cells:
        if (voxels := self._voxels()) is None:
            raise RuntimeError("These blocks belong to no world; use voxels.blocks")
        return voxels


def _filled_to(height: float) -> NDArray[np.float64]:
    """Return the one box of a cell that is full up to a height."""
    return np.array([[(0.0, 0.0, 0.0), (1.0, height, 1.0)]])
