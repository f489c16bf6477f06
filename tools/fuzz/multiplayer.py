"""Plays damaged copies of Voxolith's own records into a live game, in either direction.

A case is a few records, with their compression undone and their roles as JSON.
"""

import json
import marshal
import struct
import zlib
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import tecs.net
import voxolith as vx
from tecs import AssetError, FlatQuery, Transform3D
from voxolith import net
from voxolith.net._connection import Connection
from voxolith.net._frames import Frame, encode_actions, encode_frames
from voxolith.net._greeting import Greeting
from voxolith.net._palettes import block_list, encode_roles
from voxolith.net._protocol import BATCH, CLOCK, EDITED, Down, Up
from voxolith.net._states import BUILD, MOTION
from voxolith.testing import Network
from voxolith.world import ChunkRecord

from .cases import Case

_GREETING = 0  # in place of a kind


def _land(box: vx.Box) -> np.ndarray:
    return np.full(box.size, box.lo[1] < 0)


def _build(app: vx.App, streams: bool) -> None:
    app.voxels.palette.add("#888888")
    app.blocks.add("slab", shape="slab")
    if streams:
        app.stream(_land, radius=1, repeatable=True)
    if server := net.server_of(app):
        app.voxels.fill(vx.Box((-4, -1, -4), (4, 0, 4)), app.blocks["slab"])
        server.on_join = lambda peer: app.world.spawn(vx.Player, vx.ChunkViewer(1))


def _case(tree: Any, blobs: list[bytes]) -> Case:
    return Case(json.loads(json.dumps(tree)), blobs, [])


def sessions(_: vx.App | None = None) -> list[Case]:
    with vx.App(headless=True) as app:
        _build(app, False)
        palette = app.voxels.palette
        greeting = Greeting(block_list(palette), b"", ["jump", "move_forward"]).encode()
        shared = len(palette)
        palette.set_color(1, "#123456")
        palette.add(vx.Role("glass", "#aabbcc", material=vx.RoleMaterial(opacity=0.5)))
        palette.add(vx.Role("tile", "#ffffff", texture=[[1, 2], [3, 4]]))
        app.blocks.add("post", shape=[((0.25, 0, 0.25), (0.75, 1, 0.75))], light=3)
        app.blocks.add("oil", liquid=vx.Liquid(1))
        values = range(1, len(palette) + 1)
        roles = json.loads(zlib.decompress(encode_roles(palette, values, ["slab"])))
        app.world.spawn(vx.Player, Transform3D((1, 0.5, 1)))
        players = FlatQuery(app.world.new_query(vx.Player))
        motion, build = MOTION.read(players).tobytes(), BUILD.read(players).tobytes()
    cells = np.zeros((32, 32, 32), int)
    cells[:3, 0, :2] = np.arange(shared + 1, shared + 7).reshape(3, 2)
    whole, listed = ChunkRecord.from_array(cells).data, struct.pack("<6H", 0, 1, 32, 1, 2, 6)
    frames = encode_frames(500, [Frame(9, -9, bytes([0, 255, 1, 6, 128, 2]))] * 3)

    def patch(kind: int, key: list[int], blob: int) -> dict[str, Any]:
        return {"patch": kind, "key": key, "blob": blob}

    up = [
        ([[_GREETING, 0]], [greeting]),
        ([[Up.ACTIONS, 0], [Up.INPUTS, 1]], [encode_actions(["wave"]), frames]),
        ([[Up.EDITED, 0]], [EDITED.pack(1, 2)]),
    ]
    patches = [patch(0, [0, 0, 0], 0), patch(2, [0, 0, 0], 1), patch(1, [-1, 0, 0], 1)]
    down = [
        ([[Down.ROLES, {"roles": roles}], [Down.PATCHES, 2, *patches]], [whole, listed, b"\3"]),
        ([[Down.RESTART, 0, {"roles": roles[:5]}], [Down.ARRIVED, 1]], [b"\0", b"\1"]),
        ([[Down.PATCHES, 1, patch(3, [0, -1, 0], 0)]], [b"", b"\1"]),
        ([[Down.BUILD, 0], [Down.STATE, {"state": [9, 0, 0, 0]}, 1]], [build, motion]),
        ([[Down.CLOCK, 0], [Down.DECIDED, 1]], [CLOCK.pack(0.02, 1), BATCH.pack(1)]),
    ]
    return [
        _case({"to": to, "streams": streams, "sent": sent}, blobs)
        for to, streams, cases in (("server", False, up), ("client", False, down))
        for sent, blobs in cases
    ] + [_case({"to": "client", "streams": True, "sent": down[0][0]}, down[0][1])]


def session_bytes(case: Case) -> bytes:
    def part(given: Any) -> Any:
        if type(given) is not dict:
            return case.blobs[given]
        if "roles" in given:
            return zlib.compress(json.dumps(given["roles"]).encode())
        if "state" in given:
            return list(struct.unpack("<4h", struct.pack("<4h", *given["state"])))
        body = zlib.compress(case.blobs[given["blob"]])
        return struct.pack("<B3i", given["patch"] | 0x80, *given["key"]) + tecs.net.blob(body)

    try:
        sent = [(bytes([kind])[0], list(map(part, parts))) for kind, *parts in case.tree["sent"]]
    except struct.error as error:
        raise ValueError(error) from None
    if sent and sent[-1][1] and isinstance(sent[-1][1][-1], bytes):
        sent[-1][1][-1] = case.scarred(sent[-1][1][-1])
    to_client = {"client": True, "server": False}[case.tree["to"]]
    return marshal.dumps((to_client, bool(case.tree["streams"]), sent))


def _joined(parts: list[Any], peer: Any) -> bytes:
    """A state's numbers are offsets from the true ones, which nobody knows beforehand."""

    def state(offsets: list[int]) -> bytes:
        true = (peer._sends, peer.entity, peer.queue.received, peer.queue.applied) if peer else ()
        numbers = [max(a + b, 0) for a, b in zip(offsets, true or (0,) * 4, strict=True)]
        return struct.pack("<IQII", *numbers)

    return b"".join(part if isinstance(part, bytes) else state(part) for part in parts)


def play(data: bytes) -> str | None:
    """Return the sentence that ended the connection, if one did. Any exception is a fault."""
    to_client, streams, sent = marshal.loads(data)
    greetings = [_joined(parts, None) for kind, parts in sent if kind == _GREETING]
    greeting = (lambda self: greetings[0]) if greetings else Connection.greeting
    with Network(delay=0, loss=0) as network, mock.patch.object(Connection, "greeting", greeting):
        host = network.host(lambda app: _build(app, streams), radius=8)
        app = network.join(lambda app: _build(app, streams), wait=False)
        client = net.client_of(app)
        network.run_until(lambda: client.connected or client.error)
        if client.connected:
            [peer] = net.server_of(host).peers
            sender = peer.link if to_client else app.world.resources[Connection]
            if not to_client:  # or it would resent answers to inputs that it never recorded
                sender._recorder.acknowledge = lambda state: None
            app.voxels.set(1, 0, 0, 1)
            for kind, parts in sent:
                if kind >= min(Up):
                    sender.send_bytes(kind, _joined(parts, peer))
            network.step(5)
            app.voxels.raycast((0.5, 9, 0.5), (0, -1, 0), 20)
        return client.error


def replay(_: vx.App, path: Path) -> None:
    """Raises AssetError, as the readers of files do, if the connection is ended with a sentence."""
    if (reason := play(path.read_bytes())) is not None:
        raise AssetError(reason)
