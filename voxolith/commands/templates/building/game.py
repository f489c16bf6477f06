"""A first-person building game in an endless world."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Time, Transform3D, component
from tecs.cameras import FirstPersonController
from tecs.gfx import Fog, Moon, PointLight3D, Stars
from tecs.ui import Button, Label, Panel, Row, Settings, Slot
from voxolith import generators

NAME = "{{name}}"
REACH = 8  # cells
DAY = 600  # seconds


def add_land(app: vx.App) -> generators.Terrain:
    terrain = generators.Terrain(app.voxels.palette, seed=7)
    app.stream(terrain, radius=96)
    app.lighting.fog = Fog(60, 96)
    return terrain


def add_player(app: vx.App, ground: int) -> int:
    player = app.world.spawn(vx.Player(speed=4.5), Transform3D((0.5, ground, 0.5)))
    app.world.set(app.camera, Transform3D(), FirstPersonController(player))
    app.hud.crosshair = True
    app.hud.text("help", "WASD walk, Space jump\nLeft click dig, right build, middle pick")
    return player


def add_blocks(app: vx.App) -> list[vx.Block]:
    stick = ((0.42, 0, 0.42), (0.58, 0.6, 0.58))
    blocks = app.blocks
    return [
        blocks.add("brick", color="#b5533c"),
        blocks.add("stairs", color="#8a6a42", shape="stairs"),
        blocks.add("glass", color="#bfe3f2", opacity=0.35, roughness=0.1),
        blocks.add(
            "torch", color="#ffb84a", shape=[stick], solid=False, emission=3, light=(14, 12, 9)
        ),
    ]


@component
class Hand:
    holding: vx.CellValue


def add_building(app: vx.App, first: vx.Block) -> None:
    app.world.set(app.camera, Hand(first))
    app.input.bind("dig", "mouse1", "pad_rtrigger")
    app.input.bind("build", "mouse3", "pad_ltrigger")
    app.input.bind("pick", "mouse2", "pad_x")

    def dig_and_build(dt: float) -> None:
        eye = app.world.get(app.camera, Transform3D)
        hit = app.voxels.raycast(eye.position, eye.forward, REACH, liquids=False)
        if hit and app.input.pressed("dig"):
            app.voxels.set(*hit.cell, 0)
        elif hit and app.input.pressed("pick"):
            app.world.set(app.camera, Hand(hit.value))
        elif hit and app.input.pressed("build"):
            cell = np.add(hit.cell, hit.normal)
            value = app.world.get(app.camera, Hand).holding
            if value in app.blocks:
                value = app.blocks.state_to_place(value, hit, eye.forward, eye.position)
            if len(vx.characters_in(app.world, vx.Box(cell, cell + 1))) == 0:
                app.voxels.set(*cell, value)

    app.world.add_system(dig_and_build, phase=Phase.UPDATE)


def add_hotbar(app: vx.App, blocks: list[vx.Block]) -> None:
    slots = [Slot(app.blocks.icon(block), 1, draggable=False) for block in blocks]
    app.ui.show(Row(*slots, gap=4), anchor="bottom")
    for number in range(1, len(blocks) + 1):
        app.input.bind(f"slot_{number}", f"raw-{number}")
    app.input.bind("next_slot", "wheel_down", "pad_dpad_right")

    def choose(dt: float) -> None:
        chosen = next((index for index, slot in enumerate(slots) if slot.selected), -1)
        if app.input.pressed("next_slot"):
            app.world.set(app.camera, Hand(blocks[(chosen + 1) % len(blocks)]))
        for index, block in enumerate(blocks):
            if app.input.pressed(f"slot_{index + 1}"):
                app.world.set(app.camera, Hand(block))
        holding = app.world.get(app.camera, Hand).holding
        for slot, block in zip(slots, blocks, strict=True):
            slot.selected = holding in block

    app.world.add_system(choose)


def add_light(app: vx.App) -> None:
    app.voxels.enable_light()
    app.world.set(app.camera, PointLight3D("#ffcc88", intensity=1.2, range=12))
    app.lighting.stars = Stars()
    app.lighting.moon = Moon()

    def pass_the_day(dt: float) -> None:
        days = app.world.resources[Time].elapsed / DAY
        app.lighting.time_of_day = 9 + 24 * days

    app.world.add_system(pass_the_day)


def add_menu(app: vx.App, folder: Path) -> None:
    def fit_fog() -> None:
        app.lighting.fog = Fog(0.6 * settings.view_distance, settings.view_distance)

    actions = ["dig", "build", "pick", "jump", "sprint"]
    settings = Settings(app, folder / "settings.json", actions=actions, on_change=fit_fog)
    fit_fog()
    app.input.bind("pause", "escape", "pad_start")

    def pause(dt: float) -> None:
        if app.input.pressed("pause"):
            buttons = Panel(
                Label("Paused", size=24, bold=True, align="center"),
                Button("Resume", lambda: menu.close(), primary=True),
                Button("Settings", settings.show),
                Button("Quit", app.quit),
                width=260,
            )
            menu = app.ui.show(buttons, modal=True, pause=True, close_on=["pause", "pad_b"])

    app.world.add_system(pause)


def build(app: vx.App) -> int:
    """Set the game up, and return the player."""
    blocks = add_blocks(app)
    add_light(app)
    terrain = add_land(app)
    add_building(app, blocks[0])
    add_hotbar(app, blocks)
    return add_player(app, terrain.height(0, 0))


if __name__ == "__main__":
    with vx.App(title=NAME, assets=Path(__file__).parent) as app:
        build(app)
        save = vx.user_folder(NAME) / "world.vxw"
        if save.exists():
            app.load(save, remap=True)
        add_menu(app, save.parent)
        app.autosave(save)
        app.warm_up()
        app.run()
