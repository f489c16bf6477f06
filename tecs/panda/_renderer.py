"""The sync system: the only code that writes the scene's nodes, from the ECS, in a fixed order."""

import dataclasses
import math
from operator import is_not
from typing import Any, NamedTuple

import numpy as np
from panda3d import core as p3d

from ..aliases import RendererAliases
from ..ecs import World
from ..gfx import (
    QUALITIES,
    Extent,
    Floats,
    Frame,
    Hit,
    Lighting,
    PickTag,
    Ray,
    Stats,
    View,
    enclosing,
)
from ..support import compile_in_background
from ._backdrop import Backdrop
from ._capture import Capturer, count_all_draws, count_draws
from ._cascade import KEPT_SHADOWS
from ._compiling import compile_early
from ._display import Display
from ._driver import is_software
from ._lights import LIGHT_DEFINES, Lights
from ._medium import Submersion
from ._meshes import mesh_source, upload_new_models
from ._post import Post
from ._programs import Defines
from ._scene_nodes import SceneNodes
from ._shadows import Shadows
from ._sky import Sky
from ._stage import COLOR_PASS, REFRACTION_PASS, Layer, Passes, Square, Stage
from ._transparent_depth import TransparentDepth
from ._warm_up import warm_up
from .effects import LabelLayer, ParticleLayer
from .instancing import Instancer

_NO_AXES = np.zeros((3, 3))
_NO_SQUARES: list[Square] = []


class _Needs(NamedTuple):
    """What decides which passes a frame has."""

    size: tuple[int, int]
    bloom: bool
    transparent_depth: bool
    backdrop: bool
    is_opaque: bool


class Renderer(RendererAliases):
    """Owns the stage. Plugins append to `layers` and call `instancing.add_source`."""

    __plugin__ = "an App that is not headless"

    def __init__(self, world: World, display: Display, quality: str) -> None:
        compile_in_background(warm_up)
        world.add_warm_up(warm_up)
        self.display = display
        self.stage = stage = Stage(world, display.render)
        stage.uploads.most_texels = display.win.get_gsg().max_buffer_texture_size
        stage.is_software = is_software(display.win)
        self.instancing = Instancer(stage)
        self.instancing.add_source(mesh_source(stage.uploads))
        self.layers: list[Layer] = [self.instancing, SceneNodes(stage)]
        self._particles = ParticleLayer(stage)
        self.layers += [self._particles, LabelLayer(stage)]
        self._sky = Sky(stage)
        self._lights = Lights(stage)
        self._transparent_depth = TransparentDepth(stage, display)
        self._backdrop = Backdrop(stage, display)
        self.submersion = Submersion(stage, display)
        display.camLens.coordinate_system = p3d.CS_yup_right
        display.camNode.camera_mask = COLOR_PASS | REFRACTION_PASS
        display.win.remove_display_region(display.camNode.get_display_region(0))
        display.win.disable_clears()
        self.set_wireframe(False)
        self._post: Post | None = None
        self._shadows: Shadows | None = None
        self._capturer: Capturer | None = None
        self._caster_extents: list[Extent | None] = []
        self._casters: Extent | None = None
        self._uploaded = 0
        self._fill_camera = stage.uniforms.filler("eye", 4)
        self.set_quality(quality)

    def set_quality(self, name: str) -> None:
        self._quality = quality = QUALITIES[name]
        window, stage = self.display.win, self.stage
        for old in (self._post, self._shadows):
            if old is not None:
                old.close()
        self._post = Post(window, stage.uniforms, self.display.cam, quality.samples)
        self._shadows = None
        if quality.cascades:
            self._shadows = Shadows(stage, window, quality.cascades, quality.shadow_texels)
        self.display.before_draw = None if self._shadows is None else self._shadows.begin_frame
        self._view: View | None = None
        self._optics: tuple[object, ...] = ()
        self._needs: tuple[object, ...] = ()
        self._lit: tuple[Any, ...] = ()
        self._fitted: View | None = None  # what the shadows were fitted to

    def set_wireframe(self, on: bool) -> None:
        """Draw the edges of triangles in place of their faces. Shadows, depth and ids stay."""
        # Multisampling is asked for by this camera alone. Panda3D switches it off, unrecorded,
        # whenever it builds a plain buffer, so it must not be on in the passes before this one.
        state = p3d.RenderState.make(p3d.AntialiasAttrib.make(p3d.AntialiasAttrib.M_multisample))
        if on:
            state = state.add_attrib(p3d.RenderModeAttrib.make(p3d.RenderModeAttrib.M_wireframe))
        self.display.camNode.initial_state = state
        self._wireframe = on
        self._passes: Passes | None = None

    def sync(self, view: View, lighting: Lighting, *, settle: bool) -> None:
        stage, post = self.stage, self._post
        assert post is not None
        if view is not self._view:
            self._view = view
            stage.follow(view.perspective.eye)
            self._aim(view)
            post.resize(view.size)
        upload_new_models(stage.uploads, self.display.win)
        self._lights.sync(view)
        glows = split = False
        for layer in self.layers:
            layer.sync(view, settle=settle)
        for layer in self.layers:
            glows = glows or layer.glows
            split = split or layer.transparent_depth
        volume = stage.volume
        volume.sync(stage.origin, lighting)
        switches = volume.is_lit, volume.occludes, self.submersion.defines, stage.has_haze
        lit = (lighting, id(lighting), lighting.revision, self._lights.ever_used, switches)
        if lit != self._lit:
            self._lit, self._fitted = lit, None
            self._light(lighting, self._scene_defines())
        self._sky.advance()
        axes, squares = self._fit_shadows(view.perspective, lighting)
        self.instancing.cull(view, axes, squares, split=split)
        opaque = self._cull(view, axes, squares)
        self._particles.split(split)
        for program in self.instancing.take_new_scripts():  # a mistake raises even out of sight
            prepared = self.display.win.get_gsg().prepared_objects
            stage.programs.prepare_for(self.display.camNode, program, prepared)
        is_split = split and not (self.instancing.opaque and self._particles.opaque)
        blooms = glows and lighting.bloom > 0
        needs = view.size, blooms, is_split, self.instancing.reads_backdrop, opaque
        if needs != self._needs:
            self._choose_passes(_Needs(*needs))

    def _choose_passes(self, needs: _Needs) -> None:
        post, has_effects = self._post, self._quality.post_effects
        assert post is not None
        post.set_bloom(needs.bloom and has_effects)
        self._transparent_depth.show(needs.size if needs.transparent_depth else None)
        self._backdrop.show(needs.size if needs.backdrop else None)
        post.set_direct(needs.is_opaque and not has_effects)
        self._needs = needs

    def _cull(self, view: View, axes: Floats, squares: list[Square]) -> bool:
        """Return whether every layer is opaque."""
        passes = self._passes
        if passes is None or passes.view is not view or passes.squares is not squares:
            passes = self._passes = Passes(view, axes, squares, self._wireframe)
        is_opaque, has_still_casters = True, False
        for layer in self.layers:
            layer.cull_passes(passes)
            is_opaque = is_opaque and layer.opaque
            has_still_casters = has_still_casters or layer.has_still_casters
        self.stage.still_casters.any = has_still_casters
        return is_opaque

    def _fit_shadows(self, view: View, lighting: Lighting) -> tuple[Any, Any]:
        """Return the sun's axes and the cascades' squares."""
        if (shadows := self._shadows) is None:
            return _NO_AXES, _NO_SQUARES
        casters = [layer.caster_extent() for layer in self.layers]
        known = self._caster_extents
        have_moved = len(casters) != len(known) or any(map(is_not, casters, known))
        if have_moved:
            self._caster_extents, self._casters = casters, enclosing(casters)
        if have_moved or view is not self._fitted:
            self._fitted = view
            shadows.fit(view, self._sky.towards_sun, self._casters, lighting.shadow_distance)
        return shadows.axes, shadows.squares

    def end_frame(self) -> None:
        """Close the count of uploads. A frame may sync several times, as picks sync too."""
        uploads = self.stage.uploads
        self._uploaded, uploads.total = uploads.total, 0

    def _aim(self, view: View) -> None:
        local = self.stage.local_view(view)
        eye, right, above, (x, y, z) = local.eye, local.right, local.up, local.back
        across, up = local.tangents
        self.display.camera.set_mat(p3d.LMatrix4f(*right, 0, *above, 0, x, y, z, 0, *eye, 1))
        if (optics := (across, up, view.near, view.far)) != self._optics:
            self._optics, lens = optics, self.display.camLens
            lens.set_fov(*(math.degrees(2 * math.atan(tangent)) for tangent in local.tangents))
            lens.set_near_far(view.near, view.far)
        pixel, setback = 2 * up / view.size[1], math.dist(eye, local.standpoint)
        self._fill_camera(*eye, pixel, *right, across, *above, up, -x, -y, -z, setback)

    def _scene_defines(self) -> Defines:
        """Return the macros for what the layers have turned on."""
        haze = (("HAZE", 1),) if self.stage.has_haze else ()
        return (*self.stage.volume.defines, *self.submersion.defines, *haze)

    def _light(self, lighting: Lighting, scene_defines: Defines) -> None:
        quality = self._quality
        self._sky.apply(lighting, post_effects=quality.post_effects)
        defines: list[tuple[str, object]] = []
        if not quality.post_effects:
            defines.append(("DIRECT", 1))
        if quality.cascades:
            defines += [("SHADOW_TAPS", quality.shadow_taps), ("MAX_CASCADES", quality.cascades)]
        if self._sky.environment is not None:
            defines.append(("ENVIRONMENT", 1))
        if self._lights.ever_used:
            defines += LIGHT_DEFINES
        defines += scene_defines
        self.stage.programs.set_camera(self.display.camNode, tuple(defines), overrides=False)
        self._backdrop.set_defines(tuple(defines))

    def prepare_shaders(self) -> None:
        """Have the next frame compile what the scene and the layers may be drawn with."""
        programs = [program for layer in self.layers for program in layer.programs()]
        prepared = self.display.win.get_gsg().prepared_objects
        self.stage.programs.prepare(programs, prepared)
        if self._shadows is not None:
            compile_early(KEPT_SHADOWS.shader(), prepared, optional=False)

    def capture(self) -> Frame:
        if self._capturer is None:
            self._capturer = Capturer(self.display, self.stage)
        return self._capturer.capture(self.instancing.table.entities)

    def stats(self) -> Stats:
        assert self._post is not None
        stats = count_draws(self._post.region, self._uploaded)
        captured = [] if self._capturer is None else self._capturer.just_drawn()
        total = count_all_draws(self.display.win, captured)
        return dataclasses.replace(stats, total_draw_calls=total)

    def extent(self) -> Extent | None:
        return enclosing([layer.extent() for layer in self.layers])

    def cast(self, ray: Ray) -> Hit | None:
        nearest = None
        for layer in self.layers:
            if hit := layer.cast(ray):
                nearest, ray = hit, dataclasses.replace(ray, far=hit.distance)
        if nearest is None:
            return None
        return dataclasses.replace(nearest, tag=self.stage.world.get(nearest.entity, PickTag))

    def close(self) -> None:
        for layer in self.layers:
            layer.close()
        self.display.destroy()
