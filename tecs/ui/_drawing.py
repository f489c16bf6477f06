"""Paints the screens, and hands the back end what has changed."""

from collections.abc import Callable

import numpy as np

from ..input import QuadCanvas
from ._atlas import Atlas, AtlasFull
from ._painter import FLOATS_PER_QUAD, Atlases


class Drawing:
    def __init__(self, canvas: QuadCanvas) -> None:
        self._canvas = canvas
        self._atlases = Atlases()
        self._shown: object = None

    def show(self, paint: Callable[[Atlases], bytes], size: tuple[int, int]) -> None:
        quads = self._painted(paint)
        for atlas in (self._atlases.glyphs, self._atlases.pictures):
            if atlas.changed:
                self._canvas.set_atlas(atlas.name, atlas.pixels)
                atlas.changed = False
        if (quads, size) != self._shown:
            self._shown = quads, size
            rows = np.frombuffer(quads, np.float32).reshape(-1, FLOATS_PER_QUAD)
            self._canvas.set_quads(rows, size)

    def _painted(self, paint: Callable[[Atlases], bytes]) -> bytes:
        """A full atlas is cleared of what is no longer shown, and grows if that is not enough."""
        cleared: set[Atlas] = set()
        while True:
            try:
                return paint(self._atlases)
            except AtlasFull as full:
                self._atlases.clear(full.atlas, grow=full.atlas in cleared)
                cleared.add(full.atlas)
