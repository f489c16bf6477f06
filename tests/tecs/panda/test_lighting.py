"""The sun, shadows, local lights, fog, bloom and quality, against values worked out by hand."""

import math

import numpy as np
import pytest
from PIL import Image

from tecs import Transform3D
from tecs.gfx import (
    DrawOptions,
    Fog,
    Lighting,
    PointLight3D,
    Renderable3D,
    SpotLight3D,
    models,
    shapes,
)
from tests.drawing import assert_shows, look, spawn_box, srgb, sun_only, unlit

pytestmark = pytest.mark.voxolith(size=(160, 120))
low = pytest.mark.voxolith(quality="low")
DOWN = (-math.sqrt(0.5), 0, 0, math.sqrt(0.5))


def matt(*color):
    return models.new_material(name="matt", model=models.MATERIAL_LAMBERT, base_color=(*color, 1))


def floor(app, size=40, *components):
    place = Transform3D(scale=(size, 1, size))
    return app.world.spawn(shapes.plane(), matt(1, 1, 1), Renderable3D, place, *components)


@low
def test_sun_and_ambient_light_add_in_linear_space(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (3, 3, 3))
    spawn_box(app, (0, 0, 0), matt(1, 0.5, 0.25), scale=(2, 2, 2))
    sun_only(app, (0, 3, 4), (0.5, 0.5, 0.5))
    app.lighting.ambient_color, app.lighting.ground_color = (0.2,) * 3, (0.1,) * 3
    app.lighting.ambient_intensity = 2
    frame = app.capture()
    for point, light in (((0, 1, 0), 0.3 + 0.4), ((0, 0, 1), 0.4 + 0.3), ((1, 0, 0), 0.3)):
        assert_shows(frame.color[camera.at(point)], np.multiply((1, 0.5, 0.25), light))


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
def test_quality_decides_shadows_and_antialiasing(voxolith_app, quality):
    app, camera = voxolith_app, look(voxolith_app, (1, 9, 7))
    sun_only(app, (-0.6, 0.8, 0))
    floor(app)
    spawn_box(app, (0, 4, 0), unlit(1, 0, 0))
    app.step()
    app.quality = quality
    frame = app.capture()
    assert_shows(frame.color[camera.at((3, 0, 0))], 0.8 if quality == "low" else 0)
    assert_shows(frame.color[camera.at((3, 0, 1))], 0.8)
    assert_shows(frame.color[camera.at((-3, 0, 0))], 0.8)
    red, green = frame.color[..., 0].astype(int), frame.color[..., 1]
    assert ((red > green + 2) & (green > 20)).any() == (quality != "low")


def test_what_casts_no_shadow_still_receives_and_is_framed(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 5, 4))
    sun_only(app, (-1, 1, 0))
    floor(app, 20000, DrawOptions(casts_shadow=False))
    thin = spawn_box(app, (0, 1, 0), scale=(1, 0.01, 0.12))
    lit = math.sqrt(0.5)
    app.lighting.shadow_distance = 20000  # so only a frustum that leaves the floor out is sharp
    frame = app.capture()
    assert frame.color[camera.at((1.2, 0, 0))].max() < 150
    assert_shows(frame.color[camera.at((1.2, 0, 0.25))], lit)
    app.world.set(thin, DrawOptions(casts_shadow=False))
    assert_shows(app.capture().color[camera.at((1.2, 0, 0))], lit)
    app.frame_all()
    assert np.linalg.norm(app.world.get(app.camera, Transform3D).position) > 10000


def test_shadows_reach_through_every_cascade_and_stop_at_their_distance(voxolith_app):
    app = voxolith_app
    sun_only(app, (0, 1, 0))
    floor(app, 4000)
    for distance in (5, 40, 150, 300):
        spawn_box(app, (0, 500, -distance), scale=np.multiply((1, 1, 1), distance / 5))
    for distance in (5, 40, 150, 300):
        camera = look(app, (0, distance / 3, 0), (0, 0, -distance))
        frame = app.capture()
        assert_shows(frame.color[camera.at((0, 0, -distance))], 0 if distance < 200 else 1)
        assert_shows(frame.color[camera.at((distance / 4, 0, -distance))], 1)


def test_shadow_edges_do_not_crawl_as_the_camera_moves(voxolith_app):
    app, shots = voxolith_app, []
    sun_only(app, (0.3, 0.8, 0.2))
    floor(app, 9)
    spawn_box(app, (15, 40, 10), scale=(2, 2, 2))
    spawn_box(app, (900, 0, 0))  # too many casters for one square, so cascades follow the camera
    pixel = 2 * 5 * math.tan(math.radians(30)) / 120
    for step in range(5):  # by whole pixels, so the same ground shows under each
        look(app, (step * pixel, 5, 0), (step * pixel, 0, 0))
        shots.append(app.capture().color[:, 8 - step : 150 - step, 0] / 255)
    assert ((shots[0] > 0.1) & (shots[0] < 0.8)).sum() > 100
    assert max(np.abs(shot**2.2 - shots[0] ** 2.2).max() for shot in shots) < 0.03


@low
@pytest.mark.parametrize("count", [1, 200])
def test_point_and_spot_lights_match_a_plain_sum(voxolith_app, count):
    app, camera, rng = voxolith_app, look(voxolith_app, (2, 9, 12)), np.random.default_rng(3)
    sun_only(app, color=(0, 0, 0))
    floor(app, 400)
    rays = camera.rays()
    points = camera.eye - rays * (camera.eye[1] / rays[..., 1:2])
    expected = np.zeros(points.shape)
    for i in range(count):
        at, color, reach = (
            rng.uniform((-12, 0.7, -15), (12, 2, 12)),
            rng.random(3),
            rng.uniform(3, 7),
        )
        squared = ((at - points) ** 2).sum(-1, keepdims=True)
        cosine = at[1] / np.sqrt(squared)
        light = color * 0.6 * cosine / squared * np.maximum(1 - (squared / reach**2) ** 2, 0)
        if i % 2:
            app.world.spawn(SpotLight3D(color, 0.6, reach, 0.3, 0.9), Transform3D(at, DOWN))
            light *= np.clip((cosine - math.cos(0.9)) / (math.cos(0.3) - math.cos(0.9)), 0, 1) ** 2
        else:
            app.world.spawn(PointLight3D(color, 0.6, reach), Transform3D(at))
        expected += light
    frame = app.capture()
    ground = np.isfinite(frame.depth)
    assert srgb(expected[ground]).max() > 40
    assert_shows(frame.color[ground], expected[ground], within=2)
    app.step()
    assert app.stats.uploaded_bytes == 0
    app.world.batch_despawn(app.world.new_query(include_any=[PointLight3D, SpotLight3D]))
    assert not app.capture().color[ground].any()


@low
def test_a_light_that_was_moved_while_it_was_off_shines_where_it_is(voxolith_app):
    app, frames = voxolith_app, []
    look(app, (0, 0, 6))
    spawn_box(app, scale=(9, 9, 1))
    dark = app.capture().color
    lamp = app.world.spawn(PointLight3D(intensity=5, range=3), Transform3D((1, 0, 1.5)))
    for intensity, x in ((5, 1), (0, -1), (0, 1), (5, 1)):
        app.world.get_mut(lamp, Transform3D).position = x, 0, 1.5
        if intensity != app.world.get(lamp, PointLight3D).intensity:
            app.world.get_mut(lamp, PointLight3D).intensity = intensity
        frames.append(app.capture().color)
    assert np.array_equal(frames[0], frames[3]) and not np.array_equal(frames[0], dark)
    assert np.abs(frames[1].astype(int) - dark).max() <= 1


@low
def test_fog_reaches_its_colour_or_the_sky(voxolith_app):
    app = voxolith_app
    look(app, (0, 0, 0), (0, 0, -1))
    sky = app.capture().color
    box = spawn_box(app, (0, 0, -15.5), unlit(1, 0, 0))
    app.lighting.fog = Fog(10, 30, (0, 0, 1))
    assert_shows(app.capture().color[60, 80], (0.75, 0, 0.25))
    app.lighting.fog = Fog(5, 14)
    frame = app.capture()
    assert frame.entity[60, 80] == box
    assert np.abs(frame.color.astype(int) - sky).max() <= 1


def test_only_emitted_light_blooms(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 12))
    app.lighting.tone_mapping = False
    spawn_box(app, (0, 0, -1), unlit(0, 0, 0), scale=(40, 40, 1))
    spawn_box(app, (-7, 0, 0), unlit(1, 1, 1))
    spawn_box(app, (7, 0, 0), unlit(0, 0, 0, emissive=(6, 0, 0)))
    frame = app.capture()
    red, green, _ = frame.color[camera.at((7, 1.1, 0))]
    assert (red > 40, green) == (True, 0)
    assert frame.color[camera.at((-7, 1.1, 0))].max() <= 1
    app.lighting.bloom = 0
    assert not app.capture().color[camera.at((7, 1.1, 0))].any()


def test_tone_mapping_rolls_off_and_can_be_switched_off(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 5))
    app.lighting.bloom = 0
    for x, strength in ((-2, 0.5), (0, 1), (2, 2)):
        spawn_box(app, (x, 0, 0), unlit(0, 0, 0, emissive=(strength, strength / 4, 0)))
    reds = [app.capture().color[camera.at((x, 0, 0.5))][0] for x in (-2, 0, 2)]
    assert reds[0] < reds[1] < reds[2] < 255
    app.lighting.tone_mapping = False
    assert_shows(app.capture().color[60, 80], (1, 0.25, 0))
    app.lighting.exposure = 0.5
    assert_shows(app.capture().color[60, 80], (0.5, 0.125, 0))


@low
def test_time_of_day_moves_the_sun_and_dims_the_night(voxolith_app):
    app, camera, seen = voxolith_app, look(voxolith_app, (0, 6, 0)), {}
    app.world.spawn(shapes.sphere(), matt(1, 1, 1), Renderable3D, Transform3D(scale=(4, 4, 4)))
    for hour in (7, 12, 17, 24):
        app.lighting.time_of_day = hour
        color = app.capture().color.astype(int)
        seen[hour] = [
            color[camera.at(point)] for point in ((-1.4, 1.4, 0), (0, 2, 0), (1.4, 1.4, 0))
        ]
    assert seen[7][2].sum() > seen[7][0].sum() + 100
    assert seen[17][0].sum() > seen[17][2].sum() + 100
    assert seen[17][0][0] > seen[17][0][2] + 15
    assert seen[12][1].sum() > 2 * seen[24][1].sum() > 0
    assert app.lighting.time_of_day == 0


@low
def test_an_environment_is_the_sky_the_light_and_the_reflection(voxolith_app, tmp_path):
    app, colors = (
        voxolith_app,
        np.array([(1, 0, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (0, 0, 1), (1, 1, 0)]),
    )
    for i, color in enumerate(colors):
        Image.new("RGB", (64, 64), tuple(color * 255)).save(tmp_path / f"{i}.png")
    app.lighting.environment = models.load_environment(
        "six", [tmp_path / f"{i}.png" for i in range(6)]
    )
    app.lighting.sun_intensity = 0
    ball = app.world.spawn(shapes.sphere(), Renderable3D)
    mirror = models.new_material(name="mirror", metallic=1, roughness=0)
    for face, axis in enumerate(np.kron(np.eye(3), [[1], [-1]])):
        look(app, axis * 3, fov=40)
        app.world.set(ball, mirror)
        color = app.capture().color
        assert_shows(color[60, 80], colors[face])
        assert_shows(color[60, 20], colors[face ^ 1])
        app.world.set(ball, matt(1, 1, 1))
        # A cube's face takes 55.4% of the cosine-weighted view from its middle, the sides the rest.
        sides = (colors.sum(axis=0) - colors[face] - colors[face ^ 1]) / 4
        assert_shows(app.capture().color[60, 80], 0.554 * colors[face] + 0.446 * sides, within=6)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("sun_direction", (0, 0, 0), ValueError),
        ("sun_color", (1, -1, 0), ValueError),
        ("sky_color", "#ffffff", ValueError),
        ("exposure", math.nan, ValueError),
        ("environment", "never loaded", ValueError),
        ("fog", (1, 2), TypeError),
        ("time_of_day", math.inf, ValueError),
        ("sun_colour", (1, 1, 1), AttributeError),
    ],
)
def test_bad_settings_raise_and_change_nothing(name, value, error):
    lighting = Lighting()
    with pytest.raises(error, match=name):
        setattr(lighting, name, value)
    assert lighting == Lighting()
