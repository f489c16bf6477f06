"""The images on a role's faces. They are held as pixels, so roles compare and save by content."""

import hashlib
import math
import os
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import read_image

from ._checks import frozen

Pixels = NDArray[np.uint8]
ImageSource = str | os.PathLike[str] | ArrayLike

MAX_SIDE = 2048


@dataclass(frozen=True, eq=False, init=False, repr=False)
class RoleTexture:
    """Images that repeat once a cell. `side` also serves a `top` or `bottom` that is None.

    Each is a PNG or JPEG file, or sRGB pixels from 0 to 255 with the top row first: (h, w),
    (h, w, 3) or (h, w, 4). They are kept as read-only RGBA, and may differ in size. With `frames`,
    each image is a strip of that many pictures, one above the other, shown `fps` to a second.

    Raises AssetError for a file that cannot be read, and ValueError or TypeError for a bad array.
    """

    side: Pixels
    top: Pixels | None
    bottom: Pixels | None
    frames: int = 1
    fps: float = 8.0

    def __init__(
        self,
        side: ImageSource,
        *,
        top: ImageSource | None = None,
        bottom: ImageSource | None = None,
        frames: int = 1,
        fps: float = 8.0,
    ) -> None:
        if not isinstance(frames, int | np.integer) or not isinstance(fps, (float, Real)):
            raise TypeError(f"frames is an integer and fps a number, not {frames!r} and {fps!r}")
        if frames < 1 or not 0 < fps < math.inf:
            raise ValueError(f"frames and fps are finite and above 0, not {frames} and {fps}")
        sides = _pixels(side)
        above, below = (sides if image is None else _pixels(image) for image in (top, bottom))
        digest = hashlib.sha256(f"{int(frames)} {float(fps)} ".encode())
        for image in (sides, above, below):
            if len(image) % frames:
                raise ValueError(
                    f"An image {len(image)} pixels high is no strip of {frames} frames"
                )
            digest.update(b"%d %d " % image.shape[:2] + image.tobytes())
        vars(self).update(
            side=sides,
            top=None if np.array_equal(above, sides) else above,
            bottom=None if np.array_equal(below, sides) else below,
            frames=int(frames),
            fps=float(fps),
            _digest=digest.digest(),
        )

    def still(self) -> "RoleTexture":
        """Return the first frame alone."""
        if self.frames == 1:
            return self
        images = self.side, self.top, self.bottom
        side, top, bottom = (i if i is None else i[: len(i) // self.frames] for i in images)
        assert side is not None
        return RoleTexture(side, top=top, bottom=bottom)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RoleTexture) and vars(self)["_digest"] == vars(other)["_digest"]

    def __hash__(self) -> int:
        return hash(vars(self)["_digest"])

    def __repr__(self) -> str:
        images = {"side": self.side, "top": self.top, "bottom": self.bottom}
        sizes = (f"{n} {i.shape[1]}x{i.shape[0]}" for n, i in images.items() if i is not None)
        return f"<RoleTexture {', '.join(sizes)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy through the constructor, as a plain copy of an array would be writable."""
        return _remade, (self.side, self.top, self.bottom, self.frames, self.fps)


def _remade(
    side: Pixels, top: Pixels | None, bottom: Pixels | None, frames: int = 1, fps: float = 8.0
) -> RoleTexture:
    return RoleTexture(side, top=top, bottom=bottom, frames=frames, fps=fps)


def _pixels(source: ImageSource) -> Pixels:
    if isinstance(source, str | os.PathLike):
        source = read_image(source, MAX_SIDE)
    given = np.asarray(source)
    if given.dtype.kind not in "iu":
        raise TypeError(f"A texture is a path, or integers from 0 to 255, not {given.dtype}")
    if given.ndim != 2 and (given.ndim != 3 or given.shape[2] not in (3, 4)):
        raise ValueError(f"A texture has shape (h, w), (h, w, 3) or (h, w, 4), not {given.shape}")
    height, width = given.shape[:2]
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise ValueError(f"A texture is 1 to {MAX_SIDE} pixels a side, not {width}x{height}")
    if given.min() < 0 or given.max() > 255:
        raise ValueError(f"A texture's values are 0 to 255, not {given.min()} to {given.max()}")
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[..., : 3 if given.ndim == 2 else given.shape[2]] = np.atleast_3d(given)
    return frozen(pixels)
