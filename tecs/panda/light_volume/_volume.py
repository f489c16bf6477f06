"""`LightVolume`: what a plugin writes its cells to, and what tells the shaders of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...gfx import Floats, Lighting
from ...support import log
from .._buffers import Uploads
from .._programs import Defines
from .._uniforms import MAX_LAMP_HUES, Uniforms
from ._layout import BRICKS, CHUNK, DEFAULTS, HUE_RATIO, PAGE_WORDS, VOLUME_FORMAT
from ._pool import PagePool, Words, warm_up

_FURTHEST_CHUNK = 2**28  # so that a key still fits its word


class LightVolume:
    """It costs nothing until it is lit, or a light is occluded. `_layout.py` has the formats."""

    def __init__(self, root: Any, uploads: Uploads, uniforms: Uniforms) -> None:
        # For the plugin that fills it to set:
        self.is_lit = False  # whether surfaces take their light from the LIGHT grid
        self.has_glass = False  # whether the sun is traced through the GLASS grid
        self.has_obstacles = False  # whether OBSTACLES is kept filled round `occluded_lights`
        self.drawn_radius = 0.0  # if the cells go on beyond what is drawn
        # For it to read: the position and range of each one that can be seen.
        self.occluded_lights: Floats = np.zeros((0, 4))
        self._root, self._uploads, self._uniforms = root, uploads, uniforms
        self._pool: PagePool | None = None
        self.occludes = False  # stays set, as switching shaders back and forth costs more
        self._shown: tuple[Any, ...] = ()

    warm_up = staticmethod(warm_up)

    @property
    def pool(self) -> PagePool:
        if self._pool is None:
            pool = self._pool = PagePool(self._uploads)
            self._root.set_shader_inputs(
                u_settled_cells=pool.settled.texture, u_recent_cells=pool.recent.texture
            )
        return self._pool

    @property
    def defines(self) -> Defines:
        """The macros of the cameras that draw color."""
        if not (self.is_lit or self.occludes):
            return ()
        switches = {"LIGHT_VOLUME": self.is_lit, "OCCLUDED_LIGHTS": self.occludes}
        return (*((name, 1) for name, is_on in switches.items() if is_on), *VOLUME_FORMAT)

    def write(self, grid: int, keys: NDArray[np.int64], entries: Words, pages: Words) -> None:
        """Give distinct chunks their (n, 64) entries: `~value`, a row of `pages` or `UNCHANGED`."""
        self.pool.write(grid, keys, entries, pages)

    def erase(self, grid: int, keys: NDArray[np.int64]) -> None:
        entries = np.full((len(keys), BRICKS), ~DEFAULTS[grid], np.int32)
        self.write(grid, keys, entries, np.zeros((0, PAGE_WORDS), np.int32))

    def expect_lamps(self, levels: NDArray[np.uint8]) -> None:
        """Give the (n, 3) levels of the sources of light, the most important first.

        Where a channel has run out, the shader takes it from the lamp that fits the others.
        """
        colored = levels[levels.max(axis=1) > levels.min(axis=1)].astype(float)
        hues = HUE_RATIO ** (colored - colored.max(axis=1, keepdims=True)) * (colored > 0)
        distinct = list(dict.fromkeys(map(tuple, hues.tolist())))[:MAX_LAMP_HUES]
        unused = [(0, 0, 0)] * (MAX_LAMP_HUES - len(distinct))
        for i, hue in enumerate(unused + sorted(distinct, key=sum, reverse=True)):
            self._uniforms[f"lamp_hue{i}"] = hue

    def expect_occluded_lights(self) -> None:
        if not self.occludes and not self.has_obstacles:
            log.warning("A light is occluded, but this app has no solid cells that could stop it")
        self.occludes = True

    def sync(self, origin: Floats, lighting: Lighting) -> None:
        if not (self.is_lit or self.occludes):
            return
        pool, uniforms = self.pool, self._uniforms
        pool.upload()
        settings = (lighting.min_light, lighting.block_light_intensity)
        shown = (*settings, self.drawn_radius, self.has_glass, *pool.tables, *origin.tolist())
        if shown != self._shown:
            self._shown = shown
            uniforms["volume_light"], uniforms["volume_tables"] = shown[:4], pool.tables
            uniforms["volume_origin"] = np.clip(origin / CHUNK, -_FURTHEST_CHUNK, _FURTHEST_CHUNK)
