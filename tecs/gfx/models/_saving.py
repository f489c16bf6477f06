"""How meshes and materials go into a snapshot.

An asset is saved as the way to get it again: its file, or its registered name. One that has
neither, as when its name has since been given to another, is saved by value. docs/file-formats.md
lists the stored forms, which must stay readable.
"""

import dataclasses
import math
import typing
from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from ...ecs import register_codec
from ...support import AssetError, assets_confined, found_path, saved_paths
from .._authoring import named_material, named_mesh
from .._material import DEFAULT_MATERIAL, MATERIAL_LAMBERT, Image, MeshMaterial, TextureMap
from .._mesh import Mesh
from ..animation import Model, on_one_joint, rigid_original
from . import _library

Asset = TypeVar("Asset", Mesh, MeshMaterial)

_TUNABLE = tuple(field.name for field in dataclasses.fields(_library.MaterialInfo))
_WIDTHS = {"positions": 3, "normals": 3, "tangents": 4, "uv0": 2, "uv1": 2, "colors": 4}
_CORNERS = {"triangles": 3, "lines": 2, "points": 1}
_SMALL = 2**20  # bytes of arrays, up to which a named asset goes to another machine whole


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _in_file(saved: dict[str, Any], model: Model, assets: Sequence[Asset]) -> Asset:
    """Go by the index, unless the file has changed and the name is now elsewhere."""
    index, name = saved["index"], saved.get("name")
    if 0 <= index < len(assets) and name in (None, assets[index].name):
        asset = assets[index]
    elif len(named := [asset for asset in assets if asset.name == name]) == 1:
        asset = named[0]
    else:
        raise AssetError(f"{model.path} no longer has {name or ''!r} at index {index}")
    vars(asset)["_model"] = model  # or each of a file's assets would read the file again
    return asset


def _registered(asset: Asset | None, name: str, maker: str) -> Asset:
    if asset is None:
        raise AssetError(f"{name!r} is not registered: call models.{maker} before loading")
    return asset


def _size(value: object) -> int:
    if isinstance(value, Image):
        return value.pixels.nbytes
    if isinstance(value, Mesh | MeshMaterial | TextureMap):
        return sum(map(_size, _fields(value).values()))
    return value.nbytes if isinstance(value, np.ndarray) else 0


def _by_name(asset: Mesh | MeshMaterial) -> dict[str, Any]:
    """Another machine may never have run the code that made it, so it gets the fields as well."""
    saved: dict[str, Any] = {"from": "name", "name": asset.name}
    if assets_confined() and _size(asset) <= _SMALL:
        saved["fields"] = _fields(asset)
    return saved


def _save_mesh(mesh: Mesh) -> dict[str, Any]:
    if named_mesh(mesh.name) is mesh:
        return _by_name(mesh)
    if origin := _library.origin_of(mesh):
        return {"from": "file", **saved_paths(origin[0]), "index": origin[1], "name": mesh.name}
    if rigid := rigid_original(mesh):
        return {"from": "rigid", "mesh": rigid}
    return {"from": "value", "fields": _fields(mesh)}


def _load_mesh(saved: dict[str, Any]) -> Mesh:
    match saved["from"]:
        case "name" if "fields" not in saved or named_mesh(saved["name"]) is not None:
            return _registered(named_mesh(saved["name"]), saved["name"], "new_mesh")
        case "file":
            model = _library.load(found_path(saved))
            return _in_file(saved, model, model.meshes)
        case "rigid" if type(saved["mesh"]) is Mesh:
            return on_one_joint(saved["mesh"])
    mesh = Mesh(**saved["fields"])
    _check_mesh(mesh)
    return mesh


def _check_mesh(mesh: Mesh) -> None:
    """Kernels and the GPU index these arrays unchecked."""
    if not isinstance(mesh.name, str):
        raise AssetError("the name of a mesh is damaged")
    count = len(mesh.positions)
    for name, array in _fields(mesh).items():
        if name in ("name", "mode") or (array is None and name != "indices"):
            continue
        dtype = {"indices": np.uint32, "joints": np.uint16}.get(name, np.float32)
        if name == "indices":
            fits = array.ndim == 1 and not len(array) % _CORNERS[mesh.mode] and array.max() < count
        elif name in _WIDTHS:
            fits = array.shape == (count, _WIDTHS[name])
        elif name in ("joints", "weights"):
            shape = (count, max(array.shape[-1] // 4, 1) * 4)
            fits = np.shape(mesh.joints) == np.shape(mesh.weights) == shape  # type: ignore[arg-type]
        else:
            fits = array.shape == (
                len(array if mesh.morph_targets is None else mesh.morph_targets),
                count,
                3,
            )
        if not (fits and array.dtype == dtype and np.isfinite(array).all()):
            raise AssetError(f"the {name} of mesh {mesh.name!r} are damaged")
        array.flags.writeable = False


def _save_material(material: MeshMaterial) -> dict[str, Any]:
    if material is DEFAULT_MATERIAL:
        return {"from": "default"}
    if named_material(material.name) is material:
        if material.shader is None:
            return _by_name(material)
        return {"from": "name", "name": material.name, "shader": material.shader}  # its uniforms
    if origin := _library.origin_of(material):
        saved = {"from": "file", **saved_paths(origin[0]), "index": origin[1]}
        model = _library._models.get(origin[0])
        if model is not None and material in model.materials[origin[1] : origin[1] + 1]:
            return saved | {"name": material.name}
        return saved | {"tuned": {name: getattr(material, name) for name in _TUNABLE}}
    return {"from": "value", "fields": _fields(material)}


def _load_material(saved: dict[str, Any]) -> MeshMaterial:
    match saved["from"]:
        case "default":
            return DEFAULT_MATERIAL
        case "name" if "fields" not in saved or named_material(saved["name"]) is not None:
            return _registered(named_material(saved["name"]), saved["name"], "new_material")
        case "file":
            model = _library.load(found_path(saved))
            return _tuned(_in_file(saved, model, model.materials), saved.get("tuned", {}))
    material = MeshMaterial(**saved["fields"])
    if not _conforms(material, MeshMaterial):
        raise AssetError(f"material {material.name!r:.60} is damaged")
    return material


def _conforms(value: Any, kind: Any) -> bool:
    """Return whether a material, or a part of one, is what its annotation says."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if kind in (MeshMaterial, TextureMap):
        fields = dataclasses.fields(kind)
        return type(value) is kind and all(
            _conforms(getattr(value, f.name), f.type) for f in fields
        )
    if origin is typing.Literal:
        return isinstance(value, str) and value in parts
    if origin is tuple:
        return np.shape(value) == (len(parts),) and all(map(_conforms, value, parts))
    if origin is not None:  # a union
        return any(_conforms(value, part) for part in parts)
    if kind is float:
        return isinstance(value, Real) and math.isfinite(value)
    if kind in (int, bool):  # each is one of a few choices
        return (
            isinstance(value, int | np.integer | np.bool_) and 0 <= int(value) <= MATERIAL_LAMBERT
        )
    return isinstance(value, kind)


def _tuned(material: MeshMaterial, changes: dict[str, Any]) -> MeshMaterial:
    if all(getattr(material, name) == value for name, value in changes.items()):
        return material

    def tune(info: _library.MaterialInfo) -> None:
        for name, value in changes.items():
            setattr(info, name, value)

    tuned = _library._retuned(material, tune)
    _library._origins[tuned] = _library._origins[material]
    vars(tuned)["_model"] = vars(material)["_model"]
    return tuned


def _load_image(pixels: Any) -> Image:
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (4,) or not pixels.size:
        raise AssetError("an image is damaged")
    return Image(pixels)


register_codec(Mesh, serialize=_save_mesh, deserialize=_load_mesh)
register_codec(MeshMaterial, serialize=_save_material, deserialize=_load_material)
register_codec(TextureMap, name="tecs.TextureMap")
register_codec(Image, serialize=lambda it: it.pixels, deserialize=_load_image, name="tecs.Image")
