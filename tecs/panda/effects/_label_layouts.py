"""The quads of every text in use, in one buffer, and the image of their letters."""

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ...gfx import Label3D
from ...gfx.labels import QUAD_FLOATS, Glyphs, bar_quads, text_quads
from .._buffers import Buffer, Uploads

_SPARE_QUADS = 4096


class LabelLayouts:
    """Texts are only added, after a bar's quad. When it `is_crowded`, its user starts again."""

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self.quads = Buffer(uploads, np.float32, 4)
        self.atlas = p3d.Texture("glyphs")
        self.atlas.setup_2d_texture(1, 1, p3d.Texture.T_unsigned_byte, p3d.Texture.F_red)
        self.atlas.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
        self.atlas.wrap_u = self.atlas.wrap_v = p3d.SamplerState.WM_clamp
        self._glyphs: Glyphs | None = None
        self._drawn = 0
        self.clear()

    def clear(self) -> None:
        self._spans: dict[tuple[str, bool, bool], tuple[int, int]] = {}
        self._table, self._length, self._sent = bar_quads(), 1, 0

    def is_crowded(self, in_use: int) -> bool:
        """Whether it holds far more than these many quads."""
        return self._length > 2 * in_use + _SPARE_QUADS

    def span_of(self, label: Label3D) -> tuple[int, int]:
        """Return the first of a label's quads, and their number."""
        key = label.text, bool(label.outline[3]), bool(label.background[3])
        if key not in self._spans:
            self._spans[key] = self._append(self._laid_out(*key))
        return self._spans[key]

    def _laid_out(self, text: str, outline: bool, background: bool) -> NDArray[np.float32]:
        glyphs = self._glyphs = self._glyphs or Glyphs()
        return text_quads(glyphs, text, outline=outline, background=background)

    def _append(self, quads: NDArray[np.float32]) -> tuple[int, int]:
        first, self._length = self._length, self._length + len(quads)
        if self._length > len(self._table):
            self._table = np.resize(self._table, (2 * self._length, QUAD_FLOATS))
        self._table[first : self._length] = quads
        return first, len(quads)

    def upload(self) -> None:
        if self._sent != self._length:
            self._sent = self._length
            texels = self._table[: self._length].reshape(-1, 4)
            self.quads.fit(len(texels))
            self.quads.array[: len(texels)] = texels
            self.quads.upload()
        glyphs = self._glyphs
        if glyphs is not None and self._drawn != glyphs.revision:
            self._drawn = glyphs.revision
            height, width = glyphs.pixels.shape
            self.atlas.setup_2d_texture(
                width, height, p3d.Texture.T_unsigned_byte, p3d.Texture.F_red
            )
            self.atlas.set_ram_image(glyphs.pixels.tobytes())
            self._uploads.total += glyphs.pixels.nbytes
