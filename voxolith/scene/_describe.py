"""What `voxolith info` says about a file."""

from collections import Counter
from pathlib import Path

from tecs.gfx import models

from ..formats.vox._import import describe_vox
from ..model import Entity, Role, voxel_count
from ._assets import read_asset, rest_extent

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


def describe(path: Path) -> str:
    """Return a line for each fact about a file. Raises AssetError."""
    asset = read_asset(path)
    facts = _vox_facts(path, asset) if isinstance(asset, Entity) else _gltf_facts(asset)
    return "\n".join([str(path), *(f"  {k + ':':<15}{v}" for k, v in facts.items() if v != "")])
