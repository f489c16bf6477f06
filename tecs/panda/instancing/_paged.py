"""A buffer with a row for each slot, and its way to the GPU.

Panda3D uploads a texture whole. So while few pages have changed they travel in a small second
texture with a page table, and one mover among 100,000 does not send the other 99,999 again.
"""

import numpy as np
from numpy.typing import NDArray

from .._buffers import Buffer, Uploads
from ._layout import PAGE

_PATCH_SHARE = 16  # the patch holds at most one page in this many


class PagedBuffer:
    """It has a plane for each of `widths`, one after another, with so many 32-bit words a slot.

    A page in the patch has its part of each plane in turn.
    """

    def __init__(self, uploads: Uploads, *widths: int) -> None:
        self.rows = Buffer(uploads, np.int32, 4, rotating=True)
        self.patch = Buffer(uploads, np.int32, 4, rotating=True)
        self.planes: list[NDArray[np.int32]] = [np.empty((0, width), np.int32) for width in widths]
        self.has_patched = False
        self._page_texels = PAGE * sum(widths) // 4
        self._patched = 0  # a byte for each page, which is 1 if it is in the patch

    @property
    def words(self) -> NDArray[np.int32]:
        """The last plane."""
        return self.planes[-1]

    def grow(self, pages: int) -> None:
        olds = [plane.copy() for plane in self.planes]
        self._patched = int.from_bytes(b"\1" * pages)  # so that the next upload is a whole one
        self.rows.resize(pages * self._page_texels)
        memory, slots = self.rows.array.reshape(-1), pages * PAGE
        for i, old in enumerate(olds):
            plane, memory = np.split(memory, [slots * old.shape[1]])
            self.planes[i] = plane.reshape(slots, -1)
            self.planes[i][: len(old)] = old

    def upload(self, changed: bytes | bytearray) -> None:
        """Send the pages that have a 1 in `changed`."""
        pages, page_texels = len(changed), self._page_texels
        table_texels = (pages + 3) // 4
        if not (is_much := changed.count(1) * _PATCH_SHARE > pages):
            self._patched |= int.from_bytes(changed, "little")
        if is_much or self._patched.bit_count() * _PATCH_SHARE > pages:
            self.rows.upload()
            self._patched = 0
            if len(self.patch.array) != table_texels:
                self.patch.fill(np.zeros((table_texels, 4), np.int32))
            return
        patched = np.frombuffer(self._patched.to_bytes(pages, "little"), bool).nonzero()[0]
        texels = np.zeros((table_texels + len(patched) * page_texels, 4), np.int32)
        texels.ravel()[patched] = table_texels + np.arange(len(patched)) * page_texels
        parts = [plane.reshape(pages, -1)[patched] for plane in self.planes]
        texels[table_texels:] = np.concatenate(parts, axis=1).reshape(-1, 4)
        self.patch.fill(texels)
        self.has_patched = True
