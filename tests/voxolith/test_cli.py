import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.corpus import ROOT
from tests.scenes import colors, write_assets
from voxolith import Box, BrickWorld, entity_from_vox, save_world, voxel_count
from voxolith.cli import main

SMALL = "--size 96x64 --quality low"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_assets(tmp_path))
    voxels = BrickWorld()
    voxels.stamp(entity_from_vox("a.vox"), (0, 0, 0))
    save_world("a.vxw", voxels)
    (tmp_path / "a.toml").write_text('[[stamp]]\nname = "lump"\nsource = "a.vox"\n')
    (tmp_path / "lost.toml").write_text('[[stamp]]\nsource = "lost.vox"\n')
    (tmp_path / "endless.toml").write_text("[terrain]\nradius = 32\nscatter = false\n")
    for suffix in ("vox", "glb", "vxw", "toml"):
        (tmp_path / f"bad.{suffix}").write_bytes(bytes(range(256)))
    return tmp_path


def render(arguments):
    assert main(f"render {arguments} {SMALL} -o out.png".split()) == 0
    with Image.open("out.png") as image:
        return np.asarray(image).astype(int)


def differing(one, other):
    return (abs(one - other).max(axis=2) > 24).mean()


def test_help_loads_nothing_heavy():
    code = "import sys, atexit, voxolith.cli as c; atexit.register(lambda: print(*sys.modules))"
    words = subprocess.check_output(
        [sys.executable, "-c", f"{code}; c.main(['--help'])"], text=True
    )
    assert {"view", "render", "info", "convert", "new", "argparse"} <= set(words.split())
    assert not {"panda3d", "numba", "numpy"} & set(words.split())


def test_every_kind_of_file_gives_the_same_picture():
    assert main(["convert", "a.vox", "a.glb"]) == 0
    model = render("a.vox")
    assert differing(model, render("b.vox")) > 0.1 < differing(model, render("a.vox hero.glb"))
    assert differing(model, render("a.toml")) < 0.02 > differing(model, render("a.vxw"))
    assert differing(model, render("a.glb")) < 0.06  # it has no ambient occlusion


def test_a_clip_and_a_time_pose_the_model(folder):
    early, late = (render(f"hero.glb --clip Run --time {time}") for time in (0.1, 0.4))
    (folder / "run.toml").write_text('[[instance]]\nsource = "hero.glb"\nclip = "Run"\ntime = 0.4')
    assert differing(early, late) > 0.02 and np.array_equal(late, render("run.toml"))


def test_a_games_own_components_do_not_stop_a_render(folder, caplog):
    (folder / "own.toml").write_text('[[instance]]\nsource = "a.vox"\ncomponents.Zzyzx = {}')
    assert np.array_equal(render("own.toml"), render("a.vox")) and "Zzyzx" in caplog.text


def test_view_without_a_display_writes_a_picture(folder, monkeypatch, capsys):
    monkeypatch.setattr("tecs.panda.has_display", lambda: False)
    assert main(f"view a.toml {SMALL}".split()) == 0
    with Image.open(path := folder / "out" / "view.png") as image:
        assert image.size == (96, 64) and str(path.resolve()) in capsys.readouterr().out


def test_info(capsys):
    assert main(["info", "a.vox", "hero.glb", "a.vxw", "a.toml"]) == 0
    vox, glb, world, scene = (" ".join(t.split()) for t in capsys.readouterr().out.split("\n\n"))
    count = f"voxels: {voxel_count(entity_from_vox('a.vox').model)} "
    assert all("size: 5 x 3 x 4" in text and count in text for text in (vox, world))
    assert "Walk" in glb and "stamps: 1 instances: 0" in scene and "names: lump" in scene


@pytest.mark.parametrize("source", ["a.vxw --box -2,0,-2,1,3,2", "a.toml --box -2 0 -2 1 3 2"])
def test_convert_takes_a_box(source):
    assert main(f"convert {source} new/part.vox".split()) == 0
    whole, part = BrickWorld(), BrickWorld()
    whole.stamp(entity_from_vox("a.vox"), (0, 0, 0))
    written = part.stamp(entity_from_vox("new/part.vox"), (0, 0, 0))
    assert np.array_equal(colors(part, written), colors(whole, Box((-2, 0, -2), (1, 3, 2))))


def test_convert_voxelises_and_cuts_endless_terrain():
    assert main(["convert", "hero.glb", "hero.vox", "--resolution", "20", "--filled"]) == 0
    assert main(["convert", "endless.toml", "rock.vox", "--box=900,-300,0,905,-298,3"]) == 0
    assert entity_from_vox("hero.vox").model.size[1] == 20
    assert voxel_count(entity_from_vox("rock.vox").model) == 30


def test_new(folder):
    assert main(["new", "game"]) == 0 and list((folder / "game").glob("*.py"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("paint", "invalid choice"),
        *((f"info bad.{suffix}", f"bad.{suffix}") for suffix in ("vox", "glb", "vxw", "toml")),
        *((f"render no.{suffix} -o x.png", f"no.{suffix}") for suffix in ("vox", "vxw", "toml")),
        ("info art", "folder"),
        ("render lost.toml -o x.png", "lost.vox"),
        ("render a.toml a.vox -o x.png", "by itself"),
        ("render a.vox -o x.txt", ".png"),
        ("render a.vox -o x.png --size big", "1280x720"),
        (f"render hero.glb -o x.png --clip Fly {SMALL}", "Walk"),
        (f"render a.vox -o a.vox/x.png {SMALL}", "a.vox"),
        ("convert a.vox x.obj", ".vox or .glb"),
        ("convert a.vox a.vox", "is the input"),
        ("convert a.vox x.glb --resolution 9", "glTF"),
        ("convert hero.glb x.vox --resolution 0", "1 to 512"),
        ("convert a.vxw x.vox --box 1,2,3", "six whole numbers"),
        ("convert a.vxw x.vox --box 50,0,0,60,9,9", "no voxels"),
        ("convert endless.toml x.vox", "endless"),
        ("new art", "already exists"),
    ],
)
def test_bad_input_prints_one_line(command, message, capsys, folder):
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("voxolith: ") and message in line and not list(folder.glob("x.*"))


@pytest.mark.parametrize("target", ["taken/x.glb", "taken/deeper/x.glb"])
def test_a_file_in_place_of_a_folder_is_named(tmp_path, capsys, target):
    (tmp_path / "taken").touch()
    assert main(["convert", str(ROOT / "assets/lamp.vox"), str(tmp_path / target)]) == 1
    assert capsys.readouterr().err.endswith("taken: it is a file, not a folder\n")
