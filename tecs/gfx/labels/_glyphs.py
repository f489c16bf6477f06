"""The letters in use, as signed distance fields in one image, which stay sharp at any size."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support import default_font

_CELL = 64  # texels a side
_COLUMNS = 32  # all the glyphs of the font fit in 128 rows of these
_EM = 40  # texels
_REACH = 6  # texels: the field is 0 this far outside a letter, and 1 this far inside
_FINER = 3  # a letter is drawn this many times larger, to measure the distances
GLYPH_DEFINES = {"GLYPH_COLUMNS": _COLUMNS, "GLYPH_CELL": _CELL, "GLYPH_REACH": _REACH}


class Glyph(NamedTuple):
    """Lengths are in ems. The box is about the pen on the baseline, with y upwards."""

    advance: float
    cell: int | None  # None if it has no ink
    box: tuple[float, float, float, float] = (0, 0, 0, 0)  # left, bottom, right, top
    share: tuple[float, float] = (0, 0)  # of the cell's width and height, from its top left


def _distances(inside: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Return how far the middle of each texel is from the nearest fine pixel that is `inside`."""
    reach = _REACH * _FINER + 1
    squared = np.where(inside, 0, np.float32(reach * reach))
    for _ in range(2):  # along one axis, and then the other
        padded = np.pad(squared, ((reach, reach), (0, 0)), constant_values=reach * reach)
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
        offsets = np.arange(-reach, reach + 1, dtype=np.float32) ** 2
        squared = (windows[_FINER // 2 :: _FINER] + offsets).min(axis=2).T
    return np.sqrt(squared)


def _field(ink: NDArray[np.bool_]) -> NDArray[np.uint8]:
    inwards, outwards = _distances(~ink), _distances(ink)
    signed = np.where(inwards > 0, inwards - 0.5, 0.5 - outwards) / (_REACH * _FINER)
    return np.rint(np.clip(0.5 + signed / 2, 0, 1) * 255).astype(np.uint8)


class Glyphs:
    """`pixels` grows downwards as letters are added, and `revision` counts those."""

    def __init__(self) -> None:
        self._font: Any = default_font(_EM * _FINER, bold=True)
        self.ascent, self.descent = (part / (_EM * _FINER) for part in self._font.getmetrics())
        self.pixels = np.zeros((2 * _CELL, _COLUMNS * _CELL), np.uint8)
        self.revision = 0
        self._glyphs: dict[str, Glyph] = {}
        self._cells: dict[tuple[Any, bytes], int] = {}  # all that the font lacks share one
        self._kerning: dict[str, float] = {}

    def get(self, letter: str) -> Glyph:
        if letter not in self._glyphs:
            self._glyphs[letter] = self._draw(letter)
        return self._glyphs[letter]

    def kerning(self, pair: str) -> float:
        if pair not in self._kerning:
            if len(self._kerning) > 1 << 16:
                self._kerning.clear()
            apart = self.get(pair[0]).advance + self.get(pair[1]).advance
            self._kerning[pair] = self._font.getlength(pair) / (_EM * _FINER) - apart
        return self._kerning[pair]

    def _draw(self, letter: str) -> Glyph:
        from PIL import Image, ImageDraw

        em, margin = _EM * _FINER, _REACH * _FINER
        advance = self._font.getlength(letter) / em
        left, top, right, bottom = self._font.getbbox(letter, anchor="ls")
        if right <= left or bottom <= top:
            return Glyph(advance, None)
        image = Image.new("L", (right - left, bottom - top))
        ImageDraw.Draw(image).text((-left, -top), letter, 255, self._font, anchor="ls")
        shrink = min((_CELL * _FINER - 2 * margin) / max(image.size), 1.0)
        if shrink < 1:  # a wide sign is stored coarser
            image = image.resize(
                (max(int(image.width * shrink), 1), max(int(image.height * shrink), 1))
            )
        ink = np.pad(np.asarray(image) > 127, margin)
        ink = np.pad(ink, [(0, -length % _FINER) for length in ink.shape])
        height, width = ink.shape
        scale = 1 / (em * shrink)
        x, y = left / em - margin * scale, -top / em + margin * scale
        box = (x, y - height * scale, x + width * scale, y)
        share = (width / (_CELL * _FINER), height / (_CELL * _FINER))
        return Glyph(advance, self._cell_of(ink), box, share)

    def _cell_of(self, ink: NDArray[np.bool_]) -> int:
        key = ink.shape, np.packbits(ink).tobytes()
        if key not in self._cells:
            row, column = divmod(len(self._cells), _COLUMNS)
            if row * _CELL == len(self.pixels):
                self.pixels = np.concatenate([self.pixels, np.zeros_like(self.pixels)])
            field = _field(ink)
            corner = self.pixels[row * _CELL :, column * _CELL :]
            corner[: field.shape[0], : field.shape[1]] = field
            self._cells[key] = len(self._cells)
            self.revision += 1
        return self._cells[key]
