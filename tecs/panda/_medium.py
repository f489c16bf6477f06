"""The view from inside a medium, such as water, which tints and fogs all that is seen through it.

A pass of its own draws the medium's boundary, and keeps how far away each pixel's ray leaves and
enters it. Every shader reads that, so fog ends at the surface of a lake and the side of a
waterfall alike. The pass runs only while the camera is in the medium.
"""

from typing import Any, NamedTuple

import numpy as np
from panda3d import core as p3d

from ..ecs import Time
from ..gfx import Floats, View
from ._buffers import render_target
from ._display import Display
from ._programs import OVERRIDE, Defines
from ._stage import TRANSPARENT_DEPTH_PASS, Stage

_CLOCK_PERIOD = 600.0  # seconds; the period of each ripple divides it


class Substance(NamedTuple):
    color: tuple[float, float, float]  # linear
    density: float  # light of its own color falls to 1 / e over 1 / density units
    emission: float  # a factor on `color`, added to the light that it scatters
    lit: bool


class Medium(NamedTuple):
    """What is around the camera. Its place near the eye says which pixels start within it."""

    substance: Substance
    levels: Floats  # of the volume's light there: red, green, blue and sky
    top: float  # the height at which daylight enters it
    lo: Floats  # a box,
    hi: Floats
    surface: Floats  # cut by the plane through this point,
    slope: tuple[float, float]  # which rises this much along x and z


class Submersion:
    """Its boundary is what has been given to `Stage.add_to_transparent_depth`.

    Faces that are no part of it must leave themselves out under the macro MEDIUM_PASS.
    """

    def __init__(self, stage: Stage, display: Display) -> None:
        self._stage, self._display = stage, display
        self.defines: Defines = ()  # of the cameras that draw color
        self._target: Any = None
        self._size: tuple[int, int] | None = None

    def expect(self, expected: bool) -> None:
        """Say whether the camera may come to be in a medium. A change compiles the shaders anew.

        A medium takes its light from the stage's volume, which must be lit.
        """
        self.defines = (("IN_MEDIUM", 1),) if expected else ()
        if not expected:
            self.leave()
        elif self._target is None:
            self._build()

    def enter(self, medium: Medium, view: View) -> None:
        """Call it each frame while any of the camera's near plane is in a medium."""
        stage, uniforms = self._stage, self._stage.uniforms
        if view.size != self._size:
            self._size = view.size
            self._target.set_size(*view.size)
            self._target.active = True
        color, density, emission, lit = medium.substance
        seconds = stage.world.resources[Time].elapsed % _CLOCK_PERIOD
        uniforms["medium_color"] = (*color, density)
        uniforms["medium_look"] = (emission, lit, seconds, view.near)
        uniforms["medium_levels"] = medium.levels
        uniforms["medium_lo"] = (*(medium.lo - view.eye), medium.top - view.eye[1])
        uniforms["medium_hi"] = medium.hi - view.eye
        normal = np.array([-medium.slope[0], 1.0, -medium.slope[1]])
        uniforms["medium_plane"] = (*normal, normal @ (medium.surface - view.eye))

    def leave(self) -> None:
        if self._size is not None:
            self._size = None
            self._target.active = False
            self._stage.uniforms["medium_color"][3] = 0

    def _build(self) -> None:
        display, stage = self._display, self._stage
        self._target, depths = render_target(display.win, "medium", (1, 1), -35, color_bits=16)
        self._target.clear_color = (0, 0, 0, 0)
        self._target.set_clear_color_active(True)
        self._target.active = False
        camera = p3d.Camera("medium", display.camLens)
        camera.camera_mask = TRANSPARENT_DEPTH_PASS
        blend = p3d.ColorBlendAttrib
        greatest = blend.make(blend.M_max, blend.O_one, blend.O_one)
        camera.initial_state = p3d.RenderState.make(greatest, OVERRIDE)
        stage.programs.set_camera(camera, (("SHADOW_PASS", 1), ("MEDIUM_PASS", 1)), overrides=True)
        self._target.make_display_region().camera = display.cam.attach_new_node(camera)
        stage.root.set_shader_input("u_medium_depths", depths)
