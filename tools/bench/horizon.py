"""Far terrain: the standard view out to 4,096 cells beside the release at 512, and flight."""

import sys
import time
from collections.abc import Iterator

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tools.bench._harness import Row, at_most, show
from tools.bench._release import run_script

RADIUS, HORIZON, RELEASE_RADIUS = 256, 4096, 512
MOST_DRAWS = 100
FRAME, SPEED, FRAMES = 1 / 60, 120, 600


def fill_rows() -> Iterator[Row]:
    """Each is run twice, as the first run of a checkout compiles its kernels."""
    run_script("horizon_fill.py", 16, 64, release=False)
    run_script("horizon_fill.py", 16, 0, release=True)
    ours = run_script("horizon_fill.py", RADIUS, HORIZON, release=False)
    theirs = run_script("horizon_fill.py", RELEASE_RADIUS, 0, release=True)
    work, peer = f"radius {RADIUS} with horizon={HORIZON}", f"the release at {RELEASE_RADIUS}"
    result = f"{ours['draws']}; {peer} has {theirs['draws']}; at most {MOST_DRAWS}"
    yield Row(f"{work}, draws", result, ours["draws"] <= MOST_DRAWS)
    result = f"{ours['triangles']:,}; at most those of {peer}, {theirs['triangles']:,}"
    yield Row(f"{work}, triangles", result, ours["triangles"] <= theirs["triangles"])
    result = f"{ours['bytes'] / 1e6:.0f} MB; at most that of {peer}, {theirs['bytes'] / 1e6:.0f} MB"
    yield Row(f"{work}, memory to fill", result, ours["bytes"] <= theirs["bytes"])
    yield at_most(f"{work}, CPU to fill", ours["seconds"], peer, theirs["seconds"], 2)


def fly(horizon: int | None) -> list[float]:
    """Return the main thread's CPU seconds for each update, at 60 a second. Nothing is drawn."""
    with vx.App((640, 360), offscreen=True, quality="low") as app:
        land = vx.generators.Terrain(app.voxels.palette, seed=7)
        app.stream(land, radius=RADIUS, horizon=horizon)
        times = []
        for frame in range(FRAMES):
            eye = np.array([0.8, 0, 0.6]) * SPEED * FRAME * frame + (0, 80, 0)
            app.world.set(app.camera, Transform3D.looking_at(eye, eye + np.array([8, -2, 6])))
            if not frame:
                app.capture()
            start, spent = time.perf_counter(), time.thread_time()
            app.world.update(FRAME)
            times.append(time.thread_time() - spent)
            time.sleep(max(start + FRAME - time.perf_counter(), 0))
        return times


def rows() -> Iterator[Row]:
    if sys.platform == "linux":  # the script reads its memory as Linux gives it
        yield from fill_rows()
    (median, slow), (plain_median, plain_slow) = (
        np.percentile(fly(horizon), (50, 99)).tolist() for horizon in (HORIZON, None)
    )
    yield Row(
        f"flight at {SPEED} cells a second with horizon={HORIZON}, main thread's CPU an update",
        f"median {show(median)}, 99th percentile {show(slow)}; "
        f"with no horizon {show(plain_median)} and {show(plain_slow)}",
    )
