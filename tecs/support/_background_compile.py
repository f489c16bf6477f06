"""Shortens the first start by compiling kernels in a second process.

It is given those that are needed last, so by then they are in numba's disk cache. If the process
fails or is too late, nothing is lost: the game compiles them itself.
"""

import atexit
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable

_waiting: dict[str, None] = {}
_started: set[str] = set()


def compile_in_background(job: Callable[[], object]) -> None:
    """Have a function of one of the engine's modules run there, should anything need compiling."""
    line = f"import {job.__module__} as m; m.{job.__name__}()"
    if line not in _started:
        _waiting[line] = None


def begin() -> None:
    """Start a process for the jobs that have been offered since the last call."""
    if not _waiting or (os.cpu_count() or 1) < 2 or getattr(sys, "frozen", False):
        return
    jobs = reversed(_waiting)  # as the game itself will begin with the first
    code = "\n".join([f"import sys; sys.path[:] = {list(map(str, sys.path))!r}", *jobs])
    _started.update(_waiting)
    _waiting.clear()
    with contextlib.suppress(OSError):
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            [sys.executable, "-c", code], stdin=quiet, stdout=quiet, stderr=quiet
        )
        atexit.register(process.wait)
        atexit.register(process.terminate)
