"""What was done last wins, and a stamp's edits belong to it."""

import random

import numpy as np
import pytest

import voxolith as vx
from tests.levels import AREA, loaded, same, seen
from voxolith import Box
from voxolith.editor.session import Brush


@pytest.fixture
def cube(folder):
    """A solid gray model, 4 by 3 by 6, which covers (-2, 0, -3) to (2, 3, 3) at the origin."""
    model = vx.EntityModel.from_array(np.ones((4, 3, 6), bool), [vx.Role("gray", "#808080")])
    vx.export_model(folder / "cube.vox", vx.Entity("cube", "model", model))
    return folder / "cube.vox"


def count(s):
    return np.count_nonzero(s.app.voxels.read(AREA))


def cropped(voxels):
    return seen(voxels, voxels.bounds())


def edited_cube(s, cube, orientation=0):
    """Return a stamp with paint, a hole and a chimney."""
    id, red = s.add_stamp(cube, (0, 0, 0), orientation), s.add_color("#ff0000")
    box = s.app.voxels.bounds()
    s.paint_voxels(box.lo, red)
    s.erase_voxels(np.add(box.lo, (1, 2, 0)))
    for y in (3, 4):
        s.add_voxels(np.add(box.lo, (2, y, 1)), red)
    return id


def test_a_stamp_on_erased_ground_is_seen(s, cube):
    s.fill_box(Box((-9, -2, -9), (9, 5, 9)), s.add_color("#00ff00"))
    s.fill_box(Box((-9, -2, -9), (9, 5, 9)), 0)
    s.set_terrain(size=(16, 16), scatter=False)
    s.fill_box(Box((-9, -40, -9), (9, 30, 9)), 0)
    id = s.add_stamp(cube, (0, 0, 0))
    s.move(id, (1, -3, 0))
    assert count(s) == 72 and s.item_at((0, -2, 0)) == id


@pytest.mark.parametrize("first", range(8))
def test_edits_move_and_turn_with_a_stamp(s, cube, first):
    id = edited_cube(s, cube, first)
    assert count(s) == 73
    model = cropped(s.app.voxels)  # turned back to how the file has it
    model = np.rot90(model, -(first & 3), (0, 2))[:: -1 if first & 4 else 1]
    for orientation in range(8):
        s.set(id, origin=(29, 5 * orientation - 20, -31), orientation=orientation)
        expected = np.rot90(model[:: -1 if orientation & 4 else 1], orientation & 3, (0, 2))
        assert same(cropped(s.app.voxels), expected)
    s.set(id, hidden=True)
    assert s.app.voxels.bounds() is None


def test_edits_are_copied_exported_and_kept_by_an_instance(s, cube, folder):
    id = edited_cube(s, cube)
    shape, where = cropped(s.app.voxels), s.app.voxels.bounds()
    assert same(s.bounds(id), (where.lo, where.hi))
    (twin,) = s.duplicate(id, offset=(20, 0, 0))
    s.delete(id)
    assert same(cropped(s.app.voxels), shape)
    s.export(folder / "out.vox", item=twin)
    back = vx.BrickWorld()
    back.stamp(vx.entity_from_vox(folder / "out.vox"), (0, 0, 0))
    assert same(cropped(back), shape)

    before = seen(s.app.voxels)
    s.to_instance(twin)
    s.open(s.save(folder / "level.toml"))
    shown = s.app.world.get(s.item(s.ids[0]).entity, vx.VoxelInstance).entity
    back = vx.BrickWorld()
    back.stamp(shown, (20, 0, 0))
    assert same(seen(back), before) and count(s) == 0
    s.to_stamp(s.ids[0])
    assert same(seen(s.app.voxels), before) and s.has_edits(s.ids[0])
    s.discard_edits(*s.ids)
    assert count(s) == 72 and not s.has_edits(s.ids[0])


def test_erasing_goes_through_every_layer(s, cube):
    s.fill_box(Box((-2, 0, -3), (2, 3, 3)), s.add_color("#00ff00"))
    ids = [s.add_stamp(cube, (0, 0, 0)) for _ in range(2)]
    s.erase_voxels((0, 1, 0))
    for id in ids:
        assert count(s) == 71 and s.item_at((0, 1, 0)) is None
        s.delete(id)
    assert count(s) == 71


def test_what_is_built_joins_a_stamp_only_if_it_is_on_it(s, cube):
    id, green = s.add_stamp(cube, (0, 0, 0)), s.add_color("#00ff00")
    s.fill_box(Box((-9, -1, -9), (9, 0, 9)), green)  # ground beneath it
    s.add_voxels((2, 0, 0), green)  # beside it, on the ground
    s.fill_box(Box((-9, 3, 0), (9, 4, 1)), green)  # a beam, longer than it
    s.attach_to_stamps = False
    s.add_voxels((0, 3, 2), green)
    assert not s.has_edits(id)
    s.attach_to_stamps = True
    s.add_voxels((2, 2, -2), green)  # on its wall
    assert s.item_at((2, 2, -2)) == id


def test_a_stamp_that_is_moved_onto_another_lies_on_top(s, cube, folder):
    house = s.add_stamp(cube, (0, 0, 0))
    lamp, shed = s.add_stamp(cube, (0, 2, 0)), s.add_stamp(cube, (20, 0, 0))
    s.move(house, (1, 0, 0))
    assert s.item_at((0, 2, 0)) == lamp  # they overlapped before
    s.move([house, lamp], (19, 0, 0))
    assert [s.item_at((20, y, 0)) for y in (0, 2)] == [house, lamp]
    s.paint_voxels((20, 0, 0), s.add_color("#ff0000"))
    assert same(loaded(s.save(folder / "level.toml")), seen(s.app.voxels))
    s.undo(), s.undo(), s.undo()
    assert s.item_at((20, 0, 0)) == shed


@pytest.mark.parametrize("seed", range(4))
def test_the_last_thing_done_is_seen(s, folder, seed):
    """Against a plain world, in which each step simply overwrites."""
    rng, plain = random.Random(seed), vx.BrickWorld()
    for _ in range(40):
        cell = [rng.randint(-5, 5) for _ in range(3)]
        color, brush = rng.choice(["#ff0000", "#00ff00"]), Brush("box", rng.randint(1, 5))
        box, value = brush.box(cell), plain.palette.add(color)
        cells, kind = plain.read(box), rng.randrange(5)
        if kind == 0:
            path, turn = folder / rng.choice(["a.vox", "b.vox"]), rng.randrange(8)
            s.add_stamp(path, cell, turn)
            plain.stamp(vx.entity_from_vox(path), cell, turn)
        elif kind == 1:
            s.add_voxels(cell, s.add_color(color), brush)
            plain.write(box.lo, np.where(cells, cells, value))
        elif kind == 2:
            s.paint_voxels(cell, s.add_color(color), brush)
            plain.write(box.lo, np.where(cells, value, 0))
        else:
            s.fill_box(box, s.add_color(color) if kind == 3 else 0)
            plain.fill(box, value if kind == 3 else 0)
        assert same(seen(s.app.voxels, near := Box((-16,) * 3, (16,) * 3)), seen(plain, near))
    assert same(loaded(s.save(folder / "level.toml")), seen(plain))


def old_scene(folder, seed):
    """Write a scene of version 1, and return it with its cells: ground, stamps, and then edits."""
    rng, world, edits = np.random.default_rng(seed), vx.BrickWorld(), vx.BrickWorld()
    world.fill(Box((-9, -2, -9), (9, 1, 9)), world.palette.add("#00ff00"))
    vx.save_world(folder / "ground.vxw", world)
    text = 'version = 1\n[world]\nsource = "ground.vxw"\n[edits]\nsource = "old.edits.vxw"\n'
    for name in ("a.vox", "b.vox", "a.vox"):
        origin, turn = rng.integers(-2, 3, 3).tolist(), int(rng.integers(8))
        text += f'[[stamp]]\nsource = "{name}"\norigin = {origin}\norientation = {turn}\n'
        world.stamp(vx.entity_from_vox(folder / name), origin, turn)
    roles = [vx.Role("erased", "#000000"), vx.Role("#ff0000", "#ff0000")]
    marks, box = rng.integers(0, 3, (12, 12, 12)), Box((-6,) * 3, (6,) * 3)
    for role in roles:
        edits.palette.add(role)
    edits.write(box.lo, marks)
    world.write(box.lo, np.choose(marks, [world.read(box), 0, world.palette.add(roles[1])]))
    vx.save_world(folder / "old.edits.vxw", edits)
    (folder / "old.toml").write_text(text)
    return folder / "old.toml", seen(world)


@pytest.mark.parametrize("seed", range(3))
def test_an_old_scene_opens_as_it_did_and_is_rewritten_only_when_its_cells_change(s, folder, seed):
    path, cells = old_scene(folder, seed)
    files = {file: file.read_bytes() for file in folder.glob("old.*")}
    s.open(path)
    assert same(seen(s.app.voxels), cells) and same(loaded(path), cells) and not s.dirty
    s.save()
    assert {file: file.read_bytes() for file in folder.glob("old.*")} == files
    s.move(s.ids, (0, 20, 0))
    assert same(loaded(s.save()), seen(s.app.voxels)) and "version = 2" in path.read_text()
    s.open(path)
    s.move(s.ids, (0, -20, 0))
    assert same(seen(s.app.voxels), cells) and {*folder.glob("old.*")} == files.keys()


def test_edits_follow_a_model_that_goes_missing_and_comes_back(s, cube, folder):
    edited_cube(s, cube)
    cells, data = seen(s.app.voxels), cube.read_bytes()
    s.save(folder / "level.toml")
    cube.unlink()
    s.open(s.path)
    s.add_light((0, 0, 0))
    s.open(s.save())
    cube.write_bytes(data)
    s.update(1)
    assert same(seen(s.app.voxels), cells)


def test_edits_on_endless_terrain_far_from_what_is_loaded(s, cube, folder):
    s.set_terrain(radius=32, scatter=False, caves=False)
    far = 2**20
    box = Box((far - 8, -50, -8), (far + 8, 90, 8))
    s.fill_box(box, 0)
    s.add_stamp(cube, (far, -40, 0))
    s.erase_voxels((far, -40, 0))
    with vx.App(headless=True) as app:
        vx.load_scene(app, s.save(folder / "level.toml"))
        assert np.count_nonzero(app.voxels.read(box, load=True)) == 71
