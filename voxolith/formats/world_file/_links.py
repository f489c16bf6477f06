"""What a world remembers of each file that it matched, so that a save writes only its changes."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ...world import BrickWorld, ChunkKey, Watcher

_REMEMBERED_FILES = 8
_CLOCK_TICK_NS = 20_000_000


class Watchers(NamedTuple):
    changes: Watcher
    edits: Watcher


@dataclass
class Link:
    """The save that a file held when a world last matched it, and the changes since."""

    save_id: bytes
    stamp: tuple[int, ...] | None
    palette_revision: int
    watchers: Watchers | None  # None beside `overrides`
    overrides: dict[ChunkKey, bytes] | None  # the file's rows, of a streamed world
    unsaved: set[ChunkKey] = field(default_factory=set)
    edited: set[ChunkKey] = field(default_factory=set)
    snapshot: bytes | None = None  # the file's, renumbered, if the world's palette has been

    def catch_up(self) -> None:
        if self.watchers is not None:
            self.unsaved |= self.watchers.changes.take()
            self.edited |= self.watchers.edits.take()


def watchers_of(voxels: BrickWorld) -> Watchers:
    return Watchers(voxels.watch(), voxels.watch(edits_only=True))


def link_to(voxels: BrickWorld, path: str | os.PathLike[str]) -> Link | None:
    link: Link | None = voxels.saves.get(os.path.realpath(path))
    return link


def remember(voxels: BrickWorld, path: str | os.PathLike[str], link: Link) -> None:
    links, name = voxels.saves, os.path.realpath(path)
    links.pop(name, None)
    links[name] = link
    if len(links) > _REMEMBERED_FILES:
        del links[next(iter(links))]


def stamp_of(path: str | os.PathLike[str]) -> tuple[int, ...] | None:
    """Return what changes when anything writes to the file, which must then be verified again."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def backdate(path: str | os.PathLike[str]) -> None:
    """File times move in ticks. Step back, so that a write in this same tick changes the stamp."""
    with suppress(OSError):
        status = os.stat(path)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns - _CLOCK_TICK_NS))
