"""The scene's colours: choose the brush's, add one, or recolour every voxel that has one."""

from collections.abc import Iterator, Sequence

from imgui_bundle import imgui

from .._widgets import DIM
from .._workbench import Workbench
from ._material import material_button

_SWATCH, _GAP = 20, 3  # pixels
_STARTERS = ("6a9f4b", "7a5638", "8c8f96", "d9c58b", "4a90c8", "b5483a", "f0ece2", "2b2d33")
_C = imgui.ColorEditFlags_


class Palette:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._new = [0.75, 0.6, 0.4]
        self._colors: tuple[object, list[int]] = (None, [])
        self._loose = "", 0  # the instances' colour that is chosen, and the brush's at the time

    def draw(self) -> None:
        editor, ui, brushes = self._editor, self._editor.ui, self._editor.viewport.brushes
        palette = editor.app.voxels.palette
        if ui.button("Palette/New", "+  New"):
            imgui.open_popup("new colour")
        self._new_color()
        imgui.same_line()
        material_button(editor)
        loose = editor.session.instance_colors
        if self._loose[0] not in loose or self._loose[1] != brushes.value:
            self._loose = "", 0
        chosen = self._loose[0]
        if self._colors[0] != (key := (palette, palette.revision)):
            self._colors = key, [v for v, role in enumerate(palette, 1) if role.block is None]
        colors = self._colors[1]  # blocks have a tab of their own
        if chosen or brushes.value in colors:
            imgui.set_next_item_width(-1)
            color = _rgb(loose[chosen]) if chosen else list(palette[brushes.value].color)
            changed, rgb = imgui.color_edit3("##recolour", color, _C.display_hex)
            ui.mark("Palette/Recolour")
            ui.tip("Recolours every voxel that has this colour")
            if changed and chosen:
                editor.change("Recolour", editor.session.recolor, chosen, _hex(rgb))
            elif changed:
                editor.change("Recolour", editor.session.set_color, brushes.value, _hex(rgb))
        else:
            ui.text("or choose the brush's colour", DIM)
        imgui.begin_child("swatches")
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (_GAP, _GAP))
        for index in self._grid(len(colors)):
            role, value = palette[colors[index]], colors[index]
            lit = value == brushes.value and not chosen
            if self._swatch(value, role.color, f"{value}: {role.name or role.id}", lit):
                brushes.value, self._loose = value, ("", 0)
        if names := list(loose):
            ui.text("In instances", DIM)
        for name in (names[index] for index in self._grid(len(names))):
            if self._swatch(name[1:] + " loose", _rgb(loose[name]), name, name == chosen):
                self._loose = name, brushes.value
        imgui.pop_style_var()
        imgui.end_child()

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
            imgui.set_next_item_width(200)
            flags = _C.display_hex | _C.no_side_preview
            self._new = list(imgui.color_picker3("##new", self._new, flags)[1])
            for index, color in enumerate(_STARTERS):
                rgb = _rgb(color)
                if imgui.color_button(color, [*rgb, 1], _C.no_tooltip, (22, 22)):
                    self._new = rgb
                editor.ui.mark(f"Palette/#{color}")
                if index < len(_STARTERS) - 1:
                    imgui.same_line(0, _GAP)
            if editor.ui.button("Palette/Add", "Add", on=True, width=200):
                if value := editor.attempt(editor.session.add_color, _hex(self._new)):
                    editor.viewport.brushes.value = value
                imgui.close_current_popup()
            imgui.end_popup()


def _rgb(color: str) -> list[float]:
    return [part / 255 for part in bytes.fromhex(color.lstrip("#"))]


def _hex(rgb: list[float]) -> str:
    return "#" + bytes(round(min(max(part, 0), 1) * 255) for part in rgb).hex()
