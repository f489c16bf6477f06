"""Python values as JSON and arrays. Objects go in a table, so that shared ones stay shared."""

import pathlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._codecs import Codec, Registry, fields_of
from ._container import can_store

_PLAIN = (str, int, float, bool, type(None))


class Encoder:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.arrays: list[NDArray[Any]] = []
        self.types: list[list[str]] = []
        self.objects: list[dict[str, Any]] = []
        self._type_numbers: dict[Codec, int] = {}
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each value, so its id is not reused

    def array(self, array: NDArray[Any]) -> int:
        if not can_store(array):
            raise TypeError(f"an array of {array.dtype} cannot be saved")
        self.arrays.append(array)
        return len(self.arrays) - 1

    def type_number(self, codec: Codec) -> int:
        if codec not in self._type_numbers:
            entry = [codec.name, codec.cls.__module__]
            if entry in self.types:
                raise TypeError(f"two classes are called {codec.name!r}: give each its own name")
            self._type_numbers[codec] = len(self.types)
            self.types.append(entry)
        return self._type_numbers[codec]

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is dict:
            return {"dict": [[self.encode(k), self.encode(v)] for k, v in value.items()]}
        if kind in (tuple, set, frozenset):
            return {kind.__name__: [self.encode(item) for item in value]}
        if kind in (bytes, bytearray):
            return {kind.__name__: self.array(np.frombuffer(bytes(value), np.uint8))}
        if isinstance(value, np.generic):
            return {"number": self.array(np.asarray(value))}
        if isinstance(value, pathlib.PurePath):
            return {"path": value.as_posix()}
        if id(value) not in self._seen:
            entry = self._object(value)
            self._seen[id(value)] = len(self.objects), value
            self.objects.append(entry)
        return {"object": self._seen[id(value)][0]}

    def _object(self, value: Any) -> dict[str, Any]:
        if type(value) is np.ndarray:
            # The game goes on while a draft is compressed, and may write to its own array.
            fixed = value.base is None and not value.flags.writeable
            return {
                "array": self.array(value if fixed else value.copy()),
                "writable": value.flags.writeable,
            }
        codec = self.registry.by_class.get(type(value))
        if codec is None:
            raise TypeError(f"a {type(value).__qualname__} has no codec: see tecs.register_codec")
        number = self.type_number(codec)
        if codec.serialize:
            return {"type": number, "data": self.encode(codec.serialize(value))}
        fields = fields_of(codec.cls, value)
        return {"type": number, "fields": {name: self.encode(v) for name, v in fields.items()}}
