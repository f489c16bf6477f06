"""The table of copies: a slot each, issued a page at a time, and its way to the GPU.

Panda3D uploads a texture whole. So while few pages have changed they travel in a small second
texture with a page table, and one mover among 100,000 does not send the other 99,999 again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._buffers import Buffer, Uploads
from ._columns import Slots
from ._layout import BOUND, CULL, PAGE, ROW_WORDS, UPLOAD

_PAGE_TEXELS = PAGE * ROW_WORDS // 4
_PATCH_SHARE = 16  # the patch holds at most one page in this many

# Name, type, shape of one slot's value, and its value while unused.
_BY_SLOT = (
    ("local", np.float32, (4,), np.nan),  # the bounding sphere in the copy's own space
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
    kinds: NDArray[np.int32]
    flags: NDArray[np.uint8]
    reach: NDArray[np.float32]
    entities: NDArray[np.int64]
    sets: NDArray[np.int64]
    posed: NDArray[np.bool_]
    bins: NDArray[np.int32]
    shadowed: NDArray[np.uint8]

    def __init__(self, uploads: Uploads) -> None:
        self.rows = Buffer(uploads, np.int32, 4)
        self.patch = Buffer(uploads, np.int32, 4)
        for name, dtype, shape, _ in _BY_SLOT:
            setattr(self, name, np.empty((0, *shape), dtype))
        self.words: NDArray[np.int32] = np.empty((0, ROW_WORDS), np.int32)
        self.floats = self.words.view(np.float32)
        self.spheres: NDArray[np.float32] = np.empty((4, 0), np.float32)
        self.needs: NDArray[np.uint8] = np.empty(0, np.uint8)
        self.boxes: NDArray[np.float32] = np.empty((0, 6), np.float32)
        self._patched: NDArray[np.bool_] = np.empty(0, bool)
        self._free: list[int] = []
        self.changed = False  # anything, since the layer last looked
        self.has_patched = False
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
        self.touch(slots, CULL | BOUND)
        self.regrouped = True
        self._free += reversed(pages)

    def touch(self, slots: NDArray[np.intp], needs: int) -> None:
        self.needs[slots // PAGE] |= needs
        self.changed = True

    def _grow(self, pages: int) -> None:
        def grown(old: NDArray[Any], length: int, fill: Any) -> NDArray[Any]:
            return np.concatenate(
                [old, np.full((length - len(old), *old.shape[1:]), fill, old.dtype)]
            )

        slots, old_words = pages * PAGE, self.words.copy()
        self._free[:0] = range(pages - 1, len(self.needs) - 1, -1)
        for name, _, _, unused in _BY_SLOT:
            setattr(self, name, grown(getattr(self, name), slots, unused))
        self.spheres = np.ascontiguousarray(grown(self.spheres.T, slots, np.nan).T)
        self.needs, self.boxes = grown(self.needs, pages, 0), grown(self.boxes, pages, np.inf)
        self._patched = np.ones(pages, bool)  # so that the next upload is a whole one
        self.rows.resize(pages * _PAGE_TEXELS)
        self.words = self.rows.array.reshape(slots, ROW_WORDS)
        self.words[: len(old_words)] = old_words
        self.floats = self.words.view(np.float32)
        self.slots = self._as_slots()

    def _as_slots(self) -> Slots:
        return Slots(*(getattr(self, name) for name in Slots._fields))

    def upload(self) -> None:
        fresh = self.needs & UPLOAD
        if not fresh.any():
            return
        self.needs ^= fresh
        self._patched |= fresh.view(bool)
        patched, table_texels = self._patched.nonzero()[0], (len(self.needs) + 3) // 4
        if len(patched) * _PATCH_SHARE > len(self.needs):
            self.rows.upload()
            self._patched[:] = False
            if len(self.patch.array) != table_texels:
                self.patch.fill(np.zeros((table_texels, 4), np.int32))
            return
        texels = np.zeros((table_texels + len(patched) * _PAGE_TEXELS, 4), np.int32)
        texels.ravel()[patched] = table_texels + np.arange(len(patched)) * _PAGE_TEXELS
        texels[table_texels:] = self.rows.array.reshape(-1, _PAGE_TEXELS, 4)[patched].reshape(-1, 4)
        self.patch.fill(texels)
        self.has_patched = True
