"""What `voxolith info` says about a file."""

from collections import Counter
from pathlib import Path

import numpy as np

from tecs.gfx import models

from ..formats.vox import describe_vox
from ..formats.world_file import load_all
from ..model import Entity, Role, voxel_count
from ..world import chunk_box
from ._assets import read_asset, rest_extent
from ._opening import checked_stage, kind_of
from ._schema import ITEM_KINDS
from ._text import spelled

Facts = dict[str, object]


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
    looks = ", ".join(f"{count} {look}" for look, count in Counter(map(_look, model.roles)).items())
    return {
        "format": f"MagicaVoxel {summary.version}",
        "size": " x ".join(map(str, model.size)) + " (y is up)",
        "voxels": voxel_count(model),
        "roles": f"{len(model.roles)} ({looks})" if looks else 0,
        "models": summary.models,
        "instances": summary.instances,
        "frames": summary.frames,
        "parts": ", ".join(summary.part_names),
    }


def _gltf_facts(model: models.Model) -> Facts:
    primitives, extent = model.new_instance().primitives, rest_extent(model)
    return {
        "format": "glTF 2.0",
        "size": " x ".join(f"{side:.4g}" for side in extent.hi - extent.lo) if extent else "",
        "primitives": len(primitives),
        "triangles": sum(
            len(p.mesh.indices) // 3 for p in primitives if p.mesh.mode == "triangles"
        ),
        "materials": len(model.materials),
        "joints": max((len(p.skin) for p in primitives), default=0),
        "morph targets": max((len(p.morph) for p in primitives), default=0),
        "lights": len(model.lights),
        "clips": ", ".join(f"{clip.name} ({clip.duration:.3g} s)" for clip in model.animations),
    }


def _world_facts(path: Path) -> Facts:
    voxels, generator, snapshot = load_all(path)
    box, keys = voxels.bounds(), voxels.chunk_keys()
    return {
        "format": "Voxolith world",
        "size": " x ".join(map(str, box.size)) if box else "",
        "bounds": f"{box.lo} to {box.hi}" if box else "",
        "voxels": sum(np.count_nonzero(voxels.read(chunk_box(key))) for key in keys),
        "chunks": len(keys),
        "roles": len(voxels.palette),
        "generator": f"{generator.name}, seed {generator.seed}" if generator else "",
        "snapshot": f"{len(snapshot):,} bytes" if snapshot else "",
    }


def _scene_facts(path: Path) -> Facts:
    file = checked_stage([path]).file
    entries = file.entries.values()
    kinds, names = Counter(e.kind for e in entries), [e["name"] for e in entries if e["name"]]
    sources = sorted({entry["source"].name for entry in entries if entry.kind != "light"})
    facts: Facts = {"format": "Voxolith scene", **{f"{kind}s": kinds[kind] for kind in ITEM_KINDS}}
    facts |= {"names": _some(names), "assets": _some(sources)}
    for table, values in file.settings.items():
        facts[table] = (
            ", ".join(f"{key} = {_brief(value)}" for key, value in values.items()) or "yes"
        )
    return facts


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def _brief(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Path):
        return value.name
    return f"{value:g}" if isinstance(value, float) else spelled(value)


def describe(path: Path) -> str:
    """Return a line for each fact about a file. Raises AssetError."""
    if (kind := kind_of(path)) in (".toml", ".vxw"):
        facts = _scene_facts(path) if kind == ".toml" else _world_facts(path)
    else:
        asset = read_asset(path)
        facts = _vox_facts(path, asset) if isinstance(asset, Entity) else _gltf_facts(asset)
    return "\n".join([str(path), *(f"  {k + ':':<15}{v}" for k, v in facts.items() if v != "")])
