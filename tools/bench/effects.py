"""Particles against one NumPy step, and what a crowd of labels costs."""

import dataclasses
from collections.abc import Iterator

import numpy as np

import voxolith as vx
from tecs import PerRow, Transform3D
from tecs.gfx import HealthBar, Label3D, ParticleEmitter, particles_of

from ._harness import Row, at_most, race, show

COUNT = 50_000
LABELS = 1000
LIFE = 4.0
DT = 1 / 60
STREAM = ParticleEmitter(
    rate=COUNT / LIFE,
    life=LIFE,
    box=(20, 0, 20),
    speed=(2, 6),
    gravity=(0, -3, 0),
    size=0.05,
    size_curve=(1, 1, 0),
    color_curve=("#fc6", "#f400"),
)


def _particles(work: str, emitter: ParticleEmitter, emitters: int, limit: float | None) -> Row:
    """The whole update is timed: births, motion, culling, sorting and filling the buffers."""
    p, v = np.zeros((COUNT, 3), np.float32), np.ones((COUNT, 3), np.float32)

    def numpy_step() -> None:
        nonlocal p
        p += v * DT

    with vx.App((160, 90), offscreen=True, quality="low") as app:
        app.voxels.fill(vx.Box((-32, -2, -32), (32, -1, 32)), 1)
        app.world.set(app.camera, Transform3D.looking_at((0, 30, 60), (0, 0, 0)))
        floor = app.capture() and app.stats
        app.world.batch_spawn(emitters, dataclasses.replace(emitter, rate=COUNT / LIFE / emitters))
        for _ in range(round(LIFE / DT) + 30):
            app.world.update(DT)
        app.step(DT)
        assert abs(particles_of(app).count - COUNT) <= COUNT // 100
        draws = app.stats.draw_calls - floor.draw_calls
        assert app.stats.triangles - floor.triangles > 1.9 * COUNT  # they are all in view
        ours, theirs = race(lambda: app.world.update(DT), numpy_step, calls=5)
    work = f"{COUNT:,} particles, {work}, in {draws} draw"
    if limit is None:
        return Row(work, f"{show(ours)}, {ours / theirs:.1f}x the time of a float32 `p += v * dt`")
    row = at_most(work, ours, "a float32 `p += v * dt`", theirs, limit)
    return dataclasses.replace(row, met=row.met and draws == 1)


def _labels() -> Row:
    places = np.random.default_rng(0).uniform(-20, 20, (LABELS, 3))
    names = PerRow(Label3D, [Label3D(f"Sheep {i}") for i in range(LABELS)])
    with vx.App((160, 90), offscreen=True, quality="low") as app:
        app.world.set(app.camera, Transform3D((0, 0, 60)))
        app.world.batch_spawn(LABELS, names, HealthBar, Transform3D(places))
        herd = app.world.new_query(HealthBar, Transform3D)

        def wander(dt: float) -> None:
            for archetype in herd:
                archetype.get_mut(Transform3D).position[:, 0] += dt
                archetype.get_mut(HealthBar).value *= 0.999

        app.world.add_system(wander)
        app.step(DT)
        stats = app.stats
        (seconds,) = race(lambda: app.world.update(DT), calls=5)
    result = f"{show(seconds)}, {stats.draw_calls} draw, {stats.triangles:,} triangles"
    return Row(f"{LABELS:,} moving labels, each with a bar", result, stats.draw_calls <= 3)


def rows() -> Iterator[Row]:
    yield _particles("additive", dataclasses.replace(STREAM, blend="additive"), 1, 20)
    yield _particles("blended and sorted", STREAM, 1, 20)
    yield _particles("from 1,000 emitters", STREAM, 1000, 20)
    cubes = dataclasses.replace(STREAM, shape="cube", blend="opaque", spin=(1, 5))
    yield _particles("as cubes", cubes, 1, 20)
    yield _particles("bouncing off voxels", dataclasses.replace(cubes, bounce=0.4), 1, None)
    yield _labels()
