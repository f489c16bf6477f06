"""Saves and loads a whole `BrickWorld`, remembering enough to write only its changes next time."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...world import (
    BrickWorld,
    ChunkKey,
    ChunkRecord,
    Generated,
    GeneratorInfo,
    Palette,
    Watcher,
    check_world,
    unpack,
)
from ._file import KEEP, Keep, WorldFile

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
    watchers: tuple[Watcher, ...]  # of all changes and of edits; none beside `overrides`
    unsaved: set[ChunkKey] = field(default_factory=set)
    edited: set[ChunkKey] = field(default_factory=set)
    overrides: dict[ChunkKey, bytes] | None = None  # the file's rows, of a streamed world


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
    link: _Link | None = voxels.saves.get(os.path.realpath(path))
    with WorldFile(path, writable=True, verify=False) as file:
        if link is not None and link.save_id != file.save_id:
            link = None
        if link is None or link.stamp is None or link.stamp != _stamp(path):
            file.verify()
        overrides = voxels.generated
        chunks: Iterable[tuple[ChunkKey, ChunkRecord | bytes | None]]
        if link is None:
            snapshot = None if snapshot is KEEP else snapshot
        if overrides is not None and generator is KEEP:
            generator, rows = overrides.generator, overrides.gather(voxels)
            known = link.overrides if link else None
            gone = set(file.keys() if known is None else known) - rows.keys()
            chunks = [row for row in rows.items() if not known or known.get(row[0]) is not row[1]]
        else:
            rows, (keys, gone) = None, _changes(voxels, file, link, generator)
            chunks = ((key, voxels.export_chunk(key)) for key in sorted(keys - gone))
            generator = None if link is None and generator is KEEP else generator
        same_palette = link is not None and link.palette_revision == voxels.palette.revision
        written = file.write(
            chunks,
            remove=gone,
            palette=KEEP if same_palette else voxels.palette,
            generator=generator,
            snapshot=snapshot,
        )
        if written:
            _backdate(path)
        _remember(voxels, file.path, file.save_id, _stamp(path), rows)
    return written


def _changes(
    voxels: BrickWorld, file: WorldFile, link: _Link | None, generator: object
) -> tuple[set[ChunkKey], set[ChunkKey]]:
    """Return the chunks that may differ from the file's, and those of them that it must lose."""
    if link is None or link.overrides is not None:
        keys = {*voxels.chunk_keys(), *file.keys()}
        return keys, {key for key in keys if not voxels.has_own_cells(key)}
    link.unsaved |= link.watchers[0].take()
    link.edited |= link.watchers[1].take()
    gone = {key for key in link.unsaved if not voxels.has_own_cells(key)}
    if file.read_generator() if generator is KEEP else generator:
        # A chunk that was dug out must be saved as air, or it would grow back. One that is only
        # not loaded stays as the file has it.
        return link.unsaved - (gone - link.edited), set()
    return link.unsaved, gone


class Contents:
    """All of a file, read and checked, so that nothing can fail once a world starts to change."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        with WorldFile(path) as file:
            self.palette: Palette = file.read_palette()
            self.generator, self.snapshot = file.read_generator(), file.read_snapshot()
            keys = file.keys()
            # A generated world may be far larger than what is loaded, so it stays compressed.
            self.packed = {key: file.read_packed(key) for key in keys if self.generator}
            self._records = {key: file.read_chunk(key) for key in keys if not self.generator}
            self._save = file.path, file.save_id, _stamp(path)

    def replace_cells(self, voxels: BrickWorld) -> None:
        """Make a world hold the file's chunks and no others."""
        for key in voxels.chunk_keys():
            if key not in self._records and key not in self.packed:
                voxels.drop_chunk(key)
        while self._records:
            voxels.import_chunk(*self._records.popitem())
        for key, data in self.packed.items():
            voxels.import_chunk(key, unpack(data))
        voxels.generated = None
        if self.generator:
            generated = voxels.generated = Generated(self.generator, voxels.watch(edits_only=True))
            generated.restore(self.packed)
            generated.loaded.update(self.packed)

    def link(self, voxels: BrickWorld) -> None:
        """Note that a world now matches the file, so that its next save writes only changes."""
        link = _remember(voxels, *self._save, self.packed if self.generator else None)
        if len(voxels.palette) != len(self.palette):
            link.palette_revision = -1


def load_all(path: str | os.PathLike[str]) -> SavedWorld:
    """Like `load_world`, with the other parts."""
    contents = Contents(path)
    voxels = BrickWorld.with_palette(contents.palette)
    contents.replace_cells(voxels)
    contents.link(voxels)
    return SavedWorld(voxels, contents.generator, contents.snapshot)


def _remember(
    voxels: BrickWorld,
    path: os.PathLike[str],
    save_id: bytes,
    stamp: tuple[int, ...] | None,
    overrides: dict[ChunkKey, bytes] | None,
) -> _Link:
    links, name = voxels.saves, os.path.realpath(path)
    links.pop(name, None)
    watchers = (voxels.watch(), voxels.watch(edits_only=True)) if overrides is None else ()
    links[name] = _Link(save_id, stamp, voxels.palette.revision, watchers, overrides=overrides)
    if len(links) > _REMEMBERED_FILES:
        del links[next(iter(links))]
    return links[name]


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
