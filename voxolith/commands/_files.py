"""`voxolith info` and `voxolith convert`."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..scene import Problem
    from ..scene.games import Game


def game_of(given: argparse.Namespace) -> "Game | None":
    from ..scene import read_game

    return read_game(given.game) if given.game else None


def info(given: argparse.Namespace) -> None:
    """Go through all the files, and then raise the errors of all of them as one."""
    from tecs import AssetError

    from ..scene import SceneError, describe, describe_as_data
    from ..scene.games import Game

    game = Game(given.game) if given.game else None
    if game is not None:
        game.read()
    texts: list[str] = []
    objects: list[dict[str, object]] = []
    errors: list[str] = []
    for path in given.files:
        try:
            if given.json:
                objects.append(_as_data(path, ()) | describe_as_data(path, game))
            else:
                texts.append(describe(path, game))
        except SceneError as error:
            objects.append(_as_data(path, error.problems))
            errors += str(error).splitlines()
        except AssetError as error:
            objects.append(_as_data(path, [_unplaced(str(error))]))
            errors.append(" ".join(str(error).splitlines()))
    if game is not None and game.problem:
        objects.append(_as_data(given.game, [_unplaced(game.problem)]))
        errors.append(" ".join(game.problem.splitlines()))
    if given.json:
        print(json.dumps(objects, indent=2))
    elif texts:
        print("\n\n".join(texts))
    if errors:
        raise SceneError(map(_unplaced, dict.fromkeys(errors)))


def _unplaced(message: str) -> "Problem":
    """Return a problem whose message already says where it is."""
    from ..scene import Problem

    return Problem(file="", line=None, table="", number=None, key="", message=message)


def _as_data(path: Path, problems: Iterable["Problem"]) -> dict[str, object]:
    errors = [
        {name: value or None for name, value in problem._asdict().items() if name != "file"}
        for problem in problems
    ]
    return {"file": str(path), "errors": errors}


def convert(given: argparse.Namespace) -> None:
    from .. import scene
    from ..world import Box

    scene.convert(
        given.source,
        given.target,
        Box(*given.box) if given.box else None,
        given.resolution,
        given.filled,
        voxels_only=given.voxels_only,
        game=game_of(given),
    )
    print(f"Wrote {given.target} ({given.target.stat().st_size:,} bytes)")
