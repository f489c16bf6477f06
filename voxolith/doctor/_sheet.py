"""What a check of the self-test draws with, and where it notes what is wrong."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tecs import Transform3D
from tecs.gfx import Frame
from tecs.support import linear_to_srgb

from ..app import App

SIZE = (128, 128)
DISTANCE = 10  # of the camera from the plane z = 0, which it faces
_ROUNDING = 4  # of 255


class Sheet:
    """An offscreen app in the dark, with a black sky and no tone mapping."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.frames: list[Frame] = []

    def __enter__(self) -> Self:
        self.app = app = App(SIZE, offscreen=True, quality="medium")
        app.world.set(app.camera, Transform3D((0, 0, DISTANCE)))
        light = app.lighting
        light.sun_intensity = light.ambient_intensity = light.bloom = 0
        light.sky_color = light.horizon_color = light.ground_color = (0, 0, 0)
        light.tone_mapping = False
        return self

    def __exit__(self, *error: object) -> None:
        self.app.close()

    def draw(self) -> Frame:
        self.frames.append(self.app.capture())
        return self.frames[-1]

    def pixel(self, point: ArrayLike) -> tuple[int, int]:
        """Return the row and column that show a point."""
        x, y = self.app.world_to_screen(np.reshape(point, (1, 3)))[0]
        return int(y), int(x)

    def expect(self, what: str, got: ArrayLike, wanted: ArrayLike, tolerance: float = 0) -> None:
        got, wanted = np.asarray(got), np.asarray(wanted)
        if not np.allclose(got, wanted, rtol=0, atol=tolerance):
            self.faults.append(f"{what} is {np.round(got, 3)}, not {np.round(wanted, 3)}")

    def expect_color(self, point: ArrayLike, linear: ArrayLike) -> None:
        """Check the last frame at a point against a linear colour."""
        wanted = 255 * linear_to_srgb(np.asarray(linear, float))
        got = self.frames[-1].color[self.pixel(point)]
        self.expect(f"the colour at {point!s}", got, wanted, _ROUNDING)
