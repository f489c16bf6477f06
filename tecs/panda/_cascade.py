"""One column of the shadow atlas, which can keep its still casters between frames.

While the camera, the sun or those casters change, everything is drawn straight into it. Once they
have held for a little, the still casters are drawn into a second atlas, once. Each frame then
starts from a copy of that, and draws only what moves. With no movers, nothing is drawn at all.
"""

import math
from typing import Any

from panda3d import core as p3d

from ._post import full_screen
from ._programs import OVERRIDE, SHADERS, Program
from ._stage import CASCADE_PASSES, STILL_PASSES, Stage

KEPT_SHADOWS = Program.of(SHADERS / "kept_shadows.glsl")
# Keeping costs a copy, which is lost if the next frame changes again.
_QUIET_FRAMES = 2


def _projection(half: float, depth: float) -> Any:
    """Return the orthographic projection of a square, from 0 to `depth` down -Z.

    Panda3D takes any matrix with a small determinant for singular, and that of a large box is tiny.
    Scaling all of it, w too, projects alike; a power of two does so to the last bit.
    """
    w = 2.0 ** round(math.log2(half * half * depth / 2) / 4)
    return p3d.LMatrix4f(w / half, 0, 0, 0, 0, w / half, 0, 0, 0, 0, -2 * w / depth, 0, 0, 0, -w, w)


class Cascade:
    def __init__(self, stage: Stage, target: Any, index: int, count: int) -> None:
        self._stage, self._index = stage, index
        self._column = (index / count, (index + 1) / count, 0, 1)
        self.lens = p3d.MatrixLens()
        self.lens.coordinate_system = p3d.CS_yup_right
        self._mask = CASCADE_PASSES[index] | STILL_PASSES[index]
        self.camera = self._new_camera(stage.root, self._mask)
        self._region = self._new_region(target, self.camera)
        self._target = target
        self._kept_region: Any = None
        self._copy_region: Any = None
        self._box = (0.0, 0.0)  # the half side and the depth that the lens is set to
        self._quiet = 0  # frames
        self._is_kept = False
        self._is_clean = False  # whether the column holds the still casters and nothing else

    def _new_camera(self, parent: Any, mask: Any) -> Any:
        camera = p3d.Camera(f"cascade {self._index}", self.lens)
        camera.camera_mask = mask
        both_sides = p3d.CullFaceAttrib.make(p3d.CullFaceAttrib.M_cull_none)
        camera.initial_state = p3d.RenderState.make(both_sides, OVERRIDE)
        self._stage.programs.set_camera(camera, (("SHADOW_PASS", 1),), overrides=True)
        return parent.attach_new_node(camera)

    def _new_region(self, target: Any, camera: Any) -> Any:
        region = target.make_display_region(*self._column)
        region.camera = camera
        region.set_clear_depth_active(True)
        return region

    def aim(self, placement: Any, half: float, depth: float) -> None:
        self.camera.set_mat(placement)
        if (half, depth) != self._box:
            self._box = half, depth
            self.lens.user_mat = _projection(half, depth)

    def reset(self, *, in_use: bool = True) -> None:
        """Go back to drawing everything, if anything."""
        self._quiet, self._region.active = 0, in_use
        if self._is_kept:
            self._is_kept = self._kept_region.active = self._copy_region.active = False
            self.camera.node().camera_mask = self._mask
            self._region.set_clear_depth_active(True)

    def begin_frame(self, *, is_quiet: bool) -> bool:
        """Return whether it is time to `keep`."""
        if self._is_kept:
            self._kept_region.active = False
            self._draw_movers()
            return False
        self._quiet = self._quiet + 1 if is_quiet else 0
        return self._quiet >= _QUIET_FRAMES

    def keep(self, target: Any, atlas: Any) -> None:
        """Have this frame draw the still casters into the second atlas."""
        if self._kept_region is None:
            camera = self._new_camera(self.camera, STILL_PASSES[self._index])
            self._kept_region = self._new_region(target, camera)
            self._copy_region = self._target.make_display_region(*self._column)
            self._copy_region.sort = -1
            copy = full_screen(self._copy_region, self._stage.uniforms)
            copy.set_shader(KEPT_SHADOWS.shader())
            copy.set_shader_input("u_kept_atlas", atlas)
            copy.set_attrib(p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_always))
            copy.set_depth_write(True)
        self._is_kept = self._kept_region.active = True
        self._is_clean = False
        self.camera.node().camera_mask = CASCADE_PASSES[self._index]
        self._region.set_clear_depth_active(False)
        self._draw_movers()

    def _draw_movers(self) -> None:
        # Panda3D knows which passes any node of the scene is shown in.
        shown = self._stage.root.node().get_net_draw_show_mask()
        has_movers = shown.has_bits_in_common(CASCADE_PASSES[self._index])
        self._region.active = has_movers
        self._copy_region.active = not self._is_clean
        self._is_clean = not has_movers

    def close(self) -> None:
        self._stage.programs.forget_camera(self.camera.node())
        if self._kept_region is not None:
            self._stage.programs.forget_camera(self._kept_region.camera.node())
        self.camera.remove_node()
