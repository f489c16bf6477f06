"""Voxel models and regions of a world, as .vox or .glb files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tecs.support import log

from .. import blocks as _blocks
from ..meshing import mesh_model, mesh_voxels
from ..model import (
    BRICK,
    MAX_EXTENT,
    MAX_ROLES,
    Entity,
    EntityModel,
    Role,
    SparseVoxels,
    as_brick_grid,
)
from ..world import CHUNK, NO_ROLE, VALUES, Box, BrickWorld, check_box, check_world, chunk_box
from ._files import PathLike, write_atomic
from ._glb_surface import Surfaces, Tile
from ._quantize import quantize
from .glb import GlbWriter, Track
from .vox import entity_to_vox

T = TypeVar("T")
_TILE = 4 * CHUNK


def progress(jobs: Sequence[T], label: str) -> Iterable[T]:
    """Show a bar on a terminal, once a loop has taken a second."""
    from tqdm import tqdm

    return tqdm(jobs, desc=label, disable=None, delay=1, leave=False)


def output_suffix(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".vox", ".glb"):
        raise ValueError(f"{path}: the output must end in .vox or .glb")
    return suffix


def export_model(path: PathLike, entity: Entity) -> None:
    """Write an entity as .vox or .glb, by the path's suffix, replacing the file whole.

    Raises ValueError for another suffix, and OSError if the file cannot be written.
    """
    vox = output_suffix(path) == ".vox"
    write_atomic(path, entity_to_vox(entity, split=True) if vox else entity_to_glb(entity))


def export_region(path: PathLike, voxels: BrickWorld, box: Box | None = None) -> None:
    """Write a world's cells in a box, or all of them, as .vox or .glb. ValueError if all is air."""
    if output_suffix(path) == ".vox":
        export_model(path, _region(voxels, box, Path(path).stem, blocks=False))
    else:
        write_atomic(path, region_to_glb(voxels, box))


def entity_to_glb(entity: Entity) -> bytes:
    """Return a binary glTF of an entity's surface: a unit a voxel, with the anchor at the origin.

    Colours are vertex colours. Blocks keep their shapes, and roles their textures. A rig is left
    out.
    """
    if not isinstance(entity, Entity):
        raise TypeError(f"Expected an Entity, not {type(entity).__name__}")
    writer = GlbWriter()
    if (mesh := add_entity_mesh(writer, entity)) is not None:
        writer.add_node(entity.id, mesh=mesh, translation=np.negative(entity.model.anchor))
    return writer.to_bytes()


def add_entity_mesh(writer: GlbWriter, entity: Entity) -> int | None:
    """Add an entity's surface, with its low corner at the origin. Returns None if it has none."""
    model = entity.model
    if model.bones is not None:
        model = EntityModel(model.size, model.data, model.anchor, model.roles, model.sparse)
    mesh = mesh_model(model, ambient_occlusion=False)
    return Surfaces(writer, model.roles).add_mesh(entity.id, mesh)


def rig_to_glb(entity: Entity) -> bytes:
    """Like `entity_to_glb`, for a rigged entity: a node for each bone, and its clips."""
    model, rig, writer = entity.model, entity.rig, GlbWriter()
    assert rig is not None
    cells, bones, surfaces = model.to_array(), model.bone_array(), Surfaces(writer, model.roles)
    rest = rig.pivots - np.where(rig.parents[:, None] < 0, model.anchor, rig.pivots[rig.parents])
    nodes: dict[str | None, int] = {}
    for index, bone in enumerate(rig.bones):
        node = writer.add_node(bone.name, parent=nodes.get(bone.parent), translation=rest[index])
        nodes[bone.name] = node
        part = EntityModel.from_array(cells * (bones == index), model.roles)
        surfaces.add("", mesh_model(part, ambient_occlusion=False), -rig.pivots[index], parent=node)
    for clip in entity.clips:
        tracks = []
        for t in clip.tracks:
            values = t.values + rest[rig.index(t.bone)] if t.path == "translation" else t.values
            between: Any = t.interpolation.upper()
            tracks.append(Track(nodes[t.bone], t.path, t.times, values, between))
        writer.add_clip(clip.name, tracks)
    return writer.to_bytes()


def region_to_glb(voxels: BrickWorld, box: Box | None = None) -> bytes:
    """Like `entity_to_glb`, for a world's cells in a box, at their world coordinates."""
    writer = GlbWriter()
    add_region(writer, voxels, box)
    return writer.to_bytes()


class NoVoxels(ValueError):
    """All that was to be exported is air."""


def add_region(writer: GlbWriter, voxels: BrickWorld, box: Box | None) -> None:
    """Add a node for each tile of a world's cells. Raises NoVoxels."""
    box, chunks = _filled(voxels, box)
    surfaces = Surfaces(writer, voxels.palette.roles)
    tiles = sorted({tuple(part // _TILE for part in chunk.lo) for chunk in chunks})
    for tile in progress(tiles, "Meshing"):
        # With a rim, so that no face lies between two tiles. The rim's own faces are dropped.
        lo = np.array(tile, np.int64) * _TILE
        area = box.intersection(Box(lo - 1, lo + _TILE + 1))
        assert area is not None
        mesh = mesh_voxels(voxels.read(area), ambient_occlusion=False, palette=voxels.palette)
        surfaces.add("tile_{}_{}_{}".format(*tile), mesh, lo, tile=Tile(area.lo - lo, _TILE))


def _filled(voxels: BrickWorld, box: Box | None) -> tuple[Box, list[Box]]:
    """Return the box, and its part in each chunk where that is not all air."""
    check_world(voxels)
    if box is None:
        box = voxels.bounds() or Box((0, 0, 0), (0, 0, 0))
    check_box(box)
    parts = (box.intersection(chunk_box(key)) for key in sorted(voxels.chunk_keys()))
    if not (filled := [part for part in parts if part and voxels.read(part).any()]):
        around = voxels.bounds()
        hint = f" in that box; they lie from {around.lo} to {around.hi}" if around else ""
        raise NoVoxels(f"There are no voxels to export{hint}")
    return box, filled


def _tiles(box: Box, chunks: list[Box]) -> Iterator[Box]:
    """Yield the cubes of a grid that starts at the box's corner, where the chunks touch them."""
    keys: set[tuple[int, ...]] = set()
    for chunk in chunks:
        ends = zip(chunk.lo, chunk.hi, box.lo, strict=True)
        keys.update(product(*({(a - o) // CHUNK, (b - 1 - o) // CHUNK} for a, b, o in ends)))
    for key in sorted(keys):
        lo = np.multiply(key, CHUNK) + box.lo
        if tile := box.intersection(Box(lo, lo + CHUNK)):
            yield tile


def entity_from_region(voxels: BrickWorld, box: Box | None = None, *, id: str = "region") -> Entity:
    """Return a world's cells in a box as a sparse entity, cropped to them.

    Beyond 255 roles, similar colours are merged, with a warning. Blocks keep their names and
    states, and are never merged. Raises ValueError if those do not fit, or if all is air.
    """
    return _region(voxels, box, id)


def _region(voxels: BrickWorld, box: Box | None, id: str, blocks: bool = True) -> Entity:
    _, chunks = _filled(voxels, box)
    counts, ends = np.zeros(VALUES, np.int64), []
    for chunk in progress(chunks, "Measuring"):
        cells = voxels.read(chunk)
        found = np.bincount(cells.ravel("K"))
        counts[: len(found)] += found
        spans = [np.flatnonzero(cells.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
        ends.append(np.array([(span[0], span[-1] + 1) for span in spans]).T + chunk.lo)
    tight = Box(np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1)))
    if max(tight.size) > MAX_EXTENT:
        raise ValueError(f"A model is {MAX_EXTENT:,} cells across at most, not {tight.size}")
    used, palette = np.flatnonzero(counts[1:]) + 1, voxels.palette
    roles = [palette[value] if value <= len(palette) else NO_ROLE for value in used.tolist()]
    if not blocks and any(role.block for role in roles):
        log.warning("A .vox file holds no blocks, so they become cubes of their mean colors")
        roles = [_as_color(role) for role in roles]
    table = np.zeros(VALUES, np.uint8)
    roles, table[used] = _fit_roles(roles, counts[used])
    coords, bricks = [], []
    for tile in progress(list(_tiles(tight, chunks)), "Copying"):
        grid = as_brick_grid(table[voxels.read(tile)].T)
        held = grid.any(axis=(3, 4, 5))
        coords.append(np.argwhere(held)[:, ::-1] + np.subtract(tile.lo, tight.lo) // BRICK)
        bricks.append(grid[held])
    sparse = SparseVoxels(np.concatenate(coords), np.concatenate(bricks))
    return Entity(id, "model", EntityModel(tight.size, (), "base", roles, sparse))


def _as_color(role: Role) -> Role:
    """Return a block as a plain cube of its mean color, which is all that a .vox file can hold."""
    if role.block is None:
        return role
    return Role(role.id, _blocks.mean_color(role), role.name, role.material)


def _fit_roles(roles: list[Role], counts: NDArray[np.int64]) -> tuple[list[Role], NDArray[np.intp]]:
    """Return roles for a model, and the value that each given one becomes."""
    if len(roles) <= MAX_ROLES:
        return roles, np.arange(1, len(roles) + 1)
    is_block = np.array([role.block is not None for role in roles])
    blocks = [role for role in roles if role.block is not None]
    plain = [role for role in roles if role.block is None]
    if len(blocks) + bool(plain) > MAX_ROLES:
        raise ValueError(
            f"A model has {MAX_ROLES} roles at most, and this region has {len(blocks)} states of "
            f"blocks{' besides its plain colors' if plain else ''}. Take a smaller box"
        )
    log.warning("A model has %d colours at most, so %d were merged", MAX_ROLES, len(plain))
    merged, groups = _merged(plain, counts[~is_block], MAX_ROLES - len(blocks))
    values = np.cumsum(is_block) + len(merged)
    values[~is_block] = groups
    return merged + blocks, values


def _merged(
    roles: list[Role], counts: NDArray[np.int64], most: int
) -> tuple[list[Role], NDArray[np.intp]]:
    materials = {m: n for n, m in enumerate(dict.fromkeys(role.material for role in roles))}
    points = np.array([(*role.color, 10 * materials[role.material]) for role in roles])
    groups = quantize(points, counts, most)
    commonest = {int(groups[index]): roles[index] for index in np.argsort(counts)}
    return [commonest[group] for group in sorted(commonest)], groups + 1
