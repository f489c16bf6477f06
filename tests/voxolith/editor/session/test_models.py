import numpy as np
import pytest
from pytest import approx

from tecs.gfx import ModelNode
from tests.levels import AREA, loaded, same, seen
from tests.scenes import lump
from voxolith import entity_to_vox, voxel_count
from voxolith.editor.session import Session


def height(s, id):
    return np.ptp(s.bounds(id), axis=0)[1]


def playback(s, id):
    node = s.app.world.get(s.item(id).entity, ModelNode)
    return node.clip, round(node.instance.time, 3), node.instance.playing, node.instance.speed


def test_a_preview_is_no_change_until_it_is_kept(s, folder):
    hero = s.add_instance(folder / "hero.glb", clip="idle", playing=False, speed=2)
    s.open(s.save(folder / "level.toml"))
    own, text = playback(s, hero), s.path.read_text()
    assert own == ("Idle", 0, False, 2)
    for _ in range(2):  # the second begins again
        s.preview_clip(hero, "walk", time=0.1)
        s.app.step(0.05)
        assert playback(s, hero) == ("Walk", 0.2, True, 2) and s.is_previewed(hero)
    with pytest.raises(ValueError, match="did you mean 'Run'"):
        s.preview_clip(hero, "Runn")
    assert not s.dirty and s.undo_label is None and s.save().read_text() == text
    s.move(hero, (1, 0, 0))
    assert playback(s, hero)[:2] == ("Walk", 0.2)
    s.play((0, 0, 0))
    assert playback(s, hero) == own
    s.stop()
    s.preview_clip(hero, None)
    assert playback(s, hero)[0] is None
    s.end_preview(hero)
    assert playback(s, hero) == own
    s.preview_clip(hero, "Run", time=0.25, playing=False, speed=0.5)
    s.keep_preview(hero)
    assert not s.is_previewed(hero) and s.item(hero).values["clip"] == "Run"
    assert playback(s, hero) == ("Run", 0.25, False, 0.5)
    assert s.undo() and playback(s, hero) == own


def test_a_clip_is_played_everywhere_in_any_case(s, folder):
    hero = s.add_instance(folder / "hero.glb")
    s.play_clip("RUN", 0.25)
    assert playback(s, hero)[:2] == ("Run", 0.25)


@pytest.mark.voxolith(size=(64, 48), quality="low")
def test_a_hidden_mesh_is_not_drawn(voxolith_app, folder):
    app, s = voxolith_app, Session(voxolith_app, state=folder)
    id = s.add_instance(folder / "knight.glb")
    app.frame((-3, 0, -1), (3, 5, 1))
    middles = app.world_to_screen([(-1, 0.6, 0), (1, 1.5, 0)]).astype(int)

    def drawn():
        depth = app.capture().depth
        return [bool(np.isfinite(depth[y, x])) for x, y in middles]

    assert s.mesh_names(id) == ["Body", "Lance"] and drawn() == [True, True]
    s.show_mesh(id, "Lance", False)
    assert drawn() == [True, False] and height(s, id) == 2
    s.set(id, hidden_meshes="Body")
    s.open(s.save(folder / "level.toml"))
    app.frame((-3, 0, -1), (3, 5, 1))
    assert drawn() == [False, True]
    s.show_mesh(id, "Body", True)
    assert drawn() == [True, True] and "hidden_meshes" not in s.save().read_text()
    for shown in (False, True):
        with pytest.raises(ValueError, match="no mesh 'Lanse'"):
            s.show_mesh(id, "Lanse", shown)


def test_parts_and_frames(s, folder):
    id = s.add_stamp(folder / "mill.vox", (0, 0, 0))
    assert s.parts(id) == ["tower", "sail"] and s.frame_count(id) == 2
    for part, frame, count in [
        (None, 0, 4),
        (None, 1, 5),
        ("tower", 1, 3),
        ("sail", 0, 1),
        ("sail", 1, 2),
    ]:
        s.set(id, part=part, frame=frame)
        assert np.count_nonzero(s.app.voxels.read(AREA)) == count
    assert same(loaded(s.save(folder / "level.toml")), seen(s.app.voxels))
    for values, cause in [
        ({"part": "sails"}, "did you mean 'sail'"),
        ({"frame": 2}, "last of mill"),
    ]:
        with pytest.raises(ValueError, match=cause):
            s.set(id, **values)
    s.to_instance(id)
    s.export(folder / "sail.vox", item=id)
    assert voxel_count(s.asset(folder / "sail.vox").model) == 2
    s.set(id, source=folder / "knight.glb")
    assert s.item(id).values["part"] is None and (s.parts(id), s.frame_count(id)) == ([], 0)
    with pytest.raises(ValueError, match=r"no \.vox file"):
        s.set(id, frame=1)
    s.undo()
    (folder / "mill.vox").write_bytes(entity_to_vox(lump(1, (2, 2, 2))))
    s.update(1)
    assert "no part 'sail'" in s.item(id).problem and s.frame_count(id) == 1


def test_fit_to_height(s, folder):
    knight = s.add_instance(folder / "knight.glb", scale=(-4, 2, 2))
    crate = s.add_instance(folder / "a.vox")
    s.set(s.group(knight), scale=3)
    with pytest.raises(ValueError, match="height: expected a number"):
        s.fit_height(crate, 0)
    s.fit_height([knight, crate], 1.5)
    assert [height(s, knight), height(s, crate)] == approx([1.5, 1.5])
    assert s.transform(knight).scale == approx((-0.6, 0.3, 0.3))
    s.show_mesh(knight, "Lance", False)
    s.set(crate, source=folder / "b.vox")
    assert [height(s, knight), height(s, crate)] == approx([1.5, 1.5])
    s.set_transform(crate, scale=1)
    s.to_stamp(crate)
    assert height(s, crate) == 6
    with pytest.raises(ValueError, match="switch it to an instance"):
        s.fit_height(crate, 2)
