"""Saves and loads a whole `BrickWorld`, remembering enough to write only its changes next time."""

import os
from typing import Literal, NamedTuple

from tecs.support import interrupts_guarded, uninterrupted

from ...world import BrickWorld, GeneratorInfo, check_world
from ._contents import Contents
from ._file import KEEP, Keep
from ._save import Save, Snapshot


class SavedWorld(NamedTuple):
    voxels: BrickWorld
    generator: GeneratorInfo | None
    snapshot: bytes | None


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
    with interrupts_guarded():
        return _save(path, voxels, generator, snapshot)


@uninterrupted
def _save(
    path: str | os.PathLike[str],
    voxels: BrickWorld,
    generator: GeneratorInfo | Literal[Keep.KEEP] | None,
    snapshot: Snapshot,
) -> int:
    save = Save(voxels, generator=generator)
    try:
        return save.write(path, snapshot)
    finally:
        save.close()


def load_all(path: str | os.PathLike[str]) -> SavedWorld:
    """Like `load_world`, with the other parts."""
    contents = Contents(path)
    voxels = BrickWorld.with_palette(contents.palette)
    contents.replace_cells(voxels)
    contents.link(voxels)
    return SavedWorld(voxels, contents.generator, contents.snapshot)
