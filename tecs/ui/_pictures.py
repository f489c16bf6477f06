"""The pictures that widgets show. Two with the same pixels are equal, and are stored once."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ..support import read_image

Source = str | os.PathLike[str] | ArrayLike
MAX_SIDE = 4096


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    digest: bytes
    pixels: NDArray[np.uint8] = field(compare=False, repr=False)  # RGBA, read-only

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype, copy=copy)

    def premultiplied(self, size: tuple[int, int]) -> NDArray[np.uint8]:
        """Return it at a size, in the form that can be blended between texels with no fringe."""
        image = Image.fromarray(self.pixels).convert("RGBa")
        if size != image.size:
            image = image.resize(size, Image.Resampling.HAMMING)
        return np.frombuffer(image.tobytes(), np.uint8).reshape(size[1], size[0], 4)


def _of_pixels(given: NDArray[np.uint8]) -> Picture:
    height, width, channels = given.shape
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[..., :channels] = given
    pixels.flags.writeable = False
    return Picture(width, height, hashlib.blake2b(pixels.data, digest_size=16).digest(), pixels)


@lru_cache(maxsize=256)
def _of_file(path: str, version: tuple[int, int] | None) -> Picture:
    return _of_pixels(read_image(path, MAX_SIDE))


def picture(name: str, source: Any) -> Picture:
    """Take an image file or uint8 pixels. Raises `AssetError` for a file that cannot be read."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, (str, os.PathLike)):
        path = os.path.abspath(source)
        status = os.stat(path) if os.path.isfile(path) else None
        return _of_file(path, (status.st_mtime_ns, status.st_size) if status else None)
    given = np.asarray(source.convert("RGBA") if isinstance(source, Image.Image) else source)
    if given.dtype != np.uint8 or given.ndim != 3 or given.shape[2] not in (3, 4):
        raise ValueError(
            f"{name} is a file or (h, w, 3 or 4) uint8 pixels, not {given.shape} {given.dtype}"
        )
    if not 0 < min(given.shape[:2]) <= max(given.shape[:2]) <= MAX_SIDE:
        raise ValueError(f"{name} is 1 to {MAX_SIDE} pixels a side, not {given.shape[:2]}")
    return _of_pixels(given)
