"""Resident memory in a long flight. It needs a real driver, as Mesa's silent one keeps growing."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import voxolith as vx

from ._harness import Row
from .streaming import FRAME, RADIUS, place_camera

# Allowed from the second quarter of the run to the last. In under ten minutes, caches still fill.
GROWTH, EARLY_GROWTH = 1.02, 1.05
DRAW_EVERY = 30  # frames, so that a software renderer keeps up


def resident_bytes() -> int:
    """Where there is no /proc, the peak stands in."""
    if (statm := Path("/proc/self/statm")).exists():
        return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def rows() -> Iterator[Row]:
    if sys.platform == "win32":
        return
    seconds, sizes = float(os.environ.get("VOXOLITH_BENCH_SECONDS", "60")), []
    with vx.App((160, 90), offscreen=True, quality="low") as app:
        app.stream(vx.generators.Terrain(app.voxels.palette, seed=1), radius=RADIUS)
        app.warm_up()
        for frame in range(max(round(seconds / FRAME), 4)):
            start = time.perf_counter()
            place_camera(app, frame)
            (app.world.update if frame % DRAW_EVERY else app.step)(FRAME)
            time.sleep(max(start + FRAME - time.perf_counter(), 0))
            sizes.append(resident_bytes() / 2**20)
    peaks = [quarter.max() for quarter in np.array_split(np.array(sizes), 4)]
    growth = GROWTH if seconds >= 600 else EARLY_GROWTH
    result = ", ".join(f"{peak:.0f}" for peak in peaks)
    yield Row(
        f"resident memory over {seconds:g} s of flight",
        f"{result} MiB by quarter; the last at most {growth:g}x the second",
        bool(peaks[3] <= peaks[1] * growth),
    )
