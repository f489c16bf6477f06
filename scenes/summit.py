"""Stand on a summit and see for 4,096 cells. Fly with W, A, S, D and the right mouse button."""

import voxolith as vx
from tecs import Transform3D
from tecs.cameras import FlyController
from tecs.gfx import Clouds

SUMMIT = 1400, 296  # x and z


def build(app: vx.App) -> None:
    land = vx.generators.Landscape(app.voxels.palette)
    app.stream(land, radius=128, horizon=4096)
    app.lighting.time_of_day = 8.8
    app.lighting.clouds = Clouds(cover=0.28)
    x, z = SUMMIT
    view = Transform3D.looking_at((x, land.height(x, z) + 12, z), (0, 100, 200))
    app.world.set(app.camera, view, FlyController(speed=120))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
