"""Grass that sways by a shader of its own, and is lit and shadowed like the rest, day and night."""

import numpy as np

import tecs
from tecs import Transform3D
from tecs.gfx import Mesh, MeshInstances, MeshNode, models, shapes

BLADES = 6000
DAY_SECONDS = 40
SWAY = """
uniform vec3 wind;

void vertex(inout Vertex v) {
    float gust = 0.6 + 0.4 * sin(TIME * 2.0 - dot(PIVOT.xz, vec2(0.9, 0.5)) + VALUE.x);
    v.position += wind * gust * v.local.y * v.local.y;
}
"""
SHADE = """
void surface(inout Surface s) {
    vec3 tip = mix(vec3(0.2, 0.5, 0.06), vec3(0.55, 0.5, 0.1), VALUE.y);
    s.color.rgb = mix(vec3(0.04, 0.16, 0.02), tip, UV.y);
    s.normal = s.face_normal = vec3(0.0, 1.0, 0.0);  // lit as a lawn is, from either side
}
"""


def blade() -> Mesh:
    """A strip one unit tall that narrows to its tip."""
    heights = np.linspace(0, 1, 4).repeat(2)
    vertices = np.zeros((8, 12))
    vertices[:, 0] = np.tile([-0.06, 0.06], 4) * (1 - heights**2)
    vertices[:, 1] = vertices[:, 11] = heights
    indices = np.add.outer([0, 2, 4], [0, 1, 3, 0, 3, 2])
    return models.new_mesh(name="blade", vertices=vertices, indices=indices.ravel())[0]


def build(app: tecs.App) -> None:
    grass = models.new_shader_material(
        name="grass",
        vertex=SWAY,
        surface=SHADE,
        reach=0.5,
        uniforms={"wind": (0.4, -0.08, 0.15)},
        model=models.MATERIAL_LAMBERT,
        double_sided=True,
    )
    rng, blades = np.random.default_rng(0), MeshInstances(BLADES)
    blades.position[:, ::2] = rng.uniform(-4, 4, (BLADES, 2))
    half_turns = rng.uniform(0, np.pi, BLADES)
    blades.rotation[:, 1], blades.rotation[:, 3] = np.sin(half_turns), np.cos(half_turns)
    blades.scale[:, 1] = rng.uniform(0.35, 0.8, BLADES)
    blades.value[:, :2] = rng.random((BLADES, 2)) ** 2  # a lag in the sway, and dryness
    MeshNode(app.world, blade(), grass).instances = blades

    soil = models.new_material(name="soil", base_color=(0.1, 0.13, 0.04))
    ground = MeshNode(app.world, shapes.box(), soil)
    ground.transform = Transform3D((0, -0.25, 0), scale=(10, 0.5, 10))
    stone = models.new_material(name="stone", base_color=(0.4, 0.4, 0.42))
    MeshNode(app.world, shapes.box(), stone).transform = Transform3D((1, 1, 0), scale=(1, 2, 0.6))
    app.world.set(app.camera, Transform3D.looking_at((2, 3.2, 7), (0, 0, 0.5)))

    def pass_the_day(dt: float) -> None:
        days = app.world.resources[tecs.Time].elapsed / DAY_SECONDS
        app.lighting.time_of_day = (10 + 24 * days) % 24

    app.world.add_system(pass_the_day)


if __name__ == "__main__":
    with tecs.App() as app:
        build(app)
        app.run()
