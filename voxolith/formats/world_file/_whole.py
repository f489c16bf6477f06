"""Saves and loads a whole `BrickWorld`, remembering enough to write only its changes next time."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from ...world import BrickWorld, Watcher
from ...world._box import ChunkKey
from ...world._world import check_world
from ._file import KEEP, GeneratorInfo, Keep, WorldFile

_REMEMBERED_FILES = 8
_CLOCK_TICK_NS = 20_000_000


class SavedWorld(NamedTuple):
    voxels: BrickWorld
    generator: GeneratorInfo | None
    snapshot: bytes | None


@dataclass
class _Link:
    """The save that a file held when a world last matched it, and the changes since."""

    save_id: bytes
    stamp: tuple[int, ...] | None
    palette_revision: int
    watcher: Watcher
    edit_watcher: Watcher
    unsaved: set[ChunkKey] = field(default_factory=set)
    edited: set[ChunkKey] = field(default_factory=set)


_links: WeakKeyDictionary[BrickWorld, dict[str, _Link]] = WeakKeyDictionary()


def save_world(path: str | os.PathLike[str], voxels: BrickWorld) -> None:
    """Save the cells and the palette to a `.vxw` file, in one transaction.

    If this world was last loaded from or saved to that file, only its changes are written. Another
    world in the file is replaced. Raises AssetError, and leaves the file as it was, if the file is
    damaged, newer, in use or not a world file, or if the disk is full.
    """
    save_all(path, voxels)


def load_world(path: str | os.PathLike[str]) -> BrickWorld:
    """Load the cells and the palette of a `.vxw` file. Raises AssetError if it cannot be read."""
    return load_all(path).voxels


def save_all(
    path: str | os.PathLike[str],
    voxels: BrickWorld,
    *,
    generator: GeneratorInfo | Literal[Keep.KEEP] | None = KEEP,
    snapshot: bytes | Literal[Keep.KEEP] | None = KEEP,
) -> int:
    """Like `save_world`, with the other parts. Return the number of rows written.

    A part that is not given is kept if the file holds this world, and deleted if it held another.
    """
    check_world(voxels)
    link = _links.get(voxels, {}).get(os.path.realpath(path))
    with WorldFile(path, writable=True, verify=False) as file:
        if link is not None and link.save_id != file.save_id:
            link = None
        if link is None or link.stamp is None or link.stamp != _stamp(path):
            file.verify()
        if link is None:
            keys = {*voxels.chunk_keys(), *file.keys()}
            generator = None if generator is KEEP else generator
            snapshot = None if snapshot is KEEP else snapshot
        else:
            link.unsaved |= link.watcher.take()
            link.edited |= link.edit_watcher.take()
            keys = link.unsaved
        gone = {key for key in keys if _is_air(voxels, key)}
        if link and (file.read_generator() if generator is KEEP else generator):
            # A chunk that was dug out must be saved as air, or it would grow back. One that is
            # only not loaded stays as the file has it.
            keys, gone = keys - (gone - link.edited), set()
        same_palette = link is not None and link.palette_revision == voxels.palette.revision
        written = file.write(
            ((key, voxels.export_chunk(key)) for key in sorted(keys - gone)),
            remove=gone,
            palette=KEEP if same_palette else voxels.palette,
            generator=generator,
            snapshot=snapshot,
        )
        if written:
            _backdate(path)
        _remember(voxels, file)
    return written


def load_all(path: str | os.PathLike[str]) -> SavedWorld:
    """Like `load_world`, with the other parts."""
    with WorldFile(path) as file:
        voxels = BrickWorld()
        voxels._palette = file.read_palette()
        keys = file.keys()
        for key in keys:
            voxels.import_chunk(key, file.read_chunk(key))
        _remember(voxels, file)
        return SavedWorld(voxels, file.read_generator(), file.read_snapshot())


def _is_air(voxels: BrickWorld, key: ChunkKey) -> bool:
    beneath = voxels._overlay.beneath
    return beneath[key] is None if key in beneath else not voxels.has_chunk(key)


def _remember(voxels: BrickWorld, file: WorldFile) -> None:
    links, name = _links.setdefault(voxels, {}), os.path.realpath(file.path)
    links.pop(name, None)
    watchers = voxels.watch(), voxels.watch(edits_only=True)
    links[name] = _Link(file.save_id, _stamp(name), voxels.palette.revision, *watchers)
    if len(links) > _REMEMBERED_FILES:
        del links[next(iter(links))]


def _stamp(path: str | os.PathLike[str]) -> tuple[int, ...] | None:
    """Return what changes when anything writes to the file, which must then be verified again."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _backdate(path: str | os.PathLike[str]) -> None:
    """File times move in ticks. Step back, so that a write in this same tick changes the stamp."""
    with suppress(OSError):
        status = os.stat(path)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns - _CLOCK_TICK_NS))
