import itertools

import numpy as np
import pytest

import voxolith as vx
from tests.drawing import look, wrong_depths
from tests.voxolith.render.voxel_views import (
    COLORS,
    ROLES,
    assert_depths,
    entity_of,
    interior,
    lumpy,
    trace,
)
from voxolith.world import CHUNK

pytestmark = pytest.mark.voxolith(size=(128, 96), quality="low")


def uploaded(app):
    app.step()
    return app.stats.uploaded_bytes


@pytest.mark.voxolith(size=(320, 240), quality="low")
@pytest.mark.parametrize("form", ["world", "instance"])
def test_a_merged_surface_has_no_pinholes_or_seams(voxolith_app, form):
    app, rng = voxolith_app, np.random.default_rng(5)
    cells = np.ones((140, 1, 140), np.uint8) + (rng.random((140, 1, 140)) < 0.1)
    asset = entity_of(cells, anchor=(70, 1, 70))
    if form == "world":
        app.voxels.stamp(asset, (0, 0, 0))
    else:
        app.world.spawn(vx.VoxelInstance(asset))

    def holes(eye, *, grow):
        look(app, eye, fov=35)
        if not grow:  # quads grow by a share of the size of a pixel, which is in this uniform
            app.world.refresh()
            app.renderer.stage.uniforms["eye"] = (*eye, 0)
        return int((app.capture().color[..., 2] > 100).sum())

    eyes = rng.uniform((-25, 45, -25), (25, 70, 25), (10, 3))
    assert [holes(eye, grow=True) for eye in eyes] == [0] * len(eyes)
    assert any(holes(eye, grow=False) for eye in eyes)


def test_only_what_changed_is_uploaded_and_the_next_step_draws_it(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    red, green, _ = map(voxels.palette.add, ROLES)
    cells = lumpy((4 * CHUNK, 3, 8))
    voxels.write((-2 * CHUNK, 4, 4), cells)
    camera = look(app, (8.5, 9, 20), (8.5, 9, 8))
    app.capture()
    assert uploaded(app) == uploaded(app) == 0
    voxels.set(8, 9, 8, green)
    in_chunk = voxels.read(vx.Box((0, 0, 0), (CHUNK,) * 3))
    assert 0.8 < uploaded(app) / vx.mesh_voxels(in_chunk).nbytes <= 1.25  # with the list
    assert uploaded(app) == 0
    voxels.palette.set_color(green, "#123456")
    assert uploaded(app) == (len(ROLES) + 1) * 32
    look(app, (8.5, 9, 21), (8.5, 9, 8))
    assert uploaded(app) < 1000 and uploaded(app) == 0  # the list of what is in view, at most
    color = app.capture().color[camera.at((8.5, 9.4, 9))]
    assert np.abs(color - (0x12, 0x34, 0x56)).max() <= 1

    before = app.stats.triangles
    voxels.set(10, 49, 8, red)  # in a chunk of its own
    look(app, (12.5, 52, 14), (10.5, 52, 0))
    app.step()
    assert app.stats.triangles == 6 < before


def test_assigning_a_world_replaces_cells_and_palette(voxolith_app):
    app, camera, worlds = voxolith_app, look(voxolith_app, (2, 1, 5)), []
    for x, role in enumerate(ROLES[:2]):
        worlds.append(vx.BrickWorld())
        worlds[-1].set(-x, 0, 0, worlds[-1].palette.add(role))
    for x in (0, 1, 0):
        app.voxels = worlds[x]
        frame = app.capture()
        assert_depths(frame.depth, trace(camera, [(-x, 0, 0)]))
        assert np.abs(frame.color[camera.at((0.5 - x, 0.5, 1))] - COLORS[x + 1]).max() <= 1


def test_a_value_with_no_role_is_solid_and_grey_until_it_gets_one(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 0.5, 4), (0, 0.5, 0))
    app.lighting.sun_color = app.lighting.ambient_color = app.lighting.ground_color = (0.4,) * 3
    app.voxels.set(0, 0, 0, 1)
    app.voxels.set(-1, 0, 0, 65535)
    frame, low, high = app.capture(), camera.at((0.5, 0.5, 1)), camera.at((-0.5, 0.5, 1))
    for at in (low, high):
        assert frame.depth[at] == pytest.approx(3, abs=1e-3)
        assert frame.color[at].min() > 100 and np.ptp(frame.color[at]) <= 6
    app.voxels.palette.add(ROLES[0])
    after = app.capture().color
    assert np.abs(after[low] - COLORS[1]).max() <= 1 and (after[high] == frame.color[high]).all()


@pytest.mark.voxolith(size=(128, 96), quality="medium")
def test_a_million_cells_out_looks_like_the_origin(voxolith_app):
    app, frames = voxolith_app, []
    asset = entity_of(lumpy((7, 4, 6)), [vx.Role(r.id, r.color) for r in ROLES], "centre")
    for shift in (np.zeros(3, int), np.array([1_000_003, -1_000_001, 999_998])):
        app.voxels = vx.BrickWorld()
        app.voxels.stamp(asset, shift)
        entity = app.world.spawn(
            vx.VoxelInstance(asset), vx.instance_transform(asset, shift + (-7, 1, 0), 5)
        )
        look(app, shift + (2.3, 6.1, 9.7), shift + (-3, 0, 0))
        frames.append(app.capture())
        app.world.despawn(entity)
    near, far = frames
    assert (near.depth < np.inf).sum() > 2000 and wrong_depths(far.depth, near.depth) <= 12
    assert (np.abs(far.color.astype(int) - near.color).max(axis=-1) > 24).mean() < 0.01


def test_picks_give_the_cell_that_is_drawn(voxolith_app):
    app, values, corner = voxolith_app, lumpy((5, 4, 6), 3), (-3, -2, -3)
    app.voxels.write(corner, values)
    cells, camera = np.argwhere(values) + corner, look(app, (-4.1, 4.3, 5.2))
    frame, (_, which) = app.capture(), trace(camera, cells)
    for y, x in np.argwhere(interior(which))[::37]:
        hit = app.pick(x, y)
        if which[y, x] < 0:
            assert hit is None and frame.entity[y, x] == 0
        else:
            assert hit.entity == frame.entity[y, x] == app.voxels_entity
            assert tuple(hit.cell) == tuple(cells[which[y, x]])
            assert (hit.position - camera.eye) @ camera.forward == pytest.approx(
                frame.depth[y, x], rel=2e-3
            )


@pytest.mark.voxolith(size=(320, 180), quality="low")
def test_the_order_in_which_chunks_arrive_changes_no_pixel(voxolith_app):
    app, frames = voxolith_app, []
    look(app, (0, 60, 70))
    corners = list(itertools.product(range(-96, 96, 32), repeat=2))
    for order in (corners, corners[::-1], corners[1::2] + corners[::2]):
        app.voxels = vx.BrickWorld()
        values = {
            corner: app.voxels.palette.add(f"#{i * 7:02x}8040") for i, corner in enumerate(corners)
        }
        for x, z in order:
            app.voxels.fill(vx.Box((x, -1, z), (x + 32, 0, z + 32)), values[x, z])
            app.world.update(0)
        frames.append(app.capture())
    for frame in frames[1:]:
        assert np.array_equal(frame.color, frames[0].color)
        assert np.array_equal(frame.depth, frames[0].depth)
