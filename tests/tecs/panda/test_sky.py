"""Stars, the moon and clouds, against the geometry of the sky and the documented strengths."""

import math

import numpy as np
import pytest

import tecs
from tecs.gfx import Clouds, Fog, Lighting, Moon, Stars, models
from tecs.panda._cloud_map import cloud_texels
from tests.corpus import ROOT
from tests.drawing import assert_shows, look, spawn_box

pytestmark = pytest.mark.voxolith(size=(96, 96), quality="low")
POLE = np.array([0, -0.53, 0.85]) / math.hypot(0.53, 0.85)


def sun_at(hour):
    angle = (hour - 6) / 12 * math.pi
    sun = np.array([math.cos(angle), 0.85 * math.sin(angle), 0.53 * math.sin(angle)])
    return sun / np.linalg.norm(sun)


def linear(app):
    shown = app.capture().color / 255
    return np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)


def face(app, direction, fov=60):
    return look(app, (0, 0, 0), np.array(direction, float), fov)


def black_night(app, hour=0):
    lighting = app.lighting
    lighting.time_of_day = hour
    lighting.sky_color = lighting.horizon_color = (0, 0, 0)
    lighting.tone_mapping = False


def set_time(app, seconds):
    app.world.resources[tecs.Time].elapsed = seconds


def cloud_mask(app):
    """Clouds are lit red by the ambient light, over a sky of pure blue."""
    lighting = app.lighting
    lighting.sky_color = lighting.horizon_color = (0, 0, 1)
    lighting.sun_intensity, lighting.ambient_color = 0, (1, 0, 0)
    return linear(app)[..., 2] < 0.6


def brightest_star(app, camera):
    """Its direction, by the middle of its light."""
    light = linear(app).sum(axis=2)
    light[:8] = light[-8:] = light[:, :8] = light[:, -8:] = 0
    y, x = np.unravel_index(light.argmax(), light.shape)
    window = np.s_[y - 2 : y + 3, x - 2 : x + 3]
    direction = (camera.rays()[window] * light[window][..., None]).sum(axis=(0, 1))
    return direction / np.linalg.norm(direction)


def test_options_that_are_taken_away_leave_the_plain_sky(voxolith_app):
    app, lighting = voxolith_app, voxolith_app.lighting
    lighting.time_of_day = 21
    face(app, -sun_at(21))
    spawn_box(app, -sun_at(21) * 6 + (0, 0, 2))
    plain = app.capture().color
    for name, option in (("stars", Stars()), ("moon", Moon()), ("clouds", Clouds())):
        setattr(lighting, name, option)
        assert not np.array_equal(app.capture().color, plain)
        setattr(lighting, name, None)
        assert np.array_equal(app.capture().color, plain)


def test_stars_come_out_at_dusk_and_never_below_the_horizon(voxolith_app):
    app = voxolith_app
    below = face(app, (0, 0.4, 1), fov=70).rays()[..., 1] < 0
    added = []
    for hour in (12, 17.5, 18.3, 18.8, 22):
        app.lighting.time_of_day, app.lighting.stars = hour, None
        plain = linear(app)
        app.lighting.stars = Stars()
        light = linear(app) - plain
        assert not light[below].any()
        added.append(light.sum())
    assert added[:2] == [0, 0] and 0 < added[2] < 0.7 * added[4] and added[3] > added[2]


def test_stars_turn_about_the_pole_by_fifteen_degrees_an_hour(voxolith_app):
    app = voxolith_app
    black_night(app, 23)
    app.lighting.sun_intensity, app.lighting.stars = 0, Stars(brightness=0.4)
    star = brightest_star(app, face(app, (0.3, 1, 0.4), fov=20))
    angle = math.radians(30)
    turned = star * math.cos(angle) + np.cross(POLE, star) * math.sin(angle)
    turned += POLE * (POLE @ star) * (1 - math.cos(angle))
    black_night(app, 1)
    found = brightest_star(app, face(app, turned + np.array([0.003, 0, 0.002]), fov=2))
    assert math.degrees(np.linalg.norm(found - turned)) < 0.1


def test_a_star_keeps_its_light_wherever_it_falls_among_the_pixels(voxolith_app):
    app = voxolith_app
    black_night(app)
    app.lighting.sun_intensity, app.lighting.stars = 0, Stars(brightness=0.4, density=0.3)
    star = brightest_star(app, face(app, (0.3, 1, 0.4), fov=30))
    sums = []
    for step in np.linspace(0, math.radians(30 / 96), 6):
        y, x = face(app, star + step * np.array([1, 0, 0.6]), fov=30).at(star)
        sums.append(linear(app)[y - 3 : y + 4, x - 3 : x + 4].sum())
    assert min(sums) > 0.2 and np.ptp(sums) < 0.03 * max(sums)


def test_the_seed_and_the_density_choose_the_stars(voxolith_app):
    app = voxolith_app
    black_night(app)
    app.lighting.sun_intensity = 0
    face(app, (0.1, 1, 0))
    pictures = []
    for stars in (Stars(), Stars(seed=1), Stars(density=1), Stars(density=0), Stars()):
        app.lighting.stars = stars
        pictures.append(linear(app))
    usual, other, dense, none, again = pictures
    assert np.array_equal(usual, again) and not np.array_equal(usual, other) and not none.any()
    assert (dense >= usual).all() and dense.sum() > 1.3 * usual.sum()


@pytest.mark.parametrize("phase", [0, 0.125, 0.25, 0.375, 0.5, 0.75])
def test_the_lit_share_of_the_moon_follows_its_phase(voxolith_app, phase):
    app = voxolith_app
    black_night(app, 22)
    app.lighting.moon = Moon(phase=phase, size_degrees=10)
    rays = face(app, -sun_at(22), fov=12).rays()
    disc = rays @ -sun_at(22) / np.linalg.norm(rays, axis=2) > math.cos(math.radians(5))
    fullness = (1 - math.cos(2 * math.pi * phase)) / 2
    lit = linear(app)[..., 0] > 0.04 + 0.13 * fullness**2
    assert (lit & disc).sum() / disc.sum() == pytest.approx(fullness, abs=0.05)
    assert (lit & ~disc).sum() < 0.03 * disc.sum()


def test_the_moon_waxes_on_one_side_wanes_on_the_other_and_hides_the_stars(voxolith_app):
    app = voxolith_app
    black_night(app)
    face(app, -sun_at(0), fov=20)
    halves = []
    for phase in (0.25, 0.75):
        app.lighting.moon = Moon(phase=phase, size_degrees=40)
        picture = linear(app)
        halves.append(picture[:, :48].sum() > picture[:, 48:].sum())
    app.lighting.stars = Stars(density=1)
    assert halves[0] != halves[1] and np.array_equal(linear(app), picture)


@pytest.mark.parametrize(("moon", "direct", "ambient"), [
    (None, 1, 1), (Moon(), 2.2, 1.7), (Moon(phase=0.25), 1.1, 1.35), (Moon(phase=0), 0, 1),
    (Moon(light=2), 4.4, 2.4),
])  # fmt: skip
def test_moonlight_follows_the_phase(voxolith_app, moon, direct, ambient):
    app, lighting = voxolith_app, voxolith_app.lighting
    spawn_box(app, (0, -0.5, 0), models.new_material(name="m", model=models.MATERIAL_LAMBERT))
    look(app, (0, 3, 0.1))
    lighting.time_of_day, lighting.moon = 0, moon
    expected = np.multiply((0.1, 0.14, 0.26), direct * -sun_at(0)[1])
    assert_shows(app.capture().color[48, 48], expected + np.multiply((0.03, 0.045, 0.09), ambient))
    lighting.time_of_day = 12
    expected = np.multiply((1, 0.94, 0.82), sun_at(12)[1]) + (0.31, 0.38, 0.5)
    lighting.exposure = 0.5
    assert_shows(app.capture().color[48, 48], expected / 2)


def test_with_a_moon_the_light_does_not_jump_at_nightfall(voxolith_app):
    app = voxolith_app
    spawn_box(app, (0, 0, 0))
    look(app, (2, 0.5, 0))
    app.lighting.moon, app.lighting.clouds = Moon(), Clouds()
    nightfall = 18 + math.asin(0.08 / 0.85) * 12 / math.pi
    pictures = []
    for hour in (nightfall - 0.002, nightfall + 0.002):
        app.lighting.time_of_day = hour
        pictures.append(app.capture().color.astype(int))
    assert abs(pictures[0] - pictures[1]).max() <= 2


def test_with_no_hour_a_dark_sky_has_its_moon_where_the_light_comes_from(voxolith_app):
    app, lighting = voxolith_app, voxolith_app.lighting
    lighting.sky_color = lighting.horizon_color = (0, 0, 0.01)
    lighting.sun_direction, lighting.moon = (0, 0.2, 1), Moon(size_degrees=20)
    camera = face(app, (0, 0.2, 1))
    assert linear(app)[camera.at((0.12, 0.2, 1))].min() > 0.3


def test_more_cover_hides_more_of_the_sky(voxolith_app):
    app = voxolith_app
    face(app, (0.01, 1, 0), fov=130)
    shares = []
    for cover in (0, 0.2, 0.5, 0.8, 1):
        app.lighting.clouds = Clouds(cover=cover)
        masks = []
        for seconds in (0, 250, 500):
            set_time(app, seconds)
            masks.append(cloud_mask(app))
        shares.append(np.mean(masks))
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] > 0.99
    assert shares[2] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("start", [0, 3e7])
def test_clouds_drift_with_the_wind_even_after_a_year(voxolith_app, start):
    app = voxolith_app
    app.lighting.clouds = Clouds(cover=0.5, wind=(8, -4))
    camera = face(app, (0, 1, 1e-3), fov=90)
    set_time(app, start)
    before = cloud_mask(app)
    set_time(app, start + 8)
    after = cloud_mask(app)
    shifts = [(y, x) for y in range(-9, 10) for x in range(-9, 10)]
    best = min(shifts, key=lambda by: (np.roll(before, by, (0, 1)) != after)[9:-9, 9:-9].sum())
    expected = np.subtract(camera.at((64, 500, -32)), camera.at((0, 500, 0)))
    assert abs(best - expected).max() <= 1 and abs(expected).max() >= 6


def test_clouds_depend_on_the_time_and_the_seed_alone(voxolith_app):
    app = voxolith_app
    app.lighting.clouds = Clouds(wind=(9, 0))
    face(app, (1, 0.6, 0))
    for _ in range(4):
        app.world.update(0.5)
    stepped = app.capture().color.astype(int)
    set_time(app, 2 + 2500 * 1000)  # the map and its billows come round every 2,500 seconds
    look(app, (5e6, 900, 0), (5e6 + 1000, 1500, 0))
    assert abs(app.capture().color - stepped).max() <= 1
    app.lighting.clouds = Clouds(wind=(9, 0), seed=5)
    assert abs(app.capture().color - stepped).max() > 50


def test_the_map_of_clouds_tiles_and_is_spread_evenly():
    cloudiness = cloud_texels(3)[..., 0] / 0xFFFF
    assert np.histogram(cloudiness, 4, (0, 1))[0] / cloudiness.size == pytest.approx(0.25, abs=0.01)
    for axis in (0, 1):
        steps = abs(cloudiness - np.roll(cloudiness, 1, axis))
        assert steps.take(0, axis).mean() < 2 * steps.mean()


@pytest.mark.parametrize("quality", ["low", "high"])
def test_clouds_are_white_at_noon_red_at_sunset_and_blue_under_the_moon(voxolith_app, quality):
    app = voxolith_app
    app.quality, app.lighting.clouds, app.lighting.moon = quality, Clouds(), Moon()
    face(app, (0.2, 0.6, 1))
    cloudy = cloud_mask(app)
    app.lighting.sun_intensity = 1
    colors = []
    for hour in (12, 17.8, 0):
        app.lighting.time_of_day = hour
        colors.append(linear(app)[cloudy].mean(axis=0))
    noon, sunset, night = colors
    assert noon.min() > 0.45 and noon.min() > 0.7 * noon.max()
    assert sunset[0] > 1.6 * sunset[2]
    assert 0.05 < night[2] < 0.4 and night[2] > 1.6 * night[0]
    app.lighting.moon = Moon(phase=0)
    assert linear(app)[cloudy].mean() < 0.6 * night.mean()


def test_an_overcast_sky_hides_the_sun_and_dims_its_light(voxolith_app):
    app, lighting = voxolith_app, voxolith_app.lighting
    lighting.clouds, lighting.exposure = Clouds(cover=1), 0.25
    face(app, lighting.sun_direction, fov=10)
    assert linear(app).max() < 0.6  # the disc would be 1.5
    spawn_box(app, (0, -0.5, 0), models.new_material(name="m", model=models.MATERIAL_LAMBERT))
    look(app, (0, 3, 0.1))
    lighting.sun_direction, lighting.sun_color = (0, 1, 0), (1, 1, 1)
    lighting.ambient_intensity, lighting.exposure = 0, 1
    assert_shows(app.capture().color[48, 48], [0.15] * 3)


def test_colored_fog_covers_them_at_the_horizon_and_things_hide_them(voxolith_app):
    app, lighting = voxolith_app, voxolith_app.lighting
    lighting.time_of_day, lighting.fog = 18.6, Fog(5, 10, (0.2, 0.3, 0.1))
    spawn_box(app, (3, 0.6, 0))
    camera = face(app, (1, 0, 0))
    lighting.stars, lighting.moon, lighting.clouds = Stars(), Moon(), Clouds()
    frame = app.capture()
    assert_shows(frame.color[camera.at((1, -0.01, 0.4))], (0.2, 0.3, 0.1))
    assert np.ptp(frame.color[np.isclose(frame.depth, 2.5, atol=1e-3)], axis=0).max() <= 2


def test_they_are_drawn_over_an_environment(voxolith_app):
    app = voxolith_app
    faces = [ROOT / f"assets/sky/{side}.png" for side in ("px", "nx", "py", "ny", "pz", "nz")]
    app.lighting.environment = models.load_environment("sky", faces)
    face(app, (1, 0.6, 0))
    plain = app.capture().color
    app.lighting.stars, app.lighting.moon, app.lighting.clouds = Stars(), Moon(), Clouds()
    assert 0.1 < (app.capture().color != plain).any(axis=2).mean() < 0.9


def test_a_snapshot_brings_back_the_same_sky(voxolith_app):
    app = voxolith_app
    app.lighting.time_of_day, app.lighting.min_light = 20.25, 0.05
    options = Stars(density=0.9, seed=4), Moon(phase=0.3), Clouds(cover=0.3, wind=(40, 9), seed=2)
    app.lighting.stars, app.lighting.moon, app.lighting.clouds = options
    face(app, (1, 0.5, 0))
    app.world.update(0.1)
    picture, saved = app.capture().color, app.world.save_snapshot()
    app.lighting = Lighting()
    set_time(app, 50)
    app.capture()
    app.world.load_snapshot(saved)
    assert (app.lighting.stars, app.lighting.moon, app.lighting.clouds) == options
    assert app.lighting.min_light == 0.05 and np.array_equal(app.capture().color, picture)


@pytest.mark.parametrize(("kind", "given", "error", "words"), [
    (Stars, {"density": 1.5}, ValueError, "Stars.density must be from 0 to 1"),
    (Stars, {"brightness": math.nan}, ValueError, "Stars.brightness"),
    (Stars, {"seed": 0.5}, TypeError, "whole number"),
    (Moon, {"phase": "full"}, TypeError, "Moon.phase takes a number"),
    (Moon, {"phase": math.inf}, ValueError, "Moon.phase"),
    (Moon, {"size_degrees": 0}, ValueError, "from 0.5 to 40"),
    (Clouds, {"cover": 40}, ValueError, "from 0 to 1"),
    (Clouds, {"wind": (1, 0, 2)}, ValueError, "two numbers, for x and z"),
    (Clouds, {"seed": -1}, ValueError, "Clouds.seed"),
])  # fmt: skip
def test_a_bad_value_is_named(kind, given, error, words):
    with pytest.raises(error, match=words):
        kind(**given)


def test_a_phase_wraps_and_an_option_must_be_of_its_class():
    assert (Moon(phase=3.25).phase, Moon(phase=-0.25).phase) == (0.25, 0.75)
    lighting = Lighting()
    for wrong in (True, Stars, Moon()):
        with pytest.raises(TypeError, match=r"stars takes tecs.gfx.Stars\(...\) or None"):
            lighting.stars = wrong
    assert lighting == Lighting()
