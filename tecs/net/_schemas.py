"""Turns a field's annotation into the code that checks, writes and reads its values."""

import dataclasses
import enum
import math
import numbers
import struct
import typing
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import numpy as np

from ..ecs import Field, Numeric, Refers, World
from ._bytes import ProtocolError, Reader, blob, varint
from ._mapping import Convert

T = TypeVar("T")
_DOUBLE = struct.Struct("<d")
_COLLECTIONS = (list, tuple, set, frozenset)


class Context(NamedTuple):
    """The world on this side, and how marked numbers are converted in this direction."""

    world: World
    converters: dict[Refers, Convert]


class Schema(NamedTuple):
    """`write` raises TypeError or ValueError for a misfit. Every value takes a byte or more."""

    layout: str  # equal on two sides that agree
    write: Callable[[Any, Context], bytes]
    read: Callable[[Reader, Context], Any]


_REGISTERED: dict[type, Schema] = {}


def register_field(
    cls: type[T],
    *,
    wire: Any,
    to_wire: Callable[[T, World], Any],
    from_wire: Callable[[Any, World], T],
) -> None:
    """Let the messages that are declared after this have fields of a class of your own.

    It travels as the annotation `wire`. `from_wire` raises ValueError for what it will not take.
    """
    inner = schema_of(wire, {})

    def write(value: object, context: Context) -> bytes:
        if not isinstance(value, cls):
            raise _misfit(f"a {cls.__name__}", value)
        return inner.write(to_wire(value, context.world), context)

    def read(reader: Reader, context: Context) -> T:
        return from_wire(inner.read(reader, context), context.world)

    _REGISTERED[cls] = Schema(f"{cls.__name__}:{inner.layout}", write, read)


def schema_of(annotation: Any, names: dict[str, Any], within: tuple[type, ...] = ()) -> Schema:
    """Raises TypeError for what cannot be sent. `names` are those that quoted annotations see."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:], names, within)
    if origin is Literal:
        return _choice(list(arguments), repr(arguments))
    if origin in (typing.Union, UnionType, dict, *_COLLECTIONS) and arguments:
        parts = [schema_of(each, names, within) for each in arguments if each is not Ellipsis]
        if origin is dict:
            return _dictionary(_repeated(list, _tuple(parts)))
        if origin is tuple and Ellipsis not in arguments:
            return _tuple(parts)
        return _repeated(origin, parts[0]) if origin in _COLLECTIONS else _union(parts)
    if isinstance(annotation, typing.NewType):
        return schema_of(annotation.__supertype__, names, within)
    if type(annotation).__name__ == "TypeAliasType":
        return schema_of(annotation.__value__, names, within)
    if annotation is None or annotation is NoneType:
        return _choice([None], "None")
    if isinstance(annotation, type):
        if found := _REGISTERED.get(annotation) or _PLAIN.get(annotation):
            return found
        if issubclass(annotation, enum.Flag):
            return _flags(annotation)
        if issubclass(annotation, enum.Enum):
            return _choice(list(annotation), repr([member.name for member in annotation]))
        if annotation in within:
            raise TypeError(f"{annotation.__name__} contains itself")
        if dataclasses.is_dataclass(annotation) or hasattr(annotation, "_fields"):
            return _record(annotation, names, (*within, annotation))
    raise TypeError(
        f"{annotation!r} cannot be sent: name what it holds, as in list[int], or see register_field"
    )


def _misfit(wanted: str, value: object) -> TypeError:
    return TypeError(f"expected {wanted}, not {value!r:.60}")


def _write_int(value: object, context: Context) -> bytes:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise _misfit("a whole number", value)
    number = int(value)
    if not -(2**63) <= number < 2**63:
        raise ValueError("a whole number must fit in 64 bits")
    return varint((number << 1) ^ (number >> 63))


def _read_int(reader: Reader, context: Context) -> int:
    folded = reader.varint()
    return (folded >> 1) ^ -(folded & 1)


def _write_float(value: object, context: Context) -> bytes:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise _misfit("a number", value)
    if not math.isfinite(value):
        raise ValueError(f"a number must be finite, not {value}")
    return _DOUBLE.pack(value)


def _read_float(reader: Reader, context: Context) -> float:
    [number] = reader.unpack(_DOUBLE)
    if not math.isfinite(number):
        raise ProtocolError("a number is not finite")
    return number


def _write_bool(value: object, context: Context) -> bytes:
    if not isinstance(value, bool | np.bool_):
        raise _misfit("True or False", value)
    return varint(int(value))


def _write_str(value: object, context: Context) -> bytes:
    if not isinstance(value, str):
        raise _misfit("a string", value)
    return blob(value.encode())


def _write_bytes(value: object, context: Context) -> bytes:
    if not isinstance(value, bytes | bytearray):
        raise _misfit("bytes", value)
    return blob(bytes(value))


_INT = Schema("int", _write_int, _read_int)
_PLAIN: dict[type, Schema] = {
    int: _INT,
    float: Schema("float", _write_float, _read_float),
    bool: Schema("bool", _write_bool, lambda reader, context: bool(reader.varint(1))),
    str: Schema("str", _write_str, lambda reader, context: reader.text()),
    bytes: Schema("bytes", _write_bytes, lambda reader, context: reader.blob()),
}


def _annotated(
    inner: Any, notes: Sequence[object], names: dict[str, Any], within: tuple[type, ...]
) -> Schema:
    numeric = next((note for note in notes if isinstance(note, Numeric)), None)
    mark = next((note for note in notes if isinstance(note, Refers)), None)
    plain = _array(numeric) if numeric and numeric.shape else schema_of(inner, names, within)
    if mark is None:
        return plain

    def converted(value: Any, context: Context) -> Any:
        if (convert := context.converters.get(mark)) is None:
            return value
        given = np.asarray(value, np.int64)
        result = convert(given.ravel()).reshape(given.shape)
        return result if given.shape else int(result)

    def write(value: object, context: Context) -> bytes:
        plain.write(value, context)  # so that only whole numbers are converted
        return plain.write(converted(value, context), context)

    def read(reader: Reader, context: Context) -> Any:
        return converted(plain.read(reader, context), context)

    return Schema(f"{mark.name}:{plain.layout}", write, read)


def _array(numeric: Numeric) -> Schema:
    field = Field("the", "field", numeric)
    dtype = field.dtype.newbyteorder("<")

    def write(value: object, context: Context) -> bytes:
        with np.errstate(over="ignore"):
            array = field.checked(value)
        if array.shape != field.shape or not np.isfinite(array).all():
            raise ValueError(f"expected finite numbers of shape {field.shape}, not {value!r:.60}")
        return array.astype(dtype).tobytes()

    def read(reader: Reader, context: Context) -> Any:
        array = reader.array(dtype, math.prod(field.shape)).reshape(field.shape)
        if not np.isfinite(array).all():
            raise ProtocolError("a number is not finite")
        return array.view(np.uint8) != 0 if dtype.kind == "b" else array

    return Schema(f"{dtype.str}{field.shape}", write, read)


def _choice(options: list[Any], layout: str) -> Schema:
    def write(value: object, context: Context) -> bytes:
        for number, option in enumerate(options):
            if type(option) is type(value) and option == value:
                return varint(number)
        raise _misfit(f"one of {layout:.80}", value)

    return Schema(layout, write, lambda reader, context: options[reader.varint(len(options) - 1)])


def _flags(cls: type[enum.Flag]) -> Schema:
    def write(value: object, context: Context) -> bytes:
        if not isinstance(value, cls):
            raise _misfit(f"a {cls.__name__}", value)
        return varint(value.value)

    def read(reader: Reader, context: Context) -> enum.Flag:
        bits = reader.varint()
        if bits & ~known:  # an IntFlag would keep each such value for ever
            raise ProtocolError(f"{cls.__name__} has no such flag")
        return cls(bits)

    known = sum(member.value for member in cls)
    return Schema(repr([(member.name, member.value) for member in cls]), write, read)


def _union(parts: list[Schema]) -> Schema:
    layout = "|".join(part.layout for part in parts)

    def write(value: object, context: Context) -> bytes:
        faults = []
        # A whole number stays one, though a float would take it too.
        for number, part in sorted(enumerate(parts), key=lambda pair: pair[1] is not _INT):
            try:
                return varint(number) + part.write(value, context)
            except (TypeError, ValueError) as error:
                faults.append(str(error))
        raise TypeError("; or ".join(faults))

    def read(reader: Reader, context: Context) -> Any:
        return parts[reader.varint(len(parts) - 1)].read(reader, context)

    return Schema(f"({layout})", write, read)


def _tuple(parts: list[Schema]) -> Schema:
    def write(value: Any, context: Context) -> bytes:
        is_sequence = isinstance(value, tuple | list) or np.ndim(value) > 0
        if not is_sequence or len(value) != len(parts):
            raise _misfit(f"{len(parts)} items", value)
        return b"".join(part.write(item, context) for part, item in zip(parts, value, strict=True))

    def read(reader: Reader, context: Context) -> tuple[Any, ...]:
        return tuple([part.read(reader, context) for part in parts])

    return Schema(f"({','.join(part.layout for part in parts)})", write, read)


def _repeated(kind: Any, part: Schema) -> Schema:
    def write(value: Any, context: Context) -> bytes:
        if not isinstance(value, _COLLECTIONS) and not np.ndim(value):
            raise _misfit(f"a {kind.__name__}", value)
        return varint(len(value)) + b"".join(part.write(item, context) for item in value)

    def read(reader: Reader, context: Context) -> Any:
        return kind([part.read(reader, context) for _ in range(reader.varint(reader.remaining))])

    return Schema(f"{kind.__name__}[{part.layout}]", write, read)


def _dictionary(pairs: Schema) -> Schema:
    def write(value: object, context: Context) -> bytes:
        if not isinstance(value, dict):
            raise _misfit("a dictionary", value)
        return pairs.write(list(value.items()), context)

    return Schema(f"dict:{pairs.layout}", write, lambda *given: dict(pairs.read(*given)))


def _record(cls: Any, names: dict[str, Any], within: tuple[type, ...]) -> Schema:
    """A dataclass or a named tuple. It is rebuilt by its constructor, so its own checks run."""
    try:
        hints = typing.get_type_hints(cls, localns=names | {cls.__name__: cls}, include_extras=True)
    except NameError as error:
        raise TypeError(f"{cls.__name__} has an annotation that is not defined: {error}") from None
    if dataclasses.is_dataclass(cls):
        fields = [field.name for field in dataclasses.fields(cls) if field.init]
    else:
        fields = list(cls._fields)
    parts = {}
    for name in fields:
        try:
            parts[name] = schema_of(hints.get(name, object), names, within)
        except TypeError as error:
            raise TypeError(f"{cls.__name__}.{name}: {error}") from None

    def write(value: object, context: Context) -> bytes:
        if type(value) is not cls:
            raise _misfit(f"a {cls.__name__}", value)
        written = []
        for name, part in parts.items():
            try:
                written.append(part.write(getattr(value, name), context))
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"{cls.__name__}.{name}: {error}") from None
        return b"".join(written) or b"\0"

    def read(reader: Reader, context: Context) -> Any:
        if not parts:
            reader.varint(0)
        return cls(**{name: part.read(reader, context) for name, part in parts.items()})

    layout = ",".join(f"{name}={part.layout}" for name, part in parts.items())
    return Schema(f"{cls.__name__}({layout})", write, read)
