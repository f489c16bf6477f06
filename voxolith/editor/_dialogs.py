"""Modal dialogs: a question, a file chooser and the list of shortcuts."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from imgui_bundle import imgui

from ._widgets import DIM, ERROR, Widgets, printable

FOLDER, FILE = "\uf07b", "\uf15b"
_BUTTON = 100  # pixels wide


def listing(folder: Path, suffixes: Sequence[str]) -> list[tuple[Path, bool]]:
    """Return a folder's folders, then its files of these kinds, each with whether it is a folder.

    The first is the parent. A folder that cannot be read has nothing else.
    """
    try:
        with os.scandir(folder) as entries:
            found = [(Path(e.path), os.path.isdir(e)) for e in entries if e.name[0] != "."]
    except OSError:
        found = []
    found = [
        (path, is_folder)
        for path, is_folder in found
        if (path.name != "__pycache__" if is_folder else path.suffix.lower() in suffixes)
    ]
    found.sort(key=lambda entry: (not entry[1], entry[0].name.casefold()))
    return found if folder.parent == folder else [(folder / "..", True), *found]


class Dialog(Protocol):
    title: str
    width: float

    def draw(self, ui: Widgets) -> Callable[[], object] | None:
        """Show the contents. To close, return what is to be done."""


def nothing() -> None:
    pass


def _escaped() -> bool:
    return imgui.is_key_pressed(imgui.Key.escape, False)


class Question:
    """Enter gives the first answer, and Esc the one called "Cancel" if there is one."""

    width = 456.0

    def __init__(self, title: str, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        self.title, self._text, self._answers = title, text, answers

    def draw(self, ui: Widgets) -> Callable[[], object] | None:
        ui.text(self._text)
        imgui.spacing()
        chosen = self._answers.get("Cancel") if _escaped() else None
        for index, (name, answer) in enumerate(self._answers.items()):
            if index:
                imgui.same_line()
            default = not index and imgui.is_key_pressed(imgui.Key.enter, False)
            clicked = ui.button(f"Dialog/{name}", name, on=not index, width=_BUTTON)
            if clicked or (default and not imgui.is_window_appearing()):
                chosen = answer
        return chosen


class FileChooser:
    """Calls `accept` with a path. A name to save under gets the first suffix if it has none."""

    width = 560.0

    def __init__(
        self,
        title: str,
        folder: Path,
        suffixes: Sequence[str],
        accept: Callable[[Path], object],
        *,
        name: str | None = None,
        options: Callable[[Widgets], object] | None = None,
    ) -> None:
        self.title, self._suffixes, self._accept, self._options = title, suffixes, accept, options
        self._saving, self._name = name is not None, name or ""
        self._replacing: Path | None = None
        self._enter(folder)

    def _enter(self, folder: Path) -> None:
        self._folder, self._problem, self._focus = Path(os.path.abspath(folder)), "", True
        self._entries = listing(self._folder, self._suffixes)

    def draw(self, ui: Widgets) -> Callable[[], object] | None:
        ui.text(f"{FOLDER}  {self._folder}", DIM)
        height = min(260, imgui.get_io().display_size.y * 0.36)
        imgui.begin_child("files", (0, height), imgui.ChildFlags_.frame_style)
        entries, submitted = self._entries, False
        for index in ui.rows(len(entries)):
            path, is_folder = entries[index]
            text = f"{FOLDER if is_folder else FILE}  {path.name}"
            if ui.row(f"Dialog/{path.name}", text, path.name == self._name):
                twice = imgui.is_mouse_double_clicked(0)
                if not is_folder:
                    self._name, submitted = path.name, twice
                elif not twice:  # the first click of two has entered a folder already
                    self._enter(path)
        imgui.end_child()
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        key = ui.label("Dialog/Name")
        if self._focus and not imgui.is_mouse_down(0):
            self._focus = False
            imgui.set_keyboard_focus_here()
        hint = f"a name or a path: {' '.join(self._suffixes)}"
        entered, typed = imgui.input_text_with_hint(key, hint, printable(self._name), flags)
        ui.mark("Dialog/Name")
        if typed != printable(self._name):
            self._name, self._problem, self._replacing = typed, "", None
        if self._options is not None:
            self._options(ui)
        ui.text(self._problem, ERROR)
        verb = "Replace" if self._replacing else self.title.split()[0]
        submitted |= ui.button("Dialog/OK", verb, on=True, width=_BUTTON) or entered
        imgui.same_line()
        if ui.button("Dialog/Cancel", "Cancel", width=_BUTTON) or _escaped():
            return nothing
        if submitted and (chosen := self._chosen()) is not None:
            return lambda: self._accept(chosen)
        return None

    def _chosen(self) -> Path | None:
        self._focus = True
        if not (name := self._name.strip().strip('"')):
            self._problem = "Type a name, or choose a file."
            return None
        path = self._folder / os.path.expanduser(name)
        if os.path.isdir(path):
            self._enter(path)
            self._name = ""
            return None
        if self._saving and path.suffix.lower() not in self._suffixes:
            path = path.with_name(path.name + self._suffixes[0])
        if not os.path.isdir(path.parent):
            self._problem = f"There is no folder {path.parent}"
        elif not self._saving and not os.path.exists(path):
            self._problem = f"There is no file {path}"
        elif self._saving and os.path.exists(path) and path != self._replacing:
            self._problem, self._replacing = f"{path.name} exists. Replace it?", path
        else:
            return path
        return None


class Help:
    title, width = "Shortcuts", 1200.0

    def __init__(self, groups: dict[str, dict[str, str]]) -> None:
        self._groups = groups  # by title, the keys of each action

    def draw(self, ui: Widgets) -> Callable[[], object] | None:
        columns = (
            ("Mouse", "File", "Add", "Help"),
            ("Edit", "Selection"),
            ("Tools",),
            ("View",),
            ("Region",),
        )
        if imgui.begin_table("columns", len(columns), imgui.TableFlags_.sizing_stretch_same):
            for weight in (1.7, 1.15, 0.9, 1.0, 1.2):
                imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch, weight)
            for titles in columns:
                imgui.table_next_column()
                for title in titles:
                    imgui.separator_text(title)
                    for name, keys in self._groups[title].items():
                        imgui.text_unformatted(name)
                        ui.mark(f"Shortcuts/{name}")
                        imgui.same_line()
                        spare = imgui.get_content_region_avail().x - imgui.calc_text_size(keys).x
                        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare - 10, 0))
                        imgui.text_disabled(keys)
            imgui.end_table()
        closed = ui.button("Dialog/Close", "Close", width=_BUTTON) or _escaped()
        return nothing if closed or imgui.is_key_pressed(imgui.Key.f1, False) else None
