"""The game runs without a picture."""

import subprocess
import sys
import time

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs import Phase, Time, Transform3D, World
from tecs.cameras import ThirdPersonController
from tecs.gfx import MeshInstances, ModelNode, Renderable3D, models, shapes
from tests.corpus import ROOT
from voxolith import physics

pytestmark = pytest.mark.voxolith(headless=True)
SERVER = """
import sys
from pathlib import Path

sys.modules["direct"] = sys.modules["tecs.panda"] = None  # importing either now raises
import voxolith as vx
from tecs import EntityKey, Transform3D
from voxolith.generators import Terrain

def build():
    app = vx.App(headless=True)
    land = Terrain(app.voxels.palette, seed=7, scatter=(), relief=0, caves=False)
    app.stream(land, radius=16)
    return app, land

def heights(app):
    app.streamer.settle()
    for _ in range(90):
        app.step()
    return [app.world.get(app.world.by_key(key), Transform3D).position[1] for key in "ab"]

first, land = build()
ground = [land.height(x, 0) for x in (300, 50_300)]
for key, x, y in zip("ab", (300, 50_300), ground):
    first.world.spawn(vx.ChunkViewer(32), Transform3D((x, y, 0)))
    first.voxels.fill(vx.Box((x - 3, y, -3), (x + 3, y + 2, 3)), 1)
    first.world.spawn(vx.Collider.box(), vx.RigidBody, Transform3D((x, y + 6, 0)), EntityKey(key))
for app in (first, build()[0]):
    if app is not first:
        app.load(sys.argv[1])
    assert all(abs(y - top - 2.5) < 0.02 for y, top in zip(heights(app), ground, strict=True))
    assert app.voxels.get(50_320, ground[1] - 9, 0) and not app.voxels.get(25_000, -9, 0)
    app.hud.text("status", "up")
    app.save(sys.argv[1])
maps = Path("/proc/self/maps")
assert not maps.exists() or not any(name in maps.read_text() for name in ("libGL", "libEGL"))
print("served")
"""


def test_a_server_needs_no_opengl(tmp_path):
    command = [sys.executable, "-c", SERVER, tmp_path / "world.vxw"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.stdout == "served\n", done.stderr


@pytest.mark.parametrize(
    "use",
    [
        lambda app: app.capture(),
        lambda app: app.pick(1, 1),
        lambda app: app.raycast((0, 0, 0), (0, 0, 1)),
        lambda app: app.base,
        lambda app: app.renderer,
    ],
)
def test_what_needs_the_renderer_says_so(voxolith_app, use):
    with pytest.raises(tecs.GraphicsError, match="headless"):
        use(voxolith_app)


def build(app):
    app.voxels.fill(vx.Box((-20, -1, -20), (20, 0, 20)), app.voxels.palette.add("#6a9f4b"))
    model = ModelNode(models.load(ROOT / "assets" / "hero.glb"), "Walk")
    hero = app.world.spawn(vx.Player, model)
    app.world.set(app.camera, ThirdPersonController(hero))
    app.lighting.time_of_day, app.quality, app.hud.crosshair = 9, "low", True
    app.hud.text("hint", "Walk", seconds=0.2)
    app.input.press("move_forward")
    return hero


def test_one_build_serves_both_kinds_at_once(voxolith_app):
    def play(app):
        hero = build(app)
        for _ in range(30):
            app.step()
        instance = app.world.get(hero, ModelNode).instance
        feet = app.world.get(hero, Transform3D).position
        assert np.linalg.norm(feet) > 1 and "hint" not in app.hud and app.hud.crosshair
        return instance.posed_triangles().tobytes(), app.world.save_snapshot(), app.voxels_entity

    with vx.App((32, 32), offscreen=True) as drawn, vx.App(headless=True) as third:
        assert play(voxolith_app) == play(drawn) == play(third)
    assert voxolith_app.stats.draw_calls == 0 and voxolith_app.size == (320, 180)


def test_frame_all_finds_what_the_renderer_would(voxolith_app):
    def framed(app):
        copies = MeshInstances(2)
        copies.position = [(0, 0, 0), (0, 30, 0)]
        house = vx.entity_from_vox(ROOT / "assets" / "house.vox")
        app.voxels.fill(vx.Box((-40, -9, 0), (0, 0, 3)), 1)
        app.world.spawn(
            shapes.box(), Renderable3D, copies, Transform3D((9, 9, -50), scale=(2, 2, 2))
        )
        app.world.spawn(vx.VoxelInstance(house), Transform3D((60, 0, 0), (0, 0.6, 0, 0.8)))
        app.frame_all()
        return app.world.get(app.camera, Transform3D).position

    with vx.App((320, 180), offscreen=True) as drawn:
        assert framed(voxolith_app) == pytest.approx(framed(drawn), abs=1e-3)


@pytest.mark.parametrize("name", ["hamlet", "wilds"])
def test_scenes_load(voxolith_app, name):
    vx.load_scene(voxolith_app, ROOT / "scenes" / f"{name}.toml")
    voxolith_app.world.refresh(finish=True)
    assert voxolith_app.voxels.bounds().volume > 1000


def test_run_sleeps_until_each_step_and_works_again_after_quit(voxolith_app, monkeypatch):
    app, now = voxolith_app, [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    clock = app.world.resources[Time]
    clock.fixed_step = 0.05
    app.world.add_system(lambda dt: clock.tick % 10 or app.quit(), phase=Phase.FIXED_UPDATE)
    assert app.running
    app.run()
    assert not app.running and now == [pytest.approx(0.5)] and clock.frame <= 12
    app.run()
    assert clock.tick == 20
    app.close()
    with pytest.raises(RuntimeError, match="closed"):
        app.step()


@pytest.mark.parametrize(
    ("component", "plugin"),
    [
        (vx.Character, "voxolith.physics.characters.plugin"),
        (vx.Collider, "voxolith.physics.plugin"),
        (vx.ChunkViewer, "voxolith.streaming.plugin"),
        (vx.VoxelAnimation, "voxolith.animation.plugin"),
        (ThirdPersonController, "tecs.cameras.plugin"),
    ],
)
def test_a_feature_without_its_plugin_names_it(voxolith_app, caplog, component, plugin):
    for world in (voxolith_app.world, World()):
        world.spawn(component)
        world.update(0)
    assert [message.split()[-1] for message in caplog.messages] == [plugin]


def test_physics_in_a_bare_world():
    world = World()
    with pytest.raises(RuntimeError, match=r"voxolith\.physics\.plugin"):
        vx.blast(world, (0, 0, 0), 1)
    with pytest.raises(KeyError, match=r"voxolith\.physics\.plugin"):
        world.resources[vx.Physics]
    world.add_plugin(physics.plugin)
    world.resources[vx.BrickWorld].fill(vx.Box((-9, -1, -9), (9, 0, 9)), 1)
    hero = world.spawn(vx.Player, Transform3D((0, 1, 0)))
    for _ in range(30):
        world.update(1 / 60)
    assert world.get(hero, vx.Character).on_ground
