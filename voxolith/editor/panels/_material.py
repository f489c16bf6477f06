"""The material of the brush's color: glass, metal, glow or liquid."""

import dataclasses
from functools import partial
from typing import Any

from imgui_bundle import imgui

from ...model import PLAIN
from .._widgets import DIM
from .._workbench import Workbench

_LOOKS = ("metallic", "roughness", "emission", "opacity", "unlit", "liquid")
_PRESETS: dict[str, dict[str, Any]] = {
    "Matt": {},
    "Metal": {"metallic": 1.0, "roughness": 0.3},
    "Glass": {"opacity": 0.35, "roughness": 0.1},
    "Glow": {"emission": 4.0},
    "Water": {"opacity": 0.7, "roughness": 0.1, "liquid": True},
}
_SLIDERS = {"metallic": 1, "roughness": 1, "opacity": 1, "emission": 16, "hardness": 10}


def material_button(editor: Workbench) -> None:
    """Show a button that opens the brush's material, and stay on its line."""
    value, palette, ui = editor.viewport.brushes.value, editor.app.voxels.palette, editor.ui
    if not 1 <= value <= len(palette) or palette[value].block is not None:
        return
    if ui.button("Palette/Material", "Material"):
        imgui.open_popup("material")
    imgui.set_next_window_size((300, 0))
    if imgui.begin_popup("material"):
        _fields(editor, value)
        imgui.end_popup()
    imgui.same_line()


def _fields(editor: Workbench, value: int) -> None:
    ui, material = editor.ui, editor.app.voxels.palette[value].material or PLAIN

    def put(**fields: Any) -> None:
        editor.change("Set material", editor.session.set_material, value, **fields)

    for name, preset in _PRESETS.items():
        wanted = {key: preset.get(key, getattr(PLAIN, key)) for key in _LOOKS}
        if ui.button(
            f"Material/{name}", name, on=dataclasses.replace(material, **wanted) == material
        ):
            editor.later(partial(_choose, editor, value, wanted))
        imgui.same_line(0, 3)
    imgui.new_line()
    for key, most in _SLIDERS.items():
        new = ui.slider(f"Material/{key.title()}", min(getattr(material, key), most), 0, most)
        if new is not None:
            put(**{key: round(new, 2)})
    for key in ("liquid", "unlit"):
        if (on := ui.check(f"Material/{key.title()}", getattr(material, key))) is not None:
            put(**{key: on})
    ui.text(
        "For every voxel of this colour. Under voxel light, a glow lights its surroundings.", DIM
    )


def _choose(editor: Workbench, value: int, wanted: dict[str, Any]) -> None:
    """Set only the fields that differ from the color's own, so that the file stays short."""
    session = editor.session
    with session.step("Set material"):
        session.set_material(value, **dict.fromkeys(wanted))
        own = editor.app.voxels.palette[value].material or PLAIN
        session.set_material(value, **{k: v for k, v in wanted.items() if getattr(own, k) != v})
