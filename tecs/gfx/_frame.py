"""What comes back from a drawn frame."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Frame:
    """A captured frame, indexed [y, x] from the top left.

    Depth and ids are those of the nearest opaque surface at each pixel's centre.
    """

    color: NDArray[np.uint8]  # (height, width, 3) sRGB
    depth: NDArray[np.float32]  # along the view axis; inf for the sky
    entity: NDArray[np.int64]  # 0 for the sky

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colours in the format that the suffix names, making any missing folders."""
        from PIL import Image

        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(self.color).save(path)


@dataclass(frozen=True)
class Stats:
    """Counts for the last frame. Draws and triangles are the camera's, without sky or overlays.

    `total_draw_calls` has every pass: shadows, sky, effects and overlays too. `==` leaves it out.
    """

    draw_calls: int
    triangles: int
    uploaded_bytes: int
    total_draw_calls: int = field(default=0, compare=False)
