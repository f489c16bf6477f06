"""What a fixed step sees does not depend on the frame rate."""

import json
import math

import pytest

import tecs
from tecs import TTL, ChildOf, Interpolated, Phase, RelativeTransform3D, Time, Transform3D, World
from tecs.input import Input


def fixed(world, system):
    world.add_system(system, phase=Phase.FIXED_UPDATE)


def story(fps):
    """All that the first 100 steps see of a parent, its child, short lives and the clock."""
    world, seen = World(), []
    time, mortal = world.resources[Time], world.new_query(TTL)
    parent = world.spawn(Interpolated)
    child = world.spawn(ChildOf(parent), RelativeTransform3D((0, 1, 0)))

    def step(dt):
        below = world.get(child, Transform3D).position.tolist()
        lives = world.gather(mortal, TTL).remaining.tolist()
        seen.append((time.tick, time.elapsed, time.dt, below, mortal.entities().tolist(), lives))
        world.get_mut(parent, Transform3D).position += (0.1, 0, 0)
        if time.tick % 3 == 0:
            world.spawn(TTL(0.02 * (time.tick % 7)))

    fixed(world, step)
    while time.tick < 100:
        world.update(1 / fps)
    return seen[:100]


@pytest.mark.parametrize("fps", [7, 20, 25, 144, 1000])
def test_steps_see_the_same_at_any_frame_rate(fps):
    assert story(fps) == story(60)


def test_a_child_is_one_step_behind_its_parent_and_no_more():
    assert [round(row[3][0], 6) for row in story(20)[:4]] == [0, 0.1, 0.2, 0.3]


def test_frames_keep_their_own_clock():
    world, seen = World(), []
    time = world.resources[Time]
    world.add_system(lambda dt: seen.append((time.dt, time.elapsed, time.fraction, time.tick)))
    world.update(0.06)
    assert seen == [(0.06, 0.06, pytest.approx(0.6), 3)]


def test_dropped_time_still_ages_lives_and_reaches_later_steps():
    world, seen = World(), []
    time, doomed = world.resources[Time], world.spawn(TTL(0.9))
    fixed(world, lambda dt: seen.append(time.elapsed))
    world.update(1.0)
    assert time.tick == 10 and not world.is_alive(doomed)
    world.update(1 / 60)
    assert seen[-1] == pytest.approx(61 / 60)


@pytest.mark.parametrize(("scale", "ticks"), [(0, 0), (0.5, 3), (1, 6), (4, 24)])
def test_scale(scale, ticks):
    world, seen = World(), []
    time = world.resources[Time]
    time.scale = scale
    world.add_system(seen.append)
    world.add_system(seen.append, real_time=True)
    world.update(0.1)
    assert seen == [0.1 * scale, 0.1]
    assert (time.tick, time.real_dt, time.elapsed) == (ticks, 0.1, 0.1 * scale)


@pytest.mark.parametrize("scale", [-1, math.nan, math.inf])
def test_a_bad_scale_is_refused(scale):
    world = World()
    world.resources[Time].scale = scale
    with pytest.raises(ValueError, match=r"Time\.scale"):
        world.update(0.1)
    assert world.resources[Time].frame == 0


def test_the_tick_is_saved_and_the_scale_is_not():
    world, other = World(), World()
    world.resources[Time].scale = 2
    world.update(0.055)
    other.load_snapshot(world.save_snapshot())
    assert (other.resources[Time].tick, other.resources[Time].scale) == (6, 1)
    seen = []
    for each in (world, other):
        each.resources[Time].scale = 1
        fixed(each, lambda dt, time=each.resources[Time]: seen.append(json.dumps(time.elapsed)))
        each.update(1 / 60)
    assert len(seen) == 2 and seen[0] == seen[1]


def test_a_load_within_a_step_keeps_the_loaded_clock():
    world = World()
    world.update(0.1)
    saved, time = world.save_snapshot(), world.resources[Time]
    world.update(0.1)
    fixed(world, lambda dt: time.tick == 14 and world.load_snapshot(saved))
    world.update(0.1)
    assert (time.tick, time.elapsed) == (6, 0.1)


def test_a_game_may_set_elapsed():
    world, seen = World(), []
    time = world.resources[Time]
    fixed(world, lambda dt: seen.append(time.elapsed))
    time.elapsed = 100.0
    world.update(1 / 60)
    assert seen == [pytest.approx(100 + 1 / 60)]


def test_presses_made_in_a_pause_do_not_reach_later_steps():
    with tecs.App(headless=True) as app:
        time, steps, frames = app.world.resources[Time], [], []
        fixed(app.world, lambda dt: steps.append((app.input.pressed("jump"), app.input.down("w"))))
        app.world.add_system(lambda dt: frames.append((dt, app.input.pressed("jump"))))
        time.scale = 0
        app.input.tap("jump")
        app.input.press("w")
        app.step()
        time.scale = 1
        app.step()
    assert frames == [(0, True), (1 / 60, False)] and steps == [(False, True)]


@pytest.mark.parametrize("fps", [20, 60, 144])
def test_what_a_step_injects_reaches_the_next_step_and_one_frame(fps):
    with tecs.App(headless=True) as app:
        time, input = app.world.resources[Time], app.world.resources[Input]
        steps, frames = [], []

        def step(dt):
            if input.pressed("jump"):
                steps.append(time.tick)
            if time.tick in (1, 6):
                input.tap("jump")

        fixed(app.world, step)
        app.world.add_system(lambda dt: frames.append(input.pressed("jump")))
        while time.tick < 12:
            app.step(1 / fps)
    assert steps == [2, 7] and sum(frames) == 2
