"""Turns a player's input into what a `Character` wants."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Query, Transform3D, World
from tecs.cameras import Eye, yaw_and_pitch
from tecs.input import Input

from ._components import Character, Driven, Player, Replica

_CROUCH_CONTROLS = ("raw-c", "control", "pad_b", "pad_rstick")
_FLY_CONTROLS = ("raw-f", "pad_y")


class Controls(Protocol):
    """The part of an `Input` that steers."""

    def vector(self, left: str, right: str, down: str, up: str) -> tuple[float, float]: ...
    def axis(self, negative: str, positive: str) -> float: ...
    def down(self, name: str) -> bool: ...
    def pressed(self, name: str) -> bool: ...


class Intent(NamedTuple):
    """What is asked of the players in one step. A field is one value, or an array by row."""

    walk: Any  # (3,), as a share of the speed
    flight: Any  # the same for one that flies
    heading: Any  # radians
    turns: Any
    sprints: Any
    jumps: Any
    crouches: Any
    toggles_flight: Any


class Keys(NamedTuple):
    """What one player's actions say, whichever way they look."""

    right: float
    ahead: float
    up: float
    sprints: bool
    jumps: bool
    crouches: bool
    toggles_flight: bool


def keys_of(controls: Controls, *, crouch: bool = True, fly: bool = True) -> Keys:
    """The actions "crouch" and "fly" are read only if asked for, as they may not be bound."""
    return Keys(
        *controls.vector("move_left", "move_right", "move_back", "move_forward"),
        controls.axis("crouch", "jump") if crouch else 0.0,
        controls.down("sprint"),
        controls.down("jump") or controls.pressed("jump"),
        crouch and controls.down("crouch"),
        fly and controls.pressed("fly"),
    )


def intent_of(keys: Keys, yaw: float, pitch: float) -> Intent:
    right, ahead, up, *buttons = keys
    sin, cos = math.sin(yaw), math.cos(yaw)
    x, z = right * cos - ahead * sin, -right * sin - ahead * cos
    walk, flight = (x, ahead * math.sin(pitch), z), (x, up, z)
    return Intent(walk, flight, math.atan2(x, z), bool(right or ahead), *buttons)


class PlayerSteering:
    """Steers the players of a query by an `Intent`."""

    def __init__(self, query: Query) -> None:
        self.players = FlatQuery(query)
        self.forget()

    def forget(self) -> None:
        # The ids of those who had each option in the last step.
        self._crouchers = self._fliers = np.empty(0, np.int64)

    def steer(self, read: Callable[[bool, bool], Intent], dt: float) -> None:
        """`read` is told whether any of them needs the actions "crouch" and "fly"."""
        player: Any = self.players.get(Player)
        crouches, flies = True in player.can_crouch.tolist(), True in player.can_fly.tolist()
        with self.players.edit(Character, "walk", "jump", "crouch", "flying") as character:
            intent = read(crouches or flies or bool(np.count_nonzero(character.flying)), flies)
            speed = np.where(intent.sprints, player.sprint_speed, player.speed)
            character.walk = speed[:, None] * np.asarray(intent.walk)
            character.jump |= intent.jumps
            if crouches or flies or len(self._crouchers) or len(self._fliers):
                self._use_options(player, character, intent)
            if np.count_nonzero(flying := character.flying):
                speed = np.where(intent.sprints, player.fly_sprint_speed, player.fly_speed)
                character.walk[flying] = (speed[:, None] * np.asarray(intent.flight))[flying]
        if np.count_nonzero(intent.turns):
            self._turn(intent.heading, np.asarray(player.turn_speed) * dt * intent.turns)

    def _use_options(self, player: Any, character: Any, intent: Intent) -> None:
        """Crouch and fly. Without an option its field is the game's, once the player has let go."""
        can_crouch, can_fly, entities = player.can_crouch, player.can_fly, self.players.entities
        character.flying[_lost(self._fliers, entities, can_fly)] = False
        character.crouch[_lost(self._crouchers, entities, can_crouch)] = False
        self._crouchers, self._fliers = entities[can_crouch], entities[can_fly]
        character.flying ^= can_fly & intent.toggles_flight
        wanted = ~character.flying & intent.crouches
        character.crouch[can_crouch] = wanted[can_crouch]

    def _turn(self, heading: Any, most: NDArray[Any]) -> None:
        if not most.any():
            return
        with self.players.edit(Transform3D, "rotation") as at:
            rotation = at.rotation
            facing = 2 * np.arctan2(rotation[:, 1], rotation[:, 3])
            off = (heading - facing + math.pi) % math.tau - math.pi
            half = (facing + np.minimum(np.maximum(off, -most), most)) / 2
            turned = np.zeros_like(rotation)
            turned[:, 1], turned[:, 3] = np.sin(half), np.cos(half)
            np.copyto(rotation, turned, where=most[:, None] > 0)


def camera_angles(world: World) -> tuple[float, float]:
    """Return the yaw and pitch that a player walks by."""
    eye = world.resources.get(Eye)
    return yaw_and_pitch((eye and world.get(eye.find(), Transform3D)) or Transform3D())


class Players:
    """The players that follow the world's own `Input`."""

    def __init__(self, world: World) -> None:
        self._world, self._input = world, world.resources[Input]
        parts = Player, Character, Transform3D
        everyone = world.new_query(*parts, on_added=self._welcome)
        self.steering = PlayerSteering(world.new_query(*parts, exclude=(Driven, Replica)))
        self._input.late_binders.append(lambda: self._welcome(everyone.entities()))

    def steer(self, dt: float) -> None:
        if self.steering.players.query.count():
            self.steering.steer(self._read, dt)

    def _read(self, crouch: bool, fly: bool) -> Intent:
        if crouch:
            bind_options(self._input, crouch=True, fly=fly)
        keys = keys_of(self._input, crouch=crouch, fly=fly)
        return intent_of(keys, *camera_angles(self._world))

    def _welcome(self, entities: NDArray[np.int64]) -> None:
        player: Any = self._world.gather(entities, Player)
        flies = player.can_fly.any()
        bind_options(self._input, crouch=flies or player.can_crouch.any(), fly=flies)


def bind_options(input: Input, *, crouch: bool, fly: bool) -> None:
    """Add actions only once they are needed, and leave alone any that the game has bound."""
    bound = input.bindings
    if crouch and "crouch" not in bound:
        input.bind("crouch", *_CROUCH_CONTROLS)
    if fly and "fly" not in bound:
        input.bind("fly", *_FLY_CONTROLS)


def _lost(had: NDArray[np.int64], entities: NDArray[np.int64], has: Any) -> Any:
    """Return the rows of the entities that had an option and have it no longer."""
    rows = np.flatnonzero(~has)
    return rows[np.isin(entities[rows], had)] if len(had) and len(rows) else rows[:0]
