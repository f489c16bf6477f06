"""Python values as JSON and arrays. Objects go in a table, so that shared ones stay shared."""

import pathlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._codecs import Codec, Registry, fields_of, from_fields
from ._container import can_store

_PLAIN = (str, int, float, bool, type(None))
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


class Encoder:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.arrays: list[NDArray[Any]] = []
        self.types: list[list[str]] = []
        self.objects: list[dict[str, Any]] = []
        self._type_numbers: dict[Codec, int] = {}
        self._seen: dict[
            int, tuple[int, Any]
        ] = {}  # holds each value, so that its id stays its own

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
            return {"array": self.array(value), "writable": value.flags.writeable}
        codec = self.registry.by_class.get(type(value))
        if codec is None:
            raise TypeError(f"a {type(value).__qualname__} has no codec: see tecs.register_codec")
        number = self.type_number(codec)
        if codec.serialize:
            return {"type": number, "data": self.encode(codec.serialize(value))}
        fields = fields_of(codec.cls, value)
        return {"type": number, "fields": {name: self.encode(v) for name, v in fields.items()}}


def item(table: list[Any], index: Any) -> Any:
    if type(index) is not int or not 0 <= index < len(table) or table[index] is _TAKEN:
        raise ValueError(f"it has a bad reference, {index!r:.40}")
    return table[index]


_TAKEN = object()


class Decoder:
    def __init__(self, registry: Registry, manifest: Any, arrays: list[Any]) -> None:
        self._arrays = arrays
        self.types = [registry.find(name, module) for name, module in manifest["types"]]
        if len(set(self.types)) != len(self.types):
            twice = next(codec for codec in self.types if self.types.count(codec) > 1)
            raise ValueError(f"it has two classes called {twice.name!r}, and one is not registered")
        self._objects: list[Any] = []
        for entry in manifest["objects"]:
            self._objects.append(self._object(entry))

    def array(self, index: Any) -> NDArray[Any]:
        """Each array is given out once, so that a small file cannot ask for endless copies."""
        array = item(self._arrays, index)
        self._arrays[index] = _TAKEN
        return array

    def decode(self, value: Any) -> Any:
        if type(value) is list:
            return [self.decode(each) for each in value]
        if type(value) is not dict:
            return value
        [(kind, body)] = value.items()
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](map(self.decode, body))
        match kind:
            case "object":
                return item(self._objects, body)
            case "dict":
                return {self.decode(k): self.decode(v) for k, v in body}
            case "bytes":
                return self.array(body).tobytes()
            case "bytearray":
                return bytearray(self.array(body).tobytes())
            case "number":
                return self.array(body).reshape(())[()]
            case "path":
                return pathlib.Path(body)
        raise ValueError(f"it has a value of unknown kind {kind!r:.40}")

    def _object(self, entry: dict[str, Any]) -> Any:
        if "array" in entry:
            array = self.array(entry["array"]).copy()
            array.flags.writeable = bool(entry["writable"])
            return array
        codec: Codec = item(self.types, entry["type"])
        with blame(codec.name):
            if "data" not in entry:
                return from_fields(codec, {k: self.decode(v) for k, v in entry["fields"].items()})
            return deserialized(codec, self.decode(entry["data"]))


def deserialized(codec: Codec, data: Any) -> Any:
    if codec.deserialize is None:
        raise ValueError("it was saved through a codec, and has none now")
    return codec.deserialize(data)


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Put the name of the class in front of whatever goes wrong while it is read."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{name}: {error}") from error
