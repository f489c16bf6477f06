"""Everything that a menu item, toolbar button or shortcut does. The help is made from this too."""

from collections.abc import Callable, Iterator
from functools import partial

from imgui_bundle import imgui

from ._action import Action
from ._item_actions import ADD_MENU, EDIT_ITEMS, NUDGES
from ._region_actions import REGION_MENU, REGION_NUDGES
from ._workbench import Workbench


def _escape(editor: Workbench) -> None:
    if editor.session.playing:
        editor.viewport.toggle_play()
    elif not editor.viewport.selects:
        editor.viewport.use("Move")
    elif editor.visible:
        editor.session.select()


def _restore_view(editor: Workbench) -> None:
    editor.session.restore_camera()
    editor.navigator.find_pivot()


def _tool(name: str, key: str, icon: str, starts_group: bool = False) -> Action:
    return Action(
        name,
        key,
        lambda e: e.viewport.use(name),
        checked=lambda e: e.viewport.tool == name,
        icon=icon,
        starts_group=starts_group,
    )


def _overlay(name: str, key: str, starts_group: bool = False) -> Action:
    return Action(
        name,
        key,
        lambda e: e.overlays.toggle(name),
        checked=lambda e: name in e.overlays.shown,
        starts_group=starts_group,
    )


def _switch(name: str, key: str, owner: Callable[[Workbench], object], flag: str) -> Action:
    return Action(
        name,
        key,
        lambda e: setattr(owner(e), flag, not getattr(owner(e), flag)),
        checked=lambda e: getattr(owner(e), flag),
        always=flag == "visible",
    )


def _zoom_ui(name: str, key: str, by: float) -> Action:
    return Action(name, key, lambda e: setattr(e.gui, "zoom", e.gui.zoom + by))


_file = partial(Action, while_typing=True)

# fmt: off
MENUS: dict[str, list[Action]] = {
    "File": [
        _file("New", "Ctrl+N", lambda e: e.files.new()),
        _file("Open...", "Ctrl+O", lambda e: e.files.open()),
        _file("Save", "Ctrl+S", lambda e: e.files.save(), icon="\uf0c7", starts_group=True),
        _file("Save as...", "Ctrl+Shift+S", lambda e: e.files.save_as()),
        _file("Export...", "Ctrl+E", lambda e: e.files.export(), starts_group=True),
        _file("Screenshot", "F12", lambda e: e.files.screenshot(), always=True),
        _file("Quit", "Ctrl+Q", lambda e: e.files.quit(), starts_group=True),
    ],
    "Edit": [
        Action("Undo", "Ctrl+Z", lambda e: e.session.undo(), lambda e: e.session.undo_label,
               icon="\uf0e2", repeats=True),
        Action("Redo", "Ctrl+Y Ctrl+Shift+Z", lambda e: e.session.redo(),
               lambda e: e.session.redo_label, icon="\uf01e", repeats=True),
        *EDIT_ITEMS,
        Action("Deselect or stop", "Esc", _escape, always=True),
    ],
    "Add": ADD_MENU,
    "Tools": [
        _tool("Select", "Q", "\uf245"),
        _tool("Move", "W", "\uf0b2"), _tool("Rotate", "E", "\uf2f1"), _tool("Scale", "R", "\uf424"),
        _tool("Place", "T", "\uf5bf", True),
        _tool("Build", "B", "\uf1b2", True), _tool("Erase", "X", "\uf12d"),
        _tool("Paint", "P", "\uf1fc"), _tool("Pick", "I", "\uf1fb"),
        _tool("Fill", "Y", "\uf576"), _tool("Sculpt", "U", "\uf6fc"),
        _tool("Region", "V", "\uf5cb"),
        Action("Smaller brush", "[", lambda e: e.viewport.grow_brush(-1), repeats=True,
               starts_group=True),
        Action("Larger brush", "]", lambda e: e.viewport.grow_brush(1), repeats=True),
        _switch("Snap", "N", lambda e: e.viewport.gizmo, "snap"),
        Action("Play", "F5", lambda e: e.viewport.toggle_play(), icon="\uf04b", always=True,
               while_typing=True, starts_group=True),
        Action("Play from here", "Shift+F5", lambda e: e.viewport.toggle_play(from_here=True)),
        Action("Respawn", "F6", lambda e: e.session.respawn(), lambda e: e.session.playing,
               always=True),
    ],
    "Region": REGION_MENU,
    "View": [
        Action("Frame selection", "F", lambda e: e.viewport.frame_selection()),
        Action("Frame all", "Home", lambda e: e.viewport.frame_all()),
        Action("Front", "1", lambda e: e.navigator.face(0, 0)),
        Action("Side", "3", lambda e: e.navigator.face(90, 0)),
        Action("Top", "7", lambda e: e.navigator.face(0, 90)),
        _switch("Orthographic", "5", lambda e: e.navigator, "orthographic"),
        _overlay("Grid", "G", True), _overlay("Axes", "Shift+G"), _overlay("Bounds", "Shift+B"),
        _overlay("Anchors", "Shift+A"), _overlay("Skeletons", "J"), _overlay("Wireframe", "Z"),
        _overlay("Markers", "Shift+H"),
        Action("Keep this view in the scene", "", lambda e: e.session.store_camera(),
               starts_group=True),
        Action("Go to the scene's view", "0", _restore_view),
        _switch("Panels", "Tab", lambda e: e, "visible"),
        _zoom_ui("Larger panels", "Ctrl+=", 0.25), _zoom_ui("Smaller panels", "Ctrl+-", -0.25),
    ],
    "Help": [Action("Shortcuts", "F1", lambda e: e.files.help(_shortcuts()))],
}
# fmt: on
MOUSE = {
    "Select; with Ctrl, add or remove": "Click",
    "Select with a box": "Ctrl+drag",
    "Orbit": "Right-drag, Alt+drag",
    "Pan": "Middle-drag, Shift+drag",
    "Zoom": "Wheel",
    "Fly; Shift is faster": "Right button + WASD, Q, E",
    "Switch snapping while dragging": "Ctrl",
    "Cancel a drag": "Esc",
}
_GROUPS = (*MENUS.values(), NUDGES, REGION_NUDGES)
ACTIONS = {action.name: action for group in _GROUPS for action in group}
_BY_MODIFIERS: dict[int, list[tuple[imgui.Key, Action]]] = {}
for _action in ACTIONS.values():
    for _held, _key in _action.chords:
        _BY_MODIFIERS.setdefault(_held, []).append((_key, _action))


def _shortcuts() -> dict[str, dict[str, str]]:
    groups = MENUS | {"Selection": NUDGES, "Region": REGION_MENU + REGION_NUDGES}
    return {
        title: {a.name: a.keys.replace(" ", ", ") for a in actions if a.keys}
        for title, actions in groups.items()
    } | {"Mouse": MOUSE}


def pressed(editor: Workbench) -> Iterator[Action]:
    """Yield the actions whose keys went down in this frame."""
    bound = _BY_MODIFIERS.get(editor.gui.io.key_mods, [])
    tool = editor.viewport.tool if editor.editing else None
    # Esc leaves a tool that has nothing of its own to let go of.
    own = {k for k, a in bound if a.tool == tool and (k != imgui.Key.escape or a.enabled(editor))}
    for key, action in bound:
        if action.tool != (tool if key in own else ""):
            continue
        if imgui.is_key_pressed(key, action.repeats) and (action.always or editor.editing):
            yield action
