"""`world_to_screen` sees the camera where it is now, without refreshing the world."""

import numpy as np
import pytest

from tecs import ChildOf, Phase, RelativeTransform3D, Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Camera3D, JointAttachment, ModelNode, models
from tests.tecs.gfx.gltf_files import File

pytestmark = pytest.mark.voxolith(size=(200, 100), headless=True)


@pytest.mark.parametrize("mount", ["free", "grandchild", "follower", "joint"])
def test_after_a_move(voxolith_app, mount, tmp_path, monkeypatch):
    app, world, refreshes = voxolith_app, voxolith_app.world, []
    world.set(app.camera, Transform3D(), Camera3D(np.pi / 2))
    mover = app.camera if mount == "free" else world.spawn(Transform3D())
    if mount == "grandchild":
        world.set(app.camera, ChildOf(world.spawn(ChildOf(mover), RelativeTransform3D)))
        world.set(app.camera, RelativeTransform3D)
    elif mount == "follower":
        world.set(app.camera, FirstPersonController(mover, eye_height=0))
    elif mount == "joint":
        file = File()
        file.node(name="head", mesh=file.mesh())
        world.set(mover, ModelNode(models.load(file.save(tmp_path))))
        world.set(app.camera, JointAttachment(mover, "head"))
    app.step()
    refresh = world.refresh
    monkeypatch.setattr(world, "refresh", lambda: refreshes.append(refresh()))
    for x in (0, 2, -1):
        world.get_mut(mover, Transform3D).position[0] = x
        for _ in range(5):
            np.testing.assert_allclose(app.world_to_screen([(0, 1, -5)]), [(100 - 10 * x, 40)])
    assert len(refreshes) == (3 if mount == "joint" else 0)


def test_a_games_own_derived_system_still_moves_the_camera(voxolith_app):
    app, world, runs = voxolith_app, voxolith_app.world, []
    world.set(app.camera, Transform3D(), Camera3D(np.pi / 2))
    mover = world.spawn(Transform3D())

    def track(dt):
        runs.append(dt)
        world.set(app.camera, Transform3D(world.get(mover, Transform3D).position))

    world.add_system(track, phase=Phase.POST_UPDATE, derived=True)
    for x in (0, 2, -1):
        world.get_mut(mover, Transform3D).position[0] = x
        for _ in range(5):
            np.testing.assert_allclose(app.world_to_screen([(0, 1, -5)]), [(100 - 10 * x, 40)])
    assert len(runs) == 3
