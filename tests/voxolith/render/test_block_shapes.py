"""What is drawn of a block is what a ray hits, in chunks and in instances."""

import dataclasses
import itertools

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import shapes
from tests.drawing import assert_shows, look, sun_only
from tests.voxolith.render.voxel_views import entity_of, lumpy, turn

pytestmark = pytest.mark.voxolith(size=(96, 72), quality="low")
SIX_WAYS = {"facing": ("+x", "-x", "+y", "-y", "+z", "-z")}
BRACKET = [((0, 0, 0), (1, 0.25, 0.5)), ((0.1, 0.25, 0), (0.4, 0.9, 0.3))]
OPAQUE = np.full((4, 4), 200)
# The corners where eight chunks meet, on both sides, and a cell far from the origin.
PLACES = [(-33, -33, -33), (-32, -32, -32), (-1, 0, -1), (31, -1, 0), (-70001, 31, -4096)]


def define(blocks):
    """Return blocks of every shape that is drawn as its boxes."""
    return [
        *(blocks.add(name, shape=name) for name in ("cube", "slab", "stairs", "door", "ladder")),
        *(blocks.add(name, shape=name) for name in ("fence", "pane")),
        blocks.add("leaves", texture=OPAQUE, cutout=True),
        blocks.add("log", texture=OPAQUE, states={"axis": ("x", "y", "z")}),
        blocks.add("bracket", shape=BRACKET, states=SIX_WAYS),
        blocks.add("beam", shape=BRACKET, states={"axis": ("x", "y", "z")}, solid=False),
        blocks.add("statue", shape=entity_of(lumpy((3, 4, 2))), states=SIX_WAYS),
        blocks.add("crate", shape=shapes.box()),
    ]


def cast_depths(voxels, camera, pixels=None):
    rays = camera.rays()
    depth, lengths = np.full(rays.shape[:2], np.inf), np.linalg.norm(rays, axis=-1)
    eye = camera.eye.tolist()
    for y, x in np.argwhere(np.ones(depth.shape) if pixels is None else pixels).tolist():
        if hit := voxels.raycast(eye, rays[y, x].tolist(), 30):
            depth[y, x] = hit.distance / lengths[y, x]
    return depth


def assert_agree(app, camera, what, every=1):
    """A pixel whose center is within rounding of an edge may differ."""
    frame, pixels = app.capture(), np.zeros(app.size[::-1], bool)
    pixels[::every, ::every] = True
    drawn, hit = frame.depth[pixels], cast_depths(app.voxels, camera, pixels)[pixels]
    wrong, covered = (~np.isclose(drawn, hit, rtol=1e-3)).sum(), np.isfinite(hit).sum()
    assert covered >= 8 and wrong <= 2 + 0.012 * covered, f"{what}: {wrong} of {covered} differ"
    assert ((frame.entity == app.voxels_entity) == np.isfinite(frame.depth)).all()


def test_every_state_is_drawn_where_rays_hit_it(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    values = [value for block in define(voxels.blocks) for value in block.values]
    for value, cell in zip(values, itertools.cycle(PLACES)):
        voxels.set(*cell, value)
        middle = np.add(cell, 0.5)
        for offset in ((1.3, 1.1, 1.7), (-1.6, -1.2, -1.1)):
            assert_agree(app, look(app, middle + offset, middle, 42), voxels.palette[value].id, 3)
        voxels.set(*cell, 0)


@pytest.mark.parametrize("shape", ["fence", "pane"])
def test_every_join_is_drawn_where_rays_hit_it(voxolith_app, shape):
    app, voxels = voxolith_app, voxolith_app.voxels
    block = voxels.blocks.add(shape, shape=shape)
    for joined in range(16):
        cell = np.array(PLACES[joined % 2])
        voxels.fill(vx.Box((-35,) * 3, (-30,) * 3), 0)
        voxels.set(*cell, block)
        for bit, step in enumerate([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]):
            voxels.set(*(cell + step), block if joined >> bit & 1 else 0)
        assert_agree(app, look(app, cell + (1.9, 2.3, 2.4), cell + 0.5, 42), joined, 2)


def jumble(voxels, seed):
    rng, blocks = np.random.default_rng(seed), define(voxels.blocks)
    picks = [rng.choice(blocks[i].values) for i in rng.integers(0, len(blocks), 64)]
    return np.reshape(picks, (4, 4, 4)) * (rng.random((4, 4, 4)) < 0.7)


@pytest.mark.parametrize("seed", range(3))
def test_no_face_is_missing_between_neighbors_where_chunks_meet(voxolith_app, seed):
    app = voxolith_app
    app.voxels.write((-34,) * 3, jumble(app.voxels, seed))
    for offset in ((4, 3, 5), (-5, -3, 4), (3, -4, -5), (-4, 5, -3)):
        assert_agree(app, look(app, np.add(offset, -32), (-32,) * 3, 45), offset)


def test_a_plant_and_a_round_mesh_are_drawn_within_what_rays_hit(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    ball = shapes.sphere()
    for name, shape in (("plant", "cross"), ("ball", ball)):
        voxels.set(-33, -1, 0, voxels.blocks.add(name, shape=shape))
        for offset in ((0.3, 0.9, 2), (-2, 0.2, -0.4)):
            camera = look(app, np.add((-32.5, -0.5, 0.5), offset), (-32.5, -0.5, 0.5), 42)
            drawn, hit = app.capture().depth, cast_depths(voxels, camera)
            assert (drawn < hit - 2e-3).sum() <= 5
            assert np.isfinite(drawn).sum() > 0.6 * np.isfinite(hit).sum() > 300


def test_a_level_liquid_is_drawn_where_rays_hit_it(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    lava = voxels.blocks.add("lava", liquid=vx.Liquid(), opacity=1)
    voxels.fill(vx.Box((-35, -2, -3), (-29, 0, 3)), voxels.palette.add("#888"))
    for level in range(8):
        voxels.fill(vx.Box((-34, -1, -2), (-30, 0, 2)), lava(level=level))
        assert_agree(app, look(app, (-30.7, 3, 2.2), (-32, -1, 0)), level, 2)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)], ids=["plain", "mirrored"])
def test_an_instance_is_drawn_and_picked_as_its_region_is(voxolith_app, scale):
    app, voxels = voxolith_app, vx.BrickWorld()
    voxels.write((0, 0, 0), jumble(voxels, 5))
    piece = vx.entity_from_region(voxels, vx.Box((0, 0, 0), (4, 4, 4)))
    where = Transform3D((-3, 1, 2), turn((1, 2, 3), 0.7), scale)
    entity = app.world.spawn(vx.VoxelInstance(piece), where)
    camera = look(app, (2, 6, 8), (-3, 2, 2), 45)
    frame, inverse = app.capture(), np.linalg.inv(where.matrix())
    start = (inverse @ (*camera.eye, 1))[:3] + piece.model.anchor
    rays, wrong, hits = camera.rays(), 0, 0
    for y, x in itertools.product(range(0, 72, 3), range(0, 96, 3)):
        hit = voxels.raycast(start, inverse[:3, :3] @ rays[y, x], 30)
        depth = hit.distance / np.linalg.norm(rays[y, x]) if hit else np.inf
        hits += hit is not None
        wrong += not np.isclose(frame.depth[y, x], depth, rtol=1e-3)
        if hit and x % 6 == 0 == y % 6:
            picked = app.pick(x + 0.5, y + 0.5)
            assert picked.entity == entity
            assert picked.position == pytest.approx(camera.eye + rays[y, x] * depth, abs=1e-3)
    assert hits > 100 and wrong <= 4
    assert set(np.unique(frame.entity)) == {0, entity}


def test_an_instance_larger_than_a_tile_keeps_its_blocks_in_place(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    kinds = [
        voxels.blocks.add("slab", shape="slab", color="#f00", unlit=True),
        voxels.blocks.add("leaves", cutout=True, color="#0f0", unlit=True),
        voxels.blocks.add("glass", color="#00f", opacity=0.5, unlit=True),
        voxels.blocks.add("sheet", shape="slab", color="#ff0", opacity=0.5, unlit=True),
    ]
    box = vx.Box((0, 0, 0), (140, 4, 1))
    for y, block in enumerate(kinds):
        voxels.fill(vx.Box((0, y, 0), (140, y + 1, 1)), block)
    piece, pictures = vx.entity_from_region(voxels, box), []
    for _ in range(2):
        for x in (1, 64, 139):
            look(app, (x, 2, 6), (x, 2, 0))
            pictures.append(app.capture().color.astype(int))
        voxels.fill(box, 0)
        app.world.spawn(vx.VoxelInstance(piece), Transform3D(piece.model.anchor))
    assert (abs(np.subtract(pictures[:3], pictures[3:])).max(axis=-1) > 2).mean() < 0.01
    assert all((picture == (255, 0, 0)).all(axis=-1).sum() > 100 for picture in pictures)


def test_a_voxel_shape_keeps_its_colors_and_its_glow(voxolith_app):
    app = voxolith_app
    sun_only(app)
    app.lighting.bloom = 0
    wax, flame = vx.Role("wax", "#0f0"), vx.Role("flame", "#f00")
    flame = dataclasses.replace(flame, material=vx.RoleMaterial(emission=0.5))
    candle = entity_of(np.array([1, 2]).reshape(1, 2, 1), [wax, flame])
    app.voxels.set(0, 0, 0, app.voxels.blocks.add("candle", shape=candle))
    camera = look(app, (0.5, 0.5, 3), (0.5, 0.5, 0), 30)
    lit = app.capture().color[camera.at((0.5, 0.25, 0.75))]
    assert lit[1] > 240 and lit[0] < 60
    app.lighting.sun_intensity = 0
    color = app.capture().color
    assert_shows(color[camera.at((0.5, 0.25, 0.75))], (0, 0, 0))
    assert_shows(color[camera.at((0.5, 0.75, 0.75))], (0.5, 0, 0))


def test_the_floor_darkens_a_shape_that_stands_on_it(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    app.lighting.sun_intensity = 0
    voxels.set(0, 0, 0, voxels.blocks.add("slab", shape="slab"))
    foot = look(app, (0.5, 0.6, 3), (0.5, 0.2, 1), 30).at((0.5, 0.05, 1))
    alone = app.capture().color[foot].astype(int)
    voxels.fill(vx.Box((-2, -1, -2), (3, 0, 3)), voxels.palette.add("#fff"))
    assert (app.capture().color[foot] < alone - 15).all()


@pytest.mark.parametrize("side", [1, -1])
def test_see_through_cubes_and_shapes_blend_in_order(voxolith_app, side):
    app, blocks = voxolith_app, voxolith_app.voxels.blocks
    app.lighting.sky_color = app.lighting.horizon_color = app.lighting.ground_color = (0, 0, 0)
    app.lighting.tone_mapping, app.lighting.sun_intensity = False, 0
    clear = {"opacity": 0.5, "unlit": True}
    app.voxels.set(4, 0, 2, blocks.add("red", color="#f00", shape="slab", **clear))
    app.voxels.set(4, 0, 4, blocks.add("green", color="#0f0", **clear))
    app.voxels.set(4, 0, 6, blocks.add("blue", color="#00f", shape="slab", **clear))
    look(app, (4.5, 0.25, 4.5 + 6 * side), (4.5, 0.25, 4.5), 20)
    assert_shows(app.capture().color[36, 48], (0.125, 0.25, 0.5)[::side], 2)


def test_a_pick_from_inside_a_flooded_block_looks_through_the_water(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    water = voxels.blocks.add("water", liquid=vx.Liquid(), opacity=0.5)
    voxels.fill(vx.Box((0, 0, -3), (1, 1, 0)), water)
    voxels.set(0, 0, 0, voxels.blocks.add("slab", shape="slab", floods=water)(flooded=True))
    voxels.set(0, 0, -4, voxels.palette.add("#888"))
    look(app, (0.5, 0.7, 0.5), (0.5, 0.7, -4))
    assert app.pick(48, 36).cell == (0, 0, -4)


def test_shapes_follow_the_bones_of_a_rig(voxolith_app):
    app = voxolith_app
    slab = app.voxels.palette[app.voxels.blocks.add("slab", shape="slab")]
    cells, bones = np.ones((2, 1, 1), int), np.array([0, 1]).reshape(2, 1, 1)
    model = vx.EntityModel.from_array(cells, [slab], (0, 0, 0), bones=bones)
    rig = vx.Rig([vx.Bone("foot", (0, 0, 0)), vx.Bone("arm", (1, 0, 0), "foot")])
    lift = vx.Clip("Lift", 1, [vx.Track("arm", "translation", [0, 1], [(0, 1, 0)] * 2)])
    asset = vx.Entity("arm", "machine", model, rig=rig, clips=[lift])
    entity = app.world.spawn(vx.VoxelInstance(asset), vx.VoxelAnimation("Lift"))
    camera = look(app, (1.2, 1, 4), (1, 0.7, 0), 40)
    app.step()
    frame = app.capture()
    for point in ((0.5, 0.25, 1), (1.5, 1.25, 1)):
        row, column = camera.at(point)
        assert frame.entity[row, column] == entity
        assert app.pick(column, row).position == pytest.approx(point, abs=0.05)
    assert not frame.entity[camera.at((1.5, 0.25, 1))]


def test_a_ghost_has_its_blocks_shape_and_no_id(voxolith_app):
    app = voxolith_app
    slab = app.voxels.palette[app.voxels.blocks.add("slab", shape="slab", color="#f00")]
    camera = look(app, (0.5, 0.5, 3), (0.5, 0.5, 0), 40)
    empty = app.capture().color.astype(int)
    app.world.spawn(vx.VoxelInstance(entity_of(np.ones((1, 1, 1), int), [slab]), ghost=True))
    frame = app.capture()
    change = abs(frame.color - empty).max(axis=-1)
    assert change[camera.at((0.5, 0.25, 1))] > 20 and change[camera.at((0.5, 0.75, 1))] <= 1
    assert not frame.entity.any()
