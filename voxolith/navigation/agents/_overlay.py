"""Which paths are drawn. It is a part of the view and not of the game, so it is never saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs import World, world_of
from tecs.ecs import HasWorld

_WIDEST = 64  # pixels


@dataclass(frozen=True, eq=False)
class PathOverlay:
    agents: bool
    segments: NDArray[np.float64]  # (n, 2, 3), of the game's own paths
    width: float


def show_paths(
    app: World | HasWorld,
    agents: bool = True,
    *,
    paths: Iterable[ArrayLike | None] = (),
    width: float = 2.0,
) -> None:
    """Draw where every `NavAgent` is going, for debugging, in place of what the last call asked.

    A route is yellow, and magenta while its agent is stuck. A red line joins an agent to what it
    cannot reach. `paths` are more (n, 3) paths to draw in blue, such as `find_path` returns, and a
    None among them is skipped. Lines are `width` pixels wide, and show through the land.
    `show_paths(app, False)` hides them all, and a headless app draws none.
    """
    if not isinstance(agents, bool | np.bool_):
        raise TypeError(
            f"agents is True or False, not {agents!r:.60}. Give a path as paths=[path]."
        )
    if not isinstance(width, (float, Real)):
        raise TypeError(f"A path's width is a number of pixels, not {width!r}")
    if not 0 < width <= _WIDEST:
        raise ValueError(f"A path is above 0 and at most {_WIDEST} pixels wide, not {width}")
    segments = [np.empty((0, 2, 3))]
    for path in paths:
        if path is None:
            continue
        points = np.asarray(path, np.float64)
        if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
            raise ValueError(f"Each of paths is (n, 3) finite places, not {path!r:.60}")
        segments.append(np.stack([points[:-1], points[1:]], axis=1))
    overlay = PathOverlay(bool(agents), np.concatenate(segments), float(width))
    world_of(app).resources.add(overlay)
