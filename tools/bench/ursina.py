"""A piece of real terrain, against Ursina with an entity for each block that can be seen."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Transform3D

from ._harness import Row, faster, race, run_peer, show
from .rendering import FRAMES, frames_of

BOX = vx.Box((40, -8, 40), (88, 56, 88))
SIZE = BOX.size
EYE, TARGET = (24, 60, -20), (24, 16, 24)


def _exposed(filled: np.ndarray) -> np.ndarray:
    """Return the cells that touch air. Ursina is spared the others, and finding them."""
    padded = np.pad(filled, 1)
    buried = filled.copy()
    for axis in range(3):
        for step in (-1, 1):
            buried &= np.roll(padded, step, axis)[1:-1, 1:-1, 1:-1]
    return np.argwhere(filled & ~buried)


def rows() -> Iterator[Row]:
    terrain = vx.generators.Terrain(vx.BrickWorld().palette, seed=7)
    cells = terrain(BOX)
    cells[cells == terrain.values["water"]] = 0
    exposed = _exposed(cells != 0)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "cells.npy"), exposed)
        arguments = map(json.dumps, (str(path), EYE, TARGET))
        build, draw, covered, combine, draw_combined = run_peer("ursina_field.py", *arguments)
    with vx.App(offscreen=True, quality="low") as app:
        app.world.set(app.camera, Transform3D.looking_at(EYE, TARGET))

        def make() -> None:
            app.voxels = vx.BrickWorld()
            vx.generators.Terrain(app.voxels.palette, seed=7)  # for the same colors

        def fill() -> None:
            app.voxels.write((0, 0, 0), cells)
            app.world.refresh(finish=True)

        _, ours = race(make, fill)
        app.step()
        stats, share = app.stats, (app.capture().entity > 0).mean()
        assert abs(share / covered - 1) < 0.03, (share, covered)
        frame = race(frames_of(app.step, app.base.win), rounds=5)[0] / FRAMES
        yield Row("renderer", app.base.win.get_gsg().driver_renderer)
    yield Row("the terrain", f"{len(exposed):,} blocks show; we draw {stats.triangles:,} triangles")
    yield faster(
        "build {}x{}x{} of it, meshed and synced".format(*SIZE), ours, "Ursina", build, 100
    )
    yield faster("draw it at 1280x720", frame, "Ursina", draw, 5)
    yield Row("Ursina with combine()", f"built in {show(combine)}, drawn in {show(draw_combined)}")
