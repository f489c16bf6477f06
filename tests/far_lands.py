"""Generators with a `sample`, whose shape the tests of far terrain can work out for themselves."""

import numpy as np

import voxolith as vx
from tests.drawing import look

UNLIT = vx.RoleMaterial(unlit=True)


def unlit(palette, color):
    return palette.add(vx.Role(color, color, material=UNLIT))


class Land:
    """`cells(x, y, z)` takes arrays that broadcast. A cube has the value of its middle cell."""

    def __init__(self, cells):
        self.cells, self.sampled = cells, []

    def __call__(self, box):
        return self._middles(box, 1)

    def sample(self, box, stride):
        self.sampled.append((box, stride))
        return self._middles(box, stride)

    def _middles(self, box, stride):
        axes = [
            np.arange(lo, hi, stride) + stride // 2 for lo, hi in zip(box.lo, box.hi, strict=True)
        ]
        return np.broadcast_to(self.cells(*np.ix_(*axes)), [len(axis) for axis in axes])


def ground(height, value):
    value = np.uint16(value)
    return Land(lambda x, y, z: (y < height(x, z)) * value)


def plain(value):
    return ground(lambda x, z: 0, value)


def hills(x, z):
    """Every level rounds these another way, so each seam has steps both up and down."""
    return np.floor(9 * np.sin(x / 17) * np.cos(z / 23) + 6 * np.sin((x + 2 * z) / 41)) + 3


def uneven(height, value):
    """Each level stands well above or below the next, so that every seam needs its walls."""
    land, level = ground(height, value), ground(height, value)
    higher = ground(lambda x, z: height(x, z) + 12, value)
    land.sample = lambda box, stride: (higher if stride in (2, 8) else level).sample(box, stride)
    return land


def flight_faults(app, height, *, frames, speed, seed=0):
    """Fly, dig and build. Return (frame, pixels) for each stepped frame that shows a gap.

    Every ray points down, so it must end, and no deeper than cubes of that distance are large.
    """
    rng, faults, pits = np.random.default_rng(seed), [], []
    place, heading = np.zeros(3), 0.3
    for number in range(frames):
        heading += rng.normal(0, 0.08)
        place += speed * np.array([np.cos(heading), 0, np.sin(heading)])
        eye = place + np.array([0, height(place[0], place[2]) + 52 + 14 * np.sin(number / 9), 0])
        turn = rng.uniform(0, 2 * np.pi)
        camera = look(app, eye, eye + np.array([np.cos(turn), -1.1, np.sin(turn)]))
        if number == 0:
            app.capture()
        if number % 5 == 2:
            x, _, z = (place + rng.uniform(-150, 150, 3)) // 32 * 32  # where tiles meet
            pits.append(np.array([x, height(x, z), z]))
            app.voxels.fill_sphere(pits[-1], 14, number % 2)
        app.world.update(1 / 60)  # the next line draws this frame, and waits for nothing
        depth = app.renderer.capture().depth
        is_sky = np.isinf(depth)
        points = camera.eye + camera.rays()[~is_sky] * depth[~is_sky, None]
        allowed = 8 + 2 * depth[~is_sky] / app.horizon.detail
        deep = points[points[:, 1] < height(points[:, 0], points[:, 2]) - allowed]
        for pit in pits[-60:]:
            deep = deep[np.abs(deep - pit).max(axis=1) > 32]
        if is_sky.any() or len(deep):
            faults.append((number, int(is_sky.sum()), len(deep)))
    return faults
