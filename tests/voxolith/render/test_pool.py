"""Chunks share buffers and draws, whatever has been edited and in whatever order."""

import cProfile
import itertools

import numpy as np
import pytest

import voxolith as vx
from tecs.panda.plugins import Uploads
from tests.drawing import assert_shows, look
from tests.voxolith.render.voxel_views import ROLES, lumpy
from voxolith.render import Chunks
from voxolith.render.pool import Part, Style, one_group
from voxolith.render.pool import _layout as at
from voxolith.render.pool._store import Store

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")

PLAIN = Style(blended=False, margin=0, look=None)


def test_after_any_changes_each_part_is_where_the_table_says():
    store, rng, held = Store(Uploads()), np.random.default_rng(0), {}
    for _ in range(300):
        for key in map(tuple, rng.integers(-1, 2, (rng.integers(4), 3)).tolist()):
            if key in held:
                store.remove(held.pop(key)[0])
            if rng.random() < 0.6:
                shape = rng.integers(1, 90), rng.choice((2, 4))
                records = rng.integers(-(2**31), 2**31, shape, np.int32)
                part = Part(PLAIN, records, one_group(len(records)))
                held[key] = store.add(key, part, 0), records
        store.upload()
        for slot, records in held.values():
            bank, start, is_recent = store.parts[slot, [at.BANK, at.START, at.RECENT]]
            buffer = store.recent[records.shape[1]] if is_recent else store.banks[bank].buffer
            assert np.array_equal(buffer.array[start : start + len(records)], records)
        kept = sum(bank.buffer.array.nbytes for bank in store.banks.values())
        assert kept <= 3 * sum(records.nbytes for _, records in held.values())
    for slot, _ in held.values():
        store.remove(slot)
    store.upload()
    assert not store.banks and store.quads == store.group_count == 0


def test_bad_parts_are_refused():
    store, records = Store(Uploads()), np.zeros((60, 2), np.int32)
    with pytest.raises(ValueError, match="two or four int32"):
        store.check([Part(PLAIN, records.astype(float), one_group(60))])
    with pytest.raises(ValueError, match="at most 49 groups"):
        store.check([Part(PLAIN, records, one_group(1).repeat(60, axis=0))])


def test_edits_upload_little_and_draw_as_a_new_world_does(voxolith_app):
    app, voxels, rng = voxolith_app, voxolith_app.voxels, np.random.default_rng(1)
    for role in ROLES:
        voxels.palette.add(role)
    cells = lumpy((128, 2, 128))
    voxels.write((0, 4, 0), cells)
    look(app, (64, 90, 150), (64, 0, 64))
    app.capture()
    assert app.stats.draw_calls == 1
    uploads = []
    for x, z in rng.integers(2, 30, (24, 2)).tolist():
        voxels.fill(vx.Box((x + 64, 6, z + 96), (x + 66, 12, z + 98)), 2)
        app.step()
        uploads.append(app.stats.uploaded_bytes)
    whole = vx.mesh_voxels(cells).nbytes
    assert np.median(uploads) < whole / 8 and sum(uploads) < 24 * whole / 5
    edited, box = app.capture(), vx.Box((0, 0, 0), (128, 32, 128))
    app.voxels = vx.BrickWorld()
    for role in ROLES:
        app.voxels.palette.add(role)
    app.voxels.write(box.lo, voxels.read(box))
    anew = app.capture()
    assert np.array_equal(edited.color, anew.color) and np.array_equal(edited.depth, anew.depth)


@pytest.mark.parametrize("way", [1, -1])
def test_panes_far_apart_blend_in_order_across_a_new_block(voxolith_app, way):
    """Defining a block changes the records of later meshes, and so their draw."""
    app, voxels = voxolith_app, voxolith_app.voxels
    clear = vx.RoleMaterial(opacity=0.5, unlit=True)
    paints = [voxels.palette.add(vx.Role("pane", color, material=clear)) for color in np.eye(3)]
    black = voxels.palette.add(vx.Role("black", (0, 0, 0), material=vx.RoleMaterial(unlit=True)))
    look(app, (16, 16, -200 * way), (16, 16, 0), fov=10)
    for z, value in ((-150, paints[0]), (150, paints[2]), (190, black), (10, paints[1])):
        if z == 10:
            app.capture()
            voxels.blocks.add("slab", shape="slab")
        voxels.fill(vx.Box((2, 2, z * way), (30, 30, z * way + 1)), value)
    assert_shows(app.capture().color[32, 48], (0.5, 0.25, 0.125))


def test_a_frame_with_a_moving_camera_runs_no_python_for_each_chunk(voxolith_app):
    app, calls = voxolith_app, []
    for side in (1, 4):
        for key in itertools.product(range(side), repeat=3):
            app.voxels.set(*(32 * part + 5 for part in key), 1)
        look(app, (64, 64, 300), (64, 64, 64))
        app.capture()
        look(app, (66, 64, 300), (64, 64, 64))
        with cProfile.Profile() as profile:
            app.step()
        calls.append(sum(entry.callcount for entry in profile.getstats()))
        assert len(app.world.resources[Chunks].shown) == side**3
    assert calls[1] < calls[0] + 20 and app.stats.draw_calls == 1


def test_a_small_streamed_world_is_one_draw_and_looks_as_it_does_in_regions(voxolith_app):
    app = voxolith_app
    look(app, (0, 110, 1), (0, 0, 0))
    app.lighting.fog = None
    streamer = app.stream(vx.generators.Terrain(app.voxels.palette, seed=3), radius=128)
    store, frames, banks = app.world.resources[Chunks]._pool._store, [], []
    for radius in (128, 128.01, 128):
        streamer.radius = radius
        frames.append(app.capture())
        banks.append(sum(not bank.style.blended for bank in store.banks.values()))
    assert banks[0] == banks[2] == 1 and banks[1] >= 4
    assert np.isfinite(frames[0].depth).mean() > 0.8
    assert np.array_equal(frames[0].color, frames[2].color)
    assert np.allclose(frames[0].depth, frames[1].depth, rtol=1e-3)


def test_the_spare_room_of_a_long_draw_shows_nothing(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    for role in ROLES:
        voxels.palette.add(role)
    voxels.write((0, 4, 0), lumpy((128, 2, 128)))
    app.world.resources[Chunks].culling = False
    frames, triangles = [], []
    for is_software in (True, False):
        app.renderer.stage.is_software = is_software
        app.world.resources[Chunks]._pool.rebuild_nodes()
        look(app, (64, 90, 150), (64, 0, 64))
        frames.append(app.capture())
        triangles.append(app.stats.triangles)
    assert triangles[0] < triangles[1] <= triangles[0] * 1.07
    assert np.array_equal(frames[0].color, frames[1].color)
    assert np.array_equal(frames[0].depth, frames[1].depth)
