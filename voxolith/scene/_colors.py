"""A scene's hold on a palette: recolouring that can be taken back, and growth that can be too."""

from collections.abc import Mapping
from dataclasses import replace

from ..model import Entity, Role
from ..world import Palette
from ._schema import hex_color


def recolored(role: Role, changes: Mapping[str, str]) -> Role:
    color = changes.get(hex_color(role.color)) if changes else None
    return role if color is None else replace(role, color=color)  # type: ignore[arg-type]


class Colors:
    """`originals` holds each value's role as its source gave it. `log` lists what was added."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self.originals: list[Role] = []
        self.log: list[tuple[int, Role | Entity]] = []
        self._values: dict[Role, int] = {}
        self._changes: Mapping[str, str] = {}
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
            self.palette.set_role(value, recolored(role, self._changes))

    def value_of(self, source: Role | Entity) -> int:
        """Return the value of a role, or of an entity's first role, adding it if need be."""
        self.catch_up()
        size = len(self.palette)
        if isinstance(source, Entity):
            value = self.palette.allocate_for(source).base
        else:
            value = self._values.get(source) or self.palette.add(source)
        if len(self.palette) > size:
            self.log.append((size, source))
            self._take_in()
        return value

    def recolor(self, changes: Mapping[str, str]) -> None:
        self.catch_up()
        self._changes = changes
        for value, role in enumerate(self.originals, 1):
            self.palette.set_role(value, recolored(role, changes))

    def shrink(self, size: int) -> list[Role | Entity]:
        """Forget the values above `size`, which no cell may hold. Return what had added them."""
        self.kept = min(self.kept, size)
        removed = [source for start, source in self.log if start >= size]
        if size < len(palette := self.palette):
            palette.truncate(size)
            del self.originals[size:]
            self._values = {role: v for role, v in self._values.items() if v <= size}
            del self.log[len(self.log) - len(removed) :]
        return removed
