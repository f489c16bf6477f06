"""Far terrain as it is drawn: its place, its seams, its colors and the player's edits."""

import threading

import numpy as np
import pytest

import voxolith as vx
from tecs import Disabled
from tests.drawing import look, wrong_depths
from tests.far_lands import Land, flight_faults, ground, hills, plain, uneven, unlit
from voxolith import horizon
from voxolith.meshing import ChunkMesher

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")
GREEN, RED = (0, 255, 0), (255, 0, 0)


@pytest.fixture
def app(voxolith_app):
    voxolith_app.horizon.haze, voxolith_app.horizon.detail = 0, 16
    return voxolith_app


@pytest.mark.parametrize("offset", [0, 2**30])
def test_every_level_lies_where_the_cells_do_out_to_the_horizon(app, offset):
    """All of these are whole cubes at every stride, so each pixel's depth is known."""
    corners = np.array([(64, 0, -128), (-192, 32, -384), (320, 0, -1024), (-1024, 0, -3072)])
    boxes = [
        (lo, lo + np.array([2, 3, 1]) * size)
        for lo, size in zip(corners, (32, 64, 128, 256), strict=True)
    ]

    def cells(x, y, z):
        solid = y < 0
        for lo, hi in boxes:
            across = (lo[0] <= x - offset) & (x - offset < hi[0]) & (lo[2] <= z) & (z < hi[2])
            solid = solid | (across & ((lo[1] <= y) & (y < hi[1])))
        return solid.astype(np.uint8)

    unlit(app.voxels.palette, "#0f0")
    camera = look(app, (5.5, 50, 7.5), (0, 30, -200))
    look(app, (offset + 5.5, 50, 7.5), (offset, 30, -200))
    app.stream(Land(cells), radius=16, horizon=4096)
    frame = app.capture()
    everything = [*boxes, (np.array([-1e5, -9, -1e5]), np.array([1e5, 0, 1e5]))]
    expected = np.min([camera.box_depth(lo, hi) for lo, hi in everything], axis=0)
    expected[expected > 4096] = np.inf
    assert (expected[np.isfinite(expected)] > 2000).sum() > 40
    assert wrong_depths(frame.depth, expected) < 25
    assert np.array_equal(frame.entity == app.voxels_entity, np.isfinite(frame.depth))
    assert np.array_equal((frame.color == GREEN).all(axis=2), np.isfinite(frame.depth))


def test_layers_one_cube_apart_do_not_fight_at_the_horizon(app):
    palette = app.voxels.palette
    green, red = unlit(palette, "#0f0"), unlit(palette, "#f00")

    def sheets(x, y, z):
        return np.where(z // 32 == -239, green, np.where(z // 32 == -241, red, 0)).astype(np.uint8)

    look(app, (0, 0, 0), (300, 100, -7000), fov=8, near=0.001)
    app.stream(Land(sheets), radius=1, horizon=8192)
    assert (app.capture().color == GREEN).all()


def test_no_frame_of_a_flight_with_edits_shows_a_gap(app):
    app.stream(uneven(hills, unlit(app.voxels.palette, "#0f0")), radius=32, horizon=400)
    assert flight_faults(app, hills, frames=24, speed=8) == []


def test_near_chunks_are_closed_where_they_are_seen_from_outside(app):
    """The cells stand higher than the samples, so the near chunks' sides are bare."""
    green = unlit(app.voxels.palette, "#0f0")
    land = ground(lambda x, z: 9, green)
    land.sample = plain(green).sample
    app.stream(land, radius=1, horizon=400, focus=(16, 16, 16))
    camera = look(app, (130, 6, 100), (16, 4, 16), fov=30)
    near = camera.box_depth(np.array([-32, -9, -32]), np.array([64, 9, 64]))
    depth = app.capture().depth
    wall = np.isfinite(near) & (camera.eye[1] + camera.rays()[..., 1] * near > 0.5)
    assert wall.sum() > 300 and wrong_depths(depth[wall], near[wall]) < 10


def tower_and_pit(app):
    """Return whether each shows."""
    camera = look(app, (0, 420, 0), (10, 0, -560), fov=25)
    frame = app.capture()
    tower = (frame.color[:, :44] == RED).all(axis=2).any(axis=1).sum()
    row, column = camera.at(np.array([96, 0, -576]))
    below = camera.eye[1] + camera.rays()[row, column, 1] * frame.depth[row, column]
    return bool(tower >= 10), bool(below < -20)


@pytest.mark.parametrize("keep_edits", [True, False])
def test_a_thin_tower_and_a_pit_show_from_afar_and_after_a_load(app, tmp_path, keep_edits):
    voxels = app.voxels
    green, red = unlit(voxels.palette, "#0f0"), unlit(voxels.palette, "#f00")
    app.stream(plain(green), radius=1, horizon=1024, keep_edits=keep_edits)
    assert tower_and_pit(app) == (False, False)
    app.save(tmp_path / "bare.vxw")
    voxels.fill(vx.Box((-71, 0, -551), (-70, 100, -550)), red)
    voxels.fill(vx.Box((64, -64, -608), (128, 0, -544)), 0)
    assert tower_and_pit(app) == (keep_edits, keep_edits)
    if keep_edits:
        app.save(tmp_path / "built.vxw")
        app.load(tmp_path / "bare.vxw")
        assert tower_and_pit(app) == (False, False)
        app.voxels = vx.BrickWorld()
        assert [unlit(app.voxels.palette, color) for color in ("#0f0", "#f00")] == [green, red]
        app.load(tmp_path / "built.vxw")
        app.stream(plain(green), radius=1, horizon=1024)
        assert tower_and_pit(app) == (True, True)


def test_an_edit_far_away_shows_in_stepped_frames(app):
    palette = app.voxels.palette
    green, red = unlit(palette, "#0f0"), unlit(palette, "#f00")
    app.stream(plain(green), radius=1, horizon=400)
    look(app, (0, 20, 0), (0, 20, -300))
    app.capture()
    app.voxels.fill(vx.Box((0, 0, -300), (1, 64, -299)), red)
    app.step()
    for _ in range(10_000):
        if not app.horizon.busy:
            break
        app.step()
    assert (app.renderer.capture().color == RED).all(axis=2).sum() > 10


@pytest.mark.parametrize(("hour", "has_light"), [(10, False), (17, True), (0, True)])
def test_far_blocks_and_water_have_the_color_of_near_ones(app, hour, has_light):
    blocks = app.blocks
    top = np.array([[(250, 30, 20), (40, 200, 90)], [(40, 200, 90), (250, 30, 20)]], np.uint8)
    turf = blocks.add("turf", texture=vx.RoleTexture([[(9, 9, 200)]], top=np.tile(top, (8, 8, 1))))
    sand, lava = blocks.add("sand", color="#dc9"), blocks.add("lava", color="#f40", emission=0.7)
    water = blocks.add("water", color="#26c", opacity=0.6, liquid=vx.Liquid(), light_filter=1)
    app.lighting.time_of_day = hour
    if has_light:
        app.voxels.enable_light()

    def stripes(x, y, z):
        top = np.select([x < -8, x < 16], [turf, water], lava).astype(np.uint8)
        return np.where(y < -4, np.uint8(sand), top * (y < 0)) + np.zeros_like(z, np.uint8)

    camera = look(app, (4, 70, 30), (4, 0, 0))
    app.stream(Land(stripes), radius=1, horizon=128, focus=(0, 0, 0))
    near = app.capture().color.astype(int)
    app.streamer.focus = (0, 500, 0)
    far = app.capture().color.astype(int)
    assert app.voxels.get(0, -9, 0) == 0
    for x in (-28, 4, 40) if not has_light else (-28, 4):  # near lava also lights itself
        pixel = camera.at(np.array([x, 0, 0]))
        assert np.abs(near[pixel] - far[pixel]).max() <= 8, (x, near[pixel], far[pixel])
    assert far[camera.at(np.array([40, 0, 0]))][0] > 200


def test_haze_grows_with_distance_and_hides_the_edge(app):
    app.stream(plain(unlit(app.voxels.palette, "#000")), radius=1, horizon=512)
    camera = look(app, (0, 100, 0), (0, 60, -200))
    app.horizon.haze = 1
    frame = app.capture()
    ranges = (frame.depth * np.linalg.norm(camera.rays(), axis=2))[:, 48]
    blues = frame.color[:, 48, 2].astype(int)
    assert (np.diff(blues[ranges < 480]) < 0).all() and blues[-1] > 0
    app.world.set(app.voxels_entity, Disabled)
    sky = app.capture()
    assert np.isinf(sky.depth).all()
    edge = np.isfinite(frame.depth) & (frame.depth * np.linalg.norm(camera.rays(), axis=2) > 500)
    assert edge.any() and np.abs(frame.color[edge].astype(int) - sky.color[edge]).max() <= 2


def test_closing_the_streamer_ends_far_terrain_its_haze_and_its_threads(app):
    app.horizon.haze = 1
    app.stream(plain(unlit(app.voxels.palette, "#0f0")), radius=1, horizon=128)
    camera = look(app, (0, 20, 0), (0, 0, -30))
    middle = camera.at(np.array([0, 0, -30]))
    assert tuple(app.capture().color[middle]) != GREEN
    app.streamer.close()
    frame = app.capture()
    assert tuple(frame.color[middle]) == GREEN and frame.depth[frame.entity != 0].max() < 70
    assert not any("horizon" in thread.name for thread in threading.enumerate())


def test_a_world_that_is_not_streamed_gets_levels_when_asked(app):
    voxels = app.voxels
    green, red = unlit(voxels.palette, "#0f0"), unlit(voxels.palette, "#f00")
    x, y, z = np.ogrid[-64:64, -32:32, -640:32]
    voxels.write((-64, -32, -640), (y < hills(x, z)) * np.uint8(green))
    look(app, (0, 70, 20), (0, 0, -200), fov=30)
    whole, triangles = app.capture(), app.stats.triangles
    app.horizon.enable(1024, radius=32)
    coarse = app.capture()
    assert app.stats.triangles < triangles / 2
    assert np.isfinite(coarse.depth)[np.isfinite(whole.depth)].mean() > 0.98
    assert not (coarse.color == RED).all(axis=2).any()
    voxels.fill(vx.Box((3, 0, -500), (4, 90, -499)), red)
    assert (app.capture().color == RED).all(axis=2).sum() > 12
    voxels.fill(vx.Box((3, 0, -500), (4, 90, -499)), 0)
    voxels.write((-64, -32, -640), (y < hills(x, z)) * np.uint8(green))
    look(app, (0, 70, -400), (0, 0, -600), fov=30)
    app.step()
    look(app, (0, 70, 20), (0, 0, -200), fov=30)
    assert np.array_equal(app.capture().depth, coarse.depth)
    app.horizon.disable()
    assert np.array_equal(app.capture().depth, whole.depth)


def test_a_step_raises_what_a_worker_found_wrong(app):
    land = plain(app.voxels.palette.add("#888"))
    land.sample = lambda box, stride: land(vx.Box((0, 0, 0), (2, 2, 2)))
    app.stream(land, radius=1, horizon=100)
    with pytest.raises(ValueError, match=r"sample.*shape"):
        for _ in range(10_000):
            app.step()


def test_the_warm_up_has_the_only_signature_of_each_kernel(app):
    from tecs.support.jit import KERNELS

    app.stream(plain(app.voxels.palette.add("#888")), radius=1, horizon=100)
    app.voxels.set(0, 0, 0, 1)
    app.capture()
    look(app, (0, 50, 0), (9, 0, 9))
    app.step()
    horizon.warm_up()
    ours = [kernel for kernel in KERNELS if ".horizon." in kernel.py_func.__module__]
    assert [len(kernel.signatures) for kernel in ours] == [1] * 8


@pytest.mark.parametrize("is_streamed", [True, False])
def test_no_daylight_shows_at_the_end_of_a_dark_tunnel(app, is_streamed):
    voxels, stone = app.voxels, app.voxels.palette.add("#fff")
    voxels.enable_light()
    if is_streamed:
        land = plain(stone)
        land.height = lambda x, z: 0 * x
        app.stream(land, radius=16, horizon=256)
    else:
        voxels.fill(vx.Box((-32, -32, -192), (32, 0, 32)), stone)
        app.horizon.enable(256, radius=16)
    voxels.fill(vx.Box((-8, -24, -160), (8, -8, 8)), 0)
    look(app, (0, -16, 0), (0, -16, -100), fov=20)
    frame = app.capture()
    assert (frame.depth > 100).sum() > 200 and frame.color.max() < 30

    # From under a roof, land that the sun does reach stays bright.
    voxels.fill(vx.Box((-8, 0, -8), (8, 12, 8)), stone)
    voxels.fill(vx.Box((-1, 9, -8), (1, 11, 7)), 0)
    look(app, (0, 10.5, 6), (0, 0, -150), fov=3)
    frame = app.capture()
    assert (frame.depth > 100).sum() > 200 and frame.color[frame.depth > 100].min() > 150


def test_the_bed_does_not_sparkle_where_near_water_meets_far(app):
    bed = app.blocks.add("bed", color="#f00")
    water = app.blocks.add("water", color="#00f", opacity=0.9, liquid=vx.Liquid())
    sea = Land(lambda x, y, z: np.select([y < -8, y < 0], [bed, water], 0).astype(np.uint8))
    app.stream(sea, radius=16, horizon=256)
    for height in (5, 7, 9, 12):
        look(app, (3, height, 5), (60, 0, 50))
        color = app.capture().color
        assert (color[..., 0] <= color[..., 2]).all()


def test_a_far_wall_of_glass_does_not_take_the_color_of_the_ground(app):
    palette = app.voxels.palette
    glass = palette.add(vx.Role("glass", "#00f", material=vx.RoleMaterial(opacity=0.3, unlit=True)))
    app.stream(plain(unlit(palette, "#0f0")), radius=1, horizon=256)
    app.voxels.fill(vx.Box((-16, 0, -160), (16, 32, -128)), glass)
    camera = look(app, (0, 16, 0), (0, 16, -128), fov=30)
    assert tuple(app.capture().color[camera.at(np.array([0, 12, -128]))]) == (0, 0, 255)


def test_the_horizon_can_be_changed_while_streaming(app):
    streamer = app.stream(plain(unlit(app.voxels.palette, "#0f0")), radius=1)
    look(app, (0, 20, 0), (0, 0, -200), fov=30)
    for distance, least, most in [(400, 350, 550), (128, 110, 260), (None, 20, 70)]:
        streamer.horizon = distance
        depth = app.capture().depth
        assert least < depth[np.isfinite(depth)].max(initial=21) < most
    streamer.horizon = 128
    with pytest.raises(ValueError, match="at most 8,192"):
        streamer.horizon = 9000
    with pytest.raises(ValueError, match=r"streamer\.horizon to None"):
        app.horizon.disable()
    assert app.horizon.distance == 128
    with pytest.raises(ValueError, match="method sample"):
        app.stream(plain(1).__call__, radius=1).horizon = 128


def test_haze_does_not_hide_a_radius_that_has_passed_the_horizon(app):
    app.horizon.haze = 1
    app.stream(plain(unlit(app.voxels.palette, "#000")), radius=1, horizon=16).radius = 64
    look(app, (0, 20, 0), (0, 0, -1))
    assert app.capture().color[32, 48, 2] < 150 and app.horizon.distance == 64


def test_near_chunks_that_are_left_behind_stay_closed_until_they_go(app, monkeypatch):
    """Their meshes are removed more slowly than their cells are unloaded."""
    green = unlit(app.voxels.palette, "#0f0")
    land = ground(lambda x, z: 9, green)
    land.sample = plain(green).sample
    streamer = app.stream(land, radius=1, horizon=400, focus=(16, 16, 16))
    camera = look(app, (130, 30, 100), (16, 4, 16), fov=30)
    app.capture()
    monkeypatch.setattr(ChunkMesher, "_share", lambda self: 0)
    for x in (-48, -80, -112):
        streamer.focus = (x, 16, 16)
        streamer.settle()
        app.voxels.set(x, -20, 16, 0)  # has the caps made again
        app.world.update(1 / 60)
        depth = app.renderer.capture().depth
        is_down = camera.rays()[..., 1] < -0.12
        assert (camera.eye[1] + camera.rays()[..., 1] * depth)[is_down].min() > -0.5


def test_a_mesh_that_waits_for_removal_goes_at_once_if_an_edit_touches_it(monkeypatch):
    """Caps are made from the cells, which such a mesh no longer matches."""
    voxels, keys = vx.BrickWorld(), [(0, 0, 0), (3, 0, 0)]
    voxels.fill(vx.Box((0, 0, 0), (128, 8, 8)), 1)
    with ChunkMesher(voxels, threads=1) as mesher:
        mesher.restrict(keys)
        assert len(mesher.update((0, 0, 0), wait=True)) == 2
        monkeypatch.setattr(ChunkMesher, "_share", lambda self: 0)
        mesher.forbid(keys)
        assert mesher.update((0, 0, 0)) == []
        voxels.set(32, 4, 4, 0)  # just beside the first
        assert mesher.update((0, 0, 0)) == [((0, 0, 0), None)]


def step_until_idle(app):
    for _ in range(5000):
        app.step()
        if not (app.streamer.busy or app.horizon.busy):
            return
    raise AssertionError("far terrain is still being made")


def test_edits_among_near_chunks_cost_no_far_tile_until_they_are_left_behind(app):
    green, red = unlit(app.voxels.palette, "#0f0"), unlit(app.voxels.palette, "#f00")
    app.stream(land := plain(green), radius=64, horizon=1024)
    look(app, (30, 20, 30), (16, 10, 16))
    app.capture()
    land.sampled.clear()
    app.voxels.fill(vx.Box((4, 0, 4), (28, 28, 28)), red)
    for _ in range(20):
        step_until_idle(app)
    assert not land.sampled
    look(app, (16, 60, 500), (16, 14, 16), fov=10)
    step_until_idle(app)
    pixels = np.frombuffer(app.base.win.get_screenshot().get_ram_image_as("RGB"), np.uint8)
    assert (pixels.reshape(-1, 3) == RED).all(axis=1).sum() > 200


def test_a_list_that_serves_many_frames_leaves_nothing_out(app, monkeypatch):
    app.stream(ground(hills, unlit(app.voxels.palette, "#0f0")), radius=1, horizon=600)
    app.horizon.detail = 48

    def walk():
        pictures, uploads = [], []
        look(app, (0.5, 30, 0.5), (0, 0, -100), fov=100)
        app.capture()
        for step in range(12):
            eye = np.array([0.5 + step / 2, 30, 0.5])
            look(app, eye, eye + (1.5 * step, -30 + step / 2, -100), fov=100)
            app.step()
            pictures.append(bytes(app.base.win.get_screenshot().get_ram_image_as("RGB")))
            uploads.append(app.stats.uploaded_bytes)
        return pictures, np.median(uploads)

    kept, few_bytes = walk()
    monkeypatch.setattr("voxolith.render.horizon._outlook._LEAST_FRAMES", 1e9)
    exact, many_bytes = walk()
    assert kept == exact and few_bytes < many_bytes / 2
