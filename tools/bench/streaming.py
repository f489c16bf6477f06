"""Flight over streamed terrain: the slowest frames, keeping ahead, filling and edits."""

import gc
import math
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tools.bench._harness import Row, at_most, race, show
from tools.bench._no_driver import leave_out_the_driver, silence_driver
from tools.bench._release import run_script
from tools.bench._workloads import count_faces, volumes
from voxolith.render import Chunks
from voxolith.world import CHUNK, as_keys

FRAME = 1 / 60
SPEED = 60  # cells a second
FAST = 120
RADIUS = 192
KEPT_AHEAD = 128  # cells round the camera in which a fast flight must find everything drawn
FILLED_RADIUS = 512


def place_camera(app: vx.App, frame: int, speed: float = SPEED) -> None:
    height = 60 + 20 * math.sin(frame / 99)
    eye = np.array([0.8, 0, 0.6]) * speed * FRAME * frame + (0, height, 0)
    app.world.set(app.camera, Transform3D.looking_at(eye, eye + np.array([8, -3, 6])))


def fly(app: vx.App, frames: range, *, speed: float = SPEED) -> Iterator[float]:
    """Yield the seconds of each step, drawing included, at 60 a second."""
    for frame in frames:
        place_camera(app, frame, speed)
        start = time.perf_counter()
        app.step(FRAME)
        spent = time.perf_counter() - start
        time.sleep(max(start + FRAME - time.perf_counter(), 0))
        yield spent


def nearest_gap(app: vx.App) -> float:
    """Return how far it is to the nearest chunk that is not loaded and meshed, up to the radius."""
    at = app.world.get(app.camera, Transform3D)
    assert at is not None
    eye, most = at.position, RADIUS // CHUNK
    keys = np.indices((2 * most + 1,) * 3).reshape(3, -1).T - most + (eye // CHUNK).astype(int)
    gaps = np.maximum(np.abs((keys + 0.5) * CHUNK - eye) - CHUNK / 2, 0)
    finished = app.world.resources[Chunks].mesher.finished
    missing = [key not in finished for key in as_keys(keys)]
    return float(np.linalg.norm(gaps[missing], axis=1).min(initial=RADIUS))


def fast_flight_rows() -> Iterator[Row]:
    for light in (False, True):
        with vx.App((160, 90), offscreen=True, quality="low") as app:
            if light:
                app.voxels.enable_light()
            app.stream(vx.generators.Terrain(app.voxels.palette, seed=1), radius=RADIUS)
            app.warm_up()
            list(fly(app, range(1)))
            app.world.refresh(finish=True)
            frames = enumerate(fly(app, range(900), speed=FAST))
            nearest = min(nearest_gap(app) for frame, _ in frames if not frame % 3)
        yield Row(
            f"flight at {FAST} cells a second, radius {RADIUS}, light {'on' if light else 'off'}",
            f"all within {nearest:.0f} cells is always drawn; at least {KEPT_AHEAD}",
            nearest >= KEPT_AHEAD,
        )


def fill_rows() -> Iterator[Row]:
    ours, theirs = (run_script("stream_fill.py", FILLED_RADIUS, release=it) for it in (False, True))
    assert ours["cells"] == theirs["cells"], "the release streams other cells"
    work = f"filling a radius of {FILLED_RADIUS}"
    yield at_most(f"{work}, CPU of all threads", ours["cpu"], "the release", theirs["cpu"], 1)
    result = f"{ours['frames']:,}, against the release's {theirs['frames']:,}; at most a third"
    yield Row(f"{work}, frames", result, 3 * ours["frames"] <= theirs["frames"])


def set_rows() -> Iterator[Row]:
    with vx.App(headless=True) as streamed, vx.App(headless=True) as plain:
        terrain = vx.generators.Terrain(streamed.voxels.palette, seed=7)
        streamed.stream(terrain, radius=64, focus=(0, 0, 0)).settle()
        box = vx.Box((-64, -64, -64), (64, 64, 64))
        plain.voxels.write(box.lo, terrain(box))
        for place, y in (("on the ground", terrain.height(3, 3)), ("in the open sky", 60)):

            def toggle(voxels: vx.BrickWorld, y: int = y) -> None:
                voxels.set(3, y, 3, 1)
                voxels.set(3, y, 3, 0)

            works = (partial(toggle, app.voxels) for app in (streamed, plain))
            ours, theirs = race(*works, calls=500)
            assert np.array_equal(streamed.voxels.read(box), plain.voxels.read(box))
            work = f"set on a loaded cell of a streamed world, {place}"
            yield at_most(work, ours / 2, "an unstreamed one", theirs / 2, 1.5)


def rows() -> Iterator[Row]:
    leave_out_the_driver()
    yield from set_rows()
    yield from fast_flight_rows()
    yield from fill_rows()
    yield from flight_rows()


def flight_rows() -> Iterator[Row]:
    hills = volumes()["hills"]
    with vx.App((160, 90), offscreen=True, quality="low") as app:
        terrain = vx.generators.Terrain(app.voxels.palette, seed=1)
        streamer = app.stream(terrain, radius=RADIUS)
        app.warm_up()
        note = silence_driver(app)
        list(fly(app, range(1)))
        app.world.refresh(finish=True)
        (baseline,) = race(lambda: count_faces(hills))
        gc.collect()
        times = list(fly(app, range(900)))
        at = app.world.get(app.camera, Transform3D)
        assert at is not None
        near = vx.Box(at.position.astype(int) - RADIUS // 2, at.position.astype(int) + RADIUS // 2)
        assert np.array_equal(app.voxels.read(near), terrain(near)), "streaming fell behind"
        work = f"flight at {SPEED} cells a second, radius {RADIUS}, a step {note}"
        yield at_most(
            f"{work}, 99th percentile", float(np.percentile(times, 99)), "count_faces", baseline, 40
        )
        yield Row(
            f"{work}, median and slowest", f"{show(float(np.median(times)))}, {show(max(times))}"
        )

        streamer.focus = (10**6, 20, 10**6)
        start = time.perf_counter()
        streamer.settle()
        yield Row(f"loading a radius of {RADIUS} afresh", show(time.perf_counter() - start))
