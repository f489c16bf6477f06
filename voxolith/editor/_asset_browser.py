"""Browses and searches folders for models to place."""

import itertools
import os
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from ..scene.arranging import ASSET_SUFFIXES
from ._asset_pictures import AssetPictures
from ._context import Context
from ._dialogs import FOLDER, listing
from ._viewport import Viewport
from ._widgets import DIM, ERROR, matches, printable

MODELS = ASSET_SUFFIXES
_LOOK_AGAIN = 2.0  # seconds
_VOXELS, _MESH, _BROKEN, _TILES = "\uf1b3", "\uf5ee", "\uf071", "\uf009"
_PACKAGE = Path(__file__).parents[1]
_TILE, _GAP = 62, 3  # the least width of a picture, and the room between two
_NAMES_A_FRAME, _MOST_NAMES = 200, 200_000  # that a search reads


def _names_under(top: Path) -> Iterator[str]:
    """Yield the path of everything in a folder, from that folder, the shallowest first."""
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        try:
            with os.scandir(top / folder) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                        yield folders[-1]
                    else:
                        yield folder + entry.name
        except OSError:
            continue


class _Search:
    """The models in and below a folder whose paths have some words. It goes on a little a frame."""

    def __init__(self, folder: Path, text: str) -> None:
        self.folder, self.text = folder, text
        self.found: list[Path] = []
        self.done = False
        self.names_read = 0
        self._names = itertools.islice(_names_under(folder), _MOST_NAMES)

    def advance(self) -> None:
        names = list(itertools.islice(self._names, _NAMES_A_FRAME))
        self.names_read += len(names)
        self.done = len(names) < _NAMES_A_FRAME
        models = (name for name in names if name.lower().endswith(MODELS))
        self.found += sorted(self.folder / name for name in models if matches(self.text, name))


class Assets:
    """With `tiles` it shows pictures, for which it starts a process; without, a list of names."""

    def __init__(self, editor: Context, viewport: Viewport) -> None:
        self._editor, self._viewport = editor, viewport
        self.tiles = not editor.app.offscreen
        self.pictures = AssetPictures(editor.gui)
        self._search: _Search | None = None
        self.find_folder()

    def update(self) -> None:
        self.pictures.begin_frame()

    def close(self) -> None:
        self.pictures.thumbnails.close()

    def find_folder(self) -> None:
        """Go to where the scene's models are, or to where some are likely to be."""
        session = self._editor.session
        home = session.path.parent if session.path else Path.cwd()
        sources = (session.item(id).source for id in session.ids)
        used = (s.parent for s in sources if s and _PACKAGE not in s.parents and s.exists())
        self.enter(next(used, home / "assets" if (home / "assets").is_dir() else home))

    def enter(self, folder: Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        entries, self._age = listing(self.folder, MODELS), 0.0
        self._folders = [path for path, is_folder in entries if is_folder]
        self._models = [path for path, is_folder in entries if not is_folder]

    def draw(self) -> None:
        editor, ui = self._editor, self._editor.ui
        self._age += imgui.get_io().delta_time
        if self._age > _LOOK_AGAIN:
            self.enter(self.folder)
        search = self._search_field()
        imgui.begin_child("files")
        folders, models = ([], search.found) if search else (self._folders, self._models)
        for folder in (folders[index] for index in ui.rows(len(folders))):
            if ui.row(f"Assets/{folder.name}", f"{FOLDER}  {folder.name}") and _is_first_click():
                editor.later(partial(self.enter, folder))
        if self.tiles:
            self._draw_tiles(models)
        else:
            self._draw_rows(models)
        if search and not search.done:
            ui.text("Searching...", DIM)
        elif search and search.names_read == _MOST_NAMES:
            ui.text(f"Only the first {_MOST_NAMES:,} files were searched.", DIM)
        elif search and not models:
            ui.text("No model in or below this folder has that in its path.", DIM)
        imgui.end_child()

    def _search_field(self) -> _Search | None:
        ui, search = self._editor.ui, self._search
        hint = printable(self.folder.name or self.folder)
        text = ui.search("Assets/Search", search.text if search else "", f"Search {hint}", -30)
        ui.tip(self.folder)
        imgui.same_line(0, _GAP)
        self.tiles ^= ui.button("Assets/Pictures", _TILES, on=self.tiles)
        ui.tip("Pictures, or a list")
        if not text:
            search = None
        elif search is None or (search.folder, search.text) != (self.folder, text):
            search = _Search(self.folder, text)
        if search and not search.done:
            search.advance()
        self._search = search
        return search

    def _is_held(self, path: Path) -> bool:
        return self._viewport.tool == "Place" and path == self._viewport.placer.source

    def _take(self, path: Path) -> None:
        if _is_first_click():
            self._editor.later(partial(self._viewport.placer.choose, path))

    def _draw_rows(self, models: list[Path]) -> None:
        ui = self._editor.ui
        for path in (models[index] for index in ui.rows(len(models))):
            name = path.relative_to(self.folder).as_posix()
            if ui.row(f"Assets/{name}", f"{_icon(path)}  {name}", self._is_held(path)):
                self._take(path)

    def _draw_tiles(self, models: list[Path]) -> None:
        room = imgui.get_content_region_avail().x
        across = max(int((room + _GAP) // (_TILE + _GAP)), 1)
        side = max((room + _GAP) // across - _GAP, 1)
        for line in self._editor.ui.rows(-(-len(models) // across)):
            for index, path in enumerate(models[line * across : (line + 1) * across]):
                if index:
                    imgui.same_line(0, _GAP)
                self._tile(path, side)

    def _tile(self, path: Path, side: float) -> None:
        ui, name = self._editor.ui, path.relative_to(self.folder).as_posix()
        x, y = imgui.get_cursor_screen_pos()
        bottom = y + side + imgui.get_text_line_height() + 2
        if imgui.invisible_button(printable(name).replace("#", "\x01"), (side, bottom - y)):
            self._take(path)
        ui.mark(f"Assets/{name}")
        shade = imgui.Col_.header_hovered if imgui.is_item_hovered() else imgui.Col_.frame_bg
        shade = imgui.Col_.header if self._is_held(path) else shade
        canvas, picture = imgui.get_window_draw_list(), self.pictures.get(path)
        canvas.add_rect_filled((x, y), (x + side, bottom), imgui.get_color_u32(shade), 3)
        is_broken = isinstance(picture, str)
        ink = imgui.get_color_u32(imgui.ImVec4(*ERROR) if is_broken else imgui.Col_.text)
        if isinstance(picture, imgui.ImTextureRef):
            canvas.add_image(picture, (x + 2, y + 2), (x + side - 2, y + side - 2))
            ui.mark(f"Pictures/{name}")
        else:
            icon = _BROKEN if is_broken else _icon(path)
            canvas.add_text((x + side / 2 - 7, y + side / 2 - 7), ink, icon)
        caption = printable(path.stem)
        indent = max((side - imgui.calc_text_size(caption).x) / 2, 2)
        canvas.push_clip_rect((x, y), (x + side - 2, bottom), True)
        canvas.add_text((x + indent, y + side - 1), ink, caption)
        canvas.pop_clip_rect()
        ui.tip(picture if is_broken else name)


def _icon(path: Path) -> str:
    return _VOXELS if path.suffix.lower() == ".vox" else _MESH


def _is_first_click() -> bool:
    """The second click of two lands on whatever the first has brought under the pointer."""
    return imgui.get_io().mouse_clicked_last_count[0] < 2
