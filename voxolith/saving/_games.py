"""Saved games: the cells, the palette, the generator and the entities, in one world file."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tecs import AssetError, EntityKey, Transform3D, World, world_of
from tecs.ecs import HasWorld
from tecs.support import AssetFolder, interrupts_guarded, lazy_module, uninterrupted

from .. import components
from ..formats.world_file import Contents, Save
from ..streaming import Streamer
from ..world import BrickWorld, Remap, remap_palette
from ._palettes import check_palette, held_values, warn_of_changes

if TYPE_CHECKING:
    from tecs.ecs import snapshots
else:
    snapshots = lazy_module("tecs.ecs.snapshots")

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class GameSaving:
    """A save is about to be made. Write any state that lives elsewhere into components now."""

    path: Path


@dataclass(frozen=True)
class GameLoaded:
    """A saved game has replaced the cells and the entities."""

    path: Path


@dataclass
class OwnSaves:
    """A resource: for each file, the save that this game last made or loaded there."""

    ids: dict[str, bytes] = field(default_factory=dict)


def own_saves(world: World) -> dict[str, bytes]:
    return (world.resources.get(OwnSaves) or world.resources.add(OwnSaves())).ids


class GameSave:
    """A game as it is now. `write` it on any thread, and then `close` it."""

    def __init__(self, world: World, path: PathLike, *, background: bool = False) -> None:
        world.resources[BrickWorld].turns.take()  # only to refuse a generator
        with world.exclusive():
            world.emit(GameSaving(Path(path)))
            self._entities, self._own = snapshots.capture(world), own_saves(world)
            voxels = world.resources[BrickWorld]
            voxels.palette.declare(with_changes=False)
            self._cells = Save(voxels, background=background)
        self._snapshot: bytes | None = None

    def write(self, path: PathLike, *, only_over: Collection[bytes] | None = None) -> None:
        """With `only_over`, raise `OtherSave` if the file holds neither ours nor one of those."""
        self._snapshot = self._snapshot or self._entities.sealed()
        name = os.path.realpath(path)
        if only_over is not None:
            only_over = [*only_over, self._own.get(name, b"")]
        self._cells.write(path, self._snapshot, only_over=only_over)
        self._own[name] = self._cells.save_id

    def close(self) -> None:
        self._cells.close()


def save_game(app: World | HasWorld, path: PathLike) -> None:
    """Save the voxels and the entities in one transaction, writing only what changed.

    Of a streamed world it saves the edited chunks, loaded or not. Raises AssetError as
    `save_world` does, and TypeError for a component with no codec; the file is then as it was.
    In an observer or a callback, use `request_save`.
    """
    components.plugin(app)
    if components.Mirror in world_of(app).resources:
        raise RuntimeError("A client has only part of the server's game, and cannot save it")
    with interrupts_guarded():
        _save(world_of(app), path)


@uninterrupted
def _save(world: World, path: PathLike) -> None:
    save = GameSave(world, path)
    try:
        save.write(path)
    finally:
        save.close()


def load_game(
    app: World | HasWorld, path: PathLike, *, skip_unknown: bool = False, remap: bool = False
) -> None:
    """Replace the voxels and the entities. `app.voxels` and its palette stay the same objects.

    With `remap`, the game's palette values keep their meaning, and the saved cells and `CellValue`
    fields are renumbered to suit. Without it, the saved palette replaces the game's, unless
    the file has blocks or would displace the game's: blocks always match by name. With
    `skip_unknown`, components and assets that the game no longer has are left out, with a warning.

    A file from `save_world` has no entities, and leaves them alone. Raises AssetError, and changes
    nothing, if the file cannot be read or belongs to another generator, seed or palette.
    """
    components.plugin(app)
    world = world_of(app)
    if components.Mirror in world.resources:
        raise RuntimeError("A client shows the server's game, and cannot load one of its own")
    world.resources[BrickWorld].turns.take()  # only to refuse a generator
    with interrupts_guarded():
        _load(world, path, skip_unknown, remap)
    world.emit(GameLoaded(Path(path)))


@uninterrupted
def _load(world: World, path: PathLike, skip_unknown: bool, remap: bool) -> None:
    with world.exclusive():
        if world.is_deferring:
            raise RuntimeError("A game cannot be loaded inside a query loop, callback or defer")
        voxels = world.resources[BrickWorld]
        voxels.turns.begin_file_work()
        try:
            load = _Load(world, path, skip_unknown, remap)
            with voxels.turns.take():
                load.replace_cells()
        finally:
            voxels.turns.end_file_work()
        load.replace_entities()


class _Load:
    """Making one finds every fault of the file, and changes nothing."""

    def __init__(self, world: World, path: PathLike, skip_unknown: bool, remap: bool) -> None:
        self._world, self._path, self._skip_unknown = world, path, skip_unknown
        self._voxels = voxels = world.resources[BrickWorld]
        self._contents = contents = Contents(path)
        self._streamer = self._checked_streamer()
        self._held = held_values(voxels, contents)
        remap = remap or not voxels.palette.keeps_blocks(contents.palette)
        self._remap = self._matched() if remap else None
        self._mapping = None
        if self._remap is None:
            check_palette(path, voxels.palette, contents.palette, self._held)
        else:
            contents.remap(self._remap)
            if self._remap.renumbers:
                self._mapping = snapshots.FieldMapping(components.CELL_VALUE, self._remap.values)
        # The entities go in last, so that their codecs and callbacks see the saved cells. This
        # finds their faults first, and keeps their models in memory.
        with components.blocks_from(voxels.palette if self._remap is None else self._remap.palette):
            self._trial = None if contents.snapshot is None else self._read(contents.snapshot)

    def replace_cells(self) -> None:
        voxels, contents, streamer = self._voxels, self._contents, self._streamer
        changes = streamer.residency.differences(contents.packed) if streamer else {}
        renumbered = self._renumbered_snapshot()
        if self._remap is None:
            warn_of_changes(self._path, voxels.palette, contents.palette)
            voxels.palette.declare(with_changes=True)
            voxels.palette.adopt(contents.palette)
        else:
            voxels.palette.become(self._remap.palette)
        voxels.palette.declare(with_changes=False)
        if streamer is None:
            contents.replace_cells(voxels)
        else:
            streamer.residency.generated.restore(contents.packed)
            for key, record in changes.items():
                voxels.import_chunk(key, record)
        if voxels.generated is not None:
            voxels.generated.held_values = self._held
        contents.link(voxels, renumbered)
        own_saves(self._world)[os.path.realpath(self._path)] = contents.save_id

    def replace_entities(self) -> None:
        if self._contents.snapshot is None:
            return
        world, streamer = self._world, self._streamer
        focus = streamer.focus if streamer else None
        followed = world.get(focus, EntityKey) if isinstance(focus, int) else None
        entities = self._read(self._contents.snapshot)
        entities.warn(self._path)
        snapshots.replace(world, entities)
        if streamer and followed is not None:  # its id may have been another in that run
            found = world.by_key(followed)
            streamer.focus = found if found and world.has(found, Transform3D) else None

    def _checked_streamer(self) -> Streamer | None:
        streamer, saved = self._world.resources.get(Streamer), self._contents.generator
        if streamer is None or streamer.residency is not self._voxels.pager:
            return None
        if saved != (ours := streamer.residency.generated.generator):
            raise AssetError(
                f"{self._path}: it was saved with {saved.described() if saved else 'no generator'}"
                f", and the app is streaming {ours.described()}"
            )
        return streamer

    def _matched(self) -> Remap:
        ours = self._voxels.palette.copy()
        ours.declare(with_changes=True)
        try:
            return remap_palette(self._contents.palette, ours)
        except ValueError as error:
            cause = f"its roles and the game's do not fit together: {error}"
            raise AssetError(f"{self._path}: {cause}") from None

    def _read(self, snapshot: bytes) -> "snapshots.Contents":
        folder = Path(self._path).absolute().parent
        try:
            return snapshots.read(
                self._world,
                snapshot,
                skip_unknown=self._skip_unknown,
                mapping=self._mapping,
                folder=folder,
            )
        except AssetError as error:
            raise AssetError(f"{self._path}: {error}") from error

    def _renumbered_snapshot(self) -> bytes | None:
        """`save_world` keeps a file's entities, which must follow the palette that it writes."""
        if self._trial is None or self._mapping is None or not self._mapping.changed:
            return None
        spare = World()
        spare.resources.add(self._world.resources.get(AssetFolder) or AssetFolder())
        snapshots.replace(spare, self._trial)
        return spare.save_snapshot()
