"""The axes and turning methods of transforms, against rotation matrices."""

import math

import numpy as np
import pytest
from pytest import approx

from tecs import ChildOf, FlatQuery, RelativeTransform3D, Transform3D, World
from tecs.cameras import yaw_and_pitch
from tecs.support.quaternion import from_axis_angle, to_matrix

COUNT = 30


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.fixture
def many(rng):
    """Rotations of any length, mirrored and far from the origin."""
    return Transform3D(rng.normal(1e9, 5, (COUNT, 3)), rng.normal(size=(COUNT, 4)), (2, -1, 3))


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def angle_between(first, second):
    trace = (to_matrix(first) * to_matrix(second)).sum(axis=(-1, -2))
    return np.arccos(np.clip((trace - 1) / 2, -1, 1))


def test_the_axes_are_the_columns_of_the_rotation(many):
    axes = np.stack([many.right, many.up, many.front], axis=-1)
    assert axes == approx(to_matrix(many.rotation)) and (many.forward == -many.front).all()
    for still in (Transform3D(), Transform3D(rotation=(0, 0, 0, 0))):
        assert (still.forward.tolist(), still.right.tolist()) == ([0, 0, -1], [1, 0, 0])


def test_forward_is_where_a_camera_looks_and_a_turn_goes_left():
    camera = Transform3D.looking_at((1, 2, 3), (4, 2, 7))
    assert camera.forward == approx((0.6, 0, 0.8)) and camera.right == approx((-0.8, 0, 0.6))
    yaw, _ = yaw_and_pitch(camera)
    camera.turn(0.5)
    camera.turn(0.25, (1, 0, 0), local=True)
    assert yaw_and_pitch(camera) == approx((yaw + 0.5, 0.25))


@pytest.mark.parametrize("local", [False, True])
def test_turning_about_an_axis(many, rng, local):
    axes, angles = rng.normal(size=(COUNT, 3)), rng.normal(0, 4, COUNT)
    before, turn = to_matrix(many.rotation), to_matrix(from_axis_angle(axes, angles))
    many.turn(angles, axes, local=local)
    assert to_matrix(many.rotation) == approx(before @ turn if local else turn @ before, abs=1e-6)


def test_look_at_agrees_with_looking_at(many, rng):
    targets, ups = many.position + rng.normal(size=(COUNT, 3)), rng.normal(size=(COUNT, 3))
    many.look_at(targets, ups)
    rows = zip(many.position, targets, ups, strict=True)
    expected = [Transform3D.looking_at(*row).rotation for row in rows]
    assert to_matrix(many.rotation) == approx(to_matrix(expected), abs=1e-6)
    many.look_at(targets, model=True)
    assert many.front == approx(unit(targets - many.position), abs=1e-6)
    assert many.right[:, 1] == approx(0, abs=1e-6) and (many.up[:, 1] > 0).all()


def test_looking_straight_down_keeps_the_heading_and_at_itself_changes_nothing():
    at = Transform3D((1, 2, 3))
    at.turn(math.pi / 2)
    for _ in range(2):
        at.look_at((1, -9, 3))
        assert at.forward == approx((0, -1, 0), abs=1e-6) and at.up == approx((-1, 0, 0), abs=1e-6)
    before = at.rotation.copy()
    at.look_at(at.position)
    at.turn_towards(at.position, 1.0)
    at.face((1, 50, 3))
    assert at.rotation == approx(before)


def test_turn_towards_takes_the_shortest_way_at_its_rate(many, rng):
    targets, limits = many.position + rng.normal(size=(COUNT, 3)), rng.uniform(0, 3, COUNT)
    goal, before = Transform3D(many.position), many.rotation.copy()
    goal.look_at(targets)
    whole = angle_between(before, goal.rotation)
    many.turn_towards(targets, limits)
    assert angle_between(before, many.rotation) == approx(np.minimum(whole, limits), abs=1e-5)
    left = angle_between(many.rotation, goal.rotation)
    assert left == approx(np.maximum(whole - limits, 0), abs=1e-5)
    assert (left > 0.1).any() and (left < 1e-5).any()


def test_it_turns_level_to_a_target_straight_behind():
    at = Transform3D()
    at.turn_towards((0, 0, 5), math.pi / 2)
    assert abs(at.forward[0]) == approx(1) and at.up == approx((0, 1, 0))


def test_face_turns_a_model_about_the_vertical_only(many, rng):
    way, tilt = rng.normal(size=(COUNT, 3)), many.up[:, 1]
    many.face(many.position + way)
    assert unit(many.front[:, ::2]) == approx(unit(way[:, ::2]), abs=1e-4)
    assert many.up[:, 1] == approx(tilt, abs=1e-6)
    zombie = Transform3D()
    zombie.face((-1, 7, -1), 0.5)
    assert zombie.front == approx((-math.sin(0.5), 0, math.cos(0.5)))


@pytest.mark.parametrize(
    "turn",
    [
        lambda at: at.turn(2, (1, 2, 3)),
        lambda at: at.look_at((1e9, 1e9, 1e9), (1, 1, 0)),
        lambda at: at.turn_towards((1e9, 1e9, 1e9), 1, model=True),
        lambda at: at.face((1e9, 1e9, 1e9), 1),
    ],
)
def test_values_views_and_columns_agree_and_a_turn_counts_as_a_write(many, turn):
    world = World()
    ids = world.batch_spawn(COUNT, many)
    (archetype,) = query = world.new_query(Transform3D)
    start = world.gather(ids, Transform3D)
    turn(many)

    def one_by_one():
        for entity in ids:
            turn(world.get_mut(entity, Transform3D))

    def flat():
        with FlatQuery(query).edit(Transform3D) as at:
            turn(at)

    for way in (one_by_one, flat, lambda: turn(archetype.get_mut(Transform3D))):
        world.batch_set(ids, start)
        writes = archetype.write_count(Transform3D)
        way()
        assert archetype.get(Transform3D).forward == approx(many.forward, abs=1e-6)
        assert archetype.write_count(Transform3D) > writes
    assert world.get(ids[3], Transform3D).up == approx(many.up[3], abs=1e-6)
    for read_only in (world.get(ids[0], Transform3D), archetype.get(Transform3D)):
        with pytest.raises(AttributeError, match="get_mut"):
            turn(read_only)


def test_a_child_turns_in_its_parents_space():
    world = World()
    tank = world.spawn(Transform3D)
    turret = world.spawn(ChildOf(tank), RelativeTransform3D)
    world.get_mut(tank, Transform3D).turn(math.pi / 2)
    world.get_mut(turret, RelativeTransform3D).turn(math.pi / 2)
    world.refresh()
    assert world.get(turret, Transform3D).forward == approx((0, 0, 1), abs=1e-6)


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        (lambda at: at.turn(math.nan), "angle must be finite"),
        (lambda at: at.turn(1, (0, 0, 0)), "axis must be a direction"),
        (lambda at: at.turn([1, 2]), "angle takes shape"),
        (lambda at: at.look_at((math.inf, 0, 0)), "target and position must be finite"),
        (lambda at: at.look_at(7), "target takes shape"),
        (lambda at: at.look_at((1, 0, 0), (math.nan, 0, 0)), "up must be a direction"),
        (lambda at: at.turn_towards((1, 0, 0), -1), "max_angle"),
        (lambda at: at.face((1, 0, 0), math.nan), "max_angle"),
    ],
)
def test_nonsense_is_refused_and_changes_nothing(many, turn, message):
    for at in (Transform3D(), many):
        before = at.rotation.copy()
        with pytest.raises(ValueError, match=message):
            turn(at)
        assert (at.rotation == before).all()
