import numpy as np
import pytest

from tecs import Transform3D
from tecs.gfx import LevelsOfDetail
from tests.drawing import look, sun_only, wrong_depths
from tests.voxolith.render.voxel_views import assert_depths, crane, interior, trace, turn
from voxolith import Box
from voxolith.animation import VoxelAnimation
from voxolith.components._instances import VoxelInstance
from voxolith.model import bone_matrices

pytestmark = pytest.mark.voxolith(size=(128, 96), quality="low")


def traced(camera, asset, time, placement=None):
    """The crane's voxels as loose cubes, so a joint that is drawn open would differ."""
    cells, shift = np.argwhere(asset.model.to_array()), np.eye(4)
    shift[:3, 3] = np.negative(asset.model.anchor)
    bones = bone_matrices(asset, "Swing", time)[asset.model.bone_array()[tuple(cells.T)]]
    return trace(camera, cells, (np.eye(4) if placement is None else placement) @ shift @ bones)


@pytest.mark.parametrize(("x", "scale"), [(0, (1, 1, 1)), (1e6, (-1.2, 0.8, 1))])
def test_the_drawn_pose_and_its_picks_equal_bone_matrices(voxolith_app, x, scale):
    app, asset, (sin, cos) = voxolith_app, crane(), (np.sin(0.7), np.cos(0.7))
    placement = np.array([(cos, 0, sin, x), (0, 1, 0, -2), (-sin, 0, cos, 1), (0, 0, 0, 1)])
    placement[:3, :3] *= scale
    transform = Transform3D((x, -2, 1), turn((0, 1, 0), 0.7), scale)
    entity = app.world.spawn(VoxelInstance(asset), VoxelAnimation("Swing"), transform)
    camera = look(app, (x + 4, 7, 11), (x, 2, 0))
    for step in range(1, 6):
        app.world.update(0.45)
        frame, (depth, which) = app.capture(), traced(camera, asset, 0.45 * step, placement)
        assert_depths(frame.depth, (depth, which))
        assert ((frame.entity == entity) == (frame.depth < np.inf)).all()
        for y, column in np.argwhere(interior(which))[::151]:
            hit = app.pick(column, y)
            assert (hit.entity if hit else 0) == (entity if which[y, column] >= 0 else 0)


def test_without_its_animation_and_as_a_level_it_is_at_rest(voxolith_app):
    app, asset = voxolith_app, crane()
    camera = look(app, (4, 7, 11), (0, 2, 0))
    entity = app.world.spawn(VoxelInstance(asset), VoxelAnimation("Swing", time=1))
    rest = traced(camera, asset, 0)
    assert wrong_depths(app.capture().depth, rest[0]) > 100
    app.world.remove(entity, VoxelAnimation)
    assert_depths(app.capture().depth, rest)
    app.world.set(entity, VoxelAnimation("Swing", time=1), LevelsOfDetail([(asset, 1)]))
    assert_depths(app.capture().depth, rest)


@pytest.mark.voxolith(size=(128, 96), quality="medium")
def test_the_shadow_follows_a_pose_that_has_left_the_view(voxolith_app):
    app = voxolith_app
    app.voxels.fill(Box((-30, -1, -30), (30, 0, 30)), app.voxels.palette.add("#fff"))
    sun_only(app, (1, 1, 0))
    camera = look(app, (-8, 12, 6), (-8, 0, 0))
    app.world.spawn(VoxelInstance(crane()), VoxelAnimation("Lift", time=0.5))
    color = app.capture().color
    assert color[camera.at((-13.5, 0, 0.75))].max() < 10
    assert color[camera.at((-3.5, 0, 0.75))].min() > 150


def test_a_thousand_take_the_draw_calls_of_one(voxolith_app):
    app, instance, seen = voxolith_app, VoxelInstance(crane()), []
    look(app, (0, 60, 200))
    for count in (1, 999):
        places = np.random.default_rng(0).uniform(-40, 40, (count, 3))
        app.world.batch_spawn(count, instance, VoxelAnimation("Swing"), Transform3D(places))
        app.step()
        seen.append((app.stats.draw_calls, app.stats.triangles))
    assert seen[0][0] == seen[1][0] and seen[1][1] > 500 * seen[0][1]
