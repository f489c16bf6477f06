"""Gives each model's picture once it is there, and never waits for one.

Reading a large model holds Python's lock for seconds, so a thread would still stall the editor.
"""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from tecs import AssetError
from tecs.support import read_image

SIDE = 128  # pixels
_LOOK = 1  # raised whenever the pictures are drawn differently
_PATIENCE, _IDLE = 180.0, 20.0  # seconds: for one picture, which may compile kernels; for the next
_MOST_DEATHS = 3  # in a row, after which this machine is taken not to draw them
_PACKAGES = Path(__file__).parents[3]

Pixels = NDArray[np.uint8]


class _Job(NamedTuple):
    picture: Path
    since: float


class Thumbnails:
    """`folder` holds a `.png` for each version of each file, or a `.txt` with why there is none."""

    def __init__(self, folder: Path | None = None) -> None:
        cache = platformdirs.user_cache_path("voxolith", appauthor=False)
        self.folder = folder or cache / "thumbnails"
        self._process: subprocess.Popen[str] | None = None
        self._job: _Job | None = None
        self._last_work = 0.0
        self._deaths = 0
        self._failed: dict[Path, str] = {}

    def name(self, source: Path) -> Path:
        """Return where the picture of a file, as it is now, belongs. Raises OSError."""
        status = source.stat()
        key = repr((os.path.abspath(source), status.st_size, status.st_mtime_ns, _LOOK))
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.png"

    def get(self, source: Path, picture: Path) -> Pixels | str | None:
        """Return the RGBA pixels that `name` named, or why there are none, or None for not yet."""
        if picture in self._failed:
            return self._failed[picture]
        if self._job is not None and self._job.picture == picture:
            return None
        with contextlib.suppress(OSError):
            return picture.with_suffix(".txt").read_text("utf-8", "replace")
        with contextlib.suppress(AssetError, OSError):  # a damaged one is drawn again
            return read_image(picture)
        if self._deaths >= _MOST_DEATHS or getattr(sys, "frozen", False):
            return "No pictures can be drawn here"
        if self._job is None:
            self._start(source, picture)
        return None

    def _start(self, source: Path, picture: Path) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            picture.unlink(missing_ok=True)
            self._process = self._process or _worker()
            assert self._process.stdin is not None
            print(json.dumps([str(source), str(picture)]), file=self._process.stdin, flush=True)
        except OSError as error:
            self._fail(picture, f"Its picture cannot be made: {error}")
        else:
            self._job = _Job(picture, time.monotonic())

    def _fail(self, picture: Path, cause: str) -> None:
        self._failed[picture] = cause
        self._deaths += 1
        self.close()

    def update(self) -> None:
        """Call once a frame. It notices a picture that is done, and ends an idle process."""
        if self._process is None:
            return
        job, now = self._job, time.monotonic()
        if job is None:
            if now - self._last_work > _IDLE:
                self.close()
        elif job.picture.exists() or job.picture.with_suffix(".txt").exists():
            self._job, self._last_work, self._deaths = None, now, 0
        elif self._process.poll() is not None:
            self._fail(job.picture, "The process that was drawing its picture ended")
        elif now - job.since > _PATIENCE:
            self._fail(job.picture, "Its picture took too long to draw")

    def close(self) -> None:
        process, self._process, self._job = self._process, None, None
        if process is not None:
            with contextlib.suppress(OSError), process:
                process.kill()


def _worker() -> "subprocess.Popen[str]":
    # With -P, a game's own modules in the working folder cannot stand in for the engine's.
    paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(_PACKAGES)]))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}._worker", str(SIDE)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"PYTHONPATH": paths},
    )
