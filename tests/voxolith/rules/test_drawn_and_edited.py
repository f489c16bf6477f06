import threading

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from voxolith.editor.session import Session
from voxolith.meshing import ChunkMesher, _chunks

pytestmark = pytest.mark.voxolith(quality="low")


def test_the_rules_edits_are_meshed_by_workers_and_the_games_at_once(game, monkeypatch):
    water, threads, shown = game.water(), [], {}
    game.floor(at=(16, 8, 16))
    game.voxels.set(16, 8, 16, water)
    game.step()
    mesh_batch = _chunks.mesh_batch

    def spy(*arguments):
        threads.append(threading.current_thread())
        return mesh_batch(*arguments)

    with ChunkMesher(game.voxels) as mesher, ChunkMesher(game.voxels) as fresh:
        mesher.update((0, 0, 0), wait=True)
        monkeypatch.setattr(_chunks, "mesh_batch", spy)
        while game.rules.busy or mesher.pending:
            game.step()
            shown.update(mesher.update((0, 0, 0)))
        assert threads and threading.current_thread() not in threads
        ((key, mesh),) = fresh.update((0, 0, 0), wait=True)
        assert np.array_equal(shown[key].shapes.words, mesh.shapes.words) and len(mesh.shapes) > 99
        game.voxels.set(16, 20, 16, game.stone)
        assert mesher.update((0, 0, 0)) and threads[-1] is threading.current_thread()


def test_a_block_is_seen_to_fall(voxolith_app):
    app = voxolith_app
    sand = app.blocks.add("sand", color="#f00", falls=True)
    app.voxels.set(0, -4, 0, app.voxels.palette.add("#00f"))
    app.voxels.set(0, 3, 0, sand)
    app.world.set(app.camera, Transform3D.looking_at((0.5, 0, 14), (0.5, 0, 0)))
    heights = []
    for _ in range(6):
        pixels = app.capture().color.astype(int)
        rows, _ = np.nonzero(pixels[..., 0] > 2 * pixels[..., 2] + 20)
        heights.append(rows.mean())
        app.step(0.14)
    assert (np.diff(heights) > 0).all() and app.voxels.get(0, -3, 0) == sand


def test_rules_rest_while_a_scene_is_edited_and_run_in_play(voxolith_app, tmp_path):
    app = voxolith_app
    water = app.blocks.add("water", liquid=vx.Liquid(period=0.01))
    chest = app.blocks.add("chest", components=list)
    fired = []
    app.blocks.on_timer(chest, fired.append)
    app.blocks.schedule([(41, 5, 0)], 0.05)
    session = Session(app, state=tmp_path)
    session.fill_box(vx.Box((-9, -1, -9), (9, 0, 9)), session.add_color("#888"))
    app.voxels.set_many([(40, 0, 0), (41, 5, 0)], [water, chest])
    app.world.update(0.1)
    assert app.voxels.get(40, -1, 0) == 0 and app.blocks.entity_at(41, 5, 0) is None
    session.play((0.5, 0, 0.5))
    app.voxels.set(3, 0, 3, water)
    app.world.update(0.1)
    entity = app.blocks.entity_at(41, 5, 0)
    assert app.voxels.get(4, 0, 3) in water and app.world.is_alive(entity)
    session.stop()
    app.world.update(0.1)
    assert not app.voxels.read(vx.Box((-9, 0, -9), (9, 1, 9))).any()
    assert not app.world.is_alive(entity)
    assert len(fired) == 1
    session.close()
    app.world.update(0.1)
    assert len(fired) == 2  # what happened in play has been taken back
