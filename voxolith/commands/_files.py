"""`voxolith info` and `voxolith convert`."""

import argparse
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..scene.games import Game


class _InSeveralFiles(ValueError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def game_of(given: argparse.Namespace) -> "Game | None":
    from ..scene import read_game

    return read_game(given.game) if given.game else None


def info(given: argparse.Namespace) -> None:
    """Go through all the files, and then raise the errors of all of them as one."""
    from tecs import AssetError

    from ..scene import Problem, SceneError, describe, describe_as_data

    game, texts, objects, errors = game_of(given), [], [], []
    for path in given.files:
        facts: dict[str, object] = {}
        problems: tuple[Problem, ...] = ()
        try:
            if given.json:
                facts = describe_as_data(path, game)
            else:
                texts.append(describe(path, game))
        except SceneError as error:
            problems = error.problems
            errors += str(error).splitlines()
        except AssetError as error:
            problems = (Problem("", None, "", None, "", str(error)),)
            errors.append(" ".join(str(error).splitlines()))
        listed = [_as_data(problem._asdict()) for problem in problems]
        objects.append({"file": str(path), "errors": listed, **facts})
    if given.json or texts:
        print(json.dumps(objects, indent=2) if given.json else "\n\n".join(texts))
    if errors:
        raise _InSeveralFiles(errors)


def _as_data(problem: dict[str, object]) -> dict[str, object]:
    return {name: value or None for name, value in problem.items() if name != "file"}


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
