"""Shadow acne, bloom over lettering, and models of extreme sizes."""

import itertools

import numpy as np
import pytest
from panda3d import core as p3d

from tecs import Transform3D
from tecs.gfx import Mesh, Renderable3D, models
from tecs.panda import SceneNode
from tests.drawing import assert_shows, look, spawn_box, sun_only


def lambert(**options):
    return models.new_material(name="matt", model=models.MATERIAL_LAMBERT, **options)


@pytest.mark.parametrize("quality", ["medium", "high"])
@pytest.mark.parametrize("height", [1, 4])
def test_a_smooth_pyramid_has_no_shadow_on_its_sunlit_faces(voxolith_app, quality, height):
    app = voxolith_app
    app.quality = quality
    corners = np.array([(0, height, 0), (1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 0, 1)], np.float32)
    indices = np.array([0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 1], np.uint32)
    upwards = np.tile(np.array([0, 1, 0], np.float32), (5, 1))
    mesh = Mesh(name="pyramid", positions=corners, normals=upwards, indices=indices)
    pyramid = app.world.spawn(mesh, lambert(base_color=(0.5, 0.5, 0.5)), Renderable3D)
    floor = spawn_box(app, (0, -2, 0), scale=(30, 1, 30))
    sun_only(app, (0, 1, 0))
    camera = look(app, (0.5, 3, 5), (0, 0.5, 0))
    frame = app.capture()
    shifts = itertools.product((-1, 0, 1), repeat=2)
    inside = np.all([np.roll(frame.entity == pyramid, shift, (0, 1)) for shift in shifts], axis=0)
    assert inside.sum() > 500
    assert_shows(frame.color[inside], (0.5, 0.5, 0.5))
    beneath = camera.at((0, -1.5, 0))
    assert frame.entity[beneath] == floor and frame.color[beneath].max() == 0


def sign(app, strength, paint):
    """Return the pixels of a thin bar of paint on a sign, and of the sign beside it."""
    sun_only(app)
    glowing = lambert(base_color=(0, 0, 0), emissive=(strength,) * 3)
    spawn_box(app, (0, 0, -0.5), glowing, scale=(50, 50, 1))
    spawn_box(app, (0, 0, 0), lambert(base_color=(paint,) * 3), scale=(0.13, 50, 0.01))
    look(app, (0, 0, 5))
    color = app.capture().color
    return color[90, 160], color[90, 20]


def test_black_lettering_on_a_sign_stays_dark(voxolith_app):
    lettering, _ = sign(voxolith_app, 1, 0)
    assert 0 < lettering.max() < 35  # the limit is 0.03, times a bloom of 0.5


def test_a_gentle_sign_still_glows_over_itself(voxolith_app):
    assert_shows(sign(voxolith_app, 0.5, 0)[1], [0.5 + 0.5 * 0.5] * 3)


def test_a_dazzling_sign_still_glows_over_black(voxolith_app):
    voxolith_app.lighting.bloom = 0.1
    lettering, _ = sign(voxolith_app, 2, 0)
    assert_shows(lettering, [2 * 0.1 * 0.85] * 3, within=8)  # the bar hides a little of the source


@pytest.mark.voxolith(size=(64, 48))
@pytest.mark.parametrize("kind", ["mesh", "node"])
def test_size_changes_neither_the_picture_nor_the_pick_and_prints_nothing(voxolith_app, kind):
    app, notify, printed = voxolith_app, p3d.Notify.ptr(), p3d.StringStream()
    entity = spawn_box(app)
    if kind == "node":
        app.world.despawn(entity)
        entity = app.world.spawn(SceneNode(app.base.loader.load_model("models/box")))
    pictures, stream = [], notify.get_ostream_ptr()
    notify.set_ostream_ptr(printed, False)
    try:
        for size in (1, 1e-5, 1e-4, 1, 1e4, 1e6):
            app.world.set(entity, Transform3D(scale=(size, 2 * size, 1.5 * size)))
            app.frame_all()
            frame, hit = app.capture(), app.pick(32, 24)
            pictures.append(frame.color.astype(int))
            assert hit and hit.entity == entity, size
            assert hit.distance == pytest.approx(frame.depth[24, 32], rel=1e-3)
            assert (np.abs(pictures[-1] - pictures[0]).max(axis=2) > 8).mean() < 0.02
    finally:
        notify.set_ostream_ptr(stream, False)
    assert printed.data == b""
