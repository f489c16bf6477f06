"""The scene's colours: choose the brush's, add one, or recolour every voxel that has one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from imgui_bundle import imgui

from ...model import PLAIN, Role, RoleMaterial
from ...scene.editing import hex_color
from .._brushes import FIRST_COLOR
from .._widgets import DIM
from .._workbench import Workbench
from ._material import material_button

_SWATCH, _GAP = 20, 3  # pixels
_STARTERS = ("6a9f4b", "7a5638", "8c8f96", "d9c58b", "4a90c8", "b5483a", "f0ece2", "2b2d33")
_C = imgui.ColorEditFlags_


def _look(role: Role) -> tuple[str, RoleMaterial]:
    return _hex(role.color), role.material or PLAIN


class Palette:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._new = [0.75, 0.6, 0.4]
        self._draft: list[float] | None = None  # of the brush's colour, while it is typed or picked
        self._key: object = None
        self._values: dict[tuple[str, RoleMaterial], int] = {}  # the first with each look
        self._swatches: list[int] = []
        self._loose = "", 0  # the instances' colour that is chosen, and the brush's at the time

    def draw(self) -> None:
        editor, ui, brushes = self._editor, self._editor.ui, self._editor.viewport.brushes
        palette, loose = editor.app.voxels.palette, editor.session.instance_colors
        if self._key != (key := (palette, palette.revision)):
            self._key, self._values = key, {}
            for value, role in enumerate(palette, 1):
                if role.block is None:  # blocks have a tab of their own
                    self._values.setdefault(_look(role), value)
            self._swatches = list(self._values.values())
        if self._loose[0] not in loose or self._loose[1] != brushes.value:
            self._loose = "", 0
        held = palette[brushes.value] if 1 <= brushes.value <= len(palette) else None
        held = held if held is not None and held.block is None else None
        self._brush_color(list(held.color) if held else _rgb(FIRST_COLOR))
        if ui.button("Palette/New", "+  New"):
            imgui.open_popup("new colour")
        self._new_color()
        imgui.same_line()
        material_button(editor)
        if original := self._loose[0]:
            self._recolor(_rgb(loose[original]), partial(editor.session.recolor, original))
        elif held is not None:
            self._recolor(list(held.color), self._recolor_brush)
        else:
            imgui.new_line()
        imgui.begin_child("swatches")
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (_GAP, _GAP))
        chosen = self._values.get(_look(held)) if held and not original else None
        for value in (self._swatches[index] for index in self._grid(len(self._swatches))):
            role = palette[value]
            if self._swatch(value, role.color, f"{value}: {role.name or role.id}", value == chosen):
                brushes.value, self._loose = value, ("", 0)
        if names := list(loose):
            ui.text("In instances", DIM)
        for name in (names[index] for index in self._grid(len(names))):
            if self._swatch(name[1:] + " loose", _rgb(loose[name]), name, name == original):
                self._loose = name, brushes.value
        imgui.pop_style_var()
        imgui.end_child()

    def _brush_color(self, rgb: list[float]) -> None:
        """Choose the brush's colour by its digits or with a picker. No voxel changes."""
        editor, ui = self._editor, self._editor.ui
        key = ui.label("Palette/Brush")
        imgui.set_next_item_width(-imgui.get_frame_height() - _GAP)
        typed = ui.line(key, _hex(self._draft or rgb))
        ui.mark("Palette/Brush")
        ui.tip("The colour to build and paint with, such as #ffcc88 or orange")
        if typed is not None:
            editor.attempt(self._take, typed)
        imgui.same_line(0, _GAP)
        if imgui.color_button("##brush", [*(self._draft or rgb), 1], _C.no_tooltip):
            imgui.open_popup("brush")
        ui.mark("Palette/Picker")
        if imgui.begin_popup("brush"):
            self._draft = self._picker("Palette/Shade", self._draft or rgb) or self._draft
            imgui.end_popup()
        elif self._draft is not None:  # only the last shade joins the palette
            editor.attempt(self._take, _hex(self._draft))
            self._draft = None

    def _take(self, color: str) -> None:
        """Give the brush a colour, which is added unless the palette shows it already."""
        editor, wanted = self._editor, hex_color(color.strip())
        known = self._values.get((wanted, PLAIN))
        editor.viewport.brushes.value = known or editor.session.add_color(wanted)
        self._loose = "", 0

    def _picker(self, name: str, rgb: list[float]) -> list[float] | None:
        imgui.set_next_item_width(200)
        changed, new = imgui.color_picker3("##picker", rgb, _C.no_inputs | _C.no_side_preview)
        self._editor.ui.mark(name)
        imgui.set_next_item_width(200)
        typed = self._editor.ui.line("##digits", _hex(rgb))
        self._editor.ui.mark(f"{name} digits")
        if typed is not None and (color := self._editor.attempt(hex_color, typed.strip())):
            return _rgb(color)
        return list(new) if changed else None

    def _recolor(self, rgb: list[float], command: Callable[[str], object]) -> None:
        editor, ui = self._editor, self._editor.ui
        if ui.button("Palette/Recolour", "Recolour all..."):
            imgui.open_popup("recolour")
        ui.tip("Changes every voxel that has this colour")
        if imgui.begin_popup("recolour"):
            ui.text("Every voxel of this colour becomes:", DIM)
            if new := self._picker("Recolour/Shade", rgb):
                editor.change("Recolour", command, _hex(new))
            imgui.end_popup()

    def _recolor_brush(self, color: str) -> None:
        self._editor.session.set_color(self._editor.viewport.brushes.value, color)

    def _grid(self, count: int) -> Iterator[int]:
        """Yield the numbers of the swatches in view, each with the cursor at its place."""
        across = max(int((imgui.get_content_region_avail().x + _GAP) // (_SWATCH + _GAP)), 1)
        for line in self._editor.ui.rows(-(-count // across)):
            for index in range(line * across, min((line + 1) * across, count)):
                if index % across:
                    imgui.same_line()
                yield index

    def _swatch(self, key: object, rgb: Sequence[float], tip: str, lit: bool) -> bool:
        ui, flags = self._editor.ui, _C.no_tooltip | _C.no_drag_drop
        clicked = imgui.color_button(f"##{key}", [*rgb, 1], flags, (_SWATCH, _SWATCH))
        ui.mark(f"Palette/{key}")
        ui.tip(tip)
        if lit:
            corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
            for ink, thickness in ((0xFF000000, 5.0), (0xFFFFFFFF, 2.5)):
                imgui.get_window_draw_list().add_rect(*corners, ink, thickness=thickness)
        return clicked

    def _new_color(self) -> None:
        editor = self._editor
        if imgui.begin_popup("new colour"):
            self._new = self._picker("New/Shade", self._new) or self._new
            for index, color in enumerate(_STARTERS):
                rgb = _rgb(color)
                if imgui.color_button(color, [*rgb, 1], _C.no_tooltip, (22, 22)):
                    self._new = rgb
                editor.ui.mark(f"Palette/#{color}")
                if index < len(_STARTERS) - 1:
                    imgui.same_line(0, _GAP)
            if editor.ui.button("Palette/Add", "Add", on=True, width=200):
                editor.attempt(self._take, _hex(self._new))
                imgui.close_current_popup()
            imgui.end_popup()


def _rgb(color: str) -> list[float]:
    return [part / 255 for part in bytes.fromhex(color.lstrip("#"))]


def _hex(rgb: Sequence[float]) -> str:
    return "#" + bytes(round(min(max(part, 0), 1) * 255) for part in rgb).hex()
