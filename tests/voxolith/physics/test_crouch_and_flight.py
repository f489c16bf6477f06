"""Crouching and flying, for any character and for the player."""

import numpy as np
import pytest
from pytest import approx

from tecs import Transform3D
from tecs.cameras import FirstPersonController
from tests.physics import Sandbox
from tests.walking import GROUNDS, build, spawn, track
from voxolith import Box, Character, Collider, Liquid, Player, RigidBody, characters_in


@pytest.fixture
def app():
    return Sandbox()


def state(app, entity):
    return app.world.get(entity, Character)


@pytest.mark.parametrize("ground", GROUNDS)
def test_it_is_lower_and_slower_and_stands_up_only_where_there_is_room(app, ground):
    build(app, ground, (2, 3, -3), (4, 4, 3))
    tall = spawn(app, walk=(4, 0, 0), height=4)
    walker = spawn(app, walk=(4, 0, 0), height=4, crouch=True, crouch_pace=0.5)
    assert np.diff(track(app, walker, 1).feet[-9:, 0]) * 60 == approx(2)
    assert app.position(tall)[0] == approx(1.7) and state(app, walker).box_height == 3
    assert characters_in(app.world, Box((0, 3, 0), (9, 4, 1))).tolist() == [tall]
    app.world.get_mut(walker, Character).crouch = False
    while (x := app.position(walker)[0]) < 5:
        app.play(1 / 60)
        assert state(app, walker).crouching == (x < 4.299) and app.position(walker)[1] == 0
    assert state(app, walker).box_height == 4


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("corner", [(0, 0, 0), (-3_000_000, 40, 1_000_000)])
def test_a_crowd_that_crouches_never_leaves_a_ragged_platform(ground, corner):
    app, rng = Sandbox(at=corner), np.random.default_rng(3)
    tiles = np.argwhere(rng.random((6, 1, 6)) < 0.6) + corner
    for tile in tiles:
        build(app, ground, tile, tile + 1)
    for tile in tiles[:3]:
        build(app, ground, tile + (1, 1, 1), tile + (2, 4, 2))  # walls to slide along
    tiles = tiles[[not (tile == tiles[:3] + (1, 0, 1)).all(axis=1).any() for tile in tiles]]
    starts = (tiles + (0.5, 1, 0.5)).repeat(2, axis=0)
    crowd = app.world.batch_spawn(len(starts), Character(crouch=True), Transform3D(starts))
    app.play(1 / 60)
    for _ in range(5):
        characters = app.world.gather(crowd, Character)
        characters.walk = rng.normal(0, 12, starts.shape)
        app.world.batch_set(crowd, characters)
        app.play(0.4)
    ends = app.world.gather(crowd, Transform3D).position
    assert ends[:, 1] == approx(starts[:, 1], abs=1e-6, rel=0)
    assert app.world.gather(crowd, Character).on_ground.all()
    assert np.median(np.linalg.norm(ends - starts, axis=1)) > 1


@pytest.mark.parametrize("ground", GROUNDS)
def test_it_leans_over_an_edge_walks_along_it_and_can_jump_off(app, ground):
    build(app, ground, (0, 0, -9), (1, 5, 9))
    walker = spawn(app, (0.5, 5, 0), walk=(4, 0, 2), crouch=True)
    x, y, z = track(app, walker, 2).feet[-1]
    assert 1.27 < x <= 1.3 and y == approx(5) and z == approx(2 * 2 * 0.35, abs=0.1)
    app.world.get_mut(walker, Character).jump = True
    assert track(app, walker, 1.5).feet[-1, 1] == 0


def test_it_crouches_down_slabs_and_stops_at_the_edge_of_one(app):
    slab = app.voxels.blocks.add("slab", shape="slab")
    app.fill((0, 0, 0), (1, 2, 1))
    app.voxels.set(1, 1, 0, slab)
    app.voxels.set(2, 0, 0, slab(half="top"))
    feet, on_ground = track(app, spawn(app, (0.5, 2, 0.5), walk=(6, 0, 0), crouch=True), 2)
    assert on_ground.all() and feet[-1] == approx((3.29, 1, 0.5), abs=0.015)


def test_it_keeps_to_the_edge_of_a_platform_that_moves(app):
    raft = app.world.spawn(
        Collider.box((2, 1, 2)), RigidBody(kinematic=True), Transform3D((0, 5, 0))
    )
    walker = spawn(app, (0, 5.5, 0), walk=(-4, 0, 0), crouch=True)
    app.world.get_mut(raft, RigidBody).velocity = (3, 0, 1)
    assert track(app, walker, 2).on_ground.all()
    assert app.position(walker) - app.position(raft) == approx((-1.29, 0.5, 0), abs=0.03)


@pytest.mark.parametrize("ground", GROUNDS)
def test_a_flier_hovers_follows_walk_and_still_collides(app, ground):
    build(app, ground, (-9, 9, -9), (9, 10, 9))
    bird = spawn(app, (0, 3, 0), flying=True)
    assert (track(app, bird, 0.3).feet == (0, 3, 0)).all()
    app.world.get_mut(bird, Character).walk = (1, 6, -2)
    feet, on_ground = track(app, bird, 1.5)
    assert (feet[20] - feet[19]) * 60 == approx((1, 6, -2)) and feet[-1, 1] == approx(7.2)
    app.world.get_mut(bird, Character).flying = False
    assert not on_ground.any() and track(app, bird, 1).feet[-1, 1] == 0


def test_liquids_and_ladders_do_not_hold_a_flier(app):
    app.fill((0, 0, 0), (6, 9, 1), app.voxels.blocks.add("water", liquid=Liquid(period=1e6)))
    app.fill((6, 0, 0), (12, 9, 1), app.voxels.blocks.add("vine", shape="cross", climbable=True))
    feet = track(app, spawn(app, (0.5, 3, 0.5), walk=(9, 0, 0), flying=True), 1.2).feet
    assert np.diff(feet[10:], axis=0) * 60 == approx(np.tile((9, 0, 0), (61, 1)))


def test_without_its_options_a_player_has_no_new_actions(app):
    before, player = app.input.bindings, app.world.spawn(Player)
    for control in ("c", "control", "f", "pad_b", "pad_y"):
        app.input.press(control)
    app.play(0.1)
    assert app.input.bindings == before and not {"crouch", "fly"} & before.keys()
    assert not (state(app, player).crouching or state(app, player).flying)
    app.world.get_mut(player, Character).crouch = True  # so the field is the game's
    app.play(0.1)
    assert state(app, player).crouching


@pytest.mark.parametrize("control", ["crouch", "c", "control", "pad_b"])
def test_a_player_crouches_while_the_control_is_held_and_its_eye_follows(app, control):
    player, eyes = app.world.spawn(Player(can_crouch=True)), []
    app.world.set(app.camera, FirstPersonController(player))
    app.play(0.1)
    for change in (app.input.press, app.input.release):
        change(control)
        for _ in range(15):
            app.play(1 / 60)
            eyes.append(app.position(app.camera)[1])
    assert (eyes[14], eyes[29]) == approx((1.62 * 0.75, 1.62)) and np.abs(np.diff(eyes)).max() < 0.1


@pytest.mark.parametrize(("fly", "up", "down"), [("f", "space", "c"), ("pad_y", "pad_a", "pad_b")])
def test_a_player_flies(app, fly, up, down):
    player = app.world.spawn(Player(can_fly=True, can_crouch=True, fly_speed=5))
    app.world.set(app.camera, Transform3D.looking_at((0, 0, 0), (1, -1, 0)))
    app.input.tap(fly)
    for held, velocity in [
        ((up, "sprint"), (0, 20, 0)),
        (("move_forward",), (5, 0, 0)),
        ((down,), (0, -5, 0)),
        ((), (0, 0, 0)),
    ]:
        for name in held:
            app.input.press(name)
        app.play(0.5)
        assert state(app, player).velocity == approx(velocity, abs=1e-5)
        assert not state(app, player).crouching
        app.input.release_all()
    app.input.tap(fly)
    assert track(app, player, 1.5).on_ground[-1]


def test_options_come_and_go_and_leave_the_games_bindings_alone(app):
    app.input.bind("crouch", "x")
    player = app.world.spawn(Player)
    app.world.set(player, Player(can_crouch=True, can_fly=True))
    app.input.press("x")
    for name in ("crouching", "flying"):
        app.play(0.1)
        assert getattr(state(app, player), name) and app.input.bindings["crouch"] == ("x",)
        app.world.set(player, Player(can_fly=name == "crouching"))
        app.play(0.1)
        assert not getattr(state(app, player), name)
        app.input.tap("fly")


def test_an_action_is_known_as_soon_as_a_player_has_its_option(app):
    player = app.world.spawn(Player)
    with pytest.raises(ValueError, match="no control or action 'fly'"):
        app.input.tap("fly")
    app.world.get_mut(player, Player).can_crouch = True
    assert not app.input.down("crouch")
    app.world.get_mut(player, Player).can_fly = True
    app.input.tap("fly")
    app.play(0.1)
    assert state(app, player).flying


def test_a_snapshot_keeps_it_crouched_under_a_roof(app):
    app.fill((-9, 3, -9), (9, 4, 9))
    walker = spawn(app, height=4, crouch=True, walk=(1, 0, 0))
    app.world.get_mut(walker, Character).crouch = False
    app.world.load_snapshot(app.world.save_snapshot())
    assert not track(app, walker, 0.2).feet[:, 1].any() and state(app, walker).crouching


@pytest.mark.parametrize(
    ("kind", "name", "bad"),
    [
        (Character, "crouch_scale", 0),
        (Character, "crouch_scale", 1.5),
        (Character, "crouch_pace", np.nan),
        (Character, "takeoff_velocity", (np.inf, 0, 0)),
        (Player, "fly_speed", np.nan),
    ],
)
def test_a_bad_setting_raises_once(app, kind, name, bad):
    with pytest.raises(ValueError, match=name):
        kind(**{name: bad})
    player = app.world.spawn(Player, Character(flying=True))
    setattr(app.world.get_mut(player, kind), name, bad)
    with pytest.raises(ValueError, match=f"{player} had {name}"):
        app.play(1 / 60)
    assert not track(app, player, 0.1).feet.any()
