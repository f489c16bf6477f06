"""The table of copies: a slot each, issued a page at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._buffers import Uploads
from ._columns import Slots
from ._layout import BOUND, CULL, LINEAR, PAGE, PLACE_WORDS, ROW_WORDS, UPLOAD
from ._paged import PagedBuffer

# Name, type, shape of one slot's value, and its value while unused.
_BY_SLOT = (
    ("local", np.float32, (4,), np.nan),  # the bounding sphere in the copy's own space
    ("centers", np.float32, (3,), np.nan),  # its middle, turned and scaled but not moved
    ("margins", np.float32, (), 0),  # added to its radius once it is placed
    ("kinds", np.int32, (), 0),
    ("flags", np.uint8, (), 0),
    ("reach", np.float32, (), np.inf),  # the draw distance, squared
    ("entities", np.int64, (), 0),  # what captures and picks report
    ("sets", np.int64, (), 0),  # the entity whose MeshInstances it is one of
    ("posed", np.bool_, (), False),
    ("bins", np.int32, (), 0),
    ("shadowed", np.uint8, (), 0),
)


class Table:
    local: NDArray[np.float32]
    centers: NDArray[np.float32]
    margins: NDArray[np.float32]
    kinds: NDArray[np.int32]
    flags: NDArray[np.uint8]
    reach: NDArray[np.float32]
    entities: NDArray[np.int64]
    sets: NDArray[np.int64]
    posed: NDArray[np.bool_]
    bins: NDArray[np.int32]
    shadowed: NDArray[np.uint8]

    def __init__(self, uploads: Uploads) -> None:
        self.rows = PagedBuffer(uploads, PLACE_WORDS, ROW_WORDS)
        self.values = PagedBuffer(uploads, 4)  # for shader materials; empty until one is written
        for name, dtype, shape, _ in _BY_SLOT:
            setattr(self, name, np.empty((0, *shape), dtype))
        self.words: NDArray[np.int32] = np.empty((0, ROW_WORDS), np.int32)
        self.floats = self.words.view(np.float32)
        self.places: NDArray[np.float32] = np.empty((0, PLACE_WORDS), np.float32)
        self.spheres: NDArray[np.float32] = np.empty((4, 0), np.float32)
        self.needs: NDArray[np.uint8] = np.empty(0, np.uint8)
        # A byte for each page, which is 1 until it has been uploaded, and the same as an array.
        self._fresh = bytearray()
        self.fresh: NDArray[np.uint8] = np.empty(0, np.uint8)
        self.boxes: NDArray[np.float32] = np.empty((0, 6), np.float32)
        self._changed_values: NDArray[np.bool_] | None = None  # by page
        self._free: list[int] = []
        self.changed = False  # anything, since the layer last looked
        self.regrouped = False  # a slot's kind or pose
        self.slots = self._as_slots()

    def take_pages(self, count: int) -> list[int]:
        if count > len(self._free):
            pages = len(self.needs)
            self._grow(pages + max(count - len(self._free), pages // 4))
        return [self._free.pop() for _ in range(count)]

    def give_back(self, slots: NDArray[np.intp], pages: list[int]) -> None:
        for name, _, _, unused in _BY_SLOT:
            getattr(self, name)[slots] = unused
        self.spheres[:, slots] = np.nan
        if len(self.values.words) and self.values.words[slots].any():
            self.write_values(slots, np.zeros(4))
        self.touch(slots, CULL | BOUND)
        self.regrouped = True
        self._free += reversed(pages)

    def touch(self, slots: NDArray[np.intp], needs: int) -> None:
        self.needs[slots // PAGE] |= needs & ~UPLOAD
        if needs & UPLOAD:
            self.fresh[slots // PAGE] = 1
        self.changed = True

    def matrices(self, slots: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return the (n, 3, 4) matrices of some copies."""
        places = self.places[slots]
        linear = np.concatenate([self.floats[slots, LINEAR:], places[:, 3:]], axis=1)
        return np.concatenate([linear.reshape(-1, 3, 3), places[:, :3, None]], axis=2)

    def write_values(self, slots: NDArray[np.intp], values: NDArray[Any]) -> None:
        if not len(self.values.words):
            self.values.grow(len(self.needs))
        if self._changed_values is None:
            self._changed_values = np.zeros(len(self.needs), bool)
        self.values.words.view(np.float32)[slots] = values
        self._changed_values[slots // PAGE] = self.changed = True

    def _grow(self, pages: int) -> None:
        def grown(old: NDArray[Any], length: int, fill: Any) -> NDArray[Any]:
            return np.concatenate(
                [old, np.full((length - len(old), *old.shape[1:]), fill, old.dtype)]
            )

        slots = pages * PAGE
        self._free[:0] = range(pages - 1, len(self.needs) - 1, -1)
        for name, _, _, unused in _BY_SLOT:
            setattr(self, name, grown(getattr(self, name), slots, unused))
        self.spheres = np.ascontiguousarray(grown(self.spheres.T, slots, np.nan).T)
        self.needs, self.boxes = grown(self.needs, pages, 0), grown(self.boxes, pages, np.inf)
        self._fresh = bytearray(self._fresh).ljust(pages, b"\0")
        self.fresh = np.frombuffer(self._fresh, np.uint8)
        self.rows.grow(pages)
        if len(self.values.words):
            self.values.grow(pages)
            self._changed_values = np.ones(pages, bool)
        self.words, self.places = self.rows.words, self.rows.planes[0].view(np.float32)
        self.floats = self.words.view(np.float32)
        self.slots = self._as_slots()

    def _as_slots(self) -> Slots:
        return Slots(*(getattr(self, name) for name in Slots._fields))

    def upload(self) -> None:
        if self._changed_values is not None:
            self.values.upload(self._changed_values.tobytes())
            self._changed_values = None
        if 1 in self._fresh:
            self.rows.upload(self._fresh)
            self._fresh[:] = bytes(len(self._fresh))
