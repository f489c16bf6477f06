"""Where each panel goes. The layout is worked out from the window's size, so nothing is stored."""

from collections.abc import Callable

from imgui_bundle import imgui

from .._navigator import Rect
from .._widgets import FLOATING
from .._workbench import Workbench
from . import _animation, _bars, _environment
from ._blocks import BlocksPanel
from ._inspector import Inspector
from ._messages import Messages
from ._outliner import Outliner
from ._palette import Palette
from ._statistics import Statistics
from ._terrain import TerrainPanel

_MENU, _TOOLBAR, _STATUS = 23, 39, 27  # heights in pixels
_LEFT, _RIGHT = 224, 304  # widths, until a divider is dragged
_BAR = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse


class Panels:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self.outliner, self.assets = Outliner(editor), editor.assets
        self.inspector, self.palette = Inspector(editor), Palette(editor)
        self.statistics, self.messages = Statistics(editor), Messages(editor)
        self.blocks = BlocksPanel(editor)
        self.terrain = TerrainPanel(editor)
        self._widths = [float(_LEFT), float(_RIGHT)]
        self._selection = editor.session.selection

    def free_area(self) -> Rect:
        width, height = self._editor.gui.size
        left, right = (round(min(wanted, width * 0.33)) for wanted in self._widths)
        top = _MENU + _TOOLBAR
        return left, top, width - right, max(height - _STATUS, top + 2)

    def draw(self) -> None:
        editor, ui = self._editor, self._editor.ui
        self.messages.draw_recent()
        if not editor.editing:
            _bars.way_back(editor)
            return
        (width, height), (left, top, right, bottom) = editor.gui.size, self.free_area()
        self._backing()
        _bars.menus(editor)
        with ui.window("Toolbar", (0, _MENU, width, top), _BAR):
            _bars.toolbar(editor)
        imgui.push_style_var(imgui.StyleVar_.window_padding, (8, 6))
        with ui.window("Status", (0, bottom, width, height), _BAR):
            _bars.status(editor)
        imgui.pop_style_var()
        _bars.tool_options(editor, left + 8, top + 8)
        selection = editor.session.selection
        front = ""
        if selection is not self._selection:
            front = "Inspector" if selection and selection != self._selection else ""
            _animation.end_previews(editor, tuple({*self._selection} - {*selection}))
            self._selection = selection
        upper, lower = (round(top + (bottom - top) * part) for part in (0.52, 0.68))
        lists = {"Outliner": self.outliner.draw, "Entities": self.outliner.draw_entities}
        self._tabs((0, top, left, upper), lists)
        self._tabs((0, upper, left, bottom), {"Assets": self.assets.draw})
        details = {
            "Inspector": self._inspect,
            "World": lambda: _environment.draw(editor),
            "Terrain": self.terrain.draw,
            "Statistics": self.statistics.draw,
        }
        self._tabs((right, top, width, lower), details, front)
        rest = {
            "Palette": self.palette.draw,
            "Blocks": self.blocks.draw,
            "Messages": self.messages.draw,
        }
        self._tabs((right, lower, width, bottom), rest)
        self._divider(0, (left - 5, top, left, bottom))
        self._divider(1, (right, top, right + 5, bottom))

    def _backing(self) -> None:
        """Windows lie on whole units, which at some zooms leaves a pixel open between them."""
        (width, height), (left, top, right, bottom) = self._editor.gui.size, self.free_area()
        canvas, ink = imgui.get_background_draw_list(), imgui.get_color_u32(imgui.Col_.window_bg)
        canvas.push_clip_rect((0, 0), (width + 1, height + 1))
        for corner, far in (
            ((0, 0), (width + 1, top)),
            ((0, bottom), (width + 1, height + 1)),
            ((0, top), (left, bottom)),
            ((right, top), (width + 1, bottom)),
        ):
            canvas.add_rect_filled(corner, far, ink)
        canvas.pop_clip_rect()

    def _inspect(self) -> None:
        """Show the block that was clicked, above the item if it is part of a stamp."""
        editor, cell = self._editor, self._editor.cell
        stamp = (
            editor.session.item_at(cell) if cell and editor.app.voxels.palette.has_blocks else None
        )
        if cell and editor.session.selection in ((), (stamp,)) and self.blocks.draw_picked(cell):
            if not editor.session.selection:
                return
            imgui.separator()
        self.inspector.draw()

    def _tabs(self, rect: Rect, tabs: dict[str, Callable[[], None]], front: str = "") -> None:
        editor = self._editor
        with editor.ui.window(next(iter(tabs)), rect, _BAR):
            if imgui.begin_tab_bar("tabs"):
                for name, draw in tabs.items():
                    if editor.ui.tab(name, select=name == front):
                        imgui.begin_child(name)
                        with editor.guarded():
                            draw()
                        imgui.end_child()
                        imgui.end_tab_item()
                imgui.end_tab_bar()

    def _divider(self, side: int, rect: Rect) -> None:
        ui, (left, top, right, bottom) = self._editor.ui, rect
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        imgui.push_style_var(imgui.StyleVar_.window_min_size, (1, 1))
        imgui.set_next_window_pos((left, top))
        imgui.begin(f"Divider {side}", None, FLOATING | imgui.WindowFlags_.no_background)
        imgui.invisible_button("divider", (right - left, bottom - top))
        ui.mark(f"Divider {side}")
        if imgui.is_item_hovered() or imgui.is_item_active():
            imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
            ink = imgui.get_color_u32(imgui.Col_.button_active)
            imgui.get_window_draw_list().add_rect_filled((left, top), (right, bottom), ink)
        if imgui.is_item_active() and imgui.is_mouse_pos_valid():
            x = imgui.get_mouse_pos().x
            self._widths[side] = max(self._editor.gui.size[0] - x if side else x, 140) + 2
        imgui.end()
        imgui.pop_style_var(2)
