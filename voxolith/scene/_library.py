"""The asset files of a scene: each read once, and again when it changes."""

import json
import os
import struct
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tecs import AssetError
from tecs.gfx import Extent, models
from tecs.gfx.models import is_stale

from ..formats import entities_from_vox, entity_from_vox
from ..formats.vox import describe_vox
from ..model import Entity, EntityModel, Role, RoleMaterial, as_anchor, unchecked_model
from ._assets import Asset, read_asset, rest_extent
from ._colors import Looks, recolored
from ._paints import Patch
from ._problems import suggestion
from ._stamps import edited_entity

_GLB_HEADER, _GLB_JSON = 12, 20  # bytes before the JSON chunk's length, and before its text


@cache
def placeholder() -> Entity:
    """Return what stands in for an asset that cannot be read."""
    pink = Role("missing", "#ff00d0", material=RoleMaterial(unlit=True))
    cells = (np.indices((4, 4, 4)) // 2).sum(axis=0) % 2 + 1
    return Entity("missing", "missing", EntityModel.from_array(cells, [pink, Role("gap", "#222")]))


def signature(path: str | Path) -> tuple[int, ...] | None:
    """Return what changes when a file does, or None if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _similar_file(path: Path) -> str:
    """Suggest a file for one that is not there."""
    try:
        fix = suggestion(path.name, os.listdir(path.parent))
    except OSError:
        return "; its folder cannot be read either"
    return f"; {fix}" if fix.endswith("?") else ""


def _target_names(path: Path) -> dict[str, list[Any]]:
    try:
        data = path.read_bytes()
        if data.startswith(b"glTF"):
            (length,) = struct.unpack_from("<I", data, _GLB_HEADER)
            data = data[_GLB_JSON : _GLB_JSON + length]
        return {
            mesh.get("name") or f"mesh_{index}": list(mesh.get("extras", {}).get("targetNames", []))
            for index, mesh in enumerate(json.loads(data)["meshes"])
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError, struct.error):
        return {}


class Library:
    def __init__(self) -> None:
        self._read: dict[Path, tuple[object, Asset | str]] = {}
        self._variants: dict[tuple[Any, ...], Entity] = {}
        self._tinted: dict[Entity, tuple[object, Entity]] = {}
        self._extents: dict[Asset, dict[tuple[str, ...], Extent | None]] = {}  # by what is hidden
        self._frames: dict[Path, int] = {}
        self._parts: dict[Path, dict[int, dict[str, Entity]]] = {}  # by frame and name
        self._morphs: dict[models.Model, dict[str, list[tuple[int, int]]]] = {}

    def get(self, path: Path, anchor: Any = "base", kind: str = "model") -> Asset:
        """Return a file's asset. Raises AssetError, without trying again until it changes."""
        if path not in self._read:
            seen = signature(path)
            try:
                self._read[path] = seen, read_asset(path)
            except AssetError as error:
                hint = _similar_file(path) if seen is None else ""
                self._read[path] = seen, f"{error}{hint}"
        if isinstance(asset := self._read[path][1], str):
            raise AssetError(asset)
        return self.anchored(asset, anchor, kind) if isinstance(asset, Entity) else asset

    def anchored(self, entity: Entity, anchor: Any, kind: str) -> Entity:
        if (anchor, kind) == ("base", "model"):
            return entity
        if (key := (entity, anchor, kind)) not in self._variants:
            model = _remade(entity.model, as_anchor(anchor, entity.model.size), entity.model.roles)
            self._variants[key] = replace(entity, kind=kind, model=model)
        return self._variants[key]

    def frame_count(self, path: Path) -> int:
        """Return how many frames a .vox file has. Raises AssetError."""
        if path not in self._frames:
            self._frames[path] = describe_vox(path).frames
        return self._frames[path]

    def frame(self, path: Path, frame: int) -> Entity:
        """Return all that a .vox file shows in one frame. Raises AssetError."""
        if (key := (self.get(path), frame)) not in self._variants:
            self._variants[key] = entity_from_vox(path, frame=frame)
        return self._variants[key]

    def parts(self, path: Path, frame: int) -> dict[str, Entity]:
        """Return the objects in one frame of a .vox file, by name. Raises AssetError."""
        frames = self._parts.setdefault(path, {})
        if frame not in frames:
            frames[frame] = {part.id: part for part, _ in entities_from_vox(path, frame=frame)}
        return frames[frame]

    def edited(self, entity: Entity, patch: Patch | None) -> Entity:
        """Return an entity with a stamp's edits in it."""
        if patch is None:
            return entity
        if (entity, patch) not in self._variants:
            self._variants[entity, patch] = edited_entity(entity, patch)
        return self._variants[entity, patch]

    def tinted(self, entity: Entity, changes: Looks) -> Entity:
        """Return a recoloured entity: the same object for as long as its colours stay."""
        seen, last = self._tinted.get(entity, (None, entity))
        if seen is not changes:
            roles = tuple(recolored(role, changes) for role in entity.model.roles)
            if roles == entity.model.roles:
                last = entity
            elif roles != last.model.roles:
                last = replace(entity, model=_remade(entity.model, entity.model.anchor, roles))
            self._tinted[entity] = changes, last
        return last

    def extent(self, asset: Asset, hidden: tuple[str, ...] = ()) -> Extent | None:
        """Return an asset's box at rest. Raises ValueError for a hidden mesh that it lacks."""
        known = self._extents.setdefault(asset, {})
        if hidden not in known:
            known[hidden] = rest_extent(asset, hidden)
        return known[hidden]

    def morphs(self, model: models.Model) -> dict[str, list[tuple[int, int]]]:
        """Return the primitives and targets of each morph name. A nameless one is its number."""
        if model not in self._morphs:
            names = _target_names(Path(model.source or ""))
            places = self._morphs[model] = {}
            for index, primitive in enumerate(model.new_instance().primitives):
                known = names.get(primitive.mesh.name, [])
                for target in range(len(primitive.morph)):
                    name = known[target] if target < len(known) else target
                    places.setdefault(str(name), []).append((index, target))
        return self._morphs[model]

    def forget_changed(self) -> set[Path]:
        """Return the files that changed since they were read. `get` will read them again."""
        changed = {
            path
            for path, (seen, asset) in self._read.items()
            if seen != signature(path) or (isinstance(asset, models.Model) and is_stale(asset))
        }
        for path in changed:
            old: Any = self._read.pop(path)[1]
            parts = self._parts.pop(path, {}).values()
            gone = {old, *(part for frame in parts for part in frame.values())}
            for key in list(self._variants):  # each comes after the one that it was made from
                if key[0] in gone:
                    gone.add(self._variants.pop(key))
            self._morphs.pop(old, None)
            self._frames.pop(path, None)
            for asset in gone:
                self._tinted.pop(asset, None)
                self._extents.pop(asset, None)
        return changed


def _remade(model: EntityModel, anchor: Any, roles: tuple[Role, ...]) -> EntityModel:
    voxels = model.data if model.sparse is None else model.sparse
    return unchecked_model(model.size, voxels, anchor, roles, model.bones)
