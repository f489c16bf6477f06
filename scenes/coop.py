"""Friends dig, build and blast in one world, which runs alone, as a host or as a server.

python scenes/coop.py                              alone
python scenes/coop.py --host --bind 0.0.0.0        as a host who plays
voxolith serve scenes/coop.py --assets assets      with no graphics
python scenes/coop.py --join HOST:24800 --name Ada
"""

import argparse
import math
from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Transform3D, component
from tecs.cameras import ThirdPersonController
from tecs.gfx import Fog, Label3D, ModelNode, models
from voxolith import generators, net

ASSETS = Path(__file__).resolve().parent.parent / "assets"
HELP = "WASD walk, left click dig, right build, 1-5 choose, B blast"
REACH, EYES, SCALE, RADIUS = 8, 1.62, 0.225, 96


@net.message
class Edit:
    cell: tuple[int, int, int]
    value: vx.CellValue  # each side has its own numbers, and this one is translated


@net.message
class News:
    text: str


@component(name="coop.Score")
class Score:
    edits: int = 0


def add_land(app: vx.App) -> tuple[generators.Terrain, list[vx.Block]]:
    """Both sides do this, so only what the players change is ever sent."""
    add, textures = app.blocks.add, ASSETS / "blocks"
    materials = [
        add("planks", texture=textures / "planks.png"),
        add("cobbles", texture=textures / "cobbles.png"),
        add("glass", color="#bfe3f0", opacity=0.4),
        add("sand", texture=textures / "sand.png", falls=True),
        add("water", color="#3070c0", opacity=0.6, liquid=vx.Liquid()),
    ]
    terrain = generators.Terrain(app.voxels.palette, seed=7)
    app.stream(terrain, radius=RADIUS)
    app.input.bind("dig", "mouse1", "pad_rtrigger")
    app.input.bind("build", "mouse3", "pad_ltrigger")
    app.input.bind("blast", "b", "pad_x")
    return terrain, materials


def rule(app: vx.App, server: net.Server, terrain: generators.Terrain, allowed: set[int]) -> None:
    """The server's half: it decides everything."""
    world = app.world

    def ground(x: float, z: float) -> tuple[float, float, float]:
        return x, terrain.height(math.floor(x), math.floor(z)), z

    def welcome(peer: net.Peer) -> int:
        count = len(server.peers)
        return world.spawn(
            vx.Player,
            Score,
            Transform3D(ground(2.5 - 2 * count, 2.5 - 2 * count), scale=(SCALE,) * 3),
            ModelNode(models.load(ASSETS / ("hero.glb" if count % 2 else "knight.glb")), "Idle"),
            Label3D(peer.name, offset=(0, 2.1, 0)),
        )

    def edit(peer: net.Peer, message: Edit) -> None:
        """Anything may be asked for. What is not done here is undone on the client."""
        eyes = world.get(peer.entity, Transform3D).position + (0, EYES, 0)
        if math.dist(eyes, message.cell) <= REACH + 2 and message.value in allowed:
            app.voxels.set(*message.cell, message.value)
            world.get_mut(peer.entity, Score).edits += 1

    def act(dt: float) -> None:
        for peer in server.peers:
            body = world.get(peer.entity, ModelNode)
            clip = "Run" if world.get(peer.entity, vx.Character).walk.any() else "Idle"
            if body.clip != clip:
                body.instance.play(clip, fade=0.15)
            if peer.input.pressed("blast"):
                eyes = world.get(peer.entity, Transform3D).position + (0, EYES, 0)
                if hit := app.voxels.raycast(eyes, peer.input.look, 3 * REACH, liquids=False):
                    vx.blast(app, np.add(hit.cell, 0.5), 2.5)

    def greet(event: net.PeerJoined) -> None:
        server.send(News(f"{event.peer.name} is {'back' if event.returning else 'here'}"))
        for sheep in flock:
            sheep.get_mut(vx.NavAgent).target = event.peer.entity

    server.replicate(Score)
    server.on_join = welcome
    server.on(Edit, edit)
    world.observe(net.PeerJoined, greet)
    world.observe(net.PeerLeft, lambda event: server.send(News(f"{event.peer.name} has left")))
    world.add_system(act, phase=Phase.FIXED_UPDATE)
    app.physics.settle_after = 3.0
    app.voxels.stamp(generators.house(width=9), np.floor(ground(-9, -14)).astype(int))
    flock = world.new_query(vx.NavAgent)
    for i in range(3):
        world.spawn(
            vx.NavAgent(speed=2, stop_distance=4),
            vx.Character(width=0.9, height=1.2),
            vx.VoxelInstance(generators.animal(i, species="sheep")),
            vx.VoxelAnimation("Walk"),
            Transform3D(ground(2.5 + 2 * i, -6.5 - i), scale=(0.08,) * 3),
            net.Replicated,
        )


def play(app: vx.App, client: net.Client, materials: list[vx.Block]) -> None:
    """The player's half: it shows the game, and asks for changes."""
    world, input, chosen = app.world, app.input, materials[0]

    def ask(cell: np.ndarray, value: int) -> None:
        if not net.is_server(app):
            app.voxels.set(*cell, value)  # a prediction, so that it shows at once
        client.send(Edit(tuple(cell.tolist()), value))

    def aim(dt: float) -> None:
        nonlocal chosen
        if not (client.connected and client.player):
            app.hud.text("status", client.error or "Connecting ...", anchor="bottom")
            return
        for number, block in enumerate(materials, 1):
            chosen = block if input.pressed(f"raw-{number}") else chosen
        edits = world.get(client.player, Score).edits
        status = f"{chosen.name}   {edits} edits   {client.rtt * 1000:.0f} ms"
        app.hud.text("status", status, anchor="bottom", size=max(app.size[1] // 32, 10))
        camera = world.get(app.camera, Transform3D)
        hit = app.voxels.raycast(camera.position, camera.forward, REACH + 4, liquids=False)
        if hit and input.pressed("dig"):
            ask(np.array(hit.cell), 0)
        elif hit and input.pressed("build"):
            cell = np.add(hit.cell, hit.normal)
            if len(vx.characters_in(world, vx.Box(cell, cell + 1))) == 0:
                ask(cell, int(chosen))

    small = max(app.size[1] // 45, 9)
    client.on(
        News,
        lambda news: app.hud.text("news", news.text, anchor="bottom_right", size=small, seconds=4),
    )
    world.add_system(aim)
    follower = ThirdPersonController(distance=4, shoulder=0.8, avoid_meshes=False)
    world.set(app.camera, Transform3D.looking_at((0, 2, 0), (-1, 0, -9)), follower)
    app.lighting.fog = Fog(60, RADIUS)
    app.hud.text("help", HELP, size=small)
    app.hud.crosshair = True


def build(app: vx.App) -> None:
    terrain, materials = add_land(app)
    if server := net.server_of(app):
        rule(app, server, terrain, {0, *materials})
    if client := net.client_of(app):
        play(app, client, materials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--host", action="store_true", help="let others join, on port 24800")
    parser.add_argument("--bind", help="0.0.0.0 lets other machines in")
    parser.add_argument("--join", metavar="HOST:PORT")
    parser.add_argument("--name", default="player")
    parser.add_argument("--password")
    given, folder = parser.parse_args(), vx.user_folder("voxolith-coop")
    with vx.App(title="Co-op", assets=ASSETS) as app:
        app.warm_up()
        if given.join:
            net.join(app, given.join, name=given.name, password=given.password, identity=folder)
        else:
            net.client_of(app, name=given.name)
        build(app)
        if not given.join:
            if (folder / "world.vxw").exists():
                app.load(folder / "world.vxw", remap=True)
            app.autosave(folder / "world.vxw")
        if given.host:
            net.host(app, port=24800, bind=given.bind, password=given.password, identity=folder)
        app.run()
