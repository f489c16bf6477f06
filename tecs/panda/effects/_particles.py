"""Draws a world's particles: the opaque ones in one draw, and all the rest in another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from panda3d import core as p3d

from ...ecs import Time
from ...gfx import Extent, Hit, Ray, View
from ...gfx.particles import SPRITE_TEXELS, Pool, Sprites
from .._buffers import Buffer
from .._programs import Program
from .._stage import SHADOW_PASSES, Layer, Stage
from ._draw import SHADERS, Draw
from ._particle_styles import STYLE_TEXELS, ParticleStyles

_OPAQUE, _BLENDED = (
    Program.of(SHADERS / "particles.glsl", LAMBERT=True, BLENDED=blended, STYLE_TEXELS=STYLE_TEXELS)
    for blended in (False, True)
)
_BILLBOARD_VERTICES, _CUBE_VERTICES = 6, 18  # only three faces of a cube can be seen


class _Draws:
    """The nodes and buffers."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.sprites = Sprites()
        self._styles = ParticleStyles(stage.uploads)
        self._rows = Buffer(stage.uploads, np.float32, 4, rotating=True)
        self._order = Buffer(stage.uploads, np.int32, 1, rotating=True)
        root = stage.root.attach_new_node("particles")
        self._batch = p3d.PTA_LVecBase4i.empty_array(1)
        root.set_shader_inputs(
            u_sprites=self._rows.texture,
            u_order=self._order.texture,
            u_styles=self._styles.table.texture,
            u_images=self._styles.images,
            u_sprite_batch=self._batch,
        )
        self._opaque = Draw(stage, root, _OPAQUE, blended=False)
        self._blended = Draw(stage, root, _BLENDED, blended=True)
        self._behind = Draw(stage, root, _BLENDED, blended=True)
        self._blended.node.set_bin("fixed", 0)
        self._behind.node.set_bin("behind transparent", 0)
        self._blended.node.set_shader_input("u_behind", 0.0)
        self._behind.node.set_shader_input("u_behind", 1.0)
        self._blended_vertices = 0

    def fill(self, pool: Pool, time: Time, view: View) -> None:
        sprites = self.sprites
        self._styles.sync(pool.emitters)
        self._rows.fit(max(pool.count, 1) * SPRITE_TEXELS)
        sprites.gather(pool, time, view, self._stage.origin, self._rows.array)
        if sprites.opaque or sprites.blended:
            self._order.fit(pool.count + 1)
            sprites.arrange(self._order.array[:, 0])
            self._rows.upload()
            self._order.upload()
        opaque = _CUBE_VERTICES if sprites.opaque_cubes else _BILLBOARD_VERTICES
        blended = _CUBE_VERTICES if sprites.blended_cubes else _BILLBOARD_VERTICES
        half = len(self._rows.array) // SPRITE_TEXELS
        self._batch[0] = p3d.LVecBase4i(opaque, blended, half, sprites.opaque)
        self._blended_vertices = sprites.blended * blended
        self._opaque.show(sprites.opaque * opaque)
        self._blended.show(self._blended_vertices)
        if sprites.casters is None:
            self._opaque.node.hide(SHADOW_PASSES)
        else:
            self._opaque.node.show(SHADOW_PASSES)

    def split(self, on: bool) -> None:
        self._behind.show(self._blended_vertices if on else 0)


class ParticleLayer(Layer):
    opaque = True

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._resources = stage.world.resources
        self._draws: _Draws | None = None
        self._seen: tuple[Any, ...] = ()
        self._empty: Pool | None = None

    def sync(self, view: View, *, settle: bool) -> None:
        pool = self._resources.get(Pool)
        if pool is None or not pool.count:
            if self._seen:
                self._seen, self._empty = (), self._empty or Pool()
                self._fill(self._empty, view)
            return
        seen = pool, pool.revision, self._resources[Time].fraction, view
        if seen != self._seen:
            self._seen = seen
            self._fill(pool, view)

    def _fill(self, pool: Pool, view: View) -> None:
        draws = self._draws = self._draws or _Draws(self._stage)
        draws.fill(pool, self._resources[Time], view)
        self.opaque, self.glows = not draws.sprites.blended, draws.sprites.glow

    def split(self, on: bool) -> None:
        """Say whether the depth of transparent scenery is drawn, to draw on both sides of it."""
        if self._draws is not None:
            self._draws.split(on)

    def extent(self) -> Extent | None:
        return None

    def caster_extent(self) -> Extent | None:
        return None if self._draws is None else self._draws.sprites.casters

    def cast(self, ray: Ray) -> Hit | None:
        return None

    def programs(self) -> Iterable[Program]:
        return _OPAQUE, _BLENDED
