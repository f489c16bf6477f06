"""The lists of the scene's items and of the world's entities. Only the lines in view cost time."""

from imgui_bundle import imgui

from tecs import EntityKey, Name

from ...scene.editing import components_on
from .._actions import ACTIONS
from .._widgets import DIM, ERROR
from .._workbench import Workbench

_ICONS = {"stamp": "\uf5bf", "instance": "\uf1b2", "light": "\uf0eb"}
_WARNING, _HIDDEN = "\uf071", "\uf070"
_ON_ITEMS = ("Frame selection", "Duplicate", "Stamp / instance", "Delete")


class Outliner:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._filter = ""
        self._listed: tuple[object, list[int]] = (None, [])
        self._selection: tuple[int, ...] = ()
        self._selected: set[int] = set()
        self._entities = editor.app.world.new_query(include_disabled=True)

    def _ids(self) -> list[int]:
        session, wanted = self._editor.session, self._filter.casefold()
        if not wanted:
            return session.ids
        if self._listed[0] != (key := (wanted, session.list_revision)):
            self._listed = (
                key,
                [i for i in session.ids if wanted in session.item(i).label.casefold()],
            )
        return self._listed[1]

    def draw(self) -> None:
        editor, session, ui = self._editor, self._editor.session, self._editor.ui
        imgui.set_next_item_width(-1)
        hint = f"\uf002  Search ({len(session.ids):,})"
        self._filter = imgui.input_text_with_hint("##filter", hint, self._filter)[1]
        ui.mark("Outliner/Search")
        ids = self._ids()
        imgui.begin_child("items")
        if not session.ids:
            ui.text("Nothing here yet. Choose a model under Assets and click in the scene.", DIM)
        if session.selection is not self._selection:
            self._selection, self._selected = session.selection, set(session.selection)
            self._scroll_to_selection(ids)
        for index in ui.rows(len(ids)):
            item = session.item(ids[index])
            color = ERROR if item.problem else None if item.name else DIM
            icon = _HIDDEN if item.values["hidden"] else _ICONS[item.kind]
            text = f"{_WARNING if item.problem else icon}  {item.label}"
            if ui.row(f"Outliner/{item.id}", text, item.id in self._selected, color):
                self._click(ids, index)
            ui.tip(item.problem)
            if imgui.is_item_clicked(imgui.MouseButton_.right):
                if item.id not in self._selected:
                    session.select(item.id)
                imgui.open_popup("item")
        if imgui.begin_popup("item"):
            for name in _ON_ITEMS:
                if imgui.menu_item(name, ACTIONS[name].keys.partition(" ")[0], False)[0]:
                    ACTIONS[name].trigger(editor)
                ui.mark(f"Outliner/{name}")
            imgui.end_popup()
        imgui.end_child()

    def _scroll_to_selection(self, ids: list[int]) -> None:
        if len(self._selection) == 1 and self._selection[0] in ids:
            line = imgui.get_text_line_height_with_spacing()
            y, room = ids.index(self._selection[0]) * line, imgui.get_window_height()
            if not 0 <= y - imgui.get_scroll_y() <= room - line / 2:
                imgui.set_scroll_y(y - room / 2)

    def _click(self, ids: list[int], index: int) -> None:
        editor, session, io = self._editor, self._editor.session, imgui.get_io()
        editor.entity = None
        if io.key_shift and session.selection and session.selection[-1] in ids:
            first, last = sorted((ids.index(session.selection[-1]), index))
            session.select(*ids[first : last + 1], add=True)
        else:
            session.select(ids[index], toggle=io.key_ctrl)
        if imgui.is_mouse_double_clicked(0):
            editor.later(editor.viewport.frame_selection)

    def draw_entities(self) -> None:
        """List the whole ECS world, which includes what a game spawned for itself."""
        editor, world = self._editor, self._editor.app.world
        entities = self._entities.entities()
        for index in editor.ui.rows(len(entities)):
            entity = int(entities[index])
            name = world.get(entity, Name) or world.get(entity, EntityKey)
            text = name or ", ".join(components_on(world, entity)) or "(empty)"
            chosen = entity == editor.entity
            if editor.ui.row(f"Entities/{entity}", text, chosen, None if name else DIM):
                item = editor.session.item_of(entity)
                editor.session.select(*([] if item is None else [item]))
                editor.entity = entity
