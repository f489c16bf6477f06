"""Draws streamed terrain from the standard view, on whichever checkout is on the path.

Arguments: the quality, the radius, and a file for the picture. Each line of input is "frames" or
"counts", and then what moves: "nothing", "camera" or "groups". It is answered with JSON.
"""

import itertools
import json
import statistics
import sys
import time

import numpy as np
from panda3d import core as p3d

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Renderable3D, shapes
from voxolith import generators

FRAMES = 5


def terrain_in_shadows(app: vx.App) -> int:
    """Count the last frame's draws of packed quads into the shadow maps."""
    count = 0
    for target in app.base.win.engine.windows:
        for region in target.active_display_regions:
            if target.active and "shadows" in target.name:
                for path in p3d.NodePath(region.make_cull_result_graph()).find_all_matches("*/*"):
                    inputs = path.get_state().get_attrib(p3d.ShaderAttrib)
                    count += inputs.has_shader_input("u_quads")
    return count


def main(quality: str, radius: str, picture: str) -> None:
    with vx.App((640, 360), offscreen=True, quality=quality) as app:
        terrain = generators.Terrain(app.voxels.palette, seed=7)
        top = terrain.height(0, 0)
        app.stream(terrain, radius=int(radius))

        def look(aside: float) -> None:
            eye, target = (aside, top + 25, 0), (100, top + 10, -100)
            app.world.set(app.camera, Transform3D.looking_at(eye, target))

        def frames(moves: str) -> float:
            """Drawing is asynchronous, so a round ends with a read-back."""
            start = time.perf_counter()
            for step in itertools.islice(steps, FRAMES):
                if moves == "camera":
                    look(step / 20)
                for i, mover in enumerate(movers):
                    place = (8 + 4 * i + step / 10, top + 20, -12)
                    app.world.set(mover, Transform3D(place))
                app.step()
            app.base.win.get_screenshot()
            return (time.perf_counter() - start) / FRAMES

        def counts(moves: str) -> dict[str, object]:
            stats, shadow_draws, updates = app.stats, terrain_in_shadows(app), []
            for step in range(50):
                if moves == "camera":
                    look(step / 50)
                start = time.perf_counter()
                app.world.update(0)
                updates.append(time.perf_counter() - start)
            return {
                "update": statistics.median(updates),
                "draws": stats.draw_calls,
                "triangles": stats.triangles,
                "uploaded": stats.uploaded_bytes,
                "total": getattr(stats, "total_draw_calls", None),
                "shadow_draws": shadow_draws,
            }

        steps = itertools.cycle(range(30))
        look(0)
        np.save(picture, app.capture().color)
        count = 0 if quality == "low" else 4
        movers = [app.world.spawn(shapes.box(), Renderable3D) for _ in range(count)]
        for question, moves in map(str.split, sys.stdin):
            if moves == "groups":  # the camera moves, and is given what a GPU would be
                app.renderer.stage.is_software, moves = False, "camera"
            answer = frames(moves) if question == "frames" else counts(moves)
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
