"""What a load does to the game's palette when it is not asked to remap."""

import os

from tecs import AssetError
from tecs.support import log

from ..formats.world_file import Contents
from ..world import BrickWorld, Palette

_ADVICE = "Load with remap=True to keep the game's values as they are."


def held_values(voxels: BrickWorld, contents: Contents) -> int:
    """Return how many values the file's generator may be holding."""
    if contents.generator is None:
        return 0
    return voxels.generated.held_values if voxels.generated else len(voxels.palette)


def check_palette(path: str | os.PathLike[str], ours: Palette, saved: Palette, held: int) -> None:
    """A generator's values must mean what they did."""
    value = ours.disagreement(saved)
    if value is not None and value <= held:
        raise AssetError(
            f"{path}: palette value {value} was given to another role or model in the save "
            f"({saved.first_id(value)!r}) than here ({ours.first_id(value)!r}). {_ADVICE}"
        )


def warn_of_changes(path: str | os.PathLike[str], ours: Palette, saved: Palette) -> None:
    """Say so if taking the saved palette changes what one of the game's values means."""
    shared = range(1, min(len(ours), len(saved)) + 1)
    if (value := ours.disagreement(saved)) is not None:
        change = f"{ours.first_id(value)!r} here, becomes the save's {saved.first_id(value)!r}"
    elif value := next((v for v in shared if ours.original(v) != saved.original(v)), None):
        change = f"{ours.first_id(value)!r}, goes back to how it was defined in the save"
    else:
        return
    log.warning("%s: palette value %d, %s. %s", path, value, change, _ADVICE)
