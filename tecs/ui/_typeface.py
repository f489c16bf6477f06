"""Measures, wraps and rasterises text at one size, a character at a time."""

import math
import unicodedata
from collections.abc import Hashable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support import AssetError, choose_freetype, default_font
from ._clusters import clusters

choose_freetype()
from PIL import Image, ImageDraw, ImageFont  # noqa: E402

# Pillow puts each letter on a whole pixel, which spaces small text unevenly. So ours is measured
# large, drawn at several times its size, and reduced at the fraction of a pixel where it falls.
_MEASURED_AT = 1024
_OVERSAMPLING = 4
_LARGEST_OVERSAMPLED = 48  # pixels to the em
_NO_CHARACTER = "\uffff"
_MOST_MARKS = 3  # on one letter; a tower of accents would cover other lines
_MOST_REMEMBERED = 8192
_LONGEST_TEXT = 20_000  # characters; the rest is not shown
_ELLIPSIS = "…"
_LINE_PITCH = 1.35


@lru_cache(maxsize=64)
def font_file(path: str, size: int) -> Any:
    try:
        return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    except (OSError, ValueError) as error:
        raise AssetError(f"{path}: cannot be read as a font ({error})") from None


def _mark(font: Any, character: str) -> Hashable:
    return font.getlength(character), bytes(font.getmask(character))


def _has(font: Any, character: str) -> bool:
    return _mark(font, character) != _mark(font, _NO_CHARACTER)


def _drawable(cluster: str) -> str:
    """Return what to draw. No character is markup, and none changes how others are shown."""
    kept = []
    for character in unicodedata.normalize("NFC", cluster[: 2 * _MOST_MARKS]):
        category = unicodedata.category(character)
        if character == "\t":
            kept.append("    ")
        elif category in ("Cc", "Cs"):
            kept.append("\ufffd")
        elif category != "Cf" and not "\ufe00" <= character <= "\ufe0f":
            kept.append(character)
    return "".join(kept[: 1 + _MOST_MARKS])


class _Letter(NamedTuple):
    text: str
    font: Any
    oversampling: int
    advance: float


class Glyph(NamedTuple):
    """Coverage, and its corner from the pen on the baseline."""

    pixels: NDArray[np.uint8]
    left: int
    top: int


class Line(NamedTuple):
    clusters: tuple[str, ...]
    edges: tuple[float, ...]  # where each cluster starts, and then where the last one ends

    @property
    def width(self) -> int:
        return math.ceil(self.edges[-1])


class Typeface:
    """Each character comes from the first of `fonts` that has it, or else from the default."""

    def __init__(self, fonts: tuple[str, ...], size: int, bold: bool) -> None:
        self.size, self._bold = size, bold
        self._fonts = [font_file(path, size) for path in fonts]
        self._letters: dict[str, _Letter] = {}
        self.line_height = round(size * _LINE_PITCH)
        first = self._fonts[0] if fonts else default_font(size)
        capital = -int(first.getbbox("H", anchor="ls")[1])
        self.baseline: int = (self.line_height + capital + 1) // 2

    def letter(self, cluster: str) -> _Letter:
        letter = self._letters.get(cluster)
        if letter is None:
            if len(self._letters) > _MOST_REMEMBERED:
                self._letters.clear()
            letter = self._letters[cluster] = self._find(_drawable(cluster))
        return letter

    def _find(self, text: str) -> _Letter:
        for font in self._fonts:
            if text and _has(font, text[0]):  # at its own size, so that a pixel font stays crisp
                return _Letter(text, font, 1, font.getlength(text))
        factor = _OVERSAMPLING if self.size <= _LARGEST_OVERSAMPLED else 1
        advance = default_font(_MEASURED_AT, bold=self._bold).getlength(text) / _MEASURED_AT
        font = default_font(self.size * factor, bold=self._bold)
        return _Letter(text, font, factor, advance * self.size)

    def glyph(self, cluster: str, phase: int, *, outline: bool = False) -> Glyph:
        """Draw a cluster `phase` oversampled pixels right of a whole one, or its outline."""
        text, font, factor, _ = self.letter(cluster)
        stroke = round(max(self.size / 12, 1) * factor) if outline else 0
        x0, y0, x1, y1 = font.getbbox(text, anchor="ls", stroke_width=stroke)
        left, top = (x0 + phase) // factor, y0 // factor
        right, bottom = math.ceil((x1 + phase) / factor), math.ceil(y1 / factor)
        image = Image.new("L", (max(right - left, 1) * factor, max(bottom - top, 1) * factor))
        pen = (phase - left * factor, -top * factor)
        ImageDraw.Draw(image).text(pen, text, 255, font, anchor="ls", stroke_width=stroke)
        return Glyph(np.asarray(image.reduce(factor)), left, top)

    def line(self, pieces: list[str]) -> Line:
        advances = [self.letter(cluster).advance for cluster in pieces]
        return Line(tuple(pieces), tuple(accumulate(advances, initial=0.0)))

    def one_line(self, text: str, width: float = math.inf) -> Line:
        """Return text on one line, ending in an ellipsis if it is wider than `width`."""
        line = self.line(clusters(" ".join(text[:_LONGEST_TEXT].splitlines())))
        if line.width <= width:
            return line
        room = width - self.letter(_ELLIPSIS).advance
        kept = sum(edge <= room for edge in line.edges[1:])
        return self.line([*line.clusters[:kept], _ELLIPSIS])

    def wrap(self, text: str, width: float) -> list[Line]:
        """Break at line ends, then at spaces, and inside a word only if it fits no line."""
        if len(text) > _LONGEST_TEXT:
            text = text[:_LONGEST_TEXT] + _ELLIPSIS
        lines = []
        for paragraph in text.splitlines() or [""]:
            whole = self.line(clusters(paragraph))
            start = 0
            while True:
                end, following = _next_break(whole, start, width)
                lines.append(self.line(list(whole.clusters[start:end])))
                if following >= len(whole.clusters):
                    break
                start = following
        return lines


def _next_break(line: Line, start: int, width: float) -> tuple[int, int]:
    """Return where the row that begins at `start` ends, and where the next begins."""
    space = None
    for index in range(start + 1, len(line.clusters)):
        if line.clusters[index] == " ":
            space = index
        if line.edges[index + 1] - line.edges[start] > width + 1e-6:
            return (index, index) if space is None else (space, space + 1)
    return len(line.clusters), len(line.clusters)


@lru_cache(maxsize=64)
def typeface(fonts: tuple[str, ...], size: int, bold: bool) -> Typeface:
    return Typeface(fonts, size, bold)
