"""A small picture of a block, drawn with NumPy so that it needs no graphics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import linear_to_srgb, srgb_to_linear

from ..model import PLAIN, Role
from ._forms import CUBE_KEY, forms_of, key_of
from ._geometry import SIDE_IMAGE, Faces, Floats, normals_of

MAX_SIZE = 1024

# Rows are right, down and towards the viewer, who looks from above the corner at +x and +z.
_CORNER = np.array([[1, 0, -1], [0.5, -(1.5**0.5), 0.5], [0.75**0.5, 0.5**0.5, 0.75**0.5]]) / 2**0.5
_LIGHT = np.array([0.45, 1.0, 0.68])  # on faces that look along x, y and z
_ARMS = 3  # a fence or pane is shown joined along x
_OPACITY, _EMISSION = 3, 6  # columns of a face's look


class _Quad(NamedTuple):
    corners: Floats  # x and y are fractions of the picture, and z grows towards the viewer
    uvs: Floats
    image: NDArray[np.uint8]
    color: Floats  # linear, with opacity
    cutout: bool

    def order(self) -> tuple[bool, float]:
        """What is opaque is drawn first, and then the rest from back to front."""
        return self.color[_OPACITY] < 1, self.corners[:, 2].mean()


def draw_icon(roles: Sequence[Role], size: int, lit: bool = True) -> NDArray[np.uint8]:
    """Draw a column of cells, the lowest first."""
    if not isinstance(size, int | np.integer):
        raise TypeError(f"An icon's size is an integer, not {size!r}")
    if not 1 <= size <= MAX_SIZE:
        raise ValueError(f"An icon's size is from 1 to {MAX_SIZE} pixels, not {size}")
    samples = 2 if size <= 256 else 1
    canvas = _Canvas(size * samples)
    block = roles[0].block
    if block is not None and block.shape in ("cross", "ladder", "door") and roles[0].texture:
        for y, role in enumerate(roles):  # these are known by their pictures
            square = np.array([(0, 1, 0), (1, 1, 0), (1, 0, 0), (0, 0, 0)], float)
            shift = np.array([(len(roles) - 1) / 2, len(roles) - 1 - y, 0])
            corners = (square + shift) / len(roles)
            image = _image(role, SIDE_IMAGE)
            canvas.draw(_Quad(corners, square[:, :2], image, _tint(role), _is_cut(role)))
    else:
        _draw_cells(canvas, roles, lit)
    mean = canvas.pixels.reshape(size, samples, size, samples, 4).mean(axis=(1, 3))
    mean[..., :3] = linear_to_srgb(np.clip(mean[..., :3] / np.maximum(mean[..., 3:], 1e-9), 0, 1))
    return np.round(mean * 255).astype(np.uint8)


def mean_color(role: Role) -> tuple[float, ...]:
    """Return the sRGB color that a role has from afar, with its texture and its shape's colors."""
    red, green, blue, alpha = np.moveaxis(draw_icon([role], 8, lit=False) / 255, -1, 0)
    if not alpha.any():
        return role.color
    linear = srgb_to_linear(np.stack([red, green, blue], axis=-1))
    mean = (linear * alpha[..., None]).sum(axis=(0, 1)) / alpha.sum()
    return tuple(np.clip(linear_to_srgb(mean), 0, 1).tolist())


def _draw_cells(canvas: "_Canvas", roles: Sequence[Role], lit: bool) -> None:
    quads = []
    cells = [(role, _faces(role)) for role in roles]
    seen = [(faces.corners + (0, y, 0)) @ _CORNER.T for y, (_, faces) in enumerate(cells)]
    points = np.concatenate(seen).reshape(-1, 3)
    lo, hi = points.min(axis=0), points.max(axis=0)
    # Small shapes are shown larger, though not so much that a slab outgrows a cube.
    extent = max((hi - lo)[:2].max(), 1.0)
    extent = max(extent, abs(_CORNER[1]).sum()) if extent > 1.4 else extent
    for (role, faces), corners in zip(cells, seen, strict=True):
        normals, tint = normals_of(faces.corners), _tint(role)
        for i in np.flatnonzero(normals @ _CORNER[2] > 1e-6):
            glows = faces.looks[i, _EMISSION] > 0 or (role.material or PLAIN).unlit
            light = 1.0 if glows or not lit else normals[i] ** 2 @ _LIGHT
            color = tint * (*srgb_to_linear(faces.looks[i, :3]) * light, faces.looks[i, _OPACITY])
            placed = (corners[i] - (lo + hi) / 2) / extent + 0.5
            image = _image(role, faces.image[i])
            quads.append(_Quad(placed, faces.uvs[i], image, color, _is_cut(role)))
    for quad in sorted(quads, key=_Quad.order):
        canvas.draw(quad)


def _faces(role: Role) -> Faces:
    forms = forms_of(CUBE_KEY if role.block is None else key_of(role.block))
    return forms[_ARMS if len(forms) > 1 else 0].faces


def _tint(role: Role) -> Floats:
    return np.array([*srgb_to_linear(role.color), (role.material or PLAIN).opacity])


def _is_cut(role: Role) -> bool:
    return role.block is not None and role.block.cutout


def _image(role: Role, which: int) -> NDArray[np.uint8]:
    if role.texture is None:
        return np.full((1, 1, 4), 255, np.uint8)
    image = (role.texture.side, role.texture.top, role.texture.bottom)[which]
    image = role.texture.side if image is None else image
    return image[: len(image) // role.texture.frames]


class _Canvas:
    def __init__(self, size: int) -> None:
        self.pixels = np.zeros((size, size, 4))  # linear, and multiplied by alpha
        self._depth = np.full((size, size), -np.inf)

    def draw(self, quad: _Quad) -> None:
        corners, uvs, image, color, cutout = quad
        size = len(self.pixels)
        lo = np.clip(np.floor(corners[:, :2].min(axis=0) * size), 0, size).astype(int)
        hi = np.clip(np.ceil(corners[:, :2].max(axis=0) * size), 0, size).astype(int)
        y, x = np.mgrid[lo[1] : hi[1], lo[0] : hi[0]].reshape(2, -1)
        points = np.stack([(x + 0.5) / size, (y + 0.5) / size, np.ones(len(x))], axis=1)
        for triangle in ([0, 1, 2], [0, 2, 3]):
            matrix = np.column_stack([corners[triangle, :2], np.ones(3)])
            if abs(np.linalg.det(matrix)) < 1e-12:
                continue
            weights = points @ np.linalg.inv(matrix)
            depth = weights @ corners[triangle, 2]
            shown = (weights >= -1e-9).all(axis=1) & (depth > self._depth[y, x] + 1e-9)
            u, v = (weights[shown] @ uvs[triangle] % 1).T
            height, width = image.shape[:2]
            texels = image[(v * height).astype(int) % height, (u * width).astype(int) % width] / 255
            kept = texels[:, 3] >= (0.5 if cutout else 0)
            at = y[shown][kept], x[shown][kept]
            alpha = color[3] * texels[kept, 3:] if color[3] < 1 else np.ones((kept.sum(), 1))
            over = np.hstack([srgb_to_linear(texels[kept, :3]) * color[:3] * alpha, alpha])
            self.pixels[at] = over + self.pixels[at] * (1 - alpha)
            self._depth[at] = depth[shown][kept]
