import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs import AssetError, EntityKey, Name, SnapshotLoaded
from tests.drawing import look
from voxolith import Box
from voxolith.formats.world_file import WorldFile
from voxolith.streaming import GameLoaded, GameSaving

pytestmark = pytest.mark.voxolith(size=(96, 54), quality="low")
HOME, AWAY = Box((-40, -40, -40), (40, 20, 40)), Box((5000, -9, 0), (5009, 9, 9))


def ground(palette, colors=("#283", "#777")):
    top, below = (palette.add(color) for color in colors)

    def meadow(box):
        y = np.arange(box.lo[1], box.hi[1])[:, None]
        return np.broadcast_to(np.select([y < -2, y < 0], [below, top]), box.size)

    return meadow


def play(app):
    streamer = app.stream(ground(app.voxels.palette), radius=32, seed=5)
    app.voxels.fill(Box((0, -32, 0), (32, 0, 32)), 0)
    app.voxels.set(5003, 2, 3, app.voxels.palette.add("#f0f"))
    app.world.spawn(EntityKey("hero"))
    streamer.settle()
    assert not streamer.is_loaded(AWAY)
    return streamer


def cells(app, streamer):
    streamer.load(HOME)
    streamer.load(AWAY)
    return app.voxels.read(HOME).tobytes() + app.voxels.read(AWAY).tobytes()


def rows(path):
    with closing(sqlite3.connect(path)) as db:
        return {row[:3]: row[3] for row in db.execute("SELECT x, y, z, rowid FROM chunks")}


GAME = """
import sys, numpy as np, voxolith as vx
with vx.App((96, 54), offscreen=True, quality="low") as app:
    voxels = app.voxels
    if sys.argv[3] == "load first":
        app.load(sys.argv[1])
    streamer = app.stream(vx.generators.Terrain(voxels.palette, seed=3), radius=48)
    if sys.argv[3] == "stream first":
        app.capture()
        app.load(sys.argv[1])
    frame = app.capture()
    streamer.load(vx.Box((5000, 0, 0), (5001, 1, 1)))
    np.savez(sys.argv[2], **vars(frame), away=voxels.get(5000, 0, 0), roles=len(voxels.palette))
"""


@pytest.mark.parametrize("order", ["stream first", "load first"])
def test_a_new_process_finds_the_same_world(voxolith_app, tmp_path, order):
    app = voxolith_app
    terrain = vx.generators.Terrain(app.voxels.palette, seed=3)
    app.stream(terrain, radius=48)
    look(app, (30, 40, 36), (0, 5, 0))
    app.voxels.fill_sphere((12, 4, 12), 9, 0)
    app.voxels.stamp(vx.generators.house(seed=1), (-8, 8, 0))
    app.voxels.set(5000, 0, 0, 2)
    for role, value in terrain.values.items():
        if role.startswith("grass"):
            app.voxels.palette.set_role(value, vx.Role("autumn", "#c72"))
    rock = app.world.spawn(
        vx.VoxelInstance(vx.generators.rock(seed=1)), tecs.Transform3D((18, 25, 20))
    )
    frame = app.capture()
    assert rock in frame.entity
    app.save(tmp_path / "game.vxw")
    command = [sys.executable, "-c", GAME, tmp_path / "game.vxw", tmp_path / "out.npz", order]
    subprocess.run(command, check=True)
    after = np.load(tmp_path / "out.npz")
    assert (after["away"], after["roles"]) == (2, len(app.voxels.palette))
    for name, image in vars(frame).items():
        assert np.array_equal(after[name], image), name


def test_only_edited_chunks_are_saved_and_only_changed_ones_written(voxolith_app, tmp_path):
    app, path = voxolith_app, tmp_path / "game.vxw"
    play(app)
    app.save(path)
    first, data = rows(path), path.read_bytes()
    assert set(first) == {(0, -1, 0), (156, 0, 0)}
    app.save(path)
    assert path.read_bytes() == data
    app.voxels.set(1, -1, 1, 1)
    app.save(path)
    assert [key for key, row in rows(path).items() if row != first[key]] == [(0, -1, 0)]


def test_loading_goes_back_and_saving_as_keeps_both(voxolith_app, tmp_path):
    app, one, two = voxolith_app, tmp_path / "one.vxw", tmp_path / "two.vxw"
    streamer = play(app)
    voxels, palette, early = app.voxels, app.voxels.palette, cells(app, streamer)
    app.save(one)
    voxels.fill(Box((-5, -5, -5), (5, 5, 5)), gold := palette.add("#fc0"))
    voxels.set(5001, 1, 1, gold)
    app.world.despawn(app.world.by_key("hero"))
    late = cells(app, streamer)
    streamer.settle()
    app.save(two)
    for path, expected in [(one, early), (two, late), (one, early)]:
        app.load(path)
        assert cells(app, streamer) == expected
        assert bool(app.world.by_key("hero")) == (path == one)
    assert app.voxels is voxels and voxels.palette is palette and palette.add("#fc0") == gold
    app.save(two)
    assert set(rows(two)) == set(rows(one))


def test_edits_outlive_the_streamer_and_every_way_of_saving(voxolith_app, tmp_path):
    app = voxolith_app
    streamer = play(app)
    expected = cells(app, streamer)
    streamer.settle()
    streamer.close()
    vx.save_world(tmp_path / "one.vxw", app.voxels)
    vx.save_world(tmp_path / "two.vxw", vx.load_world(tmp_path / "one.vxw"))
    app.voxels = vx.load_world(tmp_path / "two.vxw")
    with pytest.raises(ValueError, match=r"seed 5, not .* seed 6"):
        app.stream(ground(app.voxels.palette), seed=6)
    assert cells(app, app.stream(ground(app.voxels.palette), seed=5)) == expected


@pytest.mark.parametrize("fault", ["seed", "name", "plain", "palette", "snapshot", "cut", "absent"])
def test_a_failed_load_changes_nothing(voxolith_app, tmp_path, fault):
    app, path = voxolith_app, tmp_path / "game.vxw"
    play(app)
    app.save(path)
    if fault == "snapshot":
        with WorldFile(path, writable=True) as file:
            file.write(snapshot=file.read_snapshot()[:-9])
    elif fault == "cut":
        path.write_bytes(path.read_bytes()[:5000])
    elif fault == "absent":
        path.unlink()
    elif fault == "plain":
        vx.save_world(path, vx.BrickWorld())
    app.voxels = vx.BrickWorld()
    generator = ground(app.voxels.palette, ("#283", "#777")[:: -1 if fault == "palette" else 1])
    options = {"seed": 5} | {"seed": {"seed": 6}, "name": {"name": "other"}}.get(fault, {})
    streamer = app.stream(generator, radius=8, **options)
    app.voxels.set(2, 2, 2, 1)
    app.world.spawn(Name("later"))
    before = cells(app, streamer), app.voxels.palette.roles, app.world.save_snapshot()
    words = {"seed": "seed 6", "name": "'other'", "plain": "no generator", "palette": "value 1"}
    with pytest.raises(AssetError, match=r"game\.vxw.*" + words.get(fault, "")):
        app.load(path)
    assert (cells(app, streamer), app.voxels.palette.roles, app.world.save_snapshot()) == before


def test_a_failed_save_keeps_the_last_one_and_loses_no_edit(voxolith_app, tmp_path):
    app, path = voxolith_app, tmp_path / "game.vxw"
    play(app)
    app.save(path)
    data = path.read_bytes()
    app.voxels.set(-1, 1, 1, 1)
    odd = app.world.spawn(tecs.gfx.PickTag(object()))
    with pytest.raises(TypeError, match="codec"):
        app.save(path)
    app.world.despawn(odd)
    with WorldFile(path), pytest.raises(AssetError, match="in use"):
        app.save(path)
    assert path.read_bytes() == data
    app.save(path)
    assert vx.load_world(path).get(-1, 1, 1) == 1


def test_without_streaming_the_file_replaces_cells_and_palette(voxolith_app, tmp_path):
    app, path, voxels = voxolith_app, tmp_path / "game.vxw", voxolith_app.voxels
    look(app, (9, 9, 12))
    voxels.fill_sphere((0, 0, 0), 5, voxels.palette.add("#f00"))
    picture = app.capture().color
    app.save(path)
    app.voxels = other = vx.BrickWorld()
    glass = vx.Role("glass", "#00f", material=vx.RoleMaterial(opacity=0.5, liquid=True))
    other.fill(Box((-3, -3, -3), (99, 1, 3)), other.palette.add(glass))
    assert not np.array_equal(app.capture().color, picture)
    app.load(path)
    assert app.voxels is other and other.palette.solid[1]
    assert np.array_equal(app.capture().color, picture)
    first = rows(path)
    other.set(0, 0, 0, 0)
    app.save(path)
    assert [key for key, row in rows(path).items() if row != first[key]] == [(0, 0, 0)]


def test_models_with_the_same_role_ids_keep_their_own_colours(voxolith_app, tmp_path):
    app = voxolith_app
    red, blue = (
        vx.EntityModel.from_array([[[1]]], [vx.Role("color.0", c)]) for c in ("#f00", "#00f")
    )
    app.voxels.stamp(red, (0, 0, 0))
    app.save(tmp_path / "game.vxw")
    app.voxels = voxels = vx.BrickWorld()
    voxels.stamp(blue, (0, 0, 0))
    app.load(tmp_path / "game.vxw")
    voxels.stamp(blue, (1, 0, 0))
    assert [voxels.palette[voxels.get(x, 0, 0)].color for x in (0, 1)] == [(1, 0, 0), (0, 0, 1)]


def test_events_come_before_a_save_and_after_a_load(voxolith_app, tmp_path):
    app, path, seen = voxolith_app, Path(tmp_path, "game.vxw"), []
    app.world.observe(GameSaving, lambda event: app.world.spawn(EntityKey(event.path.name)))
    app.world.observe(SnapshotLoaded, lambda _: seen.append(app.voxels.get(0, 0, 0)))
    app.world.observe(GameLoaded, seen.append)
    app.voxels.set(0, 0, 0, 4)
    app.save(path)
    app.voxels.set(0, 0, 0, 0)
    app.load(path)
    assert app.world.by_key("game.vxw") and seen == [4, GameLoaded(path)]


def test_the_focus_is_found_again_by_its_key(voxolith_app, tmp_path):
    app = voxolith_app
    streamer = app.stream(ground(app.voxels.palette), radius=8)
    saved = app.world.spawn(EntityKey("hero"), tecs.Transform3D(AWAY.lo))
    app.save(tmp_path / "game.vxw")
    app.world.despawn(saved)
    streamer.focus = app.world.spawn(EntityKey("hero"), tecs.Transform3D)
    app.load(tmp_path / "game.vxw")
    streamer.settle()
    assert streamer.focus == saved and streamer.is_loaded(AWAY)


def test_a_cell_written_without_the_generator_warns_until_it_streams(
    voxolith_app, tmp_path, caplog
):
    app, path = voxolith_app, tmp_path / "one.vxw"
    play(app).close()
    app.save(path)
    app.voxels = vx.load_world(path)
    app.voxels.set(900, -1, 0, 2)
    app.save(path)
    assert "1 chunks were written without the terrain" in caplog.text
    caplog.clear()
    app.stream(ground(app.voxels.palette), radius=32, seed=5)
    app.save(path)
    assert not caplog.text
    assert vx.load_world(path).read(Box((900, -1, 0), (902, 0, 1))).ravel().tolist() == [2, 1]
