"""Water against Luanti's server, and what a world full of rules costs while it rests."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import voxolith as vx
from tools.bench._harness import Row, at_most, faster, race, show
from tools.bench.peers.luanti_server import find_server, run_mod

SIDE, TOP = 160, 40


def pour() -> tuple[float, int]:
    """Return the CPU seconds until the water rests, and its flowing cells."""
    x, z = np.ogrid[:SIDE, :SIDE]
    heights = np.floor(16 + 8 * np.sin(x / 19) * np.cos(z / 13)).astype(int)
    heights[[0, -1], :] = heights[:, [0, -1]] = TOP
    sources = [(x, heights[x, z] + 4, z) for x in range(24, 137, 16) for z in range(24, 137, 16)]
    with vx.App(headless=True) as app:
        voxels, rules = app.voxels, app.block_rules
        water = app.blocks.add("water", liquid=vx.Liquid(period=1 / 60))
        stone = app.blocks.add("stone")
        voxels.write((0, 0, 0), (np.arange(TOP)[:, None] < heights[:, None, :]) * int(stone))
        while rules.busy:
            app.step()
        start = time.process_time()
        voxels.set_many(sources, water)
        while rules.busy:
            app.world.update(1 / 60)
        seconds = time.process_time() - start
        wet = int(water.mask(voxels.read(vx.Box((0, 0, 0), (SIDE, TOP, SIDE)))).sum())
    return seconds, wet - len(sources)


def water_row() -> Row:
    runs = [pour() for _ in range(8)][1:]
    ours, wet = statistics.median(seconds for seconds, _ in runs), runs[0][1]
    work = f"water from 64 sources, for each of {wet:,} wet cells"
    if (server := find_server()) is None:
        return Row(work, f"{show(ours / wet)}; not compared, as Luanti's server is not installed")
    results = [run_mod(server, "water") for _ in range(3)]
    theirs, their_wet = statistics.median(it["seconds"] for it in results), int(results[0]["wet"])
    assert abs(wet / their_wet - 1) < 0.03, (wet, their_wet)  # the two spread a landing differently
    return faster(work, ours / wet, f"Luanti with {their_wet:,}", theirs / their_wet, 5)


def field(app: vx.App, *, with_rules: bool) -> None:
    """Lay out 100,000 blocks. The rules' timers and random ticks are too far off to come."""
    blocks, voxels = app.blocks, app.voxels
    wheat = blocks.add("wheat", shape="cross")
    sand = blocks.add("sand", falls=with_rules)
    water = blocks.add("water", liquid=vx.Liquid() if with_rules else None)
    voxels.fill(vx.Box((-1, -1, -1), (251, 1, 201)), blocks.add("stone"))
    voxels.fill(vx.Box((0, 0, 0), (250, 1, 200)), sand)
    voxels.fill(vx.Box((0, 0, 0), (250, 1, 100)), water)
    voxels.fill(vx.Box((0, 1, 100), (250, 3, 200)), wheat)
    if with_rules:
        for register in (blocks.on_placed, blocks.on_neighbor_changed, blocks.on_timer):
            register(wheat, lambda event: None)
        blocks.on_random_tick(wheat, lambda event: None, every=1e9)
        blocks.schedule(np.argwhere(np.ones((250, 1, 100))) + (0, 1, 100), 1e6)
    app.step()
    while app.block_rules.busy:
        app.step()


def resting_rows() -> Iterator[Row]:
    with vx.App(headless=True) as ruled, vx.App(headless=True) as plain:
        field(ruled, with_rules=True)
        field(plain, with_rules=False)
        update, bare = (partial(app.world.update, 1 / 60) for app in (ruled, plain))
        ours, theirs = race(update, bare, calls=500)
        yield at_most(
            "an update with 100,000 resting blocks", ours, "one with no rules", theirs, 1.2
        )
        ruled.blocks.on_random_tick("wheat", lambda event: None, every=60)
        (ticking,) = race(update, calls=100)
        yield Row("the same while 50,000 get a random tick each minute", show(ticking))


def rows() -> Iterator[Row]:
    yield water_row()
    yield from resting_rows()
