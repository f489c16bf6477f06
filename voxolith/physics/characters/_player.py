"""Turns the player's input into what a `Character` wants."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Transform3D, World
from tecs.cameras import Eye, yaw_and_pitch
from tecs.input import Input

from ._components import Character, Player

_CROUCH_CONTROLS = ("raw-c", "control", "pad_b", "pad_rstick")
_FLY_CONTROLS = ("raw-f", "pad_y")


class Players:
    def __init__(self, world: World) -> None:
        self._world, self._input = world, world.resources[Input]
        query = world.new_query(Player, Character, Transform3D, on_added=self._welcome)
        self._players = FlatQuery(query)
        self._input.late_binders.append(lambda: self._welcome(self._players.entities))
        self.forget()

    def forget(self) -> None:
        # The ids of those who had each option in the last step.
        self._crouchers = self._fliers = np.empty(0, np.int64)

    def steer(self, dt: float) -> None:
        if not self._players.query.count():
            return
        input = self._input
        player: Any = self._players.get(Player)
        right, ahead = input.vector("move_left", "move_right", "move_back", "move_forward")
        yaw, pitch = yaw_and_pitch(self._camera())
        sin, cos = math.sin(yaw), math.cos(yaw)
        x, z = right * cos - ahead * sin, -right * sin - ahead * cos
        sprints = input.down("sprint")
        with self._players.edit(Character, "walk", "jump", "crouch", "flying") as character:
            speed = player.sprint_speed if sprints else player.speed
            character.walk = np.multiply.outer(speed, (x, ahead * math.sin(pitch), z))
            character.jump |= input.down("jump") or input.pressed("jump")
            self._use_options(player, character)
            if np.count_nonzero(flying := character.flying):
                self._bind(crouch=True, fly=False)
                speed = player.fly_sprint_speed if sprints else player.fly_speed
                way = x, input.axis("crouch", "jump"), z
                character.walk[flying] = np.multiply.outer(speed[flying], way)
        if right or ahead:
            self._turn(math.atan2(x, z), np.asarray(player.turn_speed) * dt)

    def _camera(self) -> Transform3D:
        eye = self._world.resources.get(Eye)
        return (eye and self._world.get(eye.find(), Transform3D)) or Transform3D()

    def _use_options(self, player: Any, character: Any) -> None:
        """Crouch and fly. Without an option its field is the game's, once the player has let go."""
        can_crouch, can_fly = player.can_crouch, player.can_fly
        crouches, flies = True in can_crouch.tolist(), True in can_fly.tolist()
        if not (crouches or flies or len(self._crouchers) or len(self._fliers)):
            return
        self._bind(crouch=crouches or flies, fly=flies)
        entities = self._players.entities
        character.flying[_lost(self._fliers, entities, can_fly)] = False
        character.crouch[_lost(self._crouchers, entities, can_crouch)] = False
        self._crouchers, self._fliers = entities[can_crouch], entities[can_fly]
        if flies and self._input.pressed("fly"):
            character.flying ^= can_fly
        if crouches:
            wanted = ~character.flying & self._input.down("crouch")
            character.crouch[can_crouch] = wanted[can_crouch]

    def _turn(self, heading: float, most: NDArray[Any]) -> None:
        if not most.any():
            return
        with self._players.edit(Transform3D, "rotation") as at:
            rotation = at.rotation
            facing = 2 * np.arctan2(rotation[:, 1], rotation[:, 3])
            off = (heading - facing + math.pi) % math.tau - math.pi
            half = (facing + np.minimum(np.maximum(off, -most), most)) / 2
            turned = np.zeros_like(rotation)
            turned[:, 1], turned[:, 3] = np.sin(half), np.cos(half)
            np.copyto(rotation, turned, where=most[:, None] > 0)

    def _welcome(self, entities: NDArray[np.int64]) -> None:
        player: Any = self._world.gather(entities, Player)
        flies = player.can_fly.any()
        self._bind(crouch=flies or player.can_crouch.any(), fly=flies)

    def _bind(self, *, crouch: bool, fly: bool) -> None:
        """Add actions only once they are needed, and leave alone any that the game has bound."""
        bound = self._input.bindings
        if crouch and "crouch" not in bound:
            self._input.bind("crouch", *_CROUCH_CONTROLS)
        if fly and "fly" not in bound:
            self._input.bind("fly", *_FLY_CONTROLS)


def _lost(had: NDArray[np.int64], entities: NDArray[np.int64], has: Any) -> Any:
    """Return the rows of the entities that had an option and have it no longer."""
    rows = np.flatnonzero(~has)
    return rows[np.isin(entities[rows], had)] if len(had) and len(rows) else rows[:0]
