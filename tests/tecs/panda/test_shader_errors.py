"""A shader that the driver rejects raises, and says where and why."""

import pytest

from tecs import GraphicsError
from tecs.gfx import glsl_lines
from tecs.panda._compiling import Sources, explain
from tecs.panda.plugins import ALL_PASSES, COLOR_PASS, Layer, Program, geom_node, vertexless_geom

pytestmark = pytest.mark.voxolith(size=(16, 16), quality="low")
TEMPLATE = """#ifdef VERTEX
void main() { gl_Position = vec4(0.0); }
#else
#include "surface.glsl"
void main() {
    %s
}
#endif
"""


def draw_with(app, path, text, **defines):
    path.write_text(text)
    stage = app.renderer.stage
    node = geom_node(stage.root, vertexless_geom(3))
    stage.assign_program(node, Program.of(path, **defines))
    return node


def test_every_frame_that_needs_a_rejected_program_raises(voxolith_app, tmp_path):
    app = voxolith_app
    node = draw_with(app, tmp_path / "floor.glsl", TEMPLATE % "draw(nothing);", TILES=3)
    for draw in (app.step, app.step, app.capture):
        with pytest.raises(GraphicsError) as raised:
            draw()
        message = str(raised.value)
        assert "floor.glsl, line 6 (fragment stage)" in message and "draw(nothing);" in message
        assert "Variant: TILES=3" in message
        assert app.base.win.get_gsg().driver_renderer in message
    node.remove_node()
    assert app.capture().color.any()


def test_only_a_variant_that_is_drawn_must_compile(voxolith_app, tmp_path):
    app, text = voxolith_app, TEMPLATE % "o_color = vec4(srgb(vec3(0.5)), 1.0);"
    node = draw_with(app, tmp_path / "glow.glsl", text)
    node.hide(ALL_PASSES & ~COLOR_PASS)
    app.capture()
    app.renderer.prepare_shaders()
    app.step()
    node.show(ALL_PASSES)
    with pytest.raises(GraphicsError, match=r"(?s)glow\.glsl, line 6.*Variant: ID_PASS"):
        app.capture()


def test_stages_that_do_not_link_raise(voxolith_app, tmp_path):
    text = TEMPLATE % "o_color = undefined();"
    text = text.replace("#else", "#else\nvec4 undefined();")
    draw_with(voxolith_app, tmp_path / "lost.glsl", text)
    with pytest.raises(GraphicsError, match=r"(?s)lost\.glsl.*undefined"):
        voxolith_app.step()


@pytest.mark.parametrize(
    "entry",
    [
        "created-shader:2(7): error: no such name",
        "created-shader(2) : error C1008: no such name",
        "ERROR: created-shader:2: 'b' : no such name",
    ],
)
def test_each_drivers_wording_is_traced_to_its_line(entry):
    sources = Sources("p", "", glsl_lines("x\ny", "v.glsl"), glsl_lines("a\nb\nc", "f.glsl"))
    heading = ":display:gsg:glgsg(error): An error occurred while compiling GLSL fragment shader"
    complaint, text = explain(f"{heading} created-shader:\n{entry}\n", sources).splitlines()
    assert complaint.startswith("  f.glsl, line 2 (fragment stage): ")
    assert complaint.endswith("no such name") and text.strip() == "b"


def test_a_layer_says_which_method_it_lacks():
    class Floor(Layer):
        pass

    floor = Floor()
    calls = {
        "sync": lambda: floor.sync(None, settle=False),
        "extent": floor.extent,
        "cast": lambda: floor.cast(None),
    }
    for name, call in calls.items():
        with pytest.raises(NotImplementedError, match=f"Floor .*must define {name}"):
            call()
