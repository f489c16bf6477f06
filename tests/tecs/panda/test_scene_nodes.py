"""Ordinary Panda3D content in a `SceneNode`."""

import math

import numpy as np
import pytest
from panda3d import core as p3d

from tecs import Disabled, Transform3D
from tecs.gfx import DrawOptions, ModelNode, Tint, models
from tecs.panda import SceneNode
from tests.corpus import ROOT
from tests.drawing import assert_shows, look, spawn_box, sun_only, wrong_depths

pytestmark = pytest.mark.voxolith(size=(128, 96), quality="low")
HERO = ROOT / "assets" / "hero.glb"
WHITE = 0.96 + 0.04 / 4  # a rough white surface that faces both the sun and the eye


def card():
    """A card that stands in Panda3D's XZ plane, 2 wide and 3 tall, facing its -Y."""
    maker = p3d.CardMaker("card")
    maker.set_frame(-1, 1, 0, 3)
    return p3d.NodePath(maker.generate())


def test_it_stands_upright_follows_its_entity_and_goes_with_it(voxolith_app):
    app, camera, shared = voxolith_app, look(voxolith_app, (0, 1, 9), (0, 1, 0)), card()
    one = app.world.spawn(SceneNode(shared), Transform3D((-3, 0, 0)))
    two = app.world.spawn(SceneNode(shared), Transform3D((3, 0, 0), scale=(-1, 0.5, 1)))
    expected = [
        camera.box_depth((-4, 0, -1e-4), (-2, 3, 0)),
        camera.box_depth((2, 0, -1e-4), (4, 1.5, 0)),
    ]
    assert wrong_depths(app.capture().depth, np.min(expected, axis=0)) == 0
    assert (app.stats.draw_calls, app.stats.triangles) == (2, 4)
    app.world.get_mut(one, Transform3D).position = (0, 0, 2)
    app.world.set(two, Disabled)
    frame, hit = app.capture(), app.pick(64, 48)
    assert set(np.unique(frame.entity)) == {0, one}
    assert (hit.entity, hit.position[2], *hit.normal) == pytest.approx((one, 2, 0, 0, 1), abs=1e-4)
    app.world.set(one, DrawOptions(is_pickable=False))
    assert app.pick(64, 48) is None
    app.world.set(one, Transform3D(scale=(0, 0, 0)))
    assert not app.capture().entity.any()
    app.world.despawn(one)
    app.world.remove(two, Disabled)
    assert set(np.unique(app.capture().entity)) == {0, two}
    assert shared.get_transform().is_identity()


def test_colours_textures_and_tints_are_lit(voxolith_app):
    app, node = voxolith_app, card()
    look(app, (0, 1.5, 9), (0, 1.5, 0))
    sun_only(app)
    entity = app.world.spawn(SceneNode(node))
    assert_shows(app.capture().color[48, 64], WHITE)
    image, texture = p3d.PNMImage(2, 2), p3d.Texture()
    image.fill_val(188, 188, 188)
    texture.load(image)
    node.set_texture(texture)
    node.set_color(1, 0.5, 1, 1)
    app.world.mark_component_dirty(entity, SceneNode)
    app.world.set(entity, Tint((1, 1, 0.2, 1)))
    assert_shows(app.capture().color[48, 64], 0.96 * 0.503 * np.array([1, 0.5, 0.2]) + 0.01)


@pytest.mark.voxolith(quality="medium")
def test_it_casts_shadows(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 10))
    sun_only(app, (-0.6, 0, 0.8))
    spawn_box(
        app,
        (0, 0, -4.5),
        models.new_material(name="w", model=models.MATERIAL_LAMBERT),
        scale=(30, 30, 1),
    )
    entity = app.world.spawn(SceneNode(card()))
    assert_shows(app.capture().color[camera.at((3, 1.5, -4))], 0)
    app.world.set(entity, DrawOptions(casts_shadow=False))
    assert_shows(app.capture().color[camera.at((3, 1.5, -4))], 0.8)


def test_transparent_content_blends_and_has_no_id(voxolith_app):
    app, node = voxolith_app, card()
    look(app, (0, 1.5, 9), (0, 1.5, 0))
    sun_only(app)
    wall = spawn_box(app, (0, 1.5, -2), Tint((0, 0, 0, 1)))
    node.set_color(1, 1, 1, 0.5)
    node.set_transparency(True)
    app.world.spawn(SceneNode(node))
    frame = app.capture()
    assert frame.entity[48, 64] == wall
    assert_shows(frame.color[48, 64], (WHITE + 0.01) / 2)


def test_an_actor_from_panda3d_gltf_is_skinned_on_the_gpu_and_lit_like_our_own(voxolith_app):
    import gltf
    from direct.actor.Actor import Actor

    app, camera = voxolith_app, look(voxolith_app, (8, 5, 6), (0, 4, 0))
    ours = app.world.spawn(ModelNode(models.load(HERO)))
    reference, instance = app.capture(), app.world.get(ours, ModelNode).instance
    app.world.set(ours, Disabled)
    actor = Actor(p3d.NodePath(gltf.load_model(p3d.Filename.from_os_specific(str(HERO)))))
    entity = app.world.spawn(SceneNode(actor))
    frame = app.capture()
    both = (frame.entity == entity) & (reference.entity == ours)
    assert both.sum() > 800
    assert wrong_depths(frame.depth, reference.depth) <= 4
    assert np.abs(frame.color[both].astype(int) - reference.color[both]).mean() < 2

    actor.loop("Walk")
    app.step(0.25)
    walking = app.capture()
    errors = []
    for time in np.arange(0.23, 0.32, 1 / 60):  # panda3d-gltf resamples, and shows keys early
        instance.sample("Walk", time)
        errors.append(
            wrong_depths(walking.depth, camera.triangle_depth(instance.posed_triangles()), 0.01)
        )
    assert min(errors) < 40 < 200 < wrong_depths(walking.depth, frame.depth, 0.01)
    drawn = app.renderer._post.region.make_cull_result_graph()
    formats = [
        g.get_vertex_data().format
        for p in p3d.NodePath(drawn).find_all_matches("**/+GeomNode")
        for g in p.node().get_geoms()
    ]
    assert any(f.animation.animation_type == p3d.GeomEnums.AT_hardware for f in formats)
    actor.cleanup()
    assert math.isinf(app.capture().depth.min())


def test_it_takes_only_a_node_path():
    for value in (None, "panda.egg", p3d.NodePath()):
        with pytest.raises(TypeError, match="NodePath"):
            SceneNode(value)
