"""Draws and picks the items that have no model: lights, markers, sensors and the player's start."""

from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from tecs import Transform3D
from tecs.panda.plugins import Floats
from tecs.support import quaternion

from ._context import Context
from ._sketch import CROSS, Color, DrawnKeys, Sketch, box_edges, gaps_to, sphere_rings
from ._widgets import printable

SELECTED = (1.0, 0.42, 0.02, 1.0)
_REACH, _LINE_REACH = 12, 5  # pixels around a glyph, and beside an outline, that pick it
_MOST_LABELS = 40
_TIPS = CROSS.reshape(6, 3)
_DIAMOND = np.array([(a, b) for i, a in enumerate(_TIPS) for b in _TIPS[i + 1 :] if not a @ b])
_CUBE = box_edges(np.full(3, -0.5), np.full(3, 0.5))
_BALL = sphere_rings((0, 0, 0), 0.5)
_POINTS = np.array([(0, 0, 0), (0, 0, -1), (-0.2, 0, -0.7), (0.2, 0, -0.7)])
ARROW = _POINTS[[(0, 1), (1, 2), (1, 3)]]
# One unit tall: a body, with an arrow at its feet and another at its eyes.
_FIGURE = np.concatenate(
    [
        box_edges((-1 / 6, 0, -1 / 6), (1 / 6, 1, 1 / 6)),
        ARROW * 0.8 + (0, 0.02, 0),
        ARROW * 0.4 + (0, 0.9, 0),
    ]
)


class _Style(NamedTuple):
    glyph: Floats  # in pixels
    color: Color
    outline: Floats | None = None  # in the item's own space


_STYLES = {
    "light": _Style(CROSS * 8, (1.0, 0.85, 0.2, 1.0)),
    "marker": _Style(_DIAMOND * (6, 10, 6), (0.9, 0.1, 0.9, 1.0)),
    "box": _Style(_CUBE * 7, (0.0, 0.9, 0.75, 1.0), _CUBE),
    "sphere": _Style(_CUBE * 7, (0.0, 0.9, 0.75, 1.0), _BALL),
    "player_start": _Style(_DIAMOND * 6, (1.0, 1.0, 1.0, 1.0), _FIGURE),
}


class _Drawn(NamedTuple):
    """Items of one style. `outlines` holds the same number of segments for each."""

    ids: list[int]
    positions: Floats
    outlines: Floats


class Markers:
    """Those that move with the selection are drawn apart, so a drag does not visit the rest."""

    def __init__(self, editor: Context, sketch: Sketch) -> None:
        self._editor, self._sketch = editor, sketch
        self._styles: dict[int, str] = {}
        self._labels: dict[int, str] = {}
        self._ids: dict[bool, dict[str, list[int]]] = {}  # by whether selected, then by style
        self._drawn: dict[tuple[bool, str], _Drawn] = {}
        self._keys = DrawnKeys()

    def update(self, *, shown: bool, idle: bool) -> None:
        session = self._editor.session
        if self._keys.changed("list", listed := (session.list_revision, shown)):
            items = [item for item in self._editor.items if shown and not item.hidden]
            styles = {item.id: item.values.get("shape", item.kind) for item in items}
            self._styles = {id: style for id, style in styles.items() if style in _STYLES}
            named = (item for item in items if item.id in self._styles and item.kind != "light")
            self._labels = {item.id: printable(item.label) for item in named}
        if is_resorted := self._keys.changed("sorted", listed, session.selection):
            moving = {*session.selection, *session.descendants(*session.selection)}
            self._ids = {flag: {style: [] for style in _STYLES} for flag in (False, True)}
            for id, style in self._styles.items():
                self._ids[id in moving][style].append(id)
        for selected in (False, True):
            key = (self._keys["sorted"], session.revision, session.player_height)
            if (selected or idle or is_resorted) and self._keys.changed(selected, key):
                for style, ids in self._ids[selected].items():
                    self._draw(selected, style, ids)

    def _draw(self, selected: bool, style: str, ids: list[int]) -> None:
        if not ids and self._drawn.pop((selected, style), None) is None:
            return
        session, (glyph, color, outline) = self._editor.session, _STYLES[style]
        name, color = f"{'selected ' if selected else ''}{style}", SELECTED if selected else color
        at = self._editor.app.world.gather(session.entities(ids), Transform3D)
        positions, lines = np.array(at.position, float), np.empty((0, 2, 3))
        self._sketch.mark(name, positions, glyph, color)
        if outline is not None:
            size = session.player_height if style == "player_start" else at.scale[:, None]
            linear = quaternion.to_matrix(at.rotation) * size
            lines = np.einsum("nij,kej->nkei", linear, outline) + positions[:, None, None]
            self._sketch.draw(f"{name} outline", lines, color, width=2)
            faint = (*color[:3], 0.25)
            self._sketch.draw(f"hidden {name} outline", lines, faint, width=1, on_top=True)
        if ids:
            self._drawn[selected, style] = _Drawn(ids, positions, lines.reshape(-1, 2, 3))

    def draw_labels(self) -> None:
        """Name them all while they are few, or else those of a small selection."""
        is_crowded = len(self._labels) > _MOST_LABELS
        canvas, view = imgui.get_background_draw_list(), self._editor.navigator.view
        for (selected, style), (ids, positions, _) in self._drawn.items():
            if style == "light" or len(ids) > _MOST_LABELS or (is_crowded and not selected):
                continue
            for id, (x, y) in zip(ids, view.project(positions).tolist(), strict=True):
                if not np.isnan(x):
                    canvas.add_text((x + 13, y - 7), 0xFF000000, self._labels[id])
                    canvas.add_text((x + 12, y - 8), 0xFFFFFFFF, self._labels[id])

    def pick(self, x: float, y: float) -> int | None:
        """Return the item whose glyph or outline is nearest to a point, if one is in reach."""
        view, best, found = self._editor.navigator.view, 1.0, None
        for ids, positions, outlines in self._drawn.values():
            gaps = np.linalg.norm(view.project(positions) - (x, y), axis=1) / _REACH
            if len(outlines):
                beside = gaps_to((x, y), view.project(outlines)).reshape(len(ids), -1)
                gaps = np.fmin(gaps, np.fmin.reduce(beside, axis=1) / _LINE_REACH)
            if (gaps < best).any():
                best, found = float(np.nanmin(gaps)), ids[np.nanargmin(gaps)]
        return found
