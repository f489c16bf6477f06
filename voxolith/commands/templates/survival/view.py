"""What the person at this machine sees and hears of the game, and the keys that they press."""

from functools import cache

import numpy as np
from creatures import MODEL_SCALE, Health
from items import HOTBAR, RECIPES, SLOTS, Inventory
from messages import Craft, Effect, MoveItems, OpenChest, Select
from players import REACH, Hand

import voxolith as vx
from tecs import ChildOf, Ephemeral, Name, RelativeTransform3D, Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Label3D, ModelNode, PointLight3D, models
from tecs.ui import Bar, Button, Column, Drop, Grid, Label, Panel, Row, Slot, Widget
from voxolith import net

HELP = "Hold the left button to dig, and start with a tree\nRight button builds and uses, E crafts"
GAIT = {"Idle": 0, "Walk": 1.5, "Run": 5}


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


class View:
    def __init__(self, app: vx.App, client: net.Client) -> None:
        self.app, self.world, self.client = app, app.world, client
        self.hero = models.load(app.assets / "art/hero.glb")
        self.others = app.world.new_query(vx.Player)
        self.bodies: dict[int, int] = {}
        self.icon = cache(self.new_icon)
        self.hotbar = [Slot(value=(None, slot), draggable=False) for slot in range(HOTBAR)]
        self.slots: list[Slot] = []  # of the open inventory. A value is an owner and an index.
        self.recipes: dict[str, Button] = {}
        self.shown: object = None
        self.health = Bar(20, maximum=20, color="#e5484d", height=10, name="health")
        self.progress = Bar(0, width=60, height=6, visible=False)
        self.held = Label("", align="center")
        app.ui.show(Column(self.held, self.health, Row(*self.hotbar, gap=4)), anchor="bottom")
        app.ui.show(Column(self.progress, padding=(0, 50, 0, 0)))
        app.hud.crosshair = True
        app.hud.text("help", HELP, font="Inter", seconds=30)
        app.world.set(app.camera, FirstPersonController(client.player))
        app.world.set(app.camera, PointLight3D("#ffcc88", intensity=0, range=12))
        client.on(Effect, self.play)
        client.on(OpenChest, lambda message: self.open_inventory(message.chest))
        for system in (self.read_keys, self.show_player, self.show_others):
            app.world.add_system(system, run_if=lambda: client.player is not None)

    def new_icon(self, name: str) -> object:
        if name in self.app.blocks:
            return self.app.blocks.icon(self.app.blocks[name])
        return self.app.assets / f"art/{name}.png" if name else None

    def play(self, effect: Effect) -> None:
        pitch = np.random.default_rng().uniform(0.9, 1.1)
        self.app.audio.play(f"art/{effect.sound}.wav", position=effect.position, pitch=pitch)
        if effect.value:
            vx.emit_chips(self.app, np.array(effect.position, int), effect.value)

    def read_keys(self, dt: float) -> None:
        keys, slot = self.app.input, self.world.get(self.client.player, Hand).slot
        chosen = [n for n in range(HOTBAR) if keys.pressed(f"raw-{n + 1}")]
        if turn := keys.pressed("next") - keys.pressed("previous"):
            chosen.append(slot + turn)
        if chosen:
            self.client.send(Select(chosen[0]))
        if keys.pressed("inventory"):
            self.open_inventory()

    def show_player(self, dt: float) -> None:
        world, player = self.world, self.client.player
        hand, eye = world.get(player, Hand), world.get(self.app.camera, Transform3D)
        hit = self.app.voxels.raycast(eye.position, eye.forward, REACH, liquids=False)
        vx.outline_block(self.app, hit)
        self.health.value = max(world.get(player, Health).points, 0)
        self.progress.value, self.progress.visible = max(hand.progress, 0), hand.progress > 0
        carried = world.get(player, Inventory)
        if (state := (hand.slot, *carried.names, *carried.counts)) != self.shown or self.slots:
            self.shown = state
            self.show_items(hand.slot)

    def show_items(self, chosen: int) -> None:
        own = self.world.get(self.client.player, Inventory)
        for slot in self.hotbar + self.slots:
            owner, index = slot.value
            inventory = own if owner is None else self.world.get(owner, Inventory) or Inventory()
            slot.icon, slot.count = self.icon(inventory.names[index]), inventory.counts[index]
            slot.tooltip = title(inventory.names[index])
            slot.selected = owner is None and index == chosen
        for name, button in self.recipes.items():
            button.enabled = own.can_craft(name)
        self.held.text = title(own.names[chosen])
        lamp = self.world.get_mut(self.app.camera, PointLight3D)
        lamp.intensity = 2 if own.names[chosen] == "torch" else 0

    def show_others(self, dt: float) -> None:
        """Each machine dresses the other players itself, as nobody sees their own body."""
        for other in self.others.entities().tolist():
            if other != self.client.player and not self.world.is_alive(self.bodies.get(other, 0)):
                place = ChildOf(other), RelativeTransform3D(scale=MODEL_SCALE)
                name = Label3D(self.world.get(other, Name), offset=(0, 2.1, 0))
                looks = ModelNode(self.hero, GAIT), name
                self.bodies[other] = self.world.spawn(*looks, *place, Ephemeral)
            elif other != self.client.player:
                speed = np.linalg.norm(self.world.get(other, vx.Character).velocity[::2])
                self.world.get(self.bodies[other], ModelNode).instance.set_blend(speed)

    def open_inventory(self, chest: int = 0) -> None:
        def grid(owner: int, name: str) -> Grid:
            slots = [
                Slot(value=(owner, n), on_drop=self.drop, name=f"{name} {n}") for n in range(SLOTS)
            ]
            self.slots += slots
            return Grid(*slots, columns=HOTBAR, gap=4)

        self.slots = []
        above = grid(chest, "chest") if chest else self.crafting()
        heading = Label("Chest" if chest else "Craft", bold=True)
        panel = Panel(heading, above, Label("Carried", bold=True), grid(self.client.player, "bag"))
        closing = ["inventory", "escape", "pad_b"]
        self.app.ui.show(panel, modal=True, close_on=closing, on_close=self.slots.clear)

    def crafting(self) -> Widget:
        for name, (count, parts) in RECIPES.items():
            needs = ", ".join(f"{needed} {title(part).lower()}" for part, needed in parts.items())
            self.recipes[name] = Button(
                f"{count} {title(name)}" if count > 1 else title(name),
                lambda name=name: self.client.send(Craft(name)),
                icon=self.icon(name),
                tooltip=f"From {needs}",
                name=f"craft {name}",
            )
        return Grid(*self.recipes.values(), columns=3, gap=4)

    def drop(self, drop: Drop) -> None:
        self.client.send(MoveItems(*drop.source.value, *drop.target.value, drop.count))
