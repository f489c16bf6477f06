import dataclasses

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D, World
from tecs.gfx import DrawOptions, LevelsOfDetail, MeshInstances, PickTag, Tint
from tests.drawing import assert_shows, look, sun_only, wrong_depths
from tests.voxolith.render.voxel_views import (
    COLORS,
    ROLES,
    UNLIT,
    assert_depths,
    block,
    entity_of,
    interior,
    lumpy,
    trace,
)
from voxolith.components._instances import find_instances, hide_instances, show_instances
from voxolith.model import Role, SparseVoxels

pytestmark = pytest.mark.voxolith(size=(128, 96), quality="low")
WHITE = [Role("white", "#fff", material=UNLIT)]


@pytest.mark.parametrize(
    ("size", "anchor", "sparse"),
    [
        ((3, 4, 5), "base", False),
        ((4, 3, 2), "centre", True),
        ((5, 2, 4), (1.25, 0.5, 3.75), False),
        ((9, 2, 3), (-1.5, 1, 0.3), True),
    ],
)
def test_a_stamp_and_its_instance_cover_the_same_cells(voxolith_app, size, anchor, sparse):
    app, origin, cells = voxolith_app, (-33, -65, -1), lumpy(size)
    asset = entity_of(cells, anchor=anchor)
    if sparse:
        asset = dataclasses.replace(asset, model=asset.model.to_sparse())
    for o in range(8):
        app.voxels = vx.BrickWorld()
        box = app.voxels.stamp(asset, origin, o)
        middle = np.add(box.lo, box.hi) / 2
        camera, values = look(app, middle + (4.3, 5.1, 6.2), middle), app.voxels.read(box)
        depth, which = traced = trace(camera, np.argwhere(values) + box.lo)
        stamped = app.capture()
        app.voxels = vx.BrickWorld()
        entity = app.world.spawn(vx.VoxelInstance(asset), vx.instance_transform(asset, origin, o))
        placed = app.capture()
        app.world.despawn(entity)
        inner = interior(which) & (which >= 0)
        for frame, reported in ((stamped, app.voxels_entity), (placed, entity)):
            assert_depths(frame.depth, traced)
            assert (frame.entity[inner] == reported).all()
            assert np.abs(frame.color - COLORS[values[values > 0][which]])[inner].max() <= 1
        assert wrong_depths(placed.depth, stamped.depth) <= 0.01 * (depth < np.inf).sum()


def test_mirrored_and_plain_copies_are_lit_alike(voxolith_app):
    app, instance = voxolith_app, vx.VoxelInstance(block((2, 2, 2), roles=[Role("a", "#fff")]))
    sun_only(app, (2, 3, 6))
    camera = look(app, (9, 6, 9), (0, 1, 0))
    app.world.spawn(instance, Transform3D((1, 0, -1)))
    app.world.spawn(instance, Transform3D((-1, 0, 1), scale=(-1, 1, 1)))
    frame = app.capture()
    for x, z in ((2, 0), (-2, 2)):
        for point, light in (((x + 1, 1, z), 2 / 7), ((x, 2, z), 3 / 7), ((x, 1, z + 1), 6 / 7)):
            assert_shows(frame.color[camera.at(point)], light, within=4)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_model_of_many_tiles_is_whole(voxolith_app, sparse):
    app, cells = voxolith_app, np.zeros((150, 70, 130), np.uint8)
    boxes = [
        ((0, 0, 0), (150, 9, 130)),
        ((50, 9, 55), (70, 70, 128)),
        ((120, 50, 3), (149, 68, 30)),
    ]
    for lo, hi in boxes:
        cells[tuple(map(slice, lo, hi))] = 1
    asset = entity_of(cells)
    model = asset.model.to_sparse() if sparse else asset.model
    app.world.spawn(vx.VoxelInstance(dataclasses.replace(asset, model=model)))
    camera = look(app, (190, 130, 180), (75, 20, 65))
    depth = np.min([camera.box_depth(np.array(lo), np.array(hi)) for lo, hi in boxes], axis=0)
    assert wrong_depths(app.capture().depth, depth) <= 30 < (depth < np.inf).sum() / 100


def test_a_vast_sparse_model_is_drawn_at_its_far_end(voxolith_app):
    app, far = voxolith_app, np.array([4000, 2400, 3200])
    sparse = SparseVoxels([(0, 0, 0), far // 8], np.ones((2, 8, 8, 8), np.uint8))
    model = vx.EntityModel(far + 8, anchor=(0, 0, 0), roles=ROLES, sparse=sparse)
    app.world.spawn(vx.VoxelInstance(vx.Entity("vast", "thing", model)))
    camera = look(app, far + (17, 15, 21), far + 4)
    depth = camera.box_depth(far, far + 8)
    assert wrong_depths(app.capture().depth, depth) <= 10 < (depth < np.inf).sum() / 100


def test_tints_sets_levels_and_draw_distance(voxolith_app):
    app, copies = voxolith_app, MeshInstances(3)
    copies.position[:] = (-2, 0, 0), (6, 0, -12), (0, 8, -30)
    copies.tint[0] = 0.5, 1, 0, 1
    entity = app.world.spawn(
        vx.VoxelInstance(block((2, 2, 2), roles=WHITE, anchor="centre")),
        copies,
        Tint((1, 0.25, 1, 1)),
        LevelsOfDetail([(block((2, 2, 2), 3, anchor="centre"), 15)]),
        DrawOptions(max_draw_distance=30),
    )
    camera, frame = look(app, (0, 0, 8)), app.capture()
    near, middle, far = (camera.at(point) for point in copies.position)
    assert_shows(frame.color[near], (0.5, 0.25, 0))
    assert np.abs(frame.color[middle] - (30, 28, 220)).max() <= 1  # a quarter of the green light
    assert [frame.entity[at] for at in (near, middle, far)] == [entity, entity, 0]


def test_picks_carry_the_tag_and_pass_through_what_is_not_pickable(voxolith_app):
    app, instance = voxolith_app, vx.VoxelInstance(block((2, 2, 2), anchor="centre"))
    back = app.world.spawn(instance, PickTag("back"))
    front = app.world.spawn(instance, Transform3D((0, 0, 3)), PickTag("front"))
    look(app, (0, 0, 9))
    assert (app.pick(64, 48).entity, app.pick(64, 48).tag) == (front, "front")
    app.world.set(front, DrawOptions(is_pickable=False))
    hit = app.pick(64, 48)
    assert (hit.entity, hit.tag, hit.cell, tuple(hit.normal)) == (back, "back", None, (0, 0, 1))
    assert hit.distance == pytest.approx(8, abs=0.01)


@pytest.mark.voxolith(size=(128, 96), quality="medium")
def test_only_solid_casters_throw_shadows(voxolith_app):
    app, asset = voxolith_app, block((2, 2, 2), anchor="centre")
    app.voxels.fill(vx.Box((-20, -1, -20), (20, 0, 20)), app.voxels.palette.add("#fff"))
    sun_only(app, (0, 1, -1))
    camera = look(app, (0, 9, 12), (0, 0, 2))
    app.world.spawn(vx.VoxelInstance(asset), Transform3D((-4, 4, 0)))
    app.world.spawn(vx.VoxelInstance(asset), Transform3D((0, 4, 0)), DrawOptions(False))
    app.world.spawn(vx.VoxelInstance(asset, ghost=True), Transform3D((4, 4, 0)))
    color = app.capture().color
    assert color[camera.at((-4, 0, 4))].max() < 5
    for x in (0, 4):
        assert_shows(color[camera.at((x, 0, 4))], 0.5**0.5, within=5)


def test_a_ghost_lies_evenly_over_faces_that_it_shares(voxolith_app):
    app, size = voxolith_app, (20, 14, 17)
    app.voxels.stamp(block(size, roles=[Role("black", "#000", material=UNLIT)]), (0, 0, 0))
    ghost = app.world.spawn(vx.VoxelInstance(block(size, roles=WHITE), ghost=True))
    views = [(30, 60, None), (25, 70, 0.2), (90, 20, 1), (500, 4, 0.75)]
    for (distance, fov, alpha), way in zip(views, [(1, 1, 1), (-1, 0.3, 0.5)] * 2, strict=True):
        if alpha:
            app.world.set(ghost, Tint((1, 0, 1, alpha)))
        look(app, np.multiply(way, distance) + 8, (8, 8, 8), fov)
        frame = app.capture()
        inner = interior(frame.entity) & (frame.entity > 0)
        assert inner.sum() > 300 and ghost not in frame.entity
        assert_shows(frame.color[inner][:, 0], 0.5 if alpha in (None, 1) else alpha)
        assert app.pick(64, 48).entity == app.voxels_entity
    app.voxels = vx.BrickWorld()
    assert app.pick(64, 48) is None and np.isinf(app.capture().depth).all()


def test_instances_are_found_and_hidden_by_kind(voxolith_app):
    app, kinds = voxolith_app, ("tree", "tree.conifer", "treehouse")
    ids = [
        app.world.spawn(vx.VoxelInstance(block(kind=kind)), Transform3D((2 * x - 2, 0, 0)))
        for x, kind in enumerate(kinds)
    ]
    look(app, (0, 0, 7))
    assert hide_instances(app.world, "tree").tolist() == ids[:2]
    assert set(app.capture().entity.flat) == {0, ids[2]}
    assert find_instances(app.world).tolist() == ids
    assert show_instances(app.world, "tree.conifer").tolist() == [ids[1]]
    assert set(app.capture().entity.flat) == {0, *ids[1:]}
    assert not len(hide_instances(World(), "tree"))
