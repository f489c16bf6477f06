"""Small lopsided assets for tests of scenes, and a way to compare two worlds."""

import shutil

import numpy as np

import tecs
from tests.corpus import ROOT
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


def write_assets(folder):
    """Write a.vox, b.vox, art/tree.vox and hero.glb, and return the folder."""
    (folder / "art").mkdir(parents=True)
    sizes = {"a.vox": (5, 3, 4), "b.vox": (4, 6, 7), "art/tree.vox": (3, 4, 3)}
    for seed, (name, size) in enumerate(sizes.items()):
        (folder / name).write_bytes(entity_to_vox(lump(seed, size)))
    shutil.copy(ROOT / "assets" / "hero.glb", folder)
    return folder


def colors(voxels, box):
    """Return a box's cells as 0xRRGGBB, with -1 for air, whatever the order of the palette."""
    table = [
        -1,
        *(int(np.rint(np.multiply(r.color, 255)) @ (65536, 256, 1)) for r in voxels.palette),
    ]
    return np.array(table)[voxels.read(box)]
