"""Rooms and probes for the tests of voxel light, and its curve as the manual states it."""

import numpy as np

import voxolith as vx
from tests.drawing import look

MATTE = vx.RoleMaterial(roughness=1)
SHARES = {"x": 0.7, "up": 1.0, "down": 0.6, "z": 0.85}


def brightness(*levels):
    """What a white floor shows under one level of sky light, or under three of block light."""
    levels = np.array(levels, float)
    assert levels.min() >= 2 or np.count_nonzero(levels) <= 1, "a channel is running out"
    return (levels.max() / 15) ** 3 * 1.3 ** (levels - levels.max()) * (levels > 0)


def start(app, *, light=True):
    """Develop the picture linearly, with no floor under the light. Return a white, matte value."""
    if light:
        app.voxels.enable_light()
    lighting = app.lighting
    lighting.tone_mapping, lighting.bloom, lighting.min_light = False, 0, 0
    lighting.block_light_intensity = 1
    lighting.sun_direction, lighting.sun_color = (0, 1, 0), (0.5, 0.5, 0.5)
    lighting.ambient_color = lighting.ground_color = (0.25, 0.25, 0.25)
    return app.voxels.palette.add(vx.Role("white", "#fff", material=MATTE))


def room(app, value, lo, hi):
    """Wall in a box of air, one cell thick."""
    app.voxels.fill(vx.Box(np.subtract(lo, 1), np.add(hi, 1)), value)
    app.voxels.fill(vx.Box(lo, hi), 0)


def lamp(app, name, levels):
    """A block that gives light and is too small to be in the way."""
    speck = [((0.49, 0.49, 0.49), (0.51, 0.51, 0.51))]
    return app.voxels.blocks.add(name, shape=speck, solid=False, light=levels)


def seen(app, point, away=(0.3, 1, 0.2)):
    """Return the pixel that shows a point, from so far away."""
    look(app, np.add(point, away), point, fov=0.5)
    color = app.capture().color
    return color[len(color) // 2, color.shape[1] // 2].astype(int)


def floor_of(cell):
    return np.add(cell, (0.5, 0, 0.5))
