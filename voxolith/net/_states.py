"""A player's character as exact bytes, from which its client can replay the server's steps."""

import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Transform3D, component_fields, net

from ..physics.characters import FURTHEST, Character, Player

_VELOCITIES = ("velocity", "ground_velocity", "takeoff_velocity")
_MOVING = (*_VELOCITIES, "on_ground", "in_liquid", "climbing", "crouch", "crouching", "flying")
_PER_STEP = ("walk", "jump", "waiting")  # each step writes these before it reads them
_HEAD = struct.Struct("<IQII")


class Packing:
    """Some fields of some components, as one record a row."""

    def __init__(self, fields: dict[type, Iterable[str]]) -> None:
        self._fields = {kind: tuple(names) for kind, names in fields.items()}
        self.dtype = np.dtype(
            [
                (field.name, field.dtype.newbyteorder("<"), field.shape)
                for kind, names in self._fields.items()
                for field in component_fields(kind)
                if field.name in names and field.dtype is not None
            ]
        )

    def read(self, rows: FlatQuery) -> NDArray[np.void]:
        records = np.empty(len(rows), self.dtype)
        for kind, names in self._fields.items():
            for name, column in zip(names, rows.arrays(kind, *names), strict=True):
                records[name] = column
        return records

    def write(self, rows: FlatQuery, records: NDArray[np.void]) -> None:
        for kind, names in self._fields.items():
            rows.set(kind, **{name: records[name] for name in names})

    def decode(self, data: bytes) -> NDArray[np.void]:
        """Return one record, whose values the components accept."""
        if len(data) != self.dtype.itemsize:
            raise net.ProtocolError(f"a character's state of {len(data)} bytes")
        record = np.frombuffer(data, self.dtype).copy()
        for name in self.dtype.names or ():
            field = record[name]
            if field.dtype == bool:
                field[...] = field.view(np.uint8) != 0
            elif np.isnan(field).any():
                raise net.ProtocolError(f"a character's {name} is not a number")
        return record

    def components(self, record: NDArray[np.void]) -> list[Any]:
        return [
            kind(**{name: record[name][0] for name in names})
            for kind, names in self._fields.items()
        ]


def _names(kind: type, without: Iterable[str] = ()) -> list[str]:
    return [field.name for field in component_fields(kind) if field.name not in without]


MOTION = Packing({Transform3D: ("position", "rotation"), Character: _MOVING})
BUILD = Packing(
    {
        Transform3D: ("scale",),
        Character: _names(Character, _MOVING + _PER_STEP),
        Player: _names(Player),
    }
)


class State(NamedTuple):
    count: int  # type: ignore[assignment]  # of those sent, since datagrams may change places
    entity: int  # the server's id
    received: int  # the newest input that the server has
    applied: int  # the newest that `motion` includes
    motion: NDArray[np.void] | None  # None unless the entity is a `Player`


def encode_state(count: int, entity: int, received: int, applied: int, motion: bytes) -> bytes:
    return _HEAD.pack(count, entity, received, applied) + motion


def decode_state(data: bytes) -> State:
    reader = net.Reader(data)
    count, entity, received, applied = reader.unpack(_HEAD)
    if applied > received or entity >= 2**63:
        raise net.ProtocolError("a character's state makes no sense")
    motion = MOTION.decode(rest) if (rest := reader.rest()) else None
    if motion is not None:
        speeds = [motion[name] for name in _VELOCITIES]
        if np.abs(motion["position"]).max() > FURTHEST or np.abs(speeds).max() > 1e30:
            raise net.ProtocolError("a character is beyond the world, or too fast")
        if np.abs(motion["rotation"]).max() > 1e6:
            raise net.ProtocolError("a character's rotation is no quaternion")
    return State(count, entity, received, applied, motion)


def decode_build(data: bytes) -> NDArray[np.void]:
    build = BUILD.decode(data)
    try:
        BUILD.components(build)
    except ValueError as error:
        raise net.ProtocolError(str(error)) from None
    if not np.isfinite(build["scale"]).all():
        raise net.ProtocolError("a character's scale is not finite")
    return build
