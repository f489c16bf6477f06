"""From a .vox file to entities: the whole scene as one, or one for each of its objects."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from operator import index
from typing import Any, NamedTuple

from tecs.support import log

from ...model import (
    Anchor,
    Cell,
    Entity,
    EntityModel,
    Point,
    as_anchor,
    as_point,
    checked_fps,
    unchecked_model,
)
from .._files import Source, name_of, path_of, reading
from ._assemble import as_stored, assemble, check_apart
from ._document import Document, read_document
from ._flatten import flatten, looks_of, roles_of
from ._frames import checked_clips, read_flipbooks
from ._graph import visible_instances
from ._pieces import place


class VoxPart(NamedTuple):
    """One object of a scene. `voxels.stamp(*part)` puts it where the file has it."""

    entity: Entity
    origin: Cell

    @property
    def position(self) -> Point:
        """Where the anchor lies in the scene, for the `Transform3D` of a voxel instance."""
        x, y, z = (o + a % 1 for o, a in zip(self.origin, self.entity.model.anchor, strict=True))
        return (x, y, z)


class VoxSummary(NamedTuple):
    version: int
    models: int  # in the file, shown or not
    frames: int
    instances: int  # visible at frame 0
    part_names: tuple[str, ...]  # distinct, in the scene's order


def entity_from_vox(
    path_or_bytes: Source,
    *,
    id: str | None = None,
    kind: str = "model",
    anchor: Anchor = "base",
    role_prefix: str = "color",
    frame: int = 0,
    fps: float | None = None,
    clips: Mapping[str, Iterable[int]] | None = None,
) -> Entity:
    """Flatten what a MagicaVoxel file shows at `frame` into one Y-up entity, tightly cropped.

    `id` defaults to the file's stem, or "vox" for bytes. `anchor` is "base", "centre", a point in
    the cropped box, or "scene" for the file's own origin, which keeps frames in register. There is
    one role for each distinct colour and material, in palette order: "color.0", "color.1" and so
    on. A large scene that is mostly air gives a sparse model.

    With `fps`, the entity also has the file's animation as a clip named "frames", for a
    `VoxelAnimation`. `clips` cuts it into others instead: a name and the frame numbers of each.

    Raises AssetError for a file that cannot be read, and ValueError or TypeError for an argument.
    """
    anchor, frame = _checked_options(anchor, role_prefix, frame)
    if fps is None and clips is not None:
        raise ValueError("clips needs fps, as a .vox file does not say how fast it plays")
    rate = None if fps is None else checked_fps(fps)
    cuts = None if clips is None else checked_clips(clips)
    with reading(path_or_bytes):
        document = read_document(path_or_bytes)
        instances = visible_instances(document, frame)
        corner, size, voxels, roles = flatten(document, instances, role_prefix)
        point = _anchor_in(anchor, corner, size)
        x, y, z = (c + p for c, p in zip(corner, point, strict=True))
        books = [] if rate is None else read_flipbooks(document, cuts, rate, (x, y, z), role_prefix)
    model = unchecked_model(size, voxels, point, roles)
    meta = _meta(path_or_bytes, document, frame) | {"corner": corner}
    entity = Entity(_stem(path_or_bytes) if id is None else id, kind, model, meta, clips=books)
    _warn(path_or_bytes, document)
    return entity


def entities_from_vox(
    path_or_bytes: Source,
    *,
    kind: str = "model",
    anchor: Anchor = "base",
    role_prefix: str = "color",
    frame: int = 0,
) -> list[VoxPart]:
    """Return each visible object that has voxels, as `(entity, origin)`.

    Stamping them in order rebuilds the scene. An entity's id is the object's name, or else its
    group's or the file's, with ".1", ".2" and so on added to repeats. Rotations are baked in, equal
    copies share one model, and all parts share one list of roles. Options and errors are those of
    `entity_from_vox`.
    """
    anchor, frame = _checked_options(anchor, role_prefix, frame)
    with reading(path_or_bytes):
        document = read_document(path_or_bytes)
        placed = place(document, visible_instances(document, frame))
        distinct = {(piece.shape, piece.rotation): piece for _, piece in placed}
        table, looks = looks_of(document, list(distinct.values()))
        check_apart(list(distinct.values()), table)
        stored = {key: as_stored(*assemble([p], table)[2:]) for key, p in distinct.items()}
    roles, shared = roles_of(looks, role_prefix), _meta(path_or_bytes, document, frame)
    stem = _stem(path_or_bytes)
    names = [instance.name or instance.group or stem for instance, _ in placed]
    # Repeats are numbered in the file's order, whichever way the overlaps go.
    ids = _unique(names[::-1])[::-1] if document.first_wins else _unique(names)
    models: dict[object, EntityModel] = {}
    parts = []
    for (instance, (shape, rotation, corner, size)), id in zip(placed, ids, strict=True):
        point = _anchor_in(anchor, corner, size)
        if (key := (shape, rotation, point)) not in models:
            models[key] = unchecked_model(size, stored[shape, rotation], point, roles)
        meta = shared | {"corner": corner, "part": id, "group": instance.group}
        x, y, z = (c + math.floor(a) for c, a in zip(corner, point, strict=True))
        parts.append(VoxPart(Entity(id, kind, models[key], meta), (x, y, z)))
    _warn(path_or_bytes, document)
    return parts


def describe_vox(path_or_bytes: Source) -> VoxSummary:
    """Say what a file holds, without building its voxels. Raises AssetError."""
    with reading(path_or_bytes):
        document = read_document(path_or_bytes)
        instances = visible_instances(document, 0)
    names = tuple(dict.fromkeys(i.name or i.group for i in instances if i.name or i.group))
    counts = (len(document.models), document.frame_count(), len(instances))
    return VoxSummary(document.version, *counts, names)


def _checked_options(anchor: Anchor, role_prefix: str, frame: int) -> tuple[Anchor, int]:
    if not isinstance(anchor, str):
        anchor = as_point(anchor, "An anchor")
    elif anchor not in ("base", "centre", "center", "scene"):
        raise ValueError(f'An anchor is "base", "centre", "scene" or a point, not {anchor!r}')
    if not isinstance(role_prefix, str):
        raise TypeError(f"role_prefix is a string, not {role_prefix!r}")
    if index(frame) < 0:
        raise ValueError(f"Frames count from 0, so there is no frame {frame}")
    return anchor, index(frame)


def _anchor_in(anchor: Anchor, corner: Cell, size: Cell) -> Point:
    return as_anchor([-c for c in corner] if anchor == "scene" else anchor, size)


def _stem(source: Source) -> str:
    path = path_of(source)
    return "vox" if path is None else path.stem


def _meta(source: Source, document: Document, frame: int) -> dict[str, Any]:
    path = path_of(source)
    return {
        "source": None if path is None else str(path.absolute()),
        "frame": frame,
        "frames": document.frame_count(),
    }


def _unique(names: list[str]) -> list[str]:
    taken, repeats = set(names), Counter[str]()
    ids = []
    for name in names:
        candidate = name
        while repeats[name] and (candidate := f"{name}.{repeats[name]}") in taken:
            repeats[name] += 1
        repeats[name] += 1
        taken.add(candidate)
        ids.append(candidate)
    return ids


def _warn(source: Source, document: Document) -> None:
    if document.left_out:
        log.warning("%s: left out %s", name_of(source), "; ".join(sorted(document.left_out)))
