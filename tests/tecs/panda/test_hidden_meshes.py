"""Meshes and lights that code or a file hides, and swapped materials."""

import numpy as np
import pytest
from pytest import approx

from tecs import AssetError, Disabled, Transform3D, World, gfx
from tecs.gfx import Crowd, MeshMaterial, ModelNode, PointLight3D, Renderable3D, models
from tests.corpus import CORPUS, needs_corpus
from tests.drawing import look, spawn_box, sun_only, unlit
from tests.tecs.gfx import gltf_files as g

QUAD = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, -1, 0), (1, 1, 0), (-1, 1, 0)]
VISIBLE = "extensions/KHR_node_visibility/visible"


def armory():
    """Red squares at x = 0, 3 and 6: a body, and in its hand a sword with a lamp and a shield."""
    file = g.File()
    red = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}, "doubleSided": True}
    file.add("materials", name="paint", extensions={"KHR_materials_unlit": {}}, **red)
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    file.node(name="Body", mesh=file.mesh(QUAD, name="Cube.1", material=0), children=[1])
    file.node(name="Hand", children=[2, 3])
    plate = file.mesh(QUAD, name="Plate", material=0)
    file.node(name="Sword", mesh=plate, translation=[3, 0, 0], children=[4])
    file.node(name="Shield", mesh=plate, translation=[6, 0, 0])
    file.node(name="Lamp", extensions={"KHR_lights_punctual": {"light": 0}})
    return file


def set_visible(file, node, visible):
    file.json["nodes"][node].setdefault("extensions", {})["KHR_node_visibility"] = {
        "visible": visible
    }


def point_at(file, pointer, times, values, dtype="uint8"):
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    keys = {"input": file.accessor(times), "output": file.accessor(values, dtype)}
    channel = {"sampler": 0, "target": target}
    file.add("animations", samplers=[keys | {"interpolation": "STEP"}], channels=[channel])


@pytest.fixture
def model(tmp_path):
    return models.load(armory().save(tmp_path))


@pytest.fixture
def world():
    world = World()
    gfx.plugin(world)
    return world


def seen(world):
    """Where the meshes that are drawn stand, and the number of lights that shine."""
    meshes = world.gather(world.new_query(Renderable3D).entities(), Transform3D)
    return sorted(meshes.position[:, 0].tolist()), world.new_query(PointLight3D).count()


def test_a_hidden_mesh_leaves_the_picture_ids_picks_shadows_and_bounds(voxolith_app, model):
    app, world = voxolith_app, voxolith_app.world
    sun_only(app, (0, 0.6, 0.8))
    wall = spawn_box(app, (3, 0, -4.5), scale=(30, 30, 1))
    one, other = (world.spawn(ModelNode(model), Transform3D((0, y, 0))) for y in (0, 6))
    camera = look(app, (3, 0, 20), (3, 0, 0))
    before = app.capture()
    world.get(one, ModelNode).instance.hide("Shield")
    world.get(other, ModelNode).instance.set_material("Sword", unlit(0, 1, 0))
    after = app.capture()
    shield, shadow, lit = camera.at((6, 0, 0)), camera.at((6, -3, -4)), camera.at((6, -6, -4))
    assert (before.entity[shield], after.entity[shield]) == (one, wall)
    assert app.pick(*shield[::-1]).entity == wall and after.depth[shield] == approx(24, abs=0.02)
    assert after.entity[camera.at((6, 6, 0))] == after.entity[camera.at((3, 6, 0))] == other
    assert before.color[shadow][0] < 60 and after.color[shadow] == approx(after.color[lit], abs=12)
    colors = [after.color[camera.at(p)].tolist() for p in ((3, 6, 0), (6, 6, 0), (3, 0, 0))]
    assert colors == [[0, 255, 0], [255, 0, 0], [255, 0, 0]]
    world.batch_despawn([wall, other])
    world.refresh()
    assert gfx.extents_of(world).of(world).hi[0] == 4
    assert world.get(one, ModelNode).instance.posed_triangles()[..., 0].max() == 4


def test_a_node_takes_all_beneath_it_and_the_last_call_wins(world, model):
    instance = world.get(world.spawn(ModelNode(model)), ModelNode).instance
    assert model.mesh_names == ("Body", "Sword", "Shield")
    for call, expected in [
        (lambda: instance.hide("Hand"), ([0], 0)),
        (lambda: instance.show("Sword"), ([0, 3], 1)),
        (lambda: instance.hide("Cube.1", "Lamp"), ([3], 0)),
        (lambda: instance.show("Plate"), ([3, 6], 0)),
        (instance.reset_meshes, ([0, 3, 6], 1)),
    ]:
        call()
        world.update(0)
        assert seen(world) == expected
    with pytest.raises(ValueError, match=r"'Axe'\. It has: Body, Sword, Shield"):
        instance.hide("Sword", "Axe")
    with pytest.raises(ValueError, match=r"no material named 'gold'\. It has: 'paint'"):
        instance.set_material("Sword", None, replacing="gold")
    assert all(primitive.visible for primitive in instance.primitives)


def test_looks_outlast_disabling_lost_parts_copies_and_snapshots(world, model):
    gold, node = models.new_material(name="gold", metallic=1), ModelNode(model)
    node.instance.hide("Sword")
    node.instance.set_material("Shield", gold, replacing="paint")
    first, second = world.batch_spawn(2, node)

    def check():
        world.update(0)
        assert seen(world) == ([0, 0, 6, 6], 0)
        worn = world.gather(world.new_query(Renderable3D).entities(), MeshMaterial)
        assert sorted(material.name for material in worn) == ["gold", "gold", "paint", "paint"]

    check()
    world.set(first, Disabled)
    Crowd(world, [first]).show("Cube.1")
    world.update(0)
    assert seen(world) == ([0, 6], 0)
    world.remove(first, Disabled)
    check()
    world.batch_despawn(world.children(second))
    check()
    world.load_snapshot(world.save_snapshot())
    check()
    Crowd(world, [first, second]).set_material("Shield", None)
    world.update(0)
    assert set(world.gather(world.new_query(Renderable3D).entities(), MeshMaterial)) == {
        *model.materials
    }


def test_a_part_that_the_game_disabled_itself_stays_so(world, model):
    one, other = world.batch_spawn(2, ModelNode(model))
    world.update(0)
    world.batch_set(world.children(one), Disabled)
    world.get(other, ModelNode).instance.hide("Shield")
    world.update(0)
    assert seen(world) == ([0, 3], 1)


def test_bound_primitives_follow_too(world, model):
    instance, gold = model.new_instance(), models.new_material(name="gold")
    instance.hide("Sword")
    for index, p in enumerate(instance.primitives):
        instance.bind(world, index, world.spawn(p.transform, p.mesh, p.material, Renderable3D))
    assert seen(world)[0] == [0, 6] and [p.visible for p in instance.primitives] == [
        True,
        False,
        True,
    ]
    instance.show("Sword")
    instance.set_material("Sword", gold)
    worn = world.gather(world.new_query(Renderable3D).entities(), MeshMaterial).tolist()
    assert worn.count(gold) == 1 and len(worn) == 3 and instance.primitives[1].material is gold


def test_a_file_hides_a_node_and_all_beneath_it(world, tmp_path, caplog):
    file = armory()
    file.json["extensionsUsed"] = file.json["extensionsRequired"] = ["KHR_node_visibility"]
    set_visible(file, 1, False)
    set_visible(file, 2, True)
    entity = world.spawn(ModelNode(models.load(file.save(tmp_path))))
    world.update(0)
    assert seen(world) == ([0], 0) and not caplog.records
    world.get(entity, ModelNode).instance.show("Sword")
    world.update(0)
    assert seen(world) == ([0, 3], 1)
    set_visible(file, 1, "no")
    with pytest.raises(AssetError, match="node 1: visible must be true or false"):
        models.load(file.save(tmp_path))


@pytest.mark.parametrize("mixed", [False, True])
def test_a_clip_shows_and_hides_a_node(world, tmp_path, caplog, mixed):
    file = armory()
    point_at(file, f"/nodes/2/{VISIBLE}", [0, 0.5, 1, 2], [1, 0, 7, 7])
    point_at(file, "/nodes/3/translation", [0], [(9, 0, 0)], "float32")
    point_at(file, "/materials/0/alphaCutoff", [0], [1], "float32")
    model = models.load(file.save(tmp_path))
    assert "channels that move no node" in caplog.text
    instance = world.get(world.spawn(ModelNode(model, 0)), ModelNode).instance
    if mixed:
        instance.add_layer("unused")
    for dt, expected in [(0.25, 1), (0.25, 0), (0.49, 0), (0.02, 1), (1.6, 0)]:
        world.update(dt)
        assert seen(world) == (([0, 3, 6], 1) if expected else ([0, 6], 0))
    instance.play(1)
    world.update(0)
    assert seen(world) == ([0, 3, 9], 1)
    borrower = models.load(armory().save(tmp_path)).with_clips(model).new_instance()
    borrower.sample(0, 0.75)
    assert [p.visible for p in borrower.primitives] == [True, False, True]


@needs_corpus
def test_the_knight_holds_one_sword():
    knight = models.load(CORPUS / "gltf/files/KayKit_Knight/Knight.glb")
    instance = knight.new_instance()
    instance.hide("handslot.l", "handslot.r")
    instance.show("2H_Sword")
    shown = np.compress([p.visible for p in instance.primitives], knight.mesh_names)
    assert [name for name in shown if not name.startswith("Knight_")] == ["2H_Sword"]


def test_a_crowd_stays_one_draw_whatever_its_members_do(voxolith_app, model):
    app, calls = voxolith_app, []
    places = Transform3D(np.arange(8)[:, None] * (0, 3, 0))
    crowd = Crowd(app, app.world.batch_spawn(8, ModelNode(model), places))
    crowd.hide("Body")
    crowd.show("Plate")
    look(app, (3, 10, 40), (3, 10, 0))
    for _ in range(2):
        app.step()
        calls.append((app.stats.draw_calls, app.stats.triangles))
        crowd[::2].hide("Sword")
        crowd[:3].look_at("Shield", (20, 0, 20))
    assert calls == [(1, 32), (1, 24)]
