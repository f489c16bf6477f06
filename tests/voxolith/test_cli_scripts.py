"""What build scripts ask of the command: a camera, no sky, data about files, a whole scene."""

import json
import math
import struct
from importlib import metadata

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import ModelNode, models
from tests.corpus import CORPUS, needs_corpus
from tests.scenes import write_assets
from voxolith.cli import main
from voxolith.commands._framing import _outer_corners


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_assets(tmp_path))
    return tmp_path


def render(arguments, size="120x80", quality="low"):
    assert main(f"render {arguments} --size {size} --quality {quality} -o out.png".split()) == 0
    with Image.open("out.png") as image:
        return np.asarray(image).astype(int)


def covered(picture):
    """Return the left, top, right and bottom edges of what is not transparent."""
    y, x = np.nonzero(picture[..., 3] > 127)
    return np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])


def write_cube(path, color="#ff8000", **material):
    role = vx.Role("cube", color, material=vx.RoleMaterial(unlit=True, **material))
    model = vx.EntityModel.from_array(np.ones((4, 4, 4), int), [role])
    vx.export_model(path, vx.Entity("cube", "model", model))


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"voxolith {metadata.version('voxolith')}\n"


def test_a_camera_shows_a_cube_where_perspective_puts_it():
    write_cube("cube.glb")
    picture = render("cube.glb --transparent --camera -1,2,10 --target -1,2,0 --fov 90")
    # Its near face is 8 away, where a unit is 5 pixels, and its middle is a unit to the right.
    assert covered(picture).tolist() == [55, 30, 75, 50]
    assert picture[40, 65].tolist() == [255, 128, 0, 255] and not picture[:28].any()
    assert covered(render("cube.glb --transparent --camera 0,2,-10 --fov 90")).tolist() == [
        *(50, 30, 70, 50)
    ]


@pytest.mark.parametrize(
    "arguments",
    ["hero.glb --center --clip Run --time 0.3", "b.vox --angle -120,40", "row.toml --angle 20,90"],
)
def test_centred_framing_leaves_equal_margins(folder, arguments):
    stamps = [f'[[stamp]]\nsource = "a.vox"\norigin = {at}\n' for at in ([0, 0, 0], [40, 9, 7])]
    (folder / "row.toml").write_text("".join(stamps) + "[lighting]\nfog = {end = 9}")
    left, top, right, bottom = covered(render(f"{arguments} --transparent", "200x160"))
    assert abs(left - (200 - right)) <= 2 and abs(top - (160 - bottom)) <= 2
    assert max((right - left) / 200, (bottom - top) / 160) == pytest.approx(0.92, abs=0.02)


def test_the_outer_corners_reach_as_far_as_all_of_them():
    rng = np.random.default_rng(1)
    filled, origins = rng.random((3, 9, 7, 8)) < 0.4, rng.integers(-20, 20, (3, 3))
    found, directions = np.argwhere(filled), rng.normal(size=(3, 200))
    furthest = (found[:, 1:] + origins[found[:, 0]]) @ directions + directions.clip(0).sum(axis=0)
    outer = _outer_corners(filled, origins)
    assert np.allclose((outer @ directions).max(axis=0), furthest.max(axis=0))
    assert len(outer) < 8 * len(found) / 2


def test_glass_and_smoothed_edges_are_partly_transparent():
    write_cube("glass.glb", "#4080ff", opacity=0.4)
    write_cube("cube.glb", "#4080ff")
    glass = render("glass.glb --transparent --angle 30,20", quality="medium")
    assert np.allclose(glass[40, 60], (64, 128, 255, 0.4 * 255), atol=16)
    cube = render("cube.glb --transparent --angle 30,20", quality="medium")
    edge = cube[(cube[..., 3] > 100) & (cube[..., 3] < 200)]
    assert len(edge) > 20 and np.allclose(edge[:, :3], cube[40, 60, :3], atol=26)  # no dark fringe


def test_what_is_opaque_keeps_its_colors_without_the_sky():
    plain, cut = (render(f"a.vox {option}", quality="medium") for option in ("", "--transparent"))
    opaque = cut[..., 3] == 255
    assert opaque.mean() > 0.1 and np.abs(plain - cut[..., :3])[opaque].max() <= 2


def test_options_keep_the_abbreviations_that_they_had():
    assert np.array_equal(
        render("hero.glb --c Run --t 0.4"), render("hero.glb --clip Run --time 0.4")
    )


def test_info_as_json(folder, capsys):
    (folder / "a.toml").write_text(
        '[[stamp]]\nname = "lump"\nsource = "a.vox"\n[terrain]\nseed = 3'
    )
    assert main(["info", "--json", "a.vox", "hero.glb", "a.toml"]) == 0
    vox, glb, scene = json.loads(capsys.readouterr().out)
    assert (vox["file"], vox["size"], vox["errors"]) == ("a.vox", [5, 3, 4], [])
    clips = [{"name": a.name, "seconds": a.duration} for a in models.load("hero.glb").animations]
    assert glb["clips"] == clips and glb["morph_targets"] >= 0
    assert (scene["stamps"], scene["names"], scene["terrain"]) == (1, ["lump"], {"seed": 3})
    assert scene["assets"] == [str((folder / "a.vox").resolve())]


def test_info_gives_every_error_of_every_file(folder, capsys):
    text = '[[stamp]]\nsource = "lost.vox"\n[[light]]\ncolour = "red"\nrange = "far"\n'
    (folder / "bad.toml").write_text(text)
    assert main(["info", "bad.toml", "no.vox", "a.vox"]) == 1
    out, err = capsys.readouterr()
    lines = err.splitlines()
    assert "5 x 3 x 4" in out and all(line.startswith("voxolith: ") for line in lines)
    assert len(lines) == 4 and all(word in err for word in ("lost.vox", "colour", "far", "no.vox"))
    assert main(["info", "--json", "bad.toml", "no.vox", "a.vox"]) == 1
    bad, lost, fine = json.loads(capsys.readouterr().out)
    assert sorted((e["line"], e["key"]) for e in bad["errors"]) == [
        *((2, "source"), (4, "colour"), (5, "range"))
    ]
    assert "no.vox" in lost["errors"][0]["message"] and not fine["errors"]


SCENE = """
[[stamp]]
source = "a.vox"
origin = [-20, 0, 0]
[[instance]]
name = "rock"
source = "b.vox"
position = [10, 1, 3]
yaw_degrees = 30
scale = [1, 2, -1]
[[instance]]
source = "b.vox"
position = [90, 0, 0]
[[instance]]
source = "a.vox"
hidden = true
[[instance]]
name = "hero"
source = "hero.glb"
position = [0, 2, -5]
yaw_degrees = 70
scale = 3
clip = "Run"
time = 0.3
speed = 2
[[light]]
name = "lamp"
position = [1, 5, 2]
color = [2, 1, 0.5]
intensity = 12
range = 9
[[light]]
type = "spot"
position = [0, 9, 0]
pitch_degrees = -90
outer_degrees = 40
"""


def glb_json(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def test_a_scenes_glb_looks_as_the_scene_does(folder):
    (folder / "scene.toml").write_text(SCENE)
    assert main(["convert", "scene.toml", "scene.glb"]) == 0
    depths = []
    for is_exported in (False, True):
        with vx.App((160, 80), offscreen=True, quality="low") as app:
            if is_exported:
                app.world.spawn(ModelNode(models.load("scene.glb")))
            else:
                vx.load_scene(app, "scene.toml")
            app.world.set(app.camera, Transform3D.looking_at((0, 9, 26), (0, 4, 0)))
            depths.append(np.minimum(app.capture().depth, 99))
    assert (depths[0] < 99).mean() > 0.05 and (abs(depths[0] - depths[1]) > 0.01).mean() < 0.002


def test_a_scenes_glb_has_its_lights_clips_and_names(folder):
    (folder / "scene.toml").write_text(SCENE)
    assert main(["convert", "scene.toml", "scene.glb"]) == 0
    model, document = models.load("scene.glb"), glb_json(folder / "scene.glb")
    lamp, spot = model.lights
    assert np.allclose(np.multiply(lamp.color, lamp.intensity), (24, 12, 6)) and lamp.range == 9
    assert spot.kind == "spot" and spot.outer_angle == pytest.approx(math.radians(40))
    exported, hero = model.new_instance(), models.load("hero.glb").new_instance()
    assert np.allclose(exported.joint_matrix("lamp")[:3, 3], (1, 5, 2))
    assert np.allclose(exported.joint_matrix("light")[:3, 2], (0, 1, 0), atol=1e-6)
    exported.sample("scene", 0.1)
    hero.sample("Run", 0.2)
    joint = hero.model.joint_names(hero.model.mesh_names[0])[-1]
    expected = exported.joint_matrix("hero") @ hero.joint_matrix(joint)
    assert np.allclose(exported.joint_matrix(joint), expected, atol=1e-4)
    assert [mesh["name"] for mesh in document["meshes"]].count("b") == 1  # for both copies


def test_a_box_or_voxels_only_leaves_items_out(folder):
    (folder / "scene.toml").write_text(SCENE)

    def top_names(options):
        assert main(f"convert scene.toml part.glb {options}".split()) == 0
        document = glb_json(folder / "part.glb")
        return [document["nodes"][node]["name"] for node in document["scenes"][0]["nodes"]]

    assert top_names("--box 8,0,0,30,9,9") == ["rock"]
    assert all(name.startswith("tile") for name in top_names("--voxels-only"))


def places(instance):
    """Return a number for each corner, sorted, as the order of the meshes may differ."""
    return np.sort((instance.posed_triangles() @ (0.3, 0.5, 0.8)).ravel())


@needs_corpus
def test_real_models_keep_their_poses_in_a_scenes_glb(folder):
    names = ("InterpolationTest", "AnimatedMorphCube", "RiggedFigure", "SimpleSkin", "BoxAnimated")
    paths = [path for path in (CORPUS / "gltf").rglob("*.gl*") if path.stem.endswith(names)]
    assert len(paths) >= 4
    for number, path in enumerate(paths):
        clip = models.load(path).animation_count - 1
        text = f"[[instance]]\nsource = '{path}'\nclip = {clip}\ntime = 0.4\nspeed = 2"
        (folder / "one.toml").write_text(text)
        assert main(["convert", "one.toml", f"{number}.glb"]) == 0
        original, exported = (models.load(p).new_instance() for p in (path, f"{number}.glb"))
        original.sample(clip, 0.4)
        assert np.allclose(places(exported), places(original), atol=1e-3), path
        original.sample(clip, 0.7)
        exported.sample(0, 0.35)
        assert np.allclose(places(exported), places(original), atol=1e-3), path


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o x.jpg --transparent", ".png or .webp"),
        ("-o x.png --camera 1,2", "3 numbers"),
        ("-o x.png --camera 1,2,nan", "3 numbers"),
        ("-o x.png --target 1,2,3", "needs --camera"),
        ("-o x.png --camera 1,2,3 --target 1,2,3", "must differ"),
        ("-o x.png --camera 1,2,3 --center", "give one"),
        ("-o x.png --angle 0,100", "-90 to 90"),
        ("-o x.png --fov 0", "1 to 179"),
    ],
)
def test_a_bad_camera_is_named(options, message, capsys, folder):
    assert main(f"render a.vox {options}".split()) == 1
    assert message in capsys.readouterr().err and not list(folder.glob("x.*"))


def test_a_game_makes_its_components_known(folder, capsys):
    (folder / "tolls.py").write_text(
        "import tecs\n@tecs.component(name='tolls.Toll')\nclass Toll:\n    coins: int = 1\n"
        "def build(app):\n    pass\n"
    )
    item = "[[marker]]\ncomponents = {'tolls.Toll' = {%s = 3}}\n"
    (folder / "right.toml").write_text(item % "coins")
    (folder / "wrong.toml").write_text(item % "coin")
    assert main(["info", "right.toml", "wrong.toml", "--game", "tolls.py"]) == 1
    out, err = capsys.readouterr()
    assert "right.toml" in out and "markers:" in out and "wrong.toml" in err and "coins" in err


def test_info_fails_with_a_game_whose_build_does(folder, capsys):
    (folder / "broken.py").write_text("def build(app):\n    raise KeyError('door')\n")
    assert main(["info", "--json", "a.vox", "--game", "broken.py"]) == 1
    out, err = capsys.readouterr()
    model, game = json.loads(out)
    assert model["voxels"] and not model["errors"]
    assert game["file"] == "broken.py" and "line 2" in game["errors"][0]["message"]
    assert err.count("KeyError: door") == 1


def test_every_component_that_is_left_out_is_named_with_the_cure(folder, caplog):
    (folder / "odd.toml").write_text("[[marker]]\ncomponents = {Zzyzx = {}, Qwfp = {}}\n")
    assert main(["info", "odd.toml"]) == 0
    first, second = caplog.messages
    assert "'Zzyzx'" in first and "'Qwfp'" in second and "--game" in first


def test_a_faint_glow_leaves_no_color_where_nothing_shows():
    role = vx.Role("lamp", "#ffb060", material=vx.RoleMaterial(emission=3))
    model = vx.EntityModel.from_array(np.ones((4, 4, 4), int), [role])
    vx.export_model("lamp.vox", vx.Entity("lamp", "model", model))
    picture = render("lamp.vox --transparent --camera 0,2,40", quality="medium")
    assert (picture[..., 3] == 0).any() and not picture[picture[..., 3] == 0].any()
