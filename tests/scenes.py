"""Small lopsided assets for tests of scenes, and a way to compare two worlds."""

import shutil

import numpy as np

import tecs
from tests.corpus import ROOT
from tests.tecs.gfx import gltf_files
from tests.voxolith.formats import vox_files
from voxolith import Entity, EntityModel, Role, entity_to_vox


@tecs.component(name="Health")
class Health:
    points: int = 3
    armour: float = 0.5
    push: tecs.Vec3 = (0, 0, 0)


@tecs.component(name="Sign")
class Sign:
    words: str
    tags: tuple[str, ...] = ()


def lump(seed, size):
    """Return an entity with no symmetry, whose box is tight."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 4, size)
    cells[0, 0, 0] = cells[-1, -1, -1] = 1
    roles = [Role(f"r{n}", rng.integers(0, 256, 3) / 255) for n in range(3)]
    return Entity(f"lump{seed}", "model", EntityModel.from_array(cells, roles))


def mill():
    """Return a .vox file with a "tower" of 3 voxels, and a "sail" of 1 and then of 2."""
    columns = [vox_files.model((1, 1, n), [(0, 0, z, n) for z in range(n)]) for n in (3, 1, 2)]
    return vox_files.vox(
        *columns,
        vox_files.transform(0, 1),
        vox_files.group(1, 2, 4),
        vox_files.transform(2, 3, _name="tower"),
        vox_files.shape(3, 0),
        vox_files.transform(4, 5, {"_t": "4 0 0"}, _name="sail"),
        vox_files.shape(5, (1, 0), (2, 1)),
    )


def knight():
    """Return a .glb file of two triangles: a "Body" 2 tall, and beside it a "Lance" 5 tall."""
    file = gltf_files.File()
    for name, x, height in (("Body", -2, 2), ("Lance", 0, 5)):
        file.node(name=name, mesh=file.mesh([(x, 0, 0), (x + 2, 0, 0), (x + 1, height, 0)]))
    return file.glb()


def write_assets(folder):
    """Write a.vox, b.vox, art/tree.vox, mill.vox, hero.glb and knight.glb. Return the folder."""
    (folder / "art").mkdir(parents=True)
    sizes = {"a.vox": (5, 3, 4), "b.vox": (4, 6, 7), "art/tree.vox": (3, 4, 3)}
    for seed, (name, size) in enumerate(sizes.items()):
        (folder / name).write_bytes(entity_to_vox(lump(seed, size)))
    (folder / "mill.vox").write_bytes(mill())
    (folder / "knight.glb").write_bytes(knight())
    shutil.copy(ROOT / "assets" / "hero.glb", folder)
    return folder


def colors(voxels, box):
    """Return a box's cells as 0xRRGGBB, with -1 for air, whatever the order of the palette."""
    table = [
        -1,
        *(int(np.rint(np.multiply(r.color, 255)) @ (65536, 256, 1)) for r in voxels.palette),
    ]
    return np.array(table)[voxels.read(box)]
