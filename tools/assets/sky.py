"""A fair-weather sky with a sun, clouds and far hills, as the six faces of an environment."""

import io

import numpy as np
import PIL.Image

from tecs.gfx._environment_maps import _FACES
from voxolith.model import parse_color

NAMES = ("px", "nx", "py", "ny", "pz", "nz")
SIDE = 256
SUN = np.array([0.45, 0.66, 0.6]) / np.linalg.norm([0.45, 0.66, 0.6])


def face(name: str) -> bytes:
    right, down, middle = _FACES[NAMES.index(name)]
    steps = (np.arange(SIDE) + 0.5) * 2 / SIDE - 1
    rays = middle + steps[None, :, None] * right + steps[:, None, None] * down
    colors = _sky(rays / np.linalg.norm(rays, axis=-1, keepdims=True))
    file = io.BytesIO()
    PIL.Image.fromarray(np.rint(colors * 255).astype(np.uint8)).save(file, "PNG", optimize=True)
    return file.getvalue()


def _sky(rays: np.ndarray) -> np.ndarray:
    x, y, z = np.moveaxis(rays, -1, 0)
    color = _mix(parse_color("#e6eef2"), "#8fbdee", _ramp(y, -0.1, 0.35))
    color = _mix(color, "#4682d6", _ramp(y, 0.1, 1))
    u, v = x / (abs(y) + 0.3), z / (abs(y) + 0.3)  # a ceiling of cloud, seen in perspective
    from_sun = np.linalg.norm(rays - SUN, axis=-1)
    cloud = _billows(u * 2.6, v * 2.6) - 1.6 * _ramp(from_sun, 0.7, 0.1)
    cover = _ramp(cloud, 0.25, 0.85) * _ramp(y, 0.03, 0.25)
    color = _mix(color, "#ffffff", cover * 0.95)
    color = _mix(color, "#d5deee", _ramp(cloud, 0.8, 1.7) * cover)
    color = _mix(color, "#fff3d6", np.exp(-from_sun * 5))
    color = _mix(color, "#ffffff", _ramp(from_sun, 0.09, 0.05))
    for scale, height, shade in ((5, 0.045, "#b4c8d8"), (3.3, 0.005, "#93adad")):
        ridge = height + 0.022 * _billows(x * scale + 9, z * scale)
        color = _mix(color, shade, _ramp(y - ridge, 0.005, -0.005))
    return _mix(color, "#66705a", _ramp(y, 0.02, -0.5))


def _billows(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Sum waves of many lengths and headings, each bent by those before it."""
    total = np.zeros_like(u)
    for index in range(14):
        along = u * np.cos(index * 2.4) + v * np.sin(index * 2.4)
        total += np.sin(along * 1.25**index + index * index + total * 0.7) * 0.6 * 0.8**index
    return total


def _ramp(value: np.ndarray, start: float, end: float) -> np.ndarray:
    t = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def _mix(under: np.ndarray | tuple, over: str, amount: np.ndarray) -> np.ndarray:
    return under + np.subtract(parse_color(over), under) * amount[..., None]
