"""Which characters may move in a streamed world, against asking about each one's own box."""

from dataclasses import dataclass

import numpy as np
import pytest

from voxolith.physics.characters._columns import Sizes, State, Work
from voxolith.physics.characters._voxels import Surroundings
from voxolith.world import CHUNK


@dataclass
class Pager:
    loaded: set
    revision: int


@pytest.mark.parametrize("share", [1.0, 0.9])
def test_a_character_moves_only_if_all_that_it_could_touch_is_loaded(share):
    rng, count, dt = np.random.default_rng(4), 300, 0.1
    keys = np.indices((8, 8, 8)).reshape(3, -1).T - 4
    loaded = set(map(tuple, keys[rng.random(len(keys)) < share].tolist()))
    position = rng.uniform(-70, 70, (count, 3))
    size = Sizes(*rng.uniform(0.2, 6, (3, count)))
    walk, velocity, ground, takeoff = rng.uniform(-20, 20, (4, count, 3))
    flags = np.zeros(count, bool)
    state = State(walk, flags, velocity, ground, *[flags] * 5, takeoff)
    found, boxes, rows = np.empty(count), np.empty((count + 1, 6), np.int64), np.arange(count)
    work = Work(position, walk, ground, found, boxes, flags, flags, rows)
    pager, surroundings = Pager(set(map(tuple, keys.tolist())), 0), Surroundings()
    surroundings.limit_reach(pager, size, state, work, dt)  # which must not be remembered
    pager.loaded, pager.revision = loaded, 1
    surroundings.limit_reach(pager, size, state, work, dt)
    for i in range(count):
        reach = (abs(walk[i]) + abs(velocity[i]) + abs(ground[i] + takeoff[i])).max() * dt + 1
        half, margin = size.width[i] / 2, reach + size.step_height[i]
        lo = (position[i] - (half, 0, half) - margin) // CHUNK
        hi = (position[i] + (half, size.height[i], half) + margin) // CHUNK
        touched = keys[((lo <= keys) & (keys <= hi)).all(axis=1)]
        is_free = loaded.issuperset(map(tuple, touched.tolist()))
        assert found[i] == pytest.approx(reach if is_free else 0)
    assert found.any() and found.all() == (share == 1)
