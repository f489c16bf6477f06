"""What `voxolith info` says about a file."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tecs.gfx import models

from ..formats.vox import describe_vox
from ..formats.world_file import load_all
from ..model import Entity, Role, voxel_count
from ..world import chunk_box
from ._assets import read_asset, rest_extent
from ._opening import checked_scene, kind_of
from ._schema import ITEM_KINDS
from ._text import spelled
from .games import Game


class Fact(NamedTuple):
    value: object  # for programs
    text: str  # for people; without any, it has no line


Facts = dict[str, Fact | str | int]
_NONE = Fact(None, "")


def _look(role: Role) -> str:
    if (material := role.material) is None:
        return "matt"
    looks = {
        "emissive": material.emission,
        "glass": material.opacity < 1,
        "metal": material.metallic,
    }
    return next((look for look, has in looks.items() if has), "matt")


def _vox_facts(path: Path, entity: Entity) -> Facts:
    summary, model = describe_vox(path), entity.model
    looks = Counter(map(_look, model.roles))
    counted = ", ".join(f"{count} {look}" for look, count in looks.items())
    return {
        "format": f"MagicaVoxel {summary.version}",
        "size": Fact(model.size, " x ".join(map(str, model.size)) + " (y is up)"),
        "voxels": voxel_count(model),
        "roles": Fact(len(model.roles), f"{len(model.roles)} ({counted})" if looks else "0"),
        "looks": Fact(looks, ""),
        "models": summary.models,
        "instances": summary.instances,
        "frames": summary.frames,
        "parts": Fact(summary.part_names, ", ".join(summary.part_names)),
    }


def _gltf_facts(model: models.Model) -> Facts:
    primitives, extent = model.new_instance().primitives, rest_extent(model)
    size = (extent.hi - extent.lo).tolist() if extent else None
    return {
        "format": "glTF 2.0",
        "size": Fact(size, " x ".join(f"{side:.4g}" for side in size or ())),
        "primitives": len(primitives),
        "triangles": sum(
            len(p.mesh.indices) // 3 for p in primitives if p.mesh.mode == "triangles"
        ),
        "meshes": Fact(model.mesh_names, ""),
        "materials": len(model.materials),
        "joints": max((len(p.skin) for p in primitives), default=0),
        "morph targets": max((len(p.morph) for p in primitives), default=0),
        "lights": len(model.lights),
        "clips": Fact(
            [{"name": clip.name, "seconds": clip.duration} for clip in model.animations],
            ", ".join(f"{clip.name} ({clip.duration:.3g} s)" for clip in model.animations),
        ),
    }


def _world_facts(path: Path) -> Facts:
    voxels, generator, snapshot = load_all(path)
    box, keys = voxels.bounds(), voxels.chunk_keys()
    facts: Facts = {
        "format": "Voxolith world",
        "size": Fact(box.size, " x ".join(map(str, box.size))) if box else _NONE,
        "bounds": Fact([box.lo, box.hi], f"{box.lo} to {box.hi}") if box else _NONE,
        "voxels": sum(int(np.count_nonzero(voxels.read(chunk_box(key)))) for key in keys),
        "chunks": len(keys),
        "roles": len(voxels.palette),
        "generator": _NONE,
        "snapshot": Fact(len(snapshot), f"{len(snapshot):,} bytes") if snapshot else _NONE,
    }
    if generator:
        name, seed = generator.name, generator.seed
        facts["generator"] = Fact({"name": name, "seed": seed}, f"{name}, seed {seed}")
    return facts


def _scene_facts(path: Path, game: Game | None) -> Facts:
    file = checked_scene([path], game=game).file
    entries = file.entries.values()
    kinds, names = Counter(e.kind for e in entries), [e["name"] for e in entries if e["name"]]
    sources = sorted({source for entry in entries if (source := entry.get("source"))})
    facts: Facts = {"format": "Voxolith scene"}
    for kind in ITEM_KINDS:
        is_listed = kinds[kind] or kind in ("stamp", "instance", "light")
        facts[f"{kind}s".replace("_", " ")] = Fact(
            kinds[kind], str(kinds[kind]) if is_listed else ""
        )
    facts["names"] = Fact(names, _some(names))
    facts["assets"] = Fact(sources, _some(sorted({source.name for source in sources})))
    for table, values in file.settings.items():
        text = ", ".join(f"{key} = {_brief(value)}" for key, value in values.items())
        facts[table] = Fact(values, text or "yes")
    return facts


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def _brief(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Path):
        return value.name
    return f"{value:g}" if isinstance(value, float) else spelled(value)


def _facts(path: Path, game: Game | None) -> dict[str, Fact]:
    if (kind := kind_of(path)) in (".toml", ".vxw"):
        facts = _scene_facts(path, game) if kind == ".toml" else _world_facts(path)
    else:
        asset = read_asset(path)
        facts = _vox_facts(path, asset) if isinstance(asset, Entity) else _gltf_facts(asset)
    return {
        name: fact if isinstance(fact, Fact) else Fact(fact, str(fact))
        for name, fact in facts.items()
    }


def describe(path: Path, game: Game | None = None) -> str:
    """Return a line for each fact about a file. Raises AssetError."""
    facts = _facts(path, game).items()
    return "\n".join([str(path), *(f"  {k + ':':<15}{v.text}" for k, v in facts if v.text)])


def describe_as_data(path: Path, game: Game | None = None) -> dict[str, object]:
    """Return the same facts, and some that are too long for a line, as JSON can hold them."""
    return {name.replace(" ", "_"): _plain(fact.value) for name, fact in _facts(path, game).items()}


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Path) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value
