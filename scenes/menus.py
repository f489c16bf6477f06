"""A hotbar (1 to 6), an inventory (I) and a pause menu (Escape), for mouse, keys and gamepad."""

from functools import partial
from pathlib import Path

import numpy as np

import tecs
import voxolith as vx
from tecs.ui import Bar, Button, Column, Drop, Grid, Label, Panel, Row, Settings, Slot

COLORS = {"Grass": "#6a9f4b", "Stone": "#8b8d94", "Brick": "#b0543c", "Sand": "#dfcb90"}
COLUMNS = 6


def icon(color: str) -> np.ndarray:
    grain = np.random.default_rng(1).uniform(0.75, 1, (8, 8, 1))
    return (grain * list(bytes.fromhex(color[1:]))).astype(np.uint8)


def build(app: vx.App, folder: Path = Path()) -> None:
    for step, color in enumerate(COLORS.values()):
        reach = 12 - 3 * step
        app.voxels.fill(
            vx.Box((-reach, step, -reach), (reach, step + 1, reach)), app.voxels.palette.add(color)
        )
    app.frame_all()

    # The game owns the items, and the slots only show them.
    items = {0: ("Grass", 12), 1: ("Stone", 40), 2: ("Brick", 1), 8: ("Sand", 7), 9: ("Stone", 9)}
    icons = {name: icon(color) for name, color in COLORS.items()}

    def show_items() -> None:
        for slot in (*hotbar, *bag):
            name, slot.count = items.get(slot.value, (None, 0))
            slot.icon, slot.tooltip = icons.get(name), name

    def move(drop: Drop) -> None:
        source, target = drop.source.value, drop.target.value
        name, had = items.pop(source)
        other, there = items.get(target, (name, 0))
        if other != name:
            items[source], items[target] = (other, there), (name, had)
        else:
            items[target] = name, there + drop.count
            if had > drop.count:
                items[source] = name, had - drop.count
        show_items()

    def select(index: int) -> None:
        for slot in hotbar:
            slot.selected = slot.value == index

    hotbar = [Slot(value=i, draggable=False, on_click=partial(select, i)) for i in range(COLUMNS)]
    bag = [Slot(value=i, name=f"bag {i}", on_drop=move) for i in range(3 * COLUMNS)]
    show_items()
    select(0)
    health = Bar(15, maximum=20, color="#e5484d")
    app.ui.show(Column(health, Row(*hotbar, gap=4), gap=6), anchor="bottom")

    inventory = Panel(
        Label("Inventory", size=20, bold=True),
        Grid(*bag[COLUMNS:], columns=COLUMNS, gap=4),
        Row(*bag[:COLUMNS], gap=4),
        gap=14,
    )
    app.input.bind("inventory", "raw-i", "pad_back")
    app.input.bind("pause", "escape", "pad_start")
    settings = Settings(app, folder / "settings.json", actions=["inventory"], view_distances=None)

    def pause() -> None:
        buttons = Panel(
            Label("Paused", size=24, bold=True, align="center"),
            Button("Resume", lambda: menu.close(), primary=True),
            Button("Settings", settings.show),
            Button("Quit", app.quit),
            width=260,
        )
        menu = app.ui.show(buttons, modal=True, pause=True, close_on=["pause", "pad_b"])

    def play(dt: float) -> None:
        for index in range(COLUMNS):
            if app.input.pressed(f"raw-{index + 1}"):
                select(index)
        if by := app.input.pressed("pad_rshoulder") - app.input.pressed("pad_lshoulder"):
            select((next(slot.value for slot in hotbar if slot.selected) + by) % COLUMNS)
        if app.input.pressed("pause"):
            pause()
        elif app.input.pressed("inventory"):
            app.ui.show(inventory, modal=True, close_on=["inventory", "escape", "pad_b"])

    app.world.add_system(play)


if __name__ == "__main__":
    with vx.App() as app:
        build(app, tecs.user_folder("Voxolith menus"))
        app.run()
