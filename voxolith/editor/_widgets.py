"""The widgets that the panels share. Any text is safe in them: `%` and `##` mean nothing here."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from imgui_bundle import imgui

from tecs.support import linear_to_srgb, srgb_to_linear

from ._navigator import Rect

ERROR = (1.0, 0.48, 0.42, 1.0)
DIM = (0.53, 0.56, 0.63, 1.0)
_LABEL_WIDTH = 96
_MIXED = "mixed"
_SEARCH_FROM, _MOST_LINES = 9, 12  # options of a menu
_W = imgui.WindowFlags_
FIXED = _W.no_title_bar | _W.no_resize | _W.no_move | _W.no_saved_settings
FLOATING = FIXED | _W.always_auto_resize | _W.no_focus_on_appearing


def printable(text: object) -> str:
    """Return text that ImGui takes whole, whatever bytes a file name held."""
    return str(text).encode(errors="replace").decode().replace("\0", "?")


def matches(search: str, text: str) -> bool:
    """Return whether a text has each word of a search, in any case and order."""
    folded = text.casefold()
    return all(word in folded for word in search.casefold().split())


class Widgets:
    """Each widget has a name. `places` has the rectangles of those that this frame shows.

    The editing widgets return the new value, or None if it did not change.
    """

    def __init__(self) -> None:
        self.places: dict[str, Rect] = {}
        self._drafts: dict[int, str] = {}
        self._option_search = ""
        self._mixed: tuple[bool, ...] = ()
        self._to_open = ""

    @contextlib.contextmanager
    def mixed(self, *flags: bool) -> Iterator[None]:
        """Have a widget say that it stands for values that differ: all, or number by number."""
        self._mixed = flags if any(flags) else ()
        try:
            yield
        finally:
            self._mixed = ()

    def mark(self, name: str) -> None:
        if imgui.is_item_visible():
            low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
            self.places[name] = (low.x, low.y, high.x, high.y)

    @contextlib.contextmanager
    def window(self, name: str, rect: Rect, flags: int = 0) -> Iterator[None]:
        left, top, right, bottom = rect
        imgui.set_next_window_pos((left, top))
        imgui.set_next_window_size((right - left, bottom - top))
        imgui.begin(name, None, FIXED | _W.no_bring_to_front_on_focus | flags)
        yield
        imgui.end()

    def text(self, text: object, color: Sequence[float] | None = None) -> None:
        """Show text, wrapped to the window."""
        if color:
            imgui.push_style_color(imgui.Col_.text, imgui.ImVec4(*color))
        imgui.push_text_wrap_pos(0)
        imgui.text_unformatted(printable(text))
        imgui.pop_text_wrap_pos()
        if color:
            imgui.pop_style_color()

    def tip(self, text: object) -> None:
        if text and imgui.begin_item_tooltip():
            imgui.push_text_wrap_pos(420)
            imgui.text_unformatted(printable(text))
            imgui.pop_text_wrap_pos()
            imgui.end_tooltip()

    def button(self, name: str, caption: str = "", *, on: bool = False, width: float = 0) -> bool:
        if on:
            lit = imgui.get_style_color_vec4(imgui.Col_.button_active)
            imgui.push_style_color(imgui.Col_.button, lit)
            imgui.push_style_color(imgui.Col_.button_hovered, lit)
        clicked = imgui.button(f"{caption or name}###{name}", (width, 0))
        if on:
            imgui.pop_style_color(2)
        self.mark(name)
        return clicked

    def row(
        self,
        name: str,
        text: object,
        selected: bool = False,
        color: Sequence[float] | None = None,
        *,
        indent: float = 0,
    ) -> bool:
        """Show a line of a list, and return whether it was clicked."""
        at = imgui.get_cursor_screen_pos()
        at.x += indent
        imgui.push_id(printable(name).replace("#", "\x01"))
        if selected:  # or it would look unselected under the pointer
            lit = imgui.get_style_color_vec4(imgui.Col_.header)
            imgui.push_style_color(imgui.Col_.header_hovered, lit)
        clicked = imgui.selectable("##row", selected, imgui.SelectableFlags_.allow_double_click)[0]
        if selected:
            imgui.pop_style_color()
        imgui.pop_id()
        self.mark(name)
        ink = imgui.get_color_u32(imgui.ImVec4(*color) if color else imgui.Col_.text)
        imgui.get_window_draw_list().add_text(at, ink, printable(text).replace("\n", " "))
        return clicked

    def rows(self, count: int) -> Iterator[int]:
        """Yield the numbers of the equally high lines that can be seen."""
        clipper = imgui.ListClipper()
        clipper.begin(count)
        try:
            while clipper.step():
                yield from range(clipper.display_start, clipper.display_end)
        finally:
            clipper.end()

    def tab(self, name: str, caption: str = "", *, select: bool = False) -> bool:
        flags = imgui.TabItemFlags_.set_selected if select else 0
        opened = imgui.begin_tab_item(f"{caption or name}###{name}", None, flags)[0]
        self.mark(name)
        return opened

    def header(self, name: str, caption: str = "") -> bool:
        """Show a bar that folds, and return whether it is open."""
        if name == self._to_open:
            self._to_open = ""
            imgui.set_next_item_open(True)
        caption = printable(caption or name.partition("/")[2]).replace("#", " ")
        imgui.push_style_color(imgui.Col_.header, imgui.get_style_color_vec4(imgui.Col_.frame_bg))
        opened = imgui.collapsing_header(f"{caption}###{printable(name).replace('#', ' ')}")
        imgui.pop_style_color()
        self.mark(name)
        return opened

    def open_header(self, name: str) -> None:
        self._to_open = name

    def label(self, name: str) -> str:
        """Start a labelled line, and return its widget's id. "Group/Label" shows as "Label"."""
        caption = printable(name.partition("/")[2] or name)
        imgui.align_text_to_frame_padding()
        start = imgui.get_cursor_pos_x()
        imgui.text_unformatted(caption)
        imgui.same_line(start + max(_LABEL_WIDTH, imgui.calc_text_size(caption).x + 8))
        imgui.set_next_item_width(-1)
        return "##" + printable(name).replace("#", "\x01")

    def _result(self, name: str, result: tuple[bool, Any]) -> Any:
        self.mark(name)
        return result[1] if result[0] else None

    def check(self, name: str, value: bool) -> Any:
        key = self.label(name)
        imgui.push_item_flag(imgui.ItemFlags_.mixed_value, bool(self._mixed))
        result = imgui.checkbox(key, value and not self._mixed)
        imgui.pop_item_flag()
        return self._result(name, result)

    def slider(self, name: str, value: float, low: float, high: float, form: str = "%.2f") -> Any:
        form = _MIXED if self._mixed else form
        return self._result(name, imgui.slider_float(self.label(name), value, low, high, form))

    def color(self, name: str, rgb: Sequence[float]) -> Any:
        flags = imgui.ColorEditFlags_.display_hex
        self.label(f"{name} ({_MIXED})" if self._mixed else name)
        found = self._result(name, imgui.color_edit3(f"##{name}", list(rgb), flags))
        return found and tuple(min(max(part, 0.0), 1.0) for part in found)

    def light_color(self, name: str, linear: Sequence[float]) -> Any:
        """Edit linear RGB, which is shown as sRGB."""
        if (rgb := self.color(name, linear_to_srgb(linear).tolist())) is None:
            return None
        return [round(part, 4) for part in srgb_to_linear(rgb).tolist()]

    def numbers(
        self, name: str, values: Sequence[Any], speed: float = 0.1, forms: Sequence[str] = ()
    ) -> Any:
        """Edit ints or floats, four to a line. Those that are left alone keep every digit."""
        if (edit := self.one_of_numbers(name, values, speed, forms)) is None:
            return None
        index, new = edit
        return [*values[:index], new, *values[index + 1 :]]

    def one_of_numbers(
        self, name: str, values: Sequence[float], speed: float = 0.1, forms: Sequence[str] = ()
    ) -> tuple[int, float] | None:
        """Show `numbers`, and return the index and the new value of the one that was edited."""
        key, edited = self.label(name), None
        across = min(len(values), 4) or 1
        width = (imgui.get_content_region_avail().x - 3 * (across - 1)) / across
        imgui.begin_group()
        for index, value in enumerate(values):
            if index % across:
                imgui.same_line(0, 3)
            imgui.set_next_item_width(width)
            is_mixed = bool(self._mixed) and self._mixed[index % len(self._mixed)]
            new: float
            if isinstance(value, float):
                exact = imgui.SliderFlags_.no_round_to_format
                form = _MIXED if is_mixed else forms[index] if forms else "%.6g"
                changed, new = imgui.drag_float(f"{key}{index}", value, speed, 0, 0, form, exact)
                new = float(f"{new:.6g}")
            elif abs(value) < 2**31:
                form = _MIXED if is_mixed else "%d"
                changed, new = imgui.drag_int(f"{key}{index}", value, max(speed, 0.1), 0, 0, form)
            else:  # too large for ImGui's own integers
                typed = self.line(f"{key}{index}", str(value))
                changed = bool(typed and typed.removeprefix("-").isdecimal())
                new = int(typed) if changed else value
            self.mark(f"{name}.{index}")
            # Entering the number that is shown is a change too, for the others that it stands for.
            is_entered = imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)
            if changed or (is_mixed and is_entered):
                edited = index, new
        imgui.end_group()
        return edited

    def number(self, name: str, value: float, speed: float = 0.1) -> Any:
        edited = self.numbers(name, [value], speed)
        return edited and edited[0]

    def line(self, key: str, value: str) -> Any:
        """Edit text, and return it once the user has finished."""
        slot = imgui.get_id(key)
        changed, draft = imgui.input_text(
            key, printable(value), imgui.InputTextFlags_.auto_select_all
        )
        if changed:
            self._drafts[slot] = draft
        if imgui.is_item_active() or self._drafts.get(slot, value) == value:
            return None
        return self._drafts.pop(slot)

    def string(self, name: str, value: str) -> Any:
        edited = self.line(self.label(name), f"({_MIXED})" if self._mixed else value)
        self.mark(name)
        return edited

    def search(self, name: str, text: str, hint: str = "Search", width: float = -1) -> str:
        """Return the text of a search field, as it is typed."""
        imgui.set_next_item_width(width)
        text = imgui.input_text_with_hint(f"##{name}", f"\uf002  {hint}", text)[1]
        self.mark(name)
        return text

    def choice(self, name: str, current: str, options: Sequence[str]) -> int | None:
        """Return the index of the option that was picked. A long menu has a search."""
        current = f"({_MIXED})" if self._mixed else current
        shown = printable(current).replace("#", "#\u200b")
        if not imgui.begin_combo(self.label(name), shown, imgui.ComboFlags_.height_largest):
            self.mark(name)
            return None
        picked, listed, is_long = None, list(range(len(options))), len(options) >= _SEARCH_FROM
        if is_long:
            if imgui.is_window_appearing():
                self._option_search = ""
                imgui.set_keyboard_focus_here()
            self._option_search = self.search(f"{name} search", self._option_search)
            listed = [index for index in listed if matches(self._option_search, options[index])]
            if listed and imgui.is_key_pressed(imgui.Key.enter, False):
                picked = listed[0]
            lines = min(len(options), _MOST_LINES)
            imgui.begin_child("options", (0, lines * imgui.get_text_line_height_with_spacing()))
        for index in (listed[line] for line in self.rows(len(listed))):
            imgui.push_id(index)
            if self.row(f"{name}={options[index]}", options[index], options[index] == current):
                picked = index
            imgui.pop_id()
        if is_long:
            imgui.end_child()
        if picked is not None:
            imgui.close_current_popup()
        imgui.end_combo()
        return picked
