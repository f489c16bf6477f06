"""The menu bar, the toolbar, the present tool's options and the status bar."""

from imgui_bundle import imgui

from ...scene.cells import MIRROR_X, QUARTERS
from .._action import Action
from .._actions import ACTIONS, MENUS
from .._gizmo import Gizmo
from .._viewport import HINTS
from .._widgets import FLOATING, printable
from .._workbench import Workbench
from . import _voxel_options

_TOOLBAR = (("Save", "Undo", "Redo"), ("Select", *Gizmo.TOOLS), ("Place",))
_VOXEL_TOOLS = ("Build", "Erase", "Paint", "Fill", "Pick", "Sculpt", "Region")
_ROOM_FOR_CAPTIONS = 1100  # the window's width


def _caption(editor: Workbench, action: Action) -> str:
    step = {"Undo": editor.session.undo_label, "Redo": editor.session.redo_label}.get(action.name)
    return f"{action.name}: {printable(step).replace('#', '')}" if step else action.name


def menus(editor: Workbench) -> None:
    if not imgui.begin_main_menu_bar():
        return
    for title, actions in MENUS.items():
        if not imgui.begin_menu(title):
            editor.ui.mark(title)
            continue
        for action in actions:
            if action.starts_group:
                imgui.separator()
            keys, enabled = action.shortcut, bool(action.enabled(editor))
            if imgui.menu_item(_caption(editor, action), keys, action.checked(editor), enabled)[0]:
                action.trigger(editor)
            editor.ui.mark(f"{title}/{action.name}")
        imgui.end_menu()
    imgui.end_main_menu_bar()


def toolbar(editor: Workbench) -> None:
    roomy = editor.gui.size[0] >= _ROOM_FOR_CAPTIONS
    for group in (*_TOOLBAR, _VOXEL_TOOLS, ("Play",)):
        for name in group:
            action = ACTIONS[name]
            caption = f"{action.icon}  {name}" if roomy and group != _TOOLBAR[0] else action.icon
            imgui.begin_disabled(not action.enabled(editor))
            if editor.ui.button(name, caption, on=action.checked(editor)):
                action.trigger(editor)
            imgui.end_disabled()
            if imgui.is_item_hovered():
                editor.ui.tip(f"{_caption(editor, action)}  ({action.shortcut})")
            imgui.same_line(0, 18 if name == group[-1] else 3)


def tool_options(editor: Workbench, x: float, y: float) -> None:
    tool = editor.viewport.tool
    if tool in ("Select", "Pick"):
        return
    imgui.set_next_window_pos((x, y))
    imgui.set_next_window_bg_alpha(0.9)
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 4)
    imgui.push_style_var(imgui.StyleVar_.window_padding, (5, 5))
    imgui.begin("Tool options", None, FLOATING)
    imgui.pop_style_var(2)
    if tool in Gizmo.TOOLS:
        _gizmo_options(editor, tool)
    elif tool == "Place":
        _place_options(editor)
    else:
        _voxel_options.draw(editor, tool)
    imgui.end()


def _amount(editor: Workbench, name: str, value: float, form: str, most: float) -> float:
    imgui.set_next_item_width(84)
    clamp = imgui.SliderFlags_.always_clamp
    changed, new = imgui.drag_float(f"##{name}", value, value / 100, 0.001, most, form, clamp)
    editor.ui.mark(name)
    return float(f"{new:.4g}") if changed else value


def _gizmo_options(editor: Workbench, tool: str) -> None:
    gizmo, ui = editor.viewport.gizmo, editor.ui
    gizmo.snap ^= ui.button("Snap", "\uf076  Snap", on=gizmo.snap)
    imgui.same_line(0, 3)
    form = "%.4g\u00b0" if tool == "Rotate" else "%.4g"
    gizmo.steps[tool] = _amount(editor, "Snap step", gizmo.steps[tool], form, 180)
    if tool != "Scale":
        imgui.same_line()
        gizmo.local ^= ui.button("Local axes", on=gizmo.local)


def _place_options(editor: Workbench) -> None:
    placer, ui = editor.viewport.placer, editor.ui
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(printable(placer.source.name if placer.source else "Choose an asset"))
    if placer.source is None:
        return
    if placer.is_voxel:
        for name, stamp in (("Stamp", True), ("Instance", False)):
            imgui.same_line(0, 8 if stamp else 3)
            if ui.button(f"As {name}", name, on=placer.as_stamp == stamp):
                placer.as_stamp = stamp
            ui.tip("Part of the world's voxels" if stamp else "Free to turn and scale")
    imgui.same_line(0, 12)
    if ui.button("Turn", f"\uf2f9  {90 * (placer.orientation & QUARTERS)}\u00b0", width=62):
        placer.turn()
    imgui.same_line(0, 3)
    if ui.button("Mirror", on=bool(placer.orientation & MIRROR_X)):
        placer.mirror()
    if not placer.stamps:
        imgui.same_line()
        placer.scale = _amount(editor, "Place scale", placer.scale, "scale %.4g", 1e4)


def _under_the_brush(editor: Workbench) -> str:
    tools, terrain = editor.viewport.voxel_tools, editor.session.terrain
    if (ground := tools.sculptor.cell) is None or terrain is None:
        return str(ground or tools.brushes.cell or "")
    height = ground[1] + 1 - terrain["sea_level"]
    return f"{ground}, {abs(height)} {'below' if height < 0 else 'above'} the sea"


def status(editor: Workbench) -> None:
    viewport, session = editor.viewport, editor.session
    imgui.text_disabled(f"{HINTS[viewport.tool]}   Right-drag orbits. F1 lists the shortcuts.")
    cell = f"{place}      " if (place := _under_the_brush(editor)) else ""
    text = printable(f"{cell}{session.title}{' (not saved)' if session.dirty else ''}")
    imgui.same_line()
    spare = imgui.get_content_region_avail().x - imgui.calc_text_size(text).x
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))
    imgui.text_unformatted(text)


def way_back(editor: Workbench) -> None:
    """Say how to return to the panels."""
    middle = editor.gui.size[0] / 2  # a game's text begins in the corner
    imgui.set_next_window_pos((middle, 8), imgui.Cond_.always, (0.5, 0))
    imgui.set_next_window_bg_alpha(0.6)
    imgui.begin("Way back", None, FLOATING | imgui.WindowFlags_.no_inputs)
    keys = "" if editor.session.game else "WASD walks, Space jumps, "
    playing = f"Playing: {keys}F6 respawns, Esc returns to the editor"
    imgui.text_unformatted(playing if editor.session.playing else "Tab shows the editor")
    editor.ui.mark("Way back")
    imgui.end()
