"""The files in tests/released were written at version 1 of each format, and must always open.

Never write them again. A new version of a format, or a newly saved class, gets a new file beside
them. Their absolute paths are under /game, which is not there, so assets are found as those of a
game that has been moved.
"""

import dataclasses
import enum
import importlib
import math
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from pytest import approx

import tecs
import voxolith as vx
from tecs import Transform3D, cameras, gfx
from tecs.ecs._codecs import CODECS
from tecs.ecs._component import INFOS
from tecs.ecs._container import unseal
from tecs.gfx import models
from tests.corpus import ROOT
from tests.drawing import Pinhole, square

pytestmark = pytest.mark.voxolith(quality="low")
RELEASED = ROOT / "tests" / "released"
CHECKSUMS = {
    "agents.snapshot": 0x2AC6D68D,
    "animation.snapshot": 0x4BB5DC20,
    "bench.vox": 0x56F37DAB,
    "blocks.snapshot": 0x9AC4686A,
    "blocks.vxw": 0xE4730D56,
    "crouching.snapshot": 0xECF3743A,
    "effects.snapshot": 0xC20DE4D7,
    "endless.toml": 0x83912492,
    "endless.vxw": 0x3E0BEA3C,
    "entities.snapshot": 0x5FE90828,
    "flag.glb": 0x7FD007ED,
    "game.vxw": 0xF521925D,
    "island.toml": 0x9C232804,
    "landscape.json": 0xA9D0EB2F,
    "level.edits.vxw": 0x4DEEF9E2,
    "level.toml": 0x6AECF1E7,
    "night.toml": 0xD2076AAC,
    "occluded.snapshot": 0x5413A843,
    "players.snapshot": 0x425D9EE5,
    "quarry.edits.vxw": 0x89159179,
    "quarry.toml": 0xAAA7A3D5,
    "rules.snapshot": 0xA78FF54A,
    "rules.vxw": 0x9F85073A,
    "sensors.snapshot": 0x38258B42,
    "shaders.snapshot": 0xA5171F1B,
    "sky.png": 0xD62B0E1C,
    "sky.snapshot": 0xB4FC0589,
    "viewers.snapshot": 0xF4F3AAC7,
    "yard.toml": 0x6F893FF0,
}


class Mood(enum.Enum):
    GLAD = 1
    GLUM = 2


@tecs.component(name="released.Health")
class Health:
    points: int = 0
    push: tecs.Vec3 = (0, 0, 0)


@tecs.component(name="released.Bag")
class Bag:
    items: list[str]
    mood: Mood = Mood.GLAD
    anything: Any = None


@tecs.component(name="released.Chosen")
class Chosen:
    pass


@tecs.component(name="released.Rank", scalar=True)
class Rank:
    value: int = 0


@tecs.component(name="released.Word", scalar=True, serialize=str.upper, deserialize=str.lower)
class Word:
    value: str = ""


@tecs.relationship(name="released.Likes")
class Likes:
    other: int
    amount: float = 0.0


@dataclasses.dataclass
class Score:
    points: int = 0


tecs.register_codec(Mood, name="released.Mood")
tecs.register_codec(Score, name="released.Score", resource=True)


def register_assets():
    """What the game makes by name before it loads."""
    models.load_environment("released sky", ["sky.png"] * 6)
    green = {"model": models.MATERIAL_UNLIT, "base_color": (0, 1, 0, 1)}
    return square(), models.new_material(name="released green", **green)


@pytest.fixture
def app(voxolith_app, tmp_path, monkeypatch):
    """An app whose working folder is a copy, so that nothing can write to the originals."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "game"))
    return voxolith_app


@pytest.fixture(params=["entities.snapshot", "game.vxw"])
def get(app, request):
    """Load the entities, which both files hold. Returns a look-up of a component by key."""
    register_assets()
    if request.param == "game.vxw":
        app.load("game.vxw")
    else:
        app.world.load_snapshot(Path(request.param).read_bytes())
    return lambda key, kind: app.world.get(app.world.by_key(key), kind)


def fields(value, names):
    return [np.asarray(getattr(value, name)).tolist() for name in names.split()]


def recorded_types(path):
    return unseal(memoryview(path.read_bytes()), 1 << 20)[0]["types"]


def ours(cls):
    return cls.__module__.startswith(("tecs.", "voxolith."))


def test_the_files_are_as_they_were_written():
    # Not a CRC, which is the same for every file that ends with its own.
    found = {path.name: zlib.adler32(path.read_bytes()) for path in RELEASED.iterdir()}
    assert found == CHECKSUMS


def test_every_class_that_the_engine_saves_is_in_a_stored_snapshot():
    for path in (*(ROOT / "tecs").rglob("*.py"), *(ROOT / "voxolith").rglob("*.py")):
        if "templates" in path.parts:  # games, and no part of the engine
            continue
        if re.search(r"^(@component|@relationship|register_codec)", path.read_text("utf-8"), re.M):
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    saved = {info.name for info in INFOS.values() if ours(info.cls) and not info.transient}
    saved |= {codec.name for codec in CODECS.values() if ours(codec.cls)}
    stored = {name for path in RELEASED.glob("*.snapshot") for name, _ in recorded_types(path)}
    assert len(saved) > 50 and saved - stored == set()


def test_a_shader_material_and_its_values(app):
    surface = "uniform vec3 wind; uniform int gusts; void surface(inout Surface s) {}"
    uniforms = {"wind": (0, 0, 0), "gusts": 0}
    reeds = models.new_shader_material(name="reeds", surface=surface, uniforms=uniforms)
    app.world.load_snapshot(Path("shaders.snapshot").read_bytes())
    bed = app.world.by_key("bed")
    assert app.world.get(bed, gfx.MeshMaterial) is reeds
    assert (reeds.uniforms["wind"].tolist(), reeds.uniforms["gusts"]) == ([0.5, 0, -1], 3)
    assert app.world.get(bed, gfx.ShaderValue).value.tolist() == [1, 2, 3, 4]
    assert app.world.get(bed, gfx.MeshInstances).value.tolist() == [[0, 0, 0, 0], [5, 6, 7, 8]]


def test_blocks_in_a_world_file(app):
    voxels = vx.load_world("blocks.vxw")
    water, stairs, _, post, _ = roles = [voxels.palette[voxels.get(x, 0, 0)] for x in range(5)]
    assert [role.block.name for role in roles] == ["water", "stairs", "shelf", "post", "box"]
    assert (water.block.liquid, water.block.get("level")) == (vx.Liquid(2, 0.5, True), 1)
    assert water.texture == vx.RoleTexture([[10], [20]], frames=2, fps=4)
    assert dict(stairs.block.state) == {"facing": "-z", "flooded": True, "half": "bottom"}
    assert (stairs.block.light, stairs.block.floods, post.material.sway) == (
        (3, 2, 1),
        "water",
        0.25,
    )
    assert [voxels.blocks.boxes_at(x, 0, 0).tolist() for x in (2, 3, 4)] == [
        [[[0, 0.25, 0], [1, 0.5, 0.5]]],
        [[[0.25, 0, 0.25], [0.75, 1, 0.75]]],
        [[[0, 0, 0], [1, 1, 1]]],
    ]


def test_agents(app):
    world = app.world
    world.load_snapshot(Path("agents.snapshot").read_bytes())
    hunter, idler = (world.get(world.by_key(key), vx.NavAgent) for key in ("hunter", "idler"))
    assert (hunter.target, hunter.goal.tolist()) == (world.by_key("prey"), [1e6 + 0.25, 2, 3])
    assert fields(hunter, "speed stop_distance max_drop turn_speed spacing") == [4.5, 2, 5, 6, 0.5]
    assert hunter.arrived and hunter.queued and hunter.opens_doors and not hunter.avoids
    assert idler == vx.NavAgent(unreachable=True, stuck=True)


def test_a_block_in_a_snapshot(app):
    stairs = app.blocks.add("stairs")
    app.world.load_snapshot(Path("blocks.snapshot").read_bytes())
    assert app.world.get(app.world.by_key("holder"), Bag).anything is stairs


def test_a_player_that_crouches_and_flies(app):
    app.world.load_snapshot(Path("crouching.snapshot").read_bytes())
    sneak = app.world.by_key("sneak")
    names = "crouch_scale crouch_pace crouch crouching flying takeoff_velocity"
    expected = [0.5, 0.25, True, True, True, [1, 0, -2]]
    assert fields(app.world.get(sneak, vx.Character), names) == expected
    assert app.world.get(sneak, vx.Player) == vx.Player(4.5, 7.5, 12, True, True, 6, 9)
    assert {"crouch", "fly"} < app.input.bindings.keys()


def test_viewers_and_the_tick(app):
    app.world.load_snapshot(Path("viewers.snapshot").read_bytes())
    assert app.world.get(app.world.by_key("viewer"), vx.ChunkViewer).radius == 96
    assert app.world.resources[tecs.Time].tick == 7


def test_an_absent_player(app):
    from voxolith import net
    from voxolith.net._accounts import Accounts

    app.world.load_snapshot(Path("players.snapshot").read_bytes())
    accounts, ada = Accounts(app.world), app.world.by_key("ada")
    assert accounts.entities() == {"ab" * 32: ada} and app.world.has(ada, tecs.Disabled)
    accounts.bring_back(ada)
    assert app.world.get(ada, net.Account).name == "Ada"
    assert set(app.world.new_query(net.Replicated).entities()) == {ada, app.world.by_key("crate")}


def test_occluded_lights(app):
    app.world.load_snapshot(Path("occluded.snapshot").read_bytes())
    torch = app.world.by_key("torch")
    assert app.world.get(torch, gfx.PointLight3D) == gfx.PointLight3D((1, 0.5, 0.25), 6, 14, True)
    assert app.world.get(torch, gfx.SpotLight3D).occluded


def test_a_snapshot_without_a_tick_gets_the_one_that_its_time_implies(app, get):
    time = app.world.resources[tecs.Time]
    assert time.tick == math.floor(time.elapsed * 60 + 1e-6) > 0


def test_a_class_may_move_to_another_module_though_the_game_has_one_of_its_name(app, monkeypatch):
    register_assets()
    theirs = tecs.component(type("Player", (), {"__module__": "a_game"}))
    app.world.spawn(theirs)
    for cls in {codec.cls for codec in (*INFOS.values(), *CODECS.values()) if ours(codec.cls)}:
        monkeypatch.setattr(cls, "__module__", "voxolith.elsewhere")
    try:
        app.load("game.vxw")
    finally:
        del INFOS[theirs]
    assert app.world.get(24, vx.Player).speed == 4


def test_ids_resources_and_a_games_own_components(app, get):
    world, owner, child = app.world, 1 << 32 | 2, 3
    assert [world.by_key(key) for key in ("camera", "owner", "child")] == [app.camera, owner, child]
    assert not world.is_alive(2) and app.voxels_entity == 31
    assert fields(world.resources[tecs.Time], "elapsed fraction") == [0.625, 0.5]
    assert world.resources[Score] == Score(41)
    assert [get("owner", kind) for kind in (tecs.Name, Rank, Word)] == ["Frank", 4, "hush"]
    assert get("owner", Health) == Health(7, (1, 2, 3)) and get("owner", tecs.TTL).remaining == 90.5
    assert get("owner", Transform3D) == Transform3D((1e9 + 0.25, 2, 3), (0, 1, 0, 0), (1, 2, 3))
    assert list(world.edges(owner, Likes)) == [Likes(child, 0.25), Likes(1, 0.75)]
    assert world.has(owner, Chosen) and world.has(child, tecs.Disabled)
    offset = tecs.RelativeTransform3D((1, 0, 0), (1, 0, 0, 0), (2, 2, 2))
    assert get("child", tecs.RelativeTransform3D) == offset

    bag = get("owner", Bag)
    assert (bag.items, bag.mood) == (["rope", "lamp"], Mood.GLUM)
    array = bag.anything.pop("array")
    assert (array.dtype, array.tolist()) == (np.int16, [[1, 2, 3], [4, 5, 6]])
    values = {"none": None, "flag": True, "big": 2**70, "inf": math.inf, "text": "naïve ☃"}
    values |= {"bytes": b"\0\xff", "buffer": bytearray(b"ab"), "path": Path("a/b.ogg")}
    values |= {(1, 2): [{3}, frozenset({4})], "number": np.float32(0.5)}
    values |= {"component": Health(2, (0, 0, 1)), "material": vx.RoleMaterial(metallic=0.5)}
    assert bag.anything == values
    assert list(map(type, bag.anything.values())) == list(map(type, values.values()))
    world.despawn(owner)
    assert not world.is_alive(child)


def test_meshes_models_lights_and_cameras(app, get):
    assert get("named", gfx.MeshMaterial).name == "released green"
    assert get("named", gfx.Tint) == gfx.Tint((1, 1, 0.5, 1))
    assert get("named", gfx.Bounds3D) == gfx.Bounds3D((0, 0, 0.5), 3)
    assert get("named", gfx.DrawOptions) == gfx.DrawOptions(False, False, 300)
    assert get("named", gfx.UvTransform) == gfx.UvTransform((0.25, 0.5), 1.5, (2, 3))
    assert get("named", gfx.PickTag) == {"door": 3}
    assert get("copies", gfx.LevelsOfDetail).levels == ((gfx.shapes.sphere(), 100),)
    copies = get("copies", gfx.MeshInstances)
    assert [rows[1] for rows in fields(copies, "rotation tint")] == [[0, 0, 1, 0], [1, 0, 0, 1]]
    loose = get("by value", gfx.MeshMaterial)
    assert fields(loose, "alpha_mode alpha_cutoff double_sided") == ["mask", 0.25, True]
    assert fields(loose.base_map, "uv_transform wrap_u") == [[1, 0, 0.5, 0, 1, 0], "clamp"]
    assert get("by value", gfx.MorphNormals) is not None
    assert get("from file", gfx.Mesh) is models.load("flag.glb").meshes[0]
    assert [get(key, gfx.MeshMaterial).roughness for key in ("from file", "tuned")] == [1, 0.125]
    assert get("tuned flag", gfx.ModelNode).model.materials[0].roughness == 0.125
    flag = get("flag", gfx.ModelNode).instance
    assert fields(flag, "animation time speed loop playing") == [0, 0.5, 2, False, False]

    assert get("lamp", gfx.PointLight3D) == gfx.PointLight3D((1, 0.5, 0.25), 12, 8)
    assert get("beam", gfx.SpotLight3D) == gfx.SpotLight3D((0.25, 0.5, 1), 9, 7, 0.25, 0.5)
    lighting = app.lighting
    assert fields(lighting, "time_of_day sun_color exposure") == [9, [1, 0.5, 0.25], 1.5]
    assert (lighting.fog, lighting.environment) == (gfx.Fog(100, 200, (1, 0.5, 0)), "released sky")
    assert fields(get("camera", gfx.Camera3D), "near far") == [0.5, 500]
    for key, controller in {
        "orbit": cameras.OrbitController((1, 2, 3), 0.25, 1.5),
        "fly": cameras.FlyController(5, 2, 0.25, 1),
        "first": cameras.FirstPersonController(24, 1.5, 0.25, 1),
        "third": cameras.ThirdPersonController(24, 1.5, 6, 0.5, 0.25, False, 0.125, 2),
    }.items():
        assert get(key, type(controller)) == controller


def assert_roles(tile, brine):
    top, bottom = np.full((1, 2, 3), (9, 8, 7)), np.full((1, 1, 4), (1, 2, 3, 4))
    texture = vx.RoleTexture(np.full((2, 2, 3), (0, 255, 255)), top=top, bottom=bottom)
    assert tile == vx.Role("tile", "#ffffff", "Tile", vx.RoleMaterial(unlit=True), texture=texture)
    material = vx.RoleMaterial(0.25, 0.5, 2, 0.75, True, math.inf, 3, True)
    assert brine == vx.Role("brine", (0.25, 0.5, 0.75), material=material)


def test_voxel_entities_bodies_and_the_character(get):
    bench = get("bench", vx.VoxelInstance).entity
    assert (bench.kind, bench.model.anchor) == ("prop.bench", (2, 1.5, 1))
    assert vx.model_at(bench.model, 0, 2, 0) == vx.role_value(bench.model, "paint.1") == 2
    assert get("ghost", vx.VoxelInstance).ghost and get("ghost", vx.VoxelInstance).entity is bench
    totem, cairn = (get(key, vx.VoxelInstance).entity for key in ("totem", "body"))
    assert (totem.id, totem.meta) == ("totem", {"seed": 3}) and cairn.model.sparse is not None
    for model in (totem.model, cairn.model):
        assert (vx.role_histogram(model).tolist(), vx.model_at(model, 0, 0, 0)) == ([0, 15, 1], 2)
        assert_roles(*model.roles)
    assert totem.rig.bones == (vx.Bone("foot", (1, 0, 1)), vx.Bone("head", (1, 2, 1), "foot"))
    [clip] = totem.clips
    assert fields(clip, "name duration loop") == ["Nod", 2, False]
    assert fields(clip.tracks[1], "path times interpolation") == ["rotation", [0, 1.5], "step"]
    playback = get("totem", vx.VoxelAnimation)
    assert fields(playback, "clip time speed loop playing") == ["Nod", 1, 0.5, False, False]

    body = vx.RigidBody(5, (1, 2, 3), (4, 5, 6), 0.5, 0.25, 0.125, 0.0625, 2, True)
    assert (get("body", vx.RigidBody), get("body", vx.Debris)) == (body, vx.Debris(16, 1.5))
    assert get("body", vx.Collider).entity is cairn
    for kind, size in {"box": [1, 2, 3], "sphere": [4, 4, 4], "capsule": [1, 3, 1]}.items():
        assert fields(get(kind, vx.Collider), "kind size") == [kind, size]
    assert get("convex", vx.Collider).points[2:].tolist() == [[0, 2, 0], [0, 0, 3]]
    assert get("mesh", vx.Collider).triangles.tolist() == [[0, 1, 2], [0, 3, 1]]
    state = (1, 0, 2), True, (3, 4, 5), (0, 0, 1), True, True, True
    assert get("player", vx.Character) == vx.Character(0.5, 1.5, 0.75, 20, 8, 3, 70, 50, 24, *state)
    assert get("player", vx.Player) == vx.Player(4, 7, 11)


def test_the_entities_are_drawn(app, get):
    frame, camera = app.capture(), Pinhole((0, 0, 30), (0, 0, 0), 60, app.size)
    for key, point in [
        ("named", (-20, 10, 0)),
        ("copies", (-14, 10, 1)),
        ("copies", (-10, 10, 2)),
        ("by value", (-4, 10, 1.5)),
        ("one joint", (2, 10, 2)),
        ("from file", (8, 10, 0)),
        ("tuned", (14, 10, 0)),
        ("tuned flag", (20, 10, 0)),
        ("flag", (-20, 4, 1)),
        ("weighted", (-14, 4, 0.5)),
        ("rigid", (-8, 4, 1)),
        ("attached", (-2, 4, 3)),
        ("bench", (6, 3.5, 1)),
        ("totem", (-20, -3, 2)),
        ("body", (-14, -3, 1)),
    ]:
        pixel = camera.at(point)
        assert frame.entity[pixel] == app.world.by_key(key), key
        assert frame.depth[pixel] == approx(30 - point[2], abs=0.02), key
    assert frame.entity[camera.at((12, 3.5, 1))] == 0  # the ghost
    colors = [frame.color[camera.at(p)].tolist() for p in ((-20, 10, 0), (-4, 10, 1), (-14, -3, 1))]
    assert colors == [[0, 255, 0], [255, 0, 255], [0, 255, 255]]


def test_a_sensor_and_layers(app):
    app.world.load_snapshot(Path("sensors.snapshot").read_bytes())
    trap, mob = app.world.by_key("trap"), app.world.by_key("mob")
    assert app.world.get(trap, vx.Sensor).inside == (mob,)
    assert fields(app.world.get(trap, vx.CollisionLayers), "layers mask") == [1 << 31, 6]


def test_the_world(app):
    register_assets()
    app.load("game.vxw")
    for voxels in (vx.load_world("game.vxw"), app.voxels):
        cells = voxels.read(vx.Box((-20, -20, -20), (20, 20, 20)))
        assert np.bincount(cells.ravel())[1:].tolist() == [1023, 1, 0, 16, 1]
        points = (-8, -16, -8), (-3, -9, -8), (1_000_000, -70, 33), (13, -11, 1), (14, -9, -2)
        assert [voxels.get(*point) for point in points] == [1, 2, 3, 4, 5]
        assert_roles(voxels.palette[1], voxels.palette[2])
        assert voxels.palette[3].color == approx((0x40 / 255, 0x50 / 255, 0x60 / 255))
        assert voxels.palette[5].color == (0, 1, 0)
        bench = vx.entity_from_vox("bench.vox", role_prefix="paint")
        assert voxels.palette.allocate_for(bench).base == 4
    frame, camera = app.capture(), Pinhole((0, 0, 30), (0, 0, 0), 60, app.size)
    wall, stamp = camera.at((4, -12, 0)), camera.at((14, -10, 2))
    assert frame.entity[wall] == frame.entity[stamp] == app.voxels_entity
    assert (frame.depth[wall], frame.depth[stamp]) == approx((30, 28), abs=0.02)
    assert frame.color[wall].tolist() == [0, 255, 255]


def test_the_streamed_world_and_the_terrain_that_it_leaves_to_its_generator(app):
    voxels = app.voxels
    streamer = app.stream(vx.generators.Terrain(voxels.palette, seed=7), radius=24)
    app.load("endless.vxw")
    assert app.world.get(app.world.by_key("camp"), Transform3D) == Transform3D((1, 12, 0))
    frame = app.capture()  # straight down from (0, 20, 0), onto a block of gold
    assert frame.entity[90, 160] == app.voxels_entity
    assert frame.depth[90, 160] == approx(8, abs=0.02)
    assert (voxels.get(-1, 11, 0), voxels.palette[34].id) == (34, "gold")
    column = [voxels.palette[voxels.get(5, y, 5)].id for y in (1, 3, 6, 7)]
    assert column == ["stone.0", "stone.1", "dirt", "grass.1"]

    streamer.load(vx.Box((4992, -128, 0), (5024, 0, 32)))
    assert not voxels.read(vx.Box((4992, -64, 0), (5024, -32, 32))).any()
    assert voxels.get(5000, -100, 0) == 34
    streamer.load(untouched := vx.Box((64, -32, 64), (128, 64, 128)))
    cells = voxels.read(untouched).astype("<u2")
    assert (np.count_nonzero(cells), zlib.crc32(cells.tobytes())) == (169_663, 2908126240)


def test_the_scene(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene, world = vx.load_scene(app, "game/level.toml"), app.world
    voxels, lighting, bench = app.voxels, app.lighting, scene["bench"]
    colors = [voxels.palette[voxels.get(*cell)].color for cell in ((-12, 5, -4), (-11, 7, -1))]
    assert colors == [(1, 1, 0), (0, 0, 1)]
    assert [voxels.get(*cell) for cell in ((0, -9, -1), (1, -9, -1), (-10, -5, 0))] == [0, 1, 0]
    assert voxels.palette[voxels.get(-9, 5, 1)].color == approx(np.divide((0x12, 0x34, 0x56), 255))
    placed = np.array([(0, -2, 0, 10), (0, 0, 3, 5), (1, 0, 0, 0)])
    assert world.get(bench, Transform3D).matrix()[:3] == approx(placed, abs=1e-5)
    assert vx.find_instances(world, "prop.bench").tolist() == [bench]
    assert world.get(bench, gfx.Tint) == gfx.Tint((1, 0.5, 0.25, 1))
    assert world.get(bench, Bag) == Bag(["rope"], Mood.GLUM) and world.has(bench, Chosen)
    flag = world.get(scene["flag"], gfx.ModelNode).instance
    assert fields(flag, "animation time speed loop playing") == [0, 0.5, 2, False, False]
    assert world.get(scene["lamp"], gfx.PointLight3D) == gfx.PointLight3D((1, 0.5, 0), 12, 8)
    assert world.has(scene["lamp"], tecs.Disabled)
    beam = gfx.SpotLight3D((0, 1, 0), 30, 20, math.pi / 6, math.pi / 4)
    assert world.get(scene["beam"], gfx.SpotLight3D) == beam
    assert world.get(app.camera, gfx.Camera3D) == gfx.Camera3D(math.radians(50), 0.5, 500)
    assert fields(lighting, "sun_direction sun_color") == [[0, 0, 1], [1, 0, 0]]
    assert fields(lighting, "ambient_color ground_color") == [[0.25, 0.5, 0.75], [0.5, 0.25, 0]]
    assert fields(lighting, "sky_color horizon_color") == [[0, 0, 0.5], [0, 0.5, 0.5]]
    assert fields(lighting, "sun_intensity ambient_intensity shadow_distance") == [2, 0.5, 64]
    assert fields(lighting, "time_of_day exposure bloom tone_mapping") == [9, 1.5, 0.25, False]
    assert lighting.fog == gfx.Fog(100, 200, (1, 0.5, 0)) and lighting.environment

    frame, camera = app.capture(), Pinhole((0, 0, 40), (0, 0, -1), 50, app.size)
    for entity, point in [
        (app.voxels_entity, (-11, 6, 0)),
        (app.voxels_entity, (4, -12, 0)),
        (bench, (11, 5, 2)),
        (scene["flag"], (0, 5, 3)),
    ]:
        assert frame.entity[camera.at(point)] == entity
        assert frame.depth[camera.at(point)] == approx(40 - point[2], abs=0.02)


@pytest.mark.parametrize("name", ["night.toml", "sky.snapshot"])
def test_the_sky_and_voxel_light(app, name):
    if name == "night.toml":
        lantern = vx.load_scene(app, name)["lantern"]
        assert app.voxels.light is not None and app.world.get(lantern, gfx.PointLight3D).occluded
    else:
        app.world.load_snapshot(Path(name).read_bytes())
    lighting = app.lighting
    assert fields(lighting, "time_of_day min_light block_light_intensity") == [22, 0.125, 1.5]
    assert lighting.stars == gfx.Stars(brightness=2, density=0.25, seed=7)
    assert lighting.moon == gfx.Moon(phase=0.375, light=0.5, size_degrees=9)
    assert lighting.clouds == gfx.Clouds(cover=0.75, wind=(3, -4), seed=11)


def test_the_edits_of_a_scene_of_version_2(app):
    crate = app.blocks.add("crate", components=lambda: [Health()])
    scene, voxels = vx.load_scene(app, "quarry.toml"), app.voxels
    green, stairs = voxels.get(10, 0, 0), app.blocks["stairs"]
    material = vx.RoleMaterial(0.25, 0.5, 2, 0.75, unlit=True, hardness=4, density=3)
    assert (voxels.palette[green].color, voxels.palette[green].material) == ((0, 1, 0), material)
    first, turned = [(-1, 0, -2), (-1, 0, -1), (0, 2, -2)], [(1, 10, -1), (0, 10, -1), (1, 12, 0)]
    assert voxels.get_many(first).tolist() == [0, green, stairs(facing="+x")]
    assert voxels.get_many(turned).tolist() == [0, green, stairs(facing="+z")]
    assert voxels.get(10, 1, 0) == crate
    assert app.world.get(app.blocks.entity_at(10, 1, 0), Health).points == 7
    loose = app.world.get(scene["bench 3"], vx.VoxelInstance).entity.model
    assert vx.voxel_count(loose) == 16 and loose.has_blocks


def test_scenes_of_terrain(app):
    vx.load_scene(app, "island.toml")
    cells = np.argwhere(app.voxels.read(vx.Box((-20, -20, -20), (20, 40, 20)))) - 20
    assert [cells.min(0).tolist(), cells.max(0).tolist()] == [[-16, -12, -8], [15, 0, 7]]
    assert len(cells) == 5759
    island = app.voxels.read(box := vx.Box((-16, -12, -8), (16, 9, 8)))
    vx.load_scene(app, "endless.toml")
    app.streamer.load(box)
    assert app.streamer.radius == 32 and np.array_equal(app.voxels.read(box), island)


def test_a_multiplayer_save_opens_where_the_network_has_not_been_imported():
    program = f"""
import pathlib, sys, voxolith as vx
with vx.App(headless=True) as app:
    assert "voxolith.net" not in sys.modules
    app.world.load_snapshot(pathlib.Path({str(RELEASED / "players.snapshot")!r}).read_bytes())
    assert app.world.new_query(vx.net.Account, include_disabled=True).count()
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True, timeout=120)
