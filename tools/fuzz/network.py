"""Records what a server and a client say to each other, and plays damaged copies to real ones.

A case is one side's half of a session, over real QUIC on the simulated link. Its compression is
undone, and its object values are JSON again, so that faults reach the decoders behind those.
"""

import enum
import json
import marshal
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal
from unittest import mock

import tecs
import voxolith as vx
from tecs import AssetError, ChildOf, EntityRef, Transform3D, net
from tecs.ecs._container import unflatten
from tecs.ecs.snapshots import Packer
from tecs.net import _protocol as protocol
from tecs.net.quic import Connection, Listener, connect

from . import formats, samples
from .cases import Case, case_of

_DT = 1 / 30
_SIZE = struct.Struct("<I")


class Mood(enum.Enum):
    CALM = 1
    WILD = 2


@net.message
class Order:
    target: EntityRef
    cells: list[tuple[int, int, int]]
    words: dict[str, float | None]
    mood: Mood
    side: Literal["left", "right"]
    at: tecs.Vec3
    flags: frozenset[bool]


@tecs.component(name="fuzz.Chases")
class Chases:
    prey: EntityRef = 0
    zeal: float = 0.0
    tired: bool = False


@tecs.relationship(name="fuzz.Likes")
class Likes:
    target: int


def _order(target: int) -> Order:
    words = {"a": 0.5, "b": None}
    return Order(target, [(1, -2, 300)], words, Mood.WILD, "left", (1, 2, 3), frozenset([True]))


class _Tape:
    """Takes down what one side sends. Each entry is how, its kind, and its parts."""

    def __init__(self) -> None:
        self.entries: list[list[Any]] = []
        self.blobs: list[bytes] = []

    def note(self, how: str, kind: int, body: bytes, values: set[bytes]) -> None:
        if kind == protocol.ASSET:  # its number stands in place of its kind
            reader = net.Reader(body)
            number = reader.varint()
            self.entries.append(["asset", number, [self._value(zlib.decompress(reader.rest()))]])
        elif kind == protocol.UPDATE:
            self.entries.append(["update", kind, self._parts(zlib.decompress(body), list(values))])
        else:
            self.entries.append([how, kind, [self._blob(body)]])

    def _blob(self, data: bytes) -> int:
        self.blobs.append(data)
        return len(self.blobs) - 1

    def _value(self, data: bytes) -> dict[str, Any]:
        [size] = _SIZE.unpack_from(data)
        manifest, _ = unflatten(data[_SIZE.size :], size)
        return {"json": manifest, "arrays": self._blob(data[_SIZE.size + size :])}

    def _parts(self, raw: bytes, values: list[bytes]) -> list[Any]:
        found = [(raw.find(net.blob(value)), value) for value in values if net.blob(value) in raw]
        if not found:
            return [self._blob(raw)]
        at, value = min(found)
        rest = raw[at + len(net.blob(value)) :]
        return [self._blob(raw[:at]), self._value(value), *self._parts(rest, values)]


def _record(world: tecs.World) -> list[Case]:
    """Return both halves of a short session, in which things move, change, come and go."""
    tapes, values, pack = {"client": _Tape(), "server": _Tape()}, set(), Packer.pack

    def packing(*given: Any) -> bytes:
        values.add(data := pack(*given))
        return data

    def taped(name: str, entries: Callable[..., list[tuple[str, int, bytes]]]) -> Any:
        real = getattr(Connection, name)

        def send(connection: Connection, *given: Any) -> None:
            hearer = "server" if connection._quic.configuration.is_client else "client"
            for entry in entries(*given):
                tapes[hearer].note(*entry, values)
            real(connection, *given)

        return mock.patch.object(Connection, name, send)

    def datagrams(each: list[bytes]) -> list[tuple[str, int, bytes]]:
        return [("datagram", datagram[0], datagram[1:]) for datagram in each]

    world.batch_set(world.new_query(Transform3D, exclude=[tecs.gfx.PartOf]), net.Replicated)
    movers = world.batch_spawn(5, net.Replicated, Transform3D, Chases).tolist()
    world.spawn(net.Replicated, ChildOf(movers[0]), tecs.RelativeTransform3D, Likes(movers[1]))
    sent = [Chases, Likes, vx.VoxelInstance, vx.VoxelAnimation]
    with (
        net.Link() as link,
        mock.patch.object(Packer, "pack", packing),
        taped("send_record", lambda kind, body, stream=0: [("record", kind, body)]),
        taped("send_datagram", lambda datagram: datagrams([datagram])),
        taped("send_datagrams", datagrams),
        net.Server(world, password="secret", replicate=sent, shared=[vx.Entity]) as server,
        net.Client(tecs.World(), server.address, name="Ada", password="secret") as client,
    ):
        server.on(Order, lambda peer, message: None)
        client.on(Order, lambda message: None)
        for frame in range(11):
            for peer in server.peers:
                peer.entity = movers[0]
                for entity in movers:
                    world.set(entity, Transform3D((frame * entity / 9, 0, 1)), Chases(0, frame))
                if frame == 7:
                    world.despawn(movers.pop())
                    world.set(movers[1], Chases(world.spawn(net.Replicated, tecs.Name("new"))))
                    peer.send(_order(movers[0]))
                if frame > 6:
                    client.send(_order(client.player))
            link.advance(_DT)
            world.update(_DT)
            client.world.update(_DT)
    return [case_of({"to": to, "sent": tape.entries}, tape.blobs) for to, tape in tapes.items()]


def sessions(app: vx.App) -> list[Case]:
    empty, cases = app.world.save_snapshot(), []
    for snapshot in samples.snapshot(app):
        app.world.load_snapshot(formats.snapshot_bytes(snapshot))
        cases += _record(app.world)
    app.world.load_snapshot(empty)
    return cases


def session_bytes(case: Case) -> bytes:
    def value(part: dict[str, Any]) -> bytes:
        text = json.dumps(part["json"]).encode()
        return _SIZE.pack(len(text)) + text + case.blobs[part["arrays"]]

    sent = []
    for number, (how, kind, parts) in enumerate(case.tree["sent"]):
        if how == "asset":
            kind, body = protocol.ASSET, net.varint(kind) + zlib.compress(value(parts[0]), 1)
        else:
            body = b"".join(net.blob(value(p)) if type(p) is dict else case.blobs[p] for p in parts)
        if how == "update":
            body = zlib.compress(body, 1)
        if case.scars and case.scars[0][0] % len(case.tree["sent"]) == number:
            body = case.scarred(body)
        sent.append((how == "datagram", bytes([kind]), body))
    return marshal.dumps(({"client": True, "server": False}[case.tree["to"]], sent))


def _play(connection: Connection, sent: list[Any], step: Callable[[], None]) -> None:
    for number, (is_datagram, kind, body) in enumerate(sent):
        if is_datagram:
            connection.send_datagram(kind + body[:1176])
        else:
            connection.send_record(kind[0], body)
        if is_datagram or not number:
            step()
    for _ in range(4):
        step()


def _play_to_client(app: vx.App, link: net.Link, sent: list[Any]) -> str | None:
    def step() -> None:
        link.advance(_DT)
        listener.receive(link.time)
        listener.transmit(link.time)
        app.world.update(_DT)

    listener = Listener(link.open(), bytes(32), net.Limits())
    with net.Client(app, listener.socket.address, name="Ada", link=link) as client:
        client.on(Order, lambda message: None)
        while not any(connection.is_secure for connection in listener.waiting):
            step()
        _play(next(iter(listener.waiting)), sent, step)
        if client.connected:
            app.capture()
            app.world.save_snapshot()
        return client.error


def _play_to_server(link: net.Link, sent: list[Any]) -> str | None:
    def step() -> None:
        link.advance(_DT)
        socket.send(connection.transmit(link.time))
        world.update(_DT)
        connection.receive([data for data, _ in socket.receive()], server.address, link.time)

    world, socket = tecs.World(), link.open()
    world.batch_spawn(9, net.Replicated, Transform3D)
    with net.Server(world, password="secret", link=link) as server:
        server.on(Order, lambda peer, message: None)
        connection = connect(server.address, net.Limits(), link.time)
        while not connection.is_secure:
            step()
        _play(connection, sent, step)
        goodbyes = [body for kind, body in connection.records() if kind == protocol.GOODBYE]
        return goodbyes[0].decode() if goodbyes else connection.ended


def replay(app: vx.App, path: Path) -> None:
    """Raises AssetError, as the readers of files do, if the connection is ended with a sentence."""
    to_client, sent = marshal.loads(path.read_bytes())
    link = net.Link()
    reason = _play_to_client(app, link, sent) if to_client else _play_to_server(link, sent)
    if reason is not None:
        raise AssetError(reason)
