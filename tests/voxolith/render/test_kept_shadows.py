"""Still terrain stays in the shadow maps, and no change leaves a stale shadow."""

import numpy as np
import pytest
from panda3d import core as p3d

import voxolith as vx
from tecs import Disabled, Transform3D
from tecs.gfx import QUALITIES, Renderable3D, shapes
from tecs.panda import SceneNode
from tests.drawing import look

pytestmark = pytest.mark.voxolith(size=(64, 48), quality="medium")


@pytest.fixture
def app(voxolith_app, monkeypatch):
    app, voxels = voxolith_app, voxolith_app.voxels
    small = type(QUALITIES["medium"])(0, 3, 256, 2, post_effects=False)
    monkeypatch.setitem(QUALITIES, "medium", small)
    app.renderer.set_quality("medium")
    app.lighting.sun_direction = (0.6, 1, 0.3)
    voxels.fill(vx.Box((-60, -1, -60), (60, 0, 60)), voxels.palette.add("#c0c0c0"))
    voxels.fill(vx.Box((3, 0, 0), (5, 6, 2)), 1)
    look(app, (0, 9, 12))
    return app


def terrain_draws(app):
    """Count the draws of chunks into either atlas in the last frame."""
    count = 0
    for target in app.base.win.engine.windows:
        if "shadows" in target.name and target.active:
            for region in target.active_display_regions:
                for group in region.make_cull_result_graph().children:
                    count += len(group.children) if group.name == "nearest first" else 0
    return count


def a_mesh(app):
    """It is out of view, and its shadow is not."""
    return app.world.spawn(shapes.box(), Renderable3D, Transform3D((9, 20, 8), scale=(4, 1, 4)))


def a_node(app):
    card = p3d.CardMaker("card")
    card.set_frame(-2, 2, -2, 2)  # in the plane of X and Z
    return app.world.spawn(SceneNode(p3d.NodePath(card.generate())), Transform3D((9, 20, 8)))


def settle(app):
    for _ in range(4):
        app.step()


def drawn_anew(app):
    app.renderer.stage.still_casters.change_all()
    color = app.capture().color
    assert terrain_draws(app)
    return color


def assert_alike(one, other):
    assert (np.abs(one.astype(int) - other).max(axis=-1) > 8).sum() <= 2


def test_movers_cast_moving_shadows_over_terrain_that_is_drawn_once(app):
    walker = app.world.spawn(shapes.box(), Renderable3D, Transform3D((-4, 2, 3), scale=(2, 2, 2)))
    bird = app.world.spawn(shapes.box(), Renderable3D, Transform3D((0, 40, 0)))
    first = app.capture().color
    app.step()
    before = app.stats
    assert terrain_draws(app) >= 3
    settle(app)
    for step in range(1, 6):
        app.world.get_mut(walker, Transform3D).position = (-4 + step, 2, 3)
        app.world.get_mut(bird, Transform3D).position = (step, 40 + step / 3, 0)
        app.step()
        assert terrain_draws(app) == 0
    assert app.stats.draw_calls == before.draw_calls
    assert before.draw_calls < app.stats.total_draw_calls < before.total_draw_calls
    kept = app.capture().color
    assert terrain_draws(app) == 0 and (kept != first).any(axis=-1).sum() > 50
    assert_alike(kept, drawn_anew(app))


def test_with_no_movers_no_cascade_is_drawn_and_one_that_leaves_takes_its_shadow(app):
    empty = app.capture().color
    settle(app)
    assert app.stats.total_draw_calls == app.stats.draw_calls + 1  # the sky
    for make in (a_mesh, a_node):
        entity = make(app)
        with_it = app.capture().color
        assert terrain_draws(app) == 0
        assert_alike(with_it, drawn_anew(app))
        settle(app)
        app.world.despawn(entity)
        assert_alike(empty, app.capture().color)
        assert terrain_draws(app) == 0 and (with_it != empty).any(axis=-1).sum() > 20
        settle(app)


CHANGES = {
    "build": lambda app: app.voxels.fill(vx.Box((0, 12, 0), (9, 13, 6)), 1),
    "dig": lambda app: app.voxels.fill(vx.Box((3, 2, 0), (5, 6, 2)), 0),
    "sun": lambda app: setattr(app.lighting, "sun_direction", (-0.6, 1, 0.3)),
    "camera": lambda app: look(app, (20, 9, -6)),
    "distance": lambda app: setattr(app.lighting, "shadow_distance", 12),
}


def test_each_change_shows_in_its_own_frame_and_is_then_kept(app):
    for name, change in CHANGES.items():
        settle(app)
        before = app.capture().color
        assert terrain_draws(app) == 0, name
        change(app)
        app.world.update(0)  # a sync that is never drawn
        after = app.capture().color
        assert (before != after).any(axis=-1).sum() > 20, name
        assert_alike(after, drawn_anew(app))
        settle(app)
        assert_alike(after, app.capture().color)


def test_a_far_edit_leaves_the_near_cascades_kept(app):
    app.voxels.set(-160, 0, -160, 1)
    app.step()
    every = terrain_draws(app)
    settle(app)
    app.voxels.set(-158, 0, -158, 1)
    app.step()
    assert 0 < terrain_draws(app) < every


def test_hidden_voxels_leave_no_shadow(app):
    app.world.spawn(shapes.box(), Renderable3D, Transform3D((0, 0, 0), scale=(40, 0.2, 40)))
    settle(app)
    app.world.set(app.voxels_entity, Disabled)
    hidden = app.capture().color
    app.voxels = vx.BrickWorld()
    assert_alike(hidden, app.capture().color)


def test_a_moving_camera_never_makes_the_second_atlas(app):
    for step in range(6):
        look(app, (0.001 * step, 9, 12))
        app.step()
    targets = {target.name: target for target in app.base.win.engine.windows}
    assert "kept shadows" not in targets
    assert targets["shadows"].get_fb_properties().color_bits == 0


def test_plants_that_sway_are_drawn_each_frame_and_the_ground_is_not(app):
    reed = app.blocks.add("reed", color="#20a020", shape="cross", sway=0.5)
    app.voxels.fill(vx.Box((3, 6, 0), (6, 7, 5)), reed)
    app.step()
    every = terrain_draws(app)
    settle(app)
    before = app.capture().color
    app.step(0.7)
    after = app.capture().color
    assert 0 < terrain_draws(app) < every / 2 and (before != after).any()
    assert_alike(after, drawn_anew(app))


def test_the_total_counts_every_pass(voxolith_app):
    app = voxolith_app
    app.voxels.set(0, 0, 0, 1)
    look(app, (2, 3, 4))
    app.quality = "low"
    app.step()
    assert (app.stats.draw_calls, app.stats.total_draw_calls) == (1, 2)  # and the sky
    app.capture()
    assert app.stats.total_draw_calls == 3  # and ids
    app.quality = "medium"
    app.step()
    assert app.stats.total_draw_calls == 5  # two cascades hold it all; and tone mapping
    assert app.stats == type(app.stats)(1, 6, app.stats.uploaded_bytes)
