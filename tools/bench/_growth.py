"""Inputs that grow in one way at a time, and an app's whole life, for the benchmark and the tests.

Each of `INPUTS` takes an app, a folder and a count. It prepares, and returns the work to measure.
"""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tecs
import voxolith as vx
from tecs.gfx import ModelNode, PickTag, PointLight3D, models
from tecs.gfx.models.gltf import read_gltf
from tests.tecs.gfx.gltf_files import File
from tests.voxolith.formats import vox_files
from tools.dev import ROOT
from voxolith.scene import load_scene

Work = Callable[[], object]
ASSETS = ROOT / "assets"


def vox_models(app: vx.App, folder: Path, count: int) -> Work:
    shapes = [vox_files.model((2, 3, 4), [(1, 2, 3, 1 + i % 255)]) for i in range(count)]
    graph = vox_files.scene(*((i, {"_t": f"{3 * i} 0 0"}) for i in range(count)))
    data = vox_files.vox(*shapes, graph)
    return lambda: (vx.entity_from_vox(data), vx.entities_from_vox(data))


def vox_voxels(app: vx.App, folder: Path, count: int) -> Work:
    cells = np.argwhere(np.ones((count // 10, 100, 100)))
    data = vox_files.vox(vox_files.model((count // 10, 100, 100), np.c_[cells, cells[:, 1] + 1]))
    return lambda: vx.entity_from_vox(data)


def _shown(app: vx.App, path: Path) -> Work:
    def work() -> None:
        model = read_gltf(path, path.name)[0]
        bounds = [primitive.bounds for primitive in model.new_instance().primitives]
        entity = app.world.spawn(ModelNode(model, 0 if model.animations else None))
        app.world.update(0.1)
        app.world.despawn(entity)
        assert bounds

    return work


def gltf_meshes_and_materials(app: vx.App, folder: Path, count: int) -> Work:
    file = File()
    for i in range(count):
        file.node(mesh=file.mesh(material=file.add("materials", name=str(i))))
    return _shown(app, file.save(folder))


def gltf_nested_nodes_and_clips(app: vx.App, folder: Path, count: int) -> Work:
    file = File()
    mesh = file.mesh()
    for i in range(count):
        file.node(mesh=mesh, children=[i + 1] if i + 1 < count else [])
        file.clip(str(i), (i, "translation", [0, 1], np.eye(3)[:2]))
    return _shown(app, file.save(folder))


def gltf_skins(app: vx.App, folder: Path, count: int) -> Work:
    file = File()
    joints, weights = file.accessor(np.zeros((3, 4)), "uint8"), file.accessor(np.ones((3, 4)))
    mesh = file.mesh(attributes={"JOINTS_0": joints, "WEIGHTS_0": weights})
    for i in range(count):
        file.node(mesh=mesh, skin=file.add("skins", joints=[i]))
    return _shown(app, file.save(folder))


def _saved_and_loaded(world: tecs.World) -> Work:
    return lambda: tecs.World().load_snapshot(world.save_snapshot())


def snapshot_nested_entities(app: vx.App, folder: Path, count: int) -> Work:
    world = tecs.World()
    parent = world.spawn(tecs.Transform3D)
    for i in range(count):
        parts = tecs.RelativeTransform3D, tecs.EntityKey(str(i)), PickTag([i])
        parent = world.spawn(tecs.ChildOf(parent), *parts)
    return _saved_and_loaded(world)


def snapshot_assets_of_a_file(app: vx.App, folder: Path, count: int) -> Work:
    file, world = File(), tecs.World()
    for i in range(count):
        file.node(mesh=file.mesh(name=str(i), material=file.add("materials", name=str(i))))
    model = models.load(file.save(folder))
    for part in model.new_instance().primitives:
        world.spawn(part.mesh, part.material)
    world.resources.add(model)  # keeps it loaded
    return _saved_and_loaded(world)


_FLAGS = [tecs.component(type(f"Flag{bit}", (), {})) for bit in range(17)]


def snapshot_archetypes(app: vx.App, folder: Path, count: int) -> Work:
    world = tecs.World()
    for flags in itertools.islice(itertools.combinations(_FLAGS, 4), count):
        world.spawn(tecs.Transform3D, *flags)
    return _saved_and_loaded(world)


def world_chunks_and_colors(app: vx.App, folder: Path, count: int) -> Work:
    voxels, path = vx.BrickWorld(), folder / f"{count}.vxw"
    for i in range(count):
        voxels.fill(vx.Box((32 * i, 0, 0), (32 * i + 20, 3, 9)), voxels.palette.add(f"#{i:06x}"))
    vx.save_world(path, voxels)
    return lambda: vx.load_world(path)


def scene_items(app: vx.App, folder: Path, count: int) -> Work:
    path, source = folder / f"{count}.toml", f'source = "{(ASSETS / "sword.vox").as_posix()}"'
    items = (
        f'[[stamp]]\n{source}\norigin = [{9 * i}, 0, 0]\n[[instance]]\n{source}\nname = "n{i}"\n'
        f"[[light]]\nposition = [{i}, 5, 0]\n"
        for i in range(count)
    )
    path.write_text("".join(items), encoding="utf-8")

    def work() -> None:
        app.voxels = vx.BrickWorld()
        app.world.batch_despawn(load_scene(app, path).entities)

    return work


INPUTS = [
    vox_models,
    vox_voxels,
    gltf_meshes_and_materials,
    gltf_nested_nodes_and_clips,
    gltf_skins,
    snapshot_nested_entities,
    snapshot_assets_of_a_file,
    snapshot_archetypes,
    world_chunks_and_colors,
    scene_items,
]


def open_and_close(sword: vx.Entity) -> None:
    """Draw voxels, an instance, a model and a light in an app of their own."""
    with vx.App(size=(32, 18), offscreen=True) as app:
        app.voxels.fill(vx.Box((-4, -1, -4), (4, 0, 4)), app.voxels.palette.add("#6a9f4b"))
        app.world.spawn(vx.VoxelInstance(sword))
        app.world.spawn(ModelNode(models.load(ASSETS / "knight.glb"), 0))
        app.world.spawn(PointLight3D, tecs.Transform3D(position=(0, 3, 0)))
        app.frame_all()
        app.step()
        assert app.capture().entity.any()
