"""The view from inside a liquid, against the formulas in docs/underwater.md."""

import math

import numpy as np
import pytest

import voxolith as vx
from tecs import Time, Transform3D
from tecs.gfx import Fog, ParticleEmitter, models
from tests.drawing import assert_shows, look, spawn_box, srgb, unlit

pytestmark = pytest.mark.voxolith(size=(65, 65), quality="low")
COLOR = np.array([0.04, 0.25, 1.0])
OPACITY = 0.6
DENSITY = -math.log(1 - OPACITY) / 14
LAKE = vx.Box((-40, 0, -40), (40, 12, 40))
WHITE = np.ones(3)
WINDOW = 0.3 * OPACITY  # what the surface hides, seen head on from inside


def passed(length):
    lacking = 1 - np.sqrt(COLOR / COLOR.max())
    return np.exp(-DENSITY * (length + 1.6 * lacking * (length + 2.5)))


def through(color, length, light=1.0):
    return color * passed(length) + COLOR * light * (1 - math.exp(-DENSITY * length))


def add_water(app, kind="block", **material):
    """Unlit, unless that is refused, so that its fog has a known brightness."""
    material = {"opacity": OPACITY, "unlit": True} | material
    color = tuple(srgb(COLOR) / 255)
    if kind == "role":
        role = vx.Role("water", color, material=vx.RoleMaterial(liquid=True, **material))
        return app.voxels.palette.add(role)
    return app.blocks.add("water", color=color, liquid=vx.Liquid(), **material)


@pytest.fixture
def app(voxolith_app):
    voxolith_app.voxels.enable_light()
    voxolith_app.lighting.tone_mapping = False
    return voxolith_app


def wall(app, distance, material=None, at=(0.5, 5.5, 0.5)):
    """Put a white wall this far down -z, and look at it."""
    look(app, at, np.add(at, (0, 0, -1)))
    place = np.add(at, (0, 0, -distance - 0.05))
    return spawn_box(app, place, material or unlit(1, 1, 1), scale=(3, 3, 0.1))


def middle(app):
    return app.capture().color[32, 32]


@pytest.mark.parametrize(
    ("kind", "quality", "distance"),
    [("role", "low", 3), ("block", "low", 25), ("block", "medium", 9)],
)
def test_a_mesh_is_tinted_by_the_water_before_it(app, kind, quality, distance):
    app.quality = quality
    app.voxels.fill(LAKE, add_water(app, kind))
    wall(app, distance)
    assert_shows(middle(app), through(WHITE, distance), within=1.5)


def test_it_is_as_exact_far_from_the_origin(app):
    far = 1 << 28
    app.voxels.fill(vx.Box((far - 20, 0, -20), (far + 20, 12, 20)), add_water(app))
    wall(app, 7, at=(far + 0.5, 5.5, 0.5))
    assert_shows(middle(app), through(WHITE, 7), within=1.5)


def test_with_voxel_light_off_or_out_of_the_water_nothing_is_tinted(app):
    app.voxels.fill(LAKE, add_water(app))
    wall(app, 6)
    assert middle(app).min() < 200
    app.voxels.disable_light()
    assert middle(app).tolist() == [255] * 3
    app.voxels.enable_light()
    assert middle(app).min() < 200
    wall(app, 6, at=(0.5, 14, 0.5))
    assert middle(app).tolist() == [255] * 3
    look(app, (0.5, 5.5, 0.5), (0.5, 5.5, -1))
    app.voxels = vx.BrickWorld()
    assert middle(app).tolist() == [255] * 3


def test_the_fog_ends_at_the_side_of_the_water(app):
    app.voxels.fill(vx.Box((-4, 0, -2), (4, 12, 4)), add_water(app))
    app.lighting.sun_intensity = 0
    wall(app, 30)
    behind = WHITE * (1 - WINDOW) + COLOR * WINDOW
    assert_shows(middle(app), through(behind, 2.5), within=1.5)


def test_the_fog_goes_on_beyond_a_pocket_of_air(app):
    app.voxels.fill(LAKE, add_water(app, opacity=OPACITY))
    app.lighting.sun_intensity = 0
    wall(app, 30, unlit(0, 0, 0))
    whole = middle(app).astype(int)
    app.voxels.set(0, 5, -2, 0)
    assert abs(middle(app) - whole).max() < 16 and whole[2] > 200


@pytest.mark.parametrize(("kind", "depth"), [("role", 4), ("block", 3.875)])
def test_the_sky_is_seen_through_the_surface_which_is_a_mirror_far_off(app, kind, depth):
    app.voxels.fill(LAKE, add_water(app, kind))
    app.lighting.sky_color = app.lighting.horizon_color = (1, 0.5, 0)
    app.lighting.sun_intensity = 0
    look(app, (0.5, 8, 0.5), (0.5, 20, 0.501))
    behind = np.array([1, 0.5, 0]) * (1 - WINDOW) + COLOR * WINDOW
    assert_shows(middle(app), through(behind, depth), within=1.5)
    look(app, (0.5, 11.6, 0.5), (30, 12.6, 0.5))
    assert middle(app)[0] < 80


def test_blended_meshes_glass_and_particles_are_fogged_at_their_own_distance(app):
    app.voxels.fill(LAKE, add_water(app))
    wall(app, 20)
    red, far = np.array([1.0, 0, 0]), through(WHITE, 20)
    pane = wall(app, 4, unlit(1, 0, 0, 0.5, alpha_mode="blend"))
    assert_shows(middle(app), (through(red, 4) + far) / 2, within=1.5)
    app.world.despawn(pane)

    glass = models.new_material(name="g", base_color=(0.5, 0.5, 0.5, 1), transmission=1, ior=1)
    pane = wall(app, 4, glass)
    app.lighting.sun_intensity = app.lighting.ambient_intensity = app.lighting.min_light = 0
    assert_shows(middle(app), (through(0, 4) + far) / 2, within=2)
    app.world.despawn(pane)

    still = {"burst": 1, "rate": 0, "speed": 0, "gravity": (0, 0, 0), "size": 6, "lit": False}
    spark = ParticleEmitter(
        **still, life=9, color=(0.5, 0, 0), color_curve=("#fff",), blend="additive"
    )
    app.world.spawn(spark, Transform3D((0.5, 5.5, -3.5)))
    app.step()
    assert_shows(middle(app), far + 0.5 * red * passed(4), within=2)


def test_ordinary_fog_is_seen_through_the_water(app):
    app.voxels.fill(LAKE, add_water(app))
    app.voxels.fill(vx.Box((-40, 6, -40), (40, 12, 40)), 0)
    app.lighting.fog = Fog(1, 2, (0, 0, 0))
    wall(app, 5)
    assert_shows(middle(app), through(0, 5), within=1.5)


def test_the_water_is_darker_with_depth_and_at_night_and_a_lamp_lights_it(app):
    app.voxels.fill(vx.Box((-40, -60, -40), (40, 12, 40)), add_water(app, unlit=False))
    lamp = app.blocks.add("lamp", light=14)
    blues = []
    for y, hour in ((10.5, 12), (-5.5, 12), (-50.5, 12), (10.5, 0)):
        app.lighting.time_of_day = hour
        wall(app, 10, unlit(0, 0, 0), at=(0.5, y, 0.5))
        blues.append(int(middle(app)[2]))
        if hour == 12:
            daylight = np.add((0.31, 0.38, 0.5), np.multiply((1, 0.94, 0.82), 0.5 * 0.8486))
            share = math.exp(-DENSITY * (11.875 - y))
            assert_shows(middle(app), through(0, 10, daylight * share + 0.004), within=1.5)
    shallow, middling, deep, night = blues
    assert shallow > middling + 30 > deep + 60 and deep < 35 and night < 0.6 * shallow
    look(app, (0.5, -50.5, 0.5), (0.5, -50.5, -1))
    app.voxels.set(0, -51, 2, lamp)
    assert middle(app)[2] > 70


def test_the_bed_is_lit_by_what_gets_down_to_it_and_a_ledge_does_not_brighten_it(app):
    app.voxels.fill(vx.Box((-40, -12, -40), (40, 12, 40)), add_water(app, unlit=False))
    lambert = models.new_material(name="m", model=models.MATERIAL_LAMBERT)
    lighting = app.lighting
    lighting.sun_intensity = lighting.min_light = 0
    lighting.ambient_color = lighting.ground_color = (1, 1, 1)
    wall(app, 3, lambert, at=(0.5, -8.5, 0.5))
    share = math.exp(-DENSITY * (11.875 + 8.5))
    assert_shows(open_water := middle(app), through(WHITE * share, 3, share), within=1.5)
    app.voxels.fill(vx.Box((-1, -7, -1), (2, -6, 2)), app.voxels.palette.add("#888888"))
    assert np.array_equal(middle(app), open_water)


def test_lava_glows_and_hides_everything(app):
    lava = app.blocks.add("lava", color="#ff4000", liquid=vx.Liquid(), emission=0.8)
    app.voxels.fill(LAKE, lava)
    wall(app, 4)
    red, green, blue = middle(app)
    assert red > 220 and green < 110 and blue < 6


def test_a_textured_liquid_takes_the_color_of_its_image(app):
    image = np.full((2, 2, 3), (0, 255, 0), np.uint8)
    slime = app.blocks.add("slime", texture=image, liquid=vx.Liquid(), opacity=0.99, unlit=True)
    app.voxels.fill(LAKE, slime)
    wall(app, 30)
    assert_shows(middle(app), (0, 1, 0), within=2)


def tinted_rows(app):
    """Against a white wall that is nearer than any of the water's faces."""
    return app.capture().color[:, 32, 0] < 250


@pytest.mark.parametrize(("kind", "level"), [("role", 12), ("block", 11 + 223 / 255)])
@pytest.mark.parametrize("above", [-0.03, 0.02])
def test_the_waterline_crosses_the_picture(app, kind, level, above):
    app.voxels.fill(LAKE, add_water(app, kind))
    eye = (0.5, level + above, 0.5)
    wall(app, 0.101, at=eye)
    starts = eye[1] + 0.1 * look(app, eye, np.add(eye, (0, 0, -1))).rays()[:, 32, 1]
    assert (tinted_rows(app) != (starts < level)).sum() <= 1 and 5 < (starts < level).sum() < 60


def test_the_side_of_a_fall_crosses_the_picture(app):
    app.voxels.fill(vx.Box((0, 0, 0), (1, 12, 1)), add_water(app)(falling=True))
    wall(app, 0.101, at=(0.98, 5.5, 0.5))
    starts = 0.98 + 0.1 * look(app, (0.98, 5.5, 0.5), (0.98, 5.5, -1)).rays()[32, :, 0]
    assert np.array_equal(app.capture().color[32, :, 0] < 250, starts < 1)


def test_flowing_water_is_as_deep_as_it_is_drawn(app):
    water = add_water(app)
    for x in range(-1, 2):  # levels 3, 4 and 5 stand 35, 28 and 21 sixty-fourths high
        app.voxels.fill(vx.Box((x, 0, -3), (x + 1, 1, 3)), water(level=4 + x))
    for x, height in ((0.2, 31.5 / 64 - 0.2 * 7 / 64), (0.9, 31.5 / 64 - 0.9 * 7 / 64)):
        box = wall(app, 0.101, at=(x, height, 0.5))
        assert tinted_rows(app).sum() == pytest.approx(32.5, abs=2)
        app.world.despawn(box)


def test_a_flooded_cell_is_water_and_a_dry_one_is_not(app):
    water = add_water(app)
    weed = app.blocks.add("weed", shape="slab", floods=water)
    app.voxels.fill(LAKE, water)
    wall(app, 0.2, at=(0.5, 5.8, 0.5))
    app.voxels.set(0, 5, 0, weed(flooded=True))
    assert_shows(middle(app), through(WHITE, 0.2), within=1.5)
    app.voxels.set(0, 5, 0, weed)
    assert middle(app).tolist() == [255] * 3


def test_ripples_move_with_the_games_time_alone(app):
    app.voxels.fill(vx.Box((-40, 0, -40), (40, 4, 40)), add_water(app, unlit=False))
    app.voxels.fill(vx.Box((-40, -1, -40), (40, 0, 40)), app.voxels.palette.add("#ffffff"))
    look(app, (0.5, 2, 0.5), (5, 2, 0.5), fov=90)
    pictures = []
    for seconds in (1, 1.5, 1 + 600 * 50_000):
        app.world.resources[Time].elapsed = seconds
        pictures.append(app.capture().color)
    first, later, much_later = pictures
    assert np.array_equal(first, much_later)
    assert (first[:24] != later[:24]).any() and (first[-12:] != later[-12:]).any()
