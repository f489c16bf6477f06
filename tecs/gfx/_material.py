"""`MeshMaterial` and the images that it samples. All are shared, and only uniforms change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np
from numpy.typing import NDArray

from ..ecs import component
from ._glsl import Glsl
from ._shader_uniforms import ShaderUniforms

MATERIAL_METALLIC_ROUGHNESS: Final = 0
MATERIAL_UNLIT: Final = 1
MATERIAL_LAMBERT: Final = 2

Wrap = Literal["repeat", "clamp", "mirror"]
Filter = Literal["nearest", "linear"]


@dataclass(frozen=True, eq=False)
class Image:
    """Decoded pixels: (height, width, 4) RGBA, top row first. Its use decides the colour space."""

    pixels: NDArray[np.uint8]


@dataclass(frozen=True)
class TextureMap:
    """An image, how it is sampled, and where it lies on the mesh."""

    image: Image
    uv_set: int = 0
    # The rows of the 2x3 matrix that takes (u, v, 1) to the image.
    uv_transform: tuple[float, float, float, float, float, float] = (1, 0, 0, 0, 1, 0)
    wrap_u: Wrap = "repeat"
    wrap_v: Wrap = "repeat"
    magnify: Filter = "linear"
    minify: Filter = "linear"
    mipmaps: Filter | None = "linear"


@dataclass(frozen=True, eq=False)
class MaterialShader:
    """A game's own GLSL functions, and their inputs. A function that is absent has no lines."""

    name: str
    vertex: Glsl
    surface: Glsl
    reach: float
    uniforms: ShaderUniforms
    color_maps: Mapping[str, TextureMap]
    data_maps: Mapping[str, TextureMap]


@component(frozen=True, eq=False)
class MeshMaterial:
    """How a mesh is shaded; plain white by default. `models.new_material` makes and checks one."""

    name: str = ""
    model: int = MATERIAL_METALLIC_ROUGHNESS
    base_color: tuple[float, float, float, float] = (1, 1, 1, 1)
    emissive: tuple[float, float, float] = (0, 0, 0)
    metallic: float = 0.0
    roughness: float = 1.0
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    base_map: TextureMap | None = None
    normal_map: TextureMap | None = None
    metallic_roughness_map: TextureMap | None = None
    occlusion_map: TextureMap | None = None
    emission_map: TextureMap | None = None
    # Glass. With no thickness it is a thin sheet, which bends no light.
    transmission: float = 0.0
    ior: float = 1.5
    thickness: float = 0.0
    attenuation_color: tuple[float, float, float] = (1, 1, 1)
    attenuation_distance: float | None = None
    transmission_map: TextureMap | None = None
    thickness_map: TextureMap | None = None
    # Specular-glossiness: the reflectance as a colour. The map's alpha scales 1 - roughness.
    specular: tuple[float, float, float] | None = None
    specular_glossiness_map: TextureMap | None = None
    shader: MaterialShader | None = None

    @property
    def uniforms(self) -> ShaderUniforms:
        """The uniforms of a material from `new_shader_material`. Any other has none."""
        return ShaderUniforms({}, {}) if self.shader is None else self.shader.uniforms


DEFAULT_MATERIAL = MeshMaterial()
