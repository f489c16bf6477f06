"""Ten times the input takes about ten times the time and memory, and closed apps leave nothing."""

import gc
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import voxolith as vx

from ._growth import ASSETS, INPUTS, Work, open_and_close
from ._harness import Row, race, show

_COUNT, _MOST = 200, 15  # the ratio leaves room for caches and for sorting
_STATUS = Path("/proc/self/status")


def _peak_megabytes(work: Work) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def _resident_after(apps: int) -> float:
    sword = vx.entity_from_vox(ASSETS / "sword.vox")
    for _ in range(apps):
        open_and_close(sword)
    gc.collect()
    return int(_STATUS.read_text().split("VmRSS:")[1].split()[0]) / 1024


def rows() -> Iterator[Row]:
    if _STATUS.exists():
        before, after = _resident_after(30), _resident_after(100)
        result = f"from {before:.0f} to {after:.0f} MB resident; at most 50 MB more"
        yield Row("100 more apps opened and closed, after 30", result, after - before <= 50)
    for prepare in INPUTS:
        with vx.App(size=(16, 9), offscreen=True) as app, tempfile.TemporaryDirectory() as folder:
            works = [prepare(app, Path(folder), count) for count in (_COUNT, 10 * _COUNT)]
            name = f"{prepare.__name__.replace('_', ' ')}, 1x and 10x"
            for what, (small, large), shown in (
                ("time", race(*works, rounds=3), show),
                ("peak memory", map(_peak_megabytes, works), "{:.3g} MB".format),
            ):
                result = (
                    f"{shown(small)} and {shown(large)}, {large / small:.1f}x; at most {_MOST}x"
                )
                yield Row(f"{name}, {what}", result, large / small <= _MOST)
