"""The blocks, the land that is made of them, and day and night."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from items import Inventory

import voxolith as vx
from tecs import EntityKey, Phase, component
from tecs.gfx import Clouds, Moon, Stars
from voxolith import net
from voxolith.generators import Biome, Landscape, Ore, Scatter, Tree

SEED = 7
DAY_SECONDS = 600


@dataclass(frozen=True)
class Digging:
    """How a block comes out: each level of pickaxe halves the time."""

    seconds: float = 0.5
    pickaxe: int = 0  # the level without which it drops nothing
    drops: str | None = None  # by default, itself


@component(name="game.Clock")
class Clock:
    hour: float = 8.0


def add_blocks(app: vx.App) -> None:
    def add(name: str, digging: Digging, image: str = "", top: str = "", **options: Any) -> None:
        side, end = (
            app.assets / f"art/{file}.png" for file in (image or name, top or image or name)
        )
        texture = vx.RoleTexture(side, top=end, bottom=end)
        app.blocks.add(name, texture=texture, data=digging, **options)

    ripples = vx.RoleTexture(app.assets / "art/water.png", frames=16)
    wet = {"opacity": 0.7, "roughness": 0.15, "light_filter": 1}
    water = app.blocks.add("water", texture=ripples, liquid=vx.Liquid(renews=True), **wet)
    add("grass", Digging(drops="dirt"), "grass_side", top="grass_top")
    add("dirt", Digging())
    add("sand", Digging(), falls=True)
    add("snow", Digging(0.2))
    add("stone", Digging(2, drops="cobbles"))
    add("cobbles", Digging(2))
    add("coal_ore", Digging(3, drops="coal"))
    add("iron_ore", Digging(4, pickaxe=1, drops="iron"))
    add("log", Digging(1.2), "log_side", top="log_end", states={"axis": ["y", "x", "z"]})
    add("leaves", Digging(0.15), cutout=True)
    add("needles", Digging(0.15), cutout=True)
    add("cactus", Digging())
    add("planks", Digging(0.8))
    add("stairs", Digging(0.8), "planks", shape="stairs", floods=water)
    add("door", Digging(0.8), shape="door")
    add("chest", Digging(1), "chest_side", top="chest_top", components=lambda: [Inventory()])
    for plant in ("tall_grass", "poppy", "berries"):
        add(plant, Digging(0), shape="cross", sway=0.08)
    model = vx.entity_from_vox(app.assets / "art/torch.vox").model
    torch = vx.EntityModel.from_array(
        np.pad(model.to_array(), ((0, 0), (0, 4), (0, 0))), model.roles
    )
    app.blocks.add("torch", shape=torch, solid=False, light=(14, 12, 9), data=Digging(0))
    for name in ("tall_grass", "poppy", "berries"):
        app.blocks.on_neighbor_changed(app.blocks[name], partial(uproot, app.voxels))


def uproot(voxels: vx.BrickWorld, event: vx.BlockEvent) -> None:
    hanging = voxels.get_many(event.cells - (0, 1, 0)) == 0
    voxels.set_many(event.cells[hanging], 0)


def add_land(app: vx.App, horizon: int | None) -> Landscape:
    add_blocks(app)
    blocks = app.blocks
    sand, snow = blocks["sand"], blocks["snow"]
    oaks = Scatter(Tree(blocks["log"], blocks["leaves"]), spacing=8, chance=0.8, clumping=0.5)
    firs = replace(
        oaks, entities=Tree(blocks["log"], blocks["needles"], shape="cone", height=(8, 14))
    )
    cacti = Scatter(Tree(blocks["cactus"], height=(2, 4)), spacing=18)
    meadow = {blocks["tall_grass"]: 0.08, blocks["poppy"]: 0.01, blocks["berries"]: 0.002}
    green = partial(Biome, surface=blocks["grass"], soil=blocks["dirt"], bed=sand, plants=meadow)
    biomes = [
        Biome("snow", snow, soil=snow, temperature=(0, 0.12)),
        Biome("beach", sand, soil=sand, altitude=(-np.inf, 1)),
        Biome("desert", sand, soil=sand, temperature=(0.68, 1), moisture=(0, 0.4), scatter=cacti),
        green("taiga", temperature=(0, 0.4), hills=20, scatter=firs),
        green("forest", moisture=(0.52, 1), hills=24, scatter=oaks),
        green("plains", scatter=replace(oaks, spacing=18, clumping=0.3)),
    ]
    ores = [
        Ore(blocks["coal_ore"], depth=(2, 80), size=12, rarity=1200),
        Ore(blocks["iron_ore"], depth=(10, 96), size=7, rarity=1600),
    ]
    materials = {"rock": blocks["stone"], "water": blocks["water"]}
    land = Landscape(app.voxels.palette, seed=SEED, biomes=biomes, ores=ores, **materials)
    app.voxels.enable_light()
    app.stream(land, radius=96, horizon=horizon)
    return land


def hour_of(app: vx.App) -> float:
    clock = app.world.get(app.world.by_key("clock") or 0, Clock)
    return 17.0 if clock is None else clock.hour  # the main menu has the evening's light


def is_night(app: vx.App) -> bool:
    return not 6 < hour_of(app) < 17.7


def add_sky(app: vx.App) -> None:
    app.lighting.min_light = 0.01

    def show_hour(dt: float) -> None:
        hour = hour_of(app)
        if abs((app.lighting.time_of_day or 0) - hour) > 0.005:
            app.lighting.time_of_day = hour

    app.lighting.stars, app.lighting.moon, app.lighting.clouds = Stars(), Moon(), Clouds()
    app.world.add_system(show_hour)


def run_clock(app: vx.App) -> None:
    """On the server, after any saved game has been loaded."""
    world = app.world
    entity = world.by_key("clock") or world.spawn(Clock, EntityKey("clock"), net.Replicated)

    def pass_time(dt: float) -> None:
        world.set(entity, Clock((hour_of(app) + dt * 24 / DAY_SECONDS) % 24))

    world.add_system(pass_time, phase=Phase.FIXED_UPDATE)
