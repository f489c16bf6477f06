"""The palette of a file that has no RGBA chunk."""

from itertools import product


def _default_palette() -> bytes:
    """A six-level colour cube less its black, then ramps of red, green, blue and grey."""
    cube = list(product(range(255, -1, -51), repeat=3))[:-1]
    levels = [17 * step for step in range(14, 0, -1) if step % 3]  # those that the cube lacks
    hues = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]
    ramps = [(r * level, g * level, b * level) for r, g, b in hues for level in levels]
    return b"".join(bytes((*color, 255)) for color in cube + ramps)


DEFAULT_PALETTE = _default_palette()  # as in an RGBA chunk: record i - 1 is colour index i
