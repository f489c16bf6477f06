"""The brick world: stamping, memory, single cells, queries and saving."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

import voxolith as vx
from tools.bench._harness import Row, at_most, faster, race, show
from tools.bench._workloads import SIDE, volumes
from voxolith.formats.world_file import load_world, save_world
from voxolith.model import EntityModel, Role
from voxolith.world import Box, BrickWorld, blit_model_to_bricks

CORNER = (3, 5, 7)
SIZE = (1024, 128, 1024)


def turned(cells: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    return np.rot90(cells[::-1] if orientation & 4 else cells, orientation & 3, axes=(0, 2))


def stamping_race(ball: NDArray[np.uint8], orientation: int) -> list[float]:
    """The base changes with every call, because a stamp that changes nothing stores nothing."""
    model = EntityModel.from_array(ball, [Role(str(i), (0, 0, 0)) for i in range(8)])
    origin = np.add(CORNER, (SIDE // 2, 0, SIDE // 2)).tolist()
    voxels, dense = BrickWorld(), np.zeros((SIDE + 8,) * 3, np.uint16, order="F")
    target = dense[tuple(slice(c, c + SIDE) for c in CORNER)]
    source = turned(ball.astype(np.uint16), orientation)
    our_bases, their_bases = count(300), count(300)

    def ours() -> None:
        blit_model_to_bricks(voxels, model, origin, next(our_bases), orientation)

    def theirs() -> None:
        np.copyto(target, source + (next(their_bases) - 1), where=source != 0)

    ours()
    theirs()
    assert np.array_equal(voxels.read(Box((0, 0, 0), dense.shape)), dense)
    return race(ours, theirs, calls=5)


def hills() -> BrickWorld:
    z, y, x = np.ogrid[: SIZE[2], : SIZE[1], : SIZE[0]]
    height = SIDE * (0.5 + 0.16 * np.sin(x / 9) * np.cos(z / 13) + 0.06 * np.sin((x + 2 * z) / 5))
    voxels = BrickWorld()
    for start in range(0, SIZE[2], 32):
        top = height[start : start + 32]
        slab = np.select([y < top - 5, y < top - 1, y < top], np.uint8([1, 2, 3]), np.uint8(0)).T
        voxels.write((0, 0, start), slab)
    assert np.array_equal(voxels.read(Box((0, 0, start), SIZE)), slab)
    return voxels


def scattered_rows(voxels: BrickWorld) -> Iterator[Row]:
    """Values alternate, because a write that changes nothing stores nothing."""
    cells = np.random.default_rng(0).integers(0, (256, 64, 256), (100_000, 3))
    listed, turns = cells.tolist(), count()

    def set_each() -> None:
        value = 1 + next(turns) % 3
        for x, y, z in listed:
            voxels.set(x, y, z, value)

    def get_each() -> list[int]:
        return [voxels.get(x, y, z) for x, y, z in listed]

    assert voxels.get_many(cells).tolist() == get_each()
    times = race(lambda: voxels.get_many(cells), get_each, rounds=5)
    yield faster("get_many of 100,000 scattered cells", times[0], "get", times[1], 10)
    times = race(lambda: voxels.set_many(cells, 1 + next(turns) % 3), set_each, rounds=5)
    yield faster("set_many of the same", times[0], "set", times[1], 10)


def recoloring_row() -> Row:
    """The frame's own work. Panda3D then sends the whole table, 32 bytes a role, as it draws."""
    times = []
    for size in (650, 65_000):
        with vx.App((64, 36), offscreen=True, quality="low") as app:
            palette, turns = app.voxels.palette, count()
            for i in range(size):
                palette.add(Role(str(i), (0.5, 0.5, 0.5)))
            app.voxels.fill(Box((-8, -1, -8), (8, 0, 8)), 1)
            app.capture()

            def recolor(app: vx.App = app, turns: Iterator[int] = turns) -> None:
                app.voxels.palette.set_color(1, (next(turns) % 2, 0, 0))
                app.world.update(1 / 60)

            times += race(recolor, calls=20)
    return at_most("set_color and an update, with 65,000 roles", times[1], "650", times[0], 2)


def autosave_row(voxels: BrickWorld, path: Path) -> Row:
    """Each round starts on a new file, so the thread has every chunk to write."""
    begin, save = [], []
    with vx.App(headless=True) as app:
        app.voxels = voxels
        app.step()
        for _ in range(3):
            path.unlink(missing_ok=True)
            app.autosave(path, 0)
            start = perf_counter()
            app.step()
            begin.append(perf_counter() - start)
            app.autosave(None)
            path.unlink()
            start = perf_counter()
            app.save(path)
            save.append(perf_counter() - start)
    return faster("the frame that begins an autosave of them", min(begin), "save", min(save), 20)


def rows() -> Iterator[Row]:
    ball = volumes()["speckled_ball"]
    times = [stamping_race(ball, orientation) for orientation in range(8)]
    worst = max(range(8), key=lambda o: times[o][0] / times[o][1])
    ours, theirs = times[worst]
    yield at_most(
        f"stamp the ball, worst orientation ({worst})", ours, "a masked copy", theirs, 1.5
    )

    voxels = hills()
    size = voxels.nbytes / np.prod(SIZE)
    yield Row("hills of 1024x128x1024", f"{size:.3f} byte a cell; at most 0.6", bool(size <= 0.6))
    yield from scattered_rows(hills())

    (x, y, z), turns = voxels.raycast((500.5, 200, 500.5), (0, -1, 0)).cell, count()
    small = {
        "get": partial(voxels.get, x, y, z),
        "set": lambda: voxels.set(x, y, z, 4 + next(turns) % 2),
        "fill_sphere, radius 8": lambda: voxels.fill_sphere((99, 32, 99), 8, next(turns) % 2),
        "raycast onto the hills": partial(voxels.raycast, (9, 100, 9), (1, -0.2, 0.7), 1000),
        "sweep_box, one step": partial(
            voxels.sweep_box, (x, y + 4, z), (x + 0.6, y + 5.8, z + 0.6), (0.1, -0.3, 0.1)
        ),
        "gather a chunk": partial(
            voxels.gather_chunks, [(x >> 5, y >> 5, z >> 5)], np.empty((1, 34, 34, 34), np.uint16)
        ),
    }
    for name, time in zip(small, race(*small.values(), calls=200), strict=True):
        yield Row(name, show(time))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hills.vxw")

        def save_all() -> None:
            path.unlink(missing_ok=True)
            save_world(path, voxels)

        def save_one() -> None:
            small["set"]()
            save_world(path, voxels)

        save_all()
        loaded = load_world(path)
        assert all(loaded.export_chunk(k) == voxels.export_chunk(k) for k in voxels.chunk_keys())
        whole, one, load = race(save_all, save_one, partial(load_world, path), rounds=3)
        yield Row("save the hills", f"{show(whole)}, {path.stat().st_size / 1e6:.1f} MB")
        yield Row("save them again after one edit", show(one))
        yield Row("load them", show(load))
        yield autosave_row(voxels, path)
    yield recoloring_row()
