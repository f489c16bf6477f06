import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tests.corpus import CORPUS, expected, needs_corpus
from tests.drawing import look
from voxolith.cli import main

pytestmark = [needs_corpus, pytest.mark.voxolith(size=(96, 72), quality="low")]
FILES = CORPUS / "vox" / "files"
AXES = FILES / "arlorean" / "Axes.vox"


def test_each_small_file_draws_in_its_frame(voxolith_app):
    app, drawn = voxolith_app, 0
    for name in expected("vox"):
        if (FILES / name).stat().st_size < 100_000:
            asset = vx.entity_from_vox(FILES / name)
            if vx.voxel_count(asset.model):
                entity = app.world.spawn(vx.VoxelInstance(asset))
                app.frame_all()
                shown = app.capture()
                app.world.despawn(entity)
                assert (shown.color != app.capture().color).any(), name
                assert not shown.entity[[0, -1]].any() and not shown.entity[:, [0, -1]].any(), name
                drawn += 1
    assert drawn > 30


def test_the_letter_z_reads_the_right_way_round(voxolith_app):
    app, asset = voxolith_app, vx.entity_from_vox(AXES, anchor=(0, 0, 0))
    app.world.spawn(vx.VoxelInstance(asset))
    _, top, front = asset.model.size
    camera = look(app, (4.5, top - 2.5, front + 40), (4.5, top - 2.5, front), fov=10)
    shown = app.capture().entity > 0

    def row(down):
        points = [(x + 0.5, top - down - 0.5, front) for x in range(2, 7)]
        return "".join(".#"[int(shown[camera.at(point)])] for point in points)

    assert [row(down) for down in range(5)] == ["#####", "...#.", "..#..", ".#...", "#####"]


def test_the_command_draws_voxels_beside_a_gltf_model(tmp_path):
    fox, out = CORPUS / "gltf" / "files" / "Fox" / "Fox.glb", tmp_path / "out.png"
    assert main(["render", str(AXES), str(fox), "-o", str(out), "--size", "240x160"]) == 0
    red, green, blue = np.asarray(Image.open(out).convert("RGB"), int).transpose(2, 0, 1)
    axis = np.argwhere((blue > 100) & (red < 60) & (green < 60))
    fur = np.argwhere((red > green + 30) & (green > blue + 30))
    assert len(axis) > 20 and len(fur) > 50 and axis[:, 1].max() < fur[:, 1].min()
