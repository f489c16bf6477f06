"""Particles in the picture."""

import math

import numpy as np
import pytest

from tecs import Time, Transform3D
from tecs.gfx import Fog, ParticleEmitter, particles_of
from tests.drawing import assert_shows, look, spawn_box, sun_only, unlit

pytestmark = pytest.mark.voxolith(size=(81, 81))
WHITE = np.full((1, 1, 3), 255)
MIDDLE = (40, 40)


@pytest.fixture
def app(voxolith_app):
    lighting = voxolith_app.lighting
    lighting.sky_color = lighting.horizon_color = (0, 0, 0.25)
    sun_only(voxolith_app, (0, 0.6, 0.8))
    look(voxolith_app, (0, 0, 5))
    return voxolith_app


def one(app, position=(0, 0, 0), **fields):
    still = {"burst": 1, "speed": 0, "size": 2, "lit": False, "texture": WHITE}
    particles_of(app).emit(ParticleEmitter(**still | fields), position)


@pytest.mark.parametrize("quality", ["low", "medium"])
@pytest.mark.parametrize("x", [0, 1e7])
def test_a_cube_looks_like_a_box_mesh(app, quality, x):
    app.quality = quality
    camera = look(app, (x + 3, 2, -4), (x, 0, 0))
    app.lighting.sun_direction = (0.36, 0.48, -0.8)
    one(app, (x, 0, 0), shape="cube", lit=True, color=(1, 0.5, 0))
    color = app.capture().color
    inside = np.isfinite(camera.box_depth(np.array([x - 1, -1, -1]), np.array([x + 1, 1, 1])))
    assert ((color[..., 2] < 100) != inside).sum() < 0.07 * inside.sum()  # only its rim
    for face, light in (((1, 0, 0), 0.36), ((0, 1, 0), 0.48), ((0, 0, -1), 0.8)):
        assert_shows(color[camera.at(np.add(face, (x, 0, 0)))], (light, light / 2, 0))


def test_a_spinning_cube_keeps_the_outline_of_a_cube(app):
    look(app, (0, 0, 100), fov=2.4)
    one(app, shape="cube", spin=3, life=9, color=(1, 0, 0))
    pixel = 200 * math.tan(math.radians(1.2)) / 81
    areas = []
    for _ in range(6):
        app.step(0.15)
        areas.append((app.capture().color[..., 0] > 187).sum() * pixel**2 / 4)
    assert min(areas) > 0.97 and max(areas) < math.sqrt(3) and np.ptp(areas) > 0.05


def test_curves_and_motion_between_steps(app):
    camera = look(app, (0, 0, 5))
    curves = {"size_curve": (0, 1, 0), "color_curve": ((1, 0, 0), (0, 1, 0))}
    one(app, (-1, 0, 0), speed=4, spread=0, direction=(1, 0, 0), blend="opaque", **curves)
    app.world.resources[Time].fixed_step = 0.1
    app.step(0.35)  # the picture is one step behind, as for Interpolated
    color = app.capture().color
    assert_shows(color[MIDDLE], (0.75, 0.25, 0))
    columns = np.flatnonzero(color[40, :, 0] > 150)
    assert (columns[0], columns[-1]) == (camera.at((-0.5, 0, 0))[1], camera.at((0.5, 0, 0))[1])


def test_one_that_has_grown_into_view_is_not_culled(app):
    fields = {"burst": 1, "speed": 0, "life": 9, "lit": False, "color": (1, 0, 0), "texture": WHITE}
    particles_of(app).emit(ParticleEmitter(size=1, size_curve=(30, 30), **fields), (12, 0, 0))
    app.step()
    assert tuple(app.capture().color[MIDDLE][:3] > 200) == (True, False, False)


def test_blended_ones_are_sorted_and_hidden_by_walls(app):
    one(app, (0, 0, 1), color=(1, 0, 0, 0.5))
    one(app, (0, 0, -1), color=(0, 1, 0, 0.5), shape="cube", blend="alpha", size=1)
    one(app, (0, 0, 0), color=(0.2, 0, 0), blend="additive", lit=True)
    assert_shows(app.capture().color[MIDDLE], (0.5 + 0.1, 0.25, 0.0625))
    assert app.stats.draw_calls == 1
    look(app, (0, 0, -5))
    assert_shows(app.capture().color[MIDDLE], (0.35, 0.5, 0.0625))
    wall = spawn_box(app, (0, 0, -0.4), unlit(0, 0, 1), scale=(9, 9, 0.1))
    frame = app.capture()
    assert_shows(frame.color[MIDDLE], (0, 0.5, 0.5))
    assert frame.entity[MIDDLE] == wall == app.pick(*MIDDLE).entity


def test_a_billboard_is_lit_like_the_ground_and_fog_dims_added_light(app):
    one(app, lit=True)
    assert_shows(app.capture().color[MIDDLE], (0.6, 0.6, 0.6))
    particles_of(app).clear()
    assert_shows(app.capture().color[MIDDLE], (0, 0, 0.25))
    assert app.stats.draw_calls == 0
    app.lighting.fog = Fog(0, 20)
    one(app, color=(0.8, 0, 0), blend="additive", texture=None)
    color = app.capture().color
    assert_shows(color[MIDDLE], (0.6, 0, 0.25))
    assert color[28, 28, 0] == 0  # it is round


def test_textures_are_upright_and_may_have_holes(app):
    camera = look(app, (0, 0, 5))
    image = [[(255, 0, 0, 255), (0, 255, 0, 255)], [(188, 188, 188, 255), (255, 255, 255, 0)]]
    one(app, (-1.2, 0, 0), texture=image, pixelated=True, blend="opaque")
    one(app, (1.2, 0, 0), texture=np.flip(image, 1), pixelated=True)
    color = app.capture().color
    expected = {(-1, 1): (1, 0, 0), (1, 1): (0, 1, 0), (-1, -1): [0.503] * 3, (1, -1): (0, 0, 0.25)}
    for (x, y), linear in expected.items():
        assert_shows(color[camera.at((-1.2 + x / 2, y / 2, 0))], linear)
        assert_shows(color[camera.at((1.2 - x / 2, y / 2, 0))], linear)


def test_a_cube_out_of_sight_casts_a_shadow_if_asked(app):
    camera = look(app, (0, 3, 3))
    app.lighting.sun_direction = (0, 1, 0)
    spawn_box(app, (0, -0.5, 0), scale=(9, 1, 9))
    one(app, (-1, 20, 0), shape="cube", size=1, casts_shadow=True)
    one(app, (1, 0.7, 0), shape="cube", size=0.4)
    color = app.capture().color
    assert color[camera.at((-1, 0, 0))].max() == 0 and color[camera.at((1, 0, 0))].min() > 240


def test_an_emissive_one_glows(app):
    one(app, shape="cube", size=1, color=(1, 0, 0), emission=8)
    assert app.capture().color[40, 52, 0] > 60


def test_fifty_thousand_of_many_emitters_are_one_draw(app):
    for i in range(50):
        emitter = ParticleEmitter(
            burst=1000, size=0.001, texture=WHITE - i % 5, color=(1, i / 50, 1)
        )
        app.world.spawn(emitter, Transform3D((i / 50, 0, 0)))
    app.step()
    assert (app.stats.draw_calls, app.stats.triangles) == (1, 100_000)
    app.step(0)
    assert app.stats.uploaded_bytes == 0
