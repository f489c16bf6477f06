import shutil
import threading

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs import AssetError, EntityKey, Phase
from voxolith import Box
from voxolith.formats.world_file import Save


@tecs.component(name="autosave.Map")
class Map:
    cells: np.ndarray


class Ping:
    pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.vxw"


@pytest.fixture
def game():
    opened = []
    yield lambda: opened.append(vx.App(headless=True)) or opened[-1]
    for app in opened:
        app.close()


def written():
    for thread in threading.enumerate():
        if thread.name == "voxolith-autosave":
            thread.join()


def cell(path):
    return vx.load_world(path).get(0, 0, 0)


def test_an_observer_a_loop_and_a_thread_may_ask_for_one_save(game, path):
    app, saves = game(), []
    world = app.world
    world.observe(vx.GameSaving, saves.append)
    world.observe(Ping, lambda _: app.request_save(path))

    def play(dt):
        for _ in world.new_query(tecs.Transform3D):
            world.emit(Ping())
            world.spawn(EntityKey("late"))
            app.request_save(str(path))
            break
        (thread := threading.Thread(target=app.request_save, args=[path])).start()
        thread.join()
        assert not path.exists()

    world.add_system(play)
    world.add_system(lambda dt: app.voxels.set(0, 0, 0, 7), phase=Phase.LAST, late=True)
    app.step()
    (other := game()).load(path)
    assert len(saves) == 1 and other.world.by_key("late") and other.voxels.get(0, 0, 0) == 7


def test_a_request_is_kept_at_closing_and_its_error_is_raised(game, path):
    app = game()
    app.world.observe(Ping, lambda _: app.save(path))
    with pytest.raises(RuntimeError, match="request_save"):
        app.world.emit(Ping())
    app.request_save(path / "nowhere")
    app.request_save(path.with_stem("second"))
    with pytest.raises(AssetError, match="no such folder"):
        app.step()
    app.request_save(path)
    app.close()
    assert path.exists() and path.with_stem("second").exists()
    with pytest.raises(RuntimeError, match="shut down"):
        app.request_save(path)


def test_it_counts_real_time_and_saves_on_closing_whatever_else_fails(game, path):
    app = game()
    app.world.resources[tecs.Time].scale = 0
    app.autosave(path.with_stem("replaced"), 0)
    app.autosave(path, seconds=1)
    for value in range(1, 7):
        app.voxels.set(0, 0, 0, value)
        app.step(0.25)
        written()
        assert (cell(path) if path.exists() else 0) == (4 if value >= 4 else 0)
    app.world.add_system(lambda dt: 1 / 0, phase=Phase.SHUTDOWN)
    app.world.add_system(lambda dt: app.voxels.set(0, 0, 0, 9), phase=Phase.SHUTDOWN, late=True)
    with pytest.raises(ZeroDivisionError):
        app.close()
    assert cell(path) == 9 and list(path.parent.iterdir()) == [path]


def test_an_observer_may_close_the_app(game, path):
    app = game()
    app.autosave(path)
    app.world.observe(Ping, lambda _: (app.voxels.set(0, 0, 0, 3), app.close()))
    app.world.add_system(lambda dt: app.world.emit(Ping()))
    app.step()
    assert cell(path) == 3


def test_it_can_be_ended_and_checks_its_arguments(game, path):
    app = game()
    app.autosave(path, 0)
    for error, arguments in [
        (ValueError, (path, -1)),
        (ValueError, (path, float("nan"))),
        (TypeError, (path, "30")),
        (AssetError, (path.parent,)),
        (AssetError, (path / "a.vxw",)),
    ]:
        with pytest.raises(error):
            app.autosave(*arguments)
    app.autosave(None)
    app.step()
    app.close()
    assert not path.exists()


@pytest.mark.parametrize("streamed", [False, True])
def test_frames_go_on_while_it_writes_the_moment_that_it_began(game, path, monkeypatch, streamed):
    app, go, write = game(), threading.Event(), Save.write
    voxels, box = app.voxels, Box((-40, -40, -40), (40, 40, 40))
    if streamed:
        app.stream(lambda box: np.ones(box.size, int), radius=8, focus=(0, 0, 0))
    rng = np.random.default_rng(0)
    voxels.write(box.lo, early := rng.integers(0, 4, box.size))
    voxels.palette.add("#111")
    entity = app.world.spawn(Map(np.zeros(3)))
    exporters, export = set(), voxels.export_chunk

    def spy(key):
        exporters.add(threading.current_thread().name)
        return export(key)

    monkeypatch.setattr(voxels, "export_chunk", spy)
    monkeypatch.setattr(Save, "write", lambda *a, **k: go.wait(20) and write(*a, **k))
    app.autosave(path, 1)
    app.step(1)
    assert not exporters  # the frame copied no chunk

    voxels.set(1, 1, 1, 9)
    voxels.fill(Box((0, 0, -32), (32, 32, 0)), 0)
    voxels.set_many([(-5, -5, -5), (900, 0, 0)], 8)
    voxels.palette.set_color(1, "#fff")
    app.world.get(entity, Map).cells[:] = 5
    late = voxels.read(box)
    if streamed:
        app.streamer.focus = (9000, 0, 0)
        app.streamer.settle()
    app.step(0.5)
    assert not path.exists()
    go.set()
    written()
    (other := game()).load(path)
    assert np.array_equal(other.voxels.read(box), early) and other.voxels.get(900, 0, 0) == 0
    assert other.voxels.palette[1].color[0] < 1 and not other.world.get(entity, Map).cells.any()
    app.close()
    assert np.array_equal(vx.load_world(path).read(box), late)


def test_a_save_or_load_waits_for_the_autosave_before_it(game, path, monkeypatch, caplog):
    app, write = game(), Save.write
    monkeypatch.setattr(
        Save, "write", lambda *a, **k: threading.Event().wait(0.05) or write(*a, **k)
    )
    app.autosave(path, 0)
    app.voxels.set(0, 0, 0, 1)
    app.step()
    app.voxels.set(0, 0, 0, 2)
    app.load(path)
    assert app.voxels.get(0, 0, 0) == 1
    written()
    app.step()
    app.voxels.set(0, 0, 0, 3)
    app.save(path)
    written()
    assert cell(path) == 3
    app.voxels = vx.BrickWorld()  # the file is still this game's own
    app.close()
    assert cell(path) == 0 and not caplog.text


@pytest.mark.parametrize("loaded", [False, True])
def test_two_running_games_both_keep_their_progress(game, path, caplog, loaded):
    if loaded:
        game().save(path)
    games = game(), game()
    for app in games:
        if loaded:
            app.load(path)
        app.autosave(path, 0)
    for value, app in enumerate(games * 2, 1):
        app.voxels.set(0, 0, 0, value)
        app.step()
        written()
    for app in games:
        app.close()
    assert (cell(path), cell(path.with_stem("game-2"))) == (3, 4)
    [warning] = caplog.messages
    assert "Another game" in warning and "game-2.vxw" in warning


def test_a_save_that_was_never_loaded_is_set_aside(game, path, caplog):
    old, app = game(), game()
    old.voxels.set(0, 0, 0, 1)
    old.save(path)
    path.with_stem("game-2").write_text("taken")
    app.voxels.set(0, 0, 0, 2)
    app.autosave(path)
    app.close()
    assert (cell(path), cell(path.with_stem("game-3"))) == (2, 1)
    assert len(caplog.records) == 1 and "game-3.vxw" in caplog.text


def test_a_failure_is_reported_and_the_next_try_loses_nothing(game, tmp_path, caplog):
    app, failures, folder = game(), [], tmp_path / "saves"
    folder.mkdir()
    app.world.observe(vx.AutosaveFailed, failures.append)
    app.autosave(path := folder / "game.vxw", 1)
    app.voxels.set(0, 0, 0, 1)
    folder.rmdir()
    app.step(1)
    written()
    app.step(0)
    assert [(it.path, type(it.error)) for it in failures] == [(path, AssetError)]
    assert "no such folder" in caplog.text
    folder.mkdir()
    app.step(1)
    written()
    assert cell(path) == 1
    shutil.rmtree(folder)
    with pytest.raises(AssetError, match="no such folder"):
        app.close()


def test_on_closing_a_file_that_cannot_be_written_costs_no_progress(game, path, caplog):
    app = game()
    app.autosave(path)
    path.write_text("damaged")
    app.voxels.set(0, 0, 0, 1)
    app.close()
    assert path.read_text() == "damaged" and cell(path.with_stem("game-2")) == 1
    assert "not a Voxolith world file" in caplog.text and "game-2.vxw" in caplog.text


@pytest.mark.parametrize(
    "loads, kept",
    [
        (["other"], True),
        (["quick"], False),
        (["other", "game"], False),
        (["other", "game", "other"], True),
    ],
)
def test_loading_another_world_does_not_replace_the_first(game, path, loads, kept):
    other, app = game(), game()
    other.voxels.set(0, 0, 0, 2)
    other.save(path.with_stem("other"))
    app.voxels.set(0, 0, 0, 1)
    app.autosave(path, 0)
    app.step()
    app.save(path.with_stem("quick"))
    for name in loads:
        app.load(path.with_stem(name))
    app.close()
    spare = path.with_stem("game-2")
    assert (cell(path), spare.exists() and cell(spare)) == ((2, 1) if kept else (1, False))
