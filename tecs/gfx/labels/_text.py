"""Lays a label's text out as quads, in ems from the point that it stands on."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from ._glyphs import Glyphs

MAX_LETTERS, MAX_LINES = 256, 8
# Left, bottom, right, top; the glyph's cell and its share of that; the kind of quad.
QUAD_FLOATS = 8
FILL, OUTLINE, BACKGROUND, BAR = range(4)  # as in labels.glsl
_PADDING = 0.25  # beside the text, on a background
_MOST_MARKS = 2  # on one letter


def shown_lines(text: str) -> list[str]:
    """Return the lines as they are drawn: bounded in size, and with nothing that is a command."""
    kept, marks = [], 0
    for letter in unicodedata.normalize("NFC", text[: 4 * MAX_LETTERS]).replace("\r\n", "\n"):
        kind = unicodedata.category(letter)
        marks = marks + 1 if kind in ("Mn", "Me") else marks if kind == "Cf" else 0
        if letter == "\t":
            kept.append(" ")
        elif letter in "\n\r\u2028\u2029":
            kept.append("\n")
        elif kind in ("Cc", "Cs"):
            kept.append("\ufffd")
        elif kind != "Cf" and marks <= _MOST_MARKS and not "\ufe00" <= letter <= "\ufe0f":
            kept.append(letter)
    lines = "".join(kept[:MAX_LETTERS]).split("\n")
    if len(kept) > MAX_LETTERS or len(lines) > MAX_LINES or len(text) > 4 * MAX_LETTERS:
        lines = lines[:MAX_LINES]
        lines[-1] += "…"
    return lines


def text_quads(
    glyphs: Glyphs, text: str, *, outline: bool, background: bool
) -> NDArray[np.float32]:
    """Return the quads of centered lines, from back to front."""
    lines, pitch = shown_lines(text), glyphs.ascent + glyphs.descent
    letters, widest = [], 0.0
    for above, line in enumerate(reversed(lines)):
        pens, width = [], 0.0
        for i, letter in enumerate(line):
            width += glyphs.kerning(line[i - 1 : i + 1]) if i else 0.0
            pens.append(width)
            width += glyphs.get(letter).advance
        widest, y = max(widest, width), above * pitch + glyphs.descent
        for letter, pen in zip(line, pens, strict=True):
            _, cell, (left, bottom, right, top), share = glyphs.get(letter)
            if cell is not None:
                x = pen - width / 2
                letters.append((x + left, y + bottom, x + right, y + top, cell, *share))
    quads = []
    if background and letters:
        half = widest / 2 + _PADDING
        quads.append((-half, 0, half, len(lines) * pitch, 0, 0, 0, BACKGROUND))
    for kind in (OUTLINE, FILL) if outline else (FILL,):  # so that no outline covers a neighbor
        quads += [(*letter, kind) for letter in letters]  # type: ignore[misc]
    return np.array(quads, np.float32).reshape(-1, QUAD_FLOATS)


def bar_quads() -> NDArray[np.float32]:
    """Return the one quad of a bar of size 1."""
    return np.array([(-0.5, -1, 0.5, 0, 0, 0, 0, BAR)], np.float32)
