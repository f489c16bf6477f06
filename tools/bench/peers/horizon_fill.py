"""Fills the standard view over `Terrain`, and prints what that took. Arguments: radius, horizon."""

import json
import resource
import sys
import time

import voxolith as vx
from tecs import Transform3D


def resident_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main(radius: int, horizon: int) -> None:
    with vx.App((640, 360), offscreen=True, quality="low") as app:
        land = vx.generators.Terrain(app.voxels.palette, seed=7)
        h = land.height(0, 0)
        view = Transform3D.looking_at((0, h + 25, 0), (100, h + 10, -100))
        app.world.set(app.camera, view)
        app.stream(land, radius=16, **({"horizon": 64} if horizon else {}))
        app.capture()  # loads the kernels and compiles the shaders
        memory, start = resident_bytes(), time.process_time()
        app.stream(land, radius=radius, **({"horizon": horizon} if horizon else {}))
        app.capture()
        seconds = time.process_time() - start
        app.step()
        stats = app.stats
        figures = {"draws": stats.draw_calls, "triangles": stats.triangles, "seconds": seconds}
        print(json.dumps(figures | {"bytes": resident_bytes() - memory}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
