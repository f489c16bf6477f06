"""The way by which every voxel tool changes the scene, and the mirrors that repeat what it does."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...scene.cells import (
    MIRROR_X,
    MIRROR_Z,
    CellEdit,
    Cells,
    Layers,
    Mask,
    combined,
    mapped,
    route,
    turned,
    within,
)
from ...world import LIMIT, Box, Cell, as_cell, chunk_box, chunks_in
from ._history import History, Part


class Mirror(NamedTuple):
    """One image of a symmetry: `x` and `z` are twice the places of the planes that it uses."""

    x: int | None = None
    z: int | None = None

    @property
    def orientation(self) -> int:
        return combined(0 if self.x is None else MIRROR_X, 0 if self.z is None else MIRROR_Z)

    def cell(self, cell: Iterable[int]) -> Cell:
        x, y, z = as_cell(cell, "a cell")
        return x if self.x is None else self.x - 1 - x, y, z if self.z is None else self.z - 1 - z

    def box(self, box: Box) -> Box:
        ends = np.array([self.cell(box.lo), self.cell(np.subtract(box.hi, 1))])
        return Box(ends.min(axis=0), ends.max(axis=0) + 1)


@dataclass(frozen=True)
class Symmetry:
    """Upright planes that mirror the voxel tools. Each is None, or its place on that axis.

    A plane at a whole number lies between two cells, and one at a half runs through a cell.
    """

    x: float | None = None
    z: float | None = None

    def __post_init__(self) -> None:
        for place in (self.x, self.z):
            if place is not None and not (
                isinstance(place, Real) and abs(place) < LIMIT and not math.fmod(place, 0.5)
            ):
                raise ValueError(f"A mirror is at a whole or a half number, not {place!r}")

    def mirrors(self) -> list[Mirror]:
        """Return its images, of which the first changes nothing."""
        xs, zs = ([None] if at is None else [None, round(2 * at)] for at in (self.x, self.z))
        return [Mirror(x, z) for z in zs for x in xs]


def array_edit(box: Box, mask: Mask, values: Cells | int, **options: Any) -> CellEdit:
    """Return the edit that sets the cells of a mask. The arrays hold the box."""

    def choose(part: Box, shown: Cells) -> tuple[Mask, Cells | int]:
        cut = within(part, box)
        return mask[cut], values if isinstance(values, int) else values[cut]

    return CellEdit(box, choose, **options)


class CellEditor:
    """`attach` says whether what is built on to a stamp becomes part of it."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.attach = True
        self._symmetry = Symmetry()

    @property
    def symmetry(self) -> Symmetry:
        """It suits the work in hand, and is neither undone nor saved."""
        return self._symmetry

    @symmetry.setter
    def symmetry(self, symmetry: Symmetry) -> None:
        if not isinstance(symmetry, Symmetry):
            raise TypeError(f"Expected a Symmetry, such as Symmetry(x=0), not {symmetry!r}")
        self._symmetry = symmetry

    @property
    def layers(self) -> Layers:
        return self._history.scene.layers

    def checked(self, value: int) -> int:
        """Return a value as an int. Raises unless it is air or in the palette."""
        if isinstance(value, bool) or not isinstance(value, int | np.integer):
            raise TypeError(
                f"A voxel's value is an integer, such as add_color gives, not {value!r}"
            )
        if value:
            self.layers.colors.role_of(int(value))
        return int(value)

    def apply(self, label: str, edit: CellEdit) -> dict[Part, Any]:
        """Make an edit, and return the parts of the scene that it changed, as they were."""
        history = self._history
        with history.step(label):
            chunks, patches = route(self.layers, edit._replace(attach=edit.attach and self.attach))
            changes: dict[Part, Any] = {("chunk", key): record for key, record in chunks.items()}
            for id, patch in patches.items():
                changes["item", id] = replace(history.scene.entries[id], patch=patch)
            before = {part: history.now(part) for part in changes}
            history.change(label, changes, check=False)
        return before

    def images(self, edit: CellEdit) -> list[CellEdit]:
        """Return an edit and its mirror images. One on a mirror keeps its own blocks' states."""
        mirrors = self._symmetry.mirrors()[1:] if edit.box.volume else []
        return [edit, *(self._mirrored(edit, mirror) for mirror in mirrors)]

    def _mirrored(self, edit: CellEdit, mirror: Mirror) -> CellEdit:
        orientation, colors = mirror.orientation, self.layers.colors
        on_mirror = mirror.box(edit.box) == edit.box

        def choose(part: Box, shown: Cells) -> tuple[Mask, Cells]:
            mask, given = edit.choose(mirror.box(part), turned(shown, orientation))
            values = turned(np.broadcast_to(np.asarray(given, np.uint16), part.size), orientation)
            if colors.palette.has_blocks and not on_mirror:
                values = mapped(values, lambda value: colors.oriented(value, orientation))
            return turned(mask, orientation), values

        box, chunks = mirror.box(edit.box), None
        if edit.chunks is not None:
            parts = filter(None, (chunk_box(key).intersection(edit.box) for key in edit.chunks))
            chunks = {key for part in parts for key in chunks_in(mirror.box(part))}
        return edit._replace(box=box, choose=choose, chunks=chunks)
