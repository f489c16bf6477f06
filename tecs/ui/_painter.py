"""Turns skins, text and pictures into the quads that the back end draws in one call."""

import itertools
import math
import struct
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ._atlas import Atlas
from ._checks import Rgba, rgba
from ._pictures import Picture
from ._rect import Rect, overlap, placed
from ._skins import Flat, NineSlice, Skin
from ._theme import Style
from ._typeface import Line, Typeface

# A rectangle, its clip, a colour, a border's colour or a part of an atlas, and the kind with a
# box's radius, border width and blur. ui.glsl reads them.
FLOATS_PER_QUAD = 20
_QUAD = struct.Struct(f"{FLOATS_PER_QUAD}f")
_BOX, _GLYPH, _PICTURE, _SMOOTH_PICTURE = range(4)
_CLEAR = (0.0, 0.0, 0.0, 0.0)
_DISABLED_OPACITY = 0.42
_SHADOW = "#00000070"
_OUTLINE_OPACITY = 0.7

Floats4 = tuple[float, float, float, float]


@dataclass(eq=False)
class Atlases:
    glyphs: Atlas = field(default_factory=lambda: Atlas("glyphs", 1))
    pictures: Atlas = field(default_factory=lambda: Atlas("pictures", 4))
    corners: dict[Hashable, tuple[int, int]] = field(default_factory=dict)  # of glyphs, from a pen
    clearings: int = 0

    def clear(self, atlas: Atlas, *, grow: bool) -> None:
        self.clearings += 1
        if atlas is self.glyphs:
            self.corners.clear()
        atlas.clear(grow=grow)


class PaintContext(NamedTuple):
    """All that a widget's quads depend on, besides the widget itself."""

    atlases: Atlases
    clearings: int
    style: Style
    clip: Rect
    enabled: bool = True
    over_scene: bool = True  # with no skin behind it, so that text needs an outline


class Painter:
    """`light` runs from -1, black, to 1, white, and shows that a widget is hovered or pressed."""

    def __init__(self, context: PaintContext) -> None:
        self.style = context.style
        self.theme = context.style.theme
        self.px = context.style.px
        self.clip = context.clip
        self.over_scene = context.over_scene
        self._atlases = context.atlases
        self._opacity = 1.0 if context.enabled else _DISABLED_OPACITY
        self._quads: list[bytes] = []

    def finish(self) -> bytes:
        return b"".join(self._quads)

    def narrow(self, clip: Rect) -> None:
        """Cut off what follows at this rectangle too."""
        self.clip = overlap(self.clip, clip)

    def box(self, rect: Rect, color: str, radius: float = 0, light: float = 0) -> None:
        self._add(rect, self._color(color, light), _CLEAR, (_BOX, radius, 0, 0))

    def outline(self, rect: Rect, color: str, radius: float, width: int) -> None:
        self._add(rect, _CLEAR, self._color(color), (_BOX, radius, width, 0))

    def radius_of(self, skin: Skin) -> int:
        return self.px(skin.radius) if isinstance(skin, Flat) else 0

    def skin(self, rect: Rect, skin: Skin, light: float = 0) -> None:
        if isinstance(skin, NineSlice):
            self._nine_slice(rect, skin, light)
            return
        radius = self.px(skin.radius)
        if skin.shadow:
            blur = self.px(skin.shadow)
            lower = rect._replace(y=rect.y + blur // 3)
            self._add(lower, self._color(_SHADOW), _CLEAR, (_BOX, radius, 0, blur))
        border = _CLEAR if skin.border is None else self._color(skin.border, light)
        width = 0 if skin.border is None else self.px(skin.border_width)
        self._add(rect, self._color(skin.color, light), border, (_BOX, radius, width, 0))

    def picture(self, rect: Rect, picture: Picture, *, smooth: bool = False) -> None:
        """Fit a picture into the middle of `rect`, keeping its shape."""
        scale = min(rect.width / picture.width, rect.height / picture.height)
        size = round(picture.width * scale), round(picture.height * scale)
        if min(size) > 0:
            source = self._stored(picture, size if scale < 1 else (picture.width, picture.height))
            kind = _SMOOTH_PICTURE if smooth else _PICTURE
            self._add(placed(size, rect), self._color("#fff"), source, (kind, 0, 0, 0))

    def text(
        self, x: float, y: int, line: Line, face: Typeface, color: str, *, outline: bool = False
    ) -> None:
        """Draw a line with its top left at (x, y)."""
        if y + 2 * face.line_height < self.clip.y or y - face.line_height > self.clip.bottom:
            return
        ink, baseline = self._color(color), y + face.baseline
        first, last = self.clip.x - 2 * face.size, self.clip.right + face.size
        pens = zip(line.clusters, line.edges, strict=False)
        seen = [(c, x + edge) for c, edge in pens if c != " " and first <= x + edge <= last]
        if outline:
            dark = (0.0, 0.0, 0.0, _OUTLINE_OPACITY * ink[3])
            for cluster, left in seen:
                self._glyph(face, cluster, (left, baseline), dark, outline=True)
        for cluster, left in seen:
            self._glyph(face, cluster, (left, baseline), ink, outline=False)

    def caption(
        self, rect: Rect, text: str, color: str, across: float = 0.5, face: Typeface | None = None
    ) -> None:
        """Draw one line halfway down `rect`, shortened if it does not fit."""
        face = face or self.style.face()
        line = face.one_line(text, rect.width)
        at = placed((line.width, face.line_height), rect, across)
        self.text(at.x, at.y, line, face, color, outline=self.over_scene)

    def _glyph(
        self, face: Typeface, cluster: str, pen: tuple[float, int], ink: Rgba, *, outline: bool
    ) -> None:
        x, baseline = pen
        steps = face.letter(cluster).oversampling
        whole, phase = divmod(math.floor(x * steps + 0.5), steps)
        key, atlases = (face, cluster, phase, outline), self._atlases
        source = atlases.glyphs.places.get(key)
        if source is None:
            glyph = face.glyph(cluster, phase, outline=outline)
            source = atlases.glyphs.add(key, glyph.pixels)
            atlases.corners[key] = glyph.left, glyph.top
        left, top = atlases.corners[key]
        rect = (whole + left, baseline + top, source.width, source.height)
        self._add(rect, ink, source, (_GLYPH, 0, 0, 0))

    def _nine_slice(self, rect: Rect, skin: NineSlice, light: float) -> None:
        picture = skin._picture
        source = self._stored(picture, (picture.width, picture.height))
        left, top, right, bottom = skin._border
        scale = skin._scale * self.style.scale
        columns = _slices(rect.x, rect.width, source.x, source.width, (left, right), scale)
        rows = _slices(rect.y, rect.height, source.y, source.height, (top, bottom), scale)
        gain = self._opacity * (1 + 2 * light)
        kind = _SMOOTH_PICTURE if skin._smooth else _PICTURE
        for (x, width, u, across), (y, height, v, down) in itertools.product(columns, rows):
            color = (gain, gain, gain, self._opacity)
            self._add((x, y, width, height), color, (u, v, across, down), (kind, 0, 0, 0))

    def _stored(self, picture: Picture, size: tuple[int, int]) -> Rect:
        atlas, key = self._atlases.pictures, (picture.width, picture.digest, size)
        return atlas.places.get(key) or atlas.add(key, picture.premultiplied(size))

    def _color(self, color: str, light: float = 0) -> Rgba:
        *channels, alpha = rgba(color)
        towards = alpha if light > 0 else 0.0
        red, green, blue = (c + (towards - c) * abs(light) for c in channels)
        opacity = self._opacity
        return red * opacity, green * opacity, blue * opacity, alpha * opacity

    def _add(self, rect: Floats4, color: Rgba, source: Floats4, shape: Floats4) -> None:
        if rect[2] > 0 and rect[3] > 0:
            self._quads.append(_QUAD.pack(*rect, *self.clip, *color, *source, *shape))


def _slices(
    start: int, length: int, first_texel: int, texels: int, ends: tuple[float, float], scale: float
) -> list[Floats4]:
    """Cut one axis in three: each part's start and length in the window, then in the atlas."""
    before, after = ends
    if before + after:
        scale = min(scale, length / (before + after))
    head = round(before * scale)
    tail = min(round(after * scale), length - head)
    return [
        (start, head, first_texel, before),
        (start + head, length - head - tail, first_texel + before, texels - before - after),
        (start + length - tail, tail, first_texel + texels - after, after),
    ]
