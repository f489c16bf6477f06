"""A `MeshMaterial` as shader inputs. Each image is uploaded once a colour space."""

from typing import Any
from weakref import WeakKeyDictionary

from panda3d import core as p3d

from ..gfx import Image, MeshMaterial, TextureMap
from ._buffers import Uploads

# The five maps, and whether each holds sRGB colours.
MAPS = {
    "base_map": True,
    "normal_map": False,
    "metallic_roughness_map": False,
    "occlusion_map": False,
    "emission_map": True,
}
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


def material_inputs(material: MeshMaterial, uploads: Uploads) -> Any:
    """Return a ShaderAttrib with what `mesh.glsl` needs of the material."""
    inputs, rows = p3d.ShaderAttrib.make(), p3d.PTA_LVecBase4f.empty_array(2 * len(MAPS))
    for index, (name, srgb) in enumerate(MAPS.items()):
        if (map := getattr(material, name)) is not None:
            texture = _texture(map.image, srgb, uploads)
            inputs = inputs.set_shader_input(p3d.ShaderInput(f"u_{name}", texture, _sampler(map)))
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
