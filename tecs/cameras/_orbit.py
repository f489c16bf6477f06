"""Circling a point with the mouse, and standing back until a box fits the picture."""

import itertools
import math

import numpy as np

from ..ecs import DVec3, Transform3D, component
from ..gfx import Camera3D, Extent, Floats, View
from ..input import Input
from ..support import quaternion
from ._look import STEEPEST

_FRAME_FILL = 0.92  # of the picture's width or height


@component(requires=[Camera3D], plugin="tecs.cameras.plugin")
class OrbitController:
    """Drag with the left button to circle `target`, with another to pan; the wheel zooms.

    It acts only on input, from wherever the camera then is, so the camera can be placed freely.
    """

    target: DVec3 = (0, 0, 0)
    turn_speed: float = 0.006  # radians a pixel
    zoom_step: float = 1.15  # the factor for each notch


def framing(view: View, extent: Extent) -> tuple[Floats, float]:
    """Return the point to look at, and from how far, to fill the view with a box."""
    corners = np.array(list(itertools.product(*zip(*extent, strict=True)))) - extent.center
    local = corners @ view.axes.T
    slopes = np.array(view.tangents) * _FRAME_FILL
    # The eye must stand behind every corner by enough for it to fit on each side.
    high = (local[:, :2] + local[:, 2:] * slopes).max(axis=0)
    low = (local[:, :2] - local[:, 2:] * slopes).min(axis=0)
    distance = max(float(((high - low) / (2 * slopes)).max()), local[:, 2].max() * 1.05, 1e-6)
    return extent.center + (high + low) / 2 @ view.axes[:2], distance


def orbit(
    at: Transform3D, settings: OrbitController, lens: Camera3D, input: Input, height: int
) -> None:
    axes, (dx, dy) = quaternion.to_matrix(at.rotation).T, input.pointer_delta
    distance = float(np.linalg.norm(at.position - settings.target)) or 1.0
    target = at.position - axes[2] * distance
    yaw, pitch = math.atan2(-axes[0, 2], axes[0, 0]), math.asin(np.clip(axes[2, 1], -1, 1))
    if input.down("mouse1") and not input.down("shift"):
        yaw -= dx * settings.turn_speed
        pitch = min(max(pitch + dy * settings.turn_speed, -STEEPEST), STEEPEST)
    elif any(map(input.down, ("mouse1", "mouse2", "mouse3"))):
        target += (axes[1] * dy - axes[0] * dx) * distance * 2 * math.tan(lens.fov / 2) / height
    distance = min(max(distance / settings.zoom_step**input.wheel, lens.near * 2), lens.far / 2)
    level = math.cos(pitch)
    back = np.array([math.sin(yaw) * level, math.sin(pitch), math.cos(yaw) * level])
    placed = Transform3D.looking_at(target + back * distance, target)
    at.position, at.rotation, settings.target = placed.position, placed.rotation, target
