import numpy as np
import pytest

import voxolith as vx


class Game:
    """A headless app with a few short cuts."""

    def __init__(self):
        self.app = vx.App(headless=True)
        self.world, self.voxels, self.blocks = self.app.world, self.app.voxels, self.app.blocks
        self.rules = self.app.block_rules
        self.stone = self.voxels.palette.add(vx.Role("stone", "#888"))

    def floor(self, half=12, at=(0, 0, 0)):
        lo, hi = np.add(at, (-half, -1, -half)), np.add(at, (half, 0, half))
        self.voxels.fill(vx.Box(lo, hi), self.stone)

    def water(self, name="water", **options):
        return self.blocks.add(name, liquid=vx.Liquid(**{"period": 1 / 60} | options))

    def step(self, count=1):
        for _ in range(count):
            self.app.step()

    def rest(self, limit=2000):
        for _ in range(limit):
            self.app.step()
            if not self.rules.busy:
                return
        raise AssertionError("the rules never came to rest")

    def count(self, block):
        box = self.voxels.bounds()
        return int(block.mask(self.voxels.read(box)).sum()) if box else 0

    def listen(self, register, *blocks, **options):
        """Return a list that gets each event's (cell, value, previous) triples."""
        events = []

        def note(event):
            cells = map(tuple, event.cells.tolist())
            events.append(list(zip(cells, event.values, event.previous, strict=True)))

        register(*blocks, note, **options)
        return events

    def stream(self, generator=None, **options):
        """Stream flat land, whose top is at y = 0."""

        def flat(box):
            return np.full(box.size, self.stone if box.lo[1] < 0 else 0, np.uint16)

        options = {"radius": 32, "focus": (0, 0, 0), "repeatable": True} | options
        streamer = self.app.stream(generator or flat, name="flat", **options)
        self.step()
        return streamer


@pytest.fixture
def new_game():
    games = []

    def make():
        games.append(Game())
        return games[-1]

    yield make
    for game in games:
        game.app.close()


@pytest.fixture
def game(new_game):
    return new_game()
