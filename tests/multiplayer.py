"""A small game for the tests of multiplayer, and ways to compare its two sides."""

import numpy as np

import voxolith as vx
from tecs import Transform3D, component
from voxolith import net

YARD = vx.Box((-24, -8, -24), (24, 24, 24))
START = (0.5, 0, 0.5)


@net.message
class Put:
    cell: tuple[int, int, int]
    value: vx.CellValue


@net.message
class Say:
    text: str


@component(name="multiplayer.Purse")
class Purse:
    coins: int = 0
    holding: vx.CellValue = 0


def define(app, backwards=False):
    """Backwards, every block and color has another number."""
    makers = [
        lambda: app.blocks.add("stone", color="#888888"),
        lambda: app.voxels.palette.add("#aa3311"),
        lambda: app.blocks.add("stairs", color="#aa8855", shape="stairs"),
        lambda: app.blocks.add("sand", color="#ddcc88", falls=True),
        lambda: app.blocks.add("water", color="#3070c0", liquid=vx.Liquid(3, 0.05)),
        lambda: app.blocks.add("chest", color="#553311", components=lambda: [Purse(7)]),
    ]
    for make in makers[:: -1 if backwards else 1]:
        make()
    app.input.bind("use", "e")
    app.world.set(app.camera, Transform3D())  # so that forward is -Z


def mirrored(app):
    define(app, backwards=True)


def serve(app):
    """Anything may be put anywhere but under the start."""
    server = net.server_of(app)
    server.replicate(Purse)
    server.on_join = lambda peer: app.world.spawn(
        vx.Player(can_crouch=True, can_fly=True), Purse, Transform3D(START)
    )
    server.on(Put, lambda peer, it: it.cell == (0, -1, 0) or app.voxels.set(*it.cell, it.value))


def yard(app):
    define(app)
    serve(app)
    app.voxels.fill(vx.Box((-20, -3, -20), (20, 0, 20)), app.blocks["stone"])
    for step in range(3):
        app.voxels.fill(vx.Box((4 + step, 0, -6), (9, 1 + step, 3)), app.blocks["stone"])


def hills(app, height=2, seed=3):
    stone, red = app.blocks["stone"], app.voxels.palette.add("#aa3311")

    def land(box):
        x, y, z = np.ogrid[tuple(map(slice, box.lo, box.hi))]
        return np.where(y < (x // 7 + z // 5) % height - 2, np.where((x + z) % 3, stone, red), 0)

    app.stream(land, radius=16, seed=seed, repeatable=True)


def names(app, box=YARD):
    """Return the cells as their roles' ids, which both sides share."""
    ids = np.array([0, *(hash(role.id) for role in app.voxels.palette)])
    return ids[app.voxels.read(box, load=True)]


def same_cells(one, other, box=YARD):
    return np.array_equal(names(one, box), names(other, box))


def place(app, entity):
    return app.world.get(entity, Transform3D).position.copy()


def player(app):
    return net.client_of(app).player


def peer_of(host, app):
    [peer] = [it for it in net.server_of(host).peers if it.name == net.client_of(app).name]
    return peer


def connection(app):
    """The client's end of the wire, for a test that sends what no client of ours would."""
    from tecs.net import Client

    return app.world.resources[Client]
