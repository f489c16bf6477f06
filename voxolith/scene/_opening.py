"""Any files that a person opens, as one scene."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tecs import AssetError
from tecs.gfx import Extent
from tecs.support import log

from ._assets import rest_extent
from ._checks import absolute
from ._components import UnknownComponent
from ._entry import Entry
from ._file import SceneFile, read_leniently
from ._library import Library, placeholder
from ._live_scene import LiveScene
from ._placing import placed
from ._problems import Problem, SceneError
from ._schema import ASSET_SUFFIXES

if TYPE_CHECKING:
    from .games import Game

SUFFIXES = (*ASSET_SUFFIXES, ".toml", ".vxw")
_GAP = 0.12  # between neighbours, as a share of their size


def kind_of(path: str | os.PathLike[str]) -> str:
    """Return a file's suffix in lower case. Raises AssetError unless Voxolith opens those."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        cause = "it is a folder; " if os.path.isdir(path) else ""
        raise AssetError(f"{path}: {cause}expected a .vox, .gltf, .glb, .vrm, .toml or .vxw file")
    return suffix


def open_scene(
    path: str | os.PathLike[str], *, editable: bool = False, lenient: bool = True
) -> LiveScene:
    """Read a scene file. Raises SceneError for mistakes in its text, with those of its assets.

    If it is `lenient`, a component that only a game knows is not counted among those.
    """
    file, problems = read_leniently(path)
    scene = LiveScene(file, editable=editable)
    if problems:
        raise SceneError([*problems, *_problems_of(scene, lenient=lenient)])
    return scene


def _problems_of(scene: LiveScene, *, lenient: bool) -> list[Problem]:
    faults = scene.faults()
    return [it for it, cause in faults if not (lenient and isinstance(cause, UnknownComponent))]


def check(scene: LiveScene, *, lenient: bool) -> LiveScene:
    """Raise SceneError for all that a scene lacks, and warn of what it can do without."""
    if problems := _problems_of(scene, lenient=lenient):
        raise SceneError(problems)
    for message, _ in scene.problems():
        log.warning("Components are left out: %s", message)
    if warning := scene.mismatch():
        log.warning("%s", warning)
    return scene


def open_files(paths: Sequence[str | os.PathLike[str]], *, editable: bool = False) -> LiveScene:
    """Read a scene, a world, or assets to stand side by side. Raises AssetError for those files.

    If it is `editable`, a broken asset among others that open is only a placeholder.
    """
    kinds = [kind_of(path) for path in paths]
    if len(kinds) > 1 and not set(kinds) <= set(ASSET_SUFFIXES):
        raise ValueError("Only models go side by side: open a scene or a world file by itself")
    if kinds == [".toml"]:
        return open_scene(paths[0], editable=editable)
    if kinds == [".vxw"]:
        file = SceneFile(settings={"world": {"source": absolute(paths[0])}})
        if (scene := LiveScene(file, editable=editable)).unread:
            raise AssetError(str(scene.unread["world"]).partition("source: ")[2])
        return scene
    library = Library()
    shown: list[tuple[Path, Extent | None]] = []
    errors = []
    for path in map(absolute, paths):
        try:
            if (extent := library.extent(library.get(path))) is None:
                log.warning("%s has nothing to draw", path)
            else:
                shown.append((path, extent))
        except AssetError as error:
            errors.append(error)
            shown.append((path, None))
    if errors and (not editable or len(errors) == len(paths)):
        raise errors[0]
    if len(shown) == 1:  # as a stamp, brushes work on it
        source, _ = shown[0]
        kind = "stamp" if editable and source.suffix.lower() == ".vox" else "instance"
        entries = [Entry(kind, {"source": source})]
    else:
        entries = _side_by_side(shown)
    return LiveScene(numbered(entries), editable=editable, library=library)


def checked_scene(
    paths: Sequence[str | os.PathLike[str]], *, editable: bool = False, game: "Game | None" = None
) -> LiveScene:
    """Like `open_files`, but any problem raises, as a `SceneError` if it lies in a scene.

    A scene has the blocks of a `game`. Without one, a component that is unknown is left out.
    """
    if game is not None and [kind_of(path) for path in paths] == [".toml"]:
        scene = open_scene(paths[0], editable=editable, lenient=False)
    else:
        scene = open_files(paths, editable=editable)
    scene.games_palette = game.palette if game else None
    return check(scene, lenient=game is None)


def numbered(entries: Sequence[Entry]) -> SceneFile:
    return SceneFile({id: dataclasses.replace(e, order=id) for id, e in enumerate(entries, 1)})


def _side_by_side(found: list[tuple[Path, Extent | None]]) -> list[Entry]:
    """Return rows on one floor, scaled to the first one's size. A broken one has no extent."""
    cube = rest_extent(placeholder())
    assert cube is not None
    shown = [(path, extent or cube) for path, extent in found]
    sizes = [float((extent.hi - extent.lo).max()) or 1.0 for _, extent in shown]
    first = next((size for size, (_, extent) in zip(sizes, found, strict=True) if extent), 1.0)
    columns = max(4, round(len(shown) ** 0.5 * 1.3))
    x, entries = 0.0, []
    for index, ((path, (lo, hi)), size) in enumerate(zip(shown, sizes, strict=True)):
        scale = first / size
        row, column = divmod(index, columns)
        x = x if column else 0.0
        depth = row * first * 1.5 + (lo[2] + hi[2]) / 2 * scale
        position = x - lo[0] * scale, -lo[1] * scale, -depth
        entries.append(placed(Entry("instance", {"source": path}), None, position, None, scale))
        x += (hi[0] - lo[0]) * scale + first * _GAP
    return entries
