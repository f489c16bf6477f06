"""The actions that add items, and that work on the selected ones."""

import math

import numpy as np

from ._action import NUDGE_STEPS, Action
from ._workbench import Workbench

_LIGHT_GAP = {"point": 2, "spot": 4}  # cells from the surface
_SENSOR = 4  # cells across


def _selected(editor: Workbench) -> bool:
    return bool(editor.session.selection)


def _choose(editor: Workbench, *ids: int) -> None:
    editor.session.select(*ids)
    if not editor.viewport.selects:
        editor.viewport.use("Move")


def _duplicate(editor: Workbench) -> None:
    """Put the copies beside the originals, where they can be seen."""
    session = editor.session
    bounds = session.bounds(*session.selection)
    width = 1 if bounds is None else int(np.ceil(bounds[1][0] - bounds[0][0])) + 1
    session.select(*session.duplicate(*session.topmost(*session.selection), offset=(width, 0, 0)))


def _copy(editor: Workbench) -> None:
    session = editor.session
    session.copy(*session.selection)
    editor.viewport.voxel_tools.region.was_copied_last = False
    session.report(
        f"Copied {session.copied_items:,} item{'' if session.copied_items == 1 else 's'}"
    )


def _cut(editor: Workbench) -> None:
    editor.session.cut(*editor.session.selection)
    editor.viewport.voxel_tools.region.was_copied_last = False


def _paste(editor: Workbench) -> None:
    if editor.session.copied_items and not editor.viewport.voxel_tools.region.was_copied_last:
        _choose(editor, *editor.session.paste(editor.viewport.spot().position.round().tolist()))
    else:
        editor.viewport.use("Region")
        editor.viewport.voxel_tools.region.start_pasting()


def _switch_kind(editor: Workbench) -> None:
    session = editor.session
    ids = dict.fromkeys([*session.selection, *session.descendants(*_groups(editor))])
    if not (items := [item for item in map(session.item, ids) if item.voxel]):
        raise ValueError("Only a .vox model can switch between stamp and instance")
    with session.step("Switch stamp and instance"):
        for item in items:
            (session.to_instance if item.kind == "stamp" else session.to_stamp)(item.id)


def _groups(editor: Workbench) -> list[int]:
    return [id for id in editor.session.selection if editor.session.item(id).kind == "group"]


def _ungroup(editor: Workbench) -> None:
    if not (groups := _groups(editor)):
        raise ValueError("Select a group to ungroup")
    editor.session.select(*editor.session.ungroup(*groups))


def _hide(editor: Workbench) -> None:
    session = editor.session
    is_hidden = session.item(session.selection[-1]).values["hidden"]
    session.set_all(session.selection, hidden=None if is_hidden else True)


def _is_placing(editor: Workbench) -> bool:
    return editor.viewport.tool == "Place" and editor.viewport.placer.source is not None


def _can_turn(editor: Workbench) -> bool:
    return _is_placing(editor) or _selected(editor)


def _turn(editor: Workbench) -> None:
    if _is_placing(editor):
        editor.viewport.placer.turn()
    else:
        editor.session.turn(editor.session.selection, -90)  # the way that the preview turns


def _mirror(editor: Workbench, axis: str) -> None:
    if _is_placing(editor):
        editor.viewport.placer.mirror(axis)
    else:
        editor.session.mirror(editor.session.selection, axis)


def _add_light(editor: Workbench, kind: str) -> None:
    position, normal = editor.viewport.spot()
    at = (position + normal * _LIGHT_GAP[kind]).round().tolist()
    _choose(editor, editor.session.add_light(at, type=kind))


def _on_cell(editor: Workbench) -> list[float]:
    """Return the middle of the floor of the open cell at the spot."""
    position, normal = editor.viewport.spot()
    x, y, z = position + normal * (0.5, 0, 0.5)
    return [math.floor(x) + 0.5, round(float(y), 3), math.floor(z) + 0.5]


def _on_floor(editor: Workbench) -> list[float]:
    """Like `_on_cell`, but a spot on a wall or a ceiling gives the floor below it."""
    position, normal = editor.viewport.spot()
    if normal[1] <= 0:
        x, y, z = position + normal * max(editor.session.player_height / 3, 0.5)
        x, z = math.floor(x) + 0.5, math.floor(z) + 0.5
        if floor := editor.app.voxels.raycast((x, y, z), (0, -1, 0), solid_only=True):
            return [x, round(float(y - floor.distance), 3), z]
    return _on_cell(editor)


def _add_sensor(editor: Workbench) -> None:
    middle = editor.viewport.spot().position.round() + np.array([0, _SENSOR / 2, 0])
    _choose(editor, editor.session.add_sensor(middle.tolist(), (_SENSOR,) * 3))


def _add_start(editor: Workbench) -> None:
    """Play mode uses only one, so the one that there is moves. It faces the way of the view."""
    session, (x, _, z) = editor.session, editor.navigator.view.axes[0]
    yaw = round(math.degrees(math.atan2(-z, x)) / 15) * 15
    if (id := session.player_start) is None:
        id = session.add_player_start(_on_floor(editor), yaw_degrees=yaw or None)
    else:
        half = math.radians(yaw) / 2
        rotation = (0, math.sin(half), 0, math.cos(half))
        session.set_transform(id, position=_on_floor(editor), rotation=rotation)
    _choose(editor, id)


def _nudge(name: str, key: str, step: tuple[int, int, int]) -> Action:
    def run(editor: Workbench) -> None:
        offset = editor.navigator.grid_step(*step)
        editor.session.move(editor.session.selection, offset)

    return Action(f"Nudge {name}", key, run, _selected, repeats=True)


# fmt: off
EDIT_ITEMS = [
    Action("Cut", "Ctrl+X", _cut, _selected, starts_group=True),
    Action("Copy", "Ctrl+C", _copy, _selected),
    Action("Paste", "Ctrl+V", _paste, lambda e: e.session.copied_items or e.session.copied_region),
    Action("Paste in place", "Ctrl+Shift+V", lambda e: _choose(e, *e.session.paste()),
           lambda e: e.session.copied_items),
    Action("Duplicate", "Ctrl+D", _duplicate, _selected),
    Action("Delete", "Delete Backspace", lambda e: e.session.delete(*e.session.selection),
           _selected),
    Action("Group", "Ctrl+G", lambda e: _choose(e, e.session.group(*e.session.selection)),
           _selected, starts_group=True),
    Action("Ungroup", "Ctrl+Shift+G", _ungroup, _selected),
    Action("Take out of its parent", "", lambda e: e.session.set_parent(e.session.selection, None),
           _selected),
    Action("Turn a quarter", "O", _turn, _can_turn, starts_group=True),
    Action("Mirror in x", "M", lambda e: _mirror(e, "x"), _can_turn),
    Action("Mirror in z", "Shift+M", lambda e: _mirror(e, "z"), _can_turn),
    Action("Stamp / instance", "K", _switch_kind, _selected),
    Action("Hide or show", "H", _hide, _selected),
    Action("Select all", "Ctrl+A", lambda e: e.session.select(*e.session.children(None)),
           starts_group=True),
]
ADD_MENU = [
    Action("Model from a file...", "Ctrl+I", lambda e: e.files.choose_asset()),
    Action("Point light", "L", lambda e: _add_light(e, "point"), starts_group=True),
    Action("Spot light", "Shift+L", lambda e: _add_light(e, "spot")),
    Action("Marker", "Shift+K", lambda e: _choose(e, e.session.add_marker(_on_cell(e))),
           starts_group=True),
    Action("Sensor", "Shift+T", _add_sensor),
    Action("Player start", "Shift+P", _add_start),
    Action("Empty group", "",
           lambda e: _choose(e, e.session.add_group(e.viewport.spot().position.round().tolist()))),
]
NUDGES = [_nudge(*each) for each in NUDGE_STEPS]
# fmt: on
