"""A first-person building game in an endless world, which is saved as you play."""

import math
from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Disabled, EntityKey, Phase, Time, Transform3D, component
from tecs.cameras import FirstPersonController, ThirdPersonController
from tecs.gfx import Fog, ModelNode, models
from voxolith import Character, generators

ASSETS = Path(__file__).resolve().parent.parent / "assets"
SAVE, AUTOSAVE_SECONDS = Path("sandbox.vxw"), 60
HELP = """WASD walk, Space jump, Shift run, V view
Left click dig, right click build
1-6 or wheel choose, R turn, Z undo
F5 save, F9 load, Esc free the mouse"""
ACTIONS = {"dig": ("mouse1", "pad_rtrigger"), "build": ("mouse3", "pad_ltrigger")}
ACTIONS |= {"next": ("wheel_down", "pad_rshoulder"), "previous": ("wheel_up", "pad_lshoulder")}
ACTIONS |= {"turn": ("r", "pad_x"), "undo": ("z", "pad_b"), "view": ("v", "pad_y")}
ACTIONS |= {"save": ("f5",), "load": ("f9",)}


@component(name="sandbox.Wanderer")
class Wanderer:
    heading: float = 0.0


def block(name: str, color: str, **material: float) -> vx.Entity:
    edged = vx.RoleTexture(np.pad(np.full((14, 14), 255), 1, constant_values=205))
    role = vx.Role(name, color, material=vx.RoleMaterial(**material), texture=edged)
    return vx.Entity(name, "block", vx.EntityModel.from_array(np.ones((1, 1, 1), int), [role]))


class Sandbox:
    def __init__(self, app: vx.App) -> None:
        app.world.observe(vx.AutosaveFailed, lambda event: self.complain(event.error))
        self.app = app
        self.chosen = 0
        self.orientation = 0
        self.edits = []
        self.items = {
            "Brick": block("brick", "#b5533c"),
            "Plank": block("plank", "#c99a5b"),
            "Glass": block("glass", "#bfe3f0", opacity=0.4),
            "Lamp": block("lamp", "#ffd27a", emission=1),
            "Tree": generators.broadleaf_tree(3, height=9, foliage="blossom"),
            "House": generators.house(width=9),
        }

    def play(self, dt: float) -> None:
        app, input = self.app, self.app.input
        step = input.pressed("next") - input.pressed("previous")
        numbers = [i for i in range(len(self.items)) if input.pressed(f"raw-{i + 1}")]
        self.chosen = numbers[0] if numbers else (self.chosen + step) % len(self.items)
        self.orientation = (self.orientation + input.pressed("turn")) % 8
        names = [f"[{n}]" if i == self.chosen else n for i, n in enumerate(self.items)]
        app.hud.text("items", "   ".join(names), anchor="bottom", size=max(app.size[1] // 32, 12))
        self.aim(list(self.items.values())[self.chosen])
        if input.pressed("undo") and self.edits:
            self.edits.pop().undo()
        try:
            if input.pressed("save"):
                app.save(SAVE)
                app.hud.text("note", f"Saved {SAVE}", anchor="top_right", seconds=3)
            if input.pressed("load"):
                app.load(SAVE, remap=True)
                self.edits.clear()
                app.hud.text("note", f"Loaded {SAVE}", anchor="top_right", seconds=3)
        except vx.AssetError as error:
            self.complain(error)

    def complain(self, error: Exception) -> None:
        self.app.hud.text("note", str(error), anchor="top_right", color="#ff9080")

    def show_player(self, dt: float) -> None:
        app, world, player = self.app, self.app.world, self.app.world.by_key("player")
        body = world.get(player, ModelNode)
        if app.input.pressed("view") and body:
            world.remove(player, ModelNode)
            world.set(app.camera, FirstPersonController(player))
        elif app.input.pressed("view"):
            world.set(player, ModelNode(models.load(ASSETS / "hero.glb")))
            world.set(app.camera, ThirdPersonController(player, shoulder=0.8, avoid_meshes=False))
        elif body:
            clip = "Run" if world.get(player, Character).walk.any() else "Idle"
            if body.clip != clip:
                body.instance.play(clip, fade=0.15)

    def aim(self, item: vx.Entity) -> None:
        """Preview the item on the face under the crosshair, and dig or build there."""
        app, world, ghost = self.app, self.app.world, self.app.world.by_key("ghost")
        eye, reach = world.get(app.camera, Transform3D), 12 if item.kind == "block" else 40
        hit = app.voxels.raycast(eye.position, eye.forward, reach, liquids=False)
        world.set(ghost, Disabled)
        if hit is None:
            return
        cell = np.add(hit.cell, hit.normal)
        preview = vx.instance_transform(item, cell, self.orientation)
        world.set(ghost, vx.VoxelInstance(item, ghost=True), preview)
        free = len(vx.characters_in(world, vx.Box(cell, cell + 1))) == 0
        if free:
            world.remove(ghost, Disabled)
        dig = app.input.pressed("dig")
        if dig or (free and app.input.pressed("build")):
            with app.voxels.record() as edit:
                if dig:
                    app.voxels.set(*hit.cell, 0)
                else:
                    app.voxels.stamp(item, cell, self.orientation)
            self.edits.append(edit)
            app.audio.play(ASSETS / ("dig.wav" if dig else "build.wav"), position=cell + 0.5)


def build(app: vx.App) -> None:
    world, terrain = app.world, generators.Terrain(app.voxels.palette, seed=7)
    app.stream(terrain, radius=112)
    app.lighting.fog = Fog(70, 112)

    def standing(x: float, z: float, scale: float) -> Transform3D:
        return Transform3D((x, terrain.height(math.floor(x), math.floor(z)), z), scale=(scale,) * 3)

    player = world.spawn(vx.Player, standing(0.5, 0.5, 0.225), EntityKey("player"))
    world.set(
        app.camera, Transform3D.looking_at((0, 1, 0), (0, 0, -9)), FirstPersonController(player)
    )
    world.spawn(EntityKey("ghost"))
    for i, name in enumerate(("hero.glb", "knight.glb")):
        person = ModelNode(models.load(ASSETS / name), clip="Walk")
        world.spawn(person, Character, Wanderer(i - 0.5), standing(5 * i - 2.5, -6.5, 0.225))
    for i, species in enumerate(("sheep", "pig", "cow", "sheep", "pig")):
        animal = vx.VoxelInstance(generators.animal(i, species=species)), vx.VoxelAnimation("Walk")
        body = Character(width=0.9, height=1.2)
        world.spawn(*animal, body, Wanderer(i * 2), standing(3 * i - 4.5, -8.5 - i % 2, 0.08))
    wanderers = world.new_query(Wanderer, Character)

    def wander(dt: float) -> None:
        for herd in wanderers:
            heading, body = herd.get_mut(Wanderer).heading, herd.get_mut(Character)
            heading += dt * (
                0.2 + 0.5 * np.sin(world.resources[Time].elapsed / 3 + herd.entities % 7)
            )
            body.walk[:, 0], body.walk[:, 2] = 0.8 * np.sin(heading), 0.8 * np.cos(heading)
            body.jump = body.in_liquid
            at = herd.get_mut(Transform3D)
            at.face(at.position + body.walk)

    for action, controls in ACTIONS.items():
        app.input.bind(action, *controls)
    world.add_system(wander, phase=Phase.FIXED_UPDATE)
    game = Sandbox(app)
    world.add_system(game.play, phase=Phase.UPDATE)
    world.add_system(game.show_player, phase=Phase.UPDATE)
    app.hud.text("help", HELP, size=max(app.size[1] // 45, 9))
    app.hud.crosshair = True


if __name__ == "__main__":
    with vx.App(title="Sandbox", assets=ASSETS) as app:
        build(app)
        if SAVE.exists():
            app.load(SAVE, remap=True)
        app.autosave(SAVE, AUTOSAVE_SECONDS)
        app.warm_up()
        app.run()
