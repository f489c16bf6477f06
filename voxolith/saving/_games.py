"""Saved games: the cells, the palette, the generator and the entities, in one world file."""

import os
from dataclasses import dataclass
from pathlib import Path

from tecs import AssetError, EntityKey, Transform3D, World, world_of
from tecs.ecs import HasWorld

from .. import components
from ..formats.world_file import Contents, save_all
from ..streaming import Streamer
from ..world import BrickWorld


@dataclass(frozen=True)
class GameSaving:
    """A save is about to be made. Write any state that lives elsewhere into components now."""

    path: Path


@dataclass(frozen=True)
class GameLoaded:
    """A saved game has replaced the cells and the entities."""

    path: Path


def save_game(app: World | HasWorld, path: str | os.PathLike[str]) -> None:
    """Save the voxels and the entities in one transaction, writing only what changed.

    Of a streamed world it saves the edited chunks, loaded or not. Raises AssetError as
    `save_world` does, and TypeError for a component with no codec; the file is then as it was.
    """
    world = world_of(app)
    components.plugin(app)
    world.emit(GameSaving(Path(path)))
    save_all(path, world.resources[BrickWorld], snapshot=world.save_snapshot())


def load_game(app: World | HasWorld, path: str | os.PathLike[str]) -> None:
    """Replace the voxels and the entities. `app.voxels` and its palette stay the same objects.

    A file from `save_world` has no entities, and leaves them alone. Raises AssetError, and changes
    nothing, if the file cannot be read or belongs to another generator, seed or palette.
    """
    components.plugin(app)
    world = world_of(app)
    voxels = world.resources[BrickWorld]
    if world.is_deferring:
        raise RuntimeError("A game cannot be loaded inside a query loop, callback or defer")
    contents, streamer = Contents(path), world.resources.get(Streamer)
    if streamer is not None and streamer.residency is not voxels.pager:
        streamer = None
    if streamer and contents.generator != (ours := streamer.residency.generated.generator):
        theirs = contents.generator.described() if contents.generator else "no generator"
        raise AssetError(
            f"{path}: it was saved with {theirs}, and the app is streaming {ours.described()}"
        )
    held = _check_palette(path, contents, voxels)
    # The entities go in last, so that their callbacks see the saved cells. This finds their faults
    # first, and keeps their models in memory.
    trial = World()
    if contents.snapshot is not None:
        try:
            trial.load_snapshot(contents.snapshot)
        except AssetError as error:
            raise AssetError(f"{path}: {error}") from error
    changes = streamer.residency.differences(contents.packed) if streamer else {}

    voxels.palette.adopt(contents.palette)
    if streamer is None:
        contents.replace_cells(voxels)
    else:
        streamer.residency.generated.restore(contents.packed)
        for key, record in changes.items():
            voxels.import_chunk(key, record)
    if voxels.generated is not None:
        voxels.generated.held_values = held
    contents.link(voxels)
    if contents.snapshot is not None:
        focus = streamer.focus if streamer else None
        followed = world.get(focus, EntityKey) if isinstance(focus, int) else None
        world.load_snapshot(contents.snapshot)
        if streamer and followed is not None:  # its id may have been another in that run
            found = world.by_key(followed)
            streamer.focus = found if found and world.has(found, Transform3D) else None
    world.emit(GameLoaded(Path(path)))


def _check_palette(path: str | os.PathLike[str], contents: Contents, voxels: BrickWorld) -> int:
    """A generator's values must mean what they did. Return how many values it may be holding."""
    if contents.generator is None:
        return 0
    ours, saved = voxels.palette, contents.palette
    held = voxels.generated.held_values if voxels.generated else len(ours)
    value = ours.disagreement(saved)
    if value is not None and value <= held:
        raise AssetError(
            f"{path}: palette value {value} was given to another role or model in the save "
            f"({saved.first_id(value)!r}) than here ({ours.first_id(value)!r}). Add roles and "
            "make the generator in the same order as when it was saved."
        )
    return held
