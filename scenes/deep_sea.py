"""An endless sea that is dark in the deep, with a lamp on its bed. Fly down to it."""

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Fog
from tecs.input import FlyController

RADIUS = 64
X, Z = -208, -320  # over deep water


def build(app: vx.App) -> None:
    voxels, blocks = app.voxels, app.blocks
    sea = blocks.add("sea", color="#1689c2", opacity=0.74, liquid=vx.Liquid(), light_filter=1)
    lamp = blocks.add("lamp", color="#ffd090", emission=4, light=(15, 14, 12))
    land = vx.generators.Terrain(voxels.palette, seed=7, caves=False, blocks={"water": sea})
    voxels.enable_light()
    app.stream(land, radius=RADIUS)
    bed = int(land.height(X, Z))
    voxels.set(X, bed, Z, lamp)
    app.lighting.fog = Fog(0.6 * RADIUS, RADIUS)
    app.lighting.block_light_intensity = 4
    view = Transform3D.looking_at((X + 3, bed + 4, Z + 6), (X, bed + 2, Z))
    app.world.set(app.camera, view, FlyController(speed=8))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
