"""Opening, recovering and exporting, and files that change on disk."""

import os

import numpy as np
import pytest

from tecs import AssetError, Transform3D
from tests.sample_level import AREA, SCENE, looks
from tests.scenes import colors, lump
from voxolith import (
    Box,
    BrickWorld,
    VoxelInstance,
    entity_from_vox,
    entity_to_vox,
)
from voxolith.editor.session import Brush, Session

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")


@pytest.fixture
def s(level):
    return level


def test_a_missing_asset_is_a_placeholder_until_its_file_comes(s, folder):
    whole, data = looks(s.app), (folder / "a.vox").read_bytes()
    (folder / "a.vox").unlink()
    s.open(folder / "level.toml")
    item = s.item(s.ids[0])
    assert "a.vox" in item.problem and "line 11" in s.messages[-1].text and s.messages[-1].error
    assert s.app.world.get(item.entity, VoxelInstance).entity.id == "missing"
    assert s.save().read_text() == SCENE
    (folder / "a.vox").write_bytes(data)
    s.update(1)
    assert looks(s.app) == whole and s.item(item.id).problem is None and not s.dirty


@pytest.mark.parametrize("deleted", [0, 1])
def test_undo_works_across_a_reload(s, folder, deleted):
    s.delete(s.ids[deleted])
    s.add_voxels((0, 20, 0), s.add_color("#102030"))
    (folder / "a.vox").write_bytes(entity_to_vox(lump(9, (6, 6, 2))))
    s.update(1)
    while s.undo():
        pass
    seen = looks(s.app)
    s.open(s.path)
    assert looks(s.app) == seen


def test_a_broken_edits_file_is_never_written_over(s, folder):
    s.erase_voxels((0, 0, 0), Brush("box", 5))
    s.save()
    (edits := folder / "level.edits.vxw").write_bytes(b"broken")
    s.open(s.path)
    assert s.messages[-1].error and "level.edits.vxw" in s.save().read_text()
    s.erase_voxels((0, 0, 0))
    assert "level.edits-2.vxw" in s.save().read_text() and edits.read_bytes() == b"broken"


def test_a_failed_save_leaves_the_file(s, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    s.delete(s.ids[0])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        s.save()
    assert s.dirty and s.path.read_text() == SCENE


def test_an_autosave_recovers_a_crash(s, folder):
    s.move(s.ids, (1, 1, 1))
    s.add_voxels((0, 20, 0), s.add_color("#102030"))
    s.update(60)
    seen = looks(s.app)
    s.app.world.batch_despawn([s.item(s.ids[-1]).entity])
    after = Session(s.app, state=folder.parent / "state")
    after.open(folder / "level.toml")
    assert after.recovery and looks(s.app) != seen
    after.recover()
    assert looks(s.app) == seen and after.dirty
    assert "# on the grass" in after.save().read_text()
    after.open(folder / "level.toml")
    assert looks(s.app) == seen and after.recovery is None


def test_the_showcase_saves_as_a_scene_of_its_own(s, folder):
    s.open()
    picture = s.app.capture().color
    path = s.save(folder / "island.toml")
    assert "state" not in path.read_text()
    s.open(path)
    assert {s.item(id).source.parent for id in s.ids} == {folder / "island.assets"}
    assert not s.messages and (s.app.capture().color != picture).any(axis=2).mean() < 0.003


def test_exports(s, folder):
    box = Box((-3, 0, -3), (4, 5, 2))
    s.export(folder / "region.vox", box=box)
    s.export(folder / "hero.vox", item=s.ids[-1], resolution=12)
    cells, back = colors(s.app.voxels, box), BrickWorld()
    written = back.stamp(entity_from_vox(folder / "region.vox"), (0, 0, 0))
    assert np.array_equal(colors(back, written), cells)
    assert max(entity_from_vox(folder / "hero.vox").model.size) == 12


@pytest.mark.parametrize("name", ["level.toml", "level-2-2.toml", "art/level-2.toml"])
def test_a_copied_scene_leaves_the_originals_edits_alone(s, folder, name):
    s.new()
    s.add_voxels((0, 0, 0), s.add_color("#ff0000"), Brush("box", 3))
    text, edits = s.save(folder / "level-2.toml").read_text(), folder / "level-2.edits.vxw"
    before = edits.read_bytes()
    (folder / name).write_text(text.replace(edits.name, edits.as_posix()))
    s.open(folder / name)
    for x in (0, 1):
        s.erase_voxels((x, 0, 0))
        s.save()
    s.open(folder / name)
    assert np.count_nonzero(s.app.voxels.read(AREA)) == 25
    assert edits.read_bytes() == before and len(list(folder.rglob("*.vxw"))) == 2


def test_a_clean_scene_follows_its_file(s):
    s.app.world.set(s.app.camera, Transform3D((1, 2, 3)))
    s.path.write_text(SCENE + "[[light]]\npostion = 1\n")
    s.update(1), s.update(1)
    assert len(s.ids) == 3 and [m.error for m in s.messages] == [True]
    with pytest.raises(ValueError, match=r"changed level\.toml"):
        s.save()
    s.path.write_text(text := SCENE + "[[light]]\n")
    s.update(1)
    assert len(s.ids) == 4 and not s.dirty and s.save().read_text() == text
    assert s.app.world.get(s.app.camera, Transform3D).position.tolist() == [1, 2, 3]
    s.delete(s.ids[0]), s.save(), s.update(1)
    assert s.undo()  # its own save is no reason to reload


@pytest.mark.parametrize("name", ["level.toml", "level.edits.vxw"])
@pytest.mark.parametrize("crash", [False, True])
def test_changes_by_another_program_are_not_overwritten_unasked(s, folder, name, crash):
    s.erase_voxels((0, 0, 0), Brush("box", 9))
    s.save()
    theirs = (folder / name).read_bytes()
    s.add_voxels((0, 20, 0), s.add_color("#102030")), s.delete(s.ids[0]), s.save()
    s.add_light((0, 9, 0))
    (folder / name).write_bytes(theirs)
    s.update(60)
    if crash:
        s.app.world.batch_despawn([e for id in s.ids if (e := s.item(id).entity)])
        s = Session(s.app, state=folder.parent / "state")
        s.open(folder / "level.toml"), s.recover()
    seen = looks(s.app)
    with pytest.raises(ValueError, match=f"changed {name}"):
        s.save()
    assert s.dirty and (folder / name).read_bytes() == theirs
    s.open(s.save(overwrite=True))
    assert looks(s.app) == seen


def test_a_broken_model_among_several_is_a_placeholder(s, folder):
    (bad := folder / "bad.glb").write_bytes(b"nonsense")
    s.open(bad, folder / "a.vox", folder / "gone.vox")
    assert [bool(s.item(id).problem) for id in s.ids] == [True, False, True]
    assert ["bad.glb" in m.text for m in s.messages] == [True, False]
    assert s.item(s.ids[1]).values["scale"] == (1, 1, 1)
    with pytest.raises(AssetError, match=r"bad\.glb"):
        s.open(bad, folder / "gone.vox")


def test_a_games_own_voxels_are_not_lost_to_a_reload(voxolith_app, folder):
    voxolith_app.voxels.set(0, 0, 0, value := voxolith_app.voxels.palette.add("#445566"))
    s = Session(voxolith_app, state=folder)
    s.save(folder / "over.toml").write_text("[[light]]\n")
    s.update(1)
    assert voxolith_app.voxels.get(0, 0, 0) == value and s.messages[-1].error
