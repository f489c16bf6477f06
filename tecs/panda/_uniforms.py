"""The values that every shader shares for a frame: one array of vec4, written in place.

Writing in place changes no Panda3D state, so a moving camera costs the scene's nodes nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..gfx import MAX_CASCADES
from ..support import filler

MAX_LAMP_HUES = 8

# Positions are relative to the render origin.
_ROWS = (
    "eye",  # xyz; w: the size of a pixel one unit away
    "right",  # the camera's axis; w: tan(half the horizontal field of view)
    "up",  # likewise, vertical
    "forward",  # w: how far the eye of an orthographic view is set back
    "sun_direction",
    "sun_color",
    "ambient_color",  # w: ambient intensity
    "ground_color",
    "sky_color",  # w: the environment's roughest mip level
    "horizon_color",
    "fog_color",  # w: 1 to use it, 0 to use the sky
    "fog_range",  # start, 1 / length; the thickness of haze, and 1 / its end or 0
    "tonemap",  # exposure, tone mapping, bloom; 1 while the scene is drawn straight to the window
    "transparent",  # 1 while the depth of transparent scenery is drawn
    "medium_color",  # of what the camera is in; w: its density, or 0 if there is none
    "medium_look",  # its emission, 1 if it is lit, the time, the near plane's distance
    "medium_levels",  # of light at the eye: red, green, blue, sky
    "medium_lo",  # about the eye: a box of it (w: the height at which daylight enters it),
    "medium_hi",
    "medium_plane",  # and the plane of its surface
    "light_bins",  # 1 / width, 1 / height, log2(near), slices per doubling of depth
    "light_count",  # groups of 128
    "volume_light",  # least light, block light intensity, drawn radius or 0, 1 if there is glass
    "volume_origin",  # the render origin, in chunks
    "volume_tables",  # where the settled hash table starts, and its length; the same for the recent
    *(f"lamp_hue{i}" for i in range(MAX_LAMP_HUES)),  # the palest first, after those that are 0
    "shadow_right",  # w: the top of the depth range, along the sun's direction
    "shadow_up",  # w: 1 / depth range
    "shadow",  # cascades in use, distance, 1 / texels a side, 1 / cascades in the atlas
    "cascades",  # MAX_CASCADES rows: centre (2), 1 / side, the size of a texel
)
_LENGTH = len(_ROWS) - 1 + MAX_CASCADES

FRAME_GLSL = (
    f"uniform vec4 u_frame[{_LENGTH}];\n#define u_cascade(i) u_frame[{len(_ROWS) - 1} + i]\n"
    + "".join(f"#define u_{name} u_frame[{row}]\n" for row, name in enumerate(_ROWS[:-1]))
    + f"#define u_lamp_hue(i) u_frame[{_ROWS.index('lamp_hue0')} + i]\n"
    + f"#define MAX_LAMP_HUES {MAX_LAMP_HUES}\n"
)


class Uniforms:
    """`uniforms["eye"]` is a writable view of that row."""

    def __init__(self) -> None:
        self.input: Any = p3d.PTA_LVecBase4f.empty_array(_LENGTH)
        array = np.asarray(memoryview(self.input)).reshape(_LENGTH, 4)
        array[:] = 0
        self._array = array
        self._rows = dict(zip(_ROWS, array, strict=False))

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self._rows[name]

    def __setitem__(self, name: str, values: Any) -> None:
        self._rows[name][: len(values)] = values

    def filler(self, first: str, rows: int = 1, *, skipped: int = 0) -> Callable[..., None]:
        """Return a quick way to write so many whole rows, from `skipped` after the one named."""
        start = _ROWS.index(first) + skipped
        return filler(self._array[start : start + rows])
