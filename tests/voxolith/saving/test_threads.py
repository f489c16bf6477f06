import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tecs
import voxolith as vx
from voxolith import Box

pytestmark = pytest.mark.voxolith(headless=True)
CUBE = vx.EntityModel.from_array(np.ones((2, 2, 2), int), [vx.Role("a", "#888")])


@pytest.fixture(autouse=True)
def switch_threads_often():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(2) as pool:
        yield pool


def rock(box):
    return np.ones(box.size, int)


@pytest.mark.parametrize("streamed", [False, True])
def test_threads_that_edit_take_turns_while_the_game_reads_and_streams(
    voxolith_app, pool, streamed
):
    app, voxels = voxolith_app, voxolith_app.voxels
    if streamed:
        app.stream(rock, radius=8, focus=(0, 0, 0))
    watcher, seen = voxels.watch(edits_only=True), set()

    def build(corner):
        """The two halves meet within chunks and bricks."""
        rng, twin = np.random.default_rng(corner[0] + 99), np.full((60, 60, 60), int(streamed))
        for turn in range(120):
            at = rng.integers(0, 40, 3)
            part = rng.integers(0, 3, (20, 20, 20)) if turn % 30 else np.zeros((20,) * 3, int)
            voxels.write(at + corner, part)
            twin[tuple(map(slice, at, at + 20))] = part
            voxels.set(*(at + corner), 5)
            twin[tuple(at)] = 5
            if turn % 40 == 20:  # the pool shrinks, and its pages are freed
                voxels.fill(Box(corner, np.add(corner, 60)), 0)
                twin[:] = 0
        return twin

    jobs = {corner: pool.submit(build, corner) for corner in ((-57, 0, 90), (3, 0, 90))}
    while not all(job.done() for job in jobs.values()):
        app.step()
        seen |= watcher.take()
        assert voxels.get(9, 30, 120) <= 5 and voxels.get_many([(9, 30, 120)]) <= 5
        voxels.raycast((-99, 30, 120), (1, 0, 0))
        voxels.bounds()
    for corner, job in jobs.items():
        assert np.array_equal(voxels.read(Box(corner, np.add(corner, 60)), load=True), job.result())
    assert len(seen | watcher.take()) == 4 * 2 * 3


@pytest.mark.parametrize("on_demand", [False, True])
@pytest.mark.parametrize(
    "touch",
    [
        lambda app, path: app.voxels.stamp(CUBE, (31, 0, 0)),
        lambda app, path: app.voxels.set(0, 0, 0, 2),
        lambda app, path: app.voxels.set_many([(0, 0, 0)], 2),
        lambda app, path: app.voxels.read(Box((0, 0, 0), (1, 1, 1)), load=True),
        lambda app, path: vx.Stamper(app.voxels).place(CUBE, (0, 0, 0)),
        lambda app, path: app.save(path),
    ],
)
def test_a_generator_that_touches_its_world_is_told_the_rule(
    voxolith_app, tmp_path, touch, on_demand
):
    app, misbehave = voxolith_app, [True]

    def land(box):
        if misbehave:
            touch(app, tmp_path / "game.vxw")
        vx.BrickWorld().stamp(CUBE, (0, 0, 0))  # a world of its own is fine
        return rock(box)

    streamer = app.stream(land, radius=1)
    with pytest.raises(RuntimeError, match="A generator must not touch the world"):
        app.voxels.set(500, 0, 0, 3) if on_demand else streamer.settle()
    misbehave.clear()
    assert app.voxels.read(Box((0, 0, 0), (1, 1, 1)), load=True) == 1


@pytest.mark.parametrize("streamed", [False, True])
def test_saves_on_a_thread_lose_no_edit(voxolith_app, pool, tmp_path, streamed):
    app, path, done = voxolith_app, tmp_path / "game.vxw", threading.Event()
    if streamed:
        app.stream(rock, radius=8)
    cells = np.random.default_rng(0).integers(0, 90, (1500, 3))

    def save():
        while not done.is_set():
            app.save(path)

    app.step()
    job = pool.submit(save)
    try:
        for i, cell in enumerate(cells.tolist()):
            app.voxels.set(*cell, 2)
            if i % 50 == 0:
                app.step()
    finally:
        done.set()
    job.result()
    app.save(path)
    assert (vx.load_world(path).get_many(cells) == 2).all()


def test_a_world_may_be_handed_from_thread_to_thread(voxolith_app, pool, tmp_path):
    app, path = voxolith_app, tmp_path / "game.vxw"
    app.step()
    app.voxels.set(0, 0, 0, 1)
    for work in (lambda: app.voxels.set(1, 0, 0, 2), app.step, lambda: app.save(path)):
        pool.submit(work).result()
    app.voxels.set(0, 0, 0, 3)
    pool.submit(app.load, path).result()
    app.step()
    assert app.voxels.get_many([(0, 0, 0), (1, 0, 0)]).tolist() == [1, 2]


def test_a_save_cannot_cut_into_another_threads_frame(voxolith_app, pool, tmp_path, monkeypatch):
    app = voxolith_app
    monkeypatch.setattr("tecs.ecs._world._LONGEST_WAIT", 0.01)
    app.world.add_system(lambda dt: pool.submit(app.save, tmp_path / "game.vxw").result())
    with pytest.raises(RuntimeError, match=r"one thread at a time.*request_save"):
        app.step()


def test_entities_that_another_thread_spawns_during_a_save_refuse_it(voxolith_app, pool, tmp_path):
    app = voxolith_app

    @tecs.component(serialize=lambda _: pool.submit(app.world.spawn).result(), deserialize=str)
    class Slow:
        text: str = ""

    app.world.spawn(Slow())
    with pytest.raises(RuntimeError, match="one thread at a time"):
        app.save(tmp_path / "game.vxw")
    assert not list(tmp_path.iterdir())
