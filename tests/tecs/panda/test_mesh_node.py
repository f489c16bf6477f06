"""Each property of `MeshNode`, in the picture."""

import math

import numpy as np
import pytest
from PIL import Image

from tecs import Transform3D
from tecs.gfx import DrawOptions, Mesh, MeshInstances, MeshNode, MeshSkin, Tint, models, shapes
from tests.drawing import assert_shows, look, spawn_box, square, sun_only, unlit, wrong_depths

pytestmark = pytest.mark.voxolith(size=(160, 90), quality="low")
shadowed = pytest.mark.voxolith(quality="medium")
FORWARD = [(0, 0, 1)] * 4


def matt():
    return models.new_material(name="matt", model=models.MATERIAL_LAMBERT)


def moved(*offset):
    return Transform3D(offset).matrix()


def skinned_square(**options):
    return square(joints=[(0, 0, 0, 0)] * 4, weights=[(1, 0, 0, 0)] * 4, **options)


def depth(app):
    return app.capture().depth[45, 80]


@pytest.fixture
def app(voxolith_app):
    look(voxolith_app, (0, 0, 10))
    return voxolith_app


def test_defaults(app):
    node = MeshNode(app.world, shapes.box())
    assert (node.casts_shadow, node.is_pickable, node.morph_normals) == (True, True, False)
    assert (node.tag, node.instances, node.skin) == (None, None, None)
    assert (node.max_draw_distance, len(node.levels_of_detail), node.uv_rotation) == (
        math.inf,
        0,
        0,
    )
    assert (list(node.uv_offset), list(node.uv_scale), len(node.morph_weights)) == (
        [0, 0],
        [1, 1],
        0,
    )
    assert node.material.base_color == (1, 1, 1, 1)


def test_mesh_and_material(app):
    sun_only(app, color=(0.5, 0.5, 0.5))
    node = MeshNode(app.world, shapes.box(), unlit(1, 0, 0))
    assert_shows(app.capture().color[45, 80], (1, 0, 0))
    node.material = None
    assert_shows(app.capture().color[45, 80], 0.5 * (0.96 + 0.04 / 4))
    node.mesh = None
    assert (depth(app), node.local_bounds) == (math.inf, None)
    node.mesh, node.transform = square(), Transform3D((0, 0, 2), scale=(3, 3, 3))
    assert depth(app) == pytest.approx(8)
    assert np.array_equal(node.local_bounds, [(-1, -1, 0), (1, 1, 0)])
    assert app.world.get(node.entity, Mesh) is node.mesh


def test_properties_are_components_even_while_changes_wait(app):
    with app.world.defer():
        node = MeshNode(app.world, shapes.box())
        node.casts_shadow, node.max_draw_distance, node.tag = False, 50, "door"
        node.levels_of_detail.add(shapes.plane(), 30)
        node.levels_of_detail.add(shapes.sphere(), 20)
        assert (node.casts_shadow, node.mesh, node.tag) == (False, shapes.box(), "door")
    assert app.world.get(node.entity, DrawOptions) == DrawOptions(False, True, 50)
    assert list(node.levels_of_detail) == [(shapes.sphere(), 20), (shapes.plane(), 30)]
    app.world.set(node.entity, DrawOptions(is_pickable=False))
    assert (node.casts_shadow, node.is_pickable) == (True, False)


def test_tag_and_is_pickable(app):
    front, back = MeshNode(app.world, shapes.box()), MeshNode(app.world, square())
    front.tag = payload = {"opens": True}
    assert app.pick(80, 45).tag is payload
    front.is_pickable = False
    assert (app.pick(80, 45).entity, app.pick(80, 45).tag) == (back.entity, None)
    assert app.capture().entity[45, 80] == front.entity


def test_instances_are_one_draw_with_tints_under_the_node(app):
    camera, node = look(app, (0, 0, 10)), MeshNode(app.world, shapes.box(), unlit(1, 1, 0.5))
    node.instances = copies = MeshInstances(3)
    copies.position[:, 0], copies.tint[:, :3], copies.scale[2] = (-2, 0, 2), np.eye(3), (1, 2, 1)
    node.transform = Transform3D((0, 1, 0), scale=(2, 1, 1))
    app.world.set(node.entity, Tint((0.5, 1, 1, 1)))
    frame = app.capture()
    assert (app.stats.draw_calls, app.stats.triangles) == (1, 36)
    boxes = [
        ((-5, 0.5, -0.5), (-3, 1.5, 0.5)),
        ((-1, 0.5, -0.5), (1, 1.5, 0.5)),
        ((3, 0, -0.5), (5, 2, 0.5)),
    ]
    assert wrong_depths(frame.depth, np.min([camera.box_depth(*box) for box in boxes], 0)) <= 2
    for x, color in ((-4, (0.5, 0, 0)), (0, (0, 1, 0)), (4, (0, 0, 0.5))):
        row, column = camera.at((x, 1, 0.5))
        assert_shows(frame.color[row, column], color)
        assert frame.entity[row, column] == app.pick(column, row).entity == node.entity

    copies.position[1] = (0, -1, 3)
    assert (depth(app), app.stats.uploaded_bytes) == (math.inf, 0)
    node.invalidate_instances()
    assert depth(app) == pytest.approx(6.5)
    node.transform = Transform3D((0, 1, 1))
    assert depth(app) == pytest.approx(5.5)
    node.instances = MeshInstances(0)
    assert not app.capture().entity.any()
    node.instances, node.transform = None, Transform3D()
    assert depth(app) == pytest.approx(9.5)


def test_a_blended_set_takes_one_depth(app):
    node = MeshNode(app.world, square(), unlit(1, 0, 0, 0.5, alpha_mode="blend"))
    node.instances = MeshInstances(2)
    node.instances.position[:, 2] = (-4, 2)
    MeshNode(app.world, square(), unlit(0, 0, 1, 0.5, alpha_mode="blend"))
    spawn_box(app, (0, 0, -9), unlit(0, 0, 0))
    assert_shows(app.capture().color[45, 80], (0.375, 0, 0.5))
    assert app.stats.draw_calls == 3


def test_levels_and_draw_distance_are_chosen_for_each_copy_from_its_bounds(app):
    def strip(triangles):  # its bounds are centred on (0, 0, -5)
        corners = [(x, y, -5, 0, 0, 1, 1, 0, 0, 1, 0, 0) for x, y in ((-1, -1), (1, -1), (0, 1))]
        return models.new_mesh(name="strip", vertices=corners, indices=[0, 1, 2] * triangles)[0]

    node, rng = MeshNode(app.world, strip(10_000)), np.random.default_rng(1)
    node.instances = copies = MeshInstances(60)
    copies.position[:] = rng.uniform((-3, -2, -60), (3, 2, 0), (60, 3))
    node.levels_of_detail.add(strip(1), 45)
    node.levels_of_detail.add(strip(100), 25)
    node.max_draw_distance = 65
    for z in (10, 18):
        look(app, (0, 0, z))
        app.step()
        distances = np.linalg.norm(copies.position - (0, 0, 5 + z), axis=1)
        counts = np.histogram(distances, (0, 25, 45, 65))[0]
        assert counts.all() and counts.sum() < 60
        assert (app.stats.draw_calls, app.stats.triangles) == (3, counts @ (10_000, 100, 1))
    node.levels_of_detail.clear()
    app.step()
    assert app.stats.triangles == counts.sum() * 10_000


@shadowed
@pytest.mark.parametrize("far", ["level", "hidden", "copies"])
def test_the_full_mesh_casts_the_shadow_at_any_distance(app, far):
    camera, node = look(app, (0, 0, 10)), MeshNode(app.world, square())
    sun_only(app, (-0.6, 0, 0.8))
    spawn_box(app, (0, 0, -4.5), matt(), scale=(30, 30, 1))
    node.levels_of_detail.add(shapes.sphere(), 1)
    node.max_draw_distance = math.inf if far == "level" else 2
    node.instances = MeshInstances(1) if far == "copies" else None
    frame = app.capture()
    assert (node.entity in frame.entity) == (far == "level")
    assert frame.entity[camera.at((0.8, 0.8, 0))] != node.entity
    assert_shows(frame.color[camera.at((3.7, 0.7, -4))], 0)
    node.casts_shadow = False
    assert_shows(app.capture().color[camera.at((3.7, 0.7, -4))], 0.8)


def test_levels_are_neither_skinned_nor_morphed(app):
    node = MeshNode(app.world, skinned_square(morph_targets=[FORWARD]))
    node.skin, node.morph_weights = MeshSkin([moved(0, 0, 2)]), [1]
    assert depth(app) == pytest.approx(7)
    node.levels_of_detail.add(node.mesh, 3)
    assert (depth(app), app.pick(80, 45).distance) == pytest.approx((10, 10), abs=1e-2)


@pytest.mark.parametrize(
    ("weights", "z"),
    [([], 0), ([0.5], 0.5), ([1, 1], 3), ([0, 1, 9, 9, 9], 2), ([2.5, -3], -3.5), (None, 0)],
)
def test_morph_weights_short_long_and_unclamped(app, weights, z):
    node = MeshNode(app.world, square(morph_targets=[FORWARD, np.multiply(FORWARD, 2)]))
    node.morph_weights = [1, 1]
    app.step()
    node.morph_weights = weights
    assert depth(app) == pytest.approx(10 - z)
    assert app.pick(80, 45).position[2] == pytest.approx(z)


def test_morph_weights_apply_on_assignment_and_move_the_bounds(app):
    node, weights = MeshNode(app.world, square(morph_targets=[[(-50, 0, 0)] * 4])), np.zeros(1)
    node.transform, node.morph_weights = Transform3D((50, 0, 0)), weights
    weights[0] = node.morph_weights[0] = 1
    assert depth(app) == math.inf
    node.morph_weights = weights
    assert depth(app) == pytest.approx(10)


def test_morph_normals(app):
    sun_only(app, (0.6, 0, 0.8))
    tilt = [[(0, 0, -x) for x in (-1, 1, 1, -1)]]
    node = MeshNode(app.world, square(morph_targets=tilt), matt())
    node.morph_weights = [0.75]
    assert_shows(app.capture().color[45, 80], 0.8)
    node.morph_normals = True
    assert_shows(app.capture().color[45, 80], 1)
    node.mesh = square(morph_targets=tilt, morph_normal_targets=[[(-1, 0, 0)] * 4])
    assert_shows(app.capture().color[45, 80], 0.64 - 0.36)  # its own normals win


def test_a_skin_is_shared_and_the_transform_does_nothing(app):
    camera, skin = look(app, (0, 0, 10)), MeshSkin([moved(-3, 0, 0), moved(3, 0, 0)])
    second = square(joints=[(0, 1, 0, 0)] * 4, weights=[(1, 3, 0, 0)] * 4)
    body, robe = MeshNode(app.world, skinned_square()), MeshNode(app.world, second)
    assert app.capture().entity[45, 80]  # weights without a skin do nothing
    body.skin = robe.skin = skin
    body.transform = Transform3D((900, 0, 0), scale=(-2, 1, 1))
    for y in (0, 3):
        skin.matrices = [moved(-3, y, 0), moved(3, y, 0)]
        frame = app.capture()
        assert [frame.entity[camera.at((x, y, 0))] for x in (-3, 0, 1.5)] == [
            body.entity,
            0,
            robe.entity,
        ]
    robe.mesh = square()  # nor does a skin without weights
    assert app.capture().entity[45, 80] == robe.entity


def test_copies_of_a_skinned_mesh_move_its_pose(app):
    camera, node = look(app, (2000, 0, 10), (2000, 0, 0)), MeshNode(app.world, skinned_square())
    node.skin, node.instances = MeshSkin([moved(2000, 0, 0)]), MeshInstances(2)
    node.instances.position[:, 0] = (-3, 3)
    frame = app.capture()
    assert [frame.entity[camera.at((x, 0, 0))] for x in (1997, 2000, 2003)] == [
        node.entity,
        0,
        node.entity,
    ]


def test_forty_uv_phases_take_one_draw(app, tmp_path):
    ramp = np.zeros((256, 256, 3), np.uint8)
    ramp[..., 1], ramp[..., 0] = np.indices((256, 256))
    Image.fromarray(ramp).save(tmp_path / "ramp.png")
    material = unlit(1, 1, 1, base_map=tmp_path / "ramp.png")
    object.__setattr__(material.base_map, "uv_transform", (0.2, 0, 0.1, 0, 0.2, 0))
    camera, mesh, rng, expected = look(app, (0, 0, 10)), square(), np.random.default_rng(4), {}
    for i in range(40):
        node, at = MeshNode(app.world, mesh, material), np.array([i % 8 * 2 - 7, i // 8 * 2 - 4, 0])
        node.transform = Transform3D(at)
        node.uv_offset, node.uv_scale = rng.uniform(0.4, 0.6, 2), rng.uniform(0.3, 1, 2)
        node.uv_rotation = angle = rng.uniform(-3, 3)
        x, y, _ = camera.eye + 10 * camera.rays()[camera.at(at)] - at
        u, v = (0.2 * (x + 1) / 2 + 0.1, 0.2 * (1 - y) / 2) * node.uv_scale
        turned = (
            u * math.cos(angle) + v * math.sin(angle),
            v * math.cos(angle) - u * math.sin(angle),
        )
        expected[camera.at(at)] = (turned + node.uv_offset) * 256 - 0.5
    frame = app.capture()
    assert app.stats.draw_calls == 1
    assert max(np.abs(frame.color[at][:2] - value).max() for at, value in expected.items()) < 2.5


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("mesh", "box", TypeError),
        ("material", shapes.box(), TypeError),
        ("instances", 5, TypeError),
        ("uv_offset", (1, 2, 3), ValueError),
        ("uv_scale", [(1, 2)] * 2, ValueError),
        ("uv_rotation", math.nan, ValueError),
        ("max_draw_distance", -1, ValueError),
        ("morph_weights", [math.inf], ValueError),
        ("skin", MeshSkin([np.eye(4)]), ValueError),
        ("cast_shadow", False, AttributeError),
    ],
)
def test_bad_values_raise_and_change_nothing(app, name, value, error):
    node = MeshNode(app.world, square(joints=[(2, 0, 0, 0)] * 4, weights=[(1, 0, 0, 0)] * 4))
    before = app.capture()
    with pytest.raises(error):
        setattr(node, name, value)
    assert np.array_equal(app.capture().color, before.color)


def test_bad_instances_levels_and_skins(app, caplog):
    with pytest.raises(ValueError, match="count"):
        MeshInstances(-1)
    with pytest.raises(ValueError, match="position"):
        MeshInstances(3).position = np.zeros((4, 3))
    node = MeshNode(app.world, square(joints=[(2, 0, 0, 0)] * 4, weights=[(1, 0, 0, 0)] * 4))
    with pytest.raises(ValueError, match="distance"):
        node.levels_of_detail.add(shapes.box(), math.nan)
    app.world.set(node.entity, MeshSkin([moved(0, 0, 5)]))
    assert depth(app) == pytest.approx(10)
    assert "more joints" in caplog.text


def test_a_tag_is_never_looked_at(app):
    class Touchy:
        __eq__ = __hash__ = __bool__ = __len__ = __copy__ = None

    node = MeshNode(app.world, square())
    for tag in (Touchy(), ["a", "b"], np.zeros(3)):
        node.tag = tag
        app.step()
        assert app.pick(80, 45).tag is node.tag is tag


def test_an_unlit_material_shows_its_base_colour_and_its_emission(app):
    sun_only(app, (0, 0, -1))
    MeshNode(app.world, square(), unlit(0.25, 0.5, 0, emissive=(0.25, 0, 0.125)))
    assert_shows(app.capture().color[45, 80], (0.5, 0.5, 0.125))


def test_rebuilt_morph_normals_are_averaged_across_edges(app):
    sun_only(app, (0.6, 0, 0.8))
    corners = [(x, y, 0, 0, 0, 1, 1, 0, 0, 1, 0, 0) for x in (-4, 0, 4) for y in (-4, 4)]
    ridge = [[(0, 0, 3 * (corner[0] == 0)) for corner in corners]]
    indices = [0, 2, 3, 0, 3, 1, 2, 4, 3, 4, 5, 3]
    mesh, _ = models.new_mesh(name="roof", vertices=corners, indices=indices, morph_targets=ridge)
    node = MeshNode(app.world, mesh, matt())
    node.morph_weights, node.morph_normals = [1], True
    row = app.capture().color[45, :, 0].astype(int)
    assert abs(row[80] - row[79]) < 5 and row[108] - row[51] > 80
