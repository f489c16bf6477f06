"""Turning a camera by mouse and stick. Its rotation is the only state, so a game may aim it too."""

import math
from collections.abc import Sequence

from ..ecs import ROTATION, Transform3D, World
from ..input import Input

STEEPEST = math.radians(89)


def yaw_and_pitch(at: Transform3D) -> tuple[float, float]:
    """Return how far a camera is turned left from -Z, and tilted up, in radians."""
    return angles_of(at.rotation.tolist())


def angles_of(rotation: Sequence[float]) -> tuple[float, float]:
    x, y, z, w = rotation
    yaw = math.atan2(2 * (w * y - x * z), w * w + x * x - y * y - z * z)
    rise = 2 * (w * x - y * z) / (x * x + y * y + z * z + w * w or 1.0)
    return yaw, math.asin(min(max(rise, -1.0), 1.0))


def stick_of(input: Input) -> tuple[float, float]:
    return input.axis("look_left", "look_right"), input.axis("look_down", "look_up")


def turn(world: World, camera: int, input: Input, per_pixel: float, per_tilt: float) -> None:
    """Turn by so many radians for each pixel of the mouse, and for a full tilt of the stick."""
    dx, dy = input.pointer_delta
    across, rise = stick_of(input) if per_tilt else (0.0, 0.0)
    right = dx * per_pixel + across * per_tilt
    up = rise * per_tilt - dy * per_pixel
    if (right or up) and (rotation := ROTATION.read(world, camera)):
        yaw, pitch = angles_of(rotation)
        yaw, pitch = (yaw - right) / 2, min(max(pitch + up, -STEEPEST), STEEPEST) / 2
        sy, cy, sp, cp = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
        ROTATION.write(world, camera, (cy * sp, sy * cp, -sy * sp, cy * cp))
