"""Voxel light against Luanti's server, its memory, and flight over terrain with it on."""

import gc
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import voxolith as vx
from tools.bench._harness import Row, at_most, faster, race, show
from tools.bench._light_worlds import ROOM, VOLUME, closed_room, hills_and_caves
from tools.bench._no_driver import leave_out_the_driver, silence_driver
from tools.bench._workloads import count_faces, volumes
from tools.bench.peers.luanti_server import find_server, run_mod
from tools.bench.streaming import RADIUS, SPEED, fly


def cpu_seconds(work: Callable[[], object], calls: int) -> float:
    """Return the median for one call. Luanti is timed in CPU seconds too."""
    times = []
    for _ in range(15):
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append((time.process_time() - start) / calls)
    return statistics.median(times)


def beside_luanti(work: str, ours: float, results: list[Any], key: str, call: str) -> Row:
    if not results:
        return Row(work, f"{show(ours)}; not compared, as Luanti's server is not installed")
    return faster(work, ours, f"Luanti's {call}", statistics.median(it[key] for it in results), 3)


def volume_row(results: list[Any]) -> Row:
    voxels = hills_and_caves()

    def from_nothing() -> Any:
        voxels.disable_light()
        voxels.enable_light()
        return voxels.read_light(VOLUME)

    sums = from_nothing().sum(axis=(0, 1, 2)).tolist()
    assert all(sums == [it["sky"], *[it["torches"]] * 3] for it in results), (sums, results)
    ours = cpu_seconds(from_nothing, 20)
    work = "light 80x80x80 cells from nothing and read them, four channels"
    return beside_luanti(work, ours, results, "volume_seconds", "calc_lighting")


def torch_row(results: list[Any]) -> Row:
    voxels, torch = closed_room()
    voxels.enable_light()
    voxels.set(0, 0, 0, torch)
    lit = np.count_nonzero(voxels.read_light(ROOM).any(axis=3))
    assert all(lit == it["lit"] for it in results), (lit, results)
    voxels.set(0, 0, 0, 0)

    def pair() -> None:
        voxels.set(0, 0, 0, torch)
        assert voxels.light_at(13, 0, 0) == (0, 1, 1, 1)
        voxels.set(0, 0, 0, 0)
        assert voxels.light_at(1, 0, 0) == (0, 0, 0, 0)

    ours = cpu_seconds(pair, 400)
    work = f"place and remove a torch that lights {lit:,} cells, each with light_at"
    return beside_luanti(work, ours, results, "torch_seconds", "set_node")


def memory_rows() -> Iterator[Row]:
    with vx.App(headless=True) as app:
        voxels, radius = app.voxels, 256
        streamer = app.stream(
            vx.generators.Terrain(voxels.palette, seed=7), radius=radius, focus=(0, 20, 0)
        )
        streamer.settle()
        start = time.perf_counter()
        voxels.enable_light()
        streamer.settle()
        assert streamer.lighter is not None and voxels.light is not None
        streamer.lighter.finish()
        yield Row(f"lighting a radius of {radius} of Terrain", show(time.perf_counter() - start))
        corners = 32 * np.array(list(streamer.residency.loaded))
        voxels.light.prepare(vx.Box(corner, corner + 32) for corner in corners)
        light, cells = voxels.light.nbytes, voxels.nbytes
        result = f"{light / 2**20:.1f} MiB, {light / cells:.2f}x that of the cells; at most 1x"
        yield Row(f"memory for the light of all {len(corners):,} chunks", result, light <= cells)


def flight_rows() -> Iterator[Row]:
    hills = volumes()["hills"]
    with vx.App((160, 90), offscreen=True, quality="low") as app:
        app.voxels.enable_light()
        app.stream(vx.generators.Terrain(app.voxels.palette, seed=1), radius=RADIUS)
        app.warm_up()
        note = silence_driver(app)
        list(fly(app, range(1)))
        app.world.refresh(finish=True)
        (baseline,) = race(lambda: count_faces(hills))
        gc.collect()
        times = list(fly(app, range(900)))
    work = f"flight with light at {SPEED} cells a second, radius {RADIUS}, a step {note}"
    yield at_most(
        f"{work}, 99th percentile", float(np.percentile(times, 99)), "count_faces", baseline, 40
    )
    yield Row(
        f"{work}, median and slowest", f"{show(statistics.median(times))}, {show(max(times))}"
    )


def rows() -> Iterator[Row]:
    leave_out_the_driver()
    server = find_server()
    results = [] if server is None else [run_mod(server, "light") for _ in range(3)]
    yield volume_row(results)
    yield torch_row(results)
    yield from memory_rows()
    yield from flight_rows()
