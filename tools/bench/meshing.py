"""Meshing: arrays, chunks, threads, and an edit in a large world."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from tools.bench._harness import Row, at_most, faster, race, show
from tools.bench._workloads import SIDE, count_faces, volumes
from voxolith.meshing import ChunkMesher, mesh_chunk, mesh_voxels
from voxolith.meshing._batches import mesh_batch
from voxolith.meshing._media import media_of
from voxolith.model import Liquid
from voxolith.world import BrickWorld

EYE = (0, 0, 0)


def from_bricks(volume: NDArray[np.uint8]) -> list[Callable[[], list]]:
    """Return the work of meshing a volume from a world, in three ways.

    The first is the renderer's, which also finds the rooms and groups that culling needs. The
    second leaves those out, and the third also takes a chunk a call.
    """
    world = BrickWorld()
    world.write((0, 0, 0), volume)

    def batched(grouped: bool) -> list:
        keys, media = list(world.chunk_keys()), media_of(world.palette)
        return [mesh for _, mesh, _ in mesh_batch(world, keys, media, grouped=grouped)]

    def singly() -> list:
        return [mesh_chunk(world, key) for key in world.chunk_keys()]

    return [partial(batched, True), partial(batched, False), singly]


def hills_world(side: int) -> tuple[BrickWorld, NDArray[np.float64]]:
    """Return the workloads' hills, 128 cells high, and their heights as [x, z]."""
    z, y, x = np.ogrid[:side, :128, :side]
    height = SIDE * (0.5 + 0.16 * np.sin(x / 9) * np.cos(z / 13) + 0.06 * np.sin((x + 2 * z) / 5))
    world = BrickWorld()
    for start in range(0, side, 32):
        top = height[start : start + 32]
        slab = np.select([y < top - 5, y < top - 1, y < top], np.uint8([1, 2, 3]), np.uint8(0))
        world.write((0, 0, start), slab.T)
    return world, height[:, 0].T


def mesh_all(world: BrickWorld, threads: int) -> dict:
    with ChunkMesher(world, threads=threads) as mesher:
        return dict(mesher.update(EYE, wait=True))


def workload_rows() -> Iterator[Row]:
    limits = {
        "no ambient occlusion": 0.9,
        "ambient occlusion": 1,
        "from bricks": 2,
        "from bricks, quads alone": 2,
        "from bricks, a chunk a call": 3,
    }
    times = []
    for name, volume in volumes().items():
        plain = partial(mesh_voxels, volume, ambient_occlusion=False)
        shaded, bricks = partial(mesh_voxels, volume), from_bricks(volume)
        areas = {sum(mesh.area() for mesh in way() if mesh is not None) for way in bricks}
        assert areas | {plain().area(), shaded().area()} == {count_faces(volume)}
        times.append(
            race(partial(count_faces, volume), plain, shaded, *bricks, rounds=31, calls=10)
        )
        theirs, *ours = times[-1]
        ratios = ", ".join(f"{t / theirs:.2f}x {way}" for t, way in zip(ours, limits, strict=True))
        yield Row(f"mesh {name}", f"{len(plain())} quads; {ratios}; count_faces {show(theirs)}")
    theirs, *ours = map(statistics.geometric_mean, zip(*times, strict=True))
    for time, (way, limit) in zip(ours, limits.items(), strict=True):
        yield at_most(f"meshing, {way} (geometric mean)", time, "count_faces", theirs, limit)


def block_row() -> Row:
    """The hills, with a lake in each hollow and a plant on a quarter of the dry ground."""
    volume, world = volumes()["hills"], BrickWorld()
    for name in ("stone", "soil", "grass"):
        world.blocks.add(name, color="#808080")
    water = world.blocks.add("water", color="#2040ff", opacity=0.5, liquid=Liquid())
    plant = world.blocks.add("plant", color="#20a020", shape="cross")
    cells = volume.copy(order="F")
    lakes = cells[1:-1, 1:28, 1:-1]
    lakes[lakes == 0] = water
    ground = (volume[::2, :-1, ::2] != 0) & (cells[::2, 1:, ::2] == 0)
    cells[::2, 1:, ::2][ground] = plant
    work = partial(mesh_voxels, cells, palette=world.palette)
    mesh = work()
    assert len(mesh.shapes) == 4 * ground.sum()
    ours, theirs = race(work, partial(count_faces, volume), rounds=31, calls=10)
    faces = len(mesh.shapes) + len(mesh.blended_shapes)
    return Row(
        "mesh hills with lakes and plants",
        f"{faces} faces of shapes; {ours / theirs:.2f}x count_faces",
    )


def rows() -> Iterator[Row]:
    yield from workload_rows()
    yield block_row()

    world, height = hills_world(1024)
    one, two = mesh_all(world, 1), mesh_all(world, 2)
    assert one.keys() == two.keys()
    assert all(np.array_equal(one[key].opaque.words, two[key].opaque.words) for key in one)
    size = sum(mesh.nbytes for mesh in one.values()) / sum(map(len, one.values()))
    yield Row("a mesh", f"{size:g} bytes a quad; at most 8", size <= 8)
    single, double = race(partial(mesh_all, world, 1), partial(mesh_all, world, 2), rounds=9)
    yield faster(f"meshing {len(one)} chunks on two threads", double, "one thread", single, 1.6)

    volume, turns = volumes()["hills"], count()
    with ChunkMesher(world) as mesher:
        mesher.update(EYE, wait=True)

        def carve() -> None:
            x, z = (20 + 23 * step for step in divmod(next(turns), 40))
            world.fill_sphere((x, height[x, z], z), 8, 0)
            assert mesher.update(EYE) and not mesher.pending

        ours, theirs = race(carve, partial(count_faces, volume), calls=20)
        work = "carve a sphere of radius 8 and remesh, in 1024x128x1024"
        yield at_most(work, ours, "count_faces", theirs, 20)
        (idle,) = race(partial(mesher.update, EYE), calls=1000)
        yield Row("ChunkMesher.update with nothing to do", show(idle))
