"""Programs written with the spellings and the plugins of the first release."""

import tecs
import voxolith as vx
from tecs import Transform3D
from tecs.panda.plugins import Layer
from voxolith import physics, render


def test_old_modules_and_names():
    import voxolith.physics.character
    from tecs.gfx.gltf import read_gltf
    from tecs.gfx.models import gltf
    from voxolith.scene.editing import LiveScene, Stage
    from voxolith.streaming import GameLoaded

    assert voxolith.physics.character.Character is vx.Character
    assert (read_gltf, Stage, GameLoaded) == (gltf.read_gltf, LiveScene, vx.GameLoaded)


def test_old_members(voxolith_app):
    class Glass(Layer):
        veils = True

    assert voxolith_app.renderer.copies is voxolith_app.renderer.instancing
    assert Glass().transparent_depth and not Layer().transparent_depth


def test_a_tecs_app_with_voxels_of_its_own():
    with tecs.App((32, 32), offscreen=True, quality="low") as app:
        app.voxels = vx.BrickWorld()
        chunks = render.install(app, lambda: app.voxels)
        app.add_plugin(physics.plugin)
        app.voxels = vx.BrickWorld()
        app.voxels.fill(vx.Box((-40, -1, -40), (40, 0, 40)), 1)
        hero = app.world.spawn(vx.Character, Transform3D((0, 0.5, 0)))
        for _ in range(30):
            app.step()
        assert app.world.get(hero, Transform3D).position[1] == 0
        assert app.capture().entity[16, 16] == chunks.entity
        vx.blast(app, (9, 0, 9), 2)
        assert app.voxels.get(9, -1, 9) == 0


def test_a_program_may_keep_its_own_running():
    with vx.App(headless=True) as app:
        frames = []
        app.running = "mine"
        app.world.add_system(lambda dt: (frames.append(dt), len(frames) == 3 and app.quit()))
        app.run()
        assert app.running == "mine" and len(frames) == 3
