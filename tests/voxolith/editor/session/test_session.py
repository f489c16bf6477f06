import os
import random
import tomllib
from contextlib import suppress

import numpy as np
import pytest

from tecs import AssetError, Disabled, Name, Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Fog, ModelNode, PointLight3D, SpotLight3D
from tests.scenes import Health, colors, lump, write_assets
from voxolith import (
    Box,
    BrickWorld,
    Role,
    RoleMaterial,
    VoxelInstance,
    entity_from_vox,
    entity_to_vox,
)
from voxolith.editor.session import Brush, Session
from voxolith.physics.characters import Character, Player
from voxolith.scene import load_scene
from voxolith.scene.editing import SceneFile, component_type

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")
AREA = Box((-40, -24, -40), (40, 32, 40))
SCENE = """\
# My level
version = 1

[terrain]   # small
size = [24, 20]
depth = 4
scatter = false

# The first
[[stamp]]
source = 'a.vox'
origin = [0, 2, 0]  # on the grass

[[instance]]
name = "hero"
position = [ 5, 3, 1.50 ]
source = "hero.glb"
note = 0

[instance.components.Health]
points = 9 # tough

# The second
[[stamp]]
name = \"\"\"
[[light]]\"\"\"
source = "b.vox"
origin = [
  1, 1,
  1,
]

[camera]
position = [20, 25, 30]

# The end
""".replace("note = 0\n", "")


@pytest.fixture
def folder(tmp_path):
    (write_assets(tmp_path / "game") / "level.toml").write_text(SCENE, newline="\n")
    return tmp_path / "game"


@pytest.fixture
def s(voxolith_app, folder):
    session = Session(voxolith_app, state=folder.parent / "state")
    session.open(folder / "level.toml")
    return session


def entities(app):
    world, rows = app.world, []
    kinds = [VoxelInstance, ModelNode, PointLight3D, SpotLight3D]
    for e in world.new_query(include_any=kinds, include_disabled=True).entities().tolist():
        parts = [Name, Transform3D, Disabled, Health, *kinds[1:]]
        voxels = world.get(e, VoxelInstance)
        roles = voxels and [role.color for role in voxels.entity.model.roles]
        rows.append(repr([roles, *(world.get(e, part) for part in parts)]))
    return sorted(rows)


def looks(app):
    return colors(app.voxels, AREA).tobytes(), entities(app), repr(app.lighting)


def exact(s):
    voxels = s.app.voxels
    items = [(id, dict(s.item(id).values)) for id in s.ids]
    return voxels.read(AREA).tobytes(), voxels.palette.roles, looks(s.app), s.app.quality, items


def random_edit(s, rng, folder):
    cell = [rng.randint(-9, 9), rng.randint(-2, 8), rng.randint(-9, 9)]
    id, vox = rng.choice(s.ids or [0]), folder / rng.choice(["a.vox", "b.vox", "art/tree.vox"])
    color, value = f"#{rng.randrange(2**24):06x}", rng.randint(1, len(s.app.voxels.palette))
    brush = Brush(rng.choice(["box", "sphere"]), rng.randint(1, 7))

    def stroke():
        s.begin("Stroke")
        for _ in range(3):
            random_edit(s, rng, folder)
        rng.choice([s.end, s.end, s.cancel])()

    edits = [
        lambda: s.add_stamp(vox, cell, rng.randrange(8)),
        lambda: s.add_instance(vox, cell),
        lambda: s.add_light(cell, rng.choice(["point", "spot"]), color=color),
        lambda: s.duplicate(id, offset=cell),
        lambda: s.delete(id),
        lambda: s.rename(id, rng.choice(["", "hero", '100% "家" ##\\'])),
        lambda: s.move([id], cell),
        lambda: s.set_transform(id, rotation=[rng.gauss(0, 1) for _ in range(4)]),
        lambda: s.set_transform(id, scale=rng.choice([(1, 1, 1), (-1, 1, 1), (2, 0.5, 1)])),
        lambda: s.set(id, hidden=rng.random() < 0.5),
        lambda: s.set(id, clip="Run", playing=False, time=0.25, morphs={"Blink": 1}),
        lambda: s.to_instance(id),
        lambda: s.to_stamp(id),
        lambda: s.add_component(id, "Health"),
        lambda: s.remove_component(id, "Health"),
        lambda: s.set_field(id, "Health", "push", cell),
        lambda: s.add_voxels(cell, s.add_color(color), brush),
        lambda: s.erase_voxels(cell, brush),
        lambda: s.paint_voxels(cell, value, brush),
        lambda: s.set_color(value, color),
        lambda: s.set_lighting(time_of_day=rng.uniform(7, 17), fog=Fog(30, 99)),
        lambda: s.set_lighting(sky_color=color, fog=None, shadow_distance=50),
        stroke,
    ]
    with suppress(ValueError, KeyError):  # it does not suit that item
        rng.choice(edits)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SESSION_SEEDS", 6))))
def test_random_edits_undo_redo_save_and_reopen(s, folder, seed):
    rng, start = random.Random(seed), exact(s)
    for _ in range(60):
        random_edit(s, rng, folder)
        if rng.random() < 0.1:
            s.undo()
    s.rename(s.add_light((0, 9, 0)), "last")
    end = exact(s)
    while s.undo():
        pass
    assert exact(s) == start and not s.dirty
    assert s.save().read_text() == SCENE
    while s.redo():
        pass
    assert exact(s) == end and s.dirty
    seen, picture = looks(s.app), s.app.capture().color
    path = s.save(folder / "other" / "copy.toml" if seed % 2 else None)
    text = path.read_bytes()
    s.open(path)
    assert looks(s.app) == seen and not s.messages
    assert (s.app.capture().color != picture).any(axis=2).mean() < 0.003  # faces that coincide
    assert s.save().read_bytes() == text
    s.new()
    load_scene(s.app, path)
    assert looks(s.app) == seen


def test_saving_keeps_comments_order_and_spelling(s, folder):
    first, second, hero = s.ids
    s.move([first], (1, 0, 0))
    s.set_field(hero, "Health", "points", 4)
    s.set(hero, clip="Run")
    s.delete(second)
    cut = SCENE[SCENE.index("# The second") : SCENE.index("[camera]")]
    expected = SCENE.replace("[0, 2, 0]", "[1, 2, 0]").replace("= 9", "= 4").replace(cut, "")
    text = s.save().read_text()
    assert tomllib.loads(text)["instance"][0]["clip"] == "Run"
    assert text.replace('clip = "Run"\n', "").split() == expected.split()
    moved = s.save(folder / "art" / "moved").read_text()
    assert '"../hero.glb"' in moved and "# on the grass" in moved and "1.50" in moved


def test_inline_tables_and_line_ends_survive(s, folder):
    path = folder / "inline.toml"
    path.write_bytes(b'# top\r\nstamp = [{source = "a.vox"}]\r\nlighting.bloom = 0\r\n')
    s.open(path)
    s.move(s.ids, (1, 2, 3))
    data = s.save().read_bytes()
    assert data.startswith(b"# top\r\n") and data.count(b"\n") == data.count(b"\r\n")
    stamp = {"source": "a.vox", "origin": [1, 2, 3]}
    assert tomllib.loads(data.decode()) == {"stamp": [stamp], "lighting": {"bloom": 0}}


@pytest.mark.parametrize("seed", range(3))
def test_stamps_give_back_what_they_covered_in_any_order(s, folder, seed):
    rng, assets = random.Random(seed), [folder / "a.vox", folder / "b.vox"]
    s.delete(*s.ids)
    s.fill_box(Box((-9, 1, 0), (9, 2, 1)), s.add_color("#ff0000"))
    ground = colors(s.app.voxels, AREA)
    for _ in range(7):
        s.add_stamp(rng.choice(assets), [rng.randint(-3, 3) for _ in range(3)], rng.randrange(8))
    while s.ids:
        s.move([rng.choice(s.ids)], (1, 0, -1))
        s.delete(rng.choice(s.ids))
        stamps = BrickWorld()
        for entry in SceneFile.read(s.save()).entries.values():
            stamps.stamp(entity_from_vox(entry["source"]), entry["origin"], entry["orientation"])
        above = colors(stamps, AREA)
        assert np.array_equal(colors(s.app.voxels, AREA), np.where(above < 0, ground, above))


@pytest.mark.parametrize("orientation", range(8))
def test_switching_kind_does_not_move(s, folder, orientation):
    s.new()
    id = s.add_stamp(folder / "a.vox", (3, -2, 1), orientation)
    s.restore_camera()
    depth, values = s.app.capture().depth, s.item(id).values
    assert s.pick_item(s.app.pick(48, 32)) == id
    s.to_instance(id)
    assert s.app.voxels.bounds() is None and s.pick_item(s.app.pick(48, 32)) == id
    assert np.isclose(s.app.capture().depth, depth, atol=1e-2).mean() > 0.998
    s.to_stamp(id)
    assert s.item(id).values == values


def test_any_rotation_comes_back(s):
    hero, half = s.ids[-1], 0.5**0.5
    for turn in [*np.random.default_rng(1).normal(size=(20, 4)), (half, 0, 0, half), (1, 1, -1, 1)]:
        s.set_transform(hero, rotation=turn)
        assert np.allclose(
            s.transform(hero).matrix(), Transform3D((5, 3, 1.5), turn).matrix(), 0, 1e-4
        )


def test_brushes(s):
    s.new()
    red, blue = s.add_color("#ff0000"), s.add_color("#0000ff")
    s.add_voxels((0, 0, 0), red, Brush("sphere", 3))
    s.add_voxels((1, 0, 0), blue, Brush("box", 2))
    s.paint_voxels((-2, 0, 0), blue, Brush("box", 3))
    s.erase_voxels((0, 0, 0))
    assert np.bincount(s.app.voxels.read(AREA).ravel())[1:].tolist() == [7 - 1 - 1, 8 - 1 + 1]
    assert [s.pick_voxel((x, 0, 0)) for x in range(-2, 3)] == [0, blue, 0, red, blue]
    s.set_color(red, "#00ff00")
    assert s.app.voxels.palette[s.add_color("#ff0000")].color == (1, 0, 0)
    assert s.app.voxels.palette[red].color == (0, 1, 0)


def test_a_drag_is_one_step_and_leaves_the_list_alone(s):
    hero, listed, entity = s.ids[-1], s.list_revision, s.item(s.ids[-1]).entity
    s.begin("Drag")
    for x in range(5):
        s.set_transform(hero, position=(x, 0, 0))
    s.end()
    assert (s.undo_label, s.list_revision, s.item(hero).entity) == ("Drag", listed, entity)
    assert s.undo() and not s.undo() and not s.dirty
    s.set_quality("medium")
    assert not s.dirty and s.undo() and s.app.quality == "low"


def test_a_refused_command_changes_nothing(s, folder):
    before, (first, _, hero) = exact(s), s.ids
    for command in (
        lambda: s.rename(first, "hero"),
        lambda: s.add_stamp(folder / "gone.vox", (0, 0, 0)),
        lambda: s.set(hero, clip="Fly"),
        lambda: s.set_field(hero, "Health", "points", "many"),
        lambda: s.to_stamp(hero),
        lambda: s.move(s.ids, (2**31, 0, 0)),
        lambda: s.set_lighting(exposure=2, quality="ultra"),
        lambda: s.paint_voxels((0, 0, 0), 9999),
        lambda: s.open(folder / "gone.toml"),
    ):
        with pytest.raises((ValueError, AssetError)):
            command()
        assert exact(s) == before and s.undo_label is None and not s.dirty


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


def test_play_restores_everything(s):
    app, world = s.app, s.app.world
    before, picture, camera = exact(s), app.capture().color, app.camera
    count = world.new_query(Transform3D).count()
    s.play()
    start = world.get(s.player, Transform3D).position
    for _ in range(30):
        world.update(1 / 60)
    assert np.allclose(world.get(s.player, Transform3D).position, start, atol=0.01)
    with pytest.raises(ValueError, match="play mode"):
        s.delete(s.ids[0])
    app.voxels.fill_sphere((0, 2, 0), 6, app.voxels.palette.add("#abcdef"))
    app.voxels.palette.set_color(1, "#000000")
    app.lighting.exposure = 3
    world.despawn(s.item(s.ids[-1]).entity)
    world.spawn(PointLight3D)
    s.stop()
    assert exact(s) == before and app.camera == camera and not s.dirty
    assert np.array_equal(app.capture().color, picture)
    assert world.new_query(Transform3D).count() == count


def test_what_would_move_an_item_waits_for_play(s, folder):
    def height_later():
        for _ in range(20):
            s.app.world.update(1 / 60)
        return s.app.world.get(s.item(id).entity, Transform3D).position[1]

    id = s.add_instance(folder / "a.vox", (0, 30, 0))
    s.add_component(id, "Character")
    s.set_field(id, "Character", "gravity", 9)
    assert "Character" in s.components(id) and ("gravity", 9, True) in s.fields(id, "Character")
    assert height_later() == 30
    s.play()
    assert height_later() == pytest.approx(29.5, abs=0.1)
    s.stop()
    assert height_later() == 30


def test_any_listed_component_can_be_added_and_saved(s, folder):
    id = s.add_instance(folder / "a.vox")
    ours = ("tecs.", "voxolith.", "tests.scenes")
    for name in (n for n in s.component_names() if component_type(n).__module__.startswith(ours)):
        s.add_component(id, name)
        for field in (field for field in s.fields(id, name) if field.editable):
            s.set_field(id, name, field.name, field.value)
        s.app.world.update(1 / 60)
        s.open(s.save())
        id = s.ids[-1]
        assert name in s.components(id) and not s.messages
        s.remove_component(id, name)


def test_the_showcase_saves_as_a_scene_of_its_own(s, folder):
    s.open()
    picture = s.app.capture().color
    path = s.save(folder / "island.toml")
    assert "state" not in path.read_text()
    s.open(path)
    assert {s.item(id).source.parent for id in s.ids} == {folder / "island.assets"}
    assert not s.messages and (s.app.capture().color != picture).any(axis=2).mean() < 0.003


def test_a_session_starts_on_the_app_as_it_stands(voxolith_app, folder):
    voxels = voxolith_app.voxels
    voxels.fill(Box((-5, 0, -5), (5, 2, 5)), voxels.palette.add("#445566"))
    before, s = looks(voxolith_app), Session(voxolith_app, state=folder)
    s.delete(s.add_stamp(folder / "a.vox", (0, 0, 0)))
    assert voxolith_app.voxels is voxels and looks(voxolith_app) == before
    voxels.set(9, 9, 9, value := voxels.palette.add("#ff0000"))
    assert s.undo() and s.undo() and voxels.palette[value].color == (1, 0, 0)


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


@pytest.mark.parametrize("house", ["hollow", "solid", "instance", "pond"])
@pytest.mark.parametrize("height", [1.8, 8])
def test_play_starts_on_open_ground(s, folder, house, height):
    s.new()
    world, stone = s.app.world, s.add_color("#808080")
    s.fill_box(Box((-30, -2, -30), (30, 1, 34)), stone)
    if house == "instance":
        (folder / "house.vox").write_bytes(entity_to_vox(lump(1, (24, 9, 24))))
        s.add_instance(folder / "house.vox", (0, 1, 0))
    elif house == "pond":
        water = Role("water", "#0000ff", material=RoleMaterial(opacity=0.5, liquid=True))
        s.fill_box(Box((-12, -1, -12), (12, 1, 12)), s.app.voxels.palette.add(water))
    else:
        s.fill_box(Box((-12, 1, -12), (12, 15, 12)), stone)
        if house == "hollow":
            s.fill_box(Box((-11, 1, -11), (11, 14, 11)), 0)
    world.set(s.app.camera, Transform3D.looking_at((0, 90, 9), (0, 0, 0)))
    s.player_height = height
    s.play()
    x, y, z = world.get(s.player, Transform3D).position
    assert y == 1 and abs(x) < 3 and 12 + height / 6 < z < 19


def test_the_player_is_as_tall_as_the_first_skinned_model(s):
    hero, world = s.ids[-1], s.app.world
    s.set(hero, scale=9 / np.ptp(s.bounds(hero), axis=0)[1])
    s.play()
    body, eyes = world.get(s.player, Character), world.get(s.app.camera, FirstPersonController)
    found = body.height, body.step_height, world.get(s.player, Player).speed, eyes.eye_height
    assert found == pytest.approx((9, 5, 22.5, 8.1), 1e-4)
    s.stop(), s.delete(hero)
    assert s.player_height == 1.8
    with pytest.raises(ValueError, match="cells tall"):
        s.player_height = 0


def test_a_broken_model_among_several_is_a_placeholder(s, folder):
    (bad := folder / "bad.glb").write_bytes(b"nonsense")
    s.open(bad, folder / "a.vox", folder / "gone.vox")
    assert [bool(s.item(id).problem) for id in s.ids] == [True, False, True]
    assert ["bad.glb" in m.text for m in s.messages] == [True, False]
    assert s.item(s.ids[1]).values["scale"] == (1, 1, 1)
    with pytest.raises(AssetError, match=r"bad\.glb"):
        s.open(bad, folder / "gone.vox")


def test_a_new_source_keeps_the_clip_if_it_can(s, folder):
    hero = s.ids[-1]
    s.set(hero, clip="Run", morphs={"Blink": 1})
    (folder / "twin.glb").write_bytes((folder / "hero.glb").read_bytes())
    s.set(hero, source=folder / "twin.glb")
    assert [s.item(hero).values[key] for key in ("clip", "morphs")] == ["Run", {"Blink": 1}]
    s.set(hero, source=folder / "a.vox")
    assert [s.item(hero).values[key] for key in ("clip", "morphs")] == [None, {}]


@pytest.mark.parametrize("typed", [r'"art\tree.vox"', r"'art\tree.vox'", '"./art/TREE.VOX"'])
def test_moving_an_item_keeps_the_spelling_of_its_source(s, typed):
    text = f'[[stamp]]\nsource = "art/tree.vox"\n[[stamp]]\nsource = {typed}\norigin = [0, 0, 1]\n'
    s.path.write_text(text)
    s.open(s.path)
    s.move(s.ids[1], (0, 0, 1))
    assert s.save().read_text() == text.replace("1]", "2]")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ('lighting.time_of_day = "18:00"', "write 18 "),
        ("lighting.time_of_day = 06:15:00", "write 6.25 "),
        ("[environment]", "lighting.environment"),
        ("[fog]", "lighting.fog"),
    ],
)
def test_likely_mistakes_in_lighting_name_the_fix(s, text, fix):
    s.path.write_text(text)
    with pytest.raises(AssetError, match=fix):
        s.open(s.path)


def test_a_games_own_voxels_are_not_lost_to_a_reload(voxolith_app, folder):
    voxolith_app.voxels.set(0, 0, 0, value := voxolith_app.voxels.palette.add("#445566"))
    s = Session(voxolith_app, state=folder)
    s.save(folder / "over.toml").write_text("[[light]]\n")
    s.update(1)
    assert voxolith_app.voxels.get(0, 0, 0) == value and s.messages[-1].error
