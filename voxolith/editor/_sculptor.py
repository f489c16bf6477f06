"""The tool that raises, lowers, smooths, flattens and clears the ground."""

import math

import numpy as np

from tecs.panda.plugins import Floats, Ray

from ..world import Cell
from ._context import Context
from ._sketch import Sketch

LARGEST, STRONGEST = 64, 8  # cells across; cells of height in a dab
_PAUSE = 0.09  # seconds between the dabs of a brush that is held still
_MOST_DABS = 8  # in one frame
_GOLDEN = (math.sqrt(5) - 1) / 2  # whose multiples spread evenly, so that dabs add up smoothly
_OPPOSITE = {"raise": "lower", "lower": "raise"}
_INKS = {"raise": (0.3, 1, 0.3, 1), "lower": (1, 0.3, 0.1, 1)}
_INK = (0.3, 0.8, 1.0, 1.0)
_RING = np.linspace(0, math.tau, 33)


class Sculptor:
    def __init__(self, editor: Context, sketch: Sketch) -> None:
        self._editor, self._sketch = editor, sketch
        self.mode, self.size, self.strength = "raise", 13, 1.0
        self.cell: Cell | None = None  # under the pointer
        self._last: Cell | None = None  # where this stroke last dabbed
        self._level = 0  # where it began
        self._waited, self._dabs = 0.0, 0
        self._drawn: object = None

    def grow(self, by: int) -> None:
        self.size = min(max(self.size + 2 * by, 1), LARGEST)

    def hide(self) -> None:
        self.cell = self._last = self._drawn = None
        self._sketch.erase("sculpting")

    def update(self, ray: Ray, *, began: bool, held: bool) -> None:
        editor, io = self._editor, self._editor.gui.io
        mode = _OPPOSITE.get(self.mode, self.mode) if io.key_ctrl else self.mode
        if began or not held:
            self._last, self._dabs = None, 0
        # A brush that is held still stays put, or its hill would creep towards the camera.
        if self._last is None or any(io.mouse_delta):
            self.cell = editor.session.pick_ground(ray.origin, ray.direction, ray.far)
        if (cell := self.cell) is None:
            self.hide()
            return
        if held:
            self._stroke(mode, cell, io.delta_time)
        if (drawn := (cell, mode, self.size, editor.session.revision)) != self._drawn:
            self._drawn = drawn
            self._sketch.draw("sculpting", self._rings(cell), _INKS.get(mode, _INK), on_top=True)

    def _stroke(self, mode: str, cell: Cell, seconds: float) -> None:
        self._waited += seconds
        if self._last is None:
            self._level, path = cell[1], [cell]
        else:
            spacings = int(math.dist(cell[::2], self._last[::2]) / max(self.size / 4, 1))
            if not spacings and self._waited < _PAUSE:
                return
            way = np.linspace(self._last, cell, min(max(spacings, 1), _MOST_DABS) + 1)[1:]
            path = way.round().astype(int).tolist()
        self._last, self._waited = cell, 0.0
        for x, y, z in path:
            at = (x, self._level if mode == "flatten" else y, z)
            rounding = 0.5 + self._dabs * _GOLDEN
            self._dabs += 1
            self._editor.change(
                f"{mode.title()} the ground",
                self._editor.session.sculpt,
                mode,
                at,
                self.size,
                self.strength,
                rounding=rounding % 1,
            )

    def _rings(self, cell: Cell) -> Floats:
        """Return the brush's rim, laid on the ground, for each of its mirror images."""
        session, radius, segments = self._editor.session, self.size / 2, []
        for mirror in session.symmetry.mirrors():
            points = np.stack([np.cos(_RING), 0 * _RING, np.sin(_RING)], axis=1) * radius
            points += np.add(mirror.cell(cell), (0.5, 1, 0.5))
            for point in points:
                start = point + np.array([0, radius / 2, 0])
                if ground := session.pick_ground(start, (0, -1, 0), 3 * radius):
                    point[1] = ground[1] + 1
            segments.append(np.stack([points[:-1], points[1:]], axis=1))
        return np.concatenate(segments)
