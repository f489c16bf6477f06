"""A server and its clients on a simulated link, stepped together."""

import numpy as np

import tecs
from tecs import net

DT = 1 / 60


class Session:
    def __init__(self, *, delay=0.0, jitter=0.0, loss=0.0, seed=1, kind=net.Server, **options):
        self.link = net.Link(delay=delay, jitter=jitter, loss=loss, seed=seed)
        self.world = tecs.World()
        self.server = kind(self.world, link=self.link, **options)
        self.clients = []
        self.left = []
        self.world.observe(net.PeerLeft, lambda event: self.left.append(event))

    def start(self, name=None, *, world=None, kind=net.Client, **options):
        name = f"player {len(self.clients)}" if name is None else name
        world = tecs.World() if world is None else world
        self.clients.append(kind(world, self.server.address, name=name, link=self.link, **options))
        return self.clients[-1]

    def join(self, name=None, **options):
        """Return a client that has got in, or has its error."""
        client = self.start(name, **options)
        self.until(lambda: client.connected or client.closed)
        return client

    def peer(self, client):
        return next(peer for peer in self.server.peers if peer.name == client.name)

    def step(self, frames=1, dt=DT):
        for _ in range(frames):
            self.link.advance(dt)
            self.world.update(dt)
            for client in self.clients:
                client.world.update(dt)

    def until(self, done, frames=900, dt=DT):
        for _ in range(frames):
            if done():
                return
            self.step(dt=dt)
        raise AssertionError(f"It never happened: {[client.error for client in self.clients]}")


def copies(client):
    return client.world.new_query(net.Remote, include_disabled=True).entities()


def mirrored(client, entity, component):
    return client.world.get(client.local_id(entity), component)


def positions(client, entities):
    local = np.array([client.local_id(entity) for entity in entities.tolist()])
    return client.world.gather(local, tecs.Transform3D).position
