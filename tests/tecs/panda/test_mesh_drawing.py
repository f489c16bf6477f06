"""Pixel art under antialiasing, order within a blended mesh, and the life of a mesh's buffers."""

import gc
import itertools
import weakref

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Mesh, Renderable3D, Tint, models, shapes
from tecs.panda._mesh_parts import can_overlap_itself
from tests.drawing import assert_shows, look, spawn_box, square, unlit

pytestmark = pytest.mark.voxolith(size=(65, 65), quality="low")
CORNERS = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
QUAD = np.array([0, 1, 2, 0, 2, 3])


def layers(*quads):
    """One mesh of squares that face +Z, each given as its z and its colour."""
    vertices = [(x, y, z, *[0] * 9) for z, _ in quads for x, y in CORNERS]
    indices = np.concatenate([QUAD + 4 * i for i in range(len(quads))])
    colors = [color for _, color in quads for _ in CORNERS]
    return models.new_mesh(name="layers", vertices=vertices, indices=indices, colors=colors)[0]


@pytest.mark.voxolith(size=(96, 96), quality="medium")
def test_a_face_takes_no_texel_from_the_next_tile(voxolith_app, tmp_path):
    app, atlas = voxolith_app, np.full((24, 24, 3), (255, 0, 0), np.uint8)
    atlas[8:16, 8:16] = (0, 255, 0)
    Image.fromarray(atlas).save(tmp_path / "atlas.png")
    vertices = [(x, y, *[0] * 8, (3 + x) / 6, (3 + y) / 6) for x, y in CORNERS]
    tile, _ = models.new_mesh(name="tile", vertices=vertices, indices=QUAD)
    paint = unlit(1, 1, 1, base_map=tmp_path / "atlas.png", filter="nearest", double_sided=True)
    spawn_box(app, (0, 0, -9), unlit(0, 0, 0), scale=(99, 99, 1))
    rng = np.random.default_rng(0)
    places = Transform3D(rng.uniform(-4, 4, (60, 3)), rng.normal(size=(60, 4)), (0.5, 0.5, 0.5))
    app.world.batch_spawn(60, tile, paint, Renderable3D, places)
    for x in range(4):
        look(app, (x, 0, 11))
        color = app.capture().color
        assert color[..., 1].max() > 200 and np.count_nonzero(color[..., 0] > 60) == 0


@pytest.mark.parametrize(("filter", "expected"), [("nearest", 0), ("linear", 0.4)])
def test_the_filter(voxolith_app, tmp_path, filter, expected):
    Image.fromarray(np.array([[0, 255]], np.uint8)).save(tmp_path / "two.png")
    paint = unlit(1, 1, 1, base_map=tmp_path / "two.png", filter=filter)
    voxolith_app.world.spawn(square(), paint, Renderable3D)
    look(voxolith_app, (-0.1, 0, 3), (-0.1, 0, 0))
    assert_shows(voxolith_app.capture().color[32, 32], expected, within=2)
    assert paint.base_map.mipmaps == {"nearest": None, "linear": "linear"}[filter]


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_any_order_of_triangles_in_a_blended_mesh_gives_one_picture(voxolith_app, quality):
    app, paint = voxolith_app, unlit(1, 1, 1, alpha_mode="blend")
    app.quality, app.lighting.tone_mapping = quality, False
    look(app, (0, 0, 4))
    veil, solid = (1, (0, 1, 0, 0.25)), (0.5, (1, 0, 0, 1))
    for order in itertools.permutations([veil, solid, (0, (0, 0, 1, 0.5))]):
        entity = app.world.spawn(layers(*order, (-1, (1, 1, 1, 1))), paint, Renderable3D)
        frame = app.capture()
        assert_shows(frame.color[32, 32], (0.75, 0.25, 0))
        assert frame.entity[32, 32] == 0
        app.world.despawn(entity)


def test_layers_that_lie_flat_on_each_other_keep_their_order(voxolith_app):
    mesh = layers((0, (1, 0, 0, 1)), (0, (0, 1, 0, 1)), (0, (0, 0, 1, 0.5)), (-1, (1, 1, 1, 1)))
    voxolith_app.world.spawn(mesh, unlit(1, 1, 1, alpha_mode="blend"), Renderable3D)
    look(voxolith_app, (2, 1, 3))
    assert_shows(voxolith_app.capture().color[28:37, 28:37], (0, 0.5, 0.5))


def test_a_mesh_that_is_fading_takes_one_draw(voxolith_app):
    app, mesh = voxolith_app, layers((0.5, (1, 0, 0, 1)), (0, (0, 0, 1, 1)))
    look(app, (0, 0, 4))
    entity = app.world.spawn(mesh, unlit(1, 1, 1, alpha_mode="blend"), Renderable3D, Tint)
    for alpha, draws in ((1, 3), (0.5, 1), (1, 3)):
        app.world.set(entity, Tint((1, 1, 1, alpha)))
        app.step()
        assert app.stats.draw_calls == draws


def test_which_meshes_can_overlap_themselves():
    stacked = layers((0, (1, 1, 1, 1)), (1, (1, 1, 1, 1)))
    meshes = (square(), shapes.box(), stacked)
    assert [can_overlap_itself(mesh, False) for mesh in meshes] == [False, False, True]
    assert [can_overlap_itself(mesh, True) for mesh in meshes] == [False, True, True]


def idle(app):
    gc.collect()
    for _ in range(45):
        app.step()


def test_a_named_mesh_leaves_the_gpu_when_nothing_draws_it(voxolith_app):
    app = voxolith_app
    count = app.base.win.gsg.prepared_objects.get_num_prepared_vertex_buffers
    look(app, (0, 0, 3))
    idle(app)
    before, mesh = count(), square()
    for _ in range(2):
        entity = app.world.spawn(mesh, Renderable3D)
        assert app.capture().entity[32, 32] == entity and count() == before + 1
        app.world.despawn(entity)
        idle(app)
        assert count() == before


def test_what_is_forgotten_stays_with_its_entities_and_is_then_freed(voxolith_app, tmp_path):
    app, world = voxolith_app, voxolith_app.world
    Image.new("RGB", (2, 2), (0, 255, 0)).save(tmp_path / "green.png")
    look(app, (0, 0, 3))
    mesh, paint = square(), unlit(1, 1, 1, base_map=tmp_path / "green.png")
    entity = world.spawn(mesh, paint, Renderable3D)
    held = [weakref.ref(mesh), weakref.ref(paint.base_map.image)]
    del mesh, paint
    app.step()
    models.forget_mesh("square")
    models.forget_material("unlit")
    world.load_snapshot(world.save_snapshot())
    assert_shows(app.capture().color[32, 32], (0, 1, 0))
    assert world.get(entity, Mesh).name == "square"
    idle(app)
    gc.collect()
    assert [reference() for reference in held] == [None, None]
    with pytest.raises(ValueError, match="square"):
        models.forget_mesh("square")


@pytest.mark.parametrize(("z", "expected"), [(2, (0.5, 0, 0.5)), (-3, (1, 0, 0))])
def test_what_is_solid_in_a_blended_mesh_sorts_against_water(voxolith_app, z, expected):
    app, mesh = voxolith_app, layers((0.5, (1, 0, 0, 1)), (0, (0, 1, 0, 1)))
    water = vx.Role("water", "#0000ff", material=vx.RoleMaterial(opacity=0.5, unlit=True))
    app.voxels.fill(vx.Box((-4, -4, z), (4, 4, z + 1)), app.voxels.palette.add(water))
    app.world.spawn(mesh, unlit(1, 1, 1, alpha_mode="blend"), Renderable3D)
    look(app, (0, 0, 5))
    assert_shows(app.capture().color[32, 32], expected)
