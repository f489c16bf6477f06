import itertools

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tests.drawing import assert_shows, look, spawn_box, srgb, sun_only, unlit
from tests.voxolith.render.voxel_views import UNLIT, block, entity_of, interior
from voxolith.model import Role, RoleMaterial

pytestmark = pytest.mark.voxolith(size=(128, 96), quality="low")
both_forms = pytest.mark.parametrize("form", ["world", "instance"])


def place(app, asset, form, origin=(0, 0, 0)):
    if form == "world":
        app.voxels.stamp(asset, origin)
    else:
        app.world.spawn(vx.VoxelInstance(asset), vx.instance_transform(asset, origin))


def clear(color, liquid=False):
    return Role("clear", color, material=RoleMaterial(opacity=0.5, unlit=True, liquid=liquid))


@both_forms
def test_every_unlit_level_comes_back(voxolith_app, form):
    app, levels = voxolith_app, np.arange(255)
    colors = np.column_stack([levels, 255 - levels, levels * 7 % 256])
    roles = [Role(str(i), color / 255, material=UNLIT) for i, color in enumerate(colors)]
    place(app, entity_of((levels + 1).reshape(17, 15, 1), roles), form)
    camera, color = look(app, (8.5, 7.5, 16), (8.5, 7.5, 0)), app.capture().color
    seen = [color[camera.at((i // 15 + 0.5, i % 15 + 0.5, 1))] for i in levels]
    assert np.abs(seen - colors).max() <= 1


@both_forms
@pytest.mark.parametrize("liquid", [False, True])
def test_a_solid_shows_through_what_touches_it(voxolith_app, form, liquid):
    app, cells = voxolith_app, np.full((4, 4, 4), 2)
    cells[..., 0] = 1
    place(app, entity_of(cells, [Role("red", "#f00", material=UNLIT), clear("#00f", liquid)]), form)
    look(app, (2, 2, 10), (2, 2, 0))
    frame = app.capture()
    assert_shows(frame.color[48, 64], (0.5, 0, 0.5))
    assert frame.depth[48, 64] == pytest.approx(9, abs=1e-3)


@both_forms
def test_glass_is_sorted_against_blended_meshes(voxolith_app, form):
    app = voxolith_app
    spawn_box(app, (16, 16, -40), unlit(0, 0, 0), scale=(50, 50, 1))
    place(app, block((4, 4, 1), roles=[clear("#00f")]), form, (14, 14, 16))
    pane = spawn_box(app, (16, 16, 20), unlit(1, 0, 0, 0.5, alpha_mode="blend"))
    look(app, (16, 16, 30), (16, 16, 0))
    assert_shows(app.capture().color[48, 64], (0.5, 0, 0.25))
    app.world.set(pane, Transform3D((16, 16, 12)))
    assert_shows(app.capture().color[48, 64], (0.25, 0, 0.5))


@both_forms
def test_the_materials_of_a_vox_file_are_drawn(voxolith_app, form):
    app, cells = voxolith_app, np.zeros((7, 1, 1), int)
    cells[::2, 0, 0] = 1, 2, 3, 4
    looks = [{}, {"emission": 1}, {"metallic": 1, "roughness": 0.2}, {"opacity": 0.3}]
    roles = [Role(str(i), (0.8, 0, 0), material=RoleMaterial(**m)) for i, m in enumerate(looks)]
    data = vx.entity_to_vox(entity_of(cells, roles))
    place(app, vx.entity_from_vox(data, anchor=(0, 0, 0)), form)
    spawn_box(app, (3, 0, -3), unlit(0, 1, 0), scale=(30, 30, 1))
    camera = look(app, (3.5, 0.5, 20), (3.5, 0.5, 0), fov=20)

    def seen(sun):
        sun_only(app, sun)
        color = app.capture().color
        return [color[camera.at((x + 0.5, 0.5, 1))] for x in (0, 2, 4, 6)]

    matt, glowing, metal, glass = seen((0, 1, 0))
    assert matt.max() == metal.max() == 0 and np.abs(glowing - (204, 0, 0)).max() <= 1
    assert_shows(glass[1], 0.7, within=2)
    matt, _, metal, _ = seen((0, 1, 1))
    assert matt[0] > 160 and metal[0] < 40  # a metal scatters no light
    matt, _, metal, _ = seen((0.05, 0, 1))
    assert metal[0] == 255 > matt[0] and metal[1] < 10  # and its highlight takes its colour


@both_forms
@pytest.mark.parametrize(("axis", "sign"), list(itertools.product(range(3), (1, -1))))
def test_occlusion_darkens_only_the_corners_beside_a_bump(voxolith_app, form, axis, sign):
    app, cells = voxolith_app, np.zeros((3, 6, 6), int)
    cells[1], cells[1 + sign, 1, 3] = 1, 1
    place(app, entity_of(np.moveaxis(cells, 0, axis), [Role("white", "#fff")]), form)
    app.lighting.sun_intensity = 0
    app.lighting.ambient_color = app.lighting.ground_color = (0.8,) * 3

    def point(height, u, v):
        return np.insert([u, v], axis, 1.5 + sign * height)

    camera = look(app, point(14, 1.5, 3.5), point(0, 3.0, 3.0), fov=36)
    color = app.capture().color[..., 0].astype(int)
    open_floor = color[camera.at(point(0.5, 5.0, 1.0))]
    for u, v in itertools.product(np.arange(0.25, 6, 0.5), repeat=2):
        gap = max(abs(u - 1.5), abs(v - 3.5))
        if gap > 0.5 and gap != 1.25:
            darker = open_floor - color[camera.at(point(0.5, u, v))]
            assert darker > 12 if gap < 1 else abs(darker) <= 2, (u, v)


@pytest.mark.parametrize("quality", ["medium", "high"])
def test_a_lone_box_never_shadows_itself(voxolith_app, quality):
    app, lo, hi = voxolith_app, np.array([-40, -30, -40]), np.zeros(3)
    app.quality = quality
    app.voxels.fill(vx.Box(lo, (0, 0, 0)), app.voxels.palette.add("#fff"))
    camera = look(app, (7, 5, 9), (-4, -4, -4))
    depth = camera.box_depth(lo, hi)
    points = camera.eye + camera.rays() * np.where(depth < np.inf, depth, 0)[..., None]
    inner = interior(np.where(depth < np.inf, points.argmax(axis=-1), -1)) & (depth < np.inf)
    suns = [(0, 1, 0), (1, 1, 1), (1, 0.03, 0.05), (0.02, 1, 0.1), (0.1, 0.2, 1), (1, 0.5, -0.3)]
    for sun in suns[:: 1 if quality == "medium" else 2]:
        sun_only(app, sun, (3, 3, 3))
        app.lighting.shadow_distance = 200
        shadowed = app.capture().color.astype(int)
        app.lighting.shadow_distance = 0
        assert np.abs(shadowed - app.capture().color)[inner].max() <= 2, sun


@pytest.mark.voxolith(size=(128, 96), quality="medium")
def test_shadow_edges_stay_put_as_the_camera_slides(voxolith_app):
    app, white = voxolith_app, voxolith_app.voxels.palette.add("#fff")
    app.voxels.fill(vx.Box((-40, -20, -1), (40, 20, 0)), white)
    app.voxels.fill(vx.Box((6, 3, 8), (8, 5, 9)), white)
    sun_only(app, (0.83, 0.47, 1))
    pixel, pictures = 5 / look(app, (0, 0, 5)).focal, []
    for step in range(5):  # by whole pixels, so that the pictures can be laid over each other
        look(app, (3 * step * pixel, 0, 5), (3 * step * pixel, 0, 0))
        pictures.append(app.capture().color[:, 15 - 3 * step : -1 - 3 * step, 0].astype(int))
    assert pictures[0].min() == 0 and pictures[0].max() > srgb(0.6)
    assert np.ptp(pictures, axis=0).max() <= 4
