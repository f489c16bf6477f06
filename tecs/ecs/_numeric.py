"""Gives a numeric component class its methods, and its read-only and live forms.

Single-entity calls compete with plain Python objects, and creating one NumPy array costs more than
such a call may. So a value holds each field as packed bytes until it is read, and the code that
touches every field is generated per class, as `dataclasses` does.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._entities import INDEX_MASK
from ._fields import Field

REQUIRED: Any = object()


def _compile(name: str, lines: list[str], scope: dict[str, Any]) -> Callable[..., Any]:
    exec("\n".join(lines), scope)
    return scope[name]


def _init(cls: type, fields: Sequence[Field], defaults: Sequence[Any]) -> Callable[..., None]:
    scope: dict[str, Any] = {"_misfit": (struct.error, TypeError, OverflowError)}
    scope |= {"_type": type, "_tuple": tuple}
    parameters: list[str] = []
    body = []
    for i, (field, default) in enumerate(zip(fields, defaults, strict=True)):
        name = field.name
        scope |= {f"_pack{i}": field.format.pack, f"_held{i}": field.held}
        if len(field.shape) == 1:
            quick = f"_pack{i}(*{name}) if _type({name}) is _tuple else _held{i}({name})"
        elif not field.shape and field.dtype.kind != "b":
            scope[f"_plain{i}"] = float if field.dtype.kind == "f" else int
            quick = f"_pack{i}({name}) if _type({name}) is _plain{i} else _held{i}({name})"
        else:
            quick = f"_held{i}({name})"
        if default is REQUIRED:
            if "*" not in parameters and any("=" in parameter for parameter in parameters):
                parameters.append("*")
            parameters.append(name)
        else:
            scope |= {f"_default{i}": default, f"_packed{i}": field.row_bytes(field.held(default))}
            parameters.append(f"{name}=_default{i}")
            quick = f"_packed{i} if {name} is _default{i} else {quick}"
        body += [f" try: self._{i} = {quick}", f" except _misfit: self._{i} = _held{i}({name})"]
    if hasattr(cls, "__post_init__"):
        body.append(" self.__post_init__()")
    init = _compile("__init__", [f"def __init__(self, {', '.join(parameters)}):", *body], scope)
    init.__qualname__ = f"{cls.__qualname__}.__init__"
    return init


def _value_property(index: int, field: Field) -> property:
    slot = f"_{index}"

    def read(self: Any) -> Any:
        held = getattr(self, slot)
        if type(held) is not bytes:
            return held
        if not field.shape:
            return field.format.unpack(held)[0]
        array = np.ndarray(field.shape, field.dtype, held).copy()
        setattr(self, slot, array)
        return array

    return property(read, lambda self, value: setattr(self, slot, field.held(value)))


def _refuse(field: Field) -> Callable[[Any, Any], None]:
    def write(self: Any, value: Any) -> None:
        raise AttributeError(f"{field.label} is read-only here: write through get_mut or set")

    return write


def _copy_property(index: int, field: Field) -> property:
    scope: dict[str, Any] = {"array": np.ndarray, "shape": field.shape, "dtype": field.dtype}
    value = f"array(shape, dtype, self._{index})" if field.shape else f"unpack(self._{index})[0]"
    if len(field.shape) == 1:
        scope["array"], value = np.frombuffer, f"array(self._{index}, dtype)"
    lines = [f"def read(self): return {value}"]
    return property(
        _compile("read", lines, scope | {"unpack": field.format.unpack}), _refuse(field)
    )


def _view_properties(index: int, field: Field, writable: bool) -> dict[str, property]:
    def array(self: Any) -> Any:
        return self._arrays[index][self._rows]

    def read(self: Any) -> Any:
        value = self._arrays[index][self._rows]
        return value if type(value) is np.ndarray else value.item()

    def write(self: Any, value: Any) -> None:
        column, rows = self._arrays[index], self._rows
        given = field.checked(value)
        if given.shape not in (field.shape, column[rows].shape):
            raise ValueError(f"{field.label} takes shape {column[rows].shape}, not {given.shape}")
        column[rows] = given

    setter = write if writable else _refuse(field)
    return {field.name: property(read, setter), f"_{index}": property(array)}


def _no_new_attributes(self: Any, name: str, value: Any) -> None:
    if not name.startswith("_") and not hasattr(type(self), name):
        raise AttributeError(f"{type(self).__name__} has no field {name!r}")
    object.__setattr__(self, name, value)


def from_held(cls: Any, held: Sequence[Any]) -> Any:
    """Make a value from its fields' bytes or arrays, which are not checked."""
    value = object.__new__(cls)
    for i, field in enumerate(held):
        setattr(value, f"_{i}", field)
    return value


def spawner(table: Any, archetype: Any, infos: Sequence[Any]) -> Callable[[Any], int]:
    """Return a function that spawns these components, or gives 0 if a hook needs the long way."""
    scope = {"table": table, "archetype": archetype}
    checks, writes = [], []
    for i, info in enumerate(infos):
        scope |= {f"column{i}": archetype._columns[info.cls], f"pack{i}": info.pack}
        checks.append(f" v = values[{i}]")
        writes.append(f" raw = column{i}.raw")
        for j, field in enumerate(info.fields):
            scope |= {f"row{i}_{j}": field.row_bytes, f"put{i}_{j}": _span(field).pack_into}
            checks.append(f" if type(b{i}_{j} := v._{j}) is not bytes:")
            checks.append(f"  b{i}_{j} = row{i}_{j}(b{i}_{j})")
            writes.append(f" put{i}_{j}(raw[{j}], row * {field.stride}, b{i}_{j})")
        if not info.fields and archetype._columns[info.cls].arrays:
            checks.append(f" p{i} = pack{i}(v)")
            writes.append(f" raw[row] = p{i}")
    place = [
        " entity = table.issue()",
        " row = archetype._append(entity)",
        f" index = entity & {INDEX_MASK}",
        f" table.archetype_at[index] = {archetype._index}",
        " table.row_at[index] = row",
    ]
    head = ["def spawn(values):", " if archetype._hooked: return 0"]
    return _compile("spawn", [*head, *checks, *place, *writes, " return entity"], scope)


def _span(field: Field) -> struct.Struct:
    return struct.Struct(f"{field.stride}s")


class NumericForms:
    """The generated classes and functions of one numeric component."""

    def __init__(self, cls: Any, fields: Sequence[Field], defaults: Sequence[Any]) -> None:
        names = [field.name for field in fields]

        def equal(a: Any, b: Any) -> bool:
            return isinstance(b, cls) and all(
                np.array_equal(getattr(a, name), getattr(b, name)) for name in names
            )

        def describe(value: Any) -> str:
            return f"{cls.__name__}({', '.join(f'{n}={getattr(value, n)!r}' for n in names)})"

        def reduce(value: Any) -> Any:
            """Make `copy` give an independent plain value, of a view too."""
            held = [np.array(getattr(value, name)) for name in names]
            return from_held, (cls, [f.held(h) for f, h in zip(fields, held, strict=True)])

        cls.__reduce__ = reduce
        cls.__field_defaults__ = dict(zip(names, defaults, strict=True))
        cls.__init__ = _init(cls, fields, defaults)
        cls.__eq__, cls.__hash__ = equal, None
        if "__repr__" not in vars(cls):
            cls.__repr__ = describe
        for i, field in enumerate(fields):
            setattr(cls, field.name, _value_property(i, field))

        def form(members: dict[str, Any]) -> Any:
            members |= {"__module__": cls.__module__, "__init__": object.__init__}
            return type(cls.__name__, (cls,), members)

        def view(writable: bool) -> Any:
            members: dict[str, Any] = {"__setattr__": _no_new_attributes}
            for i, field in enumerate(fields):
                members |= _view_properties(i, field, writable)
            return form(members)

        self.copy = form({f.name: _copy_property(i, f) for i, f in enumerate(fields)})
        self.view, self.view_mut = view(False), view(True)

        scope: dict[str, Any] = {"Copy": self.copy}
        read, write, pack = ["def read(raw, row):", " v = Copy()"], ["def write(raw, row, p):"], []
        move = ["def copy_row(raw, row, source, start):"]
        for i, field in enumerate(fields):
            at = f"raw[{i}], row * {field.stride}"
            scope[f"put{i}"] = _span(field).pack_into
            read.append(f" v._{i} = raw[{len(fields) + i}](row)")
            write.append(f" put{i}({at}, p[{i}])")
            move.append(f" put{i}({at}, source[{len(fields) + i}](start))")
            pack.append(f"b if type(b := v._{i}) is bytes else row{i}(b),")
            scope[f"row{i}"] = field.row_bytes
        self.read = _compile("read", [*read, " return v"], scope)
        self.write = _compile("write", write, scope)
        self.copy_row = _compile("copy_row", move, scope)
        self.pack = _compile("pack", [f"def pack(v): return ({' '.join(pack)})"], scope)
