"""Turns a player's input into what a `Character` wants."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Query, Transform3D, World
from tecs.cameras import Eye
from tecs.ecs import Arrays, FlatColumns
from tecs.input import Input
from tecs.support import filler, lazy_module, repeating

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


class _Columns:
    """The players as the kernels take them. It lasts while they do."""

    def __init__(self, player: Arrays, character: Arrays, transform: Arrays) -> None:
        self.player = _Settings(**player)
        self.character = tuple(character.values())
        self.crouch, self.flying = character["crouch"], character["flying"]
        self.rotation = transform["rotation"]
        self.intents = np.empty((len(self.rotation), 12))  # `Intent`, laid flat
        self.fill_first = filler(self.intents[:1] if len(self.intents) else np.empty(12))


class PlayerSteering:
    """Steers the players of a query by an `Intent`."""

    def __init__(self, query: Query) -> None:
        self.players, self._kernels = FlatQuery(query), repeating(_player_kernels)
        written = {Character: ("walk", "jump", "crouch", "flying"), Transform3D: ("rotation",)}
        read = {Player: _Settings._fields, **written}
        self._columns = FlatColumns(self.players, _Columns, read=read, written=written)
        self.forget()

    def forget(self) -> None:
        # The ids of those who had each option in the last step.
        self._crouchers = self._fliers = np.empty(0, np.int64)
        self._options: tuple[object, ...] = ()

    def steer(self, read: Callable[[bool, bool], Sequence[Intent]], dt: float) -> None:
        """`read` is told whether any of them needs the actions "crouch" and "fly".

        It gives an intent for each player, or one for all.
        """
        columns = self._columns.load()
        player, rows = columns.player, columns.intents
        can_crouch, can_fly = player.can_crouch.tolist(), player.can_fly.tolist()
        flies = True in can_fly
        intents = read(flies or True in can_crouch or True in columns.flying.tolist(), flies)
        if len(intents) == 1:
            columns.fill_first(*intents[0].walk, *intents[0].flight, *intents[0][2:])
        elif len(intents) != len(rows):
            raise ValueError(f"There are {len(intents)} intents for {len(rows)} players")
        elif len(rows):
            rows[:] = [(*it.walk, *it.flight, *it[2:]) for it in intents]
        if (options := (columns, can_crouch, can_fly)) != self._options:
            self._options = options
            self._drop_lost_options(columns)
        turned = self._kernels.steer(
            rows, len(intents) == 1, player, columns.character, columns.rotation, float(dt)
        )
        self._columns.store(unchanged=None if turned else Transform3D)

    def _drop_lost_options(self, columns: _Columns) -> None:
        """Without an option its field is the game's, once the player has let go."""
        player, entities = columns.player, self.players.entities
        columns.flying[_lost(self._fliers, entities, player.can_fly)] = False
        columns.crouch[_lost(self._crouchers, entities, player.can_crouch)] = False
        self._crouchers, self._fliers = entities[player.can_crouch], entities[player.can_fly]


def camera_angles(world: World) -> tuple[float, float]:
    """Return the yaw and pitch that a player walks by."""
    eye = world.resources.get(Eye)
    return (0.0, 0.0) if eye is None else eye.angles()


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
    if crouch and not input.is_bound("crouch"):
        input.bind("crouch", *_CROUCH_CONTROLS)
    if fly and not input.is_bound("fly"):
        input.bind("fly", *_FLY_CONTROLS)


def _lost(had: NDArray[np.int64], entities: NDArray[np.int64], has: Any) -> Any:
    """Return the rows of the entities that had an option and have it no longer."""
    rows = np.flatnonzero(~has)
    return rows[np.isin(entities[rows], had)] if len(had) and len(rows) else rows[:0]
