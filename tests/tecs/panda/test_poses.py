"""The GPU draws the poses that `posed_triangles` gives, which the corpus checks in turn."""

import copy
import dataclasses
import math

import numpy as np
import pytest

from tecs import ChildOf, EntityKey, Phase, RelativeTransform3D, Transform3D
from tecs.gfx import MeshNode, MeshSkin, ModelNode, Renderable3D, SkinBinding, Tint, models
from tests.corpus import CORPUS, ROOT, expected, needs_corpus
from tests.drawing import assert_shows, look, spawn_box, square, sun_only, unlit, wrong_depths

pytestmark = pytest.mark.voxolith(size=(96, 72), quality="low")
HERO = ROOT / "assets" / "hero.glb"
POSED = [
    "Fox", "Fox_Quantized", "RiggedFigure", "RiggedSimple", "SimpleSkin", "AnimatedMorphCube",
    "AnimatedMorphSphere", "MorphStressTest", "BoxAnimated", "InterpolationTest", "Kenney_Soldier",
    "Kenney_Character", "CesiumMilkTruck", "Animation_Skin_07", "Animation_Skin_09",
    "Node_NegativeScale_11",
]  # fmt: skip


def spawn_two_sided(app, instance):
    for index, p in enumerate(instance.primitives):
        material = dataclasses.replace(p.material, double_sided=True, alpha_mode="opaque")
        entity = app.world.spawn(
            p.transform, p.mesh, p.bounds, material, p.skin, p.morph, Tint, Renderable3D
        )
        instance.bind(app.world, index, entity)


@needs_corpus
@pytest.mark.parametrize("name", POSED)
def test_corpus_poses(voxolith_app, name):
    model = models.load(CORPUS / "gltf" / expected("gltf")[name]["path"])
    instance = model.new_instance()
    spawn_two_sided(voxolith_app, instance)
    instance.transform = Transform3D((3, 0, 1), (0, 0.26, 0, 0.966), (1.2, 0.9, 1))
    if model.animations:
        instance.sample(model.animation_count - 1, model.animations[-1].duration * 0.41)
    else:
        instance.update(0)
    triangles = instance.posed_triangles()
    lo, hi = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    size = np.linalg.norm(hi - lo)
    camera = look(
        voxolith_app,
        (lo + hi) / 2 + np.multiply((0.6, 0.4, 0.7), size),
        (lo + hi) / 2,
        near=size / 50,
        far=size * 9,
    )
    depth = camera.triangle_depth(triangles)
    assert np.isfinite(depth).sum() > 100
    assert wrong_depths(voxolith_app.capture().depth, depth) <= 4


def test_instances_hold_their_own_poses_in_one_draw(voxolith_app):
    app, camera, hero = voxolith_app, look(voxolith_app, (12, 5, 0), (0, 4, 0)), models.load(HERO)
    walker = app.world.spawn(ModelNode(hero, "Walk"), Transform3D((0, 0, -4)))
    runner = app.world.spawn(ModelNode(hero, "Run"), Transform3D((0, 0, 4)))
    depths = []
    for _ in range(2):
        app.step(0.17)
        frame = app.capture()
        poses = [app.world.get(e, ModelNode).instance.posed_triangles() for e in (walker, runner)]
        assert np.abs(poses[1] - (0, 0, 8) - poses[0]).max() > 0.5
        assert wrong_depths(frame.depth, camera.triangle_depth(np.concatenate(poses))) <= 6
        assert set(np.unique(frame.entity)) == {0, walker, runner}
        assert app.stats.draw_calls == 1
        depths.append(frame.depth)
    assert wrong_depths(*depths) > 100


def test_a_crowd_far_from_the_origin_and_paused_uploads_nothing(voxolith_app):
    app, at = voxolith_app, np.array([2e6, 0, -3e6])
    camera = look(app, at + (5, 5, 9), at + (0, 4, 0))
    entity = app.world.spawn(
        ModelNode(models.load(HERO), "Run", time=0.2, playing=False), Transform3D(at)
    )
    app.step()
    triangles = app.world.get(entity, ModelNode).instance.posed_triangles()
    assert wrong_depths(app.capture().depth, camera.triangle_depth(triangles)) <= 6
    app.step()
    assert app.stats.uploaded_bytes == 0


@pytest.mark.voxolith(quality="medium")
@pytest.mark.parametrize("by", ["skin", "morph"])
def test_shadows_follow_the_pose(voxolith_app, by):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 10))
    sun_only(app, (0, 0.6, 0.8))
    spawn_box(
        app,
        (0, 0, -4.5),
        models.new_material(name="wall", model=models.MATERIAL_LAMBERT),
        scale=(40, 40, 1),
    )
    mesh = square(
        joints=[(0, 0, 0, 0)] * 4, weights=[(1, 0, 0, 0)] * 4, morph_targets=[[(1, 0, 0)] * 4]
    )
    node = MeshNode(app.world, mesh)
    for x in (-4, 4):
        if by == "skin":
            node.skin = MeshSkin([Transform3D((x, 0, 0)).matrix()])
        else:
            node.morph_weights = [x]
        color = app.capture().color
        assert_shows(color[camera.at((x, -3, -4))], 0)
        assert_shows(color[camera.at((-x, -3, -4))], 0.8)


def test_normals_follow_a_skin_with_more_than_four_weights(voxolith_app):
    app = voxolith_app
    look(app, (0, 0, 10))
    sun_only(app, (0.6, 0, 0.8))
    joints, weights = (
        np.tile(np.arange(12, dtype=np.uint16), (4, 1)),
        np.full((4, 12), 1 / 12, np.float32),
    )
    material = models.new_material(name="matt", model=models.MATERIAL_LAMBERT)
    node = MeshNode(
        app.world, dataclasses.replace(square(), joints=joints, weights=weights), material
    )
    turn = (0, math.sin(-0.3), 0, math.cos(-0.3))
    node.skin = MeshSkin([Transform3D((0, 0, z), turn).matrix() for z in range(12)])
    frame = app.capture()
    assert frame.depth[35:37, 47:49].mean() == pytest.approx(4.5, abs=0.01)
    assert_shows(frame.color[36, 48], 0.8 * math.cos(0.6) - 0.6 * math.sin(0.6))


def test_the_long_way_to_animate(voxolith_app):
    camera, instance = look(voxolith_app, (9, 5, 6), (0, 4, 0)), models.load(HERO).new_instance()
    spawn_two_sided(voxolith_app, instance)
    instance.play("Walk")
    voxolith_app.world.add_system(instance.update, phase=Phase.UPDATE)
    voxolith_app.step(0.3)
    assert instance.time == pytest.approx(0.3)
    assert (
        wrong_depths(
            voxolith_app.capture().depth, camera.triangle_depth(instance.posed_triangles())
        )
        <= 4
    )


def test_a_bound_mesh_is_drawn_at_its_joint_hidden_and_given_back(voxolith_app):
    app, world, camera = voxolith_app, voxolith_app.world, look(voxolith_app, (0, 3, 16), (0, 3, 0))
    card = world.spawn(
        square(), unlit(1, 0, 0, double_sided=True), Renderable3D, Transform3D((-8, 0, 0))
    )
    world.set(card, SkinBinding(node="hero", skeleton_of="Body", rigid_joint="Hand.R"))
    assert not app.capture().entity.any()
    for model in (HERO, ROOT / "assets" / "knight.glb"):
        hero = world.spawn(
            ModelNode(models.load(model), "Run"), EntityKey("hero"), Transform3D((5, 0, 0))
        )
        instance, _ = world.get(hero, ModelNode).instance, app.capture()
        rest = models.load(model).new_instance().joint_matrix("Hand.R")
        app.step(0.3)
        matrix = instance.joint_matrix("Hand.R") @ np.linalg.inv(rest)
        frame = app.capture()
        corners = (square().positions @ matrix[:3, :3].T + matrix[:3, 3])[square().indices]
        shown, depth = frame.entity == card, camera.triangle_depth(corners.reshape(2, 3, 3))
        assert shown.sum() > 5
        assert wrong_depths(frame.depth[shown], depth[shown]) <= 1
        assert frame.entity[camera.at((-8, 0, 0))] == 0
        world.despawn(hero)
        assert not app.capture().entity.any()
    world.remove(card, SkinBinding)
    assert app.capture().entity[camera.at((-8, 0, 0))] == card


def test_a_model_outlives_the_despawning_of_its_children(voxolith_app):
    app, world = voxolith_app, voxolith_app.world
    hero = world.spawn(
        ModelNode(models.load(HERO), "Run"), Transform3D((3, 0, 0)), Tint((1, 0, 0, 1))
    )
    app.frame_all()
    before = app.capture()
    world.batch_despawn(world.children(hero))
    assert hero in before.entity
    assert np.array_equal(app.capture().color, before.color)
    assert len(world.children(hero)) == 1


FLAG = ROOT / "tests" / "released" / "flag.glb"  # "Slide" moves its joint "arm" 2 along Z a second


def test_a_bound_mesh_ignores_its_parent_and_is_never_drawn_with_a_replaced_model(voxolith_app):
    app, world, flag = voxolith_app, voxolith_app.world, models.load(FLAG)
    look(app, (0, 0, 10))
    owner = world.spawn(ModelNode(flag, "Slide", time=1), EntityKey("flag"), Tint)
    mesh = square()
    mesh = dataclasses.replace(mesh, positions=mesh.positions + np.float32((0, 0, 1)))
    parent = world.spawn(Transform3D((0, 0, 4)))
    binding = SkinBinding(node="flag", skeleton_of="Flag", rigid_joint="arm")
    item = world.spawn(mesh, Renderable3D, binding, ChildOf(parent), RelativeTransform3D((0, 0, 2)))

    def assert_depth(depth):
        frame = app.capture()
        assert (frame.entity[36, 48], frame.depth[36, 48]) == (item, pytest.approx(depth, 1e-3))

    assert_depth(7)
    world.set(owner, ModelNode(models.load(FLAG, material=lambda _: None), "Slide", time=0.5))
    assert_depth(8)
    world.set(owner, ModelNode(models.load(HERO)), Transform3D((90, 0, 0)))
    assert_depth(3)


def test_a_mesh_node_with_an_instances_skin_is_moved_by_the_instance(voxolith_app):
    app, instance = voxolith_app, models.load(FLAG).new_instance()
    look(app, (0, 0, 10))
    node = MeshNode(app.world, instance.primitives[0].mesh)
    node.skin, node.transform = instance.primitives[0].skin, Transform3D((50, 0, 0))
    instance.transform = Transform3D((0, 0, 3))
    instance.sample("Slide", 1)
    assert app.capture().depth[36, 48] == pytest.approx(5, 1e-3)


def test_a_frame_drains_the_upload_queue(voxolith_app):
    model = models.load(FLAG, material=lambda _: None)
    voxolith_app.step()
    assert models.next_upload() is None and model.meshes


def test_a_pose_that_a_batch_shares_outlives_any_one_of_its_entities(voxolith_app):
    world, moved = voxolith_app.world, Transform3D((1, 2, 3)).matrix()[None]
    first, second = world.batch_spawn(2, MeshSkin(moved)).tolist()
    world.despawn(first)
    others = [MeshSkin(np.eye(4)[None]) for _ in range(4)]
    skin = world.get(second, MeshSkin)
    assert np.array_equal(skin.matrices, moved)
    twin = copy.deepcopy(skin)
    assert np.array_equal(twin.matrices, moved)
    assert len({each.pool_offset for each in (skin, twin, *others)}) == 6
