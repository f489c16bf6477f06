"""Generates the scene's ground."""

import random
from collections.abc import Mapping
from typing import Any

from imgui_bundle import imgui

from ...scene.cells import DEFAULTS
from .._widgets import DIM
from .._workbench import Workbench

_ENDLESS_RADIUS = 128
_SEEDS = 100_000


class TerrainPanel:
    """Its fields are a draft, since a large terrain takes too long to follow a drag."""

    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._draft: dict[str, Any] = dict(DEFAULTS["terrain"])
        self._seen: Mapping[str, Any] | None = None

    def draw(self) -> None:
        editor, ui, terrain = self._editor, self._editor.ui, self._editor.session.terrain
        if refusal := editor.session.terrain_refusal:
            ui.text(f"{refusal}. The Sculpt tool works on any ground.", DIM)
            return
        if terrain != self._seen:
            self._seen, self._draft = terrain, dict(terrain or self._draft)
        draft = self._draft
        if ui.button("Terrain/Generate", "Generate", on=draft != terrain):
            editor.later(self._generate)
        imgui.same_line(0, 3)
        if ui.button("Terrain/Another", "Try another seed"):
            draft["seed"] = random.randrange(_SEEDS)
            editor.later(self._generate)
        if terrain is not None:
            imgui.same_line(0, 3)
            if ui.button("Terrain/Remove", "Remove"):
                editor.later(editor.session.remove_terrain)
        self._put("seed", ui.number("Terrain/Seed", draft["seed"]))
        if (endless := ui.check("Terrain/Endless", draft["radius"] is not None)) is not None:
            draft["radius"] = _ENDLESS_RADIUS if endless else None
        if draft["radius"] is None:
            size = ui.numbers("Terrain/Size", list(draft["size"]), 1)
            self._put("size", size and tuple(size))
            self._put("depth", ui.number("Terrain/Depth", draft["depth"], 0.2))
            ui.tip("How far it reaches below the sea")
        else:
            self._put("radius", ui.number("Terrain/Radius", draft["radius"], 1))
            ui.tip("How far around the camera it is streamed")
        self._put("sea_level", ui.number("Terrain/Sea level", draft["sea_level"]))
        self._put("relief", ui.number("Terrain/Relief", draft["relief"], 0.2))
        ui.tip("The height of the summits above the sea")
        self._put("hill_width", ui.number("Terrain/Hill width", draft["hill_width"], 0.5))
        self._put("caves", ui.check("Terrain/Caves", draft["caves"]))
        self._put("scatter", ui.check("Terrain/Trees, rocks", draft["scatter"]))
        ui.text("Hand edits and items stay where they are when the ground changes.", DIM)

    def _put(self, key: str, value: Any) -> None:
        if value is not None:
            self._draft[key] = value

    def _generate(self) -> None:
        editor, session, usual = self._editor, self._editor.session, DEFAULTS["terrain"]
        values = {key: None if value == usual[key] else value for key, value in self._draft.items()}
        if values["radius"] is not None:
            values["size"] = values["depth"] = None
        is_first = session.terrain is None
        session.set_terrain(**values)
        if is_first:
            editor.overlays.shown -= {"Grid", "Axes"}
        if is_first and not session.ids:
            if values["radius"] is None:
                editor.viewport.frame_all()
            else:
                session.restore_camera()
                editor.navigator.find_pivot()
