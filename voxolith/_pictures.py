"""Compares pictures closely enough to catch a mistake, and loosely enough to change drivers.

Drivers differ in rounding and in which pixels an edge covers. So a pixel is wrong only if it lies
well outside the range of the nine pixels around the same place in the other picture. The range is
widened by half at each end, for lines thinner than a pixel.
"""

import io
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tecs.gfx import Frame

from .formats import write_atomic

Pixels = NDArray[np.uint8]

_STRAY_SHARE = 0.002  # of the pixels may be wrong, if no four of them form a square
_CAST_SHARE = 0.3  # of the tolerance, by which a channel may differ on average
_NAME = re.compile(r"[^\\/:*?\"<>|\x00-\x1f.][^\\/:*?\"<>|\x00-\x1f]*")


def _outside(picture: Pixels, other: Pixels, tolerance: float) -> NDArray[np.bool_]:
    height, width = other.shape[:2]
    padded = np.pad(other, ((1, 1), (1, 1), (0, 0)), mode="edge")
    around = np.array([padded[y : y + height, x : x + width] for y, x in np.ndindex(3, 3)])
    low, high = around.min(axis=0).astype(int), around.max(axis=0).astype(int)
    beyond = np.maximum(picture - high, low - picture) - (high - low) / 2
    return beyond.max(axis=2) > tolerance


def compare(actual: Pixels, expected: Pixels, tolerance: float) -> tuple[str | None, Pixels]:
    """Return what is wrong, if anything, and a picture of it: differences, wrong ones in red."""
    if actual.shape != expected.shape:
        sizes = [f"{picture.shape[1]}x{picture.shape[0]}" for picture in (actual, expected)]
        return f"it is {sizes[0]}, not {sizes[1]}", np.full_like(actual, (255, 0, 0))
    wrong = _outside(actual, expected, tolerance) | _outside(expected, actual, tolerance)
    change = actual.astype(int) - expected
    picture = np.where(wrong[..., None], (255, 0, 0), np.abs(change).max(2, keepdims=True))
    patches = wrong[1:, 1:] & wrong[:-1, 1:] & wrong[1:, :-1] & wrong[:-1, :-1]
    fault, cast = None, np.abs(change.mean(axis=(0, 1))).max()
    if patches.any() or wrong.mean() > _STRAY_SHARE:
        y, x = np.nonzero(wrong)
        fault = f"{len(x)} pixels are wrong, from ({x.min()}, {y.min()}) to ({x.max()}, {y.max()})"
    elif cast > tolerance * _CAST_SHARE:
        fault = f"its colours are off by {cast:.1f} of 255 on average"
    return fault, picture.astype(np.uint8)


def _write(path: Path, pixels: Pixels) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(data := io.BytesIO(), "PNG", optimize=True)
    write_atomic(path, data.getvalue())


class FrameChecker:
    def __init__(self, folder: Path, update: bool) -> None:
        self._folder, self._update = folder, update

    def __call__(self, frame: Frame | Pixels, name: str, *, tolerance: float = 10) -> None:
        """Raise AssertionError unless the frame shows the reference. `tolerance` is out of 255."""
        __tracebackhide__ = True
        actual = frame.color if isinstance(frame, Frame) else frame
        if np.shape(actual)[2:] != (3,) or actual.dtype != np.uint8:
            raise TypeError(f"assert_frame takes app.capture() or its color, not {frame!r:.60}")
        if not _NAME.fullmatch(name := name.removesuffix(".png")):
            raise ValueError(f"A frame's name must serve as a file name, which {name!r} cannot")
        reference, pictures = self._folder / f"{name}.png", {"actual": actual}
        fault: str | None
        try:
            with Image.open(reference) as image:
                pictures["expected"] = np.asarray(image.convert("RGB"))
            fault, pictures["difference"] = compare(actual, pictures["expected"], tolerance)
        except FileNotFoundError:
            fault = "there is no such reference"
        except OSError as error:
            fault = f"the reference cannot be read ({error})"
        failed = self._folder / "failed"
        for kind in ("actual", "expected", "difference"):
            (failed / f"{name}-{kind}.png").unlink(missing_ok=True)
        if fault and self._update:
            _write(reference, actual)
        elif fault:
            for kind, pixels in pictures.items():
                _write(failed / f"{name}-{kind}.png", pixels)
            raise AssertionError(
                f"The frame does not match {reference}: {fault}.\nSee {failed / name}-*.png. "
                "If the frame is right, store it with: pytest --voxolith-update"
            )
