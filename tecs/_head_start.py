"""Shortens the first start by compiling the drawing kernels in a second process.

They are needed last, after a game has built its scene, so by then they are in numba's disk cache.
If the process fails or is too late, nothing is lost: the game compiles them itself.
"""

import atexit
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable

_jobs: dict[str, None] = {}


def offer(job: Callable[[], None]) -> None:
    """Have a module-level function run in that process, should anything need compiling."""
    _jobs[f"import {job.__module__} as m; m.{job.__name__}()"] = None


def begin() -> None:
    if not _jobs or (os.cpu_count() or 1) < 2 or getattr(sys, "frozen", False):
        return
    code = "\n".join([f"import sys; sys.path[:] = {list(map(str, sys.path))!r}", *_jobs])
    with contextlib.suppress(OSError):
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            [sys.executable, "-c", code], stdin=quiet, stdout=quiet, stderr=quiet
        )
        atexit.register(process.wait)
        atexit.register(process.terminate)
