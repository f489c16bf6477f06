"""A scene's hold on a palette: recolouring that can be taken back, and growth that can be too."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from .. import blocks as _blocks
from ..model import PLAIN, Entity, Role, parse_color
from ..world import Palette
from ._checks import hex_color
from ._orientations import combined, inverse
from ._paints import ERASED, Paint
from ._schema import Values

Source = Role | Entity | Callable[[Palette], Any]  # of values: a function adds them itself


class Looks(NamedTuple):
    """A scene's [recolor] and [materials] tables. Both go by the color that a voxel began with."""

    recolor: Mapping[str, str]
    materials: Mapping[str, Values]

    @classmethod
    def of(cls, settings: Mapping[str, Values]) -> "Looks":
        return cls(settings.get("recolor", {}), settings.get("materials", {}))


UNCHANGED = Looks({}, {})


def recolored(role: Role, looks: Looks) -> Role:
    """Return a role as a scene shows it. How a block looks is for its game to say."""
    if looks == UNCHANGED or role.block is not None:
        return role
    original = hex_color(role.color)
    if original in looks.recolor:
        role = replace(role, color=parse_color(looks.recolor[original]))
    if original in looks.materials:
        role = replace(role, material=replace(role.material or PLAIN, **looks.materials[original]))
    return role


def block_value(palette: Palette, role: Role) -> int:
    """Return the value of a block's state from elsewhere. The game's definition wins."""
    assert role.block is not None
    if (name := role.block.name) in palette.defined_blocks and name in palette.blocks:
        block = palette.blocks[name]
        state = dict(_blocks.nearest_state(role.block.state, block.states))
        return palette.blocks.with_state(int(block), **state)
    return palette.add(role)


class Colors:
    """`originals` holds each value's role as its source gave it. `log` lists what was added."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self.originals: list[Role] = []
        self.log: list[tuple[int, Source]] = []
        self._values: dict[Role, int] = {}
        self._looks = UNCHANGED
        self.kept = 0  # the values up to here are used by something that undo knows nothing of
        self.catch_up()

    def keep(self) -> None:
        self.kept = len(self.palette)

    def catch_up(self) -> None:
        """Take in the values that others added since the last call."""
        if len(self.originals) < len(self.palette):
            self.keep()
            self._take_in()

    def _take_in(self) -> None:
        for value in range(len(self.originals) + 1, len(self.palette) + 1):
            role = self.palette[value]
            self.originals.append(role)
            self._values.setdefault(role, value)
            self.palette.set_role(value, recolored(role, self._looks))

    def value_of(self, source: Source) -> Any:
        """Return the value of a role, or of an entity's first role, adding it if need be.

        A function is called with the palette in its original colors, and its result is returned.
        """
        self.catch_up()
        size, looks = len(self.palette), self._looks
        if isinstance(source, Entity):
            value = self.palette.allocate_for(source).base
        elif not isinstance(source, Role):
            self.recolor(UNCHANGED)
            try:
                value = source(self.palette)
            finally:
                self._take_in()
                self.recolor(looks)
        elif source.block is not None:
            value = block_value(self.palette, source)
        else:  # the palette's own look-up could give a value that only looks like it for now
            value = self._values.get(source) or self.palette.add_distinct(source)
        if len(self.palette) > size:
            self.log.append((size, source))
            self._take_in()
        return value

    def role_of(self, value: int) -> Role:
        """Return the role that a value began with. Raises ValueError if it has none."""
        self.catch_up()
        if not 1 <= value <= len(self.originals):
            raise ValueError(f"The palette has no value {value}")
        shown = self.palette[value]
        return self.originals[value - 1] if shown.block is None else shown

    def paint_of(self, value: int, data: str = "", orientation: int = 0) -> Paint:
        """Return the paint that shows as a value, on a stamp that has this orientation."""
        if not value:
            return Paint(ERASED)
        role = self.role_of(value)
        if role.block is not None:
            return Paint(role, data, inverse(orientation))
        return Paint(role, value=0 if self._values.get(role) == value else value)

    def painted(self, paint: Paint, orientation: int = 0) -> int:
        """Return the value that a paint shows as, on a stamp that has this orientation."""
        if paint.role.id == ERASED.id and paint.role == ERASED:
            return 0
        if self.originals[paint.value - 1 : paint.value] == [paint.role]:
            return paint.value
        return self.oriented(self.value_of(paint.role), combined(paint.orientation, orientation))

    def oriented(self, value: int, orientation: int) -> int:
        """Return a value with its block's state turned, if the block has such a state."""
        if orientation and value <= len(self.palette) and (state := self.palette[value].block):
            with suppress(ValueError):
                return self.palette.blocks.value_for(state, orientation)
        return value

    def states_of(self, roles: Iterable[Role]) -> list[Role]:
        """Return every state of the blocks that are among some roles, as the palette has them."""
        names = sorted({role.block.name for role in roles if role.block is not None})
        blocks = (self.palette.blocks.get(name) for name in names)
        return [self.palette[value] for block in blocks if block for value in block.values]

    def recolor(self, looks: Looks) -> None:
        self.catch_up()
        self._looks = looks
        for value, role in enumerate(self.originals, 1):
            if role.block is None:
                self.palette.set_role(value, recolored(role, looks))

    def shrink(self, size: int) -> list[Source]:
        """Forget the values above `size`, which no cell may hold. Return what had added them."""
        self.kept = min(self.kept, size)
        removed = [source for start, source in self.log if start >= size]
        if size < len(palette := self.palette):
            palette.truncate(size)
            del self.originals[size:]
            self._values = {role: v for role, v in self._values.items() if v <= size}
            del self.log[len(self.log) - len(removed) :]
        return removed


def copy_blocks(source: Palette, colors: Colors) -> None:
    """Define a game's blocks in a scene's palette, in place of any that have their names."""
    target = colors.palette
    for block in source.blocks if source.has_blocks else ():
        if block.name not in source.defined_blocks:
            continue
        roles = {role.block.state: role for v in block.values if (role := source[v]).block}
        known, held = target.blocks.get(block.name), {}
        for value in known.values if known else ():
            state = tuple(target.blocks.state(value).items())
            held[value] = list(roles).index(_blocks.nearest_state(state, block.states))
        target.define_block(block.name, list(roles.values()), held)
        defined = target.blocks[block.name]
        defined.components, defined.data = block.components, block.data
        colors.catch_up()
        colors.keep()
