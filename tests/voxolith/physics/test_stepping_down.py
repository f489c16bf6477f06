"""Characters stay on the ground down stairs, and fall down everything else."""

import numpy as np
import pytest
from pytest import approx

from tecs import Time, Transform3D
from tecs.cameras import FirstPersonController
from tests.physics import Sandbox
from tests.walking import GROUNDS, build, spawn, track
from voxolith import Character, CharacterHooks, Role, RoleMaterial


@pytest.fixture
def app():
    return Sandbox()


@pytest.mark.parametrize("upper", GROUNDS)
@pytest.mark.parametrize("lower", ["voxels", "colliders"])
def test_it_stays_on_the_ground_down_steps_of_any_kind(app, upper, lower):
    for x in range(6):
        build(app, (upper, lower)[x % 2], (x, 0, -9), (x + 1, 6 - x, 9))
    walker = spawn(app, (0.5, 6, 0), walk=(6, 0, 2))
    feet, on_ground = track(app, walker, 1.5)
    assert on_ground.all() and feet[-1, 0] > 8
    assert feet[:, 1] == approx(np.maximum(6 - np.floor(feet[:, 0] - 0.299), 0))


@pytest.mark.parametrize(("rate", "speed"), [(60, 4.5), (240, 4.5), (60, 45), (10, 7.5)])
def test_it_takes_stairs_at_any_speed_and_rate(app, rate, speed):
    app.world.resources[Time].fixed_step = 1 / rate
    stairs = app.voxels.blocks.add("stairs", shape="stairs")
    app.fill((0, 0, 0), (1, 5, 1))
    for x in range(1, 6):
        app.voxels.set(x, 5 - x, 0, stairs(facing="-x"))
    walker = spawn(app, (0.5, 5, 0.5), walk=(speed, 0, 0), step_height=0.5, acceleration=1e4)
    feet, on_ground = track(app, walker, 9 / speed)
    assert on_ground.all() and feet[-1, 1] == 0


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize(("drop", "step_height"), [(2, 1), (1, 0.9), (1, 0)])
def test_it_falls_down_a_drop_that_it_could_not_climb(app, ground, drop, step_height):
    build(app, ground, (0, 0, 0), (1, drop, 1))
    walker = spawn(app, (0.5, drop, 0.5), walk=(4, 0, 0), step_height=step_height)
    feet, on_ground = track(app, walker, 1)
    assert (~on_ground).sum() == approx(60 * (2 * drop / 28) ** 0.5, abs=1.5) and feet[-1, 1] == 0


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("roof", [9, 3])
def test_a_jump_off_a_step_is_not_cut_short(app, ground, roof):
    build(app, ground, (0, 0, 0), (1, 1, 1))
    build(app, ground, (0, roof, 0), (9, roof + 1, 1))
    walker = spawn(app, (1.29, 1, 0.5), walk=(4, 0, 0), height=1.9)
    app.world.get_mut(walker, Character).jump = True
    feet, on_ground = track(app, walker, 1)
    assert feet[:, 1].max() == approx(min(1 + 8.6**2 / 56, roof - 1.9), abs=0.01)
    assert np.diff(feet[:, 1]).min() > -0.2 and not on_ground[:15].any()


@pytest.mark.parametrize("speed", [0, 2])
def test_it_falls_when_the_ground_is_dug_from_under_it(app, speed):
    app.fill((-5, 0, -5), (5, 1, 5))
    walker = spawn(app, (0.5, 1, 0.5), walk=(speed, 0, 0))
    app.play(0.2)
    app.fill((-5, 0, -5), (5, 1, 5), 0)
    assert track(app, walker, 0.1).feet[:, 1] == approx(1 - 14 * (np.arange(1, 7) / 60) ** 2)


@pytest.mark.parametrize("ground", ["voxels", "blocks"])
def test_it_is_not_put_on_the_bed_of_a_pool(app, ground):
    water = app.voxels.palette.add(Role("water", "#36c", material=RoleMaterial(liquid=True)))
    app.fill((1, 0, -3), (9, 1, 3), water)
    build(app, ground, (0, 0, 0), (1, 1, 1))
    heights = track(app, spawn(app, (0.5, 1, 0.5), walk=(4, 0, 0)), 1).feet[:, 1]
    assert np.diff(heights).min() > -0.2 and heights[-1] < 0.3


def test_hooks_see_a_step_down_and_may_change_it(app):
    def wind(step):
        step.motion[:, 2] += 0.01

    app.world.resources[CharacterHooks].limits.append(wind)
    app.fill((0, 0, -5), (1, 1, 5))
    feet, on_ground = track(app, spawn(app, (0.5, 1, 0), walk=(4, 0, 0)), 0.5)
    assert on_ground.all() and set(feet[:, 1]) == {0, 1} and np.diff(feet[:, 2]) == approx(0.01)
    assert feet[:, 1] == approx(np.where(feet[:, 0] < 1.3, 1, 0))


@pytest.mark.parametrize("ground", ["voxels", "blocks"])
def test_a_high_step_height_does_not_bar_a_doorway(app, ground):
    build(app, ground, (2, 0, -3), (9, 1, 3))
    build(app, ground, (2, 3, -3), (9, 9, 3))
    assert track(app, spawn(app, walk=(4, 0, 0), step_height=2), 1).feet[-1, 0] > 4


def test_the_eye_eases_down_a_step_and_keeps_up_with_a_fall(app):
    app.fill((0, 0, 0), (1, 30, 1))
    app.fill((1, 0, 0), (3, 29, 1))
    walker, eyes, feet = spawn(app, (0.5, 30, 0.5), walk=(4, 0, 0)), [], []
    app.world.set(app.camera, FirstPersonController(walker))
    for _ in range(120):
        feet.append(app.position(walker)[1])  # it is drawn a step behind
        app.play(1 / 60)
        eyes.append(app.world.get(app.camera, Transform3D).position[1])
    assert np.diff(eyes[:40]).min() > -0.2 and eyes[39] == approx(30.62)
    assert eyes[40:] == approx(np.add(feet[40:], 1.62)) and feet[-1] < 15


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("name", ["velocity", "ground_velocity", "takeoff_velocity"])
def test_any_speed_takes_it_off_an_edge_and_leaves_it_in_the_world(app, ground, name):
    build(app, ground, (0, 0, 0), (1, 3, 1))
    walker = spawn(app, (0.5, 3, 0.5), step_height=256)
    setattr(app.world.get_mut(walker, Character), name, (1e30, 0, 0))
    assert 1e9 < track(app, walker, 0.05).feet[-1, 0] < 2**31
