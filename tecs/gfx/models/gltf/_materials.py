"""Turns glTF materials, textures and samplers into `MeshMaterial`s."""

import math
from typing import Any

from ....support import can_decode_ktx2, decode_image
from ..._material import (
    MATERIAL_METALLIC_ROUGHNESS,
    MATERIAL_UNLIT,
    Filter,
    Image,
    MeshMaterial,
    TextureMap,
    Wrap,
)
from ._accessors import Accessors
from ._document import Document, Json, extension, name_of, number, numbers, reading, whole

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_BASISU = "KHR_texture_basisu"
_MIRROR_IOR = 1000.0  # stands for the format's ior of 0, which means infinity


def _fraction(owner: Json, key: str, default: float = 1) -> float:
    return min(max(number(owner, key, default), 0.0), 1.0)


def _fractions(owner: Json, key: str) -> tuple[float, ...]:
    return tuple(min(max(part, 0.0), 1.0) for part in numbers(owner, key, (1, 1, 1)))


class Materials:
    """Decodes each material and image once, when a primitive first uses it."""

    def __init__(self, document: Document, accessors: Accessors) -> None:
        self._document, self._accessors = document, accessors
        self._materials: dict[int | None, MeshMaterial] = {}
        self._images: dict[int, Image] = {}
        self._decoded: dict[bytes, Image] = {}  # many images may name the same bytes

    def get(self, index: int | None) -> MeshMaterial:
        """Return a material, or the format's default for None."""
        if index not in self._materials:
            record = {} if index is None else self._document.item("materials", index)
            with reading(f"material {index}"):
                self._materials[index] = self._material(record)
        return self._materials[index]

    def _material(self, record: Json) -> MeshMaterial:
        unlit = extension(record, "KHR_materials_unlit") is not None
        lit = {} if unlit else record  # an unlit glTF material shows its base colour alone
        boost = extension(record, "KHR_materials_emissive_strength") or {}
        strength = number(boost, "emissiveStrength", 1)
        red, green, blue = (max(c * strength, 0) for c in numbers(lit, "emissiveFactor", (0, 0, 0)))
        mode = record.get("alphaMode", "OPAQUE")
        return MeshMaterial(
            name=name_of(record),
            model=MATERIAL_UNLIT if unlit else MATERIAL_METALLIC_ROUGHNESS,
            emissive=(red, green, blue),
            normal_scale=number(record.get("normalTexture", {}), "scale", 1),
            occlusion_strength=_fraction(record.get("occlusionTexture", {}), "strength"),
            alpha_mode={"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}[mode],  # type: ignore[arg-type]
            alpha_cutoff=number(record, "alphaCutoff", 0.5),
            double_sided=bool(record.get("doubleSided")),
            normal_map=self._map(lit, "normalTexture"),
            occlusion_map=self._map(lit, "occlusionTexture"),
            emission_map=self._map(lit, "emissiveTexture"),
            **self._finish(record, unlit),
            **self._glass(lit),
        )

    def _finish(self, record: Json, unlit: bool) -> dict[str, Any]:
        """Return the colour and the shine, in whichever of the two models the file uses."""
        pbr = record.get("pbrMetallicRoughness", {})
        glossy = extension(record, "KHR_materials_pbrSpecularGlossiness")
        if glossy is None or (unlit and pbr):
            return {
                "base_color": numbers(pbr, "baseColorFactor", (1, 1, 1, 1)),
                "metallic": _fraction(pbr, "metallicFactor"),
                "roughness": _fraction(pbr, "roughnessFactor"),
                "base_map": self._map(pbr, "baseColorTexture"),
                "metallic_roughness_map": self._map(pbr, "metallicRoughnessTexture"),
            }
        return {
            "base_color": numbers(glossy, "diffuseFactor", (1, 1, 1, 1)),
            "specular": _fractions(glossy, "specularFactor"),
            "roughness": 1 - _fraction(glossy, "glossinessFactor"),
            "base_map": self._map(glossy, "diffuseTexture"),
            "specular_glossiness_map": self._map(glossy, "specularGlossinessTexture"),
        }

    def _glass(self, record: Json) -> dict[str, Any]:
        clear = extension(record, "KHR_materials_transmission") or {}
        transmission = _fraction(clear, "transmissionFactor", 0)
        ior = number(extension(record, "KHR_materials_ior") or {}, "ior", 1.5)
        if not transmission:
            if ior != 1.5:
                self._document.leave_out("KHR_materials_ior on materials that are not glass")
            return {}
        volume = extension(record, "KHR_materials_volume") or {}
        distance = number(volume, "attenuationDistance", 0)
        return {
            "transmission": transmission,
            "ior": max(ior, 1.0) if ior else _MIRROR_IOR,
            "thickness": max(number(volume, "thicknessFactor", 0), 0.0),
            "attenuation_color": _fractions(volume, "attenuationColor"),
            "attenuation_distance": distance if distance > 0 else None,
            "transmission_map": self._map(clear, "transmissionTexture"),
            "thickness_map": self._map(volume, "thicknessTexture"),
        }

    def _map(self, owner: Json, key: str) -> TextureMap | None:
        use, document = owner.get(key), self._document
        if use is None:
            return None
        with reading(key):
            texture = document.item("textures", use["index"])
            source = (extension(texture, "EXT_texture_webp") or texture).get("source")
            # A plain image beside a KTX2 one is what that was compressed from, and so the better.
            if source is None and (packed := extension(texture, _BASISU)):
                required = _BASISU in document.json.get("extensionsRequired", ())
                if not required and not can_decode_ktx2():
                    document.leave_out("KTX2 textures, which need the codecs extra")
                    return None
                source = packed.get("source")
            placing = extension(use, "KHR_texture_transform") or {}
            uv_set = whole(placing, "texCoord", whole(use, "texCoord", 0))
            if source is None or uv_set > 1:
                why = "has no image" if source is None else f"uses UV set {uv_set}"
                document.leave_out(f"texture {use['index']}, which {why}")
                return None
            sampler = document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
            minify, mipmaps = _FILTERS[sampler.get("minFilter", 9987)]
            u, v = numbers(placing, "offset", (0, 0))
            width, height = numbers(placing, "scale", (1, 1))
            angle = number(placing, "rotation", 0)
            cos, sin = math.cos(angle), math.sin(angle)
            return TextureMap(
                self._image(source),
                uv_set=uv_set,
                uv_transform=(cos * width, sin * height, u, -sin * width, cos * height, v),
                wrap_u=_WRAPS[sampler.get("wrapS", 10497)],
                wrap_v=_WRAPS[sampler.get("wrapT", 10497)],
                magnify=_FILTERS[sampler.get("magFilter", 9729)][0],
                minify=minify,
                mipmaps=mipmaps,
            )

    def _image(self, index: int) -> Image:
        record = self._document.item("images", index)
        if index not in self._images:
            with reading(f"image {index}"):
                if "uri" in record:
                    data = self._document.resolve(record["uri"])
                    what = "its data" if record["uri"].startswith("data:") else record["uri"]
                else:
                    data = self._accessors.view(record["bufferView"])[0].tobytes()
                    what = "its data"
                if data not in self._decoded:
                    self._decoded[data] = Image(decode_image(data, what))
                    # Flat colours compress a thousandfold, so pixels count at an eighth.
                    self._document.spend(len(data) + self._decoded[data].pixels.nbytes // 8)
                self._images[index] = self._decoded[data]
        return self._images[index]
