"""The options of the voxel tools, which float over the scene."""

from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from ...world import Box
from .. import _sculptor
from .._actions import ACTIONS
from .._brushes import LARGEST, SHAPES
from .._voxel_tools import MIRRORED
from .._widgets import printable
from .._workbench import Workbench
from ..session import SCULPT_MODES
from ._blocks import brush_states

_SLIDER = imgui.SliderFlags_.always_clamp | imgui.SliderFlags_.logarithmic
_SCULPT_TIPS = {
    "lower": "Below the sea's level it fills with water",
    "flatten": "To the height where the stroke begins",
    "clear": "Takes away trees, rocks and plants",
}
_REGION_BUTTONS = (
    {"Copy region": "Copy", "Cut region": "Cut", "Paste region": "Paste"},
    {"Turn region": "Turn", "Mirror region in x": "Flip x", "Mirror region in z": "Flip z"},
    {"Fill region": "Fill", "Replace in region": "Replace", "Erase region": "Erase"},
    {"Save region as a stamp...": "Stamp..."},
)


def draw(editor: Workbench, tool: str) -> None:
    if tool == "Region":
        _region(editor)
    elif tool == "Sculpt":
        _sculpting(editor)
    elif tool == "Fill":
        imgui.align_text_to_frame_padding()
        within = "the region" if editor.session.region else "128 cells"
        imgui.text_unformatted(f"Fills what is joined, within {within}")
    else:
        _brush(editor, tool)
    if tool in MIRRORED:
        _symmetry(editor)
    if tool == "Build":
        imgui.same_line(0, 12)
        session = editor.session
        session.attach_to_stamps ^= editor.ui.button("Join stamps", on=session.attach_to_stamps)
        editor.ui.tip("What is built on to a stamp becomes part of it, and moves with it")
    if tool in ("Build", "Paint", "Fill"):
        brush_states(editor)


def _brush(editor: Workbench, tool: str) -> None:
    brushes, ui = editor.viewport.brushes, editor.ui
    for shape in SHAPES:
        if ui.button(shape.title(), on=shape == brushes.shape):
            brushes.shape = shape
        imgui.same_line(0, 3)
    imgui.set_next_item_width(130)
    form = "depth %d" if brushes.shape == "rectangle" else "size %d"
    brushes.size = imgui.slider_int("##size", brushes.size, 1, LARGEST, form, _SLIDER)[1]
    ui.mark("Brush size")


def _sculpting(editor: Workbench) -> None:
    sculptor, ui = editor.viewport.voxel_tools.sculptor, editor.ui
    for mode in SCULPT_MODES:
        if ui.button(mode.title(), on=mode == sculptor.mode):
            sculptor.mode = mode
        ui.tip(_SCULPT_TIPS.get(mode))
        imgui.same_line(0, 3)
    imgui.set_next_item_width(100)
    most = _sculptor.LARGEST
    sculptor.size = imgui.slider_int("##width", sculptor.size, 1, most, "size %d", _SLIDER)[1]
    ui.mark("Sculpt size")
    if sculptor.mode == "clear":
        return
    imgui.same_line(0, 3)
    imgui.set_next_item_width(110)
    sculptor.strength = imgui.slider_float(
        "##strength", sculptor.strength, 0.2, _sculptor.STRONGEST, "strength %.1f", _SLIDER
    )[1]
    ui.mark("Sculpt strength")


def _symmetry(editor: Workbench) -> None:
    session, ui = editor.session, editor.ui
    for axis, name in ((0, "x"), (2, "z")):
        place = new = getattr(session.symmetry, name)
        if axis:
            imgui.same_line(0, 8)
        if ui.button(f"Mirror {name}", on=place is not None):
            new = None if place is not None else float(editor.viewport.middle()[axis])
        ui.tip("Repeats each stroke on the other side of a plane")
        if place is not None:
            imgui.same_line(0, 3)
            imgui.set_next_item_width(76)
            moved, to = imgui.drag_float(
                f"##mirror {name}",
                place,
                0.5,
                -1e6,
                1e6,
                f"{name} = %.1f",
                imgui.SliderFlags_.always_clamp,
            )
            ui.mark(f"Mirror {name} at")
            new = to if moved else new
        if new != place:
            if new is not None:  # it starts between two cells, and is dragged by halves
                new = round(new) if place is None else round(new * 2) / 2
            session.symmetry = replace(session.symmetry, **{name: new})


def _region(editor: Workbench) -> None:
    tool, ui, region = editor.viewport.voxel_tools.region, editor.ui, editor.session.region
    for group in _REGION_BUTTONS:
        for index, (name, caption) in enumerate(group.items()):
            action = ACTIONS[name]
            if index or group is not _REGION_BUTTONS[0]:
                imgui.same_line(0, 3 if index else 10)
            imgui.begin_disabled(not action.enabled(editor))
            if ui.button(name, caption, on=tool.waiting == caption.lower()):
                action.trigger(editor)
            imgui.end_disabled()
            ui.tip(f"{name}  ({action.shortcut})" if action.keys else name)
    if tool.waiting == "paste":
        tool.pastes_air ^= ui.button("Paste air", on=tool.pastes_air)
        ui.tip("The copy's empty cells erase what is there")
        _beside("Click to set it down. O turns it, M flips it, Esc cancels.")
    elif tool.waiting == "replace":
        imgui.text_unformatted("Click a voxel. All like it in the region take the brush's value.")
    else:
        for name, moves in (("Resize", False), ("Move cells", True)):
            if ui.button(name, on=tool.moves == moves):
                tool.moves = moves
            ui.tip("What the handles do. Ctrl switches while it is held.")
            imgui.same_line(0, 10 if moves else 3)
        tool.takes_all_above ^= ui.button("All above", on=tool.takes_all_above)
        ui.tip("A drag over the ground selects what stands on it, and not the ground")
        if region is not None:
            _region_numbers(editor, region)


def _beside(text: str) -> None:
    imgui.same_line()
    imgui.text_unformatted(printable(text))


def _region_numbers(editor: Workbench, region: Box) -> None:
    numbers = {"at": list(region.lo), "size": list(region.size)}
    for name, values in numbers.items():
        _beside(name)
        imgui.same_line(0, 4)
        imgui.set_next_item_width(122)
        changed, numbers[name] = imgui.drag_int3(f"##region {name}", values, 0.1)
        editor.ui.mark(f"Region/{name}")
        if changed:
            far = np.add(numbers["at"], np.maximum(numbers["size"], 1))
            editor.attempt(editor.session.select_region, Box(numbers["at"], far))
