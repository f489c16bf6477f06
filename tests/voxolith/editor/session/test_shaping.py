"""Terrain, sculpting, lines, flood fills, symmetry and materials."""

import itertools

import numpy as np
import pytest

import voxolith as vx
from tests.levels import AREA, loaded, same, seen
from voxolith import Box
from voxolith.editor.session import Brush, Symmetry

FIELD = Box((-20, -12, -20), (21, 30, 21))


@pytest.fixture
def meadow(s):
    """Dirt from y = -12, with grass on it at y = -1."""
    s.dirt, s.grass = s.add_color("#704020"), s.add_color("#40a040")
    s.fill_box(Box(FIELD.lo, (21, -1, 21)), s.dirt)
    s.fill_box(Box((-20, -1, -20), (21, 0, 21)), s.grass)
    return s


def heights(s):
    """Return the meadow's heights by [x + 20, z + 20], having checked that grass is on top."""
    cells = s.app.voxels.read(FIELD)
    tall = np.count_nonzero(cells, axis=1)[:, None]
    y = np.arange(FIELD.size[1])[:, None]
    assert same(cells, np.select([y < tall - 1, y < tall], [s.dirt, s.grass]))
    return tall[:, 0] + FIELD.lo[1]


@pytest.mark.parametrize(("mode", "sign"), [("raise", 1), ("lower", -1)])
def test_a_dab_is_a_round_hill_or_hollow(meadow, mode, sign):
    meadow.sculpt(mode, (0, -1, 0), 15, 6)
    found = heights(meadow) * sign
    assert found[20, 20] == 6 and same(found, found.T) and same(found, found[::-1])
    assert (np.diff(found[20, 20:]) <= 0).all() and found[20, 26] and not found[20, 28:].any()


def test_smoothing_and_flattening(meadow):
    for cell in ((0, 0, 0), (3, 0, -2), (-3, 0, 1)):
        meadow.sculpt("raise", cell, 1, 6)
    for _ in range(3):
        meadow.sculpt("smooth", (0, 0, 0), 21, 3)
    assert np.ptp(heights(meadow)) <= 1
    for _ in range(2):
        meadow.sculpt("flatten", (0, 4, 0), 21, 4)
    found = heights(meadow)
    assert (found[17:24, 17:24] == 5).all() and found.max() == 5 and not found[:8].any()


def test_a_caves_floor_is_sculpted_and_its_roof_and_stamps_are_not(meadow, folder):
    meadow.fill_box(Box((-9, -8, -9), (9, -4, 9)), 0)
    id = meadow.add_stamp(folder / "a.vox", (0, 0, 0))
    above = seen(meadow.app.voxels, roof := Box((-9, -4, -9), (9, 9, 9)))
    meadow.sculpt("raise", (0, -9, 0), 7, 2)
    assert [bool(meadow.pick_voxel((0, y, 0))) for y in (-8, -7, -6)] == [True, True, False]
    assert same(seen(meadow.app.voxels, roof), above)
    meadow.sculpt("lower", (0, -1, 0), 15, 2)
    assert not meadow.has_edits(id) and meadow.pick_voxel((0, -1, 0)) == 0


def test_plants_ride_on_the_ground_and_chests_stay(meadow, game):
    meadow.place_block((0, 0, 0), "poppy"), meadow.place_block((1, 0, 0), "chest")
    for mode, y in (("raise", 3), ("lower", 0), ("lower", -3)):
        meadow.sculpt(mode, (0, 0, 0), 9, 3)
        poppies = np.argwhere(game.app.blocks["poppy"].mask(game.app.voxels.read(AREA))) + AREA.lo
        assert poppies.tolist() == [[0, y, 0]]
        assert np.count_nonzero(game.app.blocks["chest"].mask(game.app.voxels.read(AREA))) == 1


def test_a_trench_below_the_sea_fills_and_its_trees_go(s):
    s.set_terrain(seed=7, size=(96, 96), caves=False)
    voxels, palette = s.app.voxels, s.app.voxels.palette
    before = voxels.read(AREA)
    for x, z in itertools.product((-30, 0, 30), repeat=2):
        for _ in range(2):
            s.sculpt("lower", (x, 2, z), 27, 8)
    after, names = voxels.read(AREA), np.array(["air", *(role.id for role in palette)])
    assert names[voxels.get(0, -1, 0)] == "water" and not voxels.get(0, 0, 0)
    assert not (names[after[:, 24:]] == "water").any() and after[:, :24].all()
    bark = np.char.startswith(names, "bark")
    assert 0 < bark[after].sum() < bark[before].sum() and not bark[after[:, :24]].any()


def test_a_tree_rides_on_the_ground_in_one_piece(s):
    s.set_terrain(seed=7, size=(96, 96), caves=False)
    voxels = s.app.voxels
    names = np.array(["air", *(role.id for role in voxels.palette)])
    is_bark, cells = np.char.startswith(names, "bark"), voxels.read(AREA)
    feet = np.argwhere(is_bark[cells[:, 1:]] & ~is_bark[cells[:, :-1]]) + AREA.lo
    foot = next(cell for cell in feet if abs(cell).max() < 36)
    trunk, start = Box(foot, foot + np.array([1, 16, 1])), np.count_nonzero(cells[:, 24:])
    tree = voxels.read(trunk)
    assert s.pick_ground(foot + np.array([0.5, 30, 0.5]), (0, -1, 0), 99) == tuple(foot)
    s.sculpt("raise", foot, 1, 3)
    assert same(voxels.read(Box(np.add(trunk.lo, (0, 3, 0)), np.add(trunk.hi, (0, 3, 0)))), tree)
    assert np.count_nonzero(voxels.read(AREA)[:, 24:]) == pytest.approx(start + 3, abs=12)


def test_terrain_is_undone_and_saved_with_what_stands_on_it(s, folder):
    s.add_stamp(folder / "a.vox", (0, 0, 0))
    s.add_voxels((9, 30, 9), s.add_color("#ff0000"))
    bare, roles = seen(s.app.voxels), s.app.voxels.palette.roles
    s.set_terrain(seed=3, size=(40, 24), scatter=False)
    s.set_color(s.pick_voxel((0, -20, 0)), "#ff00ff")
    first, size = seen(s.app.voxels), len(s.app.voxels.palette)
    s.set_terrain(seed=4, relief=20)
    assert s.terrain["size"] == (40, 24) and len(s.app.voxels.palette) == size
    assert not same(second := seen(s.app.voxels), first) and s.pick_voxel((9, 30, 9))
    assert same(loaded(s.save(folder / "level.toml")), second)
    s.set_terrain(radius=32)
    assert s.app.streamer.radius == 32 and s.pick_voxel((500, -99, 0))
    s.undo()
    assert s.app.streamer is None and same(seen(s.app.voxels), second)
    s.undo(), s.undo(), s.undo()
    assert same(seen(s.app.voxels), bare) and s.app.voxels.palette.roles == roles
    assert s.terrain is None and s.redo() and s.redo() and same(seen(s.app.voxels), first)


def test_terrain_is_refused_on_other_ground(s, folder):
    vx.save_world(folder / "ground.vxw", vx.BrickWorld())
    s.open(folder / "ground.vxw")
    with pytest.raises(ValueError, match=r"ground\.vxw"):
        s.set_terrain()


@pytest.mark.parametrize("brush", [Brush(), Brush("box", 2), Brush("sphere", 5)])
def test_a_line_is_its_brush_at_each_step(s, brush):
    red, start, end = s.add_color("#ff0000"), np.array([-40, 3, 9]), np.array([35, -8, -20])
    s.draw_line(start, end, red, brush)
    line = seen(s.app.voxels)
    s.draw_line(start, end, 0, brush)
    assert s.app.voxels.bounds() is None
    for step in range(76):
        s.add_voxels(start + np.rint((end - start) * step / 75).astype(int), red, brush)
    assert same(seen(s.app.voxels), line)


@pytest.mark.parametrize("seed", range(3))
def test_a_flood_fill_reaches_what_a_search_does(s, seed):
    grid = np.random.default_rng(seed).random((22, 5, 7)) < 0.45
    red, blue, box = s.add_color("#ff0000"), s.add_color("#0000ff"), Box((20, 0, 0), (42, 5, 7))
    left = {tuple(cell) for cell in (np.argwhere(grid) + box.lo).tolist()}
    for cell in left:
        s.add_voxels(cell, red)
    found = [sorted(left)[len(left) // 2]]
    for cell in found:
        left.discard(cell)
        found += [c for c in left if abs(np.subtract(c, cell)).sum() == 1 and c not in found]
    s.flood_fill(found[0], blue)
    filled = np.argwhere(s.app.voxels.read(box) == blue) + box.lo
    assert sorted(map(tuple, filled.tolist())) == sorted(found)


def test_air_fills_like_water_and_a_leak_is_refused(meadow):
    s, blue = meadow, meadow.add_color("#0000ff")
    s.fill_box(Box((-3, -4, -3), (3, 0, 3)), 0)
    s.flood_fill((0, -2, 0), blue)
    assert np.count_nonzero(s.app.voxels.read(AREA) == blue) == 6 * 3 * 6
    with pytest.raises(ValueError, match="select a region"):
        s.flood_fill((0, 5, 0), blue)
    s.flood_fill((0, 1, 0), blue, Box((0, 0, 0), (2, 9, 5)))
    assert np.count_nonzero(s.app.voxels.read(AREA) == blue) == 6 * 3 * 6 + 2 * 2 * 5


@pytest.mark.parametrize(("x", "z"), [(0.5, None), (None, 0.5), (0.5, 0.5)])
def test_symmetry_mirrors_every_tool(meadow, x, z):
    s, red = meadow, meadow.add_color("#ff0000")
    s.symmetry = Symmetry(x, z)
    for command in (
        lambda: s.sculpt("raise", (2, 0, 3), 13, 4),
        lambda: s.sculpt("smooth", (1, 0, 5), 9, 2),
        lambda: s.add_voxels((5, 9, 1), red, Brush("sphere", 4)),
        lambda: s.erase_voxels((5, 9, 2), Brush("box", 2)),
        lambda: s.paint_voxels((12, -1, 9), red, Brush("box", 4)),
        lambda: s.flood_fill((12, -1, 9), s.dirt),
        lambda: s.draw_line((-3, 12, 4), (17, 20, 9), red),
        lambda: s.fill_box(Box((1, 22, 2), (4, 23, 9)), red),
    ):
        before = s.app.voxels.read(FIELD)
        command()
        cells = s.app.voxels.read(FIELD)
        assert not same(cells, before)
        assert same(cells, cells[:: -1 if x else 1]) and same(cells, cells[..., :: -1 if z else 1])


def test_symmetry_mirrors_blocks(game):
    door = game.app.blocks["door"]
    game.symmetry = Symmetry(x=2)
    game.place_block((1, 0, 0), door, facing="+z", hinge="left")
    assert game.pick_voxel((2, 1, 0)) == door(facing="+z", hinge="right", half="top")
    with pytest.raises(ValueError, match="half number"):
        Symmetry(x=0.3)


def test_a_material_is_for_all_of_a_color_and_is_saved(s, folder):
    id = s.add_instance(folder / "a.vox", name="loose")
    s.add_stamp(folder / "a.vox", (0, 0, 0))
    s.set_material(1, emission=4, opacity=0.5)
    s.set_color(1, "#ffcc88")
    s.set_material(1, opacity=None)
    glow = vx.RoleMaterial(emission=4)
    shown = s.app.world.get(s.item(id).entity, vx.VoxelInstance).entity.model.roles[0]
    assert s.app.voxels.palette[1].material == shown.material == glow
    assert same(loaded(s.save(folder / "level.toml")), seen(s.app.voxels))
    assert "= {emission = 4.0}" in s.path.read_text()
    s.open(s.path), s.set_material(1, emission=None)
    assert "materials" not in s.save().read_text() and s.app.voxels.palette[1].material is None
    with pytest.raises(ValueError, match="did you mean 'emission'"):
        s.set_material(1, emision=1)


def test_a_glowing_color_lights_a_cave(meadow):
    s, amber = meadow, meadow.add_color("#ffffff")
    s.set_lighting(voxel_light=True)
    s.fill_box(Box((-9, -8, -9), (9, -4, 9)), 0)
    s.add_voxels((0, -8, 0), amber)
    assert s.app.voxels.light_at(2, -8, 0) == (0, 0, 0, 0)
    s.set_material(amber, emission=4)
    assert s.app.voxels.light_at(2, -8, 0)[1] > 5
    s.set_terrain(size=(4, 4), sea_level=-90, scatter=False)
    assert s.app.voxels.light_at(2, -8, 0)[1] > 5
