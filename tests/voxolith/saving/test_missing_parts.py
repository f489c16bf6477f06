"""Saves whose components have been dropped, or whose assets have been moved or deleted."""

import dataclasses
import enum
import shutil

import pytest

import tecs
import voxolith as vx
from tecs import AssetError, Name, Transform3D
from tecs.ecs._codecs import CODECS
from tecs.ecs._component import INFOS
from tecs.gfx import ModelNode, models
from tests.corpus import ROOT

ASSETS = ROOT / "assets"


@pytest.fixture
def game():
    opened = []
    yield lambda **options: opened.append(vx.App(headless=True, **options)) or opened[-1]
    for app in opened:
        app.close()


def forget(*classes):
    for table in (INFOS, CODECS):
        for key in [key for key, entry in table.items() if entry.cls in classes]:
            del table[key]


def install(folder):
    (folder / "art").mkdir(parents=True)
    for name in ("lamp.vox", "hero.glb", "dig.wav"):
        shutil.copy(ASSETS / name, folder / "art")
    return folder


def furnish(app, folder):
    lamp = app.world.spawn(vx.VoxelInstance(vx.entity_from_vox(folder / "art/lamp.vox")))
    return lamp, app.world.spawn(ModelNode(models.load(folder / "art/hero.glb")), Name("hero"))


def hero_file(app, hero):
    return app.world.get(hero, ModelNode).model.source


def test_dropped_classes_are_left_out_with_one_warning(game, tmp_path, caplog):
    @tecs.component
    class Mana:
        points: int = 0

    @tecs.relationship()
    class Fears:
        other: int

    @dataclasses.dataclass(frozen=True)
    class Wand:
        charge: int = 1

    @tecs.component
    class Bag:
        things: list
        best: object = "nothing"

    @tecs.component
    class Wields:
        thing: object

    tecs.register_codec(Wand, resource=True)
    old, app, path = game(), game(), tmp_path / "game.vxw"
    bag = Bag(["rope", Wand(), {"a": Wand(), "b": 2}, (Wand(), 3)], Wand())
    mage = old.world.spawn(Mana(3), Name("mage"), bag, Wields(Wand()), Fears(old.camera))
    thief = old.world.spawn(Mana(1), Name("thief"), Bag([]), Wields("knife"), Fears(mage))
    old.world.resources.add(Wand())
    old.save(path)
    forget(Mana, Fears, Wand)
    with pytest.raises(AssetError, match=r"is not registered.*skip_unknown=True"):
        app.load(path)
    assert not caplog.records
    app.load(path, skip_unknown=True)
    [warning] = caplog.messages
    assert all(name in warning for name in ("game.vxw", "Mana", "Fears", "Wand"))
    world = app.world
    assert set(world.components_of(mage)) == {Name, Bag}
    assert world.get(mage, Bag) == Bag(["rope", {"b": 2}], "nothing")
    assert (world.get(thief, Name), world.get(thief, Wields)) == ("thief", Wields("knife"))
    app.save(path)
    game().load(path)


def test_a_member_that_an_enum_has_lost_is_left_out():
    def define(**members):
        kind = enum.Enum("Spell", members)
        tecs.register_codec(kind, name="missing.Spell")
        return kind

    @tecs.component
    class Book:
        spells: list

    world, old = tecs.World(), define(FIRE=1, ICE=2)
    entity, data = world.spawn(Book(list(old))), world.save_snapshot()
    forget(old)
    new = define(ICE=2)
    with pytest.raises(AssetError, match="skip_unknown"):
        world.load_snapshot(data)
    world.load_snapshot(data, skip_unknown=True)
    assert world.get(entity, Book).spells == [new.ICE]


def test_a_fault_in_a_games_codec_is_not_skipped():
    @tecs.component(serialize=lambda it: "x", deserialize=int)
    class Broken:
        text: str = ""

    world = tecs.World()
    world.spawn(Broken())
    with pytest.raises(AssetError, match="invalid literal"):
        world.load_snapshot(world.save_snapshot(), skip_unknown=True)


@pytest.mark.parametrize("folder_is_set", [False, True])
def test_deleted_assets_are_left_out_of_their_entities_alone(game, tmp_path, caplog, folder_is_set):
    folder, path = install(tmp_path / "game"), tmp_path / "game.vxw"
    options = {"assets": folder} if folder_is_set else {}
    vx.entity_from_vox(ASSETS / "lamp.vox")  # another file of its name, which is no stand-in
    old = game(**options)
    lamp, hero = furnish(old, folder)
    rock = old.world.spawn(vx.VoxelInstance(vx.generators.rock(seed=1)), Transform3D((1, 2, 3)))
    old.save(path)
    for name in ("lamp.vox", "hero.glb"):
        (folder / "art" / name).unlink()
    app = game(**options)
    with pytest.raises(AssetError, match="skip_unknown=True"):
        app.load(path)
    app.load(path, skip_unknown=True)
    app.step()
    [warning] = caplog.messages
    assert "lamp.vox" in warning and "hero.glb" in warning
    world = app.world
    assert world.components_of(lamp) == [Transform3D] and not world.has(hero, ModelNode)
    assert world.has(rock, vx.VoxelInstance) and world.get(rock, Transform3D).position[2] == 3


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_game_that_is_moved_or_copied_uses_its_own_assets(game, tmp_path, move):
    folder, path = install(tmp_path / "one"), tmp_path / "game.vxw"
    app = game(assets=folder)
    lamp, hero = furnish(app, folder)
    app.save(path)
    for name in ("two", "three"):
        folder = tmp_path / move(folder, tmp_path / name)
        shutil.copy(
            ASSETS / ("tree.vox" if name == "two" else "house.vox"), folder / "art/lamp.vox"
        )
        app = game(assets=folder)
        app.load(path)
        assert hero_file(app, hero) == str((folder / "art/hero.glb").resolve())
        size = vx.entity_from_vox(folder / "art/lamp.vox").model.size
        assert app.world.get(lamp, vx.VoxelInstance).entity.model.size == size
        app.save(path)


@pytest.mark.parametrize("clue", ["beside the save", "asset folder", "loaded", "none"])
def test_a_save_with_no_asset_folder_finds_files_that_moved(game, tmp_path, clue):
    old, folder = game(), install(tmp_path / "old")
    (tmp_path / "saves").mkdir()
    _, hero = furnish(old, folder)
    old.save(folder / "game.vxw")
    folder = folder.rename(tmp_path / "new")
    path = folder / "game.vxw"
    if clue != "beside the save":
        path = path.rename(tmp_path / "saves/game.vxw")
    app = game(assets=folder if clue == "asset folder" else None)
    if clue in ("loaded", "none"):
        furnish(app, folder)
        models.load(ASSETS / "hero.glb")  # its folder has another name, so it matches less well
    if clue == "none":  # two match equally, and neither is guessed
        furnish(app, install(tmp_path / "other"))
        with pytest.raises(AssetError, match="skip_unknown"):
            app.load(path)
    else:
        app.load(path)
        assert hero_file(app, hero) == str((folder / "art/hero.glb").resolve())


def test_the_asset_folder_serves_sounds_and_may_be_assigned_over(game, tmp_path, monkeypatch):
    install(tmp_path / "game")
    monkeypatch.chdir(tmp_path)
    app, unset = game(assets="game"), game()
    monkeypatch.chdir(tmp_path / "game/art")
    assert (app.assets, unset.assets) == (tmp_path / "game", tmp_path / "game/art")
    app.assets = {"a released game's": "own"}
    sounds = app.audio.play("art/dig.wav"), unset.audio.play("dig.wav")
    assert {sound.path for sound in sounds} == {tmp_path / "game/art/dig.wav"}
    with pytest.raises(ValueError, match="nowhere"):
        game(assets="nowhere")
    with pytest.raises(TypeError, match="folder"):
        game(assets=3)
