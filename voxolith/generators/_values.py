"""Turns what a game names in a generator's arguments into values of its palette."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..blocks import unknown
from ..model import Role
from ..world import Palette

Value = int | Role  # a block, a value of the palette, or a role to add to it


def as_value(what: str, value: Value) -> Value:
    if isinstance(value, bool) or not isinstance(value, int | np.integer | Role):
        raise TypeError(f"{what} is a block, a value of the palette or a Role, not {value!r}")
    if not isinstance(value, Role) and value < 1:
        raise ValueError(f"{what} is {value}, and the palette's values start at 1: 0 is air")
    return value


def check_in_palette(what: str, value: Value, palette: Palette) -> None:
    if isinstance(value, Role):
        return
    if not 0 <= value <= len(palette):
        raise ValueError(f"{what} is {value}, which is no value of this palette")
    if (name := getattr(value, "name", None)) and palette.blocks.get(name) != value:
        raise ValueError(f"{what} is {value}, which belongs to another world")


def replacements(
    palette: Palette, blocks: Mapping[str, int] | None, roles: Iterable[Role]
) -> dict[str, int]:
    """Return the value that takes the place of each role that has one, by the role's own id."""
    if blocks is None:
        return {}
    if not isinstance(blocks, Mapping):
        raise TypeError(f'blocks is a dictionary such as {{"water": water}}, not {blocks!r}')
    families = {r.id: r.id.rpartition(".")[0] or r.id for r in roles if not r.block}
    for id, value in blocks.items():
        if id not in families and id not in families.values():
            raise ValueError(unknown("The terrain has no role", id, families.values()))
        if not isinstance(value, int | np.integer):
            raise TypeError(f"blocks[{id!r}] is a block or a value of the palette, not {value!r}")
        check_in_palette(f"blocks[{id!r}]", value, palette)
    found = {id: blocks.get(id, blocks.get(family)) for id, family in families.items()}
    return {id: int(value) for id, value in found.items() if value is not None}


def resolve(value: Value, palette: Palette, instead: Mapping[str, int]) -> int:
    """Return the palette's value, and add a role that nothing replaces."""
    if not isinstance(value, Role):
        return int(value)
    if value.block is None and value.id in instead:
        return instead[value.id]
    return palette.add(value)
