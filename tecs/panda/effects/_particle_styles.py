"""What the shader needs of each distinct emitter: a table, and an array of their images."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ...gfx import Image, ParticleEmitter
from ...gfx.particles import MAX_KEYS
from ...support import linear_to_srgb, srgb_to_linear
from .._buffers import Buffer, Uploads

STYLE_TEXELS = 3 + 2 * MAX_KEYS  # it ends with the keys of the color, and those of the size
_SIDES = (128, 256, 512)  # every image is scaled to the least of these that suits all


def _texels(emitter: Any, layer: int) -> NDArray[np.float32]:
    texels = np.zeros((STYLE_TEXELS, 4), np.float32)
    keys = len(emitter.color_curve)
    texels[0] = emitter.shape == "cube", emitter.blend == "additive", emitter.lit, emitter.emission
    texels[1] = layer, emitter.patch, emitter.pixelated, emitter.casts_shadow
    texels[2] = *emitter.brightness, keys - 1, len(emitter.size_curve) - 1
    texels[3 : 3 + keys] = np.multiply(emitter.color_curve, emitter.color)
    texels[3 + MAX_KEYS :, 0][: len(emitter.size_curve)] = emitter.size_curve
    return texels


def _scaled(image: Image, pixelated: bool, side: int) -> NDArray[np.uint8]:
    """Return BGRA, premultiplied in linear light so that clear texels leave no dark fringe."""
    import PIL.Image

    light = image.pixels / np.float32(255)
    light[..., :3] = srgb_to_linear(light[..., :3]) * light[..., 3:]
    crisp = pixelated and max(light.shape[:2]) <= side
    way = PIL.Image.Resampling.NEAREST if crisp else PIL.Image.Resampling.BILINEAR
    planes = [PIL.Image.fromarray(light[..., i]).resize((side, side), way) for i in (2, 1, 0, 3)]
    scaled = np.dstack([np.asarray(plane) for plane in planes])
    scaled[..., :3] = linear_to_srgb(scaled[..., :3])
    return np.rint(scaled * 255).astype(np.uint8)


class ParticleStyles:
    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self.table = Buffer(uploads, np.float32, 4)
        self.images = p3d.Texture("particles")
        self.images.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
        self.images.wrap_u = self.images.wrap_v = p3d.SamplerState.WM_clamp
        self._emitters: list[ParticleEmitter] | None = None
        self._rows: list[NDArray[np.float32]] = []
        self._layers: dict[tuple[Image, bool], int] = {}
        self._uploaded: list[tuple[Image, bool]] | None = None
        self._scaled = WeakKeyDictionary[Image, dict[tuple[bool, int], NDArray[np.uint8]]]()

    def sync(self, emitters: list[ParticleEmitter]) -> None:
        """A pool's list only grows, until it is replaced."""
        if emitters is not self._emitters:
            self._emitters, self._rows, self._layers = emitters, [], {}
        if len(emitters) == len(self._rows):
            return
        for emitter in emitters[len(self._rows) :]:
            layer = -1
            if isinstance(emitter.texture, Image):
                look = emitter.texture, emitter.pixelated
                layer = self._layers.setdefault(look, len(self._layers))
            self._rows.append(_texels(emitter, layer))
        self.table.fill(np.concatenate(self._rows))
        if list(self._layers) != self._uploaded:
            self._uploaded = list(self._layers)
            self._upload_images()

    def _upload_images(self) -> None:
        largest = max((max(image.pixels.shape[:2]) for image, _ in self._layers), default=0)
        side = next((side for side in _SIDES if side >= largest), _SIDES[-1]) if largest else 1
        layers = np.zeros((max(len(self._layers), 1), side, side, 4), np.uint8)
        for (image, pixelated), layer in self._layers.items():
            forms = self._scaled.setdefault(image, {})
            if (pixelated, side) not in forms:
                forms[pixelated, side] = _scaled(image, pixelated, side)
            layers[layer] = forms[pixelated, side]
        self.images.setup_2d_texture_array(
            side, side, len(layers), p3d.Texture.T_unsigned_byte, p3d.Texture.F_srgb_alpha
        )
        self.images.set_ram_image(layers.tobytes())
        self._uploads.total += layers.nbytes
