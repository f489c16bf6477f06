"""Conversions between sRGB, which people and images use, and the linear light that shading uses."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def srgb_to_linear(color: ArrayLike) -> NDArray[np.float64]:
    c = np.asarray(color, np.float64)
    return np.where(c <= 0.04045, c / 12.92, ((np.maximum(c, 0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(color: ArrayLike) -> NDArray[np.float64]:
    c = np.clip(np.asarray(color, np.float64), 0, 1)
    return np.where(c <= 0.0031308, c * 12.92, 1.055 * c ** (1 / 2.4) - 0.055)
