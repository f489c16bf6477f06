"""The mipmaps of blocks' images, as `block_images.glsl` samples them.

A texel is two words: linear red and green, then blue and alpha, 16 bits each. So the shader can
blend texels without decoding sRGB. A picture starts with its size and its number of levels. A
texel for each level follows, with its offset from the picture's start and its size; then the
levels. A size is `width | height << 16`. An animation is its frames' pictures, end to end.
"""

import numpy as np
from numpy.typing import NDArray

from tecs.support import srgb_to_linear

from ._textures import Words, halved

Light = NDArray[np.float64]  # (frames, height, width, 4), linear

_LEAST_OUTLINE = 4  # texels a side that still show a sparse cut-out as sparse
_MOST_MEASURED = 64  # texels a side up to which a level's coverage is measured between texels


def pictures(strip: NDArray[np.uint8], frames: int, *, cutout: bool) -> Words:
    """Return (frames, texels, 2) words for a strip of sRGB RGBA frames."""
    light = strip.reshape(frames, -1, *strip.shape[1:]) / 255
    light[..., :3] = srgb_to_linear(light[..., :3])
    if cutout:
        light[..., 3] = light[..., 3] > 0.5
    levels = _levels(light)
    if cutout:
        levels = _keeping_coverage(levels)
    sizes = [level.shape[2] | level.shape[1] << 16 for level in levels]
    texels = [np.rint(level * 65535).astype("<u2").reshape(frames, -1, 4) for level in levels]
    offsets = np.cumsum([1 + len(levels), *(level.shape[1] for level in texels[:-1])])
    header = np.array([(sizes[0], len(levels)), *zip(offsets, sizes, strict=True)], np.int32)
    headers = np.broadcast_to(header, (frames, *header.shape))
    return np.concatenate([headers, *(level.view("<i4") for level in texels)], axis=1)


def _levels(light: Light) -> list[Light]:
    """Average colors by their alpha, so that what is hidden in a hole never shows at its edge."""
    weighted = [np.concatenate([light[..., :3] * light[..., 3:], light[..., 3:]], axis=-1)]
    while max(weighted[-1].shape[1:3]) > 1:
        weighted.append(_halved_along(_halved_along(weighted[-1], 1), 2))
    levels: list[Light] = []
    for level in reversed(weighted):
        alpha = level[..., 3:]
        color = level[..., :3] / np.maximum(alpha, 1e-9)
        if levels:  # a hole takes the color around it
            color = np.where(alpha > 1e-9, color, _stretched(levels[0], level)[..., :3])
        levels.insert(0, np.concatenate([color.clip(0, 1), alpha], axis=-1))
    return levels


def _halved_along(level: Light, axis: int) -> Light:
    rows = np.moveaxis(level, axis, 0)
    fewer = halved(rows.reshape(len(rows), -1, 4))
    return np.moveaxis(fewer.reshape(-1, *rows.shape[1:]), 0, axis)


def _stretched(level: Light, like: Light) -> Light:
    rows, columns = (np.arange(like.shape[i]) * level.shape[i] // like.shape[i] for i in (1, 2))
    return level[:, rows][:, :, columns]


def _keeping_coverage(levels: list[Light]) -> list[Light]:
    """Shift each level's alpha until as much of it passes one half as of the image.

    Plain averages would melt thin stalks away with distance. The smallest levels cannot hold a
    share at all: there a dense image closes up, and a sparse one keeps its last outline.
    """
    coverage = levels[0][..., 3].mean(axis=(1, 2))
    kept = [levels[0]]
    for level in levels[1:]:
        if max(level.shape[1:3]) >= _LEAST_OUTLINE:
            alpha = np.array(list(map(_shifted, level[..., 3], coverage)))
        else:
            level = _stretched(level, kept[-1])
            alpha = np.where(coverage[:, None, None] >= 0.5, 1.0, kept[-1][..., 3])
        kept.append(np.concatenate([level[..., :3], alpha[..., None]], axis=-1))
    return kept


def _shifted(alpha: NDArray[np.float64], coverage: float) -> NDArray[np.float64]:
    if coverage in (0, 1):
        return np.full_like(alpha, coverage)
    # A regular pattern averages to one number, which no threshold could split.
    y, x = np.indices(alpha.shape)
    alpha = alpha + 0.02 * ((x * 0.7549 + y * 0.5698) % 1)
    seen = alpha
    if max(alpha.shape) <= _MOST_MEASURED:
        seen = _blended_rows(_blended_rows(alpha).T)
    shifted: NDArray[np.float64] = 0.5 + 0.49 * (alpha - np.quantile(seen, 1 - coverage))
    return shifted


def _blended_rows(alpha: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return what a bilinear filter reads at four places in each row, in no order."""
    padded = np.pad(alpha, ((1, 1), (0, 0)), "edge")
    neighbors = (padded[:-2], padded[2:])
    return np.concatenate([alpha + (n - alpha) * t for n in neighbors for t in (0.125, 0.375)])
