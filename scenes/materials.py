"""Metal and plastic from smooth to rough, and the other shading models, lit by an environment."""

from pathlib import Path

import tecs
from tecs import Transform3D
from tecs.gfx import Camera3D, MeshNode, models, shapes

SKY = Path(__file__).parent.parent / "assets" / "sky"
ROUGHNESS = (0.0, 0.25, 0.5, 0.75, 1.0)
ROWS = [
    [{"base_color": (1, 0.72, 0.3, 1), "metallic": 1, "roughness": r} for r in ROUGHNESS],
    [{"base_color": (0.6, 0.03, 0.03, 1), "roughness": r} for r in ROUGHNESS],
    [
        {"base_color": (0.05, 0.3, 0.7, 1), "model": models.MATERIAL_LAMBERT},
        {"base_color": (0.05, 0.3, 0.7, 1), "model": models.MATERIAL_UNLIT},
        {"base_color": (0.3, 0.9, 0.6, 0.45), "alpha_mode": "blend", "roughness": 0.1},
        {"base_color": (0, 0, 0, 1), "emissive": (4, 1.2, 0.2)},
        {"base_map": SKY / "pz.png", "roughness": 0.4},
    ],
]


def build(app: tecs.App) -> None:
    faces = [SKY / f"{sign}{axis}.png" for axis in "xyz" for sign in "pn"]
    app.lighting.environment = models.load_environment("sky", faces)
    for row, options in enumerate(ROWS):
        for column, option in enumerate(options):
            material = models.new_material(name=f"ball {row} {column}", **option)
            ball = MeshNode(app.world, shapes.sphere(), material)
            ball.transform = Transform3D((1.3 * (column - 2), 0.5, 1.5 * (row - 1)))
    slate = models.new_material(name="slate", base_color=(0.16, 0.17, 0.19, 1), roughness=0.7)
    table = MeshNode(app.world, shapes.box(), slate)
    table.transform = Transform3D((0, -0.1, 0), scale=(7.2, 0.2, 5))
    app.world.set(app.camera, Transform3D.looking_at((1.5, 5, 8), (0, 0, 0.2)), Camera3D(fov=0.55))


if __name__ == "__main__":
    with tecs.App() as app:
        build(app)
        app.run()
