import random
import tomllib

import numpy as np
import pytest
from pytest import approx

from tecs import Disabled, Transform3D
from tests.levels import AREA, loaded, same, seen
from voxolith import Box
from voxolith.editor.session import MIXED, Brush


@pytest.fixture
def farm(s, folder):
    """Two stamps, one of them painted, with an instance, a light, a sensor and a marker."""
    ids = [
        s.add_stamp(folder / "a.vox", (3, 0, 1), 1, name="barn"),
        s.add_stamp(folder / "b.vox", (-6, 1, 4), 6),
        s.add_instance(folder / "a.vox", (9.25, 2, -3), yaw_degrees=30, scale=(1, 2, 0.5)),
        s.add_light((1, 9, 2), "spot", pitch_degrees=-40, yaw_degrees=10),
        s.add_sensor((0, 2, 7), (2, 3, 5), yaw_degrees=20),
        s.add_marker((4, 0, 4), name="well"),
    ]
    s.paint_voxels((3, 1, 1), s.add_color("orange"), Brush("box", 3))
    assert s.has_edits(ids[0])
    return ids


def matrices(s, ids):
    """Return where the entities are, and where the stamps say that they are."""
    found = (s.app.world.get(s.item(id).entity or 0, Transform3D) or s.transform(id) for id in ids)
    return np.array([at.matrix() for at in found])


def about_y(quarters):
    matrix = np.eye(4)
    matrix[::2, ::2] = np.linalg.matrix_power([[0, 1], [-1, 0]], quarters)
    return matrix


def test_grouping_and_ungrouping_move_nothing(s, farm):
    cells, places, values = seen(s.app.voxels), matrices(s, farm), [s.item(i).values for i in farm]
    inner = s.group(*farm[1:4])
    outer = s.group(inner, farm[1], farm[0], *farm[4:], name="farm")
    assert s.children(None) == [outer] and s.children(inner) == farm[1:4]
    assert [s.root_of(farm[2]), s.parent(farm[2]), s.item(inner).parent] == [outer, inner, outer]
    assert sorted(s.descendants(outer)) == [*farm, inner] and s.on_grid(outer)
    assert same(seen(s.app.voxels), cells) and matrices(s, farm) == approx(places)
    assert np.array(s.bounds(outer)) == approx(np.array(s.bounds(*farm)))
    assert sorted(s.ungroup(outer, inner)) == farm == s.ids
    assert [s.item(id).values for id in farm] == values


@pytest.mark.parametrize("orientation", range(8))
def test_a_group_carries_cells_and_entities_as_one(s, farm, folder, orientation):
    group = s.add_group(name="all")
    s.set_parent(farm, group)
    cells, places, mirrored = seen(s.app.voxels), matrices(s, farm), orientation >= 4
    s.set(group, yaw_degrees=90 * orientation, scale=(-1 if mirrored else 1, 1, 1))
    s.move([group, farm[0], farm[2]], (2, 3, -5))
    expected = np.rot90(cells[::-1] if mirrored else cells, -orientation, axes=(0, 2))
    assert same(seen(s.app.voxels), np.roll(expected, (2, 3, -5), (0, 1, 2)))
    whole = about_y(orientation) @ np.diag([-1 if mirrored else 1, 1, 1, 1])
    whole[:3, 3] = 2, 3, -5
    now, wanted = matrices(s, farm), whole @ places
    assert now[:3] == approx(wanted[:3], abs=1e-5)
    assert now[3:, :, 1:] == approx(wanted[3:, :, 1:], abs=1e-5)  # those are never mirrored
    assert same(loaded(s.save(folder / "level.toml")), seen(s.app.voxels))


@pytest.mark.parametrize("seed", range(3))
def test_any_change_of_parents_leaves_all_where_it_is(s, farm, seed):
    rng, ids = random.Random(seed), farm
    for _ in range(3):
        ids.append(s.add_group([rng.randint(-5, 5) for _ in range(3)], yaw_degrees=90))
        s.mirror(ids[-1], rng.choice("xz"))
    ids.append(s.add_group((0.5, 1, 2), pitch_degrees=33, roll_degrees=5, scale=(2, -2, 2)))
    cells, places, changes = seen(s.app.voxels), matrices(s, ids), 0
    for _ in range(30):
        try:
            s.set_parent(rng.choice(ids), rng.choice([None, *ids]))
            changes += 1
        except ValueError as error:
            assert "within itself" in str(error) or "whole cells" in str(error)
        assert matrices(s, ids) == approx(places, abs=2e-3)
    assert changes > 15 and same(seen(s.app.voxels), cells)


def test_cycles_orphans_and_stamps_off_the_grid_are_refused(s, farm):
    inner = s.group(*farm, name="inner")
    outer = s.group(inner, name="outer")
    before = [s.item(id) for id in s.ids]
    for command, cause in [
        (lambda: s.set_parent(outer, farm[5]), "'outer' in 'well' in 'inner' in 'outer'"),
        (lambda: s.set_parent(inner, inner), "'inner' in 'inner'"),
        (lambda: s.set(outer, parent="inner"), "within itself"),
        (lambda: s.set(inner, parent="outre"), "did you mean 'outer'"),
        (lambda: s.set(inner, parent=outer), "see set_parent"),
        (lambda: s.rename(inner, ""), "needs a name"),
        (lambda: s.rename(inner, "outer"), "already called"),
        (lambda: s.set(outer, yaw_degrees=30), "whole cells"),
        (lambda: s.set(outer, scale=2), "whole cells"),
        (lambda: s.turn(outer, 45), "by quarters"),
        (lambda: s.set_parent(farm[0], farm[2]), "whole cells"),
    ]:
        with pytest.raises(ValueError, match=cause):
            command()
    assert [s.item(id) for id in s.ids] == before and s.undo_label == "Group"
    s.set_transform(outer, position=(1.4, 0.6, -2.2), rotation=(0, 0.6, 0, 0.8))
    assert s.item(outer).values["position"] == (1, 1, -2)
    assert s.item(outer).values["yaw_degrees"] == 90


def test_hiding_renaming_and_deleting_act_on_the_whole(s, farm):
    cells, group = seen(s.app.voxels), s.group(s.group(*farm[:3]), *farm[3:])
    s.set(farm[3], hidden=True)
    s.set(group, hidden=True)
    assert s.app.voxels.bounds() is None and all(s.item(id).hidden for id in s.ids)
    assert all(s.app.world.has(entity, Disabled) for entity in s.entities(farm[2:]))
    s.undo()
    assert [id for id in s.ids if s.item(id).hidden] == [farm[3]]
    s.rename(group, "farm")
    assert s.item(farm[5]).values["parent"] == "farm" and s.root_of(farm[0]) == group
    s.delete(group, farm[1])
    assert not s.ids and s.app.voxels.bounds() is None
    s.undo()
    assert same(seen(s.app.voxels), cells) and s.root_of(farm[0]) == group


@pytest.mark.parametrize("grouped", [False, True])
def test_turning_and_mirroring_are_rigid_and_come_back(s, farm, grouped):
    chosen = [s.group(*farm)] if grouped else farm
    cells, places = seen(s.app.voxels), matrices(s, farm)

    def tight():
        return seen(s.app.voxels, s.app.voxels.bounds())

    shape = tight()
    for quarters in range(1, 5):
        s.turn(chosen)
        assert same(tight(), np.rot90(shape, -quarters, axes=(0, 2)))
        moves = matrices(s, farm) @ np.linalg.inv(places)
        assert moves == approx(np.broadcast_to(moves[0], moves.shape), abs=1e-4)
    s.mirror(chosen, "z")
    assert same(tight(), shape[:, :, ::-1])
    s.mirror(chosen, "z")
    assert same(seen(s.app.voxels), cells) and matrices(s, farm) == approx(places, abs=1e-5)
    s.turn(farm[5], 90, about=(1, 0, 0))
    assert s.transform(farm[5]).position == approx((5, 0, -3))


def test_what_hangs_on_a_stamp_goes_with_it(s, farm):
    barn, shed, _, lamp = farm[:4]
    s.set_parent([shed, lamp], barn)

    def within():
        return np.linalg.inv(s.transform(barn).matrix()) @ matrices(s, [shed, lamp])

    before = within()
    s.set(barn, orientation=2)
    assert within() == approx(before, abs=1e-5)
    s.select_region(Box((-20, -5, -20), (20, 20, 20)))
    s.turn_region()
    s.move_region((1, 0, 3))
    assert within() == approx(before, abs=1e-5)
    place = matrices(s, [lamp])
    s.erase_region()
    assert barn not in s and shed not in s and matrices(s, [lamp]) == approx(place, abs=1e-5)


def test_a_group_that_is_moved_onto_a_later_stamp_lies_on_top(s, folder):
    first = s.add_stamp(folder / "a.vox", (0, 0, 0))
    group = s.group(first)
    s.add_stamp(folder / "b.vox", (20, 0, 0))
    own = np.argwhere(seen(s.app.voxels, box := Box((-5, 0, -5), (5, 9, 5)))) + box.lo
    s.move(group, (20, 0, 0))
    assert {s.item_at(cell) for cell in own + (20, 0, 0)} == {first}


def test_copies_have_their_children_and_edits_in_any_scene(game, farm):
    s = game
    s.place_block((3, 1, 1), "stairs", facing="+x")
    inner = s.group(*farm, name="farm")
    s.turn(s.group(inner, name="outer"))
    cells, places, box = seen(s.app.voxels), matrices(s, farm), s.bounds(inner)
    twin, _ = s.duplicate(inner, farm[0], offset=(0, 20, 0))
    assert same(seen(s.app.voxels), cells + np.roll(cells, 20, 1))
    assert (s.item(twin).name, s.parent(twin)) == ("farm 2", s.parent(inner))
    assert [s.item(id).name for id in s.children(twin)] == ["barn 2", "", "", "", "", "well 2"]
    s.cut(inner, farm[2])
    assert s.copied_items == 7 and farm[0] not in s
    s.new()
    (pasted,) = s.paste()
    assert same(seen(s.app.voxels), cells) and s.item(pasted).name == "farm"
    assert matrices(s, s.children(pasted)) == approx(places, abs=1e-5)
    (again,) = s.paste((box.center[0] + 0.3, box.lo[1] + 19.8, box.center[2]))
    assert same(seen(s.app.voxels), cells + np.roll(cells, 20, 1)) and len(s.children(again)) == 6
    assert s.undo() and s.undo() and not s.ids and not s.app.voxels.read(AREA).any()


def test_several_items_are_edited_in_one_step(s, farm):
    _, _, crate, lamp, sensor, well = farm
    assert s.shared_values(sensor, well)["tag"] == ""
    shared = s.shared_values(crate, lamp)
    assert shared["position"] is MIXED and shared["roll_degrees"] == 0 and "scale" not in shared
    s.set_all(farm, yaw_degrees=45, tag="stop", hidden=True)
    assert s.shared_values(*farm[2:])["yaw_degrees"] == 45 and s.item(sensor).label == "stop"
    assert s.undo() and not any(s.item(id).hidden for id in farm)
    with pytest.raises(ValueError, match="no such key"):
        s.set_all(farm, hidden=True, colour="red")
    s.add_component(farm[2:], "Health")
    s.set_field([crate, well], "Health", "points", 9)
    assert [s.fields(id, "Health")[0].value for id in farm[2:]] == [9, 3, 3, 9]
    s.remove_component(farm[2:], "Health")
    assert s.undo() and s.undo() and s.undo() and "Health" not in s.components(well)
    assert s.centers([well, sensor]) == approx(np.array([(4, 0, 4), (0, 2, 7)]))


def test_a_sensors_scale_is_its_size_and_not_its_childrens(s, farm):
    sensor, well = farm[4:]
    s.set_parent(well, sensor)
    s.set(s.group(sensor), scale=2)
    place = s.transform(well).position
    s.set_transform(sensor, scale=(8, 2, 6))
    assert s.item(sensor).values["size"] == (4, 1, 3)
    assert s.transform(well).position == approx(place)


def test_a_file_is_of_version_3_only_while_it_must_be(s, folder):
    def version(name):
        return tomllib.loads(s.save(folder / name).read_text())["version"]

    lamp = s.add_light((0, 0, 0))
    s.set(lamp, occluded=True)
    group = s.group(lamp)
    assert version("a.toml") == 3
    s.ungroup(group)
    assert version("b.toml") == 2
    s.set(lamp, occluded=None)
    assert version("c.toml") == 1


def test_a_group_is_exported_about_its_own_origin(s, folder):
    stamp = s.add_stamp(folder / "a.vox", (40, 5, -20), orientation=5)
    corner = np.floor(s.bounds(stamp)[1]).astype(int) - 1
    s.add_voxels(corner.tolist(), s.add_color("#ff00ff"))
    loose, hidden = (s.add_instance(folder / "a.vox", (x, 9, -14)) for x in (50, 90))
    s.set(hidden, hidden=True), s.add_stamp(folder / "a.vox", (0, 0, 0))
    group = s.group(stamp, loose, hidden, s.add_light((45, 9, -18)))
    s.turn([group], 90)
    s.export(folder / "group.glb", item=group)
    with pytest.raises(ValueError, match=r"exported as \.glb"):
        s.export(folder / "group.vox", item=group)
    with pytest.raises(ValueError, match="shows no model"):
        s.export(folder / "none.glb", item=s.add_group((0, 0, 0)))
    wanted = np.subtract(s.bounds(stamp, loose), s.transform(group).position)
    assert np.allclose(s.bounds(s.add_instance(folder / "group.glb", (0, 0, 0))), wanted, atol=1e-3)
