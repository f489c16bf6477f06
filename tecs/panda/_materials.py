"""A `MeshMaterial` as shader inputs. Each image is uploaded once a colour space."""

import math
from typing import Any
from weakref import WeakKeyDictionary

from panda3d import core as p3d

from ..gfx import Image, MeshMaterial, TextureMap
from ._buffers import Uploads

# The maps, and whether each holds sRGB colours.
MAPS = {
    "base_map": True,
    "normal_map": False,
    "metallic_roughness_map": False,
    "occlusion_map": False,
    "emission_map": True,
    "transmission_map": False,
    "thickness_map": False,
    "specular_glossiness_map": True,
}
_INSET_TEXELS = 1 / 64  # more than a GPU rounds a place in a texture by
_DARKEST = 1e-6  # an attenuation colour of 0 has no logarithm
_SAMPLER = p3d.SamplerState
_WRAPS = {"repeat": _SAMPLER.WM_repeat, "clamp": _SAMPLER.WM_clamp, "mirror": _SAMPLER.WM_mirror}
_RESIDENT: WeakKeyDictionary[Image, dict[bool, Any]] = WeakKeyDictionary()


def _texture(image: Image, srgb: bool, uploads: Uploads) -> Any:
    forms = _RESIDENT.setdefault(image, {})
    if srgb not in forms:
        texture = forms[srgb] = p3d.Texture("map")
        layout = p3d.Texture.F_srgb_alpha if srgb else p3d.Texture.F_rgba8
        height, width = image.pixels.shape[:2]
        texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, layout)
        texture.set_ram_image_as(image.pixels.tobytes(), "RGBA")
        texture.minfilter = _SAMPLER.FT_linear_mipmap_linear
        uploads.total += image.pixels.nbytes
    return forms[srgb]


def _sampler(map: TextureMap) -> Any:
    sampler = _SAMPLER()
    sampler.wrap_u, sampler.wrap_v = _WRAPS[map.wrap_u], _WRAPS[map.wrap_v]
    sampler.magfilter = getattr(_SAMPLER, f"FT_{map.magnify}")
    mipmaps = f"_mipmap_{map.mipmaps}" if map.mipmaps else ""
    sampler.minfilter = getattr(_SAMPLER, f"FT_{map.minify}{mipmaps}")
    return sampler


def _maps_of(material: MeshMaterial) -> list[tuple[str, TextureMap, bool]]:
    """Return each sampler's name, its map, and whether that holds sRGB colours."""
    maps = [(f"u_{name}", getattr(material, name), srgb) for name, srgb in MAPS.items()]
    if (shader := material.shader) is not None:
        maps += [(name, map, True) for name, map in shader.color_maps.items()]
        maps += [(name, map, False) for name, map in shader.data_maps.items()]
    return [(name, map, srgb) for name, map, srgb in maps if map is not None]


def textures_of(material: MeshMaterial, uploads: Uploads) -> list[Any]:
    return [_texture(map.image, srgb, uploads) for _, map, srgb in _maps_of(material)]


def pixel_art_inset(material: MeshMaterial) -> float | None:
    """Return how far to keep UVs inside their face, or None if no map has square texels."""
    densities = [
        max(map.image.pixels.shape[:2]) * max(abs(map.uv_transform[i]) for i in (0, 1, 3, 4))
        for _, map, _ in _maps_of(material)
        if map.magnify == "nearest"
    ]
    return _INSET_TEXELS / max(*densities, 1) if densities else None


def _optics(material: MeshMaterial) -> dict[str, Any]:
    """Return the inputs for glass and for a reflectance of the material's own."""
    ior, distance = material.ior, material.attenuation_distance or math.inf
    if material.specular is not None:
        reflectance = material.specular
    else:
        head_on = ((ior - 1) / (ior + 1)) ** 2 if ior > 0 else 1.0
        reflectance = (head_on, head_on, head_on)
    absorption = [
        min(-math.log(max(part, _DARKEST)) / distance, 1e30) for part in material.attenuation_color
    ]
    return {
        "u_reflectance": p3d.LVecBase4f(*reflectance, max(ior, 1)),
        "u_volume": p3d.LVecBase4f(*absorption, material.thickness),
        "u_transmission": float(material.transmission),
    }


def material_inputs(material: MeshMaterial, uploads: Uploads) -> Any:
    """Return a ShaderAttrib with what `mesh.glsl` needs of the material."""
    inputs, rows = p3d.ShaderAttrib.make(), p3d.PTA_LVecBase4f.empty_array(2 * len(MAPS))
    for name, map, srgb in _maps_of(material):
        texture = _texture(map.image, srgb, uploads)
        inputs = inputs.set_shader_input(p3d.ShaderInput(name, texture, _sampler(map)))
    if material.transmission > 0 or material.specular is not None:
        inputs = inputs.set_shader_inputs(**_optics(material))
    for index, name in enumerate(MAPS):
        if (map := getattr(material, name)) is not None:
            rows[2 * index] = (*map.uv_transform[:3], map.uv_set)
            rows[2 * index + 1] = (*map.uv_transform[3:], 0)
    factors = (
        material.metallic,
        material.roughness,
        material.normal_scale,
        material.occlusion_strength,
    )
    return inputs.set_shader_inputs(
        u_base_color=p3d.LVecBase4f(*material.base_color),
        u_emissive=p3d.LVecBase4f(*material.emissive, material.alpha_cutoff),
        u_factors=p3d.LVecBase4f(*factors),
        u_map_rows=rows,
    )
