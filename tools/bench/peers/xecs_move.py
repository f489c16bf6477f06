"""Print the seconds that xecs takes for position += velocity * dt: `xecs_move.py COUNT DT`."""

import statistics
import sys
import time

import numpy as np
import xecs as xx

COUNT, DT = int(sys.argv[1]), float(sys.argv[2])
ROUNDS = 31
POSITION, VELOCITY = np.random.default_rng(0).random((2, 3, COUNT), np.float32)


class Position(xx.Component):  # xecs has no vector of three
    x: xx.Float32
    y: xx.Float32
    z: xx.Float32


class Velocity(xx.Component):
    x: xx.Float32
    y: xx.Float32
    z: xx.Float32


def spawn(commands: xx.Commands, world: xx.World) -> None:
    indices = commands.spawn((Position, Velocity), COUNT)
    for kind, rows, values in zip((Position, Velocity), indices, (POSITION, VELOCITY), strict=True):
        view = world.get_view(kind, rows)
        for axis, column in zip("xyz", values, strict=True):
            getattr(view, axis).fill(column)


def move(query: xx.Query[tuple[Position, Velocity]]) -> None:
    position, velocity = query.result()
    position.x += velocity.x * DT
    position.y += velocity.y * DT
    position.z += velocity.z * DT


app = xx.RealTimeApp()
app.add_startup_system(spawn)
app.add_system(move)
app.add_pool(Position.create_pool(COUNT))
app.add_pool(Velocity.create_pool(COUNT))
times = []
for _ in range(ROUNDS):
    start = time.perf_counter()
    app.update()
    times.append(time.perf_counter() - start)
moved = app.world.get_view(Position).z.numpy()
assert np.allclose(moved, POSITION[2] + VELOCITY[2] * DT * ROUNDS, atol=1e-4)
print(statistics.median(times[1:]))
