"""What a plugin needs to draw something new. Provisional: it may change between releases.

Reach the renderer as `app.renderer`. To draw many copies of a kind of shape, subclass `Shape` and
pass a `Source` to `renderer.copies.add_source`. For anything else, subclass `Layer` and append it
to `renderer.layers`. A fragment shader includes `surface.glsl` and calls `draw`, which gives it the
engine's light, shadows, fog, depth and ids.
"""

from ..gfx._view import Floats, Hit, Ray, View
from ._buffers import Buffer, Uploads, geom_node, vertexless_geom
from ._geometry import joint_spheres
from ._programs import Program
from ._stage import ALL_PASSES, COLOR_PASS, Layer, Stage, report_as
from .copies._layout import COPY_DEFINES
from .copies._shape import Level, Part, Placed, Shape, Source

__all__ = [
    "ALL_PASSES",
    "COLOR_PASS",
    "COPY_DEFINES",
    "Buffer",
    "Floats",
    "Hit",
    "Layer",
    "Level",
    "Part",
    "Placed",
    "Program",
    "Ray",
    "Shape",
    "Source",
    "Stage",
    "Uploads",
    "View",
    "geom_node",
    "joint_spheres",
    "report_as",
    "vertexless_geom",
]
