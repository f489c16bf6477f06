"""A game's own vertex and surface functions, within the engine's light, shadows and ids."""

import dataclasses
import runpy

import numpy as np
import pytest
from PIL import Image

import tecs
from tecs import GraphicsError, Time, Transform3D
from tecs.gfx import (
    Fog,
    MeshInstances,
    MeshSkin,
    ModelNode,
    Renderable3D,
    ShaderValue,
    Tint,
    models,
    shapes,
)
from tests.corpus import ROOT
from tests.drawing import assert_shows, look, spawn_box, square, sun_only

pytestmark = pytest.mark.voxolith(size=(65, 65), quality="low")
UNLIT, LAMBERT = models.MATERIAL_UNLIT, models.MATERIAL_LAMBERT
MOVED = "uniform vec3 move; void vertex(inout Vertex v) { v.position += move; }"


def painted(color, declarations="", model=UNLIT, **options):
    surface = f"{declarations}\nvoid surface(inout Surface s) {{ s.color.rgb = {color}; }}"
    return models.new_shader_material(name="painted", surface=surface, model=model, **options)


def moved(move, reach, **options):
    return models.new_shader_material(
        name="moved", vertex=MOVED, reach=reach, uniforms={"move": move}, **options
    )


def show(app, material, *components):
    look(app, (0, 0, 3))
    return app.world.spawn(square(), material, Renderable3D, *components)


def middle(app):
    return app.capture().color[32, 32]


def test_a_surface_is_lit_and_fogged(voxolith_app):
    sun_only(voxolith_app, (0, 0.6, 0.8))
    show(voxolith_app, painted("vec3(0.5, 0.25, 1.0)", model=LAMBERT))
    assert_shows(middle(voxolith_app), (0.4, 0.2, 0.8))
    voxolith_app.lighting.fog = Fog(1, 5, (0, 1, 0))
    assert_shows(middle(voxolith_app), (0.2, 0.6, 0.4))


def test_time_is_the_games(voxolith_app):
    show(voxolith_app, painted("vec3(TIME)"))
    voxolith_app.step(0.25)
    voxolith_app.world.resources[Time].scale = 0.5
    voxolith_app.step(0.25)
    assert_shows(middle(voxolith_app), 0.375)


def test_every_type_of_uniform_arrives_and_changes(voxolith_app):
    grid = np.arange(16).reshape(4, 4)
    # Each declaration, its value, an expression that reads it, and what that should give.
    cases = [
        ("float a", 3, "a", 3),
        ("int b", -7, "b", -7),
        ("bool c", True, "c", 1),
        ("vec2 d", (1, 2), "d.y", 2),
        ("vec3 e", (1, 2, 3), "e.z", 3),
        ("vec4 f", (1, 2, 3, 4), "f.w", 4),
        ("ivec2 g", (5, 6), "g.y", 6),
        ("ivec3 h", (5, 6, 7), "h.z", 7),
        ("ivec4 i", (5, 6, 7, 2**24 + 1), "i.w - 16777216", 1),
        ("mat3 j", grid[:3, :3], "(j * vec3(0.0, 1.0, 0.0)).z", 9),
        ("mat4 k", grid, "(k * vec4(0.0, 0.0, 0.0, 1.0)).y", 7),
        ("float l[3]", (1, 2, 3), "l[2]", 3),
        ("vec3 m[2]", grid[:2, :3], "m[1].y", 5),
        ("mat4 n[2]", (grid, -grid), "(n[1] * vec4(0.0, 0.0, 0.0, 1.0)).y", -7),
        ("mat3 o[2]", (grid[:3, :3], -grid[:3, :3]), "(o[1] * vec3(0.0, 1.0, 0.0)).z", -9),
        ("bool p[2]", (False, True), "p[1]", 1),
        ("int q[2]", (4, 5), "q[1]", 5),
        ("vec2 r[1]", [(8, 9)], "r[0].y", 9),
        ("mat3 t[1]", [grid[:3, :3]], "(t[0] * vec3(0.0, 1.0, 0.0)).z", 9),
    ]
    values = {case[0].split()[1][0]: np.array(case[1]) for case in cases}
    declarations = "uniform int chosen;" + "".join(f"uniform {case[0]};" for case in cases)
    reads = f"float[]({', '.join(f'float({case[2]})' for case in cases)})[chosen]"
    zeros = {name: np.zeros_like(value) for name, value in values.items()}
    material = painted(f"vec3({reads} / 20.0 + 0.5)", declarations, uniforms=zeros | {"chosen": 0})
    show(voxolith_app, material)
    assert_shows(middle(voxolith_app), 0.5)
    for name, value in values.items():
        material.uniforms[name] = value
    for index, case in enumerate(cases):
        material.uniforms["chosen"] = index
        assert_shows(middle(voxolith_app), case[3] / 20 + 0.5)


def test_textures_are_colors_or_data(voxolith_app, tmp_path):
    path = tmp_path / "halves.png"
    Image.fromarray(np.array([[(128, 0, 0), (0, 51, 0)]], np.uint8)).save(path)
    material = painted(
        "vec3(texture(paint, UV).r, texture(amounts, UV).g, 0.0)",
        "uniform sampler2D paint, amounts;",
        textures={"paint": path},
        data_textures={"amounts": path},
        filter="nearest",
    )
    show(voxolith_app, material)
    color = voxolith_app.capture().color
    assert color[32, 30].tolist() == [128, 0, 0]
    assert_shows(color[32, 34], (0, 0.2, 0))


def test_each_copy_has_a_value_in_one_draw(voxolith_app):
    app, world, material = voxolith_app, voxolith_app.world, painted("VALUE.rgb")
    camera = look(app, (0, 0, 8))
    first = spawn_box(app, (-3, 0, 0), material, ShaderValue((1, 0, 0, 0)))
    spawn_box(app, (-1.5, 0, 0), material)
    copies = MeshInstances(2)
    copies.position, copies.value = [(0, 0, 0), (1.5, 0, 0)], [(0, 0.5, 0, 0), (0, 0, 0.25, 0)]
    spawn_box(app, (0, 0, 0), material, copies, ShaderValue((0.125, 0, 0, 0)))

    def check(*expected):
        color = app.capture().color
        for x, linear in zip((-3, -1.5, 0, 1.5), expected, strict=True):
            assert_shows(color[camera.at((x, 0, 0.5))], linear)

    check((1, 0, 0), 0, (0.125, 0.5, 0), (0.125, 0, 0.25))
    assert app.stats.draw_calls == 1
    world.remove(first, ShaderValue)
    world.batch_spawn(5000, shapes.box(), material, Renderable3D, Transform3D((0, 0, 99)))
    check(0, 0, (0.125, 0.5, 0), (0.125, 0, 0.25))
    copies.value[1] = 0.5
    copies.invalidate()
    check(0, 0, (0.125, 0.5, 0), (0.625, 0.5, 0.5))
    assert app.stats.uploaded_bytes < 5000  # a page of values, and not all of them


def test_a_model_hands_its_value_to_its_parts(voxolith_app):
    world = voxolith_app.world
    knight = ModelNode(models.load(ROOT / "assets" / "knight.glb"))
    world.spawn(knight, Transform3D(), ShaderValue((1, 2, 3, 4)))
    world.update(0)
    parts = world.new_query(Renderable3D, ShaderValue).entities()
    assert len(parts) and (world.gather(parts, ShaderValue).value == (1, 2, 3, 4)).all()


def test_places_are_the_worlds_far_from_the_origin(voxolith_app):
    vertex = """void vertex(inout Vertex v) {
        v.local.x += 1.0;
        v.data = vec4(v.position - PIVOT, AXES[0].y);
    }"""
    material = painted(
        "vec3(s.position.y - 5000.0, (EYE.z - PIVOT.z) / 32.0, DATA.y + DATA.w) * 0.25",
        vertex=vertex,
        reach=2,
    )
    turned = Transform3D((0, 5000, 0), (0, 0, 0.5**0.5, 0.5**0.5), (2, 2, 2))  # its x is up
    entity = voxolith_app.world.spawn(square(), material, Renderable3D, turned)
    look(voxolith_app, (0, 5003, 16), (0, 5003, 0))
    frame = voxolith_app.capture()
    assert frame.entity[32, 32] == entity
    assert_shows(frame.color[32, 32], (3 / 4, 1 / 8, (1 + 2) / 4))


@pytest.mark.parametrize("skinned", [False, True])
def test_a_vertex_moved_into_view_is_not_culled(voxolith_app, skinned):
    away = Transform3D((50, 0, 0), scale=(0.5, 0.5, 0.5))
    mesh = square(joints=np.zeros((4, 4)), weights=np.eye(4)[[0] * 4]) if skinned else square()
    pose = MeshSkin([away.matrix()]) if skinned else away
    entity = voxolith_app.world.spawn(mesh, moved((-50, 0, 1), 51), Renderable3D, pose)
    look(voxolith_app, (0, 0, 3))
    frame = voxolith_app.capture()
    assert frame.entity[32, 32] == entity and frame.depth[32, 32] == pytest.approx(2, abs=1e-3)


def test_a_move_is_cut_to_the_reach(voxolith_app):
    show(voxolith_app, moved((0, 0, -9), 1.5))
    assert voxolith_app.capture().depth[32, 32] == pytest.approx(4.5, abs=1e-3)


@pytest.mark.voxolith(quality="medium")
def test_shadows_and_ids_follow_moves_and_discards(voxolith_app):
    app, camera = voxolith_app, look(voxolith_app, (0, 0, 6))
    sun_only(app, (0, 0.6, 0.8))
    halved = "void surface(inout Surface s) { if (UV.x > 0.5) discard; }"
    material = moved((0, -200, 0), 200, surface=halved)
    leaf = app.world.spawn(square(), material, Renderable3D, Transform3D((0, 200, 0)))
    plaster = models.new_material(name="plaster", model=LAMBERT)
    wall = spawn_box(app, (0, 0, -4.5), plaster, scale=(20, 20, 1))
    frame = app.capture()
    for x, entity, light in ((-0.5, leaf, 0), (0.5, wall, 0.8)):
        assert frame.entity[camera.at((x, 0, 0))] == entity
        assert_shows(frame.color[camera.at((x, -3, -4))], light)


@pytest.mark.parametrize(("mode", "expected"), [("mask", (0, 0, 1)), ("blend", (0.25, 0, 0.75))])
def test_the_alpha_of_a_surface_masks_and_blends(voxolith_app, mode, expected):
    spawn_box(voxolith_app, (0, 0, -3), painted("vec3(0.0, 0.0, 1.0)"))
    faded = "void surface(inout Surface s) { s.color.a *= 0.5; }"
    material = models.new_shader_material(name="faded", surface=faded, model=UNLIT, alpha_mode=mode)
    show(voxolith_app, material, Tint((1, 0, 0, 0.5)))
    assert_shows(middle(voxolith_app), expected)


def test_a_mistake_names_its_own_line_even_out_of_sight(voxolith_app, tmp_path):
    (tmp_path / "wind.glsl").write_text("/* two\nlines */\nfloat gust() { return strenght; }\n")
    (tmp_path / "sway.glsl").write_text('#include "wind.glsl"\nvoid vertex(inout Vertex v) {}\n')
    material = models.new_shader_material(name="sway", vertex=tmp_path / "sway.glsl", reach=0)
    entity = show(voxolith_app, material, Transform3D((0, 0, 99)))
    with pytest.raises(GraphicsError, match=r"(?s)'sway'.*wind\.glsl, line 3 .*return strenght;"):
        voxolith_app.step()
    voxolith_app.world.set(entity, painted("vec3(0.5)"), Transform3D())
    assert_shows(middle(voxolith_app), 0.5)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("s.colour = vec4(1.0);\n}", 3),
        ("VALUE = vec4(1.0);\n}", 3),
        ("\n/* open\n}", 4),
        ("s.metallic = 1.0;", 3),
    ],
)
def test_a_mistake_in_text_names_its_line(voxolith_app, body, line):
    surface = f"\nvoid surface(inout Surface s) {{\n{body}"
    show(voxolith_app, models.new_shader_material(name="typo", surface=surface))
    with pytest.raises(GraphicsError, match=rf"the surface text of 'typo', line {line}\b"):
        voxolith_app.capture()


def test_it_runs_headless_and_a_snapshot_brings_it_back(voxolith_app):
    material = painted("VALUE.rgb * gain", "uniform float gain;", uniforms={"gain": 0.5})
    with tecs.App(headless=True) as server:
        show(server, dataclasses.replace(material, roughness=0.5), ShaderValue((1, 0.5, 0, 0)))
        server.step()
        saved = server.world.save_snapshot()
    material.uniforms["gain"] = 0
    voxolith_app.world.load_snapshot(saved)
    assert_shows(middle(voxolith_app), (0.5, 0.25, 0))


def test_the_grass_sways_and_is_dark_at_midnight(voxolith_app):
    app, scene = voxolith_app, runpy.run_path(str(ROOT / "scenes" / "grass.py"))
    scene["build"](app)
    [grass] = app.world.new_query(MeshInstances).entities()
    frames = []
    for hour in (12, 24):
        app.world.resources[Time].elapsed = (hour - 10) / 24 * scene["DAY_SECONDS"]
        app.step(0)
        frames.append(app.capture())
    noon, midnight = (frame.color[frame.entity == grass, 1].mean() for frame in frames)
    assert noon > 120 and midnight < noon / 2  # in sRGB, so under a quarter of the light
    assert (frames[0].depth != frames[1].depth).mean() > 0.1
