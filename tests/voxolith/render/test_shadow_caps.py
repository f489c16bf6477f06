"""The sun stays out of streamed caves, however little of the rock around them is drawn."""

import time

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import voxolith as vx
from tests.drawing import look
from voxolith.render import _shadow_caps
from voxolith.render._cut_faces import FIELD_BITS, rectangles_of

pytestmark = pytest.mark.voxolith(size=(160, 120), quality="medium")


class Plain:
    """Rock below y = 0, or below another level."""

    def __init__(self, stone, level=0):
        self.stone, self.level = stone, level

    def __call__(self, box):
        y = np.arange(box.lo[1], box.hi[1])[:, None]
        return np.broadcast_to(np.where(y < self.level, self.stone, 0), box.size)


class Surveyed(Plain):
    def height(self, x, z):
        return np.zeros(np.broadcast(x, z).shape, int) + self.level


def stream(app, kind, level=0):
    app.stream(kind(app.voxels.palette.add("#cccccc"), level), radius=32)


def sunlit(app):
    """Which pixels of the voxels the sun brightens."""
    app.lighting.sun_intensity = 1
    lit = app.capture()
    app.lighting.sun_intensity = 0
    gain = (lit.color.astype(int) - app.capture().color).max(axis=2)
    # The sun's halo is in the sky, and in the pixels at its edge.
    return (gain > 0) & sliding_window_view(np.pad(lit.entity, 1, "edge"), (3, 3)).all(axis=(2, 3))


def without_caps(monkeypatch):
    monkeypatch.setattr(_shadow_caps.ShadowCaps, "_is_underground", lambda *_, wait: False)


def carve_room(app, x, y, z):
    app.voxels.fill(vx.Box((x - 9, y - 4, z - 9), (x + 10, y + 5, z + 10)), 0)


@pytest.mark.parametrize(
    ("kind", "place", "sun"),
    [
        (Surveyed, (0, -150, 0), (0.1, 0.85, 0.5)),
        (Plain, (22, -133, -23), (-0.5, 0.6, 0.4)),  # its walls lie on the sides of chunks
        (Surveyed, (0, -20, 0), (0.3, 0.04, 1)),  # the surface is drawn, but the sun is low
        (Plain, (3_000_000, -150, 0), (0.4, -0.3, 1)),
    ],
)
def test_a_sealed_room_is_dark(voxolith_app, monkeypatch, kind, place, sun):
    app = voxolith_app
    look(app, np.add(place, (0, 0, 8)), np.add(place, (0, -1, -8)), fov=100)
    stream(app, kind)
    carve_room(app, *place)
    app.lighting.sun_direction = sun
    assert not sunlit(app).any()
    without_caps(monkeypatch)
    assert sunlit(app).any()


def test_so_is_one_in_terrain_with_voxel_light_on_or_off(voxolith_app):
    app = voxolith_app
    look(app, (0, -103, 8), (0, -104, -8), fov=100)
    app.stream(vx.generators.Terrain(app.voxels.palette, seed=1), radius=32)
    carve_room(app, 0, -103, 0)
    for hour in (12, 17.9):
        app.lighting.time_of_day = hour
        assert not sunlit(app).any()
    app.voxels.enable_light()
    assert not sunlit(app).any()


def test_the_caps_follow_the_camera_and_the_sun(voxolith_app):
    app = voxolith_app
    look(app, (0, -150, 8), (0, -151, -8), fov=100)
    stream(app, Surveyed)
    for x, sun in ((0, (1, 1, 1)), (70, (1, 1, 1)), (70, (-1, 0.1, 1)), (900, (-1, 0.1, 1))):
        carve_room(app, x, -150, 0)
        look(app, (x, -150, 8), (x, -151, -8), fov=100)
        app.lighting.sun_direction = sun
        assert not sunlit(app).any()


def test_a_room_in_built_rock_above_the_ground_is_dark(voxolith_app):
    app = voxolith_app
    look(app, (0, 20, 8), (0, 19, -8), fov=100)
    stream(app, Surveyed)
    app.voxels.fill(vx.Box((-20, 0, -20), (20, 140, 140)), 1)
    carve_room(app, 0, 20, 0)
    app.lighting.sun_direction = (0.02, 1, 1)
    assert not sunlit(app).any()


def test_no_sun_comes_in_where_a_tunnel_leaves_what_is_drawn(voxolith_app, monkeypatch):
    app = voxolith_app
    look(app, (0, -146, 0), (40, -150, 0))
    stream(app, Surveyed)
    app.voxels.fill(vx.Box((-4, -152, -8), (200, -140, 8)), 0)
    app.lighting.sun_direction = (1, 0.15, 0)
    assert not sunlit(app).any()
    without_caps(monkeypatch)
    assert sunlit(app).sum() > 300


@pytest.mark.parametrize("kind", [Surveyed, Plain])
def test_the_sun_reaches_the_floor_of_a_deep_pit_until_it_is_roofed(voxolith_app, kind):
    app = voxolith_app
    camera = look(app, (0, -146, 6), (0, -150, 0))
    stream(app, kind, level=-5)
    app.voxels.fill(vx.Box((-12, -150, -12), (12, 0, 12)), 0)
    app.lighting.sun_direction = (0.01, 1, 0.01)
    assert sunlit(app)[camera.at((0, -150, 0))]
    if kind is Surveyed:
        app.voxels.fill(vx.Box((-12, -9, -12), (12, -8, 12)), 1)  # far beyond what is drawn
        assert not sunlit(app).any()


def test_the_sun_comes_through_a_slanting_shaft(voxolith_app):
    app = voxolith_app
    camera = look(app, (-3, -10, 6), (0, -14, 0))
    stream(app, Surveyed)
    carve_room(app, 0, -10, 0)
    for y in range(-5, 0):
        app.voxels.fill(vx.Box((y // 2 + 4, y, -3), (y // 2 + 11, y + 1, 3)), 0)
    app.lighting.sun_direction = (0.5, 1, 0)
    lit = sunlit(app)
    assert lit[camera.at((0.5, -14, 0))] and not lit[camera.at((0.5, -14, -5))]


def test_a_running_game_gets_the_caps_that_a_capture_has(voxolith_app):
    app = voxolith_app
    [layer] = [it for it in app.renderer.layers if isinstance(it, _shadow_caps.ShadowCaps)]
    look(app, (0, -9, 8), (0, -9, 0))
    stream(app, Surveyed, level=-5)
    app.capture()
    settled = {face: rows.tolist() for face, rows in layer._caps.faces.items()}
    layer.close()
    for _ in range(2000):
        app.world.update(0)
        if layer._caps and len(layer._caps.faces) == len(settled):
            break
        time.sleep(0.001)
    assert {face: rows.tolist() for face, rows in layer._caps.faces.items()} == settled


def test_a_height_that_means_something_else_is_left_alone(voxolith_app, caplog):
    class Tall(Plain):
        def height(self):
            return 5

    look(voxolith_app, (0, -150, 8), (0, -151, -8), fov=100)
    stream(voxolith_app, Tall)
    carve_room(voxolith_app, 0, -150, 0)
    assert not sunlit(voxolith_app).any()
    assert caplog.text.count("do without the generator's height") == 1


def test_nothing_is_made_above_ground_or_without_shadows(voxolith_app):
    app = voxolith_app
    [layer] = [it for it in app.renderer.layers if isinstance(it, _shadow_caps.ShadowCaps)]
    look(app, (0, 3, 8))
    stream(app, Surveyed)
    app.voxels.fill(vx.Box((-3, 6, 5), (3, 8, 11)), 1)  # as under a tree
    app.capture()
    assert layer._caps is None
    look(app, (0, -9, 8), (0, -9, 0))
    app.capture()
    assert layer._caps is not None
    app.quality = "low"
    app.capture()
    assert layer._caps is None


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("share", [0, 0.3, 0.9, 1])
def test_rectangles_cover_their_mask_once(axis, share):
    mask = np.random.default_rng(axis).random((32, 32)) < share
    corner, painted = [64, -32, 96], np.zeros((32, 32), int)
    for *place, fields in rectangles_of(mask, corner, axis).tolist():
        named, wide, high = (fields >> n * FIELD_BITS & 63 for n in range(3))
        offset = np.subtract(place, corner)
        assert named == axis and offset[axis] == 0
        u, v = np.delete(offset, axis)
        painted[u : u + wide, v : v + high] += 1
    assert np.array_equal(painted, mask)
