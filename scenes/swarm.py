"""One NumPy system moves 100,000 entities, and one call draws them."""

import numpy as np

import tecs
from tecs import Transform3D
from tecs.gfx import DrawOptions, Renderable3D, Tint, models, shapes

COUNT = 100_000
PULL = 900.0


@tecs.component(requires=[Transform3D])
class Velocity:
    linear: tecs.Vec3 = (0, 0, 0)


def build(app: tecs.App) -> None:
    rng = np.random.default_rng(0)
    radius = 4 + rng.gamma(2.2, 7, COUNT)
    angle = rng.integers(3, size=COUNT) * 2.094 + np.log(radius) * 2.6 + rng.normal(0, 0.3, COUNT)
    outwards = np.column_stack([np.cos(angle), np.zeros(COUNT), np.sin(angle)])
    position = outwards * radius[:, None] + rng.normal(0, (0, 0.7, 0), (COUNT, 3))
    heat = np.exp(-radius / 16)[:, None]
    colors = heat * (2.0, 1.1, 0.3, 1) + (1 - heat) * (0.05, 0.22, 0.9, 1)
    app.world.batch_spawn(
        COUNT,
        Transform3D(position, scale=(0.13, 0.13, 0.13)),
        Velocity(np.cross(outwards, (0, 1, 0)) * np.sqrt(PULL / radius)[:, None]),
        Tint(colors),
        shapes.box(),
        models.new_material(name="star", model=models.MATERIAL_UNLIT),
        DrawOptions(casts_shadow=False),
        Renderable3D,
    )
    stars = app.world.new_query(Transform3D, Velocity)

    def orbit(dt: float) -> None:
        for archetype in stars:
            at, velocity = archetype.get_mut(Transform3D), archetype.get_mut(Velocity)
            squared = np.einsum("ij,ij->i", at.position, at.position)
            velocity.linear -= at.position * (PULL * dt / squared**1.5)[:, None]
            at.position += velocity.linear * dt

    app.world.add_system(orbit)
    app.lighting.sky_color, app.lighting.horizon_color = (0, 0, 0.004), (0.003, 0.004, 0.015)
    app.lighting.sun_intensity = 0
    app.world.set(app.camera, Transform3D.looking_at((0, 34, 52), (0, -5, 0)))


if __name__ == "__main__":
    with tecs.App() as app:
        build(app)
        app.run()
