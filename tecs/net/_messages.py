"""`@message`, and the table of callbacks that each side keeps."""

import dataclasses
import struct
import sys
import zlib
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar, dataclass_transform

from ..support import log
from ._bytes import ProtocolError, Reader, blob
from ._schemas import Context, Schema, schema_of

M = TypeVar("M")
K = TypeVar("K")

_CHECKSUM = struct.Struct("<I")
_LONGEST_NAME = 200
_MOST_WARNINGS = 32


class _Declared(NamedTuple):
    schema: Schema
    checksum: int


_MESSAGES: dict[type, _Declared] = {}


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def message(cls: type[M]) -> type[M]:
    """Declare a message: a frozen dataclass that both sides know by its name.

    Its fields may be bool, int, float, str, bytes, None, `Vec3` and its like, `EntityRef`, enums,
    `Literal`, dataclasses, named tuples, and tuples, lists, sets, dictionaries and unions of those.
    Any other raises TypeError here. Values are checked as they are sent and as they arrive: whole
    numbers fit in 64 bits, and floats are finite. A `__post_init__` may check more.
    """
    if not isinstance(cls, type):
        raise TypeError(f"@message decorates a class, not {cls!r:.60}")
    if "__dataclass_fields__" not in vars(cls):
        dataclasses.dataclass(cls, frozen=True)
    schema = schema_of(cls, dict(sys._getframe(1).f_locals))
    _MESSAGES[cls] = _Declared(schema, zlib.crc32(schema.layout.encode()))
    return cls


def is_message(thing: object) -> bool:
    """Say whether this is a class that `message` has declared, or a value of one."""
    return (thing if isinstance(thing, type) else type(thing)) in _MESSAGES


def _declared(cls: type) -> _Declared:
    if not isinstance(cls, type) or cls not in _MESSAGES:
        name = getattr(cls, "__qualname__", repr(cls))
        raise TypeError(f"{name} is not a message: decorate its class with @net.message")
    return _MESSAGES[cls]


def encode_message(value: object, context: Context) -> bytes:
    if isinstance(value, type):
        raise TypeError(f"send takes a message, not the class {value.__name__}")
    schema, checksum = _declared(type(value))
    head = blob(type(value).__name__.encode()) + _CHECKSUM.pack(checksum)
    return head + schema.write(value, context)


class Callbacks(Generic[K]):
    """Lists of functions by key, which may be changed while one is being called."""

    def __init__(self) -> None:
        self._lists: dict[K, dict[object, Callable[..., object]]] = {}

    def add(self, key: K, callback: Callable[..., object]) -> Callable[[], None]:
        if not callable(callback):
            raise TypeError(f"A callback must be callable, not {callback!r:.60}")
        token = object()
        self._lists.setdefault(key, {})[token] = callback

        def stop() -> None:
            self._lists[key].pop(token, None)

        return stop

    def of(self, key: K) -> list[Callable[..., object]]:
        return list(self._lists.get(key, {}).values())


class Inbox:
    """Decodes the messages that this side has asked for, and no others."""

    def __init__(self) -> None:
        self.callbacks: Callbacks[type] = Callbacks()
        self._classes: dict[str, type] = {}
        self._warned: set[str] = set()

    def on(self, cls: type, callback: Callable[..., object]) -> Callable[[], None]:
        _declared(cls)
        other = self._classes.get(cls.__name__, cls)
        if other is not cls and self.callbacks.of(other):
            raise ValueError(f"Two messages are called {cls.__name__}: give each its own name")
        stop = self.callbacks.add(cls, callback)
        self._classes[cls.__name__] = cls
        return stop

    def decode(self, data: bytes, context: Context) -> Any:
        """Return a message, or None if nothing listens for it. Raises ProtocolError."""
        reader = Reader(data)
        name = reader.text(_LONGEST_NAME)
        if not name.isidentifier():
            raise ProtocolError("a message has no name")
        [checksum] = reader.unpack(_CHECKSUM)
        cls = self._classes.get(name)
        if cls is None:
            if name not in self._warned and len(self._warned) < _MOST_WARNINGS:
                self._warned.add(name)
                log.warning("The message %s arrived, and no callback is set for it: see on", name)
            return None
        declared = _MESSAGES[cls]
        if checksum != declared.checksum:
            raise ProtocolError(f"the two games give the message {name} different fields")
        try:
            value = declared.schema.read(reader, context)
        except Exception as error:  # a constructor is the game's code, and may raise anything
            raise ProtocolError(f"the message {name} is not valid ({error})") from error
        reader.end()
        return value
