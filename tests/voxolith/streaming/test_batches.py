"""Chunks come and go in batches, with the results of one at a time, and no Python for each."""

import itertools
import sys
import threading

import numpy as np
import pytest

import voxolith as vx
from tecs import Phase
from tests.voxolith.streaming.test_viewers import around, listen, run_until
from voxolith.meshing import ChunkMesher, _chunks
from voxolith.streaming import Surrounded
from voxolith.world import (
    MIXED,
    ChunkRecord,
    _turns,
    as_array,
    as_keys,
    record_data,
    uniform_values,
)

pytestmark = pytest.mark.voxolith(headless=True)
NEAR = list(itertools.product((-1, 0, 1), repeat=3))


class Plain:
    """Rock below y = 5, which says what is sky and what is bedrock."""

    def __init__(self):
        self.asked = []

    def __call__(self, box):
        self.asked.append(box.lo[1] // 32)
        return np.broadcast_to(3 * (np.arange(box.lo[1], box.hi[1])[:, None] < 5), box.size)

    def uniform_chunks(self, keys):
        return np.where(keys[:, 1] == 0, -1, 3 * (keys[:, 1] < 0))

    def height(self, x, z):
        return 5 + 0 * x

    def sample(self, box, stride):
        return np.ones([side // stride for side in box.size], np.uint8)


def visit(streamer, point):
    streamer.focus = point
    streamer.settle()


def test_a_kernel_packs_the_record_that_numpy_does():
    rng = np.random.default_rng(0)
    for order in "CF" * 8:
        bricks = rng.choice([0, 7, 40_000], (4, 4, 4)) * rng.integers(2)
        cells = np.kron(bricks, np.ones((8, 8, 8))).astype(np.uint16, order=order)
        spots = rng.integers(32, size=(3, rng.choice([0, 1, 30])))
        cells[tuple(spots)] = rng.integers(65_536, size=spots.shape[1])
        record = ChunkRecord.from_array(cells)
        assert record_data(cells) == (record.data if record else b"", cells.max())


def test_the_value_that_fills_a_chunk():
    voxels = vx.BrickWorld()
    voxels.fill(vx.Box((-32, 0, 0), (64, 32, 32)), 4)
    voxels.set(31, 31, 31, 0)
    voxels.fill(vx.Box((56, 24, 24), (64, 32, 32)), 5)
    keys = np.array([(x, 0, 0) for x in range(-1, 3)])
    assert uniform_values(voxels, keys).tolist() == [4, MIXED, MIXED, 0]


@pytest.mark.parametrize("corner", [0, 2**26 - 12])
def test_the_surrounded_chunks_are_those_with_all_their_neighbors(corner):
    rng, surrounded, loaded, known = np.random.default_rng(1), Surrounded(), set(), set()
    for turn in range(40):
        keys = np.indices(rng.integers(1, 9, 3)).reshape(3, -1).T + rng.integers(5, size=3) + corner
        if turn < 30 and rng.random() < 0.7:
            loaded.update(as_keys(keys))
            flipped = as_keys(surrounded.add(keys))
        else:
            keys = keys if turn < 39 else as_array(loaded)
            loaded.difference_update(as_keys(keys))
            flipped = as_keys(surrounded.remove(keys))
        now = {
            (x, y, z)
            for x, y, z in loaded
            if all((x + i, y + j, z + k) in loaded for i, j, k in NEAR)
        }
        assert sorted(flipped) == sorted(now ^ known) and set(as_keys(surrounded.keys())) == now
        known = now
    assert not surrounded._table[:, 3].any()


@pytest.mark.parametrize("repeatable", [False, True])
def test_a_walk_loads_what_is_wanted_and_asks_only_for_the_surface(voxolith_app, repeatable):
    app, rng, land = voxolith_app, np.random.default_rng(2), Plain()
    told, point = listen(app.world), np.array([16, 16, 16])
    streamer = app.stream(land, radius=40, focus=point, repeatable=repeatable)
    for turn in range(16):
        streamer.focus = point = point + 32 * rng.integers(-1, 2, 3)
        app.step()  # and move on before it has caught up
        if turn % 4 == 3:
            wanted, kept = around(point, 40), around(point, 40, layers=2)
            run_until(app, lambda: not streamer.busy and told <= kept)  # noqa: B023
            assert wanted <= told == streamer.residency.loaded
            assert set(app.voxels.chunk_keys()) == {key for key in told if key[1] <= 0}
    assert set(land.asked) == {0}
    box = vx.Box(point - 64, point + 64)
    assert np.array_equal(app.voxels.read(box), land(box))


def test_edits_in_sky_and_bedrock_outlast_their_chunks(voxolith_app):
    voxels, cells = voxolith_app.voxels, [(0, 50, 0), (0, -50, 0), (1, -50, 0)]
    streamer = voxolith_app.stream(Plain(), radius=1, focus=(0, 0, 0))
    voxels.set_many(cells[:2], [9, 0])
    visit(streamer, (9000, 0, 0))
    visit(streamer, (0, 0, 0))
    assert voxels.get_many(cells).tolist() == [9, 0, 3]


def test_a_subclass_with_cells_of_its_own_is_asked_for_every_chunk(voxolith_app):
    class Clouds(Plain):
        def __call__(self, box):
            return super().__call__(box) + (box.lo[1] == 64)

    voxolith_app.stream(Clouds(), radius=1, focus=(0, 0, 0)).settle()
    assert voxolith_app.voxels.get(0, 64, 0) == 1


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (lambda keys: None, TypeError, "integers"),
        (lambda keys: keys, ValueError, "shape"),
        (lambda keys: np.full(len(keys), -2), ValueError, "not -2"),
        (lambda keys: np.full(len(keys), 2**16), ValueError, "not 65536"),
    ],
)
def test_a_bad_answer_about_uniform_chunks_is_named(voxolith_app, answer, kind, words):
    land = Plain()
    land.uniform_chunks = answer
    with pytest.raises(kind, match=f"uniform_chunks must return.*{words}"):
        voxolith_app.stream(land, radius=1).settle()
    assert not voxolith_app.voxels.chunk_keys()


def count_calls(work):
    """Count the calls that Python code makes, on this thread and on those that it starts."""
    calls = itertools.count()

    def note(frame, event, argument):
        if event in ("call", "c_call"):
            next(calls)

    threading.setprofile(note)
    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return next(calls)


@pytest.mark.voxolith(headless=False, size=(16, 16), quality="low")
@pytest.mark.parametrize("height", [5000, -5000], ids=["sky", "bedrock"])
def test_a_flight_with_no_surface_makes_fewer_calls_than_it_pages_chunks(voxolith_app, height):
    app, paged = voxolith_app, []
    for kind in (vx.ChunksLoaded, vx.ChunksUnloaded):
        app.world.observe(kind, lambda event: paged.append(len(event.keys)))

    def fly(radius):
        streamer = app.stream(Plain(), radius=radius, focus=(0, height, 0), budget=9)
        for x in range(0, 96, 32):
            visit(streamer, (x, height, 0))
            app.world.update(0)

    fly(1)  # loads the kernels
    paged.clear()
    assert count_calls(lambda: fly(512)) < sum(paged)


def test_a_worker_gives_way_until_the_frame_ends_or_its_claim_lapses(monkeypatch):
    frame = vx.BrickWorld().turns.frame
    for seconds in (600, 0.01):
        monkeypatch.setattr(_turns, "_LONGEST_WAIT", seconds)
        frame.claim()
        frame.give_way()  # the frame's own thread goes on
        worker = threading.Thread(target=frame.give_way, daemon=True)
        worker.start()
        if seconds > 1:
            worker.join(0.02)
            assert worker.is_alive()
            frame.release()
        worker.join(60)
        assert not worker.is_alive()


@pytest.mark.parametrize("repeatable", [False, True])
def test_workers_give_way_to_fixed_steps_unless_those_may_wait_for_them(voxolith_app, repeatable):
    app, claims = voxolith_app, []
    frame = app.voxels.turns.frame
    streamer = app.stream(Plain(), radius=1, focus=(0, 0, 0), repeatable=repeatable)
    app.world.add_system(
        lambda dt: claims.append(bool(frame._until)), phase=Phase.FIXED_UPDATE, name="probe"
    )
    app.step(1 / 60)
    assert claims == [not repeatable] and not frame._until
    streamer.close()
    app.step(1 / 60)
    assert not claims[1] and not frame._until


def test_watchers_hear_of_batches(voxolith_app):
    voxels = voxolith_app.voxels
    plain, rimmed, boxed = voxels.watch(), voxels.watch(margin=1), voxels.watch(boxes=True)
    edits = voxels.watch(edits_only=True)
    streamer = voxolith_app.stream(Plain(), radius=1, focus=(0, 0, 0))
    stored = set()
    for x in (0, 32):
        visit(streamer, (x, 0, 0))
        changed, stored = stored ^ set(voxels.chunk_keys()), set(voxels.chunk_keys())
        assert plain.take() == changed and not edits.take()
        assert rimmed.take() == {(x + i, y + j, z + k) for x, y, z in changed for i, j, k in NEAR}
        assert set(boxed.take_boxes()) == set(map(vx.world.chunk_box, changed))


@pytest.mark.parametrize("keep_edits", [True, False])
def test_edits_can_be_followed_whether_they_are_loaded_or_not(voxolith_app, tmp_path, keep_edits):
    app, voxels, key = voxolith_app, voxolith_app.voxels, (0, 1, 0)
    streamer = app.stream(Plain(), radius=1, focus=(0, 0, 0), keep_edits=keep_edits)
    app.save(tmp_path / "before")
    voxels.set(0, 40, 0, 2)
    generated = voxels.generated
    watcher, record = generated.watch(), voxels.export_chunk(key)
    assert watcher.take() == {key} and not watcher.take()
    assert generated.edits_of(voxels, key) == (True, record)
    app.save(tmp_path / "after")
    watcher.take()
    visit(streamer, (9000, 0, 0))
    assert watcher.take() == (set() if keep_edits else {key})
    assert generated.edits_of(voxels, key) == ((True, record) if keep_edits else (False, None))
    for name, expected in (("after", (True, record)), ("before", (False, None))):
        app.load(tmp_path / name)
        assert watcher.take() == {key} and generated.edits_of(voxels, key) == expected


def test_bedrock_is_not_meshed_and_the_mesher_says_what_it_accounts_for(monkeypatch):
    voxels, meshed, real = vx.BrickWorld(), [], _chunks.mesh_batch
    voxels.fill(vx.Box((-64, -64, -64), (96, 64, 96)), 1)
    monkeypatch.setattr(
        _chunks, "mesh_batch", lambda *given: meshed.extend(given[1]) or real(*given)
    )
    column = {(0, y, 0) for y in range(-1, 4)}
    with ChunkMesher(voxels) as mesher:
        mesher.restrict(())
        flips = mesher.finished.watch()
        mesher.allow(column)
        assert list(dict(mesher.update((0, 0, 0), wait=True))) == meshed == [(0, 1, 0)]
        assert set(as_keys(mesher.shown_keys())) == column == flips.take()
        mesher.forbid([(0, 1, 0), (0, 3, 0)])
        assert flips.take() == {(0, 3, 0)} and (0, 1, 0) in mesher.finished
        assert mesher.update((0, 0, 0)) == [((0, 1, 0), None)] and flips.take() == {(0, 1, 0)}
        assert sorted(as_keys(mesher.shown_keys())) == [(0, -1, 0), (0, 0, 0), (0, 2, 0)]


@pytest.mark.parametrize(
    ("horizon", "kind"), [(True, TypeError), ("far", TypeError), (8, ValueError), (1e4, ValueError)]
)
def test_a_bad_horizon_is_refused(voxolith_app, horizon, kind):
    with pytest.raises(kind, match="horizon is"):
        voxolith_app.stream(Plain(), radius=8, horizon=horizon)


def test_a_horizon_needs_samples_of_the_right_shape(voxolith_app):
    with pytest.raises(ValueError, match="method sample"):
        voxolith_app.stream(Plain().__call__, horizon=512)
    land, box = Plain(), vx.Box((0, 0, 0), (8, 16, 24))
    streamer = voxolith_app.stream(land, horizon=512)
    assert streamer.horizon == 512 and streamer.residency.source.sample(box, 8).shape == (1, 2, 3)
    land.sample = lambda box, stride: np.zeros(box.size, int)
    with pytest.raises(ValueError, match=r"sample must return an array of shape \(1, 2, 3\)"):
        voxolith_app.stream(land, horizon=512).residency.source.sample(box, 8)


@pytest.mark.parametrize("kind", ["Terrain", "Landscape"])
def test_a_generator_that_is_not_for_this_world_is_pointed_out(kind, caplog):
    make = getattr(vx.generators, kind)
    with vx.App(headless=True) as app:
        with pytest.raises(TypeError, match="not its class"):
            app.stream(make)
        land = make(app.voxels.palette)
        app.stream(land, radius=1)
        assert not caplog.records
        app.voxels = vx.BrickWorld()
        app.stream(land, radius=1)
        assert "Make it again with app.voxels.palette" in caplog.text
