"""What a plugin needs to draw something new. See docs/plugins.md.

Reach the renderer as `app.renderer`. To draw many copies of a kind of shape, subclass `Shape` and
pass a `Source` to `renderer.instancing.add_source`. For anything else, append a `Layer` of your own
to `renderer.layers`. A fragment shader includes `surface.glsl` and calls `draw`, which gives it the
engine's light, shadows, fog, depth and ids.
"""

from ..gfx import Floats, Hit, Ray, View
from ._buffers import Buffer, Uploads, geom_node, vertexless_geom
from ._geometry import joint_spheres
from ._programs import Program
from ._renderer import Renderer
from ._stage import ALL_PASSES, COLOR_PASS, Layer, Passes, Stage, report_as
from ._stage import SHADOW_PASSES as SHADOW_PASSES
from .instancing import COPY_DEFINES, Level, Part, Placed, Shape, Source
from .light_volume import LightVolume as LightVolume
from .light_volume import volume_layout as volume_layout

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
    "Passes",
    "Placed",
    "Program",
    "Ray",
    "Renderer",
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
