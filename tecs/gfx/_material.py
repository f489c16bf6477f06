"""`MeshMaterial` and the images that it samples. All are immutable and shared."""

from dataclasses import dataclass
from typing import Final, Literal

import numpy as np
from numpy.typing import NDArray

from ..ecs import component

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


DEFAULT_MATERIAL = MeshMaterial()
