import itertools
import sys
import threading
import time
import traceback

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tests.drawing import look, wrong_depths
from voxolith import Box
from voxolith.meshing import _chunks
from voxolith.physics.characters import Character
from voxolith.render import Chunks

pytestmark = pytest.mark.voxolith(size=(96, 54), quality="low")
FAR = (4000, 0, -900)


def steps(box):
    """Ground that differs along each axis, and repeats every 64 cells."""
    x, y, z = np.ogrid[tuple(map(slice, box.lo, box.hi))]
    return np.where(y < (x >> 3) % 4 - 2 * ((z >> 2) % 2), 1 + (x + 3 * y + 5 * z) % 4, 0)


def flat(box):
    return np.broadcast_to((np.arange(box.lo[1], box.hi[1]) < -3)[:, None], box.size)


def visit(streamer, point):
    streamer.focus = point
    streamer.settle()


def run_until_idle(app, streamer, each=lambda: None):
    for _ in range(20_000):
        app.world.update(1 / 60)
        each()
        if not streamer.busy:
            return
        time.sleep(0.001)
    raise AssertionError("streaming never ended")


def test_all_in_the_radius_loads_nearest_first_off_the_main_thread(voxolith_app, monkeypatch):
    app, calls, meshing = voxolith_app, [], set()

    def generator(box):
        calls.append((np.array(box.lo) // 32, threading.current_thread()))
        return steps(box)

    def mesh_batch(*given, real=_chunks.mesh_batch):
        meshing.add(threading.current_thread())
        return real(*given)

    monkeypatch.setattr(_chunks, "mesh_batch", mesh_batch)
    streamer = app.stream(generator, radius=40, focus=(-1, 5, 70))
    run_until_idle(app, streamer)
    box = Box((-41, -35, 30), (39, 45, 110))
    assert streamer.is_loaded(box) and np.array_equal(app.voxels.read(box), steps(box))
    assert not streamer.is_loaded(Box((0, 0, 0), (300, 1, 1)))
    assert streamer.is_chunk_loaded((-1, 0, 2)) and not streamer.is_chunk_loaded((9, 0, 2))
    distances = [((key - (-1, 0, 2)) ** 2).sum() for key, _ in calls]
    assert distances == sorted(distances) and len({tuple(k) for k, _ in calls}) == len(calls)
    assert meshing and threading.main_thread() not in meshing | {t for _, t in calls}


def test_the_focus_is_the_camera_an_entity_or_a_point(voxolith_app):
    app = voxolith_app
    streamer, hero = app.stream(flat, radius=8), app.world.spawn(Transform3D((0, -900, 0)))
    look(app, (500, 0, 0), (0, 0, 0))
    for focus, key in [
        (None, (15, 0, 0)),
        (hero, (0, -29, 0)),
        ((2**31 - 1, 0, 0), (2**26 - 1, 0, 0)),
    ]:
        visit(streamer, focus)
        assert streamer.is_chunk_loaded(key) and len(streamer.residency.loaded) <= 125
    streamer.focus = hero
    app.world.despawn(hero)
    streamer.settle()
    assert streamer.is_chunk_loaded((15, 0, 0))


def test_a_frame_with_no_budget_takes_one_chunk(voxolith_app):
    streamer, counts = voxolith_app.stream(flat, radius=8, budget=0), [0]
    run_until_idle(voxolith_app, streamer, lambda: counts.append(len(streamer.residency.loaded)))
    assert np.diff(counts).max() == 1 and counts[-1] == 125


def test_random_edits_and_moves_agree_with_a_dense_world(voxolith_app):
    app, rng = voxolith_app, np.random.default_rng(4)
    whole = Box((0, -32, 0), (512, 32, 32))
    streamer, expected = app.stream(steps, radius=8), steps(whole)
    for _ in range(60):
        streamer.focus = (rng.uniform(0, 512), 0, 0)
        for _ in range(rng.integers(4)):
            app.world.update(0)
            time.sleep(0.002)
        if rng.random() < 0.2:
            streamer.settle()
        (x, y, z), value = rng.integers((0, 0, 0), (470, 50, 20)).tolist(), int(rng.integers(3))
        app.voxels.fill(Box((x, y - 32, z), (x + 40, y - 23, z + 7)), value)
        expected[x : x + 40, y : y + 9, z : z + 7] = value
    visit(streamer, FAR)
    assert not app.voxels.read(whole).any()
    streamer.radius = 12
    for x in range(0, 512, 64):
        visit(streamer, (x, 0, 0))
        assert np.array_equal(
            app.voxels.read(Box((x, -32, 0), (x + 64, 32, 32))), expected[x : x + 64]
        )


@pytest.mark.parametrize("keep", [True, False])
def test_a_chunk_that_was_dug_out_grows_back_only_without_keep_edits(voxolith_app, keep):
    streamer = voxolith_app.stream(flat, radius=8, keep_edits=keep)
    voxolith_app.voxels.fill(Box((0, -32, 0), (32, 0, 32)), 0)
    visit(streamer, FAR)
    visit(streamer, (0, 0, 0))
    assert voxolith_app.voxels.has_chunk((0, -1, 0)) != keep


def test_undo_and_stampers_work_across_unloading(voxolith_app):
    voxels, box = voxolith_app.voxels, Box((-9, -9, -9), (9, 9, 9))
    streamer = voxolith_app.stream(steps, radius=8)
    with voxels.record() as edit:
        voxels.fill_sphere((0, 0, 0), 6, 9)
        visit(streamer, FAR)
        voxels.set(1, 1, 1, 8)
    edited = voxels.read(Box((0, 0, 0), (9, 9, 9)))
    with vx.Stamper(voxels) as stamper:
        stamper.place(vx.generators.rock(seed=1), (0, 0, 0))
        visit(streamer, FAR)
        edit.undo()
        visit(streamer, FAR)
        visit(streamer, (0, 0, 0))
    assert np.array_equal(voxels.read(box), steps(box))
    visit(streamer, FAR)
    edit.redo()
    assert np.array_equal(voxels.read(Box((0, 0, 0), (9, 9, 9))), edited)


def test_what_was_built_first_stands_on_the_generated_ground(voxolith_app):
    voxolith_app.voxels.set(3, -2, 3, 7)
    streamer = voxolith_app.stream(flat, radius=8)
    visit(streamer, FAR)
    visit(streamer, (0, 0, 0))
    assert voxolith_app.voxels.read(Box((3, -4, 3), (4, 0, 4))).ravel().tolist() == [1, 0, 7, 0]


def test_flight_draws_no_wall_and_no_hole_and_leaves_nothing_behind(voxolith_app, monkeypatch):
    app, shown, real = voxolith_app, {}, voxolith_app.world.resources[Chunks]._replace

    def replace(key, mesh):
        if mesh is None:
            assert abs(key[0] * 32 - streamer.focus[0]) > 32
            del shown[key]
        else:
            assert key not in shown and key[1] == -1 and mesh.area() == 32 * 32
            shown[key] = mesh
        real(key, mesh)

    monkeypatch.setattr(app.world.resources[Chunks], "_replace", replace)
    streamer = app.stream(flat, radius=32)
    for x in range(0, 640, 20):
        streamer.focus = (x, 0, 0)
        run_until_idle(app, streamer)
        assert {(x // 32 + i, -1, k) for i, k in itertools.product((-1, 0, 1), repeat=2)} <= set(
            shown
        )
    assert (
        len(shown) <= 25
        and len(streamer.residency.loaded) <= 7**3
        and not streamer.residency.generated.packed
    )


def test_an_edit_is_drawn_by_the_next_frame(voxolith_app):
    app = voxolith_app
    look(app, (5, 9, 5), (5, 0, 4))
    app.stream(flat, radius=32)
    app.capture()
    before = app.stats.triangles
    app.voxels.set(5, -3, 5, 1)
    app.step()
    assert app.stats.triangles > before


def test_the_picture_is_steady_a_million_cells_out(voxolith_app):
    app = voxolith_app
    for color in ("#f00", "#0f0", "#00f", "#ff0"):
        app.voxels.palette.add(color)
    app.stream(steps, radius=40)
    for creep in (0, 0.013, 0.026):  # finer than float32 can tell apart out there
        frames = []
        for shift in np.array([(0, 0, 0), (2**20, 0, -(2**20))]):
            look(app, shift + (3.3 + creep, 14, 7.1), shift + (6 + creep, 0, 2))
            frames.append(app.capture())
        near, far = frames
        assert np.isfinite(near.depth).all() and wrong_depths(far.depth, near.depth, 1e-4) <= 4
        assert (np.abs(far.color.astype(int) - near.color).max(axis=2) > 2).sum() <= 4


def test_a_capture_shows_the_ground_at_its_true_depth_whatever_came_before(voxolith_app):
    app = voxolith_app
    streamer = app.stream(flat, radius=32)
    eye = look(app, (16, 20, 16), (40, -3, 30))
    first = app.capture()
    assert wrong_depths(first.depth, eye.box_depth((-32, -4, -32), (64, -3, 64))) <= 4
    look(app, (40, 20, 16), (0, 0, 0))
    run_until_idle(app, streamer)
    look(app, (16, 20, 16), (40, -3, 30))
    assert np.array_equal(app.capture().color, first.color)


def broken_generator(box):
    return 1 / 0


@pytest.mark.parametrize(
    ("generator", "kind", "words"),
    [
        (broken_generator, ZeroDivisionError, "return 1 / 0"),
        (lambda box: None, ValueError, "shape (32, 32, 32), not None"),
        (lambda box: np.zeros((32, 32), int), ValueError, "not shape (32, 32)"),
        (lambda box: np.zeros(box.size), TypeError, "float64"),
        (lambda box: np.full(box.size, -1), ValueError, "not -1"),
    ],
)
def test_a_generators_fault_reaches_the_main_thread(voxolith_app, generator, kind, words):
    app = voxolith_app
    streamer = app.stream(generator, radius=8)
    for act in (
        lambda: run_until_idle(app, streamer),
        app.capture,
        lambda: app.voxels.set(0, 0, 0, 1),
    ):
        with pytest.raises(kind) as caught:
            act()
        text = "".join(traceback.format_exception(caught.value))
        assert words in text and "While generating Box" in text
    assert not app.voxels.chunk_keys()


def test_chunks_that_failed_are_tried_again(voxolith_app):
    calls = itertools.count()
    streamer = voxolith_app.stream(lambda box: flat(box) * (1 // (next(calls) != 11)), radius=8)
    with pytest.raises(ZeroDivisionError):
        streamer.settle()
    streamer.settle()
    assert len(streamer.residency.loaded) == 125


@pytest.mark.parametrize(
    "options",
    [{"radius": 0}, {"radius": np.nan}, {"radius": "9"}, {"focus": 99}, {"focus": (0, np.inf, 0)},
     {"seed": 0.5}, {"name": 3}, {"budget": -1}],
)  # fmt: skip
def test_bad_options_change_nothing(voxolith_app, options):
    first = voxolith_app.stream(flat)
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        voxolith_app.stream(flat, **options)
    assert voxolith_app.streamer is first


def test_an_endless_edit_is_refused(voxolith_app):
    voxolith_app.stream(flat)
    with pytest.raises(ValueError, match="at most 32,768"):
        voxolith_app.voxels.fill(Box((0, 0, 0), (10**6,) * 3), 0)


def test_another_generator_may_take_over_only_an_unedited_world(voxolith_app):
    app, box = voxolith_app, Box((0, -9, 0), (9, 9, 9))
    app.stream(flat, radius=8).settle()
    app.stream(steps, radius=8).settle()
    assert np.array_equal(app.voxels.read(box), steps(box))
    app.voxels.set(0, 5, 0, 1)
    with pytest.raises(ValueError, match=r"'steps'.*'flat'"):
        app.stream(flat)


@pytest.mark.parametrize("how", ["streamer", "app", "voxels"])
def test_closing_ends_the_thread(voxolith_app, how):
    app, interval = voxolith_app, sys.getswitchinterval()
    streamer, voxels = app.stream(steps), app.voxels
    app.world.update(0)
    if how == "voxels":
        app.voxels = vx.BrickWorld()
        app.world.update(0)
    else:
        (app if how == "app" else streamer).close()
    streamer.close()
    assert not [t for t in threading.enumerate() if t.name.startswith("voxolith-generator")]
    assert app.streamer is None and voxels.pager is None
    assert sys.getswitchinterval() == pytest.approx(interval, abs=2e-6)


def test_a_character_walks_the_same_way_a_million_cells_out(voxolith_app):
    app, paths = voxolith_app, []
    streamer = app.stream(steps, radius=16)
    for shift in np.array([(0, 0, 0), (-(2**20), 0, 2**20)]):
        start = np.add(shift, (1.3, 3, 1.6))
        walker = app.world.spawn(Character(walk=(4.3, 0, 0)), Transform3D(start))
        visit(streamer, walker)
        paths.append([])
        for _ in range(200):
            app.world.update(1 / 60)
            paths[-1].append(app.world.get(walker, Transform3D).position - shift)
        app.world.despawn(walker)
    assert paths[0][-1][0] > 12 and paths[0][-1][1] == pytest.approx(1, abs=1e-3)
    assert np.allclose(*paths, rtol=0, atol=1e-5)
