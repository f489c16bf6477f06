"""Draws every `Label3D` and `HealthBar` in one draw, from far to near."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import Archetype, Query, RowTracker, Transform3D, drawn_type, identities
from ...gfx import Extent, HealthBar, Hit, Label3D, Ray, View
from ...gfx.labels import GLYPH_DEFINES
from .._buffers import Buffer
from .._programs import Program
from .._stage import Layer, Stage
from ._draw import SHADERS, Draw
from ._label_layouts import LabelLayouts

_PROGRAM = Program.of(SHADERS / "labels.glsl", **GLYPH_DEFINES)

# An item is a label or a bar, as a row of floats. The shader gets those before `_FIRST`.
_PLACE = slice(0, 3)  # the offset, until the entity's position is added
_REACH = 3  # its `max_distance`, until that is turned into an opacity
_SIZE = slice(4, 6)  # below zero, it is in pixels
_FILLED, _THROUGH_WALLS = 6, 7
_COLOR, _BACKGROUND, _OUTLINE = slice(8, 12), slice(12, 16), slice(16, 20)
_FIRST, _QUADS, _ITEM = 20, 21, 22
_FADE = 0.1  # the share of `max_distance` over which it goes

Items = NDArray[np.float64]


def _label_item(label: Any, layouts: LabelLayouts) -> tuple[float, ...]:
    size = label.size if label.pixels is None else -label.pixels
    reach = math.inf if label.max_distance is None else label.max_distance
    colors = (*label.color, *label.background, *label.outline)
    look = (size, size, 0, label.through_walls)
    return (*label.offset, reach, *look, *colors, *layouts.span_of(label))


def _bar_items(archetype: Archetype) -> Items:
    bars: Any = archetype.get(HealthBar)
    items = np.zeros((len(archetype), _ITEM))
    items[:, _PLACE], items[:, _REACH] = bars.offset, bars.max_distance
    items[:, _SIZE], items[:, _THROUGH_WALLS] = np.maximum(bars.size, 0), bars.through_walls
    items[:, _COLOR], items[:, _BACKGROUND] = bars.color, bars.background
    with np.errstate(all="ignore"):
        filled = np.where(bars.value > 0, np.fmin(bars.value / bars.maximum, 1), 0)
    items[:, _FILLED] = filled
    items[:, _QUADS] = ~(bars.hides_when_full & (filled >= 1))
    return items


class _Bars:
    """The items of one archetype's bars that are not hidden for being full, and their rows."""

    def __init__(self, archetype: Archetype) -> None:
        self.writes = archetype.write_count(HealthBar)
        items = _bar_items(archetype)
        self.rows = items[:, _QUADS].nonzero()[0]
        self.items = items[self.rows]


class _Labels:
    """The items of one archetype's labels. Only rows that change cost any Python."""

    def __init__(self, archetype: Archetype) -> None:
        self._archetype = archetype
        self._tracker = RowTracker(archetype, Label3D)
        self.items: Items = np.empty((0, _ITEM))

    def update(self, layouts: LabelLayouts) -> Items:
        if self._tracker.is_stale:
            rows = self._tracker.take().rows
            labels = self._archetype.objects(Label3D)[rows]
            _, first, which = np.unique(identities(labels), True, True)
            items = np.array([_label_item(label, layouts) for label in labels[first]])
            self.items = np.resize(self.items, (len(self._archetype), _ITEM))
            self.items[rows] = items.reshape(-1, _ITEM)[which]
        return self.items


class _Drawn:
    """The node and its buffers."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._layouts = LabelLayouts(stage.uploads)
        self._labels: dict[Archetype, _Labels] = {}
        self._bars: dict[Archetype, _Bars] = {}
        self._items = Buffer(stage.uploads, np.float32, 4, rotating=True)
        self._order = Buffer(stage.uploads, np.int32, 2, rotating=True)
        self._draw = Draw(stage, stage.root, _PROGRAM, blended=True)
        self._draw.node.set_bin("fixed", 1)
        self._draw.node.set_render_mode_filled(1)
        self._draw.node.set_shader_inputs(
            u_items=self._items.texture,
            u_order=self._order.texture,
            u_quads=self._layouts.quads.texture,
            u_glyphs=self._layouts.atlas,
        )

    def fill(self, labelled: list[Archetype], barred: list[Archetype], view: View) -> bool:
        """Return whether anything is drawn."""
        parts = self._label_items(labelled)
        places = [a.get(drawn_type(a)).position for a in labelled]
        self._bars = {archetype: self._bars_of(archetype) for archetype in barred}
        for archetype, bars in self._bars.items():
            if len(bars.rows):
                parts.append(bars.items)
                places.append(archetype.get(drawn_type(archetype)).position.take(bars.rows, 0))
        if not parts:
            self._draw.show(0)
            return False
        items = np.concatenate(parts)
        items[:, _PLACE] += np.concatenate(places)
        items = self._visible(items, view)
        counts = items[:, _QUADS].astype(np.int32)
        total = int(counts.sum())
        self._draw.show(6 * total)
        if not total:
            return False
        self._layouts.upload()
        items[:, _PLACE] -= self._stage.origin
        texels = items[:, :_FIRST].reshape(-1, 4)
        self._items.fit(len(texels))
        self._items.array[: len(texels)] = texels
        self._items.upload()
        # An item's quads are consecutive, so each entry names its quad relative to its own place.
        entries = np.empty((len(items), 2), np.int32)
        entries[:, 0] = np.arange(len(items))
        entries[:, 1] = items[:, _FIRST] - (np.cumsum(counts) - counts)
        self._order.fit(total)
        self._order.array[:total] = np.repeat(entries, counts, axis=0)
        self._order.upload()
        return True

    def are_hidden(self, barred: Query) -> bool:
        """Return whether all was hidden for being full at the last `fill`, and still is."""
        if self._labels:
            return False
        for archetype in barred.archetypes:
            bars = self._bars.get(archetype)
            if bars is None:
                if len(archetype):
                    return False
            elif len(bars.rows) or bars.writes != archetype.write_count(HealthBar):
                return False
        return True

    def _bars_of(self, archetype: Archetype) -> _Bars:
        bars = self._bars.get(archetype)
        is_current = bars is not None and bars.writes == archetype.write_count(HealthBar)
        return bars if bars and is_current else _Bars(archetype)

    def _label_items(self, archetypes: list[Archetype]) -> list[Items]:
        self._labels = {a: self._labels.get(a) or _Labels(a) for a in archetypes}
        parts = [labels.update(self._layouts) for labels in self._labels.values()]
        if self._layouts.is_crowded(sum(int(part[:, _QUADS].sum()) for part in parts)):
            self._layouts.clear()
            self._labels = {archetype: _Labels(archetype) for archetype in archetypes}
            parts = [labels.update(self._layouts) for labels in self._labels.values()]
        return parts

    def _visible(self, items: Items, view: View) -> Items:
        """Return those that are in front of the eye and near enough, the furthest first."""
        with np.errstate(all="ignore"):
            away = items[:, _PLACE] - view.eye
            depth = away @ -view.axes[2]
            distance = np.sqrt(np.einsum("ij,ij->i", away, away))
            opacity = np.minimum((1 - distance / items[:, _REACH]) / _FADE, 1)
        items[:, _REACH] = opacity
        shown = np.flatnonzero((depth > view.near) & (depth < view.far) & (opacity > 0))
        return items[shown[np.argsort(-depth[shown], kind="stable")]]


class LabelLayer(Layer):
    opaque = True

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._labels = stage.world.new_query(Label3D, Transform3D)
        self._bars = stage.world.new_query(HealthBar, Transform3D)
        self._drawn: _Drawn | None = None
        self._seen: list[Any] = []
        self._view: View | None = None

    def sync(self, view: View, *, settle: bool) -> None:
        if not (self._seen or self._labels.count() or self._bars.count()):
            return
        if self._drawn and not self._labels.count() and self._drawn.are_hidden(self._bars):
            return
        labelled = [archetype for archetype in self._labels.archetypes if len(archetype)]
        barred = [archetype for archetype in self._bars.archetypes if len(archetype)]
        seen = [
            (kind, a, a.write_count(kind), a.write_count(drawn_type(a)))
            for kind, archetypes in ((Label3D, labelled), (HealthBar, barred))
            for a in archetypes
        ]
        if seen != self._seen or view is not self._view:
            self._seen, self._view = seen, view
            self._drawn = self._drawn or _Drawn(self._stage)
            self.opaque = not self._drawn.fill(labelled, barred, view)

    def extent(self) -> Extent | None:
        return None

    def caster_extent(self) -> Extent | None:
        return None

    def cast(self, ray: Ray) -> Hit | None:
        return None

    def programs(self) -> Iterable[Program]:
        return (_PROGRAM,)
