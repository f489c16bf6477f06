"""How an app becomes a host or a client, and how a game asks which it is."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from tecs import World, net, world_of
from tecs.ecs import HasWorld

from .. import physics, rules, streaming
from ..components import Mirror
from ._client import Client
from ._own_client import OwnClient
from ._remote_client import RemoteClient
from ._roster import OnJoin
from ._server import Server

Folder = str | os.PathLike[str]
_LARGEST_RADIUS = 384  # cells


@dataclass
class Dedicated:
    """A resource: nobody plays at this server. Its options for `host` win over the game's."""

    options: dict[str, Any] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)  # and these fill in what the game omits


def _world_with_plugins(app: World | HasWorld) -> World:
    for plugin in (streaming.plugin, physics.plugin):
        plugin(app)
    return world_of(app)


def _client(world: World) -> Client | None:
    return world.resources.get(Client)  # type: ignore[type-abstract]


def role(app: World | HasWorld) -> Literal["alone", "host", "dedicated", "client"]:
    """Return what this app is now."""
    resources = world_of(app).resources
    if isinstance(_client(world_of(app)), RemoteClient):
        return "client"
    if Dedicated in resources:
        return "dedicated"
    server = resources.get(Server)
    return "host" if server is not None and server.listening else "alone"


def is_server(app: World | HasWorld) -> bool:
    """Return whether this app decides what happens, as all do but a client."""
    return not isinstance(_client(world_of(app)), RemoteClient)


def server_of(app: World | HasWorld) -> Server | None:
    """Return the app's server, or None on a client. Until `host`, it listens nowhere."""
    return _server(_world_with_plugins(app)) if is_server(app) else None


def _server(world: World) -> Server:
    return world.resources.get(Server) or world.resources.add(Server(world))


def client_of(app: World | HasWorld, *, name: str = "host") -> Client | None:
    """Return the client of the person who plays here, or None on a dedicated server.

    In an app that has not joined another, the first call makes them a peer of its own server,
    under `name`, from the next frame.
    """
    if not isinstance(name, str):
        raise TypeError(f"A player's name is a string, not {name!r:.80}")
    world = _world_with_plugins(app)
    if Client not in world.resources and Dedicated not in world.resources:
        world.resources.add(OwnClient(world, name, _server(world)._roster), Client)
    return _client(world)


def host(
    app: World | HasWorld,
    *,
    port: int = 0,
    bind: str | None = None,
    password: str | None = None,
    identity: Folder | None = None,
    replicate: Iterable[type] = (),
    on_join: OnJoin | None = None,
    version: str = "",
    radius: float = 128.0,
    max_peers: int = 32,
    send_rate: float = 30,
    limits: net.Limits | None = None,
) -> Server:
    """Let others join this app's game, and return its server. `step` and `run` do the rest.

    It listens on loopback unless given `bind`, and port 0 picks a free UDP port. `identity` is a
    folder for its key; without one, no player is recognized after a restart. A client must give
    the same `version`. Each is sent the cells and entities within `radius` cells of its entity.

    Raises OSError if the port is taken, and RuntimeError if the app is hosting or is a client.
    """
    if not isinstance(radius, (float, Real)) or not 0 < radius <= _LARGEST_RADIUS:
        raise ValueError(f"radius is above 0 and at most {_LARGEST_RADIUS} cells, not {radius!r}")
    world = _world_with_plugins(app)
    if isinstance(client := _client(world), RemoteClient):
        if not client.has_ended:
            raise RuntimeError("This app has joined a server: close that client before hosting")
        leave(world)
    options: dict[str, Any] = {
        "port": port,
        "bind": bind,
        "password": password,
        "identity": identity,
        "version": version,
        "radius": float(radius),
        "max_peers": max_peers,
        "send_rate": send_rate,
        "limits": limits or net.Limits(),
    }
    if (dedicated := world.resources.get(Dedicated)) is not None:
        options |= {name: it for name, it in dedicated.defaults.items() if not options[name]}
        options |= dedicated.options
    server = _server(world)
    if on_join is not None and not server.listening:
        server.on_join = on_join
    server._listen(replicate=replicate, is_dedicated=dedicated is not None, **options)
    return server


def leave(app: World | HasWorld) -> None:
    """Stop being a client, so that the app can play alone, as after a join that failed.

    It closes the connection, and keeps any cells that have arrived. In any other role it does
    nothing.
    """
    world = world_of(app)
    if not isinstance(client := _client(world), RemoteClient):
        return
    client.close()
    if _client(world) is client and client.has_ended:  # an observer may have left, or joined again
        del world.resources[Client]
        if Mirror in world.resources:
            del world.resources[Mirror]
            rules.follow_mirror(world)


def join(
    app: World | HasWorld,
    address: tuple[str, int] | str,
    *,
    name: str = "player",
    password: str | None = None,
    fingerprint: str | None = None,
    identity: Folder | None = None,
    version: str = "",
    limits: net.Limits | None = None,
) -> Client:
    """Start to join the server at `(host, port)` or "host:port". `step` and `run` do the rest.

    Define the blocks and start any streaming before the next step. Once it is let in, the server's
    cells replace the app's. With no `fingerprint`, the first one seen at the address is trusted
    and remembered. `identity` is a folder for that, and for the key that the player returns with.

    A refusal is no exception: it becomes `client.error`. Joining again returns the same client,
    with its callbacks. Raises RuntimeError if the app is a server, or its client is still open.
    """
    world = _world_with_plugins(app)
    if Dedicated in world.resources:
        raise RuntimeError("A dedicated server cannot join another")
    if (server := world.resources.get(Server)) is not None and (
        server.listening or Client in world.resources or server.on_join
    ):
        raise RuntimeError(
            "This app is a server: call net.join before host, server_of or client_of"
        )
    if isinstance(client := _client(world), RemoteClient) and not client.has_ended:
        raise RuntimeError("This app has joined a server already: close that client first")
    options: dict[str, Any] = {
        "password": password,
        "fingerprint": fingerprint,
        "identity": identity,
        "version": version,
        "limits": limits or net.Limits(),
    }
    if isinstance(client, RemoteClient):
        client._join(address, name, **options)
        return client
    return world.resources.add(RemoteClient(world, address, name, **options), Client)
