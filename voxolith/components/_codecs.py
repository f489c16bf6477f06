"""How voxel entities go into a snapshot. docs/file-formats.md lists the stored forms.

A model is saved by path only if importing that file again is seen to give the same model.
"""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tecs import AssetError, register_codec
from tecs.support import assets_confined, found_path, saved_paths

from ..formats import entity_from_vox
from ..formats.world_file import decode_role, encode_role
from ..model import Bone, Clip, Entity, EntityModel, Rig, Role, SparseVoxels, Track, as_anchor


@dataclasses.dataclass(eq=False)
class VoxImport:
    """Stands for a model in a snapshot, and comes back as that model."""

    source: str
    options: dict[str, Any]

    def read(self) -> EntityModel:
        return entity_from_vox(self.source, **self.options).model


# What was found when a model was last compared with a file, and that file's stamp.
_compared: WeakKeyDictionary[EntityModel, tuple[object, VoxImport | None]] = WeakKeyDictionary()
# Where a loaded model's file was found. Its entity's `meta` still says where that once was.
_found_at: WeakKeyDictionary[EntityModel, str] = WeakKeyDictionary()


def _as_import(entity: Entity) -> VoxImport | None:
    model, frame = entity.model, entity.meta.get("frame", 0)
    source = _found_at.get(model, entity.meta.get("source"))
    if not isinstance(source, str) or "part" in entity.meta or model.bones is not None:
        return None
    try:
        status = os.stat(source)
    except (OSError, ValueError):
        return None
    stamp = source, frame, status.st_size, status.st_mtime_ns
    if model not in _compared or _compared[model][0] != stamp:
        named = (name for name in ("base", "centre") if as_anchor(name, model.size) == model.anchor)
        prefix = model.roles[0].id.rpartition(".")[0] if model.roles else "color"
        options = {"anchor": next(named, model.anchor), "role_prefix": prefix, "frame": frame}
        found = VoxImport(source, options)
        try:
            same = _equal(_save_model(found.read()), _save_model(model))
        except (AssetError, ValueError, TypeError):
            same = False
        _compared[model] = stamp, found if same else None
    return _compared[model][1]


def _equal(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return one.keys() == other.keys() and all(
        np.array_equal(value, other[name])
        if isinstance(value, np.ndarray)
        else value == other[name]
        for name, value in one.items()
    )


def _save_import(it: VoxImport) -> dict[str, Any]:
    return saved_paths(it.source) | it.options


def _load_import(saved: dict[str, Any]) -> Any:
    options = {name: saved[name] for name in ("anchor", "role_prefix", "frame")}
    source = os.path.abspath(found_path(saved))
    model = VoxImport(source, options).read()
    _found_at[model] = source
    return model


def _save_entity(entity: Entity) -> dict[str, Any]:
    plain = {name: getattr(entity, name) for name in ("id", "kind", "meta", "rig", "clips")}
    file = _as_import(entity)
    if assets_confined():  # it is for a peer, who has the game's assets and no other file
        plain["meta"] = _without_source(entity.meta)
        file = file if file is not None and _is_an_asset(file.source) else None
    return plain | {"model": file or entity.model}


def _load_entity(saved: dict[str, Any]) -> Entity:
    if assets_confined():  # or a later save would look at whichever file a peer had named
        saved = saved | {"meta": _without_source(saved["meta"])}
    return Entity(**saved)


def _without_source(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {key: meta[key] for key in meta if key != "source"}


def _is_an_asset(source: str) -> bool:
    try:
        saved_paths(source)
    except AssetError:
        return False
    return True


def _save_model(model: EntityModel) -> dict[str, Any]:
    saved = {name: getattr(model, name) for name in ("size", "anchor", "roles", "bones")}
    if model.sparse is None:
        return saved | {"data": model.data}
    return saved | {"coords": model.sparse.coords, "bricks": model.sparse.bricks}


def _load_model(saved: dict[str, Any]) -> EntityModel:
    sparse = SparseVoxels(saved["coords"], saved["bricks"]) if "bricks" in saved else None
    data = saved.get("data", ())
    return EntityModel(saved["size"], data, saved["anchor"], saved["roles"], sparse, saved["bones"])


def _by_constructor(cls: type, *names: str) -> None:
    """Save these attributes, and load through the constructor, which checks them."""
    register_codec(
        cls,
        serialize=lambda value: {name: getattr(value, name) for name in names},
        deserialize=lambda saved: cls(**saved),
        name=f"voxolith.{cls.__name__}",
    )


register_codec(
    Entity,
    serialize=_save_entity,
    deserialize=_load_entity,
    name="voxolith.Entity",
)
register_codec(
    EntityModel, serialize=_save_model, deserialize=_load_model, name="voxolith.EntityModel"
)
register_codec(
    VoxImport, serialize=_save_import, deserialize=_load_import, name="voxolith.VoxImport"
)
register_codec(Role, serialize=encode_role, deserialize=decode_role, name="voxolith.Role")
_by_constructor(Bone, "name", "pivot", "parent")
_by_constructor(Rig, "bones")
_by_constructor(Track, "bone", "path", "times", "values", "interpolation")
_by_constructor(Clip, "name", "duration", "tracks", "loop")
