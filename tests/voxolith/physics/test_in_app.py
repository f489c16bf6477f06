"""Physics with the renderer, streaming and save games."""

import contextlib

import numpy as np
import pytest

from tecs import Transform3D
from tests.drawing import look
from voxolith import Character
from voxolith.components._instances import VoxelInstance
from voxolith.generators import Terrain
from voxolith.model import Role, RoleMaterial, voxel_count
from voxolith.physics import Collider, Debris, RigidBody, blast
from voxolith.world import Box

pytestmark = pytest.mark.voxolith(size=(160, 120), quality="low")


def pillar(app):
    palette, rng = app.voxels.palette, np.random.default_rng(3)
    lamp = Role("lamp", "#fd8", material=RoleMaterial(emission=0.4, metallic=0.5, density=3))
    values = [palette.add(role) for role in ("#c33", "#3a5", "#46d", lamp)]
    app.voxels.fill(Box((-10, -2, -10), (10, 0, 10)), values[1])
    app.voxels.write((-1, 0, -1), rng.choice(values, (3, 16, 2)))
    app.voxels.fill(Box((2, 12, 0), (6, 13, 1)), 900)  # a value with no role


@pytest.mark.parametrize("stepped", [False, True])
def test_a_pieces_first_frame_shows_it_where_its_voxels_were(voxolith_app, stepped):
    app = voxolith_app
    pillar(app)
    look(app, (11.3, 13.1, 17.2), (0, 8, 0))
    with app.voxels.record() as edit:
        app.voxels.fill_sphere((0.5, 4, 0), 2.5, 0)
    expected = app.capture()
    edit.undo()
    app.step()
    pieces = []
    if stepped:
        app.world.add_system(lambda dt: pieces.extend(blast(app, (0.5, 4, 0), 2.5)))
        app.step(0.025)
    else:
        pieces = blast(app, (0.5, 4, 0), 2.5)
    frame = app.capture()
    assert len(pieces) == 1 and (frame.entity == pieces[0]).sum() > 250
    assert app.voxels.bounds().hi[1] < 4
    assert np.allclose(frame.depth, expected.depth, rtol=1e-4)
    differ = np.abs(frame.color.astype(int) - expected.color).max(axis=2) > 1
    assert differ.sum() <= 3  # a pixel's centre may lie on the edge between two faces


def test_a_saved_game_goes_on_falling(voxolith_app, tmp_path):
    app = voxolith_app
    pillar(app)
    [piece] = blast(app, (0.5, 4, 0), 2.5)
    voxels = voxel_count(app.world.get(piece, VoxelInstance).entity.model)

    def run(steps):
        for _ in range(steps):
            app.world.update(1 / 60)
        return app.world.get(piece, Transform3D).position

    start = run(6)
    app.save(tmp_path / "game.vxw")
    later = run(20)
    blast(app, later, 30)
    assert not app.world.is_alive(piece)
    app.load(tmp_path / "game.vxw")
    assert app.world.get(piece, Debris).voxels == voxels
    assert run(20) == pytest.approx(later, abs=1e-3) and later[1] < start[1] - 1
    assert run(90)[1] > 0


def test_unloaded_space_is_ground_and_holds_bodies_still(voxolith_app):
    app = voxolith_app
    streamer = app.stream(Terrain(app.voxels.palette), radius=32, focus=(0, 200, 0))
    streamer.settle()
    stone = app.voxels.palette.add("#888")
    app.voxels.set(0, 195, 0, stone)  # the lowest layer
    edge = next(x for x in range(0, 999, 32) if not streamer.is_chunk_loaded((x // 32, 6, 0)))
    app.voxels.fill(Box((edge - 20, 200, 5), (edge, 201, 6)), stone)
    [piece] = blast(app, (edge - 7.5, 200.5, 5.5), 0)
    assert app.world.get(piece, Debris).voxels == 12 and app.voxels.get(edge - 1, 200, 5)

    waiting = app.world.spawn(Collider.box(), RigidBody, Transform3D((600, 200, 0)))
    for _ in range(20):
        app.world.update(1 / 60)
    assert app.world.get(waiting, Transform3D).position[1] == 200
    streamer.focus = (600, 200, 0)
    streamer.settle()
    for _ in range(20):
        app.world.update(1 / 60)
    assert app.world.get(waiting, Transform3D).position[1] < 199
    assert not app.physics.is_asleep(waiting)


@pytest.mark.parametrize("parts", [(Character,), (Collider.box(), RigidBody)])
def test_a_save_with_a_position_that_is_not_finite_still_opens(voxolith_app, parts):
    world = voxolith_app.world
    entity = world.spawn(*parts)
    world.get_mut(entity, Transform3D).position = (np.nan, 0, 0)
    world.load_snapshot(world.save_snapshot())
    assert world.is_alive(entity)
    with contextlib.suppress(ValueError):  # a character says so once; a body is lost
        world.update(1 / 60)
    world.update(1 / 60)
    assert not world.is_alive(entity) or np.isfinite(world.get(entity, Transform3D).position).all()
