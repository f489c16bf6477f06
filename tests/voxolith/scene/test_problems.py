import json

import pytest
from pytest import approx

import voxolith as vx
from tecs.gfx import Label3D, PointLight3D, Tint
from tests.scenes import write_assets
from voxolith.scene import SceneError, checked_scene
from voxolith.scene.editing import SceneFile, hex_color

# Each line with a comment has a mistake, in the key that the comment names.
FAULTY = """\
version = 3
sky = 1  # sky

[terrain]
radius = 2000  # radius
sede = 4  # sede

[lighting]
sun_color = "ornage"  # sun_color
environment = ["1.png", "2.png", "3.png", "4.png", "5.png", "6.png"]  # environment

[lighting.fog]
start = "near"  # fog
end = -1  # fog

[materials]
"#ff0000" = {emission = 2}
"#ff000080" = {emission = 2}  # #ff000080

[[stamp]]
source = "gone.vox"  # source
orientation = 9  # orientation
parent = "yadr"  # parent

[[group]]
name = "yard"
parent = "pen"  # parent

[[group]]
name = "pen"
parent = "yard"

[[instance]]  # source
name = "pen"  # name
components.Locked = {}  # components

[[instance]]
source = "hero.glb"
clip = "Fly"  # clip
hidden_meshes = ["Hat"]  # hidden_meshes
components.Tint = {}
components.Health = {points = "many"}  # components

[instance.components.Sign]  # components
word = "hello"

[[stamp]]
source = "gone.vox"  # source
"""


@pytest.fixture
def path(tmp_path):
    return write_assets(tmp_path) / "level.toml"


@pytest.fixture
def app():
    with vx.App(headless=True) as app:
        yield app


def test_every_mistake_comes_at_once_with_its_place(app, path):
    path.write_text(FAULTY)
    rows = enumerate(FAULTY.split("\n"), 1)
    expected = [(line, row.split("  # ")[1]) for line, row in rows if "  # " in row]
    with pytest.raises(SceneError) as caught:
        vx.load_scene(app, path)
    problems, lines = caught.value.problems, str(caught.value).split("\n")
    assert [(problem.line, problem.key) for problem in problems] == expected
    assert json.loads(json.dumps(problems[-3]._asdict())) == {
        "file": str(path),
        "line": 42,
        "table": "instance",
        "number": 2,
        "key": "components",
        "message": "components: Health.points: expected a number, not 'many': "
        "write it without quotes",
    }
    assert len(lines) == len(problems) - 1 and sum("(also at line 48)" in it for it in lines) == 1
    cycle = "an item cannot lie within itself: 'yard' in 'pen' in 'yard'"
    assert f"{path}, line 27, [[group]] 1: parent: {cycle}" in lines
    with pytest.raises(SceneError) as caught:
        checked_scene([path])  # to which a component may be a game's
    assert len(caught.value.problems) == len(problems) - 1
    with pytest.raises(SceneError) as caught:
        SceneFile.read(path)  # which reads no assets
    assert len(caught.value.problems) == len(problems) - 8


def test_text_that_is_not_toml_has_a_place_too(app, path):
    path.write_text("version = 1\n[[marker]]\nname = well\n")
    with pytest.raises(SceneError, match="put text in quotes") as caught:
        vx.load_scene(app, path)
    assert [problem.line for problem in caught.value.problems] == [3]


def test_a_stamp_within_what_is_off_the_grid(app, path):
    path.write_text(
        '[[group]]\nname = "g"\nyaw_degrees = 45\n[[stamp]]\nsource = "a.vox"\nparent = "g"'
    )
    with pytest.raises(SceneError, match=r"line 6, .*whole cells"):
        vx.load_scene(app, path)


@pytest.mark.parametrize("typed", ["#ffa500", "ffa500", "#FFA500FF", "ffa500ff", " Orange "])
def test_colors_as_people_type_them(app, path, typed):
    path.write_text(
        f'lighting.sun_color = "{typed}"\nrecolor."light grey" = "{typed}"\n'
        f'[[light]]\nname = "lamp"\ncolor = "{typed}"\ncomponents.Tint.color = "{typed}"\n'
        f'components.Label3D = {{color = "{typed}", background = "ffa50033"}}'
    )
    lamp, orange = vx.load_scene(app, path)["lamp"], (1, 0.3763, 0)
    assert SceneFile.read(path).settings["recolor"] == {"#d3d3d3": "#ffa500"}
    for color in (
        app.lighting.sun_color,
        *(app.world.get(lamp, kind).color for kind in (PointLight3D, Tint, Label3D)),
    ):
        assert color[:3] == approx(orange, abs=1e-3)
    assert app.world.get(lamp, Label3D).background[3] == approx(0.2)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("#ffcc8880", "see-through"), ("ornage", "mean 'orange'"), ("#ffcc8", "not")],
)
def test_colors_that_are_refused(typed, cause):
    with pytest.raises(ValueError, match=cause):
        hex_color(typed)
