"""The Region menu. Its keys work while the Region tool is in use."""

from collections.abc import Callable
from pathlib import Path

from ._action import NUDGE_STEPS, Action
from ._dialogs import FileChooser
from ._region_tool import RegionTool
from ._widgets import Widgets
from ._workbench import Workbench

Run = Callable[[Workbench], object]


def _tool(editor: Workbench) -> RegionTool:
    return editor.viewport.voxel_tools.region


def _selected(editor: Workbench) -> bool:
    return editor.session.region is not None


def _held(editor: Workbench) -> bool:
    return _selected(editor) or _tool(editor).waiting is not None


def _action(name: str, keys: str, run: Run, enabled: Run = _selected, **options: bool) -> Action:
    def with_the_tool(editor: Workbench) -> None:
        if editor.viewport.tool != "Region":
            editor.viewport.use("Region")
        run(editor)

    return Action(name, keys, with_the_tool, enabled, tool="Region", **options)  # type: ignore[arg-type]


def _copy(editor: Workbench) -> None:
    editor.session.copy_region()
    _tool(editor).was_copied_last = True
    if region := editor.session.region:
        editor.session.report("Copied {} by {} by {} cells".format(*region.size))


def _cut(editor: Workbench) -> None:
    editor.session.cut_region()
    _tool(editor).was_copied_last = True


def _fill(editor: Workbench) -> None:
    with editor.session.step("Fill the region"):
        editor.session.fill_region(editor.viewport.brushes.color())


def _replace(editor: Workbench) -> None:
    _tool(editor).waiting = "replace"


def _save(editor: Workbench) -> None:
    place = False

    def options(ui: Widgets) -> None:
        nonlocal place
        place ^= ui.check("Dialog/Put the stamp in place of the cells", place) is not None
        ui.tip("What a .vox file cannot hold, such as blocks, is kept as the stamp's edits")

    def accept(path: Path) -> None:
        item = editor.session.save_region(path, place=place)
        editor.session.report(f"Saved {path}")
        editor.assets.enter(path.parent)
        if item is not None:
            editor.session.select(item)
            editor.viewport.use("Move")

    editor.files.dialog = FileChooser(
        "Save as a stamp",
        editor.assets.folder,
        (".vox",),
        accept,
        name="stamp.vox",
        options=options,
    )


def _nudge(name: str, key: str, step: tuple[int, int, int]) -> Action:
    def run(editor: Workbench) -> None:
        editor.session.move_region(editor.navigator.grid_step(*step))

    return _action(f"Nudge region {name}", key, run, repeats=True)


# fmt: off
REGION_MENU = [
    _action("Copy region", "Ctrl+C", _copy),
    _action("Cut region", "Ctrl+X", _cut),
    _action("Paste region", "Ctrl+V", lambda e: _tool(e).start_pasting(),
            lambda e: e.session.copied_region),
    _action("Turn region", "O", lambda e: _tool(e).turn(), _held, starts_group=True),
    _action("Mirror region in x", "M", lambda e: _tool(e).mirror("x"), _held),
    _action("Mirror region in z", "Shift+M", lambda e: _tool(e).mirror("z"), _held),
    _action("Fill region", "Enter", _fill, starts_group=True),
    _action("Replace in region", "Shift+Enter", _replace),
    _action("Erase region", "Delete Backspace", lambda e: e.session.erase_region()),
    _action("Save region as a stamp...", "", _save, starts_group=True),
    _action("Deselect region", "Esc", lambda e: _tool(e).let_go(), _held),
]
REGION_NUDGES = [_nudge(*each) for each in NUDGE_STEPS]
# fmt: on
