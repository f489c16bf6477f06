"""What a player's clicks and requests do. These rules run on the server, for every player alike."""

import math

import items
import numpy as np
from creatures import Creatures, Health
from items import FOOD, HOTBAR, PICKAXES, SLOTS, Inventory
from messages import Craft, Effect, MoveItems, OpenChest, Select

import voxolith as vx
from tecs import DVec3, Name, Phase, Transform3D, component
from voxolith import net

REACH, EYE = 5.0, (0, 1.62, 0)


@component(name="game.Hand")
class Hand:
    slot: int = 0
    cell: DVec3 = (0, 0, 0)  # that is being dug
    progress: float = 0.0  # from 0 to 1; below 0 it rests


class Players:
    def __init__(self, app: vx.App, server: net.Server, creatures: Creatures) -> None:
        self.app, self.world, self.server, self.creatures = app, app.world, server, creatures
        server.on_join = self.welcome
        server.on(Select, self.select)
        server.on(Craft, self.craft)
        server.on(MoveItems, self.move_items)
        app.world.add_system(self.act, phase=Phase.FIXED_UPDATE)

    def welcome(self, peer: net.Peer) -> int:
        inventory = Inventory()
        inventory.add("torch", 8)
        body = vx.Player(can_crouch=True), Transform3D(self.creatures.home)
        return self.world.spawn(*body, Name(peer.name), inventory, Hand, Health)

    def select(self, peer: net.Peer, message: Select) -> None:
        self.world.set(peer.entity, Hand(message.slot % HOTBAR))

    def craft(self, peer: net.Peer, message: Craft) -> None:
        self.world.get_mut(peer.entity, Inventory).craft(message.name)

    def move_items(self, peer: net.Peer, message: MoveItems) -> None:
        """A client can ask for anything, so all of it is checked."""
        source, target = (self.within_reach(peer, e) for e in (message.source, message.target))
        if source and target and {message.start, message.end} <= set(range(SLOTS)):
            items.move(source, message.start, target, message.end, max(message.count, 0))

    def within_reach(self, peer: net.Peer, owner: int) -> Inventory | None:
        if owner != peer.entity and not self.world.has(owner, vx.BlockEntity):
            return None
        here, there = (self.world.get(e, Transform3D).position for e in (peer.entity, owner))
        return self.world.get_mut(owner, Inventory) if math.dist(here, there) < REACH + 3 else None

    def act(self, dt: float) -> None:
        for peer in self.server.peers:
            if peer.input.down("dig") or peer.input.pressed("dig"):
                self.strike(peer, dt)
            elif peer.input.pressed("use"):
                self.use(peer)
            elif self.world.get(peer.entity, Hand).progress:
                self.world.get_mut(peer.entity, Hand).progress = 0

    def eye(self, peer: net.Peer) -> np.ndarray:
        character = self.world.get(peer.entity, vx.Character)
        rise = np.multiply(EYE, character.box_height / character.height)
        return self.world.get(peer.entity, Transform3D).position + rise

    def held(self, peer: net.Peer) -> str:
        return self.world.get(peer.entity, Inventory).names[self.world.get(peer.entity, Hand).slot]

    def strike(self, peer: net.Peer, dt: float) -> None:
        eye, look, pickaxe = self.eye(peer), peer.input.look, PICKAXES.get(self.held(peer), 0)
        met = self.app.physics.raycast(eye, look, 3, ignore=[peer.entity])
        if met and self.world.has(met.entity, Health) and not self.world.has(met.entity, vx.Player):
            if peer.input.pressed("dig"):
                self.creatures.hurt(met.entity, 2 + 1.5 * pickaxe, peer.entity)
        elif hit := self.app.voxels.raycast(eye, look, REACH, liquids=False):
            hand, digging = self.world.get_mut(peer.entity, Hand), self.app.blocks[hit.value].data
            if tuple(hand.cell) != hit.cell:
                hand.cell, hand.progress = hit.cell, min(hand.progress, 0)
            hand.progress += dt * 2**pickaxe / max(digging.seconds, 0.1)
            if hand.progress >= 1:
                hand.progress = -0.3
                self.dig_out(peer, hit, has_tool=pickaxe >= digging.pickaxe)

    def dig_out(self, peer: net.Peer, hit: vx.RayHit, *, has_tool: bool) -> None:
        block, inventory = self.app.blocks[hit.value], self.world.get_mut(peer.entity, Inventory)
        if has_tool:
            inventory.add(block.data.drops or block.name)
        if block.name == "chest":
            contents = self.world.get(self.app.blocks.entity_at(*hit.cell), Inventory)
            for name, count in zip(contents.names, contents.counts, strict=True):
                inventory.add(name, count)
        self.app.voxels.set(*hit.cell, 0)
        self.server.send(Effect("dig", hit.cell, hit.value))

    def use(self, peer: net.Peer) -> None:
        blocks, eye, held = self.app.blocks, self.eye(peer), self.held(peer)
        inventory, health = (self.world.get_mut(peer.entity, kind) for kind in (Inventory, Health))
        hit = self.app.voxels.raycast(eye, peer.input.look, REACH, liquids=False)
        if hit and hit.value in blocks["door"]:
            swung = blocks.with_state(hit.value, open=not blocks.state(hit.value)["open"])
            self.app.voxels.set(*hit.cell, swung)
            self.server.send(Effect("build", hit.cell))
        elif hit and hit.value in blocks["chest"]:
            peer.send(OpenChest(blocks.entity_at(*hit.cell)))
        elif held == "bow" and inventory.total("arrow"):
            inventory.remove("arrow")
            self.creatures.shoot(peer.entity, eye, np.array(peer.input.look))
        elif held in FOOD and health.points < 20:
            inventory.remove(held)
            health.points = min(health.points + FOOD[held], 20)
        elif hit and held in blocks and self.build(peer, hit, blocks[held]):
            inventory.take(self.world.get(peer.entity, Hand).slot, 1)

    def build(self, peer: net.Peer, hit: vx.RayHit, block: vx.Block) -> bool:
        blocks, voxels = self.app.blocks, self.app.voxels
        cell = np.add(hit.cell, 0 if hit.value in blocks["tall_grass"] else hit.normal)
        room = vx.Box(cell, cell + (1, 2 if block.name == "door" else 1, 1))
        there = voxels.read(room)
        is_free = (there == 0) | blocks["water"].mask(there) | blocks["tall_grass"].mask(there)
        if not is_free.all() or (block.name != "torch" and len(vx.characters_in(self.world, room))):
            return False
        voxels.set(*cell, blocks.state_to_place(block, hit, peer.input.look, self.eye(peer)))
        self.server.send(Effect("build", tuple(cell)))
        return True
