"""Streams Terrain round a still camera at 60 frames a second, until all of it is meshed."""

import json
import sys
import time
import zlib

import voxolith as vx
from tecs import Transform3D

FRAME = 1 / 60
radius = float(sys.argv[1])

with vx.App((160, 90), offscreen=True, quality="low") as app:
    terrain = vx.generators.Terrain(app.voxels.palette, seed=7)
    app.stream(terrain, radius=96)  # which loads the kernels
    app.capture()
    app.world.set(app.camera, Transform3D.looking_at((8000, 40, 0), (8100, 25, -100)))
    streamer = app.stream(terrain, radius=radius)
    frames, cpu = 0, time.process_time()
    while streamer.busy:
        start = time.perf_counter()
        app.world.update(FRAME)
        frames += 1
        time.sleep(max(start + FRAME - time.perf_counter(), 0))
    cpu = time.process_time() - cpu
    far = 8000 + int(radius)
    cells = app.voxels.read(vx.Box((far - 64, -96, -32), (far, 96, 32)))
    print(json.dumps({"frames": frames, "cpu": cpu, "cells": zlib.crc32(cells.tobytes())}))
