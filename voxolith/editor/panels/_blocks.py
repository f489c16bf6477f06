"""The blocks to build with, the brush's states, and the block that was last picked in the scene."""

import json
from functools import partial

from imgui_bundle import imgui

from ...blocks import Block
from ...model import Role
from ...world import Cell
from .._brushes import AIMED
from .._voxel_tools import TAKE_VALUE
from .._widgets import DIM, matches, printable
from .._workbench import Workbench
from ..session import Field
from ._components import draw_fields

_ICON, _PAD, _GAP = 32, 2, 3  # pixels
_AUTOMATIC = "as aimed"
_SEARCH_FROM = 15  # blocks
_NO_BLOCKS = (
    "There are no blocks. To build with those that a game adds to app.blocks, "
    "start the editor as: voxolith view --game game.py"
)


class BlocksPanel:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._search = ""
        self._icons: dict[str, tuple[Role, imgui.ImTextureRef]] = {}

    def draw(self) -> None:
        ui, voxels = self._editor.ui, self._editor.app.voxels
        if not voxels.palette.has_blocks:
            ui.text(_NO_BLOCKS, DIM)
            return
        blocks = list(voxels.blocks)
        if len(blocks) >= _SEARCH_FROM:
            self._search = ui.search("Blocks/Search", self._search)
            blocks = [block for block in blocks if matches(self._search, block.name)]
        self._grid(blocks)

    def _grid(self, blocks: list[Block]) -> None:
        editor, brushes = self._editor, self._editor.viewport.brushes
        side = _ICON + 2 * _PAD + _GAP
        across = max(int((imgui.get_content_region_avail().x + _GAP) // side), 1)
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (_GAP, _GAP))
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (_PAD, _PAD))
        for line in editor.ui.rows(-(-len(blocks) // across)):
            for index, block in enumerate(blocks[line * across : (line + 1) * across]):
                if index:
                    imgui.same_line()
                shade = imgui.Col_.button_active if brushes.value in block else imgui.Col_.button
                imgui.push_style_color(imgui.Col_.button, imgui.get_style_color_vec4(shade))
                clicked = imgui.image_button(f"{int(block)}", self._icon(block), (_ICON, _ICON))
                imgui.pop_style_color()
                editor.ui.mark(f"Blocks/{block.name}")
                editor.ui.tip(block.name)
                if clicked:
                    brushes.value, brushes.fixed = int(block), {}
                    if editor.viewport.tool not in TAKE_VALUE:
                        editor.viewport.use("Build")
        imgui.pop_style_var(2)

    def _icon(self, block: Block) -> imgui.ImTextureRef:
        gui, voxels = self._editor.gui, self._editor.app.voxels
        role, known = voxels.palette[block], self._icons.get(block.name)
        if known is None or known[0] is not role:
            if known is not None:
                gui.forget_image(known[1])
            known = self._icons[block.name] = role, gui.image(voxels.blocks.icon(block, 2 * _ICON))
        return known[1]

    def draw_picked(self, cell: Cell) -> bool:
        """Show the state and the components of the block in a cell, if it holds one."""
        editor, session, voxels = self._editor, self._editor.session, self._editor.app.voxels
        value = voxels.get(*cell)
        if not voxels.palette.has_blocks or (block := voxels.blocks.get(value)) is None:
            return False
        editor.ui.text(f"{block.name} at {cell}")
        for key, held in voxels.blocks.state(value).items():
            if key == "half" and _is_door(editor, block):
                continue
            choices = block.states[key]
            picked = editor.ui.choice(f"Block/{key}", _caption(held), list(map(_caption, choices)))
            if picked is not None:
                editor.later(partial(session.set_block_state, cell, **{key: choices[picked]}))
        for name, fields in session.block_components(cell).items():
            imgui.separator_text(name.replace("#", " "))
            edit = partial(editor.change, f"Edit {name}", session.set_block_field, cell, name)
            draw_fields(editor, name, [Field(key, it, True) for key, it in fields.items()], edit)
        return True


def _is_door(editor: Workbench, block: Block) -> bool:
    state = editor.app.voxels.palette[block].block
    return state is not None and state.shape == "door"


def _caption(choice: object) -> str:
    if choice is None:
        return _AUTOMATIC
    return choice if isinstance(choice, str) else json.dumps(choice)


def brush_states(editor: Workbench) -> None:
    """Show the brush's block, if it has one, and a menu for each key of its state, on one line."""
    brushes, voxels = editor.viewport.brushes, editor.app.voxels
    if not voxels.palette.has_blocks or (block := voxels.blocks.get(brushes.value)) is None:
        return
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(printable(block.name))
    for key, held in voxels.blocks.state(brushes.value).items():
        if key == "half" and _is_door(editor, block):
            continue
        now = brushes.fixed.get(key) if key in AIMED else held
        imgui.same_line()
        if editor.ui.button(f"Blocks/{key}", f"{key}: {_caption(now)}".replace("#", " ")):
            imgui.open_popup(key)
        if not imgui.begin_popup(key):
            continue
        for choice in [*([None] if key in AIMED else []), *block.states[key]]:
            if imgui.menu_item(_caption(choice), "", choice == now)[0]:
                brushes.fixed.pop(key, None)
                if choice is not None:
                    brushes.value = voxels.blocks.with_state(brushes.value, **{key: choice})
                    brushes.fixed[key] = choice
            editor.ui.mark(f"Blocks/{key}={_caption(choice)}")
        imgui.end_popup()
