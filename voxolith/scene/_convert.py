"""What `voxolith convert` does. It needs no graphics."""

import os
from collections import Counter
from pathlib import Path

from tecs.support import log

from ..formats import export_model, export_region, output_suffix, voxelize
from ..model import Entity, voxel_count
from ..world import Box
from ._assets import read_asset
from ._opening import checked_stage, kind_of
from ._schema import GLTF_SUFFIXES


def convert(
    source: Path, target: Path, box: Box | None, resolution: int | None, filled: bool
) -> None:
    """Raises ValueError for an option that does not suit the source."""
    kind, _ = kind_of(source), output_suffix(target)
    is_world, is_mesh = kind in (".toml", ".vxw"), kind in GLTF_SUFFIXES
    if box is not None and not is_world:
        raise ValueError(f"--box is for a scene or a world file, not {source}")
    if (resolution is not None or filled) and not is_mesh:
        raise ValueError(f"--resolution and --filled are for a glTF file, not {source}")
    if source.exists() and target.exists() and os.path.samefile(source, target):
        raise ValueError(f"{target} is the input: give the output another name")
    if is_world:
        stage = checked_stage([source], editable=True)
        voxels = stage.voxels_alone(box)
        target.parent.mkdir(parents=True, exist_ok=True)
        export_region(target, voxels, box)
        counts = Counter(e.kind for e in stage.file.entries.values() if e.kind != "stamp")
        if others := " and ".join(f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in counts.items()):
            log.warning("Only the world's voxels are exported, which leaves out %s", others)
        return
    if is_mesh and output_suffix(target) == ".glb" and resolution is None:
        raise ValueError(f"{source} is glTF already: write a .vox, or voxelise with --resolution")
    asset = read_asset(source)
    if not isinstance(asset, Entity):
        asset = voxelize(asset, resolution=64 if resolution is None else resolution, filled=filled)
    if not voxel_count(asset.model):
        log.warning("%s has no voxels", source)
    target.parent.mkdir(parents=True, exist_ok=True)
    export_model(target, asset)
