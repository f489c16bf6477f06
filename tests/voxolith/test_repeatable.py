"""The same inputs give the same game, bit for bit."""

import functools
import time

import numpy as np
import pytest

import voxolith as vx
from tecs import Phase, Time, Transform3D
from tecs.cameras import FirstPersonController, yaw_and_pitch

TICKS = 240


@functools.cache
def play(fps, delay=0.0, drawn=False):
    """Return all that each step saw."""

    def hills(box):
        time.sleep(delay)
        x, y, z = np.ogrid[tuple(map(slice, box.lo, box.hi))]
        return (y < 2 * np.sin(x / 9) * np.cos(z / 7)).astype(np.uint16)

    with vx.App((32, 32), offscreen=True, quality="low", headless=not drawn) as app:
        world, clock, seen = app.world, app.world.resources[Time], []
        streamer = app.stream(hills, radius=16, repeatable=True)
        hero = world.spawn(vx.Player(speed=30), Transform3D((0, 4, 0)))
        world.set(app.camera, FirstPersonController(hero, stick_speed=0.4))
        world.spawn(vx.Character(walk=(-40, 0, 0)), Transform3D((0, 4, 9)))  # it outruns the world
        world.spawn(vx.Character(walk=(20, 0, 5)), Transform3D((50_000, 4, 0)), vx.ChunkViewer(8))
        world.observe(vx.ChunksLoaded, lambda event: seen.append(event.keys.tobytes()))
        movers = world.new_query(Transform3D, include_any=(vx.Character, vx.RigidBody))

        def step(dt):
            places = world.gather(movers, Transform3D)
            state = movers.entities(), places.position, places.rotation
            seen.append((clock.tick, len(streamer.residency.loaded), *(a.tobytes() for a in state)))
            if clock.tick % 40 == 10:
                feet = world.get(hero, Transform3D).position
                world.spawn(vx.Collider.box(), vx.RigidBody, Transform3D(feet + (0, 5, 0)))
                vx.blast(app, feet + (4, -1, 0), 2)
                app.input.tap("jump")

        world.add_system(step, phase=Phase.FIXED_UPDATE)
        app.input.press("move_forward")
        for second in range(TICKS // 60):
            app.input.press("look_right", 0.3 * second)
            app.input.move_pointer(25, 0)
            for _ in range(fps):
                app.step(1 / fps)
            if drawn:
                app.capture()
        assert np.linalg.norm(world.get(hero, Transform3D).position) > 64
        assert clock.tick == TICKS
        return seen


@pytest.mark.parametrize(
    ("fps", "delay", "drawn"), [(20, 0, False), (144, 0, False), (20, 0.002, False), (25, 0, True)]
)
def test_neither_frames_nor_the_generator_nor_drawing_matter(fps, delay, drawn):
    assert play(fps, delay, drawn) == play(60)


@pytest.mark.parametrize(("fps", "scale"), [(144, 1), (45, 1), (3, 1), (60, 0), (60, 0.25)])
def test_the_stick_turns_evenly_in_real_time(fps, scale):
    with vx.App(headless=True) as app:
        app.world.resources[Time].scale = scale
        app.world.set(app.camera, Transform3D(), FirstPersonController(stick_speed=1))
        app.input.press("look_left")
        for frame in range(1, 8):
            app.step(1 / fps)
            yaw, _ = yaw_and_pitch(app.world.get(app.camera, Transform3D))
            assert yaw == pytest.approx(frame / fps, abs=1e-5)
        app.input.release("look_left")
        app.step(1 / fps)
        assert yaw_and_pitch(app.world.get(app.camera, Transform3D))[0] == yaw


def test_a_generator_that_fails_is_tried_again():
    failing = [True]

    def ground(box):
        if failing:
            raise OSError("not yet")
        return np.ones(box.size, np.uint16)

    with vx.App(headless=True) as app:
        streamer = app.stream(ground, radius=1, focus=(0, 0, 0), repeatable=True)
        with pytest.raises(OSError, match="not yet"):
            app.step()
        failing.clear()
        app.step()
        assert len(streamer.residency.loaded) == 125 and not streamer.busy
