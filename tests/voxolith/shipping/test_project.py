"""What `voxolith build` takes from a project, and what it refuses before it starts."""

import os
import sys

import pytest

from voxolith.cli import main
from voxolith.shipping._build import _copy_game
from voxolith.shipping._project import read_project
from voxolith.shipping._sources import Sources


def project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def refusal(capsys, folder, *more):
    out = folder.parent / "new" / "out"
    assert main(["build", str(folder), "-o", str(out), *map(str, more)]) == 1
    assert not out.parent.exists()
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_only_the_games_own_files_are_shipped(tmp_path):
    kept = ["art/é b.png", "game.py", "levels/one.toml", "rules/__init__.py"]
    left = [".env", ".git/HEAD", "env/pyvenv.cfg", "env/lib/x.py", "__pycache__/game.pyc"]
    left += ["test_game.py", "tests/frames/a.png", "vendor/a.whl", "art/raw/a.psd", "notes.md"]
    left += ["dist/old/_internal/voxolith-files.json", "dist/old/old"]
    project(tmp_path, dict.fromkeys(kept + left, ""))
    found = read_project(tmp_path, exclude=["raw", "*.md"])
    assert list(map(str, found.files)) == kept


def test_empty_folders_are_shipped(tmp_path):
    folder = project(tmp_path / "game", {"game.py": "", "mods/.gitkeep": "", "tests/a.py": ""})
    (folder / "maps" / "custom").mkdir(parents=True)
    _copy_game(read_project(folder), copy := tmp_path / "copy")
    assert set(os.listdir(copy)) - {"__pycache__"} == {"game.py", "maps", "mods"}
    assert os.listdir(copy / "mods") == os.listdir(copy / "maps" / "custom") == []


@pytest.mark.parametrize("from_inside", [False, True])
def test_modules_loaded_by_a_computed_name_can_be_included(tmp_path, monkeypatch, from_inside):
    files = {"game.py": "import_module(f'mods.{name}')", "mods/a.py": "import numpy, tomlkit"}
    found = read_project(project(tmp_path, files))
    if from_inside:  # as with `python -m voxolith build .`
        monkeypatch.syspath_prepend(tmp_path)
    (warning,) = Sources(found).unfollowed()
    assert "mods/a.py imports tomlkit" in warning and "--include mods.a" in warning
    for name in ("mods", "mods.a"):
        sources = Sources(found, [name])
        assert {each.package for each in sources.imports()} == {"numpy", "tomlkit"}
        assert not sources.unfollowed()
    with pytest.raises(ValueError, match="no such package"):
        Sources(found, ["mods.b"])
    (tmp_path / "game.py").write_text("")
    assert not Sources(found).unfollowed()


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")
def test_links_are_followed_and_bad_ones_named(tmp_path, capsys):
    folder = project(tmp_path / "game", {"game.py": ""})
    os.symlink(project(tmp_path / "shared", {"a.vox": ""}), folder / "assets")
    assert list(map(str, read_project(folder).files)) == ["assets/a.vox", "game.py"]
    os.symlink(folder, tmp_path / "shared" / "back")
    assert "back links back" in refusal(capsys, folder)
    os.symlink(tmp_path / "gone", folder / "a")
    assert "it links to something missing" in refusal(capsys, folder)


def test_imports_are_followed_through_the_games_own_modules(tmp_path):
    game = """
import rules
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    import tomlkit
try:
    import steamworks_absent
except ImportError:
    pass
"""
    files = {
        "game.py": game,
        "rules/__init__.py": "from . import craft",
        "rules/craft.py": "import importlib\ndef f():\n    importlib.import_module('PIL.ImageOps')",
        "tools/paint.py": "import colorsys, pytest, absent_too",
    }
    statements = {
        each.statement() for each in Sources(read_project(project(tmp_path, files))).imports()
    }
    assert statements == {
        "from typing import TYPE_CHECKING",
        "import importlib",
        "import PIL.ImageOps",
        "import colorsys",
    }


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"main.py": ""}, "game.py is missing"),
        ({"game.py": "def f(:"}, "game.py, line 1"),
        ({"game.py": "import a", "a.py": "\nimport absent.b"}, "a.py, line 2: the package absent"),
        ({"game.py": "if __name__ == '__main__':\n  import absent"}, "the package absent"),
        ({"game.py": "def dig():\n  app.audio.play('dig.wav')"}, "line 2: the asset dig.wav"),
        ({"game.py": "models.load(HERE / 'a/b.glb')", "b.glb": ""}, "the asset a/b.glb"),
        (
            {"game.py": "import test_map", "test_map.py": ""},
            "test_map is imported, but is left out",
        ),
        ({"game.py": "from a import test_b", "a/c.py": "", "a/test_b.py": ""}, "a.test_b is imp"),
        ({"game.py": "", "icon.png": "text"}, "icon.png: not a readable image"),
    ],
)
def test_what_is_missing_is_named_and_nothing_is_left(tmp_path, capsys, files, said):
    assert said in refusal(capsys, project(tmp_path / "game", files))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--name", "a/b"), "cannot name a folder"),
        (("--name", "licenses"), "choose another name"),
        (("--icon", "absent.png"), "there is no such icon"),
        (("--include", "absent"), "no such package"),
        (("--exclude", "*.py"), "leaves out game.py"),
    ],
)
def test_bad_options(tmp_path, capsys, options, said):
    assert said in refusal(capsys, project(tmp_path / "game", {"game.py": ""}), *options)


def test_files_that_the_game_makes_or_can_do_without_are_not_missed(tmp_path):
    game = """
vx.entity_from_vox(ASSETS / "tree.vox")
vx.export_model("mine.vox", entity); vx.entity_from_vox("mine.vox")
vx.entity_from_vox(vx.user_folder("a") / "skin.vox")
app.load("world.vxw")
try:
    models.load("mod.glb")
except AssetError:
    pass
"""
    sources = Sources(read_project(project(tmp_path, {"game.py": game, "art/tree.vox": ""})))
    sources.check_assets()
    without_the_tree = Sources(read_project(tmp_path, exclude=["art"]))
    with pytest.raises(ValueError, match=r"the asset tree\.vox"):
        without_the_tree.check_assets()
