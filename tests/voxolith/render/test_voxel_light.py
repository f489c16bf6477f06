"""How the world's light is drawn on its own cells."""

import copy
import threading

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Fog, Lighting, PointLight3D
from tests.drawing import assert_shows, look
from tests.voxolith.render.light_views import SHARES, brightness, floor_of, lamp, room, seen, start
from voxolith.render.light import _levels

pytestmark = pytest.mark.voxolith(size=(48, 48), quality="low")
TORCH = np.array((14, 12, 9))
LAVA = (15, 10, 4)
PLACES = [(0, 0, 0), (-35, 29, 57), (2**30 + 27, -(2**29) - 3, 1_000_000_005)]


def test_a_sealed_room_is_black_but_for_the_least_light(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, 0), (9, 5, 9))
    app.lighting.fog = Fog(0, 4)
    look(app, (1, 3, 1), (9, 1, 9), fov=100)
    assert app.capture().color.max() == 0
    app.lighting.fog, app.lighting.min_light = None, 0.2
    assert_shows(seen(app, (4.5, 0, 4.5)), 0.2)
    assert_shows(seen(app, (0, 2.5, 4.5), (1, 0.1, 0.1)), 0.2 * SHARES["x"])


def test_light_comes_and_goes_with_the_voxels_that_have_it(voxolith_app):
    app = voxolith_app
    room(app, start(app, light=False), (0, 0, 0), (9, 5, 9))
    unlit = seen(app, (4.5, 0, 4.5))
    assert unlit.min() > 200
    app.voxels.enable_light()
    assert seen(app, (4.5, 0, 4.5)).max() == 0
    for has_light in (False, True):
        app.voxels = vx.BrickWorld()
        app.voxels.fill(vx.Box((0, -1, 0), (9, 0, 9)), start(app, light=has_light))
        assert np.array_equal(seen(app, (4.5, 0, 4.5)), unlit)


def test_under_the_open_sky_nothing_changes(voxolith_app):
    app = voxolith_app
    heights = np.random.default_rng(0).integers(1, 5, (40, 1, 40))
    app.voxels.write(
        (-20, 0, -20), (np.arange(5)[:, None] < heights) * app.voxels.palette.add("#a85")
    )
    app.lighting.fog = Fog(10, 40)
    look(app, (3, 12, 18), (0, 0, 0))
    before = app.capture().color.astype(int)
    app.voxels.enable_light()
    assert np.abs(app.capture().color - before).max() <= 1


@pytest.mark.parametrize("place", PLACES)
def test_a_torch_falls_off_by_the_curve_and_keeps_its_hue(voxolith_app, place):
    app = voxolith_app
    room(app, start(app), place, np.add(place, (20, 4, 9)))
    app.voxels.set(*np.add(place, (2, 0, 4)), lamp(app, "torch", TORCH.tolist()))
    for x, z in ((3, 4), (5, 2), (8, 5)):
        steps = abs(x - 2) + abs(z - 4)
        assert_shows(seen(app, floor_of(np.add(place, (x, 0, z)))), brightness(*TORCH - steps), 1.5)
    between = floor_of(np.add(place, (5.25, 0, 4)))
    assert_shows(seen(app, between), brightness(*TORCH - 3.25), 1.5)
    assert seen(app, floor_of(np.add(place, (16, 0, 4)))).max() <= 1
    app.lighting.exposure = 30  # where blue has run out, and there is 4 of red
    faint = 30 * (4 / 15) ** 3 * 1.3 ** (TORCH - 14.0)
    assert_shows(seen(app, floor_of(np.add(place, (12, 0, 4)))), faint, 5)


LAMPS = [(14, 14, 0), (0, 14, 14), (14, 0, 14), (14, 11, 0), (14, 12, 9), (5, 14, 9), (0, 0, 14)]


def test_every_lamp_keeps_its_hue_after_its_weak_channels_have_run_out(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, -1), (14, 2, 2))
    lamps = [lamp(app, f"lamp {levels}", levels) for levels in LAMPS]
    for value, levels in zip(lamps, np.array(LAMPS), strict=True):
        app.voxels.set(0, 0, 0, value)
        for steps in (6, 9.5):
            app.lighting.exposure = 0.8 / brightness(14 - steps)[0]
            hue = 1.3 ** (levels - 14.0) * (levels > 0)
            assert_shows(seen(app, floor_of((steps, 0, 0))), 0.8 * hue, 5)


def test_a_red_and_a_green_lamp_together_give_no_blue(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, -1), (21, 2, 2))
    app.voxels.set(0, 0, 0, lamp(app, "red", (14, 0, 0)))
    app.voxels.set(20, 0, 0, lamp(app, "green", (0, 14, 0)))
    app.lighting.exposure = 0.8 / brightness(4)[0]
    assert_shows(seen(app, floor_of((10, 0, 0))), (0.8, 0.8, 0), 3)


def test_there_is_no_band_where_a_torch_meets_lava(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, -1), (19, 2, 2))
    app.voxels.set(0, 0, 0, lamp(app, "torch", TORCH.tolist()))
    app.voxels.set(18, 0, 0, lamp(app, "lava", LAVA))
    assert app.voxels.light_at(9, 0, 0) == (0, 6, 3, 0)  # which neither gives alone
    app.lighting.exposure = 0.8 / brightness(6)[0]
    assert_shows(seen(app, floor_of((9, 0, 0))), 0.8 * 1.3 ** np.array((0, -3, -6)), 5)


def test_a_rim_that_could_be_another_lamps_turns_to_its_hue_gently(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, -1), (14, 2, 2))
    lamp(app, "red", (12, 0, 0))
    app.voxels.set(0, 0, 0, lamp(app, "lava", LAVA))
    greens = []
    for steps in range(6, 11):
        app.lighting.exposure = 0.8 / brightness(15 - steps)[0]
        greens.append(seen(app, floor_of((steps, 0, 0)))[1])
    assert_shows(greens[0], 0.8 * 1.3**-5, 3)
    assert np.diff(greens).max() <= -5
    assert greens[-1] == 0


def test_sky_light_fades_into_a_tunnel_at_any_hour_with_no_upload(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, 0), (30, 3, 3))
    app.voxels.fill(vx.Box((-1, 0, 0), (0, 3, 3)), 0)
    for ambient in (0.8, 0.1):
        app.lighting.ambient_color = (ambient,) * 3
        for x in (4, 9, 13):  # the mouth, at -1, has 14
            assert_shows(seen(app, floor_of((x, 0, 1))), ambient * brightness(13 - x), 1.5)
    app.step()
    app.lighting.time_of_day = 2
    app.step()
    assert app.stats.uploaded_bytes == 0


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_nothing_leaks_through_a_wall_a_diagonal_or_a_slab(quality):
    with vx.App((64, 64), offscreen=True, quality=quality) as app:
        white, voxels = start(app), app.voxels
        torch = lamp(app, "torch", 15)
        room(app, white, (0, 0, 0), (12, 3, 12))
        voxels.fill(vx.Box((-1, 3, -1), (13, 4, 13)), voxels.blocks.add("roof", shape="slab"))
        for step in range(12):  # cells that meet only at their edges
            voxels.fill(vx.Box((step, 0, 11 - step), (step + 1, 3, 12 - step)), white)
        for step in range(1, 11):
            voxels.set(step + 1, step % 3, 11 - step, torch)
        voxels.set(-2, 1, 3, torch)
        for target in ((6, 1, 6), (0, 3, 9), (9, 0, 0), (0, 1, 0)):
            look(app, (2.3, 1.6, 2.1), target, fov=110)
            assert app.capture().color.max() == 0
        assert seen(app, floor_of((8, 0, 8))).min() > 100


def test_an_edit_shows_in_its_frame_and_a_torch_remeshes_only_its_own_chunk(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    white, torch = start(app), lamp(app, "torch", TORCH.tolist())
    room(app, white, (-60, 0, -60), (60, 6, 60))
    lamps = np.mgrid[-56:60:14, 1:2, -56:-10:14].reshape(3, -1).T
    voxels.set_many(lamps, torch)
    spot = floor_of((33, 0, 30))
    assert seen(app, spot).max() == 0
    app.step()
    watcher = voxels.watch(margin=1)
    voxels.set(29, 1, 29, torch)
    app.step()
    assert watcher.take() == {(0, 0, 0)}
    pool = app.renderer.stage.volume.pool
    assert 0 < app.stats.uploaded_bytes < 60_000 < pool.settled.array.nbytes / 4
    assert_shows(seen(app, spot), brightness(*TORCH - 6), 1.5)
    voxels.set(29, 1, 29, 0)
    assert seen(app, spot).max() == 0


def test_even_light_takes_no_page(voxolith_app):
    app, pool = voxolith_app, voxolith_app.renderer.stage.volume.pool
    app.voxels.fill(vx.Box((-70, -70, -70), (70, 3, 70)), start(app))
    app.voxels.fill(vx.Box((-30, -50, -30), (30, -20, 30)), 0)
    assert seen(app, (0.5, -50, 0.5)).max() == 0
    with_cave = pool.page_count  # those of the shade under the block
    app.voxels.fill(vx.Box((-30, -50, -30), (30, -20, 30)), 1)
    app.voxels.fill_sphere((0, 3, 0), 20, 1)
    app.capture()
    assert pool.page_count == with_cave


def test_after_any_edits_the_picture_is_that_of_a_fresh_world(voxolith_app):
    app, rng = voxolith_app, np.random.default_rng(7)
    white, blocks = start(app), app.voxels.blocks
    glass = blocks.add("glass", color="#0f0", opacity=0.5, light_filter=(3, 0, 2))
    values = [0, 0, white, lamp(app, "torch", (14, 9, 12)), blocks.add("slab", shape="slab"), glass]
    room(app, white, (-14, -3, -14), (14, 5, 14))
    app.world.spawn(PointLight3D(occluded=True), Transform3D((3.2, 3.5, -2.1)))
    look(app, (-13.5, 4.5, -13.5), (0, -3, 0), fov=80)
    for _ in range(4):
        for _ in range(15):
            corner, value = rng.integers((-11, -3, -11), (14, 6, 14)), values[rng.integers(6)]
            app.voxels.fill(vx.Box(corner, corner + rng.integers(1, 4, 3)), value)
            app.world.update(0)
        edited = app.capture().color
        app.voxels = copy.deepcopy(app.voxels)
        app.voxels.enable_light()
        assert edited.mean() > 20 and np.array_equal(app.capture().color, edited)


def test_stained_glass_tints_a_torch_behind_it(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, 0), (12, 3, 3))
    red = app.voxels.blocks.add("red", color="#f00", opacity=0.5, light_filter=(0, 3, 6))
    app.voxels.fill(vx.Box((3, 0, 0), (4, 3, 3)), red)
    app.voxels.set(1, 0, 1, lamp(app, "torch", 15))
    assert_shows(seen(app, floor_of((6, 0, 1))), brightness(10, 7, 4), 1.5)


def test_stained_glass_colors_the_sunlight_where_it_falls(voxolith_app):
    app = voxolith_app
    app.voxels.fill(vx.Box((-20, -1, -20), (20, 0, 20)), start(app))
    red = app.voxels.blocks.add("red", color="#f00", opacity=0.5, light_filter=(0, 2, 4))
    app.voxels.fill(vx.Box((-4, 36, -9), (4, 37, 9)), red)
    app.lighting.sun_direction, app.lighting.ambient_intensity = (-0.25, 1, 0), 0
    clear = 0.5 / np.hypot(1, 0.25)
    assert_shows(
        seen(app, (9.5, 0, 0.5)), clear * 0.6 ** (np.array([0, 2, 4]) * np.hypot(1, 0.25)), 2
    )
    assert_shows(seen(app, (0.5, 0, 0.5)), clear, 2)


def test_fog_is_bright_where_either_end_of_the_view_is(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, 0), (60, 3, 3))
    app.voxels.fill(vx.Box((-1, 0, 0), (0, 3, 3)), 0)
    app.voxels.fill(vx.Box((-30, -1, -1), (-29, 4, 4)), 1)
    app.lighting.fog = Fog(5, 20, (0.5, 0.2, 0.1))
    assert_shows(seen(app, (60, 1.5, 1.5), (-70, 0, 0)), (0.5, 0.2, 0.1))
    assert_shows(seen(app, (-29, 1.5, 1.5), (60, 0, 0)), (0.5, 0.2, 0.1))
    assert seen(app, (60, 1.5, 1.5), (-30, 0, 0)).max() == 0


def tunnel(box):
    """Rock up to y = 40, with an endless tunnel along x."""
    x, y, z = np.ogrid[tuple(slice(lo, hi) for lo, hi in zip(box.lo, box.hi, strict=True))]
    is_tunnel = (abs(y - 4) < 4) & (abs(z - 16) < 6)
    return ((y < 40) & ~is_tunnel) + 0 * x


tunnel.height = lambda x, z: 40 + 0 * (np.asarray(x) + z)


@pytest.mark.voxolith(size=(48, 48), quality="medium")
def test_a_streamed_cave_is_dark_in_every_frame_and_beyond_the_shadows(voxolith_app):
    app = voxolith_app
    start(app)
    app.lighting.shadow_distance, app.lighting.fog = 8, Fog(20, 40)
    look(app, (0, 4, 16), (40, 3, 16))
    app.stream(tunnel, radius=40)
    app.streamer.settle()
    frame = app.capture()
    assert frame.depth[np.isfinite(frame.depth)].max() > 30 and np.isinf(frame.depth).any()
    assert frame.color.max() == 0

    volume, chunks = app.renderer.stage.volume, app.world.resources[vx.render.Chunks]
    look(app, (500, 4, 16), (540, 3, 16))
    app.step()
    app.streamer.settle()
    for _ in range(12):
        app.step()
        held = chunks._feed._levels._held
        assert all(held[key] == 2**64 - 1 for key in chunks.shown)
    assert app.capture().color.max() == 0
    assert min(key[0] for key in held) > 8 and volume.pool.page_count == 0


def test_a_frame_copies_the_light_that_workers_packed_unless_it_has_changed(
    voxolith_app, monkeypatch
):
    app, voxels, packed_here = voxolith_app, voxolith_app.voxels, []
    real = _levels.packed_light

    def packed_light(voxels, light, corners):
        if threading.current_thread() is threading.main_thread():
            packed_here.extend(corners.tolist())
        return real(voxels, light, corners)

    monkeypatch.setattr(_levels, "packed_light", packed_light)
    white, torch = start(app), lamp(app, "torch", TORCH.tolist())
    app.step()
    levels = app.world.resources[vx.render.Chunks]._feed._levels
    for x, is_changed in ((1000, False), (2000, True)):
        room(app, white, (x, 2, 2), (x + 12, 6, 12))
        voxels.set(x + 2, 2, 4, torch)
        worker = threading.Thread(target=levels.prepare, args=([(x // 32, 0, 0)],))
        worker.start()
        worker.join()
        if is_changed:
            voxels.set_many([(x + 2, 2, 4), (x + 4, 2, 4)], [0, torch])
        packed_here.clear()
        app.step()
        assert any(corner[0] > 900 for corner in packed_here) == is_changed
        steps = 2 if is_changed else 4
        assert_shows(seen(app, floor_of((x + 6, 2, 4))), brightness(*TORCH - steps), 1.5)
        look(app, (0, 0, 0), (1, 0, 0))
        app.capture()


@pytest.mark.parametrize(("value", "error"), [("dim", ValueError), ((0.1, 0, 0), TypeError)])
def test_a_setting_that_is_no_number_is_named(value, error):
    with pytest.raises(error, match="min_light takes a number, not"):
        Lighting().min_light = value
