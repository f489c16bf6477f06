"""The voxel tools, worked by the pointer and the keyboard."""

import numpy as np
import pytest

import voxolith as vx
from tests.drawing import look
from tests.levels import AREA, add_blocks, same, seen
from voxolith import Box
from voxolith.editor.session._flood import nearest_start

pytestmark = pytest.mark.voxolith(size=(1100, 640), quality="low")


@pytest.fixture
def builder(user):
    """Someone above an empty gray floor, whose top is at y = 0, with red on the brush."""
    add_blocks(user.app.blocks)
    user.session.new()
    user.session.fill_box(Box((-12, -3, -12), (12, 0, 12)), user.session.add_color("#808080"))
    user.red = user.editor.viewport.brushes.value = user.session.add_color("#ff0000")
    look(user.app, (3, 22, 28))
    user.editor.navigator.find_pivot()
    user.wait()
    yield user
    assert not user.errors()


def cells_of(user, value):
    return (np.argwhere(user.app.voxels.read(AREA) == value) + AREA.lo).tolist()


def test_a_mirrored_line_and_a_flood_fill(builder):
    user, session = builder, builder.session
    user.click("Build", "Line", "Mirror x")
    user.fill("Mirror x at", "1")
    user.drag((3.5, 0, 2.5), (6.5, 0, 5.5))
    line = [[3 + n, 0, 2 + n] for n in range(4)]
    assert cells_of(user, user.red) == sorted(line + [[1 - x, y, z] for x, y, z in line])
    user.click("Mirror x", "Fill", (-8.5, 0, 8.5))
    assert len(cells_of(user, user.red)) == 24 * 24 * 3 + 8
    user.keys("control+z", "control+z")
    assert not cells_of(user, user.red) and session.undo_label == "Add colour"


def test_a_held_sculpting_brush_is_one_step(builder):
    user, voxels = builder, builder.app.voxels
    user.keys("u")
    user.point((0.5, 0, 0.5))
    with user.holding("mouse1"):
        user.wait(20)
    assert voxels.get(0, 2, 0) and not voxels.get(8, 0, 0) and not voxels.get(0, 9, 0)
    user.keys("control+z")
    assert voxels.bounds().hi[1] == 0
    with user.holding("control"):
        user.click((0.5, 0, 0.5))
    assert not voxels.get(0, -1, 0) and user.session.undo_label == "Lower the ground"
    user.click("Flatten")
    user.drag((6.5, 0, 0.5), (0.5, -1, 0.5))
    assert voxels.get(0, -1, 0)


def test_clearing_takes_whole_trees_and_leaves_the_ground(user):
    def cells(scatter):
        user.session.new()
        user.session.set_terrain(seed=7, size=(64, 64), relief=36, caves=False, scatter=scatter)
        return user.app.voxels.read(box) != 0

    box = vx.Box((-32, -8, -32), (32, 40, 32))
    bare, wooded = cells(False), cells(True)
    user.keys("7", "5", "home", "u"), user.click("Clear")
    user.editor.viewport.voxel_tools.sculptor.size = 57
    user.click((0, 0, 0))
    cleared, (x, _, z) = user.app.voxels.read(box) != 0, np.ogrid[-32:32, :1, -32:32]
    on_ground, radius = ~bare & np.roll(bare, 1, axis=1), np.hypot(x, z)
    assert (wooded & on_ground & (radius < 27)).any() and (cleared >= bare).all()
    assert not (cleared & on_ground & (radius < 27)).any()
    assert np.array_equal(*(on_ground & (radius > 31) & cells for cells in (wooded, cleared)))
    # No crown is left hovering.
    standing = nearest_start(cleared & ~bare, np.argwhere(cleared & on_ground)) != 0
    was_standing = nearest_start(wooded & ~bare, np.argwhere(wooded & on_ground)) != 0
    assert standing.any() and np.array_equal(standing, cleared & was_standing)


def test_selecting_resizing_moving_and_pasting_a_region(builder):
    user, session = builder, builder.session
    session.fill_box(Box((0, 0, 0), (3, 2, 1)), user.red)
    user.keys("v")
    user.drag((-1.5, 0, 2.5), (4.5, 0, -0.5))
    assert session.region == Box((-2, 0, -1), (5, 2, 3))
    user.drag("Region/+x", (3, 1, 1))
    assert session.region == Box((-2, 0, -1), (3, 2, 3))
    user.click("Move cells")
    user.drag("Region/+z", (0.5, 1, 5), (0.5, 1, 7))
    assert cells_of(user, user.red)[0] == [0, 0, 4] and session.undo_label == "Move the region"
    user.keys("control+z", "page_up", "control+x", "control+v", "o")
    assert not cells_of(user, user.red)
    user.click((-6.5, 0, 5.5))
    assert session.region == Box((-9, 0, 3), (-5, 2, 8))
    assert cells_of(user, user.red) == [[-7, y, z] for y in (0, 1) for z in (5, 6, 7)]
    user.keys("enter")
    assert len(cells_of(user, user.red)) == 40
    user.editor.viewport.brushes.value = blue = session.add_color("#0000ff")
    user.click("Replace in region", (-6.5, 2, 5.5))
    assert len(cells_of(user, blue)) == 40
    user.keys("delete", "escape")
    assert not cells_of(user, blue) and session.region is None
    user.keys("escape")
    assert user.editor.viewport.tool == "Move"


def test_a_region_is_saved_as_a_stamp(builder, tmp_path):
    user, session = builder, builder.session
    user.editor.assets.enter(tmp_path)
    session.fill_box(Box((0, 0, 0), (3, 2, 1)), user.red)
    session.select_region(Box((0, 0, 0), (9, 9, 9)))
    before = seen(user.app.voxels)
    user.click("Region", "Save region as a stamp...", "Dialog/Put the stamp in place of the cells")
    user.click("Dialog/OK")
    assert session.item(*session.selection).source == tmp_path / "stamp.vox"
    assert same(seen(user.app.voxels), before)


def test_blocks_face_as_they_are_aimed_unless_told(builder):
    user, blocks, voxels = builder, builder.app.blocks, builder.app.voxels
    user.click("Blocks", "Blocks/stairs", (0.5, 0, 0.5))
    assert voxels.get(0, 0, 0) == blocks["stairs"](facing="-z")
    user.click("Blocks/facing", "Blocks/facing=+x", (2.5, 0, 0.5), "Blocks/door", (4.8, 0, 0.5))
    assert voxels.get(2, 0, 0) == blocks["stairs"](facing="+x")
    assert voxels.get(4, 1, 0) == blocks["door"](facing="+z", hinge="right", half="top")
    user.click("Blocks/chest", (-4.5, 0, 0.5), "Move", (-4.5, 1, 0.5))
    user.fill("levels.Loot/coins.0", "30")
    user.click("Block/facing", "Block/facing=-x")
    assert voxels.get(-5, 0, 0) == blocks["chest"](facing="-x")
    assert user.session.block_components((-5, 0, 0))["levels.Loot"]["coins"] == 30
    x, y = user.find("Blocks/poppy").astype(int)
    icon = user.app.capture().color[y - 14 : y + 14, x - 14 : x + 14].astype(int)
    assert (icon[..., 0] > 2 * icon[..., 2] + 40).any()


def test_terrain_and_materials_from_the_panels(builder):
    user, session = builder, builder.session
    user.click("Palette/Material", "Material/Glass")
    assert user.app.voxels.palette[user.red].material == vx.RoleMaterial(
        opacity=0.35, roughness=0.1
    )
    user.keys("escape")
    user.click("Terrain")
    user.fill("Terrain/Size.0", "20"), user.fill("Terrain/Size.1", "30")
    user.click("Terrain/Trees, rocks", "Terrain/Generate")
    assert session.terrain["size"] == (20, 30) and user.app.voxels.bounds().lo == (-12, -32, -15)
    user.click("Terrain/Remove")
    assert session.terrain is None and user.app.voxels.bounds().lo == (-12, -3, -12)
