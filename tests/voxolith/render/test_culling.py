"""Culling leaves out much, and changes no pixel."""

import itertools

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Renderable3D, shapes
from tests.drawing import look
from voxolith.render import Chunks

pytestmark = pytest.mark.voxolith(size=(64, 48), quality="low")

LOW, HIGH = np.array((-70, -70, -70)), np.array((90, 10, 70))


def dig_caves(voxels, rng, *, blocks=False):
    """Make rock with tunnels and halls, some of which come out. Return places in them."""
    values = [voxels.palette.add(color) for color in ("#a06040", "#4080c0")]
    voxels.fill(vx.Box(LOW, HIGH), values[0])
    things = [values[1]]
    if blocks:
        things += [
            voxels.blocks.add("water", color="#2040ff", opacity=0.5, liquid=vx.Liquid()),
            voxels.blocks.add("leaves", color="#20c020", cutout=True),
            voxels.blocks.add("slab", color="#e0e0e0", shape="slab"),
            voxels.blocks.add("grass", color="#e0e020", shape="cross", sway=0.3),
        ]
    places = []
    for _ in range(22):
        at = rng.integers(LOW, HIGH)
        for _ in range(4):
            size = rng.integers(1, 5, 3)
            size[rng.integers(3)] = rng.integers(8, 45)
            if rng.random() < 0.3:  # on the borders of chunks
                at = (at + 16) // 32 * 32 - rng.integers(0, 2, 3)
            voxels.fill(vx.Box(at, at + size), 0)
            voxels.set(*(at + rng.integers(0, size)).tolist(), int(rng.choice(things)))
            places.append((at + rng.random(3) * size, at + rng.random(3) * size))
            at = at + size - 1 if rng.random() < 0.7 else at
    return places


def views(rng, caves, count):
    """From the air, in caves and along them, and from anywhere, which is mostly in rock."""
    for i in range(count):
        eye, target = caves[rng.integers(len(caves))]
        if i % 4 == 0:
            eye = rng.uniform(LOW - 30, HIGH + 30)
        elif i % 4 == 1:
            eye = np.array([rng.uniform(-90, 90), rng.uniform(10, 70), rng.uniform(-90, 90)])
        elif i % 4 == 2:
            target = eye + rng.normal(size=3)
        yield eye, target


def both_ways(app, eyes):
    """Assert that the frames are equal. Return the triangles of each view, off and then on."""
    chunks, frames, triangles = app.world.resources[Chunks], [], []
    for chunks.culling in (False, True):
        for eye, target in eyes:
            look(app, eye, target, fov=100)
            frames.append(app.capture())
            triangles.append(app.stats.triangles)
    for place, off, on in zip(eyes, frames[: len(eyes)], frames[len(eyes) :], strict=True):
        assert np.array_equal(off.depth, on.depth), place
        assert np.array_equal(off.entity, on.entity), place
        assert np.array_equal(off.color, on.color), place
    return np.reshape(triangles, (2, -1))


@pytest.fixture
def by_quad(voxolith_app, monkeypatch):
    """Cull single quads however few there are, and whatever the driver."""
    monkeypatch.setattr("voxolith.render.pool._occlusion.LEAST_QUADS", 1)
    voxolith_app.renderer.stage.is_software = True


@pytest.mark.parametrize(("blocks", "single"), [(False, False), (True, False), (True, True)])
def test_on_and_off_give_the_same_frames_from_anywhere(voxolith_app, request, blocks, single):
    if single:
        request.getfixturevalue("by_quad")
    app, rng = voxolith_app, np.random.default_rng(int(blocks))
    caves = dig_caves(app.voxels, rng, blocks=blocks)
    for eye, _ in caves[::8]:
        app.world.spawn(shapes.box(), Renderable3D, Transform3D(eye + 1))
    off, on = both_ways(app, list(views(rng, caves, 48)))
    assert on.sum() < 0.25 * off.sum()


@pytest.mark.parametrize("offset", [0, -(2**30)])
def test_hills_hide_single_quads_and_change_no_pixel(voxolith_app, by_quad, offset):
    app, rng = voxolith_app, np.random.default_rng(3)
    x, y, z = np.ogrid[:128, :64, :128]
    ground = 30 + 22 * np.sin(x / 13) * np.cos(z / 17) + 3 * np.sin((x + 2 * z) / 5)
    is_hollow = np.sin(x / 5) * np.sin(y / 4) * np.sin(z / 6) > 0.6
    colors = [app.voxels.palette.add(color) for color in ("#a06040", "#4080c0")]
    cells = ((y < ground) & ~is_hollow) * np.take(colors, (x // 3 + z // 2) % 2)
    app.voxels.write((offset, 0, 0), cells.astype(np.uint16))
    eyes = []
    for i, k in rng.uniform(0, 128, (12, 2)):
        eye = np.array([i, ground[int(i), 0, int(k)] + rng.uniform(2, 9), k])
        eye = np.ceil(eye / 2) * 2 if len(eyes) % 3 == 0 else eye  # on the walls and between them
        eyes.append((eye + (offset, 0, 0), rng.uniform(20, 60, 3) + (offset + 24, 0, 24)))
    _, by_quads = both_ways(app, eyes)
    app.renderer.stage.is_software = False
    _, by_groups = both_ways(app, eyes)
    assert by_quads.sum() < 0.5 * by_groups.sum()


@pytest.mark.parametrize("single", [False, True])
def test_rock_is_seen_through_where_chunks_are_not_meshed(voxolith_app, request, single):
    if single:
        request.getfixturevalue("by_quad")
    app, rng = voxolith_app, np.random.default_rng(2)
    caves = dig_caves(app.voxels, rng)
    keys = [key for key in itertools.product(range(-3, 3), repeat=3) if rng.random() < 0.8]
    app.step()
    app.world.resources[Chunks].mesher.restrict(keys)
    both_ways(app, list(views(rng, caves, 40)))


def test_a_cave_is_drawn_only_once_a_ray_could_reach_it(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    voxels.fill(vx.Box((0, 0, 0), (96, 20, 32)), voxels.palette.add("#808080"))

    def triangles(eye):
        look(app, eye, (80, 8, 16))
        app.capture()
        return app.stats.triangles

    above, in_rock = (20, 60, 16), (20, 8, 16)
    solid = triangles(above), triangles(in_rock)
    voxels.fill(vx.Box((70, 4, 8), (90, 12, 24)), 0)
    assert triangles(above) == solid[0] and triangles(in_rock) >= solid[1] + 10
    app.renderer.set_wireframe(True)
    assert triangles(above) >= solid[0] + 8
    app.renderer.set_wireframe(False)
    assert triangles(above) == solid[0]
    voxels.fill(vx.Box((72, 12, 16), (73, 20, 17)), 0)
    assert triangles(above) >= solid[0] + 8


def test_a_near_plane_that_cuts_a_wall_shows_what_is_behind_it(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    voxels.fill(vx.Box((0, 0, 0), (32, 20, 32)), voxels.palette.add("#808080"))
    voxels.fill(vx.Box((4, 4, 4), (28, 12, 28)), 0)
    both_ways(app, [((16, 20.02, 16), (16.1, 0, 16))])
    assert app.capture().depth[24, 32] == pytest.approx(16, abs=0.1)


def test_a_cube_shows_the_faces_that_are_turned_to_the_eye(voxolith_app):
    app = voxolith_app
    app.voxels.set(0, 0, 0, 1)
    eyes = [(0.5, 0.5, 5), (-4, 0.5, 5), (-4, -4, 5)]
    off, on = both_ways(app, [*((eye, (0, 0, 0)) for eye in eyes), ((0, 0, 5), (0, 0, 9))])
    assert off.tolist() == [12] * 4 and on.tolist() == [2, 4, 6, 0]
    with pytest.raises(TypeError, match="culling is True or False"):
        app.world.resources[Chunks].culling = "off"


@pytest.mark.voxolith(size=(64, 48), quality="medium")
def test_what_the_camera_cannot_see_still_casts_its_shadow(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    app.lighting.sun_direction = (0.1, 1, 0.05)
    voxels.fill(vx.Box((-32, -1, -32), (32, 0, 32)), voxels.palette.add("#c0c0c0"))
    view = [((0, 6, 6), (0, 0, 0))]
    look(app, *view[0], fov=100)
    lit = app.capture().color[24, 32].sum()
    voxels.fill(vx.Box((0, 70, -4), (14, 71, 12)), 1)
    both_ways(app, view)
    assert app.capture().color[24, 32].sum() < 0.8 * lit
