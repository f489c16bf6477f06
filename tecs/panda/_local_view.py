"""The camera about the render origin, in plain numbers, worked out once for all that need it."""

from collections.abc import Sequence

from ..gfx import Floats, View, frustum_planes

Vector = Sequence[float]


class LocalView:
    __slots__ = ("back", "eye", "planes", "right", "standpoint", "tangents", "up")

    def __init__(self, view: View, origin: Floats) -> None:
        (x, y, z), (ox, oy, oz) = view.eye.tolist(), origin.tolist()
        self.eye: Vector = x - ox, y - oy, z - oz
        self.standpoint = self.eye  # the eye of `View.perspective`
        if view.flattened_from is not None:
            self.standpoint = (view.flattened_from.eye - origin).tolist()
        axes: list[Vector] = view.axes.tolist()
        self.right, self.up, self.back = axes
        self.tangents = view.tangents
        self.planes = frustum_planes(view, self.eye, axes)
