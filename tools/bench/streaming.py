"""Flight over streamed terrain: the slowest frames, and whether memory levels off."""

import gc
import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tools.bench._harness import Row, at_most, race, show
from tools.bench._workloads import count_faces, volumes

FRAME = 1 / 60
SPEED = 60  # cells a second
RADIUS = 192
GROWTH = 1.05  # allowed from the second quarter of the run to the last


def fly(app: vx.App, frames: range, *, draw_every: int = 0) -> Iterator[float]:
    """Yield the seconds of each update, at 60 a second. Drawing is not timed."""
    for frame in frames:
        eye = np.array([0.8, 0, 0.6]) * SPEED * FRAME * frame + (
            0,
            60 + 20 * math.sin(frame / 99),
            0,
        )
        app.world.set(app.camera, Transform3D.looking_at(eye, eye + np.array([8, -3, 6])))
        start = time.perf_counter()
        app.world.update(FRAME)
        spent = time.perf_counter() - start
        if draw_every and not frame % draw_every:
            app.step(0)
        time.sleep(max(start + FRAME - time.perf_counter(), 0))
        yield spent


def resident_bytes() -> int:
    """Where there is no /proc, the peak stands in."""
    if (statm := Path("/proc/self/statm")).exists():
        return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def rows() -> Iterator[Row]:
    hills = volumes()["hills"]
    with vx.App((160, 90), offscreen=True, quality="low") as app:
        terrain = vx.generators.Terrain(app.voxels.palette, seed=1)
        streamer = app.stream(terrain, radius=RADIUS)
        list(fly(app, range(1)))
        app.capture()
        (baseline,) = race(lambda: count_faces(hills))
        gc.collect()
        times = list(fly(app, range(900)))
        at = app.world.get(app.camera, Transform3D)
        assert at is not None
        near = vx.Box(at.position.astype(int) - RADIUS // 2, at.position.astype(int) + RADIUS // 2)
        assert np.array_equal(app.voxels.read(near), terrain(near)), "streaming fell behind"
        work = f"flight at {SPEED} cells a second, radius {RADIUS}, world.update"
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
        streamer.focus = None
        streamer.settle()

        if sys.platform == "win32":
            return
        seconds = float(os.environ.get("VOXOLITH_BENCH_SECONDS", "60"))
        frames = range(900, 900 + max(round(seconds / FRAME), 4))
        sizes = np.array([resident_bytes() for _ in fly(app, frames, draw_every=30)]) / 2**20
        peaks = [quarter.max() for quarter in np.array_split(sizes, 4)]
        result = ", ".join(f"{peak:.0f}" for peak in peaks)
        yield Row(
            f"resident memory over {seconds:g} s of flight",
            f"{result} MiB by quarter; the last at most {GROWTH:g}x the second",
            bool(peaks[3] <= peaks[1] * GROWTH),
        )
