import gc
import math
import os
import subprocess
import sys
import textwrap
import threading
import weakref

import numpy as np
import pytest
from PIL import Image

import tecs
from tecs import Phase, Transform3D
from tecs.cameras import OrbitController
from tecs.gfx import Camera3D, Renderable3D, shapes
from tests.drawing import assert_shows, look, spawn_box, unlit, wrong_depths

pytestmark = pytest.mark.voxolith(size=(161, 90), quality="low")


def test_capture_gives_colour_depth_and_ids(voxolith_app, tmp_path):
    app = voxolith_app
    camera = look(app, (3, 2, 6))
    box = spawn_box(app, (1, 0.5, 0), unlit(0.8, 0.2, 0.05), scale=(2, 1, 3))
    frame, depth = app.capture(), camera.box_depth((0, 0, -1.5), (2, 1, 1.5))
    assert (frame.color.shape, frame.color.dtype) == ((90, 161, 3), np.uint8)
    assert (frame.depth.dtype, frame.entity.dtype) == (np.float32, np.int64)
    assert np.isfinite(depth).sum() > 500
    assert wrong_depths(frame.depth, depth) <= 2
    assert np.array_equal(frame.entity, np.where(np.isfinite(frame.depth), box, 0))
    assert_shows(frame.color[frame.entity == box], (0.8, 0.2, 0.05))
    frame.save(tmp_path / "new" / "frame.png")
    assert np.array_equal(Image.open(tmp_path / "new" / "frame.png"), frame.color)


def test_unlit_colours_come_back_exact(voxolith_app):
    camera = look(voxolith_app, (0, 0, 14))
    colors = np.random.default_rng(1).random((128, 3)) ** 3
    places = [(i % 16 - 8.0, i // 16 - 4.0, 0) for i in range(128)]
    white = unlit(1, 1, 1)
    for place, color in zip(places, colors, strict=True):
        spawn_box(voxolith_app, place, white, tecs.gfx.Tint((*color, 1)), scale=(1, 1, 0.01))
    frame = voxolith_app.capture()
    assert_shows(np.array([frame.color[camera.at(place)] for place in places]), colors)


def test_capture_passes_no_time_and_step_runs_each_phase(voxolith_app):
    ran = []
    for phase in (Phase.STARTUP, Phase.UPDATE, Phase.SHUTDOWN):
        voxolith_app.world.add_system(lambda dt, p=phase: ran.append((p, dt)), phase=phase)
    voxolith_app.capture()
    assert ran == []
    voxolith_app.step(0.25)
    voxolith_app.close()
    voxolith_app.close()
    assert ran == [(Phase.STARTUP, 0), (Phase.UPDATE, 0.25), (Phase.SHUTDOWN, 0)]
    with pytest.raises(RuntimeError, match="closed"):
        voxolith_app.step()


def test_run_ends_at_quit(voxolith_app):
    frames = []
    voxolith_app.world.add_system(
        lambda dt: frames.append(dt) or len(frames) < 3 or voxolith_app.quit()
    )
    voxolith_app.run()
    assert len(frames) == 3


def test_the_collector_passes_over_old_objects_only_during_a_run():
    frozen, before = [], gc.get_freeze_count()
    with tecs.App(headless=True) as app:
        app.world.add_system(lambda dt: frozen.append(gc.get_freeze_count()) or (dt and app.quit()))
        app.run()
    assert frozen[-1] > before + 1000 and gc.get_freeze_count() == before


def test_world_to_screen(voxolith_app):
    camera = look(voxolith_app, (4, 3, 9), (1, 0, 0), fov=45)
    points = np.random.default_rng(2).uniform(-2, 2, (20, 3))
    pixels = voxolith_app.world_to_screen([*points, (8, 6, 18)])
    assert [(int(y), int(x)) for x, y in pixels[:-1]] == [camera.at(p) for p in points]
    assert np.isnan(pixels[-1]).all()


@pytest.mark.parametrize("size", [1e-3, 1, 5e3])
def test_frame_all_fills_the_picture(voxolith_app, size):
    spawn_box(voxolith_app, np.multiply((40, 2, -9), size), scale=np.multiply((3, 1, 2), size))
    voxolith_app.frame_all()
    rows, columns = np.nonzero(voxolith_app.capture().entity)
    assert 0 < rows.min() < rows.max() < 89
    assert 0 < columns.min() < columns.max() < 160
    assert max(np.ptp(rows) / 90, np.ptp(columns) / 161) > 0.85


def test_far_from_the_origin_the_picture_is_the_same(voxolith_app):
    box, frames = spawn_box(voxolith_app), []
    for shift in np.array([(0, 0, 0), (1e7, -3e6, 5e8), (0, 0, 0)]):
        voxolith_app.world.set(box, Transform3D(np.add(shift, (0.13, 0, 0)), scale=(0.3, 0.2, 0.1)))
        look(voxolith_app, np.add(shift, (0.3, 0.4, 0.7)), shift)
        frames.append(voxolith_app.capture())
    assert frames[0].entity.any()
    assert all(wrong_depths(frame.depth, frames[0].depth) <= 3 for frame in frames[1:])


def test_the_camera_can_be_replaced_or_lost(voxolith_app):
    app, box = voxolith_app, spawn_box(voxolith_app)
    assert not app.world.has(app.camera, OrbitController)
    assert app.world.get(app.camera, Camera3D).fov == pytest.approx(math.radians(60))
    app.camera = app.world.spawn(Camera3D, Transform3D((0, 0, 3)))
    assert app.capture().depth[45, 80] == pytest.approx(2.5)
    app.world.despawn(app.camera)
    assert box in app.capture().entity
    with pytest.raises(ValueError, match="fov < pi"):
        Camera3D(fov=60)
    app.world.get_mut(app.camera, Camera3D).fov = 60
    with pytest.raises(ValueError, match="fov < pi"):
        app.capture()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"size": (0, 5)}, ValueError, "size"),
        ({"size": (4.5, 5)}, TypeError, "size"),
        ({"size": (10**6, 5)}, ValueError, "at most"),
        ({"quality": "ultra"}, ValueError, "low, medium, high"),
    ],
)
def test_bad_options_leave_no_app_open(options, error, words):
    with pytest.raises(error, match=words):
        tecs.App(offscreen=True, **options)
    with tecs.App((8, 8), offscreen=True), pytest.raises(RuntimeError, match="close it first"):
        tecs.App(offscreen=True)


def test_closing_frees_everything_and_assets_outlive_it():
    material, counts, worlds = unlit(0, 1, 0), [], []
    for _ in range(4):
        with tecs.App((16, 16), offscreen=True, quality="low") as app:
            app.world.spawn(shapes.sphere(), material, Renderable3D)
            app.frame_all()
            assert_shows(app.capture().color[8, 8], (0, 1, 0))
            engine, tasks = app.base.graphics_engine, app.base.task_mgr
            worlds.append(weakref.ref(app.world))
        counts.append((len(engine.windows), len(tasks.getAllTasks()), threading.active_count()))
    del app
    gc.collect()
    assert len(set(counts)) == 1
    assert [world() for world in worlds] == [None] * 4


def run_python(code, **env):
    env = {k: v for k, v in os.environ.items() if k != "DISPLAY"} | env
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, env=env, check=False)


@pytest.mark.skipif(sys.platform != "linux", reason="it relies on Mesa's switches")
@pytest.mark.parametrize(
    "env",
    [
        {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120"},
        {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"},
    ],
)
def test_without_opengl_one_message_says_what_to_install(env, tmp_path):
    done = run_python(
        f"from voxolith.cli import main; exit(main(['render', '-o', '{tmp_path}/a.png']))", **env
    )
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "OpenGL 3.3" in line
    assert "apt-get install" in line


def test_imports_load_neither_panda3d_nor_numba():
    done = run_python("""
        import sys, tecs, tecs.gfx, voxolith
        voxolith.App, tecs.App, tecs.World().update(0.1)
        print([name for name in ("panda3d", "numba") if name in sys.modules])
    """)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_a_real_window_draws_orbits_resizes_and_closes(desktop):
    code = """
        import sys, tecs
        from tests.drawing import look, spawn_box, unlit
        with tecs.App((64, 48), offscreen=True) as app:
            app.capture()
        with tecs.App((320, 240), title="probe", quality="low") as app:
            box = spawn_box(app, (0, 0, 0), unlit(1, 0, 0))
            look(app, (0, 0, 4))
            app.world.add_system(lambda dt: app.input.pressed("q") and app.quit())
            app.run()
            frame = app.capture()
            x, y, z = app.world.get(app.camera, tecs.Transform3D).position
            print(frame.color.shape, frame.color[150, 200], frame.entity[150, 200] == box, x < -1)
    """
    game = desktop.start(
        ["-c", textwrap.dedent(code)], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    window = desktop.window("probe")

    def red():
        return (desktop.screenshot() == (255, 0, 0)).all(axis=2)

    desktop.wait_for(lambda: red()[120, 160], "the box")
    desktop.xdotool("windowsize", window, 400, 300)
    desktop.wait_for(lambda: red()[150, 200] and not red()[120, 160], "the resized picture")
    width = red()[150].sum()
    desktop.xdotool("mousemove", 10, 100, "mousedown", 1)
    steps = iter(range(20, 390, 10))
    desktop.wait_for(
        lambda: desktop.xdotool("mousemove", next(steps), 100) or red()[150].sum() > width + 10
    )
    desktop.xdotool("mouseup", 1, "key", "q")
    output, errors = game.communicate(timeout=120)
    assert output == "(300, 400, 3) [255   0   0] True True\n"
    assert [line for line in errors.splitlines() if not line.startswith("Compiling")] == []
