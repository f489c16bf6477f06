import itertools

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import PointLight3D

pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")
ON_BLOCK, ON_LOOSE, NOWHERE = (-7.5, 1.5, 1), (6.5, 1.5, 1), (0, 0, 12)


def eye(user):
    return user.app.world.get(user.app.camera, Transform3D).position


def lines(user, name):
    found = user.editor.overlays.sketch._sets.get(name)
    return np.empty((0, 3)) if found is None else found.segments.reshape(-1, 3)


def test_clicks_select_and_drags_do_not(user):
    user.click(ON_BLOCK)
    assert user.session.selection == (user.block,)
    assert lines(user, "selection").min(axis=0).tolist() == [-10, 0, -1]
    with user.holding("control"):
        user.click(ON_LOOSE)
    assert user.session.selection == (user.block, user.loose)
    user.drag(NOWHERE, (700, 600))
    assert len(user.session.selection) == 2
    user.click((400, 150))
    assert user.session.selection == () and not len(lines(user, "selection"))


def test_orbit_pan_zoom_and_fly(user):
    navigator, start = user.editor.navigator, eye(user)
    pivot, distance = navigator.pivot, navigator.distance
    user.drag((600, 500), (700, 500), button="mouse3")
    assert eye(user)[0] < start[0] - 5 and eye(user)[1] == pytest.approx(start[1])
    assert np.linalg.norm(eye(user) - pivot) == pytest.approx(distance)
    before = user.find(pivot)
    user.drag((600, 500), (640, 470), button="mouse2")
    assert user.find(pivot) - before == pytest.approx((40, -30), abs=0.1)
    user.keys("wheel_up")
    assert navigator.distance == pytest.approx(distance / 1.15)
    start, ahead = eye(user), -navigator.view.axes[2]
    with user.holding("mouse3"):
        user.keys("w", "w")
    assert (eye(user) - start) @ ahead == pytest.approx(np.linalg.norm(eye(user) - start))
    assert (eye(user) != start).any() and not user.session.dirty
    start = eye(user)
    user.drag((100, 300), (600, 400), button="mouse3")  # begun over a panel
    user.point((100, 300)), user.keys("wheel_up")
    assert (eye(user) == start).all()


def test_framing_fills_the_free_area(user):
    user.click(ON_BLOCK)
    user.drag("Divider 1", (870, 300))
    user.keys("f")
    pixels = user.app.world_to_screen(list(itertools.product((-10, -6), (0, 3), (-1, 1))))
    area = np.reshape(user.editor.area, (2, 2))
    assert area[1, 0] == pytest.approx(870, abs=3)
    assert (pixels > area[0]).all() and (pixels < area[1]).all()
    assert (np.ptp(pixels, axis=0) / np.ptp(area, axis=0)).max() == pytest.approx(0.86, abs=0.01)


def test_an_opened_scene_is_framed_unless_it_keeps_a_view(user):
    def reopen():
        user.keys("control+o")
        user.fill("Dialog/Name", "level.toml")

    reopen()
    corners = list(itertools.product(*zip(*user.session.bounds(*user.session.ids), strict=True)))
    pixels, area = user.app.world_to_screen(corners), user.editor.area
    assert (pixels > area[:2]).all() and (pixels < area[2:]).all()
    user.keys("3")
    kept = eye(user)
    user.click("View", "View/Keep this view in the scene")
    user.keys("control+s", "7")
    reopen()
    assert eye(user) == pytest.approx(kept, abs=1e-3)


def test_a_new_scene_shows_the_ground_around_the_origin(user):
    user.drag((400, 200), (900, 650), button="mouse2")
    user.keys("control+n")
    pixels, area = user.app.world_to_screen([(-30, 0, 30), (30, 30, -30)]), user.editor.area
    assert (pixels > area[:2]).all() and (pixels < area[2:]).all()


def test_moving_snaps_and_is_one_step(user):
    user.click(ON_LOOSE)
    user.drag((9, 0, 0), (10, 0, 0), (12.2, 0, 0))
    assert user.session.transform(user.loose).position.tolist() == [9, 0, 0]
    user.keys("control+z")
    assert user.session.transform(user.loose).position.tolist() == [6, 0, 0]
    assert user.session.undo_label is None
    user.click("Snap")
    user.drag((6, 0, 3), (6, 0, 4.5))
    assert user.session.transform(user.loose).position == pytest.approx((6, 0, 1.5), abs=0.15)


def test_a_chord_keeps_its_modifier_when_frames_are_slow(user):
    gui = user.editor.gui
    user.session.delete(user.hero)
    gui.press("control"), user.wait()
    gui.press("z"), gui.release("control"), gui.release("z"), user.wait(3)
    assert user.hero in user.session and "Wireframe" not in user.editor.overlays.shown


def test_escape_cancels_a_drag(user):
    user.click(ON_BLOCK)
    user.point((-5, 0, 0))
    with user.holding("mouse1"):
        user.point((-2, 0, 0))
        assert list(user.session.item(user.block).values["origin"]) == [-5, 0, 0]
        user.keys("escape")
        user.point((0, 0, 0))
    assert list(user.session.item(user.block).values["origin"]) == [-8, 0, 0]
    assert user.session.undo_label is None and user.session.selection == (user.block,)


def ring_radius(user, centre, way):
    """Feel outwards for the ring that lies in the ground."""
    for radius in np.arange(3, 9, 0.2):
        user.point(centre + way * radius)
        if user.editor.viewport.gizmo.rings.hovered == "y":
            return radius
    raise AssertionError("There is no ring")


def test_turning_and_scaling(user):
    ways = np.array([(1, 0, 1), (1, 0, -1), (-1, 0, 1)]) / 2**0.5
    for spot, centre, to in ((ON_BLOCK, (-8, 0, 0), 2), (ON_LOOSE, (6, 0, 0), 1)):
        user.keys("escape"), user.click(spot), user.keys("e")
        radius = ring_radius(user, centre, ways[0])
        user.drag(centre + ways[0] * radius, centre + ways[to] * radius)
    assert user.session.item(user.block).values["orientation"] == 1
    assert user.session.item(user.loose).values["yaw_degrees"] == pytest.approx(90)
    user.keys("control+z", "r")
    user.drag((6, 3, 0), (6, 6, 0))
    x, y, z = user.session.transform(user.loose).scale
    assert (x, z) == (1, 1) and y > 1 and y % 0.25 == 0


def test_duplicate_nudge_switch_and_delete(user):
    session = user.session
    user.click(ON_BLOCK)
    user.keys("control+d", "arrow_up", "page_up")
    (copy,) = session.selection
    assert list(session.item(copy).values["origin"]) == [-3, 1, -1]
    bounds = session.bounds(copy)
    user.keys("k")
    assert session.item(copy).kind == "instance" and np.allclose(session.bounds(copy), bounds)
    user.keys("delete")
    assert copy not in session
    user.click("Undo")
    assert copy in session
    user.keys("control+shift+z")
    assert copy not in session


@pytest.mark.parametrize("orientation", [0, 3, 5])
def test_a_stamp_lands_where_its_ghost_was(user, orientation):
    user.click("Assets/block.vox")
    user.point((0.5, 0, 8.5))
    user.keys(*["o"] * (orientation & 3), *["m"] * (orientation > 3))
    world, asset = user.app.world, vx.entity_from_vox("block.vox")
    everything = world.new_query(vx.VoxelInstance)
    (ghost,) = [e for e in everything.entities().tolist() if world.get(e, vx.VoxelInstance).ghost]
    at, wanted = world.get(ghost, Transform3D), vx.instance_transform(asset, (0, 0, 8), orientation)
    assert all(
        np.allclose(getattr(at, n), getattr(wanted, n)) for n in ("position", "rotation", "scale")
    )
    assert not user.session.dirty
    user.keys("mouse1", "escape")
    expected, box = vx.BrickWorld(), vx.Box((-4, -1, 4), (4, 4, 12))
    expected.stamp(asset, (0, 0, 8), orientation)
    assert np.array_equal(user.app.voxels.read(box) > 0, expected.read(box) > 0)
    assert not world.is_alive(ghost)


def test_placing_a_gltf_model_on_a_stamp(user):
    user.click("Assets/hero.glb")
    user.fill("Place scale", "2")
    user.click("Turn", (-7.2, 3, 0.2))
    values = user.session.item(*user.session.selection).values
    assert list(values["position"]) == [-7, 3, 0] and list(values["scale"]) == [2, 2, 2]
    assert values["yaw_degrees"] == -90


def test_a_stroke_stays_level_has_no_gaps_and_is_one_step(user):
    box = vx.Box((-10, -2, 5), (10, 4, 12))
    user.keys("b")
    user.drag((-3.5, 0, 8.5), (-3.4, 0, 8.5), (4.5, 0, 8.5))
    cells = np.argwhere(user.app.voxels.read(box)) + box.lo
    assert cells.tolist() == [[x, 0, 8] for x in range(-4, 5)]
    user.keys("control+z")
    assert not user.app.voxels.read(box).any()


def test_rectangle_erase_pick_and_paint(user):
    box, voxels = vx.Box((-10, -2, 3), (10, 4, 15)), lambda: user.app.voxels
    user.click("Build", "Rectangle")
    user.drag((-3.5, 0, 5.5), (3.5, 0, 11.5))
    assert np.count_nonzero(voxels().read(box)) == 8 * 7
    user.click("Erase", "Box", (3.5, 1, 11.5))
    assert voxels().get(3, 0, 11) == 0 and np.count_nonzero(voxels().read(box)) == 55
    user.click("Pick", ON_BLOCK)
    brick = voxels().get(-8, 1, 0)
    assert user.editor.viewport.brushes.value == brick and user.editor.viewport.tool == "Paint"
    user.keys("]", "]", "]", "]")
    user.click("Sphere", (-0.5, 1, 8.5))
    assert (voxels().read(box) == brick).sum() == 21  # a disc five across
    assert np.count_nonzero(voxels().read(box)) == 55


def test_overlays(user):
    plain = user.app.capture().color
    user.keys("shift+b", "shift+a", "j")
    assert len(lines(user, "bounds")) == 3 * 24
    anchors = user.editor.overlays.sketch._sets["anchors"].anchors[::3]
    assert np.allclose(anchors, [(-8, 0, 0), (6, 0, 0), (0, 0, -10)])
    lo, hi = user.session.bounds(user.hero)
    bones = lines(user, "bones")
    assert len(bones) > 16 and (bones > lo - 0.1).all() and (bones < hi + 0.1).all()
    user.keys("shift+b", "shift+a", "j")
    for key in ("g", "shift+g", "z"):
        assert np.array_equal(user.app.capture().color, plain)
        user.keys(key)
        assert not np.array_equal(user.app.capture().color, plain)
        user.keys(key)


def test_a_light_is_selected_by_its_marker(user):
    user.click("Add", "Add/Spot light")
    (light,) = user.session.selection
    user.keys("escape")
    user.click(user.session.transform(light).position)
    assert user.session.selection == (light,)
    user.fill("Item/Range.0", "7")
    assert user.session.item(light).values["range"] == 7
    user.fill("Item/Colour", "#ff8000", across=0.5)
    user.click("Item/Type", "Item/Type=point")
    made = user.app.world.get(user.session.item(light).entity, PointLight3D)
    assert made.color == pytest.approx((1, 0.216, 0), abs=1e-3) and not user.errors()


def test_play_mode_hands_over_input_and_gives_the_scene_back(user):
    start, given = eye(user), user.app.input
    assert given.mouse_taken and given.keyboard_taken
    user.session.fill_box(vx.Box((-9, -1, -9), (9, 0, 9)), user.session.add_color("#808080"))
    user.click(ON_LOOSE, "Play")
    user.wait()  # it says "Preparing..." first
    assert user.session.playing and not user.sees("Play")
    user.keys("delete")
    assert not (given.mouse_taken or given.keyboard_taken)
    user.keys("escape")
    assert not user.session.playing and user.loose in user.session and user.sees("Play")
    assert np.allclose(eye(user), start) and not user.errors()
