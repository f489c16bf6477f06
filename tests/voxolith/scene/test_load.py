import math
import re

import numpy as np
import pytest

from tecs import AssetError, Disabled, Name, Transform3D
from tecs.gfx import Camera3D, Fog, ModelNode, PointLight3D, SpotLight3D
from tests.corpus import ROOT
from tests.scenes import Health, Sign, colors, write_assets
from voxolith import Box, BrickWorld, VoxelInstance, entity_from_vox, generators, save_world
from voxolith.scene import load_scene

pytestmark = pytest.mark.voxolith(size=(64, 48), quality="low")
AREA = Box((-20, -20, -20), (20, 20, 20))
SCENE = """\
version = 1  # café

[camera]
position = [0, 5, 30]
target = [0, 5, 0]
fov_degrees = 45

[lighting]
time_of_day = 17
sun_color = "#ff8000"
fog = {start = 10, end = 90}

[[stamp]]
name = "tree"
source = "art/tree.vox"
origin = [1, 2, -3]
orientation = 5

[[instance]]
name = "hero"
source = "hero.glb"
position = [12, 0, 8]
yaw_degrees = 90
clip = "Walk"
morphs = {Smile = 0.75}
components.Health = {points = 7, push = [1, 2, 3]}

[instance.components.Sign]
words = "hello"
tags = ["a", "b"]

[[instance]]
name = "crate"
source = "a.vox"
scale = 2
kind = "prop.crate"
anchor = "centre"
hidden = true

[[light]]
name = "lamp"
type = "spot"
pitch_degrees = -90
color = [1, 0.5, 0]

[[light]]
intensity = 5
"""


@pytest.fixture
def load(voxolith_app, tmp_path):
    write_assets(tmp_path)

    def load(content):
        path = tmp_path / "level.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_scene(voxolith_app, path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        SCENE,
        b"\xef\xbb\xbf" + SCENE.replace("\n", "\r\n").encode(),
        SCENE.replace("\n", "\r\n").encode("utf-16"),
        SCENE.encode("utf-16-be"),
        SCENE.encode("cp1252"),
        SCENE.replace(" = ", "\xa0=\xa0"),
        SCENE.replace("art/tree", "art\\tree"),
        SCENE.replace("art/tree", "art\\\\tree"),
        SCENE.replace('"art/tree.vox"', "'.\\Art\\TREE.VOX'"),
        SCENE.replace("[1, 2, -3]", "[1.0, 2.0, -3.0]").replace("n = 5", "n = 5.0"),
        SCENE.replace('"Walk"', '"wALK"').replace("#ff8000", "FF8000"),
        SCENE.replace("#ff8000", "#ff8000ff"),
        SCENE.replace("points = 7", "points = 7.0").replace("version = 1", ""),
    ],
    ids=lambda _: "",
)
def test_a_scene_loads_as_people_type_it(voxolith_app, load, tmp_path, content):
    app, world, scene = voxolith_app, voxolith_app.world, load(content)
    expected = BrickWorld()
    expected.stamp(entity_from_vox(tmp_path / "art/tree.vox"), (1, 2, -3), 5)
    assert np.array_equal(colors(app.voxels, AREA), colors(expected, AREA))
    assert list(scene) == ["hero", "crate", "lamp"] and len(scene.entities) == 4
    hero, crate, lamp = scene.values()
    assert world.get(hero, Transform3D).matrix() @ (0, 0, 1, 1) == pytest.approx((13, 0, 8, 1))
    assert (world.get(hero, Name), world.get(hero, ModelNode).clip) == ("hero", "Walk")
    assert world.get(hero, Health) == Health(7, 0.5, (1, 2, 3))
    assert world.get(hero, Sign) == Sign("hello", ("a", "b"))
    app.world.update(0.1)
    assert world.get(hero, ModelNode).instance.primitives[0].morph.weights[1] == 0.75
    asset = world.get(crate, VoxelInstance).entity
    assert (asset.kind, asset.model.anchor) == ("prop.crate", (2.5, 1.5, 2))
    assert world.has(crate, Disabled) and tuple(world.get(crate, Transform3D).scale) == (2, 2, 2)
    assert tuple(world.get(lamp, SpotLight3D).color) == (1, 0.5, 0)
    assert world.get(lamp, Transform3D).matrix()[:3, 2] == pytest.approx((0, 1, 0), abs=1e-6)
    assert world.get(scene.entities[-1], PointLight3D).intensity == 5
    assert world.get(app.camera, Camera3D).fov == pytest.approx(math.pi / 4)
    assert app.lighting.sun_color == pytest.approx((1, 0.2158, 0), abs=1e-3)
    assert (app.lighting.time_of_day, app.lighting.fog) == (17, Fog(10, 90))
    assert tuple(scene.transform("tree").position) == (1.5, 2, -2.5)
    with pytest.raises(KeyError, match="did you mean 'hero'"):
        scene["heor"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 4\nfuture = 1", "line 1: version: 4 is newer"),
        ("position = [12", "postion = [12", "line 22, [[instance]] 1: postion: *mean 'position'"),
        ("origin", "position", "line 16, [[stamp]] 1: position: *mean 'origin'"),
        ("yaw_degrees = 90", "yaw = 90", "mean 'yaw_degrees'"),
        ("yaw_degrees = 90", 'yaw_degrees = "90"', "yaw_degrees: *without quotes"),
        ("yaw_degrees = 90", "yaw_degrees = nan", "yaw_degrees: expected a number"),
        ("[1, 2, -3]", "[1, 2.5, -3]", "origin: expected a whole number"),
        ("[1, 2, -3]", "[1, 2]", "origin: expected 3 values"),
        ("[1, 2, -3]", "(1, 2, -3)", "line 16*square brackets"),
        ("orientation = 5", "orientation = 8", "orientation: *0 to 7"),
        ("[[stamp]]", "[stamp]", "double brackets"),
        ("[[stamp]]", "[[stamps]]", "mean 'stamp'"),
        ("hidden = true", "hidden = True", "lower case"),
        ('name = "crate"', 'name = "tree"', "[[stamp]] 1 is also 'tree'"),
        ('source = "a.vox"', "", "[[instance]] 2: source: it is missing"),
        ("hero.glb", "heroe.glb", "line 21, [[instance]] 1: source: *mean 'hero.glb'"),
        ("art/tree.vox", "hero.glb", "make hero.glb an [[instance]]"),
        ('"Walk"', '"Wolk"', "line 24*clip: *mean 'Walk'"),
        ("Smile", "Smiles", "mean 'Smile'"),
        ("[1, 0.5, 0]", "[255, 128, 0]", "color: *0 to 255"),
        ("scale = 2", "scale = 0", "scale: a scale cannot be zero"),
        ("start = 10", "start = 100", "fog: end: it must be more than start"),
        ("components.Health", "components.Heatlh", "mean 'Health'"),
        ("components.Health", 'components."os.system"', "none is called 'os.system'"),
        ("components.Health", "components.ModelNode", "cannot be set from a scene file"),
        ("points = 7", "point = 7", "Health.point: *mean 'points'"),
        ("points = 7", "points = 7.5", "Health.points: expected a whole number"),
        ("[1, 2, 3]", "[[1, 2, 3]]", "Health.push: "),
        ('"hello"', "5", "Sign.words: expected text"),
        ("[camera]", '[world]\nsource = "gone.vxw"\n[camera]', "line 4, [world]: source: "),
        ("[camera]", '[edits]\nsource = "gone.vxw"\n[camera]', "[edits]: source: "),
        ("time_of_day = 17", f"environment = {['a.png'] * 6}", "[lighting]: environment: "),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(voxolith_app, load, old, new, message):
    def state():
        app = voxolith_app
        return app.world.save_snapshot(), app.voxels, app.voxels.bounds(), len(app.voxels.palette)

    before, pattern = state(), ".*".join(map(re.escape, ["level.toml", *message.split("*")]))
    with pytest.raises(AssetError, match=pattern):
        load(SCENE.replace(old, new, 1))
    assert state() == before


def test_damage_only_ever_raises_asset_error(load):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        data = bytearray(SCENE.encode())
        at = rng.integers(len(data))
        data[at : at + rng.integers(6)] = rng.choice(
            [b"", b"[", b"-", b"\\", b"\xff", b"e99", b"."]
        )
        try:
            load(bytes(data))
        except AssetError:
            refused += 1
    assert 50 < refused < 150


def test_a_scene_without_ground_adds_to_the_world(voxolith_app, load):
    voxels, lighting = voxolith_app.voxels, voxolith_app.lighting
    voxels.set(50, 0, 0, voxels.palette.add("#123456"))
    load('[[stamp]]\nsource = "a.vox"')
    assert voxolith_app.voxels is voxels and voxolith_app.lighting is lighting
    assert voxels.get(50, 0, 0) == 1 and voxels.get(-2, 0, -2)


@pytest.mark.parametrize("extent", ["size = [40, 40]\ndepth = 20", "radius = 40"])
def test_terrain_lies_under_stamps_and_edits_over_them(voxolith_app, load, tmp_path, extent):
    expected, edits = BrickWorld(), BrickWorld()
    expected.write(AREA.lo, generators.Terrain(expected.palette, seed=4, scatter=())(AREA))
    expected.stamp(entity_from_vox(tmp_path / "b.vox"), (0, -1, 0))
    for world in (expected, edits):
        world.fill(Box((0, -2, 0), (9, 3, 1)), world.palette.add("#ff0000"))
    save_world(tmp_path / "edits.vxw", edits)
    load(
        f"[terrain]\nseed = 4\nscatter = false\n{extent}\n[edits]\nsource = 'edits.vxw'\n"
        "[[stamp]]\nsource = 'b.vox'\norigin = [0, -1, 0]"
    )
    if "radius" in extent:
        voxolith_app.streamer.load(AREA)
    assert np.array_equal(colors(voxolith_app.voxels, AREA), colors(expected, AREA))


@pytest.mark.parametrize("path", sorted(ROOT.glob("scenes/*.toml")), ids=lambda path: path.name)
def test_the_sample_scenes_draw_their_hero(voxolith_app, path):
    scene = load_scene(voxolith_app, path)
    if voxolith_app.streamer:
        voxolith_app.streamer.radius = 64
        voxolith_app.streamer.settle()
    assert scene["hero"] in voxolith_app.capture().entity
