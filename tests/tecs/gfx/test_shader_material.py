"""What `new_shader_material` checks, and how its materials are saved."""

import numpy as np
import pytest

from tecs import AssetError, World
from tecs.gfx import MeshInstances, MeshMaterial, models

SURFACE = "void surface(inout Surface s) {}"
VERTEX = "void vertex(inout Vertex v) {}"


def windy(declarations="uniform float wind; uniform ivec2 cell;", **uniforms):
    return models.new_shader_material(
        name="windy",
        surface=declarations + SURFACE,
        uniforms=uniforms or {"wind": 1, "cell": (2, 3)},
    )


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({}, TypeError, "or both"),
        ({"vertex": VERTEX}, TypeError, "needs reach"),
        ({"vertex": VERTEX, "reach": -1}, ValueError, "reach"),
        ({"vertex": SURFACE, "reach": 1}, ValueError, r"void vertex\(inout Vertex v\)"),
        ({"surface": "void surface(Surface s) {}"}, ValueError, "inout Surface s"),
        ({"surface": "missing.glsl"}, AssetError, "missing.glsl"),
        ({"surface": 3}, TypeError, "text or a path"),
        ({"surface": "\n\nuniform float u_time;" + SURFACE}, ValueError, "line 3: u_time.*TIME"),
        ({"surface": "uniform sampler2D leaf;" + SURFACE}, ValueError, "leaf needs .* textures"),
        ({"surface": "uniform float a = 1.0;" + SURFACE}, ValueError, "line 1: write"),
        ({"surface": "uniform samplerCube a;" + SURFACE}, ValueError, "not samplerCube"),
        ({"surface": "// uniform float a;\n" + SURFACE, "uniforms": {"a": 1}}, ValueError, "'a'"),
        ({"surface": SURFACE, "roughness": 2}, ValueError, "roughness"),
        (
            {"surface": "uniform int a;" + SURFACE, "vertex": "uniform float a;" + VERTEX}
            | {"reach": 0},
            ValueError,
            "int here, and a float at the vertex text",
        ),
    ],
)
def test_a_bad_material_is_refused_and_takes_no_name(options, error, words):
    with pytest.raises(error, match=words):
        models.new_shader_material(name="refused", **options)
    with pytest.raises(ValueError, match="refused"):
        models.forget_material("refused")


def test_a_file_that_includes_itself_is_refused(tmp_path):
    (tmp_path / "loop.glsl").write_text(f'{SURFACE}\n#include "loop.glsl"')
    with pytest.raises(AssetError, match=r"line 2: .*loop\.glsl includes itself"):
        models.new_shader_material(name="loop", surface=tmp_path / "loop.glsl")


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("gust", 1, KeyError),
        ("wind", "strong", TypeError),
        ("wind", (1, 2), ValueError),
        ("wind", 1e99, ValueError),
        ("cell", (0.5, 1), TypeError),
        ("cell", (2**31, 1), ValueError),
    ],
)
def test_a_value_that_does_not_fit_changes_nothing(name, value, error):
    uniforms = windy().uniforms
    with pytest.raises(error, match=name):
        uniforms[name] = value
    assert uniforms["wind"] == 1 and uniforms["cell"].tolist() == [2, 3]
    assert not uniforms["cell"].flags.writeable


def test_a_snapshot_holds_uniforms_and_values_and_no_code(caplog):
    world, copies = World(), MeshInstances(2)
    copies.value[1] = (1, 2, 3, 4)
    entity = world.spawn(windy(wind=0.25, cell=(7, 8)), copies)
    saved = world.save_snapshot()
    remade = windy("uniform float wind, gust; uniform vec3 cell;", wind=0, gust=5, cell=(0, 0, 0))
    world.load_snapshot(saved)
    assert world.get(entity, MeshMaterial) is remade
    assert (remade.uniforms["wind"], remade.uniforms["gust"]) == (0.25, 5)
    assert "no longer takes the saved uniforms ['cell']" in caplog.text
    assert np.array_equal(world.get(entity, MeshInstances).value, [(0, 0, 0, 0), (1, 2, 3, 4)])
    models.forget_material("windy")
    with pytest.raises(AssetError, match=r"'windy'.*new_shader_material"):
        world.load_snapshot(world.save_snapshot())


def test_a_load_that_fails_leaves_the_uniforms_alone():
    world, material = World(), windy()
    world.spawn(material)
    world.spawn(models.new_material(name="gone"))
    saved = world.save_snapshot()
    models.forget_material("gone")
    material.uniforms["wind"] = 9
    with pytest.raises(AssetError, match="gone"):
        world.load_snapshot(saved)
    assert material.uniforms["wind"] == 9


def test_saving_one_that_has_lost_its_name_warns_and_spares_the_later_one(caplog):
    world = World()
    entity = world.spawn(windy())
    later = windy(wind=5, cell=(0, 0))
    world.load_snapshot(world.save_snapshot())
    assert "'windy' now names another" in caplog.text
    assert world.get(entity, MeshMaterial).shader is later.shader and later.uniforms["wind"] == 5


@pytest.mark.parametrize(
    ("body", "mode", "warns"),
    [
        ("s.color.a *= 0.5;", "opaque", True),
        ("s.color.a *= 0.5;", "blend", False),
        ("s.color.a = UV.x; if (s.color.a < 0.5) discard;", "opaque", False),
        ("s.lit = float(s.color.a == 1.0); /* s.color.a = 0.5; */", "opaque", False),
    ],
)
def test_an_alpha_that_would_not_show_warns(caplog, body, mode, warns):
    surface = f"void surface(inout Surface s) {{ {body} }}"
    models.new_shader_material(name="ghost", surface=surface, alpha_mode=mode)
    assert ("needs alpha_mode" in caplog.text) == warns
