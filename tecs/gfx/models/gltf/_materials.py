"""Turns glTF materials, textures and samplers into `MeshMaterial`s."""

import math

from ....support import decode_image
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


def _fraction(owner: Json, key: str) -> float:
    return min(max(number(owner, key, 1), 0.0), 1.0)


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
        pbr = record.get("pbrMetallicRoughness", {})
        unlit = extension(record, "KHR_materials_unlit") is not None
        lit = {} if unlit else record  # an unlit glTF material shows its base colour alone
        boost = extension(record, "KHR_materials_emissive_strength") or {}
        strength = number(boost, "emissiveStrength", 1)
        red, green, blue = (max(c * strength, 0) for c in numbers(lit, "emissiveFactor", (0, 0, 0)))
        mode = record.get("alphaMode", "OPAQUE")
        return MeshMaterial(
            name=name_of(record),
            model=MATERIAL_UNLIT if unlit else MATERIAL_METALLIC_ROUGHNESS,
            base_color=numbers(pbr, "baseColorFactor", (1, 1, 1, 1)),
            emissive=(red, green, blue),
            metallic=_fraction(pbr, "metallicFactor"),
            roughness=_fraction(pbr, "roughnessFactor"),
            normal_scale=number(record.get("normalTexture", {}), "scale", 1),
            occlusion_strength=_fraction(record.get("occlusionTexture", {}), "strength"),
            alpha_mode={"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}[mode],  # type: ignore[arg-type]
            alpha_cutoff=number(record, "alphaCutoff", 0.5),
            double_sided=bool(record.get("doubleSided")),
            base_map=self._map(pbr, "baseColorTexture"),
            normal_map=self._map(lit, "normalTexture"),
            metallic_roughness_map=self._map(pbr, "metallicRoughnessTexture"),
            occlusion_map=self._map(lit, "occlusionTexture"),
            emission_map=self._map(lit, "emissiveTexture"),
        )

    def _map(self, owner: Json, key: str) -> TextureMap | None:
        use, document = owner.get(key), self._document
        if use is None:
            return None
        with reading(key):
            texture = document.item("textures", use["index"])
            source = (extension(texture, "EXT_texture_webp") or texture).get("source")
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
