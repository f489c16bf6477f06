"""Which values are not plain opaque cubes, in a form that costs nothing when all are."""

from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..world import Palette
from ._windows import IS_CLEAR, IS_CUTOUT, IS_SHAPED, IS_WET

if TYPE_CHECKING:
    from ..blocks import BlockTables

MAX_VALUE = 0xFFFF


class Looks(NamedTuple):
    """What decides how a value is meshed, and what it hides. Each array has every value."""

    traits: NDArray[np.uint8]  # IS_CLEAR and its kin; none for air and for a plain opaque cube
    medium: NDArray[np.uint8]
    opaque: NDArray[np.bool_]
    cutout: NDArray[np.bool_]


def _looks_of(media: NDArray[np.integer], tables: "BlockTables") -> Looks:
    from ..blocks import CUBE, CUTOUT, SHAPE

    kind = tables.shapes.kind
    medium = np.zeros(len(kind), np.uint8)
    medium[1 : len(media)] = media[1:]
    traits = np.zeros(len(kind), np.uint8)
    traits[kind == CUTOUT] = IS_CUTOUT
    traits[((kind == CUBE) | (kind == CUTOUT)) & (medium != 0)] = IS_CLEAR
    traits[kind == SHAPE] = IS_SHAPED
    traits[tables.liquids.liquid != 0] |= IS_WET
    return Looks(traits, medium, tables.opaque, tables.cutout)


class Media:
    """A private copy of a table of media, and the range of values in it that are not plain cubes.

    Values past the table's end are opaque, and the entry for air is ignored. `tables` must have
    every value that is meshed. `looks` is None unless a block is more than a cube.
    """

    def __init__(self, table: ArrayLike, tables: "BlockTables | None" = None) -> None:
        given = np.asarray(table)
        if given.ndim != 1:
            raise ValueError(f"media is a flat table indexed by value, not of shape {given.shape}")
        if given.size and given.dtype != np.uint8:
            if given.dtype.kind not in "biu":
                raise TypeError(f"media holds integers, not {given.dtype}")
            if given.min() < 0 or given.max() > 255:
                raise ValueError(f"A medium is from 0 to 255, not {given.min()} to {given.max()}")
        self.tables = tables
        self.looks: Looks | None = None
        marked = given
        if tables is not None and (looks := _looks_of(given, tables)).traits.max() > IS_CLEAR:
            self.looks, marked, given = looks, looks.traits, looks.medium
        values = np.flatnonzero(marked[1 : MAX_VALUE + 1] != 0) + 1
        low, high = (int(values[0]), int(values[-1])) if len(values) else (1, 0)
        self._table = given[: high + 1].astype(np.uint8)
        self.arguments = (self._table.ctypes.data, low, high)


ALL_OPAQUE = Media(())

_known: WeakKeyDictionary[Palette, tuple[int, Media]] = WeakKeyDictionary()


def media_of(palette: Palette) -> Media:
    """Follow `revision`: `media_revision` stands still for values that are not yet in use."""
    revision, known = palette.revision, _known.get(palette)
    if known is None or known[0] != revision:
        known = _known[palette] = revision, Media(palette.media, palette.block_tables)
    return known[1]
