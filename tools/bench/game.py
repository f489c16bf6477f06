"""The survival template as a whole, on a scripted walk among 200 creatures at dusk."""

import importlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import voxolith as vx
from tecs import Transform3D
from voxolith import net

from ._harness import Row, at_most, race, show
from ._no_driver import leave_out_the_driver, silence_driver
from ._workloads import count_faces, volumes

FOLDER = Path(vx.__file__).parent / "commands" / "templates" / "survival"
FRAME, FRAMES = 1 / 60, 1800
GHOULS, PIGS = 150, 50
TURN = 0.4  # pixels of the mouse a frame, which makes a circle of about 30 cells' radius


class Walk:
    """The player circles with the ghouls after them, and leaves torches and water behind."""

    def __init__(self, app: vx.App) -> None:
        sys.path.insert(0, str(FOLDER))
        self.app, self.game = app, importlib.import_module("game").build(app)
        self._health = importlib.import_module("creatures").Health
        self._rng = np.random.default_rng(0)
        app.warm_up()
        app.ui.click("Play")
        while self.game.menu.is_open:
            app.step()
        app.streamer.settle()
        app.world.refresh(finish=True)
        app.world.set(app.camera, Transform3D())
        app.world.set(app.world.by_key("clock"), importlib.import_module("land").Clock(18.6))
        self.player = net.client_of(app).player
        app.input.press("move_forward")

    def creatures(self) -> int:
        return self.game.creatures.ghouls.count() + self.game.creatures.pigs.count()

    def prepare(self, frame: int) -> None:
        """Do what the script does before a frame, which is not the game's work."""
        app, creatures = self.app, self.game.creatures
        app.input.move_pointer(TURN * 2, 0)
        if frame % 60:
            return
        app.input.tap("jump")
        app.world.set(self.player, self._health(1000))
        here = app.world.get(self.player, Transform3D).position
        kinds = (
            (creatures.spawn_ghouls, GHOULS - creatures.ghouls.count()),
            (creatures.spawn_pigs, PIGS - creatures.pigs.count()),
        )
        for spawn, missing in kinds:
            if missing > 0:
                spawn(self._ground_near(here, missing, 30) + (0.5, 0, 0.5))
        block: Any = app.blocks["water" if frame % 300 == 0 else "torch"]
        app.voxels.set(*self._ground_near(here, 1, 10)[0], block)

    def _ground_near(self, point: np.ndarray, count: int, reach: int) -> np.ndarray:
        cells = np.floor(point + self._rng.uniform(-reach, reach, (count, 3))).astype(int)
        cells[:, 1] = self.game.land.height(cells[:, 0], cells[:, 2])
        return cells

    def frames(self, count: int) -> Iterator[float]:
        """Yield the seconds of each step, at 60 a second."""
        for frame in range(count):
            self.prepare(frame)
            start = time.perf_counter()
            self.app.step(FRAME)
            spent = time.perf_counter() - start
            time.sleep(max(FRAME - spent, 0))
            yield spent


def rows() -> Iterator[Row]:
    leave_out_the_driver()
    hills = volumes()["hills"]
    with tempfile.TemporaryDirectory() as saves:
        os.environ["TECS_USER_FOLDER"] = saves
        with vx.App(offscreen=True, assets=FOLDER) as app:
            walk = Walk(app)
            note = silence_driver(app)
            list(walk.frames(120))
            (before,) = race(lambda: count_faces(hills), rounds=101)
            times, places, systems = [], [], []
            for seconds in walk.frames(FRAMES):
                times.append(seconds)
                systems.append(app.world.system_times())
                places.append(app.world.get(walk.player, Transform3D).position)
            (after,) = race(lambda: count_faces(hills), rounds=101)
            walked = np.linalg.norm(np.diff(places, axis=0)[:, ::2], axis=1).sum()
            assert walked > 60 and walk.creatures() >= 195, (walked, walk.creatures())
            work, stats = f"a frame of the survival game, {note}", app.stats
    baseline = (before + after) / 2
    median, slow = np.percentile(times, (50, 99)).tolist()
    yield at_most(f"{work}, median", median, "count_faces", baseline, 25)
    yield at_most(f"{work}, 99th percentile", slow, "count_faces", baseline, 50)
    yield Row("its slowest frame, and its last", f"{show(max(times))}; {stats}")
    shares = {name: float(np.median([each[name] for each in systems])) for name in systems[0]}
    rest = np.median(
        [total - sum(each.values()) for total, each in zip(times, systems, strict=True)]
    )
    shares["outside all systems, mostly Panda3D's drawing"] = float(rest)
    for name in sorted(shares, key=shares.__getitem__, reverse=True)[:6]:
        yield Row(f"its median of {name}", f"{show(shares[name])}, {shares[name] / baseline:.0f}x")
