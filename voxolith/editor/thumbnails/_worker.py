"""The process that draws the pictures. Each line of its input names a model and a file to write."""

import contextlib
import io
import json
import math
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from tecs import AssetError, Transform3D
from tecs.gfx import Camera3D, ModelNode, models

from ...app import App
from ...components import VoxelInstance
from ...formats import entity_from_vox, write_atomic

_SAMPLES = 3  # across a pixel
_FROM = (2.0, 1.5, 4.0)
_MOST_KEPT = 4000  # files, of about 10 KB


def picture_of(app: App, source: Path, side: int) -> Image.Image:
    """Return a model with nothing behind it, cropped to fill a square. Raises AssetError."""
    is_voxel = source.suffix.lower() == ".vox"
    shown = VoxelInstance(entity_from_vox(source)) if is_voxel else ModelNode(models.load(source))
    entity = app.world.spawn(shown, Transform3D())
    try:
        app.world.set(app.camera, Transform3D.looking_at(_FROM, (0, 0, 0)))
        app.world.set(app.camera, Camera3D(math.radians(25)))
        app.frame_all()
        frame = app.capture()
    finally:
        app.world.despawn(entity)
        app.step()
    covered = np.isfinite(frame.depth).astype(np.uint8) * 255
    whole = Image.fromarray(np.dstack([frame.color, covered]))
    if (box := whole.getbbox()) is None:
        raise AssetError(f"{source.name} has nothing to draw")
    left, top, right, bottom = box
    half = max(right - left, bottom - top) // 2 + _SAMPLES
    x, y = (left + right) // 2, (top + bottom) // 2
    square = whole.crop((x - half, y - half, x + half, y + half))
    return square.resize((side, side), Image.Resampling.LANCZOS)


def _forget_oldest(folder: Path) -> None:
    with contextlib.suppress(OSError):  # another editor may be doing the same
        ours = [path for path in folder.iterdir() if path.suffix in (".png", ".txt")]
        for path in sorted(ours, key=os.path.getmtime)[:-_MOST_KEPT]:
            path.unlink()


def main(side: int) -> None:
    if sys.platform != "win32":
        os.nice(10)
    with App((side * _SAMPLES, side * _SAMPLES), offscreen=True, quality="low") as app:
        for number, line in enumerate(sys.stdin):
            source, target = map(Path, json.loads(line))
            if number == 0:
                _forget_oldest(target.parent)
            encoded = io.BytesIO()
            try:
                picture_of(app, source, side).save(encoded, "PNG")
            except AssetError as error:
                write_atomic(target.with_suffix(".txt"), str(error).encode(errors="replace"))
            else:
                write_atomic(target, encoded.getvalue())


if __name__ == "__main__":
    main(int(sys.argv[1]))
