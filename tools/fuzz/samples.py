"""Sound files that use as much of each format as they can, made in the working folder."""

import shutil
import tomllib
from pathlib import Path

import numpy as np

import tecs
import voxolith as vx
from tecs import Transform3D, gfx
from tecs.gfx import models, shapes
from tecs.gfx._material import Image, TextureMap
from tests.tecs.gfx import gltf_files
from tools.dev import ROOT
from voxolith.formats.world_file import GeneratorInfo, save_all

from .cases import Case, case_of
from .formats import glb_case, snapshot_case, vox_case, world_case

_PIXELS = np.arange(64, dtype=np.uint8).reshape(4, 4, 4) * 4
_SCENE = """
version = 1
recolor = {"#ff0000" = "#00ff80"}
camera = {position = [9.0, 8.0, 20.0], target = [0, 1, 0], fov_degrees = 50, near = 0.5, far = 90.0}
edits = {source = "ground.vxw"}
stamp = [
    {name = "a", source = "lamp.vox", origin = [1, 0, -3], orientation = 5, anchor = [1.5, 0, 2]},
    {source = "sword.vox", kind = "prop", hidden = true, anchor = "centre"},
]
light = [
    {type = "spot", color = "#ffe0c0", range = 9.0, inner_degrees = 10, outer_degrees = 30},
    {position = [0, 4, 0], color = [1, 0.5, 0.2], intensity = 5.0, pitch_degrees = -40.0},
]
[lighting]
time_of_day = 9.5
sun_direction = [1, -2, 0.5]
sky_color = "#8090ff"
exposure = 1.5
shadow_distance = 50.0
fog = {start = 5.0, end = 70.0, color = [0.5, 0.5, 0.6]}
[[instance]]
name = "b"
source = "figure.glb"
clip = "Walk"
time = 0.5
speed = 2.0
loop = false
scale = [1.0, 2.0, -1.0]
morphs = {0 = 0.5}
components = {Tint = {color = [1.0, 0.5, 0.5, 1.0]}, DrawOptions = {casts_shadow = false}}
[[instance]]
source = "lamp.vox"
position = [3.0, 0.0, 1.0]
yaw_degrees = 30.0
scale = 0.5
components = {TTL = {remaining = 5.0}, PickTag = {value = [1, "two"]}}
"""
_GROUPS = """
version = 3
materials = {orange = {emission = 2.0, opacity = 0.5}}
group = [
    {name = "g", position = [2, 0, 1], yaw_degrees = 90, scale = [-1, 1, 1]},
    {name = "h", parent = "g", pitch_degrees = 20.0, scale = 2.0, hidden = false},
]
stamp = [{name = "s", parent = "g", source = "lamp.vox", frame = 0, origin = [1, 0, 2]}]
light = [{parent = "s", color = "ffcc88", occluded = false}]
marker = [{name = "m", parent = "h", tag = "post", components = {Tint = {color = "orange"}}}]
sensor = [{parent = "m", shape = "sphere", size = 3.0}, {tag = "post", size = [1.0, 2.0, 3.0]}]
player_start = [{parent = "h", tag = "red", position = [0.0, 1.0, 0.0], yaw_degrees = 45.0}]
instance = [
    {parent = "h", source = "figure.glb", clip = "walk", height = 2.0, hidden_meshes = ["prop"]},
    {parent = "g", source = "sword.vox", part = "sword.0", components = {RigidBody = {mass = 1.0}}},
]
"""


def make_assets() -> None:
    """Write the files that the samples refer to."""
    for name in ("lamp.vox", "sword.vox"):
        shutil.copy(ROOT / "assets" / name, name)
    Path("figure.glb").write_bytes(_figure().glb())
    Path("paint.png").write_bytes(gltf_files.png(_PIXELS))
    vx.save_world("ground.vxw", _ground())


def _figure() -> gltf_files.File:
    file = gltf_files.character()
    image = file.add("images", bufferView=file.view(gltf_files.png(_PIXELS)))
    use = {"index": file.add("textures", source=image, sampler=file.add("samplers", wrapS=33071))}
    use["extensions"] = {"KHR_texture_transform": {"offset": [0.5, 0.0], "rotation": 1.0}}
    pbr = {"baseColorTexture": use, "baseColorFactor": [1.0, 0.5, 0.5, 1.0]}
    prop = file.json["meshes"][0]["primitives"][0]
    prop["material"] = file.add(
        "materials", pbrMetallicRoughness=pbr, normalTexture=use, alphaMode="MASK"
    )
    prop |= {"indices": file.accessor([0, 1, 2], "uint16"), "mode": 4}
    prop["attributes"]["TEXCOORD_0"] = file.accessor(gltf_files.TRIANGLE[:, :2])
    return file


def _ground() -> vx.BrickWorld:
    voxels, rng = vx.BrickWorld(), np.random.default_rng(0)
    voxels.palette.add(vx.Role("tile", "#ff0000", texture=vx.RoleTexture(_PIXELS)))
    voxels.palette.add(vx.Role("pond", "#06f", material=vx.RoleMaterial(opacity=0.5, liquid=True)))
    voxels.fill(vx.Box((0, -8, 0), (16, 0, 9)), 1)
    voxels.write((-3, 0, 2), rng.integers(0, 3, (5, 4, 3), np.uint16))
    voxels.stamp(vx.entity_from_vox("sword.vox"), (8, 0, 8))
    return voxels


def vox() -> list[Case]:
    graph = [
        *(["PACK", 2], ["SIZE", 3, 4, 5], ["XYZI", 3, [0]], ["SIZE", 1, 1, 1], ["XYZI", 1, [1]]),
        ["nTRN", 0, {}, 1, -1, -1, 1, {}],
        ["nGRP", 1, {}, 2, 2, 3],
        ["nTRN", 2, {"_name": "arm"}, 4, -1, 0, 2, {"_r": 17, "_t": "10 -20 30"}, {"_f": 3}],
        ["nTRN", 3, {"_hidden": 0, "_loop": 1}, 5, -1, 0, 1, {"_t": "1 2 3"}],
        ["nSHP", 4, {}, 2, 0, {"_f": 0}, 1, {"_f": 2}],
        ["nSHP", 5, {}, 1, 1, {}],
        ["LAYR", 0, {"_hidden": 0}, -1],
        ["RGBA", [2]],
        ["MATL", 1, {"_type": "_blend", "_emit": 0.5, "_flux": 2, "_trans": 0.25, "_rough": 0.1}],
        ["MATT", 2, 1, 0x3F000000, 2, 0x3F000000],
    ]
    blobs = [[0, 0, 0, 1, 2, 3, 4, 2, 1, 1, 1, 3], [0, 0, 0, 9], bytes(range(256)) * 4]
    return [case_of(graph, blobs), vox_case(Path("sword.vox").read_bytes())]


def gltf() -> list[Case]:
    file = gltf_files.File()
    where = {"bufferView": file.view(b"\1\0"), "componentType": 5123}
    sparse = {"count": 1, "indices": where, "values": {"bufferView": file.view(bytes(12))}}
    colors = file.accessor([(255, 0, 9)] * 3, "uint8", normalized=True)
    texture = file.add("textures", source=file.add("images", uri="paint.png"))
    glow = file.add("materials", emissiveTexture={"index": texture}, emissiveFactor=[1.0, 0.0, 0.5])
    mesh = file.mesh(attributes={"COLOR_0": colors}, mode=5, material=glow)
    copies = {"TRANSLATION": file.accessor(gltf_files.TRIANGLE, sparse=sparse)}
    file.node(mesh=mesh, extensions={"EXT_mesh_gpu_instancing": {"attributes": copies}})
    shear = [1.0, 0.0, 0.0, 0.0, 0.5, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 2.0, 0.0, 0.0, 1.0]
    file.node(matrix=shear, children=[0], extensions={"KHR_lights_punctual": {"light": 0}})
    light = {"type": "spot", "range": 5.0, "intensity": 9.0, "spot": {"outerConeAngle": 0.5}}
    file.json |= {"extensions": {"KHR_lights_punctual": {"lights": [light]}}}
    file.add("scenes", nodes=[1])
    return [glb_case(_figure().glb()), glb_case(file.glb())]


def snapshot(app: vx.App) -> list[Case]:
    world, cases, empty = app.world, [], app.world.save_snapshot()

    def keep() -> None:
        world.update(0.1)
        cases.append(snapshot_case(world.save_snapshot()))
        world.load_snapshot(empty)

    root = world.spawn(Transform3D(), tecs.Name("root"), tecs.EntityKey("root"), gfx.PointLight3D)
    world.spawn(tecs.ChildOf(root), tecs.RelativeTransform3D, gfx.SpotLight3D, tecs.TTL(9))
    world.despawn(world.spawn())
    world.spawn(gfx.PickTag({"a": (1, b"b", {2.5})}), shapes.box(), gfx.Renderable3D, gfx.Tint)
    keep()

    corners, name = np.hstack([gltf_files.TRIANGLE, np.ones((3, 9))]), "sample"
    mesh, bounds = models.new_mesh(
        name=name, vertices=corners, indices=[0, 1, 2], morph_targets=[corners[:, :3]]
    )
    models.new_mesh(name=name, vertices=corners, indices=[0, 1, 2])  # the first is saved by value
    paint = gfx.MeshMaterial(base_map=TextureMap(Image(_PIXELS)))
    world.spawn(mesh, bounds, paint, gfx.MeshMorph([0.5]), gfx.MeshInstances(2), gfx.Renderable3D)
    keep()

    figure = models.load("figure.glb")
    node = world.spawn(gfx.ModelNode(figure, "Walk"), tecs.EntityKey("figure"))
    world.spawn(vx.VoxelInstance(vx.entity_from_vox("sword.vox")), gfx.JointAttachment(node, "arm"))
    world.spawn(
        shapes.box(),
        gfx.Renderable3D,
        gfx.SkinBinding(node="figure", skeleton_of="Body", rigid_joint="arm"),
    )
    part = figure.new_instance().primitives[1]
    world.spawn(part.mesh, part.material, part.skin, part.morph, gfx.Renderable3D)
    keep()

    cells = np.ones(12, np.uint8)
    model = vx.EntityModel((2, 3, 2), cells, (1, 0, 1), [vx.Role("r", "#f00")], None, cells * 0)
    clip = vx.Clip("bob", 1, [vx.Track("root", "translation", [0, 1], [(0, 0, 0), (0, 1, 0)])])
    rigged = vx.Entity("e", "k", model, {}, vx.Rig([vx.Bone("root", (0, 0, 0))]), [clip])
    world.spawn(vx.VoxelInstance(rigged), vx.VoxelAnimation("bob"))
    sparse = vx.EntityModel.from_array(np.ones((2, 9, 3), np.uint8), model.roles).to_sparse()
    world.spawn(vx.VoxelInstance(vx.Entity("s", "k", sparse)))
    world.spawn(vx.Character(), Transform3D(position=(0, 5, 0)))
    keep()
    return cases


def world() -> list[Case]:
    save_all("generated.vxw", _ground(), generator=GeneratorInfo("terrain", 3))
    return [world_case("ground.vxw"), world_case("generated.vxw")]


def scene() -> list[Case]:
    tables = tomllib.loads(_SCENE)
    terrain = {"seed": 1, "size": [8, 8], "depth": 4, "relief": 4, "sea_level": 0, "hill_width": 9}
    return [
        case_of(tables | {"world": {"source": "ground.vxw"}}),
        case_of({"terrain": terrain, "stamp": tables["stamp"], "light": tables["light"]}),
        case_of(tomllib.loads(_GROUPS)),
    ]
