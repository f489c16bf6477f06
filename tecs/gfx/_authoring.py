"""Meshes and materials made in code: checked once, copied, and registered under a name.

Snapshots save these by name, so the registries keep the latest of each name alive until it is
forgotten.
"""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support import log, read_image
from . import shapes
from ._material import (
    MATERIAL_LAMBERT,
    MATERIAL_METALLIC_ROUGHNESS,
    MATERIAL_UNLIT,
    Filter,
    Image,
    MeshMaterial,
    TextureMap,
)
from ._mesh import Bounds3D, Float32s, Mesh

MapPath = str | os.PathLike[str] | None

_MESHES: dict[str, Mesh] = {}
_MATERIALS: dict[str, MeshMaterial] = {}
_LARGEST = float(np.finfo(np.float32).max)


def named_mesh(name: str) -> Mesh | None:
    """Return the built-in shape, or the latest mesh from `new_mesh`, that has this name."""
    shape = shapes.BY_NAME.get(name)
    return shape() if shape else _MESHES.get(name)


def named_material(name: str) -> MeshMaterial | None:
    """Return the latest material from `new_material` that has this name."""
    return _MATERIALS.get(name)


def new_mesh(
    *,
    name: str,
    vertices: ArrayLike,
    indices: ArrayLike,
    colors: ArrayLike | None = None,
    joints: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    morph_targets: ArrayLike | None = None,
    morph_normal_targets: ArrayLike | None = None,
) -> tuple[Mesh, Bounds3D]:
    """Build a triangle mesh from copies of the arrays, and return it with its bounding sphere.

    Each array may be flat or have a row for each vertex (for `indices`, each triangle).

    - `vertices`: position XYZ, normal XYZ, tangent XYZW and UV. With all normals zero the mesh is
      shaded flat, and with all tangents zero they follow from the UVs.
    - `colors`: linear RGBA.
    - `joints` and `weights`: four of each a vertex. The weights are scaled to sum to one.
    - `morph_targets` and `morph_normal_targets`: for each target, an XYZ offset a vertex.

    Reusing a name points it at the new mesh and leaves entities with the old one alone. Raises
    `ValueError` for an array that is empty, misshapen or not finite, or an index out of range.
    """
    check_name(name)
    if name in shapes.BY_NAME:
        raise ValueError(f"the name {name!r} belongs to a built-in shape")
    table = _floats("vertices", _rows("vertices", vertices, 12))
    count = len(table)
    streams: dict[str, Any] = {
        "positions": table[:, 0:3],
        "indices": _whole("indices", _rows("indices", indices, 3), count, np.uint32).ravel(),
        "normals": table[:, 3:6] if table[:, 3:6].any() else None,
        "tangents": table[:, 6:10] if table[:, 6:9].any() else None,
        "uv0": table[:, 10:12],
    }
    if colors is not None:
        streams["colors"] = _floats("colors", _rows("colors", colors, 4, count))
    if joints is not None and weights is not None:
        streams["joints"] = _whole("joints", _rows("joints", joints, 4, count), 1 << 16, np.uint16)
        streams["weights"] = _unit_weights(_floats("weights", _rows("weights", weights, 4, count)))
    elif joints is not None or weights is not None:
        raise ValueError("joints and weights must be given together")
    if morph_targets is not None:
        streams["morph_targets"] = _targets("morph_targets", morph_targets, count)
    if morph_normal_targets is not None:
        offsets = _targets("morph_normal_targets", morph_normal_targets, count)
        if len(offsets) != len(streams.get("morph_targets", ())):
            raise ValueError("morph_normal_targets needs as many targets as morph_targets has")
        if streams["normals"] is not None:  # flat shading follows the morphed positions
            streams["morph_normal_targets"] = offsets
    mesh = Mesh(name, **{key: _frozen(a) for key, a in streams.items() if a is not None})
    bounds = mesh.bounds
    _MESHES[name] = mesh
    return mesh, bounds


def new_material(
    *,
    name: str,
    model: int = MATERIAL_METALLIC_ROUGHNESS,
    base_color: Sequence[float] = (1, 1, 1, 1),
    emissive: Sequence[float] = (0, 0, 0),
    metallic: float = 0.0,
    roughness: float = 1.0,
    normal_scale: float = 1.0,
    occlusion_strength: float = 1.0,
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque",
    alpha_cutoff: float = 0.5,
    double_sided: bool = False,
    base_map: MapPath = None,
    normal_map: MapPath = None,
    metallic_roughness_map: MapPath = None,
    occlusion_map: MapPath = None,
    emission_map: MapPath = None,
    filter: Filter = "linear",
    mipmaps: bool | None = None,
    transmission: float = 0.0,
    ior: float = 1.5,
    thickness: float = 0.0,
    attenuation_color: Sequence[float] = (1, 1, 1),
    attenuation_distance: float | None = None,
    transmission_map: MapPath = None,
    thickness_map: MapPath = None,
) -> MeshMaterial:
    """Make a material that any number of meshes can share.

    `base_color` is linear RGB or RGBA and `emissive` linear RGB; neither may be negative. Alpha,
    `metallic`, `roughness`, `occlusion_strength` and `alpha_cutoff` lie between 0 and 1.

    Maps are image paths, and multiply their factors. The base and emission maps are sRGB. The
    rest are data: roughness in green and metallic in blue, occlusion in red, and normals in
    glTF's tangent space. `filter="nearest"` keeps the texels of pixel art square. It goes without
    `mipmaps`, which would mix the tiles of an atlas, unless they are asked for.

    `transmission`, from 0 to 1, makes glass that the base colour tints and roughness frosts. With
    a `thickness`, in the mesh's own units, it bends light by `ior`, and turns white light to
    `attenuation_color` over `attenuation_distance`. The transmission map is read in red, and the
    thickness map in green.

    Reusing a name points it at the new material. Raises `ValueError` or `TypeError` for a bad
    option, and `AssetError` for a map that cannot be read.
    """
    check_name(name)
    models = (MATERIAL_METALLIC_ROUGHNESS, MATERIAL_UNLIT, MATERIAL_LAMBERT)
    if not isinstance(model, Integral) or isinstance(model, bool) or model not in models:
        raise ValueError(f"model must be one of the MATERIAL_* constants, not {model!r}")
    if alpha_mode not in ("opaque", "mask", "blend"):
        raise ValueError(f"alpha_mode must be 'opaque', 'mask' or 'blend', not {alpha_mode!r}")
    if not isinstance(double_sided, bool | np.bool_):
        raise TypeError(f"double_sided must be True or False, not {double_sided!r}")
    red, green, blue, alpha, *_ = *_color("base_color", base_color, (3, 4)), 1.0
    factors: dict[str, Any] = {
        "base_color": (red, green, blue, _factor("the alpha of base_color", alpha)),
        "emissive": _color("emissive", emissive, (3,)),
        "metallic": _factor("metallic", metallic),
        "roughness": _factor("roughness", roughness),
        "normal_scale": finite_number("normal_scale", normal_scale),
        "occlusion_strength": _factor("occlusion_strength", occlusion_strength),
        "alpha_cutoff": _factor("alpha_cutoff", alpha_cutoff),
        "transmission": _factor("transmission", transmission),
        **_glass(ior, thickness, attenuation_color, attenuation_distance),
    }
    paths = {
        "base_map": base_map,
        "normal_map": normal_map,
        "metallic_roughness_map": metallic_roughness_map,
        "occlusion_map": occlusion_map,
        "emission_map": emission_map,
        "transmission_map": transmission_map,
        "thickness_map": thickness_map,
    }
    if transmission and model == MATERIAL_UNLIT:
        raise ValueError("an unlit material has no transmission: use alpha_mode='blend'")
    maps = read_maps(paths, filter, mipmaps)
    material = _MATERIALS[name] = MeshMaterial(
        name, int(model), alpha_mode=alpha_mode, double_sided=bool(double_sided), **factors | maps
    )
    _warn_of_idle_glass(material)
    return material


def _warn_of_idle_glass(material: MeshMaterial) -> None:
    """Name an option that is multiplied by another which was left at 0."""
    of_volume = {
        "thickness_map": material.thickness_map is not None,
        "attenuation_color": min(material.attenuation_color) < 1,
    }
    of_glass = {
        "transmission_map": material.transmission_map is not None,
        "thickness": material.thickness > 0,
    }
    if not material.transmission:
        needed, options = "transmission", of_glass | of_volume
    elif not material.thickness:
        needed, options = "a thickness", of_volume
    elif material.attenuation_distance is None:
        needed = "an attenuation_distance"
        options = {"attenuation_color": of_volume["attenuation_color"]}
    else:
        return
    if idle := ", ".join(option for option, is_given in options.items() if is_given):
        log.warning("The material %r makes no use of %s without %s", material.name, idle, needed)


def replace_material(material: MeshMaterial) -> MeshMaterial:
    """Point the material's name at it."""
    _MATERIALS[material.name] = material
    return material


def forget_mesh(name: str) -> None:
    """Let go of a mesh from `new_mesh`, so that it is freed once nothing else holds it.

    Entities keep it, and snapshots then save it by value. Raises `ValueError` for an unknown name.
    """
    check_name(name)
    if _MESHES.pop(name, None) is None:
        raise ValueError(f"no mesh from new_mesh is named {name!r}")


def forget_material(name: str) -> None:
    """Let go of a named material, so that it and its images are freed once nothing else holds it.

    Entities keep it. Raises `ValueError` for an unknown name.
    """
    check_name(name)
    if _MATERIALS.pop(name, None) is None:
        raise ValueError(f"no material is named {name!r}")


def check_name(name: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {type(name).__name__}")
    if not name:
        raise ValueError("name must not be empty")


def _numbers(what: str, values: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {what} differ in length") from None
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{what} must be an array of numbers")
    if array.size == 0:
        raise ValueError(f"{what} is empty")
    return array


def _rows(what: str, values: ArrayLike, width: int, count: int | None = None) -> NDArray[Any]:
    array = _numbers(what, values)
    if array.size % width or (array.ndim > 1 and array.shape[-1] != width):
        raise ValueError(f"{what} must hold rows of {width} numbers, but has shape {array.shape}")
    array = array.reshape(-1, width)
    if count is not None and len(array) != count:
        raise ValueError(f"{what} has {len(array)} rows for {count} vertices")
    return array


def _floats(what: str, array: NDArray[Any]) -> Float32s:
    with np.errstate(over="ignore"):
        copy = array.astype(np.float32)
    if not np.isfinite(copy).all():
        raise ValueError(f"{what} holds a value that is not finite")
    return copy


def _whole(what: str, array: NDArray[Any], limit: int, dtype: type) -> NDArray[Any]:
    if array.dtype.kind == "f" and not (array == np.floor(array)).all():
        raise ValueError(f"{what} must be whole numbers")
    for extreme in (array.min().item(), array.max().item()):
        if not 0 <= extreme < limit:
            raise ValueError(f"{what} must be from 0 to {limit - 1}, but one is {extreme}")
    return array.astype(dtype)


def _unit_weights(weights: Float32s) -> Float32s:
    if weights.min() < 0:
        raise ValueError("weights must not be negative")
    totals = weights.sum(axis=1, dtype=np.float64, keepdims=True)
    if not totals.all():
        raise ValueError(f"the weights of vertex {totals.argmin()} are all zero")
    return (weights / totals).astype(np.float32)


def _targets(what: str, values: ArrayLike, count: int) -> Float32s:
    array = _numbers(what, values)
    shaped = array.ndim == 1 or array.shape[-2:] == (count, 3) or array.shape[1:] == (count * 3,)
    if not shaped or array.size % (count * 3):
        raise ValueError(f"{what} must have shape (targets, {count}, 3), not {array.shape}")
    return _floats(what, array).reshape(-1, count, 3)


def _frozen(array: NDArray[Any]) -> Any:
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


def finite_number(what: str, value: Any) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{what} must be a number, not {value!r}")
    if not abs(float(value)) <= _LARGEST:
        raise ValueError(f"{what} must be finite, not {value}")
    return float(value)


def _factor(what: str, value: Any) -> float:
    if not 0 <= finite_number(what, value) <= 1:
        raise ValueError(f"{what} must be from 0 to 1, not {value}")
    return float(value)


def _color(what: str, value: Any, lengths: tuple[int, ...]) -> tuple[float, ...]:
    channels = _numbers(what, value)
    if channels.ndim != 1 or len(channels) not in lengths:
        raise ValueError(f"{what} must be {' or '.join(map(str, lengths))} numbers, not {value!r}")
    color = tuple(finite_number(what, channel) for channel in channels.tolist())
    if min(color) < 0:
        raise ValueError(f"{what} must not be negative: {color}")
    return color


def _glass(ior: Any, thickness: Any, color: Any, distance: Any) -> dict[str, Any]:
    if finite_number("ior", ior) < 1:
        raise ValueError(f"ior must be 1 or more, not {ior}")
    if finite_number("thickness", thickness) < 0:
        raise ValueError(f"thickness must be zero or more, not {thickness}")
    if distance is not None and finite_number("attenuation_distance", distance) <= 0:
        raise ValueError(f"attenuation_distance must be above zero or None, not {distance}")
    channels = _color("attenuation_color", color, (3,))
    return {
        "ior": float(ior),
        "thickness": float(thickness),
        "attenuation_color": tuple(_factor("attenuation_color", part) for part in channels),
        "attenuation_distance": None if distance is None else float(distance),
    }


def read_maps(
    paths: Mapping[str, MapPath], filter: Filter, mipmaps: bool | None
) -> dict[str, TextureMap]:
    """Read each file once: occlusion often shares an image with roughness and metallic."""
    if filter not in ("linear", "nearest"):
        raise ValueError(f"filter must be 'linear' or 'nearest', not {filter!r}")
    if mipmaps is None:
        mipmaps = filter == "linear"
    elif not isinstance(mipmaps, bool | np.bool_):
        raise TypeError(f"mipmaps must be True, False or None, not {mipmaps!r}")
    files = {}
    for option, path in paths.items():
        if path is None:
            continue
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"{option} must be a path, not {type(path).__name__}")
        if not os.fspath(path):
            raise ValueError(f"{option} is an empty path")
        files[option] = os.fspath(path)
    maps = {
        file: TextureMap(
            Image(read_image(file)),
            magnify=filter,
            minify=filter,
            mipmaps="linear" if mipmaps else None,
        )
        for file in dict.fromkeys(files.values())
    }
    return {option: maps[file] for option, file in files.items()}
