"""Between MagicaVoxel's path-tracer materials and RoleMaterial.

A file keeps the sliders of every material type that the artist tried, so only those of the chosen
`_type` count. Recent versions leave out a slider that stands at zero.
"""

import dataclasses
import math
import struct

from ...model import PLAIN, RoleMaterial
from ._fields import Attributes, Fields

_BRIGHTEST = 8.0  # the emission of full strength at full power
_TOP_FLUX = 4
_CLEAREST = 0.1  # without refraction, perfectly clear glass would vanish
_OWN = b"_voxolith_"  # prefix of the keys that hold what MagicaVoxel's own cannot


def read_legacy(fields: Fields) -> Attributes:
    """Read the rest of a MATT chunk as the attributes that a MATL chunk would have."""

    def real() -> float:
        return struct.unpack("<f", struct.pack("<i", fields.integer()))[0]

    kind = {1: b"_metal", 2: b"_glass", 3: b"_emit"}.get(fields.integer(), b"_diffuse")
    values = {b"_weight": real()}
    present = fields.integer()
    for bit, key in enumerate((b"_plastic", b"_rough", b"_spec", b"_ior", b"_att", b"_flux")):
        if present >> bit & 1:
            values[key] = real() * (_TOP_FLUX if key == b"_flux" else 1)
    return {b"_type": kind} | {key: b"%.6g" % value for key, value in values.items()}


def to_material(attributes: Attributes, left_out: set[str]) -> RoleMaterial | None:
    """Return None for the default material. Adds what it cannot use to `left_out`."""

    def number(*keys: bytes, default: float = 0.0, top: float = 1.0) -> float:
        for key in keys:
            if key in attributes:
                try:
                    value = float(attributes[key].rstrip(b"\0").replace(b",", b"."))
                except ValueError:
                    value = math.nan
                if not math.isnan(value):
                    return min(max(value, 0.0), top)
                left_out.add(f"a material's {key.decode()} that is not a number")
        return default

    kind = attributes.get(b"_type", b"_diffuse").rstrip(b"\0")
    weight = () if kind == b"_blend" else (b"_weight",)
    values: dict[str, float] = {}
    if kind in (b"_metal", b"_glass", b"_blend", b"_plastic"):
        values["roughness"] = number(b"_rough", default=0.1)
    elif kind not in (b"_diffuse", b"_emit", b"_media", b"_cloud"):
        left_out.add(f"the material type {kind[:20].decode(errors='replace')!r}")
    if kind in (b"_metal", b"_blend"):
        values["metallic"] = number(b"_metal", *weight)
    if kind in (b"_glass", b"_blend"):
        values["opacity"] = max(1 - number(b"_trans", b"_alpha", *weight), _CLEAREST)
    if kind in (b"_media", b"_cloud"):
        values["opacity"] = max(10 * number(b"_d", default=0.05, top=0.09), _CLEAREST)
    if kind in (b"_emit", b"_blend") and (strength := number(b"_emit", *weight)):
        power = (1 + number(b"_flux", top=_TOP_FLUX)) / (1 + _TOP_FLUX)
        values["emission"] = 1 + (_BRIGHTEST - 1) * strength * power
    values = {name: round(value, 5) for name, value in values.items()}
    material = RoleMaterial(**values) if values else PLAIN  # type: ignore[arg-type]
    for name in vars(PLAIN):
        if (key := _OWN + name.encode()) in attributes:
            try:
                exact = {name: float(attributes[key])}
                material = dataclasses.replace(material, **exact)  # type: ignore[arg-type]
            except (ValueError, TypeError):
                left_out.add(f"a material's {key.decode()} that is out of range")
    return None if material == PLAIN else material


def to_attributes(material: RoleMaterial) -> Attributes:
    """Return the nearest MagicaVoxel material, with further keys that make the import exact."""
    values: dict[bytes, float] = {}
    kinds = []
    if material.metallic:
        kinds.append(b"_metal")
        values[b"_metal"] = values[b"_weight"] = material.metallic
    if material.opacity < 1:
        kinds.append(b"_glass")
        values[b"_trans"] = values[b"_alpha"] = values[b"_weight"] = 1 - material.opacity
    if material.roughness < 1 and not kinds:
        kinds.append(b"_metal")  # with no metal in it, this is a glossy paint
        values[b"_metal"] = values[b"_weight"] = 0
    if kinds:
        values[b"_rough"] = material.roughness
    if material.emission:
        kinds.append(b"_emit")
        share = min(max((material.emission - 1) / (_BRIGHTEST - 1), 0.01), 1) * (1 + _TOP_FLUX)
        values[b"_flux"] = math.ceil(share) - 1
        values[b"_emit"] = values[b"_weight"] = share / math.ceil(share)
    kind = b"_blend" if len(kinds) > 1 else kinds[0] if kinds else b"_diffuse"
    attributes = {b"_type": kind} | {key: b"%.7f" % value for key, value in values.items()}
    nearest = to_material(attributes, set()) or PLAIN
    for name, value in vars(material).items():
        if value != getattr(nearest, name):
            attributes[_OWN + name.encode()] = repr(float(value)).encode()
    return attributes
