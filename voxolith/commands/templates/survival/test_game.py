"""Plays the game with no window, through the same menus and buttons as a player."""

from pathlib import Path

import game
import numpy as np
import pytest
from creatures import Ghoul, Health
from items import Inventory
from land import Clock

import voxolith as vx
from tecs import Transform3D
from voxolith import net

HOME = Path(game.__file__).parent


@pytest.fixture(autouse=True)
def own_saves(tmp_path, monkeypatch):
    monkeypatch.setenv("TECS_USER_FOLDER", str(tmp_path))


class Session:
    """One player at one machine."""

    def __init__(self, network, button="Play", name="Ada"):
        self.network, self.app = network, network.app(assets=HOME)
        self.game, self.world = game.build(self.app), self.app.world
        self.game.name.value, self.game.address.value = name, "127.0.0.1"
        self.app.ui.click(button)
        network.run_until(lambda: not self.game.menu.is_open, 60)
        self.app.streamer.settle()
        self.player = net.client_of(self.app).player
        self.feet = np.floor(self.get(Transform3D).position).astype(int)
        network.run(0.2)

    def get(self, kind):
        return self.world.get(self.player, kind)

    def hold(self, name, count=1):
        inventory = self.world.get_mut(self.player, Inventory)
        inventory.names[0], inventory.counts[0] = name, count

    def look_at(self, point):
        self.world.get_mut(self.app.camera, Transform3D).look_at(point)
        self.network.run(0.1)

    def press(self, action, seconds=0.05):
        self.app.input.press(action)
        self.network.run(seconds)
        self.app.input.release(action)
        self.network.run(0.1)

    def clear_ground(self):
        self.app.voxels.fill(
            vx.Box(self.feet - (12, 1, 12), self.feet + (13, 0, 13)), self.app.blocks["dirt"]
        )
        self.app.voxels.fill(vx.Box(self.feet - (12, 0, 12), self.feet + (13, 6, 13)), 0)


@pytest.fixture
def ada(voxolith_network):
    session = Session(voxolith_network)
    session.clear_ground()
    return session


def test_a_log_is_dug_crafted_and_built_with(ada):
    log = ada.feet + (0, 1, -2)
    ada.app.voxels.set(*log, ada.app.blocks["log"])
    ada.look_at(log + 0.5)
    ada.press("dig", 1.3)
    assert ada.app.voxels.get(*log) == 0 and ada.get(Inventory).total("log") == 1

    ada.press("inventory")
    ada.app.ui.click("craft planks")
    ada.network.run(0.1)
    ada.press("escape")
    ada.press(f"raw-{ada.get(Inventory).names.index('planks') + 1}")
    ada.look_at(ada.feet + (0.5, 0, -1.5))
    ada.press("use")
    assert ada.app.voxels.get(*ada.feet + (0, 0, -2)) == ada.app.blocks["planks"]
    assert ada.get(Inventory).total("planks") == 3


def test_a_ghoul_hunts_at_night_until_it_is_shot(ada):
    ada.world.set(ada.world.by_key("clock"), Clock(23))
    (ghoul,) = ada.game.creatures.spawn_ghouls(ada.feet[None] + (0.5, 0, -6)).tolist()
    ada.network.run_until(lambda: ada.get(Health).points < 20)
    ada.hold("bow")
    ada.world.get_mut(ada.player, Inventory).add("arrow", 5)
    while ada.world.has(ghoul, Ghoul) and ada.get(Inventory).total("arrow"):
        ada.look_at(ada.world.get(ghoul, Transform3D).position + (0, 1.2, 0))
        ada.press("use")
    assert not ada.world.is_alive(ghoul)


def test_a_chest_and_a_door_are_there_after_quitting(ada, voxolith_network):
    ada.hold("door")
    ada.look_at(ada.feet + (2.5, 0, 0.5))
    ada.press("use")
    ada.hold("chest", 3)
    ada.look_at(ada.feet + (0.5, 0, -1.5))
    ada.press("use")
    ada.press("use")
    ada.app.ui.drag("bag 0", "chest 4")
    ada.network.run(0.1)
    ada.app.close()

    again = Session(voxolith_network)
    chest = again.app.blocks.entity_at(*ada.feet + (0, 0, -2))
    assert again.world.get(chest, Inventory).names[4] == "chest"
    assert again.get(Inventory).total("chest") == 0
    assert again.app.voxels.get(*ada.feet + (2, 1, 0)) in again.app.blocks["door"]


def test_a_friend_joins_and_digs(voxolith_network, monkeypatch):
    monkeypatch.setattr(game, "ADDRESS", "127.0.0.1")
    ada = Session(voxolith_network, "Host for friends")
    ada.clear_ground()
    bob = Session(voxolith_network, "Join", name="Bob")
    bob.look_at(bob.feet + (2.5, 0, 0.5))
    bob.press("dig", 0.7)
    voxolith_network.run_until(lambda: bob.get(Inventory).total("dirt") == 1)
    voxolith_network.run_until(lambda: bob.app.voxels.get(*bob.feet + (2, -1, 0)) == 0)
    assert ada.app.voxels.get(*bob.feet + (2, -1, 0)) == 0


def test_a_player_who_cannot_join_plays_alone(voxolith_network):
    app = voxolith_network.app(assets=HOME)
    menus = game.build(app)
    menus.address.value = "127.0.0.1"
    for button in ("Join", "Play"):
        app.ui.click(button)
        voxolith_network.run(0.1)
    assert net.role(app) == "alone" and not menus.menu.is_open
