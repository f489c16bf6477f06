"""Browses folders for models to place."""

import os
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from ._context import Context
from ._dialogs import FOLDER, listing
from ._viewport import Viewport
from ._widgets import DIM

MODELS = (".vox", ".glb", ".gltf", ".vrm")
_LOOK_AGAIN = 2.0  # seconds
_VOXELS, _MESH = "\uf1b3", "\uf5ee"
_PACKAGE = Path(__file__).parents[1]


class Assets:
    def __init__(self, editor: Context, viewport: Viewport) -> None:
        self._editor, self._viewport = editor, viewport
        self.find_folder()

    def find_folder(self) -> None:
        """Go to where the scene's models are, or to where some are likely to be."""
        session = self._editor.session
        home = session.path.parent if session.path else Path.cwd()
        sources = (session.item(id).source for id in session.ids)
        used = (s.parent for s in sources if s and _PACKAGE not in s.parents and s.exists())
        self.enter(next(used, home / "assets" if (home / "assets").is_dir() else home))

    def enter(self, folder: Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        self._entries, self._age = listing(self.folder, MODELS), 0.0

    def draw(self) -> None:
        editor, ui, viewport = self._editor, self._editor.ui, self._viewport
        self._age += imgui.get_io().delta_time
        if self._age > _LOOK_AGAIN:
            self.enter(self.folder)
        ui.text(self.folder.name or self.folder, DIM)
        ui.tip(self.folder)
        imgui.begin_child("files")
        entries, held = self._entries, viewport.placer.source if viewport.tool == "Place" else None
        for index in ui.rows(len(entries)):
            path, is_folder = entries[index]
            icon = FOLDER if is_folder else _VOXELS if path.suffix.lower() == ".vox" else _MESH
            clicked = ui.row(f"Assets/{path.name}", f"{icon}  {path.name}", path == held)
            if clicked and not imgui.is_mouse_double_clicked(0):
                editor.later(partial(self.enter if is_folder else viewport.placer.choose, path))
        imgui.end_child()
