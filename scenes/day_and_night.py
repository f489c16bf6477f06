"""A day passes in a minute, under clouds, stars and a moon that wanes from night to night."""

import voxolith as vx
from tecs import Time, Transform3D
from tecs.cameras import FlyController
from tecs.gfx import Clouds, Fog, Moon, Stars

DAY = 60  # seconds
MONTH = 8  # days
RADIUS = 192


def build(app: vx.App) -> None:
    lighting, time = app.lighting, app.world.resources[Time]
    lighting.stars, lighting.clouds = Stars(), Clouds(cover=0.28, wind=(30, 10))

    def pass_the_day(dt: float) -> None:
        days = time.elapsed / DAY
        lighting.time_of_day = 16.5 + 24 * days
        lighting.moon = Moon(phase=0.45 + days / MONTH)

    app.world.add_system(pass_the_day)

    app.stream(vx.generators.Terrain(app.voxels.palette, seed=7, caves=False), radius=RADIUS)
    lighting.fog = Fog(RADIUS * 0.6, RADIUS)
    view = Transform3D.looking_at((-48, 14, 92), (-148, 31, 84))
    app.world.set(app.camera, view, FlyController(speed=30))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
