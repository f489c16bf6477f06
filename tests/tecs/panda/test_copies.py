"""Automatic instancing: what is drawn, in how many draws, and what is uploaded for it."""

import gc
import weakref

import numpy as np
import pytest

import tecs
from tecs import Disabled, Transform3D
from tecs.gfx import Bounds3D, DrawOptions, MeshMaterial, Renderable3D, Tint, models, shapes
from tests.drawing import assert_shows, look, spawn_box, sun_only, unlit, wrong_depths

pytestmark = pytest.mark.voxolith(size=(160, 90), quality="low")


@tecs.component
class Marked:
    pass


def field(app, count):
    places = np.random.default_rng(0).uniform(-20, 20, (count, 3))
    look(app, (0, 0, 90))
    return app.world.batch_spawn(count, shapes.box(), Renderable3D, Transform3D(places))


def test_one_draw_for_a_mesh_and_material_across_archetypes(voxolith_app):
    app, entities = voxolith_app, field(voxolith_app, 300)
    app.world.batch_set(entities[::3], Marked)
    app.world.batch_set(entities[::5], Tint((1, 0, 0, 1)))
    app.step()
    assert (app.stats.draw_calls, app.stats.triangles) == (1, 3600)
    app.world.batch_set(entities[:10], unlit(1, 1, 1))
    app.world.set(int(entities[20]), Transform3D((0, 0, 500)))  # behind the camera
    app.step()
    assert (app.stats.draw_calls, app.stats.triangles) == (2, 3588)
    app.world.batch_despawn(entities)
    assert not app.capture().entity.any()
    assert (app.stats.draw_calls, app.stats.triangles) == (0, 0)


def test_a_still_scene_uploads_nothing_and_one_mover_little(voxolith_app):
    app, entities = voxolith_app, field(voxolith_app, 5000)
    movers = app.world.new_query(Renderable3D, Transform3D)

    def uploaded(rows):
        for archetype in movers:
            archetype.get_mut(Transform3D).position[rows] += 0.01
        app.world.update(0)
        return app.stats.uploaded_bytes

    app.step()
    app.step()
    assert app.stats.uploaded_bytes == 0
    assert uploaded(slice(0)) == 0
    everything = uploaded(slice(None))
    assert everything >= 5000 * 48
    assert 0 < uploaded(4321) < everything / 10
    app.world.set(int(entities[4321]), Transform3D((0, 0, 80)))
    frame = app.capture()
    assert (frame.entity[45, 80], frame.depth[45, 80]) == (entities[4321], pytest.approx(9.5))


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_match_a_plain_model(voxolith_app, seed):
    """The table is patched, grown, shrunk and rebased; the picture must follow a dict of boxes."""
    app, world, rng = voxolith_app, voxolith_app.world, np.random.default_rng(seed)
    colors = [(1, 1, 1), (1, 0.5, 0.1), (0.2, 0.4, 1)]
    materials, boxes = [unlit(*color) for color in colors], {}
    world.batch_spawn(3000 * seed, shapes.box(), Renderable3D, Transform3D((0, 5e3, 0)))

    def placed():
        return rng.uniform(-7, 7, 3), rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3)

    for _ in range(12):
        for _ in range(rng.choice([1, 3, 90])):
            action, entity = rng.integers(9), int(rng.choice([*boxes, 0]))
            if action < 3 or not entity:
                (at, size), paint = placed(), rng.integers(3)
                entity = spawn_box(app, at, materials[paint], scale=size)
                boxes[entity] = {"at": at, "size": size, "paint": paint, "tint": 1, "shown": True}
            elif action == 3:
                world.despawn(entity)
                del boxes[entity]
            elif action == 4:
                at, size = placed()
                world.set(entity, Transform3D(at, scale=size))
                boxes[entity] |= {"at": at, "size": size}
            elif action == 5:
                boxes[entity]["paint"] = rng.integers(3)
                world.set(entity, materials[boxes[entity]["paint"]])
            elif action == 6:
                boxes[entity]["tint"] = tint = rng.random()
                world.set(entity, Tint((tint, tint, tint, 1)))
            elif action == 7:
                world.remove(entity, Tint)
                boxes[entity]["tint"] = 1
            else:
                shown = boxes[entity]["shown"] = not boxes[entity]["shown"]
                (world.remove if shown else world.set)(entity, Disabled)
        if rng.random() < 0.3:
            look(app, (4000, 0, 0))
            world.update(0)
        camera = look(app, (rng.uniform(-9, 9), 3, 15), far=100)
        shown = {entity: box for entity, box in boxes.items() if box["shown"]}
        depths = [
            camera.box_depth(b["at"] - b["size"] / 2, b["at"] + b["size"] / 2)
            for b in shown.values()
        ]
        depths = np.array([np.full((90, 160), 1e9), *depths])
        frame, nearest = app.capture(), depths.argmin(axis=0)
        agree = frame.entity == np.array([0, *shown])[nearest]
        assert (~agree).sum() <= 12
        assert wrong_depths(np.minimum(frame.depth, 1e9), depths.min(axis=0)) <= 12
        paints = np.array(
            [(0, 0, 0), *(np.multiply(colors[b["paint"]], b["tint"]) for b in shown.values())]
        )
        if (solid := agree & (nearest > 0)).any():
            assert_shows(frame.color[solid], paints[nearest[solid]])


def test_copies_that_only_move_enter_and_leave_the_view_of_a_still_camera(voxolith_app):
    app, rng = voxolith_app, np.random.default_rng(5)
    look(app, (0, 0, 90))
    entities = app.world.batch_spawn(300, shapes.box(), Renderable3D, Transform3D)
    (archetype,) = app.world.new_query(Renderable3D)
    for _ in range(12):
        rows = rng.choice(len(entities), rng.choice([1, 3, 200]), replace=False)
        archetype.get_mut(Transform3D).position[rows, 2] = rng.choice([-9, 0, 200], len(rows))
        app.step()
        in_front = np.count_nonzero(archetype.get(Transform3D).position[:, 2] < 90)
        assert app.stats.triangles == 12 * in_front


def test_mirrored_and_plain_copies_are_lit_alike(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 6))
    sun_only(app, (0, 0.6, 0.8))
    matt = models.new_material(name="matt", model=models.MATERIAL_LAMBERT)
    for x, scale in ((-2, (1, 1, 1)), (0, (-1, 1, 1)), (2, (1, 1, -1))):
        spawn_box(app, (x, 0, 0), matt, scale=scale)
    frame = app.capture()
    assert app.stats.draw_calls == 2
    for x in (-2, 0, 2):
        assert frame.depth[camera.at((x, 0, 0.5))] == pytest.approx(5.5)
        assert_shows(frame.color[camera.at((x, 0, 0.5))], (0.8, 0.8, 0.8))


def test_turned_boxes_match_their_triangles(voxolith_app):
    camera, rng = look(voxolith_app, (1, 2, 7)), np.random.default_rng(5)
    corners, triangles = shapes.box().positions[shapes.box().indices], []
    for _ in range(8):  # some reach into the picture from outside it
        at, turn, size = (
            rng.uniform(-6, 6, 3) * (1.5, 1, 0.2),
            rng.normal(size=4),
            rng.uniform(1, 4, 3),
        )
        voxolith_app.world.spawn(shapes.box(), Renderable3D, Transform3D(at, turn, size))
        axis, w, points = *np.split(turn / np.linalg.norm(turn), [3]), corners * size
        triangles.append(points + 2 * np.cross(axis, np.cross(axis, points) + w * points) + at)
    expected = camera.triangle_depth(np.reshape(triangles, (-1, 3, 3)))
    assert wrong_depths(voxolith_app.capture().depth, expected) <= 6


def test_blended_copies_are_sorted_and_have_no_id(voxolith_app):
    app = voxolith_app
    red, blue = unlit(1, 0, 0, 0.5, alpha_mode="blend"), unlit(0, 0, 1, 0.5, alpha_mode="blend")
    walls = [spawn_box(app, (0, 0, z), unlit(0, 1, 0)) for z in (-9, 9)]
    for z, material in ((2, red), (-2, red), (4, blue), (0, blue)):
        spawn_box(app, (0, 0, z), material)
    for side, wall, color in ((1, 0, (5, 1, 10)), (-1, 1, (10, 1, 5))):
        look(app, (0, 0, 7 * side))
        frame = app.capture()
        assert_shows(frame.color[45, 80], np.divide(color, 16))
        assert frame.entity[45, 80] == walls[wall]
    look(app, (0, 0, 50), (0, 0, 99))
    app.step()
    assert app.stats.draw_calls == 0


def test_given_bounds_decide_culling_and_broken_transforms_draw_nothing(voxolith_app):
    app = voxolith_app
    look(app, (0, 0, 5))
    box = spawn_box(app, (0, 0, 0), Bounds3D((0, 100, 0), 1))
    spawn_box(app, (np.nan, 0, 0))
    assert not app.capture().entity.any()
    app.world.set(box, Bounds3D(radius=1))
    assert set(np.unique(app.capture().entity)) == {0, box}
    app.world.set(box, DrawOptions(max_draw_distance=4.9))
    assert not app.capture().entity.any()


def test_a_material_that_is_no_longer_drawn_is_let_go(voxolith_app):
    material = MeshMaterial("brief")
    box, gone = spawn_box(voxolith_app, (0, 0, 0), material), weakref.ref(material)
    voxolith_app.step()
    voxolith_app.world.despawn(box)
    del material
    for _ in range(70):
        voxolith_app.world.update(0)
    gc.collect()
    assert gone() is None
    again = spawn_box(voxolith_app, (0, 0, 0), unlit(0, 0, 1))
    frame = voxolith_app.capture()
    assert_shows(frame.color[frame.entity == again], (0, 0, 1))


def test_interpolated_entities_are_drawn_between_fixed_steps(voxolith_app):
    app = voxolith_app
    look(app, (0, 0, 10))
    box = spawn_box(app, (0, 0, 0), tecs.Interpolated)

    def advance(dt):
        app.world.get_mut(box, Transform3D).position += (0, 0, 1)

    app.world.add_system(advance, phase=tecs.Phase.FIXED_UPDATE)
    app.step(2.25 / 60)
    assert app.capture().depth[45, 80] == pytest.approx(9.5 - 1.25, abs=1e-3)
