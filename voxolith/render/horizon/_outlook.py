"""Lets one list of far terrain serve for many frames, while the camera moves little."""

import math
from typing import NamedTuple

import numpy as np

from tecs.panda.plugins import Floats, View

from ...horizon import Sight

_LEEWAY = 3.0  # cells
_SWING = 0.06  # radians
_LEAST_FRAMES = 3  # that a wider list must be likely to serve, to be worth its triangles


class _Pose(NamedTuple):
    """A view, and its place in plain numbers."""

    view: View
    eye: list[float]
    axes: list[float]


def _is_within(pose: _Pose, other: _Pose, leeway: float, swing: float) -> bool:
    """Return whether one view is the other, moved and turned by no more than this."""
    view, last = pose.view, other.view
    if view is last:
        return True
    optics = view.fov, view.near, view.far, view.size
    if optics != (last.fov, last.near, last.far, last.size) or view.flattened_from:
        return False
    # Axes that are turned by an angle differ by the root of two times its chord.
    chord = math.dist(pose.axes, other.axes) / math.sqrt(2)
    return chord <= swing and math.dist(pose.eye, other.eye) <= leeway


class Outlook:
    """The views that the last list holds for."""

    def __init__(self) -> None:
        self._listed: tuple[_Pose, Sight] | None = None
        self._previous: _Pose | None = None

    def forget(self) -> None:
        self._listed = None

    def renew(self, view: View, origin: Floats, horizon: float, *, exactly: bool) -> Sight | None:
        """Return what must be listed for this view, or None if the last list will do."""
        pose = previous = self._previous
        if pose is None or pose.view is not view:
            right, up, back = view.axes.tolist()
            pose = self._previous = _Pose(view, view.eye.tolist(), right + up + back)
        if self._listed is not None:
            listed_for, sight = self._listed
            is_usable = sight.origin is origin and not (exactly and sight.leeway)
            if is_usable and _is_within(pose, listed_for, sight.leeway, sight.swing):
                return None
        eye, center = np.array([view.eye, view.perspective.eye], np.float64)
        planes = np.asarray(view.planes(origin), np.float64)
        sight = Sight(eye, center, horizon, planes, np.asarray(origin, np.float64))
        if not exactly and previous is not None and previous is not pose:
            pace = _LEEWAY / _LEAST_FRAMES, _SWING / _LEAST_FRAMES
            if _is_within(pose, previous, *pace):
                sight = sight._replace(leeway=_LEEWAY, swing=_SWING)
        self._listed = pose, sight
        return sight
