"""Turns text into pixels with Pillow, at the size that it is shown."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support import AssetError, choose_freetype, default_font

choose_freetype()
from PIL import Image, ImageColor, ImageDraw, ImageFont  # noqa: E402

# Pillow's own font has little beyond ASCII. These are the usual ones of Linux, Windows and macOS.
_WIDER_FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "segoeui.ttf", "Arial Unicode.ttf")
_UI_FONT = "Inter"
_LARGEST = 4096  # pixels a side; the rest is cut off


@lru_cache(maxsize=32)
def _font(path: str | None, size: int, plain: bool) -> Any:
    if path == _UI_FONT:
        return default_font(size)
    if path is not None:
        try:
            return ImageFont.truetype(path, size)
        except OSError as error:
            raise AssetError(f"{path}: cannot be read as a font ({error})") from None
    for name in () if plain else _WIDER_FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def draw(text: str, size: int, color: str, font: str | None, align: float) -> NDArray[np.uint8]:
    """Return RGBA pixels. Their height depends on the number of lines, not on the letters."""
    face = _font(font, size, text.isascii())
    *ink, alpha = ImageColor.getcolor(color, "RGBA")  # type: ignore[misc]
    edge, (ascent, descent) = max(round(size / 16), 1), face.getmetrics()
    text = text.encode(errors="replace").decode().expandtabs(4)
    pitch = ascent + descent + edge
    lines = [line[:_LARGEST] for line in text.splitlines()[: _LARGEST // pitch]]
    widths = [min(math.ceil(face.getlength(line)), _LARGEST - 4 * edge) for line in lines]
    widest = max(widths, default=0)
    image = Image.new("RGBA", (widest + 4 * edge, len(lines) * pitch + edge))
    pen = ImageDraw.Draw(image)
    for row, (line, width) in enumerate(zip(lines, widths, strict=True)):
        corner = (2 * edge + int((widest - width) * align), edge + row * pitch)
        pen.text(corner, line, (*ink, 255), face, stroke_width=edge, stroke_fill=(0, 0, 0, 190))
    pixels = np.array(image)
    if alpha < 255:
        pixels[..., 3] = pixels[..., 3] * (alpha / 255)
    return pixels
