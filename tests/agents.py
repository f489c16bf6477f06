"""Small levels for agents, and ways to watch them."""

import numpy as np

import voxolith as vx
from tecs import Transform3D

STEP = 1 / 60


class Yard:
    """A floor whose top is at y = 0, from -`half` to `half`. Places are relative to `origin`."""

    def __init__(self, app, half=12, origin=(0, 0, 0)):
        self.app, self.world, self.origin = app, app.world, np.array(origin)
        self.stone = app.voxels.palette.add("#999999")
        self.fill((-half, -1, -half), (half, 0, half))

    def fill(self, lo, hi, value=None):
        box = vx.Box((self.origin + lo).tolist(), (self.origin + hi).tolist())
        self.app.voxels.fill(box, self.stone if value is None else value)

    def agent(self, start, *more, goal=None, **settings):
        if goal is not None:
            settings["goal"] = self.origin + goal
        return self.world.spawn(vx.NavAgent(**settings), Transform3D(self.origin + start), *more)

    def crowd(self, starts, *more, **settings):
        places = Transform3D(self.origin + np.asarray(starts, float))
        return self.world.batch_spawn(len(starts), vx.NavAgent(**settings), places, *more)

    def place(self, entity):
        return self.world.get(entity, Transform3D).position - self.origin

    def places(self, entities):
        return self.world.gather(entities, Transform3D).position - self.origin

    def state(self, entity):
        return self.world.get(entity, vx.NavAgent)

    def states(self, entities):
        return self.world.gather(entities, vx.NavAgent)

    def play(self, seconds, each=None):
        for _ in range(round(seconds / STEP)):
            self.world.update(STEP)
            if each:
                each()

    def until(self, condition, seconds=20, each=None):
        """Return the seconds that it took."""
        for step in range(1, round(seconds / STEP) + 1):
            self.play(STEP, each)
            if condition():
                return step * STEP
        everyone = self.world.new_query(vx.NavAgent)
        late = self.places(everyone)[~self.states(everyone).arrived]
        raise AssertionError(f"Not in {seconds} s, with agents at {late[:8].round(2).tolist()}")

    def arrive(self, entities, seconds=20, each=None):
        entities = np.atleast_1d(entities)
        return self.until(lambda: self.states(entities).arrived.all(), seconds, each)


def least_gap(places):
    """The least distance between two of these that are at about one height."""
    offsets = places[:, None] - places[None]
    gaps = np.hypot(offsets[..., 0], offsets[..., 2]) + 99 * (np.abs(offsets[..., 1]) > 1.5)
    return gaps[np.triu_indices(len(places), 1)].min()


def block_of(count, corner, columns, pitch=1.0):
    """So many places in rows."""
    row, column = np.divmod(np.arange(count), columns)
    return np.column_stack([column, 0 * row, row]) * pitch + corner
