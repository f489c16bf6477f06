"""The engine's materials as rows of a glTF document, with their textures and extensions."""

import io

import numpy as np

from tecs.gfx import MATERIAL_UNLIT, Image, MeshMaterial, TextureMap

from ._glb_document import Document, Json

_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_FILTERS = {
    ("nearest", None): 9728,
    ("linear", None): 9729,
    ("nearest", "nearest"): 9984,
    ("linear", "nearest"): 9985,
    ("nearest", "linear"): 9986,
    ("linear", "linear"): 9987,
}


def material_row(document: Document, material: MeshMaterial) -> Json:
    pbr: Json = {
        "baseColorFactor": [min(float(channel), 1) for channel in material.base_color],
        "metallicFactor": float(material.metallic),
        "roughnessFactor": float(material.roughness),
    }
    row: Json = {
        "name": material.name,
        "pbrMetallicRoughness": pbr,
        "alphaMode": material.alpha_mode.upper(),
        "doubleSided": bool(material.double_sided),
    }
    if material.alpha_mode == "mask":
        row["alphaCutoff"] = float(material.alpha_cutoff)
    strength = max(1.0, *map(float, material.emissive))
    row["emissiveFactor"] = [float(channel) / strength for channel in material.emissive]
    if strength > 1:
        document.extend(row, "KHR_materials_emissive_strength", {"emissiveStrength": strength})
    if material.model == MATERIAL_UNLIT:
        document.extend(row, "KHR_materials_unlit", {})
    for owner, key, texture, factor in (
        *_extended_maps(document, row, material),
        (pbr, "baseColor", material.base_map, {}),
        (pbr, "metallicRoughness", material.metallic_roughness_map, {}),
        (row, "normal", material.normal_map, {"scale": material.normal_scale}),
        (row, "occlusion", material.occlusion_map, {"strength": material.occlusion_strength}),
        (row, "emissive", material.emission_map, {}),
    ):
        if texture is not None:
            owner[f"{key}Texture"] = _texture(document, texture) | factor
    return row


def _extended_maps(
    document: Document, row: Json, material: MeshMaterial
) -> list[tuple[Json, str, TextureMap | None, Json]]:
    """Add the records for glass and specular-glossiness, and return the maps that they take."""
    maps: list[tuple[Json, str, TextureMap | None, Json]] = []
    if material.transmission:
        clear = {"transmissionFactor": float(material.transmission)}
        volume: Json = {
            "thicknessFactor": float(material.thickness),
            "attenuationColor": list(map(float, material.attenuation_color)),
        }
        if material.attenuation_distance is not None:
            volume["attenuationDistance"] = float(material.attenuation_distance)
        document.extend(row, "KHR_materials_transmission", clear)
        document.extend(row, "KHR_materials_volume", volume)
        document.extend(row, "KHR_materials_ior", {"ior": float(material.ior)})
        maps.append((clear, "transmission", material.transmission_map, {}))
        maps.append((volume, "thickness", material.thickness_map, {}))
    if material.specular is not None:
        glossy = {
            "diffuseFactor": row["pbrMetallicRoughness"]["baseColorFactor"],
            "specularFactor": list(map(float, material.specular)),
            "glossinessFactor": 1 - float(material.roughness),
        }
        document.extend(row, "KHR_materials_pbrSpecularGlossiness", glossy)
        maps.append((glossy, "diffuse", material.base_map, {}))
        maps.append((glossy, "specularGlossiness", material.specular_glossiness_map, {}))
    return maps


def _texture(document: Document, texture: TextureMap) -> Json:
    sampler = {
        "magFilter": _FILTERS[texture.magnify, None],
        "minFilter": _FILTERS[texture.minify, texture.mipmaps],
        "wrapS": _WRAPS[texture.wrap_u],
        "wrapT": _WRAPS[texture.wrap_v],
    }
    row = {
        "sampler": document.once("samplers", tuple(sampler.values()), lambda: sampler),
        "source": document.once("images", texture.image, lambda: _image(document, texture.image)),
    }
    index = document.once("textures", tuple(row.values()), lambda: row)
    use: Json = {"index": index, "texCoord": texture.uv_set}
    if tuple(texture.uv_transform) != (1, 0, 0, 0, 1, 0):
        document.extend(use, "KHR_texture_transform", _uv_transform(*texture.uv_transform))
    return use


def _image(document: Document, image: Image) -> Json:
    import PIL.Image

    file = io.BytesIO()
    PIL.Image.fromarray(image.pixels).save(file, "PNG")
    return {"bufferView": document.view(file.getvalue()), "mimeType": "image/png"}


def _uv_transform(a: float, b: float, u: float, c: float, d: float, v: float) -> Json:
    """Split the matrix into glTF's scale, then turn, then offset."""
    angle = float(np.arctan2(-c, a) if a or c else np.arctan2(b, d))
    cos, sin = np.cos(angle), np.sin(angle)
    if abs(b * cos - d * sin) > 1e-5 * np.hypot(b, d):
        raise ValueError("glTF cannot hold a texture transform that shears")
    scale = [float(a * cos - c * sin), float(b * sin + d * cos)]
    return {"offset": [float(u), float(v)], "rotation": angle, "scale": scale}
