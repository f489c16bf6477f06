import os
import sys

import pytest
from pytest import approx

import voxolith as vx
from tecs import AssetError, Time, Transform3D
from tecs.gfx import particles_of
from tests.corpus import ROOT
from tests.levels import same, seen
from voxolith.generators import Terrain
from voxolith.scene import SceneError, _ground, checked_scene, read_game

GAME = """\
import enum
from typing import Literal

import voxolith as vx
from tecs import Phase, Spawned, Time, Transform3D, component
from tecs.cameras import FirstPersonController
from tecs.gfx import ParticleEmitter
from tecs.ui import Label
import rules_of_play

class Mood(enum.Enum):
    CALM = 1
    CROSS = 2

@component(name="games.Guard")
class Guard:
    mood: Mood
    post: Literal["gate", "wall"] = "gate"
    pace: float = 1.0

class Score:
    points = 0

def patrols(app):
    guards = app.world.new_query(Guard, on_added=lambda ids: rules_of_play.LOG.append("guard"))

    def patrol(dt):
        for guard in guards.entities().tolist():
            app.world.get_mut(guard, Transform3D).position[0] += rules_of_play.STEP

    app.world.add_system(patrol, name="patrol")

def build(app):
    ore = app.blocks.add("ore", color="#c08020", components=lambda: [Guard(Mood.CALM)])
    scene = vx.load_scene(app, "level.toml")
    app.add_plugin(patrols)
    app.world.resources.add(Score())
    app.world.observe(Spawned, lambda event: rules_of_play.LOG.append("spawned"))
    app.world.add_system(lambda dt: app.voxels.set(0, 5, 0, ore))
    app.world.add_system(lambda dt: open("closed", "w").close(), phase=Phase.SHUTDOWN)
    player = app.world.spawn(vx.Player, Transform3D((0, 30, 0)))
    app.world.set(app.camera, FirstPersonController(player))
    app.hud.text("help", "Walk"), app.world.spawn(ParticleEmitter(rate=100, life=9))
    app.ui.show(Label("Score"))
    app.input.bind("jump", "j")
    app.world.resources[Time].scale = 0.5
    app.autosave("save.vxw", 0)
    # more
"""


@pytest.fixture
def project(s, folder):
    (folder / "game.py").write_text(GAME)
    (folder / "rules_of_play.py").write_text("LOG = []\nSTEP = 1\n")
    yield folder / "game.py"
    s.close()
    assert "rules_of_play" not in sys.modules and str(folder) not in sys.path


@pytest.fixture
def guard(s, project):
    """The guard of a level that is not saved yet, with a floor, some ore and a start."""
    s.load_game(project)
    assert s.game_scene == project.with_name("level.toml") and not s.messages
    s.fill_box(vx.Box((-6, -1, -6), (6, 0, 0)), s.add_color("gray"))
    s.place_block((5, 0, 5), "ore")
    s.add_player_start((2, 0, -3), yaw_degrees=180)
    guard = s.add_marker((0, 0, 0), name="guard")
    s.add_component(guard, "games.Guard")
    return guard


def guards(s):
    kind = sys.modules["game"].Guard
    found = s.app.world.new_query(kind, Transform3D, exclude=[vx.BlockEntity]).entities().tolist()
    return [
        (s.app.world.get(e, kind).mood.name, *s.app.world.get(e, Transform3D).position)
        for e in found
    ]


def state(s):
    app, world = s.app, s.app.world
    app.step(0.1)
    return (
        seen(app.voxels).tobytes(),
        world.new_query(include_disabled=True).count(),
        [app.hud.names, app.ui.screens, app.input.bindings["jump"], world.resources[Time].scale],
        [app.camera, app.assets, os.getcwd(), s.playing, s.undo_label, particles_of(app).count],
    )


def test_a_games_components_and_blocks_are_there_to_edit(s, guard):
    assert "games.Guard" in s.component_names()
    assert s.choices("games.Guard", "mood") == ("CALM", "CROSS")
    assert s.choices("games.Guard", "post") == ("gate", "wall")
    assert s.choices("games.Guard", "pace") == ()
    s.set_field(guard, "games.Guard", "mood", "CROSS")
    with pytest.raises(ValueError, match="did you mean 'CROSS'"):
        s.set_field(guard, "games.Guard", "mood", "CROS")
    assert guards(s) == [("CROSS", 0, 0, 0)]
    assert s.block_components((5, 0, 5))["games.Guard"]["mood"] == "CALM"
    s.new()
    assert [block.name for block in s.app.blocks] == ["ore"]


def test_play_runs_the_game_on_the_unsaved_scene_and_stop_takes_it_away(s, guard, folder):
    s.set_block_field((5, 0, 5), "games.Guard", "pace", 7)
    world = s.app.world
    for x in (0, 10):
        s.move(guard, (x, 0, 0))
        before = state(s)
        s.play()
        for _ in range(3):
            s.app.step(0.1)
        assert guards(s) == [("CALM", x + 3, 0, 0)]
        assert world.get(s.player, Transform3D).position == approx((2, 0, -3), abs=0.01)
        assert world.get(s.app.camera, Transform3D).forward == approx((0, 0, 1), abs=1e-5)
        assert world.new_query(vx.Player).count() == 1 and "help" in s.app.hud
        assert s.app.voxels.get(0, 5, 0) == s.app.voxels.get(5, 0, 5) == s.app.blocks["ore"]
        assert world.get(s.app.blocks.entity_at(5, 0, 5), sys.modules["game"].Guard).pace == 7
        s.stop()
        log = sys.modules["rules_of_play"].LOG
        assert {*log} == {"guard", "spawned"}
        log.clear()
        s.duplicate(guard)
        s.undo()
        assert state(s) == before and guards(s) == [("CALM", x, 0, 0)] and not log
        assert sys.modules["game"].Score not in world.resources
    s.app.close()
    assert not {"save.vxw", "closed"} & {*os.listdir(folder), *os.listdir()}


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("scene['boss']", "game.py, line 48, in build: KeyError: No item is called 'boss'"),
        ("raise SystemExit(3)", "game.py, line 48, in build: SystemExit: 3"),
        ("def broken(:", "game.py, line 48: SyntaxError"),
        ("pass\nimport nothing_at_all", "game.py, line 49: ModuleNotFoundError"),
        ("pass\ndel build", "game.py has no function build"),
    ],
)
def test_a_game_that_cannot_start_says_where_and_loses_nothing(s, guard, project, new, message):
    before = state(s)
    project.write_text(GAME.replace("# more", new))
    with pytest.raises(AssetError, match=message):
        s.play()
    assert state(s) == before and s.dirty
    project.write_text(GAME)
    s.play()
    assert s.playing


@pytest.mark.parametrize(
    ("fault", "messages"),
    [
        ("1 / 0", ["game.py, line 48: ZeroDivisionError: division by zero"]),
        ("app.quit()", []),
    ],
)
def test_an_error_or_a_quit_in_the_game_only_ends_play(s, guard, project, fault, messages):
    project.write_text(GAME.replace("# more", f"app.world.add_system(lambda dt: {fault})"))
    before, frames = state(s), []

    def edit(dt):
        if not s.playing:
            frames.append(guards(s))
            s.app.quit()

    s.app.world.add_system(edit)
    s.play()
    s.run()
    assert frames == [[("CALM", 0, 0, 0)]] and state(s) == before
    assert [message.text for message in s.messages] == messages


def test_the_session_follows_the_games_files(s, guard, project):
    project.write_text(
        GAME.replace("#c08020", "#0000ff").replace("# more", "app.blocks.add('tin')")
    )
    project.with_name("rules_of_play.py").write_text("LOG = []\nSTEP = -20\n")
    s.update(1)
    assert s.messages[-1].text == "Reloaded game.py" and "tin" in s.app.blocks
    assert s.app.voxels.palette[s.app.voxels.get(5, 0, 5)].color == (0, 0, 1)
    s.play()
    s.app.step(0.1)
    assert guards(s) == [("CALM", -20, 0, 0)]
    s.stop()
    project.with_name("rules_of_play.py").write_text("\nSTEP = oops\n")
    s.update(1)
    s.update(1)
    assert [m.text for m in s.messages if m.error] == [
        "rules_of_play.py, line 2: NameError: name 'oops' is not defined"
    ]
    while s.undo():
        pass
    assert "tin" in s.app.blocks


def test_a_scene_that_was_opened_without_its_game_is_mended_by_it(s, project, folder):
    (folder / "other.toml").write_text('[[marker]]\ncomponents."games.Late" = {}')
    s.open(folder / "other.toml")
    assert "none is called" in s.item(1).problem
    late = "\n@component(name='games.Late')\nclass Late: pass\n"
    project.write_text(GAME.replace("# more", "scene['boss']") + late)
    for _ in range(2):
        s.load_game(folder)
    assert sys.modules["game"].Late
    assert s.item(1).problem is None and "ore" in s.app.blocks
    assert "line 48, in build: KeyError" in s.messages[-1].text


def test_a_new_project_plays_on_the_scenes_ground(s, project):
    template = (ROOT / "voxolith/commands/templates/building/game.py").read_text()
    project.write_text(template.replace("app.voxels.enable_light()", "").replace("=96", "=32"))
    s.load_game(project)
    s.set_terrain(radius=32, scatter=False, relief=0, caves=False, sea_level=200)
    s.fill_box(box := vx.Box((0, 219, 0), (1, 220, 1)), s.add_color("red"))
    s.add_player_start((0.5, 220, 0.5))
    cells = seen(s.app.voxels, box)
    s.play()
    assert same(seen(s.app.voxels, box), cells)
    s.app.world.get_mut(s.app.camera, Transform3D).rotation = (-0.707, 0, 0, 0.707)
    s.app.step(0.02)
    s.app.input.tap("dig")
    s.app.step(0.02)
    assert not s.app.voxels.get(0, 219, 0)
    s.stop()
    assert same(seen(s.app.voxels, box), cells) and s.app.streamer.radius == 32


def test_the_editors_character_stands_in_until_the_game_has_one(s, guard, project):
    project.write_text("def build(app): pass")
    s.play()
    world, stand_in = s.app.world, s.player
    s.app.step(0.1)
    assert s.player == stand_in and world.has(stand_in, vx.Player)
    own = world.spawn(vx.Player, Transform3D((0, 30, 0)))
    s.app.step(0.1)
    assert s.player == own and not world.is_alive(stand_in)
    assert world.get(own, Transform3D).position == approx((2, 0, -3), abs=0.01)


def test_a_trial_leaves_the_players_saves_and_no_server(s, guard, project, monkeypatch):
    monkeypatch.setenv("TECS_USER_FOLDER", str(saves := project.parent / "saves"))
    more = """
    def begin(dt):
        from voxolith import net
        assert net.server_of(app).on_join is None and not any(vx.user_folder("Mine").iterdir())
        net.server_of(app).on_join = lambda peer: None
        net.client_of(app)
        app.save(vx.user_folder("Mine") / "world.vxw")
        app.autosave(app.assets / "late.vxw", 0)

    app.world.add_system(begin, phase=Phase.STARTUP)
"""
    project.write_text(GAME.replace("app.world.resources.add(Score())", "") + more)
    for _ in range(2):
        s.play()
        s.app.step(0.1)
        s.app.step(0.1)
        s.stop()
    assert not list(project.parent.rglob("*.vxw")) and vx.user_folder("Mine") == saves / "Mine"


def test_build_scripts_get_a_games_blocks_and_make_the_ground_once(s, guard, project, monkeypatch):
    s.set_terrain(size=(8, 8), scatter=False)
    path = s.save(project.with_name("other.toml"))
    project.write_text(GAME.replace("#c08020", "#0000ff"))
    s.close()
    game, made = read_game(project), []
    monkeypatch.setattr(_ground, "Terrain", lambda *a, **k: made.append(1) or Terrain(*a, **k))
    voxels = checked_scene([path], editable=True, game=game).voxels_alone(None)
    assert voxels.palette[voxels.get(5, 0, 5)].color == (0, 0, 1) and len(made) == 1
    s.open(path)
    assert len(made) == 2
    path.write_text(path.read_text().replace("games.Guard", "games.Gaurd"))
    with pytest.raises(SceneError, match=r"did you mean 'games\.Guard'"):
        checked_scene([path], game=game)
    game.forget_modules()


def test_values_that_the_changed_game_lacks_are_named(s, project):
    s.load_game(project)
    marker = s.add_marker((0, 0, 0), name="post", components={"games.Guard": {"mood": "CROSS"}})
    s.place_block((3, 1, 2), "ore"), s.set_block_field((3, 1, 2), "games.Guard", "post", "wall")
    project.write_text(GAME.replace("CROSS", "FURIOUS").replace('"wall"', '"tower"'))
    s.update(1.0)
    item, block = (message.text for message in s.messages if message.error)
    assert item.startswith("post: ") and "'CROSS'" in item
    assert block.startswith("The block at (3, 1, 2): ") and "'wall'" in block
    assert s.item(marker).values["components"] == {"games.Guard": {"mood": "CROSS"}}
