"""The numbers that tune bodies and blasts."""

import operator
from typing import Any

from ..world import as_point
from ._components import Point

_COUNTS = ("max_pieces", "max_crumbs", "smallest_piece", "search_limit")


class Settings:
    gravity: Point = (0.0, -28.0, 0.0)  # cells a second squared
    ground_level: int | None = None  # this y and all below is ground; None for the lowest layer
    search_limit: int = 1 << 18  # voxels; anything larger counts as ground
    smallest_piece: int = 3  # voxels; anything smaller crumbles
    max_pieces: int = 512  # bodies with `Debris`; beyond it the smallest crumble
    max_crumbs: int = 2000
    settle_after: float | None = None  # seconds asleep after which debris is stamped back
    fall_limit: float = 128.0  # cells below everything fixed at which a falling body is lost
    character_force: float = 1000.0  # the most with which a character pushes a body
    current_speed: float = 2.0  # cells a second, up to which a flowing liquid carries a body
    current_drag: float = 60.0  # force for each cell in the current and each cell a second of lag

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "gravity":
            value = as_point(value, name)
        elif name in _COUNTS:
            if (value := operator.index(value)) < 0:
                raise ValueError(f"{name} must be 0 or more, not {value}")
            value = min(value, 1 << 40)
        elif name == "ground_level":
            value = None if value is None else max(min(operator.index(value), 1 << 40), -1 << 40)
        elif name in ("settle_after", "fall_limit", "character_force"):
            if (value is not None or name != "settle_after") and not value >= 0:
                raise ValueError(f"{name} must be 0 or more, not {value}")
        elif name in ("current_speed", "current_drag"):
            if not 0 <= value <= 1e6:
                raise ValueError(f"{name} must be from 0 to a million, not {value}")
        elif not name.startswith("_"):
            raise AttributeError(f"Physics has no setting {name!r}")
        super().__setattr__(name, value)
