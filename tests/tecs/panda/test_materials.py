"""Shading models, the five maps and alpha modes, on a square that faces the camera."""

import dataclasses
import math

import numpy as np
import pytest
from PIL import Image

from tecs import Transform3D
from tecs.gfx import Renderable3D, Tint, models
from tests.drawing import assert_shows, look, spawn_box, square, sun_only, unlit

pytestmark = pytest.mark.voxolith(size=(65, 65), quality="low")
LAMBERT = models.MATERIAL_LAMBERT


@pytest.fixture
def image(tmp_path):
    def save(*rows):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.png"
        Image.fromarray(np.array(rows, np.uint8).repeat(16, 0).repeat(16, 1)).save(path)
        return path

    return save


def linear(*values):
    return ((np.divide(values, 255) + 0.055) / 1.055) ** 2.4


def middle(app, *components, eye=(0, 0, 3), mesh=None, **options):
    look(app, eye)
    material = models.new_material(name="tested", **options)
    entity = app.world.spawn(mesh or square(), material, Renderable3D, *components)
    color = app.capture().color[32, 32]
    app.world.despawn(entity)
    return color


@pytest.mark.parametrize(("metallic", "roughness"), [(0, 1), (0, 0.4), (1, 0.7), (0.5, 0.6)])
def test_cook_torrance(voxolith_app, metallic, roughness):
    eye, sun, base = np.array([0.6, 0, 0.8]), np.array([-0.28, 0, 0.96]), np.array([0.6, 0.3, 0.1])
    sun_only(voxolith_app, sun)
    half, a2 = (eye + sun) / np.linalg.norm(eye + sun), roughness**4
    distribution = a2 / (math.pi * (half[2] ** 2 * (a2 - 1) + 1) ** 2)
    smith = [math.sqrt(a2 + (1 - a2) * cosine**2) for cosine in (eye[2], sun[2])]
    visibility = 0.5 / (sun[2] * smith[0] + eye[2] * smith[1])
    f0, edge = 0.04 * (1 - metallic) + base * metallic, (1 - eye @ half) ** 5
    diffuse = base * (1 - metallic) * (1 - (0.04 + 0.96 * edge))
    expected = (diffuse + math.pi * distribution * visibility * (f0 + (1 - f0) * edge)) * sun[2]
    options = {"base_color": (*base, 1), "metallic": metallic, "roughness": roughness}
    assert_shows(middle(voxolith_app, eye=eye * 3, **options), expected)


def test_base_and_emission_maps_are_srgb_and_upright(voxolith_app, image):
    corners = [[(200, 90, 30), (30, 200, 90)], [(90, 30, 200), (128, 128, 128)]]
    camera = look(voxolith_app, (0, 0, 3))
    maps = [{"base_map": image(*corners)}, {"emission_map": image(*corners), "emissive": (1, 1, 1)}]
    entity = voxolith_app.world.spawn(square(), Renderable3D)
    for base, options in zip((1, 0), maps, strict=True):
        voxolith_app.world.set(entity, unlit(base, base, base, **options))
        color = voxolith_app.capture().color
        seen = [[color[camera.at((x, y, 0))] for x in (-0.5, 0.5)] for y in (0.5, -0.5)]
        assert np.abs(np.subtract(seen, corners)).max() <= 1


def test_factors_maps_vertex_colours_and_tint_multiply(voxolith_app, image):
    mesh = square(colors=[(0.5, 1, 1, 1)] * 4)
    options = {"base_color": (1, 0.5, 1, 1), "base_map": image([(200, 200, 200)])}
    seen = middle(
        voxolith_app, Tint((1, 1, 0.25, 1)), mesh=mesh, model=models.MATERIAL_UNLIT, **options
    )
    assert_shows(seen, linear(200) * (0.5, 0.5, 0.25))


def test_data_maps_are_linear(voxolith_app, image):
    app = voxolith_app
    sun_only(app, (0.3, 0, 1))
    mapped = middle(app, metallic=1, metallic_roughness_map=image([(0, 153, 102)]))
    assert np.abs(mapped.astype(int) - middle(app, metallic=0.4, roughness=0.6)).max() <= 1
    app.lighting.sun_intensity, app.lighting.ambient_intensity = 0, 1
    app.lighting.ambient_color = app.lighting.ground_color = (1, 1, 1)
    seen = middle(app, model=LAMBERT, occlusion_map=image([(51, 0, 0)]), occlusion_strength=0.5)
    assert_shows(seen, 0.6)


@pytest.mark.parametrize("tangents", [True, False])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, 1, -1)])
def test_a_normal_map_tilts_right_and_up(voxolith_app, image, tangents, scale):
    mesh = square() if tangents else dataclasses.replace(square(), tangents=None)
    bump = (np.array([204, 166, 221]) / 127.5 - 1) * (0.5, 0.5, 1)
    options = {"normal_map": image([(204, 166, 221)]), "normal_scale": 0.5, "double_sided": True}
    normal = bump / np.linalg.norm(bump) * scale * scale[2]  # from behind, it is reversed whole
    for sun in ((0.6, 0, 0.8), (0, 0.6, 0.8)):
        sun_only(voxolith_app, sun)
        seen = middle(voxolith_app, Transform3D(scale=scale), mesh=mesh, model=LAMBERT, **options)
        assert_shows(seen, normal @ sun)


def test_back_faces_show_only_when_double_sided(voxolith_app):
    sun_only(voxolith_app, (0, 0.6, -0.8))
    spawn_box(voxolith_app, (0, 0, 3), unlit(0, 0, 1))
    assert_shows(middle(voxolith_app, eye=(0, 0, -3), model=LAMBERT), (0, 0, 1))
    assert_shows(middle(voxolith_app, eye=(0, 0, -3), model=LAMBERT, double_sided=True), 0.8)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (1, 0, 0)),
        ({"alpha_mode": "mask"}, (0, 0, 1)),
        ({"alpha_mode": "mask", "alpha_cutoff": 0.2}, (1, 0, 0)),
        ({"alpha_mode": "blend"}, (0.25, 0, 0.75)),
    ],
)
def test_alpha_modes(voxolith_app, options, expected):
    spawn_box(voxolith_app, (0, 0, -3), unlit(0, 0, 1))
    red = {"model": models.MATERIAL_UNLIT, "base_color": (1, 0, 0, 0.5)}
    assert_shows(middle(voxolith_app, Tint((1, 1, 1, 0.5)), **red, **options), expected)


@pytest.mark.voxolith(quality="medium")
def test_a_mask_cuts_depth_picks_and_shadows(voxolith_app, image):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 6))
    sun_only(app, (0, 0.6, 0.8))
    holed = unlit(1, 1, 1, alpha_mode="mask", base_map=image([(255, 0, 0, 255), (255, 0, 0, 0)]))
    leaf = app.world.spawn(square(), holed, Renderable3D)
    wall = spawn_box(
        app, (0, 0, -4.5), models.new_material(name="w", model=LAMBERT), scale=(20, 20, 1)
    )
    frame = app.capture()
    for x, entity, light in ((-0.5, leaf, 0), (0.5, wall, 0.8)):
        row, column = camera.at((x, 0, 0))
        assert frame.entity[row, column] == app.pick(column, row).entity == entity
        assert_shows(frame.color[camera.at((x, -3, -4))], light)


@pytest.mark.parametrize(("mode", "pixels"), [("points", range(4, 5)), ("lines", range(70, 82))])
def test_points_and_lines(voxolith_app, mode, pixels):
    look(voxolith_app, (0, 0, 3))
    mesh = dataclasses.replace(
        square(), mode=mode, normals=None, indices=np.arange(4, dtype=np.uint32)
    )
    entity = voxolith_app.world.spawn(mesh, Renderable3D, Tint((0, 1, 0, 1)))
    frame = voxolith_app.capture()
    assert (frame.entity == entity).sum() in pixels
    assert_shows(frame.color[frame.entity == entity], (0, 1, 0))
    assert voxolith_app.stats.triangles == 0
