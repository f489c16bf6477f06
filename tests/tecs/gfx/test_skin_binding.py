"""`SkinBinding` through its whole life, judged by what the renderer is asked to draw."""

import numpy as np
import pytest

from tecs import Disabled, Transform3D, World, gfx
from tecs.ecs import EntityKey
from tecs.gfx import Mesh, ModelNode, SkinBinding, SkinBindingDropped, models
from tecs.gfx._components import BoundSkin
from tests.tecs.gfx import gltf_files as g
from tests.tecs.gfx.gltf_files import TRIANGLE, assert_close

FILE = g.character()
SWAPPED = g.character(("hand", "spine", "hip", "arm"), seed=1)
PLACE = Transform3D((3, -2, 5), g.turn((1, 2, 3), 0.9), (2, 2, 2))
JOINTS = [(2, 0, 0, 0), (0, 1, 0, 0), (1, 1, 1, 1)]
WEIGHTS = [(1, 0, 0, 0), (1, 3, 0, 0), (0, 0, 0, 0)]
TARGET = {"node": "hero", "skeleton_of": "Body"}


def cloth(points=TRIANGLE):
    vertices = np.zeros((len(points), 12))
    vertices[:, :3], vertices[:, 5] = points, 1
    return models.new_mesh(name="cloth", vertices=vertices, indices=range(len(points)))[0]


class Scene:
    def __init__(self, folder):
        self.folder, self.world, self.events = folder, World(), []
        gfx.plugin(self.world)
        self.world.observe(SkinBindingDropped, self.events.append)
        self.hero = self.spawn_hero(FILE)
        binding = SkinBinding(**TARGET, joints=JOINTS, weights=WEIGHTS)
        self.item = self.world.spawn(cloth(), Transform3D((9, 9, 9)), binding)

    def node(self, file):
        return ModelNode(models.load(file.save(self.folder)), "Walk")

    def spawn_hero(self, file):
        return self.world.spawn(self.node(file), EntityKey("hero"), PLACE)

    def drawn(self, dt=0.0):
        self.world.update(dt)
        bound = self.world.get(self.item, BoundSkin)
        return None if bound.mesh is None else g.drawn(bound.mesh, None, bound.skin)[0]

    def assert_dropped(self, code, skeleton_of="Body"):
        self.world.update(0)
        assert self.events == [SkinBindingDropped(self.item, code, "hero", skeleton_of)]
        assert not any(self.world.has(self.item, kind) for kind in (SkinBinding, BoundSkin))
        assert self.world.get(self.item, Transform3D) == Transform3D((9, 9, 9))


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


def palette(file, time):
    posed = g.node_matrices(file, g.pose_at(file, 0, time), PLACE)
    matrices = posed @ np.linalg.inv(g.node_matrices(file))
    return {node["name"]: matrix for node, matrix in zip(file.json["nodes"], matrices, strict=True)}


def want(file, time, points=TRIANGLE):
    m = palette(file, time)
    matrices = m["hand"], 0.25 * m["hip"] + 0.75 * m["arm"], PLACE.matrix()
    return [(matrix @ (*point, 1))[:3] for matrix, point in zip(matrices, points, strict=True)]


def test_weighted_and_loose_vertices(scene):
    assert_close(scene.drawn(0.3), want(FILE, 0.3))
    assert_close(scene.drawn(0.3), want(FILE, 0.6))
    world = scene.world
    assert world.get(scene.item, BoundSkin).mesh.positions is world.get(scene.item, Mesh).positions


def test_loose_vertices_lie_where_the_bind_pose_has_them(scene):
    file, tilt = g.character(), Transform3D(rotation=g.turn((1, 0, 0), 1), scale=(0.1, 0.1, 0.1))
    file.node(children=[0, 4], rotation=tilt.rotation.tolist(), scale=tilt.scale.tolist())
    scene.world.set(scene.hero, scene.node(file))
    assert_close(scene.drawn(0.3)[2], (PLACE.matrix() @ tilt.matrix() @ (*TRIANGLE[2], 1))[:3])


def test_a_rigid_joint_is_found_by_name(scene):
    scene.world.set(scene.item, SkinBinding(node="hero", skeleton_of="BodyMesh", rigid_joint="arm"))
    for file in (FILE, SWAPPED):
        scene.world.set(scene.hero, scene.node(file))
        matrix = palette(file, 0.4)["arm"]
        assert_close(scene.drawn(0.4), TRIANGLE @ matrix[:3, :3].T + matrix[:3, 3])


def test_a_replaced_model_is_bound_again_by_name(scene):
    scene.drawn()
    for file in (SWAPPED, FILE, SWAPPED):
        scene.world.set(scene.hero, scene.node(file))
        assert_close(scene.drawn(0.3), want(file, 0.3))


def test_a_missing_name_drops_it(scene, caplog):
    scene.drawn()
    scene.world.set(scene.hero, scene.node(g.character(("hip", "arm", "claw"))))
    scene.assert_dropped("target-unmatched")
    assert len(caplog.records) == 1 and "'hand'" in caplog.text


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("target-unmatched", {"rigid_joint": "tail"}),
        ("target-unmatched", {"rigid_joint": "arm", "skeleton_of": "prop"}),
        ("invalid-input", {"joints": np.full(12, 3), "weights": np.ones(12)}),
        ("invalid-input", {"joints": JOINTS * 2, "weights": WEIGHTS * 2}),
    ],
)
def test_what_does_not_fit_is_dropped(scene, code, options):
    scene.drawn()
    scene.world.set(scene.item, SkinBinding(**TARGET | options))
    scene.assert_dropped(code, options.get("skeleton_of", "Body"))


def test_it_is_hidden_while_the_node_is_absent(scene):
    scene.drawn()
    scene.world.set(scene.hero, Disabled)
    assert scene.drawn() is None
    scene.world.despawn(scene.hero)
    assert scene.drawn() is None
    saved = scene.world.save_snapshot()
    scene.spawn_hero(FILE)
    assert_close(scene.drawn(0.3), want(FILE, 0.3))
    scene.world.load_snapshot(saved)
    assert scene.drawn() is None
    scene.spawn_hero(SWAPPED)
    assert_close(scene.drawn(0.3), want(SWAPPED, 0.3))
    scene.world.load_snapshot(scene.world.save_snapshot())
    assert_close(scene.drawn(0.3), want(SWAPPED, 0.6))
    assert not scene.events


@pytest.mark.parametrize("rigid", [False, True])
def test_a_new_mesh_must_keep_the_vertex_count(scene, rigid):
    scene.drawn()
    scene.world.set(scene.item, cloth(TRIANGLE * 2))
    assert_close(scene.drawn(0.3), want(FILE, 0.3, TRIANGLE * 2))
    if rigid:
        scene.world.set(scene.item, SkinBinding(**TARGET, rigid_joint="arm"))
        scene.drawn()
    scene.world.set(scene.item, cloth(np.tile(TRIANGLE, (2, 1))))
    scene.assert_dropped("invalid-input")


def test_removing_or_despawning_ends_it_quietly(scene):
    world = scene.world
    twin = world.spawn(world.get(scene.item, Mesh), world.get(scene.item, SkinBinding))
    scene.drawn()
    assert world.get(twin, BoundSkin).mesh is world.get(scene.item, BoundSkin).mesh
    world.remove(scene.item, SkinBinding)
    world.despawn(twin)
    world.update(0.1)
    assert world.new_query(BoundSkin).count() == 0 and not scene.events


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"joints": JOINTS},
        {"joints": JOINTS, "weights": WEIGHTS, "rigid_joint": "arm"},
        {"joints": JOINTS, "weights": WEIGHTS[:2]},
        {"joints": [0, 1, 2], "weights": [1, 0, 0]},
        {"joints": [0, 0, 0, -1], "weights": [1, 0, 0, 0]},
        {"joints": [0, 0, 0, 0.5], "weights": [1, 0, 0, 0]},
        {"joints": [0, 0, 0, 65536], "weights": [1, 0, 0, 0]},
        {"joints": [0, 0, 0, 0], "weights": [1, -1, 0, 0]},
        {"joints": [0, 0, 0, 0], "weights": [np.nan, 0, 0, 0]},
    ],
)
def test_bad_arguments_raise_at_the_call(options):
    with pytest.raises(ValueError):
        SkinBinding(**TARGET, **options)


def test_a_copy_of_the_authored_positions_moves_as_the_mesh_itself(scene):
    file = g.character()
    del file.json["meshes"][1]["primitives"][0]["targets"], file.json["nodes"][4]["weights"]
    del file.json["animations"][1], file.json["animations"][0]["channels"][3]
    joints, weights = np.tile(np.uint16([2, 1, 0, 0]), 6), np.tile(np.float32([1, 3, 0, 0]) / 4, 6)
    streams = file.json["meshes"][1]["primitives"][0]["attributes"]
    streams["JOINTS_0"] = file.accessor(joints.reshape(6, 4), "uint16")
    streams["WEIGHTS_0"] = file.accessor(weights.reshape(6, 4))
    streams["WEIGHTS_1"] = file.accessor(np.zeros((6, 4)))
    scene.world.set(scene.hero, node := scene.node(file))
    binding = SkinBinding(**TARGET, joints=joints, weights=weights)
    scene.world.set(scene.item, cloth(node.model.authored_positions("Body")), binding)
    assert_close(scene.drawn(0.3), g.triangles(file, g.pose_at(file, 0, 0.3), PLACE)[1])


def test_a_rigid_joint_that_the_next_model_lacks_drops_it(scene):
    scene.world.set(scene.item, SkinBinding(**TARGET, rigid_joint="hand"))
    assert scene.drawn() is not None
    scene.world.set(scene.hero, scene.node(g.character(("hip", "arm", "claw"))))
    scene.assert_dropped("target-unmatched")
