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
    """`words` is its memory, with `row_words` 32-bit words a slot."""

    def __init__(self, uploads: Uploads, row_words: int) -> None:
        self.rows = Buffer(uploads, np.int32, 4, rotating=True)
        self.patch = Buffer(uploads, np.int32, 4, rotating=True)
        self.words: NDArray[np.int32] = np.empty((0, row_words), np.int32)
        self.has_patched = False
        self._page_texels = PAGE * row_words // 4
        self._patched = 0  # a byte for each page, which is 1 if it is in the patch

    def grow(self, pages: int) -> None:
        old = self.words.copy()
        self._patched = int.from_bytes(b"\1" * pages)  # so that the next upload is a whole one
        self.rows.resize(pages * self._page_texels)
        self.words = self.rows.array.reshape(pages * PAGE, -1)
        self.words[: len(old)] = old

    def upload(self, changed: bytes) -> None:
        """Send the pages that have a 1 in `changed`."""
        pages, page_texels = len(changed), self._page_texels
        table_texels = (pages + 3) // 4
        self._patched |= int.from_bytes(changed, "little")
        if self._patched.bit_count() * _PATCH_SHARE > pages:
            self.rows.upload()
            self._patched = 0
            if len(self.patch.array) != table_texels:
                self.patch.fill(np.zeros((table_texels, 4), np.int32))
            return
        patched = np.frombuffer(self._patched.to_bytes(pages, "little"), bool).nonzero()[0]
        texels = np.zeros((table_texels + len(patched) * page_texels, 4), np.int32)
        texels.ravel()[patched] = table_texels + np.arange(len(patched)) * page_texels
        texels[table_texels:] = self.rows.array.reshape(-1, page_texels, 4)[patched].reshape(-1, 4)
        self.patch.fill(texels)
        self.has_patched = True
