"""What a world's 16-bit values mean, as roles and as arrays that kernels can index."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import uninterrupted

from .. import blocks as _blocks
from ..model import (
    MAX_ROLES,
    PLAIN,
    Entity,
    EntityModel,
    Role,
    as_orientation,
    medium_of,
    parse_color,
)
from ._box import as_value
from ._layout import VALUES
from ._provenance import Provenance

NO_ROLE = Role("none", (0.8, 0.8, 0.8))  # how a value with no role looks
_REMEMBERED_CHANGES = 4096


class PaletteRun(NamedTuple):
    """Consecutive values: a model's role value `v` is world value `base + v - 1`."""

    base: int
    count: int  # type: ignore[assignment]


def color_id(color: Iterable[float]) -> str:
    """Return the id of the role that `Palette.add` makes for a plain color."""
    return "#" + bytes(round(c * 255) for c in color).hex()


def model_of(entity: Entity | EntityModel) -> EntityModel:
    model = entity.model if isinstance(entity, Entity) else entity
    if not isinstance(model, EntityModel):
        raise TypeError(f"expected a voxel Entity or EntityModel, not {entity!r}")
    return model


def refuse_blocks(model: EntityModel, what: str) -> None:
    if model.has_blocks:
        name = next(role.block.name for role in model.roles if role.block is not None)
        raise ValueError(
            f"{what} takes a model whose roles can have consecutive values, and this one holds "
            f"blocks, such as {name!r}. Use voxels.stamp or a Stamper"
        )


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


class Palette(Provenance):
    """Up to 65,535 roles, for the values from 1. A value with no role is solid and opaque.

    These read-only arrays have an element for every value, and follow changes in place:

    - `solid` (bool): false for air, liquids and blocks that are not solid
    - `media` (uint8): 1 for see-through solids, 2 for see-through liquids, otherwise 0
    """

    def __init__(self) -> None:
        super().__init__()
        self.revision = 0  # grows with every change
        self.media_revision = 0  # grows when meshes go out of date
        self.block_revision = 0  # grows when `block_tables` goes out of date
        self.on_registry: Callable[[], object] | None = None  # called once `blocks` is made
        self._block_values: set[int] = set()
        self._block_tables: tuple[int, _blocks.BlockTables | None] = (0, None)
        self._registry: _blocks.Blocks | None = None
        self._changes: deque[range] = deque(maxlen=_REMEMBERED_CHANGES)  # one for each revision
        self._role_tuple: tuple[Role, ...] | None = ()
        self._last_run: tuple[object, PaletteRun] = (None, PaletteRun(1, 0))
        self._last_values: tuple[object, int, dict[int, NDArray[np.uint16]]] = (None, 0, {})
        self._highest_written = 0
        self._media = np.zeros(VALUES, np.uint8)
        self._solid = np.ones(VALUES, np.bool_)
        self._hardness = np.full(VALUES, PLAIN.hardness, np.float32)
        self._solid[0] = self._hardness[0] = 0
        self.media: NDArray[np.uint8] = _read_only(self._media)
        self.solid: NDArray[np.bool_] = _read_only(self._solid)
        self.hardness = _read_only(self._hardness)

    def __len__(self) -> int:
        return len(self._roles)

    def __iter__(self) -> Iterator[Role]:
        return iter(self.roles)

    def __getitem__(self, value: int) -> Role:
        """Return a value's role. Raises IndexError for air and for a value that has none."""
        if isinstance(value, (int, np.integer)) and not 1 <= value <= len(self):
            raise IndexError(self._no_role(value))
        return self._roles[as_value(value) - 1]

    def __repr__(self) -> str:
        return f"<Palette of {len(self)} roles>"

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            parts = self.roles, *self.allocations()
            data = {name: self.blocks[name].data for name in self._defined()}
            return Palette.restore, parts, data or None

    def __setstate__(self, data: dict[str, Any]) -> None:
        self.defined_blocks = set(data)
        for name, own in data.items():
            self.blocks[name].data = own

    def __deepcopy__(self, memo: dict[int, Any]) -> "Palette":
        """The copy's blocks have copies of their data, and the same components and rules."""
        with self._lock:
            twin = memo[id(self)] = Palette.restore(self.roles, *self.allocations())
            twin.__setstate__({n: deepcopy(self.blocks[n].data, memo) for n in self._defined()})
            for name in twin.defined_blocks:
                twin.blocks[name].components = self.blocks[name].components
            if self._registry is not None:
                twin.blocks.rules += self._registry.rules
            return twin

    def _defined(self) -> list[str]:
        return [name for name in sorted(self.defined_blocks) if name in self.blocks]

    @property
    def roles(self) -> Sequence[Role]:
        """The roles as they are now: element `i` is value `i + 1`."""
        with self._lock:
            if self._role_tuple is None:
                self._role_tuple = tuple(self._roles)
            return self._role_tuple

    @property
    def blocks(self) -> "_blocks.Blocks":
        """The registry of the blocks among the roles."""
        if self._registry is None:
            with self._lock:
                if self._registry is None:
                    self._registry = _blocks.Blocks(self)
            if self.on_registry is not None:
                self.on_registry()
        return self._registry

    @property
    def has_registry(self) -> bool:
        return self._registry is not None

    @property
    def has_blocks(self) -> bool:
        return bool(self._block_values)

    @property
    def block_tables(self) -> "_blocks.BlockTables | None":
        """What kernels need to know of blocks, or None if there are none. A change makes anew."""
        if not self._block_values:
            return None
        revision, tables = self._block_tables
        if revision != self.block_revision:
            with self._lock:
                tables = _blocks.tables_of(self._roles, VALUES, self.block_revision)
                self._block_tables = self.block_revision, tables
        return tables

    def block_roles(self) -> dict[int, Role]:
        """Return the roles that are states of blocks, by value, in order."""
        with self._lock:
            return {value: self._roles[value - 1] for value in sorted(self._block_values)}

    @uninterrupted
    def define_block(self, name: str, roles: Sequence[Role], held: dict[int, int]) -> list[int]:
        """Give each of a block's roles a value, and return those.

        `held` has the values that a file brought for this block, each with the index of the role
        that it now takes. Raises ValueError, and changes nothing, if the rest do not fit.
        """
        with self._lock:
            values: dict[int, int] = {}
            for value, i in held.items():
                values.setdefault(i, value)
            new = [i for i in range(len(roles)) if i not in values]
            base = self._append([roles[i] for i in new])
            values |= {i: value for value, i in enumerate(new, base)}
            for value, i in held.items():
                self.set_role(value, roles[i])
                self._first.pop(value, None)
                if value <= len(self._definitions):
                    self._definitions[value - 1] = roles[i]
            self.defined_blocks.add(name)
            return [values[i] for i in range(len(roles))]

    def add(self, color_or_role: Role | str | Iterable[float]) -> int:
        """Return a value for a role or an sRGB colour. Adding an equal one gives the same value.

        A block's role gives the value of that state of the block of its name. Raises ValueError
        when the palette is full.
        """
        if isinstance(color_or_role, Role):
            role = color_or_role
        else:
            color = parse_color(color_or_role)
            role = Role(color_id(color), color)
        if role.block is not None:
            with suppress(ValueError):  # or else it brings a block or a state that is new here
                return self.blocks.value_for(role.block)
        with self._lock:
            return self._added.get(role) or self.add_distinct(role)

    @uninterrupted
    def add_distinct(self, role: Role) -> int:
        """Like `add`, but give a new value even if an equal role has one."""
        with self._lock:
            value = self._append((role,))
            self._added.setdefault(role, value)
            return value

    def allocate_for(self, entity: Entity | EntityModel) -> PaletteRun:
        """Return the run of values for an entity's roles. Equal role lists share one.

        They go on sharing it after `set_color` or `set_role`, which so apply to later stamps too.
        Raises ValueError when the roles do not fit, or if they are blocks.
        """
        model = model_of(entity)
        last_roles, run = self._last_run
        if model.roles is not last_roles:  # hashing 255 roles takes longer than a small stamp
            refuse_blocks(model, "allocate_for")
            run = PaletteRun(self.allocate_run(model.roles), len(model.roles))
            self._last_run = model.roles, run
        return run

    def values_for(self, entity: Entity | EntityModel, orientation: int = 0) -> NDArray[np.uint16]:
        """Return a read-only table from an entity's 256 values to ours, as `stamp` maps them.

        Plain roles are allocated. Blocks are found by name, in the state that the orientation
        gives them. Raises ValueError, and adds nothing, if one is missing.
        """
        model, orientation = model_of(entity), as_orientation(orientation)
        blocks = self.blocks if model.has_blocks else None  # making it may take other locks
        with self._lock:
            roles, revision, known = self._last_values
            if roles is not model.roles or revision != self.revision:
                known = {}
            if (values := known.get(orientation)) is None:
                values = np.zeros(MAX_ROLES + 1, np.uint16)
                plain = {}
                for value, role in enumerate(model.roles, 1):
                    if role.block is None or blocks is None:
                        plain[value] = role
                    else:
                        values[value] = blocks.value_for(role.block, orientation)
                base = self.allocate_run(tuple(plain.values()))
                values[list(plain)] = base + np.arange(len(plain))
                values = known[orientation] = _read_only(values)
                self._last_values = model.roles, self.revision, known
            return values

    @uninterrupted
    def allocate_run(self, roles: tuple[Role, ...]) -> int:
        """Like `allocate_for`, for the roles alone. Return the first value."""
        with self._lock:
            base = self._runs.get(roles) if roles else 1
            if base is None:
                base = self._runs[roles] = self._append(roles)
            return base

    def set_color(self, value: int, color: str | Iterable[float]) -> None:
        """Recolour every cell that holds a value. Nothing is remeshed."""
        self.set_role(value, replace(self[self._with_role(value)], color=parse_color(color)))

    @uninterrupted
    def set_role(self, value: int, role: Role) -> None:
        """Replace a value's role. Raises ValueError if it has none."""
        value = self._with_role(value)
        if not isinstance(role, Role):
            raise TypeError(f"expected a Role, not {role!r}")
        with self._lock:
            old = self._roles[value - 1]
            if role == old:
                return
            if self._added.get(old) == value:
                del self._added[old]
                self._added.setdefault(role, value)
            self._first.setdefault(value, old)
            self._roles[value - 1] = role
            self._describe(value, role)
            if role.block != old.block:
                self.media_revision += 1
            self._changed(range(value, value + 1))

    def changed_since(self, revision: int) -> list[int] | None:
        """Return the values that were added or changed after a `revision`, in order.

        It is None if that is not known, or if values have been taken away: look at all of them.
        """
        with self._lock:
            count = self.revision - revision
            if not 0 <= count <= len(self._changes):
                return None
            return sorted(set[int]().union(*islice(reversed(self._changes), count)))

    def _no_role(self, value: object) -> str:
        return f"value {value} has no role: 0 is air, and the palette holds {len(self)}"

    def _with_role(self, value: int) -> int:
        value = as_value(value)
        if not 1 <= value <= len(self):
            raise ValueError(self._no_role(value))
        return value

    def _append(self, roles: Sequence[Role]) -> int:
        base = len(self) + 1
        if base + len(roles) > VALUES:
            raise ValueError(
                f"the palette is full: {len(self):,} of {VALUES - 1:,} values are taken, "
                f"and {len(roles)} more are needed"
            )
        self._roles.extend(roles)
        for value, role in enumerate(roles, base):
            if role.material is not None or role.block is not None:
                self._describe(value, role)
            if role.block is not None and value <= self._highest_written:
                self.media_revision += 1
        self._changed(range(base, len(self) + 1))
        return base

    def _describe(self, value: int, role: Role) -> None:
        material, block = role.material or PLAIN, role.block
        medium = medium_of(material)
        solid = not material.liquid and (block is None or block.solid)
        differs = medium != self._media[value] or solid != self._solid[value]
        if differs or block is not None or value in self._block_values:
            self.block_revision += 1
        if block is None:
            self._block_values.discard(value)
        else:
            self._block_values.add(value)
        if medium != self._media[value]:
            self._media[value] = medium
            if value <= self._highest_written:
                self.media_revision += 1
        self._solid[value] = solid
        with np.errstate(over="ignore"):
            self._hardness[value] = material.hardness

    @uninterrupted
    def truncate(self, size: int) -> None:
        """Forget the values above `size`, which no cell may hold and no run may straddle."""
        if any(value > size for value in self._block_values):
            self.media_revision += 1
        for value in range(size + 1, len(self) + 1):
            self._describe(value, NO_ROLE)
        self._forget_above(size)
        self._last_run = (None, PaletteRun(1, 0))
        self._changed()

    def _changed(self, values: range | None = None) -> None:
        if values is None:
            self._changes.clear()
        else:
            self._changes.append(values)
        self._role_tuple = None
        self.revision += 1

    def _own(self, value: int) -> int:
        """Return a value to write. Raises for a `Block` whose number means something else here."""
        number = as_value(value)
        is_subclass = type(value) is not int and isinstance(value, int)
        if is_subclass and isinstance(value, _blocks.Block) and number <= len(self._roles):
            role = self._roles[number - 1]
            if role.block is None or role.block.name != value.name:
                raise ValueError(
                    f"{value} belongs to another world: here {number} is {role.id!r}. "
                    f"Take this world's blocks[{value.name!r}]."
                )
        return number

    def _note_written(self, highest: int) -> None:
        if highest > self._highest_written:
            self._highest_written = highest

    def keeps_blocks(self, saved: "Palette") -> bool:
        """Say whether `adopt` would leave every block as it is, and bring none."""
        if saved.has_blocks or not self.has_blocks:
            return not saved.has_blocks
        return min(self._block_values) > len(saved) and self.disagreement(saved) is None

    @uninterrupted
    def adopt(self, saved: "Palette") -> None:
        """Become a loaded palette in place. Later values stay, if the two agree up to there."""
        with self._lock:
            merged = saved.copy()
            if self._roles and self.disagreement(saved) is None:
                merged._extend_with(self)
            merged.answer_to_originals()
            self.become(merged)

    @uninterrupted
    def become(self, other: "Palette") -> None:
        """Take over all of another palette, in place."""
        with self._lock:
            highest = max(len(self), len(other))
            before = self.block_roles()
            self._take_lists(other)
            self._last_run = (None, PaletteRun(1, 0))
            for value in range(1, highest + 1):
                self._describe(value, self._roles[value - 1] if value <= len(self) else NO_ROLE)
            blocks_changed = any(
                value > len(self) or self[value].block != role.block
                for value, role in before.items()
            )
            new_blocks = self._block_values - before.keys()
            if blocks_changed or any(value <= self._highest_written for value in new_blocks):
                self.media_revision += 1
            self._changed()

    def copy(self) -> "Palette":
        """Return an independent palette, with no work for each role in Python."""
        twin = Palette()
        with self._lock:
            twin._take_lists(self)
            twin._media[:] = self._media
            twin._solid[:] = self._solid
            twin._hardness[:] = self._hardness
            twin._block_values = set(self._block_values)
            twin.block_revision = 1
        twin._changed()
        return twin

    @classmethod
    def restore(
        cls,
        roles: Sequence[Role],
        runs: dict[tuple[Role, ...], int],
        added: Iterable[int],
        first: dict[int, Role],
        declared: int | None = None,
        preset: Iterable[int] = (),
    ) -> "Palette":
        palette = cls()
        palette._append(roles)
        for run, base in runs.items():
            palette._with_role(base)
            palette._with_role(base + len(run) - 1)
        palette._runs = runs
        palette._first = {palette._with_role(value): role for value, role in first.items()}
        palette._added = {palette[value]: value for value in added}
        palette.declare(with_changes=False)
        palette.declared = None if declared is None else palette._with_role(declared)
        for value in map(palette._with_role, preset):
            palette._definitions[value - 1] = palette[value]
        return palette
