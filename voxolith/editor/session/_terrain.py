"""Commands on the ground: generating it, and sculpting it."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...scene.cells import DEFAULTS, CellEdit
from ...world import Box, Cell, check_box
from ._cells import CellEditor, array_edit
from ._heights import SMOOTHING, TREE_WIDTH, Columns
from ._history import History

SCULPT_MODES = ("raise", "lower", "smooth", "flatten", "clear")
LARGEST, STRONGEST = 128, 16  # cells across; cells of height in a dab
_LEAST_REACH = 24  # how far above and below the brush a surface is looked for


class Terrain:
    def __init__(self, history: History, cells: CellEditor) -> None:
        self._history, self._cells = history, cells

    @property
    def terrain(self) -> Mapping[str, Any] | None:
        """The keys of the [terrain] table, with defaults filled in, or None if there is none."""
        table = self._history.now(("table", "terrain"))
        return None if table is None else {**DEFAULTS["terrain"], **table}

    @property
    def terrain_refusal(self) -> str | None:
        """Why the scene cannot be given terrain, if it cannot."""
        if world := self._history.now(("table", "world")):
            return f"The ground is {world['source'].name}, so there can be no terrain"
        if self._history.over_a_game:
            return "The ground is the game's own: start a new scene to make terrain"
        return None

    def set_terrain(self, /, **values: Any) -> None:
        """Give the scene terrain, or set some of its keys; None resets one.

        Hand edits and items stay where they are. It replaces `app.voxels`.
        """
        if refusal := self.terrain_refusal:
            raise ValueError(refusal)
        held = dict(self._history.now(("table", "terrain")) or {})
        if values.get("radius") is not None:
            held |= {"size": None, "depth": None}
        elif values.get("size") is not None or values.get("depth") is not None:
            held["radius"] = None
        table = self._history.scene.checked("terrain", held | values)
        self._history.change("Terrain", {("table", "terrain"): table})

    def remove_terrain(self) -> None:
        self._history.change("Remove terrain", {("table", "terrain"): None})

    def pick_ground(self, origin: ArrayLike, direction: ArrayLike, reach: float) -> Cell | None:
        """Return the first solid cell along a ray that is no tree or rock of the terrain."""
        layers, start = self._cells.layers, np.array(origin, float)
        way = np.divide(direction, np.linalg.norm(direction))
        while reach > 0 and (hit := layers.voxels.raycast(start, way, reach, solid_only=True)):
            if layers.voxels.get(*hit.cell) not in layers.scenery:
                return hit.cell
            start, reach = start + way * (hit.distance + 0.5), reach - hit.distance - 0.5
        return None

    def sculpt(
        self,
        mode: str,
        cell: Iterable[int],
        size: int = 9,
        strength: float = 1.0,
        *,
        rounding: float = 0.5,
    ) -> None:
        """Move the ground's surface in a round brush, `size` cells across, that fades to its rim.

        "raise" and "lower" move the middle by `strength` cells. "smooth" moves each column towards
        its neighbors' height, and "flatten" towards that of `cell`, by `strength` at most. "clear"
        takes away the trees, rocks and plants that stand in the brush, each one whole. Stamps
        are left alone. Parts of a cell count from 1 - `rounding`: vary it for round hills.
        """
        if mode not in SCULPT_MODES:
            known = ", ".join(SCULPT_MODES)
            raise ValueError(f"{mode!r} is no way to sculpt; expected one of: {known}")
        if not 1 <= operator.index(size) <= LARGEST:
            raise ValueError(f"A sculpting brush is 1 to {LARGEST} cells across, not {size}")
        if not 0 < strength <= STRONGEST or not 0 <= rounding < 1:
            raise ValueError(f"strength is above 0 and up to {STRONGEST}, and rounding from 0 to 1")
        centers = list(dict.fromkeys(m.cell(cell) for m in self._cells.symmetry.mirrors()))
        with self._history.step(f"{mode.title()} the ground"):
            # All are worked out from the same ground, so that the two sides of a mirror agree.
            dabs = [self._dab(mode, at, centers, size, strength, rounding) for at in centers]
            for edit in dabs:
                self._cells.apply("Sculpt", edit)

    def _dab(
        self,
        mode: str,
        center: Cell,
        centers: list[Cell],
        size: int,
        strength: float,
        rounding: float,
    ) -> CellEdit:
        wide = size // 2 + (TREE_WIDTH if self._cells.layers.scenery else SMOOTHING)
        tall = max(size // 2, _LEAST_REACH) + STRONGEST
        box = Box(np.subtract(center, (wide, tall, wide)), np.add(center, (wide, tall, wide)) + 1)
        check_box(box)
        x, z = np.ogrid[box.lo[0] : box.hi[0], box.lo[2] : box.hi[2]]
        gaps = [np.hypot(x - at[0], z - at[2]) for at in (center, *centers)]
        inward = np.where(gaps[0] == np.min(gaps, axis=0), 1 - gaps[0] / ((size + 1) / 2), 0)
        weight = _eased(inward if mode in ("raise", "lower") else 2 * inward)
        columns = Columns(self._cells.layers, box)
        top, found = surface = columns.surface(center[1])
        if mode == "clear":
            cells = columns.cleared(top, found & (inward > 0))
            return array_edit(box, cells != columns.cells, cells, ground_only=True)
        if mode in ("raise", "lower"):
            change = weight * (strength if mode == "raise" else -strength)
        elif mode == "flatten":
            change = weight * np.clip(tall - top, -strength, strength)
        else:  # rounded first, or an even slope would never come to rest
            change = weight * np.clip(np.rint(surface.smoothed() - top), -strength, strength)
        steps = (np.sign(change) * np.floor(abs(change) + rounding)).astype(np.int64)
        cells = columns.moved(top, top + np.where(found, steps, 0))
        return array_edit(box, cells != columns.cells, cells, ground_only=True)


def _eased(share: Any) -> Any:
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)
