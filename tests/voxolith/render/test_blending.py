"""The order in which see-through voxels and other blended things cover one another."""

import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Renderable3D
from tests.drawing import assert_shows, look, square, unlit

pytestmark = pytest.mark.voxolith(size=(64, 64), quality="low")


def clear(voxels, color, **options):
    material = vx.RoleMaterial(opacity=0.5, unlit=True, **options)
    return voxels.palette.add(vx.Role("clear", color, material=material))


@pytest.fixture
def app(voxolith_app):
    black = vx.Role("black", (0, 0, 0), material=vx.RoleMaterial(unlit=True))
    for z in (-40, 70):
        box = vx.Box((-60, -60, z), (90, 90, z + 1))
        voxolith_app.voxels.fill(box, voxolith_app.voxels.palette.add(black))
    return voxolith_app


@pytest.mark.parametrize("quality", ["low", "medium"])
@pytest.mark.parametrize("pane", [1, 29])
def test_a_mesh_through_a_pane_is_in_front_of_it_and_behind_it(app, quality, pane):
    app.quality, app.lighting.tone_mapping = quality, False
    app.voxels.fill(vx.Box((4, 4, pane), (28, 28, pane + 1)), clear(app.voxels, (0, 0, 1)))
    slanted = Transform3D((16, 16, pane + 1), (0, 0.38, 0, 0.92), (6, 6, 6))  # its left is nearer
    app.world.spawn(square(), unlit(1, 0, 0, 0.5, alpha_mode="blend"), Renderable3D, slanted)
    camera = look(app, (16, 16, pane + 20), (16, 16, pane))
    color = app.capture().color
    assert_shows(color[camera.at((14, 16, pane + 3))], (0.5, 0, 0.25))
    assert_shows(color[camera.at((18, 16, pane - 1))], (0.25, 0, 0.5))
    app.voxels.fill(vx.Box((4, 4, pane), (28, 28, pane + 1)), 0)
    assert_shows(app.capture().color[camera.at((18, 16, pane - 1))], (0.5, 0, 0))


@pytest.mark.parametrize(("eye", "color"), [(50, (0.5, 0, 0.25)), (-20, (0.25, 0, 0.5))])
def test_panes_in_one_chunk_count_once_each_from_far_to_near(app, eye, color):
    for z, paint in ((20, (1, 0, 0)), (10, (0, 0, 1))):
        app.voxels.fill(vx.Box((4, 4, z), (28, 28, z + 1)), clear(app.voxels, paint))
    look(app, (16, 16, eye), (16, 16, 16))
    assert_shows(app.capture().color[32, 32], color)


def test_a_diver_sees_the_surface_and_picks_through_the_water(app):
    app.voxels.fill(vx.Box((0, 0, 0), (32, 32, 32)), clear(app.voxels, (0, 1, 0), liquid=True))
    look(app, (16, 16, 16), (16, 16, 0))
    assert_shows(app.capture().color[32, 32], (0, 0.5, 0))
    assert app.pick(32, 32).cell[2] == -40
