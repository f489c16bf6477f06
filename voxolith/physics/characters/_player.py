"""Turns a player's input into what a `Character` wants."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Query, Transform3D, World
from tecs.cameras import Eye, yaw_and_pitch
from tecs.input import Input
from tecs.support import lazy_module

from ._components import Character, Driven, Player, Replica

if TYPE_CHECKING:
    from . import _player_kernels
else:
    _player_kernels = lazy_module(f"{__package__}._player_kernels")

_CROUCH_CONTROLS = ("raw-c", "control", "pad_b", "pad_rstick")
_FLY_CONTROLS = ("raw-f", "pad_y")


class Controls(Protocol):
    """The part of an `Input` that steers."""

    def vector(self, left: str, right: str, down: str, up: str) -> tuple[float, float]: ...
    def axis(self, negative: str, positive: str) -> float: ...
    def down(self, name: str) -> bool: ...
    def pressed(self, name: str) -> bool: ...


class Intent(NamedTuple):
    """What is asked of a player in one step."""

    walk: tuple[float, float, float]  # as a share of the speed
    flight: tuple[float, float, float]  # the same for one that flies
    heading: float  # radians
    turns: bool
    sprints: bool
    jumps: bool
    crouches: bool
    toggles_flight: bool


class _Settings(NamedTuple):
    """The columns of `Player`, in the order that the kernel takes them."""

    speed: NDArray[np.float32]
    sprint_speed: NDArray[np.float32]
    turn_speed: NDArray[np.float32]
    can_crouch: NDArray[np.bool_]
    can_fly: NDArray[np.bool_]
    fly_speed: NDArray[np.float32]
    fly_sprint_speed: NDArray[np.float32]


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
    right, ahead, up, sprints, jumps, crouches, toggles_flight = keys
    sin, cos = math.sin(yaw), math.cos(yaw)
    x, z = right * cos - ahead * sin, -right * sin - ahead * cos
    walk, flight = (x, ahead * math.sin(pitch), z), (x, up, z)
    heading, turns = math.atan2(x, z), bool(right or ahead)
    return Intent(walk, flight, heading, turns, sprints, jumps, crouches, toggles_flight)


class PlayerSteering:
    """Steers the players of a query by an `Intent`."""

    def __init__(self, query: Query) -> None:
        self.players = FlatQuery(query)
        self.forget()

    def forget(self) -> None:
        # The ids of those who had each option in the last step.
        self._crouchers = self._fliers = np.empty(0, np.int64)
        self._options = b""

    def steer(self, read: Callable[[bool, bool], Sequence[Intent]], dt: float) -> None:
        """`read` is told whether any of them needs the actions "crouch" and "fly".

        It gives an intent for each player, or one for all.
        """
        players = self.players
        player = _Settings(*players.arrays(Player, *_Settings._fields))
        crouches, flies = True in player.can_crouch.tolist(), True in player.can_fly.tolist()
        with players.edit(Character, "walk", "jump", "crouch", "flying") as character:
            flying = np.asarray(character.flying)
            columns = character.walk, character.jump, character.crouch, flying
            intents = read(crouches or flies or True in flying.tolist(), flies)
            if len(intents) not in (1, len(players)):
                raise ValueError(f"There are {len(intents)} intents for {len(players)} players")
            rows = np.array([(*it.walk, *it.flight, *it[2:]) for it in intents], np.float64)
            self._drop_lost_options(player, character)
            _player_kernels.steer(rows, tuple(player), columns)
        if any(intent.turns for intent in intents) and any(player.turn_speed.tolist()):
            with players.edit(Transform3D, "rotation") as at:
                _player_kernels.turn(rows, player.turn_speed, at.rotation, float(dt))

    def _drop_lost_options(self, player: _Settings, character: Any) -> None:
        """Without an option its field is the game's, once the player has let go."""
        can_crouch, can_fly, entities = player.can_crouch, player.can_fly, self.players.entities
        options = entities.tobytes() + can_crouch.tobytes() + can_fly.tobytes()
        if options != self._options:
            character.flying[_lost(self._fliers, entities, can_fly)] = False
            character.crouch[_lost(self._crouchers, entities, can_crouch)] = False
            self._crouchers, self._fliers = entities[can_crouch], entities[can_fly]
            self._options = options


def camera_angles(world: World) -> tuple[float, float]:
    """Return the yaw and pitch that a player walks by."""
    eye = world.resources.get(Eye)
    return yaw_and_pitch((eye and world.get(eye.find(), Transform3D)) or Transform3D())


class Players:
    """The players that follow the world's own `Input`."""

    def __init__(self, world: World) -> None:
        self._world, self._input = world, world.resources[Input]
        parts = Player, Character, Transform3D
        everyone = world.new_query(*parts, on_added=self._bind_actions)
        self.steering = PlayerSteering(world.new_query(*parts, exclude=(Driven, Replica)))
        self._input.late_binders.append(lambda: self._bind_actions(everyone.entities()))

    def steer(self, dt: float) -> None:
        if self.steering.players.query.count():
            self.steering.steer(self._read, dt)

    def _read(self, crouch: bool, fly: bool) -> list[Intent]:
        if crouch:
            bind_options(self._input, crouch=True, fly=fly)
        keys = keys_of(self._input, crouch=crouch, fly=fly)
        return [intent_of(keys, *camera_angles(self._world))]

    def _bind_actions(self, entities: NDArray[np.int64]) -> None:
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
