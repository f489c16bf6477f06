"""Finds the bins of the view that each local light reaches, and packs the lights for the shader."""

import math
from typing import Any

from ..support.jit import helper, kernel
from ._light_layout import BINS, COLOR, GROUP, OCCLUDED, RANGE, WORDS


@helper
def _wedges(across: float, depth: float, radius: float, tangent: float) -> int:
    """Return a bit for each wedge of the view that a sphere touches."""
    bits, before = 0, 0.0
    for edge in range(BINS + 1):
        slope = tangent * (2 * edge / BINS - 1)
        beyond = (across - slope * depth) / math.sqrt(1 + slope * slope)
        if edge and before > -radius and beyond < radius:
            bits |= 1 << edge - 1
        before = beyond
    return bits


@helper
def _slices(depth: float, radius: float, first: float, growth: float) -> int:
    """Return a bit for each slice of depth that a sphere touches. The nearest starts at the eye."""
    bits, near, far = 0, 0.0, first * growth
    for index in range(BINS):
        if depth + radius > near and depth - radius < far:
            bits |= 1 << index
        near, far = far, far * growth
    return bits


@helper
def _along(light: Any, view: Any, axis: int) -> float:
    total = 0.0
    for i in range(3):
        total += view[axis, i] * (light[i] - view[3, i])
    return total


@kernel
def bin_lights(
    lights: Any, view: Any, lens: tuple[float, float, float, float], bins: Any, nearness: Any
) -> int:
    """Give each light its columns, rows and slices as bits, and return how many can show.

    `view` has the camera's axes and then its eye. `lens` has its tangents, the first depth and the
    growth of each slice. A light that cannot show has an infinite `nearness`.
    """
    across, up, first, growth = lens
    shown = 0
    for row in range(len(lights)):
        light, total = lights[row], 0.0
        nearness[row] = math.inf
        for word in range(WORDS):
            total += light[word]
        radius, brightness = light[RANGE], light[COLOR] + light[COLOR + 1] + light[COLOR + 2]
        if not (math.isfinite(total) and radius > 0 and brightness > 0):
            continue
        x, y, depth = _along(light, view, 0), _along(light, view, 1), -_along(light, view, 2)
        bins[row, 0] = _wedges(x, depth, radius, across)
        bins[row, 1] = _wedges(y, depth, radius, up)
        bins[row, 2] = _slices(depth, radius, first, growth)
        distance = math.sqrt(x * x + y * y + depth * depth)
        if bins[row, 0] and bins[row, 1] and bins[row, 2] and distance < math.inf:
            nearness[row] = distance - radius
            shown += 1
    return shown


@kernel
def pack_lights(lights: Any, bins: Any, order: Any, origin: Any, words: Any, floats: Any) -> bool:
    """Write the masks of the lights in `order`, and then the lights. Say if any is occluded.

    `words` and `floats` are the same memory. Places are written from `origin`.
    """
    mask_words = -(-len(order) // GROUP) * GROUP // 32
    start, is_occluded = 3 * BINS * mask_words, False
    for word in range(start):
        words[word] = 0
    for place in range(len(order)):
        row = order[place]
        for index in range(3 * BINS):
            if bins[row, index // BINS] >> index % BINS & 1:
                words[index * mask_words + place // 32] |= 1 << place % 32
        for word in range(WORDS):
            value = lights[row, word] - origin[word] if word < RANGE else lights[row, word]
            floats[start + place * WORDS + word] = value
        is_occluded = is_occluded or lights[row, OCCLUDED] > 0
    return is_occluded
