"""The tree of the scene's items, and the list of the world's entities.

Only the lines in view cost time.
"""

from functools import partial
from typing import NamedTuple

from imgui_bundle import imgui

from tecs import EntityKey, Name

from ...scene.editing import components_on
from .._actions import ACTIONS
from .._widgets import DIM, ERROR, matches, printable
from .._workbench import Workbench

_ICONS = {
    "stamp": "\uf5bf",
    "instance": "\uf1b2",
    "light": "\uf0eb",
    "group": "\uf07b",
    "marker": "\uf3c5",
    "sensor": "\uf5cb",
    "player_start": "\uf183",
}
_WARNING, _HIDDEN, _OPEN, _CLOSED = "\uf071", "\uf070", "\uf0d7", "\uf0da"
_ON_ITEMS = (
    *("Frame selection", "Copy", "Duplicate", "Group", "Ungroup", "Take out of its parent"),
    *("Stamp / instance", "Hide or show", "Delete"),
)
_INDENT, _DEEPEST = 14, 10  # for each level, and the levels that get one
_SLOP, _SCROLL_SPEED = 6, 400  # before a press is a drag; a second, with a drag at the list's end


class _Row(NamedTuple):
    id: int
    depth: int = 0
    is_parent: bool = False


class Outliner:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._filter = ""
        self._open: frozenset[int] = frozenset()  # the parents whose children are listed
        self._key: object = None
        self._rows: list[_Row] = []
        self._lines: dict[int, int] = {}  # by id
        self._selection: tuple[int, ...] = ()
        self._selected: set[int] = set()
        self._pressed: int | None = None  # the item on which the button went down
        self._entities = editor.app.world.new_query(include_disabled=True)

    def _list(self) -> None:
        session = self._editor.session
        if self._key == (key := (self._filter, session.list_revision, self._open)):
            return
        self._key, self._rows = key, []
        if self._filter:
            items = self._editor.items
            self._rows = [_Row(item.id) for item in items if matches(self._filter, item.label)]
        else:
            waiting = [(id, 0) for id in reversed(session.children(None))]
            while waiting:
                id, depth = waiting.pop()
                children = session.children(id)
                self._rows.append(_Row(id, depth, bool(children)))
                if id in self._open:
                    waiting += [(child, depth + 1) for child in reversed(children)]
        self._lines = {row.id: line for line, row in enumerate(self._rows)}

    def draw(self) -> None:
        editor, session, ui = self._editor, self._editor.session, self._editor.ui
        if self._pressed not in session or imgui.is_key_pressed(imgui.Key.escape):
            self._pressed = None
        is_dragging = self._pressed is not None and any(imgui.get_mouse_drag_delta(0, _SLOP))
        if is_dragging:
            ui.button("Outliner/Top level", "Drop here for no parent", width=-1)
            self._offer_drop(None)
        else:
            self._filter = ui.search(
                "Outliner/Search", self._filter, f"Search ({len(session.ids):,})"
            )
        imgui.begin_child("items")
        if not session.ids:
            ui.text("Nothing here yet. Choose a model under Assets and click in the scene.", DIM)
        self._follow_selection()
        self._list()
        for line in ui.rows(len(self._rows)):
            self._row(self._rows[line], is_dragging)
        if is_dragging:
            imgui.dummy(
                (imgui.get_content_region_avail().x, max(imgui.get_content_region_avail().y, 1))
            )
            self._offer_drop(None)
            self._show_drag()
        if not imgui.is_mouse_down(0):
            self._pressed = None
        if imgui.begin_popup("item"):
            for name in _ON_ITEMS:
                if imgui.menu_item(name, ACTIONS[name].shortcut, False)[0]:
                    ACTIONS[name].trigger(editor)
                ui.mark(f"Outliner/{name}")
            imgui.end_popup()
        imgui.end_child()

    def _row(self, row: _Row, is_dragging: bool) -> None:
        session, ui = self._editor.session, self._editor.ui
        item, (x, y) = session.item(row.id), imgui.get_cursor_screen_pos()
        is_dim = row.id not in self._selected and (item.hidden or not item.name)
        color = ERROR if item.problem else DIM if is_dim else None
        icon = _WARNING if item.problem else _HIDDEN if item.values["hidden"] else _ICONS[item.kind]
        indent = (min(row.depth, _DEEPEST) + 1) * _INDENT
        text, name = f"{icon}  {item.label}", f"Outliner/{row.id}"
        clicked = ui.row(name, text, row.id in self._selected, color, indent=indent)
        is_on_arrow = row.is_parent and imgui.get_mouse_pos().x < x + indent
        if row.is_parent:
            left, ink = x + indent - _INDENT, imgui.get_color_u32(imgui.Col_.text)
            arrow = _OPEN if row.id in self._open else _CLOSED
            imgui.get_window_draw_list().add_text((left + 1, y), ink, arrow)
            ui.places[f"{name}/Arrow"] = (left, y, left + _INDENT, y + _INDENT)
        if is_dragging:
            self._offer_drop(row.id)
            return
        ui.tip(item.problem)
        if clicked and is_on_arrow:
            self._open ^= {row.id}
        elif clicked:
            self._click(row.id)
        if imgui.is_item_clicked(imgui.MouseButton_.left):
            self._pressed = row.id
        if imgui.is_item_clicked(imgui.MouseButton_.right):
            if row.id not in self._selected:
                session.select(row.id)
            imgui.open_popup("item")

    def _dragged(self) -> tuple[int, ...]:
        assert self._pressed is not None
        return self._selection if self._pressed in self._selected else (self._pressed,)

    def _offer_drop(self, parent: int | None) -> None:
        """Let the last widget take the dragged items."""
        is_over = imgui.is_item_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item)
        if not is_over or parent == self._pressed:
            return
        ink = imgui.get_color_u32(imgui.Col_.check_mark)
        corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        imgui.get_window_draw_list().add_rect(*corners, ink, thickness=2.0)
        if imgui.is_mouse_released(0):
            self._editor.later(partial(self._editor.session.set_parent, self._dragged(), parent))
            self._open |= set() if parent is None else {parent}

    def _show_drag(self) -> None:
        dragged, io = self._dragged(), imgui.get_io()
        label = self._editor.session.item(dragged[0]).label
        imgui.begin_tooltip()
        imgui.text_unformatted(f"{len(dragged):,} items" if dragged[1:2] else printable(label))
        imgui.end_tooltip()
        y, edge = io.mouse_pos.y - imgui.get_window_pos().y, imgui.get_text_line_height() / 2
        if way := (y > imgui.get_window_height() - edge) - (0 <= y < edge):
            imgui.set_scroll_y(imgui.get_scroll_y() + way * _SCROLL_SPEED * io.delta_time)

    def _follow_selection(self) -> None:
        """Open the way to a newly selected item, and scroll to it."""
        selection = self._editor.session.selection
        if selection is self._selection:
            return
        self._selection, self._selected = selection, set(selection)
        if len(selection) != 1:
            return
        if closed := set(self._editor.ancestors(selection[0])) - self._open:
            self._open |= closed
        self._list()
        if selection[0] in self._lines:
            line = imgui.get_text_line_height_with_spacing()
            y, room = self._lines[selection[0]] * line, imgui.get_window_height()
            if not 0 <= y - imgui.get_scroll_y() <= room - line / 2:
                imgui.set_scroll_y(y - room / 2)

    def _click(self, id: int) -> None:
        editor, session, io = self._editor, self._editor.session, imgui.get_io()
        editor.entity = None
        if io.key_shift and session.selection and session.selection[-1] in self._lines:
            first, last = sorted((self._lines[session.selection[-1]], self._lines[id]))
            session.select(*(row.id for row in self._rows[first : last + 1]), add=True)
        else:
            session.select(id, toggle=io.key_ctrl)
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
