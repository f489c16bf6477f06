"""The image that clouds are shaped from. It tiles, and depends on a seed alone.

Red is how cloudy each place is, spread evenly from 0 to 1, so that a threshold on it covers a known
share of the sky. Green is small billows. Blue and alpha are the slope of red along x and z.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

SIDE = 256
STEEPEST = 64.0  # the slope, for each width of the image, that fills a channel

Field = NDArray[np.float64]


def _random(source: np.random.PCG64, *shape: int) -> Field:
    """NumPy promises the same raw bits in every version, which it does not for its samplers."""
    bits = source.random_raw(int(np.prod(shape)))
    return np.reshape(bits / 2.0**64, shape)


def _billows(source: np.random.PCG64, cells: int) -> Field:
    """Return a dome around a random point in each of `cells` by `cells` squares."""
    points = _random(source, 2, cells, cells)
    cell, within = np.divmod((np.arange(SIDE) + 0.5) * cells / SIDE, 1)
    nearest = np.full((SIDE, SIDE), np.inf)
    for down in (-1, 0, 1):
        for across in (-1, 0, 1):
            rows, columns = ((cell.astype(int) + step) % cells for step in (down, across))
            x, z = points[:, rows][:, :, columns]
            squared = (x + across - within) ** 2 + (z + down - within[:, None]) ** 2
            np.minimum(nearest, squared, out=nearest)
    return 1 - nearest


def _blurred(field: Field, texels: float) -> Field:
    waves = np.fft.fftfreq(SIDE)[:, None] ** 2 + np.fft.rfftfreq(SIDE) ** 2
    return np.fft.irfft2(np.fft.rfft2(field) * np.exp(-2 * (np.pi * texels) ** 2 * waves))


def _standardized(field: Field) -> Field:
    return np.asarray((field - field.mean()) / field.std())


def _evened(field: Field) -> Field:
    levels = np.linspace(0, 1, 65)
    return np.interp(field, np.quantile(field, levels), levels)


def cloud_texels(seed: int) -> NDArray[np.uint16]:
    """Return RGBA, indexed [z, x]."""
    source = np.random.PCG64(seed)
    weather = _standardized(_blurred(_random(source, SIDE, SIDE), 16))
    heaps = sum(
        weight * _standardized(_billows(source, cells))
        for cells, weight in ((7, 1.0), (15, 0.6), (33, 0.3))
    )
    cloudiness = _evened(_blurred(0.7 * weather + heaps, 0.8))
    billows = _evened(
        _billows(source, 14) + 0.5 * _billows(source, 31) + 0.25 * _billows(source, 67)
    )
    smooth = _blurred(cloudiness, 1.5)
    slopes = [(np.roll(smooth, -1, axis) - np.roll(smooth, 1, axis)) * SIDE / 2 for axis in (1, 0)]
    channels = [cloudiness, billows, *(0.5 + 0.5 * slope / STEEPEST for slope in slopes)]
    return np.rint(np.stack(channels, axis=-1).clip(0, 1) * 0xFFFF).astype(np.uint16)


@lru_cache(4)
def cloud_texture(seed: int) -> Any:
    texture = p3d.Texture("clouds")
    texture.setup_2d_texture(SIDE, SIDE, p3d.Texture.T_unsigned_short, p3d.Texture.F_rgba16)
    texture.set_ram_image(cloud_texels(seed)[..., [2, 1, 0, 3]].tobytes())
    texture.magfilter = p3d.SamplerState.FT_linear
    texture.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
    return texture
