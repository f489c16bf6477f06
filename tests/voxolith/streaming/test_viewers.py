"""Chunks stay loaded around any number of viewers, and events tell of each."""

import itertools
import sys

import numpy as np
import pytest

import voxolith as vx
from tecs import Disabled, Transform3D, World
from voxolith import streaming
from voxolith.render import Chunks

pytestmark = pytest.mark.voxolith(headless=True)
FAR = 50_000


def flat(box):
    return np.broadcast_to(np.arange(box.lo[1], box.hi[1])[:, None] < 0, box.size).astype(np.uint16)


def around(point, radius, layers=1):
    """The chunks within a radius of the point's chunk, and so many layers more."""
    center, most = np.floor_divide(point, 32).astype(int), int(radius // 32) + 3
    return {
        tuple((center + offset).tolist())
        for offset in itertools.product(range(-most, most + 1), repeat=3)
        if sum((max(abs(part) - 1 - layers, 0) * 32) ** 2 for part in offset) < radius**2
    }


def listen(world):
    """A set that follows the events, each of which must change it."""
    told = set()

    def add(event):
        keys = set(map(tuple, event.keys.tolist()))
        assert len(keys) == len(event.keys) and told.isdisjoint(keys)
        told.update(keys)

    def remove(event):
        for key in event.keys.tolist():
            told.remove(tuple(key))

    world.observe(vx.ChunksLoaded, add)
    world.observe(vx.ChunksUnloaded, remove)
    return told


def run_until(app, condition):
    for _ in range(100_000):
        app.step()
        if condition():
            return
    raise AssertionError("It never came true")


@pytest.mark.parametrize("repeatable", [False, True])
def test_what_is_loaded_follows_the_viewers(voxolith_app, repeatable):
    app, rng = voxolith_app, np.random.default_rng(3)
    told, world = listen(app.world), app.world
    streamer = app.stream(flat, radius=8, focus=(0, 0, 0), repeatable=repeatable)
    viewers = {world.spawn(vx.ChunkViewer(radius)): radius for radius in (1, 1, 40)}
    for _ in range(4):
        places = [((0, 0, 0), 8)]
        for viewer, radius in viewers.items():
            jump = rng.choice([40, FAR]) * rng.uniform(-1, 1, 3)
            world.get_mut(viewer, Transform3D).position += jump
            places.append((world.get(viewer, Transform3D).position, radius))
        wanted = set().union(*(around(*place) for place in places))
        kept = set().union(*(around(*place, layers=2) for place in places))
        run_until(app, lambda: not streamer.busy and told <= kept)  # noqa: B023
        assert wanted <= told == streamer.residency.loaded
    first, *others = viewers
    world.set(first, Disabled)
    world.batch_despawn(others)
    streamer.settle()
    assert around((0, 0, 0), 8) <= told <= around((0, 0, 0), 8, layers=2)


def test_events_tell_of_an_edit_and_of_a_new_streamer(voxolith_app):
    app, told = voxolith_app, listen(voxolith_app.world)
    app.stream(flat, radius=1, focus=(0, 0, 0)).settle()
    app.voxels.set_many([(FAR, 5, 0), (0, 5, 0)], 1)
    assert app.voxels.get(FAR, -1, 0) == 0 and app.voxels.is_chunk_loaded((FAR // 32, 0, 0))
    app.stream(flat, radius=1, focus=(0, 0, 0)).settle()
    assert told == around((0, 0, 0), 1)
    app.voxels.ensure_loaded(vx.Box((FAR, -1, 0), (FAR + 1, 6, 1)))
    assert app.voxels.get_many([(FAR, 5, 0), (FAR, -1, 0)]).tolist() == [1, 1]


def test_an_observer_may_edit_what_has_loaded(voxolith_app):
    app = voxolith_app
    app.world.observe(vx.ChunksLoaded, lambda event: app.voxels.set_many(event.keys * 32, 9))
    app.stream(flat, radius=1, focus=(0, 0, 0)).settle()
    assert app.voxels.get_many(np.array(list(around((0, 0, 0), 1))) * 32).tolist() == [9] * 125


def test_bad_viewers(voxolith_app):
    for radius in (0, -1, 2000, np.nan):
        with pytest.raises(ValueError, match="radius"):
            vx.ChunkViewer(radius)
    viewer = voxolith_app.world.spawn(vx.ChunkViewer, Transform3D((np.nan, 0, 0)))
    voxolith_app.stream(flat, radius=1)
    with pytest.raises(ValueError, match=f"ChunkViewer {viewer} needs a finite position"):
        voxolith_app.step()


def test_a_bare_world_streams_around_its_viewers_alone():
    world = World()
    world.spawn(vx.ChunkViewer(1), Transform3D((FAR, 0, 0)))
    streamer = streaming.stream(world, flat)
    streamer.settle()
    assert streamer.residency.loaded == around((FAR, 0, 0), 1)
    world.shutdown()


def test_two_apps_stream_at_once_but_not_one_world(voxolith_app):
    before = sys.getswitchinterval()
    with vx.App(headless=True) as other:
        first = voxolith_app.stream(flat, radius=1)
        other.stream(flat, radius=1)
        first.close()
        assert sys.getswitchinterval() < before
        voxolith_app.voxels = other.voxels
        with pytest.raises(ValueError, match="Another app"):
            voxolith_app.stream(flat)
    assert sys.getswitchinterval() == before


@pytest.mark.voxolith(headless=False, size=(32, 32), quality="low")
def test_only_the_surroundings_of_the_camera_are_meshed(voxolith_app):
    app = voxolith_app
    app.world.spawn(vx.ChunkViewer(32), Transform3D((FAR, 0, 0)))
    app.stream(flat, radius=32)
    for x in (0, FAR, 0):
        app.world.set(app.camera, Transform3D.looking_at((x + 1, 9, 1), (x + 1, 0, 1)))
        assert app.capture().depth[16, 16] == pytest.approx(9)
        assert app.voxels.get(FAR, -1, 0) == 1
        assert all(abs(key[0] * 32 - x) < 200 for key in app.world.resources[Chunks].shown)
