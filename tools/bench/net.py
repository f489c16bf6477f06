"""A server with 32 clients and 1,000 moving entities, all in every client's range, at 30 Hz.

The clients are real ones, in this process, on a simulated link. Each sends its input at 60 Hz.
Only the server's steps are timed, and the network's share is what they take beyond those of the
same game with 32 players and no clients.
"""

import gc
import statistics
import tracemalloc
from collections.abc import Iterator
from time import perf_counter

import numpy as np

import voxolith as vx
from tecs import Phase, Transform3D
from tools.bench._harness import Row, at_most, race
from tools.bench._workloads import count_faces, volumes
from voxolith import net
from voxolith.testing import Network

CLIENTS, COUNT, SENDS, STEP = 32, 1000, 90, 1 / 60
START = (0.5, 0, 0.5)


def build(app: vx.App) -> None:
    """Characters walk in circles, turning as they go."""
    world, rng = app.world, np.random.default_rng(0)
    app.voxels.fill(vx.Box((-64, -1, -64), (64, 0, 64)), app.voxels.palette.add("#888888"))
    places = rng.uniform((-40, 0, -40), (40, 0, 40), (COUNT, 3))
    world.batch_spawn(COUNT, vx.Character, Transform3D(places), net.Replicated)
    crowd, heading = world.new_query(vx.Character, exclude=[vx.Player]), rng.uniform(0, 7, COUNT)
    turning = rng.uniform(0.4, 1, COUNT)

    def walk(dt: float) -> None:
        heading[:] += turning * dt
        for archetype in crowd:
            way = archetype.get_mut(vx.Character).walk
            way[:, 0], way[:, 2] = 3 * np.sin(heading), 3 * np.cos(heading)
            rotation = archetype.get_mut(Transform3D).rotation
            rotation[:, 1], rotation[:, 3] = np.sin(heading / 2), np.cos(heading / 2)

    world.add_system(walk, phase=Phase.FIXED_UPDATE)


class Game:
    def __init__(self, network: Network) -> None:
        self.network, self.steps = network, 0
        self.host = host = network.host(
            build, on_join=lambda peer: host.world.spawn(vx.Player, Transform3D(START))
        )
        self.alone = network.app()
        build(self.alone)
        self.alone.world.batch_spawn(CLIENTS, vx.Player, Transform3D(START))
        self.alone.input.press("move_forward")
        self.clients = [network.join(wait=False) for _ in range(CLIENTS)]
        network.run_until(lambda: all(net.client_of(app).connected for app in self.clients), 30)
        network.run(1)

    def send(self) -> tuple[float, float]:
        """Play the two steps of a send. Return the server's seconds, and those with no clients."""
        seconds = [0.0, 0.0]
        for _ in range(2):
            self.steps += 1
            self.network.link.advance(STEP)
            for number, app in enumerate(self.clients):
                app.input.press("move_forward")
                angle = self.steps * STEP + number
                looking = Transform3D.looking_at((0, 0, 0), (np.sin(angle), 0, np.cos(angle)))
                app.world.set(app.camera, looking)
                app.step(STEP)
            for number, app in enumerate((self.host, self.alone)):
                start = perf_counter()
                app.step(STEP)
                seconds[number] += perf_counter() - start
        return seconds[0], seconds[1]

    def check(self) -> None:
        """Every client must be following every entity, or the figures mean nothing."""

        def places(app: vx.App) -> np.ndarray:
            crowd = app.world.new_query(vx.Character, exclude=[vx.Player]).entities()
            return app.world.gather(crowd, Transform3D).position

        truth = places(self.host)
        for app in self.clients:
            gaps = np.linalg.norm(places(app)[:, None] - truth[::20], axis=2).min(axis=0)
            assert net.client_of(app).connected and len(places(app)) == COUNT and gaps.max() < 1

    def growth(self) -> int:
        """Return the bytes that the whole process keeps of a second run like the first."""
        tracemalloc.start()
        sizes = []
        for _ in range(2):
            for _ in range(SENDS):
                self.send()
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        return sizes[1] - sizes[0]


def rows() -> Iterator[Row]:
    work, hills = f"{CLIENTS} clients and {COUNT:,} moving entities", volumes()["hills"]
    with Network(delay=0.025, loss=0) as network:
        game = Game(network)
        server = net.server_of(game.host)
        for _ in range(SENDS // 3):
            game.send()
        before = server.bytes_sent
        times, baselines = [], []
        for _ in range(SENDS):  # in turns, so that a busy moment costs both alike
            times.append(game.send())
            baselines += race(lambda: count_faces(hills), rounds=5, collects=False)
        each = (server.bytes_sent - before) / SENDS / CLIENTS / COUNT
        game.check()
        yield Row(f"{work}, bytes", f"{each:.2f} an entity a send; at most 8", each <= 8)
        share = statistics.median(with_clients - alone for with_clients, alone in times)
        baseline = statistics.median(baselines)
        yield at_most(f"{work}, the network's share of a send", share, "count_faces", baseline, 50)
        grown = game.growth() / CLIENTS
        result = f"{grown:+,.0f} bytes a client over {SENDS} more sends, both ends; at most 8,192"
        yield Row(f"{work}, memory", result, grown <= 8192)
