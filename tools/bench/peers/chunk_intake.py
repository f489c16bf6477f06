"""Takes a world from bricks to the GPU's buffers, on whichever checkout is on the path."""

import json
import statistics
import time

import numpy as np

import voxolith as vx
from tecs import Transform3D
from voxolith import generators


def main() -> None:
    with vx.App((16, 16), offscreen=True, quality="low") as app:
        terrain = generators.Terrain(app.voxels.palette, seed=7)
        app.stream(terrain, radius=192).settle()
        box = vx.Box((-128, -64, -128), (128, 64, 128))
        cells = app.voxels.read(box)
        app.world.set(app.camera, Transform3D.looking_at((0, 200, 0), (1, 300, 0)))  # at the sky
        samples = []
        for _ in range(9):
            world = vx.BrickWorld()
            world.write(box.lo, cells)
            app.voxels = vx.BrickWorld()
            app.capture()
            app.voxels = world
            start = time.process_time(), time.thread_time()
            app.capture()
            samples.append((time.process_time() - start[0], time.thread_time() - start[1]))
        every, main_thread = map(statistics.median, zip(*samples, strict=True))
        print(
            json.dumps({"all": every, "main": main_thread, "cells": int(np.count_nonzero(cells))})
        )


if __name__ == "__main__":
    main()
