"""Picks and rays across meshes, posed models, voxel instances and world voxels."""

import math

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import DrawOptions, ModelNode, PickTag, Renderable3D, models, shapes
from tests.corpus import ROOT
from tests.drawing import look, spawn_box

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")


@pytest.mark.parametrize("shift", [(0, 0, 0), (1_000_000, 0, -2_000_000)])
def test_picks_agree_with_the_capture(voxolith_app, shift):
    app, rng, shift = voxolith_app, np.random.default_rng(6), np.array(shift)
    app.voxels.write(shift + (-12, -3, -12), (rng.random((24, 3, 24)) < 0.7) * 1)
    lamp = vx.entity_from_vox(ROOT / "assets" / "lamp.vox")
    solid = vx.Entity(
        "s",
        "s",
        vx.EntityModel.from_array(lamp.model.to_array().clip(0, 1), [vx.Role("a", "#888888")]),
    )
    hero = app.world.spawn(
        ModelNode(models.load(ROOT / "assets" / "hero.glb"), "Run"),
        Transform3D(shift),
        PickTag("hero"),
    )
    for shape in [shapes.sphere(), shapes.box(), shapes.plane(), vx.VoxelInstance(solid)] * 3:
        size = (
            rng.uniform(2, 5, 3)
            * rng.choice([-1, 1], 3)
            / (6 if isinstance(shape, vx.VoxelInstance) else 1)
        )
        place = Transform3D(shift + rng.uniform((-11, 1, -8), (11, 7, 2)), rng.normal(size=4), size)
        app.world.spawn(shape, Renderable3D, place)
    camera = look(app, shift + (3, 8, 15), shift + (0, 3, 0))
    app.step(0.2)
    frame, rays, wrong, seen = app.capture(), camera.rays(), 0, set()
    for y, x in rng.integers((64, 96), size=(500, 2)):
        hit = app.pick(x, y)
        if (hit.entity if hit else 0) != frame.entity[y, x]:
            wrong += 1
        elif hit:
            seen.add(hit.entity)
            wrong += np.abs(hit.position - camera.eye - rays[y, x] * frame.depth[y, x]).max() > 0.05
            assert hit.distance == pytest.approx(np.linalg.norm(hit.position - camera.eye))
            assert (np.linalg.norm(hit.normal), hit.normal @ rays[y, x] < 0) == (
                pytest.approx(1),
                True,
            )
            assert hit.tag == ("hero" if hit.entity == hero else None)
            assert (hit.cell is not None) == (hit.entity == app.voxels_entity)
            if hit.cell:
                assert hit.cell == tuple(np.floor(hit.position - hit.normal / 2))
    assert wrong <= 3
    assert len(seen) >= 8
    assert {hero, app.voxels_entity} < seen


def test_a_ray_finds_the_nearest_thing_seen_or_not(voxolith_app):
    app = voxolith_app
    look(app, (0, 50, 0), (0, 99, 0))
    app.voxels.set(0, 0, -9, 1)
    cube = vx.Entity(
        "c", "c", vx.EntityModel.from_array(np.ones((1, 1, 1), np.uint8), [vx.Role("a", "#ffffff")])
    )
    instance = app.world.spawn(vx.VoxelInstance(cube), Transform3D((0.5, 0, -5.5)))
    box = spawn_box(app, (0.5, 0.5, -2.5), DrawOptions(max_draw_distance=1))
    for entity, distance in ((box, 2), (instance, 5), (app.voxels_entity, 8)):
        hit = app.raycast((0.4, 0.7, 0), (0, 0, -3))
        assert (hit.entity, hit.distance, *hit.normal) == pytest.approx((entity, distance, 0, 0, 1))
        assert app.raycast((0.4, 0.7, 0), (0, 0, -1), distance - 0.01) is None
        app.world.set(entity, DrawOptions(is_pickable=False))


def test_bad_rays_and_pixels(voxolith_app):
    spawn_box(voxolith_app, scale=(5, 5, 5))
    assert [voxolith_app.pick(*pixel) for pixel in ((-1, 3), (96, 3), (3, 64))] == [None] * 3
    for origin, direction in (
        ((0, 0, 0), (0, 0, 0)),
        ((math.nan, 0, 0), (1, 0, 0)),
        ((0, 0), (1, 0)),
    ):
        with pytest.raises(ValueError, match="ray"):
            voxolith_app.raycast(origin, direction)
    with pytest.raises(ValueError, match="pixel"):
        voxolith_app.pick(math.nan, 0)
