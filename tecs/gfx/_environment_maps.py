"""Six images to an `Environment`: the sky, its blurred reflections and the light that it gives.

Blurring a cube is a sum over every source texel for every result texel. Three things make it quick:
a smooth result is worked out on a coarse grid and enlarged; far from a tile of results, one big
source cell stands for many small ones; and one set of weights serves all 24 quarter faces.
"""

import os
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support import AssetError, read_image, srgb_to_linear
from ._authoring import check_name
from ._environment import ENVIRONMENTS, Environment
from ._mesh import Float32s

# For each face, the directions of its columns, its rows and its middle.
_FACES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float32,
)
_MIRRORS = np.array([(u, v, 1) for v in (1, -1) for u in (1, -1)], np.float32)
# Each takes the +u, +v quarter of a face about +Z to one of the 24 quarter faces.
_QUARTERS = (_MIRRORS[None, :, :, None] * _FACES[:, None]).reshape(24, 3, 3)

_SMALLEST_SIDE = 64  # smaller faces are enlarged, to have levels to blur
_COARSEST, _FINEST = 16, 256  # sides of the source cubes that a blur reads
_CELL_PER_DISTANCE = 0.35  # a source cell is split while it looks larger than this from a tile
_TILE = 16
_IRRADIANCE_SIDE = 16


def load_environment(name: str, faces: Sequence[str | os.PathLike[str]]) -> str:
    """Load a sky that also lights the scene and shows in reflections, and return its name.

    `faces` are six square sRGB images of one size, in OpenGL's cube-map layout: +X, -X, +Y, -Y,
    +Z, -Z. Reusing a name points it at the new environment. Raises `AssetError` if a face cannot
    be read or has the wrong size.
    """
    check_name(name)
    if isinstance(faces, str | bytes | os.PathLike):
        raise TypeError("faces must be a list of six paths, not one path")
    paths = list(faces)
    if len(paths) != 6:
        raise ValueError(f"an environment needs six faces, not {len(paths)}")
    ENVIRONMENTS[name] = prefilter(name, _read_cube(paths))
    return name


def _read_cube(paths: list[str | os.PathLike[str]]) -> Float32s:
    images: list[NDArray[np.uint8]] = []
    for path in paths:
        pixels = read_image(path)
        height, width = pixels.shape[:2]
        if width != height:
            raise AssetError(f"{path}: a face must be square, but this is {width}x{height}")
        if images and width != len(images[0]):
            raise AssetError(
                f"{path}: faces must be one size, but this is {width} pixels wide "
                f"and {paths[0]} is {len(images[0])}"
            )
        images.append(pixels)
    linear = srgb_to_linear(np.arange(256) / 255).astype(np.float32)
    cube = np.empty((6, width, width, 3), np.float32)
    for face, pixels in zip(cube, images, strict=True):
        face[:] = linear.take(pixels)[..., :3]
    return cube


def prefilter(name: str, cube: Float32s) -> Environment:
    """Build an environment from a (6, side, side, 3) cube of linear radiance."""
    if cube.shape[1] < _SMALLEST_SIDE:
        cube = _resample(cube, _interpolation(_middles(cube.shape[1]), _middles(_SMALLEST_SIDE)))
    side = cube.shape[1]
    last = side.bit_length() - 1
    rough_level = max(4, last - 3)
    sources = [_resample(cube, _coverage(side, min(1 << last, _FINEST)))]
    while sources[0].shape[1] > _COARSEST:
        fine = sources[0].shape[1]
        sources.insert(0, _resample(sources[0], _coverage(fine, fine // 2)))
    mips = [cube]
    for level in range(1, last + 1):
        mips.append(_blur(sources, side >> level, min(level / rough_level, 1) ** 2))
    # At alpha 1 the GGX distribution is constant, which leaves the cosine alone.
    irradiance = _blur(sources, _IRRADIANCE_SIDE, 1)
    for array in (*mips, irradiance):
        array.flags.writeable = False
    return Environment(name, tuple(mips), rough_level, irradiance)


def _blur(sources: list[Float32s], side: int, alpha: float) -> Float32s:
    """Convolve with the GGX lobe of a surface seen head on."""
    needed = int(np.clip(2.5 / alpha, 24, 128))
    # A coarse grid reaches the edges, so that neighbouring faces agree there.
    grid = _middles(side) if side <= needed else np.linspace(-1, 1, needed)
    half = grid[len(grid) // 2 :].astype(np.float32)
    quarters = np.empty((len(half), len(half), 6, 2, 2, 3), np.float32)
    tiles = [slice(start, start + _TILE) for start in range(0, len(half), _TILE)]
    for rows, columns in product(tiles, tiles):
        u, v = np.meshgrid(half[columns], half[rows])
        targets = _unit(np.stack([u, v, np.ones_like(u)], -1).reshape(-1, 3))
        directions, areas, colors = _cells_seen_from(targets, sources, alpha)
        cosines = np.maximum(targets @ directions.T, 0)
        spread = (1 + cosines) * np.float32((alpha * alpha - 1) / 2) + 1
        weights = cosines * areas / (spread * spread)
        means = weights @ colors / weights.sum(axis=1, keepdims=True)
        quarters[rows, columns] = means.reshape(*u.shape, 6, 2, 2, 3)
    result = np.empty((6, len(grid), len(grid), 3), np.float32)
    for (i, down), (j, right) in product(enumerate((1, -1)), repeat=2):
        corner = result[:, ::down, ::right][:, -len(half) :, -len(half) :]
        corner[:] = quarters[:, :, :, i, j].transpose(2, 0, 1, 3)
    return result if side <= needed else _resample(result, _interpolation(grid, _middles(side)))


def _cells_seen_from(
    targets: Float32s, sources: list[Float32s], alpha: float
) -> tuple[Float32s, Float32s, Float32s]:
    """Cover the sphere with cells, small near `targets` and large far away.

    Returns their directions, solid angles, and colours under each of the 24 symmetries.
    """
    center = _unit(targets.mean(axis=0))
    reach = np.linalg.norm(targets - center, axis=1).max()
    face, row, column = np.indices((6, _COARSEST, _COARSEST)).reshape(3, -1)
    found = []
    for source in sources:
        side = source.shape[1]
        middles = _middles(side).astype(np.float32)
        local = np.stack([middles[column], middles[row], np.ones(len(face), np.float32)], -1)
        points = np.einsum("ni,nij->nj", local, _FACES[face])
        lengths = np.linalg.norm(points, axis=1)
        directions = points / lengths[:, None]
        distances = np.maximum(np.linalg.norm(directions - center, axis=1) - reach, 0)
        split = 2 / side > _CELL_PER_DISTANCE * np.hypot(alpha, distances)
        split &= source is not sources[-1]
        keep = ~split
        colors = _look_up(source, points[keep] @ _QUARTERS).transpose(1, 0, 2).reshape(-1, 72)
        found.append((directions[keep], 4 / side**2 / lengths[keep] ** 3, colors))
        face = face[split].repeat(4)
        row = (row[split, None] * 2 + (0, 0, 1, 1)).ravel()
        column = (column[split, None] * 2 + (0, 1, 0, 1)).ravel()
    directions, areas, colors = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return directions, areas, colors


def _look_up(cube: Float32s, points: Float32s) -> Float32s:
    """Return the texels at points that lie exactly on the cube's surface."""
    side = cube.shape[1]
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    on_x, on_y = np.abs(x) == 1, np.abs(y) == 1
    face = np.where(on_x, x < 0, np.where(on_y, 2 + (y < 0), 4 + (z < 0)))
    u = np.where(on_x, -x * z, np.where(on_y, x, x * z))
    v = np.where(on_y, y * z, -y)
    row, column = (((c + 1) * (side / 2)).astype(np.intp) for c in (v, u))
    return cube.reshape(-1, 3).take((face * side + row) * side + column, axis=0)


def _unit(vectors: Float32s) -> Float32s:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _middles(side: int) -> NDArray[Any]:
    return (np.arange(side) + 0.5) * 2 / side - 1


def _coverage(old: int, new: int) -> NDArray[Any]:
    """The (new, old) matrix that averages the old texels under each new one."""
    edges = np.arange(new + 1)[:, None] * (old / new)
    return np.diff(np.clip(edges - np.arange(old), 0, 1), axis=0) * (new / old)


def _interpolation(known: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
    """The (wanted, known) matrix that interpolates linearly."""
    return np.stack([np.interp(wanted, known, unit) for unit in np.eye(len(known))], axis=1)


def _resample(cube: Float32s, matrix: NDArray[Any]) -> Float32s:
    new, old = matrix.shape
    weights = matrix.astype(np.float32)
    rows = (weights @ cube.reshape(6, old, old * 3)).reshape(6, new, old, 3)
    both = weights @ rows.transpose(0, 2, 1, 3).reshape(6, old, new * 3)
    return np.ascontiguousarray(both.reshape(6, new, new, 3).transpose(0, 2, 1, 3))
