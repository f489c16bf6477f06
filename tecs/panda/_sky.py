"""Passes `Lighting` to the shaders, and draws the sky."""

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..ecs import Time
from ..gfx import ENVIRONMENTS, Clouds, Environment, Floats, Lighting, daylight_of
from ._buffers import geom_node, vertexless_geom
from ._programs import SHADERS, Program
from ._sky_options import SkyOptions, defines_for
from ._stage import ID_PASS, SHADOW_PASSES, Stage

_SHADER = SHADERS / "sky.glsl"
_CUBES: WeakKeyDictionary[Environment, tuple[Any, Any]] = WeakKeyDictionary()


class Sky:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._node = node = geom_node(stage.root, vertexless_geom(3))
        stage.assign_program(node, Program(_SHADER))
        node.set_bin("sky", 0)
        node.set_depth_write(False)
        node.set_render_mode_filled(1)
        node.set_attrib(p3d.DepthTestAttrib.make(p3d.DepthTestAttrib.M_less_equal))
        node.hide(ID_PASS | SHADOW_PASSES)
        self.environment: Environment | None = None
        self.towards_sun: Floats = np.zeros(3)
        self._options = SkyOptions(node)
        self._defines: dict[str, object] = {}
        self._clouds: Clouds | None = None

    def apply(self, lighting: Lighting, *, post_effects: bool) -> None:
        uniforms, fog = self._stage.uniforms, lighting.fog
        self.towards_sun = np.array(lighting.sun_direction) / math.hypot(*lighting.sun_direction)
        self._set_environment(ENVIRONMENTS.get(lighting.environment or ""))
        rough_level = self.environment.rough_level if self.environment else 0
        uniforms["sun_direction"] = self.towards_sun
        uniforms["sun_color"] = [part * lighting.sun_intensity for part in lighting.sun_color]
        uniforms["ambient_color"] = (*lighting.ambient_color, lighting.ambient_intensity)
        uniforms["ground_color"] = lighting.ground_color
        uniforms["sky_color"] = (*lighting.sky_color, rough_level)
        uniforms["horizon_color"] = lighting.horizon_color
        uniforms["fog_color"] = (*fog.color, 1) if fog and fog.color else (0, 0, 0, 0)
        uniforms["fog_range"] = (fog.start, 1 / (fog.end - fog.start)) if fog else (0, 0)
        tone_mapping = lighting.tone_mapping and post_effects
        uniforms["tonemap"] = (lighting.exposure, tone_mapping, lighting.bloom)
        self._apply_options(lighting)

    def advance(self) -> None:
        """Move the clouds to where the game's time has them."""
        if self._clouds is not None:
            self._options.drift(self._clouds, self._stage.world.resources[Time].elapsed)

    def _apply_options(self, lighting: Lighting) -> None:
        self._clouds = lighting.clouds
        if (defines := defines_for(lighting)) != self._defines:
            self._defines = defines
            self._stage.assign_program(self._node, Program.of(_SHADER, **defines))
        if defines:
            daylight, uniforms = daylight_of(lighting), self._stage.uniforms
            uniforms["sun_color"] = daylight.on_ground
            uniforms["ambient_color"] = np.multiply(lighting.ambient_color, daylight.ambient_gain)
            uniforms["ground_color"] = np.multiply(lighting.ground_color, daylight.ambient_gain)
            self._options.apply(lighting, daylight)

    def _set_environment(self, environment: Environment | None) -> None:
        if environment is not None and environment is not self.environment:
            if environment not in _CUBES:
                _CUBES[environment] = (
                    self._cube(*environment.mips),
                    self._cube(environment.irradiance),
                )
            radiance, irradiance = _CUBES[environment]
            self._stage.root.set_shader_inputs(u_radiance=radiance, u_irradiance=irradiance)
        self.environment = environment

    def _cube(self, *levels: NDArray[np.float32]) -> Any:
        cube = p3d.Texture("environment")
        cube.setup_cube_map(levels[0].shape[1], p3d.Texture.T_float, p3d.Texture.F_rgb16)
        cube.magfilter = cube.minfilter = p3d.SamplerState.FT_linear
        if len(levels) > 1:
            cube.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
        for i, level in enumerate(levels):
            memory = cube.make_ram_mipmap_image(i) if i else cube.modify_ram_image()
            np.frombuffer(memoryview(memory), np.float32).reshape(level.shape)[:] = level[..., ::-1]
            self._stage.uploads.total += level.nbytes
        return cube
