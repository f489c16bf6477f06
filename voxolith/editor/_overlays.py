"""Decides which helper lines are drawn. Each set is rebuilt only when what it shows changes."""

import numpy as np

from tecs.gfx import ModelNode
from tecs.panda.plugins import Floats
from tecs.support import quaternion

from ._context import Context
from ._markers import ARROW, SELECTED, Markers
from ._sketch import CROSS, DrawnKeys, Sketch, box_edges, sphere_rings

_BOUNDS = (0.05, 0.6, 0.9, 0.9)
_ANCHOR = (1.0, 0.05, 0.6, 1.0)
_BONE = (0.1, 1.0, 0.5, 1.0)
_AXES = [(0.8, 0.04, 0.04, 0.9), (0.08, 0.6, 0.04, 0.9), (0.04, 0.15, 0.9, 0.9)]
_MOST_SINGLY = 32  # a larger selection gets one box, and only so many models show their bones
_MARKER = 8  # pixels from an anchor's middle to its tips


class Overlays:
    """`shown` names those that are on."""

    def __init__(self, editor: Context) -> None:
        self._editor = editor
        self.sketch = Sketch(editor.app)
        self.shown = {"Grid", "Axes", "Markers"}
        self.markers = Markers(editor, self.sketch)
        self._models: list[int] = []
        self._keys = DrawnKeys()

    def toggle(self, name: str) -> None:
        self.shown ^= {name}
        if name == "Wireframe":
            self._editor.app.renderer.set_wireframe(name in self.shown)

    def close(self) -> None:
        if "Wireframe" in self.shown:
            self.toggle("Wireframe")
        self.sketch.remove()

    def update(self, *, idle: bool) -> None:
        """What visits every item waits until the editor is `idle`, with no drag under way."""
        editor, session, sketch = self._editor, self._editor.session, self.sketch
        if not editor.editing:
            sketch.root.stash()
            return
        sketch.root.unstash()
        sketch.zoom = editor.gui.zoom
        sketch.grid, view = "Grid" in self.shown, editor.navigator.view
        if self._keys.changed("axes", view, "Axes" in self.shown):
            reach = editor.navigator.distance * np.diag([1, 0.05, 1])
            axes = np.stack([0 * reach, reach], axis=1)
            if "Axes" in self.shown:
                sketch.draw("axes", axes, _AXES)
            else:
                sketch.erase("axes")
        if self._keys.changed("list", session.list_revision):
            self._models = [i.id for i in editor.items if i.kind == "instance" and not i.voxel]
        self.markers.update(shown="Markers" in self.shown, idle=idle)
        if self._keys.changed("selection", session.revision, session.selection):
            self._selection()
        if idle and self._keys.changed("bounds", "Bounds" in self.shown and (session.revision,)):
            sketch.draw(
                "bounds", self._boxes(session.ids if "Bounds" in self.shown else []), _BOUNDS
            )
        if idle and self._keys.changed("anchors", "Anchors" in self.shown and (session.revision,)):
            anchors = self._positions(session.ids if "Anchors" in self.shown else [])
            sketch.mark("anchors", anchors, CROSS * _MARKER, _ANCHOR)
        if "Skeletons" in self.shown:
            models = session.selection or self._models
            bones = [self._bones(id) for id in models[:_MOST_SINGLY]]
            sketch.draw("bones", [s for some in bones for s in some], _BONE, width=2, on_top=True)
        else:
            sketch.erase("bones")

    def _positions(self, ids: list[int]) -> Floats:
        return np.reshape([self._editor.session.transform(id).position for id in ids], (-1, 3))

    def _boxes(self, ids: list[int]) -> Floats:
        found = [box for id in ids if (box := self._editor.session.bounds(id)) is not None]
        corners = np.reshape(found, (-1, 2, 3))
        return box_edges(corners[:, 0], corners[:, 1])

    def _selection(self) -> None:
        session, selection = self._editor.session, self._editor.session.selection
        if len(selection) > _MOST_SINGLY:
            bounds = session.bounds(*selection)
            lines = [box_edges(*bounds) if bounds else self._boxes([])]
        else:
            lines = [self._boxes([]), *map(self._outline, selection)]
        self.sketch.draw("selection", np.concatenate(lines), SELECTED, width=2)
        faint = (*SELECTED[:3], 0.3)
        self.sketch.draw("hidden selection", np.concatenate(lines), faint, width=1, on_top=True)

    def _outline(self, id: int) -> Floats:
        session = self._editor.session
        kind = session.item(id).kind
        if kind == "light":
            return self._light_reach(id)
        if kind == "marker":  # which way it faces
            at = session.transform(id)
            arrow: Floats = 2 * ARROW @ quaternion.to_matrix(at.rotation).T + at.position
            return arrow
        return self._boxes([] if kind in ("sensor", "player_start") else [id])

    def _light_reach(self, id: int) -> Floats:
        values, at = self._editor.session.item(id).values, self._editor.session.transform(id)
        if values["type"] != "spot":
            return sphere_rings(at.position, values["range"])
        angle = np.radians(values["outer_degrees"])
        rim = np.split(sphere_rings((0, 0, -np.cos(angle)), np.sin(angle)), 3)[0]
        cone = np.concatenate([rim, rim[::5] * [[0], [1]]]) * values["range"]
        lines: Floats = cone @ quaternion.to_matrix(at.rotation).T + at.position
        return lines

    def _bones(self, id: int) -> list[tuple[Floats, Floats]]:
        entity = self._editor.session.item(id).entity
        node = self._editor.app.world.get(entity, ModelNode) if entity else None
        if node is None:
            return []
        names, parents = node.model.node_names, node.model.node_parents
        named = [index for index, name in enumerate(names) if name and names.count(name) == 1]
        at = {index: node.instance.joint_matrix(names[index])[:3, 3] for index in named}
        return [(at[parents[index]], at[index]) for index in named if parents[index] in at]
