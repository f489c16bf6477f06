"""Fly with W, A, S, D and the right mouse button over terrain that never ends."""

import voxolith as vx
from tecs import Transform3D
from tecs.cameras import FlyController
from tecs.gfx import Fog

RADIUS = 256


def build(app: vx.App) -> None:
    app.stream(vx.generators.Terrain(app.voxels.palette, seed=7), radius=RADIUS)
    app.lighting.time_of_day = 15.5
    app.lighting.fog = Fog(RADIUS * 0.55, RADIUS)  # hides the edge of what is loaded
    view = Transform3D.looking_at((-20, 66, 60), (40, 10, -60))
    app.world.set(app.camera, view, FlyController(speed=40))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
