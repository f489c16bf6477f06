"""Turns a snapshot's JSON and arrays back into Python values. `_values` writes them."""

import dataclasses
import pathlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from ..support import AssetError, is_engine_module
from ._codecs import Codec, Registry, Unknown, from_fields
from ._component import INFOS
from ._field_mapping import FieldMapping

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_TAKEN = object()
GONE: Any = object()  # in place of what `skip_unknown` left out, or of what cannot do without it


def item(table: list[Any], index: Any) -> Any:
    if type(index) is not int or not 0 <= index < len(table) or table[index] is _TAKEN:
        raise ValueError(f"it has a bad reference, {index!r:.40}")
    return table[index]


class Decoder:
    def __init__(
        self,
        registry: Registry,
        manifest: Any,
        arrays: list[Any],
        skip_unknown: bool,
        mappings: Sequence[FieldMapping],
    ) -> None:
        self.left_out: dict[str, None] = {}  # the reasons, each once
        self._arrays, self._skip_unknown, self._mappings = arrays, skip_unknown, mappings
        self.types = [self._find(registry, name, module) for name, module in manifest["types"]]
        known = [codec for codec in self.types if codec is not GONE]
        if len(set(known)) != len(known):
            self._drop_namesakes(manifest["types"])
        self._objects: list[Any] = []
        for entry in manifest["objects"]:
            self._objects.append(self._object(entry))

    def leave_out(self, reason: str) -> Any:
        """Return `GONE` for something that the game no longer has, if that is allowed."""
        if not self._skip_unknown:
            raise ValueError(f"{reason.rstrip('.')}. To load without it, pass skip_unknown=True.")
        self.left_out[reason] = None
        return GONE

    def array(self, index: Any) -> NDArray[Any]:
        """Each array is given out once, so that a small file cannot ask for endless copies."""
        array = item(self._arrays, index)
        self._arrays[index] = _TAKEN
        return array

    def decode(self, value: Any, thin: bool = False) -> Any:
        """With `thin`, lists, sets and dictionaries do without their items that are gone."""
        if type(value) is list:
            return self._collection(list, value, thin)
        if type(value) is not dict:
            return value
        [(kind, body)] = value.items()
        if kind in _COLLECTIONS:
            return self._collection(_COLLECTIONS[kind], body, thin)
        match kind:
            case "object":
                return item(self._objects, body)
            case "dict":
                pairs = [(self.decode(k), self.decode(v, thin)) for k, v in body]
                whole = [(k, v) for k, v in pairs if k is not GONE and v is not GONE]
                return dict(whole) if thin or len(whole) == len(pairs) else GONE
            case "bytes":
                return self.array(body).tobytes()
            case "bytearray":
                return bytearray(self.array(body).tobytes())
            case "number":
                return self.array(body).reshape(())[()]
            case "path":
                return pathlib.Path(body)
        raise ValueError(f"it has a value of unknown kind {kind!r:.40}")

    def field(self, codec: Codec, value: Any) -> Any:
        """Decode a field. A bag loses only the thing that is gone; the engine's own need all."""
        return self.decode(value, thin=not is_engine_module(codec.cls.__module__))

    def mapped(self, cls: type, fields: dict[str, Any]) -> dict[str, Any]:
        for mapping in self._mappings:
            fields = mapping.fields(cls, fields)
        return fields

    def from_fields(self, codec: Codec, fields: dict[str, Any]) -> Any:
        """A game's field whose value is gone counts as not saved, if it can do without."""
        if self.left_out and (lost := {name for name, value in fields.items() if value is GONE}):
            if is_engine_module(codec.cls.__module__) or lost & _needed(codec.cls, fields):
                return GONE
            fields = {name: value for name, value in fields.items() if name not in lost}
        try:
            return from_fields(codec, fields, self._mappings)
        except Unknown as error:
            return self.leave_out(str(error))

    def deserialized(self, codec: Codec, data: Any) -> Any:
        if codec.deserialize is None:
            raise ValueError("it was saved through a codec, and has none now")
        if data is GONE:
            return GONE
        # The engine's codecs raise ValueError for a clip or an environment that is not there.
        ours = is_engine_module(codec.cls.__module__)
        try:
            value = codec.deserialize(data)
        except (AssetError, FileNotFoundError, ValueError) as error:
            if isinstance(error, ValueError) and not ours:
                raise
            return self.leave_out(str(error))
        for mapping in () if ours else self._mappings:
            value = mapping.instance(value)
        return value

    def _find(self, registry: Registry, name: str, module: str) -> Any:
        try:
            return registry.find(name, module)
        except Unknown as error:
            return self.leave_out(str(error))

    def _drop_namesakes(self, saved: list[Any]) -> None:
        """Of several saved classes that one class stands for, it keeps the one of its module."""
        found = list(self.types)
        for number, (codec, (_, module)) in enumerate(zip(found, saved, strict=True)):
            if codec is GONE or found.count(codec) == 1:
                continue
            if codec.cls.__module__ != module or saved.count(saved[number]) > 1:
                self.types[number] = self.leave_out(
                    f"it has two classes called {codec.name!r}, and one is not registered"
                )

    def _collection(self, kind: type, saved: Any, thin: bool) -> Any:
        items = [self.decode(each, thin) for each in saved]
        if self.left_out and any(each is GONE for each in items):
            if not thin or kind is tuple:
                return GONE
            items = [each for each in items if each is not GONE]
        return kind(items)

    def _object(self, entry: dict[str, Any]) -> Any:
        if "array" in entry:
            array = self.array(entry["array"]).copy()
            array.flags.writeable = bool(entry["writable"])
            return array
        codec: Codec = item(self.types, entry["type"])
        if codec is GONE:
            return GONE
        with blame(codec.name):
            if "data" in entry:
                return self.deserialized(codec, self.decode(entry["data"]))
            fields = {name: self.field(codec, value) for name, value in entry["fields"].items()}
            return self.from_fields(codec, fields)


def _needed(cls: Any, saved: dict[str, Any]) -> set[str]:
    """Return the fields that a class cannot be rebuilt without."""
    info = INFOS.get(cls)
    if not dataclasses.is_dataclass(cls) or (info and info.own_init):
        return set(saved)
    return {
        field.name
        for field in dataclasses.fields(cls)
        if field.default is field.default_factory is dataclasses.MISSING
    }


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Put the name of the class in front of whatever goes wrong while it is read."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{name}: {error}") from error
