"""A .vrm file is a GLB with extensions, and opens wherever one does."""

import re

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tests.tecs.gfx.gltf_files import File
from voxolith.cli import main


@pytest.fixture(autouse=True)
def avatar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = File()
    file.node(mesh=file.mesh([(0, 0, 0), (4, 0, 0), (0, 2, 0)]))
    file.json |= {"extensionsUsed": ["VRMC_vrm"], "extensions": {"VRMC_vrm": {}}}
    for name in ("avatar.VRM", "avatar.glb"):
        (tmp_path / name).write_bytes(file.glb())


def test_the_command_line(capsys):
    assert main(["info", "avatar.VRM"]) == 0
    assert re.search(r"triangles\W+1\b", capsys.readouterr().out)
    assert main(["convert", "avatar.VRM", "out.vox", "--resolution", "8"]) == 0
    assert vx.entity_from_vox("out.vox").model.size[0] == 8
    pictures = []
    for name in ("avatar.VRM", "avatar.glb"):
        assert main(["render", name, "--size", "48x32", "--quality", "low", "-o", "out.png"]) == 0
        with Image.open("out.png") as image:
            pictures.append(np.asarray(image))
    np.testing.assert_array_equal(*pictures)


@pytest.mark.voxolith(size=(32, 32), quality="low")
def test_a_scene_file(voxolith_app, tmp_path):
    (tmp_path / "a.toml").write_text('[[instance]]\nsource = "avatar.VRM"\nposition = [0, 0, 2]\n')
    vx.load_scene(voxolith_app, "a.toml")
    assert voxolith_app.raycast((1, 0.5, 9), (0, 0, -1)).distance == pytest.approx(7)


def test_the_editor_lists_it(tmp_path):
    pytest.importorskip("imgui_bundle")
    from voxolith.editor._asset_browser import MODELS, listing

    assert "avatar.VRM" in str(listing(tmp_path, MODELS))
