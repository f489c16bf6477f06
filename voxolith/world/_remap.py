"""Works out which of a game's values each value of a saved palette stands for.

Each rule pairs some of the values that the rules before it left. A rule is a function of a
`Matching`, so a new way to recognize a value is one more entry in `RULES`.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import blocks
from ..model import Role, State
from ._layout import VALUES
from ._palette import Palette, color_id


class Remap(NamedTuple):
    """What a saved palette becomes in a game."""

    table: NDArray[np.uint16]  # for each saved value, the game's
    palette: Palette  # the game's roles, followed by those that only the save has

    @property
    def renumbers(self) -> bool:
        return bool((self.table != np.arange(VALUES)).any())

    def values(self, saved: NDArray[np.int64]) -> NDArray[np.int64]:
        """Map any integers. Those that are no cell's value, such as -1 for "none", stay."""
        return np.where((saved >= 0) & (saved < VALUES), self.table.take(saved, mode="clip"), saved)


class Side:
    """One of the two palettes. Roles are compared as they were given out."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self.runs = palette.allocations().runs
        # The values from `add` that have no partner yet, in order.
        self.free = {v: palette.original(v) for v in palette._outside_runs()}


class Matching:
    def __init__(self, saved: Palette, ours: Palette) -> None:
        self.saved, self.ours = Side(saved), Side(ours)
        self.pairs: dict[int, int] = {}  # from a saved value to ours

    def pair(self, saved: int, ours: int) -> None:
        self.pairs[saved] = ours
        self.saved.free.pop(saved, None)
        self.ours.free.pop(ours, None)

    def pair_equal(
        self, saved: Iterable[tuple[int, Hashable]], ours: Iterable[tuple[int, Hashable]]
    ) -> None:
        """Pair values whose keys are equal. Those that share a key pair off in order."""
        waiting: dict[Hashable, deque[int]] = {}
        for value, key in ours:
            waiting.setdefault(key, deque()).append(value)
        for value, key in list(saved):
            if waiting.get(key):
                self.pair(value, waiting[key].popleft())

    def pair_by(self, key: Callable[[Role], Hashable]) -> None:
        saved, ours = (
            [(value, key(role)) for value, role in side.free.items()]
            for side in (self.saved, self.ours)
        )
        self.pair_equal(saved, ours)


def _blocks_by_name(matching: Matching) -> None:
    """States match by key and value. What the game no longer has becomes the default."""
    saved, ours = matching.saved.palette, matching.ours.palette
    if not (saved.has_blocks or ours.has_blocks):
        return
    values = {_identity(role): value for value, role in reversed(ours.block_roles().items())}
    for theirs, role in saved.block_roles().items():
        name, state = _identity(role)
        if name in ours.defined_blocks and name in ours.blocks:
            state = blocks.nearest_state(state, ours.blocks[name].states)
        if (name, state) in values:
            matching.pair(theirs, values[name, state])
    for side in (matching.saved, matching.ours):  # no other rule applies to blocks
        for value in side.palette.block_roles():
            side.free.pop(value, None)


def _identity(role: Role) -> tuple[str, State]:
    assert role.block is not None
    return role.block.name, role.block.state


def _runs_by_content(matching: Matching) -> None:
    """Imported models number their roles alike, so only the whole list identifies a run."""
    for run, base in matching.saved.runs.items():
        if (ours := matching.ours.runs.get(run)) is not None:
            for offset in range(len(run)):
                matching.pair(base + offset, ours + offset)


def _by_content(matching: Matching) -> None:
    matching.pair_by(lambda role: role)


def _by_id(matching: Matching) -> None:
    matching.pair_by(lambda role: role.id)


def _by_order(matching: Matching) -> None:
    """Pair what stands in the same place: a repainted plain color, or a role that was renamed.

    The place is next to the same paired value. Two roles with other ids and other looks are never
    paired, since one has then been removed and the other added.
    """
    for key in (_look, _nameless):
        for step in (1, -1):
            same = {value: value for value in matching.pairs.values()}
            saved = _places(matching.saved, matching.pairs, key, step)
            matching.pair_equal(saved, _places(matching.ours, same, key, step))


def _look(role: Role) -> Hashable:
    return role.color, role.material, role.texture


def _nameless(role: Role) -> Hashable:
    return role.id == color_id(role.color) or None


def _places(
    side: Side, paired: dict[int, int], key: Callable[[Role], Hashable], step: int
) -> list[tuple[int, Hashable]]:
    """Key each free value by its nearest paired one. Values that play added have no place."""
    places: list[tuple[int, Hashable]] = []
    neighbor, declared = 0, side.palette.declared
    for value in range(1, (len(side.palette) if declared is None else declared) + 1)[::step]:
        if value in paired:
            neighbor = paired[value]
        elif value in side.free and (found := key(side.free[value])) is not None:
            places.append((value, (neighbor, found)))
    return places


RULES: list[Callable[[Matching], None]] = [
    _blocks_by_name,
    _runs_by_content,
    _by_content,
    _by_id,
    _by_order,
]


def remap_palette(saved: Palette, ours: Palette) -> Remap:
    """Match a saved palette to a game's, changing neither. Raises ValueError if both do not fit."""
    matching = Matching(saved, ours)
    for rule in RULES:
        rule(matching)
    merged, table = ours.copy(), np.arange(VALUES, dtype=np.uint16)
    runs = {base: run for run, base in matching.saved.runs.items()}
    pairs = dict(matching.pairs)
    for value in range(1, len(saved) + 1):
        if value not in pairs and value in runs:
            base = merged.allocate_run(runs[value])
            pairs |= {value + offset: base + offset for offset in range(len(runs[value]))}
        elif value not in pairs:
            pairs[value] = merged.add_distinct(saved.original(value))
    for theirs, value in pairs.items():
        table[theirs] = value
        if theirs in matching.pairs and saved[theirs].block is not None:
            merged.set_role(value, _block_winner(saved, theirs, ours, value))
        elif theirs in matching.pairs:
            merged.set_role(value, _winner(saved, theirs, ours, value))
        else:
            merged.set_role(value, saved[theirs])
    merged.answer_to_originals()
    return Remap(table, merged)


def _block_winner(saved: Palette, theirs: int, ours: Palette, value: int) -> Role:
    """Play may have changed how a state looks. What it is, the game alone says."""
    own = ours.definition(value)
    if _identity(own)[0] not in ours.defined_blocks:
        return saved[theirs]
    return replace(_winner(saved, theirs, ours, value), id=own.id, block=own.block)


def _winner(saved: Palette, theirs: int, ours: Palette, value: int) -> Role:
    """The game's definition wins, unless the saved game had changed the role."""
    role, definition = saved[theirs], ours.definition(value)
    if role == saved.original(theirs):
        return definition
    # A change that both versions make as they start is part of the definition.
    if saved.was_preset(theirs) and definition != ours.original(value):
        return definition
    return role
