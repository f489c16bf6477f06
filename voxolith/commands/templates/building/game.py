"""A first-person building game in an endless world."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import Phase, Transform3D, component
from tecs.cameras import FirstPersonController
from tecs.gfx import Fog, PointLight3D
from voxolith import generators

NAME = "{{name}}"
REACH = 8  # cells


def add_land(app: vx.App) -> generators.Terrain:
    terrain = generators.Terrain(app.voxels.palette, seed=7)
    app.voxels.enable_light()
    app.stream(terrain, radius=96)
    app.lighting.fog = Fog(60, 96)
    return terrain


def add_player(app: vx.App, ground: int) -> int:
    player = app.world.spawn(vx.Player(speed=4.5), Transform3D((0.5, ground, 0.5)))
    app.world.set(app.camera, Transform3D(), FirstPersonController(player))
    app.world.set(app.camera, PointLight3D("#ffcc88", intensity=1.2, range=12))
    app.hud.crosshair = True
    app.hud.text("help", "WASD walk, Space jump\nLeft click dig, right build, middle pick")
    return player


@component
class Hand:
    holding: vx.CellValue


def add_building(app: vx.App) -> None:
    brick = app.voxels.palette.add(vx.Role("brick", "#b5533c"))
    app.world.set(app.camera, Hand(brick))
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
            if len(vx.characters_in(app.world, vx.Box(cell, cell + 1))) == 0:
                app.voxels.set(*cell, app.world.get(app.camera, Hand).holding)

    app.world.add_system(dig_and_build, phase=Phase.UPDATE)


def build(app: vx.App) -> int:
    """Set the game up, and return the player."""
    terrain = add_land(app)
    add_building(app)
    return add_player(app, terrain.height(0, 0))


if __name__ == "__main__":
    with vx.App(title=NAME, assets=Path(__file__).parent) as app:
        build(app)
        save = vx.user_folder(NAME) / "world.vxw"
        if save.exists():
            app.load(save, remap=True)
        app.autosave(save)
        app.warm_up()
        app.run()
