"""After `warm_up`, nothing compiles."""

import subprocess
import sys

import pytest

from tests.corpus import ROOT

GAME = """
import importlib, pathlib, re, sys
import numpy as np
import voxolith as vx
from tecs import ChildOf, Interpolated, RelativeTransform3D, Transform3D, net
from tecs.cameras import ThirdPersonController
from tecs.gfx import JointAttachment, MeshInstances, ModelNode, Renderable3D, models, shapes
from tecs.gfx import ParticleEmitter, PointLight3D
from tecs.support.jit import KERNELS
from voxolith import generators

app, fractions = vx.App((64, 64), offscreen=True), []
net.Server(app, link=net.Link())  # only a game that serves warms the network's kernel
generators.Landscape(vx.BrickWorld().palette), generators.Noise()  # warmed only once one is made
app.warm_up(fractions.append)
assert fractions == sorted(fractions) and fractions[-1] == 1
before = {kernel: list(kernel.signatures) for kernel in KERNELS}

world, voxels = app.world, app.voxels
land = generators.Terrain(voxels.palette, seed=7)
app.stream(land, radius=32, repeatable=True)
top, model = land.height(0, 0), models.load("assets/hero.glb")
hero = world.spawn(vx.Player, ModelNode(model, "Walk"), Transform3D((0, top + 1, 0)))
world.set(app.camera, ThirdPersonController(hero))
world.spawn(shapes.box(), Renderable3D, JointAttachment(hero, model.node_names[-1]))
world.spawn(shapes.sphere(), Renderable3D, MeshInstances(3), ChildOf(hero), RelativeTransform3D)
world.spawn(vx.VoxelInstance(generators.animal(1)), vx.VoxelAnimation("Walk"), Interpolated)
for x in (3, 250, 259):
    place = Transform3D((x, land.height(x, 0) + 9, 0))
    body = vx.RigidBody(velocity=(30 * (x == 250), 0, 0))
    world.spawn(vx.Collider.box(), body, place, vx.ChunkViewer(1))
voxels.stamp(vx.entity_from_vox("assets/house.vox"), (0, top, 24))
voxels.fill(vx.Box((8, top, 0), (10, top + 12, 2)), 1)
voxels.set_many(np.array([(1, 40, 1)], np.int32), voxels.get_many([(0, -9, 0)]))
(piece,) = vx.blast(app, (9, top + 4, 1), 2.5)
vx.emit_chips(app, (0, top + 2, 0), 1)
world.spawn(ParticleEmitter, Transform3D((0, top + 2, 0)))
app.input.press("move_forward")
for _ in range(8):
    app.step(0.1)
vx.blast(app, world.get(piece, Transform3D).position, 1)
app.physics.settle(piece)
voxels.raycast((0, 99, 0), (0, -1, 0), 200, liquids=False)
vx.voxelize(model, resolution=8, filled=True)
app.capture(), app.pick(32, 32), app.frame_all()
app.save(sys.argv[1])
app.load(sys.argv[1])
app.step()
late = [k.py_func.__qualname__ for k in KERNELS if k.signatures != before.get(k)]
assert not late, late

water = app.blocks.add("water", liquid=vx.Liquid(period=0.01), opacity=0.5)
sand = app.blocks.add("sand", falls=True, components=list)
door = app.blocks.add("door", shape="door", floods=water)
app.blocks.on_random_tick(door, lambda event: app.blocks.schedule(event.cells, 0), every=0.03)
app.blocks.on_timer(door, len)
for path in (*pathlib.Path("tecs").rglob("*.py"), *pathlib.Path("voxolith").rglob("*.py")):
    if re.search(r"^@(jit\\.)?(fast_)?kernel", path.read_text("utf-8"), re.M):
        importlib.import_module(".".join(path.with_suffix("").parts))
# A kernel that only others call is not loaded when those come from the cache.
inner = ("._character_cast_kernels", "._convex")
cold = [k.py_func for k in KERNELS if not k.signatures and k.py_func.__name__[0] != "_"]
cold = [f.__name__ for f in cold if not f.__module__.endswith(inner)]
assert not cold, cold
voxels.set_many([(2, top + 3, 2), (3, top + 2, 2), (1, top + 1, 0)], [water, sand, door])
vx.emit_chips(app, (0, top + 2, 0), 1)
for _ in range(4):
    app.step(0.1)
voxels.enable_light()
torch = app.blocks.add("torch", light=14, shape="cross")
app.capture(), voxels.set(5, top + 3, 5, torch), voxels.light_at(5, top + 4, 5)
world.spawn(PointLight3D(occluded=True), Transform3D((0, top + 3, 0)))
for x in range(-6, 0):
    place = Transform3D((x, land.height(x, -3) + 1, -3))
    world.spawn(vx.NavAgent(target=hero * (x > -6), goal=(0, top, 0)), vx.Collider.box(), place)
world.spawn(vx.Sensor, vx.Collider.sphere(9), Transform3D((0, top, 0)))
app.step(0.1), app.navigation.find_path((0, top + 1, 0), (4, land.height(4, -4) + 1, -4))
app.physics.raycast((0, 99, 0), (0, -1, 0)), app.physics.overlap_sphere((0, top, 0), 9)
app.capture(), app.pick(32, 32), vx.blast(app, (1, top + 1, 0), 1)
app.save(sys.argv[1])
app.load(sys.argv[1])
app.step()
late = [k.py_func.__qualname__ for k in KERNELS if k.signatures != before.get(k)]
assert not late, late
print("warm")
"""
BAR = """
import sys, tecs
app = tecs.App((400, 200), title="warming")
app.world.add_warm_up(lambda: (print("waiting", flush=True), sys.stdin.readline()))
app.warm_up()
app.run()
"""


def test_no_kernel_is_compiled_or_loaded_afterwards(tmp_path):
    """What is loaded late from a full cache would be compiled late from an empty one."""
    command = [sys.executable, "-c", GAME, tmp_path / "game.vxw"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=500)
    assert done.stdout == "warm\n", done.stderr


def test_the_shaders_of_a_hidden_scene_are_compiled(voxolith_app):
    app = voxolith_app
    app.warm_up()
    prepared = app.base.win.get_gsg().prepared_objects
    shaders = prepared.get_num_prepared_shaders()
    app.voxels.set(0, 0, 0, 1)
    app.hud.text("hello", "hello")
    app.step()
    assert app.stats.draw_calls == 1 and prepared.get_num_prepared_shaders() == shaders


def test_progress_is_a_function(voxolith_app):
    with pytest.raises(TypeError, match="progress"):
        voxolith_app.warm_up(True)


def test_a_window_shows_a_bar_and_then_the_scene(desktop):
    game = desktop.start(["-c", BAR], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert game.stdout.readline() == "waiting\n"
    geometry = desktop.xdotool("search", "--name", "warming", "getwindowgeometry", "--shell")
    place = dict(line.split("=") for line in geometry.split())

    def row():
        x, y = int(place["X"]), int(place["Y"])
        return desktop.screenshot()[y + 100, x : x + 400].astype(int)

    blue = desktop.wait_for(lambda: (row()[:, 2] > 250).nonzero()[0].tolist(), "the bar")
    assert blue == list(range(100, 267)) and row()[10].max() < 40  # five of six jobs are done
    game.stdin.write("\n")
    game.stdin.flush()
    desktop.wait_for(lambda: row()[10].max() > 80, "the sky")
